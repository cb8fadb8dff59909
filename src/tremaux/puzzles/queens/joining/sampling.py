"""Estimate a count from tiles drawn at random: their mean, times the number of tiles."""

import math
import random
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tremaux.puzzles.queens.joining import tiles
from tremaux.puzzles.queens.joining.workspace import workspace
from tremaux.support.background import check_cancelled
from tremaux.support.interval import Interval

FEWEST_TILES, MOST_TILES = 100, 20_000  # with fewer, the rare heavy tiles are too often missed
SIZING_SECONDS = 0.2
ERRORS = 2.2  # standard errors for 95%: more than the usual 1.96, because the tiles are skewed


@dataclass(frozen=True)
class Sample:
    """Estimates for the whole count."""

    halves: Interval
    solutions: Interval
    seconds: Interval
    """On one core."""
    seconds_each: Interval
    """For each solution. Slow tiles have more solutions, so this is much the surest figure."""


def sample(n: int, seed: int | None, seconds: float, at_most: float = math.inf) -> Sample:
    """Count tiles for `seconds`. While they are too few, go on, but not past `at_most` seconds."""
    total, halves, solutions, times = tiles.count(n), [], [], []
    try:
        workspace.prepare(n)  # so that compiling is not timed
        for tile in _drawn(n, tiles.LAYOUT, seed, seconds, at_most):
            began = time.thread_time()
            found, made = workspace.count(n, tile)
            times.append(time.thread_time() - began)
            solutions.append(found)
            halves.append(made)
    finally:
        workspace.release()
    ones = [1] * len(times)
    sums = (_ratio(values, ones, total).scaled(total, 1) for values in (halves, solutions, times))
    return Sample(*sums, seconds_each=_ratio(times, solutions, total))  # type: ignore[misc]


def halves(n: int, layout: int) -> float:
    """About how many the count builds. One side at a time is quick, since nothing is matched."""
    made = [
        sum(workspace.count(n, tile._replace(**{side: []}))[1] for side in ("north", "south"))
        for tile in _drawn(n, layout, 0, SIZING_SECONDS, 10 * SIZING_SECONDS)
    ]
    return tiles.count(n, layout) * statistics.fmean(made)


def _drawn(
    n: int, layout: int, seed: int | None, seconds: float, at_most: float
) -> Iterator[tiles.Tile]:
    total, began = tiles.count(n, layout), time.monotonic()
    numbers = random.Random(seed).sample(range(total), min(total, MOST_TILES))
    for done, number in enumerate(numbers, 1):
        check_cancelled()
        yield tiles.tile(n, number, layout)
        if time.monotonic() - began >= (min(seconds, at_most) if done >= FEWEST_TILES else at_most):
            return


def _ratio(above: Sequence[float], below: Sequence[float], population: int) -> Interval:
    """The ratio of two sums over all the tiles, from those drawn. It is exact if all were."""
    drawn = len(above)
    if not sum(below):
        return Interval(0, 0, math.inf)
    ratio = sum(above) / sum(below)
    if drawn == population:
        return Interval(ratio, ratio, ratio)
    if drawn == 1 or not ratio:
        return Interval(ratio, 0, math.inf)
    spread = statistics.stdev(a - ratio * b for a, b in zip(above, below, strict=True))
    error = spread * math.sqrt(drawn * (1 - drawn / population)) / sum(above)
    return Interval(ratio, ratio, ratio).scaled(1, math.exp(ERRORS * error))
