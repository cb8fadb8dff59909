"""A problem's hooks as every kernel calls them."""

from collections.abc import Callable
from dataclasses import replace

from llvmlite import ir

from tremaux.compiler.backend.emitter import TOP
from tremaux.compiler.frontend import data
from tremaux.compiler.library import builtins, containers, prelude
from tremaux.compiler.lowering import iteration, objects, operators
from tremaux.compiler.lowering.flow import LAST_SPAN, Code
from tremaux.compiler.lowering.statements import Finish
from tremaux.compiler.refusal import Unproved, Unsupported
from tremaux.compiler.types import cursors, layout, sequences
from tremaux.compiler.types.cursors import Cursor
from tremaux.compiler.types.inference import (
    IntType,
    Place,
    RawType,
    SeqType,
    Slot,
    TupleType,
    Type,
    cells_in,
)
from tremaux.compiler.types.values import (
    I1,
    I64,
    IR,
    Bits,
    Int,
    Lazy,
    Range,
    Raw,
    Seq,
    Tuple,
    Value,
    constant,
    flag,
)
from tremaux.compiler.unit import Unit
from tremaux.problem import State
from tremaux.search.hooks import Hooks

FIELDS_IN_REGISTERS = 12  # a longer tuple state is held in memory


class ProblemUnit(Unit):
    """A compilation of one problem, which learns the types of its states and candidates."""

    def __init__(self, hooks: Hooks, bits: int) -> None:
        super().__init__(hooks.problem, bits)
        self.is_path_form = hooks.is_path_form
        self.extend_solutions = hooks.extend_solutions
        self.defined = hooks.defined
        self.writers: set[str] = set()
        """The hooks that may write to a state."""
        self.states, self.cursors = self.slot("state"), self.slot("cursor")
        self.cursor_classes: set[type] = set()
        if self.is_path_form:
            self.states.accept(SeqType("tuple", self.slot("path")))
        root = hooks.root()
        try:
            place = Place(self.inference, "root")
            self.states.accept(data.type_of(root, place, False, FIELDS_IN_REGISTERS))
        except Unsupported as refusal:
            refusal.where = hooks.where("start")
            raise

    @property
    def state_type(self) -> Type:
        """A state as a kernel holds it. A path has with it the mask of its small members."""
        assert self.states.type
        members = RawType(ir.IntType(self.word.narrow))
        return TupleType((self.states.type, members)) if self.is_path_form else self.states.type

    def state_words(self, state: State, image: data.Image) -> list[int]:
        """`state` as `state_type` lays it out. Raises `Misfit`."""
        words = image.words(state, self.states.type)
        if self.is_path_form:
            return [*words, data.small_members(state, self.word.narrow)]
        return words


class CompiledHooks:
    """Emits calls of the hooks into `code`. States go in and out with `unit.state_type`."""

    def __init__(self, unit: ProblemUnit, code: Code, hooks: Hooks, is_cut: bool = True) -> None:
        self.unit, self.code, self.hooks = unit, code, hooks
        self.is_checked = is_cut and not hooks.is_trusted
        """Whether the code must notice each trace that a replay would miss."""
        for cell in cells_in(unit.states.type):
            cell.note("ordered")  # the user may see a state's dicts

    def rejects(self, state: Value) -> IR:
        return self._test("reject", state) if "reject" in self.unit.defined else I1(0)

    def is_solution(self, state: Value) -> IR:
        return self._test("is_solution", state)

    def weight(self, state: Value) -> Int:
        if "weight" not in self.unit.defined:
            return constant(1)
        return builtins.whole(self.code, self._call("weight", self._number, state))

    def measure(self, hook: str, state: Value) -> Value:
        """The result of `cost` or `bound`: a number, or a tuple of them."""
        code = self.code

        def finish(result: Value) -> Value:
            result = layout.convert(code, iteration.present(code, result), self.unit.slot(hook))
            if not data.is_flat(result.type):
                raise Unsupported(f"`{hook}` compiles only if it gives numbers or a tuple of them")
            code.doubt_if(
                operators.truth(code, operators.compare(code, "!=", result, result))
            )  # NaN
            return result

        return self._call(hook, finish, state)

    def value(self, hook: str, state: Value, *more: Value) -> Value:
        """Whatever a hook returns, with one type for all its calls."""

        def finish(result: Value) -> Value:
            return layout.convert(self.code, result, self.unit.slot(hook))

        return self._call(hook, finish, state, *more)

    def undo(self, state: Value, choice: Value) -> None:
        if "undo" in self.unit.defined:
            self._call("undo", lambda _: constant(0), state, choice)

    def step(self, state: Value, choice: Value) -> Value:
        code = self.code
        if self.unit.is_path_form:
            return self._extend(self._as_passed(state), choice)

        def finish(child: Value) -> Value:
            return layout.convert(code, iteration.present(code, child), self.unit.states)

        return self._call("step", finish, state, choice)

    def judge(self, state: Value) -> None:
        """In a replay: run those tests that also work on their state."""
        for hook in ("reject", "is_solution"):
            if hook in self.unit.writers:
                self._test(hook, state)

    def candidates(self, state: Value) -> Cursor:
        cursor = self._call("candidates", self._cursor, state)
        assert isinstance(cursor, Bits | Range | Seq)
        return cursor

    def each_candidate(self, state: Value, body: iteration.Body) -> None:
        """Emit `body(choice)` for each, as soon as the hook has it."""

        def finish(choices: Value) -> Value:
            iteration.each(self.code, self._in_order(choices), body)
            return constant(0)

        self._call("candidates", finish, state, is_lazy=True)

    def _in_order(self, choices: Value) -> Value:
        choices = iteration.present(self.code, choices)
        if self.hooks.sorts_sets and _is_set_of_integers(choices):
            return self.code.inline(prelude.sequences.sorted_, choices)
        return choices

    def _extend(self, path: Value, choice: Value) -> Value:
        """The default `step`. All paths on the stack share one buffer."""
        code = self.code
        assert isinstance(path, Seq)
        sequences.note_size(code, path.cell, choice)
        sequences.put(code, path, path.length, choice)
        members = path.members
        if isinstance(choice, Int):
            members = code.b.or_(members, operators.member_bit(code, choice)[1])
        longer = Seq("tuple", path.cell, path.data, code.b.add(path.length, code.size(1)))
        return Tuple((longer, Raw(members)))

    def _as_passed(self, state: Value) -> Value:
        """`state` as a hook sees it."""
        if not self.unit.is_path_form:
            return state
        assert isinstance(state, Tuple)
        path, members = state.items
        assert isinstance(path, Seq) and isinstance(members, Raw)
        return replace(path, members=members.ir)

    def _cursor(self, choices: Value) -> Value:
        """Whatever one `return` of `candidates` gives, in the form that all of them share."""
        code, classes = self.code, self.unit.cursor_classes
        choices = self._in_order(choices)
        numbers = _consecutive(choices)
        kind: type | None
        if numbers is None or (numbers and classes - {Range}):
            kind = type(choices) if isinstance(choices, Bits | Range) else Seq
        else:
            kind = Range if numbers else None
        if kind and kind not in classes:
            classes.add(kind)
            self.unit.inference.changed = True
            self.unit.cursors = self.unit.slot(f"cursor of {len(classes)}")
        if not classes and self.unit.inference.changed:
            code.doubt()  # the next pass may know what the choices are where there are any
        if classes <= {Bits} and numbers is not None:
            choices = cursors.new_bits(code, constant(0))
        elif classes == {Range} and numbers is not None:
            choices = cursors.new_range(code, *map(constant, (numbers.start, numbers.stop, 1)))
        elif classes not in ({Bits}, {Range}) and code.runs_on_lanes:
            choices = cursors.as_bits(code, choices, iteration.each)
        elif classes not in ({Bits}, {Range}):
            choices = self._unchanging(choices)
        return layout.convert(code, choices, self.unit.cursors)

    def _unchanging(self, choices: Value) -> Seq:
        """`choices` as a tuple, which is copied only if `step` could change it."""
        is_seq = isinstance(choices, Seq) and choices.kind != "str"
        if isinstance(choices, Seq) and is_seq and not choices.cell.is_marked("stored"):
            return sequences.as_tuple(self.code, choices)
        return iteration.gather(self.code, "tuple", choices)

    def _number(self, value: Value) -> Value:
        return builtins.number(self.code, value)

    def _test(self, hook: str, state: Value) -> IR:
        def finish(verdict: Value) -> Value:
            if isinstance(verdict, Lazy):
                raise Unproved(f"`{hook}` returns a generator; return True or False")
            return flag(operators.truth(self.code, verdict))

        return operators.truth(self.code, self._call(hook, finish, state))

    def _call(
        self,
        hook: str,
        finish: Callable[[Value], Value],
        state: Value,
        *more: Value,
        is_lazy: bool = False,
    ) -> Value:
        code = self.code
        counted, code.counts_turns = code.counts_turns, True
        before, since = (code.fresh, code.may_change_state, code.may_release), len(code.uses)
        code.may_release = not is_lazy
        code.may_change_state = not self.is_checked or "undo" in self.unit.defined
        if self._is_only_a_reader(hook):
            code.fresh = code.allocate(I64(0)) if code.runs_on_lanes else code[TOP]
            code.may_change_state = False
        try:
            with code.within(hook):
                method = objects.attribute(code, self.unit.subject, hook)
                args = [self._as_passed(state), *more]
                if not objects.is_inlined(method):  # as in `cost = staticmethod(len)`
                    return finish(objects.call(code, method, args, {}))
                is_listing = hook == "candidates"
                is_lazy = is_listing and (is_lazy or code.runs_on_lanes)
                code.inline.finish = Finish(finish, is_listing, is_lazy)  # type: ignore[attr-defined]
                return objects.call(code, method, args, {})
        except Unsupported as refusal:
            refusal.where = refusal.where or self.hooks.where(hook)
            raise
        finally:
            code.counts_turns = counted
            code.fresh, code.may_change_state, code.may_release = before
            code.variables.pop(LAST_SPAN, None)
            changed = {
                x.root for way, x in code.uses[since:] if way == "changed" and isinstance(x, Slot)
            }
            if changed & cells_in(self.unit.states.type) and hook not in self.unit.writers:
                self.unit.writers.add(hook)
                self.unit.inference.changed |= hook not in ("step", "undo")

    def _is_only_a_reader(self, hook: str) -> bool:
        """No replay calls a fold's hooks; and a state from a lane meets `candidates` again."""
        is_skipped = hook in ("weight", "cost", "bound")
        is_repeated = hook == "candidates" and self.code.runs_on_lanes
        return self.is_checked and hook in self.unit.writers and (is_skipped or is_repeated)


def _is_set_of_integers(value: Value) -> bool:
    if not (isinstance(value, Tuple) and issubclass(value.cls, containers.FrozenSet)):
        return False
    keys = value.items[0]
    return isinstance(keys, Seq) and isinstance(keys.cell.type, IntType | None)


def _consecutive(choices: Value) -> range | None:
    """A tuple of constants such as `(0, 1)` or `()`, as the range that it equals."""
    if not (isinstance(choices, Tuple) and iteration.is_tuple(choices)):
        return None
    first = next((item.lo for item in choices.items if isinstance(item, Int)), 0)
    numbers = range(first, first + len(choices.items))
    is_range = [isinstance(item, Int) and item.type for item in choices.items] == [
        IntType(n, n) for n in numbers
    ]
    return numbers if is_range else None
