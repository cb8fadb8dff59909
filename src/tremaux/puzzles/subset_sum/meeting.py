"""A pruned search that meets a table of sums in the middle.

The search picks from the largest weights, and the table holds the sums of the smallest. The table
grows in step with the work that the search has done, so the input chooses the method: an easy
question ends as a pruned search, small sums end in a complete table of merged sums, and arbitrary
large values meet in the middle. The table only prunes, so it never changes the order of solutions.
"""

import functools
import math
import threading
import time
from itertools import repeat
from struct import Struct
from typing import Any

from tremaux.kernels import Integers
from tremaux.puzzles.subset_sum import loops
from tremaux.puzzles.subset_sum.instance import Instance, Subset
from tremaux.puzzles.subset_sum.machine import INTERPRETED, Machine, machine_after, packed
from tremaux.running.job import Job, Slice

Task = list[list[int]]
"""For each depth, the pick and the floor that `loops.walk` describes."""
Found = list[Subset]
"""For each solution, the indices of the values picked."""

SMALLEST, GROWTH = 256, 4
MOST_SUMS, MOST_WORK = 2**23, 2**26  # about 400 MB, and a pause that Ctrl-C can wait for
SLOTS_PER_SUM = 2
MOST_LEVELS = 32
MOST_FOUND = 2**15
MOST_WRITTEN = 15_000  # indices from one stride: few enough to stay in the cache
MOST_NEAR_MISSES = 2**12

_FORMATS = [Struct(f"{length}q") for length in range(loops.SORTED + 1)]


class Given:
    """An instance in a machine's memory."""

    def __init__(self, instance: Instance, machine: Machine) -> None:
        self.instance, self.machine = instance, machine
        indices = instance.indices[: len(instance.weights)]
        self.weights, self.totals, self.indices = map(
            machine.copied, (instance.weights, instance.totals, indices)
        )
        self.sieve = machine.zeros(loops.sieve_size(len(indices)) if instance.terms else 0)
        if instance.terms:
            width = instance.high - instance.low
            machine.ready(loops.sift)(self.weights, len(indices), width, self.sieve)


class Table:
    """What the loops read, made for a search that has taken about `effort` steps."""

    def __init__(self, given: Given, effort: int, most: int) -> None:
        self.given, self.effort = given, effort
        instance, machine = given.instance, given.machine
        n, terms = len(instance.weights), instance.terms or 0
        self.shift = (instance.high - instance.low).bit_length()
        # Half the terms lie in the table when the two sides meet.
        levels = min(terms // 2 + 2, (2 * terms + 2) // 3, MOST_LEVELS) if terms else 1
        room = max(min(effort, most) // levels, 2)
        size = SLOTS_PER_SUM * min(room, (instance.high >> self.shift) + 1) + 1
        self.keys, self.tops = machine.zeros(levels * size), machine.zeros(levels * size)
        self.covered = machine.zeros(levels)
        sums, ends = machine.zeros(2 * room if terms else room), machine.zeros(2 * n + 2)
        work = min(2 * effort, 8 * most, MOST_WORK) // levels
        machine.ready(loops.tabulate)(
            *(given.weights, instance.high, self.shift, terms > 0, work),
            *(sums, ends, self.keys, self.tops, self.covered),
        )
        is_complete = all(covered == n for covered in self.covered[bool(terms) :])
        self.is_final = is_complete or effort >= 4 * most


class Meeting(Job[Task, Found]):
    """The solutions with at least one pick, in depth-first order, within `most` steps.

    On one thread, each step is the same whether interpreted or compiled. So what is found within
    `most` steps depends on the instance alone.
    """

    ordered = True

    def __init__(self, instance: Instance, limit: int | None = None, most: float = math.inf):
        self.instance, self.limit = instance, min(limit or MOST_FOUND, MOST_FOUND)
        self._lock = threading.Lock()
        self._table: Table | None = None
        self.steps, self.most = 0, most
        self._narrow = _narrowed(instance)
        self._near_misses = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.instance, self.limit, self.most)

    def tasks(self) -> list[Task]:
        instance = self.instance
        return [] if instance.is_hopeless or instance.terms == 0 else [[[len(instance.weights), 0]]]

    def empty(self) -> Found:
        return []

    def combine(self, earlier: Found, later: Found) -> Found:
        earlier += later
        return earlier

    def split(self, task: Task) -> list[Task]:
        for depth, (pick, floor) in enumerate(task):
            cut = pick if depth + 1 < len(task) else pick - 1
            if floor < cut:
                above = task[:depth]  # no candidate is left at these depths
                return [[*above, [pick, cut], *task[depth + 1 :]], [*above, [cut, floor]]]
        return [task]

    @property
    def releases_gil(self) -> bool:
        return self._table is not None and self._table.given.machine is not INTERPRETED

    def run(self, task: Task, budget: float) -> Slice[Task, Found]:
        deadline = time.monotonic() + budget
        found: Found = []
        nodes = 0
        while task and len(found) < self.limit:
            task, steps = self._walk(task, self._current_table(), found)
            nodes += steps
            if self.steps >= self.most:
                task = []
            if time.monotonic() >= deadline:
                break
        return Slice(found, [task] if task else [], nodes)

    def _current_table(self) -> Table:
        with self._lock:
            table = self._table
            narrow = self._narrow if self._near_misses < MOST_NEAR_MISSES else None
            setting_up = 0 if table else len(self.instance.weights)
            machine = machine_after(setting_up) if narrow else INTERPRETED
            instance, given = narrow or self.instance, table and table.given
            if not (given and given.machine is machine and given.instance is instance):
                given = Given(instance, machine)
            effort = table.effort if table else max(SMALLEST, len(instance.weights))
            if table and not table.is_final and self.steps >= effort:
                effort = GROWTH * self.steps
            if table is None or table.given is not given or table.effort != effort:
                self._table = None  # so that its memory can serve the next
                del table
                table = self._table = Table(given, effort, MOST_SUMS // (1 if narrow else 8))
            return table

    def _walk(self, task: Task, table: Table, found: Found) -> tuple[Task, int]:
        """One stride: appends to `found`, and returns what is left of `task`, and the steps."""
        given = table.given
        instance, machine = given.instance, given.machine
        stride = machine.stride + 16 * len(task)  # which pays for copying a deep task in and out
        due = min(self.most, math.inf if table.is_final else table.effort)
        stride = int(max(min(stride, due - self.steps), 1))
        deepest = min(instance.terms or len(instance.weights), len(task) + stride) + 1
        picks, floors, rests = (machine.zeros(deepest) for _ in range(3))
        rest = instance.high
        for depth, (pick, floor) in enumerate(task):
            rest -= instance.weights[task[depth - 1][0]] if depth else 0
            picks[depth], floors[depth], rests[depth] = pick, floor, rest
        wanted = min(self.limit - len(found), stride, MOST_WRITTEN // 6)
        written = machine.zeros(min(wanted * deepest, MOST_WRITTEN + deepest))
        lengths, offsets, outcome = map(machine.zeros, (wanted, wanted, 3))
        count = machine.ready(loops.walk)(
            *(given.weights, given.totals, given.indices, instance.high - instance.low),
            *(instance.terms or 0, table.shift, table.keys, table.tops, table.covered),
            *(
                given.sieve,
                picks,
                floors,
                rests,
                len(task) - 1,
                stride,
                written,
                lengths,
                offsets,
                outcome,
            ),
        )
        depth, steps, used = outcome[0], stride - outcome[1], outcome[2]
        if count:
            subsets = _subsets(packed(written[:used]), lengths[:count], offsets, deepest)
            found += subsets if instance is self.instance else self._exact(subsets)
        self.steps += steps
        machine_after(steps)
        return list(map(list, zip(picks[: depth + 1], floors, strict=False))), steps

    def _exact(self, subsets: Found) -> Found:
        """Those that are solutions with their low bits too."""
        low, high, weight = self.instance.low, self.instance.high, self._weights.__getitem__
        exact = [subset for subset in subsets if low <= sum(map(weight, subset)) <= high]
        self._near_misses += len(subsets) - 2 * len(exact)
        return exact

    @functools.cached_property
    def _weights(self) -> dict[int, int]:
        return dict(zip(self.instance.indices, self.instance.weights, strict=False))


def _subsets(flat: Integers, lengths: Integers, offsets: Integers, deepest: int) -> Found:
    """What `loops.walk` wrote. No Python runs for each solution, as there may be millions."""
    if deepest > len(_FORMATS) and max(lengths) > loops.SORTED:
        spans = zip(offsets, lengths, strict=False)
        return [tuple(sorted(flat[at // 8 : at // 8 + length])) for at, length in spans]
    if lengths == lengths[:1] * len(lengths):
        return list(_FORMATS[lengths[0]].iter_unpack(flat))
    return list(map(Struct.unpack_from, map(_FORMATS.__getitem__, lengths), repeat(flat), offsets))


def _narrowed(instance: Instance) -> Instance | None:
    """`instance` in 64 bits, rounded if need be; None if that would make two weights equal."""
    excess = instance.totals[-1].bit_length() - 62
    if excess <= 0:
        return instance
    rounded = instance.rounded(excess)
    return rounded if len({0, *rounded.weights}) == len({0, *instance.weights}) else None
