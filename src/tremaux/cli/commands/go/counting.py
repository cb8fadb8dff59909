"""Count, list and sample the legal positions."""

from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.flags import search_flags, without_costs
from tremaux.cli.output import View
from tremaux.cli.refusals import note_walk, walk_flags
from tremaux.cli.search import Search
from tremaux.errors import InputError
from tremaux.problem import Solution

if TYPE_CHECKING:
    from tremaux.go import LegalPositions

WIDEST_COUNTED = 11


class PositionView(View):
    def __init__(self, problem: "LegalPositions") -> None:
        self.rows, self.board = problem.rows, problem.board

    def line(self, solution: Solution) -> str:
        return "/".join(self.rows(solution.path))

    def text(self, solution: Solution) -> str:
        return str(self.board(solution.path))

    def record(self, solution: Solution) -> dict[str, Any]:
        return {"rows": self.rows(solution.path)}


@click.command()
@click.argument("size")
@search_flags(**without_costs("a position has no cost"))
def count(size: str, search: Search) -> None:
    """Count the legal positions of a board such as 4x4; or list or sample them."""
    from tremaux.go import LegalPositions

    if not search.trace:
        search.question = search.question or "count"
    is_walk = walk_flags(search, "engine", "max_depth") or search.engine == "vector"
    if search.question in ("count", "sample") and search.limit is None and not is_walk:
        search.merge = True
    note_walk(search)
    problem = LegalPositions(size)
    if search.merge and problem.width > WIDEST_COUNTED:
        raise InputError(
            f"an exact count needs too much memory if both sides are over {WIDEST_COUNTED}; "
            "try --estimate"
        )
    search.answer(problem, PositionView(problem))
