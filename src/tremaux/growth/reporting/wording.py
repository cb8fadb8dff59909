"""A fit as text, and as plain data."""

import math
from dataclasses import asdict, astuple
from typing import Any

import numpy as np

from tremaux.growth.classes import GROWTHS, TIMES_LOG, base_of, bound_named
from tremaux.growth.evidence import Evidence
from tremaux.growth.reporting.diagnosis import findings
from tremaux.growth.reporting.units import duration, size
from tremaux.support.interval import Interval


def headline(fit: Evidence) -> str:
    value, low, high = (f"{round(p, 2) + 0:.2f}" for p in astuple(fit.exponent))
    if not fit.fits:
        return f"no class fits; it grows as n^{value} (exponent {low} to {high})"
    if fit.best == "c^n":
        return f"O(c^n), with c = {fit.curve.shape:.4g}"
    if fit.best == "n!":
        return "O(n!)"
    return f"O({fit.best}), exponent {value} ({low} to {high})"


def verdict(fit: Evidence, expected: str) -> str:
    name = bound_named(expected)
    if not fit.allows(name):
        return f"Expected {name}: ruled out."
    is_sure = not fit.others and not fit.doubts(name)
    return f"Expected {name}: {'confirmed' if is_sure else 'possible'}."


def doubt(fit: Evidence, bound: str) -> str:
    """Why it is open whether the time grows faster than `bound`, and what would settle it."""
    faster = fit.doubts(bound)
    if not faster:
        return "it does so at some sizes, as data that leaves a cache can. Measure larger sizes."
    if faster == (TIMES_LOG.get(bound),):
        return log_doubt(bound)
    faster = tuple("a larger base" if name == "c^n" and base_of(bound) else name for name in faster)
    return f"{' or '.join(faster)} is not ruled out. Measure larger sizes."


def log_doubt(bound: str) -> str:
    return (
        f"caches can bend a series as much as a factor of log n. Allow {TIMES_LOG[bound]}, "
        "or count operations in place of seconds."
    )


def prediction(n: float, predicted: Interval) -> str:
    value, low, high = map(duration, astuple(predicted))
    if predicted.low == 0 and predicted.high == math.inf:
        guess = f"perhaps {value}, but " if predicted.value < math.inf else ""
        return f"At n = {size(n)}: {guess}these timings give no interval. Measure nearer that size."
    return f"At n = {size(n)}: {value} ({low} to {high})"


def report(fit: Evidence, expected: str | None = None) -> str:
    """The class, a table of the timings beside their curve, and the findings."""
    lines = [f"Time: {headline(fit)}"]
    if fit.others:
        lines.append(f"Not ruled out: {', '.join(fit.others)}")
    if expected:
        lines.append(verdict(fit, expected))
    if not fit.series.is_all_zero:
        lines += ["", *_table(fit)]
    if found := findings(fit, expected and bound_named(expected)):
        lines += ["", *(f"- {finding}" for finding in found)]
    return "\n".join(lines)


def _table(fit: Evidence) -> list[str]:
    sizes, times, *_ = fit.series
    rows = [("n", "measured", "fitted", "off by")]
    gaps = np.expm1(np.minimum(fit.errors, 50))
    for n, time, fitted, gap in zip(sizes, times, fit.curve(sizes), gaps, strict=True):
        rows.append((size(n), duration(time), duration(fitted), f"{gap:+z.0%}"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["".join(f"{cell:>{w + 3}}" for cell, w in zip(r, widths, strict=True)) for r in rows]


def record(fit: Evidence, expected: str | None = None) -> dict[str, Any]:
    """For JSON."""
    is_exponential = fit.fits and fit.best == "c^n"
    has_exponent = not fit.fits or GROWTHS[fit.best].exponent is not None
    return {
        "best": fit.best,
        "fits": fit.fits,
        "others": list(fit.others),
        "exponent": asdict(fit.exponent) if has_exponent else None,
        "base": fit.curve.shape if is_exponential else None,
        "findings": [
            finding._asdict() for finding in findings(fit, expected and bound_named(expected))
        ],
    }
