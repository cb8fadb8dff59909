// The card of an open Go record: which game and move shows, and what the file says about them.

import { fill, h } from "../shared/dom.js";
import { Entry } from "../shared/entry.js";

/** `go(change, options)` moves to another place in the record. */
export function recordCard(session, go) {
  const slider = h("input", {
    type: "range",
    min: 0,
    "aria-label": "Move of the record",
    oninput: () => go({ move: slider.value }, { key: "slider" }),
  });
  const game = new Entry(session, "game", "Game", h("input", { type: "number", min: 1 }), (game) =>
    go({ move: "", game }),
  );
  const [title, about] = [h("h2"), h("div.about")];
  const element = h("div.card.record", {}, h("div.bar", {}, title, game.element), slider, about);

  function draw({ record, position }) {
    element.hidden = !record;
    if (!record) return;
    title.textContent = record.length ? `Move ${position.move} of ${record.length}` : "A position";
    Object.assign(slider, { hidden: !record.length, max: record.length, value: position.move });
    [game.element.hidden, game.control.max] = [record.games < 2, record.games];
    game.show(position.game);
    const prose = (text) => text && h("p.comment", { tabindex: 0 }, text);
    fill(
      about,
      h("p.note", {}, record.headline.join(" · ")),
      prose(record.summary),
      prose(record.comment),
      record.notes.map((note) => h("p.note", {}, note)),
    );
  }

  return { element, draw };
}
