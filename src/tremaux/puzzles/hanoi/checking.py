"""Read a student's moves, and judge them."""

import functools
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tremaux.errors import InputError
from tremaux.puzzles.hanoi.plan import Plan
from tremaux.puzzles.hanoi.rules import IllegalMove, Move, Position, Towers, peg_number
from tremaux.puzzles.hanoi.solving import TooLarge, solve

LONGEST_LINE = 200
MOST_KNOWN = 1024

Parsed = tuple[int, int, int | None]
"""The source, the target, and the disc if it is named."""

_PEG = r"(?:(?:peg|rod|tower|pole|stack)\W*)?\b({}[0-9]{{1,2}}|[a-z])\b"
_MOVE = re.compile(
    r"\W*(?:(?:move|step)?\W*[0-9]+[^\w>]+)??(?:move\W+)?(?:(?:the )?top dis[ck]\W+)?"
    r"(?:dis[ck]\W*(?P<disc>[0-9]+)?\W+)?(?:from\W+)?"
    rf"{_PEG.format('?P<source>')}[^\w<←]+(?:to\W+)?{_PEG.format('?P<target>')}\W*"
)
_NUMBER = re.compile(r"\s*(?:move|step)?\s*[0-9]+[.):]\s", re.IGNORECASE)
_PROMPT = re.compile(r"\b(enter|input|type|give|how many|number of)\b|\?", re.IGNORECASE)
_DISC_MOVE = re.compile(r"\b(?:move\W+)?dis[ck]\W*[0-9].*", re.IGNORECASE)
_LIKE_A_MOVE = re.compile(
    r"(?i:\bmove dis[ck]\W*[0-9])"
    r"|\b[0-9]+ \w+ [A-Z0-9] \w+ [A-Z0-9]\W*$"  # "disc 1 from A to B" in any language
    r"|[:?=]\s*(?:[0-9]+\s+)?[A-Za-z1-9][ ,-]+[A-Za-z1-9]\s*$"  # two pegs after a prompt
)
_SEPARATOR = re.compile("[,;|\t]")


class Written(NamedTuple):
    """A move as someone wrote it, legal or not."""

    source: int
    target: int
    disc: int | None = None
    line: int | None = None


_written = tuple.__new__  # a third of the time of `Written(...)`


@functools.lru_cache(maxsize=1024)
def parse_move(text: str) -> Parsed | None:
    """The move that `text` spells, if it is one.

    >>> parse_move("1 -> 3"), parse_move("AC"), parse_move("4. Move disk 2 from rod B to rod A")
    ((1, 3, None), (1, 3, None), (2, 1, 2))
    """
    text = " ".join(text.lower().split())
    if re.fullmatch("[1-9]{2}|[a-i]{2}", text):
        text = " ".join(text)
    if len(text) > LONGEST_LINE or not (match := _MOVE.fullmatch(text)):
        return None
    disc = int(match["disc"]) if match["disc"] else None
    return peg_number(match["source"]), peg_number(match["target"]), disc


def read_moves(
    text: str, source: str = "the moves", skipped: list[int] | None = None
) -> Iterator[Written]:
    """One move a line. Titles and remarks are passed over, and their lines added to `skipped`.

    Under a header with the words `from` and `to`, the moves are taken from those columns.
    """
    header: list[str] = []
    skipped = [] if skipped is None else skipped
    known: dict[str, Parsed] = {}  # a long file has few different lines
    for line, raw in enumerate(io.StringIO(text, newline=None), 1):
        if move := known.get(raw):
            yield _written(Written, (*move, line))
        elif move := _move_in(raw, header) or (None if known else _move_after_prompt(raw)):
            if len(known) < MOST_KNOWN:
                known[raw] = move
            yield Written(*move, line)
        elif not known and _is_header(raw):
            header = _cells(raw)
        elif not _is_remark(raw, bool(known), bool(header)):
            raise InputError(
                f"{source}, line {line}: {raw.strip()[:40]!r} is not a move. "
                "Write one move a line, such as 1 -> 3"
            )
        elif re.search(r"\w", raw.partition("#")[0]):
            skipped.append(line)
    if skipped and not known:
        raise InputError(
            f"{source} has no moves: line {skipped[0]} is not one. "
            "Write one move a line, such as 1 -> 3"
        )


def _move_after_prompt(line: str) -> Parsed | None:
    """Where a program's output was saved but the typed answer was not, the two share a line."""
    for prompt, move in _endings(line):
        if _PROMPT.search(prompt) or (move[2] is not None and prompt.rstrip().endswith(":")):
            return move
    return None


def _endings(line: str) -> Iterator[tuple[str, Parsed]]:
    """The ways to read `line` as some words and then a move."""
    line = line.partition("#")[0].rstrip()[: 2 * LONGEST_LINE]
    starts = [mark.end() for mark in re.finditer("[:?=]|>(?= )", line)]
    for start in starts + [found.start() for found in _DISC_MOVE.finditer(line)]:
        # Without "to" or an arrow, `12` could be the answer to the prompt and not a move.
        is_spelt_out = re.search(r"(?i)\bto\b|[>→]", line[start:])
        if is_spelt_out and (move := parse_move(line[start:])):
            yield line[:start], move


def _move_in(line: str, header: list[str]) -> Parsed | None:
    content = line.partition("#")[0]
    if header:
        cells = dict(zip(header, _cells(content), strict=False))
        disc = cells.get("disc") or cells.get("disk") or ""
        if "from" in cells and "to" in cells:
            return parse_move(f"disc {disc} from {cells['from']} to {cells['to']}")
    # Cut off the line's number first, so that `parse_move` finds the rest in its cache.
    number = _NUMBER.match(content)
    return (number and parse_move(content[number.end() :])) or parse_move(content)


def _cells(line: str) -> list[str]:
    cells = _SEPARATOR.split(line) if _SEPARATOR.search(line) else line.split()
    return [cell.strip(' "\n').lower().removesuffix(".0") for cell in cells]


def _is_header(line: str) -> bool:
    return {"from", "to"} <= set(cells := _cells(line)) and not any(map(str.isdigit, cells))


def _is_remark(line: str, has_begun: bool, is_table: bool) -> bool:
    """A line that might be a mistyped move is not passed over."""
    if is_table and not line.startswith("# ") and sum(map(bool, _cells(line))) > 1:
        return line.lower().startswith("total")
    line = line.partition("#")[0]
    if not re.search(r"\w", line):
        return True
    if any(_endings(line)) or _LIKE_A_MOVE.search(line[: 2 * LONGEST_LINE]):
        return False
    pegs = re.findall(r"\b(?:[0-9]+|[A-Za-z])\b", line)
    is_prose = re.search(r"[^\W\d]{3}", line) and not re.search(
        r"[>→]|(?i:^\W*(move|from)\W+(dis|\w\b))", line
    )
    return bool(is_prose) and (len(pegs) < 2 or not has_begun)


@dataclass(frozen=True)
class Verdict:
    plan: Plan
    """The solution that the moves are measured against."""
    moves: int
    """How many legal moves were made."""
    position: Position
    """Where they led."""
    illegal: Written | None = None
    reason: str | None = None

    @property
    def is_solved(self) -> bool:
        return self.illegal is None and self.position == self.plan.goal

    @functools.cached_property
    def remaining(self) -> int | None:
        """The fewest moves still needed, or None if that would take too large a search."""
        try:
            return solve(start=self.position, goal=self.plan.goal, pegs=self.plan.pegs).length
        except TooLarge:
            return None

    def __str__(self) -> str:
        if move := self.illegal:
            where = f" on line {move.line}" if move.line else ""
            return (
                f"Move {self.moves + 1}{where}, {move.source} -> {move.target}, "
                f"is illegal: {self.reason}."
            )
        if self.is_solved:
            return praise(self.moves, self.plan)
        needs = "" if self.remaining is None else f": it needs {_moves(self.remaining, 'more ')}"
        return f"Not solved after {_moves(self.moves, 'legal ')}{needs}."


def check(moves: Iterable[Written | Move | tuple[int, int]], plan: Plan) -> Verdict:
    """Replay `moves` from the start of `plan`, up to the first illegal one. O(moves).

    >>> print(check([(1, 2), (1, 3), (2, 1), (1, 3)], solve(2)))
    Solved in 4 moves: 1 more than the optimal 3.
    """
    towers, made = Towers(plan.start, plan.pegs), 0
    for move in moves:
        if type(move) is not Written:
            move = Written(*move[1:], move.disc) if isinstance(move, Move) else Written(*move)
        source, target, disc, _ = move
        try:
            towers.shift(source, target, disc)
        except IllegalMove as illegal:
            return Verdict(plan, made, towers.position, move, str(illegal))
        made += 1
    return Verdict(plan, made, towers.position)


def praise(moves: int, plan: Plan) -> str:
    best = "optimal" if plan.is_proved else "best known"
    if moves == plan.length:
        return f"Solved in {_moves(moves)}, which is {'' if plan.is_proved else 'the '}{best}."
    gap = f"{abs(moves - plan.length)} {'more' if moves > plan.length else 'fewer'}"
    return f"Solved in {_moves(moves)}: {gap} than the {best} {plan.length}."


def _moves(count: int, kind: str = "") -> str:
    return f"{count} {kind}move{'s' * (count != 1)}"
