"""Which class an operation on numbers gives. Bools and NumPy's scalars are not quite integers."""

import sys
from itertools import product
from typing import Any

from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.inference import BOOL, NUMPY_BOOL, PYTHON_KINDS, Kinds

__all__ = ["NUMPY_BOOL", "all_ones", "as_class", "limits", "numpy", "of_comparison", "of_result"]


def numpy() -> Any:
    """NumPy, if it is loaded. If not, no value can be one of its own."""
    return sys.modules.get("numpy")


def as_class(kind: str) -> type:
    python: dict[str, type] = {"int": int, "bool": bool, "float": float, "inf": float}
    return python.get(kind) or numpy().dtype(kind.removeprefix("numpy.")).type


def of_result(op: str, left: Kinds, right: Kinds) -> Kinds:
    return frozenset(_promote(op, a, b) for a, b in product(left, right))


def _promote(op: str, a: str, b: str) -> str:
    if {a, b} <= BOOL | NUMPY_BOOL and op in "&|^":
        return "bool" if a == b == "bool" else "numpy.bool"
    if {a, b} <= PYTHON_KINDS:
        if "inf" in (a, b):
            return "float" if op == "**" else "inf"
        return "float" if "float" in (a, b) else "int"
    samples = {"int": 0, "bool": False, "float": 0.0, "inf": 0.0, "numpy.bool": "bool"}
    result = str(numpy().result_type(samples.get(a, a), samples.get(b, b)))
    if result == "bool" or (result == "float64" and not {a, b} & {"float", "inf", "float64"}):
        raise Unsupported(f"NumPy's `{op}` on {a} and {b} is not Python's; wrap them in int()")
    return result


def of_comparison(left: Kinds, right: Kinds) -> Kinds:
    pairs = product(left, right)
    return frozenset("bool" if {a, b} <= PYTHON_KINDS else "numpy.bool" for a, b in pairs)


def limits(kinds: Kinds) -> tuple[int, int] | None:
    """The integers that every one of `kinds` holds, or None if none of them has a limit."""
    ranges = [numpy().iinfo(kind) for kind in kinds - PYTHON_KINDS - NUMPY_BOOL - {"float64"}]
    return (max(r.min for r in ranges), min(r.max for r in ranges)) if ranges else None


def all_ones(kinds: Kinds) -> int:
    """The number from which `~` subtracts."""
    if len(kinds) > 1 and kinds & NUMPY_BOOL:
        raise Unsupported("`~` means `not` on a NumPy bool but not on an integer; write `not`")
    lo, hi = limits(kinds) or (-1, -1)
    return hi if lo == 0 and len(kinds) == 1 else -1
