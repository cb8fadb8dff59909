"""Which engine runs the next slice.

A search starts in Python. If it lasts, the likelier engine is compiled in the background. If it
lasts longer, so is the other, and the two race. An engine whose integers prove too narrow gives way
to a wider one.
"""

import copy
import math
import sys
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

from tremaux.compiler.refusal import Unsupported
from tremaux.errors import InputError, Timeout
from tremaux.search.choosing import (
    ENGINES,
    LIGHT,
    PATIENCE,
    WIDTHS,
    CopyTime,
    Notice,
    has_compiled,
    insist,
    narrowest,
)
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.engine import Doubted, Engine, PythonEngine, Task
from tremaux.search.tree.folds import Fold
from tremaux.search.tree.python import Walker
from tremaux.support.background import Background, check_cancelled, without_forks
from tremaux.support.inspection import BUILT_IN, attributes

WORTH_WAITING = (
    0.6  # seconds on one engine, after which a search that has ended waits for the compiler
)
WORTH_RACING_AGAIN = 2.0  # seconds of one search, if an earlier one of its class had a race
MOST_DROPPED = 4  # compiles that a class may begin in vain
TRIAL = 0.015  # seconds that an engine runs before it is judged
BEYOND_NATIVE = 2e8  # nodes a second that no scalar loop reaches, so that it need not be tried
REORDERED = "`undo` cannot give a set its order back. Loop over sorted(...), or change a copy"


@dataclass
class _Experience:
    """What this process has seen of one class of problems."""

    interpreted: float = 0.0
    compiled: float = 0.0
    """Seconds of those searches that lanes could answer."""
    winners: dict[bool, str] = field(default_factory=dict)
    """Of the races of walks in any order, and of those in depth-first order."""
    has_left_lanes: bool = False
    heavy_size: float = math.inf
    """The `_size` of the last instance, if its tables were not light."""
    python_rate: float = 0.0
    """The most nodes a second that the interpreter has made."""
    last_nodes: int = 0
    """Those of the search before. The next is likely to be as long."""
    refused: int = 0
    """How often the compiler has refused it. It is asked half as soon after each time."""
    dropped: int = 0
    """How many compiles were cut short because their search had ended."""


_experience: WeakKeyDictionary[type, _Experience] = WeakKeyDictionary()


@dataclass
class _Record:
    """Recent work of one engine."""

    nodes: float = 0.0
    seconds: float = 0.0
    total_seconds: float = 0.0

    @property
    def rate(self) -> float:
        return self.nodes / self.seconds if self.seconds else 0.0


def engine_named(
    name: str, hooks: Hooks, fold: Fold[Any], least_bits: int, may_compile: bool = True
) -> Engine | None:
    """An engine of that name with at least `least_bits`. Raises `Unsupported` if none compiles."""
    with without_forks():
        from tremaux.search.tree.compiled import loading

    engine = loading.engine(name, hooks, fold, least_bits)
    if engine or not may_compile:
        return engine
    compile_ = partial(loading.engine, name, hooks, fold, least_bits)
    return narrowest("vector" if name in ("vector", "ordered") else "native", least_bits, compile_)


def refusal_of(name: str, hooks: Hooks, fold: Fold[Any]) -> Unsupported | None:
    """Why an engine of that name cannot be compiled, if it cannot."""
    try:
        engine_named(name, hooks, fold, 0)
    except Unsupported as refusal:
        return refusal
    except Exception as error:
        return _failure(error)
    return None


def _failure(error: Exception) -> Unsupported:
    """A fault of the compiler's own must not stop a search."""
    return Unsupported(f"the compiler failed: {error!r}")


class Chooser:
    """An engine that was named is awaited for up to half of `timeout`. Then Python starts."""

    def __init__(
        self,
        hooks: Hooks,
        fold: Fold[Any],
        choice: str,
        ordered: bool,
        timeout: float | None = None,
    ) -> None:
        if choice not in ENGINES:
            raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {choice!r}")
        self.hooks, self.fold, self.choice = hooks, fold, choice
        self.python = PythonEngine(hooks, fold)
        self.refusals: dict[str, Unsupported] = {}
        """Why an engine is out of the running."""
        self._ready: dict[str, Engine] = {}
        self._least_bits = dict.fromkeys(WIDTHS, 0)
        self._records: dict[Engine, _Record] = defaultdict(_Record)
        self._lock = threading.RLock()
        self._compiler: Background | None = None
        self._seen = _experience.setdefault(hooks.kind, _Experience())
        self._ordered = ordered
        if choice == "native" or (ordered and not fold.suits_ordered_lanes):
            self.refusals["vector"] = Unsupported("SIMD lanes cannot keep the order of this search")
        self._has_raced = not self._may_race
        self.held_back_by: str | None = None
        """What keeps the search in Python though it compiles."""
        self.reorders_sets = False
        """If so, a replay would meet a set in another order, so the walk must stay in one piece."""
        self._notice = Notice(hooks)
        is_plain = hooks.has_plain_integers and not self._seen.has_left_lanes
        # The scalar engine compiles sooner, which matters most to a search that may end at once.
        likelier = "vector" if is_plain and not fold.may_end_early else "native"
        winners = self._seen.winners
        self._favourite = winners.get(ordered) or winners.get(not ordered) or likelier
        if choice in WIDTHS:
            self._favourite = choice
        self._copy_time, self._nodes = CopyTime(hooks), 0
        self._is_sprinting = False
        """Whether it has begun on the scalar engine, which starts sooner, to end early perhaps."""
        self._is_awaited = choice in WIDTHS
        """Whether the engine that was named is yet to be compiled or refused."""
        if choice in WIDTHS and choice not in self.refusals:
            if timeout is None:
                self.prepare(choice)
            else:
                self._compiler = Background(self._improve)
                self._compiler.join(min(timeout / 2, threading.TIMEOUT_MAX))
        elif choice == "auto" and has_compiled() and self._may_copy(0.0):
            if fold.may_end_early:
                self.prepare("native", may_compile=False)
                self._is_sprinting = bool(self._ready)
            self._reuse()
        self._insist()

    @property
    def _may_race(self) -> bool:
        return self.choice == "auto" and "vector" not in self.refusals and self.fold.is_repeatable

    def _reuse(self) -> None:
        """Take an engine that this process has compiled already, if there is none."""
        for name in self._entrants():
            if not self._ready:
                self.prepare(name, may_compile=False)

    def _refuse(self, name: str, refusal: Unsupported) -> None:
        """The next search of this class is likely to meet the same, and need not try at once."""
        with self._lock:
            self.refusals[name] = refusal.with_traceback(None)
            self._ready.pop(name, None)
            if name == "native":
                self._seen.interpreted, self._seen.refused = 0.0, self._seen.refused + 1
            else:
                self._seen.has_left_lanes = True

    def _insist(self) -> None:
        if self._is_awaited and self.choice in {*self.refusals, *self._ready}:
            self._is_awaited = False
            if refusal := self.refusals.get(self.choice):
                insist(self.choice, refusal)

    def prepare(self, name: str, may_compile: bool = True) -> None:
        """Make the narrowest engine of that name ready, or note why there is none."""
        kind = "ordered" if name == "vector" and self._ordered else name
        try:
            engine = engine_named(kind, self.hooks, self.fold, self._least_bits[name], may_compile)
        except Unsupported as refusal:
            self._refuse(name, refusal)
        else:
            with self._lock:
                self._ready |= {name: engine} if engine else {}
                self.check_claim()

    def check_claim(self) -> None:
        """Under the user's claim there is no unbroken compiled walk to fall back on."""
        for name, engine in list(self._ready.items()):
            if engine.reorders_sets and self.hooks.is_claimed:
                self.reorders_sets = True
                self.give_up(name, REORDERED)

    def forget(self) -> None:
        """The problem's data has changed since the engines copied it."""
        with self._lock:
            self._ready.clear()

    def hurry(self) -> None:
        with self._lock:
            for engine in self._ready.values():
                engine.hurry()

    def give_up(self, name: str, reason: str) -> None:
        self._refuse(name, Unsupported(reason))

    def fastest(self) -> Engine:
        """The engine that a long search would come to. It waits for compiles and races."""
        if self._compiler:
            self._compiler.join()
        while self.choice != "python" and (self._missing() or not self._has_raced):
            self._improve()
        return self._leader() or self.python

    @property
    def is_compiled(self) -> bool:
        return self.pick() is not self.python

    @property
    def stays_in_python(self) -> bool:
        is_settled = self.choice == "python" or not (self.is_compiling or self._missing())
        return is_settled and not self.is_compiled

    def pick(self, may_compile: bool = True) -> Engine:
        with self._lock:
            if self.choice == "python":
                return self.python
            self._insist()
            if self._is_sprinting and self._busy > LIGHT:
                self._is_sprinting = False
                for name in self._missing():
                    self.prepare(name, may_compile=False)
            if may_compile and not (self.is_compiling or self._is_sprinting) and self._is_due():
                self._compiler = Background(self._improve)
            leader = self._leader()
            if not leader or self.choice != "auto":
                return leader or self.python
            ours, theirs = self._records[leader], self._records[self.python]
            # Python wins where most nodes are doubted. That may pass, so the leader keeps a share.
            is_on_trial = ours.total_seconds < TRIAL + theirs.total_seconds / 10
            return leader if is_on_trial or ours.rate >= theirs.rate else self.python

    def record(self, engine: Engine, nodes: int, seconds: float) -> None:
        with self._lock:
            record = self._records[engine]
            memory = 0.5 ** (seconds / 0.1)
            record.nodes = record.nodes * memory + nodes
            record.seconds = record.seconds * memory + seconds
            record.total_seconds += seconds
            self._nodes += nodes
            if engine is self.python:
                self._seen.interpreted += seconds
                if nodes >= 100 and seconds:  # a shorter slice may be mostly its checks
                    self._seen.python_rate = max(self._seen.python_rate, nodes / seconds)
                self.mention_refusal(record.total_seconds)
            elif not self._has_raced:
                self._seen.compiled += seconds

    @property
    def owes_a_reason(self) -> bool:
        """Whether the user is to be told why the search is slow, if the compiler can say."""
        return self._notice.is_due(self._records[self.python].total_seconds)

    def mention_refusal(self, seconds: float) -> None:
        """Tell the user what keeps the search in Python, once it has run there for long."""
        if self.choice == "auto" and (reason := self.held_back_by or self.refusals.get("native")):
            self._notice.give(seconds, reason)

    def doubted(self, engine: Engine, doubt: Doubted) -> None:
        """Native code goes on after most doubts. Lanes cannot skip a node, so they stop."""
        with self._lock:
            name = engine.name
            if self._ready.get(name) is not engine:
                return
            if doubt.too_narrow and engine.bits < WIDTHS[name][-1]:
                self._least_bits[name] = engine.bits + 1
                self._has_raced = not self._may_race
                del self._ready[name]
            elif name == "vector":
                self._refuse(name, Unsupported(doubt.reason or "its data does not fit them"))
            self._reuse()

    def give_way(self) -> None:
        """Let the compiler have the interpreter for a moment, if it is at work."""
        if compiler := self._compiler:
            compiler.join(0.006)

    def close(self) -> None:
        """Leave no thread behind, unless LLVM itself would hold up Ctrl-C or a timeout.

        A compile is dropped, unless many short searches show that the next will need it.
        """
        self._seen.last_nodes = self._nodes
        if compiler := self._compiler:
            is_stopped = isinstance(sys.exception(), KeyboardInterrupt | Timeout)
            is_worth_it = self._spent > WORTH_WAITING and not self._copy_time.exceeds(
                WORTH_WAITING, self._spent
            )
            if is_worth_it and not is_stopped:
                compiler.join()
            self._seen.dropped += compiler.is_alive()
            compiler.cancel(0.1 if is_stopped else None)
        with self._lock:  # else their memory would wait for the collector of cycles
            for engine in {*self._records, *self._ready.values()}:
                engine.release()

    @property
    def is_compiling(self) -> bool:
        return self._compiler is not None and self._compiler.is_alive()

    def _entrants(self) -> list[str]:
        """The engines that are in the running, the favourite first."""
        names = (name for name in WIDTHS if name not in self.refusals)
        return sorted(names, key=lambda name: name != self._favourite)

    def _leader(self) -> Engine | None:
        return next((self._ready[name] for name in self._entrants() if name in self._ready), None)

    def _missing(self) -> list[str]:
        return [name for name in self._entrants()[:1] if name not in self._ready]

    @property
    def _spent(self) -> float:
        """The seconds that all searches of this class have run at the present stage."""
        return self._seen.interpreted if self._missing() else self._seen.compiled

    @property
    def _busy(self) -> float:
        """The seconds that this search has run."""
        return sum(record.total_seconds for record in self._records.values())

    def _is_due(self) -> bool:
        busy = self._busy
        # Searches that keep dropping their compiles begin one only if they will wait for it.
        may_begin = self._seen.dropped < MOST_DROPPED or self._spent > WORTH_WAITING
        earned = self._spent if may_begin else min(self._spent, busy)
        if self._missing():
            if self.choice != "auto":
                return True
            patience = PATIENCE * 2 ** min(self._seen.refused, 4)
            holds_up_processes = self.hooks.is_claimed and busy > 2 * PATIENCE
            return (max(earned, busy) > patience or holds_up_processes) and self._may_copy(busy)
        if self._has_raced:
            return False
        has_winner = self._ordered in self._seen.winners
        return busy > WORTH_RACING_AGAIN if has_winner else earned > PATIENCE

    @cached_property
    def _size(self) -> int:
        """The length of the longest table on `self`."""
        held = attributes(self.hooks.problem).values()
        return max((len(value) for value in held if type(value) in BUILT_IN), default=0)

    def _may_copy(self, busy: float) -> bool:
        """Whether this search is long enough to pay for a kernel's copy of the tables."""
        seen = self._seen
        length = max(busy, seen.last_nodes / seen.python_rate if seen.python_rate else 0.0)
        if length < LIGHT and self._size >= seen.heavy_size:  # even a look at them would be felt
            return False
        seen.heavy_size = self._size if self._copy_time.exceeds(LIGHT) else math.inf
        return not self._copy_time.exceeds(length + LIGHT, seen.interpreted)

    def _improve(self) -> None:
        """Compile the favourite, or else hold a race."""
        if missing := self._missing():
            self._compile(missing[0])
            return
        rates = self._race() if len(self._entrants()) > 1 else {}
        with self._lock:
            self._has_raced = True
            self._favourite = max(rates, key=rates.__getitem__, default=self._favourite)
            self._seen.winners[self._ordered] = next(iter(self._entrants()), self._favourite)

    def _race(self) -> dict[str, float]:
        """The nodes a second of each entrant. One that proves too narrow runs again, wider."""
        rates: dict[str, float] = {}
        for name in self._entrants():
            if rates.get("vector", 0) >= BEYOND_NATIVE:
                break
            while name not in rates and name not in self.refusals:
                if engine := self._ready.get(name) or self._compile(name):
                    rates |= self._raced(engine)
        return rates

    def _compile(self, name: str) -> Engine | None:
        try:
            self.prepare(name)
        except Exception as error:
            self._refuse(name, _failure(error))
        return self._ready.get(name)

    def _raced(self, engine: Engine) -> dict[str, float]:
        """Its nodes a second from the root, or nothing if it dropped out. The work is not kept."""
        nodes, began, runner = 0, time.thread_time(), copy.copy(engine)
        runner.fold = copy.copy(self.fold)  # so that the search learns nothing out of turn
        try:
            walker = Walker(self.hooks, Subtrees())
            walker.run_until(0.0)
            tasks: list[Task] = [walker.position()] if walker.stack else []
            while tasks and time.thread_time() - began < TRIAL:
                check_cancelled()
                outcome = runner.run(tasks.pop(), TRIAL / 4)
                nodes, tasks = nodes + outcome.nodes, [] if outcome.error else outcome.rest
        except Doubted as doubt:
            self.doubted(engine, doubt)
        except Exception:  # the search itself will meet it
            tasks = []
        if self._ready.get(engine.name) is not engine:
            return {}
        if engine.name == "vector" and not tasks:
            return {engine.name: BEYOND_NATIVE}  # so small a tree is no test
        return {engine.name: nodes / (time.thread_time() - began + 1e-6)}
