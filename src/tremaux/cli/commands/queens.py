import re
from typing import Any

import click

from tremaux.cli.flags import AT_LEAST_0, search_flags, without_costs
from tremaux.cli.output import View
from tremaux.cli.refusals import refuse, walk_flags
from tremaux.cli.search import Search
from tremaux.cli.spelling import Spelling
from tremaux.cli.sweep import Sweep, sweep_flag
from tremaux.errors import InputError
from tremaux.problem import Solution
from tremaux.puzzles import queens
from tremaux.puzzles.queens.placing import FIRST_IN_ORDER

LARGEST_DRAWN = 100
# str() would be most of a listing's time.
_NUMERALS = [str(row + 1) for row in range(LARGEST_DRAWN)]


class BoardView(View):
    spelling = Spelling(offset=1)

    def line(self, solution: Solution) -> str:
        if len(solution.path) <= LARGEST_DRAWN:
            return " ".join([_NUMERALS[row] for row in solution.path])
        return " ".join([str(row + 1) for row in solution.path])

    def text(self, solution: Solution) -> str:
        is_drawn = 0 < len(solution.path) <= LARGEST_DRAWN
        return queens.diagram(solution.path) if is_drawn else self.line(solution)

    def record(self, solution: Solution) -> dict[str, Any]:
        return {"rows": [row + 1 for row in solution.path]}


@click.command()
@click.argument("n", type=AT_LEAST_0, required=False)
@click.option("--unique", is_flag=True, help="Up to rotation and reflection.")
@click.option(
    "--given",
    multiple=True,
    metavar="QUEENS",
    help="Queens already placed: COLUMN:ROW from 1, or as in chess. For example 1:4,3:8 or a4,c8.",
)
@sweep_flag
@search_flags(**without_costs("a board has no cost"))
def command(
    n: int | None, unique: bool, given: tuple[str, ...], sweep: Sweep | None, search: Search
) -> None:
    """Place N queens so that none attacks another.

    A solution on one line is each column's row, from 1. Row 1 is drawn at the top.
    """
    placed = [_square(word) for word in re.split(r"[\s,;]+", " ".join(given)) if word]
    if sweep is None and n is not None:
        _answer(n, placed, unique, search)
    elif sweep and n is None and sweep.name in ("n", "N"):
        subject = ["queens", sorted(set(placed)), unique]
        sweep.run(search, lambda size, one: _answer(size, placed, unique, one), subject)
    else:
        raise click.UsageError("give either the size N, or a range such as --sweep n=1..20")


def _answer(n: int, placed: list[tuple[int, int]], unique: bool, search: Search) -> None:
    if search.question is None and n > FIRST_IN_ORDER and not search.trace:
        reason = "so large a board is built and not searched. To search it, ask for --limit 1"
        refuse(walk_flags(search), f"placing {n} queens", reason)
    is_plain = not (search.trace or search.merge or search.limit is not None)
    if is_plain and search.question is None:
        rows = queens.place(n, placed, unique, **search.options)
        search.show_one(rows if rows is None else Solution(queens.Queens(0), rows), BoardView())
    elif is_plain and search.question == "count":
        search.answer_count(lambda: queens.count(n, placed, unique, **search.options))
    elif is_plain and search.question == "estimate":
        seed = search.seed
        search.answer_estimate(lambda: queens.estimate(n, placed, unique, seed, **search.options))
    else:
        search.answer(queens.problem(n, placed, unique, drawn=search.trace), BoardView())


def _square(word: str) -> tuple[int, int]:
    """A column and a row, from 0."""
    if match := re.fullmatch(r"([0-9]{1,9})[:=]([0-9]{1,9})", word):
        return int(match[1]) - 1, int(match[2]) - 1
    if match := re.fullmatch(r"([a-z])([0-9]{1,9})", word.lower()):
        return ord(match[1]) - ord("a"), int(match[2]) - 1
    raise InputError(f"--given: {word!r} is not a square. Write COLUMN:ROW, such as 1:4, or a4")
