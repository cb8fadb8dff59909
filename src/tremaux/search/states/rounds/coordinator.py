"""Start each round, add up what the sites report, and decide how many shards there are."""

import copy
import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import count, zip_longest
from typing import Any, Protocol, TypeVar

from tremaux.errors import DepthError, MemoryLimit
from tremaux.running.job import Unsaved
from tremaux.running.stepwise import AT_REST, Step
from tremaux.search.states.rounds import homes
from tremaux.search.states.rounds.barrier import Crew
from tremaux.search.states.rounds.pacing import WORTH_SPREADING, Pacer
from tremaux.search.states.rounds.questions.shortest import Unordered
from tremaux.search.states.rounds.recurrence import Recurrence
from tremaux.search.states.rounds.rule import Findings, Rule
from tremaux.search.states.rounds.site import (
    LARGEST_TABLE,
    OUTBOX_SHARE,
    SMALLEST_CHUNK,
    TABLE_SHARE,
    Capacity,
    Layout,
    Parcel,
    Report,
    Site,
    Terms,
)

T = TypeVar("T")
Plan = Generator[Step, None, T]

MOST_SHARDS = 2**16
LOAD_BYTES = 2**22  # of saved states, which are handed to a site at a time


class Sites(Protocol):
    """All the machines: `Here`, or a `cluster.Cluster`."""

    capacities: list[Capacity]

    def join(self) -> Plan[None]:
        """Find out which machines there are now."""

    def begin(self, layout: Layout) -> Plan[bool]:
        """Take up an empty layout; or if they return True, one with the states last `kept`."""

    def rearrange(self, layout: Layout) -> Plan[None]: ...

    def move(self, parcels: list[Parcel]) -> Plan[bool]:
        """As `Site.move`, on each. One of them gets the parcels."""

    def work(self, threads: int, depth: int, terms: Terms, serial: int) -> Plan[list[list[Report]]]:
        """As `Site.work`, on at most so many threads of each."""

    def kept(self) -> Plan[bool]:
        """Keep a copy of all states where it would outlast a machine, if that is due."""

    def contents(self) -> Iterator[Parcel]: ...

    def close(self) -> None: ...


class SiteLost(Unsaved):
    """A machine has gone, and its states with it."""


class Recurring(Exception):
    """The search would do better to keep all of its states."""


class Here:
    """This machine alone."""

    def __init__(self, site: Site) -> None:
        self.site, self.capacities = site, [site.capacity()]
        self.contents, self.close = site.contents, site.close

    def join(self) -> Plan[None]:
        yield from ()

    def begin(self, layout: Layout) -> Plan[bool]:
        self.site.rearrange(layout, iter(()))
        yield 0
        return False

    def rearrange(self, layout: Layout) -> Plan[None]:
        self.site.rearrange(layout)
        yield 0

    def move(self, parcels: list[Parcel]) -> Plan[bool]:
        is_over = self.site.move(0.01, parcels)
        yield 0
        return is_over

    def work(self, threads: int, depth: int, terms: Terms, serial: int) -> Plan[list[list[Report]]]:
        crew, reports = Crew(serial, min(threads, self.site.threads)), list[list[Report]]()
        errors: list[Exception] = []

        def work(thread: int, budget: float) -> None:
            try:
                reports.append(self.site.work(budget, thread, depth, terms, crew))
            except Exception as error:
                errors.append(error)

        yield [partial(work, thread) for thread in range(crew.threads)]
        if errors:
            raise errors.pop()
        return reports

    def kept(self) -> Plan[bool]:
        yield from ()
        return False


Start = Callable[[], tuple[int, Findings, Iterable[Parcel]]]
"""Gives the depth of the round to begin with, what was found before it, and the states."""


class Coordinator:
    """`run()` does the work. Whenever it yields `AT_REST`, the sites' contents can be saved.

    Unless it `must_finish`, it gives up with `Recurring` where depth first would be better.
    """

    def __init__(self, rule: Rule, sites: Sites, max_depth: int, must_finish: bool) -> None:
        self.rule, self.sites, self.max_depth, self.must_finish = (
            rule,
            sites,
            max_depth,
            must_finish,
        )
        self.depth, self.findings = 0, Findings()
        self.in_memory = self.on_disk = 0
        self._is_watched = rule.forgets and not rule.keeps_notes
        self.limit: int | None = None
        """A count may stop once it reaches this."""
        self.round_seconds = 0.0
        """How long a round is likely to take, if that is known."""
        self.is_under_way = self.is_wasteful = False
        self._serials = count()
        self._kept = 0, Findings()

    def run(self, start: Start, is_ordered: bool) -> Plan[None]:
        while True:
            try:
                yield from self.sites.join()
                yield from self._begin(start, is_ordered)
                self.is_under_way = True
                return (yield from self._rounds())
            except Unordered:
                is_ordered = False
            except SiteLost:
                pass
            finally:
                self.is_under_way = False

    def _begin(self, start: Start, is_ordered: bool) -> Plan[None]:
        is_spread = len(self.sites.capacities) > 1 or self.round_seconds > WORTH_SPREADING
        shards = self._threads if is_spread else 1
        self.layout = Layout(next(self._serials), shards, True, is_ordered)
        self._recurrence, self._pacer = Recurrence(), Pacer(self.rule.forgets)
        self._sample = None if self.rule.keeps_notes else homes.Sample()
        """None where a window is of no use: a beam's layers are too unlike each other, and once
        memory has run short, the shards had better be of one size."""
        parcels: Iterable[Parcel] = ()
        if (yield from self.sites.begin(self.layout)):
            self.depth, self.findings = copy.deepcopy(self._kept)
        else:
            self.depth, self.findings, parcels = start()
        batch, size = [], 0
        for parcel in parcels:
            batch.append(parcel)
            if (size := size + len(parcel[1])) > min(LOAD_BYTES, self._room // 16):
                yield from self.sites.move(batch)
                batch, size = [], 0
            yield 0
        while not (yield from self.sites.move(batch)):
            batch = []

    @property
    def _threads(self) -> int:
        capacities = self.sites.capacities
        return len(capacities) * max(each.threads for each in capacities)

    @property
    def _room(self) -> int:
        """The bytes that one site's tables may take."""
        return min(each.room for each in self.sites.capacities)

    def _rounds(self) -> Plan[None]:
        findings, seconds, states = self.findings, 0.0, self.findings.states
        while True:
            began, depth, layout = time.perf_counter(), self.depth, self.layout
            terms = self._recurrence.mask, self.rule.terms(findings)
            slices = yield from self.sites.work(layout.shards, depth, terms, next(self._serials))
            seconds += time.perf_counter() - began
            explored = 0
            for each_thread in zip_longest(*slices):
                explored += self._add(reports := list(filter(None, each_thread)))
                if self.depth > self.max_depth and findings.size_at(self.depth):
                    raise DepthError.at(self.max_depth)
                is_done = all(report and report.is_done for report in each_thread)
                if is_done and self._end_round():
                    return
            if any(report.is_crowded for report in reports):
                self._sample = None
                yield from self._rearrange(*self._roomier())
            elif is_done and (yield from self.sites.kept()):
                self._kept = copy.deepcopy((self.depth, findings))
            if self.limit is not None and findings.counts.get(None, 0) >= self.limit:
                return
            if self.depth > depth and self.layout is layout:
                if better := self._suited(seconds, self.depth - depth, findings.states - states):
                    yield from self._rearrange(*better)
                seconds, states = 0.0, findings.states
            yield explored
            yield AT_REST

    def _end_round(self) -> bool:
        """Returns whether the search is over."""
        self._recurrence.end_layer()
        self.depth += 1
        is_over = self.rule.end_round(self.findings, self.depth)
        return is_over or not self.findings.size_at(self.depth - 1)

    def _add(self, reports: list[Report]) -> int:
        """Returns how many states were explored. A lone shard may have gone down several layers."""
        explored, recurrence = 0, self._recurrence
        for report in reports:
            self.findings.add(report.findings)
            explored += sum(report.findings.sizes)
            self.depth = max(self.depth, report.findings.depth + len(report.digests) - 1)
            if self._sample:
                self._sample.add(report.steps)
            if self._is_watched:
                recurrence.add(report.samples)
                recurrence.add_layers(report.digests)
        if self.rule.forgets:
            self.findings.forget(self.depth)
        per_site = len(self.sites.capacities) / len(reports)
        self.in_memory = int(per_site * sum(r.in_tables + r.in_memory for r in reports))
        self.on_disk = int(per_site * sum(report.on_disk for report in reports))
        if self._is_watched and explored and not self.is_wasteful:
            is_spelt_twice = len(self.findings.spellings) > len(self.findings.counts)
            self.is_wasteful = is_spelt_twice or recurrence.is_wasteful
            if self.is_wasteful and not self.must_finish:
                raise Recurring
        return explored

    def _roomier(self) -> tuple[int, bool]:
        """A number of shards, and whether they are resident, for when one was too large."""
        layout, threads, sites = self.layout, self._threads, len(self.sites.capacities)
        if layout.window:
            return layout.shards, True
        if layout.is_resident and self._room * sites // layout.shards > LARGEST_TABLE:
            return max(4 * layout.shards, threads), True
        wanted = (
            4 * (self.in_memory + self.on_disk) / min(self._room * sites, threads * LARGEST_TABLE)
        )
        shards = max(2 * layout.shards, threads * math.ceil(wanted))
        outboxes = self._room * OUTBOX_SHARE / TABLE_SHARE * sites / threads
        most = min(max(int(outboxes / SMALLEST_CHUNK), 256), MOST_SHARDS)
        if layout.shards >= most:
            limit = min(each.limit for each in self.sites.capacities)
            raise MemoryLimit.at(limit, self.findings.states)
        return min(shards, most), False

    def _suited(self, seconds: float, rounds: int, states: int) -> tuple[int, bool, int] | None:
        """Another layout, once it would have saved more time than the move to it takes."""
        layout, threads, held = self.layout, self._threads, self.in_memory + self.on_disk
        if not layout.is_resident:
            fits = self.rule.forgets and 8 * held < self._room
            return (threads, True, homes.WHOLE_KEY) if fits else None
        if threads == 1:
            return None
        is_alone, is_cluster = layout.shards == 1, len(self.sites.capacities) > 1
        should_move = self._pacer.should_move(is_alone, seconds, rounds, states, held)
        if is_cluster or not should_move or (not is_alone and held > LARGEST_TABLE // 2):
            return None if is_alone else self._with_better_window(held)
        if layout.is_ordered:  # labels grow with the depth
            if 16 * max(self.findings.sizes[-2:]) > self.findings.states:
                raise Unordered
            return None
        self._pacer.note_move()
        window = self._sample.best(threads) if self._sample and is_alone else homes.WHOLE_KEY
        return (threads if is_alone else 1), True, window

    def _with_better_window(self, held: int) -> tuple[int, bool, int] | None:
        sample, shards = self._sample, self.layout.shards
        if not (sample and self._pacer.should_review()):
            return None
        present = sample.waste(self.layout.window, shards)
        is_unbalanced = present > sample.waste(homes.WHOLE_KEY, shards)
        if not (is_unbalanced or self._pacer.should_search(present)):
            return None
        best = sample.best(shards)
        saving = present - sample.waste(best, shards)
        return (shards, True, best) if self._pacer.repays(saving, held) else None

    def _rearrange(
        self, shards: int, is_resident: bool, window: int = homes.WHOLE_KEY
    ) -> Plan[None]:
        self.layout = Layout(next(self._serials), shards, is_resident, window=window)
        yield from self.sites.rearrange(self.layout)
        while not (yield from self.sites.move([])):
            pass

    def status(self) -> dict[str, Any]:
        return {
            "depth": self.depth,
            "states": self.findings.states,
            "memory": self.in_memory,
            "disk": self.on_disk,
        }
