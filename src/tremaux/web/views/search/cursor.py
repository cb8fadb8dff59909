"""A place in a search tree that can move in any direction."""

import enum
import re
from collections.abc import Sequence

from tremaux.errors import InputError
from tremaux.problem import Path, State
from tremaux.search.hooks import Hooks
from tremaux.search.replay import Frame

Trail = tuple[int, ...]
"""A path as indices among the candidates. Trails sort in depth-first order."""

DEEPEST = 2000


def trail_of(text: str) -> Trail:
    if not re.fullmatch(rf"([0-9]{{1,19}}(\.[0-9]{{1,19}}){{0,{DEEPEST - 1}}})?", text):
        raise InputError(f"{text[:40]!r} is not a place in a tree. Write one such as 0.2.1")
    return tuple(map(int, text.split("."))) if text else ()


def written(trail: Trail) -> str:
    return ".".join(map(str, trail))


class Verdict(enum.Enum):
    REJECTED = enum.auto()
    PARTIAL = enum.auto()
    SOLUTION = enum.auto()


class Cursor:
    """A frame for each state from the root down to here. It starts at the root.

    A node at which a hook raises is a leaf with a `fault` and no state.
    """

    def __init__(self, hooks: Hooks) -> None:
        self.hooks = hooks
        self.frames: list[Frame] = []
        self._restart()

    def visit(self, state: State) -> Verdict:
        """Judge `state`, and push its frame."""
        hooks = self.hooks
        if hooks.reject and hooks.verdict("reject", hooks.reject, state):
            verdict, goes_on = Verdict.REJECTED, False
        elif hooks.verdict("is_solution", hooks.is_solution, state):
            verdict, goes_on = Verdict.SOLUTION, hooks.extend_solutions
        else:
            verdict, goes_on = Verdict.PARTIAL, True
        choices = hooks.candidates(state) if goes_on else ()
        self.frames.append(Frame(state, choices, 0, len(choices)))
        return verdict

    @property
    def state(self) -> State:
        return self.frames[-1].state

    @property
    def depth(self) -> int:
        return len(self.frames) - 1

    def path(self) -> Path:
        return tuple([frame.choice for frame in self.frames[:-1]])

    def trail(self) -> Trail:
        return tuple([frame.next - 1 for frame in self.frames[:-1]])

    def _restart(self) -> None:
        self.frames.clear()
        self.fault: Exception | None = None
        self.verdicts = [self.visit(self.hooks.root())]

    @property
    def verdict(self) -> Verdict:
        return self.verdicts[-1]

    @property
    def kind(self) -> str:
        if self.fault:
            return "raised"
        is_dead = self.verdict is Verdict.PARTIAL and not self.width
        return "dead" if is_dead else self.verdict.name.lower()

    @property
    def width(self) -> int:
        """How many children the node has."""
        return self.frames[-1].end

    def down(self, index: int) -> None:
        frame = self.frames[-1]
        if index >= frame.end:
            raise InputError("the tree has no such node")
        if len(self.frames) > DEEPEST:
            raise InputError(f"the page follows a search to a depth of {DEEPEST:,}, and no further")
        frame.next = index + 1
        try:
            verdict = self.visit(self.hooks.step(frame.state, frame.choices[index]))
        except Exception as error:
            self.fault, verdict = error, Verdict.REJECTED
            self.frames.append(Frame(None, (), 0, 0))
        self.verdicts.append(verdict)

    def up(self) -> int:
        """Retreat, and return the index of the child that was left."""
        if self.fault:  # the hook may have left a state half changed
            *above, index = self.trail()
            self._restart()
            self.go(above)
            return index
        self.frames.pop()
        self.verdicts.pop()
        parent = self.frames[-1]
        if self.hooks.undo:
            self.hooks.undo(parent.state, parent.choice)
        return parent.next - 1

    def go(self, trail: Sequence[int]) -> None:
        """O(depth), with no step above the common ancestor."""
        here, shared = self.trail(), 0
        while shared < min(len(here), len(trail)) and here[shared] == trail[shared]:
            shared += 1
        for _ in here[shared:]:
            self.up()
        for index in trail[shared:]:
            self.down(index)

    def can_advance(self, top: int = 0) -> bool:
        """Whether a later node lies under the ancestor at depth `top`."""
        frames = self.frames
        levels = range(len(frames) - 2, top - 1, -1)
        return frames[-1].end > 0 or any(frames[k].next < frames[k].end for k in levels)

    def advance(self, top: int = 0) -> bool:
        """Go to the next node in depth-first order, if there is one."""
        if not self.can_advance(top):
            return False
        index = 0
        while index == self.width:
            index = self.up() + 1
        self.down(index)
        return True

    def back(self) -> bool:
        """Go to the node before, if there is one."""
        if not self.depth:
            return False
        if index := self.up():
            self.down(index - 1)
            while self.width:
                self.down(self.width - 1)
        return True
