"""Memory and machine words, for Tremaux's own code that is written in Python and then compiled.

Each function here has instructions of its own in `raw_code`. Those that make or take a vector mean
nothing to the interpreter. `tremaux.kernels` says how words, vectors and pointers behave.
"""

import ctypes
from collections.abc import Iterator
from typing import Any

_ONLY_COMPILED = "vectors exist only inside a kernel"


def load(address: int, size: int) -> int:
    """The unsigned number in `size` bytes: a constant, at most 8."""
    return int.from_bytes(ctypes.string_at(address, size), "little")


def store(address: int, size: int, number: int) -> None:
    ctypes.memmove(address, number.to_bytes(size, "little"), size)


def call(address: int, *words: int) -> Any:
    """The word that the C function at `address` returns."""
    return ctypes.PYFUNCTYPE(*[ctypes.c_int64] * (len(words) + 1))(address)(*words)


def prefetch(address: int) -> None:
    """Start to bring `address` into the cache."""


def matches(address: int, mask: int, wanted: int) -> int:
    """A bit for each of eight 32-bit numbers: whether it is `wanted` in the bits of `mask`."""
    return sum((load(address + 4 * i, 4) & mask == wanted) << i for i in range(8))


def lowest(mask: int) -> int:
    """The position of the lowest bit of a mask that has one."""
    return (mask & -mask).bit_length() - 1


def highest(mask: int) -> int:
    """The position of the highest bit of a word that has one."""
    return (mask % 2**64).bit_length() - 1


def at(address: int, kind: Any) -> Any:
    """The `ctypes.Structure` at an address; or for a kind of number, a pointer to such numbers."""
    if issubclass(kind, ctypes.Structure):
        return kind.from_address(address)
    return ctypes.cast(address, ctypes.POINTER(kind))


def word(number: int) -> Any:
    """The low 64 bits of `number`, as a word. Arithmetic on it wraps round."""
    return (number + 2**63) % 2**64 - 2**63


def unsigned(number: Any) -> int:
    """The inverse of `word`: an ordinary integer, from 0 to 2**64 - 1."""
    return int(number % 2**64)


def counted(start: int, stop: int, step: int) -> Iterator[int]:
    """What `range` is when it is given a word. `step` must be positive."""
    at = word(start)
    while at < stop:
        yield at
        at += step


def ones(mask: Any) -> Any:
    """How many bits are set in a word, or in each lane of a vector."""
    return (mask % 2**64).bit_count()


def select(condition: Any, then: Any, otherwise: Any) -> Any:
    """A choice between words or vectors that takes no branch."""
    return then if condition else otherwise


def vector(items: Any, at: int, lanes: int) -> Any:
    """The vector of `items[at : at + lanes]`, where `items` is a pointer and `lanes` a constant."""
    raise TypeError(_ONLY_COMPILED)


def spread(number: int, lanes: int) -> Any:
    """A vector with the word `number` on each lane."""
    raise TypeError(_ONLY_COMPILED)


def lane_numbers(lanes: int) -> Any:
    """The vector of the words 0, 1, 2 and so on."""
    raise TypeError(_ONLY_COMPILED)


def lane_sum(words: Any) -> Any:
    raise TypeError(_ONLY_COMPILED)


def lane_max(words: Any) -> Any:
    raise TypeError(_ONLY_COMPILED)


def packed(words: Any, keep: Any) -> tuple[Any, Any]:
    """`words` with the lanes whose flag is set in `keep` moved to the front, and their number."""
    raise TypeError(_ONLY_COMPILED)
