"""How many nodes and solutions a tree has, estimated from random samples of it."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tremaux.errors import ProblemError
from tremaux.running.job import Job
from tremaux.search.hooks import Hooks
from tremaux.search.surroundings import Watch
from tremaux.search.tree import stratified
from tremaux.search.tree.chooser import Chooser
from tremaux.search.tree.engine import Task
from tremaux.search.tree.stratified import Thin
from tremaux.support.background import check_cancelled
from tremaux.support.interval import Interval

# Effort is counted in nodes, so that a seed gives the same estimate on any machine. The clock only
# stops a problem whose hooks are too slow for that.
NODES = {"python": 120_000, "native": 12_000_000}
TINY = 3_000
RUNS = 16

_STUDENT = {2: 12.7, 3: 4.3, 4: 3.18, 5: 2.78, 7: 2.45, 10: 2.26, 15: 2.14}  # 95%, by sample size


@dataclass(frozen=True)
class Size:
    steps: Interval
    """The nodes and the rejected states: what the engines report as their work."""
    nodes: Interval
    solutions: Interval


def tree_size(
    new_walk: Callable[[Hooks, Thin, str], Job[Task, None]],
    hooks: Hooks,
    engine: str,
    seed: int | None,
    seconds: float,
    effort: float = 1.0,
    watch: Watch | None = None,
) -> Size:
    """Thin walks of growing breadth find the tree's shape; then `RUNS` equal ones measure it."""
    chance, fold = random.Random(seed), Thin()
    walk = new_walk(hooks, fold, "python")
    deadline = time.monotonic() + seconds
    breadth = 1.0
    runs: list[Sequence[float]] = []
    allowed, is_measuring = TINY, False
    while len(runs) < RUNS or not is_measuring:
        fold.reset(breadth, chance.getrandbits(48), learns=not is_measuring)
        began, tasks, nodes = time.monotonic(), walk.tasks(), 0
        while tasks and time.monotonic() < deadline:
            nodes += advance(walk, tasks, 0.02)
        if watch and (changed := watch.change()):
            watch.restore()
            if not tasks and fold.table[stratified.IS_SAMPLED]:
                raise ProblemError(
                    f"{hooks.name} cannot be estimated: its hooks change `{changed}`, so a part of "
                    "the tree may tell nothing about the rest. Keep what changes in the state."
                )
        if tasks:
            break
        totals = fold.table[: stratified.SOLUTIONS + 1]
        if not fold.table[stratified.IS_SAMPLED]:
            return Size(*(Interval(total, total, total) for total in totals))
        runs.append(totals)
        if is_measuring:
            continue
        if nodes > allowed / RUNS and allowed == TINY:
            name = engine
            if engine != "python":
                name = Chooser(hooks, fold, "auto", ordered=True).fastest().name
            walk, allowed = new_walk(hooks, fold, name), int(NODES[name] * effort)
            deadline += time.monotonic() - began  # compiling is not estimating
        elif allowed != TINY and (
            nodes > allowed / RUNS / 2 or time.monotonic() - began > seconds / RUNS / 2
        ):
            runs, is_measuring = runs[-1:], True
        else:
            breadth *= min(4, max(allowed / RUNS / nodes, 1.5))
    if len(runs) < 2:
        runs = _probes(hooks, chance, seconds / 2, watch)
    steps, nodes_, solutions = (_interval(column) for column in zip(*runs, strict=True))
    if not solutions.high:  # none was met, which rules out only three for each node that was
        solutions = Interval(0.0, 0.0, 3 * steps.high / (nodes * len(runs) or 1))
    return Size(steps, nodes_, solutions)


def advance(walk: Job[Task, Any], tasks: list[Task], budget: float) -> int:
    """Run one slice of the last task, and return the number of nodes that it visited."""
    check_cancelled()
    outcome = walk.run(tasks.pop(), budget)
    if outcome.error:
        raise outcome.error
    tasks += outcome.rest
    return outcome.nodes


def probe(
    width: Callable[[], int], descend: Callable[[int], object], chance: random.Random
) -> Iterator[int]:
    """Knuth's probe: take a random way down, and yield how many nodes each one on it stands for.

    `width()` is the number of children of the present node, and `descend(i)` moves to child `i`.
    """
    weight = 1
    yield weight
    while children := width():
        descend(chance.randrange(children))
        weight *= children
        yield weight


def _probes(
    hooks: Hooks, chance: random.Random, seconds: float, watch: Watch | None
) -> list[Sequence[float]]:
    """For a tree too wide or too slow to visit all the children of even a few nodes."""
    probes: list[Sequence[float]] = []
    deadline = time.monotonic() + seconds
    while len(probes) < 2 or time.monotonic() < deadline:
        probes.append(_probed(hooks, chance))
        if watch:
            watch.restore()
    return probes


def _probed(hooks: Hooks, chance: random.Random) -> list[float]:
    state, steps, nodes, solutions = hooks.root(), 0, 0, 0
    choices: Sequence[Any] = ()

    def descend(index: int) -> None:
        nonlocal state
        state = hooks.step(state, choices[index])

    for _, weight in zip(
        hooks.depths(), probe(lambda: len(choices), descend, chance), strict=False
    ):
        check_cancelled()
        is_kept = not (hooks.reject and hooks.reject(state))
        is_solution = is_kept and hooks.is_solution(state)
        steps, nodes = steps + weight, nodes + weight * is_kept
        solutions += weight * hooks.weight(state) if is_solution else 0
        goes_on = is_kept and (hooks.extend_solutions or not is_solution)
        if not (choices := hooks.candidates(state) if goes_on else ()):
            break
    return [float(Decimal(total)) for total in (steps, nodes, solutions)]  # infinite if too large


def _interval(samples: Sequence[float]) -> Interval:
    scale = max(map(abs, samples))
    if not all(map(math.isfinite, samples)):
        return Interval(math.inf, 1e300, math.inf)
    if not scale:
        return Interval(0.0, 0.0, 0.0)
    scaled = [sample / scale for sample in samples]
    mean = math.fsum(scaled) / len(scaled)
    student = _STUDENT[max(size for size in _STUDENT if size <= len(samples))]
    error = (
        student
        * math.dist(scaled, [mean] * len(scaled))
        / math.sqrt(len(scaled) * (len(scaled) - 1))
        + 1e-9
    )
    # What the runs missed is more likely heavy than light, so the interval leans upwards.
    above = 1.25 * error * (1 + 3 * error / (abs(mean) or 1))
    return Interval(
        mean * scale, max(mean - 1.1 * error, min(*scaled, 0)) * scale, (mean + above) * scale
    )
