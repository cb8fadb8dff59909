"""Hand slices of a job to workers until none is left."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic

from tremaux.errors import InputError, Timeout, partial_as
from tremaux.running.agenda import Agenda, Entry
from tremaux.running.job import Job, Result, Task
from tremaux.running.progress import Meter
from tremaux.running.settings import Settings
from tremaux.running.totals import Total
from tremaux.running.workers import Processes, Threads, Workers
from tremaux.support.deadline import Deadline

SHORTEST_SLICE = 0.001
BEFORE_PROCESSES = 0.2  # seconds; a shorter job would not repay their start
POLL = 0.05
MOST_IDLE = 0.002  # seconds that a thread waits for work, before the others are asked to share
GRACE = 2.0  # seconds for which a run that must stop goes on, to a point where it can be saved


def complete(
    job: Job[Task, Result], settings: Settings, total: Total[Result] | None = None
) -> Result:
    """The combined result of `job`. A `Timeout` carries the result so far."""
    kept = total or Total(job)
    with partial_as(lambda _: kept.value), _Run(job, settings) as run:
        kept.nodes = partial(getattr, run.meter, "nodes")
        if settings.checkpoint is None:
            kept.begin(None)
            run.begin(None)
            while run.goes_on() and not kept.is_enough():
                _add_all(run.step(), kept)
        else:
            _complete_saving(run, kept, settings.checkpoint)
        run.meter.finish()
    return kept.value


def stream(job: Job[Task, Result], settings: Settings) -> Generator[Result, None, None]:
    """The results of `job`, slice by slice. Work pauses while the caller holds one."""
    if settings.checkpoint is not None:
        raise InputError(
            "a checkpoint cannot know which solutions were used. To list each exactly once, run "
            "the command with --all --output FILE --checkpoint FILE"
        )
    with _Run(job, settings) as run:
        run.begin(None)
        while run.goes_on():
            yield from run.step()
        run.meter.finish()


def slice_seconds(elapsed: float, longest: float, is_starving: bool) -> float:
    """Slices start short, so that small jobs spread and answer at once, and grow with the run.

    While there are too few tasks they are shorter, since a task can be cut only between slices.
    """
    return max(min(elapsed / 8, longest) / (8 if is_starving else 1), SHORTEST_SLICE)


def _add_all(results: Iterator[Result], total: Total[Result]) -> None:
    for result in results:
        total.add(result)
        if total.is_enough():
            return


def _complete_saving(run: "_Run[Any, Result]", total: Total[Result], path: Any) -> None:
    from tremaux.running.checkpoint import Checkpoint

    checkpoint = Checkpoint(path, total, run.meter)
    with checkpoint.store.locked(), checkpoint.holding_signals():
        entries = checkpoint.load()
        if entries == []:
            return
        run.begin(entries)
        while run.goes_on() and not total.is_enough():
            if checkpoint.stop_signal:
                _save_soon(run, total, checkpoint)
                checkpoint.pass_on_signal()
            elif checkpoint.is_due and run.job.can_be_saved:
                checkpoint.save(run.agenda)
            try:
                _add_all(run.step(), total)
            except Timeout:
                _save_soon(run, total, checkpoint)
                raise
        checkpoint.save([])
        checkpoint.pass_on_signal()


def _save_soon(run: "_Run[Any, Result]", total: Total[Result], checkpoint: Any) -> None:
    job, deadline = run.job, time.monotonic() + GRACE
    while run.goes_on() and job.comes_to_rest and not job.can_be_saved:
        if time.monotonic() > deadline:
            return
        _add_all(run.advance(), total)
    if job.can_be_saved or not run.agenda:
        checkpoint.save(run.agenda)


class _Run(ExitStack, Generic[Task, Result]):
    agenda: Agenda[Task, Result]

    def __init__(self, job: Job[Task, Result], settings: Settings) -> None:
        super().__init__()
        self.job, self.settings = job, settings
        self.enter_context(closing(job))
        self.meter = self.enter_context(Meter(job, settings))
        self._deadline = Deadline(settings.timeout)
        self._alone = Workers(job)
        self._crews: dict[type, Workers] = {}
        self._running: dict[Future[Any], tuple[Entry[Task, Result], Workers]] = {}
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def begin(self, entries: list[Entry[Task, Result]] | None) -> None:
        self.agenda = Agenda.of(self.job, entries or [Entry(task) for task in self.job.tasks()])
        self.meter.tasks = self._tasks

    def _tasks(self) -> Iterator[Task]:
        return (entry.task for entry in self.agenda if entry.outcome is None)

    def goes_on(self) -> bool:
        if not self.agenda:
            self.agenda = Agenda.of(self.job, [Entry(task) for task in self.job.next_round()])
        return bool(self.agenda)

    def step(self) -> Iterator[Result]:
        try:
            self._deadline.check()
        except Timeout as timeout:
            timeout.lower_bound = self.meter.status().get("lower_bound")
            raise
        return self.advance()

    def advance(self) -> Iterator[Result]:
        """Start what can be started, wait for something to finish, and yield what is ready."""
        self._start_slices(workers := self._workers())
        is_idle = isinstance(workers, Threads) and len(self._running) < workers.capacity
        try:
            self._record(self._finished.get(bool(self._running), MOST_IDLE if is_idle else POLL))
        except Empty:
            if is_idle:
                self.job.hurry()
        while not self._finished.empty():
            self._record(self._finished.get())
        yield from self.agenda.commit()
        self.meter.tick()

    def _start_slices(self, workers: Workers) -> None:
        capacity = workers.capacity
        idle = max(capacity - len(self._running), 0)
        entries = self.agenda.take(idle, capacity)
        elapsed = max(self.meter.seconds, self.job.least_seconds)
        budget = slice_seconds(elapsed, workers.longest_slice, len(entries) < idle)
        for entry in entries:
            future = workers.submit(entry.task, budget)
            self._running[future] = entry, workers
            future.add_done_callback(self._finished.put)

    def _record(self, future: Future[Any]) -> None:
        entry, workers = self._running.pop(future)
        outcome = workers.outcome(future)
        self.meter.nodes += outcome.nodes if outcome else 0
        if outcome and outcome.example is not None:
            self.job.remember(outcome.example)
        self.agenda.record(entry, outcome)

    def _workers(self) -> Workers:
        job, count, seconds = self.job, self.settings.worker_count, self.meter.seconds
        if self.settings.client is not None:
            from tremaux.running.cluster import Cluster

            return self._crew(Cluster, self.settings.client)
        if count > 1 and seconds > SHORTEST_SLICE and job.releases_gil:
            return self._crew(Threads, count)
        if count > 1 and seconds > BEFORE_PROCESSES and job.wants_processes:
            return self._crew(Processes, count)
        return self._alone

    def _crew(self, kind: Any, argument: Any) -> Workers:
        if kind not in self._crews:
            self._crews[kind] = self.enter_context(closing(kind(self.job, argument)))
        return self._crews[kind] if self._crews[kind].is_usable else self._alone
