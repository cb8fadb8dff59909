"""One question asked in rounds: where its sites are, where it starts, and what it saves."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from tremaux.running import Settings
from tremaux.search import shapes
from tremaux.search.hooks import Hooks
from tremaux.search.options import Options
from tremaux.search.states.compiling import Kernels
from tremaux.search.states.rounds.coordinator import Coordinator, Here, Plan, Sites
from tremaux.search.states.rounds.rule import Findings, Rule
from tremaux.search.states.rounds.site import SEEN, Hand, Parcel, Site
from tremaux.search.surroundings import classes_named
from tremaux.search.tree.engine import Doubted
from tremaux.support import inspection, memory, store

DEPTH_BYTES = 8
STATES_A_BYTE = 20  # that a kernel explores in the time that it takes to convert a saved byte


@dataclass
class Recipe:
    """Makes a site on a cluster's worker. `bits` is 0 for the Python engine."""

    rule: Rule
    problem: Any
    max_depth: int
    bits: int
    form: Any
    max_memory: int | None
    scratch: str | None

    def __call__(self, threads: int, default_limit: int) -> Site:
        hooks = Hooks(self.problem, self.max_depth)
        hooks.keys_hold_resources = not self.rule.keeps_notes
        found = Kernels(hooks, "auto").get(self.rule.kernel, self.bits) if self.bits else None
        new_hand = _maker(self.rule, hooks, found, _classes_of(hooks))
        limit = self.max_memory or default_limit
        site = Site(self.rule, new_hand, threads if found else 1, limit, self.scratch)
        if site.hands[0].form != self.form:  # one of the two had a kernel for other data at hand
            raise Doubted(too_narrow=True)
        return site


def _classes_of(hooks: Hooks) -> shapes.Classes:
    classes = shapes.Classes()
    for cls in [*classes_named(hooks.problem), *map(type, inspection.parts(hooks.roots.first))]:
        classes.name(cls)
    return classes


def _maker(rule: Rule, hooks: Hooks, found: Any, classes: Any) -> Callable[[], Hand]:
    if found is None:
        from tremaux.search.states.rounds.python import PythonHand

        return partial(PythonHand, rule, hooks, classes)
    from tremaux.search.states.rounds.compiled import CompiledHand

    return partial(CompiledHand, rule, hooks, found[0], found[1], classes)


class Rounds:
    """`run` may be called again with another engine, and then goes on from the last checkpoint."""

    def __init__(self, rule: Rule, hooks: Hooks, settings: Settings, options: Options) -> None:
        self.rule, self.hooks, self.settings = rule, hooks, settings
        self._max_memory, scratch = options.get("max_memory"), options.get("scratch")
        self._scratch = None if scratch is None else os.fspath(scratch)
        self.saved: Any = None
        """What the checkpoint holds, besides the states."""
        self.coordinator: Coordinator | None = None

    @cached_property
    def _classes(self) -> shapes.Classes:
        """Only Python reads states back, and only from a checkpoint or its own records."""
        return _classes_of(self.hooks)

    def run(
        self, found: Any, must_finish: bool, limit: int | None, round_seconds: float = 0
    ) -> Plan[None]:
        """`found` is a kernel with its inputs, or None for the Python engine."""
        rule, hooks, settings = self.rule, self.hooks, self.settings
        classes = shapes.Classes() if found and not self.saved else self._classes
        threads, limit_here = settings.worker_count, self._max_memory or memory.default_limit()
        new_hand = _maker(rule, hooks, found, classes)
        site = Site(rule, new_hand, threads if found else 1, limit_here, self._scratch)
        self._hand, self._bits = site.hands[0], found[0].bits if found else 0
        self._form = self._hand.form
        sites: Sites
        if settings.client:
            from tremaux.search.states.rounds.cluster import Cluster

            engine = self._bits, self._form
            limits = self._max_memory, self._scratch
            recipe = Recipe(rule, hooks.problem, hooks.max_depth, *engine, *limits)
            sites = Cluster(recipe, settings.client)
        else:
            sites = Here(site)
        self.coordinator = coordinator = Coordinator(rule, sites, hooks.max_depth, must_finish)
        coordinator.limit, coordinator.round_seconds = limit, round_seconds
        stays_here = not (settings.client or settings.checkpoint)
        try:
            yield from coordinator.run(
                self._start, bool(found and stays_here and rule.can_be_ordered)
            )
        finally:
            sites.close()
            del self._hand

    def answer(self) -> Any:
        """As far as it is known."""
        if coordinator := self.coordinator:
            return self.rule.answer(self.hooks, coordinator.findings, coordinator.depth)
        depth, findings = self._resumed()
        return self.rule.answer(self.hooks, findings, depth)

    def _resumed(self) -> tuple[int, Findings]:
        saved, kind = self.saved, self.rule.findings
        return (saved["depth"], kind.from_json(saved["found"])) if saved else (0, kind())

    def _start(self) -> tuple[int, Findings, Iterable[Parcel]]:
        if self.saved and self.saved["form"] != self._form and not self._is_worth_converting():
            self.saved = None
        root = self._hand.record(None, self.hooks.root(), self.rule.root_note)
        return *self._resumed(), self._saved_parcels() if self.saved else [(0, root)]

    def _is_worth_converting(self) -> bool:
        """That is done in Python, so starting again is often quicker. A beam must start again."""
        assert self.settings.checkpoint
        size, states = os.path.getsize(self.settings.checkpoint), self.saved["found"]["states"]
        return not self.rule.keeps_notes and (not self._bits or states > STATES_A_BYTE * size)

    def _saved_parcels(self) -> Iterator[Parcel]:
        assert self.settings.checkpoint
        for content in store.attached(self.settings.checkpoint):
            depth = int.from_bytes(content[:DEPTH_BYTES], "little", signed=True)
            yield depth, self._converted(content[DEPTH_BYTES:], self.saved["form"], depth == SEEN)

    def _converted(self, piece: bytes, form: Any, is_seen: bool) -> bytes:
        """A piece that another engine, or another release, may have written in its own way."""
        if form == self._hand.form:
            return piece
        from tremaux.search.states.rounds import compiled, python

        records: Iterable[tuple[Any, Any, list[int]]]
        if form == python.PythonHand.form:
            reader = python.PythonHand(self.rule, self.hooks, self._classes)
            records = map(reader.read, piece.splitlines())
        else:
            known = {name: self._classes.from_json(shape) for name, shape in form.items()}
            records = compiled.records(self.rule, known, piece)
        write = self._hand.record
        return b"".join(
            write(key, None if is_seen else state, note) for key, state, note in records
        )

    def to_json(self) -> Any:
        if (coordinator := self.coordinator) is None:
            return self.saved
        return {
            "depth": coordinator.depth,
            "found": coordinator.findings.to_json(),
            "form": self._form,
            "bits": self._bits,
        }

    def attachment(self) -> Iterator[bytes]:
        """The states. Once all have been read, they are what the checkpoint holds."""
        if self.coordinator and self.is_under_way:
            for depth, piece in self.coordinator.sites.contents():
                yield depth.to_bytes(DEPTH_BYTES, "little", signed=True) + piece
            self.saved = copy.deepcopy(self.to_json())

    @property
    def is_under_way(self) -> bool:
        return bool(self.coordinator and self.coordinator.is_under_way)
