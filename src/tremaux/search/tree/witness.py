"""A few small searches with their results, which a checkpoint runs again before it resumes.

`identity` knows the code and the data that hooks name. A witness notices what it cannot: a file, a
cache, or anything else that has changed what the hooks answer.
"""

import math
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tremaux.problem import Path, State
from tremaux.search.hooks import Hooks
from tremaux.search.identity import digest_of_value
from tremaux.search.tasks import Subtrees
from tremaux.search.tree.python import Walker

PROBES, EXAMPLES = 8, 8
NODES, SECONDS = 200, 0.005  # of each, beyond its way
WIDEST = 10_000  # candidates of a range that are looked at
LONGEST = 5_000  # choices of a solution that are followed


def digests_of_path(path: Path) -> list[int]:
    return [digest_of_value(choice) for choice in path[:LONGEST]]


class Witness:
    """Some walks follow a solution that the search has met, and others a seeded random way."""

    def __init__(self, hooks: Hooks, measures: Sequence[str]) -> None:
        self.hooks, self.measures = hooks, [hook for hook in measures if hook in hooks.defined]
        self._walks: list[dict[str, Any]] = []
        self._ways: list[list[int]] = [] if hooks.is_trusted else [[]] * PROBES

    def add(self, way: list[int]) -> None:
        if len(self._ways) < PROBES + EXAMPLES:
            self._ways.append(way)

    def to_json(self) -> list[dict[str, Any]]:
        for seed in range(len(self._walks), len(self._ways)):
            way = self._ways[seed]
            nodes, digest = self._walked(seed, way, len(way) + NODES, SECONDS)
            self._walks.append({"way": way, "nodes": nodes, "digest": digest})
        return self._walks

    def confirms(self, walks: list[dict[str, Any]]) -> bool:
        self._walks, self._ways = walks, [walk["way"] for walk in walks] or self._ways
        return all(
            self._walked(seed, walk["way"], walk["nodes"], math.inf)[1] == walk["digest"]
            for seed, walk in enumerate(walks)
        )

    def _walked(self, seed: int, way: list[int], most: int, seconds: float) -> tuple[int, int]:
        """How many nodes it visited, and a digest of all that the hooks answered."""
        hooks, walker, digest = self.hooks, Walker(self.hooks, Subtrees()), seed

        def note(value: Any) -> None:
            nonlocal digest
            digest = zlib.crc32(f"{walker.depth} {digest_of_value(value)}".encode(), digest)

        def measure(state: State, is_solution: bool) -> None:
            for hook in self.measures:
                if is_solution != (hook == "bound"):
                    note(getattr(hooks.problem, hook)(state))

        def expand(state: State, depth: int) -> list[Any]:
            """Told apart by their digests, since the order of a set may differ next time."""
            measure(state, is_solution=False)
            choices = hooks.candidates(state)
            by_digest = {digest_of_value(choice): choice for choice in _some(choices)}
            order = sorted(by_digest)
            note((len(choices), order))
            wanted = way[depth] if depth < len(way) else None
            first = order.index(wanted) if wanted in by_digest else digest % (len(order) or 1)
            return [by_digest[key] for key in order[first:] + order[:first]]

        def found(state: State, _: int) -> None:
            note(state)
            measure(state, is_solution=True)

        walker.expand, walker.found, walker.is_stepwise = expand, found, True
        steps, deadline = 0, time.thread_time() + seconds
        with hooks.lock:
            try:
                while steps < most and not walker.is_finished:
                    steps += 1
                    walker.run_until(0.0)
                    if steps > len(way) + 1 and time.thread_time() > deadline:
                        break
                note(walker.stack[-1][0] if walker.stack else None)
            except Exception as error:  # the search itself may never come this way
                note(type(error).__name__)
            with suppress(Exception):
                walker.unwind()
        return steps, digest


def _some(choices: Sequence[Any]) -> Sequence[Any]:
    """A range may be vast, and has a fixed order. Anything else has been listed whole already."""
    return choices[:WIDEST] if isinstance(choices, range) else choices
