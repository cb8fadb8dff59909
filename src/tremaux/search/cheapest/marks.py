"""Costs and marks in a kernel. This is Python that the compiler inlines.

They are Python's own numbers, as wide as the kernel needs, or floats. A `costs.Mark` lies in memory
as its cost; and then, if there are resources, their count and each of them.
"""

import math
import struct
from ctypes import Structure, c_int64
from typing import Any

from tremaux.compiler.library.raw import at, load, store, word
from tremaux.compiler.types.inference import FloatType
from tremaux.problem import State
from tremaux.search.cheapest.costs import Bounds
from tremaux.search.shapes import approximately
from tremaux.search.states.expanding import Graph
from tremaux.search.states.table import numbers

WIDEST = 16  # words of a number


class Terms(Structure):
    """What a search shares with Python, besides its `Work`. Each says what it uses.

    has_limit, limit  a state is of no use unless its estimate is below this number
    """

    _fields_ = (
        ("limit", c_int64 * WIDEST),
        *numbers("has_limit expanded generated added budget serial free best_parent best_index"),
        *numbers("has_cutoff cutoff_estimate cutoff_cost cutoff_pedigree has_cut least_cut"),
        *numbers("forgets pedigree_mask best has_been_negative"),
    )


CUTOFF, LEAST_CUT = Terms.cutoff_estimate.offset, Terms.least_cut.offset


def terms_of(graph: Graph) -> Any:
    return at(graph.work.terms, Terms)


def is_hopeless(graph: Graph, estimate: Any) -> Any:
    return terms_of(graph).has_limit != 0 and estimate >= graph.hooks.totals.get(graph.work.terms)


def children(graph: Graph, state: State, cost: Any) -> Any:
    """As `Costs.children`: each one's index, state and cost, and the number of choices."""
    hooks, index = graph.hooks, word(0)
    choices = hooks.candidates(state)
    graph.work.fuel -= 1 + len(choices)
    terms_of(graph).expanded += 1
    for choice in choices:
        child = hooks.step(state, choice)
        if not hooks.rejects(child):
            step_cost = hooks.step_cost(state, choice)
            if not step_cost >= 0:
                if not (hooks.has_heuristic and step_cost - step_cost == 0):
                    raise ValueError
                terms_of(graph).has_been_negative = 1
            yield index, child, hooks.plus(cost, step_cost), len(choices)
        index += 1


def estimate_of(graph: Graph, child: State, cost: Any) -> Any:
    estimate = graph.hooks.plus(cost, graph.hooks.heuristic(child))
    if estimate != estimate:
        raise ValueError
    graph.hooks.totals.put(graph.work.staged_end, estimate)  # so that a limit can be of its type
    return estimate


def put_mark(graph: Graph, address: int, child: State, cost: Any) -> Any:
    """Returns the address at which it ends."""
    hooks = graph.hooks
    hooks.totals.put(address, cost)
    end = first = address + 8 * hooks.totals.size()
    if hooks.has_resources:
        end, count = end + 8, word(0)
        for amount in hooks.resources(child):
            if amount != amount or end > graph.work.scratch_end:
                raise ValueError
            hooks.amounts.put(end, amount)
            end, count = end + 8 * hooks.amounts.size(), count + 1
        store(first, 8, count)
    return end


def mark_end(graph: Graph, address: int) -> Any:
    end = address + 8 * graph.hooks.totals.size()
    if graph.hooks.has_resources:
        return end + 8 + 8 * graph.hooks.amounts.size() * word(load(end, 8))
    return end


def compare(graph: Graph, ours: int, theirs: int) -> tuple[Any, Any]:
    """Whether our mark dominates theirs, and whether theirs dominates ours."""
    hooks = graph.hooks
    a, b = hooks.totals.get(ours), hooks.totals.get(theirs)
    is_no_worse, is_no_better = a <= b, a >= b
    if hooks.has_resources:
        first = 8 * hooks.totals.size()
        if load(ours + first, 8) != load(theirs + first, 8):
            raise ValueError
        for index in range(word(load(ours + first, 8))):
            place = first + 8 + 8 * hooks.amounts.size() * index
            x, y = hooks.amounts.get(ours + place), hooks.amounts.get(theirs + place)
            is_no_worse, is_no_better = is_no_worse & (x <= y), is_no_better & (x >= y)
    return is_no_worse, is_no_better


# In Python.


def limit_of(bounds: Bounds, kernel: Any) -> list[int]:
    """The words of `Terms.limit`, or none if there is no limit."""
    cost, word_ = bounds.solution.cost if bounds.solution else None, kernel.unit.word
    if isinstance(kernel.unit.slot("total").type, FloatType):
        above = math.nextafter(approximately(bounds.upper), math.inf)
        return list(struct.unpack("q", struct.pack("d", above if cost is None else cost)))
    if cost is None:
        cost = math.floor(max(min(bounds.upper, word_.max), word_.min)) + 1
    return [] if cost > word_.max else [word(cost >> shift) for shift in range(0, word_.bits, 64)]


def set_limit(terms: Terms, limit: list[int]) -> None:
    terms.has_limit, terms.limit[: len(limit)] = bool(limit), limit


def number_at(words: memoryview, index: int, kernel: Any) -> Any:
    """A cost or an estimate."""
    if isinstance(kernel.unit.slot("total").type, FloatType):
        return words.cast("B").cast("d")[index]
    return int.from_bytes(words[index : index + kernel.bits // 64], "little", signed=True)
