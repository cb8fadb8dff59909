"""Files that hold work in progress: locked, replaced atomically, versioned and checked.

A file is two lines of JSON. The first names its kind and format and has the SHA-256 of the second,
which is the content. It may go on with an *attachment*: blocks of bytes, each after its length and
its CRC-32, and then an empty one.
"""

import hashlib
import json
import os
import shutil
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from tremaux.errors import InputError

_LONGEST_HEADER = 1000
_FRAME = struct.Struct("<QI")


class Store:
    """One file of one `kind`, such as "search". This release writes format `version`."""

    def __init__(self, path: str | os.PathLike[str], kind: str, version: int) -> None:
        self.path, self.kind, self.version = Path(os.path.realpath(path)), kind, version

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Refuse a second process. The lock goes when its process does, however that ends."""
        import filelock

        if not self.path.parent.is_dir():
            raise InputError(f"{self.path}: there is no folder {self.path.parent}")
        try:
            held = filelock.FileLock(f"{self.path}.lock", thread_local=False).acquire(timeout=0.5)
        except filelock.Timeout:
            raise InputError(f"{self.path} is in use by another process") from None
        with held:
            yield

    def load(self) -> Any:
        """The content, or None if there is no such file. Anything amiss is an `InputError`."""
        if not self.path.exists():
            return None
        kind, version, content = read(self.path)
        if kind != self.kind:
            raise InputError(f"{self.path} is the checkpoint of a {kind}, not of a {self.kind}")
        if version > self.version:
            raise InputError(f"{self.path} has format {version}, which needs a later Tremaux")
        return content

    def save(
        self, content: Any, attachment: Iterable[bytes] | None = None, version: int | None = None
    ) -> None:
        """After a crash or a full disk, the file holds either this content or the one before."""
        body = json.dumps(content, separators=(",", ":")).encode()
        header = {"tremaux": self.kind, "format": version or self.version, "sha256": _digest(body)}
        parts = [json.dumps(header).encode() + b"\n" + body + b"\n"]
        blocks = () if attachment is None else chain(attachment, [b""])
        framed = (_FRAME.pack(len(block), zlib.crc32(block)) + block for block in blocks)
        replace(self.path, chain(parts, framed), Path(f"{self.path}.new"), is_durable=True)


def replace(path: Path, parts: Iterable[bytes], draft: Path, is_durable: bool = False) -> None:
    """Write `draft`, and then move it to `path`, so that nobody ever reads half a file."""
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # a file that was made private stays so
                shutil.copymode(path, draft)
            file.writelines(parts)
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def read(path: Path) -> tuple[str, int, Any]:
    """The kind, format and content of a file. Reading needs no lock."""
    with path.open("rb") as file:
        return parse(file, path)


def parse(file: IO[bytes], path: Path) -> tuple[str, int, Any]:
    """As `read`, of a file that is open."""
    try:
        header = json.loads(file.readline(_LONGEST_HEADER))
        kind, version, digest = str(header["tremaux"]), int(header["format"]), header["sha256"]
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise InputError(f"{path} is not a checkpoint, and is left as it is") from None
    body = file.readline().rstrip(b"\r\n")
    if _digest(body) != digest:
        raise InputError(f"{path} is damaged: its content does not match its checksum")
    return kind, version, json.loads(body)


def attached(path: str | os.PathLike[str]) -> Iterator[bytes]:
    """The blocks of a file's attachment."""
    with open(path, "rb") as file:
        parse(file, Path(path))
        size = os.fstat(file.fileno()).st_size
        while len(frame := file.read(_FRAME.size)) == _FRAME.size:
            length, checksum = _FRAME.unpack(frame)
            if length > size or zlib.crc32(block := file.read(length)) != checksum:
                break
            if not length:
                return
            yield block
    raise InputError(f"{path} is damaged: its states do not match their checksums")


def _digest(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()
