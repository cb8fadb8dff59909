"""Spreadsheets, CSV files and lists of numbers, as people save them. Read `table.py` first.

>>> from tremaux import tables
>>> table = tables.parse("March\\n\\nInvoice;Amount\\nA-1;1.234,50 €\\nA-2;(20,00 €)\\n")
>>> table.names
('Invoice', 'Amount')
>>> table.numbers(table.column("amount"))
[Decimal('1234.50'), Decimal('-20.00')]
>>> [row.line for row in table.rows]
[4, 5]

What cannot be read, or could be read in two ways, is an `InputError` that names the line. Such a
message may tell the user to pass `--decimal point` or `--decimal comma`, so a command that reads
tables offers that flag, with the choices in `DECIMALS`, and passes it on as `decimal`.
Likewise it offers `--sheet NAME`, and passes it to `read` as `sheet`.

`read` takes a file of any of these kinds. A reader that accepts other text too, such as JSON, asks
`is_workbook` before it reads the file as text. One with a notation of its own, such as a sudoku's,
calls `read_as_text`.
"""

from typing import TYPE_CHECKING

from tremaux.support.lazy import on_demand
from tremaux.tables.text import is_workbook, read_as_text

if TYPE_CHECKING:
    from tremaux.tables.layout import Row
    from tremaux.tables.numerals import DECIMALS, number
    from tremaux.tables.table import Table, parse, read
else:
    __getattr__ = on_demand(
        __name__,
        {
            "layout": ["Row"],
            "numerals": ["DECIMALS", "number"],
            "table": ["Table", "parse", "read"],
        },
    )

__all__ = ["DECIMALS", "Row", "Table", "is_workbook", "number", "parse", "read", "read_as_text"]
