"""A*: always expand the state of least estimate. Without a heuristic it is Dijkstra's algorithm.

A *node* is one way to a state. A cheaper way makes a new node, even if the old one has been
expanded, so the heuristic need not be consistent. Among equal estimates the newest nodes go first,
a few at a time, so that the compiled search can overlap their cache misses.
"""

import heapq
import reprlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from tremaux.errors import DepthError, MemoryLimit, ProblemError
from tremaux.problem import State
from tremaux.search import replay
from tremaux.search.cheapest import astar_kernel, marks
from tremaux.search.cheapest.astar_kernel import AT_A_TIME
from tremaux.search.cheapest.costs import ROUNDING, Bounds, Child, Mark
from tremaux.search.states import expanding
from tremaux.search.states.graph import Steps


class AStar(ABC):
    """It can be run in stages. Between them, `bounds` may learn of a solution from elsewhere."""

    def __init__(self, bounds: Bounds) -> None:
        self.bounds, self.costs, self.hooks = bounds, bounds.costs, bounds.costs.hooks
        self.is_over = False
        self.expanded = self.generated = self.added = 0
        """How many nodes it has expanded, how many children it has looked up, and how many kept."""
        self._next_check = 1024

    @abstractmethod
    def run(self, budget: float) -> Steps:
        """Go on until it `is_over`, or has generated so many children."""

    @abstractmethod
    def newest_trail(self) -> list[int]:
        """That of the node that was expanded last."""

    def check_depth(self, keys: int) -> None:
        """Now and then."""
        if self.expanded >= self._next_check:
            self._next_check = 2 * self.expanded
            if len(newest := self.newest_trail()) > self.hooks.max_depth:
                raise DepthError.at(self.hooks.max_depth)
            if len(newest) > keys + 1 and self._has_gained(newest):
                state = reprlib.repr(replay.state_at(self.hooks, newest))
                raise ProblemError(
                    f"in {self.hooks.name}, a cycle on the way to {state} has a negative cost, so "
                    "no path is the cheapest."
                )

    def _has_gained(self, trail: list[int]) -> bool:
        """For a trail that comes back to some key. With resources, it may only have saved those.

        Each visit to a key is compared with an earlier one, which moves on ever more seldom.
        """
        if not self.costs.has_resources:
            return True
        costs, state, cost, largest = self.costs, self.hooks.root(), 0, 0
        anchors: dict[Any, tuple[Mark, int]] = {}
        for index in trail:
            child = next(each for each in costs.children(state, cost) if each.index == index)
            state, cost, mark = child.state, child.cost, costs.mark(child)
            before, visits = anchors.get(key := costs.key(state), (mark, 0))
            largest = max(largest, abs(cost))
            rounding = ROUNDING * largest * visits if type(cost) is float else 0
            if before.cost - cost > rounding and mark.dominates(before):
                return True
            anchors[key] = before if visits & visits - 1 else mark, visits + 1
        return False


@dataclass(slots=True, eq=False)
class Node:
    state: State
    mark: Mark
    parent: "Node | None"
    index: int
    is_open: bool = True

    def trail(self) -> list[int]:
        node, trail = self, []
        while node.parent:
            trail.append(node.index)
            node = node.parent
        return trail[::-1]


class PythonAStar(AStar):
    def __init__(self, bounds: Bounds) -> None:
        super().__init__(bounds)
        self._queue: list[tuple[Any, int, Node]] = []
        self._useful: dict[Any, list[Node]] = {}
        """For each key, the nodes that no other dominates."""
        self._root = self._newest = Node(self.hooks.root(), Mark(0, ()), None, 0)
        self._root_key = self.costs.key(self._root.state)
        self._batch, self._has_been_negative = [self._newest], False
        self._largest = 0
        """The greatest size of a cost that was expanded, by which rounding is judged."""

    def run(self, budget: float) -> Steps:
        bounds = self.bounds
        while self.generated < budget:
            batch, self._batch = self._batch or self._cheapest_few(), []
            if not batch:
                self.is_over = True
                return
            children = []
            for node in batch:
                self._largest = max(self._largest, abs(node.mark.cost))
                for child in self.costs.children(node.state, node.mark.cost):
                    self._has_been_negative |= child.step_cost < 0
                    if child.is_solution and not bounds.is_hopeless(child.cost):
                        bounds.offer([*node.trail(), child.index])
                    if child.estimate is not None and not bounds.is_hopeless(child.estimate):
                        children.append((node, child))
            for parent, child in reversed(children):  # so that the first candidate is the newest
                self._add(parent, child)
            self.expanded, self.generated = (
                self.expanded + len(batch),
                self.generated + len(children),
            )
            self._newest = batch[-1]
            self.check_depth(len(self._useful))
            yield len(batch)

    def newest_trail(self) -> list[int]:
        return self._newest.trail()

    def _cheapest_few(self) -> list[Node]:
        queue, batch, least = self._queue, list[Node](), None
        while queue and len(batch) < AT_A_TIME and (not batch or queue[0][0] == least):
            if self.bounds.is_hopeless(queue[0][0]):
                break
            least, _, node = heapq.heappop(queue)
            if node.is_open:
                node.is_open = False
                batch.append(node)
        if batch:
            self.bounds.raise_to(least)
        return batch

    def _add(self, parent: Node, child: Child) -> None:
        mark, key = self.costs.mark(child), self.costs.key(child.state)
        rivals = self._useful.setdefault(key, [])
        for rival in rivals:
            if rival.mark.dominates(mark):
                return
        if self._has_been_negative and type(mark.cost) is float:
            above = [self._root] * (key == self._root_key and not mark.resources)
            above += [rival for rival in rivals if not rival.is_open]
            if any(self._gains_only_by_rounding(mark, rival.mark) for rival in above):
                return
        for rival in rivals.copy():
            if mark.dominates(rival.mark):
                rival.is_open = False
                rivals.remove(rival)
        rivals.append(node := Node(child.state, mark, parent, child.index))
        self.added += 1
        heapq.heappush(self._queue, (child.estimate, -self.added, node))

    def _gains_only_by_rounding(self, mark: Mark, rival: Mark) -> bool:
        """A cycle that costs nothing may seem to gain. So that is no reason to reopen a state."""
        is_close = 0 < rival.cost - mark.cost <= ROUNDING * self._largest
        return is_close and rival.dominates(Mark(rival.cost, mark.resources))


class CompiledAStar(AStar):
    """Raises `Doubted`, and `MemoryLimit`."""

    def __init__(self, bounds: Bounds, kernel: Any, binding: Any, max_memory: int) -> None:
        from tremaux.search.states.workspace import TableMemory, Workspace

        super().__init__(bounds)
        self.kernel, self.max_memory = kernel, min(max_memory, 8 * astar_kernel.MOST_WORDS)
        self.table = TableMemory(self.max_memory, astar_kernel.PAYLOAD)
        self.space = Workspace(kernel, binding, self.hooks.max_depth, self.max_memory // 8 + 2**22)
        self.terms = marks.Terms.from_buffer(self.space.output.bytes)
        self.space.stage(self.hooks.root())

    def run(self, budget: float) -> Steps:
        work, terms, bounds = self.space.work, self.terms, self.bounds
        terms.budget = int(min(budget, 2**62))
        marks.set_limit(terms, marks.limit_of(bounds, self.kernel))
        while not self.is_over and (terms.generated < terms.budget or work.staged):
            status = self.space.call(self.table, expanding.SEARCH)
            piles = work.kept.size + work.sources.size + work.frames.size
            is_full = status == expanding.GROW and not self.table.make_room(work)
            if work.has_news:
                work.has_news = 0
                bounds.offer([*self._trail(terms.best_parent), terms.best_index])
            if is_full or self.table.size + 8 * piles > self.max_memory:
                raise MemoryLimit.at(self.max_memory, self.table.fields.states)
            self.is_over = status == expanding.DONE
            self.expanded, self.generated, self.added = terms.expanded, terms.generated, terms.added
            if work.frames.size and not work.staged:
                bounds.raise_to(marks.number_at(self.space.piles["frames"].words, 2, self.kernel))
            self.check_depth(self.table.fields.states)
            yield work.explored

    def newest_trail(self) -> list[int]:
        return self._trail(self.space.work.source)

    def _trail(self, node: int) -> list[int]:
        halves, trail = self.space.piles["kept"].bytes.cast("i"), []
        while node > astar_kernel.ROOT:
            trail.append(halves[2 * node + 1] >> 1)
            node = halves[2 * node]
        return trail[::-1]
