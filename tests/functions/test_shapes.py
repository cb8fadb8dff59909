"""Compiled code leaves behind just what CPython does: results, classes, aliases and output."""

import random

import pytest
from functions.calling import compiled, interpreted, observed, raced

import tremaux
from tremaux.functions.compiled.programs import Failure

HEADER = """
import enum, functools, heapq, math, sys
from collections import Counter, defaultdict, deque, namedtuple
"""

COMPILED = """
# variables
calls, log = 0, []
def make():
    total = 5
    def f(n):
        global calls, fresh
        nonlocal total
        calls, total, fresh = calls + 1, total + n, (n, "x")
        log.append(total)
        return n and f(n - 1)
    return f
f, args = make(), [4]
---
# attributes
class Search:
    limit = 3
    def __init__(self): self.rows = [[0], [1]]; self.first = self.rows[0]
    def run(self, n):
        self.count, self.best = 0, None
        self.go(n)
        return self.rows
    def go(self, n):
        self.count += 1
        self.rows[n % 2].append(n)
        if n < self.limit: self.best = self.rows[1][:]
        if n: self.go(n - 1)
f, args = Search.run, [Search(), 5]
---
# the order of new attributes
class Bag: pass
def f(bag):
    for i in range(4):
        if i % 2: bag.second = i
        else: bag.first = i
    try: return bag.first
    except (KeyError, ValueError): return 0
args = [Bag()]
---
# aliases
row, empty = [1, 2], []
def f(grid, same, nothing):
    grid[0][0] += 1
    grid[1], grid[2] = grid[2], grid[1]
    made = [len(same)]
    return [made, made, same, [], [], empty, grid[1]], nothing[::-1]
args = [[row, row, [7]], row, [[None], [None]]]
---
# classes of numbers
def f(costs):
    best, worst, mean = math.inf, float("-inf"), 0
    for cost in costs:
        best, worst, mean = min(best, cost), max(worst, -(cost * 0)), mean + cost / 7
    return best, -worst, mean, [math.inf, best], best > 2
args = [[4, 3, 9]]
---
# variables that are set on some paths
def f(a, b):
    for i, row in enumerate(a):
        if i: gap = row[0] - before
        before = row[0] = 9 * i
    return i, gap, b[1][0], "abc".startswith(("x", "bc"), 1), "a".startswith("", 2)
args = [[row := [1], [2]], [[3], row]]
---
# wide integers
def f(n, kept):
    kept.append(-(3**n) * (n == 30 and -(7**70) or 1))
    return 1 if n < 2 else n * f(n - 1, kept)
args = [30, [2**64 - 1]]
---
# output
def f(n, path):
    print(n, path, n / 2, None, {n: "a"}, sep="|", end=";\\n")
    path.append("é\\U0001f600")
    if n: f(n - 1, path)
    print(*path, f"{n:03}")
args = [2, []]
---
# caches
@functools.cache
def ways(n): return 1 if n < 2 else ways(n - 1) + ways(n - 2)
ways(3)
def f(word, memo={}):
    @functools.lru_cache(maxsize=None)
    def parts(rest, i):
        print(rest)
        return [i] if not rest else parts(rest[1:], 0) + parts(rest[2:], 0)
    memo[word] = ways(40)
    return parts(word, 1), parts("", 0) , parts("", 0)
args = ["abcd"]
---
# tables
def f(graph, seen, tally, queue):
    from collections import defaultdict
    back, order = defaultdict(list), {}
    def visit(at):
        seen.add(at)
        for other in graph[at]:
            back[other].append(at)
            tally[other] += 1
            if other not in seen: visit(other)
        order[at] = queue.popleft()
        queue.append(at)
    visit(0)
    del order[5]
    return back, order, frozenset(seen)
graph = defaultdict(set, {i: {(i * 7 + 1) % 20, i * i % 20, 19 - i} for i in range(19)})
args = [graph, {3}, Counter({1: 1}), deque([8, 9])]
---
# the order of sets
def f(graph):
    found = []
    def cliques(chosen, possible, done):
        if not possible and not done: found.append(list(chosen))
        for v in list(possible):
            cliques(chosen | {v}, possible & graph[v], done & graph[v])
            possible.remove(v)
            done.add(v)
    cliques(set(), set(graph), set())
    cells = {(x, -x * 9) for x in graph}
    return found, cells.pop(), any(print(cell) for cell in cells)
args = [{v * 8: {u * 8 for u in range(12) if u != v and (u * v + u + v) % 3} for v in range(12)}]
---
# sets that come back
def f(given, n):
    made = {(i * 16, 1) for i in range(n)}
    for i in range(n):
        given.add(i * 8)
        if i % 4: made.remove((i * 16, 1))
    given.discard(0)
    return made, frozenset(given), {n, 1}
args = [{40, 1000}, 30]
---
# memory
def f(n):
    kept, last, table = [], [0], {}
    def build(depth, path):
        waste = [[i] * 50 for i in range(3)]
        if depth == 0:
            if sum(path) % 7 == 0: kept.append(path + waste[1][:2])
            if sum(path) % 5 == 0: table[tuple(path)] = str(len(kept))
            return path
        return max(build(depth - 1, path + [c]) for c in range(3))
    for i in range(n):
        last = [x + 1 for x in last] + build(4, [i])[-1:]
        kept.pop(0)
    return kept, last, table
args = [40]
---
# moving what outlasts a call
def sort(items):
    if len(items) < 2: return items, ""
    (left, _), (right, word) = sort(items[::2]), sort(items[1::2])
    merged = []
    while left and right: merged.append((left if left[0] < right[0] else right).pop(0))
    return merged + left + right, word[:2] + str(len(items))
def f(n):
    row = same = [1]
    kept = []
    for i in range(300):
        row = [(a + b) % 999 for a, b in zip([0] + row, row + [0])]
        if i % 3: same = row
        same.append(i)
        if i % 97 == 0: kept.append(same)
    return sort([i * i % 1009 for i in range(n)]), row, same, kept
args = [3000]
---
# generators
def orders(items):
    if not items: yield []
    for i, item in enumerate(items):
        for rest in orders(items[:i] + items[i + 1 :]):
            if rest[:2] == [3, 2]: break
            yield [item] + rest
def f(n):
    path = []
    def walk(depth):
        print(depth, end="")
        if depth == n: yield path
        for step in range(2 * (depth < n)):
            path.append(step)
            yield from walk(depth + 1)
            path.pop()
    listed, last = [tuple(p) for p in walk(0)], None
    for last in orders([1, 2, 3, 4]):
        if last[0] == 3: break
    first = next(p for p in walk(0) if sum(p) == 2)
    return listed, last, first, path, max(orders([2, 5, 3]), key=lambda p: p[1])
args = [3]
---
# strings of every length
def f(text, parts, heap):
    seen, found = {}, []
    for start in range(0, 9, 4):
        for end in range(start, len(text) + 1):
            part = text[start:end]
            seen[part] = seen.get(part + "", 0) + text.count(part[-9:]) + (part in parts[1])
            found.append((part + "|" + part[::-1], part == text[:end - start], part < "ab"))
    for i, part in enumerate(parts):
        heapq.heappush(heap, (i % 2, part, (i, "-".join(parts[i:]))))
    return seen, found, heapq.heappop(heap), "".join(c * 3 for c in text), parts * 2
args = ["abcdabcdé\\0abcd" * 3, ["", "cdabcdé\\0abcdab" * 6, "b", "a"] * 2, []]
---
# characters that outgrow a byte
def f(word, shift):
    moved = "".join(chr(ord(c) + shift) for c in word)
    return moved, {moved[i:]: i for i in range(9)}, moved[2:5] in moved, [word, "\\ud800"]
args = ["abcdefghi", 200]
---
# the order of sets among wide integers
def f(n, shift):
    odd, wide = set(range(1, n, 2)), {i * i - 99 for i in range(n)}
    wide.add(shift)
    return list(wide - odd), list(odd.copy())
args = [200, -(2**70)]
---
# frozensets as keys
def f(names):
    memo = {frozenset(names[i:j]): i for i in range(5) for j in range(9)}
    return len(memo), memo[frozenset("cb")]
args = ["abcdefgh"]
---
# a cached method
class Grid:
    def __init__(self, wall): self.wall, self.log = wall, []
    @functools.cache
    def paths(self, a, b):
        self.log.append((a, b))
        if not a or not b or a == self.wall: return 1
        return self.paths(a - 1, b) + self.paths(a, b - 1)
def f(grid): return grid.paths(4, 3), grid.paths(2, 1)
paths, other, args = Grid.paths, Grid(1), [Grid(9)]
other.paths(3, 3), args[0].paths(2, 2)
---
# a zero whose sign cannot show
def f(numbers): return sum(a * b == 0 for a in numbers + [numbers[0] / 2] for b in numbers)
args = [[0, -3]]
---
# results with parts that come again
def f(n):
    rows = [[(i * 4096 + j % 3, -1) for j in range(i % 4)] for i in range(n)]
    def grown(items): return items.append(1) or items
    log, kept = [n], [2]
    print(log + kept + grown(log), kept + [n] + kept[1:])
    print(str(-(2**62)), bin(-n), f"{2**62:x}", str(0))
    return rows, [tuple(range(i % 11)) for i in range(n)], [("ab"[i % 2], "c") for i in range(9)]
args = [300]
---
# records
Point = namedtuple("Point", "x y")
class Colour(enum.Enum): RED, BLUE = 1, 2
class Town:
    def __init__(self, size): self.size, self.visits = size, []
def f(towns, colours, flags):
    towns.sort(key=lambda town: -town.size)
    towns[0].visits.append(Point(1, 2))
    flags[1] = 7
    return towns[1], colours[::-1]
args = [[Town(1), Town(3)], list(Colour), bytearray(2)]
---
# many rows, of which one has another name
def f(graph, rows, same):
    for key in graph:
        graph[key][key + 1] = len(graph[key])
    same.append(3)
    rows[0].append(len(rows[5]))
    return sorted(((len(row), i) for i, row in enumerate(rows)), key=lambda pair: -pair[0])
rows = [[] if i % 3 else [i] for i in range(40)]
args = [{i: {j: i for j in range(i % 4)} for i in range(40)}, rows, rows[5]]
---
# a key that reads a copy of the list
def f(a):
    b = a[:]
    b.sort(key=lambda x: a.count(x))
    return b, sorted(a, key=a.count), sorted(a, key=lambda x: -len(a) * x)
args = [[3, 3, 3, 2, 2, 1]]
---
# a key that sees its list empty
A = [3, 1, 2]
def f(n, a, b, c):
    if not n: return len(A)
    a.sort(key=lambda x: -a.count(x))
    b.sort(key=b.count)
    held = (c,)
    c.sort(key=lambda x: x * len(*held))
    A.sort(key=lambda x: x * f(0, a, b, c))
    return 1
args = [1, [1, 2, 2, 3, 3, 3], [3, 3, 3, 2, 2, 1], [2, 1]]
---
# one frozenset twice
def f(a, b): return list(a & b), list(a | b)
args = [frozenset([3, 17, 40, 64, 100, 9, 25])] * 2
"""

DOUBTED = """
def f(a): a.sort(key=lambda x: a.append(x) or x)
args = [[2, 1]]
---
def f(n): return 0 if n else 0.0
args = [1]
---
def f(numbers): return [a * b / 2 for a in numbers + [numbers[0] / 2] for b in numbers]
args = [[0, -3]]
---
class Same:
    def __eq__(self, other): return True
    def __hash__(self): return 0
    @functools.cache
    def f(self, n): return self.size
f, args, other = Same.f, [Same(), 1], Same()
args[0].size, other.size = 1, 2
other.f(1)
---
def f(n): return True if n else 2 - n
args = [1]
---
def f(items):
    items.append(1)
    print("before")
    return items[5]
args = [[]]
---
def f(n): return {8, n, 0.5}
args = [1]
---
def f(n): return [x for x in {8, n, 0.5}]
args = [1]
---
def f(n):
    @functools.lru_cache(maxsize=2)
    def g(k): print(k)
    for k in (1, 2, 3, 1): g(k)
args = [1]
---
class Box:
    def __setattr__(self, name, value): print(name)
def f(box): box.size = 1
args = [Box()]
---
class Cell:
    def __init__(self): self.size = 1
def f(cell, cells):
    cell.size += 1
    return cells[0].size
args = [cell := Cell(), [cell]]
---
def f(n):
    for i in range(n): last = i
    return last
args = [0]
---
def f(n):
    try: return n
    except: return 0
args = [1]
---
def f(n):
    try: return n
    except (ValueError, KeyboardInterrupt): return 0
args = [1]
---
class Box:
    size = 1
    @functools.cached_property
    def double(self): return 2 * self.size
def f(box):
    box.size = 5
    return box.double
args = [Box()]
---
class Box:
    def __init__(self): self.size = 1
def f(box, inside):
    box.size += 1
    return inside["size"]
args = [box := Box(), vars(box)]
"""


def cases(text):
    return [HEADER + case for case in text.split("\n---\n")]


@pytest.mark.parametrize("source", cases(COMPILED), ids=lambda s: s.split("# ")[1].split("\n")[0])
def test_it_compiles_and_agrees(define, source):
    expected = observed(define(source), interpreted)
    assert observed(define(source), compiled) == expected
    assert observed(define(source), raced) == expected


@pytest.mark.parametrize("source", cases(DOUBTED), ids=range(len(cases(DOUBTED))))
def test_what_is_not_proved_is_left_to_the_interpreter(define, source):
    expected = observed(define(source), interpreted)
    with pytest.raises(Failure):
        observed(define(source), compiled)
    assert observed(define(source), lambda f, args: tremaux.jit(f)(*args)) == expected


def test_known_code_notices_each_change(define):
    names = define("""
    SCALE, a, b = 2, [1], [1]
    def helper(n): return n + 1
    def f(x, y):
        x[0] += 1
        return helper(y[0]) * SCALE
    """)
    f, a, b = names["f"], names["a"], names["b"]
    assert compiled(f, (a, b)) == 4
    assert compiled(f, (a, a)) == 8
    names["SCALE"] = 3
    assert compiled(f, (a, b)) == 6
    names["helper"] = abs
    assert compiled(f, (a, [-0.5])) == 1.5


def test_known_code_notices_a_wide_character(define):
    f = define("def f(word, n):\n    return word[1:] + chr(n)")["f"]
    for args in ("ab", 255), ("a\u265b", 99), ("ab", 256), ("a\U0001f600", 0x10FFFF):
        assert compiled(f, args) == f(*args)


def test_arrays_are_written_back_unless_they_overlap(define):
    numpy = pytest.importorskip("numpy")
    f = define("def f(a, b):\n    a[1, 0] += 5\n    return int(b[0])")["f"]
    grid = numpy.arange(4).reshape(2, 2)
    assert compiled(f, (grid, numpy.ones(2, int))) == 1
    assert grid.tolist() == [[0, 1], [7, 3]]
    with pytest.raises(Failure):
        compiled(f, (grid, grid[1]))


def test_a_set_that_comes_back_goes_on_as_cpythons_would(define):
    f = define("""
    def f(held, changes):
        for key in changes:
            held.remove(key) if key in held else held.add(key)
    """)["f"]
    rng, ours, theirs = random.Random(0), {-1}, {-1}
    for _ in range(100):
        changes = [rng.randrange(-9, 200) * 1000 for _ in range(rng.randrange(1, 40))]
        (compiled if rng.random() < 0.5 else interpreted)(f, (ours, changes))
        f(theirs, changes)
        assert (ours.pop(), list(ours)) == (theirs.pop(), list(theirs))
