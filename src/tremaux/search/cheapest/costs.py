"""What the hooks say of a step, checked; and what is known of the answer so far.

A state's *cost* is that of the way to it. Its *estimate* is that plus its heuristic.
"""

import math
import reprlib
from collections.abc import Iterator, Sequence
from numbers import Integral, Rational, Real
from operator import le
from typing import Any, NamedTuple

from tremaux.errors import DepthError, ProblemError
from tremaux.problem import Choice, Solution, State
from tremaux.search.hooks import Hooks
from tremaux.search.states.graph import key_function

ROUNDING = 1e-12  # of the largest cost on a cycle: what its sum in floats may be off by


class Mark(NamedTuple):
    """What two states with one key are compared by."""

    cost: Any
    resources: tuple[Any, ...]

    def dominates(self, other: "Mark") -> bool:
        """Whether it makes the other needless. It does so to an equal one too."""
        if len(self.resources) != len(other.resources):
            raise ProblemError(
                f"`resources` gave {self.resources} and {other.resources} for states with one key. "
                "Give as many numbers for each."
            )
        return bool(self.cost <= other.cost) and all(map(le, self.resources, other.resources))


class Child(NamedTuple):
    index: int  # type: ignore[assignment]
    state: State
    cost: Any
    step_cost: Any
    is_solution: bool
    estimate: Any
    """None if the search does not go on below it."""


def estimate_of(cost: Any, guess: Any) -> Any:
    """Their sum. Past 53 bits a float could round it up, so there it is worked out in integers."""
    if abs(cost) > 2**53 or abs(guess) > 2**53:
        return cost + math.floor(guess) if guess - guess == 0 else guess
    return cost + guess


class Costs:
    def __init__(self, hooks: Hooks) -> None:
        self.hooks, self.key = hooks, key_function(hooks)
        self._problem: Any = hooks.problem
        self.has_heuristic = "heuristic" in hooks.defined
        self._has_step_cost = "step_cost" in hooks.defined
        self.has_resources = {"merge_key", "resources"} <= hooks.defined

    def children(self, state: State, cost: Any) -> Iterator[Child]:
        """Those that are not rejected."""
        hooks = self.hooks
        for index, choice in enumerate(hooks.candidates(state)):
            child = hooks.step(state, choice)
            if hooks.reject and hooks.reject(child):
                continue
            step_cost = self.of_step(state, choice)
            total, is_solution = cost + step_cost, bool(hooks.is_solution(child))
            goes_on = hooks.extend_solutions or not is_solution
            estimate = (
                estimate_of(total, self.heuristic(child)) if goes_on and total < math.inf else None
            )
            yield Child(index, child, total, step_cost, is_solution, estimate)

    def of_step(self, state: State, choice: Choice) -> Any:
        if not self._has_step_cost:
            return 1
        cost = self._number("step_cost", state, self._problem.step_cost(state, choice))
        if cost == -math.inf or (cost < 0 and not self.has_heuristic):
            raise self.hooks.error(
                "step_cost",
                f"returned {cost} for the choice {choice!r} at {reprlib.repr(state)}. A negative "
                "cost must be finite, and needs a `heuristic`: at most the cost from a state to a "
                "solution.",
            )
        return cost

    def heuristic(self, state: State) -> Any:
        if not self.has_heuristic:
            return 0
        return self._number("heuristic", state, self._problem.heuristic(state))

    def mark(self, child: Child) -> Mark:
        if not self.has_resources:
            return Mark(child.cost, ())
        given = self._problem.resources(child.state)
        numbers = given if isinstance(given, tuple | list) else [given]
        return Mark(child.cost, tuple([self._number("resources", child.state, n) for n in numbers]))

    def _number(self, hook: str, state: State, value: Any) -> Any:
        """NumPy's numbers become Python's, which do not overflow."""
        if type(value) is int or (type(value) is float and value == value):
            return value
        if isinstance(value, Integral) or type(value).__name__ in ("bool", "bool_"):
            return int(value)
        if not isinstance(value, Real) or isinstance(value, Rational) or value != value:
            where = reprlib.repr(state)
            raise self.hooks.error(
                hook, f"returned {value!r} for {where}. Return an int or a float."
            )
        return float(value)

    def without_idle_cycles(self, trail: Sequence[int]) -> list[int]:
        """`trail`, less each cycle that costs nothing but for rounding."""
        hooks, state, cost, largest = self.hooks, self.hooks.root(), 0, 0
        kept, way = list[int](), {state: (0, 0)}
        for index in trail:
            choice = hooks.candidates(state)[index]
            state, cost = hooks.step(state, choice), cost + self.of_step(state, choice)
            kept.append(index)
            largest, (length, before) = (
                max(largest, abs(cost)),
                way.setdefault(state, (len(kept), cost)),
            )
            if length < len(kept) and type(cost) is float and before - cost <= ROUNDING * largest:
                del kept[length:]
                cost = before
                while next(reversed(way.values()))[0] > length:
                    way.popitem()
        return kept

    def solution_at(self, trail: Sequence[int]) -> Solution:
        """Raises `ProblemError` if the heuristic is too high for any state on its way."""
        hooks = self.hooks
        if len(trail) > hooks.max_depth:
            raise DepthError.at(hooks.max_depth)
        state, cost, path, way = hooks.root(), 0, list[Choice](), []
        for index in trail:
            way.append((state, cost))
            path.append(choice := hooks.candidates(state)[index])
            state, cost = hooks.step(state, choice), cost + self.of_step(state, choice)
        for earlier, so_far in [*way, (state, cost)] if self.has_heuristic else ():
            estimate = estimate_of(so_far, guess := self.heuristic(earlier))
            if estimate > cost and not _is_rounding(estimate, cost, so_far):
                raise hooks.error(
                    "heuristic",
                    f"returned {guess!r} for {reprlib.repr(earlier)}, but a solution can be "
                    f"reached from there for {cost - so_far!r}. It must never be too high, or the "
                    "cheapest path may be missed.",
                )
        return Solution.at(hooks.problem, tuple(path), state).costing(cost)


def _is_rounding(estimate: Any, cost: Any, so_far: Any) -> bool:
    is_float = isinstance(estimate, float) or isinstance(cost, float)
    return is_float and estimate - cost <= 1e-9 * max(abs(cost), abs(so_far), 1e-3)


class Bounds:
    """The best solution so far, and the least cost that has not been ruled out."""

    def __init__(self, costs: Costs, upper: Any, is_root_solved: bool) -> None:
        self.costs, self.upper = costs, math.inf if upper is None else upper
        if abs(self.upper) < math.inf:  # an estimate may be rounded to just above the true cost
            self.upper += (
                abs(upper) >> 30 if type(upper) is int and abs(upper) >> 40 else abs(upper) / 1e9
            )
        self.solution: Solution | None = None
        self.trail: list[int] | None = None
        self.lower: Any = costs.heuristic(costs.hooks.root())
        if is_root_solved:
            self.offer([])

    def is_hopeless(self, estimate: Any) -> bool:
        if self.solution:
            return bool(estimate >= self.solution.cost)
        return bool(estimate > self.upper or estimate == math.inf)

    def offer(self, trail: Sequence[int]) -> None:
        found = self.costs.solution_at(trail)
        if not self.is_hopeless(found.cost):
            self.solution, self.trail = found, list(trail)

    def raise_to(self, estimate: Any) -> None:
        """Every solution that is better than the best so far costs at least this."""
        self.lower = max(
            self.lower, min(estimate, self.solution.cost) if self.solution else estimate
        )
