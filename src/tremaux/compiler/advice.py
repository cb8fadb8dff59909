"""What to write instead of what is not compiled."""

from typing import Any

ONE_KIND = "keep a variable, a result and the items of a list to one kind, with None for nothing"
LIBRARY = "copy what the hooks need into lists or dicts in __init__"
_OWN_TABLE = "work its results out in __init__, and look them up"
_INSTEAD = {
    "complex": "write a point as a pair (x, y)",
    "Fraction": "keep a numerator and a denominator, reduced with math.gcd",
    "Decimal": "count in the smallest unit, such as cents, with integers",
    "bytes": "use a tuple of integers, or a bytearray",
    "defaultdict": "in a state, use a dict and `get`",
    "deque": "in a state or on `self`, use a list",
    "print": "take it out, or put it under `if self.verbose:` and set that to False",
    "eval": "keep the value so far in the state",
    "repr": "write str() or an f-string",
    "hash": "use the value itself as a key",
    "type": "write isinstance()",
}
_BY_MODULE = {
    "numpy": "index the array in a loop or a comprehension instead",
    "re": "use `in`, `find`, `split` or `startswith`",
    "random": "a search must repeat itself, so draw the numbers in __init__",
    "time": "pass `timeout` to the search instead",
}


def for_data(value: Any) -> str:
    if callable(value):
        return "keep a name or a number instead, and choose the function with `if`"
    return _INSTEAD.get(
        type(value).__name__,
        "use numbers, strings, tuples, lists, sets, dicts, named tuples, objects that hold those, "
        "or NumPy arrays",
    )


def for_call(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    module = str(getattr(function, "__module__", None) or type(owner).__module__)
    return _INSTEAD.get(getattr(function, "__name__", "")) or _BY_MODULE.get(
        module.partition(".")[0], f"write it as a loop, or {_OWN_TABLE}"
    )
