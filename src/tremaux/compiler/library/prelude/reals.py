"""Arithmetic on floats that takes several steps. Each result is CPython's to the last bit."""

# mypy: allow-any-generics, no-warn-return-any
import math
from collections.abc import Iterable
from typing import Any

_SPLITTER = 2.0**27 + 1
_ROUNDER = 1.5 * 2.0**52  # from here on, floats are whole
_HAIR = 2.0**-80


def divided(a: float, b: float, rest: float, wants_rest: bool) -> float:
    """`a // b` or `a % b`, from C's `rest`, which has the sign of `a`."""
    if abs(b) == math.inf:
        raise NotImplementedError
    is_past = rest != 0 and (b < 0) != (rest < 0)
    if wants_rest:
        return rest + b if is_past else rest or 0.0 * b
    quotient = (a - rest) / b - is_past
    whole = float(math.floor(quotient))
    return (whole + 1 if quotient - whole > 0.5 else whole) if quotient else 0.0 * (a / b)


def _product(a: float, b: float) -> tuple[float, float]:
    """`a * b`, and what its rounding lost, by Dekker's method."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return a * b, a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low


def _halves(a: float) -> tuple[float, float]:
    high = a * _SPLITTER - (a * _SPLITTER - a)
    return high, a - high


def rounded(number: float, digits: int) -> float:
    """CPython rounds the exact decimal value, so a product that only seems a tie is none."""
    scale = float(10**digits)
    scaled, lost = _product(number, scale)
    if not abs(scaled) < _ROUNDER / 8:
        raise NotImplementedError
    whole = scaled + _ROUNDER - _ROUNDER
    if abs(scaled - whole) == 0.5 and lost:
        whole = scaled + (0.5 if lost > 0 else -0.5)
    return whole / scale if whole else number * 0.0


def _norm(coordinates: Iterable) -> float:
    """The correctly rounded length of a vector.

    Versions of CPython differ in method, but each works to about 100 bits and rounds once. So
    they all give this, unless it is within a hair of halfway between two floats.
    """
    total = lost = 0.0
    for coordinate in coordinates:
        if coordinate and not 1e-100 < abs(coordinate) < 1e100:
            raise NotImplementedError
        square, error = _product(coordinate, coordinate)
        more = total + square
        lost += min(total, square) - (more - max(total, square)) + error
        total = more
    if not total:
        return 0.0
    root = math.sqrt(total)
    square, error = _product(root, root)
    correction, hair = (total - square - error + lost) / (2 * root), root * _HAIR
    if root + (correction - hair) != root + (correction + hair):
        raise NotImplementedError
    return root + correction


def hypot(*coordinates: float) -> float:
    return _norm(map(float, coordinates))


def dist(p: Any, q: Any, /) -> float:
    if len(p) != len(q) or len(p) > 64:
        raise ValueError
    return _norm(float(a) - float(b) for a, b in zip(p, q))  # noqa: B905


def isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    a, b, rel_tol, abs_tol = float(a), float(b), float(rel_tol), float(abs_tol)
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError
    if a == b or abs(a) == math.inf or abs(b) == math.inf:
        return a == b
    gap = abs(b - a)
    return gap <= abs(rel_tol * b) or gap <= abs(rel_tol * a) or gap <= abs_tol


def isinf(number: float, /) -> bool:
    return abs(float(number)) == math.inf
