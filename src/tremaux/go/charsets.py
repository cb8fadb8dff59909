"""From the bytes of an SGF file to its text.

This must come before tokens are sought: in Shift-JIS, GBK and Big5, the second byte of a character
can be a backslash or a bracket.
"""

import re
from itertools import islice

UNICODE = ["utf-8", "utf-8-sig", "utf-16"]
"""Any file may be in these, since a file that is converted often keeps its old `CA`."""
USUAL = ["cp1252", "gb18030", "cp932", "cp949", "big5hkscs"]
"""What Go programs write. The first is SGF's default."""
REPLACED = "\N{REPLACEMENT CHARACTER}"

_RARE: dict[str | None, float] = {"big5": 1 / 3, "big5hkscs": 1 / 3}
"""Most names in GB2312 are also valid Big5, in which far fewer records are written."""
_DECLARED = re.compile(rb"CA(?<![A-Z]CA)\s*+\[\s*+([-\w .:]{1,40}?)\s*+\]")
_FOREIGN = re.compile(rb"\A(?:\xff\xfe|\xfe\xff).*|[\x80-\xff].(?:[\x80-\xff].){0,99}", re.DOTALL)
_ASCII = bytes(range(32, 127))
_WIDER = {"shift_jis_2004": "cp932", "euc_kr": "cp949", "iso8859-1": "cp1252", "ascii": "utf-8"}
"""Files that declare a standard use the characters that Windows added to it."""


def decode(data: bytes) -> tuple[str, str | None]:
    """The text, and a note if its charset is in doubt."""
    label = match[1].decode() if (match := _DECLARED.search(data)) else None
    text = data.decode("utf-8-sig", "replace")
    is_plain = data.isascii() and b"\x1b" not in data  # ISO-2022 is ASCII with escapes
    if is_plain or (REPLACED not in text and (label or "UTF-8").upper() == "UTF-8"):
        return text, None  # the detector would say the same, and take longer than the replay
    declared = _codec(label) if label else None
    if declared and REPLACED in text:
        charset = declared  # it is not UTF-8, so there is nothing to choose
    else:
        charset = _detect(data, [declared] if declared else USUAL)
    text = data.decode(charset, "replace")
    if REPLACED in text:
        return text, f"some bytes are not {charset}, and were replaced"
    if charset == declared or (charset in UNICODE and declared in (None, "utf-8")):
        return text, None
    cause = f"the file is not the {label} that it declares" if label else "there is no CA"
    return text, f"{cause}; it is read as {charset}"


def _detect(data: bytes, expected: list[str]) -> str:
    import chardet

    # Among the moves, a name or two would weigh nothing. A run that ends in a backslash counts
    # twice, since misreading it would escape the bracket after it.
    runs = (match[0] for match in islice(_FOREIGN.finditer(data), 100))
    readings = chardet.detect_all(
        b"".join(run * 2 if run.endswith(b"\\") else run for run in runs),
        ignore_threshold=True,
        include_encodings=UNICODE + expected,
        no_match_encoding=expected[0],
        empty_input_encoding=expected[0],
        compat_names=False,
    )
    best = max(readings, key=lambda r: r["confidence"] * _RARE.get(r["encoding"], 1))
    return best["encoding"] or expected[0]


def _codec(label: str) -> str | None:
    """None for a charset that is unknown, or in which `CA` itself could not have been read."""
    from chardet.registry import lookup_encoding

    name = lookup_encoding(label)
    codec = name and _WIDER.get(name, name)
    return codec if codec and _ASCII.decode(codec, "replace") == _ASCII.decode() else None
