"""`cheapest`, against `heapq`, `functools.cache`, C and didppy."""

import functools
import heapq
import json
import os
import random
import resource
import statistics
import subprocess
import sys
from contextlib import suppress

import tremaux
from bench import models
from bench.harness import Row, baseline, measured_in, process, ratio, timed
from examples.edits import Edits
from examples.fifteen import Fifteen
from examples.maze import Maze
from examples.windows import TimeWindows
from tremaux.compiler.backend.machine import has_feature
from tremaux.support import memory


class Blind(Maze):
    heuristic = None


def by_heapq(problem):
    guess = problem.heuristic or (lambda _: 0)
    costs, queue = {problem.start(): 0}, [(0, 0, problem.start())]
    while True:
        _, cost, state = heapq.heappop(queue)
        if problem.is_solution(state):
            return cost, memory.in_use()
        for choice in problem.candidates(state) if cost == costs[state] else ():
            child = problem.step(state, choice)
            if not problem.reject(child):
                total = cost + problem.step_cost(state, choice)
                if child not in costs or total < costs[child]:
                    costs[child] = total
                    heapq.heappush(queue, (total + guess(child), total, child))


def by_cache(source, target):
    @functools.cache
    def distance(i, j):
        if not i or not j:
            return i + j
        paired = distance(i - 1, j - 1) + (source[i - 1] != target[j - 1])
        return min(paired, distance(i - 1, j) + 1, distance(i, j - 1) + 1)

    sys.setrecursionlimit(10_000)
    return distance(len(source), len(target))


def cost(problem, method="auto", workers=1, **options):
    return tremaux.cheapest(problem, method, workers=workers, **options).cost


def warm(problem, method="auto", workers=1):
    """The seconds and the cost, once it is compiled."""
    cost(problem, method, workers, engine="native")
    return timed(lambda: cost(problem, method, workers), 2)


MAZES = {"Dijkstra, a million squares": Blind, "A*, a million squares": Maze}
KORF = [  # the first four instances of Korf (1985)
    (14, 13, 15, 7, 11, 12, 9, 5, 6, 0, 2, 1, 4, 8, 10, 3),
    (13, 5, 4, 10, 9, 12, 8, 14, 2, 3, 7, 1, 0, 15, 11, 6),
    (14, 7, 8, 2, 13, 11, 10, 4, 9, 12, 5, 0, 3, 6, 1, 15),
    (5, 12, 10, 7, 15, 11, 14, 0, 8, 2, 1, 13, 3, 4, 9, 6),
]
DIDPPY_SECONDS, DIDPPY_BYTES = 30, 6 * 2**30
MODELS = {
    "time windows, 40 towns": lambda: TimeWindows(40, 250, 1),
    "knapsack, 200 items": lambda: models.correlated_knapsack(200, 1),
    "bin packing, 29 items": lambda: models.Bins(29, 3),
    "weighted tardiness, 18 jobs": lambda: models.Tardiness(18, 1),
}


def measure(name, side):
    """In a process of its own, for its memory: the answer, the seconds, and the bytes added."""
    maze = MAZES[name](1000)
    if side == "theirs":
        before = memory.in_use()
        seconds, (answer, peak) = timed(lambda: by_heapq(maze))
        added = peak - before
    else:
        seconds, answer = warm(maze)
        added = measured_in(lambda: cost(maze))[2]
    print(json.dumps([answer, seconds, added]))


def solve(name, solver, limit):
    """In a process of its own: the seconds that a solver of didppy's takes, and the least cost."""
    import didppy

    resource.setrlimit(resource.RLIMIT_AS, (DIDPPY_BYTES, DIDPPY_BYTES))
    search = getattr(didppy, solver)(
        models.twin(MODELS[name]()), quiet=True, time_limit=float(limit)
    )
    seconds, found = timed(search.search)
    print(json.dumps([seconds, found.cost, solver] if found.is_optimal else None), flush=True)
    os._exit(0)  # to free its nodes one by one would take seconds


def by_didppy(name):
    """The faster of its two solvers. The second gets no longer than the first took."""
    fastest = None
    for solver in ("CAASDy", "CABS"):
        limit = fastest[0] if fastest else DIDPPY_SECONDS
        command = sys.executable, "-m", __name__, "solve", name, solver, limit
        with suppress(subprocess.SubprocessError):  # it has run out of memory or of time
            found = json.loads(process(*command, timeout=limit + 20)[1])
            fastest = min(filter(None, (fastest, found)), default=None)
    assert fastest, f"didppy did not solve {name}"
    return fastest


def run():
    for name in MAZES:
        theirs, ours = (
            json.loads(process(sys.executable, "-m", __name__, "measure", name, side)[1])
            for side in ("theirs", "ours")
        )
        assert theirs[0] == ours[0]
        yield ratio(name, theirs[1], ours[1], 15, "heapq")
        detail = f"{ours[2] / 2**20:.0f} MB; heapq {theirs[2] / 2**20:.0f} MB"
        yield Row("its memory", 100 * ours[2] / theirs[2], "%", 25, at_most=True, detail=detail)

    words = ["".join(random.Random(seed).choices("acgt", k=2000)) for seed in range(2)]
    (theirs, expected), (ours, found) = timed(lambda: by_cache(*words)), warm(Edits(*words))
    assert expected == found
    yield ratio("edit distance, 2,000 by 2,000", theirs, ours, 10, "`cache`")

    rows = []
    for name, make in MODELS.items():
        (theirs, expected, solver), (ours, found) = by_didppy(name), warm(make())
        assert expected == found
        rows.append(ratio(name, theirs, ours, 1, solver))
    yield from rows
    yield Row("geometric mean of those", statistics.geometric_mean(r.figure for r in rows), "x", 3)

    in_c = [process(baseline("fifteen"), *tiles) for tiles in KORF]
    cost(Fifteen(KORF[0]), "idastar")  # so that it is compiled
    one, two = (
        [timed(functools.partial(cost, Fifteen(tiles), "idastar", workers)) for tiles in KORF]
        for workers in (1, 2)
    )
    assert [int(moves) for _, moves in in_c] == [moves for _, moves in one]
    theirs, alone, both = (sum(seconds for seconds, _ in runs) for runs in (in_c, one, two))
    yield ratio(
        "four of Korf's 15-puzzles, by IDA*", theirs, alone, 1.5 if has_feature("avx512f") else 1
    )
    yield ratio("IDA*, two workers", alone, both, 1.7, "one")
    alone, both = (warm(TimeWindows(40, 320, 1), "beam", w)[0] for w in (1, 2))
    yield ratio("beam search, two workers", alone, both, 1.7, "one")


if __name__ == "__main__":
    {"measure": measure, "solve": solve}[sys.argv[1]](*sys.argv[2:])
