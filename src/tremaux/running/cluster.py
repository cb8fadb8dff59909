"""Run slices on the workers of a Dask cluster.

A task stays on the agenda until its outcome is back, and each outcome is recorded once. So workers
may come and go: a slice that is lost, or that Dask runs twice, changes nothing.
"""

import pickle
import threading
import time
import uuid
from collections import OrderedDict
from concurrent.futures import CancelledError, Future
from typing import Any

import tblib.pickling_support

from tremaux.errors import InputError
from tremaux.running.job import Job
from tremaux.running.shipping import Courier, packed, unpacked
from tremaux.running.workers import Outcome, Workers
from tremaux.support.extras import need

SLICES_PER_CORE = 2  # one runs while the next is on its way
TASK_SECONDS = 0.004  # what a task costs the scheduler and this process, with room to spare
MOST_LOSSES = 50  # in a row, before the cluster is given up

_jobs: OrderedDict[str, tuple[Job[Any, Any], Courier]] = OrderedDict()
"""On a worker, the jobs that it has served lately."""
_lock = threading.Lock()


def longest_slice(cores: int) -> float:
    """Long enough that one coordinator can serve so many cores."""
    return max(0.5, cores * TASK_SECONDS)


def connect(address: str) -> Any:
    """A client of the scheduler at `address`."""
    distributed = need("distributed", "cluster")
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None


class Cluster(Workers):
    def __init__(self, job: Job[Any, Any], client: Any) -> None:
        super().__init__(job)
        self.client, self._name = client, f"tremaux-{uuid.uuid4().hex}"
        try:
            parcel, self._courier = packed(job)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"the problem cannot be sent to a cluster: {error}") from None
        # A task and not scattered data, so that Dask can make it again if its worker dies.
        self._parcel = client.submit(bytes, parcel, key=self._name)
        self._executor = client.get_executor(pure=False)
        self._cores, self._counted, self._losses = 0, -1.0, 0

    def _count_cores(self) -> int:
        if time.monotonic() - self._counted > 0.5:
            self._cores, self._counted = sum(self.client.nthreads().values()), time.monotonic()
        return max(self._cores, 1)

    @property
    def capacity(self) -> int:  # type: ignore[override]
        return SLICES_PER_CORE * self._count_cores()

    @property
    def longest_slice(self) -> float:  # type: ignore[override]
        return longest_slice(self._count_cores())

    def submit(self, task: Any, budget: float) -> Future[Any]:
        order = self._courier.dumps((self.job.sealed(task), budget, self.job.news()))
        future: Future[Any] = self._executor.submit(_run_slice, self._name, self._parcel, order)
        return future

    def outcome(self, future: Future[Any]) -> Outcome | None:
        try:
            outcome: Outcome = self._courier.loads(future.result())
        except (CancelledError, need("distributed", "cluster").KilledWorker) as error:
            self._losses += 1
            if self.client.status != "running":
                raise ConnectionError("the cluster's scheduler is gone") from error
            if self._losses > MOST_LOSSES + self.capacity:
                raise ConnectionError(f"the cluster keeps losing its work: {error!r}") from error
            return None
        self._losses = 0
        self.job.hear(outcome.result)
        return outcome

    def close(self) -> None:
        if self.client.status == "running":
            self._executor.shutdown(wait=False)
            self._parcel.release()


def _run_slice(name: str, parcel: bytes, order: bytes) -> bytes:
    with _lock:
        job, courier = _jobs[name] = _jobs.pop(name) if name in _jobs else unpacked(parcel)
        while len(_jobs) > 8:
            _jobs.popitem(last=False)
    outcome = courier.run(job, order)
    if outcome.error:
        tblib.pickling_support.install(outcome.error)  # so that its traceback goes with it
    return courier.dumps(outcome)
