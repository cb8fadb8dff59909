"""Memory by address, for the engines' own code that is written in Python and then compiled."""

import ctypes


def load(address: int, size: int) -> int:
    """The unsigned number in `size` bytes: a constant, at most 8."""
    return int.from_bytes(ctypes.string_at(address, size), "little")


def store(address: int, size: int, number: int) -> None:
    ctypes.memmove(address, number.to_bytes(size, "little"), size)


def prefetch(address: int) -> None:
    """Start to bring `address` into the cache."""


def matches(address: int, mask: int, wanted: int) -> int:
    """A bit for each of eight 32-bit numbers: whether it is `wanted` in the bits of `mask`."""
    return sum((load(address + 4 * i, 4) & mask == wanted) << i for i in range(8))


def lowest(mask: int) -> int:
    """The position of the lowest bit of a mask that has one."""
    return (mask & -mask).bit_length() - 1
