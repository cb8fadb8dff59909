"""The methods of strings, and numbers as text. Case and digits are known for ASCII only."""

# mypy: allow-any-generics, no-warn-return-any
import operator
from collections.abc import Iterable, Iterator
from typing import Any

from tremaux.compiler.library.prelude.primitives import (
    MODULUS,
    concatenated,
    is_whole,
    present,
    text,
)
from tremaux.compiler.library.prelude.scans import is_at


def codes(string: str) -> Iterator[int]:
    for character in string:
        yield ord(character)


def text_number(string: str) -> int:
    number = 0
    for code in codes(string):
        number = (number % MODULUS if number >> 50 else number) * (2**32 % MODULUS) + code
    return number % MODULUS


def join(separator: str, parts: Iterable[str]) -> str:
    listed: Any = parts if is_whole() and isinstance(parts, list) else tuple(parts)
    if is_whole():
        length = sum(len(_checked(part)) for part in _joined(separator, listed))
        return concatenated((present(part) for part in _joined(separator, listed)), length)
    return text(code for part in _joined(separator, listed) for code in codes(part))


def _joined(separator: str, parts: Any) -> Iterator[str]:
    for i in range(len(parts)):
        if i and separator:
            yield separator
        yield parts[i]


def find(string: str, part: str, start: int = 0, /) -> int:
    first = max(start + len(string), 0) if start < 0 else start
    for i in range(first, len(string) - len(_checked(part)) + 1):
        if is_at(string, part, i):
            return i
    return -1


def text_index(string: str, part: str, start: int = 0, /) -> int:
    if (at := find(string, part, start)) < 0:
        raise ValueError
    return at


def text_count(string: str, part: str) -> int:
    found = at = 0
    while at + len(_checked(part)) <= len(string):
        matches = is_at(string, part, at)
        found += matches
        at += max(len(part), 1) if matches else 1
    return found


def startswith(string: str, parts: Any, start: int = 0, /) -> bool:
    rest = string[start:] if start else string
    return any(start <= len(string) and rest[: len(part)] == part for part in _one_or_more(parts))


def endswith(string: str, parts: Any, /) -> bool:
    return any(string[max(len(string) - len(part), 0) :] == part for part in _one_or_more(parts))


def _one_or_more(parts: Any) -> Iterator[str]:
    for part in parts if isinstance(parts, tuple) else (parts,):
        yield _checked(part)


def _checked(string: Any) -> str:
    if not isinstance(string, str):
        raise TypeError
    return string


def removeprefix(string: str, part: str, /) -> str:
    return string[len(part) :] if startswith(string, _checked(part)) else string


def removesuffix(string: str, part: str, /) -> str:
    return string[: len(string) - len(part)] if endswith(string, _checked(part)) else string


def _is_among(character: str, characters: Any) -> bool:
    """None stands for white space."""
    if characters is not None:
        return character in _checked(characters)
    if (code := ord(character)) > 127:
        raise NotImplementedError
    return 9 <= code <= 13 or 28 <= code <= 32


def lstrip(string: str, characters: Any = None, /) -> str:
    start = 0
    while start < len(string) and _is_among(string[start], characters):
        start += 1
    return string[start:]


def rstrip(string: str, characters: Any = None, /) -> str:
    end = len(string)
    while end and _is_among(string[end - 1], characters):
        end -= 1
    return string[:end]


def strip(string: str, characters: Any = None, /) -> str:
    return lstrip(rstrip(string, characters), characters)


def split(string: str, sep: Any = None, maxsplit: int = -1) -> list[str]:
    return list(_words(string, maxsplit) if sep is None else _parts(string, sep, maxsplit))


def _words(string: str, cuts: int) -> Iterator[str]:
    while string := lstrip(string):
        end = 0 if operator.index(cuts) else len(string)
        while end < len(string) and not _is_among(string[end], None):
            end += 1
        yield string[:end]
        string, cuts = string[end:], cuts - 1


def _parts(string: str, separator: str, cuts: int) -> Iterator[str]:
    if not _checked(separator):
        raise ValueError
    while operator.index(cuts) and (at := find(string, separator)) >= 0:
        yield string[:at]
        string, cuts = string[at + len(separator) :], cuts - 1
    yield string


def zfill(string: str, width: int, /) -> str:
    sign = int(bool(string) and ord(string[0]) in (43, 45))
    return string[:sign] + "0" * (operator.index(width) - len(string)) + string[sign:]


def read_format(spec: str) -> tuple[int, int, bool]:
    """The base, the width, and whether to fill it with zeros, of a format such as `08b`."""
    base = 2 if spec[-1] == "b" else 16 if spec[-1] == "x" else 10
    width = spec[:-1] if spec[-1] in "bdx" else spec
    if width[:1] == "-":
        raise NotImplementedError
    return base, parsed(width) if width else 0, width[:1] == "0"


def formatted(number: int, base: int, width: int, has_zeros: bool) -> str:
    digits = _digits(number, base, "")
    if not width:
        return digits
    return zfill(digits, width) if has_zeros else " " * (width - len(digits)) + digits


def str_(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "True" if value else "False"
    return _digits(value, 10, "")


def bin_(number: int) -> str:
    return _digits(number, 2, "0b")


def _digits(number: int, base: int, prefix: str) -> str:
    left = abs(operator.index(number))
    digits = [0] * (left.bit_length() // (base.bit_length() - 1) + 1)
    first = len(digits)
    while left or first == len(digits):
        first -= 1
        digits[first] = left % base + (48 if left % base < 10 else 87)
        left //= base
    plain = text(digits)[first:]
    return "-" + prefix + plain if number < 0 else prefix + plain if prefix else plain


def parsed(string: str, base: int = 10) -> int:
    """Plain digits after an optional minus. Any other spelling is left to the interpreter."""
    digits, number = string[string.startswith("-") :], 0
    if not digits or not 2 <= base <= 10:
        raise ValueError
    for code in codes(digits):
        if not 48 <= code < 48 + base:
            raise ValueError
        number = number * base + (code - 48)
    return -number if len(digits) < len(string) else number


def _ascii(string: str) -> Iterator[int]:
    for code in codes(string):
        if code > 127:
            raise NotImplementedError
        yield code


def upper(string: str) -> str:
    return text(code & ~32 if 97 <= code <= 122 else code for code in _ascii(string))


def lower(string: str) -> str:
    return text(code | 32 if 65 <= code <= 90 else code for code in _ascii(string))


def isalpha(string: str) -> bool:
    return bool(string) and all(97 <= code | 32 <= 122 for code in _ascii(string))


def isdigit(string: str) -> bool:
    return bool(string) and all(48 <= code <= 57 for code in _ascii(string))


def isalnum(string: str) -> bool:
    return bool(string) and all(isalpha(c) or isdigit(c) for c in string)


def isascii(string: str) -> bool:
    return all(code < 128 for code in codes(string))


def isidentifier(string: str) -> bool:
    is_word = all(ord(c) == 95 or isalnum(c) for c in string)
    return is_word and bool(string) and not isdigit(string[0])


def isprintable(string: str) -> bool:
    return all(32 <= code < 127 for code in _ascii(string))


def isspace(string: str) -> bool:
    return bool(string) and all(_is_among(c, None) for c in string)


def _has_between(string: str, first: int, last: int) -> bool:
    return any(first <= code <= last for code in _ascii(string))


def islower(string: str) -> bool:
    return not _has_between(string, 65, 90) and _has_between(string, 97, 122)


def isupper(string: str) -> bool:
    return not _has_between(string, 97, 122) and _has_between(string, 65, 90)


def istitle(string: str) -> bool:
    has_letters = is_in_word = False
    for code in _ascii(string):
        is_letter = 97 <= code | 32 <= 122
        if is_letter and is_in_word == (code < 97):
            return False
        has_letters, is_in_word = has_letters or is_letter, is_letter
    return has_letters


def replace(string: str, old: str, new: str, count: int = -1) -> str:
    if not old:
        raise NotImplementedError
    done = ""
    while count and (at := find(string, old)) >= 0:
        done, string, count = done + string[:at] + new, string[at + len(old) :], count - 1
    return done + string
