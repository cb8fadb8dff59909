"""Predict a time that is multiplied with each step of n, as a backtracking search's is.

For c^n the factor from one size to the next is constant, and for n! it is n. For most searches it
rises too, but by a law of its own. So here the factor is any power of n, which is fitted:

    log time = a + b n + rise * log n!
"""

import math

import numpy as np

from tremaux.growth.classes import GROWTHS, Floats

FEWEST_SIZES, MOST_SIZES = 5, 12
LEAST_NOISE = 0.03
RISE_SPREAD = 1.5
"""The standard deviation of the prior for `rise`, whose mean is 0."""
RISE_DRIFT = 0.3
"""The share by which the rise may change beyond the sizes measured."""
REACH = 2.5
"""Standard deviations to each end of an interval. The usual 2 is too few for so few sizes."""
ERRATIC = 0.25
"""A search whose log time strays so far from any smooth curve gives no ground for a prediction."""


def log_time(sizes: Floats, times: Floats, n: float) -> tuple[float, float]:
    """The log of the time at a size `n` above the `sizes`, and its standard deviation."""
    # The small sizes are mostly overhead, and say least about what comes next.
    kept = min(max(FEWEST_SIZES, 2 * len(sizes) // 3), MOST_SIZES)
    top, logs = sizes[-1], np.log(times[-kept:])
    terms, [wanted] = _terms(sizes[-kept:], top), _terms(np.array([n]), top)
    errors = logs - terms @ np.linalg.lstsq(terms, logs)[0]
    noise = math.sqrt((errors @ errors + LEAST_NOISE**2) / max(len(logs) - 2, 1))
    precision = terms.T @ terms / max(noise, LEAST_NOISE) ** 2
    covariance = np.linalg.pinv(precision + np.diag([0, 0, RISE_SPREAD**-2]), hermitian=True)
    fitted = covariance @ terms.T @ logs / max(noise, LEAST_NOISE) ** 2
    drift = RISE_DRIFT * fitted[2] * wanted[2]
    spread = math.sqrt(max(wanted @ covariance @ wanted, 0) + noise**2 + drift**2)
    return float(wanted @ fitted), spread if noise < ERRATIC else math.inf


def _terms(sizes: Floats, top: float) -> Floats:
    """1, n and log n!, shifted so that the last has neither value nor slope at the `top` size."""
    log_factorial = GROWTHS["n!"].log
    bend = log_factorial(sizes) - math.lgamma(top + 1) - (sizes - top) * math.log(top + 0.5)
    return np.stack([np.ones_like(sizes), sizes - top, bend], axis=1)
