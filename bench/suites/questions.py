"""The questions beyond `count`, against the Python that one would write for them."""

import functools
import json
import statistics
import sys
from collections import deque

import tremaux
from bench import lopsided, problems
from bench.harness import Row, measured_in, process, ratio, timed
from examples.sliding import Sliding
from examples.tilings import Dominoes
from tremaux.support import memory


class Lights(tremaux.Problem):
    """Lights Out: a press flips a light and its neighbours."""

    def __init__(self, height, width):
        around = problems.GridPaths(height, width).neighbours
        self.flips = [mask | 1 << i for i, mask in enumerate(around)]

    def start(self):
        return 0

    def candidates(self, lit):
        return range(len(self.flips))

    def step(self, lit, press):
        return lit ^ self.flips[press]

    def is_solution(self, lit):
        return False


class Lattice(tremaux.Problem):
    """Paths through a cube that keep x >= y >= z."""

    def __init__(self, n):
        self.n = n

    def start(self):
        return 0, 0, 0

    def candidates(self, at):
        x, y, z = at
        return [axis for axis, free in enumerate((x < self.n, y < x, z < y)) if free]

    def step(self, at, axis):
        x, y, z = at
        return x + (axis == 0), y + (axis == 1), z + (axis == 2)

    def is_solution(self, at):
        return at[2] == self.n


class Costly(problems.Queens):
    def cost(self, state):
        return state[1]


def by_deque(problem):
    seen, queue = {problem.start()}, deque([problem.start()])
    while queue:
        state = queue.popleft()
        for choice in problem.candidates(state):
            child = problem.step(state, choice)
            if child not in seen:
                seen.add(child)
                queue.append(child)
    return len(seen), memory.in_use()


def by_shortest(problem):
    parents, queue = {problem.start(): None}, deque([problem.start()])
    while not problem.is_solution(state := queue.popleft()):
        for choice in problem.candidates(state):
            child = problem.step(state, choice)
            if child not in parents:
                parents[child] = state
                queue.append(child)
    moves = 0
    while (state := parents[state]) is not None:
        moves += 1
    return moves, memory.in_use()


def by_cache(problem):
    @functools.cache
    def count(state):
        if problem.is_solution(state):
            return 1
        total = 0
        for choice in problem.candidates(state):
            total += count(problem.step(state, choice))
        return total

    sys.setrecursionlimit(10_000)
    return count(problem.start()), memory.in_use()


def layers(problem, **options):
    return sum(tremaux.layers(problem, **options))


def shortest(problem, **options):
    return len(tremaux.shortest(problem, **options).path)


def merged(problem, **options):
    return tremaux.count(problem, merge=True, **options)


GRAPHS = {
    "`layers`: 2 by 5 sliding puzzle": (Sliding((*range(1, 10), 0), 5), layers, by_deque),
    "`layers`: Lights Out, 3 by 7": (Lights(3, 7), layers, by_deque),
    "`shortest`: 2 by 5 sliding puzzle": (
        Sliding((0, 5, 3, 2, 1, 9, 4, 8, 7, 6), 5),
        shortest,
        by_shortest,
    ),
    "`merge`: dominoes, 16 by 16": (Dominoes(16, 16), merged, by_cache),
    "`merge`: lattice paths, 190": (Lattice(190), merged, by_cache),
}

TREES = [
    *(problems.Queens(15), problems.Langford(13), problems.GridPaths(6, 7), problems.Latin(7)),
    *(problems.Golomb(10, 62), problems.Derangements(11), problems.Partitions(90)),
    *(lopsided.Comb(52), lopsided.Knapsack(2400), lopsided.Hashed(34), lopsided.Independent(41)),
]


def measure(name, side):
    """In a process of its own, for its memory: the answer, the seconds, and the bytes added."""
    problem, ours, theirs = GRAPHS[name]
    if side == "theirs":
        before = memory.in_use()
        seconds, (answer, peak) = timed(lambda: theirs(problem))
        added = peak - before
    else:
        ours(problem, engine="native", workers=1)
        seconds, answer = timed(lambda: ours(problem, workers=1), 3)
        added = measured_in(lambda: ours(problem, workers=1))[2]
    print(json.dumps([answer, seconds, added]))


def run():
    speeds = []
    for name in GRAPHS:
        theirs, ours = (
            json.loads(process(sys.executable, "-m", __name__, name, side)[1])
            for side in ("theirs", "ours")
        )
        assert theirs[0] == ours[0]
        speeds.append(theirs[1] / ours[1])
        yield ratio(name, theirs[1], ours[1], 15, "CPython")
        detail = f"{ours[2] / 2**20:.0f} MB; CPython {theirs[2] / 2**20:.0f} MB"
        yield Row("its memory", 100 * ours[2] / theirs[2], "%", 25, at_most=True, detail=detail)
    yield Row("geometric mean of those speeds", statistics.geometric_mean(speeds), "x", 20)

    for question, engine in (
        (tremaux.best, "native"),
        (tremaux.profile, "native"),
        (tremaux.profile, "vector"),
    ):
        count, asked = (
            timed(lambda q=q, e=engine: q(Costly(15), engine=e, workers=1), 3)[0]
            for q in (tremaux.count, question)
        )
        yield ratio(f"`{question.__name__}` on the {engine} engine", count, asked, 0.7, "`count`")

    held, errors, clocks = [], [], []
    for problem in TREES:
        nodes = sum(tremaux.profile(problem).nodes)
        seconds = timed(lambda p=problem: tremaux.count(p), 2)[0]
        for seed in range(4):
            estimate = tremaux.estimate(problem, seed)
            held.append(estimate.nodes.low <= nodes <= estimate.nodes.high)
            errors.append(abs(estimate.nodes.value / nodes - 1))
            clocks.append(max(estimate.seconds.value / seconds, seconds / estimate.seconds.value))
    runs = f"{len(TREES)} trees, 4 seeds each"
    yield Row(
        "`estimate`: interval holds the nodes", 100 * statistics.mean(held), "%", 90, detail=runs
    )
    yield Row(
        "`estimate`: median error",
        100 * statistics.median(errors),
        "%",
        10,
        True,
        f"worst {max(errors):.0%}",
    )
    yield Row(
        "`estimate`: seconds are off by",
        statistics.median(clocks),
        "x",
        1.5,
        True,
        f"median; worst {max(clocks):.2f}x",
    )


if __name__ == "__main__":
    measure(*sys.argv[1:])
