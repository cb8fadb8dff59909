"""The most valuable load that fits. To maximise, let each step cost minus what it gains.

tremaux run examples/knapsack.py "[(60, 10), (100, 20), (120, 30)]" 50 --cheapest
"""

from itertools import accumulate

from tremaux import Problem


class Knapsack(Problem):
    """Each item is a value and a weight. They are offered in the order of their value for weight.

    >>> import tremaux
    >>> tremaux.cheapest(Knapsack([(60, 10), (100, 20), (120, 30)], 50)).cost
    -220
    """

    def __init__(self, items, capacity):
        self.items = sorted(items, key=lambda item: -item[0] / item[1])
        self.capacity = capacity
        self.rest = list(accumulate(value for value, _ in reversed(self.items)))[::-1]

    def start(self):
        """The next item, and the room that is left."""
        return 0, self.capacity

    def candidates(self, state):
        index, room = state
        return range(2 if self.items[index][1] <= room else 1)

    def step(self, state, taken):
        index, room = state
        return index + 1, room - taken * self.items[index][1]

    def is_solution(self, state):
        return state[0] == len(self.items)

    def step_cost(self, state, taken):
        return -taken * self.items[state[0]][0]

    def heuristic(self, state):
        """At best we take all that is left, or fill the room at the next item's rate."""
        index, room = state
        if index == len(self.items):
            return 0
        value, weight = self.items[index]
        return -min(self.rest[index], room * value // weight)
