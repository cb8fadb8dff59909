"""From the bytes of an SGF file to its text.

This must come before tokens are sought: in Shift-JIS, GBK and Big5, the second byte of a character
can be a backslash or a bracket. Each game of a collection may declare its own charset, in `CA`.
"""

import codecs
import functools
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from tremaux.go.records import sgf
from tremaux.textfile import UNICODE, charset_of

USUAL = ("cp1252", "gb18030", "cp932", "cp949", "big5hkscs")
"""What Go programs write. The first is SGF's default."""

Notes = list[tuple[int, str | None]]
"""Where in the text each part begins, and a note if that part's charset is in doubt."""

_BRANCH = re.compile(sgf.GAME_START.pattern.encode(), sgf.FLAGS)
"""The start of a game or of a variation."""
_VALUES = re.compile(rf"\[{sgf.INSIDE}(?:\]|\\?\Z)", sgf.FLAGS)
_DECLARED = re.compile(rb"CA(?<![A-Z]CA)\s*+\[\s*+([-\w .:]{1,40}?)\s*+\]")
_FOREIGN = re.compile(rb"\A(?:\xff\xfe|\xfe\xff).*|(?:[\x80-\xff].)++", re.DOTALL)
"""Text that is not ASCII. The detector gets only this, or the moves would drown out the names."""
_WIDER = {"shift_jis": "cp932", "euc_kr": "cp949", "iso8859-1": "cp1252", "ascii": "cp1252"}
_WIDER |= {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs"}
"""Files that declare a standard use the characters that were later added to it."""


def decode(data: bytes) -> tuple[str, Notes]:
    """The text, with each game read in the charset that it declares. O(length)."""
    labels = {label.decode() for label in set(_DECLARED.findall(data))}
    if _is_all_utf8(data, labels):
        text, note = _decoded(data, None, "utf-8")
        return text, [(0, note)]
    if not labels or (len(labels) == 1 and (data.isascii() or data.count(b"(") == 1)):
        text, note = _decoded(data, min(labels, default=None), None)
        return text, [(0, note)]
    parts = [(part, label) for part, label in _parts(data) if part]
    # One name says little about its charset, so the games that declare none are judged together.
    undeclared = _charset(b"".join(part for part, label in parts if not label), None)
    texts: list[str] = []
    notes: Notes = []
    length = 0
    for part, label in parts:
        text, note = _decoded(part, label, None if label else undeclared)
        texts.append(text)
        notes.append((length, note))
        length += len(text)
    return "".join(texts), notes


def _is_all_utf8(data: bytes, labels: set[str]) -> bool:
    """Whether the usual case holds, in which the games need not be told apart."""
    if {"utf-8"}.issuperset(map(_codec, labels)):
        with suppress(UnicodeDecodeError):
            return bool(data.decode())
    return False


def _parts(data: bytes) -> Iterator[tuple[bytes, str | None]]:
    """Each game that has a `CA`, with its value; and with None, what lies between such games."""
    starts = [match.start() for match in _BRANCH.finditer(data)]
    cuts = [at - 3 * data.endswith(codecs.BOM_UTF8, 0, at) for at in starts]
    begun, label, depth = 0, None, 0
    for start, end in pairwise([0, *cuts, len(data)]):
        declared = _DECLARED.search(data, start, end)
        if declared or (label and depth <= 0):
            yield data[begun:start], label
            begun, label, depth = start, declared[1].decode() if declared else None, 0
        if label and end < len(data):
            codec = _codec(label) or "latin-1"
            bare = _VALUES.sub("", data[start:end].decode(_WIDER.get(codec, codec), "replace"))
            depth += bare.count("(") - bare.count(")")
    yield data[begun:], label


def _charset(data: bytes, label: str | None) -> str:
    codec = _codec(label) if label else None
    declared = _WIDER.get(codec or "", codec)
    others = (declared,) if declared else USUAL
    foreign = b"" if data.isascii() else b"".join(_FOREIGN.findall(data))
    found = charset_of(foreign * 2, codec or "utf-8", *others)
    return _WIDER.get(found, found)


def _decoded(data: bytes, label: str | None, charset: str | None) -> tuple[str, str | None]:
    """The text of one part, in `charset` if that is already known; and any note."""
    codec = _codec(label) if label else None
    declared, charset = _WIDER.get(codec or "", codec), charset or _charset(data, label)
    text = data.decode(charset, "replace").removeprefix("\N{BYTE ORDER MARK}")
    if "\N{REPLACEMENT CHARACTER}" in text:
        return text, f"some bytes are not {charset}, and were replaced"
    if charset == declared or (charset in UNICODE and declared in (None, "utf-8")):
        return text, None
    cause = f"the file is not the {label} that it declares" if label else "there is no CA"
    return text, f"{cause}; it is read as {charset}"


@functools.lru_cache(maxsize=64)
def _codec(label: str) -> str | None:
    """None for a charset that is unknown, or in which `CA` itself could not have been read."""
    with suppress(LookupError, ValueError):
        if b"CA[]".decode(label) == "CA[]":
            return codecs.lookup(label).name
    return None
