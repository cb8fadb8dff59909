"""A salesman's tour on which each town must be reached within its own window of time.

tremaux run examples/windows.py 30 --cheapest
"""

import math
import random

from tremaux import Problem, bits


class TimeWindows(Problem):
    """The tour starts and ends in town 0. One who arrives early waits. The cost is the distance.

    Two tours that have seen the same towns and are in the same one differ only by the clock. So the
    clock is left out of `merge_key`, and is a resource: the earlier, the better.

    >>> import tremaux
    >>> tremaux.cheapest(TimeWindows(12)).cost == tremaux.cheapest(TimeWindows(12), "beam").cost
    True
    """

    def __init__(self, towns, width=150, seed=0):
        chance = random.Random(seed)
        places = [(chance.randrange(50), chance.randrange(50)) for _ in range(towns)]
        self.miles = [[math.ceil(math.dist(a, b)) for b in places] for a in places]
        self.opens, self.closes, here, clock = [0] * towns, [10**6] * towns, 0, 0
        for town in chance.sample(range(1, towns), towns - 1):  # so that one tour is on time
            here, clock = town, clock + self.miles[here][town]
            self.opens[town] = max(clock - chance.randrange(width), 0)
            self.closes[town] = clock + chance.randrange(width)
        others = [row[:town] + row[town + 1 :] for town, row in enumerate(self.miles)]
        self.nearest = [min(row) for row in others]

    def start(self):
        """A mask of the towns that are left, which has town 0 too; the town; and the clock."""
        return (1 << len(self.miles)) - 1, 0, 0

    def candidates(self, state):
        return bits(state[0] & ~1 or 1)

    def step(self, state, town):
        left, here, clock = state
        return left ^ 1 << town, town, max(clock + self.miles[here][town], self.opens[town])

    def reject(self, state):
        left, here, clock = state
        if clock > self.closes[here]:
            return True
        return any(clock + self.miles[here][town] > self.closes[town] for town in bits(left))

    def is_solution(self, state):
        return state[0] == 0

    def step_cost(self, state, town):
        return self.miles[state[1]][town]

    def heuristic(self, state):
        return sum(self.nearest[town] for town in bits(state[0]))

    def merge_key(self, state):
        return state[:2]

    def resources(self, state):
        return (state[2],)
