// A tree of states or of calls: laid out tidily, and moved from one layout to the next.

import { h, s, setStyle } from "../shared/dom.js";

const ROW = 60;
const LEAN = 70; // how far the path may run sideways in one level
const MOST_STRETCH = 1.6;
const MARGIN = 26;
const GAP = 5;
const LETTER = 6.4; // the width of one character of a size
const SMALLEST_SCALE = 0.8;
const LARGEST_SCALE = 1.15;
const KINDS = {
  dead: "dead end",
  rejected: "rejected",
  raised: "a hook failed",
  solution: "solution",
  cached: "cached",
  raise: "raised",
};
const CROSS = "M-3 16l6 6m0-6l-6 6";
const ENDS = {
  dead: CROSS,
  rejected: CROSS,
  solution: "M-4 19l3 3 5-6",
  raised: "M0 15v4m0 3.5v.1",
};

const childOf = (id, index) => (id ? `${id}.${index}` : String(index));
const isFolded = (node) => node.width > 0 && !node.children;
const fanWidth = (node) =>
  Math.min(14 + 7 * Math.sqrt(node.bulk ?? 0) + 2.2 * Math.min(node.bulk ?? 0, 9), 54);

/** Give each node its id, and stand a stub in for the siblings that do not show. */
function prepared(node, id, level, parent) {
  const self = { ...node, id, level, parent };
  if (!node.children) return self;
  const first = BigInt(node.first);
  const stub = (count, index) => {
    const goal = childOf(id, index);
    return {
      id: `${goal}+`,
      goal,
      level: level + 1,
      parent: self,
      kind: "more",
      when: "ahead",
      label: `+${count}`,
    };
  };
  self.children = node.children.map((child, i) =>
    prepared(child, childOf(id, first + BigInt(i)), level + 1, self),
  );
  if (node.before) self.children.unshift(stub(node.before, first - 1n));
  if (node.after) self.children.push(stub(node.after, first + BigInt(node.children.length)));
  return self;
}

const pen = document.createElement("canvas").getContext("2d");
pen.font = `600 11px ${getComputedStyle(document.documentElement).fontFamily}`; // as `.label` has
const pillWidth = (node) => Math.max(22, pen.measureText(node.label).width + 12);

/** Push each subtree as near to its elder siblings as their outlines allow. Returns its own. */
function outline(node) {
  const size = (node.size?.length ?? 0) * LETTER;
  const half =
    (Math.max(pillWidth(node), isFolded(node) ? Math.max(fanWidth(node), size) : 0) + GAP) / 2;
  const reach = node.when === "path" && node.children ? Math.max(half, size + GAP) : half;
  const edges = [];
  for (const child of node.children ?? []) {
    const own = outline(child);
    child.offset = Math.max(
      0,
      ...own.slice(0, edges.length).map(([left], i) => edges[i][1] - left),
    );
    own.forEach(
      ([left, right], i) =>
        (edges[i] = [edges[i]?.[0] ?? left + child.offset, right + child.offset]),
    );
  }
  const centre = (node.children?.at(-1).offset ?? 0) / 2;
  const next = node.children?.find((child) => child.when === "path")?.offset ?? centre;
  const middle = Math.min(Math.max(centre, next - LEAN), next + LEAN);
  node.children?.forEach((child) => (child.offset -= middle));
  return [[-half, reach], ...edges.map(([left, right]) => [left - middle, right - middle])];
}

function placed(node, x, stretch, all = []) {
  all.push(Object.assign(node, { x, y: MARGIN + node.level * ROW }));
  node.children?.forEach((child) => placed(child, x + child.offset * stretch, stretch, all));
  return all;
}

/** Down from the parent, across beneath the sizes of its siblings, and down to the node. */
function elbow({ x, y, parent }) {
  const turn = Math.sign(x - parent.x) * Math.min(Math.abs(x - parent.x) / 2, 7);
  const across = y - 20;
  return `M${parent.x} ${parent.y}V${across - 7}q0 7 ${turn} 7H${x - turn}q${turn} 0 ${turn} 7V${y}`;
}

function shapes(node) {
  const width = pillWidth(node);
  const pill = (kind, pad) =>
    s("rect", {
      class: kind,
      x: -width / 2 - pad,
      y: -11 - pad,
      width: width + 2 * pad,
      height: 22 + 2 * pad,
      rx: 11 + pad,
    });
  const parts = [];
  if (isFolded(node)) {
    const half = fanWidth(node) / 2;
    const fan = s("path", { d: `M0 8L${half} 23H${-half}z` });
    const target = s("rect", {
      x: -Math.max(half, 12),
      y: 11,
      width: 2 * Math.max(half, 12),
      height: 26,
    });
    parts.push(s("g", { class: "fold" }, target, fan, s("text", { y: 34 }, node.size ?? "…")));
  } else if (node.children && node.size) {
    if (node.when === "path") parts.push(s("text", { class: "size", x: 5, y: 28 }, node.size));
  } else if (node.kind === "cached") {
    parts.push(s("text", { class: "remark", y: 26 }, KINDS.cached));
  } else if (!node.children && ENDS[node.kind]) {
    parts.push(s("path", { class: "end", d: ENDS[node.kind] }));
  }
  return [
    ...parts,
    pill("halo", 4),
    pill("pill", 0),
    s("text", { class: "label", y: 4 }, node.label),
  ];
}

function described(node) {
  if (node.kind === "more") return `${node.label.slice(1)} more candidates`;
  const size = node.width > 0 && node.size ? `${node.size} nodes` : "";
  return [node.label || "root", KINDS[node.kind], size].filter(Boolean).join(", ");
}

export class Tree {
  #drawn = new Map();
  #nodes = [];
  #focus = null;
  #edges = { ahead: s("g"), behind: s("g"), path: s("g") }; // each hides those before
  #items = s("g");
  #canvas = s("g", { class: "canvas" }, Object.values(this.#edges), this.#items);
  #svg = s("svg", {}, this.#canvas);

  /** `visit(id)` moves the search to a node, and `fold(id, isOpen)` opens or closes one. */
  constructor({ label, visit, fold }) {
    Object.assign(this, { visit, fold });
    const events = {
      onkeydown: (event) => this.#onKey(event),
      onclick: (event) => this.#onClick(event),
    };
    this.element = h(
      "div.tree",
      { role: "tree", "aria-label": label, tabindex: 0, ...events },
      this.#svg,
    );
    new ResizeObserver(() => this.#nodes.length && this.#frame()).observe(this.element);
  }

  draw({ root, top }, at, beat) {
    const tree = prepared(root, top, 0, null);
    const edges = outline(tree);
    const [left, right] = [Math.min(...edges.flat()), Math.max(...edges.flat())];
    this.height = edges.length * ROW;
    const room = this.element.clientWidth / this.#scaleFor(0) - 2 * MARGIN;
    const stretch = Math.min(Math.max(room / (right - left), 1), MOST_STRETCH);
    this.left = left * stretch - MARGIN;
    this.width = (right - left) * stretch + 2 * MARGIN;
    this.#nodes = placed(tree, 0, stretch);
    const hasMoved = at !== this.at;
    const ids = new Set(this.#nodes.map((node) => node.id));
    this.at = at;
    if (hasMoved || !ids.has(this.#focus)) this.#focus = at;
    setStyle(this.element, { "--beat": `${beat < 100 ? 0 : Math.min(beat * 0.7, 220)}ms` });
    for (const [id, { edge, item }] of this.#drawn) {
      if (ids.has(id)) continue;
      [edge, item].forEach((element) => element.remove());
      this.#drawn.delete(id);
    }
    this.#nodes.forEach((node) => this.#drawNode(node));
    this.#frame();
    this.#showFocus();
  }

  #drawNode(node) {
    if (!this.#drawn.has(node.id)) {
      const item = s("g", { role: "treeitem", id: `node-${node.id}`, "data-node": node.id });
      this.#drawn.set(node.id, { edge: s("path"), item: this.#items.appendChild(item) });
    }
    const drawn = this.#drawn.get(node.id);
    const { edge, item } = drawn;
    const { x, y, parent } = node;
    edge.setAttribute("class", `edge ${node.when}`);
    edge.setAttribute("d", parent ? elbow(node) : "");
    if (edge.parentNode !== this.#edges[node.when]) this.#edges[node.when].append(edge);
    item.setAttribute(
      "class",
      `node ${node.when} ${node.kind}${node.id === this.at ? " current" : ""}`,
    );
    item.style.transform = `translate(${x}px, ${y}px)`;
    const look = [described(node), isFolded(node), node.when === "path"].join();
    if (look === drawn.look) return;
    drawn.look = look;
    Object.assign(item, { ariaLabel: described(node), ariaLevel: node.level + 1 });
    item.ariaExpanded = node.width > 0 ? String(!isFolded(node)) : null;
    item.replaceChildren(s("title", {}, described(node)), ...shapes(node));
  }

  /** The tree fits its box as far as it stays readable, and scrolls for the rest. */
  #scaleFor(width) {
    const fit = Math.min(this.element.clientWidth / width, this.element.clientHeight / this.height);
    return Math.min(Math.max(fit, SMALLEST_SCALE), LARGEST_SCALE);
  }

  #frame() {
    const { clientWidth, clientHeight } = this.element;
    this.scale = this.#scaleFor(this.width);
    const width = Math.max(Math.floor(this.width * this.scale), clientWidth);
    this.shift = (width - this.width * this.scale) / 2 - this.left * this.scale;
    setStyle(this.#svg, {
      width: `${width}px`,
      height: `${Math.max(Math.floor(this.height * this.scale), clientHeight)}px`,
    });
    this.#canvas.style.transform = `translate(${this.shift}px, 0) scale(${this.scale})`;
  }

  #showFocus() {
    const node = this.#nodes.find(({ id }) => id === this.#focus);
    this.#drawn.forEach(({ item }, id) => item.classList.toggle("focus", id === node.id));
    this.element.setAttribute("aria-activedescendant", `node-${node.id}`);
    const { clientWidth, clientHeight, scrollLeft, scrollTop } = this.element;
    const [x, y] = [node.x * this.scale + this.shift, node.y * this.scale];
    const within = (scroll, at, size, before, after) =>
      Math.min(Math.max(scroll, at + after - size), at - before);
    const side = Math.max(clientWidth / 4, (pillWidth(node) / 2 + GAP) * this.scale);
    this.element.scrollTo(
      within(scrollLeft, x, clientWidth, side, side),
      within(scrollTop, y, clientHeight, ROW / 2, 1.7 * ROW),
    );
  }

  #onClick(event) {
    const id = event.target.closest("[data-node]")?.dataset.node;
    const node = this.#nodes.find((other) => other.id === id);
    if (!node) return;
    this.#focus = id;
    if (event.target.closest(".fold")) this.fold(id, true);
    else this.visit(node.goal ?? id);
  }

  #onKey(event) {
    const node = this.#nodes.find(({ id }) => id === this.#focus);
    const row = this.#nodes.filter(({ level }) => level === node.level);
    const toward = (other) => () => (this.#focus = (other ?? node).id);
    const action = {
      ArrowUp: toward(node.parent),
      ArrowDown: isFolded(node) ? () => this.fold(node.id, true) : toward(node.children?.[0]),
      ArrowLeft: toward(row[row.indexOf(node) - 1]),
      ArrowRight: toward(row[row.indexOf(node) + 1]),
      Enter: () => this.visit(node.goal ?? node.id),
      " ": () => node.width > 0 && this.fold(node.id, isFolded(node)),
    }[event.key];
    if (!action || event.altKey) return;
    event.preventDefault();
    action();
    this.#showFocus();
  }
}
