"""Exactly how many nodes and solutions a search has passed.

A walk counts as it goes, and the count is noted at the node where it stops. After a jump, the
count is made up by a walk from the nearest noted node before.
"""

import time

from tremaux.web.views.search.cursor import DEEPEST, Cursor, Trail
from tremaux.web.views.search.sizes import Size

MOST_NOTES = 500
FARTHEST = 200_000
"""Past so many nodes, the count after a jump stays an estimate."""


class Odometer:
    """The count at a node includes that node. Every page can share it."""

    def __init__(self) -> None:
        self.notes: dict[Trail, Size] = {}
        self.whole: Size | None = None
        """The count at the last node, once a walk has been there."""

    def read(self, cursor: Cursor) -> Size | None:
        if not cursor.depth:
            return Size(1, int(cursor.is_solution))
        return self.notes.get(cursor.trail())

    def note(self, cursor: Cursor, count: Size) -> None:
        if len(self.notes) >= MOST_NOTES:
            self.notes = dict(list(self.notes.items())[MOST_NOTES // 2 :])
        self.notes[cursor.trail()] = count
        if not cursor.can_advance():
            self.whole = count

    def walk(self, cursor: Cursor, steps: int, seconds: float, to_solution: bool = False) -> bool:
        """Go forward or back, but not past a fault. Returns whether there was time enough."""
        deadline, start = time.monotonic() + seconds, self.read(cursor)
        nodes, solutions, in_time = 0, 0, True
        move, is_solution = cursor.advance if steps > 0 else cursor.back, cursor.is_solution
        while nodes < abs(steps) and in_time and move():
            was_solution, is_solution = is_solution, cursor.is_solution
            nodes += 1
            solutions += is_solution if steps > 0 else was_solution
            if cursor.fault or cursor.new_fault or (to_solution and is_solution):
                break
            in_time = time.monotonic() < deadline
        if steps < 0:
            nodes, solutions = -nodes, -solutions
        if start:
            self.note(cursor, Size(start.nodes + nodes, start.solutions + solutions))
        return in_time

    def catch_up(self, cursor: Cursor, goal: Trail, seconds: float) -> bool:
        """Count on towards `goal`. Returns whether it is worth going on later."""
        deadline = time.monotonic() + seconds
        cursor.go(max((trail for trail in list(self.notes) if trail <= goal), default=()))
        nodes, solutions, _ = self.read(cursor) or Size(FARTHEST, 0)
        while cursor.trail() < goal and time.monotonic() < deadline:
            if nodes >= FARTHEST or cursor.depth == DEEPEST or not cursor.advance():
                return False
            nodes, solutions = nodes + 1, solutions + cursor.is_solution
        self.note(cursor, Size(nodes, solutions))
        return cursor.trail() < goal
