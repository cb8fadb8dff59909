"""The `Problem` is checked against exact cover, and the lanes against the `Problem`."""

import random
from itertools import product

import pytest

import tremaux
from bench.sudokus import disguised
from tremaux.puzzles import sudoku
from tremaux.puzzles.cover import Cover
from tremaux.puzzles.sudoku import Grid, Sudoku

SHAPES = {4: (2, 2), 6: (2, 3), 9: (3, 3), 12: (3, 4), 16: (4, 4), 25: (5, 5)}


def facts(side, cell, digit):
    (r, c), (height, width) = divmod(cell, side), SHAPES[side]
    return [cell, ("row", r, digit), ("column", c, digit), (r // height, c // width, digit)]


def solves(solution, puzzle):
    cells, side = solution.cells, puzzle.side
    distinct = {fact for cell, digit in enumerate(cells) for fact in facts(side, cell, digit)}
    keeps_givens = all(
        given in (0, digit) for given, digit in zip(puzzle.cells, cells, strict=True)
    )
    return 0 not in cells and len(distinct) == 4 * side * side and keeps_givens


def count_as_cover(puzzle):
    side = puzzle.side
    every = list(product(range(side * side), range(1, side + 1)))
    options = [facts(side, c, d) for c, d in every if puzzle.cells[c] in (0, d)]
    items = dict.fromkeys(fact for c, d in every for fact in facts(side, c, d))
    return tremaux.count(Cover(options, items).problem(), engine="python")


def random_puzzle(chance, side, share, spoilt=False):
    height, width = SHAPES[side]
    digits = chance.sample(range(1, side + 1), side)
    full = [
        digits[(r % height * width + r // height + c) % side]
        for r, c in product(range(side), repeat=2)
    ]
    cells = [digit * (chance.random() < share) for digit in full]
    if spoilt:
        cells[chance.randrange(len(cells))] = chance.choice(digits)
    return Grid(bytes(cells))


def test_all_grids_of_4_by_4():
    assert tremaux.count(Sudoku(Grid(bytes(16)))) == 288
    assert tremaux.count(Sudoku(Grid(bytes(16))), merge=True) == 288


@pytest.mark.parametrize(("side", "share"), [(4, 0.2), (6, 0.3), (9, 0.42), (12, 0.6)])
def test_counts_agree_with_exact_cover(side, share):
    chance = random.Random(side)
    puzzles = [random_puzzle(chance, side, share, spoilt=k % 3 == 0) for k in range(12)]
    counts = list(sudoku.count_all(puzzles, engine="python"))
    assert counts == [count_as_cover(puzzle) for puzzle in puzzles]
    assert max(counts) > 1


@pytest.mark.parametrize(("side", "share"), [(9, 0), (16, 0.4), (25, 0.55)])
def test_large_grids_are_solved(side, share):
    puzzle = random_puzzle(random.Random(1), side, share)
    assert solves(sudoku.solve(puzzle, engine="python"), puzzle)


def test_lanes_agree_with_the_problem():
    chance = random.Random(2)
    puzzles = [random_puzzle(chance, 9, chance.uniform(0.3, 1), k % 2) for k in range(150)]
    puzzles += [Grid(bytes([1] * 81)), Grid(bytes(16)), Grid(bytes([1, 1] + [0] * 79))]
    expected = list(sudoku.count_all(puzzles, limit=500, engine="native"))
    assert {0, 1, 2, 500} <= set(expected)
    assert list(sudoku.count_all(puzzles, limit=500)) == expected
    for puzzle, solution, count in zip(puzzles, sudoku.solve_all(puzzles), expected, strict=True):
        assert solves(solution, puzzle) if count else solution is None


def test_a_puzzle_gets_the_same_solution_in_a_batch_as_alone():
    chance = random.Random(3)
    puzzles = [random_puzzle(chance, 9, chance.uniform(0, 0.4), k % 2) for k in range(120)]
    alone = [sudoku.solve(puzzle, engine="native") for puzzle in puzzles]
    assert list(sudoku.solve_all(puzzles)) == alone
    assert list(sudoku.solve_all(puzzles[::-1])) == alone[::-1]


def test_hard_puzzles_keep_their_order_on_two_workers():
    puzzles = sudoku.parse("\n".join(disguised(1500)))
    solutions = list(sudoku.solve_all(puzzles, workers=2))
    assert all(map(solves, solutions[::10], puzzles[::10]))
    assert list(sudoku.count_all(puzzles, workers=2)) == [1] * 1500


def test_a_puzzle_too_long_for_the_lanes_goes_to_the_engine():
    puzzles = [*sudoku.parse("\n".join(disguised(100))), Grid(bytes(81))]
    assert list(sudoku.count_all(puzzles, limit=30_000))[-2:] == [1, 30_000]
    counts = sudoku.count_all(puzzles, timeout=1)
    with pytest.raises(tremaux.Timeout):
        list(counts)


def test_a_state_is_drawn():
    problem = Sudoku(Grid.from_rows([[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 2]]))
    assert problem.draw(problem.start()).splitlines()[0] == "1 . | . ."
    assert problem.puzzle._repr_svg_().count("<text") == 2


@pytest.mark.parametrize("rows", [[[1, 2], [2, 1]], [[5] * 4] * 4, [[0] * 4] * 3, [["a"] * 4] * 4])
def test_rows_that_are_no_sudoku(rows):
    with pytest.raises(tremaux.InputError):
        Grid.from_rows(rows)
