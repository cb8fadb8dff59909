"""Counting below a node by the processor's own recursion, as one would in C.

The walk lists a node's candidates, stores them in a frame, and loads each again. A *dive* visits
each candidate where the hook yields it. That is the same as long as `candidates` changes nothing
and each visit leaves the state as it found it, which the checksum of `undo` shows.

A visit returns the fuel that is left. With none left it does nothing, and returns 1 less. So on
its way back up, each level learns what a task must know: how many candidates it has, and how many
of them were passed over.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from llvmlite import ir

from tremaux.compiler.backend.emitter import TOP, DeadEnd, Doubt
from tremaux.compiler.lowering.checksum import CHECKSUM
from tremaux.compiler.lowering.flow import RUNAWAY, SPENT, Label
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import Type, cells_in
from tremaux.compiler.types.values import I64, IR, Value
from tremaux.search.tree.compiled.counting import Count
from tremaux.search.tree.compiled.hooks import CompiledHooks

DEEPEST = 1000  # levels. A tree that goes deeper is walked with frames, which need no stack
_DOUBTED = -(2**62)  # in the place of the fuel
_NODES, _LEVEL_COUNT, _TOTAL = range(3)
"""The words that all visits share. The constants follow, and then the levels, deepest first."""


def is_possible(hooks: CompiledHooks, choice: Type) -> bool:
    """Whether it is sure to make no difference when the later candidates are worked out."""
    unit = hooks.unit
    is_restored = unit.writers <= {"step", "undo"} and (hooks.is_checked or not unit.writers)
    return is_restored and not any(cell.is_marked("stored") for cell in cells_in(choice))


class Dive:
    """`origin` has the leaves of a state and the arena's top; only those in `varying` change."""

    def __init__(self, hooks: CompiledHooks, fold: Count, origin: list[IR], varying: list[int]):
        self.hooks, self.code, self.fold = hooks, hooks.code, fold
        self.origin, self.varying = origin, sorted({*varying, len(origin) - 1})
        code = self.code
        self.constants = [
            code.inputs.address,
            code.arena_start,
            code.arena_base,
            code.arena_end,
            *origin,
        ]
        self.first_constant = _TOTAL + fold.total_words
        self.first_level = self.first_constant + sum(
            layout.leaf_words(c.type) for c in self.constants
        )
        with code.hoisted():
            self.shared = code.b.ptrtoint(code.b.alloca(I64, self.first_level + 2 * DEEPEST), I64)
        layout.store(code, self.constants, self.shared, self.first_constant)
        code.store(I64(0), self.shared, _LEVEL_COUNT)

    def visit(self, leaves: list[IR], choice: Value, fuel: IR, room: IR) -> IR:
        """Count the child and what is at most `room` levels below it. Returns the fuel left."""
        code, self.choice_type = self.code, choice.type
        types = [I64] * 3 + [leaves[i].type for i in self.varying]
        types += layout.leaf_types(choice.type, code.word)
        self.function = ir.Function(code.function.module, ir.FunctionType(I64, types), "visit")
        self.function.linkage = "internal"
        self._define()
        code.store(code["nodes"], self.shared, _NODES)
        code.store(code["total"], self.shared, _TOTAL)
        room = code.intrinsic("smin", room, I64(DEEPEST))
        left = self._call(self.shared, fuel, room, leaves, choice)
        code.doubt_if(code.b.icmp_signed("<", left, I64(0)))
        code["nodes"] = code.load(I64, self.shared, _NODES)
        code["total"] = code.load(code["total"].type, self.shared, _TOTAL)
        return left

    def save_levels(self, address: IR) -> IR:
        """Write the levels at which the last dive paused, from the top down. Returns how many."""
        code, b = self.code, self.code.b
        count = code.load(I64, self.shared, _LEVEL_COUNT)

        def copy(i: IR) -> None:
            source = code.offset(self.shared, b.sub(b.sub(count, i), I64(1)), 2)
            pair = layout.load_leaves(code, [I64, I64], source, self.first_level)
            layout.store(code, pair, code.offset(address, i, 2))

        code.count_to(count, copy)
        return count

    def _call(self, shared: IR, fuel: IR, room: IR, leaves: list[IR], choice: Value) -> IR:
        code = self.code
        chosen = layout.flatten(code, layout.settle(code, choice), self.choice_type)
        leaves = [*leaves[:-1], code[TOP]]
        args = [shared, fuel, room, *(leaves[i] for i in self.varying), *chosen]
        if [arg.type for arg in args] != list(self.function.ftype.args):
            code.doubt()  # this pass has learnt something, and so is not the last
        return code.b.call(self.function, args)

    def _define(self) -> None:
        code, hooks, state_type = self.code, self.hooks, self.hooks.unit.state_type
        total_type = code["total"].type
        shared, fuel, room, *rest = self.function.args
        with self._emitting(shared) as leaves, suppress(DeadEnd):
            b, given = code.b, iter(rest)
            with code.when(b.icmp_signed("<=", fuel, I64(0)), is_rare=True):
                b.ret(b.sub(fuel, I64(1)))
                raise DeadEnd
            for i in self.varying:
                leaves[i] = next(given)
            state = layout.rebuild(state_type, iter(leaves))
            choice = layout.rebuild(self.choice_type, given)
            code[TOP] = code.fresh = leaves[-1]
            code[SPENT], code["left"] = I64(0), b.sub(fuel, I64(1))
            checks_undo = hooks.is_checked and "undo" in hooks.unit.defined
            if checks_undo:
                code[CHECKSUM] = I64(0)
            code.store(b.add(code.load(I64, shared, _NODES), I64(1)), shared, _NODES)
            child, leaf = hooks.step(state, choice), Label(code)
            with suppress(DeadEnd):
                leaf.jump_if(hooks.rejects(child))
                with code.when(hooks.is_solution(child)):
                    code["total"] = code.load(total_type, shared, _TOTAL)
                    self.fold.solution(code, self.fold.measure(hooks, child), None)
                    code.store(code["total"], shared, _TOTAL)
                    if not hooks.unit.extend_solutions:
                        leaf.jump()
                self._visit_children(child, shared, room)
                leaf.jump()
            leaf.place()
            hooks.undo(state, choice)
            if checks_undo:
                code.doubt_if(code.negate(code.is_zero(code[CHECKSUM])))
            b.ret(code.intrinsic("smax", b.sub(code["left"], code[SPENT]), I64(0)))

    def _visit_children(self, state: Value, shared: IR, room: IR) -> None:
        code, b = self.code, self.code.b
        leaves = [*layout.flatten(code, state, self.hooks.unit.state_type), code[TOP]]
        code.doubt_if(b.icmp_signed("<=", room, I64(0)))
        code["candidates"], below = I64(0), b.sub(room, I64(1))

        def visit(choice: Value) -> None:
            code["left"] = self._call(shared, code["left"], below, leaves, choice)
            code["candidates"] = b.add(code["candidates"], I64(1))

        self.hooks.each_candidate(state, visit)
        with code.when(b.icmp_signed("<=", code["left"], I64(0)), is_rare=True):
            code.doubt_if(b.icmp_signed("<=", code["left"], I64(_DOUBTED)))
            with code.when(code.negate(code.is_zero(code["candidates"]))):
                count = code.load(I64, shared, _LEVEL_COUNT)
                pair = [b.add(code["candidates"], code["left"]), code["candidates"]]
                layout.store(code, pair, code.offset(shared, count, 2), self.first_level)
                code.store(b.add(count, I64(1)), shared, _LEVEL_COUNT)

    @contextmanager
    def _emitting(self, shared: IR) -> Iterator[list[IR]]:
        """Point the emitter at the function of a visit. Gives the leaves of the origin."""
        code = self.code
        with code.elsewhere(self.function):
            with code.hoisted():
                types = [constant.type for constant in self.constants]
                loaded = layout.load_leaves(code, types, shared, self.first_constant)
            code.inputs.address, code.arena_start, code.arena_base, code.arena_end = loaded[:4]
            code.patience, failed = I64(RUNAWAY), self.function.append_basic_block()
            code.doubts = dict.fromkeys(Doubt, failed)
            with code.b.goto_block(failed):
                code.b.ret(I64(_DOUBTED))
            yield loaded[4:]
