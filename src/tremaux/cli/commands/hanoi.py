from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from tremaux.cli.flags import AT_LEAST_0, FILE, one_question, output_flags, timeout_flag
from tremaux.cli.output import Output, as_json
from tremaux.cli.refusals import note_skipped, protect, refuse
from tremaux.cli.status import not_found, note
from tremaux.support.deadline import Deadline
from tremaux.support.numbers import number

if TYPE_CHECKING:
    from tremaux.puzzles.hanoi import Move, Plan

DEEPEST_RECURSION = 500
LARGEST_FILE = 2**26


@click.command()
@click.argument("n", type=AT_LEAST_0, required=False)
@click.option("--from", "start", metavar="POSITION", help="Default: every disc on peg 1.")
@click.option("--to", "goal", metavar="POSITION", help="Default: every disc on the last peg.")
@click.option("--pegs", type=int, default=3, metavar="P", help="Default: 3.")
@click.option(
    "--method",
    type=click.Choice(["recursive", "iterative"]),
    help="Run a textbook algorithm: the same moves, more slowly.",
)
@click.option("--length", is_flag=True, help="Print the number of moves.")
@click.option("--move", type=number, metavar="K", help="Print the Kth move, from 1.")
@click.option("--after", type=number, metavar="K", help="Print the position after K moves.")
@click.option("--stack", type=number, metavar="K", help="Print the calls open at the Kth move.")
@click.option("--check", type=FILE, help="Replay the moves in a file, and judge them.")
@click.option("--play", is_flag=True, default=None, help="Play in the terminal.")
@timeout_flag
@output_flags
def command(
    n: int | None,
    start: str | None,
    goal: str | None,
    pegs: int,
    method: str | None,
    length: bool,
    timeout: float | None,
    output: Output,
    **questions: Any,
) -> None:
    """Solve the Towers of Hanoi with N discs, one move a line.

    A POSITION is the peg of each disc, smallest first, such as 112.
    """
    from tremaux.puzzles import hanoi

    asked = ["length"] * length + [name for name, value in questions.items() if value is not None]
    question, deadline = one_question(asked), Deadline(timeout)
    if method:
        refuse([f"--{name}" for name in asked], "--method", "a method only lists the moves")
    protect([questions["check"]], output.file, output.picture)
    plan = hanoi.solve(n, start=start, goal=goal, pegs=pegs)
    if method and (pegs != 3 or set(plan.start) - {1} or set(plan.goal) - {3}):
        raise click.UsageError("--method moves a whole tower from peg 1 to peg 3, on three pegs")
    if not plan.is_proved:
        note(f"Frame-Stewart is the best method known, but for {pegs} pegs not proved optimal")
    if question:
        _ANSWERS[question](plan, questions.get(question), output)
    else:
        _moves(plan, method, output, deadline)


def _moves(plan: Plan, method: str | None, output: Output, deadline: Deadline) -> None:
    from tremaux.puzzles import hanoi

    _animate(plan, output)
    line: Callable[[Move], str] = (lambda move: as_json(_record(move))) if output.json else str
    discs = len(plan.start)
    # Past Python's limit, the plan runs the same recursion on a stack of its own.
    if method == "iterative" or (method and discs <= DEEPEST_RECURSION):
        lines = map(
            line, hanoi.iterative(discs) if method == "iterative" else hanoi.recursive(discs)
        )
        while output.lines(islice(lines, 4096)):
            deadline.check()
    else:
        _write(plan.text(line), output.stream, deadline)


def _write(blocks: Iterator[bytes], stream: TextIO, deadline: Deadline) -> None:
    # A Linux pipe holds 64 KiB, and the two ends would spend their time waking each other.
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, 2**20)
    for block in blocks:
        stream.buffer.write(block)
        deadline.check()
    stream.flush()


def _length(plan: Plan, _: None, output: Output) -> None:
    _animate(plan, output)
    output.show(str(plan.length), {"length": plan.length, "proved_optimal": plan.is_proved})


def _move(plan: Plan, k: int, output: Output) -> None:
    move = plan.move(k)
    _draw(lambda: plan.after(k), plan, output)
    output.show(str(move), _record(move))


def _after(plan: Plan, k: int, output: Output) -> None:
    from tremaux.puzzles.hanoi.rules import written

    position = plan.after(k)
    _draw(lambda: position, plan, output)
    output.show(written(position), {"position": position})


def _stack(plan: Plan, k: int, output: Output) -> None:
    calls = plan.stack(k)
    _draw(lambda: plan.after(k), plan, output)
    output.show("\n".join(map(str, calls)), {"stack": [call._asdict() for call in calls]})


def _check(plan: Plan, file: Path, output: Output) -> None:
    from tremaux import tables
    from tremaux.puzzles import hanoi

    skipped: list[int] = []
    moves = hanoi.read_moves(tables.read_as_text(file, LARGEST_FILE), str(file), skipped)
    verdict = hanoi.check(moves, plan)
    note_skipped(file, skipped)
    _draw(lambda: verdict.position, plan, output)
    record = {"solved": verdict.is_solved, "moves": verdict.moves, "optimal": plan.length}
    if move := verdict.illegal:
        illegal = {"move": verdict.moves + 1, "line": move.line, "reason": verdict.reason}
        output.show(str(verdict), {**record, "illegal": illegal})
    else:
        output.show(str(verdict), {**record, "remaining": verdict.remaining})
    if not verdict.is_solved:
        not_found()


def _play(plan: Plan, _: bool, output: Output) -> None:
    from tremaux.puzzles.hanoi.game import Game, play

    if output.json or output.file:
        raise click.UsageError("--play talks to the terminal, so it has no --json or --output")
    game = Game(start=plan.start, goal=plan.goal, pegs=plan.pegs)
    play(game, _typed(lambda: f"move {len(game.moves) + 1}> "), click.echo)
    _draw(lambda: game.towers.position, plan, output)


def _typed(prompt: Callable[[], str]) -> Iterator[str]:
    try:
        while True:
            yield input(prompt() if sys.stdin.isatty() else "")
    except EOFError:
        return


def _record(move: Move) -> dict[str, Any]:
    return {"disc": move.disc, "from": move.source, "to": move.target}


def _draw(position: Callable[[], tuple[int, ...]], plan: Plan, output: Output) -> None:
    if output.picture:
        from tremaux.puzzles.hanoi.picture import picture

        output.draw(lambda: picture(position(), plan.pegs))


def _animate(plan: Plan, output: Output) -> None:
    if output.picture and output.picture.suffix.lower() == ".svg":
        from tremaux.puzzles.hanoi.picture import animation

        output.draw(lambda: animation(plan))
    else:
        _draw(lambda: plan.start, plan, output)


_ANSWERS: dict[str, Callable[[Plan, Any, Output], None]] = {
    "length": _length,
    "move": _move,
    "after": _after,
    "stack": _stack,
    "check": _check,
    "play": _play,
}
