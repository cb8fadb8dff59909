"""Beam search: go down a layer at a time, keep only the most promising states, and try again wider.

A pass in which nothing was cut proves that the best solution so far is the best of all. The cut is
judged from a sample of the children, before equal ones are merged, so that it needs no more than
the barrier at the end of a round. All that a round does is fixed when it starts, so its result is
the same on any number of workers.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

from tremaux.problem import State
from tremaux.search.cheapest import beam_kernel, marks
from tremaux.search.cheapest.costs import Bounds, Mark
from tremaux.search.hooks import Hooks
from tremaux.search.shapes import approximately
from tremaux.search.states import cells
from tremaux.search.states.rounds import rule
from tremaux.search.states.rounds.coordinator import Plan
from tremaux.search.states.rounds.questions import shortest

if TYPE_CHECKING:
    from tremaux.search.states.workspace import TableMemory, Workspace

Rank = tuple[float, float, int]
"""The estimate, minus the cost, and the pedigree. The least are kept."""
SAMPLED = 128  # states of a layer that are in the sample, about
ROUND_WORK = 3_000  # children that take as long as the fixed cost of a round


@dataclass
class Findings(rule.Findings):
    """The first two fields are of this round, and the others of the whole pass."""

    samples: list[Rank] = field(default_factory=list)
    best: tuple[Any, list[int]] | None = None
    """A cost, and a label or a trail."""
    cutoff: Rank | None = None
    least_cut: float | None = None
    generated: int = 0
    recurs: bool = False
    has_been_negative: bool = False
    is_abandoned: bool = False

    def add(self, more: Any) -> None:
        super().add(more)
        self.samples += more.samples
        self.best = min(filter(None, (self.best, more.best)), default=None)
        if more.least_cut is not None:
            self.note_cut(more.least_cut)
        self.generated, self.recurs = self.generated + more.generated, self.recurs or more.recurs
        self.has_been_negative |= more.has_been_negative

    def note_cut(self, estimate: float) -> None:
        self.least_cut = estimate if self.least_cut is None else min(self.least_cut, estimate)


@dataclass
class Pass(rule.Rule):
    """One pass, as a question for rounds. It is abandoned past `deepest`, or past `most_work`."""

    width: int
    forgets: bool = False  # type: ignore[misc]
    deepest: float = math.inf
    most_work: float = math.inf

    question, kernel, findings = "cheapest", staticmethod(beam_kernel.kernel), Findings
    root_note, keeps_notes, may_run_on, payload = (0,) * beam_kernel.ROOT_NOTE, True, False, 4
    bounds: Any = field(default=None, repr=False)
    """It stays with the coordinator."""
    compiled: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "bounds": None, "compiled": None}

    @property
    def mask(self) -> int:
        return max(self.width // SAMPLED, 1) - 1

    def end_round(self, findings: Any, depth: int) -> bool:
        """`depth` is that of the new layer."""
        if findings.best:
            way, hooks = findings.best[1], self.bounds.costs.hooks
            trail = shortest.trail_of(hooks, way, depth) if self.compiled else way
            if findings.has_been_negative:
                trail = self.bounds.costs.without_idle_cycles(trail)
            self.bounds.offer(trail)
        kept = self.width // (self.mask + 1)
        findings.cutoff = (
            sorted(findings.samples)[kept - 1] if len(findings.samples) > kept else None
        )
        findings.samples, findings.best = [], None
        findings.is_abandoned = depth > self.deepest or work_of(findings, depth) > self.most_work
        return bool(findings.is_abandoned)

    def terms(self, findings: Any) -> Any:
        return marks.limit_of(self.bounds, self.compiled), findings.cutoff

    def prepare(self, space: Workspace, terms: Any) -> None:
        shared, (limit, cutoff) = marks.Terms.from_buffer(space.output.bytes), terms
        marks.set_limit(shared, limit)
        shared.forgets, shared.pedigree_mask, shared.has_cutoff = (
            self.forgets,
            self.mask,
            bool(cutoff),
        )
        if cutoff:
            struct.pack_into("ddq", space.output.bytes, marks.CUTOFF, *cutoff)

    def collect(self, hooks: Hooks, space: Workspace, table: TableMemory, findings: Any) -> None:
        shared, work = marks.Terms.from_buffer(space.output.bytes), space.work
        findings.samples += [
            (a, c, b) for a, b, c in struct.iter_unpack("dqd", space.pile("samples"))
        ]
        if shared.best:
            found, size = space.piles["found"].words, space.kernel.total_words
            cost = marks.number_at(found, shared.best + 1, space.kernel)
            best = cost, cells.read(found, shared.best)[0][size:]
            findings.best = min(findings.best or best, best)
        if shared.has_cut:
            findings.note_cut(*struct.unpack_from("d", space.output.bytes, marks.LEAST_CUT))
        findings.generated += shared.generated
        findings.recurs |= bool(work.has_recurred)
        findings.has_been_negative |= bool(shared.has_been_negative)
        shared.best = shared.has_cut = shared.generated = work.has_recurred = 0

    def answer(self, hooks: Hooks, findings: rule.Findings, depth: int) -> Any:
        return findings, depth


def work_of(findings: Findings, depth: int) -> int:
    return findings.generated + ROUND_WORK * depth


@dataclass(slots=True, eq=False)
class Node:
    state: State
    mark: Mark
    rank: Rank
    place: tuple[int, int]
    """Where its parent stands in a layer that is in the order of the trails, and its own index."""
    way: Any
    """The trail backwards: the last index, and the way before it. The root's is empty."""


def _trail(way: Any) -> list[int]:
    trail = []
    while way:
        index, way = way
        trail.append(index)
    return trail[::-1]


def in_python(beam: Pass) -> Plan[tuple[Findings, int]]:
    """The pass, with its findings and its depth."""
    bounds, findings = beam.bounds, Findings()
    hooks = bounds.costs.hooks
    layer = [Node(hooks.root(), Mark(0, ()), (0.0, 0.0, 0), (0, 0), ())]
    earlier: dict[Any, list[Node]] = {bounds.costs.key(layer[0].state): []}
    for depth in hooks.depths():
        arrived: dict[Any, list[Node]] = {}
        for place, node in enumerate(layer):
            if findings.cutoff and node.rank > findings.cutoff:
                findings.note_cut(node.rank[0])
                continue
            for child in _children(beam, node, place, findings):
                key = bounds.costs.key(child.state)
                findings.recurs |= key in earlier and not beam.forgets
                if not any(old.mark.dominates(child.mark) for old in earlier.get(key, ())):
                    _admit(child, arrived.setdefault(key, []))
            yield 1
        if beam.end_round(findings, depth + 1) or not layer:
            break
        layer = sorted(chain.from_iterable(arrived.values()), key=lambda node: node.place)
        for key, nodes in () if beam.forgets else arrived.items():
            for node in nodes:
                _admit(node, earlier.setdefault(key, []))
    return findings, depth + 1


def _children(beam: Pass, node: Node, place: int, findings: Findings) -> Iterator[Node]:
    bounds = beam.bounds
    for child in bounds.costs.children(node.state, node.mark.cost):
        way = child.index, node.way
        findings.has_been_negative |= child.step_cost < 0
        is_wanted = child.is_solution and not bounds.is_hopeless(child.cost)
        if is_wanted and not (findings.best and findings.best[0] <= child.cost):
            findings.best = child.cost, _trail(way)
        if child.estimate is not None and not bounds.is_hopeless(child.estimate):
            pedigree = beam_kernel.pedigree_of(node.rank[2], child.index)
            rank = approximately(child.estimate), -approximately(child.cost), pedigree
            findings.generated += 1
            findings.samples += [] if pedigree & beam.mask else [rank]
            yield Node(child.state, bounds.costs.mark(child), rank, (place, child.index), way)


def _admit(new: Node, rivals: list[Node]) -> None:
    """They come in the order of their trails, so of two with equal marks the first stays."""
    if not any(rival.mark.dominates(new.mark) for rival in rivals):
        rivals[:] = [*(rival for rival in rivals if not new.mark.dominates(rival.mark)), new]


@dataclass
class Beam:
    """The passes so far. Its fields are what a checkpoint keeps."""

    width: int = 1
    recurs: bool = False
    """Whether a state has been met at two depths. Until then, a pass may forget its layers."""
    depth: int = 120
    """That of the deepest pass so far, or at first a guess."""
    work: int = 0
    last_work: int = 0
    is_over: bool = False

    def next_pass(
        self, bounds: Bounds, run: Callable[[Pass], Plan[Any]], most_work: float = math.inf
    ) -> Plan[bool]:
        """A pass may be lost in an endless graph, so none goes much deeper than the one before.

        Returns whether it may have been going round a cycle of negative cost.
        """
        forgets, deepest = self.width > 2 * SAMPLED and not self.recurs, 2 * self.depth + 16
        findings, depth = yield from run(Pass(self.width, forgets, deepest, most_work, bounds))
        self.last_work = work_of(findings, depth)
        self.work += self.last_work
        least_cut = findings.least_cut
        if not findings.is_abandoned:
            self.recurs |= findings.recurs
            self.is_over = least_cut is None or bounds.is_hopeless(_floor(least_cut))
            if not self.is_over:
                bounds.raise_to(_floor(least_cut))
        elif depth <= deepest:
            return False
        elif forgets:  # it may have gone round a cycle
            self.recurs = True
        self.depth = max(self.depth, depth)
        if least_cut is not None:
            self.width *= 8 if self.width < 512 else 2
        return bool(findings.is_abandoned and findings.recurs and findings.has_been_negative)


def _floor(estimate: float) -> Any:
    """No more than any estimate that has this float, and an `int` if it is whole."""
    least = estimate if abs(estimate) < 2**53 else math.nextafter(estimate, -math.inf)
    return int(least) if least % 1 == 0 else least
