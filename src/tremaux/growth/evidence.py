"""Name the class of a series of timings, and say how sure that is.

Each class has a *score*, which is lower the more probable it is. See `Curve.score`.
"""

import math
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from tremaux.errors import InputError
from tremaux.growth import regression, series, steep
from tremaux.growth.classes import (
    CLASSES,
    GROWTHS,
    POWER,
    Floats,
    base_of,
    bound_named,
    class_named,
    log_growth,
    rank,
)
from tremaux.growth.curve import SHAPE, Curve
from tremaux.growth.series import Series
from tremaux.support.interval import Interval

RULED_OUT = 6.0
"""A score this far behind means odds of 20 to 1."""
SLIGHT = math.log(1.25)
"""Two classes cannot be told apart on a real machine if their ratio changes by under 25%."""
EXPONENT_MARGIN = 0.12
CACHE_RISE, WIDE_RANGE = 2.5, 100
"""Caches alone can slow each operation by `CACHE_RISE`, once n grows by `WIDE_RANGE`."""
SLOWEST_MEMORY = 20
"""Main memory is at most this many times slower than a cache."""
DRIFT = 0.04
"""How far a machine strays from a curve for each doubling beyond the sizes measured."""
NEAR_BASE, FAR_BASE, BASE_EXCESS = math.log(1.02), math.log(1.08), math.log(1.6)
"""When two c^n have the same c: always within `NEAR_BASE`, and never beyond `FAR_BASE`.

In between, they differ if their ratio changes by more than `BASE_EXCESS` over the sizes.
"""
WIDEST_PREDICTION = 1000
"""If the ends of an interval are this many times apart, it is no better than a guess."""
_QUANTILES = np.array([NormalDist().inv_cdf((i + 0.5) / 201) for i in range(201)])


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """What one series of timings says for and against each class."""

    series: Series
    curves: list[Curve]
    """Every form of every class, the most probable first."""

    @cached_property
    def _scores(self) -> dict[str, float]:
        return {
            name: -2 * float(np.logaddexp.reduce([-c.score / 2 for c in self._curves_of(name)]))
            for name in GROWTHS
        }

    def _curves_of(self, name: str) -> list[Curve]:
        return [curve for curve in self.curves if curve.form.name == name]

    @cached_property
    def best(self) -> str:
        """The most probable of `CLASSES`. Unless `fits`, it is only the least bad."""
        return min(CLASSES, key=self._scores.__getitem__)

    @cached_property
    def fits(self) -> bool:
        """False if a power of n that is no class, such as n^1.58, fits clearly better."""
        if self._scores[self.best] - self._scores[POWER] < RULED_OUT:
            return True
        least = GROWTHS[self.best].exponent
        if least is None:
            return False
        most = self._slope(self.best)
        return least - EXPONENT_MARGIN <= self._power.value <= most + EXPONENT_MARGIN

    @cached_property
    def others(self) -> tuple[str, ...]:
        """The other classes that the data cannot rule out."""
        return tuple(name for name in CLASSES if name != self.best and self._is_rival(name))

    def _is_rival(self, name: str) -> bool:
        if not self.fits:
            return False
        if self._scores[name] - self._scores[self.best] < RULED_OUT:
            return True
        is_near_linear = self.best == "n log n" or self.excess("n") < CACHE_RISE
        if name == "n" and is_near_linear and self.may_be_memory:
            return True
        if "c^n" in (name, self.best):
            return False
        if self.curve.noise > SLIGHT / 2 and self._power.low < self._slope(name) < self._power.high:
            return True
        return self._gap(name, self.series.sizes) < SLIGHT

    @cached_property
    def may_be_memory(self) -> bool:
        """Whether the time of each item rises only at sizes where data may have left a cache."""
        sizes, times, *_ = self.series
        each, cached = np.log(times / sizes), sizes <= regression.UNCACHED_SIZE
        if cached.sum() < 3 or 10 * sizes[0] > sizes[cached][-1]:
            return False
        early, late = each[cached][-1] - each[cached].min(), each[-1] - each.min()
        return bool(early < SLIGHT < late < math.log(SLOWEST_MEMORY))

    def _slope(self, name: str) -> float:
        """The exponent that a class seems to have over these sizes."""
        ends = self.series.sizes[[0, -1]]
        return float(np.ptp(GROWTHS[name].log(np.maximum(ends, 2))) / np.ptp(np.log(ends)))

    def _gap(self, name: str, sizes: Floats) -> float:
        return float(np.ptp(GROWTHS[name].log(sizes) - GROWTHS[self.best].log(sizes)))

    @cached_property
    def exponent(self) -> Interval:
        """The p of a leading term n^p, beside the overhead, lower term and cache step."""
        form = self.curve.form
        if not form.has_lower or form.name == "n log n":
            return self._power
        [loose] = regression.fit_forms([(replace(form, is_loose=True), 0)], *self.series[:2])
        power = (GROWTHS[form.name].exponent or 0) + loose.shape
        return self._mixed([loose], [(power, loose.covariance[SHAPE, SHAPE])])

    @cached_property
    def _power(self) -> Interval:
        curves = _probable(self._curves_of(POWER))
        return self._mixed(curves, [(c.shape, c.covariance[SHAPE, SHAPE]) for c in curves])

    @cached_property
    def curve(self) -> Curve:
        """The best curve of the best class, or of a power of n if no class fits."""
        return self._curves_of(self.best if self.fits else POWER)[0]

    def curve_of(self, name: str) -> Curve:
        """The best curve of a class that has the same cache step as `curve`."""
        return next(c for c in self._curves_of(name) if c.form.step == self.curve.form.step)

    def compared(self, expected: str | None = None) -> list[Curve]:
        """`curve`, and up to three that are worth drawing beside it."""
        place = rank(self.best)
        near = CLASSES[max(place - 1, 0) : place + 2]
        named = [class_named(expected)] if expected else []
        names = dict.fromkeys([self.curve.form.name, *named, self.best, *self.others, *near])
        return [self.curve_of(name) for name in list(names)[:4]]

    @cached_property
    def errors(self) -> Floats:
        """The log of each timing over `curve`'s."""
        return np.log(self.series.times) - self.curve.log_time(self.series.sizes)[0]

    @cached_property
    def is_outlier(self) -> NDArray[np.bool_]:
        return regression.ordinary(self.errors, self.curve.noise)[0] < 0.5

    def predict(self, n: float) -> Interval:
        """The time at size `n`, in the unit of the timings. Every class that may hold has a say.

        If the timings cannot bound it, the interval is from 0 to infinity.
        """
        if not 1 <= n <= series.LARGEST:
            raise InputError(f"a size must be from 1 to {series.LARGEST:g}, not {n!r}")
        if self.series.is_all_zero:
            return Interval(0.0, 0.0, 0.0)
        sizes = self.series.sizes
        doublings = max(math.log2(n / sizes[-1]), math.log2(sizes[0] / n), 0)
        curves, guesses = _probable(self.curves), []
        for curve in curves:
            log, variance = curve.log_time(float(n))
            guesses.append((log[0], variance[0] + curve.noise**2 + doublings * DRIFT**2))
        logs = self._mixed(curves, guesses)
        if n > sizes[-1] and self._is_steep:
            logs = self._with_any_rise(logs, n)
        with np.errstate(over="ignore"):
            return Interval(*np.exp(astuple(logs)).tolist())

    @property
    def _is_steep(self) -> bool:
        """Whether this may be a search. Over a few small sizes, one can look like a high power."""
        sizes = self.series.sizes
        if self.fits and GROWTHS[self.best].exponent is None:
            return True
        return bool(sizes[-1] < 100 and self._power.value > 3 and (self.others or not self.fits))

    def _with_any_rise(self, logs: Interval, n: float) -> Interval:
        """Widen the log of a prediction to allow for growth that is neither c^n nor n!."""
        sizes, times, *_ = self.series
        value, spread = steep.log_time(sizes, times, n)
        low, high = value - steep.REACH * spread, value + steep.REACH * spread
        # The classes' own prediction stands, unless the timings speak against it.
        value = logs.value if low < logs.value < high else _nearest(logs.value, value, spread)
        low, high = min(low, logs.low), max(high, logs.high)
        if high - low > math.log(WIDEST_PREDICTION):
            return Interval(value, -math.inf, math.inf)
        return Interval(value, low, high)

    def _mixed(self, curves: list[Curve], guesses: list[tuple[float, float]]) -> Interval:
        """Pool the (mean, variance) that each curve predicts, weighted by how probable the curve
        is.
        """
        means, variances = np.array(guesses).T[..., None]
        widening = 1 + 1.5 / max(len(self.series.sizes) - 4, 1)  # the noise too is only estimated
        points = (means + widening * np.sqrt(variances) * _QUANTILES).ravel()
        odds = [math.exp((curves[0].score - curve.score) / 2) for curve in curves]
        weights = np.repeat(odds, len(_QUANTILES))
        found = np.quantile(points, [0.5, 0.025, 0.975], weights=weights, method="inverted_cdf")
        return Interval(*found.tolist())

    def deciding_size(self, rival: str) -> float | None:
        """How far the sizes must reach to tell `best` from `rival`, if any machine could."""
        ours, theirs = self.curve, self._curves_of(rival)[0]
        smallest, n = self.series.sizes[[0, -1]].tolist()
        is_steep = GROWTHS[self.best].exponent is None
        for _ in range(40):
            n = math.ceil(n * 1.2) if is_steep else n * 2
            apart = abs(ours.log_time(n)[0][0] - theirs.log_time(n)[0][0])
            is_wide = is_steep or rival == "c^n" or self._gap(rival, np.array([smallest, n])) > 0.35
            if is_wide and apart > max(SLIGHT, 3 * ours.noise):
                return float(n)
        return None

    def allows(self, expected: str) -> bool:
        """Whether the data is consistent with exactly this class, and with any base it names."""
        if not (self.fits and class_named(expected) in (self.best, *self.others)):
            return False
        if base := base_of(bound_named(expected)):
            low, high = self._beyond_base(base)
            return low < 1 and high > -1
        return True

    def _beyond_base(self, base: float) -> tuple[float, float]:
        """The least and the most by which the log of the fitted base may exceed that of `base`.

        The unit is the smallest difference that counts.
        """
        sizes, curves = self.series.sizes, _probable(self._curves_of("c^n"))
        shapes = [(curve.parameters[SHAPE], curve.covariance[SHAPE, SHAPE]) for curve in curves]
        logs = self._mixed(curves, shapes)
        unit = min(max(BASE_EXCESS / np.ptp(sizes), NEAR_BASE), FAR_BASE)
        low, high = ((end / sizes[-1] - math.log(base)) / unit for end in (logs.low, logs.high))
        return float(low), float(high)

    def is_at_most(self, bound: str) -> bool:
        """Whether the data is consistent with this class or a slower-growing one.

        That is no proof of the bound, unless it also has no `doubts`.
        """
        base, bound = base_of(bound_named(bound)), class_named(bound)
        if base and self.fits and self.best in ("c^n", "n!"):
            return self.is_at_most(bound) and self._beyond_base(base)[0] < 1
        if any(self.allows(name) for name in CLASSES[: rank(bound) + 1]):
            return True
        growth, sizes = GROWTHS[bound], self.series.sizes
        if growth.exponent is None:
            return not self.fits
        if not self.fits and self.exponent.low <= growth.exponent:
            return True
        is_near = self.exponent.value < growth.exponent + 0.35
        allowed = CACHE_RISE if is_near else math.exp(SLIGHT)
        return bool(sizes[-1] >= WIDE_RANGE * sizes[0] and self.excess(bound) < allowed)

    def doubts(self, bound: str) -> tuple[str, ...]:
        """The classes above `bound` that the data cannot rule out. Above 2^n, c^n is one."""
        above = CLASSES[rank(class_named(bound)) + 1 :]
        if (base := base_of(bound_named(bound))) and self._beyond_base(base)[1] > 1:
            above = ("c^n", *above)
            if not self.fits:  # a high power of n, which so far grows faster than the bound
                return ("c^n",)
        if self.best == "1":  # c^n fits any flat series, with c = 1
            above = tuple(name for name in above if name != "c^n")
        return tuple(name for name in above if name in (self.best, *self.others))

    def excess(self, bound: str) -> float:
        """The factor by which time / bound(n) has risen, from its lowest to the largest size."""
        sizes = self.series.sizes
        each = self.curve.log_time(sizes)[0] - log_growth(bound_named(bound), sizes)
        return math.exp(min(each[-1] - each.min(), 700))


def _nearest(target: float, centre: float, reach: float) -> float:
    return min(max(target, centre - reach), centre + reach)


def _probable(curves: list[Curve]) -> list[Curve]:
    return [curve for curve in curves[:100] if curve.score < curves[0].score + 16]
