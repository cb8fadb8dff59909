"""When hooks are worth compiling, and for how wide an integer. Every kind of search asks here."""

import sys
import warnings
from collections.abc import Callable
from typing import ClassVar, TypeVar
from weakref import WeakSet

from tremaux.compiler.refusal import Doomed, TooWide, Unproved, Unsupported
from tremaux.errors import InputError
from tremaux.search.hooks import Hooks
from tremaux.search.surroundings import copy_times

Compiled = TypeVar("Compiled")

ENGINES = ("auto", "python", "native", "vector")
METHODS = ("auto", "astar", "idastar", "beam")
WIDTHS = {"vector": (32, 64), "native": (64, 128, 256, 512, 1024)}
PATIENCE = 0.08  # seconds on one engine, after which it is worth compiling another
LIGHT = 0.005  # seconds of copying a problem's tables, which any search can afford
NOTICEABLE = 2.0  # seconds in the interpreter, after which the user is told why


def narrowest(engine: str, least_bits: int, compile_: Callable[[int], Compiled | None]) -> Compiled:
    """What `compile_` makes of the first width that will do. Raises `Unsupported` if none does."""
    widths = WIDTHS[engine]
    refusal: Unsupported = TooWide(f"the integers need more than {widths[-1]} bits")
    for bits in (bits for bits in widths if bits >= least_bits):
        try:
            if compiled := compile_(bits):
                return compiled
        except TooWide as error:
            refusal.where = error.where or refusal.where
        except Doomed as error:
            if bits >= 64:
                raise
            refusal = error  # for want of width, perhaps
    raise refusal


def insist(name: str, refusal: Unsupported) -> None:
    """Tell the user who named an engine that it cannot run the search."""
    if isinstance(refusal, Unproved):
        warnings.warn(f"the search runs in Python: {refusal}", RuntimeWarning, stacklevel=1)
    elif not isinstance(refusal, TooWide | Doomed):  # these could as well be met on the way
        raise InputError(f"the {name} engine cannot run this search: {refusal}")


class Notice:
    """Tells a user who is watching, once for each class, why a search stays in the interpreter."""

    _told: ClassVar[WeakSet[type]] = WeakSet()

    def __init__(self, hooks: Hooks) -> None:
        self.hooks = hooks

    def is_due(self, seconds: float) -> bool:
        """For a search that has been interpreted for so long."""
        is_news = not self.hooks.is_trusted and self.hooks.kind not in self._told
        return seconds > NOTICEABLE and is_news and _is_watched()

    def give(self, seconds: float, reason: object) -> None:
        if self.is_due(seconds):
            self._told.add(self.hooks.kind)
            note = f"{self.hooks.name} is not compiled, and so runs slowly: {reason}."
            print(f"tremaux: {note}", file=sys.stderr, flush=True)


def _is_watched() -> bool:
    """Whether stderr is a terminal or a notebook's."""
    is_notebook = type(sys.stderr).__module__.startswith(("ipykernel.", "marimo.", "idlelib."))
    return is_notebook or bool(sys.stderr and not sys.stderr.closed and sys.stderr.isatty())


def has_compiled() -> bool:
    """Whether this process may have a kernel already."""
    return "tremaux.search.tree.compiled.loading" in sys.modules


class CopyTime:
    """How long a kernel would take to copy a problem's tables, worked out no further than asked."""

    def __init__(self, hooks: Hooks) -> None:
        self._parts = iter(()) if hooks.is_trusted else copy_times(hooks.problem)
        self._each_time = self._first_time = 0.0

    def exceeds(self, seconds: float, so_far: float = 0.0) -> bool:
        """Whether it is too much for a search of that length, after others that took `so_far`."""
        while self._each_time <= seconds and self._first_time <= max(seconds, so_far):
            if (part := next(self._parts, None)) is None:
                return False
            self._each_time += part[0]
            self._first_time += sum(part)
        return True

    @property
    def allows_reuse(self) -> bool:
        """Whether a search should start on a kernel that this process has, if it has one."""
        return has_compiled() and not self.exceeds(LIGHT)
