"""What is known of one function from its earlier calls, and so how to run the next."""

import time
from types import CodeType
from typing import Any

from tremaux.functions.variables import unwrapped
from tremaux.functions.world import Snapshot, TooCostly, World

PATIENCE = 0.05  # seconds in the interpreter, over all calls, before the compiler is started
_FREE_CALLS = 64
_FREE_SECONDS = 0.25
_THRIFT = 40  # after those, preparing calls for nothing takes one part in this many of the time

_histories: dict[Any, "History"] = {}


class History:
    """Preparing a call, by a snapshot or for compiled code, costs more than a short call does."""

    def __init__(self, key: Any) -> None:
        self.key = key
        self.spent, self.patience = 0.0, PATIENCE
        """The seconds spent in the interpreter, and at how many to try the compiler."""
        self.prepares_at = 0.0
        """Until this time, calls go straight to the interpreter."""
        self.workers: int | None = None
        """As `jit` was last told."""
        self.is_constant = False
        self.has_lost = False
        """Whether the interpreter won the last long race, so that the next call must race too."""
        self.programs: Any = None
        """Its `Programs`, once the compiler has been loaded."""
        self._wasted, self._wasted_calls = 0.0, 0

    @staticmethod
    def of(function: Any) -> "History":
        """Closures that have the same code share one."""
        key = _key(function)
        return _histories.get(key) or _histories.setdefault(key, History(key))

    @property
    def is_young(self) -> bool:
        return self._wasted_calls < _FREE_CALLS and self._wasted < _FREE_SECONDS

    def snapshot(self, live: World) -> Snapshot | None:
        began = time.perf_counter()
        try:
            snapshot = Snapshot(live, max(_FREE_SECONDS * 2, self.spent / 10))
        except (TooCostly, RecursionError, RuntimeError, TypeError):  # or another thread was busy
            snapshot = None
        self.is_constant = snapshot is not None and snapshot.is_constant
        self.waste(seconds := time.perf_counter() - began)
        if self.patience:  # the compiler will take longer still over so much data
            self.patience = max(self.patience, 3 * seconds)
        return snapshot

    def waste(self, seconds: float) -> None:
        self._wasted, self._wasted_calls = self._wasted + seconds, self._wasted_calls + 1
        if not self.is_young:
            self.prepares_at = time.perf_counter() + _THRIFT * seconds

    def forgive(self) -> None:
        """What looked like waste has proved worth while, so the next call is prepared."""
        self.prepares_at = 0.0

    def fail(self, seconds: float) -> None:
        """An attempt that took so long came to nothing. The next must wait to be as well earned."""
        self.patience = self.spent + max(self.spent, _THRIFT / 2 * seconds)


def _key(function: Any) -> Any:
    function = unwrapped(function)
    if isinstance(code := getattr(function, "__code__", None), CodeType):
        return code
    inner = getattr(function, "__wrapped__", None)
    return (type(function).__name__, inner and _key(inner))
