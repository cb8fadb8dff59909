"""Write machine code in the shape of Python.

A method of a `Program` runs once, and what it does to its `Word`s is recorded as LLVM IR. So a
plain `for` or `if` is settled while compiling, and `self.range` or `self.when` at run time.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from llvmlite import ir

from tremaux.compiler.backend.emitter import Emitter
from tremaux.compiler.backend.machine import ENTRY, MachineCode
from tremaux.compiler.lanes import Lanes, lane_count
from tremaux.compiler.types.inference import Inference
from tremaux.compiler.types.values import I1, I64, IR

FAILED = -1


def _operator(name: str, *predicate: str) -> Callable[["Word", "Word | int"], "Word"]:
    def apply(self: "Word", other: "Word | int") -> "Word":
        return self.program.apply(
            lambda x, y: getattr(self.program.code.b, name)(*predicate, x, y), self, other
        )

    return apply


class Word:
    """A 64-bit integer that wraps, or a truth value, or a vector of either."""

    def __init__(self, program: "Program", value: IR) -> None:
        self.program, self._value = program, value

    @property
    def ir(self) -> IR:
        return self._value

    __add__ = __radd__ = _operator("add")
    __sub__ = _operator("sub")
    __mul__ = __rmul__ = _operator("mul")
    __and__ = _operator("and_")
    __or__ = _operator("or_")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("lshr")
    __lt__ = _operator("icmp_signed", "<")
    __le__ = _operator("icmp_signed", "<=")
    __gt__ = _operator("icmp_signed", ">")
    equals = _operator("icmp_signed", "==")
    differs = _operator("icmp_signed", "!=")

    def __bool__(self) -> bool:
        raise TypeError("a word is not known until run time: write `with self.when(...)`")

    def bit_count(self) -> "Word":
        return Word(self.program, self.program.code.intrinsic("ctpop", self.ir))

    def lowest_bit(self) -> "Word":
        return Word(self.program, self.program.code.intrinsic("cttz", self.ir, I1(0)))

    def sum(self) -> "Word":
        """Of the lanes of a vector."""
        return self._reduced("add")

    def max(self) -> "Word":
        return self._reduced("smax")

    def _reduced(self, by: str) -> "Word":
        code = self.program.code
        return Word(self.program, code.intrinsic(f"vector.reduce.{by}", self.ir, returns=I64))


class Variable(Word):
    """A word that `set` and `+=` change."""

    @property
    def ir(self) -> IR:
        return self.program.code.b.load(self._value)

    def set(self, value: Word | int) -> None:
        self.program.code.b.store(self.program.word(value).ir, self._value)

    def __iadd__(self, other: Word | int) -> Self:
        self.set(self + other)
        return self


class Program:
    """`self[at]` is a word of the memory whose address the machine code is called with."""

    code: Emitter

    def __init__(self) -> None:
        self.module = ir.Module()
        self.lanes = lane_count(64)

    def compile(self, main: Callable[[], Word]) -> MachineCode:
        self.define(ENTRY, 0, main)
        return MachineCode(self.module)

    def define(self, name: str, arity: int, body: Callable[..., Word]) -> None:
        function = ir.Function(self.module, ir.FunctionType(I64, [I64] * (1 + arity)), name)
        outer, self.code = getattr(self, "code", None), Emitter(function, Inference(64))
        result = body(*[Word(self, argument) for argument in function.args[1:]])
        self.code.b.ret(result.ir)
        self.code = outer or self.code

    def word(self, value: Word | int) -> Word:
        return Word(self, value.ir if isinstance(value, Word) else I64(value))

    def variable(self, value: Word | int) -> Variable:
        variable = Variable(self, self.code.entry.alloca(self.word(value).ir.type))
        variable.set(value)
        return variable

    def spread(self, value: Word | int, lanes: int) -> Word:
        return Word(self, Lanes(self.code, lanes).splat(self.word(value).ir))

    def constants(self, values: Sequence[int]) -> Word:
        return Word(self, ir.VectorType(I64, len(values))(list(values)))

    def apply(self, emit: Callable[..., IR], *operands: Word | int) -> Word:
        """Beside a vector, a scalar stands for itself on every lane."""
        values = [self.word(operand).ir for operand in operands]
        if lanes := max(getattr(value.type, "count", 0) for value in values):
            splat = Lanes(self.code, lanes).splat
            values = [v if isinstance(v.type, ir.VectorType) else splat(v) for v in values]
        return Word(self, emit(*values))

    def select(self, condition: Word, then: Word | int, otherwise: Word | int) -> Word:
        return self.apply(self.code.b.select, condition, then, otherwise)

    def pack(self, vector: Word, keep: Word) -> tuple[Word, Word]:
        """`vector` with the lanes in `keep` moved to the front, and how many they are."""
        packer, count = Lanes(self.code, self.lanes).packer(keep.ir)
        return Word(self, packer(vector.ir)), Word(self, count)

    def _pointer(self, at: Word | int) -> IR:
        return self.code.pointer(self.code.function.args[0], self.word(at).ir)

    def __getitem__(self, at: Word | int) -> Word:
        return Word(self, self.code.b.load(self._pointer(at), typ=I64, align=8))

    def __setitem__(self, at: Word | int, value: Word | int) -> None:
        self.code.b.store(self.word(value).ir, self._pointer(at), align=8)

    def vector(self, at: Word | int, lanes: int) -> Word:
        type_ = ir.VectorType(I64, lanes)
        return Word(self, self.code.b.load(self._pointer(at), typ=type_, align=8))

    @contextmanager
    def when(self, condition: Word) -> Iterator[None]:
        with self.code.b.if_then(condition.ir):
            yield

    def fail_if(self, condition: Word) -> None:
        """Every routine returns at once, and the program's result is `FAILED`."""
        with self.code.b.if_then(condition.ir, likely=False):
            self.code.b.ret(I64(FAILED))

    @contextmanager
    def while_(self, condition: Callable[[], Word]) -> Iterator[None]:
        b = self.code.b
        test, body, after = (b.append_basic_block() for _ in range(3))
        b.branch(test)
        b.position_at_end(test)
        b.cbranch(condition().ir, body, after)
        b.position_at_end(body)
        yield
        b.branch(test)
        b.position_at_end(after)

    def range(self, start: Word | int, stop: Word | int, step: Word | int = 1) -> Iterator[Word]:
        at, end = self.variable(start), self.word(stop)
        with self.while_(lambda: at < end):
            yield self.word(at)
            at += step

    def bits(self, mask: Word) -> Iterator[Word]:
        rest = self.variable(mask)
        with self.while_(lambda: rest.differs(0)):
            yield rest.lowest_bit()
            rest.set(rest & rest - 1)


def routine(method: Callable[..., Word]) -> Callable[..., Word]:
    """Emit `method` once, as a function that may call itself. Its result is never negative."""

    @functools.wraps(method)
    def call(self: Program, *arguments: Any) -> Word:
        if method.__name__ not in self.module.globals:
            self.define(method.__name__, len(arguments), functools.partial(method, self))
        values = [self.code.function.args[0], *(self.word(a).ir for a in arguments)]
        result = Word(self, self.code.b.call(self.module.globals[method.__name__], values))
        self.fail_if(result.equals(FAILED))
        return result

    return call
