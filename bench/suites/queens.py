"""Counting n queens, beside the bitmask search in C."""

import subprocess
import sys

from bench.harness import MEASURE, TREMAUX, Row, baseline, process, ratio, timed
from tremaux.puzzles import queens
from tremaux.puzzles.queens.joining.sampling import sample
from tremaux.running.progress import duration

QUEENS = [*TREMAUX, "queens"]
KNOWN = {  # OEIS A000170
    16: 14_772_512,
    17: 95_815_104,
    18: 666_090_624,
    20: 39_029_188_884,
    21: 314_666_222_712,
    22: 2_691_008_701_644,
    23: 24_233_937_684_440,
    24: 227_514_171_973_736,
    25: 2_207_893_435_808_352,
    26: 22_317_699_616_364_044,
    27: 234_907_967_154_122_528,
}
SAMPLING_SECONDS = {20: 2, 21: 2, 22: 3, 23: 3, 24: 8, 25: 8, 26: 12, 27: 12, 28: 20}


def run():
    in_c, printed = process(baseline("backtrack"), "queens", 16)
    assert int(printed) == KNOWN[16]
    seconds = {n: _counting(n) for n in (16, 17, 18)}
    yield ratio("16 queens, one worker", in_c, seconds[16], 15)
    yield ratio("17 queens, one worker, against C on only 16", in_c, seconds[17], 15)
    for n, target in (17, 0.22), (18, 0.55):
        work = f"{n} queens, one worker, as a share of C's time for 16"
        yield Row(work, seconds[n] / in_c, "x", target, True, f"{seconds[n]:.3g} s")
    yield ratio("18 queens, two workers", seconds[18], _counting(18, 2), 1.8, peer="one")
    for engine in "native", "vector":
        yield ratio(f"16 queens, `--engine {engine}`", in_c, _counting(16, engine=engine))
    whole, _ = process(*QUEENS, 16, "--count", "--workers", 1, repeats=3)
    yield ratio("`queens 16 --count`, one worker, whole process", in_c, whole)
    yield _start_up()
    yield Row("`queens 1000000`", process(*QUEENS, 1_000_000, repeats=3)[0], "s")
    yield from _twenty()
    yield from _steps()


def _counting(n, workers=1, **options):
    seconds, count = timed(lambda: queens.count(n, workers=workers, **options), repeats=3)
    assert count == KNOWN[n]
    return seconds


def _start_up():
    command = [sys.executable, "-X", "importtime", *QUEENS[1:], "8", "--count"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numba" not in imports
    seconds, _ = process(*QUEENS, 8, "--count", repeats=5)
    return Row("`queens 8 --count`, whole process", seconds, "s", 0.3, True, "without Numba")


def _twenty():
    seconds, printed = process(sys.executable, "-c", MEASURE, *QUEENS, 20, "--count")
    count, peak = map(int, printed.split())
    assert count == KNOWN[20]
    yield Row("`queens 20 --count`, every core", seconds, "s")
    yield Row("its memory", peak / 1e6, "MB", 2000, at_most=True)
    estimate = queens.estimate(20, seed=0).seconds
    bounds = f"95%: {estimate.low:.3g} to {estimate.high:.3g} s"
    yield Row("`--estimate` of it", estimate.value, "s", detail=bounds)


def _steps():
    """Each time is the sampled time for a solution, times the number of solutions."""
    before = None
    for n, budget in SAMPLING_SECONDS.items():
        found = sample(n, seed=n, seconds=budget)
        if n in KNOWN:
            solutions, share = KNOWN[n], found.solutions.scaled(1 / KNOWN[n], 1)
            counted = f"sampled count over the known one {share}"
        else:
            solutions = _continued(n)
            counted = f"for {solutions:.3g} solutions; sampled count {found.solutions}"
        seconds = found.seconds_each.scaled(solutions, 1)
        doubt = f"{seconds.high / seconds.value - 1:.0%}"
        detail = f"{duration(seconds.value)} ± {doubt}; {counted}"
        if before:
            work = f"{n} queens over {n - 1}, projected"
            yield Row(work, seconds.value / before, "x", 11, True, detail)
        else:
            yield Row(f"{n} queens, projected", seconds.value, "s", detail=detail)
        before = seconds.value


def _continued(n):
    """The factor from one count to the next rises by about the same amount at each size."""
    last, earlier = KNOWN[n - 1] / KNOWN[n - 2], KNOWN[n - 2] / KNOWN[n - 3]
    return KNOWN[n - 1] * (2 * last - earlier)
