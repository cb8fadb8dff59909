import functools
import json
import pickle
import random
import shutil
import zlib
from pathlib import Path

import pytest
from queens_reference import ALL

import tremaux
from tremaux import questions
from tremaux.compiler.backend import machine
from tremaux.errors import InputError
from tremaux.puzzles import queens
from tremaux.puzzles.queens.joining import diagonals, kernel, lists, sampling, tiles, workspace
from tremaux.puzzles.queens.joining.job import JoinedHalves
from tremaux.support import store

SAVED = Path(__file__).parent / "saved"


@pytest.fixture
def patch(monkeypatch):
    """For changes that the tiles and the machine code would otherwise outlive."""

    def forget():
        tiles.families.cache_clear()
        workspace.kernel_for.cache_clear()

    forget()
    yield monkeypatch.setattr
    forget()


@pytest.mark.parametrize("n", [4, 5, 6, 7, 8, 9, 10, 11, 15, 16, 17, 18])
def test_counts_are_the_published_ones(n):
    assert questions.run_job(JoinedHalves(n), workers=2) == ALL[n]


@pytest.mark.parametrize("lanes", [2, 8])
def test_a_processor_without_avx2_counts_the_same(patch, tmp_path, lanes):
    machine.cpu()
    patch(machine, "cpu", lambda: ("generic", ""))
    patch(lists, "lane_count", lambda width: lanes)
    assert queens.count(13) == ALL[13]
    assert (
        queens.count(24, checkpoint=shutil.copy(SAVED / "layout-1-24.json", tmp_path)) == 19045248
    )


@pytest.mark.parametrize(
    ("n", "cuts", "work"), [(12, 3, 1), (13, 1, 1), (12, 11, 1e9), (13, 7, 1e9)]
)
def test_tiles_as_small_as_those_of_the_largest_boards_count_the_same(monkeypatch, n, cuts, work):
    monkeypatch.setattr(tiles, "families", functools.cache(tiles.families.__wrapped__))
    monkeypatch.setattr(tiles, "_TILE_WORK", int(work))
    monkeypatch.setattr(tiles, "_CUT_DIAGONALS", {6: cuts})
    assert tiles.count(n) > 1000
    assert queens.count(n, workers=1) == ALL[n]


def test_memory_grows_when_it_runs_short(monkeypatch):
    monkeypatch.setattr(workspace, "FIRST_WORDS", kernel.BOUNDS + 4096)
    assert queens.count(17, workers=1) == ALL[17]


def test_tasks_can_be_cut_anywhere_and_sent_as_json():
    counter, chance = pickle.loads(pickle.dumps(JoinedHalves(15))), random.Random(0)
    pending, total = counter.tasks(), 0
    while pending:
        task = json.loads(json.dumps(pending.pop(chance.randrange(len(pending)))))
        if chance.random() < 0.5:
            pending += counter.split(task)
        else:
            done = counter.run(task, 0)
            total, pending = counter.combine(total, done.result), pending + done.rest
    assert total == ALL[15]


def test_the_size_is_near_the_nodes():
    reports = []
    queens.count(17, progress=reports.append)
    assert 0.5 < JoinedHalves(17).size() / reports[-1].nodes < 2


def test_a_timeout_carries_part_of_the_count():
    with pytest.raises(tremaux.Timeout) as caught:
        queens.count(20, timeout=0.1)
    assert 0 <= caught.value.partial < 39_029_188_884


@pytest.mark.parametrize("n", [12, 13, 27, 28])
def test_masks_meet_where_squares_share_a_diagonal(n):
    """Borrowed bits are compared only within a quadrant."""
    half, masks = n // 2, iter(diagonals.squares(n, 0))
    before, after = range(half - 1, -1, -1), range(n - half, n)
    board = {
        (column, row): next(masks)
        for rows in (before, after)
        for column in (*before, *after, None)
        for row in rows
    }
    squares = [(c, r, mask) for (c, r), mask in board.items() if mask]
    shared = diagonals.of_quadrants(n)
    assert max(mask for *_, mask in squares) < 2**60
    for i, (column, row, mask) in enumerate(squares):
        for other_column, other_row, other in squares[:i]:
            here, there = (
                2 * (r >= half) + (c >= half) for c, r in ((column, row), (other_column, other_row))
            )
            if here != there:
                other &= shared[here] & shared[there]
            assert bool(mask & other) == (abs(column - other_column) == abs(row - other_row))


@pytest.mark.parametrize("n", [22, 27, 28])
def test_a_piece_of_a_large_board_matches_a_plain_search(n):
    """One set of rows and columns for each quadrant, those of a known solution."""
    half, rows = n // 2, list(queens.place(n, [(n // 2, n // 2)] if n % 2 else [(0, 3)]))
    before, after = range(half - 1, -1, -1), range(n - half, n)

    def mask(lines, test):
        return sum(1 << i for i, line in enumerate(lines) if test(line))

    def arm(rank, columns, shift):
        north = mask(columns, lambda column: rows[column] < half)
        return [tiles.Arm(rank, north << shift, (north ^ (1 << half) - 1) << shift)]

    sides = [[tiles.Rows(0, mask(s, lambda row: rows.index(row) < half))] for s in (before, after)]
    arms = arm(1, before, 0), arm(0, after, half), *sides
    pieces = [tiles.Tile(*tiles.piece(n, 0, 2, choices), *arms) for choices in range(4)]
    quadrant = [(column < half, row < half) for column, row in enumerate(rows)]
    plain = queens.problem(n, [(half, half)] if n % 2 else [(0, 0)])
    if n % 2 == 0:
        plain.allowed = [plain.full] * n
    for column in range(n):
        like = [row for row, where in zip(rows, quadrant, strict=True) if where == quadrant[column]]
        plain.allowed[column] &= sum(1 << row for row in like)
    joined = sum(workspace.workspace.count(n, piece)[0] for piece in pieces)
    workspace.workspace.release()
    assert joined == 8 * tremaux.count(plain) > 0


@pytest.mark.parametrize("n", [3, 29])
def test_a_board_out_of_range_is_refused(n):
    with pytest.raises(InputError, match="from 4 to 28"):
        JoinedHalves(n)


def test_saved_tasks_keep_their_meaning():
    """If this fails, old checkpoints would resume wrongly: give `LAYOUT` a new number."""
    listed = []
    for n in (17, 20, 24, 25, 26, 27, 28):
        tile = tiles.tile(n, tiles.count(n) // 3)
        listed.append((tiles.count(n), tile[2:], [each.required for each in tile.quadrants]))
    assert (tiles.LAYOUT, zlib.crc32(json.dumps(listed).encode())) == (2, 2384671185)


@pytest.mark.parametrize(("n", "count"), [(17, ALL[17]), (24, 19045248), (26, 11665912)])
def test_a_checkpoint_of_layout_1_resumes(tmp_path, n, count):
    """Release 0.1.0 wrote these. The large ones have two tiles left, and its count of those."""
    file = shutil.copy(SAVED / f"layout-1-{n}.json", tmp_path)
    assert queens.count(n, checkpoint=file) == queens.count(n, checkpoint=file) == count


def test_a_checkpoint_of_an_unknown_layout_is_refused(tmp_path):
    content = store.read(SAVED / "layout-1-17.json")[2]
    content["identity"]["layout"] = 3
    store.Store(tmp_path / "later.json", "search", 1).save(content)
    with pytest.raises(InputError, match="another layout"):
        queens.count(17, checkpoint=tmp_path / "later.json")


def test_the_estimate_is_exact_when_every_tile_is_drawn():
    reports = []
    queens.count(16, progress=reports.append)
    estimate = queens.estimate(16, workers=1)
    assert estimate.solutions.low == estimate.solutions.high == pytest.approx(ALL[16])
    assert estimate.nodes.value == pytest.approx(reports[-1].nodes)


def test_the_intervals_of_a_sample_hold_the_count(monkeypatch):
    monkeypatch.setattr(tiles, "families", functools.cache(tiles.families.__wrapped__))
    monkeypatch.setattr(tiles, "_TILE_WORK", 1)
    monkeypatch.setattr(sampling, "MOST_TILES", 100)
    found = [sampling.sample(16, seed, 0).solutions for seed in range(40)]
    assert sum(part.low < ALL[16] < part.high for part in found) >= 35
    assert max(part.high / part.low for part in found) < 4


def test_an_estimate_with_no_time_admits_that_it_knows_nothing():
    solutions = queens.estimate(22, seed=0, timeout=0).solutions
    assert (solutions.low, solutions.high) == (0, float("inf"))
