"""The part of a tree that is worth drawing around the node where the search stands.

That is the path, the siblings of its nodes, the last subtrees that were searched, and whatever the
user has unfolded. Each other subtree is folded into one node with a size.
"""

import math
import time
from collections.abc import Set

from tremaux.web.query import Answer
from tremaux.web.views.search.cursor import DEEPEST, Cursor, Trail, written
from tremaux.web.views.search.exhibits import Exhibit, Fact
from tremaux.web.views.search.sizes import Doubt, Size, brief, lone, measure, total

LEVELS = 40
PAGE = 16
"""The most children of one node that show at a time."""
RECENT = 44
"""How many of the nodes behind the search stay unfolded."""
MOST_FACTS = 2_000_000
"""The limit on what is remembered about nodes, as the total length of their trails."""


class Outline:
    """The nodes to draw, with the sizes of their subtrees.

    Measuring stops after `seconds`. A size that was cut short is kept only if `is_patient`.
    """

    def __init__(
        self, exhibit: Exhibit, cursor: Cursor, opened: Set[Trail], seconds: float, is_patient: bool
    ) -> None:
        self.exhibit, self.cursor, self.at = exhibit, cursor, cursor.trail()
        self.seconds, self.is_patient = seconds, is_patient
        if len(exhibit.facts) * (len(self.at) + LEVELS) > MOST_FACTS:
            exhibit.facts = {}
        self.facts = exhibit.facts
        self.top = self.at[: max(len(self.at) - LEVELS, 0)]
        self.path = [self.at[:depth] for depth in range(len(self.top), len(self.at) + 1)]
        self.unfolded = {*self.path, *opened, *self._recent()}
        self.sizes: dict[Trail, Size | None] = {}
        if exhibit.odometer.whole and not exhibit.faults.hide_nodes:
            self.sizes[()] = exhibit.odometer.whole
        self.is_complete = True
        """Whether there was time for every size that was wanted."""
        self.deadline = time.monotonic() + seconds

    def tree(self) -> Answer:
        return {"top": written(self.top), "above": len(self.top), "root": self._node(self.top)}

    def behind(self) -> Size | None:
        """The nodes up to and including this one."""
        if self.top:
            return None
        elder = [self._children(trail[:-1], range(trail[-1])) for trail in self.path[1:]]
        return _total([*elder, *map(self._itself, self.path)])

    def ahead(self) -> Size | None:
        """The nodes after this one."""
        if self.top:
            return None
        firsts = [*(index + 1 for index in self.at), 0]
        return _total(
            [
                self._children(trail, range(first, self.fact(trail).width))
                for trail, first in zip(self.path, firsts, strict=True)
            ]
        )

    def kind(self, trail: Trail) -> str:
        return "raised" if trail in self.exhibit.faults.of_undo else self.fact(trail).kind

    def fact(self, trail: Trail) -> Fact:
        if trail not in self.facts:
            cursor = self.cursor
            cursor.go(trail)
            label = self.exhibit.label(cursor.path()[-1]) if trail else ""
            self.facts[trail] = Fact(label, cursor.kind, cursor.width)
        return self.facts[trail]

    def _recent(self) -> list[Trail]:
        """The nodes of the last whole subtrees that the search has left."""
        kept: list[Trail] = []
        for trail in reversed(self.path[1:]):
            for index in reversed(range(self._page(trail[:-1]).start, trail[-1])):
                subtree = [(*trail[:-1], index)]
                for node in subtree:
                    width = self.fact(node).width
                    if len(kept) + len(subtree) + width > RECENT or len(node) == DEEPEST:
                        return kept
                    subtree += [(*node, child) for child in range(width)]
                kept += subtree
        return kept

    def _page(self, trail: Trail) -> range:
        """The indices of the children that show."""
        is_above = len(trail) < len(self.at) and self.at[: len(trail)] == trail
        first = self.at[len(trail)] // PAGE * PAGE if is_above else 0
        return range(first, min(first + PAGE, self.fact(trail).width))

    def _is_open(self, trail: Trail) -> bool:
        levels = range(len(self.top), min(len(self.top) + 3 * LEVELS, DEEPEST))
        return trail in self.unfolded and len(trail) in levels and self.fact(trail).width > 0

    def _node(self, trail: Trail) -> Answer:
        fact = self.fact(trail)
        when = "ahead" if trail > self.at else "path" if trail in self.path else "behind"
        node: Answer = {"label": fact.label, "when": when, "width": fact.width}
        if self._is_open(trail):
            page = self._page(trail)
            node["first"] = str(page.start)
            node["before"] = page.start and f"{page.start:,}"
            node["after"] = page.stop < fact.width and f"{fact.width - page.stop:,}"
            node["children"] = [self._node((*trail, index)) for index in page]
        if size := self.size(trail):
            node["size"], node["bulk"] = brief(size.nodes, size.doubt), math.log10(size.nodes)
        node["kind"] = self.kind(trail)  # last, since measuring may find that `undo` fails
        return node

    def size(self, trail: Trail) -> Size | None:
        if trail not in self.sizes:
            below = self._children(trail, range(self.fact(trail).width))
            self.sizes[trail] = below and total([self._itself(trail), below])
        return self.sizes[trail]

    def _children(self, trail: Trail, indices: range) -> Size | None:
        """Those that show are added up, so that the numbers on the page agree."""
        if not indices or not self._is_open(trail):
            return self._measured(trail, indices)
        page = self._page(trail)
        before = range(indices.start, min(page.start, indices.stop))
        after = range(max(page.stop, indices.start), indices.stop)
        shown = [self.size((*trail, index)) for index in page if index in indices]
        return _total([self._measured(trail, before), *shown, self._measured(trail, after)])

    def _measured(self, trail: Trail, indices: range) -> Size | None:
        if not indices:
            return Size(0, 0)
        if len(trail) == DEEPEST:
            return Size(0, 0, Doubt.CUT_SHORT)
        known = self.fact(trail).sizes
        if indices not in known and (now := time.monotonic()) < self.deadline:
            deadline = now + self.seconds if self.is_patient else self.deadline
            size = measure(self.cursor, trail, indices, deadline)
            if self.is_patient or size.doubt is Doubt.NONE or time.monotonic() < deadline:
                known[indices] = size
        self.is_complete &= indices in known
        return known.get(indices)

    def _itself(self, trail: Trail) -> Size:
        return lone(self.fact(trail).kind)


def _total(sizes: list[Size | None]) -> Size | None:
    return None if None in sizes else total(filter(None, sizes))
