"""A walk over hooks of which nothing is known yet: the default for a user's problem.

It begins as the plain recursion, unbroken, on the user's own instance and root. It is cut into
tasks only once the hooks have compiled, which proves that they write to nothing but states. From
then on the engines check that each node's changes are taken back. The recursion stays paused
meanwhile, so that after a `Breach` it can still finish the search.
"""

import copy
import enum
import math
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import is_
from typing import Any

from tremaux.errors import Breach, MemoryLimit, ProblemError
from tremaux.problem import Solution
from tremaux.running.job import Result, Slice
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.chooser import engine_named
from tremaux.search.tree.engine import Doubted, Engine, Outcome, PythonEngine, Task, run_walker
from tremaux.search.tree.folds import Capture, Fold
from tremaux.search.tree.walk import STINT, Walk
from tremaux.support.background import POLL, awaited, check_cancelled
from tremaux.support.inspection import attributes

WHOLE = Subtrees(pace=-1)
"""The task of an unbroken walk. Its place is kept in the job, so it cannot be cut or moved."""
MOST_REBINDS = 3
CALM = 0.2  # seconds
QUICK = 0.001  # seconds; a check that takes longer is not made for every batch of solutions
_SPARE_KEY = "<spare>"


class Plan(enum.Enum):
    HOPEFUL = enum.auto()
    """The recursion runs, and hands over the rest once the hooks compile."""
    AFRESH = enum.auto()
    """Tasks from the root, where the recursion's own place could not be handed over."""
    COMPILED = enum.auto()
    """One unbroken compiled walk from the root, for hooks that leave traces in their states."""
    PLAIN = enum.auto()
    """The recursion runs to its end."""


class Recursion:
    """The specification's walk, and what it has found so far."""

    def __init__(self, hooks: Hooks, fold: Fold[Any], is_lazy: bool) -> None:
        hooks.roots.pin()
        self.hooks, self.fold, self.is_lazy = hooks, fold.unbroken(), is_lazy
        if is_lazy and isinstance(self.fold, Capture):
            self.fold.batch = 1
        self.walker = self.fold.walker(hooks, Subtrees(), hooks.roots.first)
        self.result = self.fold.empty()
        """All that it has found, unless that is a list of solutions, which are only counted."""
        self.listed = 0
        self.is_steered = False
        """Whether the caller has changed the problem between two solutions."""
        self._at_first = self._lately = attributes(hooks.problem)
        self._changed = -math.inf
        _give_own_keys(vars(hooks.problem))

    @property
    def can_be_repeated(self) -> bool:
        """Hooks that compile now may yet have set a flag, in a branch that they no longer take."""
        return _are_same(attributes(self.hooks.problem), self._at_first)

    @property
    def is_restless(self) -> bool:
        """Whether the hooks have lately assigned to `self`, so that a compile would be in vain."""
        now, before = attributes(self.hooks.problem), self._lately
        if not _are_same(now, before):
            self._lately, self._changed = now, time.monotonic()
        return time.monotonic() - self._changed < CALM

    def run(self, budget: float) -> Outcome:
        outcome = run_walker(self.walker, self.fold, budget)
        if self.fold.ordered:
            self.listed += len(outcome.result)
        else:
            self.result = self.fold.combine(self.result, outcome.result)
        return outcome

    def lazily(self, budget: float, limit: int | None) -> Iterator[Solution]:
        """Each solution while the walk stands at it, so that the caller sees `self` as it is."""
        walker, lock, names = self.walker, self.hooks.lock, vars(self.hooks.problem)
        deadline = time.perf_counter() + budget
        while not walker.is_finished and self.listed != limit and lock.acquire(timeout=POLL):
            try:
                walker.run_until(deadline)
            finally:
                lock.release()
            if walker.result:
                self.listed, before = self.listed + 1, names.copy()
                yield walker.result.pop()
                self.is_steered |= not _are_same(names, before)
            if time.perf_counter() >= deadline:
                return


def _give_own_keys(names: dict[str, Any]) -> None:
    """Once `vars` has been asked of an object, CPython reads its attributes at as little as half
    speed, until their dict stops sharing its keys with the class. `popitem` makes it stop."""
    names[_SPARE_KEY] = None
    names.update([names.popitem()])  # which may be one that another thread has just added
    names.pop(_SPARE_KEY, None)


def _are_same(now: dict[str, Any], before: dict[str, Any]) -> bool:
    return len(now) == len(before) and all(map(is_, now.values(), before.values()))


@dataclass
class _Attempt:
    """How far one run of a `CautiousWalk` has come."""

    plan: Plan
    to_skip: int = 0
    """Solutions that an earlier attempt has delivered."""
    least_bits: int = 0
    has_begun: bool = False
    rebinds: int = 0


class CautiousWalk(Walk[Result]):
    """After a `Breach`, call `recover` and run it again: it then takes the next `Plan`.

    With `is_lazy`, the recursion's solutions come as iterators, each to be read to its end. Unless
    it `may_continue`, tasks start again from the root, and not from where the recursion paused.
    """

    may_continue = True

    def __init__(
        self,
        hooks: Hooks,
        fold: Fold[Result],
        engine: str = "auto",
        in_order: bool = False,
        timeout: float | None = None,
        is_lazy: bool = False,
    ) -> None:
        self._blank, hooks.is_live = copy.copy(fold), True
        self.recursion = Recursion(hooks, fold, is_lazy)
        super().__init__(hooks, fold, engine, in_order, timeout)
        self._attempt = _Attempt(Plan.PLAIN if engine == "python" else Plan.HOPEFUL)
        self._compiled: Generator[Outcome, float, None] | None = None
        self._reported = 0
        self._next_look = 0.0
        if is_lazy:
            self.chooser.python.before_slice = partial(self._require_no_steering, is_last=True)
        self.is_cut = False

    @property
    def plan(self) -> Plan:
        return self._attempt.plan

    def tasks(self) -> list[Task]:
        return [Subtrees() if self.plan is Plan.AFRESH else WHOLE]

    def split(self, task: Task, near_front: bool | None = None) -> list[Task]:
        return [task] if task is WHOLE else super().split(task, near_front)

    @property
    def releases_gil(self) -> bool:
        return self.is_cut and super().releases_gil

    @property
    def wants_processes(self) -> bool:
        return False

    @property
    def can_replay(self) -> bool:
        return self.is_cut

    @property
    def _other_folds(self) -> list[Any]:
        return [self.recursion.fold]

    def size(self) -> float | None:
        """It takes trial calls, so it waits for the proof."""
        while self.plan is Plan.HOPEFUL and not self.is_cut:
            check_cancelled()
            time.sleep(POLL)
        return super().size() if self.is_cut else None

    def recover(self, breach: Breach, delivered: int = 0) -> None:
        hooks, recursion, before = self.hooks, self.recursion, self._attempt
        if watch := self.chooser.python.watch:
            watch.restore()
        if not (breach.is_in_state and recursion.can_be_repeated):
            plan = Plan.PLAIN
        elif before.plan is Plan.HOPEFUL and not self.is_cut and not delivered:
            plan = Plan.AFRESH
        else:
            plan = (
                Plan.COMPILED if self.may_continue and not hooks.roots.is_borrowed else Plan.PLAIN
            )
        if plan is Plan.PLAIN:
            self.chooser.held_back_by = f"{hooks.where_traces_begin}: {breach.cause}"
        skipped = delivered - recursion.listed if plan is Plan.PLAIN else delivered
        self._attempt = _Attempt(plan, skipped, before.least_bits)
        self.is_cut, hooks.is_live = plan is Plan.AFRESH, plan is Plan.PLAIN
        self.left_python = False

    def solutions(self, found: Iterable[Any]) -> Iterator[Solution]:
        if self.is_cut or self.plan is Plan.COMPILED:
            self._require_no_steering(is_last=not found)
        return super().solutions(found)

    def _require_no_steering(self, is_last: bool) -> None:
        """Compiled code runs ahead of the caller, on a copy of what the hooks read."""
        python, began = self.chooser.python, time.perf_counter()
        if not python.watch or not (is_last or began >= self._next_look):
            return
        with self.hooks.lock:
            name = not python.has_left_a_change and python.watch.change()
        if name:
            raise ProblemError(
                f"`{name}` was changed while the solutions of {self.hooks.name} were being read, "
                "and the compiled search had run ahead. Pass engine='python' to steer one."
            )
        self._next_look = began + 20 * (time.perf_counter() - began - QUICK)

    def close(self) -> None:
        super().close()
        if self._compiled:
            self._compiled.close()
            self._compiled = None

    def finish(self) -> None:
        """A root that `start` took from `self` is put back as it was, for the next question."""
        walker = self.recursion.walker
        if self.hooks.undo and not walker.is_finished and self.hooks.roots.is_borrowed:
            walker.unwind()

    def run(self, task: Task, budget: float) -> Outcome:
        if task is not WHOLE:
            return super().run(task, budget)
        outcome = self._run_compiled(budget) if self.plan is Plan.COMPILED else self._recur(budget)
        attempt = self._attempt
        if attempt.to_skip:
            skipped, outcome.result = (
                min(attempt.to_skip, len(outcome.result)),
                outcome.result[attempt.to_skip :],
            )
            attempt.to_skip -= skipped
        return outcome

    def _recur(self, budget: float) -> Outcome:
        chooser, recursion, attempt = self.chooser, self.recursion, self._attempt
        walker, began = recursion.walker, time.thread_time()
        if not attempt.has_begun:
            attempt.has_begun = True
            if walker.nodes:
                return Slice(self.combine(self.empty(), recursion.result), [WHOLE])
        if walker.is_finished:
            return Slice(self.empty(), [], self._new_nodes())
        if recursion.is_steered or attempt.rebinds > MOST_REBINDS:
            attempt.plan = Plan.PLAIN
        is_hopeful = attempt.plan is Plan.HOPEFUL
        may_compile = chooser.owes_a_reason or not recursion.is_restless
        engine = chooser.pick(may_compile) if is_hopeful else chooser.python
        if chooser.is_compiling:
            chooser.give_way()
            budget = min(budget, STINT)
        if not self.hooks.lock.acquire(timeout=POLL):
            return Slice(self.empty(), [WHOLE])
        try:
            if engine is not chooser.python:
                if walker.stack and not walker.is_at_solution:
                    return Slice(self.empty(), [self._handed_over(engine)], self._new_nodes())
                budget = 0.0
            if recursion.is_lazy and not attempt.to_skip:
                return Slice(self._timed(budget), [WHOLE], self._new_nodes())
            outcome = recursion.run(budget)
        finally:
            self.hooks.lock.release()
        chooser.record(chooser.python, outcome.nodes, time.thread_time() - began)
        outcome.nodes, outcome.rest = self._new_nodes(), [] if walker.is_finished else [WHOLE]
        return outcome

    def _timed(self, budget: float) -> Iterator[Solution]:
        walker, began = self.recursion.walker, time.thread_time()
        before = walker.nodes
        yield from self.recursion.lazily(budget, getattr(self.fold, "limit", None))
        self.chooser.record(self.chooser.python, walker.nodes - before, time.thread_time() - began)

    def _new_nodes(self) -> int:
        before, self._reported = self._reported, self.recursion.walker.nodes
        return self._reported - before

    def _handed_over(self, engine: Any) -> Task:
        """The rest of the recursion as a task. Raises `Breach` if a replay finds another place."""
        hooks, recursion, watch = self.hooks, self.recursion, engine.binding.watch
        watch.allows_defaults = False
        if watch.change():
            self._attempt.rebinds += 1
            self.chooser.forget()
            return WHOLE
        self.chooser.python.watch, watch.allows_defaults, hooks.is_live = watch, True, False
        self.learn_from(engine)
        is_deep = len(recursion.walker.stack) > hooks.roots.deepest_cut
        if not self.may_continue or (
            is_deep and recursion.can_be_repeated and not recursion.listed
        ):
            raise self.hooks.breach("it is quicker to start again")
        try:
            replay.check(hooks, position := recursion.walker.position(), recursion.walker.frames())
        except Exception as error:  # whatever went wrong, the recursion itself did not meet it
            raise self.hooks.breach(str(error), is_in_state=not watch.change()) from None
        if name := watch.change():
            raise self.hooks.breach(name, is_in_state=False)
        self.is_cut = True
        self.hear(recursion.fold.news())
        return position

    def _run_compiled(self, budget: float) -> Outcome:
        if self._compiled is None:
            self._compiled = self._compiled_slices()
            return next(self._compiled)
        try:
            return self._compiled.send(budget)
        except Doubted as doubt:
            raise self.hooks.breach("it has a doubt", is_in_state=doubt.too_narrow) from None
        except MemoryLimit as error:
            raise self.hooks.breach(str(error), is_in_state=False) from None

    def _compiled_slices(self) -> Generator[Outcome, float, None]:
        """Each slice's outcome, given its budget."""
        hooks, attempt, fold = self.hooks, self._attempt, self._blank.unbroken()
        yield Slice(self.empty(), [WHOLE])
        hooks.sorts_sets, root = False, replay.origin(hooks, Subtrees())
        hooks.first_step(root, hooks.candidates(root)[0])  # the commonest trace is a mistake
        compiling = awaited(partial(engine_named, "unbroken", hooks, fold, attempt.least_bits))
        try:
            while True:
                next(compiling)
                yield Slice(self.empty(), [WHOLE])
        except StopIteration as done:
            engine: Engine = done.value
        except Exception as refusal:
            raise self.hooks.breach(str(refusal), is_in_state=False) from None
        finally:
            compiling.close()
        attempt.least_bits = engine.bits + 1
        outcome = PythonEngine(hooks, fold).run(Subtrees(), 0.0)
        while outcome.rest:
            (task,), outcome.rest = outcome.rest, [WHOLE]
            outcome = engine.run(task, (yield outcome))
        yield outcome
