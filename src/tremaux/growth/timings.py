"""Measurements, wherever they were made."""

from dataclasses import dataclass

FEWEST_SIZES = 3


@dataclass(frozen=True)
class Timings:
    """The seconds that each size took, and its peak memory in bytes if that was asked for."""

    sizes: tuple[float, ...]
    seconds: tuple[float, ...]
    peak_bytes: tuple[int, ...] = ()
    rounds: int | None = None
    """How often every size was visited, if Tremaux did the measuring."""
    notes: tuple[str, ...] = ()
    is_short: bool = False
    """Whether sizes that matter are missing: a run failed, or the budget ended too soon for a
    higher term to outweigh the lower ones."""
    doubt: str | None = None
    """Why their file may hide slower timings than these, so that no bound is sure."""
