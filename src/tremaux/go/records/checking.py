"""Check every game in some files and folders."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, TypedDict

from tremaux import textfile
from tremaux.errors import InputError
from tremaux.go.records.charsets import Notes
from tremaux.go.records.record import LARGEST_FILE, Record, games, read_sgf, text_of
from tremaux.go.records.replaying import Referee
from tremaux.go.rules import BLACK, WHITE, rule_set_named
from tremaux.running import Progress, Settings, stream
from tremaux.running.job import Job, Slice

SUFFIXES = (".sgf", ".sgfs", ".mgt")
NO_RECORDS = f"this folder has no {', '.join(SUFFIXES)} files"
FILES_IN_A_TASK = 500
TYPICAL_STEPS = 200

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Task = tuple[list[str], int, int]
"""Some files; and in the first of them, where to go on and how many games came before that."""


class Illegal(TypedDict):
    move: int
    reason: str
    colour: str
    point: str


class Report(TypedDict):
    """What `check` found in one game. If it has an `error`, the game or its file is unreadable."""

    file: str
    game: int
    """Its number in the file, from 1."""
    black: str | None
    white: str | None
    size: int | tuple[int, int] | None
    komi: float | None
    moves: int | None
    captures: dict[str, int] | None
    """The stones captured by "black" and by "white"."""
    illegal: Illegal | None
    notes: list[str]
    error: str | None


def check(
    paths: Paths,
    rules: str | None = None,
    *,
    workers: int | None = None,
    timeout: float | None = None,
    progress: bool | Callable[[Progress], object] = False,
) -> Iterator[Report]:
    """Replay every game, lazily and in order, under its own rules or the named ones. O(bytes)."""
    job, settings = CheckJob(paths, rules), Settings(workers, timeout, progress)
    return _flattened(stream(job, settings))


def _flattened(batches: Generator[list[Report], None, None]) -> Iterator[Report]:
    with closing(batches):
        for batch in batches:
            yield from batch


def sgf_files(paths: Paths) -> Iterator[str]:
    """Each of `paths`, with a folder replaced by the records at any depth in it, if it has any."""
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        yield from (os.path.isdir(path) and _inside(path)) or [path]


def records_in(files: Iterable[str]) -> Iterator[Record]:
    """The games of what `sgf_files` gave. Raises at the first file that is unreadable."""
    for file in files:
        try:
            yield from read_sgf(file)
        except IsADirectoryError:
            raise InputError(f"{file}: {NO_RECORDS}") from None


def _inside(top: str) -> list[str]:
    found: list[str] = []
    failures: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=failures.append):
        folders.sort()
        prefix = os.path.join(folder, "")
        found += [prefix + name for name in sorted(names) if name.lower().endswith(SUFFIXES)]
    # A folder that cannot be listed is kept, so that reading it fails and is reported.
    return found + [failure.filename for failure in failures]


class CheckJob(Job[Task, list[Report]]):
    ordered = True

    def __init__(self, paths: Paths, rules: str | None = None) -> None:
        self.files = list(sgf_files(paths))
        self.rule_set = rule_set_named(rules)
        self.stdin = textfile.read_bytes("-", LARGEST_FILE) if "-" in self.files else b""
        self.referee = Referee(TYPICAL_STEPS * len(self.files))
        self._last_read: tuple[str, tuple[str, Notes]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "files": [], "_last_read": None}

    @property
    def releases_gil(self) -> bool:
        return False

    @property
    def wants_processes(self) -> bool:
        """One file cannot be shared out: a game is found only by reading the one before."""
        return len(self.files) > 1

    def tasks(self) -> list[Task]:
        starts = range(0, len(self.files), FILES_IN_A_TASK)
        return [(self.files[start : start + FILES_IN_A_TASK], 0, 0) for start in starts]

    def split(self, task: Task) -> list[Task]:
        files, start, before = task
        half = len(files) // 2
        return [(files[:half], start, before), (files[half:], 0, 0)] if half else [task]

    def empty(self) -> list[Report]:
        return []

    def combine(self, earlier: list[Report], later: list[Report]) -> list[Report]:
        earlier += later
        return earlier

    def run(self, task: Task, budget: float) -> Slice[Task, list[Report]]:
        files, start, before = task
        deadline = time.monotonic() + budget
        reports: list[Report] = []
        for at, file in enumerate(files):
            for number, (game, end) in enumerate(self._games(file, start), before + 1):
                reports.append(self._report(file, number, game))
                if time.monotonic() > deadline:
                    rest = (files[at:], end, number) if end else (files[at + 1 :], 0, 0)
                    return Slice(reports, [rest], len(reports))
            start = before = 0
        return Slice(reports, [], len(reports))

    def _games(self, file: str, start: int) -> Iterable[tuple[Record | InputError, int]]:
        last = self._last_read
        try:
            if not (start and last and last[0] == file):  # a long file takes many slices
                data = self.stdin if file == "-" else textfile.read_bytes(file, LARGEST_FILE)
                last = self._last_read = file, text_of(data)
        except IsADirectoryError:
            return [(InputError(NO_RECORDS), 0)]
        except (OSError, InputError) as error:
            return [(InputError(getattr(error, "strerror", error)), 0)]
        return games(*last[1], start)

    def _report(self, file: str, number: int, game: Record | InputError) -> Report:
        if isinstance(game, InputError):
            unknown: Any = dict.fromkeys(Report.__annotations__)
            report: Report = unknown | {"file": file, "game": number, "notes": []}
            report["error"] = str(game)
            return report
        game.rule_set = self.rule_set or game.rule_set
        captures, illegal = self.referee.judge(game)
        return {
            "file": file,
            "game": number,
            "black": game.black,
            "white": game.white,
            "size": game.size,
            "komi": game.komi,
            "moves": game.move_count,
            "captures": {"black": captures[BLACK], "white": captures[WHITE]},
            "illegal": None
            if illegal is None
            else Illegal(
                move=illegal.number,
                reason=illegal.reason,
                colour=illegal.move.colour,
                point=illegal.move.point,
            ),
            "notes": game.notes,
            "error": None,
        }
