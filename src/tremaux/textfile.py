"""Read a text file, however it was saved."""

import sys
from contextlib import suppress
from os import PathLike

from tremaux.errors import InputError

LARGEST = 2**30
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")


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
    content = read_bytes(path, limit)
    text = content.decode(charset_of(content, "utf-8", "cp1252"), "replace")
    if "\0" in text:
        raise InputError(f"{path} is not a text file, or must be saved again as UTF-8")
    return text.removeprefix("\N{BYTE ORDER MARK}").replace("\r\n", "\n").replace("\r", "\n")


def charset_of(content: bytes, declared: str, *others: str) -> str:
    """`declared`, if `content` is valid in it. Otherwise the likeliest of Unicode and `others`."""
    with suppress(UnicodeDecodeError):
        content.decode(declared)
        return declared
    import chardet

    found = chardet.detect(
        content,
        max_bytes=len(content),
        include_encodings=UNICODE + others,
        no_match_encoding=others[0],
        compat_names=False,
    )
    return found["encoding"] or others[0]
