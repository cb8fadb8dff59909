// A board of named cells with its coordinates. It is one stop for Tab, and arrows move inside it.

import { fill, h, setStyle } from "./dom.js";

const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export class Grid {
  /** The element of each cell, by its name. */
  cells = new Map();
  /** As large as the cells together, and behind them. */
  under = h("div.under");
  #shape = "";

  /** Without `onchoose` it is only a picture. */
  constructor(label, kind, onchoose) {
    this.onchoose = onchoose;
    this.element = h("div.grid", {
      class: kind,
      role: onchoose ? "group" : "img",
      "aria-label": label,
    });
  }

  /** Make the cells, unless they are these already. Returns whether they are new. */
  shape(columns, rows) {
    if (this.#shape === `${columns} ${rows}`) return false;
    this.#shape = `${columns} ${rows}`;
    const at = (row, column) => this.cells.get(columns[column] + rows[row]);
    this.cells = new Map(
      rows.flatMap((r, row) =>
        columns.map((c, column) => [c + r, this.#cell(c + r, row, column, at)]),
      ),
    );
    if (this.onchoose) at(rows.length >> 1, columns.length >> 1).tabIndex = 0;
    const ruler = (kind, names) =>
      h(
        `div.ruler.${kind}`,
        { "aria-hidden": "true" },
        names.map((name) => h("span", {}, name)),
      );
    setStyle(this.element, { "--columns": columns.length, "--rows": rows.length });
    const cells = h("div.cells", {}, this.under, [...this.cells.values()]);
    fill(this.element, h("div.frame", {}, ruler("across", columns), ruler("down", rows), cells));
    return true;
  }

  /** `look(name)` gives a cell's classes, its text, and what a screen reader says of it. */
  paint(look) {
    for (const [name, cell] of this.cells) {
      const { classes, text = "", says, style = {} } = look(name);
      cell.className = ["cell", ...classes].filter(Boolean).join(" ");
      if (cell.firstChild.textContent !== String(text)) cell.firstChild.textContent = text;
      if (this.onchoose) cell.ariaLabel = says ? `${name}, ${says}` : name;
      setStyle(cell, style);
    }
  }

  #cell(name, row, column, at) {
    if (!this.onchoose) return h("div", { "data-cell": name }, h("span"));
    const onkeydown = (event) => {
      const [down, across] = ARROWS[event.key] ?? [];
      if (down === undefined || event.altKey) return;
      event.preventDefault();
      at(row + down, column + across)?.focus();
    };
    const onfocus = (event) =>
      this.cells.forEach((cell) => (cell.tabIndex = cell === event.target ? 0 : -1));
    const onclick = () => this.onchoose(name);
    return h(
      "button",
      { type: "button", tabindex: -1, "data-cell": name, onclick, onkeydown, onfocus },
      h("span"),
    );
  }
}
