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
        walker, verdicts = self._walk_of(task)
        result, nodes, deadline = fold.empty(), 0, None
        sees_every_node, solution = fold.sees_every_node, Verdict.SOLUTION
        try:
            for verdict in verdicts:
                nodes += 1
                if verdict is solution or sees_every_node:
                    result = fold.visit(result, walker, verdict)
                    if fold.is_full(result):
                        break
                if deadline is None:  # it starts after the replay, and allows for a deep stack
                    deadline = clock() + (budget and budget + min(task.height * 3e-7, 0.1))
                if clock() >= deadline:
                    break
            else:
                return Slice(result, [], nodes)
        except Exception as error:  # it waits its turn: earlier solutions are still delivered
            return Slice(result, [], nodes, error)
        rest = walker.rest()
        self._paused = {id(left): (left, walker, verdicts) for left in rest}
        return Slice(result, [*rest], nodes)

    def _walk_of(self, task: Subtrees) -> tuple[Walker, Iterator[Verdict]]:
        if paused := self._paused.pop(id(task), None):
            return paused[1:]
        walker = Walker(self.hooks, task)
        walker.prune = self.fold.pruner(walker)
        return walker, iter(walker)
