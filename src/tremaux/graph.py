"""Searches of a graph that is given by a function: `neighbors(node)` returns an iterable.

Nodes are anything hashable. Cycles are allowed, and nothing here recurses. In the costs, V and E
are the nodes and edges that are reached.

>>> roads = {"a": "bc", "b": "d", "c": "d", "d": "a", "e": ""}
>>> "".join(dfs("a", roads.get)), "".join(bfs("a", roads.get))
('abdc', 'abcd')
>>> shortest_path("b", roads.get, lambda town: town == "c")
['b', 'd', 'a', 'c']
>>> components(roads, roads.get)
[['a', 'b', 'c', 'd'], ['e']]
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any, Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)
Neighbors = Callable[[Node], Iterable[Node]]


def dfs(start: Node, neighbors: Neighbors[Node]) -> Iterator[Node]:
    """Each node once, lazily, in the order of the recursive depth-first search. O(V + E)."""
    seen = {start}
    yield start
    stack = [iter(neighbors(start))]
    while stack:
        for node in stack[-1]:
            if node not in seen:
                seen.add(node)
                yield node
                stack.append(iter(neighbors(node)))
                break
        else:
            stack.pop()


def bfs(start: Node, neighbors: Neighbors[Node]) -> Iterator[Node]:
    """Each node once, lazily, the nearest first. O(V + E)."""
    return _discover(start, neighbors, {})


def shortest_path(
    start: Node, neighbors: Neighbors[Node], is_goal: Callable[[Node], bool]
) -> list[Node] | None:
    """The nodes from `start` to the nearest goal, both included, or None. O(V + E)."""
    parents: dict[Node, Node] = {}
    for node in _discover(start, neighbors, parents):
        if is_goal(node):
            path = [node]
            while path[-1] is not start:
                path.append(parents[path[-1]])
            return path[::-1]
    return None


def cheapest_path(
    start: Node,
    neighbors: Callable[[Node], Iterable[tuple[Node, float]] | Mapping[Node, float]],
    is_goal: Callable[[Node], bool],
    heuristic: Callable[[Node], float] | None = None,
) -> list[Node] | None:
    """The nodes of a cheapest way from `start` to a goal, both included, or None. O(E log E).

    `neighbors` gives pairs of a node and the cost of the edge to it, or a dict of those. A cost
    that is negative or NaN is a `ValueError`. `heuristic` is at most the cost from a node to a
    goal.

    >>> roads = {"a": {"b": 1, "c": 5}, "b": {"c": 1}, "c": {}}
    >>> cheapest_path("a", roads.get, lambda town: town == "c")
    ['a', 'b', 'c']
    """

    def guess(node: Node) -> float:
        if (least := _plain(heuristic(node)) if heuristic else 0) != least:
            raise ValueError(f"the heuristic of {node!r} is nan")
        return max(least, 0)

    costs: dict[Node, float] = {start: 0}
    parents: dict[Node, Node] = {}
    queue: list[tuple[float, int, float, Node]] = [(0, 0, 0, start)]
    newest_first = count(0, -1)  # which also keeps nodes from being compared
    while queue:
        *_, cost, node = heappop(queue)
        if cost > costs[node]:
            continue
        if is_goal(node):
            path = [node]
            while path[-1] in parents:
                path.append(parents[path[-1]])
            for earlier in path if heuristic else ():
                if costs[earlier] + guess(earlier) > cost * (1 + 1e-9):
                    raise ValueError(f"the heuristic of {earlier!r} is above its cost to the goal")
            return path[::-1]
        edges = neighbors(node)
        for other, step in edges.items() if isinstance(edges, Mapping) else edges:
            if not step >= 0:
                raise ValueError(f"the edge from {node!r} to {other!r} costs {step}, not 0 or more")
            if (total := cost + _plain(step)) < costs.get(other, inf):
                costs[other], parents[other] = total, node
                heappush(queue, (total + guess(other), next(newest_first), total, other))
    return None


def _plain(number: Any) -> Any:
    """NumPy's numbers as Python's, which do not overflow."""
    return number.item() if hasattr(number, "item") else number


def _discover(start: Node, neighbors: Neighbors[Node], parents: dict[Node, Node]) -> Iterator[Node]:
    parents[start] = start
    yield start
    queue = deque([start])
    while queue:
        parent = queue.popleft()
        for node in neighbors(parent):
            if node not in parents:
                parents[node] = parent
                yield node
                queue.append(node)


def components(nodes: Iterable[Node], neighbors: Neighbors[Node]) -> list[list[Node]]:
    """The groups that edges connect, whichever way they point. Nearly O(V + E).

    Groups and their members are in the order of `nodes`. Any other node that is reached follows.
    """
    # Flooding is cheaper than a union for each edge. Only one-way edges make two floods meet.
    flood_of, floods = dict.fromkeys(nodes, 0), DisjointSet[int]()
    for flood, source in enumerate(list(flood_of), 1):
        if flood_of[source]:
            continue
        flood_of[source], reached = flood, [source]
        for node in reached:
            for other in neighbors(node):
                if not (met := flood_of.get(other)):
                    flood_of[other] = flood
                    reached.append(other)
                elif met != flood:
                    floods.union(flood, met)
    leaders, members = {flood: floods.find(flood) for flood in floods}, defaultdict(list)
    for node, flood in flood_of.items():
        members[leaders.get(flood, flood)].append(node)
    return list(members.values())


def strong_components(nodes: Iterable[Node], neighbors: Neighbors[Node]) -> list[list[Node]]:
    """The largest groups in which every node reaches every other. O(V + E).

    Each group comes before all those that lead to it, so the first has no way out.
    """
    found: list[list[Node]] = []
    place: dict[Node, int | None] = {}  # where a node is in `unassigned`, or None once it has left
    unassigned: list[Node] = []
    starts: list[int] = []  # where each group that may still merge with another begins
    stack: list[tuple[int, Iterator[Node]]] = [(-1, iter(nodes))]
    while stack:
        here, untried = stack[-1]
        for node in untried:
            if node not in place:
                place[node] = len(unassigned)
                starts.append(len(unassigned))
                stack.append((len(unassigned), iter(neighbors(node))))
                unassigned.append(node)
                break
            while (earlier := place[node]) is not None and starts[-1] > earlier:
                starts.pop()
        else:
            stack.pop()
            if starts and starts[-1] == here:
                found.append(unassigned[starts.pop() :])
                del unassigned[here:]
                place.update(dict.fromkeys(found[-1]))
    return found


class DisjointSet(Generic[Node]):
    """Groups that can be merged, in nearly O(1) for each operation. A new node starts alone.

    >>> friends = DisjointSet("abcd")
    >>> friends.union("a", "c"), friends.union("c", "a"), friends.connected("a", "b")
    (True, False, False)
    >>> friends.groups()
    [['a', 'c'], ['b'], ['d']]
    """

    def __init__(self, nodes: Iterable[Node] = ()) -> None:
        self._parents = {node: node for node in nodes}
        self._sizes: dict[Node, int] = {}

    def add(self, node: Node) -> None:
        self._parents.setdefault(node, node)

    def find(self, node: Node) -> Node:
        """The node that stands for the group of `node`."""
        parents = self._parents
        node = parents.setdefault(node, node)
        while (parent := parents[node]) is not node:
            parents[node] = node = parents[parent]  # halve the path on the way
        return node

    def union(self, a: Node, b: Node) -> bool:
        """Merge the groups of `a` and `b`. Returns whether they were apart."""
        small, large = self.find(a), self.find(b)
        if small is large:
            return False
        sizes = self._sizes
        if sizes.get(small, 1) > sizes.get(large, 1):
            small, large = large, small
        sizes[large] = sizes.get(large, 1) + sizes.pop(small, 1)
        self._parents[small] = large
        return True

    def connected(self, a: Node, b: Node) -> bool:
        return self.find(a) is self.find(b)

    def size(self, node: Node) -> int:
        """How many nodes the group of `node` has."""
        return self._sizes.get(self.find(node), 1)

    def groups(self) -> list[list[Node]]:
        members: dict[Node, list[Node]] = {}
        for node in self._parents:
            members.setdefault(self.find(node), []).append(node)
        return list(members.values())

    def __contains__(self, node: object) -> bool:
        return node in self._parents

    def __iter__(self) -> Iterator[Node]:
        return iter(self._parents)

    def __len__(self) -> int:
        """The number of nodes."""
        return len(self._parents)
