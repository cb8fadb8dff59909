"""Answer many puzzles, in order: those of 9 by 9 on SIMD lanes, the rest one by one."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, Unpack

from tremaux import questions
from tremaux.errors import InputError, partial_as
from tremaux.puzzles.sudoku.grid import Grid
from tremaux.puzzles.sudoku.problem import Sudoku
from tremaux.running import stream
from tremaux.running.job import Job, Slice
from tremaux.search.options import Options, settings_of
from tremaux.support.deadline import Deadline

FEWEST_FOR_LANES = 20  # fewer are mostly done before LLVM has loaded
ROUNDS_A_SECOND = 1_000_000
MOST_IN_A_SLICE = 20_000

Span = list[int]
"""The first puzzle of a task, and the one after its last."""
Found = tuple[int | None, bytes]
"""As `lanes.search` gives it."""


def solve(puzzle: Grid, **options: Unpack[Options]) -> Grid | None:
    """The first solution, or None. Exponential in the blanks, at worst."""
    problem = Sudoku(puzzle)
    solution = questions.first(problem, **options)
    return problem.grid(solution.state) if solution else None


def solve_all(
    puzzles: Iterable[Grid], **options: Unpack[Options]
) -> Generator[Grid | None, None, None]:
    """What `solve` gives for each puzzle, lazily. A `timeout` is for them all together."""
    for puzzle, (count, cells), ask in _tried(list(puzzles), None, False, options):
        yield ask(solve, puzzle) if count is None else puzzle.filled(cells) if count else None


def count_all(
    puzzles: Iterable[Grid],
    merge: bool = False,
    *,
    limit: int | None = None,
    **options: Unpack[Options],
) -> Generator[int, None, None]:
    """Each puzzle's number of solutions, or `limit` if that is less. As `solve_all`."""
    if limit is not None and not (isinstance(limit, int) and limit >= 0):
        raise InputError(f"limit must be a whole number, 0 or more, not {limit!r}")
    most = sys.maxsize if limit is None else limit
    for puzzle, (count, _), ask in _tried(list(puzzles), most, merge, options):
        if count is None:
            count = ask(partial(questions.count, limit=limit), Sudoku(puzzle), merge)
        yield count if limit is None else min(count, limit)


def _tried(
    puzzles: list[Grid], limit: int | None, merge: bool, options: Options
) -> Iterator[tuple[Grid, Found, Callable[..., Any]]]:
    """Each puzzle, what the lanes made of it, and a way to ask a question in the time left."""
    if options.get("checkpoint") and len(puzzles) > 1:
        raise InputError("a checkpoint holds the search of one puzzle, not of several")
    deadline = Deadline(settings_of(options).timeout)

    def ask(question: Callable[..., Any], *args: Any) -> Any:
        with deadline, partial_as(lambda found: found if len(puzzles) == 1 else None):
            return question(*args, **deadline.within(options))

    nines = [puzzle.cells for puzzle in puzzles if puzzle.side == 9]
    names = ("engine", "client", "device", "max_depth")
    is_plain = all(options.get(name) in (None, "auto", "cpu") for name in names)
    use_lanes = is_plain and not merge and len(nines) >= FEWEST_FOR_LANES
    with closing(_on_lanes(nines, limit, options)) as results:
        for puzzle in puzzles:
            yield puzzle, next(results) if use_lanes and puzzle.side == 9 else (None, b""), ask


def _on_lanes(
    puzzles: list[bytes], limit: int | None, options: Options
) -> Generator[Found, None, None]:
    with closing(stream(Batch(b"".join(puzzles), limit), settings_of(options))) as results:
        for result in results:
            yield from result


class Batch(Job[Span, list[Found]]):
    """Puzzles of 81 cells each, laid end to end."""

    ordered = True

    def __init__(self, cells: bytes, limit: int | None) -> None:
        self.cells, self.limit = cells, limit

    def tasks(self) -> list[Span]:
        return [[0, len(self.cells) // 81]]

    def run(self, task: Span, budget: float) -> Slice[Span, list[Found]]:
        from tremaux.puzzles.sudoku import lanes

        first, end = task
        puzzles = self.cells[81 * first : 81 * min(end, first + MOST_IN_A_SLICE)]
        found = lanes.search(puzzles, self.limit, 1 + int(budget * ROUNDS_A_SECOND))
        first += len(found)
        return Slice(found, [[first, end]] if first < end else [], len(found))

    def split(self, task: Span) -> list[Span]:
        """Split near the front: answers come in order, so the early puzzles are needed first."""
        first, end = task
        middle = first + min((end - first) // 2, 2_000)
        return [[first, middle], [middle, end]] if end - first >= 500 else [task]

    def empty(self) -> list[Found]:
        return []

    def combine(self, earlier: list[Found], later: list[Found]) -> list[Found]:
        earlier += later
        return earlier
