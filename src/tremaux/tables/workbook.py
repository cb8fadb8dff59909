"""The cells of a spreadsheet (xlsx, xls or ods), as the text that a CSV file would hold."""

import io
import math
import os
from collections.abc import Iterator
from typing import Any

from tremaux.errors import InputError
from tremaux.support.phrases import some
from tremaux.tables.layout import LARGEST, MOST_CELLS, SAMPLE, Row
from tremaux.tables.numerals import numeral
from tremaux.textfile import read_bytes

Grid = list[list[Any]]


def read_rows(
    path: str | os.PathLike[str], sheet: str | None, decimal: str | None
) -> tuple[list[Row], str | None]:
    """The rows of a sheet that hold anything, and the decimal mark of their numbers if known."""
    grid = _read_grid(path, sheet, "Choose one with --sheet")
    decimal = decimal or _decimal_of_text(grid)
    mark = "," if decimal == "comma" else "."
    rows = (Row(i, tuple(_text(cell, mark) for cell in cells)) for i, cells in enumerate(grid, 1))
    return [row for row in rows if row.filled], decimal


def as_text(path: str | os.PathLike[str]) -> str:
    """The only sheet, with a line for each row and a tab between cells."""
    grid = _read_grid(path, None, "Save the one that you want as a file of its own")
    return "\n".join("\t".join(" ".join(_text(c, ".").split()) for c in cells) for cells in grid)


def _read_grid(path: str | os.PathLike[str], wanted: str | None, remedy: str) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path, LARGEST))) as book:
            grids = {name: _grid(book, name, path) for name in _sheets(book, wanted, path)}
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as an xlsx, xls or ods file: {error}") from None
    # A cover page, or the empty sheets that a new workbook comes with, are no candidates.
    filled = [name for name, grid in grids.items() if any(map(_is_number, _top_cells(grid)))]
    filled = filled or [name for name, grid in grids.items() if grid]
    if len(filled) > 1:
        raise InputError(f"{path} has several sheets: {_listed(filled)}. {remedy}")
    return grids[filled[0]] if filled else []


def _sheets(book: Any, wanted: str | None, path: object) -> list[str]:
    """The sheet that is `wanted`, or else every visible one."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if found := [name for name in names if name.strip().casefold() == wanted.strip().casefold()]:
        return found
    raise InputError(f"{path} has no sheet {wanted!r}. Its sheets are {_listed(names)}")


def _grid(book: Any, name: str, path: object) -> Grid:
    """The cells from A1 on. A label that is merged over several rows is repeated in each."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MOST_CELLS:
        raise InputError(f"{path} has more than the limit of {MOST_CELLS:,} cells")
    grid: Grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, column), (bottom, _) in merged:
        rows = [cells for cells in grid[top : bottom + 1] if column < len(cells)]
        if rows and not _is_number(rows[0][column]):
            for cells in rows[1:]:
                cells[column] = rows[0][column]
    return grid


def _listed(names: list[str]) -> str:
    return some(list(map(repr, names)), 20)


def _top_cells(grid: Grid) -> Iterator[Any]:
    return (cell for cells in grid[:SAMPLE] for cell in cells)


def _is_number(cell: Any) -> bool:
    return type(cell) in (int, float) or (type(cell) is str and numeral(cell.strip()) is not None)


def _decimal_of_text(grid: Grid) -> str | None:
    """The mark of the numbers that are stored as text. True numbers are then written to match."""
    read = [numeral(cell.strip()) for cell in _top_cells(grid) if type(cell) is str]
    marks = {found.proves for found in read if found and found.point != found.comma}
    proven = marks - {None}
    return "point" if not marks else proven.pop() if len(proven) == 1 else None


def _text(cell: Any, mark: str) -> str:
    if type(cell) is float:
        return _digits(cell).replace(".", mark)
    return str(getattr(cell, "value", cell)).strip()  # an error cell has a value, such as #N/A


def _digits(value: float) -> str:
    """The number as the spreadsheet means it, without the error of its binary arithmetic.

    Spreadsheets keep 15 digits, but a subtraction leaves fewer that are right. Its result is a
    long numeral very near a short one, or in place of zero a tiny multiple of a power of two.

    >>> _digits(0.1 + 0.2), _digits(1234.56 - 1200), _digits(0.3 - 0.1 - 0.2), _digits(1.5e-12)
    ('0.3', '34.56', '0', '1.5e-12')
    """
    short = round(value, 3) + 0.0  # the addition turns -0 into 0
    if 0 < abs(value - short) < 1e-8 and value != float(f"{value:.10g}"):
        sixteenths = 16 * math.frexp(value)[0]
        if short or math.isclose(sixteenths, round(sixteenths), rel_tol=1e-13):
            value = short
    return f"{value:.15g}"
