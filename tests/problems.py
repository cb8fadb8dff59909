"""Small problems for the tests of the engines."""

from typing import NamedTuple

from bench.problems import Derangements, GridPaths, Langford, Latin, Partitions, Queens
from tremaux import Problem, bits

__all__ = ["Derangements", "GridPaths", "Langford", "Latin", "Partitions", "Queens"]

QUEENS = [1, 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184, 14772512]


class Chain(Problem):
    """One path, `length` long, or without end."""

    def __init__(self, length=-1):
        self.length = length

    def start(self):
        return 0

    def candidates(self, depth):
        return range(1)

    def step(self, depth, choice):
        return depth + 1

    def is_solution(self, depth):
        return depth == self.length


class Sum(NamedTuple):
    left: int
    parts: int
    is_odd: bool


class Compositions(Problem):
    """The ways to write n as an ordered sum of numbers up to `largest`. Equal states abound."""

    def __init__(self, n, largest=3):
        self.n, self.largest = n, largest

    def start(self):
        return Sum(self.n, 0, False)

    def candidates(self, state):
        return range(1, min(state.left, self.largest) + 1)

    def step(self, state, part):
        return Sum(state.left - part, state.parts + 1, not state.is_odd)

    def is_solution(self, state):
        return state.left == 0

    def cost(self, state):
        return abs(state.parts - self.n // 2)


class Assignment(Problem):
    """Many assignments tie for the least cost."""

    def __init__(self, n):
        self.n = n
        self.price = [[(i * i + 3 * i * j + j * j * j) % 7 for j in range(n)] for i in range(n)]

    def start(self):
        return (1 << self.n) - 1, 0

    def candidates(self, state):
        return bits(state[0])

    def step(self, state, task):
        free, paid = state
        return free ^ 1 << task, paid + self.price[free.bit_count() - 1][task]

    def is_solution(self, state):
        return not state[0]

    def cost(self, state):
        return state[1]

    bound = cost


class Uncompiled(Queens):
    def is_solution(self, state):
        return str(state[0]) == str(self.full)
