"""Battleship fleets: deal a board, count the boards, find the best shot, solve the solitaire.

Read `rules.py` first, and then `problems.py`, the plain search. `profiles.py` explains the graph on
which boards are counted and sampled.

A cell is `(row, column)`, from 0.

>>> small = Fleet(ships=(3, 2), height=4, width=4)
>>> count(small)
104
>>> board, shots = deal(small, seed=1), Shots()
>>> while target := odds(small, shots).best:
...     answer, shots = fire(board, shots, target)
>>> answer, set(shots.sunk) == set(board.ships)
('sunk', True)
"""

from tremaux.puzzles.fleet.chances import Odds, odds
from tremaux.puzzles.fleet.counting import count
from tremaux.puzzles.fleet.notation import parse_cell, parse_puzzles, parse_shots, read_puzzles
from tremaux.puzzles.fleet.problems import Placing
from tremaux.puzzles.fleet.profiles import TooLarge
from tremaux.puzzles.fleet.rules import Board, Cell, DoesNotFit, Fleet, Ship, name
from tremaux.puzzles.fleet.sampling import batches, deal, sample
from tremaux.puzzles.fleet.shots import Shots, fire
from tremaux.puzzles.fleet.solitaire import Puzzle, Solitaire, generate, solve
from tremaux.support import painters

painters.register(Board, "tremaux.puzzles.fleet.pictures:board_picture")
painters.register(Odds, "tremaux.puzzles.fleet.pictures:heat_map")
painters.register(Puzzle, "tremaux.puzzles.fleet.pictures:puzzle_picture")

__all__ = [
    "Board",
    "Cell",
    "DoesNotFit",
    "Fleet",
    "Odds",
    "Placing",
    "Puzzle",
    "Ship",
    "Shots",
    "Solitaire",
    "TooLarge",
    "batches",
    "count",
    "deal",
    "fire",
    "generate",
    "name",
    "odds",
    "parse_cell",
    "parse_puzzles",
    "parse_shots",
    "read_puzzles",
    "sample",
    "solve",
]
