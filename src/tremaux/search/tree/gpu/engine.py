"""Cut a task into batches that the card can finish within a slice.

A card needs some 100,000 stacks to keep busy, which is too many to hand back, save or send. So a
slice opens rows until it has a few dozen of the right size, and the card finishes those. A batch
that proves too large is given up, and cut finer next time. Either way few rows are left over.
"""

import math
import time
from collections.abc import Iterator

import numpy as np

from tremaux.compiler.frontend.data import Misfit
from tremaux.running.job import Slice
from tremaux.search import replay
from tremaux.search.choosing import narrowest
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Bundle, Subtrees
from tremaux.search.tree.compiled.blocks import Block
from tremaux.search.tree.compiled.vector import BLOCK
from tremaux.search.tree.engine import Doubted, Outcome, Task
from tremaux.search.tree.gpu.card import DEEPEST, Card, Rows, most_levels
from tremaux.search.tree.gpu.program import Program

BATCH = 128.0  # the load of a batch, where a row at the depth `reach` weighs 1
HEAVY = 8.0  # a heavier row is opened, so that a batch has enough rows to even out their sizes
OPENED, CHILDREN = 4, 64  # how many rows are opened at once, and how far
FEW = 256  # rows that are worth taking back from an unfinished batch
LEAST_PATIENCE, MOST_PATIENCE = 0.03, 0.36  # seconds for a batch, which aims at a third of that


def program_for(hooks: Hooks, least_bits: int) -> Program:
    """The narrowest program of at least `least_bits`. Raises `Unsupported`."""
    program = narrowest("vector", least_bits, lambda bits: Program(hooks, bits))
    most_levels(program)
    return program


class GpuEngine:
    def __init__(self, program: Program, hooks: Hooks) -> None:
        self.hooks, self.format, self.card = hooks, program.format, Card(program, hooks)
        self.lane = program.lane
        self.reach = 0.0
        """The depth at which `BATCH` rows take about as long as a batch should."""
        self.growth = 4.0
        """How many times more lies below a row than below its child, by the rows opened lately."""
        self._seconds = 0.0

    def run(self, task: Task, deadline: float) -> Outcome:
        """Run at most one batch. Raises `Doubted`."""
        outcome: Outcome = Slice(0, [])
        rows = self._rows(task)
        while len(rows):
            rows = rows[np.argsort(rows[:, -1], kind="stable")[::-1]]
            loads = self.growth ** np.clip(self.reach - rows[:, -1], -30, 30)
            light = int(np.count_nonzero(loads <= HEAVY))
            if light == len(rows) or loads[:light].sum() >= BATCH:
                fits = loads[: min(light, self.card.capacity)].cumsum() <= BATCH
                size = int(np.count_nonzero(fits))
                left = self._finish(rows[:size], float(loads[:size].sum()), outcome)
                rows = np.concatenate([left, rows[size:]])
                break
            children = self._open(rows[light : light + OPENED], outcome)
            rows = np.concatenate([rows[:light], children, rows[light + OPENED :]])
            if time.perf_counter() >= deadline:
                break
        outcome.rest += self._blocks(rows)
        return outcome

    def _open(self, parents: Rows, outcome: Outcome) -> Rows:
        self.card.load(parents)
        self.card.spread(CHILDREN)
        self.growth += (max(self.card.size / len(parents), 1.5) - self.growth) / 8
        return self._collect(outcome)

    def _finish(self, batch: Rows, load: float, outcome: Outcome) -> Rows:
        """What is left of `batch`. Patience grows with the run, so early mistakes are cheap."""
        card, patience = self.card, min(max(self._seconds, LEAST_PATIENCE), MOST_PATIENCE)
        card.load(batch)
        card.finish(patience, time.perf_counter() + MOST_PATIENCE)
        self._seconds += card.work.seconds
        if card.size > FEW:
            self.reach = max(self.reach, float(batch[-1, -1]) + 1) + 2
            return batch
        if not card.size and load >= BATCH / 2:
            excess = card.work.seconds * BATCH / load / (patience / 3)
            self.reach += math.log(max(excess, 0.25), self.growth)
        return self._collect(outcome)

    def _collect(self, outcome: Outcome) -> Rows:
        outcome.result += self.card.work.count
        outcome.nodes += self.card.work.nodes
        return self.card.rows()

    def _rows(self, task: Task) -> Rows:
        try:
            levels = list(self._levels(task))
        except Misfit:
            raise Doubted(too_narrow=True) from None
        piles = [np.empty((0, self.card.width), self.lane)]
        for depth, level in levels:
            columns = [np.frombuffer(column, self.lane) for column in level]
            piles.append(np.column_stack([*columns, np.full_like(columns[0], depth)]))
        return np.concatenate(piles)

    def _levels(self, task: Task) -> Iterator[tuple[int, tuple[bytes, ...]]]:
        """The rows of a task of any kind, as columns, each group with its depth."""
        if isinstance(task, Block) and task.format == self.format:
            yield from enumerate(task.levels, task.depth)
            return
        for part in _subtrees(task, self.hooks):
            if part.depth + len(part.nexts) > DEEPEST:
                raise Doubted(too_narrow=False)
            for depth, frame in enumerate(replay.frames(self.hooks, part), part.depth):
                if choices := frame.choices[frame.next : frame.end]:
                    yield depth, tuple(self.format.encode(frame.state, choices))

    def _blocks(self, rows: Rows) -> list[Block]:
        """`rows` as tasks that the vector engine takes too, with no more on a level than it can."""
        if not len(rows):
            return []
        depths = range(int(rows[:, -1].min()), int(rows[:, -1].max()) + 1)
        piles = [rows[rows[:, -1] == depth, :-1] for depth in depths]
        blocks = []
        for at in range(0, max(map(len, piles)), BLOCK):
            levels = [tuple(column.tobytes() for column in p[at : at + BLOCK].T) for p in piles]
            blocks += Block.of(self.format, depths.start, levels)
        return blocks[::-1]


def _subtrees(task: Task, hooks: Hooks) -> Iterator[Subtrees]:
    pending: list[Task] = list(task.tasks) if isinstance(task, Bundle) else [task]
    while pending:
        part, others = pending.pop().peel(hooks)
        pending += others
        yield part
