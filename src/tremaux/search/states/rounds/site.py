"""The shards of one machine, and the threads' work on them.

While all shards fit in memory they are *resident*: each keeps its table, and takes in its states
as they come. Otherwise a thread builds one shard's table at a time from the bags, and drops it once
it is explored.

Between two slices, each state that is still needed is in just one place: a table, a bag or an
outbox. `contents` lists them all, and that one list serves to change the number of shards, to write
a checkpoint, and to survive the loss of a machine.
"""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from threading import Lock, RLock
from typing import Any, NamedTuple, Protocol

from tremaux.search.states.rounds import homes
from tremaux.search.states.rounds.bags import Bags, Piece
from tremaux.search.states.rounds.barrier import HAS_EXPLORED, MUST_STOP, ROLL_CALL, Barrier, Crew
from tremaux.search.states.rounds.rule import Findings, Rule

SEEN = -1
"""In the place of a depth: the states that have been explored, where those are still needed."""
Post = Callable[[int, int, Piece], None]
"""Takes a depth, a shard, and a piece for it, which is only lent."""
Parcel = tuple[int, bytes]
"""A depth, and a piece of any shards' states at that depth."""
Terms = tuple[int, Any]
"""`Recurrence.mask`, and the rule's own terms for a round."""

TABLE_SHARE, BAG_SHARE, OUTBOX_SHARE = 0.6, 0.15, 0.15  # of a machine's memory limit
SMALLEST_CHUNK, LARGEST_CHUNK = 2**9, 2**18
THREAD_BYTES = 2**20  # about what a thread takes besides: its stage, its piles and a piece
LARGEST_TABLE = 2**31  # bytes; an entry must fit 32 bits
ROLL_CALL_SECONDS, WAIT_SECONDS = 0.01, 0.001  # the second is between two looks at the bags


class Capacity(NamedTuple):
    threads: int
    room: int
    """The bytes that a site's tables may take."""
    limit: int


@dataclass(frozen=True)
class Layout:
    """How the states are spread. Shard `k` is on site `k % sites`."""

    serial: int
    shards: int
    is_resident: bool
    is_ordered: bool = False
    """See `Rule.can_be_ordered`."""
    window: int = homes.WHOLE_KEY


@dataclass
class Report:
    """What came of one thread's slice, in one round."""

    findings: Findings
    digests: list[int] = field(default_factory=list)
    """A sum of the hashes of the states that `findings.sizes` counts."""
    samples: list[int] = field(default_factory=list)
    """The hashes of those among them that the mask in `Terms` picks."""
    steps: list[homes.Step] = field(default_factory=list)
    is_done: bool = False
    is_crowded: bool = False
    """Whether a shard does not fit in memory."""
    in_tables: int = 0
    in_memory: int = 0
    on_disk: int = 0


class Hand(Protocol):
    """What one thread does to shards. A table has the layer being explored, and the next one."""

    form: Any
    """How its records are written, as JSON."""

    def new_table(self, quota: int, is_ordered: bool) -> Any:
        """It has a `size` in bytes, and can `clear`."""

    def prepare(self, terms: Terms) -> None:
        """Before a slice."""

    def aim(self, post: Post, depth: int, layout: Layout, chunk: int) -> None:
        """Say where the states go that it sends from now on, in pieces of `chunk` bytes."""

    def flush(self) -> None:
        """Post all that is in the outbox."""

    def scatter(self, piece: bytes) -> None:
        """Send each state of a piece to its shard."""

    def absorb(self, table: Any, piece: Piece, are_seen: bool) -> Piece:
        """Take states into the next layer. Returns those for which there was no room."""

    def turn(self, table: Any) -> None:
        """Make the next layer the one to explore."""

    def explore(self, table: Any, report: Report, own: int, is_alone: bool) -> bool:
        """Work for a moment, and say whether the layer is done.

        While it has room, the table may take the children that belong to shard `own` at once. If it
        `is_alone`, it may also go on to further layers.
        """

    def assist(self, table: Any, report: Report) -> bool:
        """Explore a little of a layer that another thread is at work on, if there is any left."""

    def dump(self, table: Any, with_kept: bool) -> Iterator[tuple[int, bytes]]:
        """Pieces of states that have been seen (-1), are in the layer (0) or in the next one (1).

        Seen states that were absorbed as such are left out, unless `with_kept`.
        """

    def record(self, key: Any, state: Any, note: Iterable[int]) -> bytes:
        """One state as a piece. A state of None has been seen, and needs only its key."""

    def check(self) -> None:
        """After a slice. Raises `Breach` if the hooks have changed what they read."""


@dataclass(eq=False)
class Shard:
    number: int
    depth: int
    """That of the layer in its table."""
    table: Any
    unread: Iterator[bytes]
    """The seen states that the table has yet to absorb."""
    is_full: bool = False
    lock: RLock = field(default_factory=RLock)


class Site:
    """`send(site, bag, shard, piece)` has another site `receive` a piece, in order."""

    def __init__(
        self, rule: Rule, new_hand: Callable[[], Hand], threads: int, limit: int, folder: str | None
    ) -> None:
        threads = max(min(threads, limit // THREAD_BYTES), 1)
        self.rule, self.threads, self.limit = rule, threads, limit
        self._room = max(limit - THREAD_BYTES * threads, limit // 2)
        self.hands = defaultdict[int, Hand](new_hand)
        self.bags = Bags(int(BAG_SHARE * self._room), folder)
        self.number, self.sites = 0, 1
        self.send: Callable[[int, Any, int, Piece], None] = lambda *_: None
        self.layout, self.depth = Layout(-1, 1, True), -1
        self._shards: dict[int, Shard] = {}
        self._spare_tables: list[Any] = []
        self._waiting: deque[int] = deque()
        self._aims: dict[int, Any] = {}
        self._moving: Iterator[Parcel] = iter(())
        self._is_crowded, self._barrier, self._lock = False, Barrier(), Lock()

    def capacity(self) -> Capacity:
        return Capacity(self.threads, int(TABLE_SHARE * self._room), self.limit)

    def rearrange(self, layout: Layout, parcels: Iterator[Parcel] | None = None) -> None:
        """Get ready to `move` to a new layout: all its states, or else just `parcels`."""
        old = self.layout.serial
        if parcels is None:
            self._flush()
            parcels = self._contents(self.layout, self._shards, takes=True)
        else:
            self._drop(lambda name: name[0] <= old)
        self._moving, self._aims = parcels, {}
        self.layout, self.depth, self._is_crowded = layout, -1, False
        self._shards, self._spare_tables = {}, []

    def move(self, budget: float, parcels: Iterable[Parcel] = ()) -> bool:
        """Send `parcels` to their shards, and some states of the old layout. True at the end."""
        deadline = time.perf_counter() + budget
        for parcel in parcels:
            self._scatter(*parcel)
        for parcel in self._moving:
            self._scatter(*parcel)
            if time.perf_counter() > deadline:
                return False
        self._flush()
        return True

    def _scatter(self, depth: int, piece: bytes) -> None:
        self._aimed(0, depth).scatter(piece)
        self.bags.relieve()

    def contents(self) -> Iterator[Parcel]:
        self._flush()
        return self._contents(self.layout, self._shards, takes=False)

    def _contents(self, layout: Layout, shards: dict[int, Shard], takes: bool) -> Iterator[Parcel]:
        for number in list(shards):
            shard = shards.pop(number) if takes else shards[number]
            for layer, piece in self.hands[0].dump(shard.table, with_kept=layout.is_resident):
                yield (SEEN if layer < 0 else shard.depth + layer), piece
            del shard
        for name in self._names(lambda name: name[0] == layout.serial):
            for number in self.bags.sizes(name):
                pieces = self._taken(name, number) if takes else self.bags.copies(name, number)
                yield from ((name[1], piece) for piece in pieces)
            if takes:
                self.bags.drop(name)

    def work(
        self, budget: float, thread: int, depth: int, terms: Terms, crew: Crew
    ) -> list[Report]:
        """Explore for about `budget` seconds: at `depth`, and if the rule allows it, deeper."""
        reports, deadline = list[Report](), time.perf_counter() + budget
        if crew.threads * self.sites == 1 or not self.rule.may_run_on:
            return [self._round(thread, depth, terms, deadline)]
        self._barrier.forget(crew.serial)
        self._vote(crew, ROLL_CALL, 0)
        for present in count(depth):
            began = time.perf_counter()
            reports.append(report := self._round(thread, present, terms, deadline))
            must_stop = not report.is_done or 2 * time.perf_counter() - began > deadline
            has_explored = any(report.findings.sizes)
            self._vote(crew, present, MUST_STOP * must_stop | HAS_EXPLORED * has_explored)
            if must_stop or not self._all_go_on(thread, crew, present, deadline):
                break
        return reports

    def _vote(self, crew: Crew, depth: int, vote: int) -> None:
        voters, bits = self._barrier.vote(("threads", crew.serial, depth), vote)
        for site in range(self.sites if voters == crew.threads else 0):
            self._send(site, ("sites", crew.serial, depth), bits, b"")

    def _all_go_on(self, thread: int, crew: Crew, depth: int, deadline: float) -> bool:
        """Wait for the votes. To give up does no harm: the thread is just late for the next round.

        One that has not answered the roll call may be waiting for this very thread to be free.
        """
        barrier, began = self._barrier, time.perf_counter()
        while (now := time.perf_counter()) < deadline:
            if barrier.tally(("sites", crew.serial, ROLL_CALL), 0, 0)[0] < self.sites and (
                self.sites == 1 or now > began + ROLL_CALL_SECONDS
            ):
                return False
            voters, bits = barrier.tally(("sites", crew.serial, depth), self.sites, WAIT_SECONDS)
            if voters == self.sites:
                return bits == HAS_EXPLORED
            self._absorb_early(self.hands[thread], self._shards_of(thread), depth)
        return False

    def _round(self, thread: int, depth: int, terms: Terms, deadline: float) -> Report:
        report = Report(self.rule.findings(depth, [0]), [0])
        with self._lock:
            if self.depth != depth:
                self._begin_round(depth)
        hand = self._aimed(thread, depth + 1)
        hand.prepare(terms)
        with self._barrier.working(thread, deadline) as is_time_up:
            while not self._is_crowded and not report.is_done:
                if shard := self._claim(hand, thread):
                    with shard.lock:
                        self._work_on(shard, hand, report, is_time_up)
                elif not self._assist(hand, thread, report):
                    hand.flush()
                    report.is_done = True
                if is_time_up() or len(report.digests) > 1:
                    break
        hand.check()
        report.steps = homes.thinned(report.steps)
        report.in_tables = sum(shard.table.size for shard in list(self._shards.values()))
        report.in_memory, report.on_disk = self.bags.in_memory, self.bags.on_disk
        report.is_crowded = self._is_crowded
        return report

    @property
    def _has_one_each(self) -> bool:
        """Whether each thread has a shard of its own, which then stays in the cache of one core."""
        return self.layout.shards <= self.threads * self.sites

    def _begin_round(self, depth: int) -> None:
        self.depth, serial = depth, self.layout.serial
        self._drop(lambda name: name[0] == serial and SEEN < name[1] < depth)
        if self.layout.is_resident:
            self._waiting = deque(range(self.number, self.layout.shards, self.sites))
        else:
            self._waiting = deque(self.bags.sizes((serial, depth)))

    def _claim(self, hand: Hand, thread: int) -> Shard | None:
        with self._lock:
            if not self._waiting:
                return None
            own = thread * self.sites + self.number
            number = own if self._has_one_each and own in self._waiting else self._waiting[0]
            self._waiting.remove(number)
            if number not in self._shards:
                self._shards[number] = self._new_shard(number, hand)
            return self._shards[number]

    def _new_shard(self, number: int, hand: Hand) -> Shard:
        layout, (threads, room, _) = self.layout, self.capacity()
        at_once = -(-layout.shards // self.sites) if layout.is_resident else threads
        if self._spare_tables:
            table = self._spare_tables.pop()
        else:
            table = hand.new_table(min(room // at_once, LARGEST_TABLE), layout.is_ordered)
        read = self._taken if layout.is_resident else self.bags.copies
        return Shard(number, self.depth - 1, table, read((layout.serial, SEEN), number))

    def _work_on(
        self, shard: Shard, hand: Hand, report: Report, is_time_up: Callable[[], bool]
    ) -> None:
        layout, is_done = self.layout, False
        while not (is_done or self._is_crowded):
            if shard.depth < self.depth:
                self._open(shard, hand)
                if shard.depth == self.depth and layout.is_resident and self._is_any_closed():
                    return self._waiting.append(shard.number)  # so that all can absorb
            else:
                is_alone = layout.is_resident and layout.shards == 1 and not self._waits()
                own = shard.number if layout.is_resident else -1
                is_done = hand.explore(shard.table, report, own, is_alone)
                shard.depth = report.findings.depth + len(report.digests) - 1
            shards = [shard] if self._has_one_each else list(self._shards.values())
            self._absorb_early(hand, shards, self.depth)
            self.bags.relieve()
            if is_time_up() or shard.depth > self.depth:
                break
        if not is_done:
            with self._lock:
                self._waiting.appendleft(shard.number)
        elif not layout.is_resident:
            self._put_away(shard, hand)

    def _assist(self, hand: Hand, thread: int, report: Report) -> bool:
        """Shards are of one size, but cores are seldom of one speed."""
        is_shared = self.layout.is_resident and self.layout.shards > 1
        shards = list(self._shards.values()) if is_shared else []
        if not any(s.depth == self.depth and hand.assist(s.table, report) for s in shards):
            return False
        self._absorb_early(hand, self._shards_of(thread), self.depth)
        self.bags.relieve()
        return True

    def _shards_of(self, thread: int) -> list[Shard]:
        own, shards = thread * self.sites + self.number, list(self._shards.values())
        return [shard for shard in shards if shard.number == own or not self._has_one_each]

    def _waits(self) -> bool:
        return bool(self.bags.sizes((self.layout.serial, self.depth + 1)))

    def _is_any_closed(self) -> bool:
        with self._lock:
            if not self._waiting or self._has_one_each:
                return False
            shard = self._shards.get(self._waiting[0])
            return shard is None or shard.depth < self.depth

    def _open(self, shard: Shard, hand: Hand) -> None:
        """Take in one piece of what the shard needs for this round; or with all that, turn."""
        serial, number = self.layout.serial, shard.number
        piece: Piece
        if piece := next(shard.unread, b""):
            name, rest = (serial, SEEN), hand.absorb(shard.table, piece, are_seen=True)
        elif piece := self.bags.take(name := (serial, self.depth), number):
            rest = hand.absorb(shard.table, piece, are_seen=False)
        else:
            hand.turn(shard.table)
            shard.depth, shard.is_full = self.depth, False
            return
        if rest:
            self.bags.add(name, number, rest)
            self._is_crowded = True

    def _absorb_early(self, hand: Hand, shards: list[Shard], depth: int) -> None:
        """Merging the layer after `depth` as it comes keeps the bags small."""
        name = self.layout.serial, depth + 1
        for shard in shards if self.layout.is_resident else ():
            if shard.lock.acquire(blocking=False):
                try:
                    while (shard.depth, shard.is_full) == (depth, False) and (
                        piece := self.bags.take(name, shard.number, False)
                    ):
                        if rest := hand.absorb(shard.table, piece, are_seen=False):
                            self.bags.add(name, shard.number, rest)
                            shard.is_full = True
                finally:
                    shard.lock.release()

    def _put_away(self, shard: Shard, hand: Hand) -> None:
        for _, piece in hand.dump(shard.table, with_kept=False):
            self.bags.add((self.layout.serial, SEEN), shard.number, piece)
            self.bags.relieve()
        shard.table.clear()
        with self._lock:
            self._spare_tables.append(self._shards.pop(shard.number).table)

    def _aimed(self, thread: int, depth: int) -> Hand:
        hand, layout = self.hands[thread], self.layout
        if self._aims.get(thread) != (name := (layout.serial, depth)):
            if thread in self._aims:
                hand.flush()
            chunk = int(OUTBOX_SHARE * self._room) // (self.threads * layout.shards)
            chunk = max(min(chunk, LARGEST_CHUNK), SMALLEST_CHUNK)
            hand.aim(partial(self._post, layout.serial), depth, layout, chunk)
            self._aims[thread] = name
        return hand

    def _post(self, serial: int, depth: int, shard: int, piece: Piece) -> None:
        self._send(shard % self.sites, (serial, depth), shard, piece)

    def _send(self, site: int, name: Any, shard: int, piece: Piece) -> None:
        if site == self.number:
            self.receive(name, shard, bytes(piece))
        else:
            self.send(site, name, shard, piece)

    def receive(self, name: Any, shard: int, piece: Piece) -> None:
        """A piece for a bag; or a site's vote, which comes after all its pieces of that round."""
        if name[0] == "sites":
            self._barrier.vote(name, shard)
        else:
            self.bags.add(name, shard, piece)

    def _flush(self) -> None:
        for thread in self._aims:
            self.hands[thread].flush()

    def _taken(self, name: Any, shard: int) -> Iterator[bytes]:
        return map(bytes, iter(partial(self.bags.take, name, shard), b""))

    def _names(self, is_wanted: Callable[[Any], bool]) -> list[Any]:
        """A layer's bag is known by its layout's serial number and its depth."""
        names: list[Any] = self.bags.names()
        return [name for name in names if isinstance(name[0], int) and is_wanted(name)]

    def _drop(self, is_wanted: Callable[[Any], bool]) -> None:
        for name in self._names(is_wanted):
            self.bags.drop(name)

    def close(self) -> None:
        for name in self.bags.names():
            self.bags.drop(name)
        self._shards, self._spare_tables, self._moving = {}, [], iter(())
        self.hands.clear()
