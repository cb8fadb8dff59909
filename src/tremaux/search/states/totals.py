"""Whole numbers of any size, for the compiled graph. Python that the compiler inlines.

A total is one word. An even one is twice the number. An odd one is twice an index into `limbs`,
plus 1: there stands how many limbs follow, and then those, the least significant first.
"""

from collections.abc import MutableSequence, Sequence

from tremaux.search.states.shared import Pile

LIMB_BITS = 56
LIMB = 2**LIMB_BITS - 1


def small(number: int) -> int:
    if not 0 <= number <= LIMB:
        raise OverflowError
    return 2 * number


def added(pile: Pile, own: int, more: int) -> int:
    """`own + more`. It reuses the limbs of `own`, and never shares those of `more`."""
    if not (own | more) & 1 and own + more <= 2 * LIMB:
        return own + more
    limbs = pile.items
    size, result = max(_size(limbs, own), _size(limbs, more)) + 1, own
    if not own & 1 or limbs[own >> 1] < size:
        result, limbs[pile.size] = 2 * pile.size + 1, size
        pile.size += size + 1
    first = (result >> 1) + 1
    if result != own:
        _copy(limbs, own, first)
    start, count = ((more >> 1) + 1, _size(limbs, more)) if more & 1 else (0, 0)
    carry = 0 if more & 1 else more >> 1
    for i in range(count):
        carry += limbs[first + i] + limbs[start + i]
        limbs[first + i], carry = carry & LIMB, carry >> LIMB_BITS & 1
    while carry:
        carry += limbs[first + count]
        limbs[first + count], carry, count = carry & LIMB, carry >> LIMB_BITS, count + 1
    return result


def _copy(limbs: MutableSequence[int], total: int, first: int) -> None:
    if not total & 1:
        limbs[first] = total >> 1
    else:
        for i in range(_size(limbs, total)):
            limbs[first + i] = limbs[(total >> 1) + 1 + i]


def value(limbs: Sequence[int], total: int) -> int:
    if not total & 1:
        return total >> 1
    return sum(limbs[(total >> 1) + 1 + i] << LIMB_BITS * i for i in range(limbs[total >> 1]))


def _size(limbs: Sequence[int], total: int) -> int:
    if not total & 1:
        return 1
    size = limbs[total >> 1]
    while size > 1 and not limbs[(total >> 1) + size]:
        size -= 1
    return size
