"""Pieces of the messages and listings that people read."""

import re
from collections.abc import Sequence

# Control codes, the marks that reorder text, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    "[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    r"""One line that a terminal or a graph file takes as plain text.

    >>> printable("a\x1b[2Jb")
    'a�[2Jb'
    """
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def counted(number: int, one: str, several: str | None = None) -> str:
    """
    >>> counted(1, "page"), counted(1200, "liberty", "liberties")
    ('1 page', '1,200 liberties')
    """
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def some(items: Sequence[object], shown: int) -> str:
    """
    >>> some(range(10), 3)
    '0, 1, 2 and 7 more'
    """
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(map(str, items[:shown])) + more
