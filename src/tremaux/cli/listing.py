"""`--all --output FILE --checkpoint FILE`: each solution ends up in the file exactly once."""

import os
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tremaux.cli.spelling import Spelling
from tremaux.errors import InputError
from tremaux.running import Total
from tremaux.running.job import Job


class Listing(Total[list[Any]], ExitStack):
    """Writes a line for each item of a job's results. A `spelling` must agree with `line`.

    The file reaches the disk before each checkpoint, which notes its length and checksum. Whatever
    was written after that is cut off on resuming, and found again.
    """

    def __init__(
        self,
        job: Job[Any, Any],
        path: Path,
        line: Callable[[Any], str],
        limit: int | None,
        spelling: Spelling | None = None,
    ) -> None:
        Total.__init__(self, job)
        ExitStack.__init__(self)
        self.path, self.line, self.limit, self.spelling = path, line, limit, spelling
        self.lines = self._bytes = self._checksum = 0
        self.identity = {"question": "all", "limit": limit}

    def begin(self, saved: Any | None) -> None:
        if saved is not None:
            self.lines, self._bytes, self._checksum = saved["lines"], saved["bytes"], saved["crc32"]
        if self._bytes and not self._is_intact():
            raise InputError(
                f"{self.path} does not begin with the {self.lines:,} solutions that the checkpoint "
                "wrote. Both are left as they are: restore it, or delete the checkpoint"
            )
        self._file = self.enter_context(self.path.open("ab"))
        self._file.truncate(self._bytes)

    def _is_intact(self) -> bool:
        if not self.path.is_file():
            return False
        checksum, left = 0, self._bytes
        with self.path.open("rb") as file:
            while chunk := file.read(min(left, 2**24)):
                checksum, left = zlib.crc32(chunk, checksum), left - len(chunk)
        return not left and checksum == self._checksum

    def add(self, result: list[Any]) -> None:
        wanted = result if self.limit is None else result[: self.limit - self.lines]
        spelt = self.spelling.lines(wanted) if self.spelling else None
        data = spelt or "\n".join([*map(self.line, wanted), ""]).encode()
        self._file.write(data)
        self.lines, self._bytes = self.lines + len(wanted), self._bytes + len(data)
        self._checksum = zlib.crc32(data, self._checksum)

    def is_enough(self) -> bool:
        return self.lines == self.limit

    def save(self) -> Any:
        self._file.flush()
        os.fsync(self._file.fileno())
        return {"lines": self.lines, "bytes": self._bytes, "crc32": self._checksum}

    def describe(self) -> str:
        return f"{self.lines:,} solutions, in {self.path.name}"
