"""A state made of integers, taken apart into plain lists and put together again."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from tremaux.problem import State
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees, indices


def _is_sequence(part: Any) -> bool:
    return isinstance(part, tuple | list) or getattr(part, "ndim", 0) > 0


def _parts(state: State) -> Iterator[Any]:
    yield state
    if _is_sequence(state):
        for item in state:
            yield from _parts(item)


def taken_apart(state: State) -> tuple[list[int], list[int]]:
    """Its integers, and the length of each of its sequences, both in the order of its `repr`."""
    parts = list(_parts(state))
    numbers = [int(part) for part in parts if not _is_sequence(part)]
    return numbers, [len(part) for part in parts if _is_sequence(part)]


def put_together(root: State, numbers: Sequence[int], lengths: Sequence[int] | None) -> State:
    """The root tells the class of each part, and without `lengths` also its length."""
    left, sizes = iter(numbers), iter(lengths or taken_apart(root)[1])

    def like(model: Any) -> Any:
        if not _is_sequence(model):
            number = next(left)
            return bool(number) if type(model) is bool and number in (0, 1) else number
        last = len(model) - 1
        items = [like(model[min(i, last)] if last >= 0 else 0) for i in range(next(sizes))]
        if isinstance(model, tuple):
            return tuple.__new__(type(model), items)
        return items if isinstance(model, list) else sys.modules["numpy"].array(items, model.dtype)

    return like(root)


def lists_in(state: State) -> list[Any]:
    """Its lists, and the rows of its arrays."""
    return [x for x in _parts(state) if isinstance(x, list) or getattr(x, "ndim", 0) == 1]


def rows_as_subtrees(hooks: Hooks, level: dict[str, Any]) -> Iterator[Subtrees]:
    """For each state of a level, the task of trying `count` candidates, from the choice `first`."""
    root = hooks.root()
    for *numbers, first, count in zip(*level["state"], level["first"], level["count"], strict=True):
        state = put_together(root, numbers, level.get("lengths"))
        start = hooks.candidates(state).index(first)
        yield Subtrees(indices([start]), indices([start + count]), state, level["depth"])
