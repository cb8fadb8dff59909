"""Write many paths of integers as lines of text, with no Python object for each."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tremaux.kernels import Int8s, Int64s, Kernel, Word, store, word
from tremaux.problem import Path
from tremaux.search.tree.paths import PackedPaths
from tremaux.support.memory import Memory

WORTH_A_KERNEL = 1000  # paths
LISTED = 1000  # numbers whose text is looked up
OPENING, BETWEEN, CLOSING, LONE_CLOSING = range(LISTED, LISTED + 4)
LONGEST = 32  # bytes for a number or the ends of a line, with room for a whole word to be stored


@dataclass(frozen=True)
class Spelling:
    """A line is `opening`, the choices plus `offset` with `between` them, and `closing`."""

    opening: str = ""
    between: str = " "
    closing: str = ""
    lone_closing: str = ""
    """In the place of `closing`, after a single choice."""
    offset: int = 0

    def lines(self, paths: Sequence[Path] | None) -> memoryview | None:
        """The text of `paths`, or None unless a kernel has left them, and they are many."""
        if not isinstance(paths, PackedPaths) or len(paths) < WORTH_A_KERNEL:
            return None
        words = LONGEST // 8 * (len(paths.choices) + len(paths))
        if len(self._room[0].words) < words:
            self._room[0] = Memory(2 * words)
        text, blocks = self._room[0], (self._pieces, paths.choices, paths.ends)
        addresses = (block.buffer_info()[0] for block in blocks)
        return text.bytes[: _spell(text.address, *addresses, len(paths), self.offset)]

    @cached_property
    def _room(self) -> list[Memory]:
        """Used again by each call, since fresh pages would cost more than the text."""
        return [Memory(1)]

    @cached_property
    def _pieces(self) -> "array[int]":
        """Each is a word: up to seven characters, and in the top byte how many."""
        texts = [f"{number}{self.between}" for number in range(LISTED)]
        texts += [self.opening, self.between, f"{self.closing}\n", f"{self.lone_closing}\n"]
        return array("q", b"".join(t.encode().ljust(7) + bytes([len(t.encode())]) for t in texts))


@Kernel
def _spell(
    text: Int8s, pieces: Int64s, choices: Int64s, ends: Int64s, count: Word, offset: Word
) -> int:
    """Returns how many bytes it has written."""
    at = word(0)
    for path in range(count):
        first, end = ends[path], ends[path + 1]
        at = _put(text, at, pieces[OPENING])
        for index in range(first, end):
            number = choices[index] + offset
            if 0 <= number < LISTED:
                at = _put(text, at, pieces[number])
            else:
                at = _put(text, _put_digits(text, at, number), pieces[BETWEEN])
        if end > first:
            at -= pieces[BETWEEN] >> 56
        at = _put(text, at, pieces[LONE_CLOSING if end - first == 1 else CLOSING])
    return at  # type: ignore[no-any-return]


def _put(text: Int8s, at: Word, piece: Word) -> Word:
    store(word(text) + at, 8, piece)
    return at + (piece >> 56)


def _put_digits(text: Int8s, at: Word, number: Word) -> Word:
    if number < 0:
        text[at], at, number = 45, at + 1, 0 - number  # a minus sign
    end, left = at + 1, number // 10
    while left:
        end, left = end + 1, left // 10
    for back in range(end - at):
        text[end - 1 - back], number = 48 + number - number // 10 * 10, number // 10
    return end
