"""Commands on many records at once."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.commands.go.shared import rules_flag, tell_notes
from tremaux.cli.flags import FILE, answer_flags, timeout_flag, workers_flag
from tremaux.cli.output import Output, as_json
from tremaux.cli.refusals import protect
from tremaux.cli.status import not_found, note
from tremaux.support.deadline import Deadline
from tremaux.support.phrases import counted, printable

if TYPE_CHECKING:
    from tremaux.go import Record, Report

PATHS = click.argument("paths", nargs=-1, required=True, metavar="FILE|FOLDER...")


@click.command()
@PATHS
@rules_flag
@answer_flags
@workers_flag
@timeout_flag
def check(paths: tuple[str, ...], rules: str | None, output: Output, **run: Any) -> None:
    """Replay every game, and report the illegal and the unreadable.

    Each game follows its own RU, or else positional superko; --rules overrides both. The exit
    status is 1 if any game is illegal or unreadable.
    """
    from tremaux.go.records.checking import CheckJob
    from tremaux.running import Settings, stream

    job, json = CheckJob(paths, rules), output.json
    protect(job.files, output.file)
    totals = Counter[str]()
    with closing(stream(job, Settings(**run))) as batches:
        for reports in batches:
            totals.update(
                "unreadable" if r["error"] else "illegal" if r["illegal"] else "legal"
                for r in reports
            )
            output.lines([as_json({**r}) for r in reports] if json else _findings(reports))
    counts = ", ".join(f"{totals[kind]:,} {kind}" for kind in ("legal", "illegal", "unreadable"))
    summary = f"{counted(totals.total(), 'game')}: {counts}"
    note(summary) if json else output.lines([summary])
    if totals["legal"] < totals.total():
        not_found()


def _findings(reports: "list[Report]") -> Iterator[str]:
    from tremaux.go import IllegalMove, Move

    for report in reports:
        lines = [f"note: {text}" for text in report["notes"]]
        if report["error"]:
            lines.append(f"unreadable: {report['error']}")
        if illegal := report["illegal"]:
            move = Move(illegal["colour"], illegal["point"])
            lines.append(str(IllegalMove(illegal["reason"], move, illegal["move"])))
        game = f", game {report['game']}" if report["game"] > 1 else ""
        yield from (printable(f"{report['file']}{game}: {line}") for line in lines)


@click.command()
@PATHS
@click.option("--output", "file", type=FILE, required=True, help="The .npz file to write.")
@click.option("--truncate", is_flag=True, help="End a game before its first illegal move.")
@timeout_flag
def replay(paths: tuple[str, ...], file: Path, truncate: bool, timeout: float | None) -> None:
    """Replay records of one size into NumPy arrays, with a position for every move."""
    import numpy as np

    from tremaux import go

    if str(file) == "-" and sys.stdout.isatty():
        raise click.UsageError("the arrays are binary, so give --output a file or a pipe")
    records = list(_records(paths, file, timeout))
    replayed, files = go.replay(records, truncate=truncate), [record.file for record in records]
    for number, illegal in replayed.illegal.items():
        note(printable(f"{files[number]}: truncated: {illegal}"))
    arrays = {name: array for name, array in vars(replayed).items() if name != "illegal"}
    _save(file, lambda stream: np.savez_compressed(stream, files=np.array(files), **arrays))
    note(f"{counted(len(replayed.finals), 'game')}, {counted(len(replayed.moves), 'move')}")


@click.command()
@PATHS
@click.option("--output", "file", type=FILE, default="-", help="Default: stdout.")
@timeout_flag
def convert(paths: tuple[str, ...], file: Path, timeout: float | None) -> None:
    """Write records as one well-formed SGF file in UTF-8, with all their variations."""
    from tremaux import go
    from tremaux.go.records import sgf

    # A tree is many times larger than its text, so each is dropped once it is written.
    trees = (sgf.parse(record.source) for record in _records(paths, file, timeout))
    data = b"".join(map(go.write_sgf, trees))
    _save(file, lambda stream: stream.write(data))


def _records(paths: tuple[str, ...], target: Path, timeout: float | None) -> "Iterator[Record]":
    from tremaux.go.records.checking import records_in, sgf_files

    deadline, files = Deadline(timeout), list(sgf_files(paths))
    protect(files, target)
    for record in records_in(files):
        deadline.check()
        tell_notes(record)
        yield record


def _save(file: Path, write: Callable[[Any], object]) -> None:
    with click.open_file(file, "wb") as stream:
        write(stream)
