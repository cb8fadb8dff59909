"""Bodies as a table."""

import csv
import io
import re
from collections.abc import Iterable
from os import PathLike

from tremaux import tables
from tremaux.errors import InputError
from tremaux.planets.bodies import Body, checked
from tremaux.support.phrases import some

COLUMNS = ("mass", "x", "y", "z", "vx", "vy", "vz")
_ALIASES = {"mass": ["m"], **{a: [f"p{a}", f"r{a}", f"pos {a}", f"position {a}"] for a in "xyz"}}
_ALIASES |= {f"v{a}": [f"vel {a}", f"velocity {a}", f"{a} velocity"] for a in "xyz"}
_UNITS = {"m": "metre meter", "km": "kilometre kilometer", "s": "sec second", "h": "hr hour"}
_UNITS |= {"d": "day", "yr": "y year", "mi": "mile", "km/h": "kph", "mi/h": "mph"}
_SPELLINGS = {
    w + s: unit for unit, words in _UNITS.items() for w in words.split() for s in ("", "s")
}
_TOTALS = ("total", "totals", "grand total", "sum")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_bodies(
    path: str | PathLike[str],
    *,
    decimal: str | None = None,
    sheet: str | None = None,
    notes: list[str] | None = None,
) -> list[Body]:
    """The rows of a table with the columns mass, x, y, and optionally z, vx, vy, vz and name.

    Without a header it must have all seven numbers, in that order. No unit is converted, so a
    mixture of units is an `InputError`. Columns that are not used are named in `notes`.
    """
    table = tables.read(path, decimal=decimal, columns=3, sheet=sheet)
    if not table.rows:
        raise InputError(f"{table.source} has no bodies")
    places, named = _places(table)
    unused = [i for i in range(table.width) if i not in (*places, named) and table.name(i)]
    _check_units(table, places, unused)
    if unused and notes is not None:
        notes.append(f"{table.source}: columns that are not used: {table.listing(unused)}")
    if named is not None and table.rows[-1].cell(named).casefold().rstrip(":") in _TOTALS:
        raise table.error(
            table.rows[-1], "this looks like a total and no body: delete or rename it"
        )
    values = [[0] * len(table.rows) if at is None else table.numbers(at) for at in places]
    bodies = []
    for row, *numbers in zip(table.rows, *values, strict=True):
        mass, x, y, z, vx, vy, vz = map(float, numbers)
        if mass < 0:
            raise table.error(row, "a mass must not be negative")
        bodies.append(Body(mass, (x, y, z), (vx, vy, vz), "" if named is None else row.cell(named)))
    return checked(bodies)


def _places(table: tables.Table) -> tuple[list[int | None], int | None]:
    """Where each of `COLUMNS` is, and where the name is."""
    numeric = table.numeric_columns()
    if not table.names:
        if len(numeric) != len(COLUMNS):
            raise InputError(f"{table.source} needs a header, or the columns {', '.join(COLUMNS)}")
        return [*numeric], next((i for i in range(table.width) if i not in numeric), None)
    places = [table.find(name, *_ALIASES[name]) for name in COLUMNS]
    for name, place in zip(COLUMNS[:3], places, strict=False):
        if place is None:
            table.column(name)  # raises, and lists what there is
    named = table.find("name", "body", "planet", "id")
    unknown = [i for i in numeric if i not in (*places, named) and table.name(i)]
    missing = [name for name, place in zip(COLUMNS, places, strict=True) if place is None]
    is_misnamed = any(set(re.split(r"[\W_]+", table.name(i).lower())) & {*missing} for i in unknown)
    if is_misnamed or (unknown and None in places[4:6]):  # they may be the velocities
        raise InputError(
            f"{table.source}: unknown columns {table.listing(unknown)}. "
            f"Name the columns {', '.join(COLUMNS)}"
        )
    return places, named


def _check_units(table: tables.Table, places: list[int | None], unused: list[int]) -> None:
    """Refuse headers that name different units, and a column that gives rows different ones."""
    remedy = "No unit is converted, so give every body the same units of mass, length and time"
    for column in unused:
        units = sorted({text.casefold() for text in table.texts(column)})
        if re.search(r"(\b|_)units?\b", table.name(column).lower()) and len(units) > 1:
            mixed = f"column {table.listing([column])} has {some(units, 5)}"
            raise InputError(f"{table.source} mixes units: {mixed}. {remedy}")
    stated = {at: _units(table.name(at)) for at in places[1:] if at is not None}
    for part in (0, 1):
        columns = {units[part]: at for at, units in reversed(stated.items()) if units[part]}
        if len(columns) > 1:
            mixed = table.listing(sorted(columns.values()))
            raise InputError(f"{table.source} mixes units: {mixed}. {remedy}")


def _units(header: str) -> tuple[str, str]:
    """The units of length and of time that a header names in brackets, each in one spelling.

    >>> _units("x [Metres]"), _units("vx (km s^-1)"), _units("vy (AU per day)"), _units("z")
    (('m', ''), ('km', 's'), ('au', 'd'), ('', ''))
    """
    unit = "".join(re.findall(r"[(\[](.*)[)\]]", header.casefold())).strip()
    unit = re.sub(r"[\s*·]+([a-z]+)\^?[-\u2212⁻][1¹]$", r"/\1", _SPELLINGS.get(unit, unit))
    length, _, time = map(str.strip, unit.replace(" per ", "/").partition("/"))
    return _SPELLINGS.get(length, length), _SPELLINGS.get(time, time)


def as_csv(bodies: Iterable[Body]) -> str:
    """A table from which `read_bodies` gets the same numbers back."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["name", *COLUMNS])
    for mass, position, velocity, name in bodies:
        quote = "'" if name.startswith(_FORMULA_STARTS) else ""  # or a spreadsheet would run it
        writer.writerow([quote + name, mass, *position, *velocity])
    return text.getvalue()
