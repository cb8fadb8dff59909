"""Optional libraries."""

import importlib
from types import ModuleType

from tremaux.errors import InputError


def need(module: str, extra: str) -> ModuleType:
    """Import `module`, or say in one line which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs the `{extra}` extra, for {error.name}: "
            f"run `pip install '.[{extra}]'` in a clone of Tremaux"
        ) from None
