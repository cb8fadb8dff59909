"""Game records: what an SGF game says, replayed on a board, and written again."""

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
from tremaux.go.records.mainline import NO_POINT, MainLine, main_lines, quoted
from tremaux.go.rules import BLACK, OPPONENT, WHITE, Move, Rules, rule_set

LARGEST_FILE = 2**28
MOST_SETUPS = 2000  # each costs a search of the whole board
NO_GAME = "there is no SGF game in it: a game begins with `(;` and a property"

_SETUP_OR_MOVE = re.compile(r"((?:[XO.]..)+)|[BW]..")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,9}(?:[.,][0-9]*)?|[.,][0-9]+)")
_grid_of = functools.lru_cache(maxsize=64)(grid_of)
_rule_set = functools.lru_cache(maxsize=64)(rule_set)


@dataclass
class Record:
    """One game of an SGF file. All but `tree` is about its main line."""

    black: str | None
    white: str | None
    grid: Grid = field(repr=False)
    komi: float
    handicap: int
    rules: Rules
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

    def board(self, move: int | None = None) -> Board:
        """The game after so many moves, or at its end. Raises `IllegalMove`. O(moves)."""
        if move is not None and move not in range(self.move_count + 1):
            raise InputError(f"there is no move {move!r}: the game has {self.move_count} moves")
        ko, suicide = self.rules
        board = Board(self.size, self.komi, ko=ko, suicide=suicide, strict=False)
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
                board.play(step[0], names.get(step[1:]) or self._off_board(step[1:]))
                played += 1
        board.turn = self.turn or board.turn
        return board

    def _repr_svg_(self) -> str | None:
        with suppress(InputError):
            return self.board()._repr_svg_()
        return None

    def _set_up(self, board: Board, steps: str, turn: str | None) -> None:
        symbols = {self._name(steps[i + 1 : i + 3]): steps[i] for i in range(0, len(steps), 3)}
        black, white, empty = ([p for p in symbols if symbols[p] == symbol] for symbol in "XO.")
        board.setup(black, white, empty, turn)

    def _name(self, letters: str) -> str:
        return _names(self.grid).get(letters) or str(self._off_board(letters))

    @staticmethod
    def _off_board(letters: str) -> tuple[int, int]:
        return ord(letters[1]) - ord("a"), ord(letters[0]) - ord("a")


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


def text_of(data: bytes | str) -> tuple[str, str | None]:
    """The text of a file, and a note on its charset."""
    if len(data) > LARGEST_FILE:
        raise InputError(f"it is larger than the limit of {LARGEST_FILE // 2**20} MiB")
    if isinstance(data, str):
        return data.removeprefix("\N{BYTE ORDER MARK}"), None
    return charsets.decode(data)


def games(text: str, note: str | None, start: int = 0) -> Iterator[tuple[Record | InputError, int]]:
    """Each game from `start` on, or why it is unreadable; and where in `text` it ends."""
    line = None
    for line in main_lines(text, start):
        if note:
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
    return Record(
        black=headers.get("PB") or None,
        white=headers.get("PW") or None,
        grid=grid,
        komi=_komi(line, grid),
        handicap=_handicap(line, kinds),
        rules=_rules(line),
        result=headers.get("RE") or None,
        notes=line.notes,
        steps=steps,
        turn=turn if turn in OPPONENT and not kinds[turn_at:].strip("XO.") else None,
        source=text[line.start : line.end],
    )


def _check_setups(steps: str, grid: Grid) -> None:
    if len(re.findall("[XO.]+", steps[::3])) > MOST_SETUPS:
        raise InputError(f"it sets up stones between moves more than {MOST_SETUPS:,} times")
    if outside := set(re.findall("[XO.](..)", steps)) - _names(grid).keys():
        raise InputError(f"the setup point [{min(outside)}] is off the {grid} board")


def _komi(line: MainLine, grid: Grid) -> float:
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
    if not kinds.startswith(("X", "O", ".", "BB")):
        line.note(f"HA[{written}] comes with no AB, so no handicap stones are placed")
    return int(written)


def _rules(line: MainLine) -> Rules:
    written = line.headers.get("RU")
    rules = _rule_set(written[:40]) if written else Rules()
    if written and rules is None:
        line.note(f"RU[{quoted(written)}] is unknown; positional superko and no suicide are used")
    return rules or Rules()


@functools.cache
def _names(grid: Grid) -> dict[str, str]:
    """The name of each point, by its letters in SGF."""
    return {NO_POINT: "pass"} | {letters_of(grid, i): name for i, name in enumerate(grid.names)}


def letters_of(grid: Grid, index: int) -> str:
    row, column = divmod(index, grid.width)
    return "" if index == PASS else chr(ord("a") + column) + chr(ord("a") + row)
