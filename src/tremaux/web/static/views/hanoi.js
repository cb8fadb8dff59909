// The Hanoi view. Move numbers reach 2^64 - 1, so they are strings or BigInts throughout.

import * as ui from "../shared/controls.js";
import { counted, fill, grouped, h } from "../shared/dom.js";
import { Entry } from "../shared/entry.js";
import { Player } from "../shared/player.js";
import { Towers } from "./towers.js";

const MODES = { play: "By hand", recursive: "Recursive", iterative: "Iterative" };
const NOTCHES = 4096n;
const RECURSION = ["hanoi(n - 1, a, c, b)", "move disc n from a to b", "hanoi(n - 1, c, b, a)"];

const spoken = ({ disc, source, target }) => `disc ${disc} from peg ${source} to peg ${target}`;

const listing = (head, lines, active) =>
  h(
    "div.code",
    {},
    h("div", {}, head),
    lines.map((line, i) => h("div.line", { "aria-current": i === active && "step" }, line)),
  );

function recursion({ calls }) {
  const doing = ["clears the way", "moves its disc", "stacks the rest"];
  const frames = calls.map(({ call, line }) =>
    h("li", {}, h("code", {}, call), h("span", {}, doing[line])),
  );
  return [
    h("h2", {}, "The recursion"),
    listing("hanoi(n, a, b, c):  if n > 0", RECURSION, calls.at(-1)?.line),
    h("h2", {}, `Call stack · ${calls.length} deep`),
    calls.length
      ? h("ol.calls", { "aria-label": "Call stack" }, frames.reverse())
      : h("p.note", {}, "No call is open yet."),
  ];
}

function iteration({ made, move, opening, position }) {
  const round = `1 → ${opening.target} → ${5 - opening.target} → 1`;
  const digits = [...BigInt(made).toString(2).padStart(position.discs, "0")];
  const bits = digits.map((bit, i) =>
    h("span", { class: digits.length - i === move?.disc ? "lit" : `bit${bit}` }, bit),
  );
  return [
    h("h2", {}, "The loop"),
    listing(
      "until the tower is on peg 3:",
      [`move disc 1 round ${round}`, "make the only other move"],
      move && Number(move.disc > 1),
    ),
    h("h2", {}, "The move's number, in binary"),
    h("div.bits", {}, bits),
    h("p.note", {}, "There is no stack. The lowest 1 is the disc that moves."),
  ];
}

/** A slider that drags in notches, while its arrow keys and its box reach every move exactly. */
function timeline(session, go) {
  let length = 1n;
  const notches = () => (length < NOTCHES ? length : NOTCHES);
  const onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    go({ by });
  };
  const oninput = () =>
    go({ k: (BigInt(slider.value) * length + notches() - 1n) / notches() }, { key: "slider" });
  const slider = h("input", {
    type: "range",
    min: 0,
    "aria-label": "Moves made",
    oninput,
    onkeydown,
  });
  const box = new Entry(session, "k", "Move", h("input", { type: "text" }), (k) => go({ k }));
  const whole = h("span.whole");
  const element = h("div.timeline", {}, slider, h("div.exact", {}, box.element, whole));
  function draw(made, last) {
    length = BigInt(last);
    slider.max = notches();
    if (!slider.matches(":active")) slider.value = (BigInt(made) * notches()) / length;
    slider.ariaValueText = `move ${grouped(made)}`;
    box.control.style.width = `${grouped(last).length + 3}ch`;
    box.show(grouped(made));
    whole.textContent = `of ${grouped(last)}`;
  }
  return { element, draw };
}

export default function hanoi(session) {
  const send = (change, options) => (player.pause(), session.send(change, options));
  const begin = (change) => (player.pause(), session.begin({ moves: "", k: "", ...change }));
  const isPlayed = () => session.position.mode === "play";
  const player = new Player(session, {
    move: (by) => session.send({ by }),
    first: () => session.send({ k: 0 }),
    last: () => session.send({ k: session.answer.length }),
    speed: 2,
    fastest: 1e6,
  });
  const towers = new Towers((source, target) => send({ do: "move", move: `${source}${target}` }));
  const modes = ui.segments("Mode", MODES, (mode) => send({ mode }, { leaves: true }));
  const discs = new Entry(
    session,
    "discs",
    "Discs",
    h("input", { type: "number", min: 1, max: 64 }),
    (count) => begin({ discs: count }),
  );
  const legend = ui.button("The legend: 64", () =>
    begin({ discs: 64, mode: isPlayed() ? "recursive" : session.position.mode }),
  );
  const undo = ui.button("Undo", () => send({ do: "undo" }));
  const hint = ui.button("Hint", () => send({ do: "hint" }));
  const restart = ui.button("Restart", () => begin({}));
  const slider = timeline(session, send);
  const [status, aside, help] = [h("p.status", { role: "status" }), h("div.card.aside"), h("div")];
  const playing = h("div.actions", {}, hint, undo, restart);
  const watching = h("div.watching", {}, slider.element, player.element);
  hint.classList.add("primary");

  const element = h(
    "section.hanoi",
    // Any other control puts a lifted disc back. A key that presses a button clicks it too.
    { onclick: ({ target }) => towers.element.contains(target) || towers.hold(null) },
    ui.heading(
      "The Towers of Hanoi",
      "Move the tower to peg 3, a disc at a time, and never onto a smaller one.",
      modes.element,
      discs.element,
      legend,
    ),
    h("div.panes", {}, h("div.card.stage", {}, status, towers.element, playing, watching), aside),
    help,
  );

  function game(answer) {
    const moves = answer.position.moves.split(".").filter(Boolean).slice(-30);
    const totals = [
      ["Moves made", answer.made],
      ["Fewest still needed", answer.left],
      ["Fewest from the start", answer.length],
    ];
    return [
      h("h2", {}, "Your game"),
      h("dl.figures.stacked", {}, ui.figures(totals.map(([name, n]) => [name, grouped(n)]))),
      moves.length > 0 && [
        h("h2", {}, "Last moves"),
        h(
          "ol.chips.wrapped",
          {},
          moves.map(([a, b]) => h("li", {}, `${a}→${b}`)),
        ),
      ],
    ];
  }

  function words({ praise, hint, move, made, left }) {
    if (isPlayed())
      return (
        praise ?? (hint ? `Try ${spoken(hint)}.` : "Drag a disc, or tap one peg and then another.")
      );
    if (!move) return `The solution has ${counted(left, "move")}.`;
    return `Move ${grouped(made)}: ${spoken(move)}.`;
  }

  function draw(answer) {
    const { mode, moves } = answer.position;
    modes.show(mode);
    discs.show(answer.position.discs);
    [playing.hidden, watching.hidden] = [!isPlayed(), isPlayed()];
    towers.draw(answer.stacks, { isPlayed: isPlayed(), beat: player.beat, hint: answer.hint });
    status.textContent = words(answer);
    status.classList.toggle("won", answer.left === "0");
    fill(aside, { play: game, recursive: recursion, iterative: iteration }[mode](answer));
    [undo, restart].forEach((control) => ui.dim(control, !moves));
    slider.draw(isPlayed() ? 0 : answer.made, answer.length);
    player.show(answer.made === "0", answer.left === "0");
    fill(
      help,
      isPlayed()
        ? ui.keyHelp(["1 2 3", "pick up and put down"], ["U", "undo"], ["H", "hint"])
        : ui.keyHelp(["← →", "step"], ["P", "play"]),
    );
  }

  const keys = { ...player.keys, u: undo, h: hint, Escape: () => towers.hold(null) };
  for (const peg of [1, 2, 3]) keys[peg] = () => towers.choose(peg);
  return { element, draw, keys };
}
