"""Write records and boards as SGF."""

from collections.abc import Iterable

from tremaux.go.board import Board, Position
from tremaux.go.grid import Grid
from tremaux.go.records import sgf
from tremaux.go.records.record import Record, letters_of
from tremaux.go.rules import RULE_SETS, WHITE
from tremaux.problem import bits

Game = Record | Board | sgf.Node


def write_sgf(games: Game | Iterable[Game]) -> bytes:
    """The content of an SGF file, in UTF-8, for one game or many.

    A record keeps all its variations, properties and values; only `CA` changes. A board gives its
    setup stones and moves.

    >>> board = Board(9)
    >>> board.play("B", "E5")
    >>> print(write_sgf(board).decode())
    (;FF[4]GM[1]SZ[9]KM[7.5]RU[Chinese]
    ;B[ee])
    """
    return sgf.write(map(tree_of, [games] if isinstance(games, Game) else games)).encode()


def tree_of(game: Game) -> sgf.Node:
    """The root node of a game. Set properties on a board's, such as `PB`, before it is written."""
    if not isinstance(game, Board):
        return game.tree if isinstance(game, Record) else game
    root = node = _root(game)
    situations = [*((change[2], change[3]) for change in game.history), (game.position, game.turn)]
    for (colour, index, before, *_), (after, turn) in zip(
        game.history, situations[1:], strict=True
    ):
        if colour or "PL" in node or node is not root:
            node = node.add()
        if colour:
            node[colour] = letters_of(game.grid, index)
        else:
            node.properties |= _setup(game.grid, before, after)
            node["PL"] = turn
    stones = len(root.properties.get("AB", ()))
    if stones > 1 and root["PL"] == WHITE and "AW" not in root:
        root["HA"] = str(stones)
    return root


def _root(board: Board) -> sgf.Node:
    root = sgf.Node()
    root["FF"], root["GM"] = "4", "1"
    root["SZ"] = (
        str(board.width) if board.width == board.height else f"{board.width}:{board.height}"
    )
    root["KM"] = repr(board.komi)
    root["RU"] = next(name for name, rules in RULE_SETS.items() if rules == board.rules)
    return root


def _setup(grid: Grid, before: Position, after: Position) -> dict[str, list[str]]:
    added = {
        "AB": after[1] & ~before[1],
        "AW": (before[0] | before[1]) & ~(after[0] | after[1]),
        "AE": after[0] & ~before[0],
    }
    return {name: [letters_of(grid, i) for i in bits(mask)] for name, mask in added.items() if mask}
