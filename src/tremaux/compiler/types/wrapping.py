"""Machine arithmetic, for kernels: words that wrap round, vectors of them, and pointers.

Nothing here is checked, and hooks cannot make such a value. A word has 64 bits and a sign. The
lanes of a vector shift as unsigned numbers, and compare as signed ones. Beside a word an ordinary
integer becomes a word, and beside a vector either stands for itself on every lane.
"""

import ctypes
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import Emitter, splat
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import integers
from tremaux.compiler.types.values import I64, IR, Int, Value, Wrapping, flag

_INSTRUCTIONS = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor"}
_INSTRUCTIONS |= {"<<": "shl", ">>": "ashr", "//": "udiv"}


def is_among(*values: Value) -> bool:
    return any(isinstance(value, Wrapping) for value in values)


def converted(code: Emitter, value: Value, type_: ir.Type = I64) -> IR:
    """`value` as a machine value of `type_`."""
    if isinstance(value, Wrapping) and value.ir.type == type_:
        return value.ir
    if isinstance(type_, ir.VectorType):
        return splat(code.b, converted(code, value, type_.element), type_.count)
    if isinstance(value, Int):
        return integers.low_bits(code, value, type_.width)
    if isinstance(value, Wrapping) and value.ir.type == I64:
        return code.resize(value.ir, type_)
    raise Unsupported(f"{value.describe()} stands where a machine value of type {type_} should")


def alike(code: Emitter, *values: Value) -> list[IR]:
    """Machine values of one type: that of the first vector, if there is one."""
    types = (value.ir.type for value in values if isinstance(value, Wrapping))
    common = next((type_ for type_ in types if isinstance(type_, ir.VectorType)), I64)
    return [converted(code, value, common) for value in values]


def binary(code: Emitter, op: str, a: Value, b: Value) -> Wrapping:
    """A shift must be by less than the width, and `//` is for positive numbers."""
    if op not in _INSTRUCTIONS or any(getattr(value, "target", None) for value in (a, b)):
        raise Unsupported(f"`{op}` on {a.describe()} and {b.describe()} is not compiled")
    x, y = alike(code, a, b)
    name = "lshr" if op == ">>" and x.type != I64 else _INSTRUCTIONS[op]
    return Wrapping(getattr(code.b, name)(x, y))


def compare(code: Emitter, op: str, a: Value, b: Value) -> Value:
    """A bool; or for vectors, a vector of flags."""
    x, y = alike(code, a, b)
    result = code.b.icmp_signed(op, x, y)
    return flag(result) if x.type == I64 else Wrapping(result)


def place(code: Emitter, pointer: Wrapping, index: Value) -> tuple[IR, ir.IntType]:
    """Where item `index` lies, and its type."""
    if pointer.target is None or issubclass(pointer.target, ctypes.Structure):
        raise Unsupported(f"{pointer.describe()} has no items")
    item = ir.IntType(8 * ctypes.sizeof(pointer.target))
    return code.pointer(pointer.ir, converted(code, index), item), item


def get(code: Emitter, pointer: Wrapping, index: Value) -> Wrapping:
    at, item = place(code, pointer, index)
    return Wrapping(code.resize(code.b.load(at, typ=item), I64, signed=True))


def put(code: Emitter, pointer: Wrapping, index: Value, value: Value) -> None:
    """A vector fills as many items as it has lanes."""
    at, item = place(code, pointer, index)
    lanes = getattr(value.ir.type, "count", 0) if isinstance(value, Wrapping) else 0
    stored = converted(code, value, ir.VectorType(item, lanes) if lanes else item)
    code.b.store(stored, at, align=item.width // 8)


def field(code: Emitter, record: Wrapping, name: str) -> tuple[Wrapping, bool]:
    """A pointer to a field of a `ctypes.Structure`, and whether that field is one number."""
    type_: Any = dict(getattr(record.target, "_fields_", ())).get(name)
    if type_ is None:
        raise Unsupported(f"{record.describe()} has no field `{name}`")
    address = code.b.add(record.ir, I64(getattr(record.target, name).offset))
    if issubclass(type_, ctypes.Array):
        return Wrapping(address, type_._type_), False
    return Wrapping(address, type_), not issubclass(type_, ctypes.Structure)
