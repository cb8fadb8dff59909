"""A problem's hooks as the interpreter calls them, with their results checked."""

import ast
import inspect
import math
import operator
import reprlib
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from numbers import Integral
from typing import Any

from tremaux.compiler.frontend import source
from tremaux.compiler.refusal import Unsupported
from tremaux.errors import Breach, DepthError, InputError, ProblemError
from tremaux.problem import (
    GRAPH_HOOKS,
    HOOKS,
    Choice,
    Path,
    Problem,
    State,
    Wrapper,
    defines,
    require,
    unwrapped,
)
from tremaux.search.roots import Roots
from tremaux.support.inspection import are_alike, compares_by_value, copied, is_hashable
from tremaux.support.origins import file_of, is_own

PATH_DEPTH = 10_000  # the path form copies its tuple at each step, so its memory is quadratic
STATE_DEPTH = 2_000_000
MAX_CANDIDATES = 100_000_000
_VAST = 2**62  # `len` may fail on a wider range


class Hooks:
    """`reject` and `undo` are None where the problem leaves them out. It calls `start`, once.

    With `sorts_sets`, candidates that are a set of integers are taken in ascending order, which
    compiled code can do too. That is for questions whose answer does not depend on the order.
    """

    def __init__(
        self, problem: Problem, max_depth: int | None = None, sorts_sets: bool = False
    ) -> None:
        require(problem, "candidates")
        self.problem, self.kind = problem, type(unwrapped(problem))
        self.name = self.kind.__name__
        self.defined = frozenset(hook for hook in HOOKS | GRAPH_HOOKS if defines(problem, hook))
        self.check_signatures(HOOKS)
        self.ceiling: Any = None
        """For `best` with `merge`: the fold that holds its upper bound."""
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
        is_built_in = is_own(file_of(self.kind) or "")
        self.is_trusted = is_built_in and not self.defined & vars(problem).keys()
        """Whether these are Tremaux's own hooks, which may be replayed with no proof or check."""
        self.only_step_writes = self.is_trusted
        """Whether no other hook can change a state, so that a replay may skip them."""
        self.lock = threading.RLock()
        """Held while hooks that may change `self` run, and while `self` is copied for a kernel."""
        self.is_live = False
        """Whether they are running on the first root, with no proof yet."""
        self.is_claimed = False
        """Whether the user has claimed that they may be replayed, as by asking for workers."""
        self.keys_hold_resources = True
        """Whether states with one `merge_key` are kept apart by their `resources`."""
        self.roots = Roots(problem)
        self._check_root(root := self.roots.first)
        fields = root if isinstance(root, tuple) else [root]
        self.has_plain_integers = not self.is_path_form and all(isinstance(f, int) for f in fields)

    def root(self) -> State:
        return self.roots.fresh()

    def candidates(self, state: State) -> Sequence[Choice]:
        return self.listed(self.problem.candidates(state))

    def listed(self, choices: Any) -> Sequence[Choice]:
        """What `candidates` returned, as a sequence that no hook can change."""
        kind = type(choices)
        if kind is range and -_VAST < choices.stop - choices.start < _VAST:
            return choices  # type: ignore[no-any-return]
        if kind is list or kind is tuple:
            return tuple(choices)
        is_sorted = kind in (set, frozenset) and self.sorts_sets and not self.is_live
        if is_sorted and all(isinstance(choice, Integral) for choice in choices):
            return tuple(sorted(choices))
        try:
            some = islice(choices, MAX_CANDIDATES)
        except TypeError:
            if isinstance(choices, Iterable):
                raise
            advice = "bits(mask)" if isinstance(choices, int) else "[] where there are none"
            raise self.error(
                "candidates", f"returned {choices!r}. Return an iterable of choices: {advice}."
            ) from None
        if len(listed := tuple(some)) == MAX_CANDIDATES:
            raise self.error("candidates", f"gave {MAX_CANDIDATES:,} choices. It must be finite.")
        return listed

    def step(self, state: State, choice: Choice) -> State:
        child = self.problem.step(state, choice)
        if child is None:
            raise self.no_child()
        return child

    def first_step(self, state: State, choice: Choice) -> State:
        """`step`, which must not hand back its own state, changed, unless there is an `undo`."""
        before = state if self.undo or self.is_trusted else copied(state, twins={})
        child = self.step(state, choice)
        if child is state and not are_alike(state, before):
            raise self.error(
                "step",
                "changed its state in place. Write `def undo(self, state, choice):` to reverse "
                "the change, or change a copy and return that.",
            )
        return child

    def verdict(self, hook: str, test: Callable[[State], Any], state: State) -> bool:
        """Refuse a test whose result is always true, such as a generator that lacks its `all`."""
        verdict = test(state)
        if isinstance(verdict, Iterator) or callable(verdict):
            raise self.error(hook, f"returned a {type(verdict).__name__}. Return True or False.")
        if verdict is None and hook == "is_solution":
            self._require_a_result(hook)
        return bool(verdict)

    def weight(self, state: State) -> int:
        weight = self.problem.weight(state)
        try:
            return operator.index(weight)
        except TypeError:
            raise self.error("weight", f"returned {weight!r}. Return a whole number.") from None

    def measure(self, hook: str, state: State) -> Any:
        """The result of `cost` or `bound`, which can be put in order."""
        value = getattr(self.problem, hook)(state)
        try:
            is_ordered = bool(value <= value)
        except (TypeError, ValueError):
            is_ordered = False
        if not is_ordered:
            raise self.error(hook, f"returned {value!r}. Return a number, or a tuple of numbers.")
        return value

    def statistic(self, cost: Any) -> Any:
        """A result of `cost`, which can be a key."""
        if cost is None:
            self._require_a_result("cost")
        if not is_hashable(cost) or cost != cost:
            raise self.error("cost", f"returned {cost!r}. Return a number, a string or a tuple.")
        return cost

    def hashable(self, state: State) -> State:
        if not is_hashable(state) or not compares_by_value(state):
            raise ProblemError(
                f"merge, shortest and layers need a hashable state, and {self.name} has "
                f"{reprlib.repr(state)}. Use tuples for lists, frozensets for sets, and a "
                "NamedTuple or a frozen dataclass for an object."
            )
        return state

    def key(self, hook: str, value: Any) -> Any:
        """A result of `merge_key` or `resources`."""
        if value is None:
            self._require_a_result(hook)
        if not is_hashable(value) or not compares_by_value(value):
            raise self.error(hook, f"returned {reprlib.repr(value)}. Return numbers, or a tuple.")
        return value

    def check_bounds(self, bounds: Mapping[int, Any], path: Path, cost: Any) -> None:
        """`bounds` are those of some states on the way to a solution, each under its depth."""
        for depth, bound in () if isinstance(self.problem, Wrapper) else bounds.items():
            is_float = isinstance(bound, float) or isinstance(cost, float)
            is_close = is_float and math.isclose(bound, cost, abs_tol=1e-12)
            if depth < len(path) and bound > cost and not is_close:
                raise self.error(
                    "bound",
                    f"gave {bound!r} after the choices {path[:depth]}, but the solution {path} "
                    f"below it costs only {cost!r}. A bound must never exceed a cost below it, "
                    "or the best solution may be cut off.",
                )

    def depths(self) -> Iterator[int]:
        """0, 1, 2 and so on, and a `DepthError` past `max_depth`."""
        yield from range(self.max_depth + 1)
        raise DepthError.at(self.max_depth)

    def where(self, hook: str) -> str:
        """The file and line of `hook`."""
        code = getattr(getattr(self.problem, hook), "__code__", None)
        return f"{code.co_filename}:{code.co_firstlineno}" if code else f"{self.name}.{hook}"

    @property
    def where_traces_begin(self) -> str:
        """The hook to look at first after a `Breach`."""
        return self.where("undo" if self.undo else "candidates" if self.is_path_form else "step")

    def error(self, hook: str, complaint: str) -> ProblemError:
        return ProblemError(f"{self.name}.{hook} {complaint}")

    def no_child(self) -> ProblemError:
        return self.error(
            "step", "returned None. Return the child state, even if it was changed in place."
        )

    def breach(self, cause: str, is_in_state: bool = True) -> Breach:
        return Breach.of(self.name, cause, is_in_state)

    def unrepeatable(self) -> Breach:
        return self.breach(
            "`candidates` gave other choices when it met the same state again. Do not shuffle "
            "them, and return sorted(...) in place of a set of strings"
        )

    def left_a_trace(self, detail: str = "") -> Breach:
        if self.undo:
            return self.breach(
                f"`undo` does not leave the state as `step` found it{detail}. Reverse every "
                "change, order included"
            )
        return self.breach(
            f"a hook changes a state that other nodes share{detail}. Change a copy, or write `undo`"
        )

    def _check_root(self, root: State) -> None:
        if root is None:
            raise self.error("start", "returned None. End it with `return` and the root state.")
        if self.is_path_form and not isinstance(root, tuple):
            raise self.error(
                "start",
                "makes a state of its own, so write `def step(self, state, choice):` too, "
                "and return the child state.",
            )

    def _require_a_result(self, hook: str) -> None:
        """Refuse a hook that works something out, and has no `return` to give it."""
        with suppress(Unsupported, AttributeError):
            node = source.definition(getattr(self.problem, hook).__func__)
            kinds = set(map(type, source.own_nodes(node)))
            if isinstance(node, ast.FunctionDef) and ast.Name in kinds and ast.Return not in kinds:
                raise self.error(hook, "has no `return`, so it always gives None.")

    def check_signatures(self, hooks: Mapping[str, tuple[str, ...]]) -> None:
        for hook, parameters in hooks.items():
            if hook not in self.defined:
                continue
            method: Any = getattr(self.problem, hook)
            if not callable(method):
                raise self.error(hook, "is data, but that is the name of a hook. Rename it.")
            try:
                inspect.signature(method).bind(*parameters)
            except (TypeError, ValueError):
                signature = ", ".join(("self", *parameters))
                raise self.error(hook, f"must be a method: `def {hook}({signature}):`") from None
