"""Lists of masks, inside a kernel.

A kernel cannot allocate, so every list is a span of one block of memory, `m`. A parameter named
`free` says where the unused part starts. Lists are read a whole vector at a time, which runs past
their ends. So each is *sealed*: a vector of all ones follows it, and no test lets those through.
"""

from typing import NamedTuple

from tremaux.kernels import Int64s, Word, lane_count, packed, spread, vector

SIZE = 0
"""Where the memory holds its own length."""
GAP = 8
"""Words between lists, for the seal: the widest vector."""
SLACK = 1024
"""How far past the end of a list anything is read or written."""
TOP = -(1 << 63)
"""A bit that only a seal has."""


class Span(NamedTuple):
    start: Word
    stop: Word

    @property
    def length(self) -> Word:
        return self.stop - self.start


class Lists:
    def __init__(self) -> None:
        self.lanes = lane_count(64)

    def sift(
        self,
        m: Int64s,
        out: Word,
        masks: Span,
        tested: Word,
        wanted: Word,
        added: Word = 0,
        kept: Word = -1,
    ) -> Word:
        """Copy to `out` the masks whose `tested` bits are as `wanted`. Returns where they end.

        Each copy gains the bits of `added`, and loses any that are not in `kept`.
        """
        for at in range(masks.start, masks.stop, self.lanes):
            some = vector(m, at, self.lanes)
            m[out], count = packed((some | added) & kept, some & (tested | TOP) == wanted)
            out += count
        return out

    def seal(self, m: Int64s, stop: Word) -> Word:
        """End a list. Returns where the next may start."""
        m[stop] = spread(-1, self.lanes)
        return stop + GAP


def span(m: Int64s, at: Word) -> Span:
    return Span(m[at], m[at + 1])


def reserve(m: Int64s, stop: Word) -> None:
    """Raise unless a list may reach to `stop`. The caller then tries again with more memory."""
    if stop + SLACK > m[SIZE]:
        raise MemoryError
