"""Textbook problems that stay off the lanes. Their twins are in `scalar.c`."""

from tremaux import Problem

SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))


def numbers(seed):
    """The stream of numbers that the twins draw too."""
    while True:
        seed = (seed * 1103515245 + 12345) % 2**31
        yield seed >> 16


def graph(size, percent):
    """Neighbour lists, with each edge there by chance."""
    drawn, neighbours = numbers(1), [[] for _ in range(size)]
    for a in range(size):
        for b in range(a):
            if next(drawn) % 100 < percent:
                neighbours[a].append(b)
                neighbours[b].append(a)
    return neighbours


class Maze(Problem):
    """A rat's paths between opposite corners."""

    def __init__(self, height, width):
        self.height, self.width = height, width

    def start(self):
        seen = [[False] * self.width for _ in range(self.height)]
        seen[0][0] = True
        return (0, 0), seen

    def candidates(self, state):
        (r, c), seen = state
        return [
            (r + dr, c + dc)
            for dr, dc in SIDES
            if 0 <= r + dr < self.height and 0 <= c + dc < self.width and not seen[r + dr][c + dc]
        ]

    def step(self, state, cell):
        state[1][cell[0]][cell[1]] = True
        return cell, state[1]

    def undo(self, state, cell):
        state[1][cell[0]][cell[1]] = False

    def is_solution(self, state):
        return state[0] == (self.height - 1, self.width - 1)


class Hamilton(Problem):
    """Paths from vertex 0 through every vertex."""

    def __init__(self, size, percent):
        self.neighbours = graph(size, percent)

    def start(self):
        return 0, 1, [True] + [False] * (len(self.neighbours) - 1)

    def candidates(self, state):
        at, _, seen = state
        return [v for v in self.neighbours[at] if not seen[v]]

    def step(self, state, v):
        state[2][v] = True
        return v, state[1] + 1, state[2]

    def undo(self, state, v):
        state[2][v] = False

    def is_solution(self, state):
        return state[1] == len(self.neighbours)


class Colouring(Problem):
    """Its state is a dict from vertex to colour."""

    def __init__(self, size, percent, colours):
        self.neighbours, self.colours = graph(size, percent), colours

    def start(self):
        return {}

    def candidates(self, painted):
        for colour in range(self.colours):
            if all(painted.get(other) != colour for other in self.neighbours[len(painted)]):
                yield len(painted), colour

    def step(self, painted, choice):
        painted[choice[0]] = choice[1]
        return painted

    def undo(self, painted, choice):
        del painted[choice[0]]

    def is_solution(self, painted):
        return len(painted) == len(self.neighbours)


class Dominoes(Problem):
    """Tilings of a board. A choice is the pair of cells that the next domino covers."""

    def __init__(self, height, width):
        self.width, self.size = width, height * width

    def start(self):
        return 0, [False] * self.size

    def candidates(self, state):
        at, covered = state
        if (at + 1) % self.width and not covered[at + 1]:
            yield at, at + 1
        if at + self.width < self.size:
            yield at, at + self.width

    def step(self, state, cells):
        at, covered = state
        covered[cells[0]] = covered[cells[1]] = True
        while at < self.size and covered[at]:
            at += 1
        return at, covered

    def undo(self, state, cells):
        state[1][cells[0]] = state[1][cells[1]] = False

    def is_solution(self, state):
        return state[0] == self.size


class Pegs(Problem):
    """Games of solitaire on a triangle that leave `left` pegs."""

    def __init__(self, side, left):
        holes = [(r, c) for r in range(side) for c in range(r + 1)]
        self.size, self.left = len(holes), left
        self.jumps = [
            tuple(holes.index((r + i * dr, c + i * dc)) for i in range(3))
            for r, c in holes
            for dr, dc in (*SIDES, (1, 1), (-1, -1))
            if (r + 2 * dr, c + 2 * dc) in holes
        ]

    def start(self):
        return self.size - 1, [False] + [True] * (self.size - 1)

    def candidates(self, state):
        pegs = state[1]
        return [(a, b, c) for a, b, c in self.jumps if pegs[a] and pegs[b] and not pegs[c]]

    def step(self, state, jump):
        (count, pegs), (a, b, c) = state, jump
        pegs[a], pegs[b], pegs[c] = False, False, True
        return count - 1, pegs

    def undo(self, state, jump):
        pegs, (a, b, c) = state[1], jump
        pegs[a], pegs[b], pegs[c] = True, True, False

    def is_solution(self, state):
        return state[0] == self.left


class Tours(Problem):
    """A salesman's round trips that are no longer than `limit`."""

    def __init__(self, size, limit):
        drawn = numbers(2)
        self.distance = [[1 + next(drawn) % 1000 / 10 for _ in range(size)] for _ in range(size)]
        self.size, self.limit = size, limit

    def start(self):
        return 0, 1, 0.0, [True] + [False] * (self.size - 1)

    def candidates(self, state):
        at, _, length, seen = state
        for city in range(self.size):
            if not seen[city] and length + self.distance[at][city] <= self.limit:
                yield city

    def step(self, state, city):
        at, count, length, seen = state
        seen[city] = True
        return city, count + 1, length + self.distance[at][city], seen

    def undo(self, state, city):
        state[3][city] = False

    def is_solution(self, state):
        return state[1] == self.size and state[2] + self.distance[state[0]][0] <= self.limit


class WordSearch(Problem):
    """The ways to trace a word through neighbouring letters."""

    def __init__(self, side, length):
        drawn = numbers(3)
        self.side, self.word = side, ("abba" * length)[:length]
        self.rows = ["".join("ab"[next(drawn) % 2] for _ in range(side)) for _ in range(side)]

    def start(self):
        return [(self.side // 2, self.side // 2)]

    def candidates(self, path):
        row, column = path[-1]
        for r in range(max(row - 1, 0), min(row + 2, self.side)):
            for c in range(max(column - 1, 0), min(column + 2, self.side)):
                if self.rows[r][c] == self.word[len(path) - 1] and (r, c) not in path:
                    yield r, c

    def step(self, path, cell):
        path.append(cell)
        return path

    def undo(self, path, cell):
        path.pop()

    def is_solution(self, path):
        return len(path) > len(self.word)


class Change(Problem):
    """The ways to pay an amount. A choice is a coin and its place in the list."""

    def __init__(self, amount):
        self.amount, self.coins = amount, [200, 100, 50, 20, 10, 5, 2, 1]

    def start(self):
        return 0, self.amount

    def candidates(self, state):
        first, left = state
        return [(i, self.coins[i]) for i in range(first, len(self.coins)) if self.coins[i] <= left]

    def step(self, state, choice):
        return choice[0], state[1] - choice[1]

    def is_solution(self, state):
        return state[1] == 0


class SetQueens(Problem):
    """Queens, with the lines that are taken in three sets."""

    def __init__(self, n):
        self.n = n

    def start(self):
        return set(), set(), set()

    def candidates(self, state):
        rows, rising, falling = state
        c = len(rows)
        for r in range(self.n):
            if r not in rows and r + c not in rising and r - c not in falling:
                yield r, c

    def step(self, state, square):
        (rows, rising, falling), (r, c) = state, square
        rows.add(r)
        rising.add(r + c)
        falling.add(r - c)
        return state

    def undo(self, state, square):
        (rows, rising, falling), (r, c) = state, square
        rows.remove(r)
        rising.remove(r + c)
        falling.remove(r - c)

    def is_solution(self, state):
        return len(state[0]) == self.n


class Walks(Problem):
    """Self-avoiding walks on the square lattice, whose points are a set of pairs."""

    def __init__(self, steps):
        self.steps = steps

    def start(self):
        return (0, 0), {(0, 0)}

    def candidates(self, state):
        (x, y), seen = state
        return [(x + dx, y + dy) for dx, dy in SIDES if (x + dx, y + dy) not in seen]

    def step(self, state, point):
        state[1].add(point)
        return point, state[1]

    def undo(self, state, point):
        state[1].remove(point)

    def is_solution(self, state):
        return len(state[1]) > self.steps


class FrozenWalks(Walks):
    """The same, with a new set for each step."""

    undo = Problem.undo

    def start(self):
        return (0, 0), frozenset({(0, 0)})

    def step(self, state, point):
        return point, state[1] | {point}
