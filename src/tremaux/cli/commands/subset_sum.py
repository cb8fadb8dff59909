from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, partial
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux import questions
from tremaux.cli.flags import AT_LEAST_0, FILE, decimal_flag, search_flags, sheet_flag
from tremaux.cli.output import Output, View, as_json
from tremaux.cli.refusals import protect, refuse, walk_flags
from tremaux.cli.search import Search
from tremaux.cli.status import not_found, note
from tremaux.errors import InputError, NoSolutions, Timeout, partial_as
from tremaux.problem import Problem, Solution
from tremaux.search.options import Options
from tremaux.support.phrases import counted, printable, some

if TYPE_CHECKING:
    from tremaux.puzzles.subset_sum import Ledger, Matches, Subsets

Subset = tuple[int, ...]
TREE_QUESTIONS = ("profile", "estimate")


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
        self.label = cache(self._label)
        self.verdict: dict[str, Any] = {}
        """More fields for `record`."""

    def line(self, solution: Solution) -> str:
        indices = self.subset(solution.path)
        if not indices:
            return "no rows: 0"
        rows = " ".join(map(self.row, indices))
        terms = " + ".join(map(self.value, indices)).replace("+ -", "- ")
        labels = "; ".join(filter(None, map(self.label, indices)))
        return f"rows {rows}: {terms} = {self._sum(indices)}" + (labels and f"  ({labels})")

    def text(self, solution: Solution) -> str:
        indices = self.subset(solution.path)
        table = [(f"row {self.row(i)}", self.value(i), self.label(i)) for i in indices]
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
            **self.verdict,
        }

    def picture(self, solution: Solution) -> str:
        return self.text(solution)

    def _sum(self, indices: Subset) -> str:
        return f"{self.total(map(self.ledger.values.__getitem__, indices)):f}"

    def _label(self, index: int) -> str:
        return printable(" ".join(", ".join(self.ledger.label(index)).split()))


@dataclass
class TargetsOutput(Output):
    """The answers for several targets: in JSON, each names its own."""

    target: str = ""

    def lines(self, lines: Iterable[str]) -> int:
        opening = as_json({"target": self.target})[:-1]
        return super().lines(f"{opening}, {line[1:]}" if self.json else line for line in lines)


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.option(
    "--target", required=True, multiple=True, metavar="T", help="The sum to reach. May be repeated."
)
@click.option(
    "--column", metavar="NAME", help="The amounts' column: its name, or its place from 1."
)
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Match only rows that agree in this column."
)
@click.option("--terms", type=AT_LEAST_0, metavar="K", help="Use exactly K rows.")
@click.option("--max-terms", type=AT_LEAST_0, metavar="K", help="Use at most K rows.")
@click.option("--tolerance", default="0", metavar="D", help="Accept sums from T - D to T + D.")
@sheet_flag
@click.option(
    "--ignore", multiple=True, metavar="COLUMN", help="Take no sign or currency from this column."
)
@decimal_flag
@search_flags()
def command(
    path: Path,
    target: tuple[str, ...],
    terms: int | None,
    max_terms: int | None,
    tolerance: str,
    search: Search,
    **reading: Any,
) -> None:
    """Find the rows of a list, CSV file or spreadsheet whose amounts add up to a target.

    Sums are exact, and the answer says whether it is the only one. --best finds the fewest rows,
    and --tally counts by the number of rows.
    """
    from tremaux.puzzles import subset_sum

    protect([path], search.output.file)
    if terms is not None and max_terms is not None:
        refuse(["--terms"], "--max-terms", "give the exact number of rows or the most")
    if search.max_memory and not search.merge:
        raise click.UsageError("--max-memory goes with --merge")
    if reading["by"] or max_terms is not None:
        flags = walk_flags(search) + [f"--{search.question}"] * (search.question in TREE_QUESTIONS)
        refuse(flags, "--by" if reading["by"] else "--max-terms", "that runs many small searches")
    if len(target) > 1:
        flags = ["--checkpoint"] * bool(search.checkpoint) + ["--trace"] * search.trace
        flags += ["--picture"] * bool(search.output.picture)
        refuse(flags, "several targets", "it is for one search")
    ledger = subset_sum.read(path, **reading)
    margin = _typed(ledger, "--tolerance", tolerance)
    asked = [
        Question(ledger, _typed(ledger, "--target", text), margin, terms, max_terms)
        for text in target
    ]
    for remark in ledger.notes:
        note(remark)
    if len(asked) == 1:
        asked[0].answer(search, note)
    else:
        _answer_each(asked, search)


@dataclass
class Question:
    """Which rows of the ledger make one target?"""

    ledger: Ledger
    target: Decimal
    tolerance: Decimal
    terms: int | None
    max_terms: int | None

    def answer(self, search: Search, say: Callable[[str], object]) -> Subset:
        """Returns the rows of the default answer, about which `say` is told if it is unique."""
        from tremaux.puzzles.subset_sum import Subsets

        view, subsets = RowsView(self.ledger), self._subsets(self.ledger.groups)
        needs_tree = walk_flags(search, "checkpoint", "cluster")
        if isinstance(subsets, Subsets) and (needs_tree or search.question in TREE_QUESTIONS):
            problem = subsets.problem()
            view = RowsView(self.ledger, problem.instance.subset)
            if search.question or search.trace or search.merge:
                search.answer(problem, view)
                return ()
            solution = questions.first(problem, **search.options)
        elif search.question:
            _answer(subsets, search, view)
            return ()
        else:
            solution = _solution(subsets.first(**search.options))
        if solution is None:
            say("no solution")
            search.output.lines([])
            not_found()
        found = view.subset(solution.path)
        view.verdict["unique"], verdict = self._verdict(subsets, found, search.timeout)
        search.show_one(solution, view)
        say(verdict)
        return found

    def _subsets(self, groups: Sequence[Hashable] | None) -> Subsets | Matches:
        from tremaux.puzzles.subset_sum import Matches, Subsets

        given = self.ledger.values, self.target
        shared: dict[str, Any] = {"terms": self.terms, "tolerance": self.tolerance}
        if groups is None and self.max_terms is None:
            return Subsets(*given, **shared)
        return Matches(*given, groups=groups, max_terms=self.max_terms, **shared)

    def _verdict(
        self, subsets: Subsets | Matches, found: Subset, timeout: float | None
    ) -> tuple[bool | None, str]:
        from tremaux.puzzles.subset_sum.matching import Rival, find_rival

        ledger, aside = self.ledger, ""
        if (
            self.terms is None
            and not all(ledger.values)
            and abs(self.target) > self.tolerance
            and all(ledger.values[i] for i in found)
        ):
            # A paid invoice can join any match, and casts no doubt on it.
            groups = zip(ledger.groups or repeat(0), ledger.values, strict=False)
            subsets = self._subsets([group if value else None for group, value in groups])
            aside = ", apart from rows whose amount is 0"
        try:
            is_unique, other = find_rival(subsets, found, timeout)
        except Timeout:
            is_unique, other = Rival(None)
        if is_unique:
            return True, f"this is the only match{aside}"
        if other is None:
            return None, "whether this is the only match could not be settled quickly: try --count"
        rows = some([ledger.rows[i].line for i in other], 8)
        return False, (
            f"this is not the only match, so it may be a coincidence: another has "
            f"{counted(len(other), 'row')} ({rows})"
        )


def _answer_each(asked: list[Question], search: Search) -> None:
    """One after another. The status is 1 if any has no solution."""
    output = search.output = TargetsOutput(search.output.json, search.output.file)
    used: dict[int, int] = {}
    are_all_found = True
    for number, question in enumerate(asked):
        output.target = f"{question.target:f}"
        if not output.json:
            output.lines([""] * bool(number) + [f"target {output.target}"])
        try:
            found = question.answer(search, lambda text: output.lines([text] * (not output.json)))
        except click.exceptions.Exit:
            are_all_found, found = False, ()
            output.lines([as_json({"rows": None})] * output.json)
        for earlier in {used[i] for i in found if i in used}:
            note(f"the matches for {asked[earlier].target:f} and {output.target} share a row")
        used |= dict.fromkeys(found, number)
    if not are_all_found:
        not_found()


def _typed(ledger: Ledger, flag: str, text: str) -> Any:
    try:
        return ledger.number(text)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def _answer(subsets: Subsets | Matches, search: Search, view: View) -> None:
    from tremaux.puzzles.subset_sum import Subsets

    solution, options = partial(Solution, Chosen()), search.options
    if search.question == "count":
        search.answer_count(lambda: subsets.count(search.limit, **options))
    elif search.question == "all" and search.checkpoint and isinstance(subsets, Subsets):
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
        search.show_one(_solution(subsets.fewest(**options)), view)


def _fewest(subsets: Subsets | Matches, options: Options) -> Solution | None:
    with partial_as(_solution):
        return _solution(subsets.fewest(**options))


def _solution(subset: Subset | None) -> Solution | None:
    return None if subset is None else Solution(Chosen(), subset)
