"""What a walk makes of the nodes that it meets: one fold for each kind of question.

These are the definitions, which the Python engine runs. `compiled.folds` has their twins.
"""

import copy
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, cast

from tremaux.errors import InputError
from tremaux.problem import Path, Solution, State
from tremaux.running.job import Result
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.paths import PackedPaths
from tremaux.search.tree.python import Walker


class Fold(ABC, Generic[Result]):
    ordered: ClassVar[bool] = False
    """Whether results must be combined in depth-first order."""
    needs_paths: ClassVar[bool] = False
    """Whether it must know how a state was reached, so that nodes must be met in order."""
    suits_ordered_lanes: ClassVar[bool] = False
    """Whether it can do with lanes that run ahead, and show it nothing but solutions."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The hooks that the problem must define."""
    uses: ClassVar[tuple[str, ...]] = ("weight",)
    """The hooks that it calls if they are there."""
    is_repeatable: ClassVar[bool] = True
    """Whether it can take the same nodes again, from the root."""
    may_end_early = False
    question = ""

    @property
    def variant(self) -> Hashable:
        """What a kernel has built in of its settings."""
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """Those that a checkpoint must agree on."""
        return {}

    @abstractmethod
    def empty(self) -> Result: ...

    @abstractmethod
    def follow(self, walker: Walker) -> None:
        """Have `walker` add what it meets to its `result`."""

    @abstractmethod
    def combine(self, earlier: Result, later: Result) -> Result: ...

    def walker(self, hooks: Hooks, task: Subtrees, root: State = None) -> Walker:
        walker = Walker(hooks, task, root)
        walker.result = self.empty()
        self.follow(walker)
        return walker

    def afresh(self) -> "Fold[Result]":
        """A fold for the same question, which has learnt nothing."""
        return copy.copy(self)

    def unbroken(self) -> "Fold[Any]":
        """A new fold for the same question, which needs no replay to tell its results."""
        return copy.copy(self)

    def learn(self, result: Result) -> None:
        """Take note of a slice's result, for the slices that follow on any worker."""

    def without_lead(self, hooks: Hooks, rest: Subtrees, result: Result) -> Subtrees:
        """What lanes have left; as a new task, if what they made ahead of `result` is outdated."""
        return rest

    def news(self) -> Result:
        """What it has learnt."""
        return self.empty()

    def to_plain(self, result: Result, hooks: Hooks) -> Any:
        """`result` as a checkpoint can hold it."""
        return result

    def from_plain(self, saved: Any, hooks: Hooks) -> Result:
        return cast(Result, saved)

    def describe(self, result: Result) -> str:
        return reprlib.repr(result)

    def is_full(self, result: Result) -> bool:
        """Whether the slice should end now, so that `result` is delivered."""
        return False


class Count(Fold[int]):
    question, suits_ordered_lanes = "count", True

    def describe(self, result: int) -> str:
        return f"{result:,} solutions"

    def empty(self) -> int:
        return 0

    def follow(self, walker: Walker) -> None:
        def add(state: State, _: int) -> None:
            walker.result += walker.hooks.weight(state)

        walker.found = add if "weight" in walker.hooks.defined else None

    def combine(self, earlier: int, later: int) -> int:
        return earlier + later


class Collect(Fold[Sequence[Path]]):
    """The paths of the solutions, at most `batch` to a slice."""

    ordered = needs_paths = suits_ordered_lanes = True
    question, uses = "first", ()
    LARGEST_BATCH = 2**15

    def __init__(self, limit: int | None = None) -> None:
        self.limit, self.may_end_early = limit, limit is not None
        self.batch = min(limit or self.LARGEST_BATCH, self.LARGEST_BATCH)

    def empty(self) -> Sequence[Path]:
        return []

    def follow(self, walker: Walker) -> None:
        def add(state: State) -> bool:
            walker.result.append(self.entry(walker, state))
            return len(walker.result) >= self.batch

        walker.found, walker.keep = lambda *_: True, add

    def entry(self, walker: Walker, state: State) -> Any:
        return walker.path()

    def unbroken(self) -> "Capture":
        return Capture(self.limit)

    def combine(self, earlier: Sequence[Path], later: Sequence[Path]) -> Sequence[Path]:
        if isinstance(later, PackedPaths) and not earlier:
            return later
        if not later:
            return earlier
        paths = earlier if isinstance(earlier, list) else list(earlier)
        paths.extend(later)
        return paths

    def is_full(self, result: Sequence[Path]) -> bool:
        return len(result) >= self.batch

    def to_plain(self, result: Sequence[Path], hooks: Hooks) -> Any:
        """Integers stand as they are. Any other choice is saved as its index."""
        if {type(choice) for path in result for choice in path} <= {int}:
            return ["paths", [list(path) for path in result]]
        return ["trails", [replay.trail_of(hooks, path) for path in result]]

    def from_plain(self, saved: Any, hooks: Hooks) -> Sequence[Path]:
        form, lists = saved
        return list(map(tuple, lists)) if form == "paths" else replay.paths(hooks, lists)

    def describe(self, result: Sequence[Path]) -> str:
        return f"the path {reprlib.repr(result[0])}" if result else "no solution"


class Capture(Collect):
    """The solutions themselves, each with a copy of its state as the walk met it."""

    def entry(self, walker: Walker, state: State) -> Solution:
        solution = _captured(walker, state)
        if "cost" in walker.hooks.defined:  # it may read a total on `self`, which will not last
            with suppress(Exception):
                solution.costing(walker.hooks.problem.cost(walker.hooks.roots.copy_of(state)))
        return solution


def _captured(walker: Walker, state: State) -> Solution:
    hooks = walker.hooks
    own = state if hooks.is_path_form and not hooks.roots.parts else hooks.roots.copy_of(state)
    return Solution.at(hooks.problem, walker.path(), own)


class Pick(Collect):
    """The paths of the solutions with certain ranks. It counts as it goes, so it has one worker."""

    is_repeatable = False

    def aim(self, ranks: list[int]) -> None:
        self.seen, self.wanted = 0, ranks[::-1]

    def follow(self, walker: Walker) -> None:
        def is_wanted(state: State, _: int) -> bool:
            self.seen += 1
            return self.wanted[-1:] == [self.seen - 1]

        def add(state: State) -> bool:
            self.wanted.pop()
            walker.result.append(walker.path())
            return not self.wanted

        walker.found, walker.keep = is_wanted, add

    def is_full(self, result: Sequence[Path]) -> bool:
        return not self.wanted


class Tally(Fold[dict[Any, int]]):
    question, needs, uses = "tally", ("cost",), ("cost", "weight")

    def describe(self, result: dict[Any, int]) -> str:
        return f"{sum(result.values()):,} solutions with {len(result):,} different costs"

    def empty(self) -> dict[Any, int]:
        return {}

    def follow(self, walker: Walker) -> None:
        hooks, cost_of = walker.hooks, walker.hooks.problem.cost
        weigh = hooks.weight if "weight" in hooks.defined else None

        def add(state: State, _: int) -> None:
            cost, counts = cost_of(state), walker.result
            weight = weigh(state) if weigh else 1
            try:
                counts[cost] += weight
            except (KeyError, TypeError):
                counts[hooks.statistic(cost)] = weight

        walker.found = add

    def combine(self, earlier: dict[Any, int], later: dict[Any, int]) -> dict[Any, int]:
        for cost, count in later.items():
            earlier[cost] = earlier.get(cost, 0) + count
        return earlier


@dataclass
class Profile:
    """The size of a search tree by depth, the root at 0. Rejected states are not counted."""

    nodes: list[int] = field(default_factory=list)
    solutions: list[int] = field(default_factory=list)
    """Each counted by its weight."""

    def _repr_svg_(self) -> str:
        from tremaux import charts

        series = {"nodes": self.nodes, "solutions": self.solutions}
        return charts.bars("depth", range(len(self.nodes)), series)


class ByDepth(Fold[dict[int, tuple[int, int]]]):
    """The nodes and solutions at each depth that was met, so that a deep slice stays small."""

    question = "profile"

    def describe(self, result: dict[int, tuple[int, int]]) -> str:
        return f"{sum(solutions for _, solutions in result.values()):,} solutions"

    def empty(self) -> dict[int, tuple[int, int]]:
        return {}

    def follow(self, walker: Walker) -> None:
        hooks, candidates = walker.hooks, walker.hooks.problem.candidates
        weigh = hooks.weight if "weight" in hooks.defined else None
        is_leaf = not hooks.extend_solutions  # else `expand` counts a solution's node

        def expand(state: State, depth: int) -> Any:
            nodes, solutions = walker.result.get(depth) or (0, 0)
            walker.result[depth] = nodes + 1, solutions
            return candidates(state)

        def add(state: State, depth: int) -> None:
            nodes, solutions = walker.result.get(depth) or (0, 0)
            walker.result[depth] = nodes + is_leaf, solutions + (weigh(state) if weigh else 1)

        walker.expand, walker.found = expand, add

    def combine(
        self, earlier: dict[int, tuple[int, int]], later: dict[int, tuple[int, int]]
    ) -> dict[int, tuple[int, int]]:
        for depth, (nodes, solutions) in later.items():
            before = earlier.get(depth, (0, 0))
            earlier[depth] = before[0] + nodes, before[1] + solutions
        return earlier

    @staticmethod
    def profile(result: dict[int, tuple[int, int]]) -> Profile:
        rows = [result.get(depth, (0, 0)) for depth in range(max(result, default=-1) + 1)]
        return Profile([nodes for nodes, _ in rows], [solutions for _, solutions in rows])


@dataclass(frozen=True, order=True)
class Incumbent:
    """The least of these is the first solution of least cost."""

    cost: Any
    trail: tuple[int, ...]
    solution: Solution | None = field(default=None, compare=False)
    """Given only where a replay might not find it again."""


class Best(Fold[Incumbent | None]):
    """Branch and bound. Slices share the incumbent, and ties go by position, never by timing.

    Only solutions that cost at most `upper_bound` count.
    """

    needs_paths = suits_ordered_lanes = True
    question, needs, uses = "best", ("cost",), ("cost", "bound")
    AUDITED = 200

    def __init__(self, upper_bound: Any = None) -> None:
        self.upper_bound = upper_bound
        self.incumbent: Incumbent | None = None
        self.root_bound: Any = None
        self._offers = 0

    @property
    def variant(self) -> Hashable:
        return None if self.upper_bound is None else _classes(self.upper_bound)

    @property
    def settings(self) -> dict[str, Any]:
        return {} if self.upper_bound is None else {"upper bound": repr(self.upper_bound)}

    def allowed(self, best: Solution | None) -> Solution | None:
        """The answer, from one that was found with no thought of the upper bound."""
        return best if best and self.allows(best.cost) else None

    def allows(self, cost: Any) -> bool:
        try:
            return self.upper_bound is None or not cost > self.upper_bound
        except TypeError:
            raise InputError(
                f"upper_bound is {self.upper_bound!r}, which cannot be compared with {cost!r}"
            ) from None

    @property
    def audits_each(self) -> bool:
        """Whether each better solution is checked against `bound`, or only the last of a slice."""
        return self._offers < self.AUDITED

    def empty(self) -> Incumbent | None:
        return None

    def follow(self, walker: Walker) -> None:
        hooks, candidates = walker.hooks, walker.hooks.problem.candidates
        bounds: dict[int, Any] = {}
        cost = None

        def can_win(value: Any) -> bool:
            rival = self.incumbent
            if not self.allows(value):
                return False
            if rival is None or value < rival.cost:
                return True
            return not value > rival.cost and self._is_before(walker, rival)

        def expand(state: State, depth: int) -> Any:
            bound = bounds[depth] = hooks.measure("bound", state)
            if not depth:
                self.root_bound = bound
            return candidates(state) if can_win(bound) else ()

        def is_promising(state: State, _: int) -> bool:
            nonlocal cost
            return can_win(cost := hooks.measure("cost", state))

        def offer(state: State) -> None:
            if can_win(cost):  # now by its whole trail, and not by the start of that
                hooks.check_bounds(bounds, walker.path(), cost)
                walker.result = Incumbent(cost, walker.trail(), self._kept(walker, state))
                self.learn(walker.result)

        walker.found, walker.keep = is_promising, offer
        walker.expand = expand if "bound" in hooks.defined else None

    def _is_before(self, walker: Walker, rival: Incumbent) -> bool:
        return walker.trail() <= rival.trail

    def _kept(self, walker: Walker, state: State) -> Solution | None:
        return None

    def afresh(self) -> "Best":
        return Best(self.upper_bound)

    def unbroken(self) -> "CaptureBest":
        return CaptureBest(self.upper_bound)

    def news(self) -> Incumbent | None:
        return self.incumbent

    def to_plain(self, result: Incumbent | None, hooks: Hooks) -> Any:
        """A cost may be any object, so it is worked out again from the trail."""
        return result and [list(result.trail)]

    def from_plain(self, saved: Any, hooks: Hooks) -> Incumbent | None:
        return Incumbent(replay.cost_at(hooks, saved[0]), tuple(saved[0])) if saved else None

    def describe(self, result: Incumbent | None) -> str:
        return f"a solution of cost {result.cost}" if result else "no solution"

    # Lanes test a `bound` before they have seen all that comes before it, so they may enter a
    # subtree that recursion cuts off. It holds nothing better unless that bound is above a cost
    # below it, but with floats, rounding can make it so.

    def without_lead(self, hooks: Hooks, rest: Subtrees, result: Incumbent | None) -> Subtrees:
        if result is None or "bound" not in hooks.defined:
            return rest
        way, height = rest.position(), rest.height
        for depth, frame in enumerate(replay.frames(hooks, rest)):
            is_after = depth >= len(result.trail) or way[:depth] != result.trail[:depth]
            if is_after and not hooks.measure("bound", frame.state) < result.cost:
                height = depth
                break
        return rest.at(rest.nexts[:height], rest.ends[:height])

    def may_be_cut_off(self, hooks: Hooks, trail: Sequence[int], cost: Any) -> bool:
        """Whether that solution may lie in such a subtree. The first of a slice never does."""
        bounds = {} if self.audits_each else replay.bounds_to(hooks, trail)[0]
        return any(bound > cost for bound in bounds.values())

    def offer(self, hooks: Hooks, found: Incumbent) -> Incumbent:
        """Take note of a solution that compiled code has found."""
        if found.solution is None:
            replay.check_bounds(hooks, found.trail, found.cost)
        self._offers += 1
        self.learn(found)
        return found

    def learn(self, result: Incumbent | None) -> None:
        # Two workers may race here. The loser's solution is still in its slice's result.
        self.incumbent = self.combine(self.incumbent, result)

    def combine(self, earlier: Incumbent | None, later: Incumbent | None) -> Incumbent | None:
        return min(filter(None, (earlier, later)), default=None)


def _classes(cost: Any) -> Any:
    return tuple(map(_classes, cost)) if isinstance(cost, tuple) else type(cost)


class CaptureBest(Best):
    """For one walk in order, which keeps each better solution as it meets it."""

    def _is_before(self, walker: Walker, rival: Incumbent) -> bool:
        return False

    def _kept(self, walker: Walker, state: State) -> Solution:
        return _captured(walker, state)
