from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.flags import FILE, search_flags
from tremaux.cli.output import View
from tremaux.cli.refusals import protect
from tremaux.cli.search import Search
from tremaux.cli.status import note
from tremaux.problem import Solution
from tremaux.support.phrases import printable, some

if TYPE_CHECKING:
    from tremaux.puzzles.cover import Cover

MOST_LINES_NAMED = 10


class OptionsView(View):
    def __init__(self, cover: Cover) -> None:
        self.cover = cover
        self.label = cache(cover.labels.__getitem__)
        self.shown = cache(lambda option: printable(self.label(option)))

    def line(self, solution: Solution) -> str:
        return " | ".join(map(self.shown, self.cover.indices(solution)))

    def text(self, solution: Solution) -> str:
        return "\n".join(map(self.shown, self.cover.indices(solution)))

    def record(self, solution: Solution) -> dict[str, Any]:
        options = self.cover.indices(solution)
        return {"options": list(map(self.label, options)), "numbers": [k + 1 for k in options]}

    def picture(self, solution: Solution) -> str:
        return self.text(solution)


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@search_flags(
    shortest="for the fewest options, ask --best of a file without costs",
)
def command(path: Path, search: Search) -> None:
    """Solve an exact cover problem in Knuth's DLX format.

    The first line lists the items, `primary | secondary`, with `2|item` or `1:3|item` for a
    multiplicity. Each further line is an option; `item:colour` colours a secondary item, and `|5`
    is a cost. A solution is printed as its options.
    """
    from tremaux.puzzles.cover import Cover

    protect([path], search.output.file)
    cover = Cover.read(path)
    if cover.left_out:
        lines = some(cover.left_out, MOST_LINES_NAMED)
        note(f"{path}: an option with no primary item is left out: line {lines}")
    priced = search.question in ("best", "tally")
    if priced and not cover.table.costs:
        note(f"{path} states no costs, so each option costs 1")
    problem = cover.drawn() if search.trace else cover.problem(search.merge, priced)
    search.answer(problem, OptionsView(cover))
