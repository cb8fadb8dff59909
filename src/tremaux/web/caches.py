"""Seeing the calls that `functools.cache` answers. No Python runs for one, so no tracer can."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tremaux.support.inspection import CACHED
from tremaux.support.origins import is_users

listeners: list[Callable[[Any, tuple[Any, ...], dict[str, Any], Any], None]] = []
"""Each is told the function, its arguments and keywords, and the result that was remembered."""


@contextmanager
def watched() -> Iterator[None]:
    """A cache that is put on a user's function inside tells the `listeners` of its hits."""
    real = functools.lru_cache  # `cache` calls it too

    def lru_cache(*args: Any, **keywords: Any) -> Any:
        made = real(*args, **keywords)
        return _telling(made) if type(made) is CACHED else lambda function: _telling(made(function))

    functools.lru_cache = lru_cache
    try:
        yield
    finally:
        functools.lru_cache = real


def _telling(cached: Any) -> Any:
    function = inspect.unwrap(cached)
    if not (inspect.isfunction(function) and is_users(function.__code__.co_filename)):
        return cached

    @functools.wraps(cached)
    def call(*args: Any, **keywords: Any) -> Any:
        before = cached.cache_info()
        result = cached(*args, **keywords)
        if cached.cache_info()[:2] == (before.hits + 1, before.misses):
            for tell in listeners:
                tell(function, args, keywords, result)
        return result

    vars(call).update(cache_info=cached.cache_info, cache_clear=cached.cache_clear)
    return call
