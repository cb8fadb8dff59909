// The Go view: a game, the searches for a group, a ladder, the score, and records.

import * as ui from "../shared/controls.js";
import { counted, fill, h, s } from "../shared/dom.js";
import { Grid } from "../shared/grid.js";
import { Player } from "../shared/player.js";
import { tell } from "../shared/session.js";

const TOOLS = { play: "Play", group: "Group", ladder: "Ladder", score: "Score" };
const COLOURS = { B: "Black", W: "White" };
const LARGEST_FILE = 2 ** 20;
const UNMARKED = { point: "", k: "", dead: "" };
const BLANK = { ...UNMARKED, sgf: "", game: "", move: "", moves: "" };

const stone = (colour) => h("span.swatch", { class: colour });

class Goban extends Grid {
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
function searchPane(title, holder) {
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

function recordCard(send) {
  const go = (move, key) => send({ ...UNMARKED, moves: "", move }, key);
  const slider = h("input", {
    type: "range",
    min: 0,
    "aria-label": "Move of the record",
    oninput: () => go(slider.value, "slider"),
  });
  const game = ui.input({ type: "number", min: 1 }, (number) =>
    send({ ...UNMARKED, moves: "", move: "", game: number }),
  );
  const [title, about, gameField] = [h("h2"), h("div.about"), ui.field("Game", game)];
  const element = h("div.card.record", {}, h("div.bar", {}, title, gameField), slider, about);
  function draw({ record, position }) {
    element.hidden =
      !record || !(record.length || record.comment || record.notes.length || record.games > 1);
    if (element.hidden) return;
    title.textContent = `Move ${position.move} of ${record.length}`;
    Object.assign(slider, { max: record.length, value: position.move });
    [gameField.hidden, game.max] = [record.games < 2, record.games];
    ui.showValue(game, position.game);
    const headline = [record.title, record.result && `Result: ${record.result}`]
      .filter(Boolean)
      .join(" · ");
    fill(
      about,
      headline && h("p.note", {}, headline),
      record.comment && h("p.comment", { tabindex: 0 }, record.comment),
      record.notes.map((note) => h("p.note", {}, note)),
    );
  }
  return { element, draw };
}

function words({ position, searches, ladder, score, steps, turn, last }) {
  if (score)
    return score.winner
      ? `${COLOURS[score.winner]} leads by ${score.margin}.`
      : "The score is even.";
  if (searches) {
    const { order, liberties } = searches.dfs;
    return `${order.length} of ${counted(steps, "stone")} found${order.length === steps ? `, with ${liberties.length} ${liberties.length === 1 ? "liberty" : "liberties"}` : ""}.`;
  }
  if (ladder)
    return ladder.captured
      ? `The ladder captures ${position.point} in ${counted(steps, "move")}.`
      : `${position.point} escapes the ladder.`;
  if (position.tool !== "play") return "Choose a stone.";
  return `${last === "pass" ? "A pass. " : ""}${COLOURS[turn]} to play.`;
}

function advice({ position, searches, ladder, score, isOver }) {
  if (score)
    return `${isOver ? "Two passes have ended the game. " : ""}Stones and territory count, with a komi of ${score.komi}. Choose a group to mark it dead.`;
  if (searches)
    return "Depth-first keeps the path to its stone on a stack. Breadth-first keeps the stones that it has seen in a queue.";
  if (ladder)
    return ladder.liberties > 2
      ? "A ladder needs a group with one or two liberties."
      : `The reading tried ${counted(ladder.tried, "move")}, undoing each in turn.`;
  return {
    group: "Two searches will find its group, side by side.",
    ladder: "Can ataris alone capture its group?",
  }[position.tool];
}

export default function go(session) {
  const send = (change, key) => (player.pause(), session.send(change, key));
  const begin = (change) => (player.pause(), session.begin({ ...BLANK, ...change }));
  const isStudy = () => "steps" in session.answer;
  const toStep = (step) => (position) => {
    const length = isStudy() ? session.answer.steps : (session.answer.record?.length ?? 0);
    const place = Math.min(
      Math.max(step(Number(isStudy() ? position.k : position.move)), 0),
      length,
    );
    return isStudy() ? { k: place } : length ? { ...UNMARKED, moves: "", move: place } : {};
  };
  const player = new Player(session, {
    move: (by) => session.send(toStep((place) => place + by)),
    first: () => session.send(toStep(() => 0)),
    last: () => session.send(toStep(() => Infinity)),
    speed: 3,
    fastest: 100,
  });
  const study = async (change) => (await change) && session.answer.steps && player.play();

  function choose(point) {
    const { score, position, stones } = session.answer;
    if (score) send({ do: "mark", click: point });
    else if (position.tool === "play") send({ do: "play", click: point });
    else if (stones[point]) study(send({ ...UNMARKED, point }));
  }

  async function openFile(file) {
    if (!file) return;
    if (file.size > LARGEST_FILE) return tell("the page opens files of up to 1 MiB");
    const bytes = Array.from(new Uint8Array(await file.arrayBuffer()), (byte) =>
      String.fromCharCode(byte),
    );
    picker.value = "";
    begin({ tool: "play", do: "open", file: btoa(bytes.join("")) });
  }

  const board = new Goban("Go board", choose);
  const panes = {
    dfs: searchPane("Depth-first", "Stack"),
    bfs: searchPane("Breadth-first", "Queue"),
  };
  const record = recordCard(send);
  const tools = ui.segments("Tool", TOOLS, (tool) => send({ ...UNMARKED, tool }));
  const picker = h("input", {
    type: "file",
    accept: ".sgf,.sgfs,.mgt",
    hidden: "",
    onchange: () => openFile(picker.files[0]),
  });
  const pass = ui.button("Pass", () => send({ ...UNMARKED, do: "play", click: "pass" }));
  const undo = ui.button("Undo", () => send({ ...UNMARKED, do: "undo" }));
  const another = ui.button("Choose another stone", () =>
    send(UNMARKED).then(() => board.element.querySelector("[tabindex='0']").focus()),
  );
  const settings = {
    size: ui.select({ 9: "9 × 9", 13: "13 × 13", 19: "19 × 19" }),
    rules: ui.select({}),
    komi: ui.input({ type: "number", step: 0.5, value: 7.5 }),
    handicap: ui.select(
      Object.fromEntries([0, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => [n, n || "none"])),
    ),
  };
  const start = ui.button("New game", () =>
    begin({
      tool: "play",
      ...Object.fromEntries(
        Object.entries(settings).map(([name, control]) => [name, control.value]),
      ),
    }),
  );
  const examples = [
    ui.button("A winding group", () => study(begin({ sgf: "group", tool: "group", point: "E5" }))),
    ui.button("A ladder", () => study(begin({ sgf: "ladder", tool: "ladder", point: "C3" }))),
  ];
  const [status, note, players] = [
    h("p.status", { role: "status" }),
    h("p.note"),
    h("dl.figures.players"),
  ];
  const actions = h("div.actions", {}, pass, undo, another);
  const table = h("div.table", {}, board.element);
  const methods = h("div.methods", {}, panes.dfs.element, panes.bfs.element);
  const labels = { size: "Board", rules: "Rules", komi: "Komi", handicap: "Handicap" };

  const element = h(
    "section.go",
    {
      ondragover: (event) => event.preventDefault(),
      ondrop: (event) => (event.preventDefault(), openFile(event.dataTransfer.files[0])),
    },
    ui.heading(
      "Go",
      "Play both sides, and see the searches that the rules are made of.",
      tools.element,
      ui.button("Open SGF…", () => picker.click()),
      picker,
    ),
    h(
      "div.panes",
      {},
      table,
      methods,
      h(
        "div.column",
        {},
        h("div.card.aside", {}, status, note, players, player.element, actions),
        record.element,
        h("div.card.aside", {}, h("h2", {}, "Examples"), h("div.actions", {}, examples)),
        h(
          "div.card.aside",
          {},
          h(
            "div.settings",
            {},
            Object.entries(settings).map(([name, control]) => ui.field(labels[name], control)),
          ),
          start,
        ),
      ),
    ),
    ui.keyHelp(
      ["← ↑ ↓ →", "move on the board"],
      ["Enter", "choose a point"],
      ["U", "undo"],
      [", .", "step"],
      ["P", "play"],
    ),
  );

  function drawBoard(answer) {
    const { score, ladder, last, position } = answer;
    const mark = (point) => [
      point === last && !score && !ladder && "last",
      score?.dead.includes(point) && "dead",
      score?.territory[point] && `owned-${score.territory[point]}`,
      ladder?.target.includes(point) && answer.stones[point] === ladder.colour && "waiting",
    ];
    board.draw(answer, mark, ladder?.numbers);
    board.element.dataset.turn = position.tool === "play" && !score ? answer.turn : "";
  }

  function drawPlayers({ record: game, score, captures }) {
    const rows = Object.entries(COLOURS).map(([colour, name]) => {
      const points = score && (colour === "B" ? score.black : score.white + score.komi);
      const figure = score
        ? [points, h("small", {}, " points")]
        : [captures[colour], h("small", {}, " captured")];
      return [[stone(colour), h("bdi", {}, game?.[name.toLowerCase()] ?? name)], figure];
    });
    fill(players, ui.figures(rows));
  }

  function draw(answer) {
    const { position, searches, steps } = answer;
    if (!settings.rules.length) {
      fill(
        settings.rules,
        ui.options(Object.fromEntries(answer.ruleSets.map((name) => [name, name]))),
      );
      for (const [name, control] of Object.entries(settings))
        control.value = position[name] || control.value;
      settings.size.value ||= 9;
    }
    tools.show(position.tool);
    [table.hidden, methods.hidden, another.hidden] = [Boolean(searches), !searches, !isStudy()];
    pass.hidden = undo.hidden = players.hidden = isStudy();
    drawBoard(answer);
    if (searches)
      Object.entries(panes).forEach(([method, pane]) => pane.draw(answer, searches[method]));
    status.textContent = words(answer);
    note.textContent = advice(answer) ?? "";
    drawPlayers(answer);
    record.draw(answer);
    ui.dim(undo, !position.moves);
    ui.dim(pass, answer.isOver);
    const [place, length] = isStudy()
      ? [position.k, steps]
      : [position.move, answer.record?.length];
    player.element.hidden = !length;
    player.show(
      Number(place) === 0,
      !length || Number(place) === length || (!isStudy() && answer.record.isStopped),
    );
  }

  const { ArrowLeft, ArrowRight } = player.keys;
  const keys = { ...player.keys, ",": ArrowLeft, ".": ArrowRight, u: () => undo.click() };
  return { element, draw, keys };
}
