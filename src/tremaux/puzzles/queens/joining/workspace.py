"""Run the kernel on a tile."""

import functools
import threading

from tremaux.kernels import Kernel
from tremaux.puzzles.queens.joining import kernel
from tremaux.puzzles.queens.joining.tiles import Tile
from tremaux.support.memory import Memory

FIRST_WORDS = 1 << 24  # only the pages that are touched take up memory


@functools.cache
def kernel_for(n: int) -> Kernel:
    return Kernel(kernel.Joiner(n).count)


class Workspace(threading.local):
    """Each thread's memory for the kernel, which is doubled whenever it runs short."""

    memory: Memory | None = None

    def count(self, n: int, tile: Tile) -> tuple[int, int]:
        """The solutions that `tile` stands for, and the half boards that were made."""
        return (0, 0) if tile.is_empty else self._run(n, tile)

    def prepare(self, n: int) -> None:
        """Compile the kernel, or load it, by running it on nothing."""
        self._run(n, Tile([], [], [], [], [], []))

    def _run(self, n: int, tile: Tile) -> tuple[int, int]:
        memory = self.memory or Memory(FIRST_WORDS)
        while True:
            self.memory = memory
            kernel.write(tile, memory.words)
            try:
                return kernel_for(n)(memory.address), memory.words[kernel.HALVES]
            except OverflowError:
                memory = Memory(2 * len(memory.words))

    def release(self) -> None:
        self.memory = None


workspace = Workspace()
