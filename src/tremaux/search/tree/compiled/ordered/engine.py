"""The ordered walk as an engine. Its tasks are those of the scalar engines."""

import ctypes
from typing import Any

from tremaux.running.job import Slice
from tremaux.search import replay
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.compiled.kernel import Register, Status, Workspace
from tremaux.search.tree.compiled.ordered.kernel import OrderedKernel
from tremaux.search.tree.compiled.ordered.walk import (
    NOWHERE,
    OVERRUN,
    RANKS,
    ROOM,
    RUN,
    Level,
    Walk,
)
from tremaux.search.tree.compiled.vector import TOO_DEEP, LaneEngine
from tremaux.search.tree.engine import Doubted, Outcome

TRIP = 2**16  # nodes for a scout: enough to fill its lanes, and little to walk again
LEAST_ROOM = 16
ROUNDS = 256  # in a slice, at least, so that little has been made in advance when it ends


class OrderedEngine(LaneEngine):
    kernel: OrderedKernel

    def sizes(self) -> dict[str, int]:
        return {**super().sizes(), "walk": ctypes.sizeof(Walk) // 8}

    def hurry(self) -> None:
        for space in self.busy.copy():
            Walk.from_buffer(space.memory["walk"].bytes).until = 0

    def load(self, task: Subtrees, space: Workspace) -> None:
        out = Walk.from_buffer(space.memory["walk"].bytes)
        paused, space.paused = space.paused, None
        if paused is not task:
            self._load_frames(task, space)
            out.deepest, out.waiting = task.height - 1, 0
            # If only its end has been cut off, the guesses still hold.
            if not (isinstance(paused, Subtrees) and paused.nexts == task.nexts):
                out.sized = out.rested = 0
        fuel, out.nodes, out.is_full = space[Register.FUEL], 0, 0
        out.until, out.trip = out.clock + fuel, min(fuel // OVERRUN, TRIP)
        out.room = min(max(fuel // ROUNDS, LEAST_ROOM), ROOM)
        out.limit = self.set_registers(space, task.depth)
        space[Register.ORIGIN] = space.memory["walk"].address

    def _load_frames(self, task: Subtrees, space: Workspace) -> None:
        """Each becomes a level of one row."""
        self.require_room(task)
        stack, link = space.memory["stack"].bytes, 0
        for depth, frame in enumerate(replay.undone_frames(self.hooks, task)):
            if frame.end >= RANKS:
                raise Doubted(False, f"a state has {RANKS:,} candidates or more")
            row = list(self.row(frame.state, frame.choices[: frame.end]))
            row[self.kernel.format.columns - 1] += bytes(RUN * self.bits // 8)
            self.put_columns(space, depth, row)
            level = Level.from_buffer(stack, depth * self.kernel.level_bytes)
            level.rows, level.found, level.told, level.way = 1, 0, 0, NOWHERE
            level.children = 0  # so that its `size` is not taken from a part of it
            level.next = frame.next if frame.next < frame.end else RANKS
            level.links[0], link = link, frame.next - 1

    def unload(self, task: Subtrees, space: Workspace, status: Status, result: Any) -> Outcome:
        if status == Status.DONE:
            return Slice(result, [], space[Register.NODES])
        space.paused = rest = space.rest_of(task)
        out = Walk.from_buffer(space.memory["walk"].bytes)
        if rest == task and out.deepest + 1 >= out.limit:  # else a scout has used up the slice
            raise Doubted(False, TOO_DEEP)
        rest = self.fold.without_lead(self.hooks, rest, result)
        return Slice(result, [rest], space[Register.NODES])
