// The frame of the page: which view shows, its keys, and the theme.

import { iconButton } from "./shared/controls.js";
import { fill, h, sentence } from "./shared/dom.js";
import fleet from "./views/fleet.js";
import go from "./views/go.js";
import hanoi from "./views/hanoi.js";
import search from "./views/search.js";
import { Session, tell } from "./shared/session.js";

// Each makes, from a session, an `element`, a way to `draw` an answer in it, and its `keys`.
const VIEWS = { search, hanoi, go, fleet };
const main = document.querySelector("main");
let session;
let view;

function open() {
  const [, named, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const name = Object.hasOwn(VIEWS, named) ? named : "search";
  const link = document.querySelector(`nav [data-view=${name}]`);
  session?.close();
  session = new Session(name, Object.fromEntries(new URLSearchParams(query)), {
    draw(answer) {
      if (!view.element.isConnected) fill(main, view.element);
      link.href = session.hash; // so that coming back to a view finds it as it was left
      view.draw(answer);
    },
    fail(message) {
      const again = h(
        "a",
        { href: `#${name}`, onclick: () => location.hash === `#${name}` && open() },
        "Start over",
      );
      fill(
        main,
        h(
          "section.card.failure",
          {},
          h("h1", {}, "This position cannot be shown"),
          h("p", {}, sentence(message)),
          again,
        ),
      );
    },
  });
  view = VIEWS[name](session);
  for (const other of document.querySelectorAll("nav a"))
    other.ariaCurrent = other === link ? "page" : null;
  document.title = `${link.textContent} · Tremaux`;
  tell(null);
  session.send();
}

function onKey(event) {
  const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  if (isTaken || !session.answer || event.target.matches("select, input:not([type=range])")) return;
  if (event.target.matches("input") && event.key.startsWith("Arrow")) return;
  const action = view.keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (action) {
    event.preventDefault();
    action();
  }
}

/** The theme is the system's until this tab chooses the other. */
function toggleTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  sessionStorage.theme = root.dataset.theme =
    (root.dataset.theme || system) === "dark" ? "light" : "dark";
}

document.documentElement.dataset.theme = sessionStorage.theme ?? "";
document.querySelector("header").append(iconButton("theme", "Light or dark", toggleTheme));
addEventListener("hashchange", open);
addEventListener("keydown", onKey);
open();
