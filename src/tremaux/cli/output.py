"""Where answers go, and how a solution is shown."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

import click

from tremaux.cli.spelling import Spelling
from tremaux.errors import InputError
from tremaux.problem import Solution, defines
from tremaux.support.inspection import is_svg


class View:
    """How one subject shows its solutions. The defaults suit any problem."""

    def line(self, solution: Solution) -> str:
        """One of many solutions."""
        return repr(solution.path)

    @property
    def spelling(self) -> Spelling | None:
        """The same for paths of integers, if `line` is no more than that."""
        return Spelling("(", ", ", ")", ",)") if type(self).line is View.line else None

    def text(self, solution: Solution) -> str:
        """The only solution shown."""
        if defines(solution.problem, "draw") and not is_svg(drawn := solution.draw()):
            return drawn
        return self.line(solution)

    def record(self, solution: Solution) -> dict[str, Any]:
        """For `--json`."""
        return {"path": solution.path, "state": solution.state}

    def picture(self, solution: Solution) -> str:
        """As text or SVG."""
        return solution.problem.draw_solution(solution)


@dataclass
class Output:
    """The flags `--json`, `--output` and `--picture`.

    The file is opened by the first write, so that bad input leaves an older one as it was.
    """

    json: bool = False
    file: Path | None = None
    picture: Path | None = None
    _stream: TextIO | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        check_targets(self.file, self.picture)
        if self.picture:
            from tremaux import drawing

            drawing.check_target(self.picture)

    @property
    def stream(self) -> TextIO:
        if self.file is None or str(self.file) == "-":
            return sys.stdout
        if self._stream is None:
            opened = self.file.open("w", encoding="utf-8")
            self._stream = click.get_current_context().with_resource(opened)
        return self._stream

    def lines(self, lines: Iterable[str]) -> int:
        """Write and flush some lines; return how many."""
        listed = list(lines)
        self.stream.write("\n".join([*listed, ""]))
        self.stream.flush()
        return len(listed)

    def write_ascii(self, text: memoryview) -> None:
        """Write and flush whole lines. They skip the encoder, if it would change nothing."""
        stream = self.stream
        if hasattr(stream, "buffer") and "\n".encode(stream.encoding) == os.linesep.encode():
            stream.buffer.write(text)
        else:
            stream.write(str(text, "ascii"))
        stream.flush()

    def show(self, text: str, record: dict[str, Any]) -> None:
        """Write one answer: `text`, or with `--json` the `record`."""
        self.lines([as_json(record) if self.json else text])

    def draw(self, drawn: Callable[[], str]) -> None:
        """If a picture was asked for, save the text or SVG that `drawn` gives."""
        if self.picture:
            from tremaux import drawing

            drawing.save(drawing.as_picture(drawn()), self.picture)


def check_targets(*targets: Path | None) -> None:
    """Raise now what would otherwise be raised when a long search has found its answer."""
    files = [target for target in targets if target and str(target) != "-"]
    for number, file in enumerate(files):
        if not file.parent.is_dir():
            raise InputError(f"{file}: there is no folder {file.parent}")
        if not os.access(file if file.exists() else file.parent, os.W_OK):
            raise InputError(f"{file} cannot be written")
        if os.path.realpath(file) in map(os.path.realpath, files[:number]):
            raise InputError(f"{file} is named twice, but the outputs need different files")


def as_json(record: dict[str, Any]) -> str:
    try:
        return _ENCODER.encode(record)
    except (TypeError, ValueError):  # JSON has no tuples as keys, and no infinity
        return _ENCODER.encode(_plain(record))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key if isinstance(key, str) else repr(key): _plain(v) for key, v in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return repr(value) if isinstance(value, float) and value - value != 0 else value


def _encodable(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return _plain(sorted(value, key=repr))
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)


_ENCODER = json.JSONEncoder(default=_encodable, allow_nan=False)
