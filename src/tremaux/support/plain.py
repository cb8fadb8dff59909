"""Python's plain data as JSON and back, exactly. Reading it runs no code, as a pickle would.

Numbers, strings, lists, bools and None stand as they are. Anything else is an object with one key,
which names its type.
"""

import math
import numbers
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from tremaux.errors import InputError

_READERS: dict[str, Callable[[Any], Any]] = {
    "int": lambda digits: int(digits, 16),
    "float": float,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "fraction": lambda parts: Fraction(*parts),
}


def to_json(value: Any) -> Any:
    match value:
        case None | bool() | str():
            return value
        case numbers.Integral():
            return int(value) if abs(int(value)) < 2**1000 else {"int": hex(value)}
        case float():
            return float(value) if math.isfinite(value) else {"float": repr(float(value))}
        case list():
            return [to_json(item) for item in value]
        case tuple() | set() | frozenset():
            kind = "tuple" if isinstance(value, tuple) else type(value).__name__
            return {kind: [to_json(item) for item in value]}
        case dict():
            return {"dict": [to_json(list(pair)) for pair in value.items()]}
        case bytes():
            return {"bytes": value.hex()}
        case Decimal():
            return {"decimal": str(value)}
        case Fraction():
            return {"fraction": to_json([value.numerator, value.denominator])}
    if hasattr(value, "dtype") and value.shape == ():
        return to_json(value.item())
    raise InputError(
        f"a checkpoint cannot hold a {type(value).__name__}. Use numbers, strings and tuples"
    )


def from_json(data: Any) -> Any:
    if isinstance(data, list):
        return [from_json(item) for item in data]
    if isinstance(data, dict):
        ((kind, content),) = data.items()
        return _READERS[kind](from_json(content))
    return data
