"""Exact cover and sudoku, beside two libraries of dancing links. One worker throughout.

A peer is timed for its search alone, and Tremaux from the cover as it was read.
"""

import os
import statistics
import tempfile
import tracemalloc
from importlib.util import find_spec
from pathlib import Path

import tremaux
from bench import covers, sudokus
from bench.harness import TREMAUX, Row, process, ratio, timed
from tremaux.puzzles import sudoku
from tremaux.puzzles.cover import Cover

PROBLEMS = {
    "pentominoes in 4 x 15": lambda: covers.pentominoes(4, 15),
    "Langford pairs, n = 12": lambda: covers.langford(12),
    "14 queens": lambda: covers.queens(14),
    "word squares (coloured)": lambda: covers.word_squares(4, 400, 14),
    "Latin square of side 50 (sparse)": lambda: covers.latin_square(50, 640),
}
SUDOKUS, SUDOKUS_FOR_PEERS = 10_000, 1_000


def with_miniexact(primary, secondary, options):
    """A function that counts the solutions up to a limit."""
    import miniexact

    solver = miniexact.miniexacts_c() if is_coloured(options) else miniexact.miniexacts_x()
    for item in primary:
        solver.primary(item)
    for item in secondary:
        solver.secondary(item)
    for option in options:
        for word in option:
            solver.add(*word.split(":"))
        solver.add(0)

    def count(limit=None):
        found = 0
        while found != limit and solver.solve() == 10:
            found += 1
        return found

    return count


def with_passagemath(primary, secondary, options):
    """It has no colours. A secondary item becomes an option of its own."""
    from sage.combinat.matrices.dancing_links import dlx_solver

    if is_coloured(options):
        return None
    numbers = {item: number for number, item in enumerate(primary + secondary)}
    rows = [*options, *([item] for item in secondary)]
    solver = dlx_solver([[numbers[item] for item in row] for row in rows])
    return lambda limit=None: solver.search() if limit == 1 else solver.number_of_solutions(ncpus=1)


def is_coloured(options):
    return any(":" in word for option in options for word in option)


PEERS = {"miniexact": ("miniexact", with_miniexact), "passagemath": ("sage", with_passagemath)}


def counting(peers):
    rows = []
    for work, make in PROBLEMS.items():
        table = make()
        cover = Cover.parse(covers.as_dlx(*table))
        ours, count = timed(lambda: tremaux.count(cover.problem(), workers=1), 3)  # noqa: B023
        times = {}
        for name, build in peers.items():
            if counter := build(*table):
                times[name], theirs = timed(counter)
                assert theirs == count, (work, name)
        if times:
            fastest = min(times, key=times.get)
            rows.append(ratio(f"count {work}", times[fastest], ours, 1, fastest))
            yield rows[-1]
    yield Row("geometric mean", statistics.geometric_mean(row.figure for row in rows), target=3)


def many_sudokus(peers, folder):
    lines, path = list(sudokus.disguised(SUDOKUS)), folder / "sudokus.txt"
    path.write_text("\n".join(lines))
    ours, solved = timed(lambda: list(sudoku.solve_all(sudoku.read(path), workers=1)), 2)
    assert all(0 not in grid.cells and not grid.clash() for grid in solved)
    times = dict.fromkeys(peers, 0.0)
    for line in lines[:SUDOKUS_FOR_PEERS]:
        table = sudokus.as_cover(line)
        for name, build in peers.items():
            seconds, found = timed(lambda counter=build(*table): counter(1))  # noqa: B008
            assert found == 1
            times[name] += seconds * SUDOKUS / SUDOKUS_FOR_PEERS
    fastest = min(times, key=times.get)
    peer = f"{fastest}, scaled from {SUDOKUS_FOR_PEERS:,},"
    yield ratio(f"read and solve {SUDOKUS:,} hard sudokus", times[fastest], ours, 10, peer)
    whole = process(*TREMAUX, "sudoku", path, "--workers", 1)[0]
    yield ratio("the same as a command, with start-up", times[fastest], whole, peer=peer)


def reading(folder):
    """Ten times the options should take about ten times the time and memory."""
    seconds, peaks = [], []
    for side in (224, 708):  # 100 thousand and a million dominoes
        cells = [[f"{r},{c}" for c in range(side)] for r in range(side)]
        lines = [*cells, *zip(*cells, strict=True)]
        options = [line[at : at + 2] for line in lines for at in range(side - 1)]
        path = folder / "large.dlx"
        path.write_text(covers.as_dlx([cell for row in cells for cell in row], [], options))
        seconds.append(timed(lambda: Cover.read(path))[0] / len(options))  # noqa: B023
        tracemalloc.start()
        Cover.read(path)
        peaks.append(tracemalloc.get_traced_memory()[1] / len(options))
        tracemalloc.stop()
    work = "read a million options, against 100,000: {} for each"
    detail = f"{seconds[1] * 1e6:.2g} s", f"{peaks[1]:.0f} MB"
    yield Row(work.format("time"), seconds[1] / seconds[0], "x", 2, True, detail[0])
    yield Row(work.format("memory"), peaks[1] / peaks[0], "x", 1.2, True, detail[1])


def compiling(folder):
    """A second file of each kind finds the code that the first one left."""
    cache, path, compiled = folder / "cache", folder / "new.dlx", []
    for tables in [
        (covers.langford(7), covers.pentominoes(3, 20), covers.latin_square(30, 250)),
        (covers.queens(12), covers.word_squares(3, 300, 14), covers.copies("xxx", 2, 600)),
    ]:
        for table in tables:
            path.write_text(covers.as_dlx(*table))
            command = *TREMAUX, "cover", path, "--count", "--engine", "native"
            process(*command, env={**os.environ, "TREMAUX_CACHE": str(cache)})
        compiled.append(len(list(cache.glob("*.bin"))))
    new = compiled[1] - compiled[0]
    yield Row("three new files, with a warm cache", new, "compiles", 0, True)


def run():
    peers = {name: build for name, (module, build) in PEERS.items() if find_spec(module)}
    for name in PEERS.keys() - peers.keys():
        yield Row(f"{name} is not installed: skipped", 0, "runs")
    with tempfile.TemporaryDirectory() as folder:
        if peers:
            yield from counting(peers)
            yield from many_sudokus(peers, Path(folder))
        yield from reading(Path(folder))
        yield from compiling(Path(folder))
