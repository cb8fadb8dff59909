"""A place in a search tree that can move in any direction."""

import enum
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from tremaux.errors import InputError, ProblemError
from tremaux.problem import Choice, Path, State
from tremaux.search.hooks import Hooks
from tremaux.search.replay import Frame
from tremaux.web.faults import FAULTS, Overdue, described

Trail = tuple[int, ...]
"""A path as indices among the candidates. Trails sort in depth-first order."""

DEEPEST = 2000
MOST_DRAWN = 5_000_000
"""From one iterator. `itertools.count()` runs no Python, so the time limit could not stop it."""
_SOUND = None, True


class _Endless(ProblemError):
    pass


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


@dataclass
class Faults:
    """What has gone wrong in one tree, kept because a visit to the node would not show it."""

    of_undo: dict[Trail, str] = field(default_factory=dict)
    """`undo` fails only when the node is left."""
    overdue: dict[Trail, tuple[str, bool]] = field(default_factory=dict)
    """A hook that had to be stopped is not run again. The flag says whether `step` returned."""
    hide_nodes: bool = False
    """Whether a fault has made a leaf of some node."""


class Cursor:
    """A frame for each state from the root down to here. It starts at the root.

    A node at which a hook fails is a leaf with a `fault`. Its state is None if `step` failed.
    A node whose `undo` fails has a `fault` too, but keeps its children.
    """

    def __init__(self, hooks: Hooks, faults: Faults | None = None) -> None:
        self.hooks, self.faults = hooks, faults or Faults()
        self.frames: list[Frame] = []
        self.verdicts: list[Verdict] = []
        self.new_fault: Trail | None = None
        """The first node at which this cursor found that `undo` fails."""
        self.failure: str | None = None
        """The fault that has made a leaf of this node."""
        self._enter()

    def visit(self, state: State) -> Verdict:
        """Judge `state`, and push its frame."""
        hooks = self.hooks
        if hooks.reject and hooks.verdict("reject", hooks.reject, state):
            verdict, goes_on = Verdict.REJECTED, False
        elif hooks.verdict("is_solution", hooks.is_solution, state):
            verdict, goes_on = Verdict.SOLUTION, hooks.extend_solutions
        else:
            verdict, goes_on = Verdict.PARTIAL, True
        choices = self._candidates(state) if goes_on else ()
        self.frames.append(Frame(state, choices, 0, len(choices)))
        return verdict

    def _candidates(self, state: State) -> Sequence[Choice]:
        choices = self.hooks.problem.candidates(state)
        if isinstance(choices, Iterator):
            choices = tuple(islice(choices, MOST_DRAWN + 1))
            if len(choices) > MOST_DRAWN:
                hook = f"{self.hooks.name}.candidates"
                raise _Endless(f"{hook} gave over {MOST_DRAWN:,} choices. Does it go on for ever?")
        return self.hooks.listed(choices)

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

    def _enter(self) -> None:
        """Visit the root, or the child that the last frame has chosen."""
        hooks, frames, overdue = self.hooks, self.frames, self.faults.overdue
        self.failure, has_state = overdue.get(self._entering(), _SOUND) if overdue else _SOUND
        state, depth = None, len(frames)
        try:
            if has_state:
                state = hooks.step(frames[-1].state, frames[-1].choice) if frames else hooks.root()
            if not self.failure:
                self.verdicts.append(self.visit(state))
                return
        except FAULTS as error:
            del frames[depth:], self.verdicts[depth:]
            self.failure = described(error)
            if isinstance(error, Overdue | _Endless):
                overdue[self._entering()] = self.failure, state is not None
        self.faults.hide_nodes = True
        frames.append(Frame(state, (), 0, 0))
        self.verdicts.append(Verdict.REJECTED)

    def _entering(self) -> Trail:
        return tuple([frame.next - 1 for frame in self.frames])

    @property
    def fault(self) -> str | None:
        of_undo = self.faults.of_undo
        return self.failure or (of_undo.get(self.trail()) if of_undo else None)

    @property
    def verdict(self) -> Verdict:
        return self.verdicts[-1]

    @property
    def is_solution(self) -> bool:
        return self.verdicts[-1] is Verdict.SOLUTION

    @property
    def kind(self) -> str:
        if self.failure:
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
        self._enter()

    def up(self) -> int:
        """Retreat, and return the index of the child that was left."""
        self.frames.pop()
        self.verdicts.pop()
        parent = self.frames[-1]
        if self.failure or (self.hooks.undo and not self._undo(parent)):
            # The hook may have left a state half changed, so the path is stepped again.
            here = self.trail()
            self.frames, self.verdicts = [], []
            self._enter()
            self.go(here)
            self.frames[-1].next = parent.next
        return parent.next - 1

    def _undo(self, parent: Frame) -> bool:
        """Returns whether it worked."""
        assert self.hooks.undo
        of_undo = self.faults.of_undo
        if of_undo and self._entering() in of_undo:
            return False
        try:
            self.hooks.undo(parent.state, parent.choice)
        except FAULTS as error:
            of_undo[self._entering()] = described(error)
            self.new_fault = self.new_fault or self._entering()
            return False
        return True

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
        if frames[-1].end:
            return True
        level = len(frames) - 2
        while level >= top and frames[level].next == frames[level].end:
            level -= 1
        return level >= top

    def advance(self, top: int = 0) -> bool:
        """Go to the next node in depth-first order, if there is one."""
        if not self.can_advance(top):
            return False
        index = 0
        while index == self.frames[-1].end:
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
