"""What a page asks: its position and what to do, as named strings."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tremaux.errors import InputError
from tremaux.problem import Problem
from tremaux.support.numbers import number
from tremaux.web.recording import Recording

Own = Problem | Recording | None
"""What the command line named."""
Answer = dict[str, Any]
"""`position` is for the page's address. `next`, if there is one, is what the page should `do` now
unless its user is quicker: slow work is cut up that way. Integers that may pass 2^53 are text."""


class FieldError(InputError):
    """The value of `field` cannot be used. The page says so beside the box that it came from."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@contextmanager
def reading(field: str) -> Iterator[None]:
    """Blame `field` for any `InputError`."""
    try:
        yield
    except InputError as error:
        raise FieldError(field, str(error)) from None


class Query:
    """Each reader raises `InputError` for a value that it cannot use."""

    def __init__(self, body: bytes, own: Own = None) -> None:
        try:
            fields = json.loads(body, parse_int=float)  # a long integer is slow to read
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or not all(isinstance(v, str) for v in fields.values()):
            raise InputError("a request is a JSON object whose values are strings")
        self._fields: dict[str, str] = fields
        self.own = None if isinstance(own, Recording) else own
        self.recording = own if isinstance(own, Recording) else None

    def text(self, name: str, default: str = "") -> str:
        return self._fields.get(name) or default

    def choice(self, name: str, options: Collection[str]) -> str:
        """The default is the first of `options`."""
        word = self.text(name, next(iter(options)))
        if word not in options:
            listed = ", ".join(filter(None, options))
            raise InputError(f"{name} must be one of {listed}, not {word[:40]!r}")
        return word

    def integer(self, name: str, default: int, least: int, most: int, label: str = "") -> int:
        """`label` is what the page calls it, if not `name`."""
        with suppress(ValueError):
            if least <= (value := number(self.text(name, str(default)))) <= most:
                return value
        raise FieldError(name, f"{label or name} must be a whole number from {least:,} to {most:,}")

    def words(self, name: str, most: int, separator: str = ".") -> list[str]:
        words = self.text(name).split(separator, most) if self.text(name) else []
        if len(words) > most:
            raise InputError(f"{name} may list at most {most:,}")
        return words

    def moved(self, name: str, last: int, label: str) -> int:
        """A place from 0 to `last`, after moving `by` so many."""
        place = self.integer(name, 0, 0, last, label) + self.integer("by", 0, -(2**64), 2**64)
        return min(max(place, 0), last)
