"""The jobs that a question runs: the solutions, as subsets of the values, and their number."""

import hashlib
from functools import cached_property
from itertools import compress, count
from os import PathLike
from typing import Any

from tremaux.puzzles.subset_sum import meeting
from tremaux.puzzles.subset_sum.instance import Instance, Subset
from tremaux.puzzles.subset_sum.meeting import Meeting
from tremaux.running.job import Job, Result, Slice
from tremaux.support.phrases import counted
from tremaux.support.plain import from_json

LAYOUT = 1  # a change to the tasks, or to the order of solutions, needs a new number
BEFORE, AFTER = "before", "after"

File = str | PathLike[str]
Task = meeting.Task | str
"""Part of the search, or what is known to come `BEFORE` or `AFTER` it."""


class _Search(Job[Task, Result]):
    def __init__(self, instance: Instance, question: str, limit: int | None) -> None:
        self.meeting, self.question = Meeting(instance, limit), question

    @property
    def identity(self) -> dict[str, Any]:
        given = self.meeting.instance
        window = [given.low, given.high, -1 if given.terms is None else given.terms]
        parts = window, given.weights, given.indices, sorted(given.negatives)
        text = ";".join(",".join(map(hex, part)) for part in parts)
        parameters = hashlib.sha256(text.encode()).hexdigest()
        named = {"problem": "Subsets", "question": self.question}
        return {**named, "parameters": parameters, "layout": LAYOUT}

    def split(self, task: Task) -> list[Task]:
        return [task] if isinstance(task, str) else [*self.meeting.split(task)]

    @property
    def releases_gil(self) -> bool:
        return self.meeting.releases_gil

    @property
    def wants_processes(self) -> bool:
        """Threads share one table of sums, whereas each process would have to build its own."""
        return False


class Solutions(_Search[list[Subset]]):
    """`lead`, if there is one; the others in depth-first order; and the empty subset last.

    The empty one is held back since it is seldom the one wanted.
    """

    ordered = True

    def __init__(self, instance: Instance, lead: Subset | None, limit: int | None) -> None:
        super().__init__(instance, "first", limit)
        unpicked = instance.subset(()) if instance.needs_no_pick else None
        self.known: dict[str, list[Subset]] = {
            BEFORE: [subset for subset in dict.fromkeys([lead, unpicked]) if subset],
            AFTER: [()] if instance.allows_empty else [],
        }

    @property
    def identity(self) -> dict[str, Any]:
        return {**super().identity, "first solution": self.known[BEFORE]}

    def tasks(self) -> list[Task]:
        tasks: list[Task] = [BEFORE, *self.meeting.tasks(), AFTER]
        return [task for task in tasks if not isinstance(task, str) or self.known[task]]

    def run(self, task: Task, budget: float) -> Slice[Task, list[Subset]]:
        if isinstance(task, str):
            return Slice(list(self.known[task]), [])
        outcome = self.meeting.run(task, budget)
        found = outcome.result
        if negatives := self.meeting.instance.negatives:
            found = [tuple(sorted(negatives.symmetric_difference(picked))) for picked in found]
        lowest = outcome.rest[0][0][0] if outcome.rest else 0
        for subset, first_pick in self._first_picks.items():
            if lowest <= first_pick <= task[0][0] and subset in found:
                found.remove(subset)
        return Slice(found, [*outcome.rest], outcome.nodes)

    @cached_property
    def _first_picks(self) -> dict[Subset, int]:
        """For each solution known in advance, the first pick on the search's way to it, or -1."""
        instance, firsts = self.meeting.instance, {}
        for subset in (*self.known[BEFORE], *self.known[AFTER]):
            picked = instance.negatives.symmetric_difference(subset)
            picks = compress(count(), map(picked.__contains__, instance.indices))
            firsts[subset] = max(picks, default=-1)
        return firsts

    def empty(self) -> list[Subset]:
        return []

    def combine(self, earlier: list[Subset], later: list[Subset]) -> list[Subset]:
        return self.meeting.combine(earlier, later)

    def describe(self, result: list[Subset]) -> str:
        return f"a subset of {counted(len(result[0]), 'value')}" if result else "nothing"


def saved_lead(checkpoint: File) -> Subset | None:
    """The solution that led the list in `checkpoint`, empty for none; None if it has no list.

    A resumed search keeps it, so the shortcuts are free to change from one release to the next.
    """
    from tremaux.running.checkpoint import FORMAT, KIND
    from tremaux.support.store import Store

    match Store(checkpoint, KIND, FORMAT).load():
        case {"identity": {"first solution": known}}:
            return tuple(next(iter(from_json(known)), ()))
    return None


class Counting(_Search[int]):
    """How many solutions there are. `merged` is that number, if merging sums has found it."""

    def __init__(self, instance: Instance, limit: int | None, merged: int | None) -> None:
        super().__init__(instance, "count", limit)
        self.merged = merged

    def tasks(self) -> list[Task]:
        return [BEFORE, *self.meeting.tasks()] if self.merged is None else [AFTER]

    def run(self, task: Task, budget: float) -> Slice[Task, int]:
        if isinstance(task, str):
            known = self.meeting.instance.needs_no_pick if task == BEFORE else self.merged
            return Slice(int(known or 0), [])
        outcome = self.meeting.run(task, budget)
        return Slice(len(outcome.result), [*outcome.rest], outcome.nodes)

    def empty(self) -> int:
        return 0

    def combine(self, earlier: int, later: int) -> int:
        return earlier + later
