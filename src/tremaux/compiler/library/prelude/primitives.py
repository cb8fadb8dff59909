"""What the compiler has its own code for. These definitions say what each one means."""

# mypy: allow-any-generics, no-warn-return-any
import dataclasses
import math
from collections.abc import Iterable
from typing import Any

MODULUS = 2**32 - 1021


def routine(function: Any) -> Any:
    """Have `function` translated once for each kind of argument, and not again at every call."""
    function.llvm_attributes = ("alwaysinline",)
    return function


def shared(function: Any) -> Any:
    """As `routine`, for what is too long to be copied to every call."""
    function.llvm_attributes = ()
    return function


def seldom(function: Any) -> Any:
    """As `routine`, for what is seldom called. It stays out of the way of the hot code."""
    function.llvm_attributes = ("cold", "noinline")
    return function


def text(codes: Iterable[int]) -> str:
    return "".join(map(chr, codes))


def text_number(string: str) -> int:
    """Its code points as the digits of a number in base 2**32, modulo `MODULUS`."""
    return int.from_bytes(string.encode("utf-32-be", "surrogatepass")) % MODULUS


def are_bytes(a: Any, b: Any) -> bool:
    """Whether two sequences are equal just if their bytes are. Only then may the next four run."""
    return False


def per_word(items: Any) -> int:
    """How many items a word holds."""
    raise NotImplementedError


def word_at(items: Any, at: int, count: int) -> int:
    """The word that starts at item `at`, with no more than `count` items left in it."""
    raise NotImplementedError


def block_at(items: Any, at: int) -> Any:
    """The vector of eight words that starts at item `at`."""
    raise NotImplementedError


def blocks_differ(a: Any, i: int, b: Any, j: int, count: int) -> bool:
    """Whether the blocks at `a[i]` and at `b[j]` differ in their first `count` items."""
    raise NotImplementedError


def words_of(items: list[int]) -> Any:
    """A pointer to the items, which take a word each."""
    raise NotImplementedError


def room(count: int) -> Any:
    """A pointer to so many words, to work in."""
    raise NotImplementedError


def with_slots(table: Any, keys: list, length: int) -> Any:
    """A set of the class of `table` that keeps its order. Its slots are yet to be written."""
    raise NotImplementedError


def concatenated(strings: Iterable[str], length: int) -> str:
    """In a whole function. They have that `length` in all, and to list them takes no memory."""
    return "".join(strings)


def in_any_order(items: Any) -> Any:
    """`items`, for a caller that does not depend on the order of a set."""
    return items


def unordered(items: list) -> None:
    """Say that the order of `items` means nothing, so that `undo` need not restore it."""


def built_in(value: Any) -> Any:
    """`value`, refused if its class is the user's, for which CPython has other rules."""
    return value


def indexable(items: Any) -> Any:
    return tuple(items)


def read_ahead(read: Any, use: Any) -> Any:
    """The iterator `use(read())`, refused if it matters that `read` is done first."""
    yield from use(read())


def may_change(items: Any) -> bool:
    """Whether `items` is a list or an array that some hook may write to."""
    return True


def present(value: Any) -> Any:
    """`value`, which is not None."""
    return value


def is_array(value: Any) -> bool:
    return getattr(value, "ndim", 0) > 0


def truncate(items: list, length: int) -> None:
    del items[length:]


def is_python_float(number: Any) -> bool:
    return type(number) is float


def ordered_if_float(items: Any, item: Any) -> None:
    """Take back `in_any_order`, since `item` may be a float."""


def is_always_empty(items: list) -> bool:
    """Whether it is known, while compiling, that nothing is ever put in `items`."""
    return False


def require_key(value: Any) -> None:
    hash(value)


def has_field(record: Any, key: str) -> bool:
    return key in record


def field(record: Any, key: str) -> Any:
    return record[key]


def set_field(record: Any, key: str, value: Any) -> None:
    record[key] = value


def is_constant(value: Any) -> bool:
    """Whether `value` is an integer that is known while compiling."""
    return False


def whole_part(number: Any) -> int:
    """`int(number)`, and 0 for an infinity."""
    return 0 if abs(number) == math.inf else int(number)


def has_room(index: list[int], length: int) -> bool:
    """Whether a hash index can be given `length` slots here. On lanes there is never one."""
    return True


def seek(items: Any, wanted: Any) -> int | None:
    """The first position of `wanted`, or -1; or None, if the caller must look for itself."""
    return None


def is_direct(known: list, slots: list[int], key: Any) -> bool:
    """Whether a table in which `key` is sought has a direct index."""
    return False


def may_be_grid(known: list, key: Any) -> bool:
    """Whether a table in which `key` is sought may have one of the `grids` for its index."""
    return False


def outgrow_direct() -> None:
    """Give up this code for code in which every index hashes."""


def refill(index: list[int], length: int, item: int) -> None:
    """Make a hash index into `[item] * length`."""
    index[:] = [item] * length


def shift(items: list, source: int, target: int, count: int) -> bool:
    """Whether so many items have been moved at one go. If not, the caller must move them."""
    return False


def drop_first(items: list) -> bool:
    """Whether the first item has been taken out at one go."""
    return False


def is_whole() -> bool:
    """Whether a whole function is being compiled, and not the hooks of a search."""
    return False


def show_order(keys: list) -> None:
    """Say that the program can see the order of a dict's keys."""


def order_shows(keys: list) -> bool:
    return True


def hide_order(keys: list) -> None:
    """Refuse to compile if the order of the set with these keys shows."""


def keep_order(table: Any) -> None:
    """Say that this set must be held as `containers.ordering` describes."""


def keeps_order(keys: list) -> bool:
    return True


def made_either_way(quickly: Any, in_order: Any) -> Any:
    """The set that one of two functions makes: the second, if that set is to keep its order."""
    return in_order()


def is_same(a: list, b: list) -> bool:
    return a is b


def may_be_copy(items: list) -> bool:
    """Whether it came from Python, where it may be one object with a list that lies elsewhere."""
    return False


def is_peeked_at(items: list) -> bool:
    return True


def call_beside(items: list, function: Any, argument: Any) -> Any:
    """`function(argument)`. If that may reach `items`, then `is_peeked_at` holds from now on."""
    return function(argument)


def as_tuple(value: Any) -> Any:
    """The fields of a dataclass; anything else as it is."""
    if not dataclasses.is_dataclass(value):
        return value
    return tuple(getattr(value, field.name) for field in dataclasses.fields(value))
