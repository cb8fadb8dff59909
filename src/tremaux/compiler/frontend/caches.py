"""`functools.cache`, which compiled code leaves out.

That changes nothing only if every answer in the cache is what the function would now work out.
"""

import gc
from typing import Any

from tremaux.compiler.refusal import Unproved
from tremaux.support.background import check_cancelled
from tremaux.support.inspection import are_alike


def require_fresh(cached: Any) -> None:
    """Call the function again for each entry. It has been compiled, so that changes nothing."""
    try:
        is_fresh = all(_is_fresh(cached, key) for key in _keys(cached))
    except Exception:
        is_fresh = False
    if not is_fresh:
        code = cached.__wrapped__.__code__
        raise Unproved(
            f"the cache of `{cached.__name__}` holds an answer that it would no longer give; "
            f"call {cached.__name__}.cache_clear() before the search",
            f"{code.co_filename}:{code.co_firstlineno}",
        )


def _keys(cached: Any) -> list[Any]:
    """`functools` shows no entries, but the garbage collector must know their dict."""
    tables = (part for part in gc.get_referents(cached) if type(part) is dict)
    size = cached.cache_info().currsize
    return list([t for t in tables if t is not vars(cached) and len(t) == size][-1])


def _is_fresh(cached: Any, key: Any) -> bool:
    """A key is a lone argument; or the arguments, a marker, and the keywords with their values."""
    check_cancelled()
    parts = key if type(key) is tuple else (key,)
    marker = next((i for i, part in enumerate(parts) if type(part) is object), None)
    if cached.cache_parameters()["typed"] and type(key) is tuple:  # then a class for each follows
        count = len(parts) // 2 if marker is None else marker + (len(parts) - 2 * marker - 1) // 3
        parts = parts[: len(parts) - count]
    args, named = parts[:marker], () if marker is None else parts[marker + 1 :]
    keywords = dict(zip(named[::2], named[1::2], strict=True))
    return are_alike(cached(*args, **keywords), cached.__wrapped__(*args, **keywords), True)
