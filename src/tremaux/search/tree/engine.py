"""What a walk asks of an engine, and the Python engine's answer to it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from tremaux.problem import State
from tremaux.running.job import Slice
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.surroundings import Watch
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.folds import Fold
from tremaux.search.tree.python import Walker
from tremaux.search.tree.witness import digests_of_path
from tremaux.support.background import POLL


class Task(Protocol):
    """`Subtrees`, or a `Block` of them that the vector engine left."""

    @property
    def height(self) -> int:
        """How many steps must be replayed before work on it can begin."""

    def split(self, near_front: bool) -> Sequence["Task"]: ...

    def peel(self, hooks: Hooks) -> tuple[Subtrees, Sequence["Task"]]:
        """Some of the task in the form that every engine takes, and the rest."""


Outcome = Slice[Task, Any]

LONGEST_STRETCH = 1.0  # seconds that a slice may last, so that checking it is a small part


class Doubted(Exception):
    """A compiled engine cannot vouch for the next node. Nothing was done."""

    def __init__(self, too_narrow: bool, reason: str = "") -> None:
        self.too_narrow, self.reason = too_narrow, reason


class Engine(ABC):
    """Runs slices of one fold over one problem."""

    name: str
    bits = 0
    """The widest integer that it holds, if there is a limit."""
    only_step_writes = inspects_defaults = False
    """What its compiler found out: see `Hooks` and `Inputs`."""
    reorders_sets = False
    """Whether the hooks change a set in place, and loop over it. No `undo` restores its order."""

    def __init__(self, hooks: Hooks, fold: Fold[Any]) -> None:
        self.hooks, self.fold = hooks, fold

    def takes(self, task: Task) -> bool:
        return isinstance(task, Subtrees)

    @abstractmethod
    def run(self, task: Any, budget: float) -> Outcome:
        """Visit at least one node, and go on for about `budget` seconds. Raises `Doubted`."""

    def hurry(self) -> None:  # noqa: B027 (optional)
        """As `Job.hurry`."""

    def release(self) -> None:  # noqa: B027 (optional)
        """Free the memory that slices have used. It can still run more."""


class PythonEngine(Engine):
    """It may run code that no compiler has seen. So once it is given a `watch`, it checks after
    each slice that the hooks have left no trace, in the state or around it."""

    name = "python"

    def __init__(self, hooks: Hooks, fold: Fold[Any]) -> None:
        super().__init__(hooks, fold)
        self.watch: Watch | None = None
        self.has_left_a_change = False
        """Whether it was the hooks, and not the caller, that changed what `watch` holds."""
        self.before_slice: Callable[[], object] = lambda: None
        self.notes_examples = False
        """Whether each slice tells one of its solutions, for a checkpoint's witness."""
        self._example: list[int] | None = None
        self._check_seconds = 0.0
        self._paused: tuple[Subtrees, Walker] | None = None
        """The last walk, so that a deep one need not be replayed for every slice."""

    def run(self, task: Subtrees, budget: float) -> Outcome:
        if not self.hooks.lock.acquire(timeout=POLL):
            return Slice(self.fold.empty(), [task])
        try:
            self.before_slice()
            walker, self._paused = self._walker_of(task), None
            if budget:  # allow for a deep stack, and for the checks
                budget += min(task.height * 3e-7, 0.1)
                budget = max(budget, min(20 * self._check_seconds, LONGEST_STRETCH))
            outcome = run_walker(walker, self.fold, budget)
            if walker.is_at_solution and not outcome.error:
                outcome.error = run_walker(walker, self.fold, 0.0).error
            position = walker.position() if walker.stack else None
            if position and not position.is_empty:
                outcome.rest, self._paused = [position], (position, walker)
            if self.watch:
                self._check(self.watch, walker, position)
            outcome.example, self._example = self._example, None
            return outcome
        finally:
            self.hooks.lock.release()

    def _walker_of(self, task: Subtrees) -> Walker:
        if self._paused and self._paused[0] is task:
            return self._paused[1]
        walker = self.fold.walker(self.hooks, task)
        if self.notes_examples and task.origin is None:
            self._note_an_example(walker)
        return walker

    def _note_an_example(self, walker: Walker) -> None:
        found, keep, is_wanted = walker.found, walker.keep, False

        def is_kept(state: State, depth: int) -> bool:
            nonlocal is_wanted
            if not found:
                walker.result += 1
            is_wanted = bool(found and found(state, depth))
            return is_wanted or self._example is None

        def note(state: State) -> Any:
            if self._example is None:
                self._example = digests_of_path(walker.path())
            return is_wanted and keep(state)

        walker.found, walker.keep = is_kept, note

    def _check(self, watch: Watch, walker: Walker, position: Subtrees | None) -> None:
        began = time.perf_counter()
        if name := watch.change():
            self.has_left_a_change = True
            cause = f"`{name}` was changed during the search. Keep what changes in the state"
            raise self.hooks.breach(cause, is_in_state=False)
        if position:
            replay.check(self.hooks, position, walker.frames())
        self._check_seconds = time.perf_counter() - began


def run_walker(walker: Walker, fold: Fold[Any], budget: float) -> Outcome:
    """An error waits its turn in the outcome, so that earlier solutions are still delivered."""
    before, error = walker.nodes, None
    try:
        walker.run_until(0.0)  # the clock starts after the replay
        deadline = time.perf_counter() + budget
        while budget and not (walker.is_finished or walker.is_at_solution):
            walker.run_until(deadline)
            if time.perf_counter() >= deadline:
                break
    except Exception as raised:
        error = raised
    result, walker.result = walker.result, fold.empty()
    return Slice(result, [], walker.nodes - before, error)
