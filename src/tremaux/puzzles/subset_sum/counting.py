"""Count subsets without listing them, by merging those with equal sums."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tremaux.puzzles.subset_sum.instance import Instance

FEW_SUBSETS = 2**13  # listed before NumPy could load
MOST_SUMS = 2**23  # about 1 GiB


def merged_count(instance: Instance, check_time: Callable[[], object]) -> int | None:
    """The number of solutions, or None if listing them is quicker or the sums are too many."""
    n, terms, high = len(instance.weights), instance.terms, instance.high
    subsets = 1 << n if terms is None else math.comb(n, terms)
    expected = subsets * (high - instance.low + 1) // (high + 1)
    is_sparse = expected < math.isqrt(subsets) and 2 * len(set(instance.weights)) > n
    if is_sparse or subsets <= FEW_SUBSETS:
        return None
    cells = (high + 1) * ((terms or 0) + 1)
    if n * cells < 100 << n // 2:
        from tremaux.puzzles.subset_sum import ways

        with suppress(ways.TooManyCells):
            return ways.count(instance, check_time)
    return count_by_halves(instance, check_time)


def count_by_halves(instance: Instance, check_time: Callable[[], object]) -> int | None:
    """Pair the distinct sums of two halves of the weights. O(n) for each distinct sum."""
    import numpy as np

    # With `extra` added to every weight, a sum also tells its number of terms.
    extra = 0 if instance.terms is None else instance.totals[-1] + 1
    low, high = (end + extra * (instance.terms or 0) for end in (instance.low, instance.high))
    sum_type = np.int64 if high < 2**61 else object
    count_type = np.int64 if len(instance.weights) < 63 else object
    most = MOST_SUMS // (8 if object in (sum_type, count_type) else 1)
    halves: list[tuple[Any, Any]] = [(np.zeros(1, sum_type), np.ones(1, count_type))] * 2
    for weight in instance.weights:
        check_time()
        halves.sort(key=lambda half: len(half[0]))
        sums, ways = halves[0]
        if weight + extra > high:
            break
        fitting = np.searchsorted(sums, high - weight - extra, "right")
        if len(sums) + fitting > most:
            return None
        sums = np.concatenate([sums, sums[:fitting] + (weight + extra)])
        order = np.argsort(sums, kind="stable")  # which merges two sorted runs in linear time
        sums, ways = sums[order], np.concatenate([ways, ways[:fitting]])[order]
        starts = np.flatnonzero(np.concatenate([[True], sums[1:] != sums[:-1]]))
        halves[0] = sums[starts], np.add.reduceat(ways, starts)
    (sums, ways), (other_sums, other_ways) = halves
    below = np.concatenate([np.zeros(1, count_type), np.cumsum(ways)])
    upto, before = (np.searchsorted(sums, end - other_sums, "right") for end in (high, low - 1))
    return int(np.dot(other_ways, below[upto] - below[before]))
