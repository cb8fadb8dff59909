"""Tell a spreadsheet from a text file, without loading what only a table needs."""

import os

from tremaux.textfile import read_text

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(path: str | os.PathLike[str]) -> bool:
    """Whether the file begins as a spreadsheet does. A pipe is left unread, and taken for text."""
    if str(path) == "-" or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) in (_ZIP, _OLD_EXCEL)


def read_as_text(path: str | os.PathLike[str], limit: int) -> str:
    """A text file, or a spreadsheet with a line for each row and a tab between cells."""
    if not is_workbook(path):
        return read_text(path, limit)
    from tremaux.tables import workbook

    return workbook.as_text(path)
