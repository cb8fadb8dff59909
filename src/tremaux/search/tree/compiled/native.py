"""The native engine: the Python engine's walk, as one machine-code loop with the hooks inlined.

The state whose children are being made lives in registers. Each frame above it holds a state, its
candidates from the one that is being explored, and the top of the arena.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tremaux.compiler.backend.emitter import TOP, DeadEnd, Doubt
from tremaux.compiler.frontend import data
from tremaux.compiler.lowering.aliasing import RegionCode
from tremaux.compiler.lowering.checksum import CHECKSUM
from tremaux.compiler.lowering.flow import SPENT, Code, Label
from tremaux.compiler.refusal import Doomed, Unsupported
from tremaux.compiler.types import cursors, layout
from tremaux.compiler.types.cursors import Cursor
from tremaux.compiler.types.inference import SeqType, cells_in
from tremaux.compiler.types.values import I1, I64, IR, Raw, Value
from tremaux.errors import DepthError
from tremaux.running.job import Slice
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.compiled import counting, diving
from tremaux.search.tree.compiled.arena import Arena
from tremaux.search.tree.compiled.folds import MOST_LEVELS
from tremaux.search.tree.compiled.hooks import CompiledHooks
from tremaux.search.tree.compiled.kernel import (
    CompiledEngine,
    Register,
    Status,
    WalkKernel,
    Workspace,
    read,
    report_doubts,
    write,
)
from tremaux.search.tree.engine import Doubted, Outcome
from tremaux.search.tree.folds import Fold
from tremaux.support import memory

END, LIVE, LEAVES = range(3)
"""The words of a frame: where its candidates end, the nearest frame above it that has some left,
and then its leaves."""
CHANGES = LIVE
"""With an `undo` no frame is skipped, and that word holds the checksum of its child's step."""
DIVES = Register.STAGE
"""For a walk that is cut into tasks: whether it may dive."""


class NativeKernel(WalkKernel):
    name = "native"
    frame_words = 0
    is_cut = True

    def __init__(self, hooks: Hooks, fold: Fold[Any], bits: int, is_first: bool = False) -> None:
        """Only the first kernel that a search tries has direct indices."""
        self._is_first = is_first and bits == 64
        super().__init__(hooks, fold, bits)

    def emit(self, hooks: Hooks) -> Code:
        code = self.begin(RegionCode)
        assert isinstance(code, RegionCode)
        code.roots_stay = "candidates" not in self.unit.writers
        code.may_index_directly = self._is_first
        walk = _Walk(self, CompiledHooks(self.unit, code, hooks, self.is_cut))
        try:
            walk.emit()
        except DeadEnd:
            raise Doomed("every call ends in an error", hooks.where("candidates")) from None
        self.frame_words, self.rank = walk.frame_words, self.bits - code.limits_keys
        facts = (cell.facts for cell in cells_in(self.unit.states.type))
        self.reorders_sets = walk.checks_undo and any({"tabled", "stored"} <= f for f in facts)
        return code


class UnbrokenKernel(NativeKernel):
    """Never replays: it goes on where it paused, so its hooks may leave what traces they like."""

    name, is_cut = "unbroken", False

    def emit(self, hooks: Hooks) -> Code:
        code = super().emit(hooks)
        if not data.has_one_class(self.unit.slot("cost").type):
            raise Unsupported("`cost` gives numbers of several classes", hooks.where("cost"))
        return code


class _Walk:
    """Emits the kernel. To a fold it is the `Stack`."""

    def __init__(self, kernel: NativeKernel, hooks: CompiledHooks) -> None:
        self.hooks, self.code, self.unit, self.fold = hooks, hooks.code, kernel.unit, kernel.fold
        self.bottom = read(self.code, Register.STACK)
        self.undoes = "undo" in self.unit.defined
        self.is_cut, self.checks_undo = kernel.is_cut, self.undoes and hooks.is_checked
        self.state_type = self.unit.state_type
        # A leaf of the state that no step changes, such as the address of a list, needs no frame.
        leaf_count = len(layout.leaf_types(self.state_type, self.code.word))
        self.seen_to_vary = self.unit.inference.memory.setdefault(("varying", leaf_count), set())
        self.varying = sorted(self.seen_to_vary)

    def emit(self) -> None:
        code = self.code
        code.arena_start = read(code, Register.ARENA_START)
        code.arena_base, code.arena_end = (
            read(code, Register.ARENA_BASE),
            read(code, Register.ARENA_END),
        )
        origin = layout.load(code, self.state_type, read(code, Register.ORIGIN))
        self.origin = [*layout.flatten(code, origin, self.state_type), code.arena_base]
        self._restore(self.origin)
        code["frame"], code["live"], code["nodes"] = self.bottom, I64(0), I64(0)
        code["fuel"], code["changes"] = read(code, Register.FUEL), I64(0)
        self.fold.begin(code, read(code, Register.OUTPUT))
        code["fresh"], is_new = code.arena_start, code.negate(code.is_zero(self._level_count()))
        self.cursor = cursors.Held(
            code,
            code.choose(
                I1(1) if self.is_cut else is_new,
                lambda: code.loop(self._replay_level),
                self._resume,
            ),
        )
        code[SPENT] = I64(0)
        code.variables.pop(CHECKSUM, None)
        self.dive = self._prepared_dive()
        status = code.loop(self._advance)
        if not self.is_cut:
            write(code, Register.LIVE, code["live"])
            write(code, Register.STAGE, code["frame"])
        self._save_levels()
        self.fold.end(code)
        write(code, Register.FUEL, code.b.add(code["nodes"], code[SPENT]))
        write(code, Register.NODES, code["nodes"])
        assert isinstance(status, Raw)
        code.b.ret(status.ir)

    def _prepared_dive(self) -> diving.Dive | None:
        """It is left out of the early passes, which it would only slow down."""
        if type(self.fold) is not counting.Count or not self.is_cut or self.unit.inference.changed:
            return None
        cursor = self.cursor_type
        if not isinstance(cursor, SeqType) or not cursor.cell.type:  # frames suit masks and ranges
            return None
        if not diving.is_possible(self.hooks, cursor.cell.type):
            return None
        return diving.Dive(self.hooks, self.fold, self.origin, self.varying)

    def _replay_level(self, done: Label) -> None:
        """Rebuild one frame of the task; at the last, leave with its cursor."""
        code, b = self.code, self.code.b
        code.fresh = code["fresh"]
        before = self._leaves()
        state = self._state(before)
        if self.checks_undo:
            code[CHECKSUM] = code["changes"]
        cursor = self.hooks.candidates(state)
        self.cursor_type = cursor.type
        self.frame_types = [self.origin[i].type for i in self.varying]
        self.frame_types += layout.leaf_types(cursor.type, code.word)
        self.frame_words = LEAVES + sum(map(layout.leaf_words, self.frame_types))
        level = code.offset(read(code, Register.LEVELS), self._level(), 2)
        first, end = code.load(I64, level), code.load(I64, level, 1)
        length = cursors.length(code, cursor)
        end = b.select(b.icmp_signed("==", end, I64(diving.ALL)), length, end)
        code.doubt_if(b.icmp_unsigned(">", end, length))
        code.store(end, code["frame"], END)
        cursor = cursors.head(code, cursor, end)
        if self.checks_undo:
            with code.when(b.icmp_unsigned("!=", code["frame"], self.bottom)):
                above = b.sub(code["frame"], I64(8 * self.frame_words))
                code.store(code[CHECKSUM], above, CHANGES)
        with code.when(b.icmp_signed("==", b.add(self._level(), I64(1)), self._level_count())):
            self._hold(state, before)
            done.jump(cursors.skip(code, cursor, first))
        cursor = cursors.skip(code, cursor, b.sub(first, I64(1)))
        code.fresh = code["fresh"] = code[TOP]
        choice, rest = cursors.take(code, cursor)
        self._begin_checksum()
        self._push([*before[:-1], code[TOP]], cursor, rest)
        child = self.hooks.step(state, choice)
        self.hooks.judge(child)
        self._hold(child, before)
        if self.checks_undo:
            code["changes"] = code[CHECKSUM]

    def _level_count(self) -> IR:
        """How many levels are to be replayed. With none, the walk goes on where it paused."""
        return read(self.code, Register.LEVEL_COUNT)

    def _resume(self) -> Cursor:
        code = self.code
        code["frame"], code["live"] = read(code, Register.STAGE), read(code, Register.LIVE)
        leaves, cursor = self._frame(code["frame"])
        self._restore(leaves)
        return cursor  # type: ignore[no-any-return]

    def _begin_checksum(self, start: IR = None) -> None:
        if self.checks_undo:
            self.code[CHECKSUM] = I64(0) if start is None else start

    def _undo(self, state: Value, choice: Value) -> None:
        code = self.code
        self.hooks.undo(state, choice)
        if self.checks_undo:
            code.doubt_if(code.negate(code.is_zero(code[CHECKSUM])), Doubt.TRACE)

    def _advance(self, done: Label) -> None:
        """Retreat as far as needed, then visit one node."""
        code, b = self.code, self.code.b
        used = b.add(code["nodes"], code[SPENT])
        report_doubts(code, used)
        done.jump_if(b.icmp_signed(">=", used, code["fuel"]), Raw(I64(Status.PAUSED)))
        code.loop(lambda found: self._retreat(found, done))
        before, cursor = self._leaves(), self.cursor.get()
        state, code.fresh = self._state(before), before[-1]
        code[TOP] = code.fresh
        choice, rest = cursors.take(code, cursor)
        leaf, onward = Label(code), Label(code)
        if self.dive:
            with code.when(code.negate(code.is_zero(read(code, DIVES)))):
                fuel, nodes = b.sub(code["fuel"], used), code["nodes"]
                room = b.sub(read(code, Register.LEVEL_LIMIT), b.add(self._level(), I64(2)))
                left, has_paused = self.dive.visit(before, choice, fuel, room)
                burnt = b.sub(fuel, b.select(has_paused, I64(0), left))
                code[SPENT] = b.add(code[SPENT], b.sub(burnt, b.sub(code["nodes"], nodes)))
                self._restore(before)
                self.cursor.set(rest)
                onward.jump()
        code["nodes"] = b.add(code["nodes"], I64(1))
        with suppress(DeadEnd):
            self._begin_checksum()
            child = self.hooks.step(state, choice)
            below = self._visit(child, leaf)
            self._push(before, cursor, rest)
            code.store(cursors.length(code, below), code["frame"], END)
            self._hold(child, before)
            self.cursor.set(below)
            last = code.offset(self.bottom, read(code, Register.LEVEL_LIMIT), self.frame_words)
            done.jump_if(b.icmp_unsigned(">=", code["frame"], last), Raw(I64(Status.TOO_DEEP)))
            onward.jump()
        with suppress(DeadEnd):
            leaf.place()
            self._undo(state, choice)
            self._restore(before)
            self.cursor.set(rest)
            onward.jump()
        onward.place()

    def _visit(self, child: Value, leaf: Label) -> Cursor:
        """Show `child` to the fold. Returns its candidates, or jumps to `leaf` if it has none."""
        code, hooks, fold = self.code, self.hooks, self.fold
        fold.step(code, self)
        leaf.jump_if(hooks.rejects(child))
        fold.nodes(code, I64(1), self)
        with code.when(hooks.is_solution(child)):
            fold.solution(code, fold.measure(hooks, child), self)
            if not self.unit.extend_solutions:
                leaf.jump()
        leaf.jump_if(fold.prunes(hooks, child, self))
        below = hooks.candidates(child)
        leaf.jump_if(cursors.is_empty(code, below))
        leaf.jump_if(fold.drops(code, cursors.length(code, below), self))
        return below

    def _retreat(self, found: Label, done: Label) -> None:
        """With nothing to undo, one jump skips all spent frames, and a hard branch for each."""
        code, b = self.code, self.code.b
        found.jump_if(code.negate(cursors.is_empty(code, self.cursor.get())))
        if self.undoes:
            done.jump_if(b.icmp_unsigned("==", code["frame"], self.bottom), Raw(I64(Status.DONE)))
            code["frame"] = b.sub(code["frame"], I64(8 * self.frame_words))
        else:
            done.jump_if(code.is_zero(code["live"]), Raw(I64(Status.DONE)))
            code["frame"], code["live"] = code["live"], code.load(I64, code["live"], LIVE)
        leaves, cursor = self._frame(code["frame"])
        choice, rest = cursors.take(code, cursor)
        code.fresh = code[TOP]
        self._begin_checksum(code.load(I64, code["frame"], CHANGES))
        self._undo(self._state(leaves), choice)
        self._restore(leaves)
        self.cursor.set(rest)
        if not self.undoes:
            found.jump()

    def _leaves(self) -> list[IR]:
        """The present state, and after it the top of the arena."""
        held = {i: self.code["leaf", i] for i in self.varying}
        return [held.get(i, leaf) for i, leaf in enumerate(self.origin)]

    def _state(self, leaves: list[IR]) -> Value:
        return layout.rebuild(self.state_type, iter(leaves))

    def _restore(self, leaves: list[IR]) -> None:
        for i, leaf in enumerate(leaves):
            self.code["leaf", i] = leaf
        self.code[TOP] = leaves[-1]

    def _hold(self, state: Value, before: list[IR]) -> None:
        leaves = [*layout.flatten(self.code, state, self.state_type), self.code[TOP]]
        changed = {i for i, leaf in enumerate(leaves[:-1]) if leaf is not before[i]}
        if self.code.allocates:
            changed.add(len(leaves) - 1)
        if changed - self.seen_to_vary:
            self.seen_to_vary |= changed
            self.unit.inference.changed = True
        self._restore(leaves)

    def _save(self, leaves: list[IR], cursor: Cursor) -> None:
        code = self.code
        kept = [leaves[i] for i in self.varying]
        layout.store(
            code, [*kept, *layout.flatten(code, cursor, self.cursor_type)], code["frame"], LEAVES
        )

    def _push(self, leaves: list[IR], cursor: Cursor, rest: Cursor) -> None:
        code = self.code
        self._save(leaves, cursor)
        if self.checks_undo:
            code.store(code[CHECKSUM], code["frame"], CHANGES)
        elif not self.undoes:
            code.store(code["live"], code["frame"], LIVE)
            code["live"] = code.b.select(cursors.is_empty(code, rest), code["live"], code["frame"])
        code["frame"] = code.b.add(code["frame"], I64(8 * self.frame_words))

    def _frame(self, address: IR) -> tuple[list[IR], Any]:
        loaded = iter(layout.load_leaves(self.code, self.frame_types, address, LEAVES))
        held = dict(zip(self.varying, loaded, strict=False))
        leaves = [held.get(i, leaf) for i, leaf in enumerate(self.origin)]
        return leaves, layout.rebuild(self.cursor_type, loaded)

    def _level(self) -> IR:
        b = self.code.b
        return b.udiv(
            b.sub(self.code["frame"], self.bottom), I64(8 * self.frame_words), flags=["exact"]
        )

    def _each_frame(self, body: Callable[[IR, Cursor, IR], object]) -> None:
        """Emit `body(frame, cursor, index of its first candidate)` from the origin down."""
        code, b = self.code, self.code.b
        self._save(self._leaves(), self.cursor.get())

        def turn(level: IR) -> None:
            frame = code.offset(self.bottom, level, self.frame_words)
            cursor = self._frame(frame)[1]
            body(level, cursor, b.sub(code.load(I64, frame, END), cursors.length(code, cursor)))

        code.count_to(b.add(self._level(), I64(1)), turn)

    def _save_levels(self) -> None:
        code, b = self.code, self.code.b

        def save(level: IR, cursor: Cursor, index: IR) -> None:
            is_taken = b.zext(b.icmp_signed("<", level, self._level()), I64)
            pair = [b.add(index, is_taken), b.add(index, cursors.length(code, cursor))]
            layout.store(code, pair, code.offset(read(code, Register.LEVELS), level, 2))

        self._each_frame(save)
        count = b.add(self._level(), I64(1))
        if self.dive:
            below = code.offset(read(code, Register.LEVELS), count, 2)
            count = b.add(count, self.dive.save_levels(below))
        write(code, Register.LEVEL_COUNT, count)

    def depth(self) -> IR:
        b = self.code.b
        return b.add(self._level(), b.add(read(self.code, Register.ORIGIN_DEPTH), I64(1)))

    def each_level(self, body: Callable[[Value, IR], object]) -> None:
        self._each_frame(lambda _, cursor, index: body(cursors.take(self.code, cursor)[0], index))

    def pause(self) -> None:
        self.code["fuel"] = I64(0)


class _Workspace(Workspace):
    def __init__(self, arena: Arena, **sizes: int) -> None:
        super().__init__(**sizes)
        self.arena, self.holds_root = arena, False


class NativeEngine(CompiledEngine):
    kernel: NativeKernel
    dives = True
    """A dive cannot tell at which node it met a doubt, so the first doubt ends them."""

    def _call(self, task: Any, space: Workspace, fuel: int) -> int:
        if self.kernel.is_cut:
            space[DIVES] = self.dives
        status = super()._call(task, space, fuel)
        if status == Status.PAUSED and self.kernel.is_cut and space[DIVES]:
            status = self._count_candidates(task, space)
        if status in tuple(Doubt) and self.kernel.is_cut and space[DIVES]:
            self.dives = False
            return self._call(task, space, fuel)
        return status

    def _count_candidates(self, task: Subtrees, space: Workspace) -> int:
        """A dive does not know how many the levels have at which it paused. A replay tells."""
        if space.memory["levels"].words[2 * space[Register.LEVEL_COUNT] - 1] != diving.ALL:
            return Status.PAUSED
        output = space.memory["output"].bytes
        result, used, nodes = bytes(output), space[Register.FUEL], space[Register.NODES]
        status = super()._call(space.rest_of(task), space, 0)
        output[:], space[Register.FUEL], space[Register.NODES] = result, used, nodes
        return status

    @property
    def _deepest(self) -> int:
        return min(self.hooks.max_depth, memory.scaled(MOST_LEVELS))

    def new_workspace(self) -> Workspace:
        levels = self._deepest + 2
        return _Workspace(
            Arena(is_unbroken=not self.kernel.is_cut),
            output=self.kernel.fold.size(levels),
            stack=levels * self.kernel.frame_words,
            levels=2 * levels,
        )

    def load(self, task: Subtrees, space: _Workspace) -> None:
        count, limit = len(task.nexts), self._deepest - task.depth
        if count > limit:
            raise Doubted(too_narrow=False)
        levels = space.memory["levels"]
        levels.words[0 : 2 * count : 2], levels.words[1 : 2 * count : 2] = task.nexts, task.ends
        space[Register.LEVELS], space[Register.STACK] = (
            levels.address,
            space.memory["stack"].address,
        )
        space[Register.LEVEL_COUNT], space[Register.LEVEL_LIMIT] = count, limit
        space[Register.ORIGIN_DEPTH] = task.depth
        arena = space.arena
        if task.origin is None and space.holds_root:
            space[Register.ORIGIN] = arena.restore()
        else:
            space.holds_root = False
            space[Register.ORIGIN] = arena.place_state(
                self.kernel.unit, replay.origin(self.hooks, task), limit
            )
            space.holds_root = task.origin is None
        space[Register.ARENA_START], space[Register.ARENA_BASE] = arena.start, arena.top
        space[Register.ARENA_END] = arena.end

    def unload(self, task: Subtrees, space: Workspace, status: Status, result: Any) -> Outcome:
        rest = space.rest_of(task)
        # A task with no choice left may still have an `undo` to check on its way back up.
        is_over = rest.is_empty and (status == Status.DONE or not self.hooks.undo)
        outcome: Outcome = Slice(result, [] if is_over else [rest], space[Register.NODES])
        if status == Status.TOO_DEEP and self.hooks.max_depth == self._deepest:
            outcome.error = DepthError.at(self.hooks.max_depth)
        return outcome


class UnbrokenEngine(NativeEngine):
    """Each slice must be given the task that the one before left. After a doubt it is of no use."""

    has_begun = False

    def run(self, task: Any, budget: float) -> Outcome:
        with self._workspace() as space:
            space.binding = self.binding
            status = self._call(task, space, self._fuel(budget))
            is_out_of_room = status == Status.TOO_DEEP and self.hooks.max_depth > self._deepest
            if status in tuple(Doubt) or is_out_of_room:
                raise Doubted(too_narrow=status == Doubt.WIDTH)
            result = self.kernel.fold.read(space.memory["output"].words, self.fold, self.hooks)
            return self.unload(task, space, Status(status), result)

    def load(self, task: Subtrees, space: _Workspace) -> None:
        if self.has_begun:
            space[Register.LEVEL_COUNT] = 0
        else:
            super().load(task, space)
            self.has_begun = True
