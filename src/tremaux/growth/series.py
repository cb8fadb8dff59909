"""Timings made ready to fit: one for each size, in order, and all above zero."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tremaux.errors import InputError
from tremaux.growth.classes import Floats
from tremaux.growth.timings import FEWEST_SIZES

LARGEST = 1e100
MOST_POINTS = 100
"""More sizes than this are pooled with their neighbours."""


class Series(NamedTuple):
    sizes: Floats
    times: Floats
    zeros: int = 0
    """How many sizes had a time of zero, which is below what the clock can tell."""
    is_all_zero: bool = False


def cleaned(sizes: Iterable[float], seconds: Iterable[float]) -> Series:
    given, times = _numbers(sizes, "size"), _numbers(seconds, "time")
    if len(given) != len(times):
        raise InputError(f"there are {len(given)} sizes, but {len(times)} times")
    if (fractions := given[(given > 0) & (given < 1)]).size:
        raise InputError(f"a size counts things, so it cannot be {fractions[0]:g}: scale them up")
    given, times = _medians(given[given > 0], times[given > 0])  # size 0 has no logarithm
    if len(given) < FEWEST_SIZES:
        raise InputError(f"at least {FEWEST_SIZES} different sizes are needed, not {len(given)}")
    is_timed = times > 0
    if is_timed.sum() >= FEWEST_SIZES:
        given, times = given[is_timed], times[is_timed]
    else:
        times = np.where(is_timed, times, times[is_timed].min() / 2 if is_timed.any() else 1e-9)
    return Series(*_pooled(given, times), int((~is_timed).sum()), not is_timed.any())


def _numbers(values: Iterable[float], what: str) -> Floats:
    try:
        numbers = np.fromiter(values, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"each {what} must be a number: {error}") from None
    if (wrong := numbers[~((numbers >= 0) & (numbers <= LARGEST))]).size:
        raise InputError(f"a {what} must be from 0 to {LARGEST:g}, not {wrong[0]:g}")
    return numbers


def _medians(sizes: Floats, times: Floats) -> tuple[Floats, Floats]:
    """Of two middle timings the lower is taken, since disturbances only ever add time."""
    order = np.lexsort((times, sizes))
    distinct, starts, counts = np.unique(sizes[order], return_index=True, return_counts=True)
    return distinct, times[order][starts + (counts - 1) // 2]


def _pooled(sizes: Floats, times: Floats) -> tuple[Floats, Floats]:
    if len(sizes) <= MOST_POINTS:
        return sizes, times
    cuts = np.searchsorted(sizes, np.geomspace(sizes[0], sizes[-1], MOST_POINTS + 1)[1:-1])
    even = np.linspace(0, len(sizes), MOST_POINTS // 5, endpoint=False).astype(int)
    cuts = np.setdiff1d(np.union1d(cuts, even), [0])  # sizes may crowd in one place
    middles = [[np.median(part) for part in np.split(values, cuts)] for values in (sizes, times)]
    return np.array(middles[0]), np.array(middles[1])
