"""What a walk asks of an engine, and the Python engine's answer to it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from tremaux.engines.folds import Fold
from tremaux.engines.hooks import Hooks
from tremaux.engines.python import Verdict, Walker
from tremaux.engines.tasks import Subtrees
from tremaux.job import Slice


class Task(Protocol):
    """`Subtrees`, or a `Block` of them that the vector engine left."""

    @property
    def height(self) -> int:
        """How many steps must be replayed before work on it can begin."""

    def split(self, near_front: bool) -> Sequence["Task"]: ...

    def peel(self, hooks: Hooks) -> tuple[Subtrees, Sequence["Task"]]:
        """Some of the task in the form that every engine takes, and the rest."""


Outcome = Slice[Task, Any]


class Doubted(Exception):
    """A compiled engine cannot vouch for the next node. Nothing was done."""

    def __init__(self, too_narrow: bool) -> None:
        self.too_narrow = too_narrow


class Engine(ABC):
    """Runs slices of one fold over one problem."""

    name: str
    bits = 0
    """The widest integer that it holds, if there is a limit."""

    def __init__(self, hooks: Hooks, fold: Fold[Any]) -> None:
        self.hooks, self.fold = hooks, fold

    def takes(self, task: Task) -> bool:
        return isinstance(task, Subtrees)

    @abstractmethod
    def run(self, task: Any, budget: float) -> Outcome:
        """Visit at least one node, and go on for about `budget` seconds. Raises `Doubted`."""


class PythonEngine(Engine):
    name = "python"

    def __init__(self, hooks: Hooks, fold: Fold[Any]) -> None:
        super().__init__(hooks, fold)
        # The last walk, so that a deep one need not be replayed for every slice.
        self._paused: dict[int, tuple[Subtrees, Walker, Iterator[Verdict]]] = {}

    def run(self, task: Subtrees, budget: float) -> Outcome:
        fold, clock = self.fold, time.perf_counter
        outcome: Outcome = Slice(fold.empty(), [])
        if paused := self._paused.pop(id(task), None):
            _, walker, verdicts = paused
        else:
            walker = Walker(self.hooks, task)
            walker.prune = fold.pruner(walker)
            verdicts = iter(walker)
        deadline = None
        try:
            for verdict in verdicts:
                outcome.nodes += 1
                outcome.result = fold.visit(outcome.result, walker, verdict)
                # The clock starts after the replay, and allows for saving a deep stack.
                deadline = deadline or clock() + (
                    budget and budget + min(len(task.nexts) * 3e-7, 0.1)
                )
                if clock() >= deadline or fold.is_full(outcome.result):
                    rest = walker.rest()
                    self._paused = {id(left): (left, walker, verdicts) for left in rest}
                    outcome.rest += rest
                    break
        except Exception as error:  # it waits its turn: earlier solutions are still delivered
            outcome.error = error
        return outcome
