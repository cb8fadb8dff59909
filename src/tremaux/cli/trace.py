"""`--trace`: each step and retreat of a search, drawn."""

import textwrap
from functools import partial
from typing import Any

from tremaux.cli.output import Output
from tremaux.problem import Problem, State, require
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.folds import Capture
from tremaux.search.tree.python import Walker
from tremaux.support.deadline import Deadline
from tremaux.support.inspection import is_svg


def trace(
    problem: Problem,
    limit: int | None,
    output: Output,
    deadline: Deadline,
    max_depth: int | None,
) -> int:
    """Follow the Python engine until it has met `limit` solutions; return how many it met."""
    require(problem, "is_solution")
    hooks = Hooks(problem, max_depth)
    walker = Walker(hooks, Subtrees(), hooks.roots.first)
    found = 0
    path: tuple[Any, ...] = ()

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

    def show(state: State, remark: str) -> None:
        nonlocal path
        retreat_to(max(walker.depth - 1, 0))
        path, drawn = walker.path(), problem.draw(state)
        tell("step" if path else "start", path, remark, repr(state) if is_svg(drawn) else drawn)

    def reject(state: State) -> Any:
        if verdict := problem.reject(state):
            show(state, ": rejected")
        return verdict

    def is_solution(state: State) -> Any:
        show(state, ": solution" if (verdict := problem.is_solution(state)) else "")
        return verdict

    def note(state: State) -> bool:
        nonlocal found
        if (found := found + 1) == 1:
            output.draw(partial(problem.draw_solution, Capture().entry(walker, state)))
        return found == limit

    walker.reject, walker.is_solution, walker.is_stepwise = reject, is_solution, True
    walker.found, walker.keep = lambda *_: True, note
    while found != limit and not walker.is_finished:
        walker.run_until(0.0)
        deadline.check()
    if found != limit:
        retreat_to(0)
    return found
