"""Run a batch of rows to its end. The millions of rows on the way never leave the card."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.refusal import Unsupported
from tremaux.search.hooks import Hooks
from tremaux.search.tree.engine import Doubted
from tremaux.search.tree.gpu import threads
from tremaux.search.tree.gpu.program import Program
from tremaux.search.tree.gpu.threads import IS_SIMULATED, THREADS, cuda

Rows = Any
"""An array with a row for each state."""

BLOCK_BYTES = 48 * 1024 - 8  # of shared memory: what every card allows, less one word
RESERVED_BYTES = 1024  # of shared memory, which the driver takes for each block
FIRST_STACK_BYTES = 200  # for each thread; it leaves room for 1,024 of them on a multiprocessor
LEAST_LEVELS = 4
ROWS_PER_THREAD = 64  # the room in each queue
LEAST_ROWS = 4096
MOST_CHILDREN = 4096  # that a thread makes in one launch of `spread`
LAUNCH_SECONDS = 0.02
DEEPEST = 1024


@dataclass
class Work:
    """What launches have done."""

    count: int = 0
    nodes: int = 0
    seconds: float = 0.0
    """Of `search` alone, which unlike the rest grows in step with the nodes."""


def most_levels(program: Program) -> int:
    """How deep a thread's stack can be. Raises `Unsupported`."""
    levels: int = BLOCK_BYTES // (THREADS * program.width * program.lane.itemsize)
    if levels < LEAST_LEVELS:
        raise Unsupported("the state has too many integers for a stack in shared memory")
    return levels


class Card:
    """One problem's memory on the current device. The launches raise `Doubted`."""

    def __init__(self, program: Program, hooks: Hooks) -> None:
        self.program, self.width = program, program.width
        self.depth_limit = min(hooks.max_depth, DEEPEST)
        self._row_bytes = program.width * program.lane.itemsize
        self._set_levels(max(FIRST_STACK_BYTES // self._row_bytes, LEAST_LEVELS))
        self.capacity = max(ROWS_PER_THREAD * self.threads, LEAST_ROWS)
        self._inputs, self._tables = program.inputs, cuda.to_device(program.tables)
        self._queue, self._left = (
            cuda.device_array(self.capacity * self.width, program.lane) for _ in range(2)
        )
        self._blank = np.zeros(threads.REPORT, np.int64)
        self._report = cuda.to_device(self._blank.copy())
        self.size, self.work, self._fuel = 0, Work(), 0
        # A kernel compiles at its first launch, which must not be taken for a slow batch.
        self.spread(1)
        self._search()
        self._move(0, 0)

    def load(self, rows: Rows) -> None:
        self._queue[: rows.size].copy_to_device(rows.ravel())
        self.size, self.work = len(rows), Work()

    def rows(self) -> Rows:
        if not self.size:
            return np.empty((0, self.width), self.program.lane)
        return self._queue[: self.size * self.width].copy_to_host().reshape(-1, self.width)

    def finish(self, patience: float, deadline: float) -> None:
        """Launch until no row is left, or time or room runs out. Rows past `capacity` are lost."""
        while 0 < self.size <= self.capacity:
            if self.size < 2 * self.threads:
                self.spread(min(max(self.capacity // self.size - 1, 1), MOST_CHILDREN))
            else:
                self._search()
            if self.work.seconds > patience or time.perf_counter() > deadline:
                return

    def spread(self, children: int) -> None:
        """Replace each row by up to so many children, and by itself if it has more."""
        report = self._launch(self.program.kernels[0], 0, children)
        self._requeue(0, report[threads.LEFT])

    def _search(self) -> None:
        began, fuel = time.perf_counter(), min(max(self._fuel, 1), threads.MOST_FUEL)
        report = self._launch(self.program.kernels[1], self._block_bytes, fuel, self.levels)
        self._requeue(max(self.size - report[threads.TAKEN], 0), report[threads.LEFT])
        seconds = time.perf_counter() - began
        self.work.seconds += seconds
        # Idle threads make this too low, never too high.
        steps = sum(report[threads.NODES : threads.LOW]) / self.threads
        self._fuel = int(steps / seconds * LAUNCH_SECONDS)
        if report[threads.FULL_STACKS] > self.threads // 16:
            self._set_levels(self.levels + self.levels // 4)

    def _launch(self, kernel: Any, shared_bytes: int, fuel: int, *more: int) -> list[int]:
        self._report.copy_to_device(self._blank)
        queues = self._queue, self.size, self._left
        kernel[self.threads // THREADS, THREADS, 0, shared_bytes](
            self._inputs, self._tables, *queues, self._report, fuel, self.depth_limit, *more
        )
        report: list[int] = self._report.copy_to_host().tolist()
        if report[threads.DOUBT]:
            raise Doubted(too_narrow=report[threads.DOUBT] == Doubt.WIDTH)
        self.work.nodes += sum(report[threads.NODES : threads.LOW])
        self.work.count += sum(report[threads.LOW : threads.HIGH])
        self.work.count += sum(report[threads.HIGH :]) << 32
        return report

    def _requeue(self, untouched: int, left: int) -> None:
        """New rows go on top, and so are taken first, which keeps the queue short."""
        self.size = untouched + left
        if not untouched:
            self._queue, self._left = self._left, self._queue
        elif left and self.size <= self.capacity:
            self._move(left, untouched)

    def _move(self, rows: int, to: int) -> None:
        move = threads.move[self.threads // THREADS, THREADS]
        move(self._left, rows * self.width, self._queue, to * self.width)

    def _set_levels(self, levels: int) -> None:
        """Deeper stacks leave room for fewer threads."""
        self.levels = min(levels, most_levels(self.program))
        self._block_bytes = self.levels * THREADS * self._row_bytes + 8
        self.threads = THREADS * _resident_blocks(self._block_bytes)


def _resident_blocks(block_bytes: int) -> int:
    """How many blocks the card runs at once. Numba warns of a grid of fewer than 128."""
    if IS_SIMULATED:
        return 2
    device = cuda.get_current_device()
    fitting = device.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR // (block_bytes + RESERVED_BYTES)
    return int(max(device.MULTIPROCESSOR_COUNT * min(fitting, 1024 // THREADS), 128))
