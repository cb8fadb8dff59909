// A Go board, and the pane that shows one search for a group on it.

import { fill, h, s } from "../shared/dom.js";
import { Grid } from "../shared/grid.js";

export const COLOURS = { B: "Black", W: "White" };

export class Goban extends Grid {
  constructor(label, onchoose) {
    super(label, "goban", onchoose);
  }

  /** `mark(point)` gives further classes, and `numbers` the text on stones. */
  draw({ columns, rows, stars, stones }, mark, numbers = {}) {
    if (this.shape(columns, rows)) {
      const [right, bottom] = [columns.length - 0.5, rows.length - 0.5];
      const d = [
        ...columns.map((_, x) => `M${x + 0.5} .5V${bottom}`),
        ...rows.map((_, y) => `M.5 ${y + 0.5}H${right}`),
      ];
      const dots = stars.map((star) =>
        s("circle", {
          cx: columns.indexOf(star[0]) + 0.5,
          cy: rows.indexOf(star.slice(1)) + 0.5,
          r: 0.09,
        }),
      );
      fill(
        this.under,
        s(
          "svg",
          { viewBox: `0 0 ${columns.length} ${rows.length}` },
          s("path", { d: d.join("") }),
          dots,
        ),
      );
    }
    this.paint((point) => ({
      classes: [stones[point] ?? "empty", ...mark(point)],
      text: stones[point] && numbers[point],
      says: COLOURS[stones[point]],
    }));
  }
}

/** One search for a group: its board, and its stack or queue. */
export function searchPane(title, holder) {
  const board = new Goban(title);
  const [count, pending] = [
    h("span.note"),
    h("ol.chips.wrapped.pending", { "aria-label": holder }),
  ];
  const element = h(
    "div.card.method",
    {},
    h("h2", {}, title),
    board.element,
    h("div.bar", {}, h("h3", {}, holder), count),
    pending,
  );
  function draw(answer, { order, pending: waiting, liberties, most }) {
    const numbers = Object.fromEntries(order.map((point, i) => [point, i + 1]));
    const mark = (point) => [
      point in numbers ? "found" : !waiting.includes(point) && "faint",
      waiting.includes(point) && "waiting",
      point === order.at(-1) && "latest",
      liberties.includes(point) && "liberty",
    ];
    board.draw(answer, mark, numbers);
    count.textContent = `${waiting.length} now, at most ${most}`;
    fill(
      pending,
      waiting.map((point) => h("li", {}, point)),
    );
  }
  return { element, draw };
}
