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
"""No class, but any power of n: the yardstick that each class is held against."""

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
    "2^n": "c^n",
    "n^0.5": "sqrt n",
}


def class_named(text: str) -> str:
    """The member of `CLASSES` that `text` means.

    >>> class_named("O(N*log(N))"), class_named("n**2"), class_named("linear")
    ('n log n', 'n^2', 'n')
    """
    bare = re.sub(r"^[oθ]\s*\(", "", str(text).strip().lower()).replace("**", "^")
    bare = re.sub(r"log2|lg|ln", "log", re.sub(r"[\s()*·]", "", bare))
    if bare not in _SPELLINGS:
        raise InputError(f"{text!r} is not a class of growth. They are: {', '.join(CLASSES)}")
    return _SPELLINGS[bare]


def rank(name: str) -> int:
    return CLASSES.index(name)
