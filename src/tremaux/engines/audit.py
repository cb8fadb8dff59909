"""Whether a problem's states can be rebuilt by replaying `step`, which every task relies on."""

import copy
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice

from tremaux.engines.hooks import Hooks
from tremaux.engines.identity import digest_of_choices
from tremaux.engines.python import Walker
from tremaux.engines.tasks import Subtrees
from tremaux.errors import ProblemError
from tremaux.problem import Choice, State
from tremaux.states import is_handed_out_again

LEVELS = 8
SECONDS = 0.002
LONGEST = 1000  # candidates that are compared


def is_repeatable(hooks: Hooks) -> bool:
    """Follow the first choices for a few levels, as the search is about to.

    It is not if `candidates` shuffles, if `undo` reorders, or if the hooks keep their state on
    `self`. Raises `ProblemError` if `undo` plainly does not reverse `step`.
    """
    if type(hooks.problem).__module__.startswith("tremaux."):
        return True
    try:
        if hooks.undo:
            _require_own_root(hooks)
        with ExitStack() as undoing:
            return _descend(hooks, undoing)
    except ProblemError:
        raise
    except Exception:  # the search will meet it, in its turn
        return True


def _require_own_root(hooks: Hooks) -> None:
    """A root that `start` takes from `self` is copied. No hook may then read it through `self`."""
    if not is_handed_out_again(hooks.problem.start(), hooks.problem.start):
        return
    twins = [Hooks(copy.deepcopy(hooks.problem), hooks.max_depth, hooks.sorts_sets) for _ in "ab"]
    twins[0].root = twins[0].problem.start  # type: ignore[method-assign]
    walkers = [Walker(twin, Subtrees()) for twin in twins]
    deadline = time.thread_time() + 10 * SECONDS
    for verdicts in islice(zip(*walkers, strict=False), 500):
        shared, copied = (walker.frames[-1] for walker in walkers)
        if verdicts[0] is not verdicts[1] or _sorted(shared.choices) != _sorted(copied.choices):
            raise hooks.read_through_self()
        if not _same(shared.choices, copied.choices):
            return  # they are shuffled, and the two walks part here
        if time.thread_time() > deadline:
            return


def _descend(hooks: Hooks, undoing: ExitStack) -> bool:
    deadline, state, at_root = time.thread_time() + SECONDS, hooks.root(), None
    for _ in range(LEVELS):
        if hooks.reject and hooks.reject(state):
            break
        if hooks.is_solution(state) and not hooks.extend_solutions:
            break
        choices = hooks.candidates(state)
        if not _same(choices, hooks.candidates(state)):
            return False
        if not choices:
            break
        if hooks.undo and not _is_undone(hooks, state, choices):
            return False
        parent, state = state, hooks.step(state, choices[0])
        if hooks.undo:
            undoing.callback(hooks.undo, parent, choices[0])
            if not _same(at_root := at_root or choices, hooks.candidates(hooks.root())):
                return False
        if time.thread_time() > deadline:
            break
    return True


def _is_undone(hooks: Hooks, state: State, before: Sequence[Choice]) -> bool:
    assert hooks.undo
    hooks.step(state, before[0])
    hooks.undo(state, before[0])
    after = hooks.candidates(state)
    if _same(before, after):
        return True
    if len(before) == len(after) and (len(after) > LONGEST or _sorted(before) == _sorted(after)):
        return False
    raise hooks.not_undone(before, after)


def _same(a: Sequence[Choice], b: Sequence[Choice]) -> bool:
    is_plain = set(map(type, a[:LONGEST])) <= {int, str}
    return a == b if is_plain else len(a) == len(b) and digest_of_choices(a) == digest_of_choices(b)


def _sorted(choices: Sequence[Choice]) -> list[int]:
    return sorted(digest_of_choices([choice]) for choice in choices[:LONGEST])
