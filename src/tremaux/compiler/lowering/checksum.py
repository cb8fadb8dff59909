"""A checksum of what a node changes in the states above it, to see that `undo` takes it all back.

Each item of an older list counts for a hash of its place and its value. A write subtracts the
hash of the old item and adds that of the new, so the sum is 0 once every item is as it was. Two
different contents have the same sum with a chance of about 2**-64.
"""

from llvmlite import ir

from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.types import layout
from tremaux.compiler.types.values import F64, I64, IR, Int, Maybe, Raw, Seq, Tuple, Value

CHECKSUM = "checksum"
"""The variable that holds the sum. Code without it keeps none."""
_UNCOUNTED = {"pinned", "index"}  # an engine's own memory, and what follows from other lists
_I128 = ir.IntType(128)
_SALTS = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3


def count_item(code: Code, seq: Seq, at: IR, sign: int) -> None:
    """Add item `at` of a viewed sequence to the sum, or with a `sign` of -1 take it out."""
    if CHECKSUM not in code.variables or seq.cell.type is None or seq.cell.facts & _UNCOUNTED:
        return
    b, owner = code.b, seq.header or seq.data
    words = layout.words(seq.cell.type, code.word)
    address = code.offset(seq.data, at, words)
    place = owner if seq.cell.is_marked("unordered") else address
    with code.touching(seq.cell, "items"):
        item = layout.load(code, seq.cell.type, seq.data, b.mul(at, at.type(words)))
    if isinstance(item, Int) and item.type.is_flag and item.ir and not seq.header:  # a quick case
        mixed = b.select(item.ir, _with_word(code, place, I64(1)), I64(0))
    else:
        mixed = _with_value(code, place, item)
    change = b.select(code.is_old(seq), mixed, I64(0))
    code[CHECKSUM] = (b.add if sign > 0 else b.sub)(code[CHECKSUM], change)


def _with_value(code: Code, digest: IR, value: Value) -> IR:
    """A list counts as itself, by its address; a string or a tuple as its content."""
    match value:
        case Tuple(items):
            for item in items:
                digest = _with_value(code, digest, item)
            return digest
        case Maybe(is_there, Value() as inner):
            held = code.choose(
                is_there, lambda: Raw(_with_value(code, digest, inner)), lambda: Raw(I64(0))
            )
            assert isinstance(held, Raw)
            return _with_word(code, digest, held.ir)
        case Seq("str" | "tuple", cell, data, length) if cell.type:
            name, type_ = code.place("digest"), cell.type
            code[name] = _with_word(code, digest, code.resize(length, I64))

            def add(at: IR) -> None:
                address = code.offset(data, at, layout.words(type_, code.word))
                code[name] = _with_value(code, code[name], layout.load(code, type_, address))

            code.count_to(length, add)
            digest = code[name]
            del code.variables[name]
            return digest
    for leaf in layout.flatten(code, value, value.type) or [I64(0)]:
        bits = code.b.bitcast(leaf, I64) if leaf.type == F64 else leaf
        for shift in range(0, bits.type.width, 64):
            word = code.resize(code.b.lshr(bits, bits.type(shift)), I64)
            digest = _with_word(code, digest, word)
    return digest


def _with_word(code: Code, digest: IR, word: IR) -> IR:
    """The two halves of a full product, folded together: one multiplication mixes every bit."""
    b = code.b
    x, y = (
        b.zext(b.xor(n, I64(salt)), _I128) for n, salt in zip((digest, word), _SALTS, strict=True)
    )
    product = b.mul(x, y)
    return b.xor(b.trunc(product, I64), b.trunc(b.lshr(product, _I128(64)), I64))
