"""The count as a job: a task is a range of tiles."""

import functools
import threading
import time
from array import array
from typing import Any

from tremaux.errors import InputError
from tremaux.kernels import Kernel
from tremaux.puzzles.queens.joining import kernel, tiles
from tremaux.running.job import Job, Slice
from tremaux.support.memory import Memory

FIRST_WORDS = 1 << 24  # only the pages that are touched take up memory
SIZING_SECONDS = 0.2
GOLDEN = 0.618033988749895
LAYOUT = 1  # a change to the tiles, or to their order, needs a new number


class JoinedHalves(Job[list[int], int]):
    """The number of solutions. A task is the first of some tiles, and the one after the last."""

    def __init__(self, n: int) -> None:
        if not tiles.SMALLEST <= n <= tiles.LARGEST:
            raise InputError(f"halves are joined for n from {tiles.SMALLEST} to {tiles.LARGEST}")
        self.n = n

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "problem": "JoinedHalves",
            "question": "count",
            "board size": self.n,
            "layout": LAYOUT,
        }

    def tasks(self) -> list[list[int]]:
        return [[0, tiles.count(self.n)]]

    def split(self, task: list[int]) -> list[list[int]]:
        first, stop = task
        middle = (first + stop) // 2
        return [[first, middle], [middle, stop]] if first < middle else [task]

    def run(self, task: list[int], budget: float) -> Slice[list[int], int]:
        deadline, total, nodes = time.monotonic() + budget, 0, 0
        at, stop = task
        while at < stop:
            solutions, halves = _workspace.count(_kernel(self.n), tiles.tile(self.n, at))
            total, nodes, at = total + solutions, nodes + halves, at + 1
            if time.monotonic() >= deadline:
                break
        return Slice(total, [[at, stop]] if at < stop else [], nodes)

    def empty(self) -> int:
        return 0

    def combine(self, earlier: int, later: int) -> int:
        return earlier + later

    def describe(self, result: int) -> str:
        return f"{result:,} solutions"

    def size(self) -> float:
        """From a few tiles spread over the range. With no rows on one side, nothing is joined."""
        deadline, total, made = time.monotonic() + SIZING_SECONDS, tiles.count(self.n), list[int]()
        while len(made) < total and (not made or time.monotonic() < deadline):
            tile = tiles.tile(self.n, int((len(made) + 1) * GOLDEN % 1 * total))
            sides = tile._replace(north=[]), tile._replace(south=[])
            made.append(sum(_workspace.count(_kernel(self.n), side)[1] for side in sides))
        return total * sum(made) / len(made)

    def close(self) -> None:
        _workspace.memory = None


@functools.cache
def _kernel(n: int) -> Kernel:
    return Kernel(kernel.Joiner(n).count)


class _Workspace(threading.local):
    """Each thread's memory for the kernel, which is doubled whenever it runs short."""

    memory: Memory | None = None

    def count(self, join: Kernel, tile: tiles.Tile) -> tuple[int, int]:
        """The solutions that `tile` stands for, and the half boards that were made."""
        memory = self.memory or Memory(FIRST_WORDS)
        while True:
            self.memory, words = memory, memory.words
            inputs = array("q", kernel.inputs(tile, len(words)))
            words[kernel.SIZE : kernel.SIZE + len(inputs)] = inputs
            try:
                return join(memory.address), words[kernel.HALVES]
            except OverflowError:
                memory = Memory(2 * len(words))


_workspace = _Workspace()
