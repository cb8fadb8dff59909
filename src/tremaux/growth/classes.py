"""The classes of growth, and how people spell them."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tremaux.errors import InputError

Floats = NDArray[np.float64]


class Growth(NamedTuple):
    log: Callable[[Floats], Floats]
    """The logarithm of f(n), which overflows nothing. A base or an exponent is fitted apart."""
    lower: str | None = None
    """The lesser term that real code of this class tends to have as well."""
    exponent: float | None = None


def _log_log(n: Floats) -> Floats:
    return np.log(np.maximum(np.log2(n), 1e-6))


def _log_factorial(n: Floats) -> Floats:
    return np.vectorize(math.lgamma, otypes=[np.float64])(n + 1)  # type: ignore[no-any-return]


POWER = "n^p"
"""n^p with p fitted freely. If this beats every class, then no class fits."""

GROWTHS = {
    "1": Growth(np.zeros_like, exponent=0),
    "log n": Growth(_log_log, exponent=0),
    "sqrt n": Growth(lambda n: np.log(n) / 2, exponent=0.5),
    "n": Growth(np.log, exponent=1),
    "n log n": Growth(lambda n: np.log(n) + _log_log(n), "n", 1),
    "n^2": Growth(lambda n: 2 * np.log(n), "n", 2),
    "n^3": Growth(lambda n: 3 * np.log(n), "n^2", 3),
    "n^4": Growth(lambda n: 4 * np.log(n), "n^3", 4),
    "c^n": Growth(np.zeros_like),
    "n!": Growth(_log_factorial),
    POWER: Growth(np.zeros_like),
}
CLASSES = tuple(name for name in GROWTHS if name != POWER)
"""From the slowest growth to the fastest."""
TIMES_LOG = {"1": "log n", "n": "n log n"}

_WORDS = ("constant", "logarithmic", "√n", "linear", "linearithmic", "quadratic", "cubic")
_SPELLINGS = {
    **{name.replace(" ", ""): name for name in CLASSES},
    **dict(zip((*_WORDS, "quartic", "exponential", "factorial"), CLASSES, strict=True)),
    "n²": "n^2",
    "n³": "n^3",
    "n⁴": "n^4",
    "nn": "n^2",
    "n^0.5": "sqrt n",
}


_EXPONENTIAL = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?|e)\^n")


def bound_named(text: str) -> str:
    """The member of `CLASSES` that `text` means, or an exponential with a base, such as "2^n".

    >>> bound_named("O(N*log(N))"), bound_named("n**2"), bound_named("O(2**n)")
    ('n log n', 'n^2', '2^n')
    """
    bare = re.sub(r"^[oθ]\s*\(", "", str(text).strip().lower()).replace("**", "^")
    bare = re.sub(r"log2|lg|ln", "log", re.sub(r"[\s()*·]", "", bare)).replace("ⁿ", "^n")
    if (base_of(bare) or 0) > 1:
        return bare
    if bare not in _SPELLINGS:
        known = f"{', '.join(CLASSES)}, and c^n with a base above 1, such as 2^n"
        raise InputError(f"{text!r} is not a class of growth. They are: {known}")
    return _SPELLINGS[bare]


def class_named(text: str) -> str:
    """The member of `CLASSES` that `text` means, or belongs to."""
    return "c^n" if base_of(bound := bound_named(text)) else bound


def base_of(bound: str) -> float | None:
    """The 2 of "2^n"."""
    match = _EXPONENTIAL.fullmatch(bound)
    return match and (math.e if match[1] == "e" else float(match[1]))


def log_growth(bound: str, sizes: Floats) -> Floats:
    """The logarithm of what `bound_named` gave, at each size."""
    base = base_of(bound)
    return sizes * math.log(base) if base else GROWTHS[bound].log(sizes)


def rank(name: str) -> int:
    return CLASSES.index(name)
