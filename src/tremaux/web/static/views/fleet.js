// The fleet view: a game of Battleship against the computer, with the exact odds.

import { button, field, heading, keyHelp, select } from "../shared/controls.js";
import { counted, fill, grouped, h } from "../shared/dom.js";
import { Grid } from "../shared/grid.js";

const FLEETS = {
  small: "8 × 8, five ships",
  classic: "10 × 10, ten ships",
  touching: "10 × 10, ships may touch",
};
const NEW_GAME = { seed: "", yours: "", theirs: "" };
const OUTCOMES = { miss: "a miss", hit: "a hit", sunk: "a ship is sunk" };

/** Whole, so that cells with the same number have the same colour. */
const percent = (chance) => Math.max(Math.round(100 * chance), 1);

function waters(title, onchoose) {
  const grid = new Grid(title, "waters", onchoose);
  const [afloat, status, note] = [
    h("div.afloat", { role: "img" }),
    h("p.status", { role: "status" }),
    h("p.note"),
  ];
  const element = h(
    "div.card.sea",
    {},
    h("div.bar", {}, h("h2", {}, title), afloat),
    grid.element,
    status,
    note,
  );

  function draw({ columns, rows, lengths }, { ships, shots }, odds) {
    const latest = Object.keys(shots).at(-1);
    const highest = odds?.cells[odds.best]?.chance;
    grid.shape(columns, rows);
    grid.paint((cell) => {
      const chance = !shots[cell] && odds?.cells[cell];
      const heat = chance?.chance ? (percent(chance.chance) / percent(highest)) ** 1.5 : 0;
      const text = chance && chance.mark !== "." ? chance.mark : "";
      return {
        classes: [
          shots[cell] ?? "open",
          cell === latest && "latest",
          chance && cell === odds.best && "best",
          heat > 0 && "warm",
        ],
        text,
        says: shots[cell] ?? (chance && `${text || 0}%`),
        style: { "--heat": heat },
      };
    });
    const hulls = ships.map(({ row, column, length, vertical, isSunk }) => {
      const area = `${row + 1} / ${column + 1} / span ${vertical ? length : 1} / span ${vertical ? 1 : length}`;
      return h("div.hull", { class: isSunk && "wreck", style: { "grid-area": area } });
    });
    fill(grid.under, hulls);
    const wrecks = ships.filter((ship) => ship.isSunk).map((ship) => ship.length);
    afloat.ariaLabel = `${counted(lengths.length - wrecks.length, "ship")} afloat`;
    const isSunk = (length) => wrecks.includes(length) && wrecks.splice(wrecks.indexOf(length), 1);
    fill(
      afloat,
      lengths.map((length) =>
        h("span", { class: isSunk(length) && "wreck", style: { "--length": length } }),
      ),
    );
  }

  return { element, draw, status, note };
}

function lastShot(who, shots) {
  const [cell, outcome] = Object.entries(shots).at(-1) ?? [];
  return cell && `${who} fired at ${cell}: ${OUTCOMES[outcome]}.`;
}

export default function fleet(session) {
  const enemy = waters("The computer's waters", (cell) => session.send({ do: "fire", cell }));
  const home = waters("Your waters");
  const rules = select(FLEETS, (kind) => session.begin({ ...NEW_GAME, fleet: kind }));
  const deal = button("Deal", () => session.begin(NEW_GAME));
  const heat = h("input", {
    type: "checkbox",
    onchange: () => session.send({ odds: heat.checked ? "on" : "off" }),
  });
  let odds = null; // the last that came, which stay up until the next do
  deal.classList.add("primary");

  const element = h(
    "section.fleet",
    {},
    heading(
      "Fleet",
      "Sink the computer's ships before it sinks yours.",
      h("label.check", {}, heat, "Show the odds"),
      field("Rules", rules),
      deal,
    ),
    h("div.panes", {}, enemy.element, home.element),
    keyHelp(["← ↑ ↓ →", "aim"], ["Enter", "fire"], ["O", "odds"]),
  );

  function oddsNote(answer) {
    if (answer.winner) return "Deal for another game.";
    if (answer.position.odds === "off")
      return answer.position.fleet === "touching"
        ? "Ships may touch."
        : "Ships never touch, even at a corner.";
    if (!answer.odds && answer.next) return "Counting the boards that agree with your shots…";
    if (!answer.odds) return "The odds are not counted, because a request failed.";
    const { boards, best, cells } = answer.odds;
    return `Each number is a ship's chance in percent. The best shot is ${best}: it hits on ${grouped(cells[best].boards)} of the ${counted(boards, "board")} still possible.`;
  }

  function draw(answer) {
    const { position, winner } = answer;
    odds = answer.next && position.yours ? odds : answer.odds;
    rules.value = position.fleet;
    heat.checked = position.odds === "on";
    enemy.draw(answer, answer.enemy, heat.checked ? odds : null);
    home.draw(answer, answer.home);
    const won = (who, { shots }) => `${who} won, in ${counted(Object.keys(shots).length, "shot")}.`;
    const result = { you: won("You", answer.enemy), computer: won("The computer", answer.home) };
    // The result is told under the board that the user is looking at, whoever has won.
    const words = result[winner] ?? lastShot("You", answer.enemy.shots);
    const isNews = winner && enemy.status.textContent !== words;
    enemy.status.textContent = words ?? "Choose a cell to fire at.";
    home.status.textContent =
      lastShot("The computer", answer.home.shots) ?? "The computer fires second.";
    enemy.status.classList.toggle("won", winner === "you");
    enemy.status.classList.toggle("lost", winner === "computer");
    if (isNews) enemy.status.scrollIntoView({ block: "nearest" });
    enemy.note.textContent = oddsNote(answer);
    home.note.textContent =
      "It cannot see your ships. It counts the boards that agree with its own shots, and takes the likeliest cell.";
  }

  return { element, draw, keys: { o: heat } };
}
