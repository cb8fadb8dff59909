"""Tell the user how a run is going."""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

from tremaux.running.job import Job
from tremaux.running.settings import Progress, Settings
from tremaux.support.background import Background

REPORT_EVERY = 0.2
QUIET_SECONDS = 1.0  # a shorter run is not worth an estimate or a bar


class Meter(ExitStack):
    """Counts the work of a run, and reports it to a callback or on a bar."""

    def __init__(self, job: Job[Any, Any], settings: Settings) -> None:
        super().__init__()
        self.job, self.wanted = job, settings.progress
        self.nodes = self.resumed_nodes = 0
        self.total: float | None = None
        self.began = self._reported = time.monotonic()
        self._recent: list[tuple[float, int]] = []
        self._needs_size = bool(settings.progress or settings.checkpoint)
        self.tasks: Callable[[], Iterable[Any]] = tuple
        self._bar: Callable[[Progress], object] | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def status(self) -> dict[str, Any]:
        return self.job.status(self.tasks())

    def _estimate(self) -> None:
        self.total = self.job.size()

    def now(self) -> Progress:
        self._recent = self._recent or [(self.began, self.resumed_nodes)]
        self._recent = [*self._recent[-50:], (time.monotonic(), self.nodes)]
        (then, nodes_then), (now, _) = self._recent[0], self._recent[-1]
        if self.total is None or self.nodes == nodes_then:
            return Progress(self.nodes, self.seconds, self.total, **self.status())
        total = max(self.total, self.nodes * 1.01)
        left = (total - self.nodes) * (now - then) / (self.nodes - nodes_then)
        return Progress(self.nodes, self.seconds, total, left, **self.status())

    def tick(self) -> None:
        if self._needs_size and self.seconds > QUIET_SECONDS / 2:
            self._needs_size = False
            if self.total is None:
                self.callback(Background(self._estimate).cancel, 0.1)
        if self.wanted and time.monotonic() - self._reported >= REPORT_EVERY:
            self._report(self.now())

    def finish(self) -> None:
        if callable(self.wanted):
            self._report(Progress(self.nodes, self.seconds, self.nodes, 0.0, **self.status()))

    def _report(self, progress: Progress) -> None:
        if callable(self.wanted):
            self.wanted(progress)
        elif progress.seconds > QUIET_SECONDS:
            self._bar = self._bar or self._new_bar()
            self._bar(progress)
        self._reported = time.monotonic()

    def _new_bar(self) -> Callable[[Progress], object]:
        from rich import progress as rich
        from rich.console import Console

        columns = rich.BarColumn(), rich.TaskProgressColumn(), rich.TextColumn("{task.description}")
        bar = rich.Progress(
            *columns, console=Console(file=sys.stderr), transient=True, redirect_stdout=False
        )
        task = bar.add_task("", total=None)
        self.enter_context(bar)
        return lambda p: bar.update(task, completed=p.nodes, total=p.total, description=describe(p))


def describe(progress: Progress) -> str:
    text = f"{progress.nodes:,} nodes in {duration(progress.seconds)}"
    if progress.depth is not None:
        text = (
            f"depth {progress.depth:,}, {progress.states:,} states in {duration(progress.seconds)}"
        )
    for size, place in ((progress.memory, "in memory"), (progress.disk, "on disk")):
        text += f", {size / 2**20:,.0f} MiB {place}" if size else ""
    for cost, name in ((progress.best, "best"), (progress.lower_bound, "at least")):
        text += "" if cost is None else f", {name} {cost}"
    left = progress.seconds_left
    return text if left is None else f"{text}, about {duration(left)} left"


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    for unit, size in (("years", 31_557_600), ("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.3g} s"
