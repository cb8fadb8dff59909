"""NumPy arrays, which are held as arrays of rows."""

# mypy: allow-any-generics, no-warn-return-any
from collections.abc import Iterator
from typing import Any

from tremaux.compiler.library.prelude.primitives import (
    is_array,
)


def cells(array: Any) -> Iterator:
    for item in array:
        if is_array(item):
            yield from cells(item)
        else:
            yield item


def total(numbers: Iterator) -> int:
    return sum(int(number) for number in numbers)


def count(numbers: Iterator) -> int:
    return sum(bool(number) for number in numbers)


def greatest(numbers: Iterator) -> Any:
    return max(map(_ordered, numbers))


def least(numbers: Iterator) -> Any:
    return min(map(_ordered, numbers))


def _ordered(number: Any) -> Any:
    if isinstance(number, float) and number != number:  # NumPy would give NaN
        raise NotImplementedError
    return number


def nonzero(array: Any, before: tuple) -> Iterator[tuple]:
    for i in range(len(array)):
        if is_array(array[i]):
            yield from nonzero(array[i], (*before, i))
        elif array[i]:
            yield (*before, i)


def shape(array: Any) -> tuple:
    return (len(array), *shape(array[0])) if is_array(array[0]) else (len(array),)
