"""A problem's hooks as the interpreter calls them, with their contract checked."""

import ast
import copy
import inspect
import math
import operator
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

from tremaux.compiler import source
from tremaux.compiler.refusal import Unsupported
from tremaux.engines.tasks import Subtrees
from tremaux.errors import DepthError, InputError, ProblemError
from tremaux.problem import Choice, Path, Problem, State, defines, require
from tremaux.states import compares_by_value, fresh_root, is_hashable, mutable_parts, snapshot

PATH_DEPTH = 10_000  # the path form copies its tuple at each step, so its memory is quadratic
STATE_DEPTH = 2_000_000
MAX_CANDIDATES = 100_000_000

_PARAMETERS = {
    "start": (),
    "step": ("state", "choice"),
    "undo": ("state", "choice"),
    **dict.fromkeys(["candidates", "is_solution", "reject", "weight", "cost", "bound"], ("state",)),
}


class Hooks:
    """`reject` and `undo` are None where the problem leaves them out.

    With `sorts_sets`, candidates that are a set of integers are taken in ascending order, which
    compiled code can do too. That is for questions whose answer does not depend on the order.
    """

    def __init__(
        self, problem: Problem, max_depth: int | None = None, sorts_sets: bool = False
    ) -> None:
        require(problem, "candidates")
        self.problem, self.name = problem, type(problem).__name__
        self.defined = frozenset(hook for hook in _PARAMETERS if defines(problem, hook))
        self._check_signatures()
        self.sorts_sets = sorts_sets
        self.is_solution = problem.is_solution
        self.reject = problem.reject if "reject" in self.defined else None
        self.undo = problem.undo if "undo" in self.defined else None
        self.extend_solutions = bool(problem.extend_solutions)
        self.is_path_form = "step" not in self.defined
        if max_depth is None:
            max_depth = PATH_DEPTH if self.is_path_form else STATE_DEPTH
        if not isinstance(max_depth, int) or max_depth < 0:
            raise InputError(f"max_depth must be a whole number, 0 or more, not {max_depth!r}")
        self.max_depth = max_depth
        root = self.root()
        if root is None:
            raise self._error("start", "returned None. End it with `return` and the root state.")
        if self.is_path_form and not isinstance(root, tuple):
            raise self._error(
                "start",
                "makes a state of its own, so write `def step(self, state, choice):` too, "
                "and return the child state.",
            )
        fields = root if isinstance(root, tuple) else [root]
        self.has_plain_integers = not self.is_path_form and all(isinstance(f, int) for f in fields)
        may_change = not self.is_path_form and any(True for _ in mutable_parts(root))
        self.step = self._watched_step if may_change and not self.undo else self._step

    def root(self) -> State:
        return fresh_root(self.problem.start)

    def origin(self, task: Subtrees) -> State:
        if task.origin is None:
            return self.root()
        return copy.deepcopy(task.origin) if self.undo else task.origin

    def candidates(self, state: State) -> Sequence[Choice]:
        choices = self.problem.candidates(state)
        if type(choices) is list or type(choices) is tuple:
            return tuple(choices)
        if type(choices) is range and not choices[2**62 :]:
            return choices
        if (
            self.sorts_sets
            and type(choices) in (set, frozenset)
            and all(isinstance(c, Integral) for c in choices)
        ):
            return sorted(choices)
        if not isinstance(choices, Iterable):
            advice = "bits(mask)" if isinstance(choices, int) else "[] where there are none"
            raise self._error(
                "candidates", f"returned {choices!r}. Return an iterable of choices: {advice}."
            )
        listed = [choice for choice, _ in zip(choices, range(MAX_CANDIDATES), strict=False)]
        if len(listed) == MAX_CANDIDATES:
            raise self._error("candidates", f"gave {MAX_CANDIDATES:,} choices. It must be finite.")
        return listed

    def weight(self, state: State) -> int:
        weight = self.problem.weight(state)
        try:
            return operator.index(weight)
        except TypeError:
            raise self._error("weight", f"returned {weight!r}. Return a whole number.") from None

    def measure(self, hook: str, state: State) -> Any:
        """The result of `cost` or `bound`, which can be put in order."""
        value = getattr(self.problem, hook)(state)
        try:
            is_ordered = bool(value <= value)
        except (TypeError, ValueError):
            is_ordered = False
        if not is_ordered:
            raise self._error(hook, f"returned {value!r}. Return a number, or a tuple of numbers.")
        return value

    def statistic(self, state: State) -> Any:
        """The result of `cost`, which can be a key."""
        cost = self.problem.cost(state)
        if cost is None:
            self._require_a_result("cost")
        if not is_hashable(cost) or cost != cost:
            raise self._error("cost", f"returned {cost!r}. Return a number, a string or a tuple.")
        return cost

    def hashable(self, state: State) -> State:
        if not is_hashable(state) or not compares_by_value(state):
            raise ProblemError(
                f"merge, shortest and layers need a hashable state, and {self.name} has "
                f"{reprlib.repr(state)}. Use tuples for lists, frozensets for sets, and a "
                "NamedTuple or a frozen dataclass for an object."
            )
        return state

    def state_at(self, trail: Sequence[int]) -> State:
        state = self.root()
        for index in trail:
            state = self.step(state, self.candidates(state)[index])
        return state

    def audited_cost(self, trail: Sequence[int]) -> Any:
        """The cost of the solution at `trail`, checked against each `bound` on the way to it."""
        state, bounds = self.root(), []
        for index in trail:
            if "bound" in self.defined:
                bounds.append(self.measure("bound", state))
            choices = self.candidates(state)
            if index >= len(choices):
                raise self.unrepeatable()
            state = self.step(state, choices[index])
        cost = self.measure("cost", state)
        for depth, bound in enumerate(bounds):
            is_float = isinstance(bound, float) or isinstance(cost, float)
            if bound > cost and not (is_float and math.isclose(bound, cost, abs_tol=1e-12)):
                (path,) = self.paths([trail])
                raise self._error(
                    "bound",
                    f"gave {bound!r} after the choices {path[:depth]}, but the solution {path} "
                    f"below it costs only {cost!r}. A bound must never exceed a cost below it, "
                    "or the best solution may be cut off.",
                )
        return cost

    def depths(self) -> Iterator[int]:
        """0, 1, 2 and so on, and a `DepthError` past `max_depth`."""
        yield from range(self.max_depth + 1)
        raise DepthError.at(self.max_depth)

    def check_verdicts(self) -> None:
        """Refuse a test whose result is always true, such as a generator that lacks its `all`."""
        for hook in ("reject", "is_solution"):
            verdict = getattr(self.problem, hook)(self.root())
            if isinstance(verdict, Iterator) or callable(verdict):
                kind = type(verdict).__name__
                raise self._error(hook, f"returned a {kind}. Return True or False.")
            if verdict is None and hook == "is_solution":
                self._require_a_result(hook)
            if verdict:
                return

    def _require_a_result(self, hook: str) -> None:
        """Refuse a hook that works something out, and has no `return` to give it."""
        with suppress(Unsupported, AttributeError):
            node = source.definition(getattr(self.problem, hook).__func__)
            kinds = set(map(type, source.own_nodes(node)))
            if isinstance(node, ast.FunctionDef) and ast.Name in kinds and ast.Return not in kinds:
                raise self._error(hook, "has no `return`, so it always gives None.")

    def paths(self, trails: Iterable[Sequence[int]]) -> list[Path]:
        """The choices that each trail of candidate indices stands for.

        Neighbouring trails share their work, so this costs no more than walking to them.
        """
        paths: list[Path] = []
        path: list[Choice] = []
        states = [self.root()]
        options: list[Sequence[Choice]] = []
        previous: Sequence[int] = ()
        for trail in trails:
            shared = 0
            while shared < min(len(trail), len(previous)) and trail[shared] == previous[shared]:
                shared += 1
            while len(states) > shared + 1:
                states.pop()
                if self.undo:
                    self.undo(states[-1], path[len(states) - 1])
            del path[shared:], options[shared + 1 :]
            for depth in range(shared, len(trail)):
                if depth == len(states):
                    states.append(self.step(states[-1], path[-1]))
                if depth == len(options):
                    options.append(self.candidates(states[-1]))
                path.append(options[depth][trail[depth]])
            paths.append(tuple(path))
            previous = trail
        return paths

    def trail(self, path: Path) -> list[int]:
        """The inverse of `paths`."""
        state, trail = self.root(), []
        for choice in path:
            choices = self.candidates(state)
            same = (
                i for i, c in enumerate(choices) if c is choice or snapshot(c) == snapshot(choice)
            )
            trail.append(
                index if (index := next(same, None)) is not None else choices.index(choice)
            )
            state = self.step(state, choice)
        return trail

    def where(self, hook: str) -> str:
        """The file and line of `hook`."""
        code = getattr(getattr(self.problem, hook), "__code__", None)
        return f"{code.co_filename}:{code.co_firstlineno}" if code else f"{self.name}.{hook}"

    def unrepeatable(self) -> ProblemError:
        return self._error(
            "candidates",
            "gave other choices when it met the same state again. It must depend on the state "
            "alone: not on chance, nor on anything that a hook changes on `self`. `undo` must "
            "reverse all that `step` changes, order included. If it loops over a set of strings, "
            "whose order differs in each process, sort that.",
        )

    def read_through_self(self) -> ProblemError:
        return self._error(
            "start",
            "returns data that is also on `self`, and a hook reads it there. Each search changes "
            "a copy of its own, so read it from the state that the hook is given.",
        )

    def not_undone(self, before: Sequence[Choice], after: Sequence[Choice]) -> ProblemError:
        return self._error(
            "undo",
            f"does not reverse `step`. A state had the candidates {reprlib.repr(list(before))}, "
            f"and has {reprlib.repr(list(after))} after the choice {before[0]!r} was made and "
            "undone. Reverse every change that `step` makes in place.",
        )

    def _step(self, state: State, choice: Choice) -> State:
        child = self.problem.step(state, choice)
        if child is None:
            raise self._error(
                "step", "returned None. Return the child state, even if it was changed in place."
            )
        return child

    def _watched_step(self, state: State, choice: Choice) -> State:
        before = snapshot(state)
        child = self._step(state, choice)
        if snapshot(state) != before:
            raise self._error(
                "step",
                "changed its state in place. Write `def undo(self, state, choice):` to reverse "
                "the change, or change a copy and return that.",
            )
        return child

    def _check_signatures(self) -> None:
        for hook, parameters in _PARAMETERS.items():
            if hook not in self.defined:
                continue
            method: Any = getattr(self.problem, hook)
            if not callable(method):
                raise self._error(hook, "is data, but that is the name of a hook. Rename it.")
            try:
                inspect.signature(method).bind(*parameters)
            except (TypeError, ValueError):
                signature = ", ".join(("self", *parameters))
                raise self._error(hook, f"must be a method: `def {hook}({signature}):`") from None

    def _error(self, hook: str, complaint: str) -> ProblemError:
        return ProblemError(f"{self.name}.{hook} {complaint}")
