"""Counting below a node by the processor's own recursion, as one would in C.

The walk lists a node's candidates, stores them in a frame, and loads each again. A *dive* visits
each candidate where the hook yields it. That is the same as long as `candidates` changes nothing
and each visit leaves the state as it found it, which the journal and the checksum show.

Two functions call each other. `visit` makes a child and takes it back, and `below` goes through a
state's candidates. When the fuel is used up they return at once, with nothing undone, and each
`below` notes how many candidates it has taken. The slice must then end.
"""

import enum
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from llvmlite import ir

from tremaux.compiler.backend.emitter import TOP, DeadEnd, Doubt
from tremaux.compiler.frontend import data
from tremaux.compiler.lowering.aliasing import RegionCode
from tremaux.compiler.lowering.checksum import CHECKSUM
from tremaux.compiler.lowering.flow import RUNAWAY, SPENT, Label
from tremaux.compiler.lowering.journal import Journal
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import Type, cells_in
from tremaux.compiler.types.values import I64, IR, Value
from tremaux.search.tree.compiled.counting import Count
from tremaux.search.tree.compiled.hooks import CompiledHooks

DEEPEST = 1000  # levels. A tree that goes deeper is walked with frames, which need no stack
ALL = 2**63 - 1
"""As the end of a level's candidates: however many there are."""
MOST_COPIES, MOST_INSTRUCTIONS = 6, 1500
"""Where a state holds no list, a call costs as much as the hooks. So they are copied into
themselves, up to these limits."""

_FUEL, _NODES, _LEVEL_COUNT, _TOTAL = range(4)
"""The words that all calls share. The constants follow, and then the levels, deepest first."""


class _End(enum.IntEnum):
    DONE = 0
    PAUSED = 1
    DOUBTED = 2


def is_possible(hooks: CompiledHooks, choice: Type) -> bool:
    """Whether it is sure to make no difference when the later candidates are worked out."""
    unit = hooks.unit
    is_restored = unit.writers <= {"step", "undo"} and (hooks.is_checked or not unit.writers)
    return is_restored and not any(cell.is_marked("stored") for cell in cells_in(choice))


class Dive:
    """`origin` has the leaves of a state and the arena's top; only those in `varying` change."""

    def __init__(self, hooks: CompiledHooks, fold: Count, origin: list[IR], varying: list[int]):
        code = hooks.code
        assert isinstance(code, RegionCode)
        self.hooks, self.code, self.fold, self.varying = hooks, code, fold, varying
        context = code.inputs.address, code.arena_start, code.arena_base, code.arena_end
        self.constants = [*context, *origin]
        self.first_constant = _TOTAL + fold.total_words
        self.first_level = self.first_constant + sum(
            layout.leaf_words(c.type) for c in self.constants
        )
        with code.hoisted():
            self.shared = code.b.ptrtoint(code.b.alloca(I64, self.first_level + DEEPEST + 1), I64)
        layout.store(code, self.constants, self.shared, self.first_constant)
        self._put(_LEVEL_COUNT, I64(0))

    def visit(self, leaves: list[IR], choice: Value, fuel: IR, room: IR) -> tuple[IR, IR]:
        """Count the child and what is at most `room` levels below it.

        Returns the fuel that is left, and whether the dive has paused.
        """
        code, b = self.code, self.code.b
        self.choice_type, self.total_type = choice.type, code["total"].type
        self.types = [I64, I64, *(leaves[i].type for i in self.varying)]
        entry = self._defined()
        self._put(_FUEL, b.sub(fuel, I64(1)))
        self._put(_NODES, b.add(code["nodes"], I64(1)))
        self._put(_TOTAL, code["total"])
        end = self._call(entry, code.intrinsic("smin", room, I64(DEEPEST)), leaves, choice)
        code.doubt_if(b.icmp_signed("==", end, I64(_End.DOUBTED)))
        code["nodes"], code["total"] = self._get(_NODES), self._get(_TOTAL, self.total_type)
        return self._get(_FUEL), b.icmp_signed("==", end, I64(_End.PAUSED))

    def save_levels(self, address: IR) -> IR:
        """Write the levels at which the last dive paused, from the top down. Returns how many."""
        code, b, count = self.code, self.code.b, self._get(_LEVEL_COUNT)

        def copy(i: IR) -> None:
            source = code.offset(self.shared, b.sub(b.sub(count, i), I64(1)))
            taken = code.load(I64, source, self.first_level)
            layout.store(code, [taken, I64(ALL)], code.offset(address, i, 2))

        code.count_to(count, copy)
        return count

    def _defined(self) -> ir.Function:
        """Returns the way in. It is not inlined, since only inside it are the constants such."""
        first = self._declared("below", "noinline")
        visit = top = self._declared("visit", "alwaysinline", takes_choice=True)
        self._define_below(first, visit)
        call = self._define_visit(visit, first)
        sites = sum(getattr(step, "callee", None) is visit for step in _instructions(first))
        size = len(_instructions(first)) + sites * len(_instructions(visit))
        for copies in range(1, MOST_COPIES if data.is_flat(self.hooks.unit.state_type) else 1):
            if call is None or size * (copies + 1) * sites**copies > MOST_INSTRUCTIONS:
                break
            call.callee = below = self._declared("below", "alwaysinline")
            self._define_below(below, visit := self._declared("visit", "alwaysinline", True))
            call = self._define_visit(visit, first)
        entry = self._declared("dive", "noinline", takes_choice=True)
        builder = ir.IRBuilder(entry.append_basic_block())
        builder.ret(builder.call(top, entry.args))
        return entry

    def _declared(self, name: str, attribute: str, takes_choice: bool = False) -> ir.Function:
        module, chosen = self.code.function.module, self.choice_type if takes_choice else None
        kind = ir.FunctionType(I64, self.types + layout.leaf_types(chosen, self.code.word))
        function = ir.Function(module, kind, module.get_unique_name(name))
        function.linkage = "internal"
        function.attributes.add(attribute)
        return function

    def _get(self, word: int, type_: ir.Type = I64) -> IR:
        self.code.set_region(value := self.code.load(type_, self.shared, word), ("dive", word))
        return value

    def _put(self, word: int, value: IR) -> None:
        store = self.code.b.store(value, self.code.pointer(self.shared, word), align=8)
        self.code.set_region(store, ("dive", word))

    def _add(self, word: int, amount: IR) -> None:
        self._put(word, self.code.b.add(self._get(word), amount))

    def _call(self, function: ir.Function, room: IR, leaves: list[IR], choice: Value | None) -> IR:
        code = self.code
        chosen = choice and layout.flatten(code, layout.settle(code, choice), self.choice_type)
        leaves = [*leaves[:-1], code[TOP]]
        args = [self.shared, room, *(leaves[i] for i in self.varying), *(chosen or ())]
        if [arg.type for arg in args] != list(function.ftype.args):
            code.doubt()  # this pass has learnt something, and so is not the last
        return code.b.call(function, args)

    def _define_visit(self, function: ir.Function, below: ir.Function) -> IR:
        """Returns its call of `below`, if it has one."""
        code, hooks, state_type = self.code, self.hooks, self.hooks.unit.state_type
        _, room, *rest = function.args
        end = None
        with self._emitting(function) as leaves:
            state = layout.rebuild(state_type, iter(leaves))
            choice = layout.rebuild(self.choice_type, iter(rest[len(self.varying) :]))
            checks_undo = hooks.is_checked and "undo" in hooks.unit.defined
            if checks_undo:
                code[CHECKSUM], code.journal = I64(0), Journal(code)
            child, leaf = hooks.step(state, choice), Label(code)
            with suppress(DeadEnd):
                leaf.jump_if(hooks.rejects(child))
                with code.when(hooks.is_solution(child)):
                    code["total"] = self._get(_TOTAL, self.total_type)
                    self.fold.solution(code, self.fold.measure(hooks, child), None)  # type: ignore[arg-type]
                    self._put(_TOTAL, code["total"])
                    if not hooks.unit.extend_solutions:
                        leaf.jump()
                leaves = [*layout.flatten(code, child, state_type), code[TOP]]
                end = self._call(below, room, leaves, None)
                with code.when(code.negate(code.is_zero(end)), is_rare=True):
                    code.b.ret(end)
                    raise DeadEnd
                leaf.jump()
            leaf.place()
            hooks.undo(state, choice)
            if checks_undo:
                code.journal.require_restored()
                code.doubt_if(code.negate(code.is_zero(code[CHECKSUM])))
            if not isinstance(code[SPENT], ir.Constant):
                self._add(_FUEL, code.b.neg(code[SPENT]))
            code.b.ret(I64(_End.DONE))
        return end

    def _define_below(self, function: ir.Function, visit: ir.Function) -> None:
        code, room = self.code, function.args[1]
        with self._emitting(function) as leaves:
            b, stopped = code.b, Label(code)
            code.doubt_if(b.icmp_signed("<=", room, I64(0)))
            code["taken"], code["end"], less = I64(0), I64(_End.PAUSED), b.sub(room, I64(1))

            def take(choice: Value) -> None:
                code["taken"] = b.add(code["taken"], I64(1))
                end = self._call(visit, less, leaves, choice)
                with code.when(code.negate(code.is_zero(end)), is_rare=True):
                    code.doubt_if(b.icmp_signed("==", end, I64(_End.DOUBTED)))
                    stopped.jump()

            if "noinline" in function.attributes:
                with code.when(b.icmp_signed("<=", self._get(_FUEL), I64(0)), is_rare=True):
                    stopped.jump()
            with suppress(DeadEnd):
                state = layout.rebuild(self.hooks.unit.state_type, iter(leaves))
                self.hooks.each_candidate(state, take)
                self._add(_NODES, code["taken"])
                self._add(_FUEL, b.neg(b.add(code["taken"], code[SPENT])))
                b.ret(I64(_End.DONE))
            stopped.place()
            self._add(_NODES, code["taken"])
            level = code.offset(self.shared, self._get(_LEVEL_COUNT))
            code.store(code["taken"], level, self.first_level)
            self._add(_LEVEL_COUNT, I64(1))
            b.ret(I64(_End.PAUSED))

    @contextmanager
    def _emitting(self, function: ir.Function) -> Iterator[list[IR]]:
        """Point the emitter at a function of the dive. Gives the leaves of its state."""
        code, outer = self.code, self.shared
        with (
            code.elsewhere(function),
            code.apart(function.name.partition(".")[0]),
            code.again(),
            suppress(DeadEnd),
        ):
            self.shared, _, *given = function.args
            with code.hoisted(), code.reading_constants():
                types = [constant.type for constant in self.constants]
                loaded = layout.load_leaves(code, types, self.shared, self.first_constant)
            code.inputs.address, code.arena_start, code.arena_base, code.arena_end = loaded[:4]
            code.patience, failed = I64(RUNAWAY), function.append_basic_block()
            code.doubts = dict.fromkeys(Doubt, failed)
            with code.b.goto_block(failed):
                code.b.ret(I64(_End.DOUBTED))
            held = dict(zip(self.varying, given, strict=False))
            leaves = [held.get(i, leaf) for i, leaf in enumerate(loaded[4:])]
            code[TOP] = code.fresh = leaves[-1]
            code[SPENT] = I64(0)
            layout.assume_bounds(code, layout.rebuild(self.hooks.unit.state_type, iter(leaves)))
            yield leaves
        self.shared, code.journal = outer, None


def _instructions(function: ir.Function) -> list[IR]:
    return [instruction for block in function.blocks for instruction in block.instructions]
