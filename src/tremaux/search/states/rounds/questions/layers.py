"""`layers`: how many states lie at each distance from the root."""

from collections.abc import Iterator
from typing import Any

from tremaux.problem import State
from tremaux.search.hooks import Hooks
from tremaux.search.states.expanding import Graph
from tremaux.search.states.graph import Steps
from tremaux.search.states.python import PythonGraph
from tremaux.search.states.rounds import kernel, rule
from tremaux.search.states.table import Row


def in_python(graph: PythonGraph) -> Steps:
    seen, layer = {graph.key(graph.root)}, [graph.root]
    graph.answer = []
    for _ in graph.hooks.depths():
        graph.answer.append(len(layer))
        parents, layer = layer, []
        for parent in parents:
            for _, child, key in graph.expand(parent):
                if child is not None and key not in seen:
                    seen.add(key)
                    layer.append(child)
            yield 1
        if not layer:
            return


def _kernel(graph: Graph) -> int:
    return kernel.breadth_first(graph, kernel.Steps(_explore, _meet, False, False))


def _explore(graph: Graph, entry: int, state: State) -> bool:
    for _, child, _ in graph.children(state):
        if not graph.hooks.rejects(child):
            graph.put_on_stage(child)
    return False


def _meet(graph: Graph, row: Row, entry: int, is_new: bool) -> None:
    if graph.hooks.keeps_states and is_new:
        row.note = row.key  # an empty note, which needs an address all the same
        kernel.keep(graph, row, entry, 0)


class Layers(rule.Rule):
    question, kernel = "layers", staticmethod(_kernel)

    def explore(
        self, hooks: Hooks, state: State, note: Any, findings: rule.Findings
    ) -> Iterator[tuple[State, Any]]:
        return ((child, note) for _, child, _ in rule.children(hooks, state))

    def answer(self, hooks: Hooks, findings: rule.Findings, depth: int) -> list[int]:
        return [size for size in findings.sizes[:depth] if size]
