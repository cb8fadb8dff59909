"""States with sequences, and hooks with loops, on SIMD lanes."""

import json
from unittest import mock

import numpy as np
import pytest
import reference

import tremaux
from bench.problems import Derangements, Latin, PathQueens
from bench.textbook import FlagQueens
from tremaux import Problem
from tremaux.compiler.lanes import vectors
from tremaux.compiler.types.inference import IntType, RangeType
from tremaux.kernels import cache
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees, indices
from tremaux.search.tree import chooser
from tremaux.search.tree.chooser import Chooser
from tremaux.search.tree.compiled.blocks import RowFormat
from tremaux.search.tree.folds import Count
from tremaux.search.tree.walk import Walk


class Flags(FlagQueens):
    """With a generator, negative indices, and a list that is longer than a word."""

    def __init__(self, n, make=lambda size: [False] * size):
        self.n, self.make = n, make

    def start(self):
        return 0, self.make(self.n), self.make(2 * self.n), self.make(2 * self.n + 30)

    def candidates(self, state):
        row, columns, rising, falling = state
        for c in range(self.n):
            if not (columns[c] or rising[row + c] or falling[row - c]):
                yield c

    def mark(self, state, c, value):
        row, columns, rising, falling = state
        columns[c] = rising[row + c] = falling[row - c] = value


class Stack(Problem):
    def start(self):
        return []

    def candidates(self, placed):
        free = []
        for c in range(7):
            for row, other in enumerate(placed):
                if abs(other - c) in (0, len(placed) - row):
                    break
            else:
                free.append(c)
        return free

    def step(self, placed, c):
        placed.append(c)
        return placed

    def undo(self, placed, c):
        placed.pop()

    def is_solution(self, placed):
        return len(placed) == 7


class Copies(Problem):
    """A grid that is copied at each step, beside a tuple that grows and pairs that do not."""

    def start(self):
        return (), [[-1] * 3 for _ in range(3)], [(0, True)] * 2

    def candidates(self, state):
        row, column = divmod(len(state[0]), 3)
        return [v for v in range(4) if v not in state[1][row] and v != state[1][row - 1][column]]

    def step(self, state, v):
        done, grid, pairs = state
        grid = [row[:] for row in grid]
        grid[len(done) // 3][len(done) % 3] = v
        return (*done, v * 1000), grid, [(total + v, not odd) for total, odd in pairs]

    def is_solution(self, state):
        return len(state[0]) == 7

    def weight(self, state):
        return state[2][0][0] + state[2][1][1] + state[0][2]


class Twice(Flags):
    """From the third row on, one list serves for both kinds of diagonal."""

    def step(self, state, c):
        row, columns, rising, falling = super().step(state, c)
        return row, columns, rising, rising if row >= 3 else falling


class Descending(Derangements):
    def candidates(self, path):
        return [v for v in (0, 1, 2, 3, 5, 4)[: 4 + len(path)] if v not in path]


ON_LANES = {
    "path": PathQueens(7),
    "masks": Latin(5),
    "flags": Flags(7),
    "numbers": Flags(7, lambda size: [0] * size),
    "arrays": Flags(7, lambda size: np.zeros(size, bool)),
    "stack": Stack(),
}
OTHERS = {"copies": Copies(), "twice": Twice(6), "descending": Descending(6)}


@pytest.mark.parametrize("name", ON_LANES)
def test_textbook_forms_stay_on_lanes(name):
    problem = ON_LANES[name]
    with reference.doubts() as doubts:
        assert tremaux.count(problem, engine="vector") == reference.count(problem)
    assert not doubts


@pytest.mark.parametrize("name", [*ON_LANES, *OTHERS])
def test_what_lanes_leave_over_can_be_saved_and_finished_in_python(name):
    problem = (ON_LANES | OTHERS)[name]
    lanes, python = (Walk(Hooks(problem), Count(), engine) for engine in ("vector", "python"))
    total, tasks = 0, lanes.tasks()
    with reference.tiny_slices(10):
        for _ in range(5):
            outcome = lanes.run(tasks.pop(), 0.0)
            total, tasks = total + outcome.result, tasks + outcome.rest
    saved = json.dumps([lanes.task_to_json(task) for task in tasks])
    tasks = [python.task_from_json(data) for data in json.loads(saved)]
    while tasks:
        outcome = python.run(tasks.pop(), 0.001)
        again = [python.task_from_json(python.task_to_json(task)) for task in outcome.rest]
        total, tasks = total + outcome.result, tasks + again
    assert total == tremaux.count(problem, engine="vector") == reference.count(problem)


class Ternary(Problem):
    """Six choices of three. The state starts with the depth."""

    def candidates(self, state):
        return range(3 if state[0] < 6 else 0)

    def is_solution(self, state):
        return state[0] == 6


class Pairs(Ternary):
    def __init__(self, *first):
        self.first = first

    def start(self):
        return 0, list(self.first)

    def step(self, state, c):
        return state[0] + 1, [*state[1], (c, state[0])]


class Scribbles(Ternary):
    """`weight` writes to a list that the state holds twice, and puts it right again."""

    def start(self):
        return 0, [0], [0]

    def step(self, state, c):
        depth, a, b = state
        if depth == 1:
            a = b = [c]
        return depth + 1, a, b

    def weight(self, state):
        _, a, b = state
        a[0] += 5
        seen = b[0]
        a[0] -= 5
        return seen


class Swaps(Ternary):
    def start(self):
        return 0, np.zeros(2, np.int8), np.full(2, 1000)

    def step(self, state, c):
        return state[0] + 1, state[2], state[1]


class Unweighable(Ternary):
    def start(self):
        return (0,)

    def step(self, state, c):
        return (state[0] + 1,)

    def weight(self, state):
        raise ValueError("too heavy")


class Exceptional(Ternary):
    """On lanes, the second field seems never to change."""

    def start(self):
        return 0, 0

    def step(self, state, c):
        try:
            1 // (state[0] + c)
        except ZeroDivisionError:
            return 1, 7
        return state[0] + 1, state[1]

    def weight(self, state):
        return state[1]


@pytest.mark.parametrize("problem", [Scribbles(), Unweighable()])
def test_what_lanes_cannot_vouch_for_is_handed_over(problem):
    wanted = reference.outcome(reference.count, problem)
    with reference.tiny_slices():
        assert reference.outcome(tremaux.count, problem, engine="vector") == wanted


def test_a_state_from_python_need_not_be_like_those_that_lanes_make():
    lanes = Walk(Hooks(Exceptional()), Count(), "vector")
    total, tasks = 0, [Subtrees(indices([1, 0]), indices([3, 3]))]
    while tasks:
        outcome = lanes.run(tasks.pop(), 0.0)
        total, tasks = total + outcome.result, tasks + outcome.rest
    assert total == reference.count(Exceptional())


@pytest.mark.parametrize("problem", [Pairs(), Swaps()])
def test_a_root_that_does_not_show_the_classes_in_a_state_is_refused(problem):
    assert tremaux.count(Pairs((1, 2)), engine="vector") == 3**6  # its kernel must not serve
    with pytest.raises(tremaux.InputError, match="nested as they are in the root"):
        tremaux.count(problem, engine="vector")


def test_a_range_holds_only_integers_at_even_steps():
    number = IntType(-99, 99)
    can_hold = RowFormat(32, number, RangeType(number, number)).can_hold
    assert can_hold(range(10**12)) and can_hold((5, 3, 1))
    assert not can_hold((1, 2, 7)) and not can_hold(("a", "b"))


def test_short_searches_do_not_each_ask_the_compiler_again():
    class Uncompiled(Unweighable):
        def weight(self, state):
            return len(dir(self))

    first, second = (Chooser(Hooks(Uncompiled()), Count(), "auto", ordered=False) for _ in "ab")
    first.record(first.python, 1, 1.0)
    assert first.fastest() is first.python
    with mock.patch.object(chooser, "Background") as background:
        second.pick()
    assert not background.called


def test_explain_names_what_keeps_a_problem_off_lanes():
    class Ragged(Stack):
        def step(self, placed, c):
            return placed + [c] * (1 + c % 2)

        undo = Problem.undo

    assert "depend only on the depth" in tremaux.explain(Ragged()).reason
    assert "do not ascend" in tremaux.explain(Descending(6)).reason


@pytest.mark.parametrize("features", [set(), {"avx2", "avx512f"}])
def test_the_code_for_other_processors(monkeypatch, features):
    """LLVM makes it of whatever instructions this one has."""
    monkeypatch.setattr(vectors, "has_feature", features.__contains__)
    monkeypatch.setattr(cache, "load", lambda key: [])
    monkeypatch.setattr(cache, "save", lambda key, kernel: None)
    for cls, size, count in (Flags, 8, 92), (PathQueens, 8, 92), (Latin, 5, 56):
        assert tremaux.count(type("Fresh", (cls,), {})(size), engine="vector") == count
    found = tremaux.solutions(problem := type("Fresh", (Stack,), {})(), engine="vector")
    assert [each.path for each in found] == [path for path, _ in reference.solutions(problem)]
