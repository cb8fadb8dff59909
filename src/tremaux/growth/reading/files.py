"""Timings made elsewhere: a table, or the output of a benchmark tool."""

from os import PathLike

from tremaux import tables
from tremaux.errors import InputError
from tremaux.growth.reading import benchmarks, table
from tremaux.growth.reading.found import Found
from tremaux.growth.timings import Timings
from tremaux.textfile import read_text

LARGEST = 2**26


def read_timings(
    path: str | PathLike[str],
    *,
    size: str | None = None,
    time: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> dict[str, Timings]:
    """Each series in a file, by name. `size` and `time` name columns where it is not plain which.

    A table has a series for each column of times, and for each label beside them. From a benchmark
    tool there is a series for each benchmark and its other parameters, and `size` names a
    parameter. Whatever is left out or assumed is in each series' `notes`.
    """
    found = Found("stdin" if str(path) == "-" else str(path))
    if sheet is not None or tables.is_workbook(path):
        _read_table(tables.read(path, decimal=decimal, sheet=sheet), found, size, time)
    elif (text := read_text(path, LARGEST)).lstrip().startswith("{"):
        benchmarks.read_json(text, found, size, time)
    else:
        _read_table(tables.parse(text, found.source, decimal=decimal, columns=2), found, size, time)
    if not found.series:
        raise InputError(f"{found.source} has no timings")
    return found.timings()


def _read_table(read: tables.Table, found: Found, size: str | None, time: str | None) -> None:
    if benchmarks.is_google_table(read):
        benchmarks.read_google_table(read, found, size, time)
    elif read.rows:
        table.read(read, found, size, time)
