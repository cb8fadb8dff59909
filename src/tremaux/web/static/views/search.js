// The search view: a state beside its tree.

import * as ui from "../shared/controls.js";
import { fill, h, setStyle } from "../shared/dom.js";
import { Entry } from "../shared/entry.js";
import { Player } from "../shared/player.js";
import { treeCard } from "./branches.js";

const PROBLEMS = { own: "", queens: "Queens", subsets: "Subsets", sudoku: "Sudoku" };
const LEADS = {
  own: "Your own problem, one node at a time.",
  queens: "One queen to a column, none attacking another. A choice is a row.",
  subsets: "Each element is first taken in, and then left out.",
  sudoku: "Guess a digit, deduce all that follows, and retreat at a contradiction.",
};
const LEGEND = {
  path: "path",
  dead: "dead end",
  solution: "solution",
  fold: "subtree, with its nodes",
};
const ROOT = { at: "", open: "" };
const SHORTEST_PUZZLE = 16;
/** Where each problem was left, for a return to it. */
const left = new Map();
const placeOf = ({ problem, puzzle }) => (problem === "sudoku" ? puzzle : problem);

/** How the search came out, for its last node. */
function outcome({ position, progress: { found } }) {
  if (found === "0")
    return ["dead", position.problem === "sudoku" ? "This sudoku has no solution" : "No solution"];
  if (!found || /^[~>]/.test(found)) return ["over", "The search is over"];
  return ["over", `The search is over · ${found} solution${found === "1" ? "" : "s"}`];
}

function verdict(answer) {
  const { kind, depth, candidates, cost, next, isLast } = answer;
  const last = isLast ? " · the last node" : "";
  if (next === "solution") return ["seeking", "Searching…"];
  if (kind === "solution") return [kind, `Solution${cost ? ` · cost ${cost}` : ""}${last}`];
  if (kind === "raised") return ["dead", `A hook failed${last}`];
  if (isLast) return outcome(answer);
  if (kind !== "partial") return ["dead", kind === "dead" ? "Dead end" : "Rejected"];
  return [
    kind,
    `${depth ? `Depth ${depth}` : "Start"} · ${candidates} candidate${candidates === "1" ? "" : "s"}`,
  ];
}

export default function search(session) {
  const restart = (change) => (player.pause(), session.begin({ ...ROOT, ...change }));
  const isSeeking = () => session.answer.next === "solution";
  const player = new Player(session, {
    move: (by) => session.send({ by }),
    first: () => session.send(ROOT),
    speed: 3,
    fastest: 1e5,
  });
  const visit = (at) => (player.pause(), session.send({ at }));
  const branches = treeCard(session, "Search tree", LEGEND, visit);
  const problems = ui.segments("Problem", PROBLEMS, (problem) => {
    player.pause();
    const place = ({ puzzle }) => left.get(placeOf({ problem, puzzle })) ?? { ...ROOT, n: "" };
    session.send((position) => ({ ...place(position), problem }), { leaves: true });
  });
  const boxes = {
    size: h("input", { type: "number", min: 1, max: 32 }),
    puzzle: h("textarea.puzzle", { rows: 1, wrap: "off", spellcheck: "false", onpaste }),
  };
  const size = new Entry(session, "n", "Size", boxes.size, (n) => restart({ n }));
  const puzzle = new Entry(session, "puzzle", "Puzzle", boxes.puzzle, (text) =>
    restart({ puzzle: text }),
  );
  const seek = ui.button(
    "Next solution",
    () => (player.pause(), session.send({ do: isSeeking() ? "" : "solution" })),
  );
  const [lead, badge] = [h("span"), h("span", { role: "status" })];
  const [picture, text] = [h("img", { alt: "The state at this node" }), h("pre", { tabindex: 0 })];
  const [fault, path, totals, meter] = [
    h("p.fault"),
    h("ol.chips", { "aria-label": "Path" }),
    h("dl.figures"),
    h("div.meter"),
  ];
  seek.classList.add("seek");
  player.element.firstChild.after(seek);

  const element = h(
    "section.search",
    {},
    ui.heading("Watch a search", lead, problems.element, size.element, puzzle.element),
    h(
      "div.panes",
      {},
      h(
        "div.card.state",
        {},
        h("div.bar", {}, h("h2", {}, "State"), badge),
        h("div.easel", {}, picture, text),
        fault,
        path,
        totals,
        meter,
      ),
      h("div.card.transport", {}, player.element),
      branches.element,
    ),
    ui.keyHelp(
      ["← →", "step"],
      ["P", "play"],
      ["N", "next solution"],
      ["", "Click a node to go there, or a triangle to unfold it."],
    ),
  );

  /** A whole puzzle replaces the old one. It is sent as it is: tabs at its ends are blank cells. */
  function onpaste(event) {
    const pasted = event.clipboardData.getData("text");
    if (pasted.length < SHORTEST_PUZZLE) return;
    event.preventDefault();
    puzzle.enter(pasted);
  }

  function drawState(answer) {
    picture.hidden = !answer.picture;
    text.hidden = !picture.hidden;
    const source =
      answer.picture && `data:image/svg+xml,${encodeURIComponent(answer.picture.toWellFormed())}`;
    if (source && source !== picture.getAttribute("src")) picture.src = source;
    text.textContent = answer.text ?? "";
    fault.textContent = answer.fault ?? "";
    const lines = text.textContent.split("\n");
    text.classList.toggle("prose", lines.length === 1);
    setStyle(text, {
      "--lines": lines.length,
      "--letters": Math.max(1, ...lines.map((line) => line.length)),
    });
    const [kind, words] = verdict(answer);
    badge.className = `badge ${kind}`;
    badge.textContent = words;
    fill(
      path,
      answer.path.map((label) => h("li", {}, label)),
    );
    path.scrollLeft = path.scrollWidth;
  }

  function drawProgress({ seen, nodes, found, solutions, share = 0 }) {
    const of = (part, whole) => [
      part ?? whole ?? "…",
      whole && h("small", {}, part ? ` of ${whole}` : " in all"),
    ];
    fill(
      totals,
      ui.figures([
        ["Nodes", of(seen, nodes)],
        ["Solutions", of(found, solutions)],
      ]),
    );
    setStyle(meter, { "--share": share });
  }

  function draw(answer) {
    const { problem, n = "", puzzle: cells = "", at, open } = answer.position;
    Object.assign(problems.buttons[0], { hidden: !answer.own, textContent: answer.own });
    problems.show(problem);
    left.set(placeOf(answer.position), { n, at, open });
    lead.textContent = LEADS[problem];
    [size.element.hidden, puzzle.element.hidden] = [!n, problem !== "sudoku"];
    size.show(n);
    puzzle.show(cells);
    drawState(answer);
    drawProgress(answer.progress);
    seek.textContent = isSeeking() ? "Stop" : "Next solution";
    ui.dim(seek, answer.isLast);
    player.show(!at, answer.isLast);
    if (answer.halts && at !== branches.tree.at) player.pause();
    branches.draw(answer, at, player.beat);
  }

  return { element, draw, keys: { ...player.keys, n: seek } };
}
