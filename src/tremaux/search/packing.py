"""A run of small integers in as few bits as they need. This is Python that the compiler inlines.

A run starts with a header of six bits: the width of an item, and whether any item is negative.
Its items follow, lowest bit first. `items()` gives them as words.
"""

from collections.abc import Callable, Iterable
from typing import Any

from tremaux.compiler.library.raw import highest, load, store, word

HEADER_BITS, WIDEST, SIGNED = 6, 16, 32
UNPACKED = 31
"""A header byte which says that the items are too wide, and follow as ordinary numbers."""
Items = Callable[[], Iterable[Any]]


def header_for(items: Items) -> Any:
    magnitudes = signs = word(0)
    for item in items():
        magnitudes, signs = magnitudes | item ^ item >> 63, signs | item >> 63
    width = highest(2 * magnitudes + 1) + (signs & 1)
    return word(UNPACKED) if magnitudes >> WIDEST or width > WIDEST else width | signs & SIGNED


def pack(items: Items, count: Any, header: Any, at: Any) -> Any:
    """Returns the address at which the run ends."""
    width = header & SIGNED - 1
    held, used, ones = header, word(HEADER_BITS), (1 << width) - 1
    if count * width < 64 - HEADER_BITS:  # the usual case, in which one word holds it all
        for item in items():
            held, used = held | (item & ones) << used, used + width
    else:
        for item in items():
            held, used = held | (item & ones) << used, used + width
            store(at, 8, held)
            at, held, used = at + (used >> 3), held >> (used & ~7), used & 7
    store(at, 8, held)
    return at + (used + 7 >> 3)


def item_of(at: Any, header: Any, index: Any) -> Any:
    width = header & SIGNED - 1
    first, sign = HEADER_BITS + index * width, (header >> 5 << width) >> 1
    bits = word(load(at + (first >> 3), 8)) >> (first & 7) & (1 << width) - 1
    return (bits ^ sign) - sign


def size_of(header: Any, count: Any) -> Any:
    """In bytes."""
    return HEADER_BITS + count * (header & SIGNED - 1) + 7 >> 3
