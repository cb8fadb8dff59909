from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.flags import FILE, search_flags, without_costs
from tremaux.cli.output import View
from tremaux.cli.refusals import note_skipped, protect
from tremaux.cli.search import Search
from tremaux.cli.status import not_found, note
from tremaux.problem import Solution

if TYPE_CHECKING:
    from tremaux.puzzles.sudoku import Grid, Sudoku


class GridView(View):
    def __init__(self, problem: Sudoku) -> None:
        self.problem = problem

    def line(self, solution: Solution) -> str:
        return str(self.problem.grid(solution.state))

    def text(self, solution: Solution) -> str:
        return _as_given(self.problem.grid(solution.state))

    def record(self, solution: Solution) -> dict[str, Any]:
        return {"line": self.problem.puzzle.line, "solution": self.line(solution)}


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@search_flags(**without_costs("a sudoku has no cost"))
def command(path: Path, search: Search) -> None:
    """Solve each sudoku in a file, from 4 by 4 to 25 by 25.

    A puzzle is one line, with `.` or `0` for a blank, or is drawn as a grid. With
    `--count --limit 2`, a 1 means that its solution is unique.
    """
    from tremaux.puzzles import sudoku

    protect([path], search.output.file)
    skipped: list[int] = []
    puzzles = sudoku.read(path, skipped)
    note_skipped(path, skipped)
    if search.question == "count" and not (search.trace or search.output.picture):
        _count(puzzles, path, search)
    elif search.question is None and not (search.trace or search.merge):
        _solve(puzzles, path, search)
    elif len(puzzles) == 1:
        if clash := puzzles[0].clash():
            note(f"{path}, line {puzzles[0].line}: {clash}")
        problem = sudoku.Sudoku(puzzles[0])
        search.answer(problem, GridView(problem))
    else:
        raise click.UsageError(
            f"{path} has {len(puzzles):,} puzzles, which can be solved or counted. "
            "Ask anything else of one puzzle at a time"
        )


def _solve(puzzles: list[Grid], path: Path, search: Search) -> None:
    from tremaux.puzzles import sudoku

    output, solved = search.output, 0
    with closing(sudoku.solve_all(puzzles, **search.options)) as solutions:
        for puzzle, solution in zip(puzzles, solutions, strict=True):
            if solution is None:
                _name_contradiction(puzzle, path)
            elif not solved:
                output.draw(lambda: _picture(solution, puzzle))  # noqa: B023 (called at once)
            solved += solution is not None
            if output.json:
                output.show("", {"line": puzzle.line, "solution": solution and str(solution)})
            else:
                gap = [""] if puzzle.is_drawn and puzzle is not puzzles[-1] else []
                output.lines([_as_given(solution) if solution else "no solution", *gap])
    if solved < len(puzzles):
        not_found()


def _count(puzzles: list[Grid], path: Path, search: Search) -> None:
    from tremaux.puzzles import sudoku

    counts = sudoku.count_all(puzzles, search.merge, limit=search.limit, **search.options)
    with closing(counts):
        for puzzle, count in zip(puzzles, counts, strict=True):
            if count == 0 and search.limit != 0:
                _name_contradiction(puzzle, path)
            search.output.show(str(count), {"line": puzzle.line, "count": count})


def _name_contradiction(puzzle: Grid, path: Path) -> None:
    note(f"{path}, line {puzzle.line}: {puzzle.clash() or 'the puzzle has no solution'}")


def _as_given(grid: Grid) -> str:
    return grid.diagram() if grid.is_drawn else str(grid)


def _picture(solution: Grid, puzzle: Grid) -> str:
    from tremaux.puzzles.sudoku.picture import picture

    return picture(solution, puzzle)
