"""A job whose work stays in its own memory, written as a generator of steps."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import Any, Final

from tremaux.running.job import Job, Slice

AT_REST: Final = "at rest"
Part = Callable[[float], object]
"""A part of a round. It is given its budget in seconds."""
Step = int | list[Part] | str
"""How many nodes were visited; or a round of parts, which may run at once and must all end before
the next step; or `AT_REST`, where a checkpoint may be written."""


class Stepwise(Job[Part | None, None]):
    """The task None takes steps. Its tasks cannot leave this process."""

    pauses = False
    """Whether a slice ends at `AT_REST`."""

    def __init__(self, steps: Iterator[Step]) -> None:
        self.steps = steps
        self._is_over = self._is_at_rest = False
        self._parts = 0

    def tasks(self) -> list[Part | None]:
        return [None]

    def next_round(self) -> list[Part | None]:
        self._parts = 0
        return [] if self._is_over else [None]

    def run(self, task: Part | None, budget: float) -> Slice[Part | None, None]:
        if task:
            task(budget)
            return Slice(None, [])
        deadline, nodes, self._is_at_rest = time.perf_counter() + budget, 0, False
        for step in self.steps:
            if isinstance(step, int):
                nodes += step
            elif isinstance(step, str):
                self._is_at_rest = self.pauses
            elif len(step) == 1:
                step[0](max(deadline - time.perf_counter(), budget / 4))
            else:
                self._parts = len(step)
                return Slice(None, [*step], nodes)
            # After a part, the step that takes its result must come before any pause.
            if self._is_at_rest or (not isinstance(step, list) and time.perf_counter() >= deadline):
                return Slice(None, [None], nodes)
        self._is_over = True
        return Slice(None, [], nodes)

    @property
    def can_be_saved(self) -> bool:
        return self._is_at_rest

    def empty(self) -> None:
        return None

    def combine(self, earlier: None, later: None) -> None:
        return None

    @property
    def releases_gil(self) -> bool:
        return self._parts > 1

    @property
    def wants_processes(self) -> bool:
        return False

    def task_to_json(self, task: Part | None) -> Any:
        return None

    def close(self) -> None:
        if isinstance(self.steps, Generator):
            self.steps.close()
