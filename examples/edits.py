"""Edit distance: dynamic programming is a cheapest path through the table.

tremaux run examples/edits.py kitten sitting --cheapest
"""

from tremaux import Problem

PAIR, DELETE, INSERT = (1, 1), (1, 0), (0, 1)


class Edits(Problem):
    """A state is how much of each word has been dealt with.

    >>> import tremaux
    >>> tremaux.cheapest(Edits("kitten", "sitting")).cost
    3
    """

    def __init__(self, source, target):
        self.source, self.target = source, target

    def start(self):
        return 0, 0

    def candidates(self, state):
        return PAIR, DELETE, INSERT

    def step(self, state, edit):
        return state[0] + edit[0], state[1] + edit[1]

    def reject(self, state):
        return state[0] > len(self.source) or state[1] > len(self.target)

    def is_solution(self, state):
        return state == (len(self.source), len(self.target))

    def step_cost(self, state, edit):
        return 0 if edit == PAIR and self.source[state[0]] == self.target[state[1]] else 1
