"""Recursive functions as textbooks and interviews have them. `CASES` has a call of each.

This file imports nothing of Tremaux, so that PyPy can run it: `pypy3 bench/functions.py NAME`.
"""

import heapq
import sys
import time
from collections import defaultdict, deque
from functools import cache, lru_cache
from types import GeneratorType


def numbers(seed):
    while True:
        seed = (seed * 1103515245 + 12345) % 2**31
        yield seed >> 16


def drawn(count, below, seed=1):
    source = numbers(seed)
    return [next(source) % below for _ in range(count)]


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def queens_in_sets(n):
    rows, rising, falling = set(), set(), set()
    found = 0

    def place(column):
        nonlocal found
        if column == n:
            found += 1
            return
        for row in range(n):
            if row in rows or row + column in rising or row - column in falling:
                continue
            rows.add(row)
            rising.add(row + column)
            falling.add(row - column)
            place(column + 1)
            rows.remove(row)
            rising.remove(row + column)
            falling.remove(row - column)

    place(0)
    return found


def queens_in_masks(full, rows=0, rising=0, falling=0):
    if rows == full:
        return 1
    total, free = 0, full & ~(rows | rising | falling)
    while free:
        bit = free & -free
        free ^= bit
        total += queens_in_masks(full, rows | bit, (rising | bit) << 1, (falling | bit) >> 1)
    return total


moves = 0


def hanoi(disks, source, target, spare):
    global moves
    if disks:
        hanoi(disks - 1, source, spare, target)
        moves += 1
        hanoi(disks - 1, spare, target, source)


def combination_sum(coins, amount):
    results = []

    def choose(first, left, path):
        if left == 0:
            results.append(path[:])
        for i in range(first, len(coins)):
            if coins[i] <= left:
                path.append(coins[i])
                choose(i, left - coins[i], path)
                path.pop()

    choose(0, amount, [])
    return results


def fits(board, row, column, digit):
    for i in range(9):
        if board[row][i] == digit or board[i][column] == digit:
            return False
        if board[row // 3 * 3 + i // 3][column // 3 * 3 + i % 3] == digit:
            return False
    return True


def sudoku(board):
    for row in range(9):
        for column in range(9):
            if board[row][column] == 0:
                for digit in range(1, 10):
                    if fits(board, row, column, digit):
                        board[row][column] = digit
                        if sudoku(board):
                            return True
                        board[row][column] = 0
                return False
    return True


PUZZLE = "800000000003600000070090200050007000000045700000100030001000068008500010090000400"
JUMPS = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]


def grid_of(digits):
    return [[int(digit) for digit in digits[at : at + 9]] for at in range(0, 81, 9)]


class Knight:
    def __init__(self, side):
        self.side, self.tours = side, 0
        self.seen = [[False] * side for _ in range(side)]

    def visit(self, row, column, step):
        if step == self.side * self.side:
            self.tours += 1
            return self.tours
        self.seen[row][column] = True
        for down, right in JUMPS:
            r, c = row + down, column + right
            if 0 <= r < self.side and 0 <= c < self.side and not self.seen[r][c]:
                self.visit(r, c, step + 1)
        self.seen[row][column] = False
        return self.tours


def edit_distance(a, b):
    @cache
    def distance(i, j):
        if i == 0 or j == 0:
            return i + j
        if a[i - 1] == b[j - 1]:
            return distance(i - 1, j - 1)
        return 1 + min(distance(i - 1, j), distance(i, j - 1), distance(i - 1, j - 1))

    return distance(len(a), len(b))


def knapsack(weights, values, room):
    memo = {}

    def best(i, left):
        if i == len(weights):
            return 0
        if (i, left) not in memo:
            result = best(i + 1, left)
            if weights[i] <= left:
                result = max(result, values[i] + best(i + 1, left - weights[i]))
            memo[i, left] = result
        return memo[i, left]

    return best(0, room)


def partitions(n):
    @lru_cache(maxsize=None)  # noqa: UP033
    def ways(left, largest):
        if left == 0:
            return 1
        if largest == 0:
            return 0
        return ways(left, largest - 1) + (ways(left - largest, largest) if largest <= left else 0)

    return ways(n, n)


def held_karp(distance):
    n = len(distance)

    @cache
    def rest(at, seen):
        if seen == (1 << n) - 1:
            return distance[at][0]
        best = float("inf")
        for city in range(n):
            if not seen >> city & 1:
                best = min(best, distance[at][city] + rest(city, seen | 1 << city))
        return best

    return rest(0, 1)


def salesman(distance):
    best, route = float("inf"), None

    def extend(path, seen, length):
        nonlocal best, route
        if length >= best:
            return
        if len(path) == len(distance):
            if length + distance[path[-1]][0] < best:
                best, route = length + distance[path[-1]][0], path
            return
        for city in range(len(distance)):
            if city not in seen:
                extend([*path, city], seen | {city}, length + distance[path[-1]][city])

    extend([0], {0}, 0)
    return best, route


def kayles(pins):
    """Negamax with a transposition table."""
    table = {}

    def value(row):
        if row in table:
            return table[row]
        best = -1
        for i in range(len(row)):
            for width in (1, 2):
                if row[i : i + width] == "|" * width:
                    best = max(best, -value(row[:i] + "." * width + row[i + width :]))
        table[row] = best
        return best

    return value("|" * pins), len(table)


def is_even(n, steps):
    return steps if n == 1 else is_odd(n, steps) if n % 2 else is_even(n // 2, steps + 1)


def is_odd(n, steps):
    return is_even(3 * n + 1, steps + 1)


def longest_collatz(below):
    return max(range(1, below), key=lambda n: is_even(n, 0))


def sliding(start, width):
    distance, queue = {start: 0}, deque([start])
    while queue:
        board = queue.popleft()
        gap = board.index(0)
        for other in (gap - width, gap + width, gap - 1, gap + 1):
            is_beside = abs(other - gap) == width or other // width == gap // width
            if 0 <= other < len(board) and is_beside:
                tiles = list(board)
                tiles[gap], tiles[other] = tiles[other], 0
                if (child := tuple(tiles)) not in distance:
                    distance[child] = distance[board] + 1
                    queue.append(child)
    return len(distance), max(distance.values())


def dijkstra(side):
    cost, heap = defaultdict(lambda: float("inf")), [(0, 0, 0)]
    while heap:
        so_far, x, y = heapq.heappop(heap)
        if (x, y) == (side - 1, side - 1):
            return so_far
        for a, b in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)):
            if 0 <= a < side and 0 <= b < side:
                total = so_far + 1 + (a * a + 3 * a * b + 7 * b) % 9
                if total < cost[a, b]:
                    cost[a, b] = total
                    heapq.heappush(heap, (total, a, b))
    return None


def merge_sort(items):
    if len(items) < 2:
        return items
    left, right = merge_sort(items[: len(items) // 2]), merge_sort(items[len(items) // 2 :])
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]


def colourings(neighbours, colours, painted):
    if len(painted) == len(neighbours):
        return 1
    vertex, total = len(painted), 0
    for colour in range(colours):
        if all(painted.get(other) != colour for other in neighbours[vertex]):
            painted[vertex] = colour
            total += colourings(neighbours, colours, painted)
            del painted[vertex]
    return total


def brackets(opened, closed, text=""):
    if not opened and not closed:
        return int("()()()" not in text)
    total = brackets(opened - 1, closed + 1, text + "(") if opened else 0
    return total + (brackets(opened, closed - 1, text + ")") if closed else 0)


def walks(steps, x=0, y=0, seen=None):
    if seen is None:
        seen = {(0, 0)}
    if steps == 0:
        return 1
    total = 0
    for point in [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]:
        if point not in seen:
            seen.add(point)
            total += walks(steps - 1, point[0], point[1], seen)
            seen.remove(point)
    return total


def arrangements(items):
    if not items:
        yield ()
    for i, item in enumerate(items):
        for rest in arrangements(items[:i] + items[i + 1 :]):
            if not rest or abs(item - rest[0]) > 1:
                yield (item, *rest)


def rankings(n):
    return sum(1 for _ in arrangements(tuple(range(n))))


def rulers(marks, length, ruler=(0,)):
    if len(ruler) == marks:
        yield ruler
        return
    gaps = {b - a for a in ruler for b in ruler}
    for mark in range(ruler[-1] + 1, length + 1):
        if all(mark - other not in gaps for other in ruler):
            yield from rulers(marks, length, (*ruler, mark))


def largest_clique(neighbours, chosen, possible, best=0):
    if not possible:
        return max(best, len(chosen))
    for vertex in list(possible):
        if len(chosen) + len(possible) <= best:
            break
        best = largest_clique(neighbours, chosen | {vertex}, possible & neighbours[vertex], best)
        possible.remove(vertex)
    return best


def dense_graph(n):
    chances = drawn(n * n, 100)
    return [
        {u for u in range(n) if u != v and chances[min(u, v) * n + max(u, v)] < 65}
        for v in range(n)
    ]


def distances(n):
    return [[1 + x for x in drawn(n, 99, seed)] for seed in range(n)]


def text(length, seed):
    return "".join("acgt"[x] for x in drawn(length, 4, seed))


def ladder(n):
    return {v: [u % n for u in (v - 2, v - 1, v + 1, v + 2)] for v in range(n)}


CASES = {
    "fibonacci": lambda: (fibonacci, 35),
    "queens in sets": lambda: (queens_in_sets, 12),
    "queens in masks": lambda: (queens_in_masks, 2**13 - 1),
    "Hanoi, counted in a global": lambda: (hanoi, 23, "A", "B", "C"),
    "combination sum": lambda: (combination_sum, [2, 3, 5, 7, 11, 13], 190),
    "sudoku, solved in place": lambda: (sudoku, grid_of(PUZZLE)),
    "knight's tours, on `self`": lambda: (Knight.visit, Knight(5), 0, 0, 1),
    "edit distance, cached": lambda: (edit_distance, text(1300, 1), text(1300, 2)),
    "knapsack, with a memo": lambda: (knapsack, drawn(200, 200), drawn(200, 999, 2), 8000),
    "partitions, past 64 bits": lambda: (partitions, 1500),
    "Held and Karp": lambda: (held_karp, distances(17)),
    "salesman, with sets": lambda: (salesman, distances(15)),
    "negamax on strings": lambda: (kayles, 17),
    "mutual recursion": lambda: (longest_collatz, 120_000),
    "breadth-first, with a deque": lambda: (sliding, (1, 2, 3, 4, 5, 6, 7, 8, 0), 3),
    "Dijkstra, with a heap": lambda: (dijkstra, 700),
    "merge sort": lambda: (merge_sort, drawn(500_000, 2**15)),
    "colourings, in a dict": lambda: (colourings, ladder(18), 4, {}),
    "brackets, as strings": lambda: (brackets, 14, 0),
    "self-avoiding walks": lambda: (walks, 14),
    "a recursive generator, summed": lambda: (rankings, 9),
    "Golomb rulers, generated": lambda: (rulers, 8, 37),
    "largest clique, on sets": lambda: (largest_clique, dense_graph(130), set(), set(range(130))),
}


def answer(function, *args):
    result = function(*args)
    return list(result) if isinstance(result, GeneratorType) else result


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)
    function, *args = CASES[sys.argv[1]]()
    began = time.perf_counter()
    answer(function, *args)
    print(time.perf_counter() - began)
