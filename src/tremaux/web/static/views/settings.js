// The settings of a game of Go. They show the open game's, until the user changes them.

import { button, field, options, select } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { Entry } from "../shared/entry.js";

const CHOICES = {
  size: () => ["9", "13", "19"],
  rules: (answer) => answer.ruleSets,
  handicap: () => ["0", "2", "3", "4", "5", "6", "7", "8", "9"],
};
const SPELT = {
  size: (size) => (size.includes("x") ? size : `${size}x${size}`).replace("x", " × "),
  rules: (name) => name || "not named",
  handicap: (stones) => (stones === "0" ? "none" : stones),
};

/** `begin(settings)` starts a new game. */
export function settingsCard(session, begin) {
  const lists = { size: select({}), rules: select({}), handicap: select({}) };
  const komi = new Entry(session, "komi", "Komi", h("input", { type: "number", step: 0.5 }));
  const chosen = () => Object.entries({ ...lists, komi }).map(([name, { value }]) => [name, value]);
  const element = h(
    "div.card.aside",
    {},
    h(
      "div.settings",
      {},
      field("Board", lists.size),
      field("Rules", lists.rules),
      komi.element,
      field("Handicap", lists.handicap),
    ),
    button("New game", () => begin(Object.fromEntries(chosen()))),
  );
  let shown;

  function draw(answer) {
    const { settings, position } = answer;
    const game = JSON.stringify([settings, position.sgf, position.game]);
    if (game === shown) return;
    shown = game;
    for (const [name, list] of Object.entries(lists)) {
      const values = [...CHOICES[name](answer), settings[name]];
      fill(list, options(Object.fromEntries(values.map((value) => [value, SPELT[name](value)]))));
      list.value = settings[name];
    }
    komi.show(settings.komi);
    komi.revert();
  }

  return { element, draw };
}
