"""The Towers of Hanoi. Pegs and discs count from 1, and disc 1 is the smallest.

Read `textbook.py` first. `calls.py` and `plan.py` turn its recursion into data.

A position is the peg of each disc, smallest first.

>>> print(*recursive(2), sep=", ")
1 -> 2, 1 -> 3, 2 -> 3
>>> plan = solve(64)
>>> plan.length, plan.move(2**63)
(18446744073709551615, Move(disc=64, source=1, target=3))
>>> solve(start="112", goal="221").length
5
"""

from tremaux.puzzles.hanoi.calls import Call
from tremaux.puzzles.hanoi.checking import Verdict, check, read_moves
from tremaux.puzzles.hanoi.game import Game
from tremaux.puzzles.hanoi.plan import Plan
from tremaux.puzzles.hanoi.rules import Hanoi, IllegalMove, Move, Towers, position
from tremaux.puzzles.hanoi.solving import solve
from tremaux.puzzles.hanoi.textbook import iterative, recursive
from tremaux.support import painters

painters.register(Plan, "tremaux.puzzles.hanoi.picture:animation")
painters.register(Towers, "tremaux.puzzles.hanoi.picture:still")

__all__ = [
    "Call",
    "Game",
    "Hanoi",
    "IllegalMove",
    "Move",
    "Plan",
    "Towers",
    "Verdict",
    "check",
    "iterative",
    "position",
    "read_moves",
    "recursive",
    "solve",
]
