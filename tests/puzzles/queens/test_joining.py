import json
import pickle
import random
import zlib

import pytest
from queens_reference import ALL

import tremaux
from tremaux import questions
from tremaux.compiler.backend import machine
from tremaux.errors import InputError
from tremaux.puzzles import queens
from tremaux.puzzles.queens.joining import job, kernel, tiles
from tremaux.puzzles.queens.joining.job import JoinedHalves


@pytest.fixture
def patch(monkeypatch):
    """For changes that the tiles and the machine code would otherwise outlive."""

    def forget():
        tiles.families.cache_clear()
        job._kernel.cache_clear()

    forget()
    yield monkeypatch.setattr
    forget()


@pytest.mark.parametrize("n", [4, 5, 6, 7, 8, 9, 10, 11, 15, 16, 17, 18])
def test_counts_are_the_published_ones(n):
    assert questions.run_job(JoinedHalves(n), workers=2) == ALL[n]


@pytest.mark.parametrize("lanes", [2, 8])
def test_a_processor_without_avx2_counts_the_same(patch, lanes):
    machine.cpu()
    patch(machine, "cpu", lambda: ("generic", ""))
    patch(kernel, "lane_count", lambda width: lanes)
    assert [queens.count(n) for n in (13, 16)] == [ALL[13], ALL[16]]


@pytest.mark.parametrize("n", [12, 13])
def test_tiles_as_small_as_those_of_the_largest_boards_count_the_same(patch, n):
    patch(tiles, "_TILE_WORK", 1)
    patch(tiles, "_PARTS", {6: 3})
    assert tiles.count(n) > 1000
    assert queens.count(n) == ALL[n]


def test_memory_grows_when_it_runs_short(patch):
    patch(job, "FIRST_WORDS", kernel.BOUNDS + 4096)
    assert queens.count(16, workers=1) == ALL[16]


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


@pytest.mark.parametrize("n", [12, 13, 25, 26])
def test_masks_meet_where_squares_share_a_diagonal(n):
    """Beyond the shared diagonals, bits are compared only within a quadrant."""
    half, masks = n // 2, iter(tiles.squares(n, 0))
    before, after = range(half - 1, -1, -1), range(n - half, n)
    board = {
        (column, row): next(masks)
        for rows in (before, after)
        for column in (*before, *after, None)
        for row in rows
    }
    squares = [(*square, mask) for square, mask in board.items() if mask]
    assert max(mask for *_, mask in squares) < 2**63
    for i, (column, row, mask) in enumerate(squares):
        for other_column, other_row, other in squares[:i]:
            if (row < half) != (other_row < half):
                other &= (1 << tiles.crossing_diagonals(n)) - 1
            elif (column < half) != (other_column < half):
                other &= (1 << tiles.shared_diagonals(n)) - 1
            assert bool(mask & other) == (abs(column - other_column) == abs(row - other_row))


@pytest.mark.parametrize("n", [22, 25, 26])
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
    tile = tiles.Tile(tiles.squares(n, 0), arm(1, before, 0), arm(0, after, half), *sides)
    quadrant = [(column < half, row < half) for column, row in enumerate(rows)]
    plain = queens.problem(n, [(half, half)] if n % 2 else [(0, 0)])
    if n % 2 == 0:
        plain.allowed = [plain.full] * n
    for column in range(n):
        like = [row for row, where in zip(rows, quadrant, strict=True) if where == quadrant[column]]
        plain.allowed[column] &= sum(1 << row for row in like)
    assert job._workspace.count(job._kernel(n), tile)[0] == 8 * tremaux.count(plain) > 0


@pytest.mark.parametrize("n", [3, 27])
def test_a_board_out_of_range_is_refused(n):
    with pytest.raises(InputError, match="from 4 to 26"):
        JoinedHalves(n)


def test_saved_tasks_keep_their_meaning():
    """If this fails, old checkpoints would resume wrongly: give `LAYOUT` a new number."""
    listed = [(tiles.count(n), tiles.tile(n, tiles.count(n) // 3)) for n in (17, 20, 24)]
    assert (job.LAYOUT, zlib.crc32(json.dumps(listed).encode())) == (1, 847431815)
