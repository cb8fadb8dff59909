"""A walk's tasks as JSON. docs/checkpoints.md describes the format."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tremaux.engines import integer_states
from tremaux.engines.engine import Task
from tremaux.engines.hooks import Hooks
from tremaux.engines.identity import digest_of_choices
from tremaux.engines.python import Walker
from tremaux.engines.tasks import Bundle, Subtrees, indices
from tremaux.errors import ProblemError

SEALED_LEVELS = 200


def _digests(task: Subtrees, hooks: Hooks, levels: int) -> tuple[int, ...]:
    top = replace(task, nexts=task.nexts[:levels], ends=task.ends[:levels])
    return tuple(digest_of_choices(frame.choices) for frame in Walker(hooks, top).replay())


def sealed(task: Task, hooks: Hooks) -> Task:
    """`task` with a digest of the candidates that its indices refer to."""
    if not isinstance(task, Subtrees) or task.digests or task.origin is not None:
        return task  # below an origin of integers, candidates are integers in a fixed order
    return replace(task, digests=_digests(task, hooks, SEALED_LEVELS))


def check_seal(task: Subtrees, hooks: Hooks) -> None:
    """Level by level, since below a mismatch even replaying may fail."""
    frames = Walker(hooks, task).replaying()
    for digest, frame in zip(task.digests[: len(task.nexts)], frames, strict=False):
        if digest != digest_of_choices(frame.choices):
            raise ProblemError(
                f"{hooks.name}.candidates gives its choices in another order in this process than "
                "in the one that began the work. A set of strings does that: return sorted(...)."
            )


def to_json(task: Any, hooks: Hooks) -> Any:
    if isinstance(task, Bundle):
        return {"all": [to_json(part, hooks) for part in task.tasks]}
    if not isinstance(task, Subtrees):
        return {"rows": task.columns()}
    data: dict[str, Any] = {"nexts": task.nexts.tolist(), "ends": task.ends.tolist()}
    if task.origin is not None:
        numbers, lengths = integer_states.taken_apart(task.origin)
        return {**data, "origin": numbers, "lengths": lengths, "depth": task.depth}
    return {**data, "digests": getattr(sealed(task, hooks), "digests", ())}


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
    yield Subtrees(*levels, origin, data.get("depth", 0), digests=tuple(data.get("digests", ())))
