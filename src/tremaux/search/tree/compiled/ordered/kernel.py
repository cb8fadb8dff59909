"""The kernel of the ordered walk: the vector instructions that `walk` calls.

A level is a `walk.Level`, then its columns, and then what the fold has measured of its solutions.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from tremaux.compiler.lanes import lane_count
from tremaux.compiler.lanes.widening import Widening
from tremaux.compiler.lowering.flow import Code, Label
from tremaux.compiler.types import cursors, integers, layout, wrapping
from tremaux.compiler.types.inference import BitsType
from tremaux.compiler.types.values import I32, I64, IR, NONE, Tuple, Value, Wrapping, constant, flag
from tremaux.search.hooks import Hooks
from tremaux.search.tree.compiled.child import first_child
from tremaux.search.tree.compiled.folds import callee, each_lane
from tremaux.search.tree.compiled.kernel import Register, Status, read, write
from tremaux.search.tree.compiled.ordered import walk
from tremaux.search.tree.compiled.ordered.walk import RANK_BITS, RANKS, RUN, Level, Walk
from tremaux.search.tree.compiled.vector import ROWS, Columns, LaneKernel, Rounds

IDLE = -(2**31)  # stands in the line for no child
SKIPS = 3  # bits that are cleared between two looks at whether any lane has more to clear


class OrderedKernel(LaneKernel):
    column = walk.ROOM + 48
    header_bytes = -(-ctypes.sizeof(Level) // 64) * 64
    measured_words = 0

    def emit(self, hooks: Hooks) -> Code:
        code, fold = self.begin(), self.fold
        fold.runs_ahead = True
        child = first_child(self.unit, hooks, lambda *args: Tuple((fold.measure(*args),)), fold)
        fold.begin(code, read(code, Register.OUTPUT))
        self.format = child.format
        self.measured_words = layout.words(child.measured.type, code.word)
        if not self.unit.inference.changed:
            ours, theirs = (Widening(code, lane_count(self.bits)) for _ in range(2))
            _Machine(self, code, ours, child, hooks).emit(_Scout(self, code, theirs, child, hooks))
        return code

    @property
    def level_bytes(self) -> int:
        return super().level_bytes + 8 * self.measured_words * walk.ROOM


class _Scout(Rounds):
    """The walk in no order, which only counts solutions, and stops at one that the fold wants."""

    def emit(self, depth: IR, rows: IR, fuel: IR, limit: IR, waiting: IR) -> Value:
        code, self.waiting = self.code, waiting
        before, code["scouted"] = set(code.variables), I64(0)
        code.store(rows, self.counts(depth), ROWS)
        is_done = code.b.icmp_signed("==", self.walk(depth, depth, fuel, limit), I64(Status.DONE))
        is_enough = code.b.and_(is_done, code.negate(self._has_met_one()))
        counts = (Wrapping(code[name]) for name in ("scouted", "nodes", "used"))
        report = Tuple((flag(is_enough), *counts), walk.Report)
        code.variables = {name: code.variables[name] for name in code.variables if name in before}
        return report

    def note(self) -> None:
        code, solved = self.code, self.lanes.bits(self.lanes.where(self.child.solved))
        code["scouted"] = code.b.add(code["scouted"], code.intrinsic("ctpop", solved))

    def must_stop(self) -> IR:
        return self.code.b.or_(super().must_stop(), self._has_met_one())

    def _has_met_one(self) -> IR:
        code = self.code
        is_ignored = self.fold.ignores(code, Wrapping(code.b.add(code["scouted"], self.waiting)))
        return code.negate(code.either(code.is_zero(code["scouted"]), is_ignored))


class _Machine(Columns):
    """Emits the kernel. To a fold it is the `Stack`."""

    kernel: OrderedKernel

    def emit(self, scout: _Scout) -> None:
        code, b = self.code, self.code.b
        self.out = Wrapping(read(code, Register.ORIGIN), Walk)
        began = self._get(self.out, "clock")
        actions = {
            "level": lambda depth: self._level(self._word(depth)),
            "candidates": self._candidates,
            "choice": self._choice,
            "run_from": self._run_from,
            "make": self._make,
            "scout": lambda *args: scout.emit(*map(self._word, args)),
            "tell": self._tell,
            "ignores": lambda count: flag(self.fold.ignores(code, count)),
            "pass_over": lambda count: self.fold.pass_over(code, count),
            "leave": self._leave,
        }
        machine = Tuple(tuple(callee(actions[name]) for name in walk.Machine._fields), walk.Machine)
        code.counts_turns = False
        left = self._word(code.inline(walk.walk, self.out, machine))
        self.fold.end(code)
        write(code, Register.LEVEL_COUNT, left)
        write(code, Register.FUEL, b.sub(self._get(self.out, "clock"), began))
        write(code, Register.NODES, self._get(self.out, "nodes"))
        b.ret(b.select(code.is_zero(left), I64(Status.DONE), I64(Status.PAUSED)))

    def _word(self, value: Value) -> IR:
        return wrapping.converted(self.code, value)

    def _field(self, record: Wrapping, name: str) -> Wrapping:
        return wrapping.field(self.code, record, name)[0]

    def _get(self, record: Wrapping, name: str) -> IR:
        return wrapping.get(self.code, self._field(record, name), constant(0)).ir

    def _put(self, record: Wrapping, name: str, value: IR, at: IR = None) -> None:
        index = constant(0) if at is None else Wrapping(at)
        wrapping.put(self.code, self._field(record, name), index, Wrapping(value))

    def _level(self, depth: IR) -> Wrapping:
        b = self.code.b
        return Wrapping(
            b.add(read(self.code, Register.STACK), b.mul(depth, self.level_bytes)), Level
        )

    def _cell(self, level: Wrapping, column: int, row: Value) -> IR:
        return self.code.b.load(self.pointer(level.ir, I64(column), self._word(row)), typ=self.lane)

    def _cursor(self, level: Wrapping, row: Value) -> Any:
        columns = range(self.columns - len(self.child.rest), self.columns)
        return layout.rebuild(self.cursor_type, (self._cell(level, j, row) for j in columns))

    def _candidates(self, level: Wrapping, row: Value) -> Value:
        return Wrapping(self.code.resize(cursors.length(self.code, self._cursor(level, row)), I64))

    def _choice(self, level: Wrapping, row: Value, rank: Value) -> Value:
        code = self.code
        left = cursors.skip(
            code, self._cursor(level, row), code.resize(self._word(rank), code.size)
        )
        choice: Any = cursors.take(code, left)[0]
        self.choice_type = choice.type
        return Wrapping(integers.low_bits(code, choice, 64))

    def _run_from(self, link: Value) -> Value:
        run = ir.VectorType(I32, RUN)
        return Wrapping(
            self.code.b.add(wrapping.converted(self.code, link, run), run([*range(RUN)]))
        )

    def _leave(self, depth: Value, first: Value, end: Value) -> None:
        pair = self.code.offset(read(self.code, Register.LEVELS), self._word(depth), 2)
        layout.store(self.code, [self._word(first), self._word(end)], pair)

    def _make(self, level: Wrapping, count: Value) -> Value:
        code, lanes, end = self.code, self.lanes, self._word(count)
        self.pile, self.next_pile = level.ir, code.b.add(level.ir, self.level_bytes)
        below = Wrapping(self.next_pile, Level)
        for vectors in range(2):
            past = code.b.add(end, I64(vectors * lanes.count))
            self._put(self.out, "line", lanes.splat(I32(IDLE)), past)
        code["read"] = code["born"] = code["found"] = code["turns"] = I64(0)
        self.ahead = [lanes.variable(vector) for vector in self._fetch()]
        code.loop(lambda finished: self._expand(below, end, finished))
        none = ir.VectorType(self.lane, RUN)(None)
        self.store(none, self.next_pile, I64(self.columns - 1), code["born"])
        self._put(below, "rows", code["born"])
        self._put(below, "found", code["found"])
        turns = code["turns"]
        for name in ("read", "born", "found", "turns"):
            del code.variables[name]
        return Wrapping(turns)

    def _fetch(self) -> list[IR]:
        """The next vector of links in the line, and the rows that lead to those children."""
        code, b, lanes = self.code, self.code.b, self.lanes
        at = code.pointer(self._field(self.out, "line").ir, code["read"], I32)
        links = b.load(at, typ=lanes.vector_type(I32), align=4)
        self._find_parents(links, first := b.load(at, typ=I32, align=4))
        ranks = lanes.resize(b.and_(links, lanes.splat(I32(RANKS - 1))), self.lane)
        row = [self.load(I64(j)) for j in range(self.columns)]
        own = len(row) - len(self.child.rest)
        return [links, first, *row[:own], *self._skipped(row[own:], ranks)]

    def _find_parents(self, links: IR, first: IR) -> None:
        """Every row has a candidate, so they lie within one vector from that of the first link."""
        b, lanes = self.code.b, self.lanes
        first = b.lshr(b.and_(first, I32(~IDLE)), I32(RANK_BITS))
        parents = b.sub(b.lshr(links, lanes.splat(I32(RANK_BITS))), lanes.splat(first))
        self.first_row = b.zext(first, I64)
        self.from_parents = lanes.permuter(lanes.resize(parents, self.lane))

    def _expand(self, below: Wrapping, end: IR, finished: Label) -> None:
        """Make a vector of children. Rows are fetched a turn ahead, since that takes long."""
        code, b, lanes, child = self.code, self.code.b, self.lanes, self.child
        links, first, *row = map(b.load, self.ahead)
        code["read"] = b.add(code["read"], I64(lanes.count))
        for vector, variable in zip(self._fetch(), self.ahead, strict=True):
            b.store(vector, variable)
        self._find_parents(links, first)
        turns = self.run(row, b.icmp_signed(">=", links, links.type(None)))
        code["turns"] = b.add(code["turns"], turns)
        links = lanes.resize(links, self.lane)
        pack, _ = self.packer(lanes[child.row[-1]])
        self._put(below, "links", lanes.resize(pack(links), I32), code["born"])
        self.pack([*map(lanes.held, child.row)], self.next_pile, "born")
        if child.measured is not NONE:  # else there is no solution, or each is a doubt
            self._keep_solutions(below, links)
        finished.jump_if(b.icmp_signed(">=", code["read"], end))

    def load(self, column: IR) -> IR:
        return self.from_parents(self.vector_at(column, self.first_row))

    def _skipped(self, cursor: list[IR], ranks: IR) -> list[IR]:
        """The columns of a cursor, without so many candidates on each lane."""
        code, b, lanes, type_ = self.code, self.code.b, self.lanes, self.cursor_type
        if not isinstance(type_, BitsType):
            if type_.item.lo == type_.item.hi:
                return cursor
            is_fixed = type_.step.lo == type_.step.hi
            step = lanes.splat(self.lane(type_.step.lo)) if is_fixed else cursor[1]
            return [b.add(cursor[0], b.mul(ranks, step)), *cursor[1:]]

        def clear_some(mask: IR, left: IR) -> IR:
            for cleared in range(SKIPS):
                has_more = b.icmp_signed(">", left, lanes.splat(self.lane(cleared)))
                mask = b.and_(mask, b.add(mask, b.sext(has_more, mask.type)))
            return mask

        def go_on(done: Label) -> None:
            left = code["ranks"] = b.sub(code["ranks"], lanes.splat(self.lane(SKIPS)))
            done.jump_if(code.is_zero(lanes.bits(b.icmp_signed(">", left, left.type(None)))))
            code["mask"] = clear_some(code["mask"], left)

        code["mask"], code["ranks"] = clear_some(cursor[0], ranks), ranks
        code.loop(go_on)
        mask = code["mask"]
        del code.variables["mask"], code.variables["ranks"]
        return [mask]

    def _keep_solutions(self, below: Wrapping, links: IR) -> None:
        code, b, lanes = self.code, self.code.b, self.lanes
        solved = lanes.where(self.child.solved)
        if not self.kernel.measured_words:
            with code.when(code.negate(code.is_zero(lanes.bits(solved))), is_rare=True):
                pack, count = lanes.packer(solved)
                self._put(below, "solutions", lanes.resize(pack(links), I32), code["found"])
                code["found"] = b.add(code["found"], count)
            return

        def keep(lane: IR, measured: Value) -> None:
            link = code.resize(b.extract_element(links, lane), I64)
            self._put(below, "solutions", link, code["found"])
            leaves = layout.flatten(code, measured, measured.type)
            layout.store(code, leaves, self._measured(below, code["found"]))
            code["found"] = b.add(code["found"], I64(1))

        each_lane(lanes, solved, self.child.measured, keep)

    def _measured(self, level: Wrapping, index: IR) -> IR:
        words = self.kernel.measured_words
        first = self.code.b.add(level.ir, I64(self.kernel.level_bytes - 8 * words * walk.ROOM))
        return self.code.offset(first, index, words)

    def _tell(self, depth: Value, index: Value) -> None:
        if self.child.measured is not NONE:
            self.told_at = self._word(depth)
            address = self._measured(self._level(self.told_at), self._word(index))
            measured: Any = layout.load(self.code, self.child.measured.type, address)
            self.fold.solution(self.code, measured.items[0], self)

    def depth(self) -> IR:
        return self.code.b.add(self.told_at, read(self.code, Register.ORIGIN_DEPTH))

    def each_level(self, body: Callable[[Value, IR], object]) -> None:
        code = self.code

        def turn(above: IR) -> None:
            level = self._level(code.b.add(above, I64(1)))
            choice = layout.load(code, self.choice_type, self._field(level, "choice").ir)
            body(choice, code.b.and_(self._get(level, "way"), I64(RANKS - 1)))

        code.count_to(self.told_at, turn)

    def pause(self) -> None:
        self._put(self.out, "is_full", I64(1))
