"""The count as a job, which gives it workers, checkpoints and clusters."""

import time
from typing import Any

from tremaux.errors import InputError
from tremaux.puzzles.queens.joining import sampling, tiles
from tremaux.puzzles.queens.joining.workspace import workspace
from tremaux.running.job import Job, Slice


class JoinedHalves(Job[list[int], int]):
    """The number of solutions. A task is a range of tiles, and a node is a half board."""

    def __init__(self, n: int, layout: int = tiles.LAYOUT) -> None:
        if not tiles.SMALLEST <= n <= tiles.LARGEST:
            raise InputError(f"halves are joined for n from {tiles.SMALLEST} to {tiles.LARGEST}")
        self.n, self.layout = n, layout

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "problem": "JoinedHalves",
            "question": "count",
            "board size": self.n,
            "layout": self.layout,
        }

    def tasks(self) -> list[list[int]]:
        return [[0, tiles.count(self.n, self.layout)]]

    def split(self, task: list[int]) -> list[list[int]]:
        first, stop = task
        middle = (first + stop) // 2
        return [[first, middle], [middle, stop]] if first < middle else [task]

    def run(self, task: list[int], budget: float) -> Slice[list[int], int]:
        deadline, total, nodes = time.monotonic() + budget, 0, 0
        at, stop = task
        while at < stop:
            solutions, halves = workspace.count(self.n, tiles.tile(self.n, at, self.layout))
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
        return sampling.halves(self.n, self.layout)

    def close(self) -> None:
        workspace.release()
