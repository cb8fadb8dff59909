"""How cheap a solution in the unexplored part of a tree could be, as far as `bound` tells."""

from collections.abc import Iterator, Sequence
from typing import Any

from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.replay import Frame
from tremaux.search.tasks import Subtrees

MOST_LEVELS, MOST_CHILDREN = 2_000, 64  # that are looked at


def least_bound(hooks: Hooks, tasks: Sequence[Any]) -> Any:
    """None if it is not known. The hooks must be fit for a replay."""
    are_plain = all(isinstance(task, Subtrees) and task.nexts for task in tasks)
    if not are_plain or sum(task.height for task in tasks) > MOST_LEVELS:
        return None
    with hooks.lock:
        frames = (frame for task in tasks for frame in replay.frames(hooks, task))
        return min((bound for frame in frames for bound in _bounds(hooks, frame)), default=None)


def _bounds(hooks: Hooks, frame: Frame) -> Iterator[Any]:
    if frame.next == frame.end:
        return
    own = hooks.measure("bound", frame.state)
    if hooks.undo or frame.end - frame.next > MOST_CHILDREN:
        yield own
        return
    for choice in frame.choices[frame.next : frame.end]:
        child = hooks.step(frame.state, choice)
        if not (hooks.reject and hooks.reject(child)):
            yield own if hooks.is_solution(child) else max(own, hooks.measure("bound", child))
