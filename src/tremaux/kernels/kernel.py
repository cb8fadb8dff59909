"""Call a function as machine code. LLVM is loaded only when that is first done."""

import ctypes
import functools
import inspect
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tremaux.kernels.parameters import Integers
from tremaux.support.background import without_forks


class Kernel:
    """Calls `function` without the GIL. It must return a number that is not negative.

    It is compiled when it is first called, and kept on disk. All that it uses must lie in its own
    folder, so that an edit is noticed. For a method, the attributes of its object are built in.

    A `raise`, or an overflow or a bad index where those are checked, is an `OverflowError`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._takes_lists = Integers in function.__annotations__.values()

    def __call__(self, *args: Any) -> int:
        block = array("q", _with_lengths(args) if self._takes_lists else args)
        result: int = self._code.call(block.buffer_info()[0])
        if result < 0:
            raise OverflowError(f"an integer or an index in {self.function.__name__} is too large")
        return result

    @property
    def is_compiled(self) -> bool:
        """Whether a call would find the code on disk."""
        from tremaux.kernels import cache

        return bool(cache.load(self._key))

    @functools.cached_property
    def _key(self) -> Any:
        files = sorted(Path(inspect.getfile(self.function)).parent.glob("*.py"))
        constants = getattr(getattr(self.function, "__self__", None), "__dict__", None)
        versions = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return self.function.__module__, self.function.__qualname__, constants, versions

    @functools.cached_property
    def _code(self) -> Any:
        with without_forks():
            from tremaux.kernels import cache

            if known := cache.load(self._key):
                return known[0]
            from tremaux.kernels.compiling import compiled

            cache.save(self._key, code := compiled(self.function))
            return code


def _with_lengths(args: tuple[Any, ...]) -> list[int]:
    """The arguments, with an address and a length in the place of each list."""
    words: list[int] = []
    for arg in args:
        if (kind := type(arg)) is array:
            words += arg.buffer_info()
        elif kind is memoryview:
            words += ctypes.addressof(ctypes.c_char.from_buffer(arg)), len(arg)
        else:
            words.append(arg)
    return words


def lane_count(width: int) -> int:
    """How many integers of `width` bits the processor works on at once."""
    from tremaux.compiler.backend import machine

    return machine.lane_count(width)
