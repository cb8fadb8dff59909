"""The contract between work and whatever runs it."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from tremaux.errors import InputError
from tremaux.support.plain import from_json, to_json

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass
class Slice(Generic[Task, Result]):
    """What came of running one task for a while."""

    result: Result
    rest: list[Task]
    """The tasks left over, in order."""
    nodes: int = 0
    """How much work was done, for progress."""
    error: Exception | None = None
    """What stopped the work after `result` was found."""
    example: Any = None
    """Plain data about a part of `result`, for `Job.remember`."""


class Unsaved(Exception):
    """A job could not be saved just now. The checkpoint stays as it was, and the run goes on."""


class Job(ABC, Generic[Task, Result]):
    """Work that can be cut into tasks, each of which can be run for a bounded time.

    Tasks and results are plain data, and `run` never changes its task: running one again, or
    somewhere else, is always safe. `tremaux.running` gives every job its workers, Ctrl-C,
    timeout and progress.
    """

    ordered = False
    """Whether results must be combined in the order of their tasks."""

    least_seconds = 0.0
    """How long it is known to take, so that its slices need not start short."""

    @abstractmethod
    def tasks(self) -> list[Task]:
        """The whole work."""

    @abstractmethod
    def run(self, task: Task, budget: float) -> Slice[Task, Result]:
        """Work on `task` for about `budget` seconds. Several threads may call this at once."""

    @abstractmethod
    def empty(self) -> Result:
        """The result of no work."""

    @abstractmethod
    def combine(self, earlier: Result, later: Result) -> Result:
        """The result of two pieces of work together. It may reuse `earlier`."""

    def next_round(self) -> list[Task]:
        """More tasks, which had to wait until all earlier ones were done."""
        return []

    def status(self, tasks: Iterable[Task]) -> dict[str, Any]:
        """More fields for `Progress`. `tasks` are those that are left."""
        return {}

    def split(self, task: Task) -> list[Task]:
        """`task` as smaller tasks, in order, or alone if it cannot be cut."""
        return [task]

    @property
    def releases_gil(self) -> bool:
        """Whether threads would speed up `run` at this moment."""
        return True

    @property
    def wants_processes(self) -> bool:
        """Whether only processes will ever speed it up."""
        return not self.releases_gil

    def hurry(self) -> None:
        """End the slices that threads are running soon, if that is easy. Another thread asks."""

    def size(self) -> float | None:
        """About how many nodes the whole job has. Asked once, when a run turns out to be long."""
        return None

    def close(self) -> None:
        """Release what the job holds. Called once the run ends, however it ends."""

    # For work that leaves its process, to a cluster or into a checkpoint. A job is sent by pickle.

    @property
    def identity(self) -> dict[str, Any]:
        """Plain data that tells this job from any other, under names that a message can use."""
        raise InputError("this search cannot be saved in a checkpoint")

    @property
    def format_1_identities(self) -> list[dict[str, Any]]:
        """What a checkpoint of format 1 may have in the place of `identity`."""
        return [self.identity]

    @property
    def can_be_saved(self) -> bool:
        """A job that keeps some of its work in memory can be saved only at times."""
        return True

    @property
    def comes_to_rest(self) -> bool:
        """If it cannot be saved now: whether a few more slices would change that."""
        return False

    def witness(self) -> Any:
        """A little of the work with its results, as JSON, to notice what `identity` cannot."""
        return None

    def confirms(self, witness: Any) -> bool:
        """Whether that work still has those results."""
        return True

    def remember(self, example: Any) -> None:
        """Take a slice's `example` into the witness."""

    def sealed(self, task: Task) -> Task:
        """`task`, with whatever shows that it means the same in another process.

        It raises if the task has that already, and means something else here.
        """
        return task

    def news(self) -> Result:
        """What every worker should know of the results so far, such as a cost to beat."""
        return self.empty()

    def hear(self, result: Result) -> None:
        """Take note of a result that came from elsewhere."""

    def task_to_json(self, task: Task) -> Any:
        return to_json(task)

    def task_from_json(self, data: Any) -> Task:
        return cast(Task, from_json(data))

    def result_to_json(self, result: Result) -> Any:
        return to_json(result)

    def result_from_json(self, data: Any) -> Result:
        return cast(Result, from_json(data))

    def describe(self, result: Result) -> str:
        """`result` in a few words, for `tremaux status`."""
        return f"{result:,}" if isinstance(result, int) else reprlib.repr(result)
