import itertools
import random

import pytest

from tremaux import graph


def random_graph(seed):
    chance = random.Random(seed)
    size = chance.randint(1, 14)
    return {
        (a, None): [(b, None) for b in chance.choices(range(size), k=chance.randint(0, 2))]
        for a in range(size)
    }


def distances(edges):
    """By Floyd and Warshall."""
    far = {(a, b): 0 if a == b else 1 if b in edges[a] else 99 for a in edges for b in edges}
    for via, a, b in itertools.product(edges, repeat=3):
        far[a, b] = min(far[a, b], far[a, via] + far[via, b])
    return far


@pytest.mark.parametrize("seed", range(60))
def test_against_definitions(seed):
    edges, start = random_graph(seed), (0, None)
    far, order = distances(edges), []

    def visit(node):
        order.append(node)
        for other in edges[node]:
            if other not in order:
                visit(other)

    visit(start)
    assert list(graph.dfs(start, edges.get)) == order
    nearest = list(graph.bfs(start, edges.get))
    assert [far[start, node] for node in nearest] == sorted(far[start, node] for node in order)
    for goal in edges:
        path = graph.shortest_path(start, edges.get, goal.__eq__)
        assert (len(path) - 1 if path else 99) == far[start, goal]
        assert all(b in edges[a] for a, b in itertools.pairwise(path or []))

    def groups(far):
        return {frozenset(b for b in edges if far[a, b] + far[b, a] < 99) for a in edges}

    both_ways = {a: edges[a] + [b for b in edges if a in edges[b]] for a in edges}
    for function, expected in [
        (graph.strong_components, groups(far)),
        (graph.components, groups(distances(both_ways))),
    ]:
        found = function(edges, edges.get)
        assert set(map(frozenset, found)) == expected
        assert sum(map(len, found)) == len(edges)


@pytest.mark.parametrize("seed", range(20))
def test_disjoint_sets_are_the_components_in_the_same_order(seed):
    edges = random_graph(seed)
    sets = graph.DisjointSet(edges)
    merges = sum(sets.union(a, b) for a in edges for b in edges[a])
    groups = graph.components(edges, edges.get)
    assert (sets.groups(), merges) == (groups, len(edges) - len(groups))
    for group, a, b in ((g, a, b) for g in groups for a in g for b in edges):
        assert (sets.size(a), sets.connected(a, b)) == (len(group), b in group)


def test_depth_needs_no_call_stack():
    def onward(n):
        return [n + 1] if n < 50_000 else [0]

    assert sum(1 for _ in graph.dfs(0, onward)) == 50_001
    assert len(graph.strong_components([0], onward)) == len(graph.components([0], onward)) == 1


@pytest.mark.parametrize("search", [graph.dfs, graph.bfs])
def test_an_endless_graph_is_searched_lazily(search):
    assert list(itertools.islice(search(0, lambda n: itertools.count(n + 1)), 3)) == [0, 1, 2]
