"""Go: the rules, groups, ladders, scoring and game records. The manual is docs/go.md.

Read `board.py` first. `records/` handles SGF files, and `kernels/` is the compiled board.
"""

from typing import TYPE_CHECKING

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
from tremaux.support.lazy import on_demand

if TYPE_CHECKING:
    from tremaux.go.pictures import picture
    from tremaux.go.random_games import Playouts, playouts
    from tremaux.go.records.arrays import Replayed, replay
else:
    __getattr__ = on_demand(
        __name__,
        {
            "pictures": ["picture"],
            "random_games": ["Playouts", "playouts"],
            "records.arrays": ["Replayed", "replay"],
        },
    )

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
