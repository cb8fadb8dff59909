"""How large a search is, and how long it will take."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

from tremaux.background import check_cancelled
from tremaux.engines import thinning
from tremaux.engines.engine import Task
from tremaux.engines.folds import Count
from tremaux.engines.hooks import Hooks
from tremaux.engines.surroundings import Watch, surroundings
from tremaux.engines.thinning import Thin
from tremaux.engines.walk import Walk
from tremaux.errors import Breach, ProblemError

# Effort is counted in nodes, so that a seed gives the same estimate on any machine. The clock only
# stops a problem whose hooks are too slow for that.
NODES = {"python": 120_000, "native": 12_000_000}
TINY = 3_000
RUNS = 16
TIMING_SECONDS = 0.2
RATE_DOUBT = 1.4  # how far the speed of a short trial may be from that of the whole search

_STUDENT = {2: 12.7, 3: 4.3, 4: 3.18, 5: 2.78, 7: 2.45, 10: 2.26, 15: 2.14}  # 95%, by sample size


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3g} ({self.low:.3g} to {self.high:.3g})"

    def scaled(self, factor: float, doubt: float) -> "Interval":
        ends = self.value, self.low / doubt, self.high * doubt
        return Interval(*(end * factor for end in ends))


@dataclass(frozen=True)
class Estimate:
    nodes: Interval
    solutions: Interval
    seconds: Interval
    """For `count`, on the engine and workers that would run it."""

    def __str__(self) -> str:
        return f"nodes {self.nodes}\nsolutions {self.solutions}\nseconds {self.seconds}"


@dataclass(frozen=True)
class Size:
    steps: Interval
    """The nodes and the rejected states: what the engines report as their work."""
    nodes: Interval
    solutions: Interval


def estimate(hooks: Hooks, engine: str, workers: int, seed: int | None, seconds: float) -> Estimate:
    """It walks parts of the tree many times, and so puts `self` back as it was after each."""
    watch = Watch(() if hooks.is_trusted else surroundings(hooks.problem))
    if not hooks.is_trusted:
        Walk(hooks, Count()).settle_roots()
    try:
        return _estimate(hooks, engine, workers, seed, seconds, watch)
    except Breach:  # the count will run unbroken, on code that checks nothing
        hooks.is_trusted = True
        return _estimate(hooks, "native", 1, seed, seconds, watch)
    finally:
        watch.restore()


def _estimate(
    hooks: Hooks, engine: str, workers: int, seed: int | None, seconds: float, watch: Watch
) -> Estimate:
    size = tree_size(hooks, engine, seed, seconds, watch=watch)
    walk = Walk(hooks, Count(), engine)
    if size.steps.value > NODES["python"]:
        walk.roster.fastest()
    is_cut = hooks.is_trusted or walk.releases_gil
    tasks, began, nodes = walk.tasks(), time.thread_time(), 0
    trial = min(TIMING_SECONDS, seconds)
    while tasks and time.thread_time() - began < trial:
        # Nodes cost more in some parts of a tree than in others, so move about in it.
        tasks += walk.split(tasks.pop(0)) if is_cut else []
        nodes += _advance(walk, tasks, trial / 20)
    per_node = (time.thread_time() - began) / nodes
    is_compiled = walk.releases_gil
    walk.close()
    if is_compiled or (is_cut and size.steps.value * per_node > 1):
        per_node /= workers
    seconds_ = size.steps.scaled(per_node, RATE_DOUBT)
    return Estimate(size.nodes, size.solutions, seconds_)


def tree_size(
    hooks: Hooks,
    engine: str,
    seed: int | None,
    seconds: float,
    effort: float = 1.0,
    watch: Watch | None = None,
) -> Size:
    """Thin walks of growing breadth find the tree's shape; then `RUNS` equal ones measure it."""
    chance, fold = random.Random(seed), Thin()
    walk = Walk(hooks, fold, "python")
    deadline = time.monotonic() + seconds
    breadth = 1.0
    runs: list[Sequence[float]] = []
    allowed, is_measuring = TINY, False
    while len(runs) < RUNS or not is_measuring:
        fold.reset(breadth, chance.getrandbits(48), learns=not is_measuring)
        began, tasks, nodes = time.monotonic(), walk.tasks(), 0
        while tasks and time.monotonic() < deadline:
            nodes += _advance(walk, tasks, 0.02)
        if watch and (changed := watch.change()):
            watch.restore()
            if not tasks and fold.table[thinning.THINNED]:
                raise ProblemError(
                    f"{hooks.name} cannot be estimated: its hooks change `{changed}`, so a part of "
                    "the tree may tell nothing about the rest. Keep what changes in the state."
                )
        if tasks:
            break
        totals = fold.table[: thinning.SOLUTIONS + 1]
        if not fold.table[thinning.THINNED]:
            return Size(*(Interval(total, total, total) for total in totals))
        runs.append(totals)
        if is_measuring:
            continue
        if nodes > allowed / RUNS and allowed == TINY:
            walk = _fastest(hooks, fold, engine)
            allowed = int(NODES[walk.roster.pick().name] * effort)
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


def _fastest(hooks: Hooks, fold: Thin, engine: str) -> Walk[None]:
    if engine != "python" and Walk(hooks, fold).roster.fastest().name == "native":
        return Walk(hooks, fold, "native")
    return Walk(hooks, fold, "python")


def _advance(walk: Walk[object] | Walk[None] | Walk[int], tasks: list[Task], budget: float) -> int:
    check_cancelled()
    outcome = walk.run(tasks.pop(), budget)
    if outcome.error:
        raise outcome.error
    tasks += outcome.rest
    return outcome.nodes


def _probes(
    hooks: Hooks, chance: random.Random, seconds: float, watch: Watch | None
) -> list[Sequence[float]]:
    """Knuth's probes, for a tree too wide or too slow to visit all the children of even a few."""
    probes: list[Sequence[float]] = []
    deadline = time.monotonic() + seconds
    while len(probes) < 2 or time.monotonic() < deadline:
        state, weight, steps, nodes, solutions = hooks.root(), 1.0, 1.0, 0.0, 0.0
        for _ in hooks.depths():
            check_cancelled()
            if hooks.reject and hooks.reject(state):
                break
            nodes += weight
            if hooks.is_solution(state):
                solutions += weight * hooks.weight(state)
                if not hooks.extend_solutions:
                    break
            choices = hooks.candidates(state)
            if not choices:
                break
            state, weight = hooks.step(state, chance.choice(choices)), weight * len(choices)
            steps += weight
        probes.append((steps, nodes, solutions))
        if watch:
            watch.restore()
    return probes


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
