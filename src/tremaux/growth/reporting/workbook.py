"""A fit as an Excel workbook, in which the curves are formulas of the measurements.

Each curve is (overhead + factor x shape(n)) x step(n). The sheet solves for the overhead and the
factor by least squares on relative errors, so they follow any edit. What needs iteration, such as
the place of a step or the base of an exponential, is a plain cell that can be edited too.
Every formula is stored with its value, for readers that do not calculate.
"""

import io
import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tremaux.errors import InputError
from tremaux.growth.classes import GROWTHS, POWER, Floats
from tremaux.growth.curve import JUMP, LEADING, LOWER, SHAPE, Curve
from tremaux.growth.fitting import Fit
from tremaux.growth.reporting import wording
from tremaux.growth.reporting.plot import COLOURS
from tremaux.growth.timings import Timings
from tremaux.support.extras import need

_SHAPES = {
    "1": "1",
    "log n": "LN({n})/LN({top})",
    "sqrt n": "SQRT({n}/{top})",
    "n": "{n}/{top}",
    "n log n": "{n}*LN({n})/({top}*LN({top}))",
    **{f"n^{p}": f"({{n}}/{{top}})^{p}" for p in (2, 3, 4)},
    "c^n": "EXP(({n}-{top})*LN({p}))",
    "n!": "EXP(GAMMALN({n}+1)-GAMMALN({top}+1))*({n}/{top})^{p}",
    POWER: "({n}/{top})^{p}",
}
_FIT_ROWS = (
    *("class", "overhead (s)", "factor (s)", "typical error", "predicted time (s)"),
    *("lower term, as a part of the leading", "base or exponent"),
)
_OVERHEAD, _FACTOR, _ERROR, _PREDICTED, _LOWER, _POWER = range(2, 8)
_AT, _TOP, _JUMP, _START, _END = (f"Fits!$B${row}" for row in range(9, 14))
_FIT_STYLES = {_ERROR: "0.0%", **dict.fromkeys((_LOWER, _POWER, 11), "0.000")}
_FIT_STYLES |= dict.fromkeys((9, 10, 12, 13), "#,##0")
_LETTERS = tuple("ABCDEFGHIJK")


class _Formula(NamedTuple):
    text: str
    value: float


Cell = _Formula | str | float


def check_target(path: str | PathLike[str]) -> None:
    """Raise `InputError` now if `write_workbook` could not write there after the measuring."""
    path = Path(path)
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path}: a report's name must end in .xlsx")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    need("xlsxwriter", "growth")


def write_workbook(
    fit: Fit,
    path: str | PathLike[str],
    expected: str | None = None,
    *,
    title: str = "Growth",
    timings: Timings | None = None,
) -> None:
    """Write the findings, measurements, formulas and charts. `timings` adds the raw figures."""
    check_target(path)
    content, curves = io.BytesIO(), fit.compared(expected)
    with need("xlsxwriter", "growth").Workbook(content, {"in_memory": True}) as book:
        summary = _summary(book, fit, expected, title)
        measured, working, fits = _measurements(fit), _steps(fit), _settings(fit)
        for place, curve in enumerate(curves):
            _add_curve(fit, curve, place, measured, working, fits)
        styles = ["#,##0", "0.000E+00", "0", *["0.000E+00", "+0.0%;-0.0%"] * len(curves)]
        _sheet(book, "Measurements", measured, styles)
        sheet = _sheet(book, "Fits", fits, ["0.000E+00"] * len(fits))
        sheet.set_column(0, 0, 36)
        for row, style in _FIT_STYLES.items():
            sheet.set_row(row - 1, None, book.add_format({"num_format": style}))
        _sheet(book, "Working", working, ["0.000E+00"] * len(working))
        if timings:
            raw: list[list[Cell]] = [["n", *timings.sizes], ["seconds", *timings.seconds]]
            raw += [["peak bytes", *timings.peak_bytes]] if timings.peak_bytes else []
            _sheet(book, "As measured", raw, ["#,##0", "0.000E+00", "#,##0"])
        for row, is_errors in ((1, False), (20, True)):
            summary.insert_chart(row, 2, _chart(book, fit, curves, is_errors))
    Path(path).write_bytes(content.getvalue())


def _summary(book: Any, fit: Fit, expected: str | None, title: str) -> Any:
    sheet, wrapped = book.add_worksheet("Summary"), {"text_wrap": True, "valign": "top"}
    sheet.set_column(0, 0, 62)
    sheet.set_column(1, 1, 2)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 1)
    sheet.write_string(0, 0, title, book.add_format({"bold": True, "font_size": 14}))
    sheet.write_string(1, 0, wording.headline(fit), book.add_format({"bold": True}))
    texts = [wording.verdict(fit, expected)] if expected else []
    texts += [*map(str, fit.explain(expected)), _HOW_TO_EDIT]
    row = 3
    for text in texts:  # over several rows, since taller ones would move the charts
        last = row + len(text) // 58 + 1
        sheet.merge_range(row, 0, last, 0, "", style := book.add_format(wrapped))
        sheet.write_string(row, 0, text, style)
        row = last + 1
    return sheet


_HOW_TO_EDIT = (
    "The fits and charts follow edits to the sheet Measurements; this text does not. "
    "Set a weight to 0 to leave a timing out. The sheet Fits predicts the time of any size."
)


def _sheet(book: Any, name: str, columns: list[list[Cell]], styles: Sequence[str]) -> Any:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True, "align": "right"})
    for across, (column, style) in enumerate(zip(columns, styles, strict=False)):
        sheet.set_column(across, across, 17, book.add_format({"num_format": style}))
        for down, cell in enumerate(column):
            if isinstance(cell, _Formula):
                value = float(cell.value) if math.isfinite(cell.value) else "#NUM!"
                sheet.write_formula(down, across, f"={cell.text}", None, value)
            elif isinstance(cell, str):
                sheet.write_string(down, across, cell, bold)
            else:
                sheet.write_number(down, across, cell)
    sheet.freeze_panes(1, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet


def _measurements(fit: Fit) -> list[list[Cell]]:
    sizes, times, *_ = fit.series
    return [["n", *sizes], ["seconds", *times], ["weight", *(1.0 - fit.is_outlier)]]


def _settings(fit: Fit) -> list[list[Cell]]:
    """The first two columns of the sheet Fits. The top of the second is the first curve's."""
    top = fit.curve.form.top
    names = ["predict at n", "n that shapes are scaled to", "step", "step from n", "step to n"]
    values = [_predicted_size(fit), top, fit.curve.term(JUMP), *(fit.curve.form.step or (1, 2))]
    return [[*_FIT_ROWS, "", *names], [*[""] * (len(_FIT_ROWS) + 1), *values]]


def _predicted_size(fit: Fit) -> float:
    top = fit.curve.form.top
    return top + 2 if fit.best in ("c^n", "n!") else 4 * top


def _step(n: str) -> str:
    return f"{_JUMP}^MAX(0,MIN(1,LN({n}/{_START})/LN({_END}/{_START})))"


def _step_values(fit: Fit, sizes: Floats) -> Floats:
    return np.exp(fit.curve.parameters[JUMP] * fit.curve.form.columns(sizes)[3])  # type: ignore[no-any-return]


def _steps(fit: Fit) -> list[list[Cell]]:
    """The first columns of the sheet Working."""
    steps = _step_values(fit, fit.series.sizes)
    return [
        _filled("step", _step("Measurements!A{r}"), steps),
        _filled("step / seconds", "A{r}/Measurements!B{r}", steps / fit.series.times),
    ]


def _filled(header: str, formula: str, values: Floats) -> list[Cell]:
    return [header, *(_Formula(formula.format(r=r), v) for r, v in enumerate(values, 2))]


@np.errstate(all="ignore")
def _add_curve(
    fit: Fit,
    curve: Curve,
    place: int,
    measured: list[list[Cell]],
    working: list[list[Cell]],
    fits: list[list[Cell]],
) -> None:
    """Give each sheet the columns of one more curve."""
    sizes, times, *_ = fit.series
    own, label = f"Fits!${_LETTERS[1 + place]}$", curve.label
    weights = np.where(fit.is_outlier, 0.0, 1.0)
    shape, scaled = _LETTERS[len(working) : len(working) + 2]
    fitted, error = _LETTERS[len(measured) : len(measured) + 2]
    everywhere = np.append(sizes, _predicted_size(fit))
    shapes, steps = _shape_values(curve, everywhere), _step_values(fit, everywhere)
    u, v = steps[:-1] / times, shapes[:-1] * steps[:-1] / times
    overhead, factor = _solved(curve, weights, u, v, own, scaled)
    values = (overhead.value + factor.value * shapes) * steps
    errors = times / values[:-1] - 1

    def time(shape: str, step: str) -> str:
        return f"({own}{_OVERHEAD}+{own}{_FACTOR}*({shape}))*{step}"

    working.append(_filled(label, _shape(curve, "Measurements!A{r}", own), shapes[:-1]))
    working.append(_filled(f"{label}, scaled", f"{shape}{{r}}*B{{r}}", v))
    measured.append(_filled(label, time(f"Working!{shape}{{r}}", "Working!A{r}"), values[:-1]))
    measured.append(_filled(f"off {label} by", f"B{{r}}/{fitted}{{r}}-1", errors))
    w, e = (_range("Measurements", column, len(sizes)) for column in ("C", error))
    typical = np.sqrt((weights * errors**2).sum() / weights.sum())
    column: list[Cell] = [
        *(label, overhead, factor),
        _Formula(f"SQRT(SUMPRODUCT({w},{e},{e})/SUM({w}))", typical),
        _Formula(time(_shape(curve, _AT, own), _step(_AT)), values[-1]),
        _lower_part(curve) if curve.form.has_lower else "",
        curve.shape if "{p}" in _SHAPES[curve.form.name] else "",
    ]
    if place:
        fits.append(column)
    else:
        fits[1][: len(column)] = column


def _range(sheet: str, column: str, rows: int) -> str:
    return f"{sheet}!${column}$2:${column}${rows + 1}"


def _solved(
    curve: Curve, weights: Floats, u: Floats, v: Floats, own: str, scaled: str
) -> tuple[_Formula, _Formula]:
    """The overhead a >= 0 and the factor b that make a u + b v nearest to 1."""
    places = {"w": ("Measurements", "C"), "u": ("Working", "B"), "v": ("Working", scaled)}
    values = {"w": weights, "u": u, "v": v}

    def total(letters: str) -> _Formula:
        ranges = ",".join(_range(*places[letter], len(u)) for letter in letters)
        product = np.prod([values[letter] for letter in letters], axis=0)
        return _Formula(f"SUMPRODUCT({ranges})", product.sum())

    sums = [total(f"w{letters}") for letters in ("u", "v", "uu", "uv", "vv")]
    su, sv, uu, uv, vv = (formula.value for formula in sums)
    texts = [formula.text for formula in sums]
    overhead = _Formula("0", 0)
    if curve.form.name != "1":
        text = "IFERROR(MAX(0,({0}*{4}-{1}*{3})/({2}*{4}-{3}^2)),0)".format(*texts)
        solved = (su * vv - sv * uv) / (uu * vv - uv**2)
        overhead = _Formula(text, max(solved, 0) if math.isfinite(solved) else 0)
    text = f"({texts[1]}-{own}{_OVERHEAD}*{texts[3]})/{texts[4]}"
    return overhead, _Formula(text, (sv - overhead.value * uv) / vv)


def _lower_part(curve: Curve) -> float:
    return math.exp(min(curve.parameters[LOWER] - curve.parameters[LEADING], 700))


def _shape(curve: Curve, n: str, own: str) -> str:
    shape = _SHAPES[curve.form.name]
    if curve.form.has_lower:
        shape += f"+{own}{_LOWER}*{_SHAPES[GROWTHS[curve.form.name].lower or '1']}"
    return shape.format(n=n, top=_TOP, p=f"{own}{_POWER}")


def _shape_values(curve: Curve, sizes: Floats) -> Floats:
    leading, lower, shaped, _ = curve.form.columns(sizes)
    shapes = np.exp(leading + curve.parameters[SHAPE] * shaped) + _lower_part(curve) * np.exp(lower)
    return shapes  # type: ignore[no-any-return]


def _chart(book: Any, fit: Fit, curves: list[Curve], is_errors: bool) -> Any:
    sizes, times, *_ = fit.series
    chart = book.add_chart({"type": "scatter", "subtype": "straight_with_markers"})

    def add(column: int, line: dict[str, Any], marker: dict[str, Any]) -> None:
        x, y = (["Measurements", 1, at, len(sizes), at] for at in (0, column))
        name = ["Measurements", 0, column]
        chart.add_series(
            {"name": name, "categories": x, "values": y, "line": line, "marker": marker}
        )

    for place, colour in enumerate(COLOURS[: len(curves)]):
        line = {"color": colour, "width": 1 if place else 2.25}
        add(3 + 2 * place + is_errors, line, {"type": "none"})
    grid = {"major_gridlines": {"visible": True, "line": {"color": "#e5e7eb"}}}
    axis = {"label_position": "low", **grid}
    if is_errors:
        chart.set_title({"name": "Residuals", "name_font": {"size": 12}})
        chart.set_y_axis({"num_format": "0%", "min": -0.5, "max": 0.5, **axis})
    else:
        add(1, {"none": True}, {"type": "circle", "size": 5, "fill": {"color": "#1f2933"}})
        chart.set_title({"name": "Measurements and fits", "name_font": {"size": 12}})
        chart.set_y_axis({"name": "seconds", "num_format": "0E+00", **_decades(times), **axis})
    scale = _decades(sizes) if sizes[-1] > 20 * sizes[0] else {}
    chart.set_x_axis({"name": "n", **scale, **axis})
    chart.set_size({"width": 640, "height": 360})
    return chart


def _decades(values: Floats) -> dict[str, float]:
    low, high = math.floor(math.log10(values.min())), math.floor(math.log10(values.max())) + 1
    return {"log_base": 10, "min": 10.0**low, "max": 10.0**high}
