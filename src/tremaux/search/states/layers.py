"""`layers`: how many states lie at each distance from the root."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from tremaux.search.states.breadth_first import breadth_first
from tremaux.search.states.expanding import START, Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import PythonGraph

if TYPE_CHECKING:
    from tremaux.search.states.compiled import CompiledGraph

PAYLOAD, PILES = 0, ("layers",)


def in_python(graph: PythonGraph) -> Steps:
    seen, layer = {graph.root}, [graph.root]
    graph.answer = []
    for _ in graph.hooks.depths():
        graph.answer.append(len(layer))
        parents, layer = layer, []
        for parent in parents:
            for _, child in graph.expand(parent):
                if child is not None and child not in seen:
                    seen.add(child)
                    layer.append(child)
            yield 1
        if not layer:
            return


def kernel(graph: Graph) -> int:
    return breadth_first(graph, to_a_solution=False)


def in_machine_code(graph: CompiledGraph) -> Steps:
    graph.answer = []
    for explored in graph.run(START):
        done = len(graph.answer)
        ends = graph.pile("layers")[max(done - 1, 0) :].tolist()
        graph.answer += [b - a for a, b in pairwise(ends if done else [0, *ends])]
        yield explored
