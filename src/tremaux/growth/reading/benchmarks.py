"""The output of pytest-benchmark, hyperfine and Google Benchmark."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tremaux import tables
from tremaux.errors import InputError
from tremaux.growth.reading.found import SIZES, Found, unit_in, without_size
from tremaux.growth.timings import FEWEST_SIZES
from tremaux.support.phrases import some

GOOGLE_TIMES = ("real_time", "cpu_time")
_GOOGLE_SETTINGS = ("threads", "repeats", "iterations", "min_time", "min_warmup_time")
_GOOGLE_ARGUMENT = re.compile(r"(?:(?P<key>[^:]+):)?(?P<value>-?[0-9]+(?:\.[0-9]+)?)")
_GOOGLE_STATISTIC = re.compile(
    r"(.*)_(mean|median|stddev|cv|BigO|RMS)|(.*[/:](?:[0-9.]+|(?:real|manual|process)_time))_(\w+)"
)


class Run(NamedTuple):
    family: str
    """The runs of a family have the same parameters, one of which is the size."""
    name: str
    parameters: dict[str, Any]
    seconds: float | None
    """None if it failed."""
    settings: tuple[str, ...] = ()
    """Parameters that the tool itself adds, and that are no size."""


def read_json(text: str, found: Found, size: str | None, time: str | None) -> None:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{found.source} is not valid JSON: {error}") from None
    try:
        is_google = "context" in document or any(
            "time_unit" in run for run in document.get("benchmarks", ())
        )
        if is_google:
            runs = list(_google(document["benchmarks"], time))
        elif time:
            raise InputError(f"{found.source} has no columns: its times are the medians")
        else:
            runs = list(_pytest(document) if "benchmarks" in document else _hyperfine(document))
    except InputError:
        raise
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError):
        tools = "pytest-benchmark or hyperfine, nor from Google Benchmark"
        raise InputError(f"{found.source} is not from {tools}") from None
    _add(runs, found, size)


def is_google_table(table: tables.Table) -> bool:
    return {"name", "iterations", "time_unit", *GOOGLE_TIMES} <= set(_keys(table))


def read_google_table(
    table: tables.Table, found: Found, size: str | None, time: str | None
) -> None:
    key, keys = _google_time(time), _keys(table)
    timed = table.having(table.column("time_unit")).having(table.column(key))
    times = dict(zip(timed.rows, timed.numbers(table.column(key)), strict=True))
    entries = [
        dict(zip(keys, row.cells, strict=False)) | {key: times.get(row)} for row in table.rows
    ]
    _add(list(_google(entries, time)), found, size)


def _keys(table: tables.Table) -> list[str]:
    return [name.lower().replace(" ", "_") for name in table.names]


def _pytest(document: dict[str, Any]) -> Iterator[Run]:
    for run in document["benchmarks"]:
        name = (run.get("fullname") or run["name"]).partition("[")[0]
        yield Run(name, name, dict(run["params"] or {}), float(run["stats"]["median"]))


def _hyperfine(document: dict[str, Any]) -> Iterator[Run]:
    # It runs every command for one value of the parameters, and then for the next.
    seen: dict[str, int] = {}
    names: dict[int, str] = {}
    for run in document["results"]:
        parameters = dict(run.get("parameters") or {})
        place = seen[str(parameters)] = seen.get(str(parameters), 0) + 1
        name = str(run["command"])
        for key, value in parameters.items():
            name = without_size(name, value).replace("{n}", f"{{{key}}}")
        if name in names.values() and place not in names:
            name += f" ({place})"
        seconds = float(run.get("median", run["mean"]))
        yield Run("", names.setdefault(place, name), parameters, seconds)


def _google(entries: list[dict[str, Any]], time: str | None) -> Iterator[Run]:
    """The repetitions of each benchmark. If only their statistics were kept, the median or mean."""
    key = _google_time(time)
    benchmarks: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for entry in entries:
        name, statistic = _statistic(entry["name"])
        if "run_type" in entry and "run_name" in entry:  # JSON says what CSV leaves to the name
            name, statistic = entry["run_name"], entry.get("aggregate_name", "")
        if statistic in ("", "median", "mean"):
            benchmarks.setdefault(name, {}).setdefault(statistic, []).append(entry)
    for full_name, kinds in benchmarks.items():
        name, parameters = _google_name(full_name)
        for entry in kinds.get("") or kinds.get("median") or kinds["mean"]:
            seconds = None
            if not (entry.get("error_occurred") or entry.get("skipped") or entry[key] is None):
                if (unit := unit_in(entry["time_unit"])) is None:
                    raise InputError(f"{full_name}: {entry['time_unit']!r} is no unit of time")
                seconds = float(entry[key]) * unit
            yield Run(f"{name} {list(parameters)}", name, parameters, seconds, _GOOGLE_SETTINGS)


def _google_time(time: str | None) -> str:
    if time not in (None, *GOOGLE_TIMES):
        raise InputError(f"Google Benchmark's times are {' and '.join(GOOGLE_TIMES)}, not {time!r}")
    return time or GOOGLE_TIMES[0]


def _statistic(name: str) -> tuple[str, str]:
    """A name without its suffix, and the statistic that the suffix stands for, if any."""
    match = _GOOGLE_STATISTIC.fullmatch(name)
    return (match[1] or match[3] or "", match[2] or match[4]) if match else (name, "")


def _google_name(full_name: str) -> tuple[str, dict[str, str]]:
    """
    >>> _google_name("Maps/Insert/1024/load:2/real_time")
    ('Maps/Insert/real_time', {'arg1': '1024', 'load': '2'})
    """
    first, *parts = full_name.split("/")
    words, parameters = [first], dict[str, str]()
    for part in parts:
        if argument := _GOOGLE_ARGUMENT.fullmatch(part):
            parameters[argument["key"] or f"arg{len(parameters) + 1}"] = argument["value"]
        else:
            words.append(part)
    return "/".join(words), parameters


def _add(runs: list[Run], found: Found, size: str | None) -> None:
    families: dict[str, list[Run]] = {}
    for run in runs:
        families.setdefault(run.family, []).append(run)
    unsized, failed = {}, {}
    for members in families.values():
        key = _size_parameter(members, found.source, size)
        for run in members:
            rest = [f"{k}={value}" for k, value in run.parameters.items() if k != key]
            name = " ".join([run.name, *rest])
            if key is None:
                unsized[repr(run.name)] = True
            elif run.seconds is None:
                failed[f"{name!r} at {run.parameters[key]}"] = True
                found.incomplete.add(name)
            else:
                found.add(name, float(run.parameters[key]), run.seconds)
    if unsized and not found.series and not failed:
        raise InputError(f"{found.source} has no timings whose size is given as a parameter")
    if unsized:
        found.note(f"left out, for want of {FEWEST_SIZES} sizes: {some(list(unsized), 20)}")
    if failed:
        found.note(f"these runs failed, and are left out: {some(list(failed), 20)}")


def _size_parameter(members: list[Run], source: str, size: str | None) -> str | None:
    runs, settings = [run.parameters for run in members], members[0].settings
    varied = [key for key in runs[0] if _are_sizes(run.get(key) for run in runs)]
    if size:
        return size if size in varied else None
    named = [key for key in varied if key.lower() in SIZES]
    varied = named or [key for key in varied if key not in settings]
    if len(varied) > 1:
        raise InputError(f"{source}: say with --size-column which is the size, of {varied}")
    return varied[0] if varied else None


def _are_sizes(values: Iterable[Any]) -> bool:
    try:
        numbers = {float(value) for value in values}
    except (TypeError, ValueError, OverflowError):
        return False
    return len(numbers) >= FEWEST_SIZES and all(map(math.isfinite, numbers))
