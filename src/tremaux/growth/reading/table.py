"""The timings in a table: which columns hold the sizes and the times, and in what unit."""

import re
from dataclasses import replace

from tremaux.errors import InputError
from tremaux.growth.reading import labels
from tremaux.growth.reading.found import RATE, SIZES, UNITS, Found, unit_in, words_of
from tremaux.support.phrases import some
from tremaux.tables import Row, Table
from tremaux.tables.layout import SAMPLE
from tremaux.tables.numerals import is_blank

TIMES = ("seconds", "time", "times", "median", "mean", "runtime", "elapsed", "duration")
UNIT_COLUMNS = ("unit", "units", "time unit", "time units")
_REPEAT = re.compile(r"(run|trial|try|rep|repeat|attempt|t|time)[\W_]*[0-9]+([\W_].*)?", re.I)
_WITH_UNIT = re.compile(r"(.{0,40}[0-9])\s?([^\W\d]+(/\w+)?)")
_INDEX = re.compile(r"(index|id|no)?[\W_]*", re.I)


def read(written: Table, found: Found, size: str | None, time: str | None) -> None:
    """Add the table's timings to `found`, with a note for each row or column that is not used."""
    written = _with_units_in_header(written)
    if written.rows and all(map(is_blank, written.rows[0].cells)):  # dashes in place of units
        written = replace(written, rows=written.rows[1:])
    table = _without_units(written)
    cells = {} if table is written else {row.line: row for row in written.rows}
    numeric = [i for i in table.numeric_columns() if not _is_counter(table, i)]
    sized = table.column(size) if size else _size_column(table, numeric, time, found)
    timed = [table.column(time)] if time else _time_columns(table, numeric, sized)
    units = _unit_column(table)
    table = labels.without_totals(table, sized, timed, found)
    others = [i for i in range(table.width) if i not in (sized, units, *timed)]
    label_of, unused = labels.series_of_lines(table, sized, timed, others, found)
    for column in unused:
        may_be_times = time is None and column in numeric
        found.doubt = found.doubt or labels.doubt_about(table, column, sized, may_be_times)
    names = _series_names(table, timed)
    for column, name in zip(timed, names, strict=True):
        filled = table.having(column)
        scales = _scales(filled, cells, column, units, found)
        numbers = filled.numbers(sized), filled.numbers(column)
        for row, n, value, scale in zip(filled.rows, *numbers, scales, strict=True):
            if n < 0 or value < 0:
                raise table.error(row, "a size or a time must not be negative")
            found.add(f"{label_of[row.line]} {name}".strip(), float(n), float(value) * scale)
        if len(filled.rows) < len(table.rows):
            missing = sorted({row.line for row in table.rows} - {row.line for row in filled.rows})
            lines = f"line{'s' * (len(missing) > 1)} {some(missing, 10)}"
            found.note(f"column {table.listing([column])} has no time on {lines}")
    for row in table.rows:
        if row.cell(sized)[:1].isdigit() and all(is_blank(row.cell(i)) for i in timed):
            found.doubt = f"line {row.line} has a size but no time, as if its run had failed."
    if len(set(names)) == len(timed) and not any(labels.numbers_repeats(table, i) for i in others):
        labels.refuse_mixed_series(found)


def _with_units_in_header(table: Table) -> Table:
    """Join a row of units to the row of names above it. Either may have passed for the header."""
    if not table.names:
        return table
    header, rows = Row(0, table.names), table.rows
    above = table.titles[-2] if len(table.titles) > 1 else Row(0, ())
    bare_units = [i for i, name in enumerate(table.names) if unit_in(name)]
    is_named_above = bare_units and all(map(above.cell, bare_units)) and any(above.cells[1:])
    if is_named_above or (_has_size(above) and not _has_size(header) and above.filled > 1):
        header, units = above, header
    elif any(map(unit_in, rows[0].cells)) and not re.search("[0-9]", "".join(rows[0].cells)):
        units, rows = rows[0], rows[1:]
    else:
        return table
    names = [
        f"{name} ({unit.strip('()[]')})" if name and unit_in(unit) else name or unit
        for name, unit in ((header.cell(i), units.cell(i)) for i in range(table.width))
    ]
    return replace(table, names=tuple(names), rows=rows)


def _has_size(row: Row) -> bool:
    return any(cell.casefold() in SIZES for cell in row.cells)


def _without_units(table: Table) -> Table:
    """A cell may say 12 ms."""
    bare = {
        cell: match[1]
        for cell in {cell for row in table.rows for cell in row.cells if cell[-1:].isalpha()}
        if (match := _WITH_UNIT.fullmatch(cell)) and unit_in(match[2])
    }
    if not bare:
        return table
    rows = [Row(line, tuple(bare.get(cell, cell) for cell in cells)) for line, cells in table.rows]
    return replace(table, rows=rows)


def _is_counter(table: Table, column: int) -> bool:
    """Whether it numbers the rows or the repeats."""
    is_index = _INDEX.fullmatch(table.name(column)) is not None
    return table.width > 2 and (is_index or labels.numbers_repeats(table, column))


def _size_column(table: Table, numeric: list[int], time: str | None, found: Found) -> int:
    parameters = [name for name in table.names if name.startswith("parameter_")]  # hyperfine's
    if (named := table.find(*SIZES, *parameters)) is not None:
        return named
    timed = [table.column(time)] if time else _named_times(table, numeric)
    rest = [i for i in numeric if i not in timed]
    if len(rest) == 1 if timed else len(rest) >= 2:
        sized, *others = rest
        is_label = any(labels.is_setting(table, sized, other) for other in others)
        if not is_label and not (table.width > 2 and _counts_loops(table, sized)):
            if table.width > 2:
                found.note(f"column {table.listing([sized])} is taken for the size")
            return sized
    known = table.listing(list(range(table.width)))
    raise InputError(
        f"{table.source} needs a column of sizes and one of times. Its columns are {known}: "
        "say which they are with --size-column and --time-column"
    )


def _counts_loops(table: Table, column: int) -> bool:
    """Whether it may be how often a benchmark tool ran the code, which falls as the size rises."""
    return table.name(column).lower() in ("iterations", "loops", "rounds", "runs", "samples")


def _named_times(table: Table, numeric: list[int]) -> list[int]:
    if (named := table.find(*TIMES)) is not None:
        return [named]
    hints = {*TIMES, *UNITS} - {"min", "h"}
    named_columns = [i for i in numeric if hints.intersection(words_of(table.name(i)))]
    return [i for i in named_columns if not RATE.search(table.name(i))]


def _time_columns(table: Table, numeric: list[int], sized: int) -> list[int]:
    rest = [i for i in numeric if i != sized and not RATE.search(table.name(i))]
    if not (timed := _named_times(table, rest)):
        timed = [i for i in rest if not labels.is_setting(table, i, sized)] or rest
    if not timed:
        raise InputError(f"{table.source} has no column of times")
    if len(timed) > 1 and not table.names:
        raise InputError(f"{table.source} has no header: choose the times with --time-column")
    return timed


def _series_names(table: Table, timed: list[int]) -> list[str]:
    """What each column of times adds to the name of a series. Repeats add nothing."""
    headers = [table.name(column) for column in timed]
    if len(timed) == 1 or all(map(_REPEAT.fullmatch, headers)):
        return [""] * len(timed)
    return [
        header if headers.count(header) == 1 else f"{header} (column {column + 1})"
        for column, header in zip(timed, headers, strict=True)
    ]


def _unit_column(table: Table) -> int | None:
    """The column that is called so, or else one that holds nothing but units."""
    if (named := table.find(*UNIT_COLUMNS)) is not None:
        return named
    for column in range(table.width):
        cells = {row.cell(column) for row in table.rows[:SAMPLE]} - {""}
        if cells and all(map(unit_in, cells)) and cells != {"min"}:  # or it names a statistic
            return column
    return None


def _scales(
    table: Table, written: dict[int, Row], column: int, units: int | None, found: Found
) -> list[float]:
    """The seconds in each row's unit, which its cell, the unit column or the header names.

    `written` has the rows, by their lines, as they were before units were cut off their cells.
    """
    words = words_of(table.name(column))
    if len(words) > 1 and words[0] == "min":  # as in "min time"
        words.remove("min")
    usual = next((UNITS[word] for word in reversed(words) if word in UNITS), None)
    texts = [""] * len(table.rows) if units is None else table.texts(units)
    for i, row in enumerate(table.rows if written else ()):
        texts[i] = written[row.line].cell(column).removeprefix(row.cell(column)).strip() or texts[i]
    scales = {text: unit_in(text) for text in set(texts) - {""}}
    if unknown := [text for text in texts if text and scales[text] is None]:
        raise table.error(table.rows[texts.index(unknown[0])], f"{unknown[0]!r} is no unit of time")
    if usual is None and "" in texts:
        if len(set(scales.values())) > 1 or (scales and texts[0] == ""):
            raise table.error(
                table.rows[texts.index("")], "this time has no unit, though others do"
            )
        if not scales:
            found.note(f"column {table.listing([column])} names no unit, so it is read as seconds")
        usual = next(iter(scales.values()), None)  # a unit that is written once holds for the rest
    return [scales.get(text) or usual or 1.0 for text in texts]
