"""Functions that call themselves.

A call is inlined, which ends by itself if the depth is known while compiling. If it goes on,
the next pass makes that function one of LLVM's, which is handed all the variables of its caller
and hands back those that it changes. LLVM drops the ones that it does not use.
"""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from operator import is_
from typing import Any, NamedTuple

from llvmlite import ir

from tremaux.compiler.backend.emitter import TOP, DeadEnd, Doubt, Use
from tremaux.compiler.frontend import source
from tremaux.compiler.frontend.inputs import Ref
from tremaux.compiler.frontend.scopes import Scope
from tremaux.compiler.frontend.source import Definition
from tremaux.compiler.lowering.checksum import CHECKSUM
from tremaux.compiler.lowering.flow import CONTEXT, LAST_SPAN, SPENT, Code, Live
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import (
    IntType,
    MaybeType,
    SeqType,
    Slot,
    TupleType,
    Type,
    Word,
    cells_in,
)
from tremaux.compiler.types.likeness import Layouts
from tremaux.compiler.types.values import I64, IR, Broken, Callee, Known, Raw, Value

MAX_INLINED = 24  # calls inside each other
SHORT = 100  # nodes of the syntax tree
LONG = 250  # blocks
MAX_TRIES = 6  # at one function in one pass
MAX_COPIES = 64  # of one function, inside one call of it
_ALWAYS = (TOP, LAST_SPAN, SPENT, CHECKSUM)  # the variables that any call may change
_RESULT, DEPTH = "result", "depth of recursion"

Run = Callable[[Definition, dict[str, Value]], Value]


class Lesson(NamedTuple):
    """What the definition of a routine has taught."""

    layouts: Layouts
    gives: dict[str, Type]
    uses: list[Use]


class Calls:
    """The calls that are being translated."""

    def __init__(self, code: Code) -> None:
        self.code, self.depth = code, 0
        self.open: list[tuple[Definition, Scope]] = []
        self.has_effects = False
        """Whether a recursive function changes any sequence, or a variable that is not its own."""
        self.yielding: list[Definition] = []
        self.copies: Counter[Definition] = Counter()
        self.subprograms: dict[Definition, Subprogram] = {}
        self.routines: dict[Any, Routine] = {}
        self.models: dict[Any, Routine] = {}
        """By the layouts of their arguments."""
        self.postponed: list[tuple[Routine, Run]] = []

    def is_routine(self, scope: Scope) -> bool:
        is_marked = hasattr(scope.function.object, "llvm_attributes") and scope.is_own
        return is_marked and scope.parent is None and "calls" not in self.code.lacks

    def routine(
        self, node: Definition, scope: Scope, arguments: dict[str, Value], run: Run
    ) -> Value:
        code = self.code
        arguments = {name: layout.settle(code, value) for name, value in arguments.items()}
        kinds = tuple(_signature(value.type, code.word) for value in arguments.values())
        key = node, kinds, CHECKSUM in code.variables, code.may_change_state, code.counts_turns
        key += (code.inside_cache, LAST_SPAN in code.variables)  # type: ignore[assignment]
        if key not in self.routines:
            depth, self.depth = self.depth, 0  # it is not inside its caller
            try:
                with code.apart(key):
                    self.routines[key] = self._routine(node, scope, arguments, run)
            finally:
                self.depth = depth
        return self.routines[key].call(scope, arguments)

    def _routine(
        self, node: Definition, scope: Scope, arguments: dict[str, Value], run: Run
    ) -> "Routine":
        """In a whole function, one definition serves for all sequences that are laid out alike.

        If an earlier pass has seen what it teaches, it is put off until the pass proves the last.
        """
        code = self.code

        def declared(lesson: Lesson | None = None) -> Routine:
            with code.again():
                routine = Routine(code, node, scope, arguments, lesson)
            del routine.function.module.globals[routine.function.name]
            return routine

        if not code.is_whole:
            return self._settled(Routine, node, scope, arguments, run)  # type: ignore[no-any-return]
        before, lessons = Layouts(declared().takes.values()), code.inference.memory
        if lesson := lessons.get((node, before.key)):
            before.become(lesson.layouts)
            routine = declared(lesson)
            own = dict(zip(lesson.layouts.cells, before.cells, strict=True))
            routine.uses = [(way, own.get(cell, cell)) for way, cell in lesson.uses]
            model = self.models.setdefault((node, Layouts(routine.takes.values()).key), routine)
            if model is routine:
                self.postponed.append((routine, run))
            routine.function, routine.gives = model.function, model.gives
            return routine
        routine = self._settled(Routine, node, scope, arguments, run)
        after = Layouts(routine.takes.values())
        if not any(map(cells_in, routine.gives.values())):
            self.models[node, after.key] = routine
            lessons[node, after.key] = lesson = Lesson(after, routine.gives, routine.uses)
            if before.may_become(after):
                lessons[node, before.key] = lesson
        return routine  # type: ignore[no-any-return]

    def define_postponed(self) -> None:
        while self.postponed and not self.code.inference.changed:
            routine, run = self.postponed.pop()
            routine.function.module.add_global(routine.function)
            routine.define(run)

    def is_recursive(self, node: Definition) -> bool:
        return ("recursive", node) in self.code.inference.memory

    @contextmanager
    def inside(self, node: Definition, scope: Scope) -> Iterator[None]:
        is_again = not scope.is_own and any(node is other for other, _ in self.open)
        is_again &= not (self.code.is_whole and self.yielding.count(node) == self._count(node))
        self.copies[node] = self.copies[node] + 1 if is_again else 0
        is_many = self.copies[node] > MAX_COPIES and not source.is_generator(node)
        if self.depth >= MAX_INLINED or is_many:
            raise self._too_deep()
        needs_no_trial = (self.code.is_kernel or self.code.is_whole) and not self.is_recursive(node)
        if needs_no_trial and is_again and (self.code.is_whole or not source.is_generator(node)):
            self.code.inference.memory["recursive", node] = self.code.inference.changed = True
            self.code.doubt()
        self.open.append((node, scope))
        self.depth += 1
        try:
            yield
        finally:
            self.open.pop()
            self.depth -= 1

    @contextmanager
    def suspended(self, node: Definition) -> Iterator[None]:
        """While a generator yields, its consumer's calls are not nested in it."""
        self.depth -= 1
        self.yielding.append(node)
        try:
            yield
        finally:
            self.yielding.pop()
            self.depth += 1

    @contextmanager
    def renamed(self, old: dict[Any, Value], new: dict[Any, Value]) -> Iterator[None]:
        """Inside, the `new` value of a variable stands for the `old`, and so is no change."""
        saved = {subprogram: subprogram.before for subprogram in self.subprograms.values()}
        for subprogram, before in saved.items():
            subprogram.before = {n: new[n] if old.get(n) is v else v for n, v in before.items()}
        try:
            yield
        finally:
            for subprogram, before in saved.items():
                subprogram.before = before

    def is_worth_inlining(self, node: Definition) -> bool:
        """A short function whose calls branch is copied into itself once, which halves them."""
        is_first = self.code.is_whole and node in self.subprograms and self._count(node) == 1
        is_first &= ("long", node) not in self.code.inference.memory
        if not is_first or len(parts := list(ast.walk(node))) > SHORT:
            return False
        callees = [ast.unparse(part.func) for part in parts if isinstance(part, ast.Call)]
        calls = sum(name.rpartition(".")[2] == getattr(node, "name", "") for name in callees)
        return calls > 1 or any(isinstance(part, ast.For | ast.While) for part in parts)

    @contextmanager
    def deeper(self, node: Definition) -> Iterator[None]:
        """Count such a copy as the call that it stands for. If it proves long, make no more."""
        code, depth, before = self.code, self.code[DEPTH], len(self.code.function.blocks)
        code[DEPTH] = code.b.add(depth, I64(1))
        try:
            yield
        finally:
            if len(code.function.blocks) - before > LONG:
                code.inference.memory["long", node] = code.inference.changed = True
        code[DEPTH] = depth

    def _count(self, node: Definition) -> int:
        return sum(node is other for other, _ in self.open)

    def _too_deep(self) -> Unsupported:
        counts = Counter(node for node, scope in self.open if not scope.is_own)
        repeated = [node for node, count in counts.most_common() if count > 1]
        for node in repeated:
            if not source.is_generator(node) and not self.is_recursive(node):
                self.code.inference.memory["recursive", node] = self.code.inference.changed = True
                break
        if not repeated:
            return Unsupported("calls are nested too deep to compile; write some of them out")
        return refusal(repeated[0], "is a generator; return a list instead")

    def out_of_line(
        self, node: Definition, scope: Scope, arguments: dict[str, Value], run: Run
    ) -> Value:
        return self.subprogram(Subprogram, node, scope, arguments, run).call(scope, arguments)  # type: ignore[no-any-return]

    def subprogram(
        self, kind: Any, node: Definition, scope: Scope, arguments: dict[str, Value], run: Run
    ) -> Any:
        self.code.need("calls", "call a recursive function")
        self.code.on_value(None)
        if scope.function.ref.args[1:] == ("__wrapped__",) and scope.parent is None:
            raise refusal(node, "is cached; fill a table in __init__ instead")
        if node in self.subprograms:
            return self.subprograms[node]
        with self.code.apart(self.code.place("recursion").key):
            since = len(self.code.uses)
            subprogram = self._settled(kind, node, scope, arguments, run)
        changed = (x for way, x in self.code.uses[since:] if way == "changed")
        self.has_effects |= any(isinstance(x, Slot) or x in subprogram.before for x in changed)
        return subprogram

    def _settled(
        self, kind: Any, node: Definition, scope: Scope, arguments: dict[str, Value], run: Run
    ) -> Any:
        """Define a function until it teaches nothing. That saves passes over all the other code."""
        inference, has_changed = self.code.inference, False
        try:
            for _ in range(MAX_TRIES):
                has_changed, inference.changed = has_changed or inference.changed, False
                with self.code.again():
                    subprogram = self.subprograms[node] = kind(self.code, node, scope, arguments)
                    subprogram.define(run)
                if not inference.changed:
                    break
        finally:
            inference.changed |= has_changed
            self.subprograms.pop(node, None)
        return subprogram


class Subprogram:
    """One recursive function, as it is called from one place."""

    def __init__(
        self, code: Code, node: Definition, scope: Scope, arguments: dict[str, Value]
    ) -> None:
        self.code, self.node, self.scope, self.place = code, node, scope, code.place("subprogram")
        self.fixed = {n: v for n, v in arguments.items() if isinstance(v, Known | Callee)}
        self.parameters = [name for name in arguments if name not in self.fixed]
        self.before = self._visible()
        self.changing: set[Any] = code.inference.memory.setdefault(self.place.key, set(_ALWAYS))
        """The variables that a call changes, as earlier passes found."""
        self.takes = {n: self._learnt(n, value) for n, value in self._named(arguments).items()}
        self.gives = {_RESULT: result} if (result := self._result_type()) else {}
        for name, value in self.before.items():
            if name in self.changing:
                self.takes[name] = self.gives[name] = self._learnt(name, value)
            elif isinstance(name, tuple):  # the user's, and not the state of a loop
                with suppress(Unsupported):
                    self.takes[name] = layout.settle(code, value).type
        self.function = self._declared(code.function.module)

    def _result_type(self) -> Type | None:
        return self._slot(_RESULT).type

    def _visible(self) -> dict[Any, Value]:
        return dict(self.code.variables)

    def _enter(self, depth: IR) -> None:
        self.code.descend(depth)

    def _declared(self, module: ir.Module) -> ir.Function:
        """It takes the inputs, the context and the depth first, and gives a doubt or 0 first."""
        takes = [I64] * (len(CONTEXT) + 2) + self._leaf_types(self.takes)
        gives = ir.LiteralStructType([I64, *self._leaf_types(self.gives)])
        function = ir.Function(module, ir.FunctionType(gives, takes), module.get_unique_name("f"))
        function.linkage = "internal"
        return function

    def _named(self, arguments: dict[str, Value]) -> dict[Any, Value]:
        return {("argument", name): arguments[name] for name in self.parameters}

    def define(self, run: Run) -> None:
        code, leaves, outer = self.code, iter(self.function.args), self.before
        with self._emitting(leaves):
            depth = code.b.add(next(leaves), I64(1))
            taken = {name: layout.rebuild(type_, leaves) for name, type_ in self.takes.items()}
            arguments = {name: taken.pop(("argument", name)) for name in self.parameters}
            self.before = {n: _from_inside(v) for n, v in outer.items() if isinstance(n, tuple)}
            self.before |= taken
            code.variables = {**self.before, DEPTH: Raw(depth)}
            with suppress(DeadEnd):
                self._enter(depth)
                mark = code.mark()
                result = run(self.node, {**arguments, **self.fixed})
                live = self._live(self.gives, {_RESULT: result})
                self._return([I64(0), *_leaves_of(code.release(live, mark, mark))])
        self.before = outer
        require_own_values(self.function, self.node)

    def call(self, scope: Scope, arguments: dict[str, Value]) -> Value:
        code = self.code
        pairs: list[tuple[Value, Value]] = [(self.scope.function, scope.function)]
        pairs += [(value, arguments[name]) for name, value in self.fixed.items()]
        if scope.parent is not self.scope.parent or not all(self._is_same(*p) for p in pairs):
            raise refusal(self.node, "is handed other functions; pass it numbers and lists alone")
        leaves = [code.inputs.address, *(getattr(code, name) for name in CONTEXT)]
        leaves += [code[DEPTH] if DEPTH in code.variables else I64(0)]
        leaves += _leaves_of(self._live(self.takes, self._named(arguments)))
        self._require_types(leaves, self.function.ftype.args)
        returned = code.b.call(self.function, leaves)
        status, *parts = (code.b.extract_value(returned, i) for i in range(len(returned.type)))
        self._check(status)
        for doubt in Doubt:
            code.doubt_if(code.b.icmp_unsigned("==", status, I64(doubt)), doubt)
        self._require_types(parts, self._leaf_types(self.gives))
        if _RESULT not in self.gives:  # no call is known to return
            code.doubt()
        rest = iter(parts)
        given = {name: layout.rebuild(type_, rest) for name, type_ in self.gives.items()}
        result = given.pop(_RESULT)
        code.variables.update(given)
        return result

    def _check(self, status: IR) -> None:
        """Act on a status that is no doubt."""

    def _slot(self, name: Any) -> Slot:
        return self.place.inside(name).slot()

    def _learnt(self, name: Any, value: Value) -> Type:
        return self._slot(name).accept(layout.settle(self.code, value).type)

    def _leaf_types(self, types: dict[Any, Type]) -> list[ir.Type]:
        return [leaf for t in types.values() for leaf in layout.leaf_types(t, self.code.word)]

    def _live(self, types: dict[Any, Type], named: dict[Any, Value]) -> Live:
        """The leaves of `named` and the variables. It is a dead end if they teach something."""
        code, is_settled = self.code, True
        for name, value in self.before.items():
            if name not in self.changing and code.variables.get(name) is not value:
                self.changing.add(name)
                code.inference.changed, is_settled = True, False
        for name, value in {**code.variables, **named}.items():
            if name in named or (name in self.changing and name in self.before):
                is_settled &= self._learnt(name, value) == types.get(name)
        if not is_settled:
            code.doubt()
        leaves = {}
        # The arena's top goes last: converting another value may allocate.
        for name in sorted(types, key=lambda name: name == TOP):
            leaves[name] = layout.flatten(
                code, named.get(name) or code.variables[name], types[name]
            )
        return {name: (type_, leaves[name]) for name, type_ in types.items()}

    def _require_types(self, leaves: list[IR], types: Any) -> None:
        """They differ only in a pass that has learnt something, and so is not the last."""
        if [leaf.type for leaf in leaves] != list(types):
            self.code.doubt()

    def _return(self, leaves: list[IR]) -> None:
        returned = self.function.ftype.return_type(ir.Undefined)
        if len(leaves) > 1:
            self._require_types(leaves, returned.type.elements)
        for i, leaf in enumerate(leaves):
            returned = self.code.b.insert_value(returned, leaf, i)
        self.code.b.ret(returned)

    def _is_same(self, a: Value, b: Value) -> bool:
        if a is b or not (isinstance(a, Known) and isinstance(b, Known)):
            return a is b
        return bool(self.code.inputs.guard(Ref(is_, (a.ref, b.ref))))

    @contextmanager
    def _emitting(self, leaves: Iterator[IR]) -> Iterator[None]:
        """Point the emitter at the subprogram, and take its first parameters."""
        code = self.code
        with code.elsewhere(self.function):
            code.inputs.address = next(leaves)
            for name in CONTEXT:
                setattr(code, name, next(leaves))
            code.doubts = {doubt: self.function.append_basic_block() for doubt in Doubt}
            for doubt, block in code.doubts.items():
                with code.b.goto_block(block):
                    self._return([I64(doubt)])
            yield


def _leaves_of(live: Live) -> list[IR]:
    return [leaf for _, leaves in live.values() for leaf in leaves]


def require_own_values(function: ir.Function, node: Definition) -> None:
    """A bound method or a default argument holds on to values from where it was made."""
    own = {function, *function.blocks}
    for step in (step for block in function.blocks for step in block.instructions):
        for used in (*step.operands, *(value for value, _ in getattr(step, "incomings", ()))):
            if isinstance(used, ir.Instruction | ir.Argument) and used.parent not in own:
                raise refusal(node, "uses a method or an iterator from outside; write it out")


class Routine(Subprogram):
    """A function of the library, which all calls with the same kinds of argument share."""

    uses: list[Use]

    def __init__(
        self,
        code: Code,
        node: Definition,
        scope: Scope,
        arguments: dict[str, Value],
        lesson: Lesson | None = None,
    ) -> None:
        self.lesson = lesson
        super().__init__(code, node, scope, arguments)

    def _result_type(self) -> Type | None:
        if self.lesson and _RESULT in self.lesson.gives:
            self._slot(_RESULT).accept(self.lesson.gives[_RESULT])
        return super()._result_type()

    def _visible(self) -> dict[Any, Value]:
        return {name: self.code.variables[name] for name in _ALWAYS if name in self.code.variables}

    def _enter(self, depth: IR) -> None:
        """It is not recursive, so there is nothing to check."""

    def define(self, run: Run) -> None:
        since = len(self.code.uses)
        for attribute in self.scope.function.object.llvm_attributes:
            self.function.attributes.add(attribute)
        with self._own_places():
            super().define(run)
        self.uses = [(way, x.root) for way, x in self.code.uses[since:] if isinstance(x, Slot)]

    @contextmanager
    def _own_places(self) -> Iterator[None]:
        """In a whole function, what its loops have learnt holds wherever it is called from."""
        code = self.code
        if not code.is_whole:
            yield
            return
        kinds = tuple(_signature(t, code.word, by_items=True) for t in self.takes.values())
        with code.apart((self.node, kinds)), code.again():
            self.scope.key = code.place("scope").key
            yield

    def call(self, scope: Scope, arguments: dict[str, Value]) -> Value:
        self.code.uses += self.uses
        return super().call(self.scope, arguments)


def _signature(type_: Type | None, word: Word, by_items: bool = False) -> Any:
    """Equal for types whose values are held alike, and the same in each pass once they settle."""
    match type_:
        case IntType(lo, hi, kinds):
            return kinds, word.holds(min(lo, -1), hi, 64)
        case TupleType(items, cls):
            return cls, tuple(_signature(item, word, by_items) for item in items)
        case SeqType(kind, cell):
            return kind, _signature(cell.type, word, True) if by_items else cell.root
        case MaybeType(inner):
            return (_signature(inner, word, by_items),)
    return type_


def _from_inside(value: Value) -> Value:
    """How a subprogram sees a variable that it cannot be handed."""
    is_fixed = isinstance(value, Known | Callee | Broken)
    return value if is_fixed else Broken("a recursive function cannot use it; make it a list")


def refusal(node: Definition, trouble: str) -> Unsupported:
    return Unsupported(f"`{getattr(node, 'name', 'lambda')}` is recursive and {trouble}")
