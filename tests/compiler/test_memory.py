"""A hook gives back the memory that it no longer needs, and none that it does."""

import random
from collections import deque

import pytest
import reference
from functions.random_functions import EFFECTS
from search.generated import expression

import tremaux
from tremaux.search.tree.compiled import arena


@pytest.fixture(autouse=True)
def small_arena(monkeypatch):
    monkeypatch.setattr(arena, "ARENA_WORDS", 2**18)


class Wasteful(tremaux.Problem):
    """Each hook makes several times what the arena holds."""

    def __init__(self):
        self.first_row = [0] * 200 + [1]

    def candidates(self, path):
        return [n for n in range(3000) if sum([n] * 300) < 600]

    def is_solution(self, path):
        return len(path) == 2

    def reject(self, path):
        queue, seen = deque([0]), {0: 0}
        while queue:
            here = queue.popleft()
            for there in sorted([here + 1, 2 * here] * 20):
                if there < 3000 and there not in seen:
                    seen[there] = seen[here] + 1
                    queue.append(there)
        return seen[2999] < len(path)

    def weight(self, path):
        row = self.first_row
        for _ in range(4000):
            row = [(row[i - 1] + cell + path[0]) % 7 for i, cell in enumerate(row)]
        return sum(row) + self.leaves(12, [path[1]] * 99)

    def leaves(self, depth, row):
        if not depth:
            return row[0]
        return self.leaves(depth - 1, row[::-1]) + self.leaves(depth - 1, [depth, *row])


def test_garbage_does_not_fill_the_arena():
    with reference.doubts() as doubts:
        assert tremaux.count(Wasteful(), engine="native") == reference.count(Wasteful())
    assert not doubts


def test_a_set_in_the_root_can_grow_at_every_node():
    class Distinct(tremaux.Problem):
        def start(self):
            return 0, 0, set()

        def candidates(self, state):
            return range(4 if state[0] < 11 else 0)

        def step(self, state, digit):
            return state[0] + 1, state[1] * 4 + digit, state[2]

        def is_solution(self, state):
            if state[0] < 11 or state[1] // 2 in state[2]:
                return False
            state[2].add(state[1] // 2)
            return True

    with reference.engines() as engines:
        assert tremaux.count(Distinct(), engine="native", timeout=60) == 4**11 // 2
    assert engines[-1] == "unbroken"


def with_garbage(chance):
    usable = [x for x in EFFECTS if not any(w in x for w in ("print", "self.count", "cached"))]
    usable += ["path = ([{a}] * 5000)[:7]"] * 3

    def some():
        return f"int({expression(chance, ['x', 'y', 'depth', 'len(path)', 'row[0]'], 2, 0)})"

    def effects(indent):
        lines = (chance.choice(usable).format(a=some(), b=some()) for _ in range(3))
        guarded = (f"if {some()} & 1: {x}" if chance.random() < 0.3 else x for x in lines)
        return ("\n" + " " * indent).join(guarded).replace("self.words", "words")

    return f"""
from collections import deque
class Case(Problem):
    k, mask, table = 3, 255, [1, -2, 3, 0, 9]
    def candidates(self, path): return range(2)
    def is_solution(self, path): return len(path) == 1
    def weight(self, choices):
        total, calls, best, kept, queue, row = 0, 0, 99, [[0]], deque([1]), [1, 2, choices[0]]
        grid, memo, seen, words = [row, [5], []], {{(1, 1): row}}, {{3, 4}}, ["a"]
        def go(depth, x, y, path, word):
            nonlocal total, calls, best
            {effects(12)}
            for x in range(3 if depth else 0):
                {effects(16)}
                below, y = go(depth - 1, x, {some()} % 99, path + [x], word)
                {chance.choice(["pass", "path = below", "if y == 5: return below, y"])}
            return {chance.choice(["path", "path[-3:]", "[x] + path"])}, y & 63
        path, y, depth, word = [0], 0, 1, "ab"
        for x in range(6):
            {effects(12)}
            path, y = go(2, x, y, path[-9:], word)
        for items in [path, list(queue), sorted(seen), *kept, *grid, *memo.values()]:
            for item in items: total = (total * 31 + item % 1000) % 1000003
        return total + calls + best + sum(ord(c) for word in words for c in word)
"""


@pytest.mark.parametrize("seed", reference.SEEDS[::10])
def test_generated_hook(define, seed):
    kind = define(source := with_garbage(random.Random(f"garbage {seed}")))["Case"]
    with reference.engines() as engines:
        assert tremaux.count(kind(), engine="native") == reference.count(kind()), source
    assert engines
