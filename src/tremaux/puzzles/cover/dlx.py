"""Read the format of Knuth's DLX programs."""

import re
from array import array
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, islice, pairwise

from tremaux.errors import InputError
from tremaux.puzzles.cover.table import Cost, Item, Table, Uses

_LINE = re.compile(r"^[^\S\n]*+[^|\n].*", re.MULTILINE)
"""Matches a line that is neither blank nor a comment."""
_MULTIPLICITY = re.compile(r"(?:([0-9]{1,18}):)?([0-9]{1,18})\|([^|:]+)")
_TOUCHING_BAR = re.compile(r"(?<!\S)(|[^\W\d][^\s|]*(?!\|[0-9]))\|")
"""The bar before the secondary items, in a word that cannot be a multiplicity, even mistyped."""
_COST = re.compile(r"\|([-+]?[0-9]{1,40})(\.[0-9]{1,40})?")


class Dlx:
    """A text and its `table`, in O(length) time and memory."""

    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = text, source
        self.starts = array("q")
        """Where each option is in the text."""
        lines = _LINE.finditer(text)
        first = next(lines, None)
        if first is None:
            raise InputError(f"{source} has no items. Its first line must list them")
        try:
            self._read(first, lines)
        except InputError:
            if _is_matrix(text):
                raise InputError(
                    f"{source} is a 0/1 matrix, and not DLX text. Name the columns on the first "
                    "line, and for each row list the columns that hold a 1; or in Python, use "
                    "Cover.from_matrix"
                ) from None
            raise

    def _read(self, first: re.Match[str], lines: Iterator[re.Match[str]]) -> None:
        try:
            self.table = _items(first[0])
        except InputError as error:
            raise InputError(f"{self._place(first.start())}: {error}") from None
        self.table.fill(self._options(lines), lambda option: self._place(self.starts[option]))

    def __getitem__(self, option: int) -> str:
        """Its label, which is its line."""
        end = self.text.find("\n", start := self.starts[option])
        return " ".join(self.text[start : end if end >= 0 else None].split())

    def lines(self, options: list[int]) -> list[int]:
        """The line numbers of some options, which must be in order."""
        spans = pairwise([0, *(self.starts[option] for option in options)])
        return list(accumulate((self.text.count("\n", *span) for span in spans), initial=1))[1:]

    def _place(self, start: int) -> str:
        line = self.text.count("\n", 0, start) + 1
        return f"{self.source}, line {line}"

    def _options(self, lines: Iterable[re.Match[str]]) -> Iterator[Iterable[int]]:
        """The marks of each. As in DLX5, several costs add up."""
        plain, marked = self.table.numbers.__getitem__, lru_cache(None)(self._mark)
        for option, line in enumerate(lines):
            self.starts.append(line.start())
            words = (text := line[0]).split()
            if "|" in text:
                self.table.costs[option] = sum([_cost(word) for word in words if word[0] == "|"])
                words = [word for word in words if word[0] != "|"]
            yield map(marked if ":" in text else plain, words)

    def _mark(self, word: str) -> int:
        name, colon, colour = word.partition(":")
        if colon and not colour:
            raise InputError(f"{word!r} lacks a colour after its `:`")
        return self.table.mark(name, colour or None)


def _is_matrix(text: str) -> bool:
    """Whether the lines after the first, which may give sizes or names, are rows of 0 and 1."""
    rows = [line[0] for line in islice(_LINE.finditer(text), 1, 100)]
    cells = [re.sub(r"\A\s*[^\W\d]\w*|\.0*\b|[][\s,;.:]", "", row) for row in rows]  # not a label
    widths = set(map(len, cells))
    return len(widths) == 1 and min(widths) > 1 and set("".join(cells)) == {"0", "1"}


def _items(line: str) -> Table:
    words = line.split()
    if "|" in line and "|" not in words:
        words = _TOUCHING_BAR.sub(r"\1 | ", line, count=1).split()
    if words.count("|") > 1:
        raise InputError("the items have more than one `|` between primary and secondary")
    bar = words.index("|") if "|" in words else len(words)
    names = words[:bar] + words[bar + 1 :]
    uses: dict[Item, Uses] = {}
    for at in [at for at, word in enumerate(names) if "|" in word or ":" in word]:
        if not (match := _MULTIPLICITY.fullmatch(names[at])):
            raise InputError(
                f"{names[at]!r} is not an item. A name has no `:` or `|`; a multiplicity is "
                "written `2|name` or `1:3|name`"
            )
        names[at] = match[3]
        uses[match[3]] = int(match[1] or match[2]), int(match[2])
    return Table(names[:bar], names[bar:], uses)


@lru_cache(maxsize=2**12)
def _cost(word: str) -> Cost:
    match = _COST.fullmatch(word)
    if not match:
        raise InputError(f"{word!r} is not a cost. Write a number right after the bar: `|12`")
    return Fraction(word[1:]) if match[2] else int(match[1])
