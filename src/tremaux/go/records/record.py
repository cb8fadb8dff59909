"""Game records: what an SGF game says, replayed on a board, and written again."""

import bisect
import functools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike

from tremaux import textfile
from tremaux.errors import InputError
from tremaux.go.board import Board
from tremaux.go.grid import PASS, Grid, grid_of
from tremaux.go.records import charsets, sgf
from tremaux.go.records.mainline import NO_POINT, MainLine, main_lines, point_steps, quoted
from tremaux.go.rules import (
    BLACK,
    OPPONENT,
    WHITE,
    IllegalMove,
    Move,
    Rules,
    find_rule_set,
    rules_of,
)
from tremaux.go.scoring import Score, score

LARGEST_FILE = 2**28
MOST_SETUPS = MOST_FORCED = 2000  # each costs a search of the whole board
WRITER = "Tremaux"
"""The application, `AP`, that the boards which we write name."""
NO_GAME = "there is no SGF game in it: a game begins with `(;` and a property"

_SETUP_OR_MOVE = re.compile(r"((?:[XO.]..)+)|[BW]..")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,300}(?:[.,][0-9]*)?|[.,][0-9]+)")
_grid_of = functools.lru_cache(maxsize=64)(grid_of)
_find_rule_set = functools.lru_cache(maxsize=64)(find_rule_set)


@dataclass
class Record:
    """One game of an SGF file. All but `tree` is about its main line."""

    black: str | None
    white: str | None
    grid: Grid = field(repr=False)
    komi: float
    handicap: int
    rule_set: str | None
    """A key of `RULE_SETS`, or None if the record names none that is known."""
    result: str | None
    notes: list[str]
    """What was odd about the record, and how it was read."""
    steps: str = field(repr=False)
    """The moves and setup stones, as `mainline` describes."""
    turn: str | None = field(repr=False)
    """Who is to play at the end, if the record says so."""
    source: str = field(repr=False)
    file: str | None = None

    @property
    def rules(self) -> Rules:
        return rules_of(self.rule_set)

    @property
    def size(self) -> int | tuple[int, int]:
        return self.grid.size

    @property
    def move_count(self) -> int:
        """The length of the main line, passes included."""
        kinds = self.steps[::3]
        return kinds.count(BLACK) + kinds.count(WHITE)

    @property
    def moves(self) -> list[Move]:
        steps = re.findall("([BW])(..)", self.steps)
        return [Move(colour, self._name(letters)) for colour, letters in steps]

    @functools.cached_property
    def tree(self) -> sgf.Node:
        """The root node, with every variation and property. `write_sgf` writes this."""
        return sgf.parse(self.source)

    @functools.cached_property
    def forced(self) -> frozenset[int]:
        """The numbers of the moves that `KO` says to play whether they are legal or not."""
        if "KO" not in self.source:
            return frozenset()
        return frozenset(n for n, node in self._nodes() if "KO" in node and _moves_in(node))

    def board(self, move: int | None = None, *, force: bool = False) -> Board:
        """The game after so many moves, or at its end. O(moves).

        An illegal move raises `IllegalMove`. With `force`, or if the record marks it with `KO`, it
        is played instead, and listed in the board's `forced`.
        """
        if move is not None and move not in range(self.move_count + 1):
            raise InputError(f"there is no move {move!r}: the game has {self.move_count} moves")
        board = Board(self.size, self.komi, rules=self.rule_set, strict=False)
        board.handicap_stones = self.handicap if _places_stones(self.steps[:6:3]) else 0
        names, played = _names(self.grid), 0
        board.turn = WHITE if self.handicap else BLACK
        for match in _SETUP_OR_MOVE.finditer(self.steps):
            step = match[0]
            if match[1]:
                self._set_up(board, step, self.steps[match.end() : match.end() + 1] or self.turn)
            elif played == move:
                board.turn = step[0]
                return board
            else:
                point, played = names.get(step[1:]) or self._off_board(step[1:]), played + 1
                try:
                    board.play(step[0], point)
                except IllegalMove:
                    is_marked = played in self.forced and step[1:] in names
                    if len(board.forced) == MOST_FORCED or not (force or is_marked):
                        raise
                    board.force(step[0], point)
        board.turn = self.turn or board.turn
        return board

    def dead(self, move: int | None = None) -> list[str]:
        """The stones that the record marks as dead, after so many moves or at the end.

        These are the white stones in Black's territory, `TB`, and the black ones in `TW`. Marks
        lapse when another stone is played or set up. Raises `InputError` if one is no point.
        """
        marked: list[sgf.Node] = []
        for played, node in self._nodes():
            if move is not None and played > move:
                break
            stones = {value.strip() for value in _moves_in(node)} - {"", "pass"}
            if "TB" in node or "TW" in node:
                marked = [node]
            elif any(map(_names(self.grid).get, stones)) or {"AB", "AW", "AE"} & {*node.properties}:
                marked = []
        if not marked:
            return []
        board, dead = self.board(move, force=True), set()
        for name, loser in ("TB", WHITE), ("TW", BLACK):
            for value in set(marked[0].properties.get(name, ())):
                for letters in point_steps(name, value, " ").split():
                    if letters not in _names(self.grid):
                        raise InputError(f"{name}[{quoted(value)}] is off the {self.grid} board")
                    if board[point := self._name(letters)] == loser:
                        dead.add(point)
        return sorted(dead, key=self.grid.index)

    def score(self, move: int | None = None) -> Score:
        """The score under the record's rules, with the stones that it marks as `dead`."""
        return score(self.board(move), self.dead(move))

    def _repr_svg_(self) -> str | None:
        with suppress(InputError):
            return self.board(force=True)._repr_svg_()
        return None

    def _nodes(self) -> Iterator[tuple[int, sgf.Node]]:
        """Each node of the main line, with the number of moves up to and in it."""
        played = 0
        for node in self.tree.main_line():
            played += len(_moves_in(node))
            yield played, node

    def _set_up(self, board: Board, steps: str, turn: str | None) -> None:
        symbols = {self._name(steps[i + 1 : i + 3]): steps[i] for i in range(0, len(steps), 3)}
        black, white, empty = ([p for p in symbols if symbols[p] == symbol] for symbol in "XO.")
        board.setup(black, white, empty, turn)

    def _name(self, letters: str) -> str:
        return _names(self.grid).get(letters) or str(self._off_board(letters))

    @staticmethod
    def _off_board(letters: str) -> tuple[int, int]:
        return ord(letters[1]) - ord("a"), ord(letters[0]) - ord("a")


def _moves_in(node: sgf.Node) -> list[str]:
    return node.properties.get(BLACK, []) + node.properties.get(WHITE, [])


def _places_stones(kinds: str) -> bool:
    """Whether a game begins with setup stones, or with a handicap that is written as moves."""
    return kinds.startswith(("X", "O", ".", "BB"))


def read_sgf(path: str | PathLike[str]) -> list[Record]:
    """The games of an SGF file. Raises `InputError` if one is unreadable. O(length)."""
    data = textfile.read_bytes(path, LARGEST_FILE)
    try:
        records = parse_sgf(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for record in records:
        record.file = str(path)
    return records


def parse_sgf(data: bytes | str) -> list[Record]:
    """The games in the content of an SGF file. Raises `InputError` if one is unreadable.

    >>> [game] = parse_sgf(b"(;SZ[9]PB[Black]KM[650];B[ee];W[])")
    >>> game.komi, game.moves
    (6.5, [Move(colour='B', point='E5'), Move(colour='W', point='pass')])
    """
    records = []
    for number, (game, _) in enumerate(games(*text_of(data)), 1):
        if isinstance(game, InputError):
            raise InputError(f"game {number}: {game}") if number > 1 else game
        records.append(game)
    return records


def text_of(data: bytes | str) -> tuple[str, charsets.Notes]:
    """The text of a file, and the notes on its charsets."""
    if len(data) > LARGEST_FILE:
        raise InputError(f"it is larger than the limit of {LARGEST_FILE // 2**20} MiB")
    if isinstance(data, str):
        return data.removeprefix("\N{BYTE ORDER MARK}"), [(0, None)]
    return charsets.decode(data)


def games(
    text: str, notes: charsets.Notes, start: int = 0
) -> Iterator[tuple[Record | InputError, int]]:
    """Each game from `start` on, or why it is unreadable; and where in `text` it ends."""
    line = None
    for line in main_lines(text, start):
        part = bisect.bisect(notes, line.start, key=lambda part: part[0]) - 1 if notes[1:2] else 0
        if note := notes[part][1]:
            line.note(note)
        try:
            yield _record(line, text), line.end
        except InputError as error:
            yield error, line.end
    if line is None and not start:
        yield InputError(NO_GAME), len(text)


def _record(line: MainLine, text: str) -> Record:
    headers = line.headers
    if line.error:
        raise InputError(line.error)
    if headers.get("GM", "1") not in ("1", ""):
        raise InputError(f"GM[{quoted(headers['GM'])}] is another game than Go")
    grid, steps = _grid_of(headers.get("SZ") or "19"), "".join(line.steps)
    if "tt" not in _names(grid):
        steps = steps.replace("Btt", BLACK + NO_POINT).replace("Wtt", WHITE + NO_POINT)
    kinds, (turn, turn_at) = steps[::3], line.turn
    if kinds.strip("BW"):
        _check_setups(steps, grid)
    if twice := re.search("BB|WW", kinds) if "BB" in kinds or "WW" in kinds else None:
        number = len(re.findall("[BW]", kinds[: twice.end()]))
        line.note(f"move {number} is by the same colour as the move before")
    source = text[line.start : line.end]
    record = Record(
        black=headers.get("PB") or None,
        white=headers.get("PW") or None,
        grid=grid,
        komi=_komi(line, grid, source),
        handicap=_handicap(line, kinds),
        rule_set=_rule_set(line),
        result=headers.get("RE") or None,
        notes=line.notes,
        steps=steps,
        turn=turn if turn in OPPONENT and not kinds[turn_at:].strip("XO.") else None,
        source=source,
    )
    for number in sorted(record.forced) if "KO[" in source else ():
        line.note(f"move {number} is marked KO, so it is played whether it is legal or not")
    return record


def _check_setups(steps: str, grid: Grid) -> None:
    if len(re.findall("[XO.]+", steps[::3])) > MOST_SETUPS:
        raise InputError(f"it sets up stones between moves more than {MOST_SETUPS:,} times")
    if outside := set(re.findall("[XO.](..)", steps)) - _names(grid).keys():
        raise InputError(f"the setup point [{min(outside)}] is off the {grid} board")


def _komi(line: MainLine, grid: Grid, source: str) -> float:
    written = line.headers.get("KM", "0")
    number = _NUMBER.match(written)
    if number is None:
        line.note(f"KM[{quoted(written)}] is no number; komi is 0")
        return 0.0
    komi = points = float(number[0].replace(",", "."))
    # Chinese servers count in hundredths, and under Chinese rules in stones, each worth two points.
    is_whole = number[0].lstrip("+-").isdigit()
    if komi % 25 == 0 and (abs(komi) >= 150 or (is_whole and abs(komi) in (50, 100))):
        points = komi / 100
    if abs(points) in (2.25, 2.75, 3.25, 3.75):
        points *= 2
    if points != komi and f"AP[{WRITER}:" in source:  # we write points, whatever their number
        points = komi
    if points != komi or number[0].replace(",", ".") != written:
        line.note(f"KM[{quoted(written)}] is read as {points:g}")
    elif abs(points) > grid.area:
        line.note(f"KM[{quoted(written)}] is more than the whole board")
    return points


def _handicap(line: MainLine, kinds: str) -> int:
    written = line.headers.get("HA", "0")
    if written == "0":
        return 0
    if not re.fullmatch("[0-9]{1,3}", written) or int(written) < 2:
        line.note(f"HA[{quoted(written)}] is no number of handicap stones, and is ignored")
        return 0
    if not _places_stones(kinds):
        line.note(f"HA[{written}] comes with no AB, so no handicap stones are placed")
    return int(written)


def _rule_set(line: MainLine) -> str | None:
    written = line.headers.get("RU")
    name = _find_rule_set(written[:40]) if written else None
    if written and name is None:
        line.note(f"RU[{quoted(written)}] is unknown; positional superko and no suicide are used")
    return name


@functools.cache
def _names(grid: Grid) -> dict[str, str]:
    """The name of each point, by its letters in SGF."""
    return {NO_POINT: "pass"} | {letters_of(grid, i): name for i, name in enumerate(grid.names)}


def letters_of(grid: Grid, index: int) -> str:
    row, column = divmod(index, grid.width)
    return "" if index == PASS else chr(ord("a") + column) + chr(ord("a") + row)
