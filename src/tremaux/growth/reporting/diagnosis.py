"""Why timings leave their class, and what would bring them closer."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tremaux.growth.classes import GROWTHS, base_of, class_named, log_growth, rank
from tremaux.growth.curve import JUMP, LOWER, OVERHEAD
from tremaux.growth.evidence import Evidence
from tremaux.growth.reporting.units import duration, size

VISIBLE = 0.15
"""The least share of a timing that is worth a remark."""
NOISY = 0.06


class Finding(NamedTuple):
    cause: str
    """One of: class, overhead, lower term, cache step, noise, outliers, zeros, range."""
    text: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}"


def findings(fit: Evidence, expected: str | None) -> list[Finding]:
    checks = _overhead, _lower_term, _cache_step, _noise, _outliers, _zeros, _range
    return [*_class(fit, expected), *(found for check in checks for found in check(fit))]


def _class(fit: Evidence, expected: str | None) -> Iterator[Finding]:
    if not expected or fit.allows(expected):
        return
    ends = fit.series.sizes[[len(fit.series.sizes) // 2, -1]]
    measured = _factor(np.diff(fit.curve.log_time(ends)[0])[0])
    text = f"From n = {size(ends[0])} to {size(ends[1])} the time grows {measured} times"
    if expected != "c^n":
        due = _factor(np.diff(log_growth(expected, ends))[0])
        text += f", where {expected} would grow {due} times"
    name = class_named(expected)
    exponent = GROWTHS[name].exponent or (math.inf if rank(name) > 1 else 0)
    if base_of(expected) and not fit.is_at_most(expected):
        remedy = (
            "Look for a call too many in the recursion, or work in each call that grows with n."
        )
    elif rank(fit.best) > rank(name) if fit.fits else fit.exponent.value > exponent:
        remedy = "Look for a hidden loop: `in`, `insert` or a slice of a list, or a repeated call."
    else:
        remedy = "The input may not be the worst case, or the sizes too small to show that term."
    yield Finding("class", f"{text}.", remedy)


def _factor(log: float) -> str:
    return f"10^{log / math.log(10):.0f}" if log > 30 else size(math.exp(log))


def _overhead(fit: Evidence) -> Iterator[Finding]:
    if (share := fit.curve.share(OVERHEAD, fit.series.sizes)[0]) > VISIBLE:
        text = (
            f"A fixed overhead of {duration(fit.curve.term(OVERHEAD))} is {min(share, 0.99):.0%} "
            f"of the time at n = {size(fit.series.sizes[0])}, so small sizes grow more slowly."
        )
        yield Finding("overhead", text, f"Move set-up out of the timing{_fading(fit, OVERHEAD)}.")


def _lower_term(fit: Evidence) -> Iterator[Finding]:
    shares, name = fit.curve.share(LOWER, fit.series.sizes), fit.curve.form.name
    if shares.max() > VISIBLE:
        text = (
            f"A lower term, in {GROWTHS[name].lower}, is {shares.max():.0%} of the time at "
            f"n = {size(fit.series.sizes[shares.argmax()])}, so the time there grows more slowly."
        )
        remedy = f"O({name}) ignores it. Trim the outer loop's own work{_fading(fit, LOWER)}."
        yield Finding("lower term", text, remedy)


def _fading(fit: Evidence, term: int) -> str:
    """From which size a term no longer matters."""
    sizes = np.geomspace(fit.series.sizes[0], 1000 * fit.series.sizes[-1], 400)
    last = np.flatnonzero(fit.curve.share(term, sizes) > 0.1)[-1]
    if last + 1 == len(sizes):
        return ""
    return f", or use sizes from {_round(sizes[last + 1])}"


def _round(n: float) -> str:
    return size(float(f"{math.ceil(n):.2g}"))


def _cache_step(fit: Evidence) -> Iterator[Finding]:
    step, jump = fit.curve.form.step, fit.curve.term(JUMP)
    if fit.may_be_memory and fit.curve.form.name != "n":
        yield Finding(
            "cache step",
            "The time of each item rises only at large sizes, as it does when linear work "
            "outgrows one cache after another.",
            "To tell, count operations in place of seconds, or see if larger sizes level off.",
        )
    elif step and jump > 1 + VISIBLE:
        yield Finding(
            "cache step",
            f"The time jumps {jump:.1f} times between n = {size(step[0])} and {size(step[1])}, "
            "as it does when data outgrows a cache or the code takes another path.",
            "The class is the same on both sides. Keep to one side, or make the data more compact.",
        )


def _noise(fit: Evidence) -> Iterator[Finding]:
    if fit.curve.noise > NOISY:
        yield Finding(
            "noise",
            f"Noise scatters the timings by {math.expm1(min(fit.curve.noise, 50)):.0%}.",
            "Repeat more often (a larger budget), close other programs, or seed the input.",
        )


def _outliers(fit: Evidence) -> Iterator[Finding]:
    if (sizes := fit.series.sizes[fit.is_outlier]).size:
        listed = ", ".join(map(size, sizes[:5])) + (" and more" if sizes.size > 5 else "")
        yield Finding(
            "outliers",
            f"Outliers at n = {listed} were given no weight.",
            "Measure there again: if they stay, something happens at those sizes.",
        )


def _zeros(fit: Evidence) -> Iterator[Finding]:
    if zeros := fit.series.zeros:
        yield Finding(
            "zeros",
            f"The time is zero, too short for the clock, at {zeros:,} of the sizes.",
            "Use larger sizes or a finer clock.",
        )


def _range(fit: Evidence) -> Iterator[Finding]:
    if not fit.others or (fit.may_be_memory and fit.others == ("n",)):
        return
    smallest, largest = fit.series.sizes[[0, -1]]
    deciding = [n for n in map(fit.deciding_size, fit.others) if n]
    yield Finding(
        "range",
        f"The range from {size(smallest)} to {size(largest)} is too narrow to tell {fit.best} "
        f"from {' or '.join(fit.others)}.",
        f"Sizes from {size(smallest)} up to {_round(max(deciding))} would decide."
        if deciding
        else "More sizes over a wider range would decide.",
    )
