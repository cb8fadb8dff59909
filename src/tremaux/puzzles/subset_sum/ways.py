"""A table of the ways to make each sum, from which to count solutions or to pick some by rank."""

import copy
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from tremaux.puzzles.subset_sum.instance import Instance, Subset

MOST_CELLS = 2**27  # 1 GiB
LIMB = 48
CHUNK = 2**15


class TooManyCells(Exception):
    """The table would outgrow its share of `MOST_CELLS`."""


class Ways:
    """Cell [k, s] counts the ways for k of the weights so far to make a sum in the window up to s.

    If any number of terms will do, k is always 0.
    Counts are kept in base 2**LIMB, an array for each limb, and carried only when they must be.
    """

    def __init__(self, instance: Instance, check_time: Callable[[], object], copies: int = 1):
        self.check_time, self.most = check_time, MOST_CELLS // copies
        self.counted = int(instance.terms is not None)
        shape = (instance.terms or 0) + 1, instance.high + 1
        if shape[0] * shape[1] > self.most:
            raise TooManyCells
        self.reach = instance.high - instance.low
        """The cells of larger sums are zero."""
        self.limbs = [np.zeros(shape, np.uint64)]
        self.limbs[0][0, : self.reach + 1] = 1
        self.safe = 0
        """How many more weights can be added before a limb may overflow. Each at most doubles it.
        """

    def __getitem__(self, cell: tuple[int, int]) -> int:
        return sum(int(limb[cell]) << LIMB * i for i, limb in enumerate(self.limbs))

    def add(self, weights: list[int]) -> "Ways":
        """O(cells) for each weight and limb."""
        counted, (rows, size) = self.counted, self.limbs[0].shape
        fewer = slice(rows - counted)
        for weight in weights:
            self.check_time()
            self.safe = (self.safe or self._make_room()) - 1
            self.reach += weight
            # From the top down, so that no chunk reads what this weight has already changed.
            for end in range(min(self.reach + 1, size), weight, -CHUNK):
                start = max(end - CHUNK, weight)
                for limb in self.limbs:
                    limb[counted:, start:end] += limb[fewer, start - weight : end - weight]
        return self

    def upto(self, most: int) -> "Ways":
        """A copy, for sums up to `most`."""
        other = copy.copy(self)
        other.limbs = [limb[:, : most + 1].copy() for limb in self.limbs]
        return other

    def _make_room(self) -> int:
        limbs = self.limbs
        if self._headroom() < 4:
            if limbs[-1].max() >> LIMB - 1:
                if (len(limbs) + 1) * limbs[0].size > self.most:
                    raise TooManyCells
                limbs.append(np.zeros_like(limbs[0]))
            for lower, upper in pairwise(limbs):
                upper += lower >> LIMB
                lower &= 2**LIMB - 1
        return self._headroom()

    def _headroom(self) -> int:
        return 63 - max(int(limb.max()).bit_length() for limb in self.limbs)


def count(instance: Instance, check_time: Callable[[], object]) -> int:
    """The number of solutions. O(n * cells) for each limb. Raises `TooManyCells`."""
    return Ways(instance, check_time).add(instance.weights)[instance.terms or 0, instance.high]


def by_rank(instance: Instance, ranks: list[int], check_time: Callable[[], object]) -> list[Subset]:
    """The solution of each rank below their `count`, at log n times its cost.

    Each weight is decided from the table of those before it. Only log n tables are held at once.
    """
    weights = instance.weights
    cells, ranks = [(instance.terms or 0, instance.high)] * len(ranks), ranks.copy()
    picks: list[list[int]] = [[] for _ in ranks]

    def backwards(before: Ways, first: int, end: int) -> Iterator[tuple[int, Ways]]:
        while end - first > 1:
            middle, most = (first + end) // 2, max(rest for _, rest in cells)
            yield from backwards(before.upto(most).add(weights[first:middle]), middle, end)
            end = middle
        yield first, before

    empty = Ways(instance, check_time, len(weights).bit_length() + 1)
    for pick, before in backwards(empty, 0, len(weights)):
        check_time()
        for k, (terms, rest) in enumerate(cells):
            if ranks[k] >= (without := before[terms, rest]):
                ranks[k], cells[k] = (
                    ranks[k] - without,
                    (terms - empty.counted, rest - weights[pick]),
                )
                picks[k].append(pick)
    return list(map(instance.subset, picks))
