// The card that holds a tree, with its legend. It keeps the position's `open` nodes.

import { button } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { Tree } from "./tree.js";

/** The open nodes with `id`, or without it and its descendants. */
function opened(open, id, isOpen) {
  const others = open
    .split("-")
    .filter((other) => other && other !== id && !other.startsWith(`${id}.`));
  return (isOpen ? [...others, id] : others).join("-");
}

/** `legend` names each class of mark, and `visit(id)` moves to a node. */
export function treeCard(session, label, legend, visit) {
  const tree = new Tree({
    label,
    visit,
    fold: (id, isOpen) => session.send(({ open }) => ({ open: opened(open, id, isOpen) })),
  });
  const foldAll = button("Fold all", () => session.send({ open: "" }));
  const above = h("span.above");
  const marks = Object.entries(legend).map(([kind, name]) => h("li", { class: kind }, name));
  foldAll.classList.add("quiet");
  const element = h(
    "div.card.branches",
    {},
    h("div.bar", {}, h("h2", {}, "Tree"), above, foldAll, h("ul.legend", {}, marks)),
    tree.element,
  );

  function draw(answer, at, beat) {
    foldAll.hidden = !answer.position.open;
    above.textContent = answer.tree.above ? `from depth ${answer.tree.above}` : "";
    tree.draw(answer.tree, at, beat);
  }

  return { element, tree, draw };
}
