"""A depth-first walk as a `Job`: one fold over one problem, on whichever engine is fastest.

Its tasks are rebuilt by replaying. That is right for Tremaux's own hooks, and for those of a user
who claims so by asking for workers, a checkpoint or a cluster. The engines check the claim as they
go, and raise `Breach`. For any other hooks, see `cautious`.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, repeat
from typing import Any, Generic

from tremaux.errors import Breach, MemoryLimit, ProblemError
from tremaux.problem import Path, Problem, Solution, require
from tremaux.running.job import Job, Result, Slice
from tremaux.search import gap, replay
from tremaux.search.hooks import Hooks
from tremaux.search.identity import format_1_identities, identity
from tremaux.search.surroundings import Watch, surroundings
from tremaux.search.tasks import Subtrees
from tremaux.search.tree import saving, witness
from tremaux.search.tree.chooser import REORDERED, Chooser, refusal_of
from tremaux.search.tree.engine import Doubted, Engine, Outcome, Task
from tremaux.search.tree.folds import Best, Fold
from tremaux.search.tree.sizing import tree_size
from tremaux.support.plain import from_json, to_json

LONG_BUDGET = 0.1  # seconds; a longer slice, as on a cluster, is made of several
DEEP = 5_000  # levels that another process would spend its whole slice replaying
MOST_LOOKED_AT = 64  # tasks, for a lower bound
STINT = 0.002  # seconds that Python runs after a doubt, or between turns of the compiler


class Batch(map):  # type: ignore[type-arg]
    """Solutions that are made as they are read. A writer that needs only `paths` can spare that."""

    paths: Sequence[Path]


class Walk(Job[Task, Result], Generic[Result]):
    """With `in_order`, even a fold that needs no order is given one."""

    def __init__(
        self,
        hooks: Hooks,
        fold: Fold[Result],
        engine: str = "auto",
        in_order: bool = False,
        timeout: float | None = None,
    ) -> None:
        require(hooks.problem, "is_solution", *fold.needs)
        self.hooks, self.fold = hooks, fold
        self.ordered = fold.ordered or in_order
        self.chooser = Chooser(hooks, fold, engine, self.ordered or fold.needs_paths, timeout)
        self._is_deep, self._began = False, time.perf_counter()
        self._witness = witness.Witness(hooks, fold.uses)
        self.left_python = False
        """Whether compiled code has run, and so nodes may have been visited out of order."""

    def claimed(self) -> "Walk[Result]":
        """This walk, ready to check the user's claim that its hooks may be replayed."""
        if not self.hooks.is_trusted:
            self.settle_roots()
            self.chooser.python.watch = Watch(surroundings(self.hooks.problem, settles=True))
            self.hooks.is_claimed = True
            self.chooser.check_claim()
            self.chooser.python.notes_examples = True
        return self

    def settle_roots(self) -> None:
        """A root that is also on `self` is copied only if the hooks cannot tell the difference."""
        roots = self.hooks.roots
        if roots.is_borrowed:
            roots.pin()
            if not refusal_of("native", self.hooks, self.fold):
                return
            self.chooser.choice = "python"
        roots.fresh = self.hooks.problem.start

    def recover(self, breach: Breach, delivered: int = 0) -> None:
        """Get ready to be run again, in a way that `breach` does not spoil."""
        raise ProblemError(*breach.args) from None

    def solutions(self, found: Iterable[Any]) -> Iterator[Solution]:
        """What a fold has listed: paths, or solutions that are made already."""
        if isinstance(found, Sequence) and found and not isinstance(found[0], Solution):
            rebuild = partial(replay.state_after, self.hooks)
            batch = Batch(Solution, repeat(self.hooks.problem), found, repeat(rebuild))
            batch.paths = found
            return batch
        return iter(found)

    def finish(self) -> None:
        """Called once the question has its answer, or is given up."""

    def tasks(self) -> list[Task]:
        return [Subtrees()]

    def empty(self) -> Result:
        return self.fold.empty()

    def combine(self, earlier: Result, later: Result) -> Result:
        return self.fold.combine(earlier, later)

    def split(self, task: Task, near_front: bool | None = None) -> list[Task]:
        self._is_deep |= task.height > DEEP
        hooks = self.hooks
        if hooks.undo and not hooks.is_trusted and task.height > hooks.roots.deepest_cut:
            return [task]
        return list(task.split(self.ordered if near_front is None else near_front))

    @property
    def releases_gil(self) -> bool:
        return self.chooser.is_compiled

    def hurry(self) -> None:
        self.chooser.hurry()

    def size(self) -> float | None:
        engine = "auto" if self.chooser.is_compiled else "python"
        try:
            return tree_size(Walk, self.hooks, engine, seed=0, seconds=0.5, effort=0.1).steps.value
        except Exception:  # the search may never reach the node that raised
            return None

    @property
    def wants_processes(self) -> bool:
        return self.chooser.stays_in_python and not (self._is_deep or self.chooser.reorders_sets)

    def __reduce__(self) -> tuple[Any, ...]:
        hooks, engine = self.hooks, "python" if self.wants_processes else self.chooser.choice
        settings = hooks.max_depth, hooks.sorts_sets, self.fold, engine, self.ordered
        return _rebuilt, (hooks.problem, *settings)

    @property
    def _hooks_used(self) -> tuple[str, ...]:
        return "start", "candidates", "step", "undo", "reject", "is_solution", *self.fold.uses

    @property
    def identity(self) -> dict[str, Any]:
        known = identity(self.hooks.problem, self._hooks_used)
        return {"question": self.fold.question, **self.fold.settings, **known}

    @property
    def format_1_identities(self) -> list[dict[str, Any]]:
        known = format_1_identities(self.hooks.problem, self._hooks_used)
        return [{"question": self.fold.question, **self.fold.settings, **each} for each in known]

    lower_bound: Any = None
    """For `best`: the least cost that has not been ruled out."""

    @property
    def can_replay(self) -> bool:
        return True

    def status(self, tasks: Iterable[Task]) -> dict[str, Any]:
        if not isinstance(self.fold, Best):
            return {}
        folds, left = [self.fold, *self._other_folds], list(islice(tasks, MOST_LOOKED_AT + 1))
        best = min((fold.incumbent.cost for fold in folds if fold.incumbent), default=None)
        if self.lower_bound is None:
            self.lower_bound = next((f.root_bound for f in folds if f.root_bound is not None), None)
        if "bound" in self.hooks.defined and self.can_replay and len(left) <= MOST_LOOKED_AT:
            with suppress(Exception):  # the search itself may cut off the node that raised
                least = gap.least_bound(self.hooks, left) if left else best
                known = [cost for cost in (least, self.lower_bound) if cost is not None]
                self.lower_bound = max(known, default=None)
        is_closed = best is not None and self.lower_bound is not None and best < self.lower_bound
        return {"best": best, "lower_bound": best if is_closed else self.lower_bound}

    @property
    def _other_folds(self) -> list[Any]:
        return []

    def remember(self, example: Any) -> None:
        self._witness.add(example)

    def witness(self) -> Any:
        return self._witness.to_json()

    def confirms(self, witness: Any) -> bool:
        return self._witness.confirms(witness)

    def sealed(self, task: Task) -> Task:
        return saving.sealed(task, self.hooks)

    def news(self) -> Result:
        return self.fold.news()

    def hear(self, result: Result) -> None:
        self.fold.learn(result)
        self.chooser.mention_refusal(time.perf_counter() - self._began)

    def task_to_json(self, task: Task) -> Any:
        return saving.to_json(task, self.hooks)

    def task_from_json(self, data: Any) -> Task:
        return saving.from_json(data, self.hooks)

    def result_to_json(self, result: Result) -> Any:
        return to_json(self.fold.to_plain(result, self.hooks))

    def result_from_json(self, data: Any) -> Result:
        return self.fold.from_plain(from_json(data), self.hooks)

    def describe(self, result: Result) -> str:
        return self.fold.describe(result)

    def close(self) -> None:
        self.chooser.close()

    def run(self, task: Task, budget: float) -> Outcome:
        deadline = time.perf_counter() + budget
        total: Outcome = Slice(self.empty(), [])
        pending = [task]  # more than one only while a block is taken apart, row by row
        while pending:
            engine, task = self.chooser.pick(), pending.pop()
            if not engine.takes(task):
                task, others = task.peel(self.hooks)
                pending += others
            outcome = self._run_on(
                engine, task, min(max(deadline - time.perf_counter(), 0.0), LONG_BUDGET)
            )
            total.result = self.combine(total.result, outcome.result)
            total.nodes, total.error = total.nodes + outcome.nodes, outcome.error
            total.example = total.example or outcome.example
            pending += outcome.rest
            if outcome.error or time.perf_counter() >= deadline or self.fold.is_full(total.result):
                break
            if outcome.rest and budget < LONG_BUDGET:
                break
        total.rest = pending[::-1]
        return total

    def _run_on(self, engine: Engine, task: Task, budget: float) -> Outcome:
        """A `Breach` waits its turn like any error: a search that ends before it is right."""
        try:
            if isinstance(task, Subtrees) and task.digests:
                saving.sealed(task, self.hooks)
            if isinstance(task, Subtrees) and not task.nexts:
                return self.chooser.python.run(task, 0.0)
            return self._run_timed(engine, task, budget)
        except Breach as breach:
            return Slice(self.empty(), [], error=breach)

    def _run_timed(self, engine: Engine, task: Any, budget: float) -> Outcome:
        chooser, began = self.chooser, time.thread_time()
        if engine is chooser.python and chooser.is_compiling:
            chooser.give_way()
            budget = min(budget, STINT)
        if engine.reorders_sets:
            raise self.hooks.breach(REORDERED)
        if engine is not chooser.python:
            self.left_python = True
            self.learn_from(engine)
        try:
            outcome: Outcome = engine.run(task, budget)
        except Doubted as doubt:
            chooser.doubted(engine, doubt)
            if engine.name == "vector":
                return Slice(self.empty(), [task])
            outcome = chooser.python.run(task, min(budget, STINT))
        except MemoryLimit as error:
            chooser.give_up(engine.name, str(error))
            return Slice(self.empty(), [task])
        chooser.record(engine, outcome.nodes, time.thread_time() - began)
        return outcome

    def learn_from(self, engine: Engine) -> None:
        """Make use of what the compiler has found out about the hooks."""
        self.hooks.only_step_writes |= engine.only_step_writes
        if engine.inspects_defaults and (watch := self.chooser.python.watch):
            watch.allows_defaults = False


def _rebuilt(
    problem: Problem, max_depth: int, sorts_sets: bool, fold: Fold[Any], engine: str, ordered: bool
) -> Walk[Any]:
    return Walk(Hooks(problem, max_depth, sorts_sets), fold, engine, ordered).claimed()
