"""IDA*: walk the tree again and again, each time as far as a higher threshold on the estimate.

A pass is the walk that answers `best`, so it has lanes, cores, checkpoints and clusters. The first
pass that finds a solution finds the first of the cheapest, whatever the thresholds were. So they
can be chosen by how fast the tree grows.
"""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tremaux.errors import DepthError, MemoryLimit, Timeout, TremauxError, partial_as
from tremaux.problem import Choice, Solution, State, Wrapper, defines
from tremaux.running import Total
from tremaux.search.cheapest.costs import Bounds, Costs, estimate_of
from tremaux.search.options import Options, settings_of
from tremaux.search.tree import asking
from tremaux.search.tree.folds import Best
from tremaux.search.tree.walk import Walk
from tremaux.support import store
from tremaux.support.deadline import Deadline
from tremaux.support.plain import from_json, to_json

PROBED_NODES, ENOUGH = 20_000, 100  # to find states beyond a threshold, and how many are wanted
LEAST_GROWTH, MOST_GROWTH = 2, 16  # from one pass to the next
QUICKEST = 1e8  # nodes of a pass for each second that the next, which is larger, is sure to take
SHORT_PASS = 0.015  # seconds of a pass, below which the next would not repay its threads
FIRST_PASS, BLOWN_UP = 2**22, 64  # nodes, and the growth, after which A* gets a turn


@dataclass
class Rival:
    """A*, which gets a small share of the work. It is far the quicker where many ways lead to each
    state, and it can tell that a graph with cycles has no solution."""

    search: Callable[[float], Any]
    """Runs it afresh, for so many children."""
    share: float
    tried: float
    is_over: bool = False
    solution: Solution | None = None

    def run(self, budget: float) -> None:
        if budget > 2 * self.tried:
            self.tried = budget
            try:
                found = self.search(budget)
                self.is_over, self.solution = found.is_over, found.bounds.solution
            except MemoryLimit:
                self.tried = math.inf


class _BlownUp(TremauxError):
    """A pass is far larger than the one before it."""


class OddCost(Exception):
    """A state, and perhaps a choice. The heuristic or the step's cost is either wrong, or so low
    that a path might go round and round under any threshold."""


class Onward(Wrapper):
    """The problem with the cost so far in its state. It never steps straight back.

    A state is the user's, its cost, and the user's state before it. A cost of -1 rejects it.
    No solution costs less than `floor`, so one that costs just that ends the walk.
    """

    def __init__(self, inner: Any, floor: int = 0) -> None:
        self.floor = floor
        self.inner, self.extend_solutions = inner, inner.extend_solutions  # type: ignore[misc]
        self.has_step_cost = defines(inner, "step_cost")
        self.has_heuristic = defines(inner, "heuristic")

    def start(self) -> State:
        root = self.inner.start()
        return root, 0, root

    def candidates(self, state: State, /) -> Any:
        return self.inner.candidates(state[0])

    def step(self, state: State, choice: Choice, /) -> State:
        here, cost, before = state
        child = self.inner.step(here, choice)
        if child == before or self.inner.reject(child):
            return child, -1, here
        step_cost = self.step_cost_of(here, choice)
        if not step_cost > 0:
            raise OddCost(here, choice)
        return child, cost + step_cost, here

    def step_cost_of(self, state: State, choice: Choice) -> Any:
        return _plain(self.inner.step_cost(state, choice)) if self.has_step_cost else 1

    def reject(self, state: State, /) -> Any:
        return state[1] < 0

    def is_solution(self, state: State, /) -> Any:
        return self.inner.is_solution(state[0])

    def cost(self, state: State, /) -> Any:
        return state[1]

    def bound(self, state: State, /) -> Any:
        if not self.has_heuristic:
            return state[1]
        estimate = estimate_of(state[1], _plain(self.inner.heuristic(state[0])))
        if estimate != estimate:
            raise OddCost(state[0])
        if self.has_step_cost:
            return estimate
        if estimate - estimate == 0 and estimate % 1:  # it may be rounded to above a whole cost
            estimate *= 1 - 1e-9
        return max(estimate, self.floor)


class Acyclic(Onward):
    """For steps that may cost nothing. It keeps the whole path, and never comes back to it."""

    def start(self) -> State:
        root = self.inner.start()
        return root, 0, (root,), False

    def step(self, state: State, choice: Choice, /) -> State:
        here, cost, path, _ = state
        child = self.inner.step(here, choice)
        if child in path or self.inner.reject(child):
            return child, cost, path, True
        step_cost = self.step_cost_of(here, choice)
        if not (step_cost >= 0 or (self.has_heuristic and step_cost - step_cost == 0)):
            raise OddCost(here, choice)
        return child, cost + step_cost, (*path, child), False

    def reject(self, state: State, /) -> Any:
        return state[3]


def _plain(number: Any) -> Any:
    """A NumPy integer would make the sum one too, which could overflow."""
    if isinstance(number, (int, float)):
        return number
    return int(number) if number % 1 == 0 else float(number)


@dataclass
class Thresholds:
    """Its fields are what a checkpoint keeps."""

    threshold: Any
    step: Any = 0
    nodes: int = 0
    """Those of the pass before."""
    stalls: int = 0
    is_acyclic: bool = False
    serial: int = 0
    floor: int = 0
    """Where each step costs 1: the least cost that the passes so far have not ruled out."""

    def rise(self, nodes: int, beyond: list[Any]) -> None:
        """After a pass of so many nodes found nothing. `beyond` are estimates that it cut."""
        if nodes < LEAST_GROWTH * self.nodes:
            self.step *= 2
        elif nodes > MOST_GROWTH * self.nodes:
            self.step = self.step // 2 if isinstance(self.step, int) else self.step / 2
        self.stalls = self.stalls + 1 if not beyond and nodes <= 1.01 * self.nodes else 0
        least = min(beyond, default=self.threshold + max(self.step, 1) * 8**self.stalls)
        self.step, self.nodes = max(self.step, least - self.threshold), nodes
        self.threshold = math.inf if self.stalls > 4 else max(self.threshold + self.step, least)

    def count_steps(self, ruled_out: Any, beyond: list[Any] | None) -> None:
        """Costs are whole. Often so are all estimates, and some never occur, as odd ones may not.
        To take those in costs the pass nothing, and lets the next stop at its first solution."""
        self.floor = math.floor(ruled_out) + 1
        if beyond:
            self.threshold = max(self.threshold, math.ceil(min(beyond)) - 1)


def cheapest(bounds: Bounds, options: Options, deadline: Deadline, rival: Rival) -> Solution | None:
    plan = _saved_plan(options) or Thresholds(bounds.lower if bounds.lower > -math.inf else 0)
    most_nodes = seconds = 0.0
    with partial_as(lambda _: bounds.solution):
        while not rival.is_over:
            ceiling = bounds.solution.cost if bounds.solution else bounds.upper
            plan.threshold = min(plan.threshold, ceiling)
            most_nodes = max(most_nodes, BLOWN_UP * plan.nodes, FIRST_PASS)
            began, is_short, seconds = time.perf_counter(), 0 < seconds < SHORT_PASS, 0.0
            try:
                trail, nodes = _pass(bounds, plan, options, deadline, most_nodes, is_short)
            except OddCost as odd:
                (bounds.costs.of_step if odd.args[1:] else bounds.costs.heuristic)(*odd.args)
                plan.is_acyclic, plan.serial = True, plan.serial + 1
            except (_BlownUp, DepthError) as error:
                rival.run(most_nodes / BLOWN_UP if isinstance(error, _BlownUp) else math.inf)
                if isinstance(error, DepthError) and not rival.is_over:
                    raise
                most_nodes *= 4
            else:
                if trail is not None:
                    return bounds.costs.solution_at(trail)
                seconds = time.perf_counter() - began
                bounds.raise_to(plan.threshold)
                if (
                    plan.threshold >= ceiling
                    or (cut := _beyond(bounds.costs, plan.threshold)) is None
                ):
                    return bounds.solution
                rival.run(nodes * rival.share)
                ruled_out = plan.threshold
                plan.rise(nodes, cut)
                if not defines(bounds.costs.hooks.problem, "step_cost"):
                    plan.count_steps(ruled_out, _beyond(bounds.costs, plan.threshold))
                plan.serial += 1
    return rival.solution


def _pass(
    bounds: Bounds,
    plan: Thresholds,
    options: Options,
    deadline: Deadline,
    most_nodes: float,
    is_short: bool,
) -> tuple[Sequence[int] | None, int]:
    """The trail of the first of the cheapest solutions within the threshold, and the work done."""
    hooks = bounds.costs.hooks
    problem = (Acyclic if plan.is_acyclic else Onward)(hooks.problem, plan.floor)
    fold = Best(None if plan.threshold == math.inf else plan.threshold)
    stops_early = bool(plan.floor) and options.get("client") is None  # so workers stay in front
    walk = asking.walk_of(
        problem, fold, {**deadline.within(options), "max_depth": hooks.max_depth}, stops_early
    )
    walk.least_seconds = plan.nodes / QUICKEST
    walk.lower_bound, totals = bounds.lower, list[_Saved]()

    def total_of(walk: Walk[Any]) -> _Saved:
        totals.append(_Saved(walk, plan, bounds.upper, most_nodes))
        return totals[-1]

    settings = replace(settings_of(options), workers=1) if is_short else settings_of(options)
    try:
        found = asking.answer(walk, settings, deadline, total_of)
    except Timeout as timeout:
        if timeout.partial:
            bounds.offer(timeout.partial.trail)
        bounds.raise_to(min(timeout.lower_bound, plan.threshold))
        timeout.lower_bound = bounds.lower
        raise
    return found and found.trail, totals[-1].nodes()


def _beyond(costs: Costs, threshold: Any) -> list[Any] | None:
    """The estimates of some states that a pass has cut. None if it is sure that there are none."""
    path, found = {(root := costs.hooks.root()): None}, list[Any]()
    stack = [costs.children(root, 0)]
    for tried in range(PROBED_NODES):
        if len(found) >= ENOUGH or (found and tried > 10 * ENOUGH):
            break
        if (child := next(stack[-1], None)) is None:
            del stack[-1]
            path.popitem()
            if not stack:
                return found or None
        elif child.state not in path:
            estimates = [child.estimate, child.cost if child.is_solution else None]
            found += [
                each for each in estimates if each is not None and threshold < each < math.inf
            ]
            if child.estimate is not None and child.estimate <= threshold:
                path[child.state] = None
                stack.append(costs.children(child.state, child.cost))
    return found


def _saved_plan(options: Options) -> Thresholds | None:
    """Whether the file is really this search's is checked by the first pass."""
    with suppress(OSError, KeyError, TypeError):
        saved = store.read(Path(options["checkpoint"] or ""))[2]["total"]["thresholds"]
        return Thresholds(**from_json(saved))
    return None


class _Saved(Total[Any]):
    """Each pass takes the checkpoint over from the one before."""

    def __init__(self, walk: Walk[Any], plan: Thresholds, upper: Any, most_nodes: float) -> None:
        super().__init__(walk)
        self.plan, self.most_nodes = plan, most_nodes
        self.identity = {"question": "cheapest by idastar", "upper bound": repr(upper)}

    def is_enough(self) -> bool:
        if self.nodes() > self.most_nodes and not self.value:
            raise _BlownUp
        return bool(self.job.ordered and self.value and self.value.cost <= self.plan.floor)

    def comes_after(self, saved: Any) -> bool:
        with suppress(KeyError, TypeError):
            return bool(from_json(saved["thresholds"])["serial"] < self.plan.serial)
        return False

    def save(self) -> Any:
        return {**super().save(), "thresholds": to_json(asdict(self.plan))}
