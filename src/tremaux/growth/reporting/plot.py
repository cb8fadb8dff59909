"""The picture of a fit."""

import io
import re
from typing import Any

import numpy as np

from tremaux import drawing
from tremaux.growth.curve import Curve
from tremaux.growth.evidence import Evidence
from tremaux.growth.reporting import wording
from tremaux.growth.reporting.units import duration, size
from tremaux.support.extras import need

COLOURS = (drawing.ACCENT, "#1d4ed8", "#047857", "#7e22ce")
SLIDE = 1920, 1080
"""The size in pixels. The figure is drawn smaller and scaled up, so that its text is large."""


def picture(fit: Evidence, expected: str | None = None) -> str:
    """SVG: the measurements and the nearest curves, above what each curve leaves unexplained."""
    figure = need("matplotlib.figure", "growth").Figure(figsize=(8.8, 4.95), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    sizes, times, *_ = fit.series
    for i, curve in enumerate(fit.compared(expected)):
        _draw_curve(above, below, fit, curve, COLOURS[i], is_best=i == 0)
    odd = fit.is_outlier
    above.plot(sizes[~odd], times[~odd], "o", color=drawing.INK, markersize=4, label="measured")
    if odd.any():
        above.plot(sizes[odd], times[odd], "x", color=drawing.INK, label="outlier")
    above.set(title=wording.headline(fit), ylabel="time", yscale="log")
    above.set_ylim(times.min() / 2, times.max() * 2)
    above.legend(loc="upper left")
    reach = min(max(30, 130 * np.abs(np.expm1(np.minimum(fit.errors, 1))).max()), 100)
    below.set(xlabel="n", ylim=(-reach, reach))
    below.set_title("measured against fitted", fontsize="medium")
    below.axhline(0, color=drawing.INK, linewidth=0.8)
    _label_axes(above, below, is_wide=sizes[-1] > 20 * sizes[0])
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    document = "<svg" + text.getvalue().partition("<svg")[2]
    pixels = 'width="{}" height="{}"'.format(*SLIDE)
    return re.sub(r'width="[^"]*" height="[^"]*"', pixels, document, count=1)


def _draw_curve(
    above: Any, below: Any, fit: Evidence, curve: Curve, colour: str, is_best: bool
) -> None:
    sizes, times, *_ = fit.series
    dense = np.geomspace(sizes[0], sizes[-1], 300)
    style = {"color": colour, "linewidth": 2 if is_best else 1, "zorder": 2 if is_best else 1.9}
    line = "-" if is_best else "--"
    above.plot(dense, np.clip(curve(dense), 1e-200, 1e200), line, label=curve.label, **style)
    gaps = np.expm1(np.minimum(np.log(times) - curve.log_time(sizes)[0], 5))
    below.plot(sizes, 100 * gaps, f"o{line}", markersize=3, **style)


def _label_axes(above: Any, below: Any, is_wide: bool) -> None:
    if is_wide:
        below.set_xscale("log")
    below.xaxis.set_major_formatter(lambda n, _: size(n))
    below.xaxis.set_minor_formatter("")
    below.yaxis.set_major_formatter("{x:+.0f}%")
    above.yaxis.set_major_formatter(lambda seconds, _: duration(seconds))
    low, high = above.get_ylim()
    above.yaxis.set_minor_formatter((lambda t, _: duration(t)) if high < 12 * low else "")
    for axes in (above, below):
        axes.grid(alpha=0.25)
