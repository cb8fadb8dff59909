"""The compilations of one function: for wider and wider integers, and for data of other types."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tremaux import questions
from tremaux.compiler.backend.emitter import Doubt
from tremaux.compiler.frontend.inputs import fingerprint
from tremaux.compiler.refusal import TooWide, Unsupported
from tremaux.functions import sums
from tremaux.functions.compiled import objects
from tremaux.functions.compiled.program import Program, signature
from tremaux.functions.compiled.reading import Outcome
from tremaux.functions.compiled.running import GeneratorRun, Run
from tremaux.functions.history import History
from tremaux.functions.world import World
from tremaux.kernels import cache
from tremaux.running.settings import usable_cores
from tremaux.support.background import without_forks
from tremaux.support.memory import without_collections

WIDTHS = (64, 128, 256, 1024)
MOST = 16  # compilations that are kept
_FAIR_RACE = 1.0  # seconds
_LONG = 0.3  # seconds of recursion, after which to see whether a walk would be faster
_WORTH_SKIPPING = 0.002  # seconds
_TO_BE_WALKED = -1
_GAIN = 8  # compiled code is mostly at least so many times as fast as the interpreter


class Failure(Exception):
    """Only the interpreter can run this call. The message says why."""


def programs_of(history: History) -> "Programs":
    programs = history.programs = history.programs or Programs(history)
    return programs


class Programs:
    def __init__(self, history: History) -> None:
        self.history = history
        self.least_workers: float | None = None
        """With how many a walk is faster than recursion, once that has been asked."""
        self.may_give_bool = False
        self._known: list[Program] | None = None
        self._compiling = threading.RLock()
        self._widths: tuple[int, ...] = WIDTHS
        self._wide_seconds = 0.0
        """How long the call took that proved the narrower widths useless."""

    def run(
        self, world: World, max_depth: int, goes_on: Callable[[], bool], seconds: float = math.inf
    ) -> Outcome | None:
        """None if `goes_on` said to stop, or code ran for `seconds`. It compiles what is needed.

        Raises `Failure`.
        """
        for bits in self._widths:
            if run := self.prepared(world, bits):
                if self.history.patience:
                    self.history.forgive()
                self.history.patience, end = 0, time.perf_counter() + seconds
                status = self._call(run, max_depth, goes_on, end) if goes_on() else None
                self.history.has_lost = status is None and run.seconds > _FAIR_RACE
                if status != Doubt.WIDTH:
                    return self._outcome(run, status)
        raise Failure(
            f"an integer needs more than {WIDTHS[-1]:,} bits, or a counter or the length of a "
            "range needs more than 62"
        )

    def run_known(self, world: World, max_depth: int, end: float) -> Outcome | None:
        """The outcome by code that is at hand, if there is any that gets there before `end`."""
        began, outcome, repaid = time.perf_counter(), None, 0.0
        try:
            for run in filter(None, (self._bound(world, bits) for bits in self._widths)):
                if (status := self._call(run, max_depth, lambda: True, end)) != Doubt.WIDTH:
                    ended, outcome = time.perf_counter(), self._outcome(run, status)
                    reading = time.perf_counter() - ended  # CPython too would make those objects
                    repaid = _GAIN * run.seconds + reading
                    break
        except Failure:
            self.history.fail(time.perf_counter() - began)
        if (taken := time.perf_counter() - began) > repaid:
            self.history.waste(taken - repaid)
        return outcome

    def prepared(self, world: World, bits: int) -> Run | None:
        """None if the data needs wider integers. Raises `Failure`."""
        try:
            with self._compiling:
                return self._bound(world, bits) or self._compiled(world, bits)
        except TooWide:
            return None
        except Exception as error:  # the data may even have changed while it was read
            raise Failure(error if isinstance(error, Unsupported) else repr(error)) from error

    def is_sum(self, world: World) -> bool:
        """Whether the call may be run as a walk. Raises `Failure`."""
        run = next(filter(None, (self.prepared(world, bits) for bits in WIDTHS)), None)
        return run is not None and self._is_sum(run)

    def _is_sum(self, run: Run) -> bool:
        self.may_give_bool |= run.program.may_give_bool
        return run.program.is_pure and sums.is_sum(run.world.function, run.world.args)

    def suits_a_walk(self, world: World) -> bool:
        """A walk gains by lanes or by many cores. It is slower than recursion otherwise."""
        if self.least_workers is None:
            self.least_workers = math.inf
            with suppress(Exception):  # the recursion will meet it again
                problem = sums.as_problem(world.function, world.args, world.keywords)
                self.least_workers = problem.least_workers[questions.explain(problem).engine]
        return min(self.history.workers or math.inf, usable_cores()) >= self.least_workers

    def _bound(self, world: World, bits: int) -> Run | None:
        if self._known is None:
            with without_forks():
                objects.load()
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
        with without_forks(), without_collections():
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

    def _call(
        self, run: Run, max_depth: int, goes_on: Callable[[], bool], end: float
    ) -> int | None:
        world, began = run.world, time.perf_counter()
        is_open = self.least_workers is None
        may_walk = (is_open or self.suits_a_walk(world)) and self._is_sum(run)
        walks_from = began + (_LONG if is_open else 0) if may_walk else math.inf
        is_handed_over = False

        def is_wanted() -> bool:
            nonlocal is_handed_over
            now = time.perf_counter()
            is_handed_over = now > walks_from and self.suits_a_walk(world)
            return goes_on() and now < end and not is_handed_over

        try:
            status = run.call(max_depth, is_wanted)
        except RuntimeError as error:
            raise Failure(f"there is no room for its stack: {error}") from None
        if status not in (0, None, Doubt.WIDTH):
            raise Failure(
                "it compiles, but this call meets a case that only the interpreter runs, such as "
                "an exception, a full `lru_cache`, or a list that is yielded while in use"
            )
        return _TO_BE_WALKED if is_handed_over else status

    def _note_width(self, run: Run) -> None:
        """The next call starts at this width, until one is much shorter, and so may need less."""
        if run.program.bits > self._widths[0] and run.seconds > _WORTH_SKIPPING:
            self._widths, self._wide_seconds = WIDTHS[WIDTHS.index(run.program.bits) :], run.seconds
        elif run.seconds < self._wide_seconds / 2:
            self._widths, self._wide_seconds = WIDTHS, 0.0

    def _outcome(self, run: Run, status: int | None) -> Outcome | None:
        if status == _TO_BE_WALKED:
            return Outcome(is_sum=True)
        if status == 0:
            self._note_width(run)
        try:
            return run.outcome() if status == 0 else None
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
