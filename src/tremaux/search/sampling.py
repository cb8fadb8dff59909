"""Uniform samples: count the solutions, draw ranks, and go back for those."""

import random
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple, cast

from tremaux.errors import NoSolutions, ProblemError
from tremaux.problem import Path, Problem, Solution, State
from tremaux.running import Settings, Total, complete
from tremaux.running.job import Job, Slice
from tremaux.running.stepwise import Stepwise
from tremaux.search.hooks import Hooks
from tremaux.search.options import Options, is_a_claim, settings_of
from tremaux.search.states.graph import StateGraph
from tremaux.search.surroundings import Watch, surroundings
from tremaux.search.tasks import Subtrees
from tremaux.search.tree import asking
from tremaux.search.tree.cautious import CautiousWalk
from tremaux.search.tree.engine import Task
from tremaux.search.tree.folds import Capture, Count, Pick
from tremaux.search.tree.python import Walker
from tremaux.search.tree.walk import Walk
from tremaux.support.deadline import Deadline

SHORTEST_STRETCH = 0.0005  # seconds; it takes about as long to start a walk in the middle


class Stretch(NamedTuple):
    """Where a slice began, and how many solutions it met."""

    start: Subtrees
    solutions: int
    continues: bool
    """Whether `start` is all that was left by the stretch before."""


def draw_ranks(total: int, k: int, seed: int | None) -> list[int]:
    """Places in depth-first order, so a seed gives the same sample however it is found."""
    if k and not total:
        raise NoSolutions("there is nothing to sample: the problem has no solutions")
    chance = random.Random(seed)
    return [chance.randrange(total) for _ in range(k)]


def from_tree(
    problem: Problem, k: int, seed: int | None, options: Options, deadline: Deadline
) -> list[Solution]:
    hooks, engine = Hooks(problem, options.get("max_depth")), options.get("engine", "auto")
    walk: Walk[int]
    if hooks.is_trusted or is_a_claim(options):
        walk, before = Walk(hooks, Count(), engine, True, deadline.left).claimed(), None
    else:
        before = Watch([("", random._inst), *surroundings(problem, settles=True)])
        walk = CautiousWalk(hooks, Count(), engine, True, deadline.left)
        walk.may_continue = False
    stretches = asking.answer(
        walk, settings_of(options), deadline, lambda _: Total(Census(walk, k))
    )
    total = sum(stretch.solutions for stretch in stretches)
    ranks, found = draw_ranks(total, k, seed), dict[int, Any]()
    if isinstance(walk, CautiousWalk) and not walk.is_cut and before:
        before.restore()
        steps = _walk_again(hooks, total, ranks, found)
    else:
        steps = _fetch(walk, stretches, ranks, found)
    complete(Stepwise(steps), settings_of(deadline.within(options)))
    return list(walk.solutions([found[rank] for rank in ranks]))


def from_graph(
    graph: StateGraph | None, k: int, seed: int | None, settings: Settings
) -> list[Solution]:
    """From a state graph that has been counted."""
    ranks, found = draw_ranks(graph.answer if graph else 0, k, seed), dict[int, Solution]()
    wanted = sorted(set(ranks))

    def steps() -> Iterator[int]:
        for start in range(0, len(wanted), 64):
            assert graph
            some = wanted[start : start + 64]
            found.update(zip(some, graph.solutions(map(graph.unrank, some)), strict=True))
            yield 0

    complete(Stepwise(steps()), settings)
    return [found[rank] for rank in ranks]


class Census(Job[Any, list[Stretch]]):
    """A count that remembers its slices. Up to `k` of them must be walked again, so it keeps them
    short enough for that to be a small part of the work."""

    def __init__(self, walk: Walk[int], k: int) -> None:
        self.walk, self.k = walk, k

    def tasks(self) -> list[Task]:
        return self.walk.tasks()

    def run(self, task: Subtrees, budget: float) -> Slice[Task, list[Stretch]]:
        deadline, length = time.perf_counter() + budget, budget
        if self.walk.left_python:
            length = min(max(budget / max(self.k, 1), SHORTEST_STRETCH), budget)
        total: Slice[Task, list[Stretch]] = Slice([], [task])
        continues = False
        while True:
            (start,) = total.rest
            outcome = self.walk.run(start, length)
            if outcome.result:
                total.result.append(Stretch(cast(Subtrees, start), outcome.result, continues))
            total.rest, total.error, continues = outcome.rest, outcome.error, bool(outcome.result)
            total.nodes += outcome.nodes
            if total.error or not total.rest or time.perf_counter() + length > deadline:
                return total

    def empty(self) -> list[Stretch]:
        return []

    def combine(self, earlier: list[Stretch], later: list[Stretch]) -> list[Stretch]:
        earlier += later
        return earlier

    def split(self, task: Subtrees) -> list[Task]:
        return self.walk.split(task, near_front=False)

    def sealed(self, task: Subtrees) -> Task:
        return self.walk.sealed(task)

    @property
    def releases_gil(self) -> bool:
        return self.walk.releases_gil

    @property
    def wants_processes(self) -> bool:
        return self.walk.wants_processes

    def size(self) -> float | None:
        return self.walk.size()

    def close(self) -> None:
        self.walk.close()


def _fetch(
    counted: Walk[int], stretches: list[Stretch], ranks: list[int], found: dict[int, Path]
) -> Iterator[int]:
    """Put the path of each rank into `found`, walking only the stretches that hold one.

    Yields the number of nodes visited, a slice at a time.
    """
    fold = Pick()
    with closing(Walk(counted.hooks, fold, counted.chooser.choice)) as walk:
        for start, first, here in _visits(stretches, sorted(set(ranks))):
            tasks: list[Task] = [start]
            fold.aim([rank - first for rank in here])
            unfound = iter(here)
            while fold.wanted:
                if not tasks:
                    raise walk.hooks.unrepeatable()
                outcome = walk.run(tasks.pop(), 0.02)
                if outcome.error:
                    raise outcome.error
                found.update(
                    (rank, path) for path, rank in zip(outcome.result, unfound, strict=False)
                )
                tasks = outcome.rest
                yield outcome.nodes


def _visits(stretches: list[Stretch], wanted: list[int]) -> list[tuple[Subtrees, int, list[int]]]:
    """Where to start a walk, the rank of its first solution, and the ranks that it is to find."""
    visits: list[tuple[Subtrees, int, list[int]]] = []
    first, is_under_way = 0, False
    for start, count, continues in sorted(stretches, key=lambda stretch: stretch.start.position()):
        here = wanted[bisect_left(wanted, first) : bisect_left(wanted, first + count)]
        if is_under_way and continues:
            visits[-1][2].extend(here)
        elif here:
            visits.append((start, first, here))
        first, is_under_way = first + count, bool(here)
    return visits


def _walk_again(
    first: Hooks, total: int, ranks: list[int], found: dict[int, Solution]
) -> Iterator[int]:
    """As `_fetch`, for hooks that cannot be replayed. `self` is as it was before the count."""
    hooks, wanted, seen = Hooks(first.problem, first.max_depth), set(ranks), 0
    hooks.roots.pin()
    walker = Walker(hooks, Subtrees(), hooks.roots.first)

    def is_wanted(state: State, _: int) -> bool:
        nonlocal seen
        seen += 1
        return seen - 1 in wanted

    def keep(state: State) -> None:
        found[seen - 1] = Capture().entry(walker, state)

    walker.found, walker.keep = is_wanted, keep
    while not walker.is_finished:
        before = walker.nodes
        walker.run_until(time.perf_counter() + 0.01)
        yield walker.nodes - before
    if seen != total:
        raise ProblemError(
            f"a sample takes two walks, and {hooks.name} had {total:,} solutions in the first and "
            f"{seen:,} in the second. Use random.choices(list(solutions(problem)), k=...) instead."
        )
