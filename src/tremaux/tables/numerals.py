"""One number, as it is written in a cell."""

import re
import sys
from decimal import Decimal
from typing import NamedTuple

from tremaux.errors import InputError

DECIMALS = ("point", "comma")
LONGEST = 400

# Any three capitals would make a number of the invoice "INV 1001".
_CODES = "USD EUR GBP CHF JPY CNY RMB CAD AUD NZD INR BRL MXN SEK NOK DKK PLN CZK HUF RON RUB UAH"
_WORDS = "TRY ZAR SGD HKD KRW AED ILS kr Fr Rs zł Kč Ft lei 円 元"
_CURRENCY = rf"[A-Z]{{0,2}}[$£¥￥¢\u20a0-\u20c0]|(?:{'|'.join(f'{_CODES} {_WORDS}'.split())})\.?"
_SIGN = r"[-+\u2212\u2013]"
MARK = r"(?<=[0-9\s)$£€])(?i:[CD]R|DB)\.?"
"""After an amount, this makes it a credit or a debit."""
_CELL = re.compile(
    rf"(?P<before>(?:[(\s]|{_SIGN}|{_CURRENCY})*)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'\u2019_]|\s(?=[0-9]))*)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<after>(?:[)\s]|{_SIGN}|{_CURRENCY})*)(?P<mark>{MARK})?"
)
_NO_AMOUNT = re.compile(rf"(?!.*[0-9])(?:{_CURRENCY})?\s*[-\u2013\u2014]?\s*(?:{_CURRENCY})?")
_WHOLE_UNITS = re.compile(r"(?<=[0-9])[.,][-\u2013]{1,2}(?![0-9])")  # as in 20,-
_SHAPE = str.maketrans("23456789", "11111111")


def _digits(mark: str, other: str) -> re.Pattern[str]:
    """Thousands come in threes, or in India in twos and a last three."""
    gap = rf"(?P<gap>[{other}'\u2019_\s])"
    more = r"(?:(?:[0-9]{3}(?P=gap))*|(?:[0-9]{2}(?P=gap))*)"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}{gap}{more}[0-9]{{3}}"
    return re.compile(rf"(?P<whole>{whole})(?:[{mark}](?P<fraction>[0-9]*))?")


_DIGITS = {"point": _digits(".", ","), "comma": _digits(",", ".")}


class Spelling(NamedTuple):
    """How to read a cell with one decimal mark."""

    sign: str
    digits: slice
    gap: str
    """What stands between the thousands."""

    def read(self, cell: str) -> Decimal:
        sign, digits, gap = self
        return Decimal(sign + cell[digits].replace(gap, "").replace(",", "."))


class Numeral(NamedTuple):
    """How to read a cell with a decimal point, and with a decimal comma. One may be None."""

    point: Spelling | None
    comma: Spelling | None
    currency: str
    mark: str
    """CR or DR. Its sign depends on the ledger, so a cell that has one has no value by itself."""

    @property
    def proves(self) -> str | None:
        """The decimal mark, if the cell can be read with only one of the two."""
        return "comma" if self.point is None else "point" if self.comma is None else None

    def spelling(self, decimal: str | None) -> Spelling | None:
        """None if the cell does not suit `decimal`, or is ambiguous without it."""
        if self.mark:
            return None
        decimal = decimal or self.proves
        if decimal is None:
            return self.point if self.point == self.comma else None
        return self.point if decimal == "point" else self.comma


def shape_of(cell: str) -> str:
    """`cell` with its digits 1 to 9 all turned into 1.

    Cells of one shape are read in the same way, and a long column has few shapes, so each is parsed
    only once.
    """
    return sys.intern(cell.translate(_SHAPE))


def shapes_of(cells: list[str]) -> list[str]:
    """`shape_of` each cell. One translation of them all is several times quicker."""
    shapes = "\0".join(cells).translate(_SHAPE).split("\0")
    return shapes if len(shapes) == len(cells) else list(map(shape_of, cells))


def numeral(cell: str) -> Numeral | None:
    """The readings of `cell`, or None if it is no number."""
    if len(cell) > LONGEST or not (match := _CELL.fullmatch(_WHOLE_UNITS.sub(_spaces, cell))):
        return None
    around = match["before"] + match["after"]
    currencies = re.findall(_CURRENCY, around)
    signs = "".join(re.findall(rf"{_SIGN}|[()]", around))
    if len(currencies) > 1 or not re.fullmatch(rf"{_SIGN}?|\(\)", signs):
        return None
    if currencies and match["digits"].strip(",") != match["digits"]:
        return None  # 5,USD is two cells
    sign = "" if signs in ("", "+") else "-"
    point, comma = (_spelling(sign, match, decimal) for decimal in DECIMALS)
    if point is None and comma is None:
        return None
    return Numeral(point, comma, "".join(currencies).rstrip("."), match["mark"] or "")


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _spelling(sign: str, cell: re.Match[str], decimal: str) -> Spelling | None:
    match = _DIGITS[decimal].fullmatch(cell["digits"])
    if match is None or (match["gap"] and cell["exponent"]):
        return None
    return Spelling(sign, slice(cell.end("before"), cell.start("after")), match["gap"] or "")


def is_currency(text: str) -> bool:
    return re.fullmatch(_CURRENCY, text, re.IGNORECASE) is not None


def is_blank(cell: str) -> bool:
    """Whether `cell` is empty, or the dash that accountants write for nothing."""
    return _NO_AMOUNT.fullmatch(cell) is not None


def number(text: str, decimal: str | None = None) -> Decimal:
    """The exact value of `text`. `decimal` is "point", "comma", or None to tell from the text.

    >>> number("($1,234.50)"), number("1 234,5"), number("1,234", "comma")
    (Decimal('-1234.50'), Decimal('1234.5'), Decimal('1.234'))
    """
    check_decimal(decimal)
    read = numeral(text.strip())
    if read is None or (spelling := read.spelling(decimal)) is None:
        raise InputError(complaint(text.strip(), decimal))
    return spelling.read(text.strip())


def complaint(cell: str, decimal: str | None) -> str:
    """Why `cell` has no value."""
    if len(cell) > LONGEST:
        return f"{cell[:20]!r}... is longer than the limit of {LONGEST} characters"
    if (read := numeral(cell)) is None or read.mark:
        return f"{cell!r} is not a number" if cell else "a number is missing"
    if decimal:
        return f"{cell!r} is not a number with a decimal {decimal}"
    readings = " or ".join(str(number(cell, mark)) for mark in DECIMALS)
    return f"{cell!r} could be {readings}. Say which with --decimal point or --decimal comma"


def check_decimal(decimal: str | None) -> None:
    if decimal is not None and decimal not in DECIMALS:
        raise InputError(f'decimal must be "point" or "comma", not {decimal!r}')
