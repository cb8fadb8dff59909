"""What a walk makes of the nodes that it meets: one fold for each kind of question.

These are the definitions, which the Python engine runs. `compiled.folds` has their twins.
"""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, cast

from tremaux.engines.hooks import Hooks
from tremaux.engines.python import Verdict, Walker
from tremaux.job import Result
from tremaux.problem import Path, State


class Fold(ABC, Generic[Result]):
    ordered: ClassVar[bool] = False
    """Whether results must be combined in depth-first order."""
    needs_paths: ClassVar[bool] = False
    """Whether it must know how a state was reached, which SIMD lanes forget."""
    replays: ClassVar[bool] = False
    """Whether it finds its solutions again by the indices of their choices."""
    sees_every_node: ClassVar[bool] = False
    """If not, it is shown only the solutions."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The hooks that the problem must define."""
    uses: ClassVar[tuple[str, ...]] = ("weight",)
    """The hooks that it calls if they are there."""
    question = ""

    @abstractmethod
    def empty(self) -> Result: ...

    @abstractmethod
    def visit(self, result: Result, walker: Walker, verdict: Verdict) -> Result:
        """`result` with the walker's node added. It may be changed in place."""

    @abstractmethod
    def combine(self, earlier: Result, later: Result) -> Result: ...

    def pruner(self, walker: Walker) -> Callable[[State], bool] | None:
        """A test for states whose children need not be visited."""
        return None

    def learn(self, result: Result) -> None:
        """Take note of a slice's result, for the slices that follow on any worker."""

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
    question = "count"

    def describe(self, result: int) -> str:
        return f"{result:,} solutions"

    def empty(self) -> int:
        return 0

    def visit(self, result: int, walker: Walker, verdict: Verdict) -> int:
        return result + walker.hooks.weight(walker.state)

    def combine(self, earlier: int, later: int) -> int:
        return earlier + later


class Collect(Fold[list[Path]]):
    """The paths of the solutions, at most `batch` to a slice."""

    ordered = needs_paths = True
    question, uses = "first", ()
    LARGEST_BATCH = 8192

    def __init__(self, limit: int | None = None) -> None:
        self.batch = min(limit or self.LARGEST_BATCH, self.LARGEST_BATCH)

    def empty(self) -> list[Path]:
        return []

    def visit(self, result: list[Path], walker: Walker, verdict: Verdict) -> list[Path]:
        result.append(walker.path())
        return result

    def combine(self, earlier: list[Path], later: list[Path]) -> list[Path]:
        earlier += later
        return earlier

    def is_full(self, result: list[Path]) -> bool:
        return len(result) >= self.batch

    def to_plain(self, result: list[Path], hooks: Hooks) -> Any:
        """Integers stand as they are. Any other choice is saved as its index."""
        if {type(choice) for path in result for choice in path} <= {int}:
            return ["paths", [list(path) for path in result]]
        return ["trails", [hooks.trail(path) for path in result]]

    def from_plain(self, saved: Any, hooks: Hooks) -> list[Path]:
        form, lists = saved
        return list(map(tuple, lists)) if form == "paths" else hooks.paths(lists)

    def describe(self, result: list[Path]) -> str:
        return f"the path {reprlib.repr(result[0])}" if result else "no solution"


class Pick(Collect):
    """The paths of the solutions with certain ranks. It counts as it goes, so it has one worker."""

    def aim(self, ranks: list[int]) -> None:
        self.seen, self.wanted = 0, ranks[::-1]

    def visit(self, result: list[Path], walker: Walker, verdict: Verdict) -> list[Path]:
        if self.wanted[-1] == self.seen:
            self.wanted.pop()
            result.append(walker.path())
        self.seen += 1
        return result

    def is_full(self, result: list[Path]) -> bool:
        return not self.wanted


class Tally(Fold[dict[Any, int]]):
    question, needs, uses = "tally", ("cost",), ("cost", "weight")

    def describe(self, result: dict[Any, int]) -> str:
        return f"{sum(result.values()):,} solutions with {len(result):,} different costs"

    def empty(self) -> dict[Any, int]:
        return {}

    def visit(self, result: dict[Any, int], walker: Walker, verdict: Verdict) -> dict[Any, int]:
        cost = walker.hooks.statistic(walker.state)
        result[cost] = result.get(cost, 0) + walker.hooks.weight(walker.state)
        return result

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

    question, sees_every_node = "profile", True

    def describe(self, result: dict[int, tuple[int, int]]) -> str:
        return f"{sum(solutions for _, solutions in result.values()):,} solutions"

    def empty(self) -> dict[int, tuple[int, int]]:
        return {}

    def visit(
        self, result: dict[int, tuple[int, int]], walker: Walker, verdict: Verdict
    ) -> dict[int, tuple[int, int]]:
        if verdict is Verdict.REJECTED:
            return result
        weight = walker.hooks.weight(walker.state) if verdict is Verdict.SOLUTION else 0
        return self.combine(result, {walker.depth: (1, weight)})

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


Incumbent = tuple[Any, tuple[int, ...]]
"""A solution's cost and trail. The least of these is the first of least cost."""


class Best(Fold[Incumbent | None]):
    """Branch and bound. Slices share the incumbent, and ties go by position, never by timing."""

    needs_paths = replays = True
    question, needs, uses = "best", ("cost",), ("cost", "bound")
    AUDITED = 200

    def __init__(self) -> None:
        self.incumbent: Incumbent | None = None
        self._offers = 0

    @property
    def audits_each(self) -> bool:
        """Whether each better solution is checked against `bound`, or only the last of a slice."""
        return self._offers < self.AUDITED

    def empty(self) -> Incumbent | None:
        return None

    def pruner(self, walker: Walker) -> Callable[[State], bool] | None:
        def cannot_win(state: State) -> bool:
            bound, incumbent = walker.hooks.measure("bound", state), self.incumbent
            if incumbent is None or bound < incumbent[0]:
                return False
            return bool(bound > incumbent[0] or walker.trail(is_pushed=False) >= incumbent[1])

        return cannot_win if "bound" in walker.hooks.defined else None

    def visit(self, result: Incumbent | None, walker: Walker, verdict: Verdict) -> Incumbent | None:
        cost, incumbent = walker.hooks.measure("cost", walker.state), self.incumbent
        if incumbent and (cost > incumbent[0] or (cost, walker.trail()) > incumbent):
            return result
        return self.combine(result, self.offer(walker.hooks, walker.trail()))

    def news(self) -> Incumbent | None:
        return self.incumbent

    def to_plain(self, result: Incumbent | None, hooks: Hooks) -> Any:
        """A cost may be any object, so it is worked out again from the trail."""
        return result and [list(result[1])]

    def from_plain(self, saved: Any, hooks: Hooks) -> Incumbent | None:
        return (hooks.audited_cost(saved[0]), tuple(saved[0])) if saved else None

    def describe(self, result: Incumbent | None) -> str:
        return f"a solution of cost {result[0]}" if result else "no solution"

    def offer(self, hooks: Hooks, trail: tuple[int, ...]) -> Incumbent:
        found = hooks.audited_cost(trail), trail
        self._offers += 1
        self.learn(found)
        return found

    def learn(self, result: Incumbent | None) -> None:
        # Two workers may race here. The loser's solution is still in its slice's result.
        self.incumbent = self.combine(self.incumbent, result)

    def combine(self, earlier: Incumbent | None, later: Incumbent | None) -> Incumbent | None:
        return min(filter(None, (earlier, later)), default=None)
