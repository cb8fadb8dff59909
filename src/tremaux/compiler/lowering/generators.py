"""Generators that call themselves.

A generator is compiled with the body of its consumer's loop in the place of each `yield`. One that
is recursive has many consumers, so each body becomes a function of its own, a `Consumer`, and the
generator is handed its address. The consumer's variables wait in a frame on the stack meanwhile.

A `break` or a `return` in the body must leave all the calls between. It notes in its frame where it
is going, and they return `_LEAVING` until the one that owns that frame is reached.

A list may be copied out to Python only if nothing else holds it. So each item comes with a flag
that says so, and each call with one for each argument: in `search(path + [x])`, the callee owns it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NoReturn

from llvmlite import ir

from tremaux.compiler.backend.emitter import DeadEnd, Doubt, call_at, used
from tremaux.compiler.frontend.scopes import Scope
from tremaux.compiler.frontend.source import Definition
from tremaux.compiler.lowering.flow import CONTEXT, Code, Label
from tremaux.compiler.lowering.iteration import Body
from tremaux.compiler.lowering.recursion import (
    DEPTH,
    Calls,
    Subprogram,
    refusal,
    require_own_values,
)
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import Slot, Type, cells_in
from tremaux.compiler.types.values import I1, I64, IR, NONE, Raw, Seq, Tuple, Value

_LEAVING = len(Doubt) + 1
_CONSUMER = "the consumer"  # the name of a parameter that no Python function can have
_OWNED = "the arguments that it owns"
_RESULT = "result"

Run = Callable[[Definition, dict[str, Value], Body], Value]


def each(
    calls: Calls, node: Definition, scope: Scope, arguments: dict[str, Value], run: Run, body: Body
) -> None:
    """Emit `for item in generator(**arguments): body(item)`."""
    code, since = calls.code, len(calls.code.uses)
    owned = I64(0)
    for bit, value in enumerate(list(arguments.values())[:64]):
        if isinstance(value, Seq) and value.is_fresh:
            owned = code.b.or_(owned, code.b.shl(code.b.zext(value.is_fresh, I64), I64(bit)))
    names, arguments = list(arguments)[:64], {**arguments, _OWNED: Raw(owned)}
    blank = {**arguments, _CONSUMER: Tuple((Raw(I64(0)), Raw(I64(0))))}

    def define(node: Definition, arguments: dict[str, Value]) -> Value:
        generator: Any = calls.subprograms[node]
        code.variables[generator.key] = arguments.pop(_CONSUMER)
        generator.owned, generator.given = arguments.pop(_OWNED), [arguments[n] for n in names]
        run(node, arguments, generator.hand_over)
        return NONE

    generator: Generator = calls.subprogram(Generator, node, scope, blank, define)
    if node not in calls.subprograms:
        generator.reads = used(code.uses[since:], "read")
        if code.is_whole:
            _note_stores(code, since)
    elif not isinstance(owned, ir.Constant):
        generator.items.mark("owned")
    if generator.changing & generator.before.keys():
        raise refusal(node, "a generator, and assigns to a variable outside; keep that in a list")
    if body == generator.hand_over:  # `yield from`: the items go straight to its own consumer
        generator.call(scope, {**arguments, _CONSUMER: code.variables[generator.key]})
        return
    consumer = Consumer(calls, generator, body)
    generator.consumer = consumer
    generator.call(scope, {**arguments, _CONSUMER: consumer.handle})
    consumer.come_back()


def _note_stores(code: Code, since: int) -> None:
    """A list that is put into another may outlive the call that owned it."""
    for way, holder in code.uses[since:]:
        if way == "changed" and isinstance(holder, Slot):
            for cell in cells_in(holder.type):
                cell.mark("aliased")


class Generator(Subprogram):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.key, self.items = (self.place.key, _CONSUMER), self._slot("items")
        self.reads: set[Any] = set()
        self.consumer: Consumer | None = None
        """That of the call which is about to be emitted."""
        self.given: list[Value] = []
        self.owned = Raw(I64(0))
        """A bit for each of those arguments."""

    def parted_with(self, item: Value) -> Value:
        """What the generator yields as its last act. Its own variables then hold nothing."""
        bits = [bit for bit, value in enumerate(self.given) if value is item]
        is_passed_on = bits and self.items.is_marked("owned")
        if not (is_passed_on and isinstance(item, Seq)) or item.cell.is_marked("aliased"):
            return item
        b = self.code.b
        return replace(item, is_fresh=b.trunc(b.lshr(self.owned.ir, I64(bits[0])), I1))

    def hand_over(self, item: Value) -> None:
        code, is_fresh = self.code, item.is_fresh if isinstance(item, Seq) else None
        if is_fresh:
            self.items.mark("fresh")
        leaves = [is_fresh or I1(0), *layout.admit(code, item, self.items)]
        address, frame = (part.ir for part in code.variables[self.key].items)  # type: ignore[attr-defined]
        status = call_at(code.b, address, code.inputs.address, code[DEPTH], frame, *leaves)
        self._check(status)
        for doubt in Doubt:
            code.doubt_if(code.b.icmp_unsigned("==", status, I64(doubt)), doubt)

    def _check(self, status: IR) -> None:
        code, consumer, self.consumer = self.code, self.consumer, None
        with code.when(code.b.icmp_unsigned("==", status, I64(_LEAVING)), is_rare=True):
            if consumer:
                consumer.take_exits()
            _leave(code)


def _leave(code: Code) -> NoReturn:
    """Return `_LEAVING` from whichever function this is."""
    returns, status = code.function.ftype.return_type, I64(_LEAVING)
    code.b.ret(status if returns == I64 else code.b.insert_value(returns(ir.Undefined), status, 0))
    raise DeadEnd


class Consumer:
    """Its frame has the number of the exit that it took, or 0; the top of the arena when it began;
    its variables; and then what each exit takes along."""

    def __init__(self, calls: Calls, generator: Generator, body: Body) -> None:
        self.calls, code = calls, calls.code
        self.code, self.place, self.before = code, code.place("consumer"), dict(code.variables)
        self.changing: set[Any] = code.inference.memory.setdefault(self.place.key, set())
        self.types = self._types(self.before, self.changing)
        self.exits: list[tuple[Label, dict[Any, Value], dict[Any, Type]]] = []
        self.first_free = 2 + sum(layout.words(t, code.word) for t in self.types.values())
        self.size = self.first_free
        function = self._defined(generator, body)
        if self.changing & generator.reads:
            raise refusal(generator.node, "a generator, and its loop assigns to what it reads")
        with code.hoisted():
            self.frame = code.b.ptrtoint(code.b.alloca(I64, self.size), I64)
        self._store(self.frame, self.before, self.types, 2)
        layout.store(code, [I64(0), code.mark()[0]], self.frame)
        self.handle = Tuple((Raw(code.b.ptrtoint(function, I64)), Raw(self.frame)))

    def come_back(self) -> None:
        loaded = self._load(self.frame, self.types, 2)
        self.code.variables |= {n: value for n, value in loaded.items() if n in self.changing}

    def take_exits(self) -> None:
        code = self.code
        taken = code.load(I64, self.frame)
        for number, (label, variables, types) in enumerate(self.exits, 1):
            with code.when(code.b.icmp_unsigned("==", taken, I64(number))):
                code.variables = variables | self._load(self.frame, types, self.first_free)
                label.jump(code.variables.pop(_RESULT))

    def _types(self, variables: dict[Any, Value], widened: set[Any]) -> dict[Any, Type]:
        """Of those that have one. The others exist only while compiling."""
        types = {}
        for name, value in variables.items():
            try:
                type_ = layout.settle(self.code, value).type
            except Unsupported:
                if name in widened:
                    raise
            else:
                types[name] = self._slot(name).accept(type_) if name in widened else type_
        return types

    def _slot(self, name: Any) -> Slot:
        return self.place.inside(name).slot()

    def _defined(self, generator: Generator, body: Body) -> ir.Function:
        code, item_type = self.code, generator.items.type
        kind = ir.FunctionType(I64, [I64, I64, I64, I1, *layout.leaf_types(item_type, code.word)])
        function = ir.Function(
            code.function.module, kind, code.function.module.get_unique_name("k")
        )
        function.linkage = "internal"
        inputs, depth, frame, is_fresh, *leaves = function.args
        outer = getattr(code, "escape", None)
        with code.elsewhere(function), code.within("consumer"):
            code.inputs.address = inputs
            vars(code).update(dict.fromkeys(CONTEXT, I64(0)))  # only a search has those
            code.doubts = {doubt: function.append_basic_block() for doubt in Doubt}
            for doubt, block in code.doubts.items():
                with code.b.goto_block(block):
                    code.b.ret(I64(doubt))
            code.escape = lambda label, result: self._escape(frame, label, result)
            try:
                with suppress(DeadEnd):
                    if item_type is None:  # nothing is known to be yielded
                        code.doubt()
                    item = layout.rebuild(item_type, iter(leaves))
                    if isinstance(item, Seq) and generator.items.is_marked("fresh"):
                        item.is_fresh = is_fresh
                    self._turn(frame, depth, lambda: body(item))
            finally:
                code.escape = outer  # type: ignore[assignment]
        require_own_values(function, generator.node)
        return function

    def _turn(self, frame: IR, depth: IR, body: Callable[[], object]) -> None:
        code = self.code
        self.at_start = self.before | self._load(frame, self.types, 2) | {DEPTH: Raw(depth)}
        code.variables = dict(self.at_start)
        with self.calls.renamed(self.before, self.at_start):
            body()
        changed = {n for n in self.before if code.variables.get(n) is not self.at_start[n]} - {
            DEPTH
        }
        now = {name: code.variables[name] for name in changed & code.variables.keys()}
        types = self._types(now, changed)
        if changed - self.changing or any(self.types.get(n) != t for n, t in types.items()):
            self.changing |= changed
            code.inference.changed = True
            code.doubt()
        self._store(frame, now, self.types, 2, is_kept=True)
        code.b.ret(I64(0))

    def _escape(self, frame: IR, label: Label, result: Value) -> NoReturn:
        code = self.code
        kept = {n for n, v in self.at_start.items() if code.variables.get(n) is v} - self.changing
        same = {n: value for n, value in self.before.items() if n in kept or n == DEPTH}
        variables = {n: v for n, v in code.variables.items() if n != DEPTH and n not in same}
        variables[_RESULT] = result
        types = self._types(variables, set())
        self.exits.append((label, variables | same, types))
        self.size = max(self.size, self._store(frame, variables, types, self.first_free))
        code.store(I64(len(self.exits)), frame)
        _leave(code)

    def _store(
        self,
        frame: IR,
        values: dict[Any, Value],
        types: dict[Any, Type],
        at: int,
        is_kept: bool = False,
    ) -> int:
        """Returns the word after the last. What `is_kept` must outlast the generator's calls."""
        code = self.code
        for name, type_ in types.items():
            if name in values:
                leaves = layout.flatten(code, layout.settle(code, values[name]), type_)
                layout.store(code, leaves, frame, at)
                for address in layout.possible_addresses(code, type_, leaves) if is_kept else ():
                    code.note_address(code.b.sub(code.load(I64, frame, 1), I64(8)), address)
            at += layout.words(type_, code.word)
        return at

    def _load(self, frame: IR, types: dict[Any, Type], at: int) -> dict[Any, Value]:
        values = {}
        for name, type_ in types.items():
            values[name] = layout.load(self.code, type_, frame, at)
            at += layout.words(type_, self.code.word)
        return values
