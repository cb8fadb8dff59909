import ctypes
import operator
import random
from array import array

import pytest

from tremaux import kernels
from tremaux.kernels import Int8s, Int32s, Int64s, Integers, Kernel, Word, vector, zeros


def address(items):
    return items.buffer_info()[0]


def wrapped(number):
    return (number + 2**63) % 2**64 - 2**63


@Kernel
def doubled(items: Integers, at: int):
    items[at] *= 2
    return len(items)


def test_lists_and_integers_are_checked():
    small, large = array("q", [-3, 2**62]), zeros(2**18)
    large[7] = 21
    assert (doubled(small, 0), doubled(large, 7), small[0], large[7]) == (2, 2**18, -6, 42)
    assert doubled.is_compiled
    for at in 1, 2:
        with pytest.raises(OverflowError):
            doubled(small, at)


@Kernel
def operated(a: Word, b: Word, out: Int64s):
    by = b & 63
    results = a + b, a - b, a * b, a & b, a | b, a ^ b, a << by, a >> by
    others = a < b, a == b, ~a, -a, kernels.ones(a), 3 - a
    at = 0
    for part in (results, others):
        for result in part:
            out[at], at = result, at + 1
    return 0


def test_words_wrap_round():
    chance, out = random.Random(1), array("q", [0] * 14)
    for _ in range(300):
        a, b = (wrapped(chance.getrandbits(chance.choice([2, 33, 64]))) for _ in "ab")
        operated(a, b, address(out))
        binary = operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor
        expected = [f(a, b) for f in binary] + [a << (b & 63), a >> (b & 63), a < b, a == b, ~a, -a]
        assert list(out) == [*map(wrapped, expected), (a % 2**64).bit_count(), wrapped(3 - a)]


@Kernel
def mixed(words: Int32s):
    first, second = vector(words, 0, 16), vector(words, 16, 16)
    words[0], words[16] = second - first >> 1, ~first << 4 ^ 5
    return 0


def test_lanes_shift_as_unsigned_numbers():
    words = array("I", [*range(16), *[3] * 16])
    mixed(address(words))
    assert list(words[:16]) == [(3 - k) % 2**32 >> 1 for k in range(16)]
    assert list(words[16:]) == [(~k << 4 ^ 5) % 2**32 for k in range(16)]


class Sieve:
    def __init__(self, least):
        self.least, self.lanes = least, kernels.lane_count(64)

    def keep(self, items: Int64s, length: Word):
        kept = 0
        for at in range(0, length, self.lanes):
            some = vector(items, at, self.lanes)
            items[kept], count = kernels.packed(some, some >= self.least)
            kept += count
        return kept


def test_the_attributes_of_an_object_are_built_in_and_told_apart():
    for least in -5, 20:
        numbers = random.Random(least).choices(range(-50, 50), k=64)
        items = array("q", numbers)
        kept = Kernel(Sieve(least).keep)(address(items), 64)
        assert list(items[:kept]) == [number for number in numbers if number >= least]


class Tally(ctypes.Structure):
    _fields_ = ("calls", ctypes.c_int32), ("seen", ctypes.c_int8 * 8), ("sum", ctypes.c_int64)


def visit(tally, text, n):
    tally.calls += 1
    if n < 2:
        tally.sum += text[n]
        return n
    tally.seen[n] = -n
    return visit(tally, text, n - 1) + visit(tally, text, n - 2)


@Kernel
def fibonacci(tally: Tally, text: Int8s, n: Word):
    if n > 7:
        raise ValueError
    return visit(tally, text, n)


def test_named_fields_and_recursion_agree_with_the_interpreter():
    ours, plain, text = Tally(), Tally(), array("b", [-100, 7])
    assert fibonacci(ctypes.addressof(ours), address(text), 7) == visit(plain, text, 7) == 13
    assert bytes(ours) == bytes(plain)
    with pytest.raises(OverflowError):
        fibonacci(ctypes.addressof(ours), address(text), 8)
