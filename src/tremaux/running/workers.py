"""Who runs the slices on one machine: the calling thread, threads, or processes."""

import itertools
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tremaux.running.job import Job, Slice

if TYPE_CHECKING:
    from tremaux.running.shipping import Courier

Outcome = Slice[Any, Any]

LONGEST_SLICE = 0.04  # bounds how long Ctrl-C and a timeout can take

_served: "tuple[Job[Any, Any], Courier] | None" = None
"""In a worker process, the job that it serves."""


class Workers:
    """One worker: the calling thread, where Ctrl-C interrupts even a hook that never returns."""

    capacity = 1
    """How many slices may be under way."""
    longest_slice = LONGEST_SLICE
    is_broken = False

    def __init__(self, job: Job[Any, Any]) -> None:
        self.job = job

    @property
    def is_usable(self) -> bool:
        return not self.is_broken

    def submit(self, task: Any, budget: float) -> Future[Any]:
        future: Future[Outcome] = Future()
        future.set_result(self.job.run(task, budget))
        return future

    def outcome(self, future: Future[Any]) -> Outcome | None:
        """What came of a slice, or None if it was lost and must be run again."""
        outcome: Outcome = future.result()
        return outcome

    def close(self) -> None:
        pass


class Threads(Workers):
    def __init__(self, job: Job[Any, Any], count: int) -> None:
        super().__init__(job)
        self.capacity, self._pool = (
            count,
            ThreadPoolExecutor(count, "tremaux", _spread, (itertools.count(),)),
        )

    def submit(self, task: Any, budget: float) -> Future[Any]:
        try:
            return self._pool.submit(self.job.run, task, budget)
        except RuntimeError:  # the system has no room for another thread
            self.is_broken = True
            return super().submit(task, budget)

    def close(self) -> None:
        self.job.hurry()
        self._pool.shutdown(cancel_futures=True)


def _spread(numbers: Iterator[int]) -> None:
    """Start each thread on another core, and then leave it free to move.

    Linux tends to keep threads that wake each other on one core, if their slices are short.
    """
    with suppress(AttributeError, OSError):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[next(numbers) % len(cores)]])
        os.sched_setaffinity(0, cores)


class Processes(Workers):
    """For work that holds the GIL. It is only a speed-up: if anything goes wrong, such as data
    that cannot be pickled, the slice is lost and the caller goes on alone, where it all works.

    Each is a new interpreter. A fork would share this one's open files, and lack its threads.
    """

    def __init__(self, job: Job[Any, Any], count: int) -> None:
        super().__init__(job)
        self.capacity = count + 1  # one waits in line, so that no process waits for us
        self._pool: Executor | None = None
        self._ready: Future[Any] = Future()
        try:
            import loky

            from tremaux.running.shipping import packed

            parcel, self._courier = packed(job)
            start = {"initializer": _serve, "initargs": (parcel, os.getpid())}
            self._pool = pool = loky.ProcessPoolExecutor(count, **start)
            self._ready = pool.submit(int)
        except Exception:
            self.is_broken = True

    @property
    def is_usable(self) -> bool:
        """The caller works on until the processes have started."""
        return self._ready.done() and not self.is_broken

    def submit(self, task: Any, budget: float) -> Future[Any]:
        assert self._pool
        try:
            order = self._courier.dumps((self.job.sealed(task), budget, self.job.news()))
            return self._pool.submit(_run_here, order)
        except Exception as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def outcome(self, future: Future[Any]) -> Outcome | None:
        try:
            outcome: Outcome = self._courier.loads(future.result())
            outcome.rest = [self.job.sealed(left) for left in outcome.rest]
        except Exception:
            self.is_broken = True
            return None
        self.job.hear(outcome.result)
        return outcome

    def close(self) -> None:
        """The processes hold nothing, and may be deep in a slow hook, so they are killed."""
        if self._pool:
            # Or loky would wait for ever for the rest of a message. It must come before the kill,
            # on which loky's own thread closes the pipe.
            if results := self._pool._result_queue:  # type: ignore[attr-defined]
                with suppress(OSError):
                    results._writer.close()
            for process in list(self._pool._processes.values()):  # type: ignore[attr-defined]
                with suppress(OSError):
                    os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            orders = self._pool._call_queue  # type: ignore[attr-defined]
            self._pool.shutdown()
            if orders and orders._thread:  # loky tells it to end, but does not wait
                orders._thread.join(1.0)


def _serve(parcel: bytes, parent: int) -> None:
    global _served
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    threading.Thread(target=_die_with, args=[parent], daemon=True).start()
    from tremaux.running.shipping import unpacked

    with suppress(Exception):  # its first slice will fail, and the parent go on alone
        _served = unpacked(parcel)


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.05)
    os._exit(1)


def _run_here(order: bytes) -> bytes:
    assert _served
    job, courier = _served
    outcome = courier.run(job, order)
    if outcome.error:
        raise RuntimeError  # the parent will meet it too, with a traceback of its own
    return courier.dumps(outcome)
