from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.flags import AT_LEAST_0, FILE, one_question, search_flags, without_costs
from tremaux.cli.output import View, as_json
from tremaux.cli.refusals import note_skipped, note_walk, protect, refuse, walk_flags
from tremaux.cli.search import Search
from tremaux.cli.status import not_found
from tremaux.problem import Solution
from tremaux.questions import Options
from tremaux.support.deadline import Deadline

if TYPE_CHECKING:
    from tremaux.puzzles.fleet import Board, Fleet, Puzzle, Shots
    from tremaux.puzzles.fleet.problems import ShipProblem

FOR_EACH_PUZZLE = ("engine", "max_depth", "cluster")


class BoardView(View):
    def __init__(self, problem: ShipProblem) -> None:
        self.board = problem.board

    def line(self, solution: Solution) -> str:
        return "/".join(self.board(solution.path).rows)

    def text(self, solution: Solution) -> str:
        return str(self.board(solution.path))

    def record(self, solution: Solution) -> dict[str, Any]:
        return _record(self.board(solution.path))


@click.command()
@click.option("--size", metavar="SIZE", help="10 (the default), or rows by columns as in 8x12.")
@click.option("--ships", metavar="LENGTHS", help="Default: 4,3,3,2,2,2,1,1,1,1.")
@click.option("--touching", is_flag=True, help="Let ships touch.")
@click.option("--misses", multiple=True, metavar="CELLS", help="Shots that missed: a1,c7.")
@click.option("--hits", multiple=True, metavar="CELLS", help="Shots that hit: e5,e6.")
@click.option("--sunk", multiple=True, metavar="SHIPS", help="Ships that are sunk: b2-b4,j10.")
@click.option("--odds", is_flag=True, help="Print each cell's chance of a ship, and the best shot.")
@click.option("--solve", type=FILE, help="Solve solitaire puzzles, and tell if each is unique.")
@click.option("--generate", type=AT_LEAST_0, metavar="K", help="Make K solitaire puzzles.")
@search_flags(**without_costs("boards have no cost; try --odds"))
def command(
    size: str | None,
    ships: str | None,
    touching: bool,
    misses: tuple[str, ...],
    hits: tuple[str, ...],
    sunk: tuple[str, ...],
    odds: bool,
    solve: Path | None,
    generate: int | None,
    search: Search,
) -> None:
    """Place a Battleship fleet, uniformly at random.

    Ships are straight, and touch nowhere, not even at a corner. Boards, counts and odds all agree
    with the shots given. A cell is its column's letter and its row's number; a1 is top left.
    """
    from tremaux.puzzles.fleet import DoesNotFit, Fleet, notation

    modes = {"odds": odds, "solve": solve, "generate": generate is not None}
    asked = [flag for flag, given in modes.items() if given]
    if search.question and not solve:
        asked.append(search.question)
    question = one_question(asked)
    if (misses or hits or sunk) and (solve or generate is not None):
        raise click.UsageError(f"--{question} takes no shots")
    if search.max_memory and not (search.merge or search.question == "shortest"):
        raise click.UsageError("--max-memory goes with --merge or --shortest")
    if solve and size:
        raise click.UsageError("--solve takes the size from each puzzle")
    protect([solve], search.output.file, search.output.picture)

    lengths = Fleet.ships if ships is None else notation.parse_ships(ships)
    fleet = Fleet(lengths, *notation.parse_size("10" if size is None else size), touching)
    shots = notation.parse_shots(",".join(misses), ",".join(hits), ",".join(sunk))
    try:
        if solve:
            skipped: list[int] = []
            puzzles = notation.read_puzzles(solve, fleet, skipped)
            note_skipped(solve, skipped)
            _solve(puzzles, search)
        elif generate is not None:
            _generate(fleet, generate, search)
        elif odds:
            _odds(fleet, shots, search)
        else:
            _place(fleet, shots, search)
    except DoesNotFit as error:
        not_found(str(error))


def _record(board: Board) -> dict[str, Any]:
    """Rows alone do not tell ships that touch apart."""
    ships = {"ships": [str(ship) for ship in board.ships]} if board.fleet.touching else {}
    return {"rows": board.rows, **ships}


def _place(fleet: Fleet, shots: Shots, search: Search) -> None:
    from tremaux.puzzles.fleet import DoesNotFit, Placing, TooLarge, deal

    if search.question is None and not search.trace:
        search.question, search.sample = "sample", 1
    flags = walk_flags(search)
    if not flags and search.sample is not None:
        return _sample(fleet, shots, search.sample, search)
    if not flags and search.question == "count":
        try:
            return search.answer_count(lambda: _count(fleet, shots, search))
        except TooLarge:
            if search.limit is None:  # or else a walk may still reach the limit
                raise
    note_walk(search)
    try:
        with suppress(TooLarge):
            deal(fleet, shots, seed=0, timeout=search.timeout)
    except DoesNotFit:  # a walk could take years to find that out
        if search.question == "count":
            return search.answer_count(lambda: 0)
        if not search.trace and search.question not in ("profile", "estimate"):
            raise
    problem = Placing(fleet, shots)
    search.answer(problem, BoardView(problem))


def _count(fleet: Fleet, shots: Shots, search: Search) -> int:
    from tremaux.puzzles.fleet import count

    boards = count(fleet, shots, timeout=search.timeout)
    return boards if search.limit is None else min(boards, search.limit)


def _sample(fleet: Fleet, shots: Shots, k: int, search: Search) -> None:
    from tremaux.puzzles.fleet import Board, batches

    output, blank = search.output, Board(fleet, ())
    for number, batch in enumerate(
        batches(fleet, k, shots, seed=search.seed, timeout=search.timeout)
    ):
        if not output.json:
            output.lines([batch.text(f"\n{blank}\n")[0 if number else 1 : -1]])
        elif fleet.touching:
            output.lines(as_json(_record(board)) for board in batch)
        else:
            output.lines([batch.text(as_json(_record(blank)) + "\n")[:-1]])
        if not number:
            output.draw(next(iter(batch)).picture)
    output.lines([])


def _odds(fleet: Fleet, shots: Shots, search: Search) -> None:
    from tremaux.puzzles.fleet import name, odds

    refuse(walk_flags(search), "--odds", "they come from one pass in memory, with no search")
    found = odds(fleet, shots, timeout=search.timeout)
    record = {"boards": found.boards, "counts": found.counts, "chances": found.chances}
    search.output.show(str(found), {**record, "best": found.best and name(found.best)})
    search.output.draw(found.picture)


def _solve(puzzles: list[Puzzle], search: Search) -> None:
    from tremaux.puzzles.fleet import Solitaire, solve

    if search.question or search.trace:
        if len(puzzles) > 1:
            flag = search.question or "trace"
            raise click.UsageError(f"--{flag} takes one puzzle, but the file has {len(puzzles)}")
        problem = Solitaire(puzzles[0])
        return search.answer(problem, BoardView(problem))
    reason = "each puzzle is a search of its own. Ask one puzzle a question, such as --count"
    refuse(walk_flags(search, *FOR_EACH_PUZZLE), "--solve", reason)
    output, all_solved, deadline = search.output, True, Deadline(search.timeout)
    for number, puzzle in enumerate(puzzles):
        with deadline:
            boards = solve(puzzle, **_options(search, deadline))
        if boards:
            text = f"{boards[0]}\n{'unique' if len(boards) == 1 else 'not unique'}"
            record = {**_record(boards[0]), "unique": len(boards) == 1}
        else:
            text = ": ".join(filter(None, ["no solution", puzzle.mismatch()]))
            record, all_solved = {"rows": None, "unique": False}, False
        output.show("\n" * bool(number) + text, record)
        if not number:
            output.draw(partial(puzzle.picture, *boards[:1]))
    if not all_solved:
        not_found()


def _generate(fleet: Fleet, k: int, search: Search) -> None:
    from tremaux.puzzles.fleet import generate
    from tremaux.puzzles.fleet.sampling import seeded

    refuse(walk_flags(search, *FOR_EACH_PUZZLE), "--generate", "it runs many short searches")
    seeds, deadline = seeded(search.seed), Deadline(search.timeout)
    for number in range(k):
        with deadline:
            puzzle = generate(fleet, seed=seeds.getrandbits(64), **_options(search, deadline))
        totals = {"row_totals": puzzle.rows, "column_totals": puzzle.columns}
        record = {"ships": fleet.ships, "touching": fleet.touching, "hints": puzzle.grid, **totals}
        search.output.show("\n" * bool(number) + str(puzzle), record)
        if not number:
            search.output.draw(puzzle.picture)
    search.output.lines([])


def _options(search: Search, deadline: Deadline) -> Options:
    """For one of many searches, all within the one timeout."""
    return {**search.options, "timeout": deadline.left, "progress": False}
