"""One compilation of a function."""

import inspect
from contextlib import suppress
from functools import partial
from operator import getitem
from typing import Any

from tremaux.compiler.backend.emitter import DeadEnd, Doubt
from tremaux.compiler.backend.machine import ENTRY, MachineCode
from tremaux.compiler.frontend.inputs import PROBLEM
from tremaux.compiler.library import containers
from tremaux.compiler.library.containers.hashing import SHORT
from tremaux.compiler.lowering import iteration, objects
from tremaux.compiler.refusal import Doomed, Unproved
from tremaux.compiler.types import floats, layout
from tremaux.compiler.types.inference import (
    BOOL,
    INT,
    FloatType,
    MaybeType,
    SeqType,
    Slot,
    TupleType,
    Type,
    cells_in,
)
from tremaux.compiler.types.values import I64, Int, Lazy, Maybe, Seq, Tuple, Value, constant
from tremaux.compiler.unit import Unit
from tremaux.functions.compiled import printing, streaming
from tremaux.functions.compiled.code import FunctionCode
from tremaux.functions.compiled.inputs import FunctionInputs
from tremaux.functions.compiled.reading import (
    require_readable,
)
from tremaux.functions.world import World


class Program:
    """Making one raises `Unsupported` if the function does not compile for such data."""

    def __init__(self, world: World, bits: int, builds_in_numbers: bool) -> None:
        self.bits, self.signature = bits, signature(world)
        unit = Unit(world, bits)
        unit.word.has_narrow_counters = True
        unit.inputs = self.inputs = FunctionInputs(world, unit.inference, builds_in_numbers)
        code = unit.settle(lambda: self._emit(unit))
        self.code = MachineCode(code.function.module)
        unit.finish()
        self.inputs.finish()

    def _emit(self, unit: Unit) -> FunctionCode:
        code, inputs = unit.function(FunctionCode, ENTRY, I64), self.inputs
        inputs.begin_pass()
        inputs.address = code.function.args[0]
        code.doubts = {doubt: code.function.append_basic_block() for doubt in Doubt}
        for doubt, block in code.doubts.items():
            with code.b.goto_block(block):
                code.b.ret(I64(doubt))
        start, body = code.b.block, code.function.append_basic_block()
        code.b.position_at_end(body)

        def given(part: str, key: Any) -> Value:
            return inputs.value(code, PROBLEM.then(getattr, part).then(getitem, key))

        count, names = self.signature
        args = [given("args", i) for i in range(count)]
        keywords = {name: given("keywords", name) for name in names}
        try:
            function: Any = inputs.value(code, PROBLEM.then(getattr, "function"))
            result = objects.call(code, function, args, keywords)
            self.is_generator = isinstance(result, Lazy) and inspect.isgeneratorfunction(
                function.object
            )
            if self.is_generator:
                with suppress(DeadEnd):  # it may be endless
                    iteration.each(
                        code, result, partial(streaming.hand_out, code, unit.slot("items"))
                    )
                    code.b.ret(I64(0))
                self.item_type = unit.slot("items").type
                require_readable(self.item_type, is_wanted=True)
            else:
                printing.note(code, None, (), result)
                code.b.ret(I64(0))
        except DeadEnd:
            raise Doomed("every call ends in an error") from None
        code.b.position_at_end(start)  # only now is it known which inputs there are
        code.variables = {}
        code.set_control("stack_end", code.b.sub(code.stack_pointer(), code.control("stack_bytes")))
        for ref, (type_, at) in list(inputs.fields.items()):
            require_readable(type_)
            if self.is_generator and any(map(_is_changed, cells_in(type_))):
                raise Unproved(
                    "a generator compiles only if it prints nothing, and changes only what it made"
                )
            with code.within(ref):
                _index_all(code, layout.load(code, type_, inputs.address, at))
        code.b.branch(body)
        code.inline.calls.define_postponed()  # type: ignore[attr-defined]
        changed = [t for t, _ in inputs.fields.values() if any(map(_is_changed, cells_in(t)))]
        is_whole_number = isinstance(result, Int) and result.kinds <= INT | BOOL
        self.is_pure = is_whole_number and len(changed) == 1 and not code.inline.calls.has_effects  # type: ignore[attr-defined]
        """Whether it does nothing but give an integer. The one change is to the result's list."""
        self.may_give_bool = isinstance(result, Int) and result.kinds != INT
        if any(map(_has_floats, [*changed, unit.slot("items").type])):
            floats.show_zeros(code)
        return code


def _is_changed(cell: Slot) -> bool:
    return cell.is_marked("stored") and not cell.is_marked("index")


def _has_floats(type_: Type | None) -> bool:
    match type_:
        case TupleType(items):
            return any(map(_has_floats, items))
        case SeqType(_, cell):
            return _has_floats(cell.type)
        case MaybeType(inner):
            return _has_floats(inner)
    return isinstance(type_, FloatType)


def signature(world: World) -> tuple[int, tuple[str, ...]]:
    return len(world.args), tuple(world.keywords)


def _index_all(code: FunctionCode, value: Value) -> None:
    """Give each set and dict among the inputs its hash index."""
    if not _has_tables(value.type):
        return
    if isinstance(value, Maybe) and value.inner:
        with code.when(value.present):
            _index_all(code, value.inner)
    elif isinstance(value, Seq):
        iteration.each(code, value, partial(_index_all, code))
    elif isinstance(value, Tuple):
        if issubclass(value.cls, containers.Keyed) and value.items[0].type.cell.type:  # type: ignore[union-attr]
            code.inline(containers.indexed, value, constant(SHORT))
        for item in value.items:
            _index_all(code, item)


def _has_tables(type_: Type | None) -> bool:
    match type_:
        case TupleType(items, cls):
            return issubclass(cls, containers.Keyed) or any(map(_has_tables, items))
        case SeqType(_, cell):
            return _has_tables(cell.type)
    return isinstance(type_, MaybeType) and _has_tables(type_.inner)
