"""`jit`, and the way of one call through it."""

import functools
import inspect
import math
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from sys import getrecursionlimit, setrecursionlimit
from threading import get_ident
from time import perf_counter
from types import FunctionType
from typing import Any, TypedDict, TypeVar, Unpack, overload

from tremaux import questions
from tremaux.errors import InputError, Timeout
from tremaux.functions import depth, generators, racing, sums
from tremaux.functions.history import History
from tremaux.functions.racing import Call, Counting, Interrupted, Watcher, calls, interpreting
from tremaux.functions.variables import WRAPPED, Variable, unwrapped
from tremaux.functions.world import Snapshot, World
from tremaux.running import Progress
from tremaux.support.deadline import Deadline
from tremaux.support.inspection import CACHED

Function = TypeVar("Function", bound=Callable[..., Any])
_SLACK = 50  # calls that the wrapper, or a built-in function at the deepest point, may add


class Settings(TypedDict, total=False):
    timeout: float | None
    max_depth: int | None
    workers: int | None
    progress: bool | Callable[[Progress], object] | None
    checkpoint: str | os.PathLike[str] | None


@overload
def jit(function: Function, **settings: Unpack[Settings]) -> Function: ...
@overload
def jit(**settings: Unpack[Settings]) -> Callable[[Function], Function]: ...


def jit(function: Any = None, **settings: Unpack[Settings]) -> Any:
    """Make a function faster, and let it recurse `max_depth` calls deep. It behaves as before.

    >>> @jit
    ... def triangle(n):
    ...     return n and n + triangle(n - 1)
    >>> triangle(100_000)
    5000050000

    A call raises `Timeout` after `timeout` seconds, and `DepthError` past `max_depth`. A function
    that only adds up its own calls may run as a search, and then takes `workers`, `progress` and
    `checkpoint` as `count` does.
    """
    if unknown := settings.keys() - Settings.__annotations__.keys():
        raise InputError(f"jit takes {', '.join(Settings.__annotations__)}, not {min(unknown)}")
    Deadline(settings.get("timeout"))
    for name in ("workers", "max_depth"):
        number = settings.get(name)
        if number is not None and not (isinstance(number, int) and 0 < number <= 2**28):
            raise InputError(f"{name} must be a whole number from 1 to 2**28, not {number!r}")
    if function is None:
        return functools.partial(jit, **settings)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(jit(function.__func__, **settings))
    if not callable(function) or isinstance(function, type):
        raise InputError(f"jit takes a function, not {function!r}")
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        return function
    return Jitted(unwrapped(function), settings).wrapper


class Jitted:
    def __init__(self, function: Any, settings: Settings) -> None:
        self.function, self.settings, self.history = function, settings, History.of(function)
        self.history.workers = settings.get("workers")
        self.timeout, max_depth = settings.get("timeout"), settings.get("max_depth")
        self.max_depth, self.is_depth_exact = max_depth or depth.MAX_DEPTH, max_depth is not None
        self.name: str = getattr(function, "__name__", "the function")
        self.running: set[int] = set()
        """The threads that are inside it."""
        self.wrapper = self._wrapper()
        self.twin = _twin(function, self.wrapper)
        """While it runs, its name means this, so that it calls itself at full speed."""
        inner = inspect.unwrap(function)
        is_named = isinstance(inner, FunctionType) and self.name.isidentifier()
        self.home = Variable.of(inner, self.name) if is_named else None
        self.levels = 1 if type(function) is FunctionType else 2
        """How many times Python counts each of its calls."""

    def __reduce__(self) -> Any:
        return Jitted, (self.function, self.settings)

    def _wrapper(self) -> Any:
        function, running, call = self.function, self.running, self.call

        def wrapper(*args: Any, **keywords: Any) -> Any:
            if get_ident() in running:
                return function(*args, **keywords)
            return call(function, args, keywords, self.history)

        def generator(*args: Any, **keywords: Any) -> Any:
            made = function(*args, **keywords)
            if get_ident() in running:
                return made
            return self._resumed(made, World(function, args, keywords))

        def walker(*args: Any, **keywords: Any) -> Any:
            if get_ident() in running or get_ident() in interpreting:
                return function(*args, **keywords)
            return self._always_walked(args, keywords)

        chosen = generator if inspect.isgeneratorfunction(function) else wrapper
        if self.settings.get("checkpoint") or (self.settings.get("progress") and chosen is wrapper):
            chosen = walker
        functools.update_wrapper(chosen, function)
        vars(chosen)[WRAPPED] = self
        if type(function) is CACHED:
            vars(chosen).update(cache_info=function.cache_info, cache_clear=function.cache_clear)
        return chosen

    def _resumed(self, generator: Any, live: World) -> Any:
        history = self.history

        def step(function: Any, given: Any, snapshot: Snapshot | None = None) -> Any:
            return self.call(
                function, (given,), {}, history if snapshot else _NEVER_COMPILED, snapshot
            )

        return generators.resumed(step, generator, live, history, self.timeout or math.inf)

    def call(
        self,
        function: Any,
        args: tuple[Any, ...],
        keywords: dict[str, Any],
        history: History,
        snapshot: Snapshot | None = None,
    ) -> Any:
        """A generator's step comes with its `snapshot`. Most calls are short, so this is flat."""
        call = Call()
        if interpreting and get_ident() in interpreting:
            history, snapshot = _NEVER_COMPILED, None
        call.history, call.function, call.args, call.keywords = history, function, args, keywords
        call.max_depth, call.thread = self.max_depth, get_ident()
        call.began = began = perf_counter()
        if self.timeout is not None:
            call.end = began + self.timeout
        call.jitted, call.snapshot, home = self, snapshot, self.home
        if began >= history.prepares_at:
            if outcome := self._prepare(call):
                return self._deliver(call, outcome)
            home = self._home_of_method(args) or home
        try:
            try:
                calls.add(call)
                self.running.add(call.thread)
                if not Watcher.is_running:
                    Watcher.start()
                call.home = home
                limit = _limit.lift(self, home and home.swap(self.wrapper, self.twin))
                if call.snapshot and "print" in call.snapshot.names and sys.stdout:
                    sys.stdout = call.stdout = Counting(call)
                result = function(*args, **keywords)
                if not call.is_watched:  # else a bare `except` may have caught the interruption
                    return result
            finally:
                call.is_open = False
                if call.is_watched:
                    call.settle()
        except Interrupted:
            call.is_open = False
            call.settle()
            if not call.is_watched:  # it is meant for a call further out
                raise
            for inner in sorted(calls, key=lambda other: -other.began):
                if inner.thread == call.thread and inner.began > began:  # it was cut off midway
                    inner.jitted.close(inner)
        except RecursionError as error:
            if not self._finish_compiled(call):
                raise depth.explained(error, self.name, self.max_depth, limit) from None
        finally:
            self.close(call)
        if call.outcome is None:
            raise self._timeout()
        return self._deliver(call, call.outcome)

    def _deliver(self, call: Call, outcome: Any) -> Any:
        if not outcome.is_sum:
            return outcome.deliver(call.printed)
        return self._walked(call.args, call.keywords, call.end)

    def _walked(self, args: tuple[Any, ...], keywords: dict[str, Any], end: float) -> Any:
        """The call as a search. It changes nothing, so the interpreter can take it up anew."""
        options: Any = {**self.settings, "max_depth": self.max_depth}
        options["timeout"] = max(end - perf_counter(), 0) if end < math.inf else None
        try:
            problem = sums.as_problem(self.function, args, keywords)
            total = questions.count(problem, **options)
            if total not in (0, 1) or not (
                self.history.programs.may_give_bool and problem.may_pass_on
            ):
                return total
        except Timeout:
            raise self._timeout() from None
        except InputError:
            raise
        except Exception:  # the interpreter will raise it, from the function itself
            self.history.programs.least_workers = math.inf
        return self.call(self.function, args, keywords, _NEVER_COMPILED)

    def _always_walked(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Only a walk can show its progress, or be saved."""
        from tremaux.functions.compiled.programs import Failure, programs_of

        end = perf_counter() + (math.inf if self.timeout is None else self.timeout)
        with suppress(Failure):
            if programs_of(self.history).is_sum(World(self.function, args, keywords)):
                return self._walked(args, keywords, end)
        if self.settings.get("checkpoint"):
            raise InputError(
                f"{self.name}() cannot have a checkpoint, since it is not known to be a plain sum "
                "of its own calls; write it as a Problem"
            )
        return self.call(self.function, args, keywords, self.history)

    def close(self, call: Call) -> None:
        """Put back what the call borrowed."""
        call.is_open = False
        self.running.discard(call.thread)
        if call.home:
            call.home.swap(self.twin, self.wrapper)
        if call.stdout:
            call.stdout.withdraw()
        calls.discard(call)
        if not calls:
            _limit.restore()
        call.history.spent += perf_counter() - call.began

    def _prepare(self, call: Call) -> Any:
        """The outcome of compiled code, if there is some for this call. Else take a snapshot."""
        history = call.history
        live = call.snapshot or World(call.function, call.args, call.keywords)
        if history.programs and history.spent >= history.patience and not history.has_lost:
            outcome = history.programs.run_known(live, call.max_depth, call.end)
            if outcome:
                return outcome
            if perf_counter() >= call.end:
                raise self._timeout()
        call.snapshot = call.snapshot or history.snapshot(live)
        return None

    def _finish_compiled(self, call: Call) -> bool:
        """Python may run out of stack before `max_depth`, where compiled code need not."""
        if call.snapshot and not call.outcome:
            call.outcome = racing.race(call, is_wanted=True)
        return call.outcome is not None

    def _home_of_method(self, args: tuple[Any, ...]) -> Variable | None:
        """To change a class slows its other methods for a while, so this is seldom done."""
        if not args or not (self.history.is_young or self.history.spent > 1):
            return None
        owners = (cls for cls in type(args[0]).__mro__ if vars(cls).get(self.name) is self.wrapper)
        return next((Variable(cls, self.name) for cls in owners), None)

    def _timeout(self) -> Timeout:
        return Timeout(f"{self.name}() was stopped after its timeout of {self.timeout:g} s")


class _Limit:
    """Python's recursion limit is the whole process's, so it stays up while any call runs."""

    def __init__(self) -> None:
        self.usual = self.lifted = 0
        self._here = threading.local()

    def lift(self, jitted: Jitted, is_direct: object) -> int:
        present = getrecursionlimit()
        if present != self.lifted:
            self.usual = present
        try:
            safe: int = self._here.safe_depth
        except AttributeError:
            safe = self._here.safe_depth = depth.safe_depth()
        below = depth.height() + _SLACK if jitted.is_depth_exact else self.usual
        wanted = below + (jitted.levels if is_direct else jitted.levels + 1) * jitted.max_depth
        if wanted > safe:
            wanted = safe
        if wanted <= present:
            return present
        self.lifted = wanted
        setrecursionlimit(wanted)
        return wanted

    def restore(self) -> None:
        if getrecursionlimit() == self.lifted:  # else the function has set one of its own
            setrecursionlimit(self.usual)
        self.lifted = 0


_limit = _Limit()


def _twin(function: Any, wrapper: Any) -> Any:
    """`function` again, with the attributes of `wrapper`, on which it may keep a count."""
    if type(function) is not FunctionType:
        return function
    parts = function.__globals__, function.__name__, function.__defaults__, function.__closure__
    twin = FunctionType(function.__code__, *parts)
    twin.__kwdefaults__, twin.__dict__ = function.__kwdefaults__, vars(wrapper)
    twin.__qualname__, twin.__module__ = function.__qualname__, function.__module__
    return twin


_NEVER_COMPILED = History(None)
_NEVER_COMPILED.prepares_at = _NEVER_COMPILED.patience = float("inf")
