// The calls view: a recursive function's stack beside its tree of calls.

import * as ui from "../shared/controls.js";
import { fill, grouped, h, setStyle } from "../shared/dom.js";
import { Player } from "../shared/player.js";
import { treeCard } from "./branches.js";

const LEGEND = { path: "path", cached: "cached", dead: "raised", fold: "subtree, with its calls" };

/** For each kind of step: the badge's tone, its words, and what stands before the value. */
const STEPS = {
  call: ["", "Call"],
  resume: ["", "Goes on"],
  return: ["solution", "Return", "returns"],
  yield: ["solution", "Yield", "yields"],
  cached: ["cached", "From the cache", "is cached as"],
  raise: ["dead", "Exception", "raises"],
  close: ["", "Closed"],
};

export default function calls(session) {
  const send = (change) => (player.pause(), session.send(change));
  const player = new Player(session, {
    move: (by) => session.send({ by }),
    first: () => session.send({ k: 0, open: "" }),
    last: () => session.send({ k: session.answer.steps }),
    speed: 2,
    fastest: 1e5,
  });
  const branches = treeCard(session, "Call tree", LEGEND, (node) => send({ do: "visit", node }));
  const out = ui.button("Step out", () => send({ do: "out" }), "Run until this call returns");
  const [lead, badge] = [h("code"), h("span", { role: "status" })];
  const stack = h("ol.stack", { "aria-label": "Call stack", tabindex: 0 });
  const printed = h("pre", { "aria-label": "Printed", tabindex: 0 });
  const output = h("div.printed", {}, h("h2", {}, "Printed"), printed);
  const [ending, limit] = [h("p.ending"), h("p.note")];
  const [totals, meter] = [h("dl.figures"), h("div.meter")];
  out.classList.add("seek");
  player.element.firstChild.after(out);

  const element = h(
    "section.search.recursion",
    {},
    ui.heading("Watch a recursion", lead),
    h(
      "div.panes",
      {},
      h(
        "div.card.state",
        {},
        h("div.bar", {}, h("h2", {}, "Call stack"), badge),
        stack,
        output,
        ending,
        limit,
        totals,
        meter,
      ),
      h("div.card.transport", {}, player.element),
      branches.element,
    ),
    ui.keyHelp(
      ["← →", "step"],
      ["P", "play"],
      ["O", "step out"],
      ["", "Click a call to go there, or a triangle to unfold it."],
    ),
  );

  function drawStack({ kind, value, depth, stack: [top, ...waiting] }) {
    const [tone, words, verb] = STEPS[kind];
    const hidden = depth - 1 - waiting.length;
    badge.className = `badge ${tone}`;
    badge.textContent = `${words} · depth ${grouped(depth)}`;
    fill(
      stack,
      h("li", {}, h("code", {}, top), verb && [` ${verb} `, h("code", {}, value)]),
      waiting.map((call) => h("li", {}, h("code", {}, call))),
      hidden > 0 && h("li", {}, `and ${grouped(hidden)} more`),
    );
  }

  function draw(answer) {
    const k = Number(answer.position.k);
    const isLast = k === answer.steps - 1;
    const of = ([part, whole]) => [
      grouped(part),
      h("small", {}, ` of ${grouped(whole)}${answer.limit && "+"}`),
    ];
    lead.textContent = answer.root;
    drawStack(answer);
    output.hidden = answer.printed === null;
    printed.textContent = answer.printed;
    ending.textContent = answer.ending;
    ending.classList.toggle("fault", answer.hasFailed);
    limit.textContent = answer.limit;
    printed.scrollTop = printed.scrollHeight;
    const figures = [["Calls", of(answer.calls)]];
    if (answer.hits[1]) figures.push(["From the cache", of(answer.hits)]);
    fill(totals, ui.figures(figures));
    setStyle(meter, { "--share": (k + 1) / answer.steps });
    ui.dim(out, isLast);
    player.show(k === 0, isLast);
    branches.draw(answer, answer.at, player.beat);
  }

  return { element, draw, keys: { ...player.keys, o: out } };
}
