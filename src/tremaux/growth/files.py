"""Timings made elsewhere: CSV, and the JSON of pytest-benchmark and hyperfine."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from typing import Any

from tremaux import tables
from tremaux.errors import InputError
from tremaux.growth.reporting.units import SECONDS
from tremaux.growth.timings import FEWEST_SIZES, Timings
from tremaux.textfile import read_text

LARGEST = 2**26
SIZES = ("n", "size", "sizes", "input size", "length", "elements", "items", "count", "bodies")
TIMES = ("seconds", "time", "times", "median", "mean", "runtime", "elapsed", "duration")
_UNITS = {
    **SECONDS,
    "us": 1e-6,
    "\N{GREEK SMALL LETTER MU}s": 1e-6,
    "sec": 1.0,
    "secs": 1.0,
    "msec": 1e-3,
    "seconds": 1.0,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
    "nanoseconds": 1e-9,
    "millis": 1e-3,
    "micros": 1e-6,
    "nanos": 1e-9,
    "minutes": 60.0,
    "hours": 3600.0,
}
_REPEAT = re.compile(r"(run|trial|try|rep|repeat|attempt|t|time)[\W_]*[0-9]+([\W_].*)?", re.I)
_COUNTER = re.compile(r"(run|trial|try|rep|repeat|attempt|index|id|no)?[\W_]*", re.I)

Timing = tuple[str, float, float]
"""The name of its series, a size and seconds."""


def read_timings(
    path: str | PathLike[str],
    *,
    size: str | None = None,
    time: str | None = None,
    decimal: str | None = None,
) -> dict[str, Timings]:
    """Each series in a file, by name. `size` and `time` name columns where it is not plain which.

    A table has a series for each column of times, or for each label in a column of text. In JSON,
    `size` names a parameter, and there is a series for each benchmark and its other parameters.
    """
    text, source = read_text(path, LARGEST), "stdin" if str(path) == "-" else str(path)
    if is_json := text.lstrip().startswith("{"):
        found = _from_json(text, source, size)
    else:
        found = _from_table(tables.parse(text, source, decimal=decimal, columns=2), size, time)
    grouped: dict[str, list[tuple[float, float]]] = {}
    for name, n, seconds in found:
        grouped.setdefault(name, []).append((n, seconds))
    if not grouped:
        where = " whose size is given as a parameter" if is_json else ""
        raise InputError(f"{source} has no timings{where}")
    return {
        name: Timings(tuple(n for n, _ in pairs), tuple(seconds for _, seconds in pairs))
        for name, pairs in grouped.items()
    }


def _from_table(table: tables.Table, size: str | None, time: str | None) -> Iterator[Timing]:
    if not table.rows:
        return
    bare = replace(table, rows=[_without_units(row) for row in table.rows])
    numeric = [i for i in bare.numeric_columns() if not _is_counter(bare, i)]
    sized = table.column(size) if size else _size_column(table, numeric, time)
    timed = [table.column(time)] if time else _time_columns(table, numeric, sized)
    are_repeats = not table.names or all(_REPEAT.fullmatch(table.name(i)) for i in timed)
    labels = _labels(bare, sized, [i for i in range(table.width) if i not in (*numeric, *timed)])
    written = {row.line: row for row in table.rows}
    for column in timed:
        header = table.name(column)
        name = "" if len(timed) == 1 or are_repeats else header
        filled = bare.having(column)
        scale = next((_UNITS[word] for word in reversed(_words(header)) if word in _UNITS), 1.0)
        numbers = zip(filled.rows, filled.numbers(sized), filled.numbers(column), strict=True)
        for row, n, value in numbers:
            if n < 0 or value < 0:
                raise table.error(row, "a size or a time must not be negative")
            unit = written[row.line].cell(column).removeprefix(row.cell(column)).strip()
            seconds = float(value) * _UNITS.get(unit, scale)
            yield f"{labels[row.line]} {name}".strip(), float(n), seconds


def _words(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower())


def _without_units(row: tables.Row) -> tables.Row:
    """A cell may say 12 ms."""
    cells = []
    for cell in row.cells:
        match = cell[-1:].isalpha() and re.fullmatch(r"(.{0,40}[0-9])\s?([^\W\d]+)", cell)
        cells.append(match[1] if match and match[2] in _UNITS else cell)
    return tables.Row(row.line, tuple(cells))


def _is_counter(table: tables.Table, column: int) -> bool:
    """Whether it numbers the rows or the repeats."""
    return table.width > 2 and _COUNTER.fullmatch(table.name(column)) is not None


def _size_column(table: tables.Table, numeric: list[int], time: str | None) -> int:
    parameters = [name for name in table.names if name.startswith("parameter_")]  # hyperfine's
    if (named := table.find(*SIZES, *parameters)) is not None:
        return named
    timed = [table.column(time)] if time else _named_times(table, numeric)
    rest = [i for i in numeric if i not in timed]
    if len(rest) == 1 if timed else len(rest) >= 2:
        return rest[0]
    known = table.listing(list(range(table.width)))
    raise InputError(
        f"{table.source} needs a column of sizes and one of times. Its columns are {known}: "
        "say which they are with --size-column and --time-column"
    )


def _named_times(table: tables.Table, numeric: list[int]) -> list[int]:
    if (named := table.find(*TIMES)) is not None:
        return [named]
    hints = {*TIMES, *_UNITS} - {"min", "h"}
    return [i for i in numeric if table.names and hints.intersection(_words(table.name(i)))]


def _time_columns(table: tables.Table, numeric: list[int], sized: int) -> list[int]:
    rest = [i for i in numeric if i != sized]
    if not (timed := _named_times(table, rest) or rest):
        raise InputError(f"{table.source} has no column of times")
    if len(timed) > 1 and not table.names:
        raise InputError(f"{table.source} has no header: choose the times with --time-column")
    return timed


def _labels(table: tables.Table, sized: int, columns: list[int]) -> dict[int, str]:
    """The series of each line. A column of remarks, which has too few sizes in each, names none."""
    sizes, parts = table.texts(sized), []
    for column in columns:
        if column == sized or _is_counter(table, column):
            continue
        names = [_generic(text, n) for text, n in zip(table.texts(column), sizes, strict=True)]
        groups: dict[str, set[str]] = {}
        for name, n in zip(names, sizes, strict=True):
            groups.setdefault(name, set()).add(n)
        is_shared = sum(map(len, groups.values())) > len(set(sizes))
        if is_shared and "" not in groups and max(map(len, groups.values())) >= FEWEST_SIZES:
            parts.append(names)
    return {row.line: " ".join(p[i] for p in parts) for i, row in enumerate(table.rows)}


def _generic(text: str, n: object) -> str:
    """`text`, with `{n}` where it last has the size."""
    before, found, after = text.rpartition(str(n)) if str(n) else ("", "", text)
    is_whole = found and not before[-1:].isdigit() and not after[:1].isdigit()
    return f"{before}{{n}}{after}" if is_whole else text


def _from_json(text: str, source: str, size: str | None) -> Iterator[Timing]:
    try:
        runs = list(_runs(json.loads(text)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON: {error}") from None
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{source} is not from pytest-benchmark or hyperfine") from None
    families: dict[str, list[tuple[str, dict[str, Any], float]]] = {}
    for family, name, parameters, seconds in runs:
        families.setdefault(family, []).append((name, parameters, seconds))
    for members in families.values():
        if key := _size_parameter([parameters for _, parameters, _ in members], source, size):
            for name, parameters, seconds in members:
                rest = [f"{k}={value}" for k, value in parameters.items() if k != key]
                yield " ".join([name, *rest]), float(parameters[key]), seconds


def _runs(document: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any], float]]:
    """Each benchmark's family, which shares its parameters; its name, parameters and median."""
    if "benchmarks" in document:
        for run in document["benchmarks"]:
            name = (run.get("fullname") or run["name"]).partition("[")[0]
            yield name, name, dict(run["params"] or {}), float(run["stats"]["median"])
        return
    # hyperfine runs every command for one value of the parameters, and then for the next.
    seen: dict[str, int] = {}
    names: dict[int, str] = {}
    for run in document["results"]:
        parameters = dict(run.get("parameters") or {})
        place = seen[str(parameters)] = seen.get(str(parameters), 0) + 1
        name = str(run["command"])
        for key, value in parameters.items():
            name = _generic(name, value).replace("{n}", f"{{{key}}}")
        if name in names.values() and place not in names:
            name += f" ({place})"
        yield "", names.setdefault(place, name), parameters, float(run.get("median", run["mean"]))


def _size_parameter(runs: list[dict[str, Any]], source: str, size: str | None) -> str | None:
    varied = [key for key in runs[0] if _are_sizes(run.get(key) for run in runs)]
    if size:
        return size if size in varied else None
    if named := [key for key in varied if key.lower() in SIZES]:
        varied = named
    if len(varied) > 1:
        raise InputError(f"{source}: say with --size-column which is the size, of {varied}")
    return varied[0] if varied else None


def _are_sizes(values: Iterable[Any]) -> bool:
    try:
        numbers = {float(value) for value in values}
    except (TypeError, ValueError, OverflowError):
        return False
    return len(numbers) >= FEWEST_SIZES and all(map(math.isfinite, numbers))
