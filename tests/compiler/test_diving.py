"""A count that dives gives plain recursion's answer, wherever it pauses."""

import pytest
import reference

import tremaux
from bench import scalar


@pytest.mark.parametrize(
    "problem",
    [scalar.Maze(4, 4), scalar.Change(30), scalar.Walks(8), scalar.Colouring(9, 40, 3)],
    ids=lambda problem: type(problem).__name__,
)
def test_it_may_pause_anywhere(problem):
    expected = reference.count(problem)
    assert tremaux.count(problem, engine="native", workers=1) == expected
    for fuel in (2, 37):
        with reference.tiny_slices(fuel):
            assert tremaux.count(problem, engine="native", workers=2) == expected


def test_a_tree_that_is_too_deep_for_the_stack():
    problem = scalar.Change(5000)
    problem.coins = [100, 1]
    assert tremaux.count(problem, engine="native") == 51
    with pytest.raises(tremaux.DepthError):
        tremaux.count(problem, engine="native", max_depth=300)


def test_a_choice_that_is_changed_after_it_was_yielded(define):
    source = """
    class Reused(Problem):
        def start(self): return 0, 0
        def candidates(self, state):
            box = [0]
            for _ in range(2 * (state[0] < 6)):
                box[0] += 1
                yield box
        def step(self, state, box): return state[0] + 1, state[1] + box[0]
        def is_solution(self, state): return state == (6, 12)
    """
    assert tremaux.count(define(source)["Reused"](), engine="native") == 64


MARKS = """
class Marks(Problem):
    def start(self): return 0, [0] * 5
    def candidates(self, state):
        return [(a, b) for a in range(5) for b in (a, 4 - a) if state[1][a] < 2 > state[1][b]]
    def step(self, state, pair):
        state[1][pair[0]] += 1
        if state[0] % 2: state[1][pair[1]] += 2
        return state[0] + 1, state[1]
    def undo(self, state, pair):
        {undo}
        if state[0] % 2: state[1][pair[1]] -= 2
    def is_solution(self, state): return state[0] == 5
"""


@pytest.mark.parametrize(
    "undo",
    [
        "state[1][pair[0]] -= 1",
        "state[1][pair[0]] -= state[0] < 4 or pair != (3, 1)",
        "state[1][pair[0] if state[0] < 4 else pair[1]] -= 1",
        "state[1][pair[0]] -= 1; state[1][2] += state[0] == 4 and pair == (4, 4)",
        "for at in range(5): state[1][at] -= at == pair[0] and (state[0] < 4 or at != 3)",
    ],
)
def test_an_undo_that_misses_is_noticed(define, undo):
    problem = define(MARKS.format(undo=undo))["Marks"]()
    assert tremaux.count(problem, engine="native") == reference.count(problem)


TABLES = """
class Tables(Problem):
    def __init__(self, far): self.far, self.next = far, {n: [n + 1, n - 2] for n in range(-20, 20)}
    def key(self, n, depth):
        n *= self.far if depth == 5 else 1
        return %s
    def start(self): return 0, 0, {self.key(n, 0) for n in range(-3, 4)}, {}
    def candidates(self, state):
        at, depth, free, used = state
        for n in self.next[at] + [0]:
            if used.get(self.key(n, depth), 0) < 2:
                yield n, self.key(n, depth) in free
    def step(self, state, choice):
        at, depth, free, used = state
        key = self.key(choice[0], depth)
        free.remove(key) if choice[1] else free.add(key)
        used[key] = used.get(key, 0) + 1
        return choice[0], depth + 1, free, used
    def undo(self, state, choice):
        at, depth, free, used = state
        key = self.key(choice[0], depth)
        free.add(key) if choice[1] else free.discard(key)
        used[key] -= 1
        if not used[key]: del used[key]
    def is_solution(self, state): return state[1] == 8
    def weight(self, state): return len(state[2]) + 10 * len(state[3])
"""


@pytest.mark.parametrize("key", ["n", "n, -n"])
def test_small_keys_and_those_that_are_too_far_out(define, key):
    cls = define(TABLES % key)["Tables"]
    for far in (1, 1000, 1):
        assert tremaux.count(cls(far), engine="native") == reference.count(cls(far))


@pytest.mark.parametrize("item", ["n", "n, n >> 1", "n > 3, 2**63 + n", "-n, True"])
def test_items_are_found_at_any_place_in_a_sequence(define, item):
    source = """
    class Seeking(Problem):
        def item(self, n): return %s
        def start(self): return 0, [self.item(1)]
        def candidates(self, state): return [(n, 0) for n in (1, 2) if state[0] + n < 21]
        def step(self, state, choice):
            return state[0] + choice[0], state[1][:] + [self.item(state[0] * 7 %% 23)]
        def is_solution(self, state): return state[0] == 20
        def weight(self, state):
            items = [self.item(n) for n in range(23)]
            return sum(state[1].index(item) + 1 for item in items if item in state[1])
    """
    problem = define(source % item)["Seeking"]()
    assert tremaux.count(problem, engine="native") == reference.count(problem)


GUARDED = """
class Guarded(Problem):
    def __init__(self):
        self.near, self.maybe = [1, 0, 1], [None, 2, None, 0, 5, None]
    def start(self): return 0, [True, False, True, True, False, False], {{1: 0}}, {{2}}
    def candidates(self, state):
        depth, taken, seen, few = state
        return [(k, k) for k in range(6) if {test}]
    def step(self, state, choice):
        depth, taken, seen, few = state
        return depth + 1, taken[1:] + taken[:1], seen.copy(), few | {{choice[0]}}
    def is_solution(self, state): return state[0] == 3
"""


@pytest.mark.parametrize(
    "test",
    [
        "not taken[k] and k not in few and k + 1 not in few",
        "taken[k] or k in few or self.near[k % 3]",
        "k in few and self.near[k] or taken[k]",
        "self.maybe[k] is not None and self.maybe[k] + 1 > 1",
        "self.near[k % 3] and 6 // self.near[k % 3] > taken[k]",
        "k in seen and seen[k] == 0",
        "(not taken[k] and k not in few) is True",
        "not taken[k] and self.near[k]",
    ],
)
def test_a_lookup_that_python_skips_does_not_fail(define, test):
    problem = define(GUARDED.format(test=test))["Guarded"]
    try:
        expected = reference.count(problem())
    except IndexError:
        with pytest.raises(IndexError):
            tremaux.count(problem(), engine="native")
    else:
        assert tremaux.count(problem(), engine="native") == expected
