"""A walk's tasks as JSON. docs/checkpoints.md describes the format."""

import reprlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.identity import digest_of_choices, digest_of_value
from tremaux.search.tasks import Bundle, Subtrees, indices
from tremaux.search.tree import integer_states
from tremaux.search.tree.engine import Task

FIRST_CHOICES = 1000  # of a level, in its own digest. Any others go with the state


def sealed(task: Task, hooks: Hooks) -> Task:
    """`task` with digests of the candidates that its indices refer to, and of its whole state.

    Raises `Breach` if it has other digests already. They are checked level by level, since below
    a mismatch even replaying may fail.
    """
    if not isinstance(task, Subtrees) or task.origin is not None or not task.nexts:
        return task  # below an origin of integers, candidates are integers in a fixed order
    digests: list[int] = []
    others: list[Any] = []
    with hooks.lock:
        for frame in replay.frames(hooks, task):
            digests.append(digest_of_choices(frame.choices[:FIRST_CHOICES]))
            if task.digests[len(digests) - 1 : len(digests)] not in ((), (digests[-1],)):
                raise hooks.unrepeatable()
            others.append(frame.choices[FIRST_CHOICES:])
        whole = None if hooks.is_trusted else digest_of_value([frame.state, *filter(None, others)])
    if task.state_digest not in (None, whole):
        raise hooks.breach(
            f"the state {reprlib.repr(frame.state)} is not what the same choices gave in the "
            "process that began the work. Let it depend on them alone"
        )
    return replace(task, digests=tuple(digests), state_digest=whole)


def to_json(task: Any, hooks: Hooks) -> Any:
    if isinstance(task, Bundle):
        return {"all": [to_json(part, hooks) for part in task.tasks]}
    if not isinstance(task, Subtrees):
        return {"rows": task.columns()}
    data: dict[str, Any] = {"nexts": task.nexts.tolist(), "ends": task.ends.tolist()}
    if task.origin is not None:
        numbers, lengths = integer_states.taken_apart(task.origin)
        return {**data, "origin": numbers, "lengths": lengths, "depth": task.depth}
    seal: Any = sealed(task, hooks)
    return {**data, "digests": seal.digests, "state": seal.state_digest}


def from_json(data: Any, hooks: Hooks) -> Task:
    if "all" in data:
        return Bundle(tuple(part for each in data["all"] for part in _parts(each, hooks)))
    if "rows" in data:
        return Bundle(tuple(_parts(data, hooks)))
    return next(_parts(data, hooks))


def _parts(data: Any, hooks: Hooks) -> Iterator[Subtrees]:
    if "rows" in data:
        for level in data["rows"]:
            yield from integer_states.rows_as_subtrees(hooks, level)
        return
    origin = None
    if "origin" in data:
        origin = integer_states.put_together(hooks.root(), data["origin"], data.get("lengths"))
    levels = indices(data["nexts"]), indices(data["ends"])
    seal = {"digests": tuple(data.get("digests", ())), "state_digest": data.get("state")}
    yield Subtrees(*levels, origin, data.get("depth", 0), **seal)
