"""All that compiled code takes from outside: tables, attributes, globals, and other functions.

Each is reached from the problem by a `Ref`. Numbers and tables on `self` are passed at run time,
so that another size needs no new compile. The rest is built into the code and *guarded*: the code
is used again only for a problem from which every guarded `Ref` leads to the same thing.
"""

from __future__ import annotations

import dataclasses
import enum
from array import array
from collections.abc import Callable, Sized
from dataclasses import dataclass, replace
from functools import partial
from operator import getitem, is_
from types import (
    BuiltinFunctionType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.backend.emitter import Emitter
from tremaux.compiler.frontend import caches, classes, data, records
from tremaux.compiler.frontend.source import digest_of
from tremaux.compiler.library import containers
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import floats, kinds, layout
from tremaux.compiler.types.inference import Inference, Place, Type, cells_in
from tremaux.compiler.types.values import (
    IR,
    NONE,
    Int,
    Known,
    Range,
    Seq,
    Tuple,
    Value,
    constant,
)
from tremaux.support import keeping
from tremaux.support.inspection import is_plain_object, is_written
from tremaux.support.memory import without_collections


@dataclass(frozen=True)
class Ref:
    """`function(*args)`, where arguments that are refs are followed first."""

    function: Callable[..., Any] | None = None
    args: tuple[Any, ...] = ()

    def follow(self, problem: object) -> Any:
        if self.function is None:
            return problem
        return self.function(*(a.follow(problem) if isinstance(a, Ref) else a for a in self.args))

    def then(self, function: Callable[..., Any], *args: Any) -> Ref:
        return Ref(function, (self, *args))

    @classmethod
    def to(cls, value: Any) -> Ref:
        return cls(_itself, (value,))


PROBLEM = Ref()
UNROLLED_ON_LANES = 16
MOST_FUNCTIONS = 8


def _itself(value: Any) -> Any:
    return value


def literal(value: Value) -> str | None:
    """The string that `value` is, if it was written in the source."""
    is_text = isinstance(value, Seq) and value.kind == "str"
    ref = getattr(value, "ref", None)
    return ref.args[0] if is_text and ref and is_literal(ref) else None


def is_literal(ref: Ref) -> bool:
    return ref.function is _itself


class Inputs:
    def __init__(self, problem: object, inference: Inference) -> None:
        self.problem, self.inference = problem, inference
        self.guards: dict[Ref, Any] = {}
        self.fields: dict[Ref, tuple[Type, int]] = {}
        """The type of each run-time input, and where it starts in the block that holds them."""
        self.caches: set[Ref] = set()
        """The functions under `functools.cache` that were compiled without it."""
        self.inspects_defaults = False
        """Whether the code can tell that a lookup has added a key to a `defaultdict`."""
        self.size = 0
        self.address: IR = None
        """Where the function being emitted finds that block."""

    def unrolled(self, code: Emitter, ref: Ref) -> Value | None:
        """The sequence that `ref` leads to as a tuple in registers, if it is short."""
        if len(ref.follow(self.problem)) > UNROLLED_ON_LANES:
            return None
        return self.value(code, ref.then(tuple), longest=UNROLLED_ON_LANES)

    def value(self, code: Emitter, ref: Ref, built_in: bool = False, longest: int = 2) -> Value:
        """What `ref` leads to. With `built_in`, numbers and short tuples become constants."""
        try:
            found = ref.follow(self.problem)
        except Unsupported:
            raise
        except Exception as error:
            raise Unsupported(f"{type(error).__name__}: {error}") from None
        if _is_constant(found, built_in):
            self.guards[ref] = fingerprint(found)
            return _constant(code, found)
        if _is_object(found):
            self.guards[ref] = fingerprint(found)
            return Known(found, ref)
        if (
            type(found) is dict
            and 0 < len(found) <= MOST_FUNCTIONS
            and all(map(callable, found.values()))
        ):
            return self._switch(code, ref, len(found))
        return self.field(code, ref, found, longest)

    @without_collections()
    def type_of(self, ref: Ref, found: Any, longest: int) -> Type:
        return data.type_of(found, Place(self.inference, ref), shared=True, longest=longest)

    def variable(self, code: Emitter, function: Known, name: str, built_in: bool) -> Value:
        """A global of `function`, or a variable of its closure."""
        return self.value(code, function.ref.then(outer_variable, name), built_in)

    def set_variable(self, code: Emitter, function: Known, name: str, value: Value) -> None:
        raise Unsupported(f"`{name}` outlives the hook; {advice.KEEP_IN_STATE}")

    def attribute(self, code: Emitter, owner: Known, name: str, built_in: bool) -> Value:
        return self.value(code, owner.ref.then(classes.stored_attribute, name), built_in)

    def receiver(self, code: Emitter, method: Known) -> Value:
        """A method's `self`. As a rule that is the object that it was found on, and then all of
        its methods share one copy of each table."""
        ref = method.ref.then(getattr, "__self__")
        if method.ref.function is classes.stored_attribute:
            is_owner = ref.then(is_, owner := method.ref.args[0])
            if is_owner.follow(self.problem):
                self.guard(is_owner)
                ref = owner
        return self.value(code, ref)

    def set_attribute(self, code: Emitter, owner: Known, name: str, value: Value) -> None:
        raise Unsupported(f"`.{name}` is assigned to; {advice.KEEP_IN_STATE}")

    def field(self, code: Emitter, ref: Ref, found: Any, longest: int = 2) -> Value:
        """`found`, as it is passed at run time."""
        if ref not in self.fields:
            type_ = self.type_of(ref, found, longest)
            self.fields[ref] = type_, self.size
            self.size += layout.words(type_, code.word)
        type_, at = self.fields[ref]
        with code.hoisted(), code.reading_constants():
            value = layout.load(code, type_, self.address, at)
            if not (code.runs_on_lanes or code.is_whole):
                layout.assume_bounds(code, value)
        return replace(value, ref=ref) if isinstance(value, Int | Seq | Range) else value

    def guard(self, ref: Ref) -> Any:
        """What `ref` leads to, which the code may then take for granted."""
        found = ref.follow(self.problem)
        self.guards[ref] = fingerprint(found)
        return found

    def guard_classes(self) -> None:
        for cls in self.inference.classes:
            self.guard(Ref.to(cls).then(records.shape))

    def _switch(self, code: Emitter, ref: Ref, size: int) -> Value:
        self.guard(ref.then(len))
        listed = ref.then(dict.values).then(tuple)
        functions = tuple(self.value(code, listed.then(getitem, i)) for i in range(size))
        names = self.value(code, ref.then(tuple), longest=0)
        return Tuple((names, Tuple(functions)), containers.Switch)

    @without_collections()
    def bind(self, problem: object) -> Binding | None:
        """The inputs of `problem` in memory, or None if it needs other code.

        Raises `Unproved` if no code would do.
        """
        try:
            if any(fingerprint(r.follow(problem)) != mark for r, mark in self.guards.items()):
                return None
            binding = Binding()
            image = data.Image(self.inference.word, binding.place, shared=True)
            words: list[int] = []
            for ref, (type_, at) in self.fields.items():
                words += [0] * (at - len(words))  # a list takes a word less once it has a header
                shows_order = any(cell.is_marked("tabled") for cell in cells_in(type_))
                if keeping.may_be_kept(found := ref.follow(problem)) and not shows_order:
                    own, part = keeping.derived(found, type_, partial(self._apart, found, type_))
                    binding.parts.append(part)
                    words += own
                else:
                    words += image.words(found, type_)
        except Exception:  # following a ref into another problem can fail in any way
            return None
        for ref in self.caches:
            caches.require_fresh(ref.follow(problem))
        binding.address = binding.place(array("Q", words))
        binding.lengths = [(table, len(table)) for table in image.growing]
        return binding

    def _apart(self, table: Any, type_: Type) -> tuple[list[int], Binding]:
        """The words of a table, with memory of its own, which later searches can share."""
        part = Binding()
        return data.Image(self.inference.word, part.place, shared=True).words(table, type_), part


class Binding:
    """Owns the memory of one problem's inputs."""

    def __init__(self) -> None:
        self.address = 0
        self.lengths: list[tuple[Sized, int]] = []
        self.watch: Any = None
        """What tells whether hooks that are still running have changed the inputs since."""
        self.parts: list[Binding] = []
        self._arrays: list[array[int]] = []

    @property
    def is_stale(self) -> bool:
        """Whether the interpreter has since added a missing key to a `defaultdict`."""
        return any(len(table) != length for table, length in self.lengths)

    def place(self, words: array[int], spare: int = 0) -> int:
        """For SIMD lanes, the words follow their number, and even an empty table has an item 0."""
        words.insert(0, len(words))
        words.append(0)
        self._arrays.append(words)
        return words.buffer_info()[0] + 8


def outer_variable(function: Any, name: str) -> Any:
    if name in (enclosed := function.__code__.co_freevars):
        return function.__closure__[enclosed.index(name)].cell_contents
    for names in (function.__globals__, function.__builtins__):
        if name in names:
            return names[name]
    raise NameError(f"name {name!r} is not defined")


def _is_constant(value: Any, built_in: bool) -> bool:
    if value is None or type(value) is bool:
        return True
    if built_in and type(value) is tuple:
        short = len(value) <= 8 and len(repr(value)) < 200
        return short and all(_is_constant(item, True) for item in value)
    return built_in and type(value) in (int, float)


def _constant(code: Emitter, value: Any) -> Value:
    if type(value) is tuple:
        return Tuple(tuple(_constant(code, item) for item in value))
    if type(value) is float:
        return floats.written(code, value)
    return NONE if value is None else constant(value)


def _is_object(value: Any) -> bool:
    """Whether `value` is something to call or to take attributes from, and not data."""
    if callable(value) or isinstance(value, ModuleType | super) or value is Ellipsis:
        return True
    cls = type(value)
    if isinstance(value, tuple | enum.Enum) or cls.__module__.partition(".")[0] == "numpy":
        return False
    if dataclasses.is_dataclass(cls) and not hasattr(cls, "candidates"):
        return False
    return cls is SimpleNamespace or is_written(cls)


def fingerprint(value: Any) -> Any:
    """What must stay the same about `value`. Its attributes and closure have their own guards."""
    if isinstance(value, MethodType):
        return "method", fingerprint(value.__func__)
    if isinstance(value, FunctionType):
        return digest_of(value.__code__)
    if isinstance(value, type | ModuleType | BuiltinFunctionType):
        return value
    if _is_constant(value, True) or type(value) is str:
        return type(value), repr(value)
    name = None if is_plain_object(value) else getattr(value, "__name__", None)
    is_numpys = isinstance(name, str) and getattr(kinds.numpy(), name, None) is value
    return "numpy" if is_numpys else type(value), name  # their class cannot be pickled
