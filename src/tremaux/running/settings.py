"""How a job is to be run."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from tremaux.errors import InputError
from tremaux.support.deadline import Deadline

MAX_WORKERS = 4096


@dataclass(frozen=True)
class Progress:
    """What a `progress` callback is told, a few times a second and once at the end."""

    nodes: int
    seconds: float
    total: float | None = None
    """An estimate of all the nodes, once the run has lasted a second or so."""
    seconds_left: float | None = None
    depth: int | None = None
    states: int | None = None
    memory: int | None = None
    disk: int | None = None
    """In a search by layers: how deep it is, the states explored, and the bytes that it holds."""
    best: Any = None
    lower_bound: Any = None
    """For `best` and `cheapest`: the cost of the best solution so far, and what has been proved."""


@dataclass(frozen=True)
class Settings:
    workers: int | None = None
    timeout: float | None = None
    progress: bool | Callable[[Progress], object] | None = False
    checkpoint: str | os.PathLike[str] | None = None
    client: Any = None

    def __post_init__(self) -> None:
        workers, timeout = self.workers, self.timeout
        if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MAX_WORKERS):
            raise InputError(f"workers must be from 1 to {MAX_WORKERS}, not {workers!r}")
        Deadline(timeout)  # which checks it
        if self.client is not None and not hasattr(self.client, "get_executor"):
            raise InputError(f"client must be a dask.distributed.Client, not {self.client!r}")

    def here(self) -> "Settings":
        """For a job that talks to the cluster itself."""
        return replace(self, client=None)

    @property
    def worker_count(self) -> int:
        return self.workers or usable_cores()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
