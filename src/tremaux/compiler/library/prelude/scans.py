"""The innermost loops over sequences. Their indices are in range, so they go unchecked."""

# mypy: allow-any-generics, no-warn-return-any
from typing import Any

from tremaux.compiler.library.prelude.primitives import (
    are_bytes,
    block_at,
    blocks_differ,
    per_word,
    word_at,
)
from tremaux.compiler.library.raw import lane_numbers, lane_sum, unsigned, word

IS_UNCHECKED = True
_WORD, _INDEX, _SPREAD = 2**64 - 1, 2**30 - 1, 0x9E3779B97F4A7C15


def equal(a: Any, b: Any) -> bool:
    if len(a) != len(b):
        return False
    if are_bytes(a, b):
        return _has_bytes_at(a, b, 0)
    for i in range(len(a)):  # noqa: SIM110
        if a[i] != b[i]:
            return False
    return True


def _has_bytes_at(items: Any, part: Any, at: int) -> bool:
    size, block = len(part), 8 * per_word(part)
    if per_word(part) > 1 and size <= per_word(part):
        return word_at(items, at, size) == word_at(part, 0, size)
    i = 0
    while not blocks_differ(items, at + i, part, i, size - i):
        if (i := i + block & _INDEX) >= size:
            return True
    return False


def text_digest(string: str) -> int:
    """A hash for a whole function. It is a sum, so that no word has to wait for the one before."""
    total, i, step = word(len(string)), 0, per_word(string)
    while len(string) - i > 8 * step:
        total += lane_sum(_scrambled(block_at(string, i), lane_numbers(8) + i))
        i = i + 8 * step & _INDEX
    while len(string) - i > step:
        total += _scrambled(word(word_at(string, i, step)), i)
        i = i + step & _INDEX
    return unsigned(total + _scrambled(word(word_at(string, i, len(string) - i)), i))


def _scrambled(words: Any, at: Any) -> Any:
    """The masks make a shift the same for a word, which has a sign, as for a vector."""
    words = ((words ^ words >> 29 & _WORD >> 29) + at * _SPREAD) * _SPREAD
    return words ^ words >> 32 & _WORD >> 32


def is_at(string: str, part: str, at: int) -> bool:
    """Whether `part` starts at `at`, where there is room for it."""
    if are_bytes(string, part):
        return _has_bytes_at(string, part, at)
    for i in range(len(part)):  # noqa: SIM110
        if ord(string[at + i]) != ord(part[i]):
            return False
    return True
