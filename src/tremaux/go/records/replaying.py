"""Replay a record quickly: in compiled code where that is sure, and else on a `Board`."""

import ctypes
import threading
from typing import NamedTuple

from tremaux.go.kernels import loading
from tremaux.go.records.mainline import MOST_STEPS
from tremaux.go.records.record import Record
from tremaux.go.rules import BLACK, WHITE, IllegalMove

# Steps. Loading the kernel repays itself within a run; compiling it, once, within a few such runs.
WORTH_LOADING = 10_000
WORTH_COMPILING = 200_000


class Verdict(NamedTuple):
    captures: dict[str, int]
    """By each colour, up to the end or the illegal move."""
    illegal: IllegalMove | None


class _Memory(threading.local):
    def __init__(self) -> None:
        self.state = ctypes.create_string_buffer(loading.WORKSPACE)
        self.steps = ctypes.create_string_buffer(3 * MOST_STEPS)
        self.seen = (ctypes.c_int64 * _slots(MOST_STEPS))()


class Referee:
    """Judges records. It starts on a `Board`, and turns to the kernel once there is enough work."""

    def __init__(self, expected_steps: int = 0) -> None:
        self._steps = expected_steps
        self._kernel: loading.Kernel | None = None
        self._memory = _Memory()

    def __reduce__(self) -> tuple[object, ...]:
        return Referee, (self._steps,)

    def judge(self, record: Record) -> Verdict:
        """O(moves)."""
        self._steps += len(record.steps) // 3
        if self._kernel or self._is_worth_it():
            is_sure, captures = self.replay(record)
            if is_sure:
                return Verdict(captures, None)
        try:
            return Verdict(record.board().captures, None)
        except IllegalMove as illegal:
            return Verdict(record.board(illegal.number - 1).captures, illegal.with_traceback(None))

    def replay(
        self, record: Record, trusted: bool = False, boards: int = 0, every: bool = False
    ) -> tuple[bool, dict[str, int]]:
        """Run `kernels.replay`, which has the meaning of the arguments."""
        self._kernel = self._kernel or loading.load("replay")
        steps, memory = record.steps.encode(), self._memory
        memory.steps.value = steps  # past `MOST_STEPS` this raises, so `seen` is never too small
        is_sure, results = self._kernel(
            *(ctypes.addressof(memory.state), record.grid.width, record.grid.height),
            *(ctypes.addressof(memory.steps), len(steps)),
            *(ctypes.addressof(memory.seen), _slots(len(steps) // 3) - 1),
            *(trusted, boards, every, 0, 0),
        )
        return bool(is_sure), {BLACK: results[-2], WHITE: results[-1]}

    def _is_worth_it(self) -> bool:
        if self._steps < WORTH_LOADING:
            return False
        return self._steps >= WORTH_COMPILING or loading.is_compiled("replay")


def _slots(steps: int) -> int:
    """A power of two that leaves a table of every position's hash half empty."""
    return 2 << (steps + 1).bit_length()
