"""Where the loops run: in the interpreter on lists, or, once that repays it, compiled on arrays."""

import struct
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from tremaux.kernels import Integers, Kernel, zeros

Loop = Callable[..., int]

PATIENCE = 100_000  # steps that a process takes in Python: about as long as LLVM takes to load
_spent = [0]


@dataclass(frozen=True)
class Machine:
    ready: Callable[[Loop], Loop]
    copied: Callable[[Sequence[int]], Integers]
    zeros: Callable[[int], Integers]
    stride: int
    """Steps between two looks at the clock."""


def packed(values: Sequence[Any]) -> "array[int]":
    """Raises `struct.error` unless each value is an integer that fits."""
    if type(values) is array:
        return values
    return array("q", struct.Struct(f"{len(values)}q").pack(*values))


COMPILED = Machine(cache(Kernel), packed, zeros, 2**16)
INTERPRETED = Machine(lambda loop: loop, list, lambda length: [0] * length, 2**10)


def machine_after(steps: int) -> Machine:
    """Add steps to the work done or foreseen, and return the machine that now suits it."""
    _spent[0] += steps
    return COMPILED if _spent[0] > PATIENCE else INTERPRETED
