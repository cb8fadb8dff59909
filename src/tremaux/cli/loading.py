"""The user's own code, named on the command line as FILE.py:NAME."""

import ast
import difflib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import click

from tremaux.cli.status import running_user_code
from tremaux.errors import InputError
from tremaux.problem import Problem, require

# As strings these would all be true.
_MISSPELT = {"true": True, "false": False, "none": None, "null": None}


def split(target: str) -> tuple[str, str | None]:
    r"""
    >>> split("a.py:Queens"), split(r"C:\a.py")
    (('a.py', 'Queens'), ('C:\\a.py', None))
    """
    file, _, name = target.rpartition(":")
    return (file, name) if file and name.isidentifier() else (target, None)


def load(target: str) -> Any:
    """The object that `FILE.py:NAME` names."""
    file, name = split(target)
    if name is None:
        raise InputError(f"{target!r} must be FILE.py:NAME, such as puzzle.py:Queens")
    return named(load_module(file), name)


def load_module(file: str) -> ModuleType:
    """Run a file as a module, beside its neighbours."""
    path = Path(file).resolve()
    if not path.is_file():
        raise InputError(f"{file}: no such file")
    try:
        # From the source and not from cached bytecode, which can miss an edit within a second.
        code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{file} is not valid Python: {error}") from None
    name = path.stem if path.stem not in sys.modules else f"_user_{path.stem}"
    spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, str(path)))
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    with _setting_up():
        exec(code, vars(module))
    return module


def named(module: ModuleType, name: str) -> Any:
    if not hasattr(module, name):
        defined = ", ".join(_own(module)) or "nothing"
        raise InputError(f"{_file_name(module)} has no {name}. It defines: {defined}")
    return getattr(module, name)


def load_problem(target: str, words: Sequence[str]) -> Problem:
    """`target` is a problem, or makes one from `words`: Python literals, or `name=literal`.

    A file with one class of problem needs no `:NAME`.
    """
    return make_problem(load_target(target, words), target, words)


def load_target(target: str, words: Sequence[str]) -> Any:
    _refuse_flags([target, *words])
    file, name = split(target)
    module = load_module(file)
    return named(module, name or _only_problem(module))


def make_problem(make: Any, target: str, words: Sequence[str]) -> Problem:
    if isinstance(make, Problem) and not words:
        require(make)
        return make
    if not callable(make):
        kind = "is a problem already, and takes no arguments"
        raise InputError(f"{target} {kind if isinstance(make, Problem) else 'is not a class'}")
    arguments = bound(make, words)
    with _setting_up():
        problem: Problem = make(*arguments.args, **arguments.kwargs)
    require(problem)
    return problem


@contextmanager
def _setting_up() -> Iterator[None]:
    """What the user's file prints is not the answer."""
    with running_user_code(), redirect_stdout(sys.stderr):
        yield


def _own(module: ModuleType) -> dict[str, Any]:
    names = vars(module).items()
    return {n: value for n, value in names if getattr(value, "__module__", "") == module.__name__}


def _file_name(module: ModuleType) -> str:
    return Path(module.__file__ or "").name


def _only_problem(module: ModuleType) -> str:
    names = [n for n, v in _own(module).items() if isinstance(v, type) and issubclass(v, Problem)]
    if len(names) == 1:
        return names[0]
    if not names:
        raise InputError(f"{_file_name(module)} defines no subclass of tremaux.Problem")
    raise InputError(f"add :CLASS after {_file_name(module)}, with one of {', '.join(names)}")


def _refuse_flags(words: Sequence[str]) -> None:
    """These commands let unknown options through, so that -3 is an argument."""
    for word in words:
        if word.startswith("--"):
            flags = [flag for p in click.get_current_context().command.params for flag in p.opts]
            similar = difflib.get_close_matches(word, flags, 1)
            raise click.NoSuchOption(word, possibilities=similar)


def bound(make: Any, words: Sequence[str]) -> inspect.BoundArguments:
    args, keywords = [], {}
    for word in words:
        name, equals, value = word.partition("=")
        if equals and name.isidentifier():
            keywords[name] = _literal(value)
        else:
            args.append(_literal(word))
    signature = inspect.signature(make)
    try:
        return signature.bind(*args, **keywords)
    except TypeError as error:
        raise InputError(f"{getattr(make, '__name__', '')}{signature}: {error}") from None


def _literal(word: str) -> Any:
    """The shell takes the quotes off a string, so what looks like nothing else is one."""
    try:
        return ast.literal_eval(word)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if word.lower() in _MISSPELT:
            raise InputError(f"for {word!r}, write {_MISSPELT[word.lower()]}") from None
        if re.fullmatch(r"(?:[^\W\d]|[./#])[^()\[\]{}]*", word):
            return word
        raise InputError(
            f"{word!r} is not a Python literal. Write numbers, lists and tuples as in Python, "
            "and quote such a string twice: \"'2 words'\""
        ) from None
