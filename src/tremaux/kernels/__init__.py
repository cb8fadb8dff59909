"""The one way to write a compiled inner loop: a plain function, handed to `Kernel`.

    @Kernel
    def total(items: Integers, start: int) -> int:
        return sum(items[i] for i in range(start, len(items)))

    total(array("q", [5, 6, 7]), 1)  # 13

The annotation of each parameter says what the compiled code gets.

| annotation | the caller passes | in the kernel |
|---|---|---|
| `int` | an integer | Python's integer, in 64 bits: an overflow is an error |
| `Integers` | an `array("q")`, or `zeros` | a list of those, with its indices checked |
| `Word` | an integer | 64 bits that wrap round, with no check |
| `Int8s`, `Int32s`, `Int64s` | an address | a pointer to words, which is indexed with no check |
| a `ctypes.Structure` | its address | named fields: each a word, or a pointer for an array |

An integer that meets a word becomes one. `vector` loads several words at once, and the operators
then work on each of its lanes; there, `>>` takes them as unsigned. Assigning a vector to an item
stores all of its lanes.

A kernel may call other functions, and may call itself. It cannot build lists. Loops over plain
floats need none of this, and use `numeric.jit`, which is Numba.
"""

from tremaux.compiler.library.raw import (
    lane_max,
    lane_numbers,
    lane_sum,
    load,
    lowest,
    matches,
    ones,
    packed,
    select,
    spread,
    store,
    vector,
    word,
)
from tremaux.kernels.kernel import Kernel, lane_count
from tremaux.kernels.parameters import Int8s, Int32s, Int64s, Integers, Word, zeros

__all__ = [
    "Int8s",
    "Int32s",
    "Int64s",
    "Integers",
    "Kernel",
    "Word",
    "lane_count",
    "lane_max",
    "lane_numbers",
    "lane_sum",
    "load",
    "lowest",
    "matches",
    "ones",
    "packed",
    "select",
    "spread",
    "store",
    "vector",
    "word",
    "zeros",
]
