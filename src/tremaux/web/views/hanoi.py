"""The Hanoi view: a game given by its `moves`, or the solution after `k` moves."""

from itertools import pairwise

from tremaux.errors import InputError
from tremaux.puzzles import hanoi
from tremaux.puzzles.hanoi.checking import praise
from tremaux.puzzles.hanoi.rules import MAX_DRAWN
from tremaux.web.query import Answer, Query

MOST_MOVES = 20_000


def answer(query: Query) -> Answer:
    discs = query.integer("discs", 5, 1, MAX_DRAWN)
    mode = query.choice("mode", ["play", "recursive", "iterative"])
    game = hanoi.Game(discs)
    position, shown = _play(query, game) if mode == "play" else _watch(query, game.plan)
    kept = {name: query.text(name) for name in ("moves", "k")}  # for a return to the other mode
    position = {"discs": str(discs), "mode": mode, **kept, **position}
    return {"position": position, "length": str(game.plan.length), **shown}


def _play(query: Query, game: hanoi.Game) -> tuple[dict[str, str], Answer]:
    for word in query.words("moves", MOST_MOVES):
        game.move(*_pegs(word))
    action = query.choice("do", ["", "move", "undo", "hint"])
    shown: Answer = {}
    if action == "move":
        if len(game.moves) == MOST_MOVES:
            raise InputError(f"a game on this page has at most {MOST_MOVES:,} moves")
        try:
            game.move(*_pegs(query.text("move")))
        except hanoi.IllegalMove as reason:
            shown["notice"] = str(reason)
    elif action == "undo":
        game.undo()
    elif action == "hint" and (hint := game.hint()):
        shown["hint"] = hint._asdict()
    if game.is_solved:
        shown["praise"] = praise(len(game.moves), game.plan)
    shown["stacks"] = list(game.towers.stacks.values())
    shown["made"] = str(len(game.moves))
    shown["left"] = str(hanoi.solve(start=game.towers.position).length)
    return {"moves": ".".join(f"{move.source}{move.target}" for move in game.moves)}, shown


def _pegs(word: str) -> tuple[int, int]:
    pegs = hanoi.position(word[:3])
    if len(pegs) != 2:
        raise InputError(f"{word[:20]!r} is not a move. Write two pegs, such as 13")
    return pegs[0], pegs[1]


def _watch(query: Query, plan: hanoi.Plan) -> tuple[dict[str, str], Answer]:
    """The recursion and the iteration make the same moves, so one plan serves both."""
    k = query.moved("k", plan.length, "move")
    return {"k": str(k)}, {
        "stacks": list(hanoi.Towers(plan.after(k)).stacks.values()),
        "made": str(k),
        "left": str(plan.length - k),
        "move": plan.move(k)._asdict() if k else None,
        "opening": plan.move(1)._asdict(),
        "calls": _calls(plan.stack(k)) if k else [],
    }


def _calls(stack: list[hanoi.Call]) -> list[Answer]:
    """Each open call, and which of its three lines it has reached."""
    lines = [0 if inner == call.parts()[0] else 2 for call, inner in pairwise(stack)]
    return [{"call": str(c), "line": line} for c, line in zip(stack, [*lines, 1], strict=True)]
