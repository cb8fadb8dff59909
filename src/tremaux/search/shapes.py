"""Read the bytes of `encoding` in Python, with no help from the compiler.

A *shape* says how some states were written. It is a list whose first item is a word of the table
in docs/checkpoints.md. A checkpoint keeps it, and so can be read whatever a later compiler does.
"""

import dataclasses
import enum
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import Any

from tremaux.errors import InputError
from tremaux.search import packing
from tremaux.support.inspection import set_attribute

Shape = list[Any]
Octets = Iterator[int]


def _numpy() -> Any:
    return __import__("numpy")


_MAKERS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "list": list,
    "set": set,
    "frozenset": frozenset,
    "str": lambda points: "".join(map(chr, points)),
    "box": lambda items: items[0],
    "array": lambda items: _numpy().array(items),
}


def read(octets: Octets, shape: Shape) -> Any:
    """The value whose bytes `octets` gives next."""
    match shape:
        case ["constant", kind, number]:
            return as_kind(kind, number)
        case ["signed" | "unsigned" as form, kind, bits]:
            number = _number(octets, bits)
            return as_kind(kind, number >> 1 ^ -(number & 1) if form == "signed" else number)
        case ["float", kind]:
            (real,) = struct.unpack(">d", _number(octets, 64).to_bytes(8, "little"))
            return int(real) if kind == "int" and real % 1 == 0 else as_kind(kind, real)
        case ["maybe", inner]:
            return read(octets, inner) if _number(octets, 64) else None
        case ["member", cls]:
            return list(cls)[_number(octets, 64)]
        case ["items", kind, is_run, inner]:
            return _MAKERS[kind](_all(octets, [inner] * _number(octets, 64), is_run))
        case ["dict", keys, values]:
            return dict(zip(read(octets, keys), read(octets, values), strict=True))
        case ["record", cls, names, is_run, parts]:
            return record(cls, names, _all(octets, parts, is_run))
    raise ValueError(f"{shape!r} is no shape")


def _all(octets: Octets, shapes: list[Shape], is_run: bool) -> list[Any]:
    first = next(octets) if is_run else packing.UNPACKED
    if first == packing.UNPACKED:
        return [read(octets, shape) for shape in shapes]
    header = first & 2**packing.HEADER_BITS - 1
    run = bytes([first, *islice(octets, packing.size_of(header, len(shapes)) - 1)])
    width, items = header % packing.SIGNED, []
    for index, (form, kind, _) in enumerate(shapes):
        start = packing.HEADER_BITS + index * width
        number = int.from_bytes(run[start // 8 : start // 8 + 3], "little") >> start % 8
        number %= 1 << width
        if header & packing.SIGNED and number >> width - 1:
            number += -(1 << width) if form == "signed" else 2**64 - (1 << width)
        items.append(as_kind(kind, number))
    return items


def _number(octets: Octets, bits: int) -> int:
    first = next(octets)
    if not first:
        return int.from_bytes(bytes(islice(octets, bits // 8)), "little")
    size = (first & -first).bit_length()
    return int.from_bytes([first, *islice(octets, size - 1)], "little") >> size


def as_kind(kind: str, number: float) -> Any:
    if kind in ("int", "float"):
        return number
    return bool(number) if kind == "bool" else _numpy().dtype(kind.split(".")[-1]).type(number)


def scaled(number: int) -> tuple[int, float]:
    """An integer as about a word times a power of two. The compiler inlines this."""
    scale = 1.0
    while not -(2**63) <= number <= 2**63 - 1:
        number, scale = number >> 32, scale * 2.0**32
    return number, scale


def approximately(number: float) -> float:
    """The float that a kernel of any width makes of a number."""
    top, scale = (number, 1.0) if isinstance(number, float) else scaled(number)
    return top * scale


def record(cls: Any, names: list[str], values: list[Any]) -> Any:
    """A tuple or a dataclass, made without running its code."""
    if issubclass(cls, tuple):
        return tuple.__new__(cls, values)
    made = object.__new__(cls)
    for name, value in zip(names, values, strict=True):
        set_attribute(made, name, value)
    return made


class Classes:
    """Names the classes of states for JSON, and finds them again. It imports nothing."""

    def __init__(self) -> None:
        self._known: dict[str, Any] = {"tuple": tuple}

    def name(self, cls: type) -> list[str]:
        self._known[cls.__qualname__] = cls
        return [cls.__module__, cls.__qualname__]

    def find(self, module: str, name: str) -> Any:
        if name not in self._known:
            with suppress(AttributeError, KeyError):
                found: Any = reduce(getattr, name.split("."), sys.modules[module])
                if issubclass(found, tuple | enum.Enum) or dataclasses.is_dataclass(found):
                    self._known[name] = found
        if name not in self._known:
            raise InputError(f"the saved states are of a class {name}, which {module} lacks")
        return self._known[name]

    def to_json(self, shape: Any) -> Any:
        if isinstance(shape, type):
            return {"class": self.name(shape)}
        return [self.to_json(part) for part in shape] if isinstance(shape, list) else shape

    def from_json(self, data: Any) -> Any:
        if isinstance(data, dict):
            return self.find(*data["class"])
        return [self.from_json(part) for part in data] if isinstance(data, list) else data
