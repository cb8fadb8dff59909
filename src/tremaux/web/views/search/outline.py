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
"""Counted in the indices of their trails."""


class Outline:
    """Sizes are measured for `seconds`. Unless `is_patient`, one that is cut short is dropped."""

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
        self.deadline = time.monotonic() + seconds

    def tree(self) -> Answer:
        return {"top": written(self.top), "above": len(self.top), "root": self._node(self.top)}

    def progress(self) -> Answer | None:
        """How far the search has come, once the sizes are known."""
        whole = self._size(())
        if whole is None:
            return None
        told: Answer = {"nodes": brief(whole.nodes, whole.doubt)}
        if whole.solutions or whole.doubt is Doubt.NONE:
            told["solutions"] = brief(whole.solutions, whole.doubt)
        if not self.top:
            behind = [self._children(trail[:-1], trail[-1]) for trail in self.path[1:]]
            done = total([*filter(None, behind), *map(self._itself, self.path)])
            told["seen"] = brief(done.nodes, done.doubt)
            told["found"] = brief(done.solutions, done.doubt)
            told["share"] = done.nodes / whole.nodes
        return told

    @property
    def is_complete(self) -> bool:
        return None not in self.sizes.values()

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
        node: Answer = {"label": fact.label, "kind": fact.kind, "when": when, "width": fact.width}
        if self._is_open(trail):
            page = self._page(trail)
            node["first"] = str(page.start)
            node["before"] = page.start and f"{page.start:,}"
            node["after"] = page.stop < fact.width and f"{fact.width - page.stop:,}"
            node["children"] = [self._node((*trail, index)) for index in page]
        if size := self._size(trail):
            node["size"], node["bulk"] = brief(size.nodes, size.doubt), math.log10(size.nodes)
        return node

    def _size(self, trail: Trail) -> Size | None:
        if trail not in self.sizes:
            self.sizes[trail] = self._find_size(trail)
        return self.sizes[trail]

    def _find_size(self, trail: Trail) -> Size | None:
        fact = self.fact(trail)
        if not fact.width:
            return self._itself(trail)
        if self._is_open(trail):  # a sum, so that the numbers on the page agree
            below = self._children(trail, fact.width)
            return below and total([self._itself(trail), below])
        if fact.size is None and (now := time.monotonic()) < self.deadline:
            deadline = now + self.seconds if self.is_patient else self.deadline
            size = measure(self.cursor, trail, deadline)
            if self.is_patient or size.doubt is Doubt.NONE or time.monotonic() < deadline:
                fact.size = size
        return fact.size

    def _children(self, trail: Trail, count: int) -> Size | None:
        """The size of the first `count` children. Those that do not show are like those that do."""
        page = self._page(trail)
        sizes = [size for index in page if (size := self._size((*trail, index)))]
        if len(sizes) < len(page):
            return None
        shown = sizes[: count - page.start]
        if len(shown) == count:
            return total(shown)
        return total([*shown, total(sizes).times(count - len(shown), len(sizes))])

    def _itself(self, trail: Trail) -> Size:
        return lone(self.fact(trail).kind)
