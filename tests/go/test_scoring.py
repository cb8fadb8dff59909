import random

import pytest

from tremaux import InputError
from tremaux.go import RULE_SETS, Board, parse_sgf, score, write_sgf

WALLS = "SZ[5]AB[ca:ce]AW[da:de]"


def finished_game(seed, handicap):
    """Random play into every point but the eyes."""
    chance, board = random.Random(seed), Board(7, 0.5, rules="Japanese", ko="positional")
    if handicap:
        board.handicap(handicap)
    while not board.is_over:
        moves = [p for p in board.legal_moves()[:-1] if not board.is_eye(board.turn, p)]
        board.play(board.turn, chance.choice(moves or ["pass"]))
    return board


@pytest.mark.parametrize("handicap", [0, 2, 4])
def test_area_and_territory_differ_by_the_stones_played(handicap):
    for seed in range(4):
        board = finished_game(seed, handicap)
        played = [move.colour for move in board.moves if move.point != "pass"]
        area = score(board).margin + handicap + played.count("B") - played.count("W")
        for rules, owed in ("NZ", 0), ("Chinese", handicap), ("AGA", max(handicap - 1, 0)):
            board.rule_set = rules
            assert score(board).margin == area - owed


def test_eyes_in_seki_are_no_territory():
    seki = """. X . O . O X . X .
              X X X O O O X X X X
              O O O X X X X . . .
              . . O X . . . . . ."""
    japanese, chinese = (score(Board.from_diagram(seki, rules=r)) for r in ("jp", "cn"))
    assert chinese.territory.keys() - japanese.territory.keys() == {"A4", "E4"}
    assert (japanese.black, japanese.white) == (11, 2)


def test_large_eyes_in_seki_are_no_territory():
    seki = """. . X . O . . O X . .
              . . X X O . . O X . .
              X X X O O O O O X . .
              O O O X X X X X X . .
              O O O X . . . . . . .
              . . O X . . . . . . .
              O O O X . . . . . . .
              . . O X . . . . . . ."""
    japanese = score(Board.from_diagram(seki, rules="jp"))
    assert (japanese.black, japanese.white) == (36, 4)


@pytest.mark.parametrize(("eye", "points"), [("... XXX", 3), (".... XXXX", 4), ("... ...", 6)])
def test_an_unfilled_neutral_point_beside_a_living_group_makes_no_seki(eye, points):
    top, second = eye.split()
    rows = [f"{top}X.O.O.", f"{second}XXOOOO", "X" * len(top) + "XXOOOO"]
    assert score(Board.from_diagram("\n".join(rows), rules="jp")).black == points


def test_a_false_eye_does_not_lift_a_group_out_of_seki():
    rows = (
        ".X.OOX.X. XXOOX.XX. OXOOX.X.. OO.OXXXX. O.OXXXX.. OOOOXOXXX OXOXXOOOO XXXXXO..O .X.XOO.O."
    )
    territory = score(Board.from_diagram(rows.replace(" ", "\n"), rules="Japanese")).territory
    assert "A1" in territory and not {"A9", "C6", "B5"} & territory.keys()


@pytest.mark.parametrize(
    ("ending", "dead"),
    [
        ("W[ab];B[eb];W[];B[]TB[aa:be]TW[ea:ee]", ["A4", "E4"]),
        ("W[ab];TB[ab][ca];B[tt]", ["A4"]),
        ("W[ab];W[ac]TB[ab]TW[]", ["A4"]),
        ("W[ab]TB[ab];B[bb]", []),
        ("W[ab](;B[])(;B[]TB[ab])", []),
    ],
)
def test_marks_name_the_dead(ending, dead):
    [record] = parse_sgf(f"(;{WALLS};{ending})")
    assert record.dead() == dead and set(dead) <= set(record.score().dead)


@pytest.mark.parametrize(("mark", "cause"), [("TB[A4]", "not a point"), ("TW[aa:zz]", "off the")])
def test_bad_marks(mark, cause):
    with pytest.raises(InputError, match=cause):
        parse_sgf(f"(;{WALLS}{mark})")[0].score()


@pytest.mark.parametrize("rules", [None, *RULE_SETS])
def test_a_written_board_scores_the_same(rules):
    board = Board(9, rules=rules)
    board.handicap(3)
    assert parse_sgf(write_sgf(board))[0].score() == score(board)
    board.undo()
    assert score(board).compensation == 0


def test_a_handicap_without_stones_earns_nothing():
    assert parse_sgf("(;RU[Chinese]HA[2];B[aa];W[bb])")[0].score().compensation == 0
