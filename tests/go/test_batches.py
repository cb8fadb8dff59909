"""The compiled kernels, against `Board`."""

import pickle
import random

import numpy as np
import pytest

from tremaux import InputError, Timeout, go
from tremaux.go.records import checking
from tremaux.go.records.replaying import WORTH_COMPILING, Referee


def as_array(board):
    return [[{"X": 1, "O": -1, ".": 0}[symbol] for symbol in row] for row in board.rows()]


def wild_record(seed, random_game):
    """A legal game, with a setup in the middle, and then any moves at all."""
    chance = random.Random(seed)
    name = chance.choice(list(go.RULE_SETS))
    board = random_game(seed, (4, 3), chance.randrange(30), **go.RULE_SETS[name]._asdict())
    if seed % 2:
        board.setup(*(chance.sample(board.grid.names, 2) for _ in range(3)))
    more = "".join(
        f";{colour}[{chance.choice('abcd')}{chance.choice('abc')}]" for colour in "BW"[: seed % 3]
    )
    return go.parse_sgf(go.write_sgf(board).decode().rstrip(")\n") + more + ")")[0]


def test_replay_agrees_with_the_board(random_game):
    records = [wild_record(seed, random_game) for seed in range(200)]
    replayed = go.replay(records, truncate=True)
    assert 20 < len(replayed.illegal) < 180
    for g, record in enumerate(records):
        slow, fast = Referee().judge(record), Referee(WORTH_COMPILING).judge(record)
        assert (slow.captures, str(slow.illegal)) == (fast.captures, str(fast.illegal))
        board = record.board(slow.illegal and slow.illegal.number - 1)
        assert replayed.finals[g].tolist() == as_array(board)
        assert replayed.captures[g].tolist() == list(board.captures.values())
        assert replayed.starts[g + 1] - replayed.starts[g] == board.move_count
        for k, (colour, point) in enumerate(board.moves, replayed.starts[g]):
            assert replayed.colours[k] == (1 if colour == "B" else -1)
            assert replayed.moves[k] == [*board.grid.names, "pass"].index(point)
            if g < 40:
                assert replayed.boards[k].tolist() == as_array(record.board(k - replayed.starts[g]))
    lean = go.replay(records, truncate=True, boards=False)
    assert lean.boards.size == 0 and np.array_equal(lean.finals, replayed.finals)


def test_the_largest_board(random_game):
    board = random_game(0, 25, 3)
    board.setup(white=["Z1", "A25"], black=["Z2", "A24"])
    for point in "Y1", "B25":
        board.play("B", point)
    assert go.replay(go.parse_sgf(go.write_sgf(board))).finals[0].tolist() == as_array(board)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("(;B[aa];W[aa])", "move 2"), ("(;B[zz])", "off the board"), ("(;)(;SZ[9])", "9x9")],
)
def test_replay_refuses(text, cause):
    with pytest.raises(InputError, match=cause):
        go.replay(go.parse_sgf(text))


def is_true_eye(board, colour, point):
    row, column = divmod(board.grid.index(point), board.width)
    corners = [(row + r, column + c) for r in (-1, 1) for c in (-1, 1)]
    inside = [board[corner] for corner in corners if corner in board.grid.indices]
    foes = sum(stone not in (None, colour) for stone in inside)
    return board.is_eye(colour, point) and foes + (len(inside) < 4) < 2


@pytest.mark.parametrize("size", [1, (1, 5), (5, 4), 9, 25])
def test_playouts_are_legal_complete_and_rightly_scored(size):
    played = go.playouts(size, 1 if size == 25 else 30, seed=1, moves=True)
    for moves, length, margin in zip(played.moves, played.lengths, played.margins, strict=True):
        board = go.Board(size, ko="simple")
        for move in moves[:length]:
            point, colour = [*board.grid.names, "pass"][move], board.turn
            if point == "pass":
                assert all(is_true_eye(board, colour, p) for p in board.legal_moves()[:-1])
            else:
                assert not is_true_eye(board, colour, point)
            board.play(colour, point)
        assert (moves[length:] == -1).all()
        assert go.score(board).margin == margin if board.is_over else length == len(moves)
    assert played.ownership.sum() == pytest.approx(played.margins.mean() + 7.5)


def test_playouts_choose_uniformly_and_honour_a_ko():
    board = go.Board.from_diagram(". X O . .\nX O . O .\n. X O . .")
    board.play("B", "C2")
    firsts = go.playouts(board, 5000, seed=0, moves=True).moves[:, 0]
    points, counts = np.unique(firsts, return_counts=True)
    assert [board.grid.names[point] for point in points] == board.legal_moves()[:-1]
    assert counts.min() > 880 and counts.max() < 1120


def test_a_seed_repeats_on_any_workers():
    one, two, other = (go.playouts(9, 3000, s, workers=w) for s, w in ((1, 1), (1, 2), (2, 2)))
    assert np.array_equal(one.margins, two.margins) and (one.margins != other.margins).any()
    with pytest.raises(Timeout):
        go.playouts(9, 10**6, timeout=0.01)


def test_a_check_resumes_after_every_game_and_elsewhere(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.sgf").write_text("(;B[aa])(;SZ[99]) (;B[aa];W[aa])" * (name != "b"))
    job = checking.CheckJob(tmp_path)
    tasks, reports = job.split(*job.tasks()), []
    while tasks:
        done = pickle.loads(pickle.dumps(job)).run(tasks.pop(0), budget=-1)
        tasks[:0] = done.rest
        reports += done.result
    assert reports == list(go.check(tmp_path))
    assert [report["game"] for report in reports] == [1, 2, 3, 1, 1, 2, 3]
