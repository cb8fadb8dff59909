"""The errors that Tremaux raises itself. An exception from a hook passes through unchanged."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class TremauxError(Exception):
    """The base of every error here."""


class InputError(TremauxError, ValueError):
    """An argument or a file cannot be used; the message names the cause."""


class NoSolutions(InputError):
    """A sample was asked of a problem that has no solutions."""


class CycleError(TremauxError, ValueError):
    """States were merged, and one of them leads back to itself."""

    @classmethod
    def at(cls, state: str) -> "CycleError":
        return cls(
            f"{state} leads back to itself. With such a cycle there is no end to the paths: keep "
            "the visited states out of `candidates`, or ask `shortest`, `cheapest` or `layers`."
        )


class MemoryLimit(TremauxError, MemoryError):
    """The distinct states need more than `max_memory`, and cannot go to disk."""

    @classmethod
    def at(cls, limit: int, states: int) -> "MemoryLimit":
        return cls(
            f"after {states:,} distinct states, the search passed its memory limit of "
            f"{limit / 2**20:,.0f} MiB. Keep in the state only what the rest of the search depends "
            "on, so that more states are equal; or raise max_memory; or do without merge."
        )

    @classmethod
    def on_disk(cls, folder: str, cause: str) -> "MemoryLimit":
        return cls(
            f"the states have outgrown max_memory, and no more can be written to {folder}: "
            f"{cause}. Name a folder on a larger disk as `scratch`. A checkpoint is not harmed."
        )


class ProblemError(TremauxError, TypeError):
    """A problem breaks the contract of its hooks; the message says what to write."""


class Breach(ProblemError):
    """The hooks have an effect that a replay would miss, so the search must not be cut up.

    By default such a search is run again, unbroken. Only one that was told to use several workers,
    a checkpoint or a cluster ends with this error.
    """

    cause = ""
    """What has changed, and how to mend that."""
    is_in_state = True
    """If so, the hooks may still be compiled."""

    @classmethod
    def of(cls, problem: str, cause: str, is_in_state: bool = True) -> "Breach":
        breach = cls(
            f"{problem} cannot be cut into tasks, as several workers, a checkpoint or a cluster "
            f"need: {cause}. Without those it runs unbroken, and gives the right answer."
        )
        breach.cause, breach.is_in_state = cause, is_in_state
        return breach


class DepthError(TremauxError, RecursionError):
    """The search went below `max_depth`."""

    @classmethod
    def at(cls, max_depth: int) -> "DepthError":
        return cls(
            f"the search went deeper than max_depth={max_depth:,}. The tree may have no end: "
            "can a sequence of choices return to an earlier state (a cycle)? Keep the visited "
            "states out of `candidates`, or ask `shortest` or `cheapest`, which allow cycles. If "
            "the tree really is this deep, raise max_depth."
        )


class Timeout(TremauxError, TimeoutError):
    """The time ran out. `partial` is the answer for the part that was searched."""

    lower_bound: Any = None
    """For `best` and `cheapest`: no solution costs less than this, if that much is known."""

    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial

    @classmethod
    def after(cls, seconds: float) -> "Timeout":
        return cls(f"the search was stopped after its timeout of {seconds:g} s")


@contextmanager
def partial_as(convert: Callable[[Any], Any]) -> Iterator[None]:
    """Give what a `Timeout` carries the form of the answer."""
    try:
        yield
    except Timeout as timeout:
        timeout.partial = convert(timeout.partial)
        raise
