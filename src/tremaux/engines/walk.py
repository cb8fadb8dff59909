"""A depth-first walk as a `Job`: one fold over one problem, on whichever engine is fastest."""

import time
from typing import Any, Generic

from tremaux.engines import saving
from tremaux.engines.audit import is_repeatable
from tremaux.engines.engine import Doubted, Outcome, Task
from tremaux.engines.folds import Fold
from tremaux.engines.hooks import Hooks
from tremaux.engines.identity import identity
from tremaux.engines.roster import Roster
from tremaux.engines.tasks import Subtrees
from tremaux.job import Job, Result, Slice
from tremaux.plain import from_json, to_json
from tremaux.problem import Problem, require

LONG_BUDGET = 0.1  # seconds; a longer slice, as on a cluster, is made of several
DEEP = 5_000  # levels that another process would spend its whole slice replaying
STINT = 0.002  # seconds that Python runs after a doubt, or between turns of the compiler


class Walk(Job[Task, Result], Generic[Result]):
    """With `in_order`, even a fold that needs no order is given one."""

    def __init__(
        self, hooks: Hooks, fold: Fold[Result], engine: str = "auto", in_order: bool = False
    ) -> None:
        require(hooks.problem, "is_solution", *fold.needs)
        hooks.check_verdicts()
        self.hooks, self.fold = hooks, fold
        self.ordered = fold.ordered or in_order
        self.roster = Roster(hooks, fold, engine, self.ordered or fold.needs_paths)
        self._is_deep = False
        self._may_pin = not (fold.replays or in_order) and engine in ("auto", "python")
        self._is_pinned: bool | None = None
        """Whether one walker must do it all, since no state can be rebuilt. None until known."""
        self.left_python = False
        """Whether compiled code has run, and so nodes may have been visited out of order."""

    def tasks(self) -> list[Task]:
        return [Subtrees()]

    def empty(self) -> Result:
        return self.fold.empty()

    def combine(self, earlier: Result, later: Result) -> Result:
        return self.fold.combine(earlier, later)

    def split(self, task: Task) -> list[Task]:
        if self._is_pinned:
            return [task]
        self._is_deep |= task.height > DEEP
        return list(task.split(near_front=self.ordered))

    @property
    def releases_gil(self) -> bool:
        return self.roster.is_compiled

    def size(self) -> float | None:
        from tremaux.engines.estimating import tree_size

        if self._is_pinned:
            return None
        engine = "auto" if self.roster.is_compiled else "python"
        try:
            return tree_size(self.hooks, engine, seed=0, seconds=0.5, effort=0.1).steps.value
        except Exception:  # the search may never reach the node that raised
            return None

    @property
    def wants_processes(self) -> bool:
        return self.roster.stays_in_python and not (self._is_deep or self._is_pinned)

    def __reduce__(self) -> tuple[Any, ...]:
        hooks = self.hooks
        return _rebuilt, (
            hooks.problem,
            hooks.max_depth,
            hooks.sorts_sets,
            self.fold,
            self.roster.choice,
            self.ordered,
        )

    @property
    def identity(self) -> dict[str, Any]:
        used = ("start", "candidates", "step", "undo", "reject", "is_solution", *self.fold.uses)
        return {"question": self.fold.question, **identity(self.hooks.problem, used)}

    def sealed(self, task: Task) -> Task:
        return saving.sealed(task, self.hooks)

    def news(self) -> Result:
        return self.fold.news()

    def hear(self, result: Result) -> None:
        self.fold.learn(result)

    def task_to_json(self, task: Task) -> Any:
        if self._is_pinned:
            raise self.hooks.unrepeatable()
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
        self.roster.close()

    def run(self, task: Task, budget: float) -> Outcome:
        if isinstance(task, Subtrees) and task.digests:
            saving.check_seal(task, self.hooks)
        deadline = time.perf_counter() + budget
        total: Outcome = Slice(self.empty(), [])
        pending = [task]  # more than one only while a block is taken apart, row by row
        while pending:
            engine, task = self.roster.pick(), pending.pop()
            if not engine.takes(task):
                task, others = task.peel(self.hooks)
                pending += others
            outcome = self._run_on(
                engine, task, min(max(deadline - time.perf_counter(), 0.0), LONG_BUDGET)
            )
            total.result = self.combine(total.result, outcome.result)
            total.nodes, total.error = total.nodes + outcome.nodes, outcome.error
            pending += outcome.rest
            if outcome.error or time.perf_counter() >= deadline or self.fold.is_full(total.result):
                break
            if outcome.rest and budget < LONG_BUDGET:
                break
        total.rest = pending[::-1]
        return total

    def _run_root(self, task: Subtrees) -> Outcome:
        if self._is_pinned is None:
            self._is_pinned = not is_repeatable(self.hooks)
        if self._is_pinned:
            if not self._may_pin:
                raise self.hooks.unrepeatable()
            self.roster.choice = "python"
        return self.roster.python.run(task, 0.0)

    def _run_on(self, engine: Any, task: Task, budget: float) -> Outcome:
        roster, began = self.roster, time.thread_time()
        if isinstance(task, Subtrees) and not task.nexts:
            return self._run_root(task)
        if engine is roster.python and roster.is_compiling:
            roster.give_way()
            budget = min(budget, STINT)
        self.left_python |= engine is not roster.python
        try:
            outcome: Outcome = engine.run(task, budget)
        except Doubted as doubt:
            roster.doubted(engine, doubt.too_narrow)
            if engine.name == "vector":
                return Slice(self.empty(), [task])
            outcome = roster.python.run(task, min(budget, STINT))  # type: ignore[arg-type]
        roster.record(engine, outcome.nodes, time.thread_time() - began)
        return outcome


def _rebuilt(
    problem: Problem, max_depth: int, sorts_sets: bool, fold: Fold[Any], engine: str, ordered: bool
) -> Walk[Any]:
    return Walk(Hooks(problem, max_depth, sorts_sets), fold, engine, ordered)
