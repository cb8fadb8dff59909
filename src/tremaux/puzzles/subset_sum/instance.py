"""Restate a question about any exact numbers as one about sorted whole numbers, none negative.

The user gives *values*, and the search picks *weights*. The *window* is the range of sums that
count as reaching the target.
"""

import math
import operator
import struct
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from typing import Any

from tremaux.errors import InputError
from tremaux.puzzles.subset_sum import loops
from tremaux.puzzles.subset_sum.machine import INTERPRETED, Machine, machine_after, packed
from tremaux.tables import number

Number = int | Decimal | Fraction | float | str
Subset = tuple[int, ...]
"""Indices into the values, rising."""

MAX_VALUES = 1_000_000
MAX_EXPONENT = 2_000
ENDINGS = 1000
_ALL_ENDINGS = 2**ENDINGS - 1


@dataclass(frozen=True)
class Instance:
    """Pick `weights` whose sum is from `low` to `high`: `terms` of them, or any number for None."""

    weights: list[int]
    """Rising, and none is negative."""
    totals: list[int]
    """`totals[i]` is the sum of the first i weights."""
    low: int
    high: int
    terms: int | None
    indices: Sequence[int]
    """Which value each weight stands for."""
    negatives: frozenset[int]
    """The values that are in the subset unless they are picked."""
    allows_empty: bool
    """Whether the empty subset of the values is a solution."""

    @property
    def is_hopeless(self) -> bool:
        """Whether the bounds or the last digits rule out a solution."""
        if self.low > self.high or not self._allows_last_digits():
            return True
        if self.terms is None:
            return False
        if self.terms > len(self.weights):
            return True
        most = self.totals[-1] - self.totals[-1 - self.terms]
        return self.totals[self.terms] > self.high or most < self.low

    def _allows_last_digits(self) -> bool:
        """Where nearly all amounts are round, their sums can end in few ways."""
        wanted = ((2 << min(self.high - self.low, ENDINGS)) - 1) << self.low % ENDINGS
        wanted, possible = wanted | wanted >> ENDINGS, 1
        for weight in self.weights:
            if possible & wanted:
                break
            possible |= possible << weight % ENDINGS
            possible = (possible | possible >> ENDINGS) & _ALL_ENDINGS
        return bool(possible & wanted)

    @property
    def needs_no_pick(self) -> bool:
        return self.low <= 0 <= self.high and not self.terms

    def rounded(self, bits: int) -> "Instance":
        """Without the low `bits`, and with a window wide enough to lose no solution."""
        weights = [weight >> bits for weight in self.weights]
        totals = list(accumulate(weights, initial=0))
        low = max((self.low >> bits) - (self.terms or len(weights)), 0)
        return replace(self, weights=weights, totals=totals, low=low, high=self.high >> bits)

    def subset(self, picks: Iterable[int]) -> Subset:
        return tuple(sorted(self.negatives ^ {self.indices[pick] for pick in picks}))


class Amounts:
    """Values, and the window for their sum, in the largest unit that makes them all whole."""

    def __init__(self, values: Iterable[Number], target: Number, tolerance: Number) -> None:
        if isinstance(values, str):
            raise InputError("values must be a list of numbers, not one string")
        given = values if isinstance(values, list) else list(values)
        if len(given) > MAX_VALUES:
            raise InputError(f"{len(given):,} values are more than the limit of {MAX_VALUES:,}")
        middle, margin = _rational(target), _rational(tolerance)
        if margin < 0:
            raise InputError(f"the tolerance must be 0 or more, not {tolerance}")
        self.values, scale = _whole(given)
        self.low = math.ceil((middle - margin) * scale)
        self.high = math.floor((middle + margin) * scale)
        self._rising = _in_order(self.values)

    @property
    def has_negatives(self) -> bool:
        return bool(self.values) and self._rising[0][0] < 0

    def sizes(self, most: int | None = None) -> list[int]:
        """The numbers of terms, from 1 to `most`, whose extreme sums allow a solution."""
        rising, _ = self._rising
        spans = zip(accumulate(rising[:most]), accumulate(reversed(rising)), strict=False)
        return [
            k for k, (low, high) in enumerate(spans, 1) if low <= self.high and high >= self.low
        ]

    def glance(self, terms: int, steps: int, is_even: bool) -> tuple[Subset | None, bool]:
        """What `loops.glance` finds for 1 or more `terms`; and whether None is a proof."""
        (rising, indices), n = self._rising, len(self.values)
        if terms > n or self.low > self.high:
            return None, True

        def run(machine: Machine) -> tuple[Subset | None, bool]:
            totals, sieve, picks = map(machine.zeros, (n + 1, loops.sieve_size(n), terms))
            left = machine.ready(loops.glance)(
                rising, totals, sieve, picks, self.low, self.high, is_even, steps
            )
            machine_after(n + steps - left)
            found = None if picks[0] < 0 else tuple(sorted(map(indices.__getitem__, picks)))
            return found, left > 0 and not is_even

        if type(rising) is array:
            with suppress(OverflowError):
                return run(machine_after(0))
        return run(INTERPRETED)

    def instance(self, terms: int | None) -> Instance:
        weights, indices = self._rising
        negatives: Sequence[int] = []
        base = 0
        if terms is not None and weights:
            least = weights[0]
            base, weights = terms * least, [weight - least for weight in weights]
        elif below_zero := bisect_left(weights, 0):
            # Start with every negative value in the subset. Picking its weight then takes it out
            # again, which raises the sum, so all weights can be positive.
            base, negatives = sum(weights[:below_zero]), indices[:below_zero]
            weights, indices = _in_order(_whole(list(map(abs, self.values)))[0])
        low, high = self.low - base, self.high - base
        weights = list(weights[: bisect_right(weights, high)])
        if math.gcd(*weights[:64]) != 1 and (unit := math.gcd(*weights)) > 1:
            weights, low, high = (
                [weight // unit for weight in weights],
                -(-low // unit),
                high // unit,
            )
        totals = list(accumulate(weights, initial=0))
        low, high = max(low, 0), min(high, totals[-1])
        allows_empty = self.low <= 0 <= self.high and not terms
        return Instance(
            weights, totals, low, high, terms, indices, frozenset(negatives), allows_empty
        )


def _whole(values: list[Any]) -> tuple[Sequence[int], int]:
    """`values` times a scale, and that scale. They are an array if they fit one."""
    with suppress(struct.error, TypeError):
        return packed(values), 1
    ratios = [exact(value).as_integer_ratio() for value in values]
    scale = math.lcm(*{below for _, below in ratios})
    scaled = [above * (scale // below) for above, below in ratios]
    with suppress(struct.error):
        return packed(scaled), scale
    return scaled, scale


def _in_order(values: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
    """The values in rising order, and their indices.

    The search picks from the end, so of equal values the earliest is put last.
    """
    n = len(values)
    if n and type(values) is array and (machine := machine_after(n // 4)) is not INTERPRETED:
        rising, order = values[:], values[:]
        with suppress(OverflowError):
            machine.ready(loops.sort)(values, rising, order, machine.zeros(loops.RADIX))
            return rising, order
    indices = sorted(range(n - 1, -1, -1), key=values.__getitem__)
    ordered = [values[index] for index in indices]
    return packed(ordered) if type(values) is array else ordered, indices


def _rational(value: Number) -> int | Fraction:
    return value if type(value) is int else Fraction(exact(value))


def exact(value: Number) -> int | Fraction | Decimal:
    """A float counts as the decimal that it prints as: 0.1 is one tenth."""
    if type(value) is Fraction:
        return value
    if type(value) is Decimal and value.is_finite() and abs(value.adjusted()) <= MAX_EXPONENT:
        return value
    if hasattr(value, "__index__"):
        try:
            return operator.index(value)
        except TypeError:
            raise InputError(f"{value!r} is not a number") from None
    try:
        decimal = number(value) if isinstance(value, str) else Decimal(str(value))
    except ArithmeticError:
        raise InputError(f"{value!r} is not a number") from None
    if not decimal.is_finite() or abs(decimal.adjusted()) > MAX_EXPONENT:
        raise InputError(f"{value} is not a number with an exponent within ±{MAX_EXPONENT:,}")
    return decimal
