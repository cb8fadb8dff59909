"""The state graph in machine code: a question's kernel, and the graph that it searches."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from tremaux.compiler.backend.emitter import TOP, DeadEnd
from tremaux.compiler.frontend.data import Misfit
from tremaux.compiler.frontend.inputs import Binding, Ref, is_literal
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import layout, wrapping
from tremaux.compiler.types.inference import Type, cells_in
from tremaux.compiler.types.values import IR, Callee, Tuple, Value, Wrapping, constant, flag
from tremaux.errors import CycleError, DepthError, MemoryLimit
from tremaux.problem import Solution, State
from tremaux.search import encoding, replay
from tremaux.search.hooks import Hooks
from tremaux.search.states import cells, expanding, table
from tremaux.search.states.graph import StateGraph, Steps, Trail, Uncounted, key_hooks
from tremaux.search.states.numbers import CompiledCosts, Numbers
from tremaux.search.states.workspace import TableMemory, Workspace, part, part_at
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.compiled import listing
from tremaux.search.tree.compiled.folds import callee
from tremaux.search.tree.compiled.hooks import CompiledHooks
from tremaux.search.tree.compiled.kernel import Kernel, Register, read
from tremaux.search.tree.engine import Doubted


class Rules(NamedTuple):
    """The hooks as a kernel calls them."""

    extends: bool
    keeps_states: bool
    """Whether `merge_key` makes the keys, so that a state must be kept beside its key."""
    keeps_trails: bool
    """Whether the same bytes may stand for several states, such as 2 and 2.0."""
    save: Any
    save_key: Any
    """Each is given a value, an address and a limit, and returns where the bytes end."""
    load: Any
    key: Any
    candidates: Any
    step: Any
    rejects: Any
    is_solution: Any
    weight: Any
    improves: Any
    prunes: Any
    has_heuristic: bool
    has_resources: bool
    step_cost: Any
    heuristic: Any
    resources: Any
    plus: Any
    approximately: Any
    """A cost as a float: see `shapes.approximately`."""
    totals: Numbers
    amounts: Numbers
    reals: Numbers


def _is_ours(ref: Ref) -> bool:
    """Whether it leads to a part of the search's own code, which needs no guard."""
    if is_literal(ref):
        return str(getattr(ref.args[0], "__module__", "")).startswith("tremaux.search.")
    starts = [arg for arg in ref.args if isinstance(arg, Ref)]
    return bool(starts) and all(map(_is_ours, starts))


class GraphKernel(Kernel):
    """`search` is the kernel of one question."""

    def __init__(self, hooks: Hooks, search: Any, bits: int) -> None:
        self.search = search
        self.keeps_states = bool(key_hooks(hooks))
        super().__init__(hooks, bits)
        inputs = self.unit.inputs
        inputs.guards = {ref: mark for ref, mark in inputs.guards.items() if not _is_ours(ref)}
        types = self.key_type, self.unit.state_type
        self.shapes = [encoding.shape_of(type_, self.unit.word) for type_ in types]

    @property
    def key_type(self) -> Type | None:
        return self.unit.slot("key").type if self.keeps_states else self.unit.state_type

    @property
    def total_words(self) -> int:
        """The size of a cost."""
        return layout.words(self.unit.slot("total").type, self.unit.word)

    @property
    def keeps_trails(self) -> bool:
        return not encoding.tells_all(self.unit.state_type)

    def emit(self, hooks: Hooks) -> Code:
        code = self.begin()
        for cell in cells_in(self.unit.state_type):
            cell.note("loose")  # a key holds the members of a set, but not their order
        code.counts_turns = False  # the searches keep count of their own fuel
        code.arena_start = read(code, Register.ARENA_START)
        code[TOP] = code.fresh = code.arena_base = read(code, Register.ARENA_BASE)
        code.arena_end = read(code, Register.ARENA_END)
        states = Wrapping(read(code, Register.STACK), table.Table)
        work = Wrapping(read(code, Register.STAGE), expanding.Work)
        rules = self.rules(CompiledHooks(self.unit, code, hooks))
        graph = Tuple((states, work, rules), expanding.Graph)

        def origin(type_: Type | None) -> Value:
            return layout.load(code, type_, read(code, Register.ORIGIN)) if type_ else code.doubt()

        origins = (
            callee(lambda: origin(self.unit.state_type)),
            callee(lambda: origin(self.key_type)),
        )
        search = callee(partial(code.inline, self.search))
        try:
            with suppress(DeadEnd):
                status = code.inline(expanding.run, graph, Tuple(origins), search)
                code.b.ret(wrapping.converted(code, status))
        except Unsupported as refusal:
            if "merged" in refusal.reason:
                refusal.where = hooks.where("merge_key" if self.keeps_states else "step")
            raise
        return code

    def rules(self, hooks: CompiledHooks) -> Tuple:
        code, best = hooks.code, listing.Best(self.unit)
        best.variant = hooks.hooks.ceiling and hooks.hooks.ceiling.variant
        best.begin(code, read(code, Register.OUTPUT))

        def load(address: Value) -> Value:
            code[TOP] = code.arena_base  # nothing outlives the state before
            return encoding.load(code, self.unit.state_type, wrapping.converted(code, address))

        def saver(write: Callable[..., IR]) -> Callee:
            def save(value: Value, *ends: Value) -> Value:
                return Wrapping(write(code, value, *(wrapping.converted(code, x) for x in ends)))

            return callee(save)

        def test(emit: Callable[[Value], IR]) -> Callee:
            return callee(lambda state: flag(emit(state)))

        return Tuple(
            (
                *map(constant, (self.unit.extend_solutions, self.keeps_states, self.keeps_trails)),
                *map(saver, (encoding.write, encoding.save)),
                *map(callee, (load, partial(self.key, hooks), hooks.candidates, hooks.step)),
                *map(test, (hooks.rejects, hooks.is_solution)),
                callee(hooks.weight),
                test(lambda state: best.improves(code, best.measure(hooks, state))),
                test(lambda state: best.prunes(hooks, state)),
                *CompiledCosts(hooks).rules(),
            ),
            Rules,
        )

    def key(self, hooks: CompiledHooks, state: Value) -> Value:
        if not self.keeps_states:
            return state
        parts = tuple(hooks.value(name, state) for name in key_hooks(hooks.hooks))
        return layout.convert(hooks.code, Tuple(parts), self.unit.slot("key"))


Node = tuple[int, bytes]
"""An entry, and the bytes of a state if those are not its key."""


class CompiledGraph(StateGraph):
    """For a depth-first search. It raises `Doubted` if a wider kernel, or Python, must answer."""

    def __init__(
        self, kernel: GraphKernel, hooks: Hooks, binding: Binding, max_memory: int, payload: int
    ) -> None:
        super().__init__(hooks)
        self.kernel, self.table = kernel, TableMemory(max_memory, payload)
        self.space = Workspace(kernel, binding, hooks.max_depth, max_memory // 16 + 4096)
        self.work = self.space.work
        self.root = table.FIRST_ENTRY, self.space.stage(hooks.root())[1]

    def set_ceiling(self, fold: Any) -> None:
        best = listing.Best(self.kernel.unit)
        best.variant = fold.variant
        try:
            best.prepare(self.space.output.words, fold, Subtrees())
        except Misfit:
            raise Doubted(too_narrow=True) from None

    def run(self, verb: int, has_enough: Callable[[bool], bool] = lambda _: False) -> Steps:
        """Call the kernel until it is done, or `has_enough`, which is told if an error is next."""
        while True:
            status = self.space.call(self.table, verb)
            if status != expanding.DONE and has_enough(status > expanding.GROW):
                return
            if status == expanding.TOO_DEEP:
                raise DepthError.at(self.hooks.max_depth)
            if status == expanding.CYCLE:
                state = self.state((self.table.fields.node, self._kept(self.work.source)))
                raise CycleError.at(f"the state {state!r}")
            if status == expanding.GROW and not self.table.make_room(self.work):
                raise MemoryLimit.at(self.table.quota, self.table.fields.states)
            yield self.work.explored
            if status == expanding.DONE:
                return

    def _kept(self, cell: int) -> bytes:
        if not self.kernel.keeps_states:
            return b""
        held = self.space.piles["kept"]
        return part_at(held.bytes, cells.read(held.words, cell)[1])[0]

    def state(self, node: Node) -> State:
        return self.space.state(node[1] if self.kernel.keeps_states else self.table.key(node[0]))

    def solutions(self, trails: Iterable[Trail]) -> list[Solution]:
        rebuild = partial(replay.state_after, self.hooks)
        return [
            Solution(self.hooks.problem, path, rebuild) for path in replay.paths(self.hooks, trails)
        ]

    def children(self, node: Node) -> list[Node | None]:
        self.table.fields.node, cell = node[0], bytes(8) + part(node[1])
        self.space.piles["kept"].bytes[: len(cell)] = cell
        self.work.source, self.work.kept.size = 0, len(cell) // 8 + 1
        known = self.table.fields.states
        for _ in self.run(expanding.REVISIT):
            pass
        if self.table.fields.states != known:
            raise Uncounted
        edges = self.space.pile("edges")
        sources = self.space.pile("sources") if self.kernel.keeps_states else edges
        return [(e, self._kept(s)) if e else None for e, s in zip(edges, sources, strict=True)]

    def solutions_at(self, node: Node) -> int:
        total = self.table.payload(node[0], 0, 8) >> 2
        return self.table.count_in(total >> 1) if total & 1 else total >> 1
