// The Go view: a game, the searches for a group, a ladder, the score, and records.

import * as ui from "../shared/controls.js";
import { counted, fill, h } from "../shared/dom.js";
import { Player } from "../shared/player.js";
import { tell, warn } from "../shared/toast.js";
import { COLOURS, Goban, searchPane } from "./goban.js";
import { recordCard } from "./record.js";
import { settingsCard } from "./settings.js";

const TOOLS = { play: "Play", group: "Group", ladder: "Ladder", score: "Score" };
const LARGEST_FILE = 2 ** 20;
const NO_STUDY = { point: "", k: "" };
const NO_WORK = { ...NO_STUDY, moves: "", dead: "" };
const BLANK = { ...NO_WORK, sgf: "", game: "", move: "" };

const stone = (colour) => h("span.swatch", { class: colour });

function ladderWords({ captured, liberties, first }, point, steps) {
  if (liberties > 2) return `${point} has ${liberties} liberties, so there is no ladder.`;
  const result = captured
    ? `The ladder captures ${point} in ${counted(steps, "move")}`
    : `${point} escapes the ladder`;
  return `${result}, if ${COLOURS[first]} moves first.`;
}

function ladderAdvice({ liberties, first, tried, captured, capturedInTurn }, turn) {
  if (liberties > 2) return "A ladder needs a group with one or two liberties.";
  const reading = `The reading tried ${counted(tried, "move")}, undoing each in turn.`;
  if (first === turn) return reading;
  if (captured === capturedInTurn)
    return `It is ${COLOURS[turn]}'s turn, and the result is then the same. ${reading}`;
  const fate = capturedInTurn ? "is captured" : "escapes";
  return `It is ${COLOURS[turn]}'s turn, though, and then the group ${fate}. ${reading}`;
}

function scoreAdvice({ method, komi, compensation }, rules) {
  const what = method === "area" ? "stones and territory" : "territory and prisoners";
  const under = rules ? `Under ${rules} rules` : "No rules are named, so";
  const extra = compensation ? `, and ${counted(compensation, "point")} for the handicap` : "";
  return `${under} ${what} count, with a komi of ${komi}${extra}. Choose a group to mark it dead.`;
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
  if (ladder) return ladderWords(ladder, position.point, steps);
  if (position.tool !== "play") return "Choose a stone.";
  return `${last === "pass" ? "A pass. " : ""}${COLOURS[turn]} to play.`;
}

function advice({ position, settings, searches, ladder, score, isOver, turn }) {
  if (score)
    return (isOver ? "Two passes have ended the game. " : "") + scoreAdvice(score, settings.rules);
  if (searches)
    return "Depth-first keeps the path to its stone on a stack. Breadth-first keeps the stones that it has seen in a queue.";
  if (ladder) return ladderAdvice(ladder, turn);
  return {
    group: "Two searches will find its group, side by side.",
    ladder: "Can ataris alone capture its group?",
  }[position.tool];
}

export default function go(session) {
  const send = (change, options) => (player.pause(), session.send(change, options));
  const begin = (change) => (player.pause(), session.begin({ ...BLANK, ...change }));
  const isStudy = () => "steps" in session.answer;

  /** Go elsewhere in a record, where the user's own moves and marks do not fit. */
  async function leave(change, options) {
    const begins = Boolean(session.position.moves || session.position.dead);
    const fields = (position) => ({ ...NO_WORK, ...change(position) });
    const isMade = await session.send(fields, { ...options, begins });
    if (isMade && begins) tell("your own moves and marks are put aside. Back returns to them");
    return isMade;
  }

  function step(to) {
    const within = (place, last) => Math.min(Math.max(to(Number(place)), 0), last);
    const { steps, record } = session.answer;
    if (isStudy()) return session.send(({ k }) => ({ k: within(k ?? 0, steps) }));
    return leave(({ move }) => ({ move: within(move, record.length) }));
  }

  const player = new Player(session, {
    move: (by) => step((place) => place + by),
    first: () => step(() => 0),
    last: () => step(() => Infinity),
    speed: 3,
    fastest: 100,
  });
  const study = async (change) => (await change) && session.answer.steps && player.play();

  function choose(point) {
    const { score, position, stones } = session.answer;
    if (score) send({ do: "mark", click: point });
    else if (position.tool === "play") send({ do: "play", click: point });
    else if (stones[point]) study(send({ ...NO_STUDY, point }));
  }

  async function openFile(file) {
    if (!file) return;
    if (file.size > LARGEST_FILE) return warn("the page opens files of up to 1 MiB");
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
  const record = recordCard(session, (change, options) => {
    player.pause();
    return leave(() => change, options);
  });
  const settings = settingsCard(session, (chosen) => begin({ tool: "play", ...chosen }));
  const tools = ui.segments("Tool", TOOLS, (tool) => send({ ...NO_STUDY, tool }));
  const picker = h("input", {
    type: "file",
    accept: ".sgf,.sgfs,.mgt",
    hidden: "",
    onchange: () => openFile(picker.files[0]),
  });
  const pass = ui.button("Pass", () => send({ ...NO_STUDY, do: "play", click: "pass" }));
  const undo = ui.button("Undo", () => send({ ...NO_STUDY, do: "undo" }));
  const another = ui.button("Choose another stone", () =>
    send(NO_STUDY).then(() => board.element.querySelector("[tabindex='0']").focus()),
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

  const element = h(
    "section.go",
    {},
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
        settings.element,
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
      const points = score && (colour === "B" ? score.black : score.whiteInAll);
      const figure = score
        ? [points, h("small", {}, " points")]
        : [captures[colour], h("small", {}, " captured")];
      return [[stone(colour), h("bdi", {}, game?.[name.toLowerCase()] ?? name)], figure];
    });
    fill(players, ui.figures(rows));
  }

  function draw(answer) {
    const { position, searches, steps } = answer;
    settings.draw(answer);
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
    player.show(Number(place) === 0, !length || Number(place) === length);
  }

  const { ArrowLeft, ArrowRight } = player.keys;
  const keys = { ...player.keys, ",": ArrowLeft, ".": ArrowRight, u: undo };
  return { element, draw, keys, open: openFile };
}
