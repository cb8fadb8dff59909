"""Run a call by CPython and by compiled code, and show all that either leaves behind."""

import contextlib
import io
import types
from collections import deque

from tremaux.functions import depth
from tremaux.functions.compiled.programs import Failure, programs_of
from tremaux.functions.history import History
from tremaux.functions.world import Snapshot, World
from tremaux.support.inspection import parts


def shown(value, numbers):
    """`value` with its classes, its order, and a number for each object that has an identity."""
    cls = type(value)
    if isinstance(value, dict):
        held = [shown(pair, numbers) for pair in value.items()]
    elif isinstance(value, list | tuple | deque | set | frozenset):
        held = [shown(item, numbers) for item in value]
    elif hasattr(value, "cache_info"):
        return value.cache_info()
    elif isinstance(value, types.FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [shown(x, numbers) for x in (*cells, value.__defaults__) if not callable(x)]
    elif cls.__module__ == "__main__" and hasattr(value, "__dict__") and not callable(value):
        held = [
            (name, shown(item, numbers)) for name, item in vars(value).items() if name[0] != "_"
        ]
    else:
        return "code" if callable(value) or cls is types.ModuleType else repr(value)
    is_fixed = isinstance(value, tuple | frozenset)
    return cls.__name__, is_fixed or numbers.setdefault(id(value), len(numbers)), held


def observed(names, call):
    """What `call(f, args)` gives, prints and leaves in `names`. Old objects keep their numbers."""
    numbers = {}

    def everything():
        return [(n, shown(v, numbers)) for n, v in sorted(names.items()) if n[0] != "_"]

    kept = [names.copy(), everything(), _all_parts(list(names.values()))]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            result = call(names["f"], tuple(names.get("args", ())))
        except Failure:
            raise
        except Exception as error:
            result = type(error).__name__, str(error)
    seen = shown(result, numbers), printed.getvalue(), everything()
    del kept
    return seen


def _all_parts(values):
    """Held on to, so that no new object can take the `id` of an old one."""
    return list(parts([v for v in values if not callable(v) and type(v) is not types.ModuleType]))


def interpreted(function, args):
    return function(*args)


def compiled(function, args):
    """Raises `Failure` if only the interpreter can."""
    world = World(function, args, {})
    return programs_of(History.of(function)).run(world, depth.MAX_DEPTH, lambda: True).deliver()


def raced(function, args):
    """As if the interpreter had all but finished when the rival did."""
    snapshot = Snapshot(World(function, args, {}), 10)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(Exception):
        function(*args)
    return programs_of(History.of(function)).run(snapshot, depth.MAX_DEPTH, lambda: True).deliver()
