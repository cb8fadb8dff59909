"""Lets a model show its picture without depending on the code that draws it.

A subject's `__init__` names the painter of each model. That is imported when it is first needed,
because the SVG library is slow to load.
"""

import pkgutil

_painters: dict[type, str] = {}


def register(model: type, painter: str) -> None:
    """`painter` is written "module:function". The function takes a `model` and returns SVG."""
    _painters[model] = painter


def paint(model: object, *details: object) -> str:
    painter = next(_painters[cls] for cls in type(model).__mro__ if cls in _painters)
    return str(pkgutil.resolve_name(painter)(model, *details))
