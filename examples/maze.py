"""The cheapest way across a landscape, where each square has its own price.

tremaux run examples/maze.py 500 --cheapest
"""

import random

from tremaux import Problem


class Maze(Problem):
    """From the top left corner to the bottom right. A square costs 1 to 9, or 0 for a wall.

    >>> import tremaux
    >>> tremaux.cheapest(Maze(["1191", "0101", "1111"])).path
    ((0, 1), (1, 0), (1, 0), (0, 1), (0, 1))
    """

    def __init__(self, rows, seed=0):
        """`rows` are strings of digits, or the side of a random square."""
        if isinstance(rows, int):
            chance = random.Random(seed)
            rows = [chance.choices("123456789", k=rows) for _ in range(rows)]
        self.prices = [[int(digit) for digit in row] for row in rows]
        self.goal = len(rows) - 1, len(rows[0]) - 1

    def start(self):
        return 0, 0

    def candidates(self, square):
        return (0, 1), (1, 0), (0, -1), (-1, 0)

    def step(self, square, move):
        return square[0] + move[0], square[1] + move[1]

    def reject(self, square):
        row, column = square
        is_inside = 0 <= row <= self.goal[0] and 0 <= column <= self.goal[1]
        return not (is_inside and self.prices[row][column])

    def is_solution(self, square):
        return square == self.goal

    def step_cost(self, square, move):
        return self.prices[square[0] + move[0]][square[1] + move[1]]

    def heuristic(self, square):
        """Each of the squares that are left costs 1 at least."""
        return self.goal[0] - square[0] + self.goal[1] - square[1]
