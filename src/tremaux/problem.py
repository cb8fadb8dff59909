"""The contract between a search and the engines: `Problem`, `bits` and `Solution`."""

import functools
import inspect
import operator
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from tremaux.errors import ProblemError
from tremaux.support.inspection import fresh_root

State = Any
Choice = Any
Path = tuple[Choice, ...]

HOOKS = {
    "start": (),
    "step": ("state", "choice"),
    "undo": ("state", "choice"),
    **dict.fromkeys(["candidates", "is_solution", "reject", "weight", "cost", "bound"], ("state",)),
}
"""The hooks that a search calls, with their parameters."""
GRAPH_HOOKS = {
    "step_cost": ("state", "choice"),
    **dict.fromkeys(["heuristic", "merge_key", "resources"], ("state",)),
}
"""Those that only questions about distinct states call. `Problem` has no defaults by these names,
so a problem that is never asked such a question may use them for anything."""


class Problem:
    """A search tree, described by hooks. Only `candidates` and `is_solution` are required.

    Without `start` and `step`, the state is the path: the tuple of the choices made so far.

    >>> import tremaux
    >>> class Derangements(Problem):
    ...     def __init__(self, n):
    ...         self.n = n
    ...     def candidates(self, path):
    ...         return [v for v in range(self.n) if v != len(path) and v not in path]
    ...     def is_solution(self, path):
    ...         return len(path) == self.n
    >>> tremaux.count(Derangements(5))
    44
    """

    extend_solutions: ClassVar[bool] = False
    """Whether the search goes on below a solution."""

    def candidates(self, state: State, /) -> Iterable[Choice]:
        """The choices at `state`. They are read in full before the first `step`."""
        raise missing_hook(self, "candidates")

    def is_solution(self, state: State, /) -> bool:
        """Whether `state` is a solution."""
        raise missing_hook(self, "is_solution")

    def start(self) -> State:
        """The root state."""
        return ()

    def step(self, state: State, choice: Choice, /) -> State:
        """The child that `choice` leads to."""
        return state + (choice,)  # noqa: RUF005 (a state that is no tuple must fail here)

    def undo(self, state: State, choice: Choice, /) -> None:
        """Reverse what `step(state, choice)` changed in place."""

    def reject(self, state: State, /) -> bool:
        """Whether to drop `state` and all below it. Asked before `is_solution`."""
        return False

    def weight(self, state: State, /) -> int:
        """How many solutions this one stands for, by symmetry."""
        return 1

    def cost(self, state: State, /) -> Any:
        """The cost of a solution: what `best` minimises and `tally` counts by."""
        raise missing_hook(self, "cost")

    def bound(self, state: State, /) -> Any:
        """A lower bound on the cost of every solution below `state`."""
        raise missing_hook(self, "bound")

    def draw(self, state: State, /) -> str:
        """`state` as text or SVG."""
        return repr(state)

    def draw_solution(self, solution: "Solution", /) -> str:
        """A solution as text or SVG, for `--picture` and notebooks. It can use the path."""
        return self.draw(solution.state)


class Wrapper(Problem):
    """One of Tremaux's own problems that calls a user's, and so is no more trusted than that."""

    inner: Any


def unwrapped(problem: Problem) -> Problem:
    return problem.inner if isinstance(problem, Wrapper) else problem


_PURPOSES = {
    "candidates": "the choices that can be made at `state`",
    "is_solution": "True if `state` is a solution",
    "cost": "the cost of the solution `state`",
    "bound": "a lower bound on the cost of the solutions below `state`",
}


def missing_hook(problem: Problem, hook: str) -> ProblemError:
    return ProblemError(
        f"{type(problem).__name__} has no `{hook}` hook. "
        f"Write `def {hook}(self, state):` and return {_PURPOSES[hook]}."
    )


def defines(problem: Problem, hook: str) -> bool:
    """Whether `problem` replaces the default of `hook`."""
    if hook in GRAPH_HOOKS:
        return callable(inspect.getattr_static(problem, hook, None))
    member = getattr(problem, hook)
    if hook in ("cost", "bound") and not callable(member):
        return False  # a table by that name; a question that needs the hook will say so
    return getattr(member, "__func__", None) is not getattr(Problem, hook)


def require(problem: Problem, *hooks: str) -> None:
    """Raise `ProblemError` unless `problem` is a `Problem` that defines all of `hooks`."""
    if isinstance(problem, type):
        raise ProblemError(f"pass an instance, not the class: {problem.__name__}(...)")
    if not isinstance(problem, Problem):
        name = type(problem).__name__
        raise ProblemError(f"{name} is not a problem. Write `class {name}(tremaux.Problem):`.")
    for hook in hooks:
        if not defines(problem, hook):
            raise missing_hook(problem, hook)


def bits(mask: int) -> list[int]:
    """The positions of the set bits of `mask`, lowest first. A negative mask is a `ValueError`.

    >>> bits(0b10110)
    [1, 2, 4]
    """
    mask = operator.index(mask)
    if mask < 0:
        raise ValueError(f"bits({mask}): a negative mask has no end; write `full & ~taken`")
    positions = []
    while mask:
        lowest = mask & -mask
        positions.append(lowest.bit_length() - 1)
        mask ^= lowest
    return positions


class Solution:
    """A solution: its `path` of choices, and its own copy of the `state` that they lead to."""

    __slots__ = ("_cost", "_rebuild", "_state", "path", "problem")
    _state: State
    _cost: Any

    def __init__(
        self, problem: Problem, path: Path, rebuild: Callable[[Path], State] | None = None
    ) -> None:
        self.problem, self.path, self._rebuild = problem, path, rebuild

    @classmethod
    def at(cls, problem: Problem, path: Path, state: State) -> "Solution":
        """One whose state is known already."""
        solution = cls(problem, path)
        solution._state = state
        return solution

    def costing(self, cost: Any) -> "Solution":
        """This solution, now that its cost is known."""
        self._cost = cost
        return self

    @property
    def state(self) -> State:
        """Rebuilt from the path when first read, so a solution costs little until then."""
        if not hasattr(self, "_state"):
            self._state = (self._rebuild or self._stepped)(self.path)
        return self._state

    def _stepped(self, path: Path) -> State:
        state = fresh_root(self.problem.start)
        if not defines(self.problem, "step"):
            return state + path
        return functools.reduce(self.problem.step, path, state)

    @property
    def cost(self) -> Any:
        return self._cost if hasattr(self, "_cost") else self.problem.cost(self.state)

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        known = {name: getattr(self, name) for name in self.__slots__ if hasattr(self, name)}
        return None, {**known, "_state": self.state, "_rebuild": None}

    def draw(self) -> str:
        """The state as the problem draws it: text or SVG."""
        return self.problem.draw(self.state)

    def _repr_svg_(self) -> str | None:
        """How a notebook shows it, if the problem draws its states."""
        from tremaux.drawing import as_picture

        is_drawn = defines(self.problem, "draw") or defines(self.problem, "draw_solution")
        return as_picture(self.problem.draw_solution(self)) if is_drawn else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Solution) and self.path == other.path

    def __hash__(self) -> int:
        return hash(self.path)

    def __repr__(self) -> str:
        return f"Solution(path={self.path!r})"
