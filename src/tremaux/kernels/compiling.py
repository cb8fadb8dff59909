"""A kernel's function as machine code, which reads its arguments from a block of words."""

import inspect
import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from tremaux.compiler.backend.emitter import DeadEnd, Doubt
from tremaux.compiler.backend.machine import ENTRY, MachineCode
from tremaux.compiler.lowering import objects
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.types import wrapping
from tremaux.compiler.types.inference import IntType
from tremaux.compiler.types.values import I64, IR, Int, Seq, Value, Wrapping
from tremaux.compiler.unit import Unit


def compiled(function: Callable[..., Any]) -> MachineCode:
    """Raises `Unsupported`, with the line that does not compile."""
    unit = Unit(function, 64)
    return MachineCode(unit.settle(lambda: _emit(unit, function)).function.module)


def _emit(unit: Unit, function: Callable[..., Any]) -> Code:
    code = unit.function(Code, ENTRY, I64)
    code.is_kernel, code.counts_turns, code.inputs.address = True, False, I64(0)
    failed = code.function.append_basic_block()
    code.doubts = dict.fromkeys(Doubt, failed)
    with code.b.goto_block(failed):
        code.b.ret(I64(-1))
    words = (code.load(I64, code.function.args[0], at) for at in itertools.count())
    parameters = inspect.signature(function).parameters.values()
    args = [_argument(unit, parameter.annotation, words) for parameter in parameters]
    with suppress(DeadEnd):
        code.b.ret(wrapping.converted(code, objects.call(code, unit.subject, args, {})))
    if unit.inputs.fields:
        raise TypeError(f"{function.__name__} reads a table that is not one of its arguments")
    return code


def _argument(unit: Unit, annotation: Any, words: Iterator[IR]) -> Value:
    kind = getattr(annotation, "__metadata__", [annotation])[0]
    if kind is int:
        return Int(next(words), unit.word.min, unit.word.max)
    if kind is list:
        cell = unit.slot("items").pin(IntType(unit.word.min, unit.word.max))
        return Seq("list", cell, next(words), next(words))
    return Wrapping(next(words), kind)
