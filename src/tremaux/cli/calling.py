"""`tremaux run FILE.py:FUNCTION`: call a plain function, and show what it returns."""

import inspect
import itertools
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

from tremaux.cli.search import Search
from tremaux.functions import jit, tracing
from tremaux.functions.variables import Variable, unwrapped
from tremaux.functions.world import nested_code
from tremaux.problem import Problem


def is_plain_function(target: Any) -> bool:
    """Whether `target` seems to work out an answer, and not to make a problem."""
    function = inspect.unwrap(target) if callable(target) else None
    if not inspect.isfunction(function):
        return False
    names = {name for code in nested_code(function.__code__) for name in code.co_names}
    named = [Variable.of(function, name).get() for name in names]
    classes = (value if isinstance(value, type) else type(value) for value in named)
    return "Problem" not in names and not any(issubclass(cls, Problem) for cls in classes)


def call(function: Any, arguments: inspect.BoundArguments, search: Search) -> Problem | None:
    """Returns the result only if that is a problem after all."""
    output, tree = search.output, tracing.CallTree()
    limits: Any = {"timeout": search.timeout, "max_depth": search.max_depth}
    limits["checkpoint"] = search.checkpoint
    fast = jit(workers=search.workers, **limits)(unwrapped(function))

    def tell(event: tracing.Event) -> None:
        tree.add(event)
        if search.trace:
            output.show(str(event), asdict(event))

    with tracing.traced(tell) if search.trace or output.picture else nullcontext():
        result = fast(*arguments.args, **arguments.kwargs)
        if isinstance(result, Problem):
            return result
        is_stream = inspect.isgenerator(result)
        for value in itertools.islice(result, search.limit) if is_stream else [result]:
            search.deadline.check()
            if output.json or value is not None or is_stream:
                output.show(str(value), {"result": value})
    if output.picture:
        from tremaux.functions import picture

        output.draw(lambda: picture.draw(tree))
    return None
