"""Check a GPU's counts against the CPU's, then time it: `python -m bench.gpu`.

On the CUDA simulator it only checks, and only the smallest problems.
"""

import sys

import tremaux
from bench.harness import Row, ratio, timed
from bench.problems import Golomb, GridPaths, Langford, NoNeighbours, Partitions, Queens
from tremaux import questions
from tremaux.puzzles.queens.symmetric import EightfoldQueens
from tremaux.search.tree.folds import Count
from tremaux.search.tree.gpu.walk import require_card

QUEENS = {18: 666_090_624, 19: 4_968_057_848, 20: 39_029_188_884, 21: 314_666_222_712}  # A000170
TARGET_SECONDS = {20: 2, 21: 14}
TARGET_RATIO = 100

SMALL = [(EightfoldQueens, 8), (GridPaths, 3, 4), (Partitions, 12)]
MIDDLING = [
    *((EightfoldQueens, n) for n in range(4, 17)),
    *[(Queens, 15), (Langford, 12), (GridPaths, 6, 6), (Golomb, 8, 50), (Partitions, 90)],
]
# Each takes one core up to two minutes, so that a card has time to fill up.
LARGE = [(Queens, 18), (Langford, 16), (GridPaths, 7, 7), (NoNeighbours, 16)]
TOO_SMALL = (Golomb, 10, 62)  # no longer ruler fits in 64 bits


def name(cls, *args):
    return f"{cls.__name__}({', '.join(map(str, args))})"


def on_card(cls, *args):
    """The count, which must not have fallen back to the CPU."""
    walk = questions.walk_of(cls(*args), Count(), {"device": "cuda"})
    count = questions.run_job(walk)
    if walk.program is None:
        sys.exit(f"{name(cls, *args)}: the card left the work to the CPU")
    return count


def check(case, found, expected):
    if found != expected:
        sys.exit(f"{name(*case)}: the card counts {found:,}, and should count {expected:,}")


def rows():
    """The best of two runs, so that compiling is left out."""
    for n, expected in QUEENS.items():
        seconds, count = timed(lambda n=n: on_card(EightfoldQueens, n), repeats=2)
        check((EightfoldQueens, n), count, expected)
        yield Row(f"{n} queens", seconds, "s", TARGET_SECONDS.get(n), at_most=True)
    for case in [*LARGE, TOO_SMALL]:
        problem = case[0](*case[1:])
        ours, count = timed(lambda case=case: on_card(*case), repeats=2)
        tremaux.explain(problem)  # which compiles it
        theirs, expected = timed(lambda problem=problem: tremaux.count(problem, workers=1))
        check(case, count, expected)
        yield ratio(
            name(*case), theirs, ours, TARGET_RATIO if case in LARGE else None, peer="one core"
        )


def main():
    require_card()
    from numba import cuda

    from tremaux.search.tree.gpu.threads import IS_SIMULATED

    cases = SMALL if IS_SIMULATED else SMALL + MIDDLING
    for case in cases:
        check(case, on_card(*case), tremaux.count(case[0](*case[1:])))
    device = "the simulator" if IS_SIMULATED else cuda.get_current_device().name
    print(f"On {device}, {len(cases)} counts agree with the CPU's.", flush=True)
    if not IS_SIMULATED:
        print("\n| work | measured | target | detail |\n|---|---|---|---|")
        for row in rows():
            print(row, flush=True)


if __name__ == "__main__":
    try:
        main()
    except tremaux.InputError as error:
        sys.exit(str(error))
