"""From the bytes of an SGF file to its text.

This must come before tokens are sought: in Shift-JIS, GBK and Big5, the second byte of a character
can be a backslash or a bracket.
"""

import codecs
import re
from contextlib import suppress

from tremaux.textfile import UNICODE, charset_of

USUAL = ("cp1252", "gb18030", "cp932", "cp949", "big5hkscs")
"""What Go programs write. The first is SGF's default."""

_DECLARED = re.compile(rb"CA(?<![A-Z]CA)\s*+\[\s*+([-\w .:]{1,40}?)\s*+\]")
_FOREIGN = re.compile(rb"\A(?:\xff\xfe|\xfe\xff).*|(?:[\x80-\xff].)++", re.DOTALL)
"""The text that is not ASCII. Among a game's moves, a name or two would tell a detector nothing."""
_WIDER = {"shift_jis": "cp932", "euc_kr": "cp949", "iso8859-1": "cp1252", "ascii": "cp1252"}
_WIDER |= {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs"}
"""Files that declare a standard use the characters that were later added to it."""


def decode(data: bytes) -> tuple[str, str | None]:
    """The text, and a note if its charset is in doubt."""
    label = match[1].decode() if (match := _DECLARED.search(data)) else None
    codec = _codec(label) if label else None
    declared = _WIDER.get(codec or "", codec)
    others = (declared,) if declared else USUAL
    found = charset_of(b"".join(_FOREIGN.findall(data)) * 2, codec or "utf-8", *others)
    charset = _WIDER.get(found, found)
    text = data.decode(charset, "replace").removeprefix("\N{BYTE ORDER MARK}")
    if "\N{REPLACEMENT CHARACTER}" in text:
        return text, f"some bytes are not {charset}, and were replaced"
    if charset == declared or (charset in UNICODE and declared in (None, "utf-8")):
        return text, None
    cause = f"the file is not the {label} that it declares" if label else "there is no CA"
    return text, f"{cause}; it is read as {charset}"


def _codec(label: str) -> str | None:
    """None for a charset that is unknown, or in which `CA` itself could not have been read."""
    with suppress(LookupError, ValueError):
        if b"CA[]".decode(label) == "CA[]":
            return codecs.lookup(label).name
    return None
