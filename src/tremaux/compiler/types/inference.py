"""What the compiler knows about a value, and how that knowledge merges where paths meet."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from tremaux.compiler import advice
from tremaux.compiler.refusal import Unsupported

Kinds = frozenset[str]
"""The classes that a number may have in CPython: "int", "bool", "float", or a NumPy dtype."""

INT, BOOL, FLOAT = frozenset({"int"}), frozenset({"bool"}), frozenset({"float"})
NUMPY_BOOL = frozenset({"numpy.bool"})
INFINITE = frozenset({"inf"})
"""A float that is not finite. So `min(math.inf, n)` is known to be an integer if it is finite."""
PYTHON_KINDS = INT | BOOL | FLOAT | INFINITE
MAX_LENGTH = 2**30 - 1
_SMALL_STEP = 16

Fact = Literal[
    "built",
    "written",
    "stored",
    "resized",
    "shared",
    "counts",
    "unordered",
    "index",
    "direct",
    "hashed",
    "summed",
    "ordered",
    "tabled",
    "loose",
    "fresh",
    "owned",
    "peeked",
    "aliased",
    "hidden",
    "packed",
    "wide",
]
SeqKind = Literal["tuple", "list", "array", "str", "box", "tuple or list"]
"""A box holds one item: a field of an object that hooks may assign to. A variable that may be a
tuple or a list can only be read."""


@dataclass(frozen=True)
class IntType:
    """An integer from `lo` to `hi`. These bounds decide its width and which checks it needs."""

    lo: int
    hi: int
    kinds: Kinds = INT

    @property
    def is_flag(self) -> bool:
        return self.kinds <= BOOL | NUMPY_BOOL


@dataclass(frozen=True)
class FloatType:
    """A float. With "int" among its kinds, CPython may hold an equal integer instead."""

    kinds: Kinds = FLOAT


@dataclass(frozen=True)
class TupleType:
    """A tuple of known length, or a record: a named tuple or dataclass of class `cls`."""

    items: tuple[Type, ...]
    cls: Any = tuple


@dataclass(frozen=True)
class SeqType:
    """A sequence in memory, whose length is known only at run time."""

    kind: SeqKind
    cell: Slot

    @property
    def has_header(self) -> bool:
        """Whether this is a list that changes its length, which all its names must then see."""
        return self.kind == "list" and self.cell.is_marked("resized")


@dataclass(frozen=True)
class MaybeType:
    """None, or else a value of type `inner`. Plain None has no inner type."""

    inner: Type | None = None


@dataclass(frozen=True)
class BitsType:
    mask: IntType


@dataclass(frozen=True)
class RangeType:
    item: IntType
    step: IntType


@dataclass(frozen=True)
class RawType:
    """A machine value of the compiler's own, such as an address."""

    llvm: Any


@dataclass(frozen=True)
class WrappingType:
    """A kernel's word or vector. With a `target`, which is a class of `ctypes`, a pointer."""

    llvm: Any
    target: Any = None


Type = (
    IntType
    | FloatType
    | TupleType
    | SeqType
    | MaybeType
    | BitsType
    | RangeType
    | RawType
    | WrappingType
)


class Word:
    """The widest integer of one compilation."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.narrow = min(bits, 64)
        self.min, self.max = -(1 << bits - 1), (1 << bits - 1) - 1
        self.unsigned_max = (1 << bits) - 1
        # Counters stop here, two bits short, so that sums of them need no check.
        self.roomy = (1 << bits - 2) - 1
        self.has_narrow_counters = False
        """Whether what only moves by small steps keeps to 64 bits, however wide the rest is."""

    def holds(self, lo: int, hi: int, bits: int | None = None) -> bool:
        bits = bits or self.bits
        return hi < 1 << bits if lo >= 0 else -(1 << bits - 1) <= lo and hi < 1 << bits - 1

    def width(self, lo: int, hi: int) -> int:
        return self.narrow if self.holds(lo, hi, self.narrow) else self.bits

    def rounded(self, lo: int, hi: int, kinds: Kinds) -> IntType:
        """The bounds moved out to one of a few sizes, so that inference ends quickly."""
        if IntType(lo, hi, kinds).is_flag:
            return IntType(0, 1, kinds)
        rungs = [(1 << self.narrow - 2) - 1, self.roomy, self.max]
        top = next((rung for rung in rungs if max(hi, ~lo) <= rung), None)
        if lo >= 0:
            return IntType(0, top or self.unsigned_max, kinds)
        return IntType(~(top or self.max), top or self.max, kinds)


class Inference:
    """What the passes of one compilation have learnt. A pass that learns nothing is the last."""

    def __init__(self, bits: int) -> None:
        self.word = Word(bits)
        self.changed = False
        self.memory: dict[Any, Any] = {}
        self.numbers: dict[Any, int] = {}
        self.classes: set[type] = set()
        """The user's classes that were compiled as records."""


class Slot:
    """A place that holds many values over time: a loop variable, or the items of a sequence.

    Its type only grows. Sequences that may be the same object share one slot, by union-find,
    so that they agree on their layout in memory.
    """

    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        self._parent: Slot | None = None
        self._type: Type | None = None
        self._marks: set[Any] = set()

    @property
    def root(self) -> Slot:
        return self._parent.root if self._parent else self

    @property
    def type(self) -> Type | None:
        """None while nothing is known to reach this slot."""
        return self.root._type

    def accept(self, new: Type) -> Type:
        root = self.root
        if root._type and "pinned" in root._marks:
            return root._type
        old, place = root._type or new, Place(self.inference, root)
        old = loosened(old, new, place) if "variable" in root._marks else old
        grown = join(old, new, place, widen=True)
        if grown != root._type:
            if _depth(grown) > 8:
                raise Unsupported("a value here is nested ever deeper; keep it in a flat tuple")
            root._type, self.inference.changed = grown, True
        return grown

    def pin(self, type_: Type) -> Slot:
        """Fix the type, for memory that the caller lays out. What is stored is checked to fit."""
        self._type = type_
        self._marks.add("pinned")
        return self

    def unify(self, other: Slot) -> None:
        mine, theirs = self.root, other.root
        if mine is not theirs:
            if theirs._type:
                mine.accept(theirs._type)
            theirs._parent, self.inference.changed = mine, True
            mine._marks |= theirs._marks

    def mark(self, fact: Fact) -> None:
        """Note a fact that changes the code for such a sequence.

        | built, written | compiled code makes such a sequence; writes to one, if only to fill it |
        | stored, resized | the program changes an item; changes the length |
        | shared, counts | it may be on `self`; it holds more than flags |
        | summed | only the checksum can see that `undo` restores it |
        | unordered, ordered, tabled | keys of a set; of a dict, or a set, whose order shows |
        | loose | keys of a set whose order cannot be known |
        | index, direct, hashed | a table's slots; those of a direct index; keys that have none |
        | fresh, owned | what a generator yields may be new; may be an argument that is its own |
        | aliased, hidden | a generator may put such a list into another; a cache's keys |
        | peeked | the `key` of a sort may look at such a list |
        | packed, wide | it holds characters, several to a word; some may need more than a byte |
        """
        if fact not in self.root._marks:
            self.root._marks.add(fact)
            self.inference.changed = True

    def note(self, fact: Any) -> None:
        """As `mark`, for a fact that needs no further pass."""
        self.root._marks.add(fact)

    @property
    def facts(self) -> set[Any]:
        return self.root._marks

    def is_marked(self, fact: str) -> bool:
        return fact in self.root._marks


@dataclass(frozen=True)
class Place:
    """Somewhere in the program that is the same in every pass, and so can own a slot."""

    inference: Inference
    key: Any

    def inside(self, part: Any) -> Place:
        return Place(self.inference, (self.key, part))

    def slot(self) -> Slot:
        slot: Slot = self.inference.memory.setdefault(self.key, Slot(self.inference))
        return slot


def join(a: Type, b: Type, place: Place, widen: bool = False) -> Type:
    """A type for the values of both `a` and `b`. With `widen`, `a` is a slot's type so far."""
    word = place.inference.word
    match a, b:
        case IntType(), IntType():
            return _join_ints(a, b, word, widen)
        case IntType() | FloatType(), IntType() | FloatType():
            return FloatType(a.kinds | b.kinds)
        case MaybeType(), _:
            other = b.inner if isinstance(b, MaybeType) else b
            first, second = a.inner or other, other or a.inner
            return MaybeType(join(first, second, place, widen) if first and second else None)
        case _, MaybeType():
            return join(MaybeType(a), b, place, widen)
        case TupleType(), TupleType() if a.cls is b.cls and len(a.items) == len(b.items):
            pairs = enumerate(zip(a.items, b.items, strict=True))
            items = tuple(join(x, y, place.inside(i), widen) for i, (x, y) in pairs)
            return TupleType(items, a.cls)
        case SeqType(), SeqType() if a.kind == b.kind or (
            a.kind == "tuple or list" and _kind_of(b)
        ):
            a.cell.unify(b.cell)
            return a
        case SeqType("tuple" | "tuple or list"), TupleType() if b.cls is tuple:
            for item in b.items:
                a.cell.accept(item)
            return a
        case TupleType(), SeqType(kind="tuple"):
            return join(b, a, place, widen)
        case TupleType(), TupleType() if a.cls is b.cls is tuple:
            return _join_ragged(a, b, place)
        case BitsType(), BitsType():
            return BitsType(_join_ints(a.mask, b.mask, word, widen))
        case RangeType(), RangeType():
            step = a.step if a.step == b.step else _join_ints(a.step, b.step, word, widen)
            lo, hi = min(a.item.lo, b.item.lo), max(a.item.hi, b.item.hi)
            return RangeType(word.rounded(lo, hi, INT), step)  # never narrowed: only one is checked
        case RawType(), RawType():
            return a
        case WrappingType(), _ if a == b or isinstance(b, IntType):
            return a
        case IntType(), WrappingType():
            return b
    raise Unsupported(
        f"a value is sometimes {describe(a)} and sometimes {describe(b)}; {advice.ONE_KIND}"
    )


def loosened(a: Type, b: Type, place: Place) -> Type:
    """`a` as the type of a variable that also holds a `b`, if one is a tuple and one a list."""
    if None in (kinds := {_kind_of(a), _kind_of(b)}) or len(kinds) == 1:
        return a
    return join(SeqType("tuple or list", place.inside("either").slot()), a, place)


def _kind_of(type_: Type) -> SeqKind | None:
    if isinstance(type_, TupleType):
        return "tuple" if type_.cls is tuple else None
    is_plain = isinstance(type_, SeqType) and type_.kind in ("tuple", "list", "tuple or list")
    return type_.kind if is_plain else None  # type: ignore[union-attr]


def _join_ragged(a: TupleType, b: TupleType, place: Place) -> Type:
    try:
        return join(join(SeqType("tuple", place.inside("items").slot()), a, place), b, place)
    except Unsupported:
        raise Unsupported(
            f"tuples of {len(a.items)} and of {len(b.items)} items of several kinds meet here; "
            "fill the shorter one up with None, so that all have one length"
        ) from None


def _join_ints(a: IntType, b: IntType, word: Word, widen: bool) -> IntType:
    lo, hi, kinds = min(a.lo, b.lo), max(a.hi, b.hi), a.kinds | b.kinds
    if not widen:
        fits = word.holds(lo, hi)
        return IntType(lo, hi, kinds) if fits else IntType(max(lo, word.min), word.max, kinds)
    if a.hi == word.roomy and max(hi, ~lo) <= 2 * word.roomy:
        lo, hi = max(lo, ~word.roomy), word.roomy  # a counter: check it, and keep the room
    narrow = (1 << word.narrow - 2) - 1
    if word.has_narrow_counters and a.hi == narrow and max(hi, ~lo) <= narrow + _SMALL_STEP:
        lo, hi = max(lo, ~narrow), narrow  # it would take years to count past that
    return word.rounded(lo, hi, kinds)


def _depth(type_: Type | None, above: int = 0) -> int:
    match type_:
        case _ if above > 8:
            return above
        case TupleType(items):
            return max((_depth(item, above + 1) for item in items), default=above)
        case SeqType(_, cell):
            return _depth(cell.type, above + 1)
        case MaybeType(inner):
            return _depth(inner, above)
    return above


def cells_in(type_: Type | None) -> set[Slot]:
    """The slots of all the sequences that such a value holds."""
    match type_:
        case TupleType(items):
            return {cell for item in items for cell in cells_in(item)}
        case MaybeType(inner):
            return cells_in(inner)
        case SeqType(_, cell):
            return {cell.root, *cells_in(cell.type)}
    return set()


def is_kept_on_lanes(type_: Type | None) -> bool:
    """Whether each word of such a value fits a lane. Floats and real addresses may not."""
    match type_:
        case TupleType(items):
            return all(map(is_kept_on_lanes, items))
        case MaybeType(inner):
            return is_kept_on_lanes(inner)
        case SeqType(_, cell):
            return not cell.is_marked("shared")
    return not isinstance(type_, FloatType)


def describe(type_: Type) -> str:
    """`type_` in the words of a message."""
    match type_:
        case IntType():
            return "a bool" if type_.is_flag else "an integer"
        case FloatType():
            return "a float"
        case TupleType(items, cls):
            return f"a tuple of {len(items)}" if cls is tuple else describe_class(cls)
        case SeqType(kind):
            return {"array": "a NumPy array", "str": "a string"}.get(kind, f"a {kind}")
        case MaybeType(inner):
            return f"{describe(inner)} or None" if inner else "None"
        case BitsType():
            return "bits(...)"
        case WrappingType(llvm, target):
            return "a pointer" if target else f"a machine value of type {llvm}"
    return "a range"


def describe_class(cls: type) -> str:
    name = cls.__name__.removeprefix("Stored")
    return f"a {name.lower() if name.isidentifier() else name}"
