from array import array

import pytest

from tremaux.kernels.routine import LANES, Routine, zeros


def doubled(items, at: int):
    items[at] *= 2
    return len(items)


def mixed(words):
    return [words[1] - words[0] >> 1, ~words[0] << 4 ^ 5]


def once(each, address: int):
    each(address)
    return 0


def test_a_routine_writes_to_its_arrays_and_checks_them():
    routine, small, large = Routine(doubled), array("q", [-3, 2**62]), zeros(2**18)
    large[7] = 21
    assert (routine(small, 0), routine(large, 7), small[0], large[7]) == (2, 2**18, -6, 42)
    for at in 1, 2:
        with pytest.raises(OverflowError):
            routine(small, at)


def swapped(words):
    return words[::-1]


def test_the_cache_tells_routines_apart_by_all_their_arguments():
    for each_lane, rows, first in (mixed, 2, 1), (swapped, 2, 3), (swapped, 3, 9):
        words = array("I", [*[1] * LANES, *[3] * LANES, *[9] * LANES])
        Routine(once, each_lane, rows)(words.buffer_info()[0])
        assert words[0] == first


def test_lanes_are_unsigned_words():
    words = array("I", [*range(LANES), *[3] * LANES])
    Routine(once, mixed, 2)(words.buffer_info()[0])
    assert list(words[:LANES]) == [(3 - k) % 2**32 >> 1 for k in range(LANES)]
    assert list(words[LANES:]) == [(~k << 4 ^ 5) % 2**32 for k in range(LANES)]
