"""The allow-list of built-in functions and methods, each with the code that stands for it."""

import bisect
import collections
import copy
import functools
import heapq
import inspect
import itertools
import math
import operator
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from tremaux.compiler import advice
from tremaux.compiler.library import (
    ahead,
    arrays,
    builtins,
    containers,
    copies,
    packed,
    prelude,
    raw,
    raw_code,
    seeking,
    tables,
)
from tremaux.compiler.library.builtins import whole
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import (
    gather,
    in_any_order,
    indexable,
    is_array,
    may_change,
    present,
)
from tremaux.compiler.lowering.operators import length, truth
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types import cursors, integers, sequences
from tremaux.compiler.types.inference import BOOL, INT
from tremaux.compiler.types.values import (
    NONE,
    Int,
    Value,
    constant,
    flag,
)
from tremaux.problem import bits

Emit = Callable[..., Value]
"""Takes the `Code`, then the arguments of the call."""


def _inlined(function: Any) -> Emit:
    return lambda code, *args, **keywords: code.inline(function, *args, **keywords)


def _by_name(stand_ins: ModuleType, names: str) -> dict[str, Emit]:
    return {name: _inlined(getattr(stand_ins, name)) for name in names.split()}


def _namesakes(module: ModuleType, stand_ins: ModuleType, names: str) -> dict[Any, Emit]:
    return {getattr(module, name): emit for name, emit in _by_name(stand_ins, names).items()}


def _statement(action: Callable[..., None]) -> Emit:
    def emit(code: Code, *args: Value) -> Value:
        action(code, *args)
        return NONE

    return emit


def _python_only(emit: Emit) -> Emit:
    def checked(code: Code, value: Int) -> Value:
        if not value.kinds <= INT | BOOL:
            raise Unsupported("NumPy's integers lack this method; wrap the value in int()")
        return emit(code, value)

    return checked


_OPERATORS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "&": "and_",
    "|": "or_",
    "^": "xor",
    "**": "pow",
}

FUNCTIONS: dict[Any, Emit] = {
    abs: arrays.absolute,
    bits: lambda code, mask: cursors.new_bits(code, whole(code, mask)),
    bool: lambda code, value: flag(truth(code, value)),
    chr: builtins.chr_,
    copy.deepcopy: copies.deep_copy,
    collections.defaultdict: tables.defaultdict_,
    dict: tables.dict_,
    float: builtins.float_,
    format: builtins.format_,
    int: builtins.int_,
    isinstance: builtins.isinstance_,
    iter: builtins.iter_,
    len: length,
    list: lambda code, *items: gather(code, "list", *items[:1]),
    next: builtins.next_,
    ord: builtins.ord_,
    range: builtins.range_,
    round: builtins.round_,
    tuple: builtins.tuple_,
    math.floor: partial(builtins.rounded, "floor"),
    math.ceil: partial(builtins.rounded, "ceil"),
    operator.index: lambda code, value: integers.plain(code, whole(code, value)),
    prelude.primitives.in_any_order: in_any_order,
    prelude.primitives.unordered: _statement(lambda code, items: items.cell.mark("unordered")),
    prelude.primitives.built_in: builtins.built_in,
    prelude.primitives.ordered_if_float: _statement(builtins.ordered_if_float),
    prelude.primitives.is_always_empty: lambda code, items: constant(items.cell.type is None),
    prelude.primitives.is_constant: builtins.is_constant,
    prelude.primitives.require_key: _statement(tables.require_key),
    prelude.primitives.shift: sequences.shift,
    prelude.primitives.drop_first: sequences.drop_first,
    prelude.primitives.is_whole: lambda code: constant(code.is_whole),
    prelude.primitives.show_order: _statement(tables.show_order),
    prelude.primitives.order_shows: lambda code, keys: constant(keys.cell.is_marked("ordered")),
    prelude.primitives.hide_order: _statement(lambda code, keys: keys.cell.mark("loose")),
    prelude.primitives.keep_order: _statement(tables.keep_order),
    prelude.primitives.keeps_order: lambda code, keys: constant(keys.cell.is_marked("tabled")),
    prelude.primitives.made_either_way: tables.made_either_way,
    prelude.primitives.with_slots: tables.with_slots,
    prelude.primitives.is_same: tables.is_same,
    prelude.primitives.may_be_copy: tables.may_be_copy,
    prelude.primitives.call_beside: tables.call_beside,
    prelude.primitives.is_peeked_at: lambda code, items: constant(items.cell.is_marked("peeked")),
    prelude.primitives.as_tuple: tables.as_tuple,
    prelude.primitives.has_room: sequences.has_room,
    prelude.primitives.may_be_grid: tables.may_be_grid,
    prelude.primitives.seek: seeking.seek,
    prelude.primitives.is_direct: tables.is_direct,
    prelude.primitives.outgrow_direct: _statement(tables.outgrow_direct),
    prelude.primitives.refill: _statement(sequences.refill),
    prelude.primitives.whole_part: builtins.whole_part,
    prelude.primitives.has_field: tables.has_field,
    prelude.primitives.field: tables.field,
    prelude.primitives.set_field: _statement(tables.set_field),
    prelude.primitives.indexable: indexable,
    prelude.primitives.is_array: lambda code, value: constant(is_array(value)),
    prelude.primitives.is_python_float: builtins.is_python_float,
    prelude.primitives.may_change: may_change,
    prelude.primitives.read_ahead: ahead.read_ahead,
    prelude.primitives.present: present,
    prelude.primitives.text: lambda code, points: gather(code, "str", points),
    **{
        getattr(prelude.primitives, name): getattr(packed, name)
        for names in (
            "are_bytes per_word word_at block_at blocks_differ",
            "concatenated words_of room",
        )
        for name in names.split()
    },
    **{
        getattr(raw, name): getattr(raw_code, name)
        for names in (
            "at call load lowest highest matches word unsigned ones select",
            "vector spread packed lane_numbers lane_sum lane_max",
        )
        for name in names.split()
    },
    raw.store: _statement(raw_code.store),
    raw.prefetch: _statement(raw_code.prefetch),
    prelude.primitives.truncate: _statement(sequences.truncate),
    **{
        getattr(math, name): partial(builtins.from_libm, name)
        for name in ("sqrt", "exp", "sin", "cos", "log", "log2", "log10")
    },
    **{
        getattr(operator, name): partial(builtins.operator_, symbol)
        for symbol, name in _OPERATORS.items()
    },
    **_namesakes(bisect, prelude.ordered, "bisect_left bisect_right insort_left insort_right"),
    **_namesakes(heapq, prelude.ordered, "heapify heappop heappush heappushpop heapreplace"),
    **_namesakes(itertools, prelude.iterators, "accumulate chain combinations count groupby"),
    **_namesakes(itertools, prelude.iterators, "islice pairwise permutations product takewhile"),
    **_namesakes(math, prelude.numbers, "comb factorial gcd isqrt lcm"),
    **_namesakes(math, prelude.reals, "dist hypot isclose isinf"),
    **{
        original: _inlined(stand_in)
        for original, stand_in in {
            all: prelude.functions.all_,
            any: prelude.functions.any_,
            prelude.primitives.text_number: prelude.strings.text_number,
            bin: prelude.strings.bin_,
            bytearray: containers.new_bytearray,
            str: prelude.strings.str_,
            collections.Counter: containers.new_counter,
            collections.deque: containers.new_deque,
            copy.copy: prelude.sequences.shallow_copy,
            functools.reduce: prelude.functions.reduce,
            divmod: prelude.numbers.divmod_,
            enumerate: prelude.functions.enumerate_,
            filter: prelude.functions.filter_,
            frozenset: containers.new_frozenset,
            map: prelude.functions.map_,
            max: prelude.functions.max_,
            min: prelude.functions.min_,
            pow: prelude.numbers.pow_,
            reversed: prelude.functions.reversed_,
            set: containers.new_set,
            sorted: prelude.sequences.sorted_,
            sum: prelude.functions.sum_,
            zip: prelude.functions.zip_,
            math.prod: prelude.functions.prod,
        }.items()
    },
}

_SEARCHES = {"count": _inlined(prelude.sequences.count), "index": _inlined(prelude.sequences.index)}
METHODS: dict[str, dict[str, Emit]] = {
    "int": {"bit_count": builtins.bit_count, "bit_length": _python_only(integers.bit_length)},
    "tuple": _SEARCHES,
    "list": {
        **_SEARCHES,
        "append": _statement(sequences.append),
        "clear": _statement(lambda code, items: sequences.truncate(code, items, constant(0))),
        **_by_name(prelude.sequences, "copy extend insert pop remove reverse sort"),
    },
    "str": {
        "count": _inlined(prelude.strings.text_count),
        "index": _inlined(prelude.strings.text_index),
        **_by_name(prelude.strings, "endswith find join lower replace startswith"),
        **_by_name(prelude.strings, "isalnum isalpha isascii isdigit isidentifier islower"),
        **_by_name(prelude.strings, "isprintable isspace istitle isupper"),
        **dict.fromkeys(("isdecimal", "isnumeric"), _inlined(prelude.strings.isdigit)),
        **_by_name(
            prelude.strings, "lstrip removeprefix removesuffix rstrip split strip upper zfill"
        ),
    },
    "array": arrays.METHODS,
}


def invoke(
    emit: Emit, name: str, code: Code, args: list[Value], keywords: dict[str, Value]
) -> Value:
    try:
        inspect.signature(emit).bind(code, *args, **keywords)
    except TypeError:
        raise Unsupported(advice.for_arguments(name)) from None
    return emit(code, *args, **keywords)
