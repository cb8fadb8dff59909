"""A thread's work on shards, in dicts. `site.Hand` says what each method does.

A record is a line of JSON: a state and its note; or for a state that has been seen, just its key.
"""

import dataclasses
import enum
import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from tremaux.compiler.frontend import records
from tremaux.compiler.frontend.classes import written
from tremaux.errors import InputError, ProblemError
from tremaux.search import shapes
from tremaux.search.hooks import Hooks
from tremaux.search.states.graph import key_function
from tremaux.search.states.rounds.bags import Piece
from tremaux.search.states.rounds.rule import Rule
from tremaux.search.states.rounds.site import Layout, Post, Report, Terms
from tremaux.search.surroundings import Watch, surroundings
from tremaux.support import plain

BYTES_EACH, BYTES_A_CHARACTER = 300, 4  # about what a state takes in a dict
AT_A_TIME = 16


class DictTable:
    def __init__(self, quota: int) -> None:
        self.quota, self.bytes_each = quota, BYTES_EACH
        self.clear()

    def clear(self) -> None:
        self.kept: set[Any] = set()
        """The keys that were absorbed as seen."""
        self.seen: set[Any] = set()
        self.layer: dict[Any, tuple[Any, Any]] = {}
        self.next: dict[Any, tuple[Any, Any]] = {}

    @property
    def size(self) -> int:
        return self.bytes_each * sum(map(len, (self.kept, self.seen, self.layer, self.next)))

    def knows(self, key: Any) -> bool:
        return key in self.seen or key in self.layer or key in self.kept


class PythonHand:
    form = "json"

    def __init__(self, rule: Rule, hooks: Hooks, classes: shapes.Classes) -> None:
        self.rule, self.hooks, self.classes, self.key = rule, hooks, classes, key_function(hooks)
        self._watch = Watch(() if hooks.is_trusted else surroundings(hooks.problem, settles=True))
        self._outbox: dict[int, bytearray] = defaultdict(bytearray)

    def new_table(self, quota: int, is_ordered: bool) -> DictTable:
        return DictTable(quota)

    def prepare(self, terms: Terms) -> None:
        self._sample_mask = terms[0]

    def aim(self, post: Post, depth: int, layout: Layout, chunk: int) -> None:
        self._post, self._shards, self._chunk = partial(post, depth), layout.shards, chunk
        self._outbox.clear()

    def flush(self) -> None:
        while self._outbox:
            shard, piece = self._outbox.popitem()
            self._post(shard, bytes(piece))

    def _send(self, key: Any, line: bytes) -> None:
        shard = stable_hash(key) % self._shards
        self._outbox[shard] += line
        if len(self._outbox[shard]) > self._chunk:
            self._post(shard, bytes(self._outbox.pop(shard)))

    def scatter(self, piece: bytes) -> None:
        for line in piece.splitlines(keepends=True):
            self._send(self.read(line)[0], line)

    def absorb(self, table: DictTable, piece: Piece, are_seen: bool) -> Piece:
        lines = bytes(piece).splitlines(keepends=True)
        table.bytes_each = BYTES_EACH + BYTES_A_CHARACTER * len(piece) // len(lines)
        while lines and table.size < table.quota:
            key, state, note = self.read(lines.pop())
            if are_seen:
                table.kept.add(key)
            elif self.rule.forgets or not table.knows(key):
                new = state, self.rule.note_of(note)
                old = table.next.get(key)
                table.next[key] = self.rule.merged(old, new) if old else new
        return b"".join(lines)

    def turn(self, table: DictTable) -> None:
        table.layer, table.next = table.next, {}

    def explore(self, table: DictTable, report: Report, own: int, is_alone: bool) -> bool:
        rule = self.rule
        for _ in range(min(AT_A_TIME, len(table.layer))):
            key, (state, note) = table.layer.popitem()
            if rule.forgets:
                report.digests[0] += (digest := stable_hash(key))
                report.samples += [] if digest >> 32 & self._sample_mask else [digest]
            else:
                table.seen.add(key)
            report.findings.sizes[0] += 1
            for child, its_note in rule.explore(self.hooks, state, note, report.findings):
                self._send(self.key(child), self.record(None, child, rule.words_of(its_note)))
        return not table.layer

    def assist(self, table: DictTable, report: Report) -> bool:
        """Its site has no other thread."""
        return False

    def dump(self, table: DictTable, with_kept: bool) -> Iterator[tuple[int, bytes]]:
        keys = [*table.seen, *(table.kept if with_kept else ())]
        yield from _pieces(-1, (self.record(key, None, ()) for key in keys))
        for layer, states in enumerate((table.layer, table.next)):
            pairs = states.values()
            yield from _pieces(
                layer, (self.record(None, s, self.rule.words_of(n)) for s, n in pairs)
            )

    def record(self, key: Any, state: Any, note: Iterable[int]) -> bytes:
        fields = [self._to_json(key)] if state is None else [self._to_json(state), list(note)]
        return json.dumps(fields, separators=(",", ":")).encode() + b"\n"

    def read(self, line: bytes) -> tuple[Any, Any, list[int]]:
        """As `compiled.records`, of one record."""
        first, *note = json.loads(line)
        value = self._from_json(first)
        return (self.key(value), value, note[0]) if note else (value, None, [])

    def check(self) -> None:
        if name := self._watch.change():
            cause = f"`{name}` was changed during the search. Keep what changes in the state"
            raise ProblemError(*self.hooks.breach(cause).args)

    def _to_json(self, value: Any) -> Any:
        """A tuple is a list, since a state holds no list."""
        kind = type(value)
        if kind is tuple:
            return [self._to_json(item) for item in value]
        if kind is frozenset:
            return {"members": [self._to_json(item) for item in value]}
        if isinstance(value, enum.Enum):
            return {"class": self.classes.name(kind), "value": self._to_json(value.value)}
        if (fields := _fields(value)) is not None:
            return {"class": self.classes.name(kind), "fields": self._to_json(tuple(fields))}
        _spelt(value)  # which refuses any other object
        if kind.__module__ == "numpy":
            return {"numpy": value.dtype.name, "value": plain.to_json(value.item())}
        return plain.to_json(value)

    def _from_json(self, data: Any) -> Any:
        match data:
            case list():
                return tuple([self._from_json(item) for item in data])
            case {"numpy": dtype, "value": value}:
                return shapes.as_kind(dtype, plain.from_json(value))
            case {"members": members}:
                return frozenset(self._from_json(members))
            case {"class": name, "value": value}:
                return self.classes.find(*name)(self._from_json(value))
            case {"class": name, "fields": fields}:
                cls = self.classes.find(*name)
                names = [] if issubclass(cls, tuple) else [f.name for f in dataclasses.fields(cls)]
                return shapes.record(cls, names, list(self._from_json(fields)))
        return plain.from_json(data)


def _pieces(layer: int, lines: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    while piece := b"".join(islice(lines, 256)):
        yield layer, piece


def _fields(value: Any) -> list[Any] | None:
    """Those of a named tuple or a dataclass that is equal to another just if they are."""
    kind = type(value)
    if written(kind, "__eq__") or not getattr(value, "__dict__", {}).keys() <= {
        *(records.fields(kind) or ())
    }:
        return None
    if isinstance(value, tuple):
        return list(value)
    names = records.fields(kind) if records.compares_fields(kind) else None
    return None if names is None else [getattr(value, name) for name in names]


def stable_hash(value: Any) -> int:
    """The same for equal values, in any process. Python's own is not, and often collides."""
    digest = hashlib.blake2b(_spelt(value).encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(digest.digest(), "little")


def _spelt(value: Any) -> str:
    kind = type(value)
    if kind is int or kind is bool:
        return hex(value)
    if kind.__module__ == "numpy" and value.dtype.kind in "iuf":
        return _spelt(value.item())
    if kind in (float, Fraction, Decimal):
        return hex(int(value)) if math.isfinite(value) and value % 1 == 0 else repr(float(value))
    if value is None or kind is str or kind is bytes:
        return repr(value)
    if isinstance(value, enum.Enum):
        return _spelt(value.value)
    if kind is frozenset:
        return f"{{{','.join(sorted(map(_spelt, value)))}}}"
    if (fields := value if kind is tuple else _fields(value)) is not None:
        return f"({','.join(map(_spelt, fields))})"
    raise InputError(
        f"a state that holds a {type(value).__name__} cannot go to a disk, a checkpoint or a "
        "cluster. Use numbers, strings, tuples, frozensets, enums and frozen dataclasses"
    )
