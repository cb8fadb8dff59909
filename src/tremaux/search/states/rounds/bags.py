"""Records that wait for their shard: in memory, and when that runs short, on disk.

A *piece* is some whole records, end to end. Pieces can be joined, and read in any order.
"""

import os
import shutil
import tempfile
import threading
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import IO

from tremaux.errors import MemoryLimit

LARGEST_PIECE, WORTH_JOINING = 2**20, 2**17
Piece = bytes | memoryview


def default_folder() -> str:
    """`/tmp` is often held in memory, and `/var/tmp` is not."""
    is_usual = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
    return "/var/tmp" if is_usual else tempfile.gettempdir()


class Bag:
    """The pieces of each shard. Its file has no name, so it goes when the process does."""

    def __init__(self) -> None:
        self.held: dict[int, list[Piece]] = defaultdict(list)
        self.places: dict[int, array[int]] = defaultdict(lambda: array("q"))
        """Where each of a shard's pieces starts in the file, and its length."""
        self.sizes: dict[int, int] = defaultdict(int)
        self.file: IO[bytes] | None = None
        self.file_size = 0


class Bags:
    """All the bags of a machine, by name. They hold about `quota` bytes in memory at most.

    Unless the user has named the folder, they take at most half of its free space.
    """

    def __init__(self, quota: int, folder: str | None) -> None:
        self.quota, self._is_named = quota, folder is not None
        self.folder = folder or default_folder()
        self._bags: dict[Hashable, Bag] = defaultdict(Bag)
        self._lock = threading.RLock()
        self.in_memory = self.on_disk = 0

    def add(self, name: Hashable, shard: int, piece: Piece) -> None:
        with self._lock:
            bag = self._bags[name]
            bag.held[shard].append(piece)
            bag.sizes[shard] += len(piece)
            self.in_memory += len(piece)

    def take(self, name: Hashable, shard: int, from_disk: bool = True) -> Piece:
        """Remove a piece. It is empty if there is none."""
        with self._lock:
            bag = self._bags[name]
            if bag.held.get(shard):
                piece = self._joined(bag.held[shard], WORTH_JOINING)
                self.in_memory -= len(piece)
            elif from_disk and bag.places.get(shard):
                size, start = bag.places[shard].pop(), bag.places[shard].pop()
                piece = self._read(bag, start, size)
            else:
                return b""
            bag.sizes[shard] -= len(piece)
            return piece

    def copies(self, name: Hashable, shard: int) -> Iterator[bytes]:
        """The pieces that are there now, which stay."""
        with self._lock:
            bag = self._bags[name]
            held, places = list(bag.held.get(shard, ())), bag.places[shard][:]
        yield from map(bytes, held)
        for start, size in zip(places[::2], places[1::2], strict=True):
            yield self._read(bag, start, size)

    def sizes(self, name: Hashable) -> dict[int, int]:
        """The bytes of each shard that has any."""
        with self._lock:
            return {shard: size for shard, size in self._bags[name].sizes.items() if size}

    def names(self) -> list[Hashable]:
        with self._lock:
            return list(self._bags)

    def drop(self, name: Hashable) -> None:
        with self._lock:
            bag = self._bags.pop(name, Bag())
            self.in_memory -= sum(len(piece) for pieces in bag.held.values() for piece in pieces)
            self.on_disk -= bag.file_size
            if bag.file:
                bag.file.close()

    def relieve(self) -> None:
        """Move pieces to the disk, if too many are in memory. If that fails, none is lost."""
        if self.in_memory > self.quota:
            with self._lock:
                try:
                    self._require_space()
                    for bag in self._bags.values():
                        for shard, pieces in bag.held.items():
                            self._spill(bag, shard, pieces)
                except OSError as error:
                    raise MemoryLimit.on_disk(self.folder, error.strerror or "") from None

    def _require_space(self) -> None:
        free = shutil.disk_usage(self.folder).free
        if not self._is_named and self.on_disk + self.in_memory > free:
            raise OSError(0, "half of its free space is used")

    def _spill(self, bag: Bag, shard: int, pieces: list[Piece]) -> None:
        while pieces:
            bag.file = bag.file or tempfile.TemporaryFile(buffering=0, dir=self.folder)  # noqa: SIM115
            pieces.append(piece := self._joined(pieces, LARGEST_PIECE))
            bag.file.seek(bag.file_size)
            unwritten = memoryview(piece)
            while unwritten:
                unwritten = unwritten[bag.file.write(unwritten) :]
            bag.places[shard].extend((bag.file_size, len(pieces.pop())))
            bag.file_size += len(piece)
            self.in_memory, self.on_disk = self.in_memory - len(piece), self.on_disk + len(piece)

    def _joined(self, pieces: list[Piece], most: int) -> Piece:
        """Remove the last few of `pieces`, as one."""
        some, room = [pieces.pop()], min(self.quota // 8, most)
        room -= len(some[0])
        while pieces and (room := room - len(pieces[-1])) >= 0:
            some.append(pieces.pop())
        return b"".join(some) if some[1:] else some[0]

    def _read(self, bag: Bag, start: int, size: int) -> bytes:
        assert bag.file
        with self._lock:
            bag.file.seek(start)
            return bag.file.read(size)
