"""The native engine on problems that stay off the lanes, against their C twins."""

import statistics

import tremaux
from bench import scalar, textbook
from bench.harness import Row, baseline, process, ratio, timed

TEXTBOOK = [
    ("knight's tours, 5 by 6", textbook.Knight, 5, 6),
    ("a rat in a maze, 6 by 6", scalar.Maze, 6, 6),
    ("Hamiltonian paths, by neighbour lists", scalar.Hamilton, 22, 24),
    ("colourings, in a dict", scalar.Colouring, 26, 24, 4),
    ("dominoes, 8 by 8", scalar.Dominoes, 8, 8),
    ("peg solitaire", scalar.Pegs, 5, 1),
    ("a salesman's short tours", scalar.Tours, 14, 280),
    ("a word in a grid of letters", scalar.WordSearch, 8, 17),
    ("change for 400", scalar.Change, 400),
    ("13 queens, in three sets", scalar.SetQueens, 13),
]


def against_c(work, cls, *args, target):
    twin = ("textbook", "knight") if cls is textbook.Knight else ("scalar", cls.__name__)
    theirs, printed = process(baseline(twin[0]), twin[1], *args)
    problem = cls(*args)
    tremaux.count(problem, limit=1, engine="native")
    ours, count = timed(lambda: tremaux.count(problem, workers=1, engine="native"))
    assert count == int(printed)
    return ratio(work, theirs, ours, target)


def run():
    rows = [against_c(*case, target=0.6) for case in TEXTBOOK]
    yield from rows
    yield Row("geometric mean of those", statistics.geometric_mean(r.figure for r in rows), "x", 1)
    yield against_c("self-avoiding walks, in a set of pairs", scalar.Walks, 17, target=0.2)
    yield against_c("the same in a frozenset", scalar.FrozenWalks, 16, target=None)
