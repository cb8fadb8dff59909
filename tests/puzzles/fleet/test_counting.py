import itertools
import math
import random
from fractions import Fraction

import pytest

import tremaux
from tremaux.puzzles.fleet import (
    DoesNotFit,
    Fleet,
    Placing,
    Ship,
    Shots,
    TooLarge,
    count,
    deal,
    fire,
    odds,
    sample,
)


@pytest.mark.parametrize(
    ("fleet", "boards"),
    [
        (Fleet(), 1855545978831780),
        (Fleet((5, 4, 3, 3, 2)), 1925751392),
        (Fleet((5, 4, 3, 3, 2), touching=True), 15046987768),
        (Fleet((1,) * 16, 8, 8), 281571),  # the most kings on a chessboard
        (Fleet((2,) * 18, 6, 6, touching=True), 6728),  # domino tilings
        (Fleet((), 3, 3), 1),
    ],
)
def test_known_counts(fleet, boards):
    assert count(fleet) == boards


def test_every_tiny_fleet_agrees_with_brute_force_including_those_that_do_not_fit(every_board):
    for height, width in (1, 1), (1, 6), (2, 3), (3, 3), (4, 2), (3, 4):
        for k in 1, 2, 3, 4:
            for ships in itertools.combinations_with_replacement((1, 2, 4), k):
                fleet = Fleet(ships, height, width)
                assert count(fleet) == len(every_board(fleet)), fleet


@pytest.mark.parametrize("fleet", [Fleet((3, 2, 2, 1, 1), 6, 5), Fleet((3, 2, 2), 4, 6, True)])
def test_merge_agrees(fleet):
    assert tremaux.count(Placing(fleet), merge=True) == count(fleet)


@pytest.mark.parametrize("seed", range(60))
def test_a_game_agrees_with_brute_force_after_every_shot(seed, small_fleet, as_sets):
    fleet, boards = small_fleet(seed)
    secret, shots, fired = deal(fleet, seed=seed), Shots(), set()

    def seen(board):
        return fired & set().union(*board), {ship for ship in board if ship <= fired}

    for cell in random.Random(seed).sample(fleet.cells, min(len(fleet.cells), 7)):
        boards = {board for board in boards if seen(board) == seen(as_sets(secret))}
        found, problem = odds(fleet, shots), Placing(fleet, shots)
        assert found.boards == count(fleet, shots) == len(boards)
        for each in fleet.cells:
            covering = sum(any(each in ship for ship in board) for board in boards)
            assert found.chance(each) == Fraction(covering, len(boards))
        listed = [problem.board(s.path) for s in tremaux.solutions(problem, engine="python")]
        assert len(listed) == len(boards)
        assert set(map(as_sets, listed)) == boards
        assert set(map(as_sets, sample(fleet, 10, shots, seed=seed))) <= boards
        fired.add(cell)
        shots = fire(secret, shots, cell)[1]


@pytest.mark.parametrize("ships", [10, 17, 22, 45])
def test_counts_and_odds_past_64_bits_are_exact(ships):
    fleet = Fleet((1,) * ships, 2, 100, touching=True)
    found = odds(fleet)
    assert count(fleet) == found.boards == math.comb(200, ships)
    assert {n for row in found.counts for n in row} == {math.comb(199, ships - 1)}


def test_counts_between_64_and_84_bits():
    fleet = Fleet((1,) * 13, 2, 100, touching=True)
    assert 2**64 < math.comb(200, 13) < 2**84
    assert odds(fleet).boards == count(fleet) == math.comb(200, 13)


@pytest.mark.parametrize("fleet", [Fleet((3, 2, 1), 4, 4), Fleet((3, 2, 2), 3, 3, True)])
def test_half_the_boards_and_their_mirror_images_are_all(fleet, every_board):
    boards, found = every_board(fleet), odds(fleet)
    assert count(fleet) == found.boards == len(boards)
    for row, column in fleet.cells:
        assert found.counts[row][column] == sum((row, column) in s for b in boards for s in b)


def test_profiles_wider_than_64_bits(every_board):
    fleet = Fleet((8, 7), 9, 8)
    assert count(fleet) == len(every_board(fleet))


def test_classic_odds_are_symmetric_and_add_up_to_the_fleet():
    found = odds()
    assert sum(map(found.chance, found.fleet.cells)) == 20
    assert found.counts == found.counts[::-1] == [list(c) for c in zip(*found.counts, strict=True)]
    assert found.chance(found.best) == max(map(found.chance, found.fleet.cells))


def test_answers_to_shots():
    board = deal(Fleet((2,), 1, 3), Shots(misses=[(0, 2)]))
    shots, answers = Shots(), []
    for column in 2, 0, 0, 1, 0:
        answer, shots = fire(board, shots, (0, column))
        answers.append(answer)
    assert answers == ["miss", "hit", "hit", "sunk", "sunk"]
    assert odds(board.fleet, shots).best is None
    with pytest.raises(tremaux.InputError, match="d1 is off the board"):
        fire(board, shots, (0, 3))


@pytest.mark.parametrize(
    ("shots", "cause"),
    [
        (Shots([(0, 0)], [(0, 0)]), "a1 cannot be both"),
        (Shots(sunk=[Ship(0, 0, 5)]), "no ship of 5"),
        (Shots(sunk=[Ship(0, 0, 2), Ship(1, 2, 1)]), "too close"),
        (Shots(sunk=[Ship(0, 8, 3)]), "k1 is off the board"),
    ],
)
def test_impossible_shots_name_their_cause(shots, cause):
    with pytest.raises(tremaux.InputError, match=cause):
        odds(Fleet(), shots)


def test_shots_that_no_board_explains():
    fleet, shots = Fleet((3, 2), 5, 5), Shots(hits=[(0, 0), (1, 1)])
    assert count(fleet, shots) == 0
    for question in odds, deal:
        with pytest.raises(DoesNotFit, match="no board agrees"):
            question(fleet, shots)


def test_a_rounded_chance_never_claims_certainty():
    marks = odds(Fleet((1,), 1, 1)).marks(), odds(Fleet((1,), 20, 20)).marks(decimals=0)
    assert [mark[0, 0] for mark in marks] == ["100", "<1"]
    assert odds(Fleet((1,) * 199, 2, 100, True)).marks(decimals=0)[0, 0] == ">99"


def test_limits():
    with pytest.raises(TooLarge):
        count(Fleet(height=40, width=40))
    with pytest.raises(TooLarge):
        count(Fleet(tuple(range(1, 60)), 100, 100, touching=True), timeout=60)
    with pytest.raises(tremaux.Timeout):
        odds(timeout=0)
