import random

import numpy as np
import pytest
from queens_reference import ALL, UNIQUE, boards, images

import tremaux
from tremaux.errors import InputError
from tremaux.puzzles import queens
from tremaux.puzzles.queens.problems import MirroredQueens
from tremaux.puzzles.queens.symmetric import EightfoldQueens, TurnedQueens


@pytest.mark.parametrize("n", range(15))
def test_counts_are_the_published_ones(n):
    assert (queens.count(n), queens.count(n, unique=True)) == (ALL[n], UNIQUE[n])


@pytest.mark.parametrize("n", range(10))
def test_listings_are_the_textbooks(n):
    def listed(problem):
        return [solution.path for solution in tremaux.solutions(problem)]

    assert listed(queens.problem(n)) == listed(queens.problem(n, drawn=True)) == boards(n)
    assert listed(queens.problem(n, unique=True)) == sorted({min(images(b)) for b in boards(n)})
    assert tremaux.count(MirroredQueens(n)) == len(boards(n))


@pytest.mark.parametrize("engine", ["native", "vector"])
def test_a_named_engine_counts_with_all_eight_symmetries(engine):
    assert [queens.count(n, engine=engine) for n in range(4, 16)] == ALL[4:16]


def test_eight_symmetries_save_over_half_of_the_nodes_that_a_mirror_leaves():
    mirrored, eightfold = (tremaux.profile(kind(11)) for kind in (MirroredQueens, EightfoldQueens))
    assert 2 * sum(eightfold.nodes) < sum(mirrored.nodes)


def test_the_state_of_21_queens_fits_32_bit_lanes():
    assert len(EightfoldQueens(21).entries) << 21 < 2**31


@pytest.mark.parametrize("n", range(2, 10))
def test_turned_queens_are_those_that_a_turn_leaves_alone(n):
    turns = [list(images(board))[::2] for board in boards(n)]
    assert tremaux.count(TurnedQueens(n, 4)) == sum(t[0] == t[3] for t in turns)
    assert tremaux.count(TurnedQueens(n, 2)) == sum(t[1] == t[3] for t in turns)


@pytest.mark.parametrize("seed", range(30))
def test_given_queens_keep_the_boards_that_hold_them(seed):
    chance = random.Random(seed)
    n = chance.randint(4, 9)
    given = chance.sample(list(enumerate(chance.choice(boards(n)))), chance.randint(1, 3))
    if seed % 3 == 0:  # perhaps in no solution
        given = [(chance.randrange(n), chance.randrange(n))]
    expected = [b for b in boards(n) if all(b[column] == row for column, row in given)]
    assert [s.path for s in tremaux.solutions(queens.problem(n, given))] == expected
    assert queens.count(n, iter(given)) == len(expected)
    assert queens.place(n, iter(given)) == (expected[0] if expected else None)


def test_a_queen_given_in_each_row_of_a_column_covers_every_solution():
    assert sum(queens.count(12, [(7, row)]) for row in range(12)) == ALL[12]


def test_numpys_integers_do_not_overflow():
    assert queens.count(np.uint8(9), unique=True) == UNIQUE[9]
    assert queens.count(9, np.array([[0, 8]], np.uint8)) == sum(b[0] == 8 for b in boards(9))
    assert queens.is_valid(np.array(queens.place(np.uint8(200)), np.uint8))


def test_a_joined_count_says_how_to_go_on_when_a_gpu_is_named(tmp_path):
    saved = tmp_path / "queens.json"
    assert queens.count(12, checkpoint=saved) == ALL[12]
    with pytest.raises(InputError, match="Leave out the device"):
        queens.count(12, checkpoint=saved, device="cuda")
    assert queens.count(12, checkpoint=saved) == ALL[12]


def test_a_depth_limit_counts_columns():
    assert queens.count(8, max_depth=8) == 92


@pytest.mark.parametrize("n", [20, 30, 40])
def test_a_timeout_stops_a_unique_count(n):
    with pytest.raises(tremaux.Timeout, match=r"0\.05 s") as caught:
        queens.count(n, unique=True, timeout=0.05)
    assert caught.value.partial >= 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((-1,), "size of the board"),
        ((8.5,), "whole number"),
        ((8, (0, 3)), "pairs of a column and a row"),
        ((1001,), "not searched"),
        ((8, [(8, 0)]), "off the 8 by 8 board"),
        ((8, [(0, -1)]), "off the 8 by 8 board"),
        *(
            ((8, [(2, 2), other]), "attack each other")
            for other in [(2, 5), (5, 2), (4, 4), (4, 0)]
        ),
        ((8, [(0, 0)], True), "none is unique"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        queens.count(*arguments)
