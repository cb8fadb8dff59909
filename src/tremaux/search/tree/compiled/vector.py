"""The vector engine: many nodes at once, on SIMD lanes, with no branch that depends on a node.

Recursive code loses most of its time to mispredicted branches. Here each depth has a pile of
nodes, one column per field. A round takes up to `BLOCK` nodes off a pile, makes one child of
each, packs those with candidates left back onto the pile, and the children that have candidates
onto the next. The walk goes down when that has a full block, and up when this one has not, so
no pile holds more than two blocks. After a doubt the whole slice is left to another engine.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from llvmlite import ir

from tremaux.compiler.backend.emitter import Doubt, Limit
from tremaux.compiler.frontend.data import Misfit
from tremaux.compiler.frontend.inputs import Binding
from tremaux.compiler.lanes import lane_count
from tremaux.compiler.lanes.masks import Masks
from tremaux.compiler.lanes.memory import ARENA_VECTORS, LaneMemory
from tremaux.compiler.lanes.scalar import CHECK_LENGTH
from tremaux.compiler.lanes.shape import Shape
from tremaux.compiler.lanes.uniformity import Uniformity
from tremaux.compiler.lanes.vectors import is_vector
from tremaux.compiler.lanes.widening import MOST_TURNS, Widening
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import layout
from tremaux.compiler.types.inference import BitsType
from tremaux.compiler.types.values import I64, IR, NONE, Raw
from tremaux.problem import Choice, State
from tremaux.running.job import Slice
from tremaux.search import replay
from tremaux.search.hooks import Hooks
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
DEEPEST = 4096  # a deeper tree is too thin for lanes
MOST_LISTED = 96  # columns for a state's sequences; more would cost more than lanes gain
MOST_COLUMNS = 2 * rows.MOST_NUMBERS + MOST_LISTED
ROWS, WIDTH, COUNTS = range(3)
"""The words that describe a pile: its rows, and its columns of sequences."""

TOO_DEEP = "the tree is too deep"
_REASONS: dict[int, str] = {
    Doubt.WIDTH: "an integer needs more than 64 bits",
    Doubt.OTHER: "a hook meets a case that only the interpreter runs, such as an exception",
    Limit.ORDER: "the choices do not ascend from 0",
    Limit.CHOICE: "a choice is 64 or more, and the candidates are not a `range`",
    Limit.ROOM: "the lists in a state or a hook are too long",
    Limit.TURNS: f"the loops of one node take more than {MOST_TURNS:,} turns",
    Limit.SHARING: "lists in the state share their items, or `undo` does not restore them",
}


class LaneKernel(WalkKernel):
    """A walk on lanes. Each level has a header, and then its rows, one column for each field."""

    name = "vector"
    format: RowFormat
    column: ClassVar[int]
    """How many rows a column has room for."""
    header_bytes: ClassVar[int] = 0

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
        return self.start_of(columns)

    def start_of(self, column: int) -> int:
        """Where a column starts within its level, in bytes."""
        return self.header_bytes + column * self.column * self.bits // 8


class VectorKernel(LaneKernel):
    column = 2 * BLOCK + 48  # room for a vector past the end, and columns that share no cache set

    def emit(self, hooks: Hooks) -> Code:
        code = self.begin()
        lanes = Widening(code, lane_count(self.bits))
        self.fold.begin(code, read(code, Register.OUTPUT), lanes)
        child = first_child(self.unit, hooks, self.fold.measure)
        self.format = child.format
        if not self.unit.inference.changed:
            _Folding(self, code, lanes, child, hooks).emit()
        return code


def _analysed(child: Child, hooks: Hooks) -> Uniformity:
    """Rows at one depth share a pile, so what depends only on the depth is uniform."""
    code, measured = child.code, child.measured
    wanted = [*child.rest, *child.row, child.kept, child.solved]
    shape = Shape(code, wanted + layout.flatten(code, measured, measured.type))
    args = child.parameters
    feeds = dict(zip(args[: -len(child.rest)], child.row, strict=False))
    varying = Uniformity(shape, code.regions, args, feeds)
    if any(region.part == rows.SHAPE and region in varying for region in code.regions.values()):
        raise Unsupported(
            "SIMD lanes need the length of each sequence in a state to depend only on the depth",
            hooks.where("step"),
        )
    return varying


class Columns(ABC):
    """Emits what every walk on lanes does with a vector of rows from `pile`: it makes a child of
    each, for `next_pile`. The variable "born" counts the rows there."""

    pile: IR
    next_pile: IR

    def __init__(
        self, kernel: LaneKernel, code: Code, lanes: Widening, child: Child, hooks: Hooks
    ) -> None:
        self.kernel, self.level_bytes = kernel, I64(kernel.level_bytes)
        self.code, self.lanes, self.child, self.fold = code, lanes, child, kernel.fold
        self.varying, self.cursor_type = _analysed(child, hooks), kernel.format.cursor
        self.lane, self.columns = ir.IntType(kernel.bits), kernel.format.columns
        self.checks_undo = CHECK_LENGTH in child.code.function.module.globals

    @abstractmethod
    def load(self, column: IR) -> IR:
        """A column of the rows that the lanes have."""

    def run(self, row: list[IR], active: IR) -> IR:
        """Make the first child of `row` on each lane. Returns how many turns its loops took."""
        code, lanes, child, self.active = self.code, self.lanes, self.child, active
        given = [read(code, Register.INPUTS), *row, read(code, Register.OUTPUT)]
        args = dict(zip(child.code.function.args, given, strict=False))
        self.cursors = [lanes.variable(I64(self.columns)) for _ in ("read", "written", "again")]
        memory = LaneMemory(Masks(lanes, active), read(code, Register.ARENA_START), self.lane)
        return lanes.run(self.varying, args, memory, self)

    def read(self, varies: bool) -> IR:
        """The next column of the rows' sequences."""
        column = self._next(self.cursors[0])
        vector = self.load(column)
        if varies:
            self.put_back(vector, column)
        if self.checks_undo:
            self.code.b.store(vector, self._stashed(column), align=4)
        return vector

    def put_back(self, vector: IR, column: IR) -> None:  # noqa: B027 (optional)
        """For a walk whose rows move."""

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
        code.doubt_if(code.b.icmp_signed(">=", column, I64(self.columns + MOST_LISTED)), Limit.ROOM)
        pack, _ = self.packer(self.lanes[self.child.row[-1]])
        self.store(self._packed(pack, value), self.next_pile, column, code["born"])

    def _packed(self, pack: Any, value: IR) -> IR:
        return pack(value) if is_vector(value) else self.lanes.splat(value)

    def _next(self, cursor: IR) -> IR:
        column = self.code.b.load(cursor)
        self.code.b.store(self.code.b.add(column, I64(1)), cursor)
        return column

    def packer(self, candidates: IR) -> tuple[Any, IR]:
        b, candidates = self.code.b, self.lanes.spread(candidates)
        has_some = b.icmp_signed("!=", candidates, candidates.type(None))
        return self.lanes.packer(b.and_(self.active, has_some))

    def pack(self, row: list[IR | None], pile: IR, position: str) -> None:
        """Put on `pile` the rows that have candidates. A column that is None need not move."""
        code, (pack, count) = self.code, self.packer(row[-1])
        for j, column in enumerate(row):
            if column is not None:
                self.store(self._packed(pack, column), pile, I64(j), code[position])
        code[position] = code.b.add(code[position], count)

    def pointer(self, pile: IR, column: IR, row: IR) -> IR:
        b, first = self.code.b, self.code.b.add(pile, I64(self.kernel.header_bytes))
        return self.code.pointer(
            first, b.add(row, b.mul(column, I64(self.kernel.column))), self.lane
        )

    def vector_at(self, column: IR, row: IR) -> IR:
        pointer = self.pointer(self.pile, column, row)
        return self.code.b.load(pointer, typ=self.lanes.vector_type(self.lane), align=4)

    def store(self, vector: IR, pile: IR, column: IR, row: IR) -> None:
        self.code.b.store(vector, self.pointer(pile, column, row), align=4)


class Rounds(Columns):
    """Emits the walk in no order. The variables "nodes" and "used" count its work."""

    def walk(self, floor: IR, deepest: IR, fuel: IR, limit: IR) -> IR:
        """Use up the piles from `floor` to `deepest`, and return the `Status`."""
        code, self.limit = self.code, limit
        code["nodes"] = code["used"] = I64(0)
        code["floor"], code["fuel"] = floor, fuel
        code["level"] = code["deepest"] = deepest
        status = code.loop(self._round)
        assert isinstance(status, Raw)
        return status.ir

    @abstractmethod
    def note(self) -> None:
        """Take note of the children that the lanes have just made."""

    def must_stop(self) -> IR:
        return self.code.b.icmp_signed(">=", self.code["used"], self.code["fuel"])

    def _find_level(self, found: Label, done: Label) -> None:
        """Go up to a full block. The highest level with nodes, the floor, is used as it is."""
        code, b = self.code, self.code.b
        count = code.load(I64, self.counts(code["level"]), ROWS)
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
        done.jump_if(self.must_stop(), Raw(I64(Status.PAUSED)))
        done.jump_if(b.icmp_signed(">=", below, self.limit), Raw(I64(Status.TOO_DEEP)))
        end = code.load(I64, self.counts(level), ROWS)
        size = code.intrinsic("smin", end, I64(BLOCK))
        pile = b.add(read(code, Register.STACK), b.mul(level, self.level_bytes))
        # Rows past the end get no candidates, which makes their lanes idle.
        self.store(self.lanes.vector_type(self.lane)(None), pile, I64(self.columns - 1), end)
        code["read"] = code["kept"] = b.sub(end, size)
        is_new = b.icmp_signed(">", below, code["deepest"])
        code["born"] = b.select(is_new, I64(0), code.load(I64, self.counts(below), ROWS))
        code.loop(lambda finished: self._expand(pile, end, finished))
        code.store(code["kept"], self.counts(level), ROWS)
        code.store(code["born"], self.counts(below), ROWS)
        code["nodes"], code["used"] = b.add(code["nodes"], size), b.add(code["used"], size)
        code["deepest"] = code.intrinsic(
            "smax", code["deepest"], b.select(code.is_zero(code["born"]), level, below)
        )
        code["level"] = b.select(b.icmp_signed(">=", code["born"], I64(BLOCK)), below, level)

    def _expand(self, pile: IR, end: IR, finished: Label) -> None:
        """Make one child of each of a vector of rows."""
        code, b, lanes, child = self.code, self.code.b, self.lanes, self.child
        self.pile, self.next_pile = pile, b.add(pile, self.level_bytes)
        row = [self.load(I64(j)) for j in range(self.columns)]
        turns = self.run(row, b.icmp_signed("!=", row[-1], row[-1].type(None)))
        code["used"] = b.add(code["used"], turns)
        held = zip(child.parameters[: -len(child.rest)], row, strict=False)
        own = [column if parameter in self.varying else None for parameter, column in held]
        self.pack([*own, *map(lanes.held, child.rest)], pile, "kept")
        self.pack([*map(lanes.held, child.row)], self.next_pile, "born")
        if child.format.has_sequences:
            counts = self.counts(b.add(code["level"], I64(1)))
            widths = code.load(I64, counts, WIDTH), b.load(self.cursors[1])
            code.store(code.intrinsic("smax", *widths), counts, WIDTH)
        self.note()
        code["read"] = b.add(code["read"], I64(lanes.count))
        finished.jump_if(b.icmp_signed(">=", code["read"], end))

    def load(self, column: IR) -> IR:
        return self.vector_at(column, self.code["read"])

    def put_back(self, vector: IR, column: IR) -> None:
        pack, _ = self.packer(self.lanes[self.child.rest[-1]])
        self.store(pack(vector), self.pile, column, self.code["kept"])

    def counts(self, level: IR) -> IR:
        return self.code.offset(read(self.code, Register.LEVELS), level, COUNTS)


class _Folding(Rounds):
    """Emits the kernel. To a fold it is the `Stack`."""

    def emit(self) -> None:
        code, b = self.code, self.code.b
        deepest = b.sub(read(code, Register.LEVEL_COUNT), I64(1))
        fuel, limit = read(code, Register.FUEL), read(code, Register.LEVEL_LIMIT)
        status = self.walk(I64(0), deepest, fuel, limit)
        self.fold.end(code)
        write(code, Register.LEVEL_COUNT, b.add(code["deepest"], I64(1)))
        write(code, Register.FUEL, code["used"])
        write(code, Register.NODES, code["nodes"])
        b.ret(status)

    def note(self) -> None:
        code, lanes, child = self.code, self.lanes, self.child
        self.fold.nodes(code, code.intrinsic("ctpop", lanes.bits(lanes.where(child.kept))), self)
        if child.measured is not NONE:  # else there is no solution, or each is a doubt
            self.fold.solutions(code, lanes.where(child.solved), child.measured, self)

    def depth(self) -> IR:
        b = self.code.b
        return b.add(b.add(self.code["level"], I64(1)), read(self.code, Register.ORIGIN_DEPTH))

    def each_level(self, body: Any) -> None:
        raise Unsupported("SIMD lanes need costs of one class, and not both 2 and 2.0")

    def pause(self) -> None:
        self.code["fuel"] = I64(0)


class LaneEngine(CompiledEngine):
    """What the engines of all walks on lanes share."""

    kernel: LaneKernel

    def sizes(self) -> dict[str, int]:
        """The words of each part of a workspace."""
        levels = self.kernel.most_levels + 1
        return {
            "output": self.kernel.fold.size(min(self.hooks.max_depth, DEEPEST)),
            "stack": levels * self.kernel.level_bytes // 8,
            "levels": levels * COUNTS,
            "arena": ARENA_VECTORS * lane_count(64),
            "stash": MOST_COLUMNS * lane_count(64),
        }

    def new_workspace(self) -> Workspace:
        return Workspace(**self.sizes())

    def require_room(self, task: Subtrees) -> None:
        if task.height > self.kernel.most_levels // 2:
            raise Doubted(False, TOO_DEEP)

    def _doubted(self, status: int) -> Doubted:
        return Doubted(status in (Doubt.WIDTH, Limit.CHOICE), _REASONS[status])

    def row(self, state: State, choices: Sequence[Choice]) -> tuple[bytes, ...]:
        format_ = self.kernel.format
        if not format_.can_hold(choices):
            raise self._doubted(Limit.ORDER)
        try:
            row = format_.encode(state, choices)
        except Misfit:
            is_choice = isinstance(format_.cursor, BitsType) and choices[-1] >= self.bits
            raise self._doubted(Limit.CHOICE if is_choice else Doubt.WIDTH) from None
        if len(row) > format_.columns + MOST_LISTED:
            raise self._doubted(Limit.ROOM)
        return tuple(row)

    def start_of(self, level: int, column: int) -> int:
        return level * self.kernel.level_bytes + self.kernel.start_of(column)

    def put_columns(self, space: Workspace, level: int, columns: Sequence[bytes]) -> None:
        stack, at = space.memory["stack"].bytes, self.start_of(level, 0)
        stride = self.start_of(level, 1) - at
        for column in columns:
            stack[at : at + len(column)] = column
            at += stride

    def set_registers(self, space: Workspace, depth: int) -> int:
        """For a task whose origin lies at `depth`. Returns how many levels it may use."""
        memory = space.memory
        if depth >= DEEPEST:
            raise Doubted(False, TOO_DEEP)
        space[Register.STACK] = memory["stack"].address
        space[Register.LEVELS] = memory["levels"].address
        space[Register.ARENA_START] = memory["arena"].address
        space[Register.STAGE], space[Register.ORIGIN_DEPTH] = memory["stash"].address, depth
        return min(self.kernel.most_levels, min(self.hooks.max_depth, DEEPEST) - depth)


class VectorEngine(LaneEngine):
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
        self.require_room(task)
        for depth, frame in enumerate(replay.undone_frames(self.hooks, task), task.depth):
            if frame.next < frame.end:
                row = self.row(frame.state, frame.choices[frame.next : frame.end])
                yield Block(self.kernel.format, depth, (row,))

    def load(self, task: Block, space: Workspace) -> None:
        space[Register.LEVEL_LIMIT] = self.set_registers(space, task.depth)
        space[Register.LEVEL_COUNT] = len(task.levels)
        counts = space.memory["levels"]
        counts.bytes[:] = bytes(len(counts.bytes))
        for k, level in enumerate(task.levels):
            counts.words[k * COUNTS + ROWS] = len(level[0]) * 8 // self.bits
            counts.words[k * COUNTS + WIDTH] = len(level)
            self.put_columns(space, k, level)

    def unload(self, task: Task, space: Workspace, status: Status, result: Any) -> Outcome:
        if status == Status.TOO_DEEP and not space[Register.NODES]:
            raise Doubted(False, TOO_DEEP)
        stack, format_ = space.memory["stack"].bytes, self.kernel.format
        counts = space.memory["levels"].words[: space[Register.LEVEL_COUNT] * COUNTS]
        levels = [
            tuple(
                stack[self.start_of(k, j) :][: size * self.bits // 8].tobytes()
                for j in range(max(width, format_.columns))
            )
            for k, (size, width) in enumerate(
                zip(counts[ROWS::COUNTS], counts[WIDTH::COUNTS], strict=True)
            )
        ]
        rest = Block.of(format_, space[Register.ORIGIN_DEPTH], levels)
        return Slice(result, [*rest], space[Register.NODES])
