"""The memory in which a kernel's states keep their lists."""

from array import array

from tremaux.compiler.frontend import data
from tremaux.compiler.lowering.releasing import SPAN_WORDS
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import MAX_LENGTH
from tremaux.problem import State
from tremaux.search.tree.compiled.hooks import ProblemUnit
from tremaux.search.tree.engine import Doubted
from tremaux.support.memory import Memory, default_limit, scaled

ARENA_WORDS = 2**25
MOST_SPARE = 2**20 + 1024  # items that a list of the root can grow by before Python must step in


class Arena:
    """Writes the origin at the start of an arena. The kernel allocates from `top` to `end`."""

    def __init__(self, is_unbroken: bool = False) -> None:
        """In an unbroken walk, the root may gather something from every node."""
        words = default_limit() // 8 if is_unbroken else scaled(ARENA_WORDS)
        self.memory = memory = Memory(words + SPAN_WORDS)
        self._least_spare = words // 32 * is_unbroken
        self.origin = 0
        self._pieces: list[tuple[int, bytes]] = []
        self.start = self.top = memory.address
        self.end = self.start + len(memory.bytes) - 8 * SPAN_WORDS

    def place(self, words: "array[int]", spare: int = 0) -> int:
        address, at = self.top, self.top - self.start
        self.top += 8 * (len(words) + spare)
        if self.top >= self.end:
            raise Doubted(too_narrow=False)
        piece = words.tobytes()
        self.memory.bytes[at : at + len(piece)] = piece
        self._pieces.append((at, piece))
        return address

    def clear(self) -> None:
        self.top, self._pieces = self.start, []

    def place_state(self, unit: ProblemUnit, state: State, levels: int) -> int:
        """Its lists, or the path, get room to grow by an item for each of `levels`."""
        self.clear()
        spare = max(min(levels + 1024, scaled(MOST_SPARE)), self._least_spare)
        image = data.Image(unit.word, self.place, False, min(spare, MAX_LENGTH // 2))
        words = unit.state_words(state, image)
        if unit.is_path_form:  # its items were the last thing to be placed
            self.place(array("Q"), (levels + 1) * layout.words(unit.slot("path").type, unit.word))
        self.origin = self.place(array("Q", words))
        return self.origin

    def restore(self) -> int:
        """Undo whatever a kernel did to the state that was placed last."""
        for at, piece in self._pieces:
            self.memory.bytes[at : at + len(piece)] = piece
        return self.origin
