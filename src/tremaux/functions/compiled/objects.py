"""Loops over millions of Python's objects or of words, as kernels that call CPython's C API.

A column is an `array("q")`. A *run* is the items of one sequence, known by its start and length.
"""

import ctypes
import functools
from array import array
from collections.abc import Sequence
from typing import Any

from tremaux.compiler.library.raw import at, call
from tremaux.kernels import Int64s, Kernel, Word, word

_CLASS = object.__basicsize__ // 8 - 1  # the word of an object that leads to its class
_INTEGERS, _GIVEN = -1, 0  # what the items of a run are; or else the bytes of their characters
_ADDRESS = -1
_RECENT = 4096  # objects that are remembered
_MOST_SHARED = 8  # words of a tuple
_NAMES = (
    *("PyList_GetItem", "PyList_SetItem", "PyLong_FromLongLong", "PyUnicode_FromKindAndData"),
    *("PyTuple_New", "Py_IncRef", "PyErr_Occurred", "PyObject_GC_UnTrack"),
)


def _address(name: str) -> int:
    return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0


class _Api(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in _NAMES)


_api = _Api(*map(_address, _NAMES))
_API = ctypes.addressof(_api)
_AS_INTEGER, _LENGTH = _address("PyLong_AsLongLong"), _address("PyObject_Length")
_MAKERS: dict[type, tuple[int, int]] = {
    list: (_address("PyList_New"), _address("PyList_SetItem")),
    tuple: (_address("PyTuple_New"), _address("PyTuple_SetItem")),
}


class _Loop(Kernel):
    """It holds the GIL, and raises the error that CPython has set, if any."""

    @functools.cached_property
    def _code(self) -> Any:
        code = vars(Kernel)["_code"].func(self)  # no other thread may see it before the cast
        code.call = ctypes.cast(code.call, ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64))
        return code


def load() -> None:
    """Have all the loops ready, so that the time to compile them is not taken for a call's."""
    for loop in (_are_alike, _measure, _add_up, _set_apart, _ascends, _gather, _build):
        assert loop._code


def column(words: Sequence[int]) -> "array[int]":
    if isinstance(words, array):
        return words
    return array("q", words.tobytes() if isinstance(words, memoryview) else words)


def classes(items: list[Any]) -> set[type]:
    """Those of at least one item."""
    return {type(items[0])} if _are_alike(_API, id(items), len(items)) else set(map(type, items))


def integers(items: list[Any]) -> tuple["array[int]", int, int]:
    """With the least and the greatest. Raises `OverflowError`."""
    return _measured(items, _AS_INTEGER)


def lengths(items: list[Any]) -> tuple["array[int]", int, int]:
    """With the least and the greatest."""
    return _measured(items, _LENGTH)


def starts(lengths: "array[int]", size: int, first: int) -> "array[int]":
    """The addresses of runs that follow each other from `first`, with items of `size` bytes."""
    found = _blank(len(lengths))
    _add_up(_start(lengths), len(lengths), size, first, _start(found))
    return found


def set_apart(starts: Sequence[int], lengths: Sequence[int] | None, spare: int) -> "array[int]":
    """`starts`, but an empty run `i` is at word `i` of `spare`. With no `lengths`, each is."""
    found, sizes = array("q", starts), column(lengths or _blank(len(starts)))
    _set_apart(_start(found), _start(sizes), len(found), spare)
    return found


def total(lengths: "array[int]") -> int:
    return _add_up(_start(lengths), len(lengths), 1, 0, 0)


def are_distinct(addresses: "array[int]") -> bool:
    count = len(addresses)
    return bool(_ascends(_start(addresses), count)) or len(set(addresses)) == count


def words_of(starts: "array[int]", lengths: "array[int]", stride: int, index: int) -> "array[int]":
    """Word `index` of every item of the runs."""
    found = _blank(total(lengths))
    _gather(_start(starts), _start(lengths), len(starts), stride, index, _start(found))
    return found


def addresses_of(starts: "array[int]", lengths: "array[int]", stride: int) -> "array[int]":
    """Those of every item of the runs."""
    return words_of(starts, lengths, stride, _ADDRESS)


def of_integers(cls: type, starts: "array[int]", lengths: "array[int]") -> list[Any]:
    """A list or a tuple for each run."""
    return _built(cls, starts, lengths, _INTEGERS)


def of_texts(cls: type, starts: "array[int]", lengths: "array[int]", size: int) -> list[Any]:
    """The same, for runs of strings whose characters have `size` bytes."""
    return _built(cls, starts, lengths, size)


def cut_up(cls: type, items: list[Any], lengths: "array[int]") -> list[Any]:
    """The same, for runs that follow each other in `items`."""
    return _built(cls, starts(lengths, 1, 0), lengths, _GIVEN, items)


def _built(
    cls: type, starts: "array[int]", lengths: "array[int]", kind: int, given: object = None
) -> list[Any]:
    made, recent = [None] * len(starts), _blank(0 if kind == _GIVEN else 2 * 3 * _RECENT)
    runs = len(made), _start(starts), _start(lengths)
    _build(_API, *_MAKERS[cls], id(made), *runs, kind, id(given), _start(recent))
    return made


def _measured(items: list[Any], function: int) -> tuple["array[int]", int, int]:
    found, bounds = _blank(len(items)), array("q", [2**63 - 1, -(2**63)])
    _measure(_API, function, id(items), len(found), _start(found), _start(bounds))
    return found, bounds[0], bounds[1]


def _blank(length: int) -> "array[int]":
    return array("q", [0]) * length


def _start(words: "array[int]") -> int:
    return words.buffer_info()[0]


@_Loop
def _are_alike(api: _Api, items: Word, count: Word) -> int:
    first = word(0)
    for i in range(count):
        if not (item := call(api.PyList_GetItem, items, i)):  # another thread has shortened it
            return 0
        if i and at(item, ctypes.c_int64)[_CLASS] != first:
            return 0
        first = at(item, ctypes.c_int64)[_CLASS]
    return 1


@_Loop
def _measure(api: _Api, by: Word, items: Word, count: Word, found: Int64s, bounds: Int64s) -> int:
    for i in range(count):
        if not (item := call(api.PyList_GetItem, items, i)):
            return 0
        found[i] = number = call(by, item)
        if number == -1 and call(api.PyErr_Occurred):
            return 0
        bounds[0], bounds[1] = min(bounds[0], number), max(bounds[1], number)
    return 0


@_Loop
def _add_up(lengths: Int64s, count: Word, size: Word, first: Word, found: Word) -> Any:
    for i in range(count):
        if found:
            at(found, ctypes.c_int64)[i] = first
        first += lengths[i] * size
    return first


@_Loop
def _set_apart(starts: Int64s, lengths: Int64s, count: Word, spare: Word) -> int:
    for i in range(count):
        starts[i] = starts[i] if lengths[i] else spare + 8 * i
    return 0


@_Loop
def _ascends(words: Int64s, count: Word) -> int:
    return all(words[i - 1] < words[i] for i in range(1, count))


@_Loop
def _gather(
    starts: Int64s, lengths: Int64s, count: Word, stride: Word, index: Word, found: Int64s
) -> int:
    done = word(0)
    for run in range(count):
        for i in range(lengths[run]):
            item = starts[run] + 8 * i * stride
            found[done + i] = item if index == _ADDRESS else at(item, ctypes.c_int64)[index]
        done += lengths[run]
    return 0


@_Loop
def _build(
    api: _Api,
    new: Word,
    put: Word,
    made: Word,
    count: Word,
    starts: Int64s,
    lengths: Int64s,
    kind: Word,
    given: Word,
    recent: Word,
) -> int:
    """What is met again soon, and cannot change, is shared, as it often would be in CPython."""
    width = 1 if kind == _INTEGERS else 2
    are_constant = new == api.PyTuple_New and kind != _GIVEN
    for run in range(count):
        words, size = at(starts[run], ctypes.c_int64), lengths[run] * width
        is_shared = are_constant and size <= _MOST_SHARED
        entry = _entry(recent + 24 * _RECENT, _digest(words, size) if is_shared else word(0))
        if is_shared and entry[2] and entry[1] == size and _are_equal(words, entry[0], size):
            call(api.Py_IncRef, entry[2])
            call(api.PyList_SetItem, made, run, entry[2])
            continue
        if not (sequence := call(new, lengths[run])):
            return 0
        call(api.PyList_SetItem, made, run, sequence)
        for i in range(lengths[run]):
            if kind == _GIVEN:
                call(api.Py_IncRef, item := call(api.PyList_GetItem, given, starts[run] + i))
            elif kind == _INTEGERS:
                item = _atom(api, kind, words[i], word(0), recent)
            else:
                item = _atom(api, kind, words[2 * i], words[2 * i + 1], recent)
            if not item:
                return 0
            call(put, sequence, i, item)
        if are_constant:  # the collector would only do so itself
            call(api.PyObject_GC_UnTrack, sequence)
        if is_shared:
            entry[0], entry[1], entry[2] = starts[run], size, sequence
    return 0


def _atom(api: Any, kind: Any, first: Any, length: Any, recent: Any) -> Any:
    """The integer `first`, or the string that starts there."""
    entry = _entry(recent, first + (first >> 12) + length * 61)
    if entry[2] and entry[0] == first and entry[1] == length:
        call(api.Py_IncRef, entry[2])
        return entry[2]
    if kind == _INTEGERS:
        atom = call(api.PyLong_FromLongLong, first)
    else:
        atom = call(api.PyUnicode_FromKindAndData, kind, first, length)
    entry[0], entry[1], entry[2] = first, length, atom
    return atom


def _entry(recent: Any, digest: Any) -> Any:
    """Two words that tell an object, and then the object. It holds no reference of its own."""
    return at(recent + 24 * (digest & _RECENT - 1), ctypes.c_int64)


def _digest(words: Any, size: Any) -> Any:
    digest = size
    for i in range(size):
        digest = (digest + words[i]) * 0x61C8864680B583EB
    return digest >> 52


def _are_equal(words: Any, others: Any, size: Any) -> bool:
    return all(words[i] == at(others, ctypes.c_int64)[i] for i in range(size))
