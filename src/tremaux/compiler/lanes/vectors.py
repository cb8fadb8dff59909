"""Vector instructions, each in the form that suits the processor."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from llvmlite import ir

from tremaux.compiler.backend.emitter import RARELY, DeadEnd, Emitter, call, splat, suffix
from tremaux.compiler.backend.machine import has_feature, lane_count
from tremaux.compiler.types.values import F64, I1, I32, I64, IR, POINTER


class Lanes:
    """Emits into `code` instructions that work on `count` values at once."""

    def __init__(self, code: Emitter, count: int) -> None:
        self.code, self.count = code, count
        self.flag = I1 if has_feature("avx512f") else ir.IntType(lane_count(1) // count)

    def vector_type(self, element: ir.Type) -> ir.VectorType:
        return ir.VectorType(element, self.count)

    def splat(self, scalar: IR) -> IR:
        return splat(self.code.b, scalar, self.count)

    def bits(self, mask: IR) -> IR:
        """A mask as the low bits of a word."""
        return self.code.b.zext(self.code.b.bitcast(mask, ir.IntType(self.count)), I64)

    def spread(self, value: IR) -> IR:
        """`value` as a vector, if it is not one yet. A flag is spread as `wide` holds it."""
        if is_vector(value):
            return value
        if value.type == I1 and isinstance(value, ir.Constant):
            return self.splat(self.flag(-1 if value.constant else 0))
        return self.splat(self.code.b.sext(value, self.flag) if value.type == I1 else value)

    def wide(self, flags: IR) -> IR:
        """Flags as the processor's comparisons give them: without AVX-512, as whole lanes.

        The fence hides where they came from. LLVM would else narrow them between blocks.
        """
        if self.flag == I1:
            return flags
        b, floats = self.code.b, self.vector_type(F64 if self.flag == I64 else ir.FloatType())
        whole = b.sext(flags, self.vector_type(self.flag))
        return b.bitcast(
            self.code.intrinsic("arithmetic.fence", b.bitcast(whole, floats)), whole.type
        )

    def narrow(self, flags: IR) -> IR:
        """The inverse of `wide`."""
        if not is_vector(flags) or self.flag == I1:
            return flags
        return self.code.b.icmp_signed("<", flags, flags.type(None))

    def opposite(self, flags: IR) -> IR:
        return self.code.b.xor(flags, self.spread(I1(1)) if is_vector(flags) else I1(1))

    def select(self, flags: IR, then: IR, otherwise: IR, is_logic: bool = False) -> IR:
        """Between wide flags, or with a constant, plain logic folds better than a blend."""
        b = self.code.b
        is_simple = isinstance(then, ir.Constant) or isinstance(otherwise, ir.Constant)
        if is_vector(flags) and flags.type == then.type and (is_simple or is_logic):
            return b.or_(b.and_(flags, then), b.and_(self.opposite(flags), otherwise))
        return b.select(self.narrow(flags), then, otherwise)

    def resize(self, value: IR, type_: ir.IntType) -> IR:
        """A scalar or a vector of integers, cut or filled with zeros to `type_`."""
        held = value.type.element if is_vector(value) else value.type
        cast = self.code.b.trunc if held.width > type_.width else self.code.b.zext
        return cast(value, self.vector_type(type_) if is_vector(value) else type_)

    def variable(self, value: IR) -> IR:
        """A place that holds `value` for now, and that LLVM will turn into phis."""
        with self.code.hoisted():
            variable = self.code.b.alloca(value.type)
        self.code.b.store(value, variable)
        return variable

    def repeat(self, count: IR, body: Callable[[IR], object]) -> None:
        """`for i in range(count): body(i)`."""
        b, done = self.code.b, self.variable(I64(0))
        head, inside, after = (self.code.function.append_basic_block() for _ in range(3))
        b.branch(head)
        b.position_at_end(head)
        b.cbranch(b.icmp_signed("<", i := b.load(done), count), inside, after)
        b.position_at_end(inside)
        body(i)
        b.store(b.add(i, I64(1)), done)
        b.branch(head)
        b.position_at_end(after)

    @contextmanager
    def rarely(self, test: IR) -> Iterator[None]:
        """Run the body of the `with` statement only if `test`, which is hardly ever."""
        b = self.code.b
        inside, after = (self.code.function.append_basic_block() for _ in range(2))
        b.cbranch(test, inside, after).set_weights(RARELY)
        b.position_at_end(inside)
        with suppress(DeadEnd):
            yield
            b.branch(after)
        b.position_at_end(after)

    def any(self, mask: IR) -> IR:
        return self.code.negate(self.code.is_zero(self.bits(self.narrow(mask))))

    def defined(self, value: IR) -> IR:
        """Idle lanes hold rubbish, on which some instructions give poison."""
        return self.append(ir.Instruction(self.code.b.block, value.type, "freeze", [value]))

    def append(self, instruction: IR) -> IR:
        self.code.b._insert(instruction)
        return instruction

    def divide(self, name: str, x: IR, y: IR) -> IR:
        """`udiv`, `urem`, `sdiv` or `srem`, by a `y` that is zero on no lane."""
        b = self.code.b
        if isinstance(y, ir.Constant) or x.type.element.width > 32:
            return getattr(b, name)(x, y)
        # No processor divides integer lanes, but doubles hold these exactly.
        to_float, to_int = (b.uitofp, b.fptoui) if name[0] == "u" else (b.sitofp, b.fptosi)
        doubles = self.vector_type(F64)
        quotient = self.defined(to_int(b.fdiv(to_float(x, doubles), to_float(y, doubles)), x.type))
        return quotient if name.endswith("div") else b.sub(x, b.mul(quotient, y))

    def shifted(self, name: str, x: IR, by: IR) -> IR:
        """`shl` or `lshr` of a scalar or a vector, which gives 0 past the width."""
        b, width = self.code.b, (x.type.element if is_vector(x) else x.type).width
        way, size = "psllv" if name == "shl" else "psrlv", "d" if width == 32 else "q"
        if is_vector(x) and has_feature("avx2"):
            kind = "avx512" if has_feature("avx512f") else "avx2"
            return call(b, f"llvm.x86.{kind}.{way}.{size}.{width * self.count}", x.type, x, by)
        limit = ir.IntType(width)(width)
        too_far = b.icmp_unsigned(">=", by, self.splat(limit) if is_vector(x) else limit)
        return self.code.shifted(name, x, by, too_far)

    def lowest_position(self, mask: IR) -> IR:
        """AVX2 cannot count zeros, but a power of two as a float shows them in its exponent."""
        if has_feature("avx512f") or not has_feature("avx2"):
            return self.code.intrinsic("cttz", mask, I1(0))
        b, halves = self.code.b, mask.type.element.width // 32
        words, octets = ir.VectorType(I32, 8), ir.VectorType(ir.IntType(8), 32)
        lowest = b.bitcast(b.and_(mask, b.neg(mask)), words)
        as_float = b.bitcast(b.sitofp(lowest, ir.VectorType(ir.FloatType(), 8)), words)
        exponents = b.bitcast(b.lshr(as_float, words([23] * 8)), octets)
        # Saturation clears the sign, and the half of a 64-bit lane that had no bit.
        biases = [byte for half in range(halves) for byte in (127 - 32 * half, -1, -1, -1)]
        positions = self.code.intrinsic("usub.sat", exponents, octets(biases * (8 // halves)))
        if halves == 1:
            return b.bitcast(positions, mask.type)
        return call(b, "llvm.x86.avx2.psad.bw", mask.type, positions, octets(None))

    def pointers(self, start: IR, index: IR, unit: ir.Type) -> IR:
        """For each lane, the item `index` from the address `start`."""
        b, type_ = self.code.b, self.vector_type(POINTER)
        start = b.inttoptr(start, type_ if is_vector(start) else POINTER)
        return self.append(_Gep(b.block, type_, unit, start, index))

    def gather(self, pointers: IR, element: ir.Type) -> IR:
        result = self.vector_type(element)
        name = f"llvm.masked.gather.{suffix(result)}.v{self.count}p0"
        everywhere = self.splat(I1(1))
        return call(self.code.b, name, result, pointers, I32(4), everywhere, result(ir.Undefined))

    def words_from(self, address: IR, first: int, size: IR) -> tuple[IR, IR]:
        """A vector of the `size` words at `address` from number `first`, and which exist."""
        b, words = self.code.b, self.vector_type(I64)
        exist = b.icmp_unsigned("<", words([*range(first, first + self.count)]), self.splat(size))
        name, start = f"llvm.masked.load.{suffix(words)}.p0", self.code.pointer(address, first)
        return call(b, name, words, start, I32(8), exist, words(None)), exist

    def chosen(self, parts: list[IR], index: IR) -> IR:
        """With AVX-512: each lane's item of a table that is held in 2, 4 or 8 vectors."""
        b, element, half = self.code.b, index.type.element, len(parts) // 2
        if half == 1:
            name = f"llvm.x86.avx512.vpermi2var.{'d' if element == I32 else 'q'}.512"
            return call(b, name, index.type, parts[0], index, parts[1])
        bit = b.and_(index, self.splat(element(half * self.count)))
        lower, upper = self.chosen(parts[:half], index), self.chosen(parts[half:], index)
        return b.select(b.icmp_unsigned("==", bit, bit.type(None)), lower, upper)

    def scatter(self, values: IR, pointers: IR) -> None:
        name = f"llvm.masked.scatter.{suffix(values.type)}.v{self.count}p0"
        call(self.code.b, name, ir.VoidType(), values, pointers, I32(4), self.splat(I1(1)))

    def permuter(self, sources: IR) -> Callable[[IR], IR]:
        """A function that gives each lane what the lane `sources` names has."""
        b, width = self.code.b, sources.type.element.width
        if width * self.count == 512:
            name = f"llvm.x86.avx512.permvar.{'si' if width == 32 else 'di'}.512"
            return lambda vector: call(b, name, vector.type, vector, sources)
        if has_feature("avx2"):
            if width == 64:  # as two lanes of half the width
                low = b.shl(b.and_(sources, self.splat(I64(3))), self.splat(I64(1)))
                sources = b.or_(b.or_(low, b.shl(low, self.splat(I64(32)))), self.splat(I64(2**32)))
            return partial(self._permuted, b.bitcast(sources, ir.VectorType(I32, 8)))
        sources = b.and_(sources, self.splat(sources.type.element(self.count - 1)))

        def permute(vector: IR) -> IR:
            result = vector
            for lane in map(I32, range(self.count)):
                item = b.extract_element(vector, b.extract_element(sources, lane))
                result = b.insert_element(result, item, lane)
            return result

        return permute

    def _permuted(self, order: IR, vector: IR) -> IR:
        b = self.code.b
        moved = call(b, "llvm.x86.avx2.permd", order.type, b.bitcast(vector, order.type), order)
        return b.bitcast(moved, vector.type)

    def packer(self, keep: IR) -> tuple[Any, IR]:
        """A function that moves the lanes in `keep` to the front, and how many there are."""
        code, b, kept = self.code, self.code.b, self.bits(keep)
        count = code.intrinsic("ctpop", kept)

        def compress(vector: IR) -> IR:
            return code.intrinsic("experimental.vector.compress", vector, keep, vector)

        if has_feature("avx512f") and self.count in (8, 16):  # to permute takes half as long
            numbers = self.vector_type(ir.IntType(512 // self.count))([*range(self.count)])
            permute = self.permuter(compress(numbers))
            return (lambda v: permute(v) if v.type == numbers.type else compress(v)), count
        if has_feature("avx512f") or not has_feature("avx2"):
            return compress, count
        # LLVM expands the generic form badly for AVX2, so look the permutation up.
        table = _permutations(b.module, self.count)
        return partial(self._permuted, b.load(b.gep(table, [I64(0), kept]), align=32)), count


def _permutations(module: ir.Module, lanes: int) -> IR:
    if "permutations" not in module.globals:
        words, eight = 8 // lanes, ir.VectorType(I32, 8)
        rows = []
        for mask in range(1 << lanes):
            kept = [i * words + k for i in range(lanes) if mask >> i & 1 for k in range(words)]
            rows.append(eight(kept + [0] * (8 - len(kept))))
        table = ir.GlobalVariable(module, ir.ArrayType(eight, len(rows)), "permutations")
        table.initializer, table.global_constant = table.value_type(rows), True
        table.linkage, table.align = "private", 32
    return module.globals["permutations"]


def is_vector(value: IR) -> bool:
    return isinstance(value.type, ir.VectorType)


class _Gep(ir.Instruction):  # type: ignore[misc]
    """A `getelementptr` on vectors, which llvmlite cannot build."""

    def __init__(self, block: ir.Block, type_: ir.Type, unit: ir.Type, *operands: IR) -> None:
        super().__init__(block, type_, "getelementptr", operands)
        self.unit = unit

    def descr(self, buf: list[str]) -> None:
        operands = ", ".join(f"{value.type} {value.get_reference()}" for value in self.operands)
        buf.append(f"getelementptr {self.unit}, {operands}\n")
