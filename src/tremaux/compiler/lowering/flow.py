"""Branches and loops: where paths meet, their variables merge."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any, NoReturn

from llvmlite import ir

from tremaux.compiler.backend.emitter import RARELY, TOP, DeadEnd, Emitter
from tremaux.compiler.refusal import TooWide, Unsupported
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import Inference, Slot, Type, join, loosened
from tremaux.compiler.types.values import I64, IR, NONE, Broken, Known, Raw, Value
from tremaux.support.background import check_cancelled

if TYPE_CHECKING:
    from tremaux.compiler.frontend.inputs import Inputs

SPENT = "spent"
"""The variable that counts turns of loops, so that a slice is bounded in time and not in nodes."""
RUNAWAY = 2**28  # turns in one slice beyond its budget: the interpreter can be interrupted
MAX_DEPTH = 200  # deeper calls go to the interpreter, which may raise RecursionError
CONTEXT = ("arena_start", "arena_base", "arena_end", "fresh", "patience")
"""The attributes of `Code` that hold values of the function being emitted."""
LAST_SPAN = "last span"
"""The variable that tells which memory is still needed: see `releasing`."""
Live = dict[Any, tuple[Type, list[IR]]]
"""Variables, each as its type and its leaves."""
_RESULT = "result"


class Code(Emitter):
    """An emitter with control flow. `inline` calls a Python function by compiling its body."""

    inline: Callable[..., Value]
    inputs: "Inputs"
    escape: Callable[["Label", Value], NoReturn]
    """Jumps to a label of another function: see `generators`."""

    def __init__(self, function: ir.Function, inference: Inference) -> None:
        super().__init__(function, inference)
        self.innermost_loop: ir.Block | None = None
        self.journal: Any = None
        """What notes writes in the place of the checksum: see `journal`."""
        self.may_index_directly = self.limits_keys = False
        """Whether tables may have a `direct` index; and whether a key may not fit one."""
        self.counts_turns = True
        self.may_release = self.is_hoarding = False
        """Whether this is a hook that has the arena to itself; and whether it is gathering lists,
        so that each turn of its loop will keep what it makes."""
        self.is_unchecked = False
        """Whether the code in hand vouches that its indices are in range, and its loops end."""
        self.is_kernel = False
        """A kernel has no inputs but its arguments, so all else that it reads is built in."""
        self.patience = I64(RUNAWAY)
        self[SPENT] = I64(0)

    @contextmanager
    def elsewhere(self, function: ir.Function) -> Iterator[None]:
        """Emit into another function, which starts with no variables, doubts or context."""
        names = "function", "entry", "b", "doubts", "variables", *CONTEXT
        saved, address = {name: getattr(self, name) for name in names}, self.inputs.address
        self.begin(function)
        self.variables = {}
        try:
            yield
        finally:
            vars(self).update(saved)
            self.inputs.address = address

    def choose(self, test: IR, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        """`then() if test else otherwise()`. A constant test compiles only its own arm."""
        if isinstance(test, ir.Constant):
            return then() if test.constant else otherwise()
        done, before = Label(self), self.variables
        blocks = self.function.append_basic_block(), self.function.append_basic_block()
        self.b.cbranch(test, *blocks)
        for block, arm in zip(blocks, (then, otherwise), strict=True):
            self.b.position_at_end(block)
            self.variables = dict(before)
            with suppress(DeadEnd):
                done.jump(arm())
        return done.place()

    @contextmanager
    def when(self, test: IR, is_rare: bool = False) -> Iterator[None]:
        """Run the body of the `with` statement only if `test`."""
        done, before = Label(self), self.variables
        inside, skipped = self.function.append_basic_block(), self.function.append_basic_block()
        branch = self.b.cbranch(test, inside, skipped)
        if is_rare:
            branch.set_weights(RARELY)
        self.b.position_at_end(inside)
        self.variables = dict(before)
        with suppress(DeadEnd):
            yield
            done.jump()
        self.b.position_at_end(skipped)
        self.variables = before
        done.arrive()

    def loop(self, body: Callable[["Label"], object]) -> Value:
        """Repeat `body` until it jumps to the label that it is given; return what it brings."""
        self.need("loops", "run a loop, except over a short constant tuple")
        place = self.place("loop")
        # Which variables change, and to what types, is found out by earlier passes.
        slots: dict[Any, Slot | Broken] = self.inference.memory.setdefault(place.key, {})
        for name, value in self.variables.items():
            # On lanes a needless phi is not free: it may make a uniform value vary.
            if isinstance(value, Raw) and name not in slots and not self.runs_on_lanes:
                slots[name] = Slot(Inference(self.word.bits))  # nothing to learn, so no new pass
        before, first_mark = dict(self.variables), self.mark()
        entering = self._carry(slots, [name for name in slots if name in before])
        head, origin = self.function.append_basic_block(), self.b.block
        self.b.branch(head)
        self.b.position_at_end(head)
        phis = {}
        for name, slot in slots.items():
            if isinstance(slot, Broken):
                self.variables[name] = slot
            elif name in entering and slot.type:
                phis[name] = [_phi(self.b, [(leaf, origin)]) for leaf in entering[name]]
                self.variables[name] = layout.rebuild(slot.type, iter(phis[name]))
        at_head, done = dict(self.variables), Label(self)
        outer, self.innermost_loop = self.innermost_loop, head
        with suppress(DeadEnd):
            mark = self.mark()
            body(done)
            for name, value in before.items():
                if name not in slots and self.variables.get(name) is not at_head[name]:
                    slots[name], self.inference.changed = Slot(self.inference), True
                    slots[name].note("variable")  # type: ignore[union-attr]
                    self._learn(slots, name, value)
                    self._learn(slots, name, self.variables.get(name))
            returning = self._carry(slots, list(phis))
            live: Any = {
                name: (slots[name].type, leaves)
                for name, leaves in returning.items()
                if name == LAST_SPAN or self.variables[name] is not at_head[name]
            }
            returning |= {n: x for n, (_, x) in self.release(live, mark, first_mark).items()}
            if not self.inference.changed:
                for name, leaves in returning.items():
                    for phi, leaf in zip(phis[name], leaves, strict=True):
                        phi.add_incoming(leaf, self.b.block)
            self.latches[head] = self.b.block
            self.b.branch(head)
        self.innermost_loop = outer
        return done.place()

    def count_to(self, end: IR, body: Callable[[IR], object]) -> None:
        """`for i in range(end): body(i)`, on machine values."""
        counter = self.place("counter")
        self[counter] = end.type(0)

        def turn(done: Label) -> None:
            i = self[counter]
            done.jump_if(self.b.icmp_signed(">=", i, end))
            self[counter] = self.b.add(i, end.type(1))
            body(i)

        self.loop(turn)
        del self.variables[counter]

    def spend(self, may_run_away: bool) -> None:
        """Count one turn of a user's loop. Lanes count their own."""
        if self.runs_on_lanes or self.is_unchecked or not self.counts_turns:
            return
        self[SPENT] = self.b.add(self[SPENT], I64(1))
        if may_run_away:
            self.doubt_if(self.b.icmp_signed(">", self[SPENT], self.patience))

    def mark(self) -> Any:
        """Begin a call or a turn, after which `release` may give back the memory that it took."""

    def release(self, live: Live, mark: Any, first_mark: Any) -> Live:
        """Only `live` and older objects outlast it. Returns them anew, since they may move.

        `first_mark` is that of the first turn.
        """
        return live

    def releasing(self, is_wanted: bool = True) -> AbstractContextManager[None]:
        """For a user's loop or recursion. Outside those, a search waits until it retreats."""
        return nullcontext()

    def lower_top(self, top: IR) -> None:
        """Give back room that was never used."""
        self[TOP] = top

    def note_address(self, owner: IR, held: IR) -> None:
        """The object at `owner` has been given the address `held`."""

    @property
    def copies_at_once(self) -> bool:
        """Whether `copy` is quicker than a loop over the items, even for a few."""
        return self.is_whole

    def copy_to_newest(self, target: IR, source: IR, count: IR, words: float) -> None:
        """As `copy`, where nothing of use lies after the items at `target`."""
        self.copy(target, source, count, words)

    def abandon(self, address: IR, size: IR) -> None:
        """A list has moved away from these bytes."""

    def special_call(self, callee: Known, args: Value, keywords: dict[str, Value]) -> Value | None:
        """The result, if this code has a way of its own to make that call."""
        return None

    def descend(self, depth: IR) -> None:
        """Begin a recursive call, which is `depth` calls deep."""
        self.doubt_if(self.b.icmp_unsigned(">", depth, I64(MAX_DEPTH)))
        self.spend(may_run_away=True)

    def _carry(self, slots: dict[Any, Slot | Broken], names: list[Any]) -> dict[Any, list[IR]]:
        """The leaves of the variables that go round a loop."""
        carried = {}
        # Machine values go last: converting another may allocate, which moves the arena's top.
        for name in sorted(names, key=lambda name: isinstance(self.variables.get(name), Raw)):
            value = self.variables.get(name)
            value = value and layout.settle(self, value)
            self._learn(slots, name, value)
            slot = slots[name]
            if isinstance(slot, Slot) and value:
                carried[name] = layout.admit(self, value, slot)
        return carried

    def _learn(self, slots: dict[Any, Slot | Broken], name: Any, value: Value | None) -> None:
        slot = slots[name]
        if isinstance(slot, Slot):
            try:
                slot.accept((value or Broken("a variable is unset in a loop")).type)
            except Unsupported as error:
                slots[name], self.inference.changed = Broken(error.reason), True


class Label:
    """A point that several paths jump forward to, each with its variables and a result."""

    def __init__(self, code: Code) -> None:
        self.code, self.where = code, code.place("label")
        self.paths: list[_Path] = []
        self.function = code.function

    def jump(self, result: Value = NONE) -> NoReturn:
        if self.function is not self.code.function:
            self.code.escape(self, result)
        self.paths.append(_Path(self.code.b.block, {_RESULT: result, **self.code.variables}))
        raise DeadEnd

    def jump_if(self, test: IR, result: Value = NONE) -> None:
        self.code.choose(test, lambda: self.jump(result), lambda: NONE)

    def arrive(self, result: Value = NONE) -> Value:
        """Fall through to this label, and place it."""
        with suppress(DeadEnd):
            self.jump(result)
        return self.place()

    def place(self) -> Value:
        """Go on from here. Returns the merged result."""
        check_cancelled()
        code, paths = self.code, self.paths
        if not paths:
            raise DeadEnd
        merged = dict(paths[0].variables)
        differing = []
        for name, value in paths[0].variables.items():
            others = [path.variables.get(name) for path in paths[1:]]
            if None in others:
                del merged[name]
            elif not all(_same(value, other) for other in others):
                differing.append(name)
        types = {}
        for name in differing:
            try:
                types[name] = self._joined_type(name)
            except TooWide:
                raise
            except Unsupported as error:
                if name == _RESULT:
                    raise
                merged[name] = Broken(error.reason)
        self._connect(merged, types)
        result: Value = merged.pop(_RESULT)
        code.variables = merged
        return result

    def _joined_type(self, name: Any) -> Any:
        joined = None
        for path in self.paths:
            with path.resumed(self.code):
                value = path.variables[name] = layout.settle(self.code, path.variables[name])
                joined, place = joined or value.type, self.where.inside(name)
                if name != _RESULT:
                    joined = loosened(joined, value.type, place)
                joined = join(joined, value.type, place)
        return joined

    def _connect(self, merged: dict[Any, Value], types: dict[Any, Any]) -> None:
        """End each path with a branch to a new block, and merge the variables in `types`."""
        code = self.code
        block, arrivals = code.function.append_basic_block(), []
        for path in self.paths:
            with path.resumed(code):
                leaves = {
                    name: layout.flatten(code, path.variables[name], type_)
                    for name, type_ in types.items()
                }
                code.b.branch(block)
                arrivals.append((leaves, path.variables, code.b.block))
        if not arrivals:
            code.b.position_at_end(block)
            code.b.unreachable()
            raise DeadEnd
        code.b.position_at_end(block)

        def merge(leaves: Sequence[IR]) -> IR:
            if all(leaf is leaves[0] for leaf in leaves):
                return leaves[0]
            return _phi(code.b, list(zip(leaves, [end for *_, end in arrivals], strict=True)))

        for name, value in merged.items():
            if isinstance(value, Raw):  # read only now: converting a tuple may have allocated
                leaf = merge([variables[name].ir for _, variables, _ in arrivals])  # type: ignore[attr-defined]
                merged[name] = value if leaf is value.ir else Raw(leaf)
            elif name in types:
                columns = zip(*(leaves[name] for leaves, _, _ in arrivals), strict=True)
                merged[name] = layout.rebuild(types[name], map(merge, columns))


class _Path:
    """A block that is still open, on its way to a label."""

    def __init__(self, block: ir.Block, variables: dict[Any, Value]) -> None:
        self.block, self.variables = block, variables

    @contextmanager
    def resumed(self, code: Code) -> Iterator[None]:
        if self.block.is_terminated:  # it ended in a certain doubt; go on where nothing leads
            self.block = code.function.append_basic_block()
        code.b.position_at_end(self.block)
        code.variables = self.variables
        try:
            with suppress(DeadEnd):
                yield
        finally:
            self.block, self.variables = code.b.block, code.variables


def _same(a: Value, b: Value | None) -> bool:
    return a is b or (isinstance(a, Known) and isinstance(b, Known) and a.ref and a.ref == b.ref)


def _phi(builder: ir.IRBuilder, incoming: list[tuple[IR, ir.Block]]) -> IR:
    phi = builder.phi(incoming[0][0].type)
    for value, block in incoming:
        phi.add_incoming(value, block)
    return phi
