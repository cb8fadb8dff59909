"""Undo gzip and deflate, in bounded memory."""

import gzip
import io
import zlib

GZIP = b"\x1f\x8b"
CODINGS = ("gzip", "x-gzip", "deflate")
UNREADABLE = ("br", "zstd", "compress", "x-compress")
"""No request asks for these, but a server of ready-made files may send them all the same."""


def decompressed(data: bytes, limit: int, is_whole: bool = True) -> bytes:
    """Up to `limit` + 1 bytes, so that the caller can tell when there are too many.

    Raises ValueError if `data` is damaged, or if it `is_whole` and yet ends too early.
    """
    if not data:
        return b""
    # Some servers leave out the zlib header that "deflate" should have.
    has_header = data.startswith(GZIP) or data[0] & 0xF == zlib.DEFLATED
    stream = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    try:
        found = stream.decompress(data, limit + 1)
        if is_whole and stream.unused_data.startswith(GZIP):  # several gzip files, end to end
            return gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except (zlib.error, OSError, EOFError) as error:
        raise ValueError("the compressed data is damaged") from error
    if is_whole and not stream.eof and len(found) <= limit:
        raise ValueError("the compressed data ends too early")
    return found
