"""Random recursive functions, as source code, with every kind of effect that `jit` must keep."""

from search.generated import expression

EFFECTS = [
    "total += {a}",
    "calls = (calls + {a}) % 1000",
    "self.count ^= {a} & 255",
    "row[{a} % len(row)] = {b}",
    "grid[{a} % 3].append({b} % 7)",
    "grid[{a} % 3], grid[0] = grid[0], grid[{a} % 3]",
    "grid[{a} % 3] = row if {b} & 1 else [{b}] * (depth + 1)",
    "kept.append(path[:])",
    "kept.append(path)",
    "kept and kept.pop({a} % len(kept))",
    "kept[1:2] = [path + row[:1]]",
    "path = path + [{a}]",
    "path.insert({a} % 3, depth)",
    "memo[{a} % 11, depth] = path[-1:]",
    "memo.pop(({a} % 11, depth), None)",
    "x = len(memo.setdefault(({a} % 5, 0), [])) + sum(k for k, _ in memo)",
    "word = word[1:] + str({a} % 99)",
    "self.words.append(word * 2)",
    "queue.append({a}); y = queue.popleft()",
    "queue.appendleft({a}); queue.pop()",
    "best = min(best, {a} % 50 - 9)",
    "print(depth, path[-2:], word, {a})",
    "seen.add({a} % 40)",
    "seen.discard({a} % 40)",
    "y = len([[x] * 9 for _ in range({a} & 7)])",
    "x = cached({a} % 6)",
]
SET_STEPS = [
    "{s} = {t} | {u}",
    "{s} = {t} & {u}",
    "{s} = {t} - {u}",
    "{s} = {t} ^ {u}",
    "{s} ^= {t}",
    "{s} = {t}.copy()",
    "{s} = copy.deepcopy({t})",
    "{s} = set(copy.deepcopy(frozenset({t})))",
    "{s} = {{7, 1, 4, 2, 8, 3}} - {t}",
    "{s} = set({keys})",
    "{s} = set(frozenset({t}))",
    "{s} = {t}.union({keys})",
    "{s} = {t}.intersection({keys})",
    "{s} = {t}.difference({keys})",
    "{s} = {{k * 3 for k in {t} if abs(k) < 999}}",
    "{s} = set({{k: 0 for k in {keys}}})",
    "{s} = {{n, {key}, -n}}",
    "{s} |= {t}",
    "{s} &= {t}",
    "{s} -= {t}",
    "{s}.update({keys})",
    "{s}.add({key})",
    "{s}.discard({key})",
    "{s}.difference_update({keys})",
    "{s} and log.append([{s}.pop()])",
    "n % 9 or {s}.clear()",
]
KEYS = [
    "x",
    "(x, n % 7)",
    "(n % 3 == 0, x % 50 - n // 200, n // 300)",
    "str(x)",
    "text[x % 5 : x % 97] + '|' + text[: n % 3]",
    "tuple(range(x % 23))",
    "frozenset([x % 9, n % 5])",
]
KEY_STEPS = [
    "held.remove(key) if key in held else held.add(key)",
    "held.discard(key)",
    "table[key] = table.pop(last, 0) + 1",
    "n % 9 or table.pop(last, 0)",
    "table.pop(key, None)",
    "n % 700 or held.clear()",
    "n % 400 or table.clear()",
    "held = held if n % 50 else held | {last}",
    "table = table if n % 50 else table.copy()",
    "log.append(len(held & given))",
]


def with_effects(chance):
    """It defines `f` and `args`."""
    risk = chance.choice([0, 0, 0, 0.02])

    def some():
        names = ["x", "y", "depth", "calls", "len(path)", "row[0]"]
        return f"int({expression(chance, names, 2, risk)})"

    def effects(indent):
        lines = (chance.choice(EFFECTS).format(a=some(), b=some()) for _ in range(3))
        guarded = (f"if {some()} & 1: {x}" if chance.random() < 0.3 else x for x in lines)
        return ("\n" + " " * indent).join(guarded)

    return f"""
import functools, math
from collections import deque
calls, row = 0, [1, 2, 3]
@functools.cache
def cached(n):
    row[1] += 1
    return n and cached(n - 1) + 2
class Holder:
    def __init__(self): self.count, self.k, self.mask, self.words = 0, 3, 255, []
    table = [1, -2, 3, 0, 9]
def f(self, grid, memo, seen):
    total, kept, queue, best = 0, [], deque([1]), math.inf
    def go(depth, x, y, path, word):
        global calls
        nonlocal total, best
        {effects(8)}
        if depth == 0:
            return path, x
        for x in range({some()} % 2 + 2):
            {effects(12)}
            given = {chance.choice(["path", "path + [x]"])}
            below, y = go(depth - 1, x, {some()} % 99, given, word)
            {chance.choice(["pass", "path = below", "if y == 5: return below, y"])}
        return {chance.choice(["path", "path[-3:]", "[x] + path"])}, y & 63
    return go(4, 1, 2, [0], "ab"), total, kept, queue, best
args = [Holder(), [row, [5], []], {{(1, 1): row}}, {{3, 4}}]
"""


def with_sets(chance):
    def step():
        s, t, u = (chance.choice("abc") for _ in range(3))
        key = f"n * {chance.randint(-40, 40)} % {chance.choice([17, 64, 301])} - 5"
        keys = f"range(n % 7 - 3, {chance.choice([5, 30, 200])}, {chance.choice([1, 3, 8, 16])})"
        return chance.choice(SET_STEPS).format(s=s, t=t, u=u, key=key, keys=keys)

    steps = "\n        ".join(f"if n % {chance.randint(1, 4)} == 0: {step()}" for _ in range(3))
    return f"""
import copy
def f(a, b):
    c, log = set(), []
    for n in range(40):
        a.add(n * 37 % 101); b.add(n * 8)
        {steps}
        log += [list(a), list(b), list(c)]
    return log
args = [set(range(0, 99, 8)) - {{16}}, {{-1, -2, 2**61, 7}}]
args[0].remove(8)
"""


def with_keys(chance):
    """The keys drift, and a few lie far off, so that a table changes from one index to another."""
    key, far = chance.choice(KEYS), chance.choice([9, -300, 10**6, 2**61, -(2**62)])
    text = "".join(chance.choices(chance.choice(["ab", "aé", "a\u265b"]), k=90))
    steps = (f"if n % {chance.randint(1, 3)} == 0: {x}" for x in chance.sample(KEY_STEPS, 3))
    return f"""
def key_of(n, text):
    x = n * {chance.randrange(99)} % (n // 8 + 1) - n // {chance.choice([3, 40, 9999])}
    x += {far} if n % {chance.choice([97, 1100])} == 96 else 0
    return {key}
def f(given, text):
    held, table, log, last = set(), {{}}, [], key_of(0, text)
    for n in range(2000):
        key = key_of(n, text)
        log.append((key in held) + 2 * (key in given) + 4 * table.setdefault(key, n))
        held.add(last := last if n % 5 else key)
        {(chr(10) + " " * 8).join(steps)}
        {chance.choice(["pass", "len(table) > 200 and log.append(table.popitem()[1])"])}
    return log, len(held), len(table)
args = [{{key_of(n, {text!r}) for n in range(0, 300, 7)}}, {text!r}]
"""
