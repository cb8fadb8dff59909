"""The first child of a row, as one scalar function: what SIMD lanes and GPU threads run."""

from collections.abc import Callable
from dataclasses import dataclass

from tremaux.compiler.backend.emitter import TOP, DeadEnd, Doubt, Limit
from tremaux.compiler.frontend import data
from tremaux.compiler.lanes import inverses
from tremaux.compiler.lanes.scalar import LaneCode, ThreadCode
from tremaux.compiler.lowering import operators
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.refusal import Doomed, Unsupported
from tremaux.compiler.types import cursors, layout
from tremaux.compiler.types.inference import (
    BitsType,
    MaybeType,
    RangeType,
    RawType,
    Slot,
    TupleType,
    Type,
)
from tremaux.compiler.types.values import I64, IR, NONE, Maybe, Tuple, Value
from tremaux.search.hooks import Hooks
from tremaux.search.tree.compiled import rows
from tremaux.search.tree.compiled.blocks import RowFormat, own_parts
from tremaux.search.tree.compiled.folds import CompiledFold
from tremaux.search.tree.compiled.hooks import CompiledHooks, ProblemUnit

Measure = Callable[[CompiledHooks, Value], Value]

_INVERSE = "undo is proved to reverse step"


@dataclass
class Child:
    """A scalar function of one row, and the values in it that describe its first child."""

    code: LaneCode
    format: RowFormat
    parameters: list[IR]
    """Those that are the columns of the row."""
    rest: list[IR]
    row: list[IR]
    """The child's row, without its sequences. The last leaf is zero if it has no candidates."""
    kept: IR
    solved: IR
    measured: Value


def first_child(
    unit: ProblemUnit,
    hooks: Hooks,
    measure: Measure,
    sieve: CompiledFold | None = None,
    for_gpu: bool = False,
) -> Child:
    """`measure` says what is wanted of a solution. Raises `Unsupported`.

    With a `sieve`, the solutions and the subtrees that this fold has no use for are left out. The
    function then takes the address of the fold's output last.
    """
    where = hooks.where("candidates" if unit.is_path_form else "step")
    if for_gpu and ("undo" in unit.defined or not data.is_plain(unit.state_type)):
        need = "a state of the problem's own, made of Python integers alone, and no `undo`"
        raise Unsupported(f"its threads need {need}", where)
    try:
        return _Builder(unit, hooks, for_gpu).child(measure, sieve)
    except DeadEnd:
        raise Doomed("every step ends in an error") from None
    except Unsupported as refusal:
        refusal.where = refusal.where or where
        raise


def _changed(code: LaneCode, skipped: int) -> set[Slot]:
    """The sequences that are changed in place, by any but the first `skipped` accesses."""
    accesses = list(code.regions.items())[skipped:]
    written = {region.cell for access, region in accesses if access.opname == "store"}
    return {cell for cell in written if cell.is_marked("stored")}


class _Builder:
    def __init__(self, unit: ProblemUnit, hooks: Hooks, for_gpu: bool) -> None:
        assert unit.states.type
        self.unit, self.hooks, self.kind = unit, hooks, ThreadCode if for_gpu else LaneCode
        self.layout = rows.Layout(unit.states.type, hooks.root(), unit.word.bits)

    def child(self, measure: Measure, sieve: CompiledFold | None) -> Child:
        unit, cursor_type = self.unit, self._cursor_type()
        format_ = RowFormat(unit.word.bits, self.layout.part, cursor_type, unit.is_path_form)
        hooks = self._function("child", cursor_type, *[RawType(I64)] * bool(sieve))
        code, parameters = self.code, list(self.code.function.args[1 : 1 + format_.columns])
        if sieve:
            sieve.output = code.function.args[-1]
        cursor_leaves = parameters[-layout.words(cursor_type, unit.word) :]
        choice, rest = cursors.take(code, layout.rebuild(cursor_type, iter(cursor_leaves)))  # type: ignore[arg-type]
        rest_leaves = layout.flatten(code, rest, cursor_type)
        state = self._state(hooks.code)
        unpacked = len(code.uses)
        child = hooks.step(state, choice)
        # Without `undo`, `step` changes only lists of its own. The other hooks may change any.
        harmless = 0 if "undo" in unit.defined else len(code.regions)
        kept = code.negate(hooks.rejects(child))
        solved = operators.both(code, kept, lambda: hooks.is_solution(child))
        goes_on = kept if unit.extend_solutions else code.b.and_(kept, code.negate(solved))
        measured = code.choose(solved, lambda: measure(hooks, child), lambda: NONE)
        if isinstance(measured, Maybe):
            measured = measured.inner or NONE
        if sieve and isinstance(measured, Tuple):
            solved = code.b.and_(solved, code.negate(sieve.spurns(code, *measured.items)))
        if sieve:
            goes_on = operators.both(code, goes_on, lambda: code.negate(sieve.prunes(hooks, child)))
        below = code.choose(goes_on, lambda: hooks.candidates(child), lambda: NONE)
        row = [
            *rows.own_leaves(code, child),
            *layout.flatten(code, below, MaybeType(cursor_type))[1:],
        ]
        if format_.has_sequences:
            with code.when(code.negate(code.is_zero(row[-1]))):
                rows.pack_sequences(code, child, _changed(code, harmless))
        if "undo" in unit.defined and hooks.is_checked and _INVERSE not in unit.inference.memory:
            self._check_undo(hooks, state, choice, unpacked)
        code.b.ret(I64(0))
        return Child(code, format_, parameters, rest_leaves, row, kept, solved, measured)

    def _check_undo(self, hooks: CompiledHooks, state: Value, choice: Value, since: int) -> None:
        """Each lane changes a copy, and so calls `undo` only to see that it would restore that."""
        code, inference = self.code, self.unit.inference
        done, assertions = len(code.updates), code.assertions
        hooks.undo(state, choice)
        changes = sum(way == "changed" and isinstance(x, Slot) for way, x in code.uses[since:])
        is_plain = changes == len(code.updates) and assertions == code.assertions
        is_settled = is_plain and not inference.changed
        if is_settled and inverses.cancel(code, code.updates[:done], code.updates[done:]):
            inference.memory[_INVERSE] = inference.changed = True
        rows.require_restored(code, state)

    def _cursor_type(self) -> BitsType | RangeType:
        found = self.unit.cursors.type
        if found is None:
            hooks = self._function("probe")
            found = hooks.candidates(self._state(hooks.code)).type
        assert isinstance(found, BitsType | RangeType)
        return found

    def _function(self, name: str, *more: Type) -> CompiledHooks:
        """A new function that takes the inputs, a state's own integers, and `more`."""
        unit = self.unit
        types = *own_parts(unit.state_type), *more
        leaves = layout.leaf_types(TupleType(types), unit.word)
        code = self.code = unit.function(self.kind, name, I64, *leaves)
        code.doubts = {doubt: code.function.append_basic_block() for doubt in Doubt}
        for limit in Limit:
            like = code.doubts[Doubt.WIDTH if limit is Limit.CHOICE else Doubt.OTHER]
            code.doubts[limit] = (
                like if self.kind is ThreadCode else code.function.append_basic_block()
            )
        code[TOP] = I64(0)
        code.packings, unit.inputs.address = self.layout.packings, code.function.args[0]
        return CompiledHooks(unit, code, self.hooks)

    def _state(self, code: Code) -> Value:
        state = rows.unpack(code, self.unit.state_type, iter(code.function.args[1:]))
        if "undo" not in self.unit.defined and not data.is_plain(self.unit.state_type):
            code.fresh = code.allocate(I64(0))
        return state
