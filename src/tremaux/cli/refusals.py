"""A command honours a flag, or refuses it with the reason."""

from collections.abc import Iterable
from pathlib import Path

import click

from tremaux.cli.output import check_targets
from tremaux.cli.search import Search
from tremaux.cli.status import note
from tremaux.errors import InputError
from tremaux.support.phrases import some

_WALK_FLAGS = ("trace", "merge", "engine", "max_depth", "checkpoint", "cluster", "device")


def walk_flags(search: Search, *but: str) -> list[str]:
    """The flags given that only a search of the tree can honour, and no shortcut to its answer."""
    given = {name: getattr(search, name) for name in _WALK_FLAGS if name not in but}
    return [
        f"--{name.replace('_', '-')}"
        for name, value in given.items()
        if value is not False and value not in (None, "auto", "cpu")
    ]


def note_walk(search: Search) -> None:
    """Where a count needs no walk, say which flag has made it one: that can take for ever."""
    flags = walk_flags(search)
    if (
        flags
        and search.question in ("count", "tally", "sample")
        and not (search.merge or search.trace)
    ):
        note(f"{flags[0]} makes this count its solutions one by one, which can take far longer")


def note_skipped(path: Path, lines: list[int]) -> None:
    """Name the lines that a reader took for prose, in case one of them was meant as data."""
    if lines:
        plural = "s" * (len(lines) > 1)
        note(f"{path}: passed over as a title or remark: line{plural} {some(lines, 5)}")


def refuse(flags: Iterable[str], mode: str, reason: str) -> None:
    for flag in flags:
        raise click.UsageError(f"{flag} does not go with {mode}: {reason}")


def protect(sources: Iterable[str | Path | None], *targets: Path | None) -> None:
    """Before any work: refuse a target that cannot be written, is named twice, or is being read."""
    check_targets(*targets)
    written = [target for target in targets if target and str(target) != "-" and target.exists()]
    for source in filter(None, sources if written else ()):
        for target in written:
            if Path(source).exists() and target.samefile(source):
                raise InputError(f"{target} is also an input, and would be overwritten")
