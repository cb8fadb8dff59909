"""Where code comes from."""

import functools
import linecache
import os
import sys
import sysconfig
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

PACKAGE = str(Path(__file__).parents[1])


def is_users(file: str) -> bool:
    """Whether `file` is neither Tremaux's, nor Python's, nor part of an installed package."""
    return not (is_own(file) or is_standard(file) or is_installed(file))


def is_own(file: str) -> bool:
    return file.startswith(PACKAGE + os.sep)


def is_standard(file: str) -> bool:
    """Whether `file` is part of Python's standard library."""
    return file.startswith((_standard_library(), "<frozen")) and not is_installed(file)


@functools.lru_cache(maxsize=4096)
def is_installed(file: str) -> bool:
    """Whether `file` lies in a folder into which an installer has put packages."""
    return any(map(_holds_packages, Path(file).parents))


@functools.cache
def _holds_packages(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages") and any(folder.glob("*.*-info"))


@functools.cache
def _standard_library() -> str:
    return sysconfig.get_path("stdlib") + os.sep


def file_of(thing: type | ModuleType) -> str | None:
    """Where a class or a module was written: "" in a notebook or the like, and None in C."""
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    if module is None or module.__name__ == "__main__":
        return ""
    spec = getattr(module, "__spec__", None)
    return getattr(module, "__file__", None) or ("" if spec is None else None)


def belongs_to_user(thing: type | ModuleType) -> bool:
    file = file_of(thing)
    return file is not None and is_users(file)


def is_generated(function: Any) -> bool:
    """Whether a dataclass or a named tuple made this method."""
    code = getattr(function, "__code__", None)
    if isinstance(code, CodeType) and is_standard(code.co_filename):  # as `__repr__` is wrapped
        function = getattr(function, "__wrapped__", function)
    function = getattr(function, "__func__", function)
    code = getattr(function, "__code__", None)
    return isinstance(code, CodeType) and (
        code.co_qualname.startswith("__create_fn__.")
        or function.__globals__.get("__name__", "").startswith("namedtuple_")
    )


def source_lines(code: CodeType, names: dict[str, Any] | None = None) -> list[str]:
    """The lines of the file, notebook cell, prompt or `python -c` program that `code` is from."""
    file = code.co_filename
    if lines := linecache.getlines(file, names):
        return lines
    if file == "<string>" and "-c" in sys.orig_argv[:-1]:
        return sys.orig_argv[sys.orig_argv.index("-c") + 1].splitlines(keepends=True)
    typed = getattr(linecache, "_getlines_from_code", None)  # at the prompt, from 3.13 on
    return list(typed(code)) if typed else []
