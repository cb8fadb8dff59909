"""Where the results of a run go."""

from collections.abc import Callable, Iterator
from typing import Any, Generic

from tremaux.running.job import Job, Result


class Total(Generic[Result]):
    """Combines results into `value`. The run ends early once `is_enough(value)`."""

    def __init__(
        self, job: Job[Any, Result], is_enough: Callable[[Result], bool] = lambda _: False
    ) -> None:
        self.job, self._is_enough = job, is_enough
        self.value = job.empty()
        self.nodes: Callable[[], int] = int
        """How much work the run has done."""
        self.identity: dict[str, Any] = {}
        """What a checkpoint must agree on, besides the job."""

    def add(self, result: Result) -> None:
        self.value = self.job.combine(self.value, result)

    def is_enough(self) -> bool:
        return self._is_enough(self.value)

    def comes_after(self, saved: Any) -> bool:
        """Whether this run is a later stage of the saved one, and so takes its file over."""
        return False

    def begin(self, saved: Any | None) -> None:
        """Start afresh, or from what `save` returned."""
        if saved is not None:
            self.value = self.job.result_from_json(saved["result"])
            self.job.hear(self.value)

    def save(self) -> Any:
        return {"result": self.job.result_to_json(self.value)}

    def attachment(self) -> Iterator[bytes] | None:
        """What is too large to be saved as JSON. `store.attached` reads it."""
        return None

    def describe(self) -> str:
        return self.job.describe(self.value)
