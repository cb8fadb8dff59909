"""Go: the rules, groups, ladders, scoring and game records. The manual is docs/go.md."""

import importlib
from typing import TYPE_CHECKING, Any

from tremaux.go.board import Board
from tremaux.go.counting import LegalPositions
from tremaux.go.groups import Group, Visit, group, visits
from tremaux.go.gtp import Player
from tremaux.go.reading import Reading, capture, ladder
from tremaux.go.records.checking import Report, check
from tremaux.go.records.positions import read_position
from tremaux.go.records.record import Record, parse_sgf, read_sgf
from tremaux.go.records.sgf import Node
from tremaux.go.records.writing import tree_of, write_sgf
from tremaux.go.rules import RULE_SETS, IllegalMove, Move, Rules
from tremaux.go.scoring import Score, score
from tremaux.support import painters

if TYPE_CHECKING:
    from tremaux.go.pictures import picture
    from tremaux.go.random_games import Playouts, playouts
    from tremaux.go.records.arrays import Replayed, replay

_SLOW_TO_IMPORT = {
    "Playouts": "random_games",
    "Replayed": "records.arrays",
    "picture": "pictures",
    "playouts": "random_games",
    "replay": "records.arrays",
}

painters.register(Board, "tremaux.go.pictures:picture")

__all__ = [
    "RULE_SETS",
    "Board",
    "Group",
    "IllegalMove",
    "LegalPositions",
    "Move",
    "Node",
    "Player",
    "Playouts",
    "Reading",
    "Record",
    "Replayed",
    "Report",
    "Rules",
    "Score",
    "Visit",
    "capture",
    "check",
    "group",
    "ladder",
    "parse_sgf",
    "picture",
    "playouts",
    "read_position",
    "read_sgf",
    "replay",
    "score",
    "tree_of",
    "visits",
    "write_sgf",
]


def __getattr__(name: str) -> Any:
    if name not in _SLOW_TO_IMPORT:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_SLOW_TO_IMPORT[name]}"), name)
