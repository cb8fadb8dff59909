"""One timeout for an answer that takes many steps, or several searches."""

import time
from typing import Self, TypeVar, cast

from tremaux.errors import InputError, Timeout

Keywords = TypeVar("Keywords")


class Deadline:
    """A time limit that several searches share.

    Each gets what is `left`. Inside a `with` block, their `Timeout` names the whole limit.

    >>> Deadline(0).check()
    Traceback (most recent call last):
    tremaux.errors.Timeout: the search was stopped after its timeout of 0 s
    """

    def __init__(self, timeout: float | None) -> None:
        if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
            raise InputError(f"timeout must be a number of seconds, 0 or more, not {timeout!r}")
        self._timeout, self._began = timeout, time.monotonic()

    def check(self) -> None:
        if self._timeout is not None and time.monotonic() - self._began >= self._timeout:
            raise Timeout.after(self._timeout)

    @property
    def left(self) -> float | None:
        """The seconds that remain, as the `timeout` of a question."""
        if self._timeout is None:
            return None
        return max(self._began + self._timeout - time.monotonic(), 0.0)

    def within(self, options: Keywords) -> Keywords:
        """The keywords of a question, with the time that is left."""
        return cast(Keywords, {**cast(dict[str, object], options), "timeout": self.left})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Timeout) and self._timeout is not None:
            error.args = Timeout.after(self._timeout).args
