"""Problems as a textbook writes them, with no bit tricks. Their twins are in `textbook.c`."""

from tremaux import Problem


class FlagQueens(Problem):
    def __init__(self, n):
        self.n = n

    def start(self):
        return 0, [False] * self.n, [False] * 2 * self.n, [False] * 2 * self.n

    def candidates(self, state):
        column, used, rising, falling = state
        return [
            row
            for row in range(self.n)
            if not (used[row] or rising[column + row] or falling[column - row + self.n])
        ]

    def mark(self, state, row, flag):
        column, used, rising, falling = state
        used[row] = rising[column + row] = falling[column - row + self.n] = flag

    def step(self, state, row):
        self.mark(state, row, True)
        return state[0] + 1, *state[1:]

    def undo(self, state, row):
        self.mark(state, row, False)

    def is_solution(self, state):
        return state[0] == self.n


class PrimeRing(Problem):
    """Circles of 1..n whose neighbours add up to primes."""

    def __init__(self, n):
        self.n = n
        self.prime = [k > 1 and all(k % d for d in range(2, k)) for k in range(2 * n + 1)]

    def start(self):
        return (1,)

    def candidates(self, ring):
        return [k for k in range(2, self.n + 1) if k not in ring and self.prime[ring[-1] + k]]

    def is_solution(self, ring):
        return len(ring) == self.n and self.prime[ring[-1] + 1]


JUMPS = ((1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1))


class Knight(Problem):
    """Open tours from a corner. Its choices are pairs, so it does not run on lanes."""

    def __init__(self, height, width):
        self.height, self.width = height, width

    def start(self):
        board = [[False] * self.width for _ in range(self.height)]
        board[0][0] = True
        return 0, 0, 1, board

    def candidates(self, state):
        row, column, _, board = state
        for down, right in JUMPS:
            r, c = row + down, column + right
            if 0 <= r < self.height and 0 <= c < self.width and not board[r][c]:
                yield r, c

    def step(self, state, square):
        *_, visited, board = state
        board[square[0]][square[1]] = True
        return *square, visited + 1, board

    def undo(self, state, square):
        state[3][square[0]][square[1]] = False

    def is_solution(self, state):
        return state[2] == self.height * self.width
