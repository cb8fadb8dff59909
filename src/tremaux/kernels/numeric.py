"""Loops over floats, for which plain Numba is enough."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, without the GIL, and cached on disk wherever a folder can be written.

    Numba notices an edit only to the kernel's own file, so keep all that it calls in that file.
    """

    def compile_lazily(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # it found nowhere to keep its cache
            return cast(Function, numba.njit(nogil=True, **options)(function))

    return compile_lazily
