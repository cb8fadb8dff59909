"""`--sweep`: ask one counting question at size after size, and print each answer as it comes.

With `--checkpoint FILE`, the answers so far are kept in FILE. The size under way has an ordinary
checkpoint of its own beside it, which is deleted once its answer is safe.
"""

import copy
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import click

from tremaux.cli.output import Output
from tremaux.cli.refusals import refuse
from tremaux.cli.search import Search
from tremaux.cli.status import note
from tremaux.errors import InputError
from tremaux.running.progress import duration
from tremaux.support.store import Store

KIND, FORMAT = "sweep", 1
QUESTIONS = ("count", "tally", "profile", "layers")
TRUSTED_SECONDS = 0.1  # a shorter time is mostly noise

Rows = list[dict[str, Any]]
"""The answer for one size, as `--json` would print it."""
Answer = Callable[[int, Search], None]
"""What the command would do for one size."""


@dataclass(frozen=True)
class Sweep:
    name: str
    sizes: range

    @classmethod
    def parse(cls, text: str) -> "Sweep":
        """
        >>> Sweep.parse("width=2..10:2"), Sweep.parse("1..30")
        (Sweep(name='width', sizes=range(2, 11, 2)), Sweep(name='n', sizes=range(1, 31)))
        """
        number = "[0-9]{1,18}"
        match = re.fullmatch(rf"(?:(\w+)=)?(-?{number})\.\.(-?{number})(?::({number}))?", text)
        if not match or not (match[1] or "n").isidentifier():
            raise click.BadParameter(
                f"{text!r} is no range. Write n=1..30, or n=2..30:2 for every second size"
            )
        first, last, step = int(match[2]), int(match[3]), int(match[4] or 1)
        if first > last or step == 0:
            raise click.BadParameter(f"{text!r} must rise from its first size to its last")
        return cls(match[1] or "n", range(first, last + 1, step))

    def run(self, search: Search, answer: Answer, subject: list[Any]) -> None:
        """Print the answer for each size. `subject` is JSON that tells this sweep from others."""
        question = search.question or "count"
        refuse([] if question in QUESTIONS else [f"--{question}"], "--sweep", "it is no count")
        refuse(["--trace"] if search.trace else [], "--sweep", "a count is not traced")
        refuse(["--picture"] if search.output.picture else [], "--sweep", "it has no picture")
        identity = {"question": [question, search.limit], "name": self.name, "problem": subject}
        asker = _Asker(search, question, answer, identity)
        with asker.store.locked() if asker.store else nullcontext():
            asker.resume()
            for at, size in enumerate(self.sizes):
                if (rows := asker.saved.answers.get(str(size))) is None:
                    self._predict(at, asker.saved)
                    rows = asker.find(size)
                for row in rows:
                    cells = (json.dumps(v, separators=(",", ":")) for v in (size, *row.values()))
                    search.output.show(" ".join(cells), {"size": size, **row})
            search.output.lines([])

    def _predict(self, at: int, saved: "_Saved") -> None:
        before = [str(size) for size in self.sizes[max(at - 3, 0) : at]]
        if before:
            seconds = predicted([saved.seconds.get(size, 0.0) for size in before])
            spent = saved.seconds.get(str(self.sizes[at]))
            so_far = f", of which {duration(spent)} is spent" if spent else ""
            note(f"{self.name}={self.sizes[at]} should take about {duration(seconds)}{so_far}")


def predicted(seconds: list[float]) -> float:
    """The time of the next size, from those of the sizes before it.

    Odd and even sizes often grow by different factors. So the next factor is taken to be the one
    before the last, if that was timed well enough.

    >>> predicted([0.001, 1, 5]), predicted([1, 2, 20]), predicted([1, 4])
    (25.0, 40.0, 16.0)
    """
    is_paired = len(seconds) >= 3 and seconds[-3] >= TRUSTED_SECONDS
    earlier, later = seconds[-3:-1] if is_paired else (seconds[:1] + seconds)[-2:]
    return seconds[-1] * max(later / max(earlier, TRUSTED_SECONDS / 10), 1.0)


sweep_flag = click.option(
    "--sweep",
    callback=lambda _, __, text: None if text is None else Sweep.parse(text),
    metavar="n=A..B",
    help="Count at each size from A to B, and print a line for each.",
)


@dataclass
class _Saved:
    """What the checkpoint holds. JSON's keys are strings, so the sizes are too."""

    identity: dict[str, Any]
    answers: dict[str, Rows] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    proof: tuple[int, str] | None = None
    """A finished size, and its own checkpoint, with a character for each byte."""


@dataclass
class _Collected(Output):
    """Takes the place of the output, to keep one size's answer."""

    rows: Rows = field(default_factory=list)

    def lines(self, lines: Iterable[str]) -> int:
        self.rows += (more := list(map(json.loads, lines)))
        return len(more)


class _Asker:
    """Finds the answer for a size, and keeps it."""

    def __init__(
        self, search: Search, question: str, answer: Answer, identity: dict[str, Any]
    ) -> None:
        self.store = Store(search.checkpoint, KIND, FORMAT) if search.checkpoint else None
        self.search, self.answer = copy.copy(search), answer  # one copy, for one cluster client
        self.search.question = question
        self.saved = _Saved(json.loads(json.dumps(identity)))

    def resume(self) -> None:
        """Take over the saved answers, unless they belong to something else."""
        if not self.store or (content := self.store.load()) is None:
            return
        try:
            saved = _Saved(**{name: content[name] for name in vars(self.saved)})
            changed = [key for key, v in self.saved.identity.items() if saved.identity[key] != v]
        except (KeyError, TypeError) as error:
            raise InputError(f"{self.store.path} is damaged: {error!r}") from None
        if changed:
            raise InputError(
                f"{self.store.path} is the checkpoint of a sweep with another {changed[0]}. It is "
                "left as it is: name another file, or delete it to start anew"
            )
        self.saved = saved
        if saved.proof:
            self._confirm(*saved.proof)

    def _confirm(self, size: int, text: str) -> None:
        """Resume a finished size. That takes no time, and is refused if the problem has changed."""
        assert self.store
        file = self._file(size)
        file.write_bytes(text.encode("latin-1"))
        try:
            self._ask(size, file)
        except InputError as error:
            raise InputError(str(error).replace(str(file), str(self.store.path))) from None
        finally:
            _delete(file)

    def find(self, size: int) -> Rows:
        self.search.deadline.check()
        file = self._file(size) if self.store else None
        self._save()
        try:
            with self._timing(size):
                rows = self.saved.answers[str(size)] = self._ask(size, file)
            if file and file.exists():
                self.saved.proof = size, file.read_bytes().decode("latin-1")
        finally:
            self._save()
        if file:
            _delete(file)
        return rows

    def _ask(self, size: int, file: Path | None) -> Rows:
        self.search.checkpoint = file
        self.search.output = collected = _Collected(json=True)
        self.answer(size, self.search)
        return collected.rows

    @contextmanager
    def _timing(self, size: int) -> Iterator[None]:
        began = time.monotonic() - self.saved.seconds.get(str(size), 0.0)
        try:
            yield
        finally:
            self.saved.seconds[str(size)] = time.monotonic() - began

    def _file(self, size: int) -> Path:
        assert self.store
        return Path(f"{self.store.path}.size{size}")

    def _save(self) -> None:
        if self.store:
            saved = self.saved
            summary = {
                "question": self.search.question,
                "sizes done": " ".join(saved.answers) or "none",
                "time spent": duration(sum(saved.seconds.values())),
            }
            self.store.save({**asdict(saved), "summary": summary})


def _delete(file: Path) -> None:
    file.unlink(missing_ok=True)
    Path(f"{file}.lock").unlink(missing_ok=True)
