"""An exception, in one line for the page."""

import traceback
from pathlib import Path

from tremaux.errors import TremauxError
from tremaux.support.origins import is_users


def described(error: BaseException) -> str:
    """With the last line of the user's own that it passed, if there is one."""
    if isinstance(error, TremauxError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = next((frame for frame in reversed(frames) if is_users(frame.filename)), frames[-1])
    where = f"{place.name} ({Path(place.filename).name}, line {place.lineno})"
    return f"{type(error).__name__} in {where}: {error}"
