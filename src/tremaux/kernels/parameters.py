"""The kinds of parameter that a kernel can have."""

import ctypes
import mmap
from array import array
from typing import Annotated, Any

from tremaux.support.memory import Memory

Integers = Annotated[Any, list]
Word = Annotated[Any, None]
Int8s = Annotated[Any, ctypes.c_int8]
Int32s = Annotated[Any, ctypes.c_int32]
Int64s = Annotated[Any, ctypes.c_int64]

_ZERO = array("q", [0])


def zeros(length: int) -> Integers:
    """Many are put in huge pages, which speed up a hash table."""
    if length < 2**18:
        return _ZERO * length
    return Memory(length, getattr(mmap, "MADV_HUGEPAGE", None)).words
