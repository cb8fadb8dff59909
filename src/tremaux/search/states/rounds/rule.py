"""What a question says about a round, and what the rounds have found."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from tremaux.problem import State
from tremaux.search.hooks import Hooks
from tremaux.support.plain import from_json, to_json

if TYPE_CHECKING:
    from tremaux.search.states.workspace import TableMemory, Workspace


@dataclass
class Findings:
    """What has come of the states that were explored. Two of these can be added up."""

    depth: int = 0
    sizes: list[int] = field(default_factory=list)
    """How many states were explored at `depth`, and at each depth after it."""
    counts: dict[Any, int] = field(default_factory=dict)
    """The solutions of each cost. A plain count has the one cost None."""
    label: list[int] | None = None
    """The first of the nearest solutions: see `shortest`."""
    trail: list[int] | None = None
    spellings: set[tuple[Any, Any]] = field(default_factory=set)
    """Each cost with its classes, which shows whether both 2 and 2.0 were met."""
    states: int = 0
    """The sum of all the sizes that were added, even those that are forgotten."""

    def size_at(self, depth: int) -> int:
        return self.sizes[depth - self.depth]

    def forget(self, depth: int) -> None:
        """Drop the sizes above a depth."""
        self.depth, self.sizes = depth, self.sizes[depth - self.depth :]

    def add(self, more: Findings) -> None:
        first = more.depth - self.depth
        known = self.sizes[first:] or [0]
        self.sizes[first:] = [known[0] + more.sizes[0], *(more.sizes[1:] or known[1:])]
        self.states += sum(more.sizes)
        for cost, count in more.counts.items():
            self.counts[cost] = self.counts.get(cost, 0) + count
        self.spellings |= more.spellings
        self.label = min(filter(None, (self.label, more.label)), default=None)
        self.trail = self.trail or more.trail

    def to_json(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in _UNSAVED}
        return {name: value if name == "sizes" else to_json(value) for name, value in kept.items()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Findings:
        return cls(**{name: from_json(value) for name, value in saved.items()})


_UNSAVED = "trail", "spellings"


class Rule(ABC):
    """Each state travels with a *note*, such as how many paths lead to it. A note is some words.

    The methods here run on the Python engine. `kernel` does the same in machine code.
    """

    question: ClassVar[str]
    kernel: ClassVar[Any]
    uses: ClassVar[tuple[str, ...]] = ()
    """The hooks that it calls if they are there, besides those that make the graph."""
    forgets: ClassVar[bool] = False
    """Whether states merge only within a layer, so that no earlier layer is needed."""
    root_note: ClassVar[Sequence[int]] = ()
    """If this is empty, the states have no notes."""
    can_be_ordered: ClassVar[bool] = False
    """Whether it has a quicker way for a single shard, in which states stay in the order found."""
    may_run_on: ClassVar[bool] = True
    """Whether the shards may go on to the next layer without a word to the coordinator."""
    keeps_notes: ClassVar[bool] = False
    """Whether a key may have several notes, which are needed for as long as it is."""
    payload: ClassVar[int] = 0
    """The bytes that it needs in each entry, after the cell."""
    findings: ClassVar[type[Findings]] = Findings

    def explore(
        self, hooks: Hooks, state: State, note: Any, findings: Findings
    ) -> Iterator[tuple[State, Any]]:
        """The children of `state` with their notes."""
        raise NotImplementedError

    def merged(self, old: tuple[State, Any], new: tuple[State, Any]) -> tuple[State, Any]:
        """Two states with one key, and their notes, as one."""
        return old

    def note_of(self, words: Sequence[int]) -> Any:
        return list(words)

    def words_of(self, note: Any) -> Sequence[int]:
        return note  # type: ignore[no-any-return]

    def end_round(self, findings: Any, depth: int) -> bool:
        """Returns whether the search is over."""
        return bool(findings.label or findings.trail)

    def terms(self, findings: Any) -> Any:
        """What every shard must know for this round."""
        return None

    def prepare(self, space: Workspace, terms: Any) -> None:  # noqa: B027 (optional)
        """Tell that to the kernel."""

    def collect(  # noqa: B027 (optional)
        self, hooks: Hooks, space: Workspace, table: TableMemory, findings: Findings
    ) -> None:
        """Take what the kernel has found."""

    @abstractmethod
    def answer(self, hooks: Hooks, findings: Findings, depth: int) -> Any:
        """As far as it is known once all layers above `depth` have been explored."""


def children(hooks: Hooks, state: State) -> Iterator[tuple[int, State, int]]:
    """The children that are not rejected, each after its index and before the number of choices."""
    choices = hooks.candidates(state)
    for index, choice in enumerate(choices):
        child = hooks.step(state, choice)
        if not (hooks.reject and hooks.reject(child)):
            yield index, child, len(choices)
