"""Save a run, and resume it. docs/checkpoints.md describes the format."""

import json
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from tremaux.errors import InputError
from tremaux.running.agenda import Entry
from tremaux.running.job import Job, Slice, Unsaved
from tremaux.running.progress import Meter, duration
from tremaux.running.totals import Total
from tremaux.support.plain import to_json
from tremaux.support.store import Store

KIND, FORMAT = "search", 3
FORMAT_WITHOUT_ATTACHMENT = 2
SAVE_EVERY = 2.0

_CHANGES = {
    "problem": "another problem",
    "parameters": "this problem with other parameters",
    "hooks": "this problem before its hooks were edited",
    "question": "another question",
    "witness": "this problem before something that its hooks read, such as a file, was changed",
}


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str], total: Total[Any], meter: Meter) -> None:
        self.store, self.total, self.meter = Store(path, KIND, FORMAT), total, meter
        self.job: Job[Any, Any] = total.job
        self.identity = self._as_saved(self.job.identity)
        self.stop_signal: int | None = None
        self._due = self._earlier_seconds = 0.0

    def _as_saved(self, identity: dict[str, Any]) -> dict[str, Any]:
        both = {**identity, **self.total.identity}
        saved: dict[str, Any] = json.loads(json.dumps({k: to_json(v) for k, v in both.items()}))
        return saved

    def load(self) -> list[Entry[Any, Any]] | None:
        """What is left to do, or None for a new run. A file that does not fit is refused."""
        content = self.store.load()
        if content is None or self.total.comes_after(content.get("total")):
            self.total.begin(None)
            return None
        try:
            self._check_identity(content)
            entries = [self._entry(data) for data in content["agenda"]]
            self.meter.nodes = self.meter.resumed_nodes = int(content["nodes"])
            self.meter.total, self._earlier_seconds = content["size"], float(content["seconds"])
            self.total.begin(content["total"])
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, IndexError, OverflowError) as error:
            raise InputError(f"{self.store.path} is damaged: {error!r}") from None
        return entries

    def _check_identity(self, content: dict[str, Any]) -> None:
        saved: dict[str, Any] = content["identity"]
        known: list[dict[str, Any]] = [self.identity]
        if "witness" not in content:
            known = [self._as_saved(identity) for identity in self.job.format_1_identities]
        identity = saved if saved in known else known[0]
        for key in [*identity, *saved]:
            theirs, ours = saved.get(key), identity.get(key)
            if theirs != ours:
                values = "" if key in ("parameters", "hooks") else f" ({theirs}, not {ours})"
                raise self._refusal(_CHANGES.get(key, f"another {key}") + values)
        if "witness" in content and not self.job.confirms(content["witness"]):
            raise self._refusal(_CHANGES["witness"])

    def _refusal(self, owner: str) -> InputError:
        return InputError(
            f"{self.store.path} is the checkpoint of {owner}. It is left as it is: name another "
            "file, or delete it to start anew"
        )

    def _entry(self, data: dict[str, Any]) -> Entry[Any, Any]:
        if "task" in data:
            return Entry(self.job.task_from_json(data["task"]))
        return Entry(None, outcome=Slice(self.job.result_from_json(data["result"]), []))

    def _entry_to_json(self, entry: Entry[Any, Any]) -> dict[str, Any]:
        if entry.outcome is None or entry.outcome.error:
            return {"task": self.job.task_to_json(entry.task)}
        return {"result": self.job.result_to_json(entry.outcome.result)}

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, entries: Iterable[Entry[Any, Any]]) -> None:
        began = time.monotonic()
        agenda = [self._entry_to_json(entry) for entry in entries]
        progress = self.meter.now()
        seconds, left = self._earlier_seconds + progress.seconds, progress.seconds_left
        summary: dict[str, Any] = {
            **{key: self.identity[key] for key in ("problem", "question") if key in self.identity},
            "state": "unfinished" if agenda else "finished",
            "found": self.total.describe(),
            "nodes": progress.nodes,
            "time spent": duration(seconds),
        }
        if agenda:
            summary["time left"] = "not known yet" if left is None else f"about {duration(left)}"
        content = {
            "identity": self.identity,
            "witness": self.job.witness(),
            "summary": summary,
            "total": self.total.save(),
            "agenda": agenda,
            "nodes": progress.nodes,
            "size": self.meter.total,
            "seconds": seconds,
        }
        attachment = self.total.attachment()
        with suppress(Unsaved):
            self.store.save(
                content, attachment, FORMAT if attachment else FORMAT_WITHOUT_ATTACHMENT
            )
        # A very large agenda is saved less often, so that saving stays a small part of the run.
        self._due = time.monotonic() + max(SAVE_EVERY, 5 * (time.monotonic() - began))

    @contextmanager
    def holding_signals(self) -> Iterator[None]:
        """Put off Ctrl-C and SIGTERM until the run has been saved. A second one is not put off."""
        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        before = {n: h for n in numbers if (h := signal.getsignal(n)) not in (None, signal.SIG_IGN)}

        def restore() -> None:
            for number, handler in before.items():
                signal.signal(number, handler)

        def hold(number: int, _: object) -> None:
            self.stop_signal = number
            restore()

        for number in before:
            signal.signal(number, hold)
        try:
            yield
        finally:
            restore()

    def pass_on_signal(self) -> None:
        if number := self.stop_signal:
            self.stop_signal = None
            signal.raise_signal(number)
