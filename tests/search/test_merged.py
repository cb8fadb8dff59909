import gc
import random
from itertools import pairwise

import pytest
from problems import Chain, Derangements, Latin

import tremaux
from examples.tilings import Dominoes
from tremaux import graph
from tremaux.search.states import compiling
from tremaux.search.states.workspace import TableMemory

ENGINES = ["python", "native"]

STATES = {
    "int": ("0", "(s * 7 + c) % 211 - 100"),
    "wide": ("1 << 170", "(1 << 170) + (s * 3 + c) % 97"),
    "pair": ("(0, True)", "((s[0] + c * c + 3) % 50, not s[1])"),
    "ragged": ("()", "(*s, c)[-4:] if c else s[1:]"),
    "long": ("(0,) * 300", "(*s[:297], s[298], s[299], c)"),
    "runs": ("(0, 0, 0, 0)", "(s[1], s[2], -s[3], (1, s[0] % 3, 70_000)[c])"),
    "member": ("(Hue.RED, 0)", "(HUES[(s[1] + c) % 3], (s[1] * 2 + (s[0] is Hue.BLUE)) % 31)"),
    "text": ("'é'", "(s + 'abc'[c])[-4:]"),
    "set": ("frozenset()", "s ^ {c + len(s) % 4}"),
    "none": ("(None, 0.0)", "(c if s[0] is None else None, -s[1] if c else min(s[1] + 0.5, 4.0))"),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", STATES)
def test_every_kind_of_state_is_told_apart(define, kind, engine):
    root, child = STATES[kind]
    problem = define(f"""
        import enum
        class Hue(enum.Enum):
            RED, GREEN, BLUE = 3, 5, 9
        HUES = list(Hue)
        class Cyclic(Problem):
            def start(self): return {root}
            def candidates(self, s): return range(3)
            def step(self, s, c): return {child}
            def is_solution(self, s): return s == self.goal
    """)["Cyclic"]()

    def neighbors(state):
        return [problem.step(state, c) for c in range(3)]

    states = list(graph.bfs(problem.start(), neighbors))
    routes = [graph.shortest_path(states[0], neighbors, lambda s, g=g: s == g) for g in states]
    lengths = [len(route) for route in routes]
    problem.goal = states[-1]
    layers = tremaux.layers(problem, engine=engine)
    assert layers == [lengths.count(n + 1) for n in range(max(lengths))]
    if engine == "native" and kind not in ("int", "none", "member"):
        return  # each question is another compile, of the same keys
    route = random.Random(kind).choice(routes[1:])
    problem.goal = route[-1]
    found = tremaux.shortest(problem, engine=engine)
    assert list(found.path) == [neighbors(a).index(b) for a, b in pairwise(route)]
    problem.goal = states[-1]
    with pytest.raises(tremaux.CycleError, match="leads back to itself"):
        tremaux.count(problem, merge=True, engine=engine)


class Plane(tremaux.Problem):
    def __init__(self, side):
        self.side = side

    def start(self):
        return 0, 0

    def candidates(self, at):
        return [(1, 0), (0, 1)]

    def step(self, at, move):
        return at[0] + move[0], at[1] + move[1]

    def reject(self, at):
        return max(at) >= self.side

    def is_solution(self, at):
        return False


def test_the_table_grows_without_losing_a_state():
    assert tremaux.layers(Plane(700), engine="native") == [*range(1, 700), *range(700, 0, -1)]
    assert tremaux.shortest(Plane(700)) is None
    assert tremaux.layers(Plane(0)) == []


@pytest.mark.parametrize("engine", ENGINES)
def test_the_memory_limit(engine):
    with pytest.raises(tremaux.MemoryLimit, match="distinct states"):
        tremaux.first(Plane(10**9), merge=True, engine=engine, max_memory=8 * 2**20)


@pytest.mark.parametrize("engine", ENGINES)
def test_depth(engine):
    assert tremaux.count(Chain(50_000), merge=True, engine=engine) == 1
    assert len(tremaux.shortest(Chain(5_000), engine=engine).path) == 5_000
    for question in (tremaux.layers, lambda p, **options: tremaux.count(p, True, **options)):
        with pytest.raises(tremaux.DepthError):
            question(Chain(), engine=engine, max_depth=100)


def test_a_timeout_carries_the_layers_so_far():
    with pytest.raises(tremaux.Timeout) as caught:
        tremaux.layers(Plane(10**9), timeout=0.1)
    assert caught.value.partial[:3] == [1, 2, 3]


@pytest.mark.parametrize("problem", [Derangements(3), Latin(3)])
def test_merging_needs_a_hashable_state(problem):
    with pytest.raises(tremaux.ProblemError, match="hashable state of the problem's own"):
        tremaux.count(problem, merge=True)


def test_a_depth_first_question_takes_no_checkpoint(tmp_path):
    with pytest.raises(tremaux.InputError, match="no checkpoint"):
        tremaux.first(Plane(3), merge=True, checkpoint=tmp_path / "saved")


def test_the_table_is_freed_with_no_help_from_the_collector():
    gc.collect()
    gc.disable()
    try:
        assert tremaux.count(Dominoes(4, 4), merge=True, engine="native") == 36
        assert not [kept for kept in gc.get_objects() if isinstance(kept, TableMemory)]
    finally:
        gc.enable()


def test_many_short_searches_are_compiled(monkeypatch):
    class Short(Dominoes):
        pass

    monkeypatch.setattr(compiling, "PATIENCE", 60)
    monkeypatch.setattr(compiling, "COMPILING", 0)
    assert tremaux.count(Short(8, 8), merge=True) == 12988816
    assert Short not in compiling._compiled
    assert tremaux.count(Short(8, 8), merge=True) == 12988816
    assert Short in compiling._compiled


class Scattered(tremaux.Problem):
    """Enough states for the sieve. Every hundredth has a key that is too long for it."""

    def start(self):
        return 0

    def candidates(self, number):
        return 0, 1, 2

    def step(self, number, choice):
        child = (number % 2**40 * (3, 5, 1)[choice] + choice + 1) % 150_001
        return child + 2**40 * (child % 100 == 1)

    def is_solution(self, number):
        return number == 77_777


@pytest.mark.parametrize("workers", [1, 2])
def test_short_and_long_keys_agree_with_the_interpreter(workers):
    for question in tremaux.layers, tremaux.shortest:
        expected = question(Scattered(), engine="python")
        assert question(Scattered(), engine="native", workers=workers) == expected
