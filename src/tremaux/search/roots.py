"""The root of a search: the one that `start` gave, and further ones for replays."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

from tremaux.problem import Problem, State
from tremaux.search.surroundings import Watch, parts_of, surroundings
from tremaux.support import inspection

MOST_FROZEN = 100_000


class Roots:
    """`first` is what `start` returned. `fresh()` gives a root that nothing else has touched.

    That calls `start` again, until `pin` has put a copy of the first one by.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        made = [problem.start()]
        self._is_private = inspection.is_private(made)
        self.first = made[0]
        self.fresh: Callable[[], State] = functools.partial(inspection.fresh_root, problem.start)
        self.spare: State = None
        self._twins: dict[int, object] = {}
        self._lent: list[object] = []
        self._kept: set[int] = set()
        self._watch = Watch(())
        self._frozen: dict[int, object] = {}
        """Parts of earlier solutions in which nothing can change. Later ones often share them."""

    @functools.cached_property
    def parts(self) -> list[object]:
        """What can change in the first root, as it was made."""
        return list(inspection.mutable_parts(self.first))

    @functools.cached_property
    def _around(self) -> dict[int, object]:
        named = (part for _, part in surroundings(self.problem))
        own = inspection.attributes(self.problem).values()
        return {id(_memory(part)): part for part in (*named, *own)}

    @property
    def is_borrowed(self) -> bool:
        """Whether `start` handed out a list or the like that is also on `self`, or in a global."""
        return not self._is_private and any(id(_memory(p)) in self._around for p in self.parts)

    @functools.cached_property
    def deepest_cut(self) -> int:
        """A state that is changed in place is compared at each level at which a task may be cut.

        This is how many levels that takes a tenth of a second for.
        """
        microseconds = sum(12 + operator.length_hint(part) / 10 for part in self.parts)
        return int(min(max(100_000 / (microseconds + 1), 32), 2_000))

    def pin(self) -> None:
        """An object on `self` that is known by its identity is not copied: it would be another."""
        unique = [part for part in self.parts if not inspection.compares_by_value(part)]
        self._lent = [part for part in unique if not self._is_private and id(part) in self._around]
        self._kept, self._watch = set(map(id, self._lent)), Watch(parts_of(self._lent))
        self.spare = inspection.copied(self.first, self._kept, self._twins, is_root=True)
        is_plain = not self.parts
        self.fresh = lambda: (
            self.spare if is_plain else inspection.copied(self.spare, self._kept, {}, is_root=True)
        )

    def overlaps(self, changed: set[int], read: Iterable[object]) -> bool:
        """Whether a change to those `id`s in the spare root should show in any of `read`."""
        if any(id(part) in changed for part in inspection.mutable_parts(self._lent)):
            return True
        twins = [(part, self._twins.get(id(part))) for part in self.parts]
        watched = {id(_memory(part)) for part, twin in twins if id(twin) in changed}
        return any(id(_memory(part)) in watched for part in inspection.mutable_parts(list(read)))

    def copy_of(self, state: State) -> State:
        """A state as it is now, for a `Solution` to keep."""
        parts = list(inspection.parts(state, self._frozen))
        changeable = [part for part in parts if not inspection.is_immutable(part)]
        if not changeable:
            if len(self._frozen) > MOST_FROZEN:
                self._frozen.clear()
            self._frozen.update((id(part), part) for part in parts)
            return state
        unique = {id(part) for part in changeable if not inspection.compares_by_value(part)}
        kept = unique & self._around.keys() if unique else unique
        return inspection.copied(
            state, kept - self._kept if kept and self._watch.change() else kept
        )


def _memory(part: Any) -> object:
    """What a change to `part` really changes: for a view of an array, the whole array."""
    return part.base if inspection.is_array(part) and part.base is not None else part
