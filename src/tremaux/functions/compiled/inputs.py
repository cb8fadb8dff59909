"""What a whole function takes from outside. Unlike a hook, it may change any of it.

A global, a closure's variable or an attribute that the code assigns to is passed as a list of one
pair: 0 until it has been assigned to, and its value in a tuple, or None if it has none. Variables
that the call makes get rising numbers in place of the 0, since `vars` shows their order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import is_
from types import FunctionType
from typing import Any

from tremaux.compiler.frontend import classes, data
from tremaux.compiler.frontend.inputs import PROBLEM, Inputs, Ref, fingerprint, is_literal, literal
from tremaux.compiler.library.containers import Dict
from tremaux.compiler.lowering.iteration import present
from tremaux.compiler.refusal import Unproved, Unsupported
from tremaux.compiler.types import layout, sequences
from tremaux.compiler.types.inference import Inference, Place, Type
from tremaux.compiler.types.values import I64, Int, Known, Seq, Tuple, Value, constant
from tremaux.functions.compiled.shapes import Shapes
from tremaux.functions.compiled.writing import Writer
from tremaux.functions.insides import entries_of, set_counts
from tremaux.functions.variables import UNSET, Variable
from tremaux.functions.world import World
from tremaux.support.inspection import is_written

_LIBRARY = "tremaux.compiler.", "tremaux.functions.compiled."


@dataclass
class Bound:
    """The lists that stand for one call's variables and outputs."""

    variables: list[tuple[Variable, list[Any]]]
    outputs: list[tuple[Any, tuple[str, ...], list[Any]]]
    copies: list[tuple[Any, Callable[[Any], object]]]
    """Other containers that stand for something, each with what makes its content real."""


class FunctionInputs(Inputs):
    problem: Any

    def __init__(self, world: World, inference: Inference, builds_in_numbers: bool) -> None:
        super().__init__(world, inference)
        self.builds_in_numbers = builds_in_numbers
        self._shapes: Any = Shapes(world)
        self._types: dict[Ref, Type] = {}
        self._assigned: dict[Any, Ref] = {}
        """For the key of each variable that the code assigns to, the first way to it."""
        self._named: dict[Ref, Ref | None] = {}
        """Each way to a variable, and the first way to the same one if that is assigned to."""
        self._caches: dict[int, tuple[Known, Known | None]] = {}

    def begin_pass(self) -> None:
        """An earlier pass may have taken for constant what this one knows to be assigned to."""
        self.guards, self.fields, self.size, self._named = {}, {}, 0, {}

    def finish(self) -> None:
        self._shapes, self._types, self._assigned = None, {}, {}
        self._caches = {}
        self.guards = {ref: mark for ref, mark in self.guards.items() if not _is_library(ref)}

    def value(self, code: Any, ref: Ref, built_in: bool = False, longest: int = 2) -> Value:
        ref = ref if is_literal(ref) else PROBLEM.then(_own, ref)
        value = super().value(code, ref, built_in, longest)
        if isinstance(value, Seq) and (written := literal(value)) is not None:
            value.length = I64(len(written))
        return value

    def type_of(self, ref: Ref, found: Any, longest: int) -> Type:
        if ref not in self._types:
            self._types[ref] = self._shapes.of([found], Place(self.inference, ref))
        return self._types[ref]

    def outputs(self, code: Any, function: Any, keywords: tuple[str, ...]) -> Value:
        """A list for the calls of `function` that are made at this place."""
        return self.field(code, Ref(_outputs, (function, keywords, code.place("output").key)), [])

    def cache(self, code: Any, cached: Known, owner: Known | None) -> tuple[Value, Value]:
        """Its entries, and its hits and misses. A method's are those of `owner`, left out."""
        first, first_owner = self._caches.setdefault(id(cached.object), (cached, owner))
        self.guard(Ref(is_, (cached.ref, first.ref)))
        counts = self._fresh(code, PROBLEM.then(_counts, first.ref))
        if not (owner or first_owner):
            return self.value(code, first.ref.then(entries_of)), counts
        if not (owner and first_owner and self.guard(Ref(is_, (owner.ref, first_owner.ref)))):
            raise Unproved(f"{cached.describe()} is cached, and is called on several objects")
        if not self.guard(owner.ref.then(_is_equal_to_no_other)):
            raise Unproved(f"{cached.describe()} is cached, and two objects may be one key")
        return self._fresh(code, PROBLEM.then(_entries_for, first.ref, first_owner.ref)), counts

    def _fresh(self, code: Any, ref: Ref) -> Value:
        """A field whose `ref` makes a new object each time."""
        return self.field(code, ref, None if ref in self._types else ref.follow(self.problem))

    def variable(self, code: Any, function: Known, name: str, built_in: bool) -> Value:
        way = function.ref.then(Variable.of, name)
        if box := self._box(code, way):
            return _unboxed(code, box)
        ref = PROBLEM.then(_read, way, function.ref)
        is_number = type(self._followed(ref)) in (int, float)
        return self.value(code, ref, built_in and (self.builds_in_numbers or not is_number))

    def set_variable(self, code: Any, function: Known, name: str, value: Value) -> None:
        self._assign(code, function.ref.then(Variable.of, name), value)

    def attribute(self, code: Any, owner: Known, name: str, built_in: bool) -> Value:
        if name == "__dict__" or type(owner.object) is FunctionType:
            raise Unsupported(f"`.{name}` of {owner.describe()} is not compiled; use a variable")
        member = classes.member_of(type(owner.object).__mro__, name)
        if isinstance(member, cached_property) and not self.guard(owner.ref.then(_holds, name)):
            raise Unproved(
                f"the cached property `.{name}` has no value yet; read it before the call"
            )
        if _is_instance(owner.object) and (box := self._box(code, owner.ref.then(Variable, name))):
            return _unboxed(code, box)
        return super().attribute(code, owner, name, built_in)

    def set_attribute(self, code: Any, owner: Known, name: str, value: Value) -> None:
        cls = type(owner.object)
        member = classes.member_of(cls.__mro__, name)
        is_plain = not classes.is_descriptor(member) or classes.is_slot(member)
        if not (_is_instance(owner.object) and is_plain and (member or cls.__dictoffset__)):
            raise Unsupported(f"assigning to `.{name}` of {owner.describe()} is not compiled")
        classes.require_known(cls)
        self.guard(owner.ref.then(type).then(classes.shape))
        self._assign(code, owner.ref.then(Variable, name), value)

    def _followed(self, ref: Ref) -> Any:
        try:
            return ref.follow(self.problem)
        except NameError as error:
            raise Unsupported(str(error)) from None

    def _box(self, code: Any, way: Ref) -> Any:
        first = self._named[way] = self._assigned.get(way.follow(self.problem).key)
        if first is None:
            return None
        return self._fresh(code, PROBLEM.then(_boxed, first))

    def _assign(self, code: Any, way: Ref, value: Value) -> None:
        variable = way.follow(self.problem)
        if variable.key not in self._assigned:
            self._assigned[variable.key], self.inference.changed = way, True
        held, box = Tuple((layout.settle(code, value),)), self._box(code, way)
        number = _number_of(code, box) if self.problem.read(variable) is UNSET else constant(1)
        sequences.set_item(code, box, constant(0), Tuple((number, held)))

    def fits(self, world: World) -> bool:
        """Whether the guards hold, and the same names lead to the same variables."""
        if any(fingerprint(ref.follow(world)) != mark for ref, mark in self.guards.items()):
            return False
        firsts = {first.follow(world).key: first for first in self._named.values() if first}
        return all(firsts.get(way.follow(world).key) == first for way, first in self._named.items())

    def write(self, world: World, writer: Writer, block: int) -> Bound:
        """Copy the inputs in, with their words from word `block` on. Raises `Misfit`."""
        bound, caches = Bound([], [], []), []
        for ref, (type_, at) in self.fields.items():
            found = ref.follow(world)
            for i, (word,) in enumerate(writer.columns([found], type_)):
                writer.memory.words[block + at + i] = word
            if ref.function is _boxed:
                bound.variables.append((ref.args[1].follow(world), found))
            elif ref.function is _outputs:
                bound.outputs.append((ref.args[0], ref.args[1], found))
            elif ref.function is _counts:
                caches.append(cached := ref.args[1].follow(world))
                bound.copies.append((found, partial(set_counts, cached)))
            elif ref.function is _entries_for:
                _, cached, owner = (arg.follow(world) for arg in ref.args)
                bound.copies.append((found, partial(_enter, cached, world.original(owner))))
        if len(set(map(id, caches))) < len(caches):
            raise data.Misfit
        writer.require_apart()
        if any(id(variable.holder) in writer.records for variable, _ in bound.variables):
            raise data.Misfit  # it is also in a list, where its attributes are copied
        self._require_no_namespace(world, writer)
        return bound

    def _require_no_namespace(self, world: World, writer: Writer) -> None:
        """Raise `Misfit` if a dict that was copied in is where some variable lives."""
        dicts = [p.objects for p in writer.placed.values() if getattr(p.type, "cls", None) is Dict]
        for way in self._named if dicts or writer.records else ():
            holder = world.original(way.follow(world).holder)
            names = world.copy_of(getattr(holder, "__dict__", holder))
            if type(names) is dict and any(id(names) in held for held in (*dicts, writer.records)):
                raise data.Misfit


def _is_library(ref: Ref) -> bool:
    """Whether it starts from nothing but the compiler's own code, which is taken for granted."""
    if is_literal(ref):
        is_code = isinstance(ref.args[0], FunctionType | type)
        return is_code and f"{ref.args[0].__module__}.".startswith(_LIBRARY)
    sources = [arg for arg in ref.args[ref.function is _own :] if isinstance(arg, Ref)]
    return bool(sources) and all(map(_is_library, sources))


def _number_of(code: Any, box: Seq) -> Value:
    """The number that a new variable has, or else the next."""
    pair: Any = sequences.item_at(code, box, code.size(0))

    def following() -> Value:
        code.set_control("outputs", number := code.b.add(code.control("outputs"), I64(1)))
        return Int(number, 1, 2**60)

    return code.choose(code.is_zero(pair.items[0].ir), following, lambda: pair.items[0])  # type: ignore[no-any-return]


def _holds(owner: Any, name: str) -> bool:
    return name in vars(owner)


def _is_instance(thing: Any) -> bool:
    return is_written(type(thing)) and not isinstance(thing, type)


def _unboxed(code: Any, box: Seq) -> Value:
    pair: Any = sequences.item_at(code, box, code.size(0))
    held: Any = present(code, pair.items[1])
    return held.items[0]  # type: ignore[no-any-return]


def _own(world: World, value: Any) -> Any:
    return world.own(value)


def _read(world: World, variable: Variable, function: Any) -> Any:
    value = world.read(variable)
    if value is UNSET and variable.holder is function.__globals__:
        value = function.__builtins__.get(variable.name, UNSET)
    if value is UNSET:
        raise NameError(f"`{variable.name}` is not defined")
    return value


def _boxed(world: World, variable: Variable) -> list[Any]:
    value = world.read(variable)
    if callable(value):
        raise Unproved(f"`{variable.name}` holds a function, and is assigned to")
    return [(0, None if value is UNSET else (value,))]


def _counts(world: World, cached: Any) -> list[int]:
    return world.counts(cached)


def _is_equal_to_no_other(owner: Any) -> bool:
    cls: Any = type(owner)
    return _is_instance(owner) and (cls.__eq__, cls.__hash__) == (object.__eq__, object.__hash__)


def _entries_for(world: World, cached: Any, owner: Any) -> dict[Any, Any]:
    entries = world.own(entries_of(cached)).items()
    return {key[1:]: x for key, x in entries if type(key) is tuple and key and key[0] is owner}


def _enter(cached: Any, owner: Any, content: tuple[list[Any], list[Any]]) -> None:
    entries_of(cached).update(zip(map((owner,).__add__, content[0]), content[1], strict=True))


def _outputs(*site: Any) -> list[Any]:
    return []
