"""Each construct on the allow-list compiles, has no doubts, and agrees with CPython."""

import gc
import re
import textwrap

import pytest
import reference

import tremaux

HEADER = """
import bisect, collections, copy, dataclasses, enum, functools, heapq, itertools, math, operator
from typing import NamedTuple
import numpy as np

LIMIT = 7
STEPS = ((0, 1), (1, 0), (-1, -1))
PRIMES = [2, 3, 5, 7, 11]

class Point(NamedTuple):
    x: int
    y: int = 4
    def norm(self): return abs(self.x) + abs(self.y)
    @property
    def double(self): return 2 * self.x

@dataclasses.dataclass(frozen=True)
class Item:
    size: int
    price: float = 0.5

@dataclasses.dataclass
class Purse:
    coins: int
    spent: list = dataclasses.field(default_factory=list)

class Suit(enum.Enum):
    CLUBS, HEARTS = 1, 5

class Town:
    def __init__(self, size): self.size, self.roads = size, {size, 2}
    def is_near(self, other): return self is other or self.size in other.roads

class Ring:
    def __init__(self): self.held = [4, 7, 1]
    def __getitem__(self, at): return self.held[at % len(self.held)]

def clamp(v, low=0, *, high=3): return max(low, min(v, high))

@functools.cache
def square(v): return v * v

def evens(n):
    for i in range(n):
        if i % 2 == 0:
            yield i

def grows(items): return len([items.append(x) for x, _ in zip(items, range(3))])

def turns(table):
    for key in table:
        if key == 1: table[9] = table.pop(1)
    return len(table)

class Base(Problem):
    scale = 3
    def helper(self, v): return v + 1
    @staticmethod
    def twice(v): return 2 * v
    @classmethod
    def scaled(cls, v): return cls.scale * v

class Case(Base):
    def __init__(self):
        self.n, self.flag, self.nothing, self.word, self.__private = 5, True, None, "banana", 9
        self.row, self.pair = [3, 1, 4, 1, 5, 9, 2, 6], (2, 7)
        self.ragged = [[1, 2], [], [3, 4, 5], [6]]
        self.edges = [(0, 1), (1, 2), (2, 0)]
        self.lengths = ((1,), (1, 2), (1, 2, 3), ())
        self.grid = np.arange(20).reshape(4, 5)
        self.bytes = np.array([1, 20, 3, 40], np.uint8)
        self.mask = np.array([True, False, True, True])
        self.prices = [0.5, 1.25, 0.1, 3.0]
        self.squares = {i: i * i for i in range(-9, 30)}
        self.links = {"ab": ["cd", "e"], "cd": [], "e": ["ab"]}
        self.cells = {(r, c) for r in range(4) for c in range(4) if (r + c) % 3}
        self.words = frozenset("an ban nan ana na a b banana nab".split())
        self.items = [Item(3, 1.5), Item(4), Item(9, 2.0)]
        self.top, self.wide, self.odd = 1 << 63, 1 << 100, range(1, 9, 2)
        self.towns, self.letters = [Town(1), Town(2), Town(2)], collections.Counter("banana")
        self.staff = [{"name": "ab", "most": 3, "off": {0}}, {"most": 1, "off": {2}, "name": "c"}]
        self.operations, self.ring = {"+": operator.add, "-": lambda x, y: x - y}, Ring()
        self.ordered = [collections.OrderedDict.fromkeys(keys, 1) for keys in ((1, 2), (2, 1))]
        self.objects = np.array([1, 2], object)
        self.sixty_four, self.offset = 64, lambda v: v + self.n
    @property
    def half(self): return self.n // 2
    def helper(self, v): return super().helper(v) * 2
    def candidates(self, path): return range(-3, 6)
    def is_solution(self, path): return len(path) == 2
    def weight(self, path):
        a, b = path
        return int(self.value(a, b, path)) * (a * 31 + b * 7 + 1000)
    def value(self, a, b, path):
"""

EXPRESSIONS = """
a + b * a - b // 2 + a % 3 + (a // (b or 7)) + a % (b or -4) + -a + +b
(a & b) + (a | b) * 3 + (a ^ b) * 5 + ~a + (a << b + 3) + (a >> b + 3)
a ** 2 + 2 ** abs(b) + a ** abs(b) + pow(b, 3) + sum(divmod(a, 4))
a.bit_count() + b.bit_length() * 9 + abs(a) + (a > b) + (a > 0) * (b > 0)
(a and b) + (a or b) + (not a) + (-1 < a <= b < 4) + (a if b else 9) + bool(a)
min(a, b) + max(a, b, 2) + min(self.row) + max([x for x in self.row if x < a], default=-1)
max(self.row, key=lambda x: x % (a + 5)) + min(range(5), key=lambda i: abs(i - b))
any(x == a for x in self.row) + 2 * all(x > b for x in self.row) + sum(x * a for x in path)
sum(i * x for i, x in enumerate(self.row, b)) + sum(x * y for x, y in zip(self.row, PRIMES))
sum(x + y + z for x, y, z in zip(map(abs, path), range(a, 9), (v * 2 for v in self.row)))
sum(self.row[a:b]) + sum(self.row[::-1][:a]) * 3 + len(self.row[a::2]) + sum(self.row[b:a:-2])
self.row[a] + self.row[-1] + path[-1] + self.pair[a % 2] + (5, 6, 7)[a % 3] + len(path[1:])
(a in path[1:]) + 2 * (b not in self.row) + 4 * (a in (1, 2)) + 8 * (a in range(b, 5, 2))
(a in [1, 2]) + 2 * (b in {0, 3}) + 4 * ((a, b) in self.edges) + (-a in path) + (a + 70 in path)
sum(sum(r) for r in self.ragged) + len(self.ragged[a % 4]) + sum(self.lengths[b % 4])
sum(u * a + v for u, v in self.edges) + sum(dr * a + dc * b for dr, dc in STEPS) + LIMIT
self.grid[a, b % 5] + self.grid[b % 4][a % 5] if a < 4 else self.grid.shape[1] + len(self.grid)
(a in self.grid[1]) + 2 * (b * 3 in self.grid[:, 1]) + 4 * (a + 5 in self.grid[1:3, 0:2])
self.bytes[a % 4] + 7 + self.mask[b % 4] + self.grid.max() + self.mask.any() + sum(self.grid[0])
100 * (self.prices[a % 4] * b + a / 4 - abs(-0.5 * b)) + math.sqrt(a + 3) + round(b / 2)
1e6 * sum(x * y for x, y in zip(self.prices[a:], path)) + math.floor(b / 3) + (a + 3.5) ** 2
min(math.inf, a) + max(float("-inf"), b) + (0.1 * a > b) + (a == 2.0) + math.ceil(a / 2)
self.squares[a] + self.squares.get(b * 9, -1) + (a * 11 in self.squares) + len(self.squares)
sum(k * v for k, v in self.squares.items() if k < a) + sum(self.squares.values())
((a, b) in self.cells) + sum(r * a + c for r, c in self.cells) + len(self.links["ab"][a % 2])
(self.word[a:b] in self.words) + 2 * (self.word[a] == "a") + self.word.count("an") + len("ab" * a)
ord(self.word[b]) + self.word.find(self.word[a:]) + self.word.startswith(self.word[:a][::-1])
("".join(chr(100 + x) for x in path) < "dd") + ("nan" in self.word[a:]) + self.word.endswith("na")
len({a, b, 1}) + len(set(path) | {2}) + len(set(self.row) - set(path)) + ({a} <= {1, 2, b})
sum(sorted({x % (a + 5) for x in self.row})[:2]) + len(frozenset(path) & {0, 1}) + max({a, b})
{x: x * a for x in self.row}[4] + len({a: 1, b: 2}) + dict(zip(path, (1, 2)))[a]
sorted(self.row, key=lambda x: x % (a + 5), reverse=b > 0)[2]
sorted([(x * a) % 17 for x in range(50)])[b + 20] + sorted([(b, a), (a, b), (0, 0)])[0][1]
((a, b) < (b, a)) + 2 * (path == (1, 2)) + 4 * ([a] == [b]) + 8 * (path + (1,) >= (a, 2, 1))
len((*path, *self.row, a)) + sum([a, *path]) + sum([0] * a + [b] * 2) + sum(path * 2)
self.row.count(a) + self.row.index(4) + path.index(b) + list(reversed(path))[0]
sum(bits(a + 9)) + len(bits(b + 3)) + bits(a + 9)[0] + self.odd[a % 4] + len(range(a, b, -2))
Point(a).norm() + Point(y=a, x=b).double + Point(a, b)._replace(y=1)[1] + (Point(a, b) == (1, 2))
self.items[a % 3].size + 4 * self.items[b % 3].price + dataclasses.replace(Item(a), size=b).size
clamp(a) + clamp(b, 1, high=4) + square(a) + sum(evens(b)) + self.offset(a) + self.__private
self.helper(a) + self.twice(b) + self.scaled(a) + self.half + self.flag + (self.nothing is None)
sum(map(abs, path)) + sum(filter(None, path)) + next((x for x in self.row if x > a + 3), -1)
math.gcd(a, b) + math.isqrt(a * 9 + 40) + math.prod(path) + isinstance(a, int)
sum(x * y for x, y in itertools.pairwise(self.row[a:])) + sum(itertools.chain(path, PRIMES))
sum(x * y + a for x, y in itertools.combinations(self.row[b:], 2))
sum(x * a - y for x, y in itertools.product(path, repeat=2))
((self.top >> a + 3 | self.top) & ~(1 << b + 58)).bit_count() + (self.top << 1 & self.top)
((1 << self.sixty_four) - 1 >> a + 3).bit_length() + (0xFF00FF00FF00FF00 >> b + 50)
(self.wide * a + b) % 1009 + (self.wide >> 98 - b) + self.wide // (self.wide >> a + 3)
sum(max(column) * a for column in zip(*self.edges[b:])) + sum(itertools.chain(*self.ragged))
int(str(a * 99)[::-1].replace("-", "")) + len(bin(b)) + bin(a).count("1") + len(f"{a}x{b > 0}")
self.word[a:].upper().isalpha() + (self.word[:2].upper().lower() == "ba") + str(b).isdigit()
sum(s.value * a for s in Suit if s is not Suit.CLUBS) + {Suit.CLUBS: b}[Suit.CLUBS]
self.towns[a % 3].is_near(self.towns[b % 3]) + (self.towns[a % 3] == self.towns[1]) * 2
len(self.letters - collections.Counter(self.word[a:])) + self.letters["x"] + ({a: b} == {1: 2})
functools.reduce(operator.xor, self.row, a) + max(itertools.accumulate(path)) + math.lcm(a, b)
sum(x * a - y for x, y in itertools.permutations(self.row[b:], 2)) + math.comb(a + 9, b + 3)
math.factorial(a + 3) + 100 * math.log2(b + 4) + sum(itertools.chain.from_iterable(self.ragged))
any(x - a in {1, 2} for x in set(path)) + sum(x * b for x in {a, 2}) + len({x // 2 for x in {a, b}})
(c := a * b) + c + (lambda v, w=2: v * w)(a) + ((a if a > b else None) is None)
2**52 * ((math.hypot(a / 7, b) + math.dist(path, (0.1, 2))) % 1) + math.isclose(a * 0.1, b / 10)
2**50 * (a / 7 % 1) + b / 3 // 1 + 8 * (a * 1e-20 % 1) + b * 1e300 % 1
2**50 * round(a * 1.115, 2) + round(b, 1) + 8 * (a / 4 // 0.3) + 2**50 * (b % -0.7) + math.isinf(a)
len(self.word[a:].split("an")) + len(" x y ".split()[b % 2]) + len(self.word[b:].strip("ab"))
f"{a:04b}".count("0") + len(format(b * 9, "3x")) + len(str(a).removeprefix("-").zfill(b))
sum(k * len(list(g)) for k, g in itertools.groupby(self.row, lambda x: x > a)) + next(iter(path))
sum(itertools.islice(itertools.count(a), b + 3)) + sum(itertools.takewhile(bool, path))
(self.grid[1] == a + 5).any() + np.count_nonzero(self.grid[:, 1] > b) + (self.grid % 3 > b).sum()
np.argwhere(self.grid > a)[0][1] + np.all(self.grid[1:3, :2] != b + 5) + abs(-self.grid[0]).max()
sum(p[0] * p[-1] + len(p) for p in itertools.permutations(self.row[a:][:4]) if p) + pow(a, b + 3, 7)
sum(map(max, itertools.combinations(self.row, a + 4))) + sum(reversed(self.squares)) * b
sum(map(sum, itertools.product(path, repeat=a + 3))) + self.word.find("a", b)
self.operations["+-"[a % 2]](a, b) + sum(f(a, 2) for f in self.operations.values()) + self.ring[a]
"""

BODIES = """
row = path
for i in range(a):
    row = [x + i for x in row if x != 2]
if b > 2: row = (1, 2, 3)
return sum(row) + len(row) + (b in row) + sum(row[1:])
---
out = list(range(9))
del out[a:b]; del out[b::-3]
out[a:a + 2] = [7] * (b % 4); out[:1] = ()
return sum(i * x for i, x in enumerate(out))
---
rows = self.grid.tolist()
rows[0].append(a)
return sum(rows[0]) + rows[a % 4][b % 5] + self.mask.tolist().count(True)
---
table = {a: 1, b: 2, 3: 3}
shared, rest = table.keys() & {1, 2, 3}, {0, 1, 2} - table.keys()
return sum(shared) + 9 * sum(rest) + (table.keys() <= {1, 2, 3}) + len(table.items() | {(3, 3)})
---
word = ("Ab c", "ab", "A1", " ", "", "_x", "Ab C", "1a", "12")[a]
tests = word.isalnum(), word.islower(), word.isupper(), word.isspace(), word.istitle()
more = word.isascii(), word.isidentifier(), word.isprintable(), word.isdecimal(), word.isnumeric()
return sum(test << i for i, test in enumerate(tests + more))
---
seen, table, total = set(), {}, 0
for i in range(900):
    key = (i * i + a) % 23 - 9, i * b % 17
    if key in seen and i % 3:
        seen.remove(key)
        total += table.pop(key)
    else:
        seen.add(key)
        table[key] = i
return total + len(seen | {(0, 0)}) + sum(i * v for i, v in enumerate(table.values()))
---
keys = {(Item(i % 9), "a" if i % 4 else None, list(Suit)[i % 2], math.inf) for i in range(a * 9)}
return len(keys) + ((Item(b), None, Suit.CLUBS, math.inf) in keys)
---
queue, total = collections.deque([a]), 0
for i in range(1500):
    queue.append(i) if i % 7 else queue.appendleft(b)
    if i % 9: total += i * queue.popleft()
return total + sum(queue) + queue[3] + queue[-2] + (b in queue) + queue.pop()
---
total = 0
for i in range(a + 3):
    if i == b: continue
    if i > 5: break
    total += i
else:
    total += 100
return total
---
steps, n = 0, a + 4
while n != 1:
    n = n // 2 if n % 2 == 0 else 3 * n + 1
    steps += 1
return steps
---
out = []
for x in range(a * 9):
    out.append(x * b)
out.extend(path); out += [7]; out.insert(a, 5); out.remove(7); out.reverse()
out.sort(); out[0] += 2; del out[1]
return out.pop() + out.pop(0) + len(out) + sum(out.copy())
---
table = [[0] * 3 for _ in range(3)]
alias = table[a % 3]
alias[b % 3] = 5
rows = [[1]] * 2
rows[0].append(a)
return sum(i * sum(row) for i, row in enumerate(table)) + sum(rows[1])
---
first, *middle, last = self.row[a:] + [1, 2]
(x, y), z = path, b
x, y = y, x
return first + sum(middle) + last + x * 2 + y + z
---
best = None
for x in self.row:
    if x > a + 3 and (best is None or x < best):
        best = x
return -1 if best is None else best
---
seen, counts = set(), {}
for x in self.row + list(path):
    seen.add(x % 4)
    counts[x] = counts.get(x, 0) + 1
seen.discard(a); seen |= {b}; seen -= {2}
del counts[9]
return sum(seen) + sum(k * v for k, v in counts.items()) + counts.setdefault(77, a)
---
total = 0
def add(v):
    nonlocal total
    total += v * a
for x in path: add(x)
assert total < 1000
return total
---
grid = self.grid.copy()
grid[1, 2] = a
grid[0][0] += b
return sum(sum(row) for row in grid) + self.grid[1, 2]
---
purse = Purse(a)
same = purse
same.coins += b
purse.spent.append(4)
return purse.coins + sum(same.spent) + (purse == Purse(1, [4]))
---
rows = copy.deepcopy(self.ragged)
rows[0][:] = [a, b]
rows[2][::-1] = rows[2]
queue = collections.deque(copy.copy(rows[0]))
queue.append(rows[2][0])
return queue.popleft() * 3 + queue.pop() + len(queue) + self.ragged[0][0]
---
match a:
    case 1 | 2: return b
    case 3 if b > 0: return 7
    case _: pass
if b and (ratio := a // b) > 1:
    return ratio
return 0
---
word = ""
for x in path:
    word += "xy"[x % 2]
parts = ()
for x in range(a):
    parts += (x,)
return (word == "xy") + len(parts)
---
heap, ordered = self.row[a:], PRIMES[:]
heapq.heapify(heap)
heapq.heappush(heap, b)
bisect.insort(ordered, heapq.heappop(heap))
return sum(i * x for i, x in enumerate(heap)) + bisect.bisect_left(ordered, a)
---
groups, marks = collections.defaultdict(list), bytearray(4)
for x in path:
    groups[x % 2].append(x)
    marks[x % 4] += 7
return len(groups[0]) + len(groups) + marks[:2].count(7)
---
one = self.staff[a % 2]
mine = {"name": one["name"], "left": one["most"], "days": [b]}
later = {**mine, "days": [a, b]}
mine["left"] -= b in one["off"]
return mine["left"] + later["left"] + len(later["days"]) + self.staff.index(one) + ("x" in one)
---
purses = [Purse(a, [b]), Purse(b)]
copies = copy.deepcopy(purses)
copies[0].coins += 1
copies[1].spent.append(5)
return purses[0].coins + copies[0].coins + len(purses[1].spent) + len(copies[1].spent)
---
try:
    match self.row[a:]:
        case [1 | 4, *rest] if b: return sum(rest)
        case [x, y]: return x * y
except IndexError:
    return 0
return 1
---
seen, calls = set(), 0
def flood(x):
    nonlocal calls
    calls += 1
    if x in seen or not a <= x < 9: return 0
    seen.add(x)
    return 1 + flood(x + b) + flood(x - 2)
return flood(4) * 100 + calls
---
return self.value(a - 1, b, path) * 2 if a > 0 else b
---
items, total = [1, 2, 3], 0
for x, y in itertools.combinations(items, 2):
    items[2] += a
    total = 3 * total + y
for i, (x, y) in enumerate(itertools.pairwise(items)):
    items[i + 1] += b
    total = 3 * total + x
backwards = reversed(items)
items.append(total)
return sum(backwards) + total
---
mine = [a]
either = self.row if a > 9 else mine
either.append(b)
return len(mine) + self.n + self.pair[0]
"""

# Where a machine differs from Python. Those of one block share a compile.
DOUBTFUL = """
self.row[a * 3]; 1 // (a - 2); a % (b - 5); 9 >> b; a / (b - 1); sum(bits(a)); 2 ** b
self.squares[a * 9]; self.row.index(a); max(self.row[a:b]); self.grid[a, b]; math.sqrt(a)
self.bytes[a % 4] * 9; self.bytes[1] - 25; self.bytes[0] + b
(a if a < 3 else None) + 1; len(range(0, 5, a)); [].pop(); (1, 2)[a]; ord(self.word[:a])
int(self.word[a:] + "1"); len(copy.deepcopy([[a]] * 2)); dict(self.letters)["x"]
(self.bytes[:0] + a * 99).sum(); (x := math.inf * 0) in [x]
self.ordered[0] == self.ordered[1]; bytearray([1]).count(self.grid[0, 1]); max(a, b, default=0)
heapq.heapreplace(self.bytes.copy(), 1); self.word.count(("a",)); len(sum(["a"], ""))
iter(a) is None; (x for x in (path if a else None)) is None; grows([a]); turns({1: 2, 3: 4})
---
(a + 9) ** 400 % 1000; (a * 2**62 + b) % 97; int(1e18 * a) % 7; 10**17 + a > 1e17; 1 << a
self.grid[1, 1] << 60 + a
"""


@pytest.fixture(autouse=True)
def without_collections():
    """A compile makes so many objects that the collector would scan the whole heap for each."""
    gc.disable()
    yield
    gc.collect(0)
    gc.enable()


def case(define, body):
    return define(HEADER + textwrap.indent(body, " " * 8))["Case"]()


def each_of(define, bodies):
    """A problem for each of `bodies`. Most of a compile is overhead, so they share one."""
    source = "".join(
        f"if self.which == {i}: return int(self.value{i}(a, b, path))\n" for i in range(len(bodies))
    )
    source = HEADER + textwrap.indent(source, " " * 8)
    for i, body in enumerate(bodies):
        source += f"    def value{i}(self, a, b, path):\n{textwrap.indent(body, ' ' * 8)}\n"
    problem = define(source)["Case"]()
    for problem.which, body in enumerate(bodies):
        yield body, problem


def groups(bodies, size):
    return [bodies[i : i + size] for i in range(0, len(bodies), size)]


LINES = [f"return {line}" for line in EXPRESSIONS.strip().splitlines()]
GROUPS = [
    *groups([line for line in LINES if "self.wide" not in line], 4),
    *groups(BODIES.strip().split("\n---\n"), 2),
    [line for line in LINES if "self.wide" in line],
]


@pytest.mark.parametrize("bodies", GROUPS, ids=lambda bodies: bodies[0][:50])
def test_compiles_and_agrees(define, bodies):
    for body, problem in each_of(define, bodies):
        with reference.doubts() as doubts:
            found = tremaux.count(problem, engine="native", workers=1)
        assert (found, doubts) == (reference.count(problem), []), body


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("block", DOUBTFUL.strip().split("\n---\n"), ids=["narrow", "wide"])
def test_where_machines_differ_from_python_the_answer_is_pythons(define, block):
    bodies = [f"return {expression}" for expression in re.split("; |\n", block)]
    for body, problem in each_of(define, bodies):
        expected = reference.outcome(reference.count, problem)
        assert reference.outcome(tremaux.count, problem, engine="native") == expected, body


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("try:\n    return a\nfinally:\n    pass", "no `finally`"),
        ("return len([('fill', a), ('pour', a, b)])", "fill the shorter one up"),
        ("return self.staff[0]['most' if a else 'name'] == 3", "keys written out"),
        ("return np.sum(self.grid / 2)", "write sum(row)"),
        ("return len(repr(a))", "a call to `repr`"),
        ("return sum(x / 3 for x in {a, b, 7})", "depends on their order"),
        ("return sum(y for y in (x / 3 for x in {a, b}))", "depends on their order"),
        ("return [x for x in {80, 8, 0}][0]", "loop over sorted"),
        ("return len([x for x in {self.word, 'a'}][0])", "loop over sorted"),
        ("self.seen = a\nreturn a", "keep what changes in the state"),
        (
            "def down(n):\n    yield from down(n - 1) if n > 0 else ()\nreturn sum(down(a))",
            "a list",
        ),
        ("g = (x for x in path)\nreturn sum(g) + sum(g)", "more than once"),
        ("return self.mask[0] + self.mask[2]", "NumPy's `+`"),
        ("x = a if a else (1, 2)\nreturn x == 1", "sometimes"),
        ("items = [1, 2, 3, 4]\nitems += self.bytes\nreturn len(items)", "list and a NumPy"),
        ("return self.objects[0]", "arrays of numbers"),
        ("return isinstance(self.ordered[0], collections.OrderedDict)", "isinstance()"),
        ("return sum(i for i, _ in zip(itertools.count(), path))", "endless"),
        ("m = bytearray(2)\nfor x in reversed(m): m[0] += x + 1\nreturn m[0]", "changes what"),
        ("s = []\nnext(itertools.groupby(path, s.append))\nreturn len(s)", "changes something"),
        ("_, g = next(itertools.groupby(path))\nreturn sum(sum(g) for _ in path)", "than once"),
        ("try: return self.row[a / 1 :][0]\nexcept TypeError: return 1", "only an integer"),
        ("try: return [a] in {1, 2}\nexcept TypeError: return 1", "no key"),
        ("try: return next(self.squares.keys())\nexcept TypeError: return 1", "next() compiles"),
    ],
)
def test_the_rest_runs_in_python_and_says_why(define, body, reason):
    problem = case(define, body)
    explanation = tremaux.explain(problem)
    assert explanation.engine == "python"
    assert reason in explanation.reason
    assert f">:{len(HEADER.splitlines()) + 1}:" in explanation.reason or "\n" in body
    assert tremaux.count(problem) == reference.count(problem)


def test_the_native_engine_says_so_if_it_cannot_run(define):
    with pytest.raises(tremaux.InputError, match="native engine cannot"):
        tremaux.count(case(define, "return len(repr(a))"), engine="native")


@pytest.mark.parametrize(
    "body",
    [
        "return sum(a * x for x in self.row) + sum(b >> i for i in range(self.n))",
        "return self.row[a % 8] * self.ragged[2][b % 3] + a // (b or 7) + a % self.n",
        "return max(abs(a - dx) + dy for dx, dy in STEPS) + bin(a).count('1') + (a / 3 > b)",
    ],
)
def test_on_lanes(define, body):
    class OnLanes(type(case(define, body))):
        def start(self):
            return 0, 0, 0

        def step(self, state, choice):
            return state[0] + 1, state[2], choice

        def is_solution(self, state):
            return state[0] == 2

        def weight(self, state):
            return super().weight(state[1:])

    with reference.doubts() as doubts:
        assert tremaux.count(OnLanes(), engine="vector") == reference.count(OnLanes())
    assert not doubts


def test_a_tally_keeps_the_class_of_each_cost(define):
    cost = "-(a / 2 if b else a), self.grid[1, a % 2], a > 0 or b"

    class Costed(type(case(define, f"return {cost}"))):
        def weight(self, path):
            return 1

        def cost(self, path):
            return self.value(path[0], path[1], path)

    native, python = (tremaux.tally(Costed(), engine=e, workers=1) for e in ("native", "python"))
    assert repr(native) == repr(python)


def test_a_refusal_inside_a_library_names_the_line_that_calls_it(define, tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "far_away-1.0.dist-info").mkdir()
    (folder / "far_away.py").write_text("def width(n):\n    return len(repr(n))\n")
    monkeypatch.syspath_prepend(folder)
    problem = define(f"import far_away{HEADER}        return far_away.width(a)")["Case"]()
    line = len(HEADER.splitlines()) + 1
    assert f">:{line}: `far_away.width` runs a library's code" in tremaux.explain(problem).reason


def test_recursion_that_cpython_finds_too_deep_is_an_error(define):
    body = "def depth(n): return n and 1 + depth(n - 1)\nreturn depth(abs(a) * 1000)"
    with pytest.raises(RecursionError):
        tremaux.count(case(define, body), engine="native")


def test_a_list_that_a_state_holds_twice_is_one_list():
    class Twice(tremaux.Problem):
        def start(self):
            depth = [0]
            return depth, depth

        def candidates(self, state):
            return range(2 if state[0][0] < 5 else 0)

        def step(self, state, choice):
            state[0][0] += 1
            return state

        def undo(self, state, choice):
            state[0][0] -= 1

        def is_solution(self, state):
            return state[1][0] == 3

    assert tremaux.count(Twice(), engine="native") == 8
