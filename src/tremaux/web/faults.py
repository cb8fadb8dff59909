"""What can go wrong in a user's hook, and how to say it in one line."""

import traceback
from pathlib import Path

from tremaux.errors import TremauxError
from tremaux.support.origins import is_users


class Overdue(BaseException):
    """Raised in a hook that takes too long. The hook's `except Exception` lets it through."""


FAULTS = (Exception, SystemExit, Overdue)


def described(error: BaseException) -> str:
    """With the hook, and the last line of the user's own that the error passed."""
    if isinstance(error, TremauxError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_users(frame.filename)] or frames[-1:]
    hook, place = own[0], own[-1]
    where = f"{place.name} ({Path(place.filename).name}, line {place.lineno})"
    if hook.name != place.name:
        where += f", called from {hook.name}"
    if isinstance(error, Overdue):
        return f"Stopped in {where}: it did not return in time. Does it loop for ever?"
    return f"{type(error).__name__} in {where}: {error}".removesuffix(": ")
