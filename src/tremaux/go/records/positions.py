"""One position from a file, which is a record or a diagram."""

from itertools import islice
from os import PathLike

from tremaux import textfile
from tremaux.errors import InputError
from tremaux.go.board import Board
from tremaux.go.records import sgf
from tremaux.go.records.charsets import Notes
from tremaux.go.records.record import LARGEST_FILE, NO_GAME, Record, games, text_of
from tremaux.go.rules import IllegalMove, rule_set_named

LARGEST_DIAGRAM = 100_000


def read_position(
    path: str | PathLike[str],
    move: int | None = None,
    game: int | None = None,
    rules: str | None = None,
    *,
    force: bool = False,
) -> tuple[Board, Record | None]:
    """The board after `move` moves of game number `game`, from 1; and its record, if it has one.

    The defaults are the end of the first game, under its own rules. An illegal move raises
    `IllegalMove`, unless `force` has it played as `Record.board` does.
    """
    chosen = rule_set_named(rules)
    text, notes = text_of(textfile.read_bytes(path, LARGEST_FILE))
    try:
        if not sgf.GAME_START.search(text):
            return _from_diagram(text, move, game, chosen), None
        record = _nth_game(text, notes, game)
        record.rule_set, record.file = chosen or record.rule_set, str(path)
        return record.board(move, force=force), record
    except IllegalMove:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _from_diagram(text: str, move: int | None, game: int | None, rules: str | None) -> Board:
    if len(text) > LARGEST_DIAGRAM:
        raise InputError(NO_GAME)
    try:
        board = Board.from_diagram(text, rules=rules)
    except InputError as error:
        raise InputError(f"it has no SGF game, and is no diagram either: {error}") from None
    if move or game not in (None, 1):
        raise InputError("a diagram has one position and no moves")
    return board


def _nth_game(text: str, notes: Notes, number: int | None) -> Record:
    record, end = next(islice(games(text, notes), (number or 1) - 1, None), (None, 0))
    if record is None:
        raise InputError(f"there is no game {number}")
    if isinstance(record, InputError):
        raise record
    if number is None and sgf.GAME_START.search(text, end):
        record.notes.append("this is the first of several games in the file")
    return record
