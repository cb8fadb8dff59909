"""A site on each worker of a Dask cluster. `coordinator.Sites` says what each method does.

The caller sends orders as Dask's tasks, and gets back only reports. Pieces go straight from worker
to worker. Now and then each site keeps a copy of its states, and gives another to the next site.
When a worker is lost, the rest go back to those copies.
"""

import asyncio
import pickle
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import tblib.pickling_support

from tremaux.errors import InputError
from tremaux.running.shipping import packed, unpacked
from tremaux.search.states.rounds.bags import Piece
from tremaux.search.states.rounds.barrier import Crew
from tremaux.search.states.rounds.coordinator import Plan, SiteLost
from tremaux.search.states.rounds.site import Capacity, Layout, Parcel, Report, Site, Terms
from tremaux.support import memory
from tremaux.support.background import POLL
from tremaux.support.extras import need

SLICE_SECONDS = 0.5
KEEP_EVERY, KEEP_SHARE = 0.5, 0.2  # seconds at least, and the most of the time that it may take
CONNECT_SECONDS = 5
MESSAGE_BYTES = 2**21  # each message costs Dask as much as copying a megabyte
MOST_UNSENT = 2  # messages for each other site
MOST_LOSSES = 10  # in a row

Recipe = Callable[[int, int], Site]
"""Makes a site, given its threads and the default limit on its memory."""


class Cluster:
    def __init__(self, recipe: Recipe, client: Any) -> None:
        self.client, self._name = client, f"tremaux-{uuid.uuid4().hex}"
        try:
            parcel, self._courier = packed(recipe)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"the problem cannot be sent to a cluster: {error}") from None
        self._parcel, self._threads = parcel, dict[str, int]()
        self.capacities: list[Capacity] = []
        self._held: list[Any] = []
        """The bags that each worker has. One that has been restarted has none."""
        self._futures: list[Any] = []
        self._copy: tuple[int, list[str]] | None = None
        """The number of the last copy, and the workers that made it."""
        self._copies = self._losses = self._turn = 0
        self._keep_at = 0.0

    def join(self) -> Plan[None]:
        if self._losses > MOST_LOSSES:
            raise ConnectionError("the cluster keeps losing its workers")
        while not (threads := self.client.nthreads()):
            time.sleep(POLL)
            yield 0
        self._threads = dict(sorted(threads.items()))
        orders = [(address, "join", self._parcel, list(self._threads)) for address in self._threads]
        self.capacities, self._held = map(
            list, zip(*(yield from self._results(orders)), strict=True)
        )

    def begin(self, layout: Layout) -> Plan[bool]:
        number, makers = self._copy or (0, [])
        origins: dict[str, list[str]] = {address: [] for address in self._threads}
        for maker in makers:
            pairs = zip(self._threads, self._held, strict=True)
            if holders := [address for address, held in pairs if ("copy", number, maker) in held]:
                origins[maker if maker in holders else holders[0]].append(maker)
        if sum(map(len, origins.values())) < len(makers):
            origins, self._copy = {address: [] for address in origins}, None
        self._keep_at = 0.0 if self._copy else time.monotonic() + KEEP_EVERY
        orders = [(address, "begin", layout, number, own) for address, own in origins.items()]
        yield from self._results(orders)
        return self._copy is not None

    def rearrange(self, layout: Layout) -> Plan[None]:
        yield from self._results([(address, "rearrange", layout) for address in self._threads])

    def move(self, parcels: list[Parcel]) -> Plan[bool]:
        self._turn = (self._turn + 1) % len(self._threads)
        each = enumerate(self._threads)
        orders = [(to, "move", SLICE_SECONDS, parcels * (k == self._turn)) for k, to in each]
        return all((yield from self._results(orders)))

    def work(self, threads: int, depth: int, terms: Terms, serial: int) -> Plan[list[list[Report]]]:
        most = -(-threads // len(self._threads))
        crews = [Crew(serial, min(each.threads, most)) for each in self.capacities]
        orders = [
            (address, "work", SLICE_SECONDS, thread, depth, terms, crew)
            for address, crew in zip(self._threads, crews, strict=True)
            for thread in range(crew.threads)
        ]
        return (yield from self._results(orders))

    def kept(self) -> Plan[bool]:
        if (began := time.monotonic()) < self._keep_at:
            return False
        self._copies, needed = self._copies + 1, self._copy and self._copy[0]
        yield from self._results([(to, "keep", self._copies, needed) for to in self._threads])
        self._copy, self._losses = (self._copies, list(self._threads)), 0
        now = time.monotonic()
        self._keep_at = now + max(KEEP_EVERY, (now - began) / KEEP_SHARE)
        return True

    def contents(self) -> Iterator[Parcel]:
        """For a checkpoint, which is the one time that states pass through the caller."""
        self._now([(address, "export") for address in self._threads])
        for address in self._threads:
            while parcels := self._now([(address, "exported")])[0]:
                yield from parcels

    def _now(self, orders: list[tuple[Any, ...]]) -> Any:
        results = self._results(orders)
        try:
            while True:
                next(results)
        except StopIteration as done:
            return done.value

    def _results(self, orders: list[tuple[Any, ...]]) -> Plan[list[Any]]:
        """Each order is a worker's address, a method of `_Post` or `Site`, and its arguments."""
        submit, arrived = (
            partial(self.client.submit, _obey, self._name, pure=False),
            threading.Event(),
        )
        # As bytes, since Dask would look through anything else for tasks of its own.
        self._futures = futures = [
            submit(pickle.dumps(order), workers=[to]) for to, *order in orders
        ]
        for future in futures:
            future.add_done_callback(lambda _: arrived.set())
        checked, is_lost = time.monotonic(), False
        while not (is_lost or all(future.done() for future in futures)):
            if arrived.wait(POLL):
                arrived.clear()
            elif time.monotonic() - checked > SLICE_SECONDS:
                is_lost, checked = self._has_lost_a_worker(), time.monotonic()
            yield 0
        results: list[Any] = [SiteLost()]
        if not is_lost and all(future.status == "finished" for future in futures):
            with suppress(TimeoutError, CancelledError):  # its worker has gone in the meantime
                results = [self._courier.loads(f.result(2 * CONNECT_SECONDS)) for f in futures]
        if errors := [result for result in results if isinstance(result, Exception)]:
            self._losses += 1
            self._has_lost_a_worker()
            self.client.cancel(futures)
            raise min(errors, key=lambda error: isinstance(error, SiteLost))
        return results

    def _has_lost_a_worker(self) -> bool:
        if self.client.status != "running":
            raise ConnectionError("the cluster's scheduler is gone")
        return bool(self._threads.keys() - self.client.nthreads().keys())

    def close(self) -> None:
        if self.client.status == "running":
            with suppress(OSError):
                self.client.cancel(self._futures)
                self.client.run(_leave, self._name, on_error="ignore")


_posts: dict[tuple[str, str], "_Post"] = {}
"""On a worker: its site for each search, by the search's name and the worker's address."""


class _Message:
    """Pieces for one site. It is used again, since a worker gives freed memory back at once."""

    def __init__(self) -> None:
        self.content, self.size = bytearray(), 0
        self.labels: list[tuple[Any, int, int]] = []

    def add(self, bag: Any, shard: int, piece: Piece) -> None:
        start, self.size = self.size, self.size + len(piece)
        if self.size > len(self.content):
            self.content = self.content + bytes(self.size)
        memoryview(self.content)[start : self.size] = piece
        self.labels.append((bag, shard, len(piece)))

    def clear(self) -> None:
        """Raises `BufferError` if its bytes are still in use, as by a worker of this process."""
        self.content.append(0)
        self.content.pop()
        self.size, self.labels = 0, []


class _Post:
    """A site with its ties to the others."""

    def __init__(self, name: str, worker: Any, parcel: bytes) -> None:
        self.name, self.worker = name, worker
        recipe, self.courier = unpacked(parcel)
        limit = min(memory.default_limit(), (worker.memory_manager.memory_limit or 2**62) // 2)
        self.site: Site = recipe(worker.state.nthreads, limit)
        self.site.send = self._send
        self.busy = threading.Condition()
        self.orders = 0
        """How many are being obeyed."""
        self._unsent: list[tuple[Any, _Message]] = []
        self._mail: dict[int, _Message] = {}
        self._spare: list[_Message] = []
        self._queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """An `asyncio.Lock` is fair, so a site's messages come in the order sent."""
        self._lock = threading.Lock()
        self._pool: Any = None
        worker.handlers["tremaux_pieces"] = _receive

    def join(self, _: bytes, addresses: list[str]) -> tuple[Capacity, Any]:
        with self.busy:  # an order from before a loss may still be running
            self.busy.wait_for(lambda: self.orders == 1)
        self.addresses, self._unsent, self._mail = addresses, [], {}
        self._queues.clear()
        self.site.number, self.site.sites = addresses.index(self.worker.address), len(addresses)
        return self.site.capacity(), self.site.bags.names()

    def begin(self, layout: Layout, copy: int, origins: list[str]) -> None:
        bags = self.site.bags
        names = [("copy", copy, origin) for origin in origins]
        pieces = ((d, p) for name in names for d in bags.sizes(name) for p in bags.copies(name, d))
        self.site.rearrange(layout, pieces)

    def keep(self, copy: int, needed: int | None) -> None:
        site, name = self.site, ("copy", copy, self.worker.address)
        names: list[Any] = site.bags.names()
        for old in names:
            if old[0] == "copy" and old[1] not in (copy, needed):
                site.bags.drop(old)
        for depth, piece in chain([(0, b"")], site.contents()):  # even an empty copy is one
            site.bags.add(name, depth, piece)
            if site.sites > 1:
                self._send((site.number + 1) % site.sites, name, depth, piece)
            site.bags.relieve()

    def export(self) -> None:
        """All sites empty their outboxes before any lists its contents."""
        self._exported = self.site.contents()

    def exported(self) -> list[Parcel]:
        return list(islice(self._exported, 16))

    def _send(self, site: int, bag: Any, shard: int, piece: Piece) -> None:
        """An empty piece, such as a vote, goes at once."""
        with self._lock:
            if site not in self._mail:
                self._mail[site] = self._spare.pop() if self._spare else _Message()
            self._mail[site].add(bag, shard, piece)
            most = min(MESSAGE_BYTES, self.site.bags.quota // (8 * self.site.sites))
            if not piece or self._mail[site].size >= most:
                self._dispatch(site)
                self._wait(MOST_UNSENT * (self.site.sites - 1))

    def flush(self) -> None:
        with self._lock:
            for site in list(self._mail):
                self._dispatch(site)
            self._wait(0)

    def _dispatch(self, site: int) -> None:
        sending = self._sent(self.addresses[site], message := self._mail.pop(site))
        sent = asyncio.run_coroutine_threadsafe(sending, self.worker.loop.asyncio_loop)
        self._unsent.append((sent, message))

    def _wait(self, most_unsent: int) -> None:
        while self._unsent and (len(self._unsent) > most_unsent or self._unsent[0][0].done()):
            sent, message = self._unsent.pop(0)
            try:
                sent.result()
            except OSError:
                raise SiteLost from None
            with suppress(BufferError):
                message.clear()
                self._spare.append(message)

    async def _sent(self, address: str, message: _Message) -> None:
        dask = need("distributed", "cluster")
        if self._pool is None:
            arguments = self.worker.connection_args
            self._pool = dask.core.ConnectionPool(
                timeout=CONNECT_SECONDS, connection_args=arguments
            )
        async with self._queues[address]:
            await self._pool
            await self._pool(address).tremaux_pieces(
                place=(self.name, address),
                labels=message.labels,
                pieces=dask.protocol.to_serialize(memoryview(message.content)[: message.size]),
            )


async def _receive(place: Any, labels: Any, pieces: Any) -> None:
    rest = memoryview(pieces)
    if post := _posts.get(tuple(place)):
        for bag, shard, size in labels:
            post.site.receive(tuple(bag), shard, rest[:size])
            rest = rest[size:]


def _obey(name: str, order: bytes) -> bytes:
    worker, (verb, *args) = need("distributed", "cluster").get_worker(), pickle.loads(order)
    post = _posts.get((name, worker.address))
    try:
        if post is None and verb != "join":
            raise SiteLost
        post = _posts[name, worker.address] = post or _Post(name, worker, args[0])
        with post.busy:
            post.orders += 1
        try:
            result = getattr(post if hasattr(post, verb) else post.site, verb)(*args)
            post.flush()
        finally:
            with post.busy:
                post.orders -= 1
                post.busy.notify_all()
    except Exception as error:
        tblib.pickling_support.install(result := error)  # so that its traceback goes with it
    return post.courier.dumps(result) if post else pickle.dumps(result)


async def _leave(name: str, dask_worker: Any) -> None:
    if post := _posts.pop((name, dask_worker.address), None):
        while post.orders:
            await asyncio.sleep(POLL)
        post.site.close()
        if post._pool:
            await post._pool.close()
