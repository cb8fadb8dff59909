"""The compilations of one function: for wider and wider integers, and for data of other types."""

import threading
import time
from collections.abc import Callable

from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.frontend.inputs import fingerprint
from tremaux.compiler.refusal import TooWide, Unsupported
from tremaux.functions.compiled.program import Program, signature
from tremaux.functions.compiled.reading import Outcome
from tremaux.functions.compiled.running import GeneratorRun, Run
from tremaux.functions.history import History
from tremaux.functions.world import World
from tremaux.kernels import cache
from tremaux.support.background import without_forks

WIDTHS = (64, 128, 256, 1024)
MOST = 16  # compilations that are kept
_FAIR_RACE = 1.0  # seconds
_GAIN = 5  # compiled code is surely so many times as fast as the interpreter


class Failure(Exception):
    """Only the interpreter can run this call. The message says why."""


def programs_of(history: History) -> "Programs":
    programs = history.programs = history.programs or Programs(history)
    return programs


class Programs:
    def __init__(self, history: History) -> None:
        self.history = history
        self._known: list[Program] | None = None
        self._compiling = threading.RLock()

    def run(self, world: World, max_depth: int, goes_on: Callable[[], bool]) -> Outcome | None:
        """None if `goes_on` said to stop. It compiles what is needed, and raises `Failure`."""
        for bits in WIDTHS:
            try:
                with self._compiling:
                    run = self._bound(world, bits) or self._compiled(world, bits)
            except TooWide:
                continue
            except Exception as error:  # the data may even have changed while it was read
                raise Failure(error if isinstance(error, Unsupported) else repr(error)) from error
            self.history.patience = 0
            status = self._call(run, max_depth, goes_on) if goes_on() else None
            self.history.has_lost = status is None and run.seconds > _FAIR_RACE
            if status != Doubt.WIDTH:
                return None if status is None else self._outcome(run)
        raise Failure(f"an integer needs more than {WIDTHS[-1]:,} bits")

    def run_known(self, world: World, max_depth: int, end: float) -> Outcome | None:
        """The outcome by code that is at hand, if there is any that gets there before `end`."""
        began, outcome, worked = time.perf_counter(), None, 0.0
        try:
            for run in filter(None, (self._bound(world, bits) for bits in WIDTHS)):
                status = self._call(run, max_depth, lambda: time.perf_counter() < end)
                if status != Doubt.WIDTH:
                    outcome, worked = None if status is None else self._outcome(run), run.seconds
                    break
        except Failure:
            self.history.fail(time.perf_counter() - began)
        if (taken := time.perf_counter() - began) > _GAIN * worked:
            self.history.waste(taken - _GAIN * worked)
        return outcome

    def _bound(self, world: World, bits: int) -> Run | None:
        if self._known is None:
            with without_forks():
                self._known = cache.load(_key(world))
        for program in self._known:
            if (program.bits, program.signature) == (bits, signature(world)):
                try:
                    return _run_of(program, world)
                except Exception:  # to follow a way through other data can fail in any manner
                    continue
        return None

    def _compiled(self, world: World, bits: int) -> Run:
        """A global number is built in at first. If that code does not fit again, it is passed."""
        known = self._known or []
        with without_forks():
            program = Program(world, bits, all(other.bits != bits for other in known))
        try:
            run = _run_of(program, world)
        except Exception as error:
            if isinstance(error, Unsupported | MemoryError):
                raise
            raise Unsupported(
                "a list, set or dict that is changed is reached in two ways that compiled code "
                "would take for two objects, or the data does not keep to one type"
            ) from error
        self._known = [program, *known][:MOST]
        cache.save(_key(world), program)
        return run

    def _call(self, run: Run, max_depth: int, goes_on: Callable[[], bool]) -> int | None:
        try:
            status = run.call(max_depth, goes_on)
        except RuntimeError as error:
            raise Failure(f"there is no room for its stack: {error}") from None
        if status not in (0, None, Doubt.WIDTH):
            raise Failure(
                "it compiles, but this call raises an exception on its way, fills a cache that has "
                "a `maxsize`, or runs out of room"
            )
        return status

    def _outcome(self, run: Run) -> Outcome:
        try:
            return run.outcome()
        except Unsupported as refusal:
            raise Failure(refusal) from None


def _run_of(program: Program, world: World) -> Run:
    run = (GeneratorRun if program.is_generator else Run)(program, world)
    if not world.is_intact:
        raise Unsupported("an attribute of a class or a module has changed since the call began")
    return run


def _key(world: World) -> object:
    function = world.function
    return "function", fingerprint(getattr(function, "__wrapped__", function))
