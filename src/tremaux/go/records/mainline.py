"""Pick the main line out of SGF text without building its tree.

The main line is all that comes before a game's first closing parenthesis. Most of it is a run of
plain moves, which one match of a regular expression takes whole.

It is kept as a string of *steps*, three characters each: `B` or `W` for a move, or `X`, `O` or `.`
for a point that is set up; then the column and the row in SGF's letters, or `--` for a pass.
"""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tremaux.errors import InputError
from tremaux.go.records import sgf

MOST_STEPS = 100_000
MOST_NOTES = 20
NO_POINT = "--"
HEADERS = frozenset(("PB", "PW", "SZ", "KM", "HA", "RU", "RE", "GM"))

_SETUPS = {"AB": "X", "AW": "O", "AE": "."}
_READ = "|".join([*sorted(HEADERS), *_SETUPS, "PL", "B", "W"])
_UNREAD = rf"(?: (?!(?:{_READ})\[) [A-Z]++ (?:{sgf.VALUE}\s*+)++ )"
"""A property that has no bearing on the main line, such as a comment or a clock."""
_PLAIN = r";[BW]\[[a-z][a-z]\]\s*+"
_TOKEN = re.compile(
    rf"""\s*+ {_UNREAD}{{0,99}} (?:
          (?P<run> (?:{_PLAIN}){{2,500}} (?!\[) )
        | (?P<busy_run> (?: (?:\(\s*+)? {_PLAIN} {_UNREAD}{{0,9}} (?!\[) ){{1,500}} )
        | {sgf.TOKENS})""",
    sgf.FLAGS,
)
_PROPERTIES = re.compile(rf"(?<!;) (?<![A-Z]) [A-Z]++ (?:{sgf.VALUE}\s*+)++", sgf.FLAGS)
_PUNCTUATION = bytes(set(range(256)) - set(b"BWabcdefghijklmnopqrstuvwxyz"))
_PARENTHESES = re.compile(rf"[^()\[]*+ (?: (\() | (\)++) | {sgf.VALUE} | \[.* | \Z)", sgf.FLAGS)
_MOVE = re.compile(r"(?<![A-Z])[BW]\[")


@dataclass
class MainLine:
    start: int
    end: int = 0
    """Where the game's text ends, and the search for the next one begins."""
    headers: dict[str, str] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    length: int = 0
    """How many steps there are in all."""
    turn: tuple[str, int] = "", 0
    """The last `PL`, and how many steps came before it."""
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    """The first thing that makes the game unreadable."""

    def note(self, text: str) -> None:
        if len(self.notes) < MOST_NOTES and text not in self.notes:
            self.notes.append(text)

    def add(self, steps: str) -> None:
        self.length += len(steps) // 3
        if self.length <= MOST_STEPS:
            self.steps.append(steps)
        else:
            self.error = self.error or f"it has more than {MOST_STEPS:,} moves and setup stones"


def main_lines(text: str, start: int = 0) -> Iterator[MainLine]:
    """The main line of each game in `text` from `start` on. O(length)."""
    found = sgf.GAME_START.search(text, start)
    leading = text[: found.start()] if found and not start else ""
    while found:
        line = MainLine(found.start())
        _note_outside(line, leading, "before")
        depth = _scan(text, line)
        _skip_variations(text, line, depth)
        found, leading = sgf.GAME_START.search(text, line.end), ""
        _note_outside(line, text[line.end : found.start() if found else None], "after")
        yield line


def _scan(text: str, line: MainLine) -> int:
    """Read up to the first closing parenthesis, and return how many are open there."""
    depth, name = 0, ""
    for count, token in enumerate(_TOKEN.finditer(text, line.start)):
        kind = token.lastgroup
        if kind == "value":
            name = token["name"]
            if name.islower():
                line.note(f"{name:.20}[...] is read as {name.upper():.20}[...]")
            name = sgf.identifier(name)
            _take(line, name, token["value"])
        elif kind in ("run", "busy_run"):
            run = token["run"] or _PROPERTIES.sub("", token["busy_run"])
            line.add(run.encode().translate(None, _PUNCTUATION).decode())
            depth, name = depth + run.count("("), ""
        elif kind == "another" and name:
            _take(line, name, token["another"])
        elif kind in ("node", "open"):
            depth, name = depth + (kind == "open"), ""
        elif kind in ("stray", "another"):
            name = ""
            line.note(f"stray text is ignored: {token[kind].strip()[:30]!r}")
        else:
            line.end = token.start(kind or 0)
            break
        if line.error or _is_refused(line, depth, count):
            line.end = token.end()
            break
    return depth


def _skip_variations(text: str, line: MainLine, depth: int) -> None:
    for count, token in enumerate(_PARENTHESES.finditer(text, line.end)):
        if _is_refused(line, depth, count):
            line.error = f"{line.error}; the rest of the file is not read"
            break
        if token[1]:
            depth += 1
        elif token[2]:
            if len(token[2]) >= depth:
                line.end = token.start(2) + depth
                return
            depth -= len(token[2])
    line.end = len(text)
    line.note("the file is cut short inside this game, so moves may be missing")


def _is_refused(line: MainLine, depth: int, tokens: int) -> bool:
    if depth <= MOST_STEPS and tokens <= sgf.MOST_TOKENS:
        return False
    line.error = (
        f"it is nested more than {MOST_STEPS:,} deep" if depth > MOST_STEPS else sgf.TOO_LONG
    )
    return True


def _take(line: MainLine, name: str, value: str) -> None:
    if name in HEADERS:
        if name in line.headers:
            line.note(f"{name} is given more than once; the first that is not empty is used")
        if not line.headers.get(name):
            line.headers[name] = " ".join(sgf.unescape(value).split())
    elif name in ("B", "W"):
        letters = _letters(value)
        if letters in ("", "pass"):
            line.add(name + NO_POINT)
        elif re.fullmatch("[a-z]{2}", letters):
            line.add(name + letters)
        else:
            line.error = f"{name}[{quoted(value)}] is not a move"
    elif name in _SETUPS:
        try:
            line.add(point_steps(name, value, _SETUPS[name]))
        except InputError as error:
            line.error = str(error)
    elif name == "PL":
        line.turn = value.strip().upper()[:1], line.length


def point_steps(name: str, value: str, symbol: str) -> str:
    """A step for each point of a value: one point, a rectangle such as `aa:cd`, or nothing."""
    if not (letters := _letters(value)):
        return ""
    if not re.fullmatch("[a-z]{2}(:[a-z]{2})?", letters):
        raise InputError(f"{name}[{quoted(value)}] is not a point")
    return _rectangle(symbol, letters[:2], letters[-2:])


def quoted(value: str) -> str:
    """The start of a value, made safe for a message."""
    return repr(value[:30])[1:-1]


def _letters(value: str) -> str:
    return "".join(sgf.unescape(value).split()).lower()


@functools.lru_cache(maxsize=4096)
def _rectangle(symbol: str, corner: str, opposite: str) -> str:
    columns, rows = (
        [chr(code) for code in range(ord(min(ends)), ord(max(ends)) + 1)]
        for ends in zip(corner, opposite, strict=True)
    )
    return "".join([symbol + column + row for row in rows for column in columns])


def _note_outside(line: MainLine, text: str, where: str) -> None:
    if text := text.strip(" \t\r\n\0\x1a"):
        moves = ", with what look like moves," if _MOVE.search(text) else ""
        line.note(f"text {where} the game{moves} is ignored: {text[:30]!r}")
