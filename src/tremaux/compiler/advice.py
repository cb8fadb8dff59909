"""What to write instead of what is not compiled."""

from typing import Any

ONE_KIND = "keep a variable, a result and the items of a list to one kind, with None for nothing"
KEEP_IN_STATE = "keep what changes in the state, and not on `self` or in a global"
LIBRARY = "copy what the hooks need into lists or dicts in __init__"
_PLAIN_DATA = (
    "use numbers, strings, tuples, lists, sets, dicts, named tuples, objects that hold those, or "
    "NumPy arrays of numbers"
)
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
    "itemgetter": "write a lambda",
    "attrgetter": "write a lambda",
    "partial": "write a lambda",
    "nsmallest": "write sorted(items)[:n]",
    "nlargest": "write sorted(items, reverse=True)[:n]",
    "zeros": "write [0] * n, or copy an array on `self`",
    "array": "keep to a list, or copy an array on `self`",
}
_BY_MODULE = {
    "numpy": "index the array in a loop or a comprehension instead",
    "re": "use `in`, `find`, `split` or `startswith`",
    "random": "a search must repeat itself, so draw the numbers in __init__",
    "time": "pass `timeout` to the search instead",
}


def for_data(value: Any) -> str:
    name = type(value).__name__
    if callable(value):
        return "a function is no data; keep up to 8 in a dict on `self`, and use their keys"
    return f"a {name} is not compiled; {_INSTEAD.get(name, _PLAIN_DATA)}"


def for_call(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    module = str(getattr(function, "__module__", None) or type(owner).__module__)
    return _INSTEAD.get(getattr(function, "__name__", "")) or _BY_MODULE.get(
        module.partition(".")[0], "write it as a loop, or look its results up in a table"
    )


def for_arguments(name: str) -> str:
    return f"`{name}` is not compiled with these arguments; leave out the optional ones"


def for_operands(*described: str) -> str:
    """What to do about an operation that these values, in the words of a message, do not have."""
    if "a generator" in described:
        return "make the generator, or the view of a dict, a list or a set first"
    return "write it as a loop or a comprehension"
