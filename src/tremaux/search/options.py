"""The keywords of a question."""

import os
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypedDict

from tremaux.errors import InputError
from tremaux.running import Progress, Settings

_FOR_WALKS = ("checkpoint", "client", "device")


class Options(TypedDict, total=False):
    workers: int | None
    """How many cores to use. Default: every usable one, if the hooks compile, and else one."""
    engine: str
    """One of "auto", "python", "native" and "vector". Naming one that cannot answer is an error."""
    timeout: float | None
    """Seconds after which `Timeout` is raised, with what was found so far."""
    progress: bool | Callable[[Progress], object] | None
    """True for a bar on stderr, or a function to call."""
    max_depth: int | None
    """Default: 10,000 for the path form, else 2,000,000."""
    max_memory: int | None
    """Bytes of memory that distinct states may take. Default: half of the machine's memory."""
    scratch: str | os.PathLike[str] | None
    """The folder to which states go past `max_memory`. Default: the system's temporary one."""
    checkpoint: str | os.PathLike[str] | None
    """A file in which a search is saved, and from which it resumes."""
    client: Any
    """A Dask client, on whose workers a search runs."""
    device: str | None
    """Either "cpu", or "cuda" to count on a GPU."""


def is_a_claim(options: Options) -> bool:
    """Whether the user has asked for something that only replays can give."""
    travels = any(options.get(name) is not None for name in ("checkpoint", "client"))
    return travels or (options.get("workers") or 1) > 1


def checked_upper_bound(value: Any) -> Any:
    """`value`, with NumPy's numbers as Python's, which compile. Raises `InputError`."""
    if isinstance(value, tuple):
        return tuple(map(checked_upper_bound, value))
    if value != value:
        raise InputError("upper_bound must be a cost, not nan")
    if isinstance(value, Integral | float):
        return float(value) if isinstance(value, float) else int(value)
    return value


def settings_of(
    options: Options, on_one_machine: str | None = None, on_cpu: bool = False
) -> Settings:
    """`on_one_machine` names a question that is no walk, and so cannot be saved or sent away."""
    if unknown := options.keys() - Options.__annotations__.keys():
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"unknown keyword {min(unknown)!r}; the keywords are {known}")
    for name in _FOR_WALKS if on_one_machine else ():
        if options.get(name) not in (None, "cpu"):
            what = "cluster" if name == "client" else name
            raise InputError(f"{on_one_machine} runs on one machine in one go, and takes no {what}")
    if options.get("device") not in (None, "cpu", "cuda"):
        raise InputError(f"device must be cpu or cuda, not {options.get('device')!r}")
    if on_cpu and options.get("device") == "cuda":
        raise InputError("a search of distinct states takes no device")
    max_memory, scratch = options.get("max_memory"), options.get("scratch")
    if max_memory is not None and not (isinstance(max_memory, int) and max_memory > 0):
        raise InputError(f"max_memory must be a number of bytes, not {max_memory!r}")
    if scratch is not None and not os.path.isdir(scratch):
        raise InputError(f"scratch must be a folder, and there is none at {scratch}")
    names = ("workers", "timeout", "progress", "checkpoint", "client")
    return Settings(*(options.get(name) for name in names))  # type: ignore[arg-type]
