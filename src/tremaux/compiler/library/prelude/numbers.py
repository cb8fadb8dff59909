"""Integer arithmetic that takes a loop."""

# mypy: allow-any-generics, no-warn-return-any
import math
from operator import index
from typing import Any

_NARROW = 2**63 - 1
_DIGIT = 2**31 - 1


def divmod_(a: int, b: int) -> tuple[int, int]:
    return a // b, a % b


def long_division(a: int, b: int, wants_rest: bool) -> int:
    """`a // b` or `a % b`, for integers wider than the processor divides."""
    rest, size, quotient = abs(a), abs(b), 0
    if size <= _NARROW and (rest <= _NARROW or not size):
        quotient, rest = divmod(rest & _NARROW, size & _NARROW)
    elif size <= _DIGIT:
        whole, rest = rest, 0
        for shift in range(whole.bit_length() // 31 * 31, -1, -31):
            digit, rest = divmod((rest & _DIGIT) << 31 | whole >> shift & _DIGIT, size & _DIGIT)
            quotient = 0 if wants_rest else quotient << 31 | digit
    else:
        for shift in range(rest.bit_length() - size.bit_length(), -1, -1):
            if rest >> shift >= size:
                rest, quotient = rest - (size << shift), quotient | 1 << shift
    if (a < 0) != (b < 0):
        quotient, rest = (-quotient - 1, size - rest) if rest else (-quotient, 0)
    return (-rest if b < 0 else rest) if wants_rest else quotient


def power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError
    result = base * 0 + 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def pow_(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    if not isinstance(base + exp + mod, int) or exp < 0:
        raise NotImplementedError
    result, base = 1 % mod, base % mod
    while exp:
        result, base, exp = result * base % mod if exp & 1 else result, base * base % mod, exp >> 1
    return result


def gcd(a: int, b: int) -> int:
    a, b = abs(index(a)), abs(index(b))
    while b:
        a, b = b, a % b
    return a


def isqrt(n: int) -> int:
    if n < 0:
        raise ValueError
    root = index(n)
    if root:
        root = 1 << (root.bit_length() + 1) // 2
        while (better := (root + index(n) // root) // 2) < root:
            root = better
    return root


def lcm(a: int, b: int) -> int:
    return abs(index(a)) // gcd(a, b) * abs(index(b)) if a and b else 0


def comb(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError
    result = int(k <= n)
    for i in range(min(k, n - k)):
        result = result * (index(n) - i) // (i + 1)
    return result


def factorial(n: int) -> int:
    if n < 0:
        raise ValueError
    return math.prod(range(2, n + 1))
