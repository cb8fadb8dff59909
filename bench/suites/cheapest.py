"""`cheapest`, against `heapq`, `functools.cache`, C and didppy."""

import functools
import heapq
import json
import random
import statistics
import sys

import tremaux
from bench import models
from bench.harness import Row, baseline, measured_in, process, ratio, timed
from examples.edits import Edits
from examples.fifteen import Fifteen
from examples.maze import Maze
from examples.windows import TimeWindows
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
KORF = [  # instances 1 and 4 of Korf (1985)
    (14, 13, 15, 7, 11, 12, 9, 5, 6, 0, 2, 1, 4, 8, 10, 3),
    (5, 12, 10, 7, 15, 11, 14, 0, 8, 2, 1, 13, 3, 4, 9, 6),
]
MODELS = {
    "time windows, 40 towns": lambda: TimeWindows(40, 250, 1),
    "knapsack, 150 items": lambda: models.correlated_knapsack(150, 1),
    "bin packing, 32 items": lambda: models.Bins(32, 3),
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


def by_didppy(problem):
    """The faster of its two solvers. The second gets no longer than the first took."""
    import didppy

    model, fastest = models.twin(problem), None
    for solver in (didppy.CABS, didppy.CAASDy):
        search = solver(model, quiet=True, time_limit=fastest and fastest[0]).search
        seconds, found = timed(search)
        if found.is_optimal and (not fastest or seconds < fastest[0]):
            fastest = seconds, found.cost, solver.__name__
    return fastest


def run():
    for name in MAZES:
        theirs, ours = (
            json.loads(process(sys.executable, "-m", __name__, name, side)[1])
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
        (theirs, expected, solver), (ours, found) = by_didppy(make()), warm(make())
        assert expected == found
        rows.append(ratio(name, theirs, ours, 1, solver))
    yield from rows
    yield Row("geometric mean of those", statistics.geometric_mean(r.figure for r in rows), "x", 3)

    in_c = [process(baseline("fifteen"), *tiles) for tiles in KORF]
    cost(Fifteen(KORF[1]), "idastar")  # so that it is compiled
    one, two = (
        [timed(functools.partial(cost, Fifteen(tiles), "idastar", workers)) for tiles in KORF]
        for workers in (1, 2)
    )
    assert [int(moves) for _, moves in in_c] == [moves for _, moves in one]
    theirs, alone, both = (sum(seconds for seconds, _ in runs) for runs in (in_c, one, two))
    yield ratio("two of Korf's 15-puzzles, by IDA*", theirs, alone, 1)
    yield ratio("IDA*, two workers", alone, both, 1.7, "one")
    alone, both = (warm(TimeWindows(40, 280, 1), "beam", w)[0] for w in (1, 2))
    yield ratio("beam search, two workers", alone, both, 1.7, "one")


if __name__ == "__main__":
    measure(*sys.argv[1:])
