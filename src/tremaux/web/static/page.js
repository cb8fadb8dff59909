// The frame of the page: which view shows, its keys, and the theme.

import { iconButton } from "./shared/controls.js";
import { fill, h, sentence } from "./shared/dom.js";
import { Session } from "./shared/session.js";
import { tell, warn } from "./shared/toast.js";
import calls from "./views/calls.js";
import fleet from "./views/fleet.js";
import go from "./views/go.js";
import hanoi from "./views/hanoi.js";
import search from "./views/search.js";

// Each makes, from a session, an `element`, a way to `draw` an answer in it, and its `keys`:
// for each, a button to press or a function to call. A view that takes files has `open(file)`.
const VIEWS = { search, calls, hanoi, go, fleet };
const main = document.querySelector("main");
let session;
let view;
let isPointing = false; // whether a click, and not the keyboard, put the focus where it is

function open() {
  const [, named, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const name = Object.hasOwn(VIEWS, named) ? named : "search";
  const link = document.querySelector(`nav [data-view=${name}]`);
  session?.close();
  session = new Session(name, Object.fromEntries(new URLSearchParams(query)), {
    draw(answer) {
      if (answer.hasCalls && !named) return location.replace("#calls");
      document.querySelector("nav [data-view=calls]").hidden = !answer.hasCalls;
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

/** Whether the control that has the focus needs this key for itself. */
function isTaken({ target, key }) {
  if (target.matches("textarea, input[type=text], input[type=number]")) return true;
  if (!key.startsWith("Arrow")) return false;
  return target.matches("select, [type=range]") || (!isPointing && target.closest(".tree, .grid"));
}

function onKey(event) {
  if (["Tab", "ArrowUp", "ArrowDown"].includes(event.key)) isPointing = false;
  if (event.ctrlKey || event.metaKey || event.altKey || !session.answer || isTaken(event)) return;
  const action = view.keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  const isButton = action instanceof Element;
  if (!action || (isButton && !action.checkVisibility())) return;
  event.preventDefault();
  event.stopPropagation();
  if (isButton) action.click();
  else action();
}

/** Left to itself, the browser would show a dropped file in place of the page. */
function onDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  if (event.type !== "drop") return;
  if (view.open) view.open(event.dataTransfer.files[0]);
  else warn("this view opens no files. Drop a Go record on the Go view, or paste a sudoku as text");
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
addEventListener("keydown", onKey, { capture: true });
addEventListener("pointerdown", () => (isPointing = true));
addEventListener("dragover", onDrag);
addEventListener("drop", onDrag);
open();
