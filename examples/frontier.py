"""Self-avoiding paths between opposite corners of a grid, counted by a moving frontier.

tremaux run examples/frontier.py:CornerPaths 12 --count --merge
"""

from tremaux import Problem

NONE, OPEN, CLOSE = range(3)
RIGHT, DOWN = 1, 2


class CornerPaths(Problem):
    """Visit the n by n points row by row, and choose the edges that leave each right and down.

    The rest of the search depends only on the n + 1 edges that cross from the visited points to the
    others. Each holds a *plug*. Two plugs that are the ends of one piece of path are written as a
    pair of brackets, and since pieces cannot cross, the brackets nest. The piece that begins in the
    corner has one end only, which is a CLOSE that nothing opens.

    >>> import tremaux
    >>> [tremaux.count(CornerPaths(n), merge=True) for n in range(2, 7)]
    [2, 12, 184, 8512, 1262816]
    """

    def __init__(self, n):
        self.n = n

    def start(self):
        """The next point, and the plugs. The path comes into the corner from above."""
        return 0, (NONE, CLOSE) + (NONE,) * (self.n - 1)

    def candidates(self, state):
        point, plugs = state
        row, column = divmod(point, self.n)
        left, above = plugs[column], plugs[column + 1]
        free = RIGHT * (column + 1 < self.n) | DOWN * (row + 1 < self.n)
        if left and above:
            return [] if (left, above) == (OPEN, CLOSE) else [0]  # that would close a loop
        if left or above:
            return [way for way in (RIGHT, DOWN) if way & free]
        return [0, RIGHT | DOWN] if free == RIGHT | DOWN else [0]

    def step(self, state, edges):
        point, plugs = state[0], list(state[1])
        column = point % self.n
        left, above = plugs[column], plugs[column + 1]
        if left and left == above:  # two pieces become one, so a far end changes its role
            far = partner(plugs, column + 1 if left == OPEN else column)
            if far >= 0:
                plugs[far] = left
        plug = left or above
        plugs[column] = (plug or OPEN) if edges & DOWN else NONE
        plugs[column + 1] = (plug or CLOSE) if edges & RIGHT else NONE
        if column + 1 == self.n:
            plugs = [NONE, *plugs[:-1]]
        return point + 1, tuple(plugs)

    def reject(self, state):
        """The last point must be reached by the corner's piece, and by no other."""
        return state[0] == self.n**2 - 1 and OPEN in state[1]

    def is_solution(self, state):
        return state[0] == self.n**2 - 1


def partner(plugs, at):
    """Where the other end of a piece is, or -1 if it is in the corner."""
    way, depth = 1 if plugs[at] == OPEN else -1, 0
    while at >= 0:
        depth += (plugs[at] == OPEN) - (plugs[at] == CLOSE)
        if not depth:
            break
        at += way
    return at
