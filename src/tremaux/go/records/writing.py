"""Write records and boards as SGF."""

import functools
from collections.abc import Iterable
from decimal import Decimal

from tremaux.go.board import Board, Position
from tremaux.go.grid import Grid
from tremaux.go.records import sgf
from tremaux.go.records.record import WRITER, Record, letters_of
from tremaux.go.rules import RULE_SETS, Rules, rules_of
from tremaux.problem import bits

Game = Record | Board | sgf.Node


def write_sgf(games: Game | Iterable[Game]) -> bytes:
    """The content of an SGF file, in UTF-8, for one game or many.

    A record keeps all its variations, properties and values; only `CA` changes. A board gives its
    setup stones and moves.

    >>> board = Board(9, rules="Chinese")
    >>> board.play("B", "E5")
    >>> print(write_sgf(board).decode())
    (;FF[4]GM[1]AP[Tremaux:...]SZ[9]KM[7.5]RU[Chinese]
    ;B[ee])
    """
    return sgf.write(map(tree_of, [games] if isinstance(games, Game) else games)).encode()


def tree_of(game: Game) -> sgf.Node:
    """The root node of a game. Set properties on a board's, such as `PB`, before it is written."""
    if not isinstance(game, Board):
        return game.tree if isinstance(game, Record) else game
    root = node = _root(game)
    forced, played = {illegal.number for illegal in game.forced}, 0
    situations = [*((change[2], change[3]) for change in game.history), (game.position, game.turn)]
    for (colour, index, before, *_), (after, turn) in zip(
        game.history, situations[1:], strict=True
    ):
        if colour or "PL" in node or node is not root:
            node = node.add()
        if colour:
            node[colour] = letters_of(game.grid, index)
            if (played := played + 1) in forced:
                node["KO"] = ""
        else:
            node.properties |= _setup(game.grid, before, after)
            node["PL"] = turn
    return root


def _root(board: Board) -> sgf.Node:
    root = sgf.Node()
    root["FF"], root["GM"], root["AP"] = "4", "1", _application()
    root["SZ"] = (
        str(board.width) if board.width == board.height else f"{board.width}:{board.height}"
    )
    root["KM"] = f"{Decimal(repr(board.komi)):f}"
    if board.handicap_stones:
        root["HA"] = str(board.handicap_stones)
    if board.rule_set and board.rules == rules_of(board.rule_set):
        root["RU"] = board.rule_set
    elif board.rules != Rules():  # the moves must be legal when they are read back
        root["RU"] = next(name for name, rules in RULE_SETS.items() if rules == board.rules)
    elif not board.handicap_stones:  # Chinese rules would give White points for them
        root["RU"] = "Chinese"
    return root


@functools.cache
def _application() -> str:
    from importlib.metadata import version

    return f"{WRITER}:{version('tremaux')}"


def _setup(grid: Grid, before: Position, after: Position) -> dict[str, list[str]]:
    added = {
        "AB": after[1] & ~before[1],
        "AW": (before[0] | before[1]) & ~(after[0] | after[1]),
        "AE": after[0] & ~before[0],
    }
    return {name: [letters_of(grid, i) for i in bits(mask)] for name, mask in added.items() if mask}
