from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.flags import AT_LEAST_0, FILE, decimal_flag, search_flags
from tremaux.cli.output import View, as_json
from tremaux.cli.refusals import protect, walk_flags
from tremaux.cli.search import Search
from tremaux.cli.status import not_found, note
from tremaux.errors import InputError, NoSolutions, partial_as
from tremaux.problem import Problem, Solution
from tremaux.search.options import Options
from tremaux.support.phrases import printable

if TYPE_CHECKING:
    from tremaux.puzzles.subset_sum import Ledger, Subsets

Subset = tuple[int, ...]


class Chosen(Problem):
    """Makes a `Solution` of a subset that is already found: its path, whose length is its cost."""

    def candidates(self, path: Subset) -> Subset:
        return ()

    def cost(self, path: Subset) -> int:
        return len(path)


class RowsView(View):
    """Shows the rows of the subset that `subset` makes of a solution's path."""

    def __init__(self, ledger: Ledger, subset: Callable[[Subset], Subset] = tuple) -> None:
        from tremaux.puzzles.subset_sum.ledger import total

        self.ledger, self.subset = ledger, subset
        self.total = total
        self.row = cache(lambda index: str(ledger.rows[index].line))
        self.value = cache(lambda index: f"{ledger.values[index]:f}")

    def line(self, solution: Solution) -> str:
        indices = self.subset(solution.path)
        if not indices:
            return "no rows: 0"
        rows = " ".join(map(self.row, indices))
        terms = " + ".join(map(self.value, indices)).replace("+ -", "- ")
        return f"rows {rows}: {terms} = {self._sum(indices)}"

    def text(self, solution: Solution) -> str:
        indices = self.subset(solution.path)
        table = [(f"row {self.row(i)}", self.value(i), self._label(i)) for i in indices]
        table.append(("sum" if indices else "no rows:", self._sum(indices), ""))
        left, right = (max(len(row[column]) for row in table) for column in (0, 1))
        return "\n".join(f"{a:{left}}  {b:>{right}}  {label}".rstrip() for a, b, label in table)

    def record(self, solution: Solution) -> dict[str, Any]:
        indices = self.subset(solution.path)
        return {
            "rows": [self.ledger.rows[i].line for i in indices],
            "values": [self.value(i) for i in indices],
            "sum": self._sum(indices),
            "labels": [self.ledger.label(i) for i in indices],
        }

    def picture(self, solution: Solution) -> str:
        return self.text(solution)

    def _sum(self, indices: Subset) -> str:
        return f"{self.total(map(self.ledger.values.__getitem__, indices)):f}"

    def _label(self, index: int) -> str:
        return printable(" ".join(", ".join(self.ledger.label(index)).split()))


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.option("--target", required=True, metavar="T", help="The sum to reach.")
@click.option(
    "--column", metavar="NAME", help="The amounts' column: its name, or its place from 1."
)
@click.option("--terms", type=AT_LEAST_0, metavar="K", help="Use exactly K rows.")
@click.option("--tolerance", default="0", metavar="D", help="Accept sums from T - D to T + D.")
@decimal_flag
@search_flags()
def command(
    path: Path,
    target: str,
    column: str | None,
    terms: int | None,
    tolerance: str,
    decimal: str | None,
    search: Search,
) -> None:
    """Find the rows of a list or CSV file whose amounts add up to a target.

    Sums are exact. --best finds the fewest rows, and --tally counts by the number of rows.
    """
    from tremaux.puzzles import subset_sum

    protect([path], search.output.file)
    ledger = subset_sum.read(path, column, decimal)
    middle, margin = _typed(ledger, "--target", target), _typed(ledger, "--tolerance", tolerance)
    subsets = subset_sum.Subsets(ledger.values, middle, terms=terms, tolerance=margin)
    for remark in ledger.notes:
        note(remark)
    if walk_flags(search, "checkpoint", "cluster") or search.question in ("profile", "estimate"):
        problem = subsets.problem()
        search.answer(problem, RowsView(ledger, problem.instance.subset))
    else:
        _answer(subsets, search, RowsView(ledger))


def _typed(ledger: Ledger, flag: str, text: str) -> Any:
    try:
        return ledger.number(text)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def _answer(subsets: Subsets, search: Search, view: View) -> None:
    solution, options = partial(Solution, Chosen()), search.options
    if search.question == "count":
        search.answer_count(lambda: subsets.count(search.limit, **options))
    elif search.question == "all" and search.checkpoint:
        json, job = search.output.json, subsets.job(search.limit, search.timeout, search.checkpoint)
        line = (lambda found: as_json(view.record(found))) if json else view.line
        search.write_all(job, lambda subset: line(solution(subset)))
    elif search.question == "all":
        with closing(subsets.batches(search.limit, **options)) as batches:
            search.show_many((map(solution, batch) for batch in batches), view)
    elif search.question == "sample":
        try:
            drawn = subsets.sample(search.sample or 0, search.seed, **options)
        except NoSolutions as error:
            not_found(str(error))
        search.show_many([map(solution, drawn)], view)
    elif search.question == "tally":
        search.show_tally(subsets.tally(**options))
    elif search.question == "best":
        search.answer_best(partial(_fewest, subsets, options), view)
    else:
        find = subsets.first if search.question is None else subsets.fewest
        search.show_one(_solution(find(**options)), view)


def _fewest(subsets: Subsets, options: Options) -> Solution | None:
    with partial_as(_solution):
        return _solution(subsets.fewest(**options))


def _solution(subset: Subset | None) -> Solution | None:
    return None if subset is None else Solution(Chosen(), subset)
