"""The work that a run has not yet committed.

Invariant: the committed results and the entries together are the whole job, once each.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic

from tremaux.running.job import Job, Result, Slice, Task

BUFFERED_PER_WORKER = 4  # results that may wait for an earlier task, which bounds memory


@dataclass(eq=False)
class Entry(Generic[Task, Result]):
    """A task, and what came of it once it has run."""

    task: Task
    running: bool = False
    outcome: Slice[Task, Result] | None = None

    @property
    def waits(self) -> bool:
        return not self.running and self.outcome is None


class Agenda(ABC, Generic[Task, Result]):
    def __init__(self, job: Job[Task, Result]) -> None:
        self.job = job

    @staticmethod
    def of(job: Job[Task, Result], entries: list[Entry[Task, Result]]) -> "Agenda[Task, Result]":
        return _Queue(job, entries) if job.ordered else _Pool(job, entries)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Entry[Task, Result]]: ...

    @abstractmethod
    def take(self, idle: int, workers: int) -> list[Entry[Task, Result]]:
        """Tasks for `idle` of the `workers`. Spare ones are cut, for whoever finishes next."""

    @abstractmethod
    def record(self, entry: Entry[Task, Result], outcome: Slice[Task, Result] | None) -> None:
        """Replace a task by its result and the tasks left over; with None, let it wait again."""

    @abstractmethod
    def _ready(self) -> Slice[Task, Result] | None:
        """Remove an outcome that need wait no longer."""

    def commit(self) -> Iterator[Result]:
        """Remove and yield the results that are ready. A task's error is raised in its turn."""
        while outcome := self._ready():
            yield outcome.result
            if outcome.error is not None:
                raise outcome.error


class _Pool(Agenda[Task, Result]):
    """For results that combine in any order. Each operation takes constant time for a task."""

    def __init__(self, job: Job[Task, Result], entries: list[Entry[Task, Result]]) -> None:
        super().__init__(job)
        self.waiting = deque(entry for entry in entries if entry.waits)
        self.running: set[Entry[Task, Result]] = set()
        self.done = [entry for entry in entries if entry.outcome]

    def __len__(self) -> int:
        return len(self.waiting) + len(self.running) + len(self.done)

    def __iter__(self) -> Iterator[Entry[Task, Result]]:
        return iter([*self.done, *self.running, *self.waiting])

    def take(self, idle: int, workers: int) -> list[Entry[Task, Result]]:
        waiting, whole = self.waiting, 0
        while idle and whole < len(waiting) < idle + min(workers - 1, 8):
            pieces = self.job.split(waiting[0].task)
            waiting.popleft()
            waiting.extend(map(Entry, pieces))
            whole = whole + 1 if len(pieces) == 1 else 0
        taken = [waiting.popleft() for _ in range(min(idle, len(waiting)))]
        self.running.update(taken)
        return taken

    def record(self, entry: Entry[Task, Result], outcome: Slice[Task, Result] | None) -> None:
        self.running.remove(entry)
        entry.outcome = outcome
        if outcome is None:
            self.waiting.appendleft(entry)
        else:
            self.waiting.extendleft(map(Entry, reversed(outcome.rest)))
            self.done.append(entry)

    def _ready(self) -> Slice[Task, Result] | None:
        return self.done.pop().outcome if self.done else None


class _Queue(Agenda[Task, Result]):
    """For results that must be committed in the order of their tasks."""

    def __init__(self, job: Job[Task, Result], entries: list[Entry[Task, Result]]) -> None:
        super().__init__(job)
        self.entries = deque(entries)
        self.held = sum(entry.outcome is not None for entry in entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Entry[Task, Result]]:
        return iter(self.entries)

    def take(self, idle: int, workers: int) -> list[Entry[Task, Result]]:
        """Work far ahead may never be needed, so each worker gets the front of the next task."""
        taken: list[Entry[Task, Result]] = []
        at, reach = 0, 1 if self.held > BUFFERED_PER_WORKER * workers else len(self.entries) + idle
        while len(taken) < idle and at < min(reach, len(self.entries)):
            entry = self.entries[at]
            if entry.waits:
                entry.task, *later = self.job.split(entry.task) if workers > 1 else [entry.task]
                self._insert(at + 1, later)
                entry.running = True
                taken.append(entry)
            at += 1
        return taken

    def record(self, entry: Entry[Task, Result], outcome: Slice[Task, Result] | None) -> None:
        entry.running, entry.outcome = False, outcome
        if outcome is not None:
            at = self.entries.index(entry)
            self._insert(at + 1, [] if outcome.error else outcome.rest)
            if outcome.error is None and at and outcome.result == self.job.empty():
                del self.entries[at]
            else:
                self.held += 1

    def _insert(self, at: int, tasks: list[Task]) -> None:
        for task in reversed(tasks):
            self.entries.insert(at, Entry(task))

    def _ready(self) -> Slice[Task, Result] | None:
        if not self.entries or self.entries[0].outcome is None:
            return None
        self.held -= 1
        return self.entries.popleft().outcome
