"""A solution that can be read at any move without making the moves before it."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tremaux.errors import InputError
from tremaux.puzzles.hanoi.calls import Call
from tremaux.puzzles.hanoi.rules import MAX_DRAWN, Move, Position
from tremaux.support.painters import paint

MAX_ANIMATED = 1023
BLOCK = 2**14
"""The most moves whose text is made once and used again."""


@dataclass(frozen=True)
class Plan:
    """The moves from `start` to `goal`. Iterate over it for them, lazily; they count from 1.

    `move`, `after` and `stack` take O(discs) arithmetic steps, however late the move.
    """

    start: Position
    goal: Position
    pegs: int
    calls: tuple[Call, ...] = field(repr=False)
    is_proved: bool = True
    """Whether no shorter solution can exist."""

    @functools.cached_property
    def length(self) -> int:
        return sum(call.length for call in self.calls)

    def __iter__(self) -> Iterator[Move]:
        @functools.lru_cache(maxsize=256)
        def moves(call: Call) -> list[Move]:
            return [call.move] if call.discs == 1 else [m for p in call.parts() for m in moves(p)]

        for call in self._pieces(2**8):
            yield from moves(call)

    def text(self, line: Callable[[Move], str] = str) -> Iterator[bytes]:
        """A `line` for each move, in blocks of UTF-8. Memory stays flat, and blocks repeat."""

        @functools.lru_cache(maxsize=128)
        def block(call: Call) -> bytes:
            if call.discs == 1:
                return f"{line(call.move)}\n".encode()
            return b"".join(map(block, call.parts()))

        return map(block, self._pieces(BLOCK))

    def move(self, k: int) -> Move:
        """The kth move."""
        return self._descend(k)[0][-1].move

    def after(self, k: int) -> Position:
        """The position after `k` moves."""
        return self.start if k == 0 else self._descend(k)[1]

    def stack(self, k: int) -> list[Call]:
        """The calls that are open at the kth move, the outermost first. The last makes the move."""
        calls = self._descend(k)[0]
        # With three pegs, a call moves its largest disc itself.
        return calls[:-1] if len(calls) > 1 and not calls[-1].spares else calls

    def _pieces(self, longest: int) -> Iterator[Call]:
        """The recursion on a stack of its own, down to calls of at most `longest` moves."""
        waiting = list(reversed(self.calls))
        while waiting:
            call = waiting.pop()
            if call.discs <= longest and call.length <= longest:
                yield call
            else:
                waiting += reversed(call.parts())

    def _descend(self, k: int) -> tuple[list[Call], Position]:
        """Skip each call that ends before the kth move, and enter the one that holds it."""
        if not (isinstance(k, int) and 1 <= k <= self.length):
            raise InputError(
                f"there is no move {_brief(k)}: the solution has {_brief(self.length)}"
            )
        placed, calls = bytearray(self.start), self.calls
        entered: list[Call] = []
        while k:
            for call in calls:
                if call.discs > 1 and k <= call.length:
                    entered.append(call)
                    calls = call.parts()
                    break
                first = call.smallest - 1
                placed[first : first + call.discs] = bytes([call.target]) * call.discs
                k -= call.length
                if k == 0:
                    entered.append(call)
                    break
        return entered, tuple(placed)

    def _repr_svg_(self) -> str | None:
        is_small = self.length <= MAX_ANIMATED and len(self.start) <= MAX_DRAWN
        return paint(self) if is_small else None


def _brief(number: object) -> str:
    if isinstance(number, int) and number.bit_length() > 200:
        return f"about 2^{number.bit_length()}"
    return repr(number)
