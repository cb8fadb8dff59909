"""Read a text file, however it was saved."""

import sys
from os import PathLike

from tremaux.errors import InputError

LARGEST = 2**30
# In order of preference. Left to itself, the library takes ASCII full of `~` for Japanese.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]


def read_bytes(path: str | PathLike[str], limit: int = LARGEST) -> bytes:
    """The content of a file, or of stdin for `-`. More than `limit` bytes is an `InputError`."""
    is_stdin = str(path) == "-"
    chunks, size = [], 0
    with open(sys.stdin.fileno() if is_stdin else path, "rb", closefd=not is_stdin) as file:
        while chunk := file.read(2**24):
            size += len(chunk)
            if size > limit:
                raise InputError(f"{path} is larger than the limit of {limit // 2**20:,} MiB")
            chunks.append(chunk)
    return b"".join(chunks)


def read_text(path: str | PathLike[str], limit: int = LARGEST) -> str:
    """The text of a file that declares no encoding, without its BOM and with `\\n` line ends."""
    import charset_normalizer

    content = read_bytes(path, limit)
    readings = charset_normalizer.from_bytes(content, threshold=10.0, cp_isolation=_ENCODINGS)
    match = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not a text file, or must be saved again as UTF-8")
    return str(match).removeprefix("\N{BYTE ORDER MARK}").replace("\r\n", "\n").replace("\r", "\n")
