"""`--trace`: each step and retreat of a search, drawn."""

import textwrap
from functools import partial
from typing import Any

from tremaux.cli.output import Output
from tremaux.deadline import Deadline
from tremaux.engines.hooks import Hooks
from tremaux.engines.python import Verdict, Walker
from tremaux.engines.tasks import Subtrees
from tremaux.problem import Problem, Solution, require
from tremaux.states import is_svg

_REMARKS = {Verdict.REJECTED: ": rejected", Verdict.SOLUTION: ": solution", Verdict.PARTIAL: ""}


def trace(
    problem: Problem,
    limit: int | None,
    output: Output,
    deadline: Deadline,
    max_depth: int | None,
) -> int:
    """Follow the Python engine until it has met `limit` solutions; return how many it met."""
    require(problem, "is_solution")
    walker = Walker(Hooks(problem, max_depth), Subtrees())
    found, path = 0, ()

    def tell(event: str, path: tuple[Any, ...], remark: str = "", drawn: str = "") -> None:
        heading = f"{event} {path[-1]!r}" if path else event
        text = textwrap.indent("\n".join(filter(None, [heading + remark, drawn])), "  " * len(path))
        record = {
            "event": event,
            "path": path,
            "verdict": remark[2:] or None,
            "state": drawn or None,
        }
        output.show(text, record)

    def retreat_to(depth: int) -> None:
        for length in range(len(path), depth, -1):
            tell("retreat", path[:length])

    for verdict in walker if limit != 0 else ():
        retreat_to(max(walker.depth - 1, 0))
        path, drawn = walker.path(), problem.draw(walker.state)
        tell(
            "step" if path else "start",
            path,
            _REMARKS[verdict],
            repr(walker.state) if is_svg(drawn) else drawn,
        )
        if verdict is Verdict.SOLUTION:
            found += 1
            if found == 1:
                output.draw(partial(problem.draw_solution, Solution(problem, path)))
            if found == limit:
                return found
        deadline.check()
    retreat_to(0)
    return found
