from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import click

from tremaux.cli.flags import AT_LEAST_0, search_flags
from tremaux.cli.output import View
from tremaux.cli.refusals import note_walk, walk_flags
from tremaux.cli.search import Search
from tremaux.problem import Solution
from tremaux.puzzles import subsets

LARGEST_MERGED = 100  # merged states hold O(n²) bits of counts, or O(n³) for a tally


class SubsetView(View):
    def __init__(self, n: int) -> None:
        self.n = n

    @cached_property
    def names(self) -> list[str]:
        return [str(element) for element in range(1, self.n + 1)]

    def line(self, solution: Solution) -> str:
        return subsets.spelled(compress(self.names, solution.path))

    text = picture = line

    def record(self, solution: Solution) -> dict[str, Any]:
        return {"subset": subsets.elements(solution.path)}


@click.command()
@click.argument("n", type=AT_LEAST_0)
@search_flags()
def command(n: int, search: Search) -> None:
    """List every subset of 1..N.

    Each element is taken before it is left out. The cost of a subset is its size.
    """
    search = replace(search, question=search.question or "all")
    has_cost = search.question in ("tally", "best")
    tree = subsets.SubsetSizes(n) if has_cost else subsets.SubsetDepths(n)
    view = SubsetView(n)
    if search.trace:
        search.answer(subsets.Subsets(n), view)
    elif walk_flags(search):
        note_walk(search)
        search.answer(tree, view)
    elif n <= LARGEST_MERGED or search.question not in ("count", "tally", "sample"):
        merge = search.question in ("count", "tally", "sample", "best")
        replace(search, merge=merge).answer(tree, view)
    elif search.sample is not None:
        paths = subsets.tossed(n, search.sample, search.seed, search.timeout)
        search.show_many(([Solution(tree, path)] for path in paths), view)
    elif search.question == "tally":
        replace(search, engine="python").answer(subsets.SizeClasses(n), view)
    else:
        search.answer_count(lambda: 2**n if search.limit is None else min(2**n, search.limit))
