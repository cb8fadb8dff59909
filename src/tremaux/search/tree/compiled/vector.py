"""The vector engine: many nodes at once, on SIMD lanes, with no branch that depends on a node.

Recursive code loses most of its time to mispredicted branches. Here each depth has a pile of
nodes, one column per field. A round takes up to `BLOCK` nodes off a pile, makes one child of
each, packs those with candidates left back onto the pile, and the children that have candidates
onto the next. The walk goes down when that has a full block, and up when this one has not, so
no pile holds more than two blocks. After a doubt the whole slice is left to another engine.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from llvmlite import ir

from tremaux.compiler.frontend.data import Misfit
from tremaux.compiler.frontend.inputs import Binding
from tremaux.compiler.lanes import lane_count
from tremaux.compiler.lanes.masks import Masks
from tremaux.compiler.lanes.memory import ARENA_VECTORS, LaneMemory
from tremaux.compiler.lanes.scalar import CHECK_LENGTH
from tremaux.compiler.lanes.shape import Shape
from tremaux.compiler.lanes.uniformity import Uniformity
from tremaux.compiler.lanes.vectors import is_vector
from tremaux.compiler.lanes.widening import Widening
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import layout
from tremaux.compiler.types.values import I64, IR, NONE, Raw
from tremaux.running.job import Slice
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.replay import Frame
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.compiled import rows
from tremaux.search.tree.compiled.blocks import Block, RowFormat
from tremaux.search.tree.compiled.child import Child, first_child
from tremaux.search.tree.compiled.kernel import (
    CompiledEngine,
    Register,
    Status,
    WalkKernel,
    Workspace,
    read,
    write,
)
from tremaux.search.tree.engine import Doubted, Outcome, Task

BLOCK = 256
COLUMN = 2 * BLOCK + 48  # room for a vector past the end, and columns that share no cache set
DEEPEST = 4096  # a deeper tree is too thin for lanes
MOST_LISTED = 96  # columns for a state's sequences; more would cost more than lanes gain
MOST_COLUMNS = 2 * rows.MOST_NUMBERS + MOST_LISTED
ROWS, WIDTH, COUNTS = range(3)
"""The words that describe a pile: its rows, and its columns of sequences."""


class VectorKernel(WalkKernel):
    name = "vector"
    format: RowFormat

    def emit(self, hooks: Hooks) -> Code:
        code = self.begin()
        lanes = Widening(code, lane_count(self.bits))
        self.fold.begin(code, read(code, Register.OUTPUT), lanes)
        child = first_child(self.unit, hooks, self.fold.measure)
        self.format = child.format
        if not self.unit.inference.changed:
            _Rounds(self, code, lanes, child, _analysed(child, hooks)).emit()
        return code

    def bind(self, hooks: Hooks) -> Binding | None:
        """Rows are turned back into states with the help of the root, so that must suit them."""
        binding, states = super().bind(hooks), self.unit.states.type
        if binding and states:
            with suppress(Unsupported):
                if rows.Layout(states, hooks.root(), self.bits).part == self.format.state:
                    return binding
        return None

    @property
    def most_levels(self) -> int:
        return 256 if self.format.has_sequences else 1024

    @property
    def level_bytes(self) -> int:
        columns = self.format.columns + MOST_LISTED * self.format.has_sequences
        return columns * COLUMN * self.bits // 8


def _analysed(child: Child, hooks: Hooks) -> Uniformity:
    """Rows at one depth share a pile, so what depends only on the depth is uniform."""
    code, measured = child.code, child.measured
    wanted = [*child.rest, *child.row, child.kept, child.solved]
    shape = Shape(code, wanted + layout.flatten(code, measured, measured.type))
    args = code.function.args[1:]
    feeds = dict(zip(args[: -len(child.rest)], child.row, strict=False))
    varying = Uniformity(shape, code.regions, args, feeds)
    if any(region.part == rows.SHAPE and region in varying for region in code.regions.values()):
        raise Unsupported(
            "SIMD lanes need the length of each sequence in a state to depend only on the depth",
            hooks.where("step"),
        )
    return varying


class _Rounds:
    """Emits the kernel. To a fold it is the `Stack`."""

    def __init__(
        self, kernel: VectorKernel, code: Code, lanes: Widening, child: Child, varying: Uniformity
    ) -> None:
        self.varying, self.level_bytes = varying, I64(kernel.level_bytes)
        self.code, self.lanes, self.child, self.fold = code, lanes, child, kernel.fold
        self.lane, self.columns = ir.IntType(kernel.bits), kernel.format.columns
        self.has_sequences = kernel.format.has_sequences
        self.checks_undo = CHECK_LENGTH in child.code.function.module.globals

    def emit(self) -> None:
        code = self.code
        code["nodes"] = code["used"] = code["floor"] = I64(0)
        code["fuel"] = read(code, Register.FUEL)
        code["level"] = code["deepest"] = code.b.sub(read(code, Register.LEVEL_COUNT), I64(1))
        status = code.loop(self._round)
        self.fold.end(code)
        write(code, Register.LEVEL_COUNT, code.b.add(code["deepest"], I64(1)))
        write(code, Register.FUEL, code["used"])
        write(code, Register.NODES, code["nodes"])
        assert isinstance(status, Raw)
        code.b.ret(status.ir)

    def _find_level(self, found: Label, done: Label) -> None:
        """Go up to a full block. The highest level with nodes, the floor, is used as it is."""
        code, b = self.code, self.code.b
        count = code.load(I64, self._counts(code["level"]), ROWS)
        found.jump_if(b.icmp_signed(">=", count, I64(BLOCK)))
        is_floor = b.icmp_signed("==", code["level"], code["floor"])
        with code.when(is_floor):
            found.jump_if(code.negate(code.is_zero(count)))
            done.jump_if(b.icmp_signed("==", code["floor"], code["deepest"]), Raw(I64(Status.DONE)))
            code["floor"] = b.add(code["floor"], I64(1))
        code["level"] = b.select(is_floor, code["floor"], b.sub(code["level"], I64(1)))

    def _round(self, done: Label) -> None:
        code, b = self.code, self.code.b
        code.loop(lambda found: self._find_level(found, done))
        level = code["level"]
        below = b.add(level, I64(1))
        done.jump_if(b.icmp_signed(">=", code["used"], code["fuel"]), Raw(I64(Status.PAUSED)))
        is_too_deep = b.icmp_signed(">=", below, read(code, Register.LEVEL_LIMIT))
        done.jump_if(is_too_deep, Raw(I64(Status.TOO_DEEP)))
        end = code.load(I64, self._counts(level), ROWS)
        size = code.intrinsic("smin", end, I64(BLOCK))
        pile = b.add(read(code, Register.STACK), b.mul(level, self.level_bytes))
        # Rows past the end get no candidates, which makes their lanes idle.
        self._store(self.lanes.vector_type(self.lane)(None), pile, I64(self.columns - 1), end)
        code["read"] = code["kept"] = b.sub(end, size)
        code["born"] = code.load(I64, self._counts(below), ROWS)
        code.loop(lambda finished: self._expand(pile, end, finished))
        code.store(code["kept"], self._counts(level), ROWS)
        code.store(code["born"], self._counts(below), ROWS)
        code["nodes"], code["used"] = b.add(code["nodes"], size), b.add(code["used"], size)
        code["deepest"] = code.intrinsic(
            "smax", code["deepest"], b.select(code.is_zero(code["born"]), level, below)
        )
        code["level"] = b.select(b.icmp_signed(">=", code["born"], I64(BLOCK)), below, level)

    def _expand(self, pile: IR, end: IR, finished: Label) -> None:
        """Make one child of each of a vector of rows."""
        code, b, lanes, child = self.code, self.code.b, self.lanes, self.child
        self.pile, self.next_pile = pile, b.add(pile, self.level_bytes)
        row = [self._load(I64(j)) for j in range(self.columns)]
        self.active = b.icmp_signed("!=", row[-1], row[-1].type(None))
        inputs, *parameters = child.code.function.args
        args = dict(zip(parameters, row, strict=True))
        self.cursors = [lanes.variable(I64(self.columns)) for _ in ("read", "written", "again")]
        memory = LaneMemory(Masks(lanes, self.active), read(code, Register.ARENA_START), self.lane)
        turns = lanes.run(self.varying, {inputs: read(code, Register.INPUTS), **args}, memory, self)
        code["used"] = b.add(code["used"], turns)
        own = [args[p] if p in self.varying else None for p in parameters[: -len(child.rest)]]
        self._pack([*own, *map(lanes.held, child.rest)], pile, "kept")
        self._pack([*map(lanes.held, child.row)], self.next_pile, "born")
        if self.has_sequences:
            counts = self._counts(b.add(code["level"], I64(1)))
            widths = code.load(I64, counts, WIDTH), b.load(self.cursors[1])
            code.store(code.intrinsic("smax", *widths), counts, WIDTH)
        kept = code.intrinsic("ctpop", lanes.bits(lanes.where(child.kept)))
        self.fold.nodes(code, kept, self)
        if child.measured is not NONE:  # else there is no solution, or each is a doubt
            self.fold.solutions(code, lanes.where(child.solved), child.measured, self)
        code["read"] = b.add(code["read"], I64(lanes.count))
        finished.jump_if(b.icmp_signed(">=", code["read"], end))

    def read(self, varies: bool) -> IR:
        """The next column of the rows' sequences, which is also packed back onto their pile."""
        column = self._next(self.cursors[0])
        vector, (pack, _) = self._load(column), self._packer(self.lanes[self.child.rest[-1]])
        if varies:
            self._store(pack(vector), self.pile, column, self.code["kept"])
        if self.checks_undo:
            self.code.b.store(vector, self._stashed(column), align=4)
        return vector

    def read_again(self) -> IR:
        """A row that has changed its shape may ask for more than was read, and is then doubted."""
        column = self.code.intrinsic("umin", self._next(self.cursors[2]), I64(MOST_COLUMNS - 1))
        return self.code.b.load(
            self._stashed(column), typ=self.lanes.vector_type(self.lane), align=4
        )

    def _stashed(self, column: IR) -> IR:
        stash = read(self.code, Register.STAGE)
        return self.code.pointer(stash, column, self.lanes.vector_type(self.lane))

    def write(self, value: IR) -> None:
        """The next column of the children's sequences."""
        code, column = self.code, self._next(self.cursors[1])
        code.doubt_if(code.b.icmp_signed(">=", column, I64(self.columns + MOST_LISTED)))
        pack, _ = self._packer(self.lanes[self.child.row[-1]])
        self._store(self._packed(pack, value), self.next_pile, column, code["born"])

    def _packed(self, pack: Any, value: IR) -> IR:
        return pack(value) if is_vector(value) else self.lanes.splat(value)

    def _next(self, cursor: IR) -> IR:
        column = self.code.b.load(cursor)
        self.code.b.store(self.code.b.add(column, I64(1)), cursor)
        return column

    def _packer(self, candidates: IR) -> tuple[Any, IR]:
        b, candidates = self.code.b, self.lanes.spread(candidates)
        has_some = b.icmp_signed("!=", candidates, candidates.type(None))
        return self.lanes.packer(b.and_(self.active, has_some))

    def _pack(self, row: list[IR | None], pile: IR, position: str) -> None:
        """Put on `pile` the rows that have candidates. A column that is None need not move."""
        code, (pack, count) = self.code, self._packer(row[-1])
        for j, column in enumerate(row):
            if column is not None:
                self._store(self._packed(pack, column), pile, I64(j), code[position])
        code[position] = code.b.add(code[position], count)

    def _counts(self, level: IR) -> IR:
        return self.code.offset(read(self.code, Register.LEVELS), level, COUNTS)

    def _pointer(self, pile: IR, column: IR, row: IR) -> IR:
        b = self.code.b
        return self.code.pointer(pile, b.add(row, b.mul(column, I64(COLUMN))), self.lane)

    def _load(self, column: IR) -> IR:
        pointer = self._pointer(self.pile, column, self.code["read"])
        return self.code.b.load(pointer, typ=self.lanes.vector_type(self.lane), align=4)

    def _store(self, vector: IR, pile: IR, column: IR, row: IR) -> None:
        self.code.b.store(vector, self._pointer(pile, column, row), align=4)

    def depth(self) -> IR:
        b = self.code.b
        return b.add(b.add(self.code["level"], I64(1)), read(self.code, Register.ORIGIN_DEPTH))

    def each_level(self, body: Any) -> None:
        raise Unsupported("SIMD lanes keep no paths")

    def pause(self) -> None:
        self.code["fuel"] = I64(0)


class VectorEngine(CompiledEngine):
    kernel: VectorKernel

    def takes(self, task: Task) -> bool:
        return isinstance(task, Subtrees) or getattr(task, "format", None) == self.kernel.format

    def run(self, task: Task, budget: float) -> Outcome:
        blocks: list[Task] = [*self._blocks(task)] if isinstance(task, Subtrees) else [task]
        if not blocks:
            return Slice(self.fold.empty(), [])
        outcome = super().run(blocks[0], budget)
        outcome.rest += blocks[1:]
        return outcome

    def _blocks(self, task: Subtrees) -> Iterator[Block]:
        """One for each level that has candidates left.

        Python may have made a state in a way that lanes would doubt, as in an `except`. So what is
        uniform among their rows may be different in this one, and they must not share a pile.
        """
        if task.height > self.kernel.most_levels // 2:
            raise Doubted(too_narrow=False)
        for depth, frame in enumerate(replay.undone_frames(self.hooks, task), task.depth):
            if frame.next < frame.end:
                yield Block(self.kernel.format, depth, (self._row(frame),))

    def _row(self, frame: Frame) -> tuple[bytes, ...]:
        format_ = self.kernel.format
        if not format_.can_hold(frame.choices):
            raise Doubted(too_narrow=False)
        try:
            row = format_.encode(frame.state, frame.choices[frame.next : frame.end])
        except Misfit:
            raise Doubted(too_narrow=True) from None
        if len(row) > format_.columns + MOST_LISTED:
            raise Doubted(too_narrow=False)
        return tuple(row)

    def new_workspace(self) -> Workspace:
        levels = self.kernel.most_levels + 1
        return Workspace(
            output=self.kernel.fold.size(min(self.hooks.max_depth, DEEPEST)),
            stack=self._start(levels, 0) // 8,
            levels=levels * COUNTS,
            arena=ARENA_VECTORS * lane_count(64),
            stash=MOST_COLUMNS * lane_count(64),
        )

    def _start(self, level: int, column: int) -> int:
        """Where a column starts, in bytes."""
        return level * self.kernel.level_bytes + column * COLUMN * self.bits // 8

    def load(self, task: Block, space: Workspace) -> None:
        if task.depth >= DEEPEST:
            raise Doubted(too_narrow=False)
        stack, counts = space.memory["stack"], space.memory["levels"]
        counts.bytes[:] = bytes(len(counts.bytes))
        for k, level in enumerate(task.levels):
            counts.words[k * COUNTS + ROWS] = len(level[0]) * 8 // self.bits
            counts.words[k * COUNTS + WIDTH] = len(level)
            for j, column in enumerate(level):
                stack.bytes[self._start(k, j) : self._start(k, j) + len(column)] = column
        space[Register.STACK], space[Register.LEVELS] = stack.address, counts.address
        space[Register.ARENA_START] = space.memory["arena"].address
        space[Register.STAGE] = space.memory["stash"].address
        space[Register.LEVEL_COUNT], space[Register.ORIGIN_DEPTH] = len(task.levels), task.depth
        deepest = min(self.hooks.max_depth, DEEPEST)
        space[Register.LEVEL_LIMIT] = min(self.kernel.most_levels, deepest - task.depth)

    def unload(self, task: Task, space: Workspace, status: Status, result: Any) -> Outcome:
        if status == Status.TOO_DEEP and not space[Register.NODES]:
            raise Doubted(too_narrow=False)
        stack, format_ = space.memory["stack"].bytes, self.kernel.format
        counts = space.memory["levels"].words[: space[Register.LEVEL_COUNT] * COUNTS]
        levels = [
            tuple(
                stack[self._start(k, j) : self._start(k, j) + size * self.bits // 8].tobytes()
                for j in range(max(width, format_.columns))
            )
            for k, (size, width) in enumerate(
                zip(counts[ROWS::COUNTS], counts[WIDTH::COUNTS], strict=True)
            )
        ]
        rest = Block.of(format_, space[Register.ORIGIN_DEPTH], levels)
        return Slice(result, [*rest], space[Register.NODES])
