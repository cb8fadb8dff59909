"""Replay a record quickly: in compiled code where that is sure, and else on a `Board`."""

import ctypes
import threading
from typing import NamedTuple

from tremaux.go.kernels import board
from tremaux.go.kernels.replay import replay
from tremaux.go.records.mainline import MOST_STEPS
from tremaux.go.records.record import Record
from tremaux.go.rules import BLACK, WHITE, IllegalMove

# After so many steps on a `Board`, it pays to load the compiled kernel from its cache, or to
# compile it if it is not there yet.
WORTH_LOADING = 10_000
WORTH_COMPILING = 200_000


class Verdict(NamedTuple):
    captures: dict[str, int]
    """By each colour, up to the end or the illegal move."""
    illegal: IllegalMove | None


class _Memory(threading.local):
    def __init__(self) -> None:
        self.tables = board.Tables()
        self.stones = ctypes.create_string_buffer(len(self.tables.colour))
        self.seen = (ctypes.c_int64 * _slots(MOST_STEPS))()
        self.captures = (ctypes.c_int64 * 3)()
        self.steps = ctypes.create_string_buffer(3 * MOST_STEPS)
        parts = self.tables, self.stones, self.seen, self.captures, self.steps
        self.addresses = tuple(map(ctypes.addressof, parts))


class Referee:
    """Judges records. It starts on a `Board`, and turns to the kernel once there is enough work."""

    def __init__(self, expected_steps: int = 0) -> None:
        self._steps = expected_steps
        self._uses_kernel = self._has_looked = False
        self._memory = _Memory()

    def __reduce__(self) -> tuple[object, ...]:
        return Referee, (self._steps,)

    def judge(self, record: Record) -> Verdict:
        """O(moves)."""
        self._steps += len(record.steps) // 3
        if self._uses_kernel or self._is_worth_it():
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
        self._uses_kernel = True
        steps, memory = record.steps.encode(), self._memory
        memory.steps.value = steps  # past `MOST_STEPS` this raises, so `seen` is never too small
        size, mask = (record.grid.width, record.grid.height), _slots(len(steps) // 3) - 1
        is_sure = replay(*memory.addresses, len(steps), *size, mask, trusted, boards, every)
        captures = memory.captures
        return bool(is_sure), {BLACK: captures[board.BLACK], WHITE: captures[board.WHITE]}

    def _is_worth_it(self) -> bool:
        if self._steps >= WORTH_LOADING and not self._has_looked:
            self._has_looked = True
            return self._steps >= WORTH_COMPILING or replay.is_compiled
        return self._steps >= WORTH_COMPILING


def _slots(steps: int) -> int:
    """A power of two that leaves a table of every position's hash half empty."""
    return 2 << (steps + 1).bit_length()
