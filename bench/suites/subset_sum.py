"""Subset sum beside flsss, on one worker. Each figure is the total over several random inputs."""

import random
import tempfile
from pathlib import Path
from statistics import geometric_mean

from bench.harness import TREMAUX, Row, process, ratio, timed
from tremaux.puzzles.subset_sum import Subsets

# values, their bits, the terms that make the target, whether those are known, the tolerance
FIRST = [
    (30, 50, 15, False, 0),
    (40, 20, 12, False, 0),
    (200, 20, 4, False, 0),
    (200, 20, 4, True, 0),
    (100, 24, 6, True, 0),
    (1000, 20, 200, False, 0),
    (1000, 20, 200, True, 0),
    (1000, 30, 10, True, 0),
    (1000, 30, 20, True, 1000),
    (10_000, 27, 50, True, 0),
]
ALL = [
    (28, 50, 14, False, 0),
    (28, 20, 12, False, 0),
    (24, 8, 10, False, 0),
    (200, 20, 4, True, 0),
    (100, 24, 6, True, 0),
    (60, 20, 6, True, 500),
]
INPUTS = 5


def inputs(n, bits, terms, is_known, tolerance):
    rng = random.Random(n + bits)
    for _ in range(INPUTS):
        values = [rng.randrange(1, 2**bits) for _ in range(n)]
        yield values, sum(rng.sample(values, terms)), terms if is_known else None, tolerance


def ours(values, target, terms, tolerance, wants_all):
    subsets = Subsets(values, target, terms=terms, tolerance=tolerance)
    return list(subsets.solutions(workers=1)) if wants_all else [subsets.first(workers=1)]


def theirs(values, target, terms, tolerance, wants_all):
    import flsss
    import numpy as np

    low, high, wanted = target - tolerance, target + tolerance, 10**7 if wants_all else 1
    return flsss.gen(
        np.array(values), low, high, len=terms or 0, n_solutions=wanted, time_limit=600, n_threads=1
    )


def compare(shape, wants_all):
    our_total = their_total = 0
    repeats = 2 if wants_all or shape[0] < 40 else 5  # some take a twentieth of a millisecond
    for given in inputs(*shape):
        our_time, our_answer = timed(lambda: ours(*given, wants_all), repeats=repeats)  # noqa: B023
        their_time, their_answer = timed(lambda: theirs(*given, wants_all), repeats=repeats)  # noqa: B023
        values, target, terms, tolerance = given
        for subset in our_answer[0], their_answer[0]:
            assert abs(sum(values[i] for i in subset) - target) <= tolerance
            assert len(set(subset)) == (terms or len(subset))
        if wants_all:
            assert sorted(our_answer) == sorted(tuple(sorted(s.tolist())) for s in their_answer)
        our_total, their_total = our_total + our_time, their_total + their_time
    n, bits, terms, is_known, tolerance = shape
    work = f"{'all' if wants_all else 'first'}: {n:,} values of {bits} bits"
    work += f", {terms} terms" * is_known + f", tolerance {tolerance}" * bool(tolerance)
    return ratio(work, their_total, our_total, 2, "flsss")


def reading():
    """Ten times the rows should take about ten times as long."""
    rng, seconds = random.Random(1), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ledger.csv")
        for rows in 100_000, 1_000_000:
            lines = (f"INV-{i},Firm {i % 977},{rng.uniform(1, 5000):.2f}\n" for i in range(rows))
            path.write_text("Invoice,Customer,Amount\n" + "".join(lines))
            seconds.append(process(*TREMAUX, "subset-sum", path, "--target", "23456.78")[0])
    work = "a ledger of a million rows, against 100,000: time for each, whole process"
    return Row(work, seconds[1] / seconds[0] / 10, "x", 1.3, True, f"{seconds[1]:.2g} s")


def run():
    forty = next(inputs(40, 50, 20, False, 0))
    ours(*forty, True)  # loads the compiled loops
    yield Row("all: 40 values of 50 bits", timed(lambda: ours(*forty, True))[0], "s", 1, True)
    yield reading()
    try:
        import flsss  # noqa: F401
    except ImportError:
        yield Row("beside flsss", 0, detail="skipped: flsss is not installed")
        return
    for name, shapes, wants_all in ("first solution", FIRST, False), ("all solutions", ALL, True):
        rows = [compare(shape, wants_all) for shape in shapes]
        yield from rows
        yield Row(f"{name}, geometric mean", geometric_mean(row.figure for row in rows), target=2)
