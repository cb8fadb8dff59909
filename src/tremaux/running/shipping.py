"""Send a job to a process that has none of the user's files."""

import io
import linecache
import marshal
import pickle
import sys
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from tremaux.running.job import Job, Slice
from tremaux.support.origins import is_users, source_lines


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps the source of the code that it sends, which a worker needs to compile it."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}
        self.classes: list[type] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type) and value not in self.classes:
            self.classes.append(value)
        if isinstance(value, CodeType):
            self.sources[value.co_filename] = source_lines(value)
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle would drop the file's name
        return super().reducer_override(value)


class Courier:
    """Carries tasks and results between the two copies of a job.

    The job's classes go by number. Sent by value again, they would overwrite the originals.
    """

    def __init__(self, classes: list[type]) -> None:
        self.classes = classes
        self._numbers = {id(cls): number for number, cls in enumerate(classes)}

    def dumps(self, message: Any) -> bytes:
        numbers = self._numbers

        class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, value: Any) -> int | None:
                return numbers.get(id(value))

        Pickler(file := io.BytesIO()).dump(message)
        return file.getvalue()

    def loads(self, message: bytes) -> Any:
        classes = self.classes

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, pid: int) -> type:
                return classes[pid]

        return Unpickler(io.BytesIO(message)).load()

    def run(self, job: Job[Any, Any], order: bytes) -> Slice[Any, Any]:
        """Carry out an order: a task, its budget and the news."""
        task, budget, news = self.loads(order)
        job.hear(news)
        outcome = job.run(task, budget)
        outcome.rest = [job.sealed(left) for left in outcome.rest]
        return outcome


def packed(job: Any) -> tuple[bytes, Courier]:
    """The user's own modules go by value, and installed ones by name."""
    already = cloudpickle.list_registry_pickle_by_value()
    own = [m for name, m in sys.modules.copy().items() if name not in already and _is_own(name, m)]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickler = _Pickler(file := io.BytesIO())
        pickler.dump(job)
        pickler.dump(classes := list(pickler.classes))
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
    return pickle.dumps((pickler.sources, file.getvalue())), Courier(classes)


def unpacked(parcel: bytes) -> tuple[Any, Courier]:
    sources, content = pickle.loads(parcel)
    for name, lines in sources.items():
        linecache.cache[name] = sum(map(len, lines)), None, lines, name
    unpickler = pickle.Unpickler(io.BytesIO(content))
    return unpickler.load(), Courier(unpickler.load())


def _is_own(name: str, module: Any) -> bool:
    if not isinstance(module, ModuleType) or vars(module).get("__name__") != name:
        return False
    file = vars(module).get("__file__")
    return isinstance(file, str) and is_users(file)
