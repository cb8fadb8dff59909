"""Fit a series of timings to the classes of growth."""

from collections.abc import Iterable

from tremaux.growth import regression, series
from tremaux.growth.classes import bound_named
from tremaux.growth.evidence import Evidence
from tremaux.growth.reporting import diagnosis, plot, wording
from tremaux.growth.reporting.diagnosis import Finding


class Fit(Evidence):
    """The evidence, with the ways to present it."""

    def explain(self, expected: str | None = None) -> list[Finding]:
        """Where the timings leave the class, why, and what to change."""
        return diagnosis.findings(self, expected and bound_named(expected))

    def __str__(self) -> str:
        return wording.report(self)

    def __repr__(self) -> str:
        return f"<Fit: {wording.headline(self)}>"

    def _repr_svg_(self) -> str:
        return plot.picture(self)


def fit(sizes: Iterable[float], seconds: Iterable[float]) -> Fit:
    """Find how `seconds` grows with `sizes`, in O(m log m) for m timings.

    Any unit of time will do, and so will bytes. A size that is repeated counts by its median.

    >>> sizes = [10, 30, 100, 300, 1000, 3000]
    >>> found = fit(sizes, [0.002 + 1e-6 * n**2 for n in sizes])
    >>> found.best, round(found.exponent.value, 1), round(found.predict(10_000).value)
    ('n^2', 2.0, 100)
    """
    cleaned = series.cleaned(sizes, seconds)
    return Fit(cleaned, regression.fit_all(cleaned.sizes, cleaned.times))
