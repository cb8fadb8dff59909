"""Whether a call would be compiled, and which line stands in the way."""

import inspect
import re
from dataclasses import dataclass
from typing import Any

from tremaux import questions
from tremaux.compiler.refusal import Unsupported
from tremaux.functions import depth
from tremaux.functions.history import History
from tremaux.functions.variables import unwrapped
from tremaux.functions.world import World
from tremaux.problem import Problem
from tremaux.search.tree.explanation import Explanation

TRIAL_SECONDS = 0.25
_FOR_HOOKS = re.compile(r"; [^;]*(\b(hooks?|state|search)\b|__init__|`self`)[^;]*$")


@dataclass(frozen=True)
class CallExplanation(Explanation):
    def __str__(self) -> str:
        how = "in the interpreter" if self.engine == "python" else "as machine code"
        return f"This call runs {how}.\n{self.reason}".strip()


def explain(subject: Any, /, *args: Any, **keywords: Any) -> Explanation:
    """Which engine runs a problem, or a call of a function, and what keeps it from a faster one.

    It compiles either. For a problem, `keywords` are those of a question. A function is tried for
    a moment on a copy of its data, so nothing is changed or printed.

    >>> def halvings(n):
    ...     return 0 if n < 2 else 1 + halvings(n // 2)
    >>> print(explain(halvings, 1000))
    This call runs as machine code.
    It adds up its own calls, so a long one runs as a search.
    """
    if isinstance(subject, Problem | type) or not callable(subject):
        return questions.explain(subject, *args, **keywords)
    from tremaux.functions.compiled.programs import Failure, programs_of

    if inspect.ismethod(subject):
        subject, args = subject.__func__, (subject.__self__, *args)
    function = unwrapped(subject)
    world = World(function, args, keywords)
    try:
        programs = programs_of(History.of(function))
        programs.run(world, depth.MAX_DEPTH, lambda: True, TRIAL_SECONDS)
    except Failure as failure:
        cause = failure.args[0]
        code = getattr(inspect.unwrap(function), "__code__", None)
        where = code and f"{code.co_filename}:{code.co_firstlineno}"
        if isinstance(cause, Unsupported):
            where, cause = cause.where or where, _FOR_HOOKS.sub("", cause.reason)
        return CallExplanation("python", f"{where}: {cause}." if where else f"{cause}.")
    if programs.is_sum(world) and programs.suits_a_walk(world):
        return CallExplanation(
            "native", "It adds up its own calls, so a long one runs as a search."
        )
    return CallExplanation("native", "")
