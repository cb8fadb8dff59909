import itertools
import math
import random

import pytest

import tremaux
from examples.fifteen import Fifteen
from examples.maze import Maze
from examples.salesman import Salesman
from examples.windows import TimeWindows
from tremaux import graph
from tremaux.search.cheapest import asking, idastar
from tremaux.search.states.rounds import pacing

METHODS = ["astar", "beam", "idastar", "auto"]
pytestmark = pytest.mark.xdist_group("cheapest")


@pytest.fixture(autouse=True)
def _even_small_graphs_take_every_turn(monkeypatch):
    monkeypatch.setattr(asking, "BEFORE_IDASTAR", 0)
    monkeypatch.setattr(asking, "FIRST_STAGE", 8)
    monkeypatch.setattr(asking, "BEAM_SHARE", 500)
    monkeypatch.setattr(pacing, "WORTH_SPREADING", 0)


class Roads(tremaux.Problem):
    """A seeded graph with cycles. Its heuristic, a random part of the truth, is not consistent."""

    def __init__(self, seed, prices, size=11):
        chance = random.Random(seed)
        self.roads = [
            [(chance.randrange(size), chance.choice(prices)) for _ in range(chance.randint(1, 3))]
            for _ in range(size)
        ]
        self.goal = size - 1
        truth = [math.inf] * (size - 1) + [0 * prices[0]]
        for _, town in itertools.product(range(size), range(size - 1)):
            truth[town] = min(truth[town], *(price + truth[to] for to, price in self.roads[town]))
        self.truth = truth[0] if truth[0] < math.inf else None
        self.guesses = [
            0 * prices[0] if t == math.inf else t // chance.randint(1, 4) for t in truth
        ]

    def start(self):
        return 0

    def candidates(self, town):
        return range(len(self.roads[town]))

    def step(self, town, road):
        return self.roads[town][road][0]

    def is_solution(self, town):
        return town == self.goal

    def step_cost(self, town, road):
        return self.roads[town][road][1]

    def heuristic(self, town):
        return self.guesses[town]


@pytest.mark.parametrize("prices", [[0, 0, 1, 2, 7], [0.25, 1.5, 3.0], [2**70, 2**70 + 1, 3 << 70]])
@pytest.mark.parametrize("method", METHODS)
def test_the_least_cost_and_one_path_on_every_engine(method, prices):
    for seed in range(12):
        roads = Roads(seed, prices)
        found = tremaux.cheapest(roads, method, engine="python")
        assert (found and found.cost) == roads.truth, seed
        if method != "idastar" or prices[0] < 2**64:
            assert tremaux.cheapest(roads, method, engine="native", workers=1 + seed % 2) == found
        if found:
            assert tremaux.cheapest(roads, method, roads.truth, engine="python").cost == roads.truth
            assert tremaux.cheapest(roads, method, roads.truth - 1, engine="python") is None


def cheapest_tour(problem):
    def cost(state):
        if problem.is_solution(state):
            return 0
        steps = ((town, problem.step(state, town)) for town in problem.candidates(state))
        costs = (problem.step_cost(state, t) + cost(s) for t, s in steps if not problem.reject(s))
        return min(costs, default=math.inf)

    return cost(problem.start())


@pytest.mark.parametrize("method", ["astar", "beam", "auto"])
def test_resources(method):
    for seed in range(4):
        tour = TimeWindows(10, 90, seed)
        found = tremaux.cheapest(tour, method, engine="python")
        assert found.cost == cheapest_tour(tour)
        assert tremaux.cheapest(tour, method, engine="native", workers=2) == found


def test_a_wide_beam_is_the_same_in_python_on_cores_and_on_disk():
    tour = TimeWindows(13, 200, 1)
    found = tremaux.cheapest(tour, "beam", engine="python")
    assert found.cost == tremaux.cheapest(tour, "astar", engine="native").cost
    for options in ({"workers": 3}, {"max_memory": 100_000}):
        assert tremaux.cheapest(tour, "beam", engine="native", **options) == found
    assert tremaux.cheapest(tour, engine="native", max_memory=30_000).cost == found.cost
    with pytest.raises(tremaux.MemoryLimit):
        tremaux.cheapest(tour, "astar", engine="native", max_memory=30_000)


def test_a_maze_agrees_with_the_graph_module():
    maze = Maze(60, seed=2)

    def neighbors(square):
        steps = ((maze.step(square, move), move) for move in maze.candidates(square))
        return [(to, maze.step_cost(square, move)) for to, move in steps if not maze.reject(to)]

    route = graph.cheapest_path((0, 0), neighbors, maze.is_solution, maze.heuristic)
    assert tremaux.cheapest(maze).cost == sum(maze.prices[r][c] for r, c in route[1:])
    assert graph.cheapest_path(0, lambda n: {(n + 1) % 5: 0}, lambda n: n == 9) is None
    with pytest.raises(ValueError, match="from 0 to 1 costs -1"):
        graph.cheapest_path(0, lambda n: [(1, -1)], lambda n: n == 1)


KORF_55 = 13, 8, 14, 3, 9, 1, 0, 7, 15, 5, 4, 10, 12, 2, 6, 11


@pytest.mark.parametrize(
    ("problem", "method"), [(Fifteen(KORF_55), "idastar"), (TimeWindows(22, 260, 1), "beam")]
)
def test_a_timeout_tells_the_gap_and_a_checkpoint_goes_on(tmp_path, problem, method):
    expected = tremaux.cheapest(problem, method, engine="native")
    assert method != "idastar" or expected.cost == 41  # Korf (1985)
    options = {"engine": "native", "checkpoint": tmp_path / "saved"}
    for attempt in itertools.count():
        try:
            found = tremaux.cheapest(problem, method, timeout=0.003 * 1.3**attempt, **options)
            break
        except tremaux.Timeout as timeout:
            assert timeout.lower_bound <= expected.cost <= (timeout.partial or expected).cost
    assert attempt and found == expected == tremaux.cheapest(problem, method, **options)
    with pytest.raises(tremaux.InputError, match="upper bound"):
        tremaux.cheapest(problem, method, 10**6, **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("step_cost", "heuristic", "message"),
    [
        ("1", "5 * (s == 1)", "heuristic returned 5 for 1"),
        ("float('nan') if s == 1 else 1", "0", "step_cost returned nan for 1"),
        ("1", "float('nan') if s == 1 else 0", "heuristic returned nan for 1"),
        ("1 - 2 * s", None, "step_cost returned -1 for the choice 1 at 1"),
    ],
)
def test_a_bad_cost_names_the_state(define, method, step_cost, heuristic, message):
    line = define(f"""
        class Line(Problem):
            def start(self): return 0
            def candidates(self, s): return [1]
            def step(self, s, c): return s + c
            def is_solution(self, s): return s == 3
            def step_cost(self, s, c): return {step_cost}
            {f"def heuristic(self, s): return {heuristic}" if heuristic else ""}
    """)["Line"]()
    with pytest.raises(tremaux.ProblemError, match=message):
        tremaux.cheapest(line, method, engine="python")


class Ring(tremaux.Problem):
    """Town 0 leads to a ring of three. The dear way out to the goal, town 4, leaves from town 1."""

    def __init__(self, prices, start):
        self.roads = [[(1, 0.0)], [(2, prices[0]), (4, 5.0)], [(3, prices[1])], [(1, prices[2])]]
        self.first = start

    def start(self):
        return self.first

    candidates, step, step_cost = Roads.candidates, Roads.step, Roads.step_cost

    def is_solution(self, town):
        return town == 4

    def heuristic(self, town):
        return 0.0 if town == 4 else -1e9


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize("method", ["astar", "beam", "auto"])
def test_a_negative_cycle_is_an_error_and_a_rounded_one_is_not(method, engine):
    for start, prices in itertools.product([0, 1], itertools.permutations([-0.1, -0.2, 0.3])):
        found = tremaux.cheapest(Ring(prices, start), method, engine=engine)
        assert found.cost == pytest.approx(5) and len(found.path) == 2 - start
    with pytest.raises(tremaux.ProblemError, match="has a negative cost"):
        tremaux.cheapest(Ring([0.1, 0.1, -0.3], 0), method, engine=engine)


class Plane(tremaux.Problem):
    """An endless grid. Past `side`, its heuristic says that there is no way back."""

    def __init__(self, goal, side=10**9, price=1):
        self.goal, self.side, self.price = goal, side, price

    def start(self):
        return 0, 0

    def candidates(self, at):
        return (-1, 0), (0, -1), (1, 0), (0, 1)

    def step(self, at, move):
        return at[0] + move[0], at[1] + move[1]

    def is_solution(self, at):
        return at == self.goal

    def step_cost(self, at, move):
        return self.price

    def heuristic(self, at):
        return math.inf if max(abs(at[0]), abs(at[1])) > self.side else 0


def test_endless_graphs_and_dead_ends():
    assert tremaux.cheapest(Plane((6, 6)), "beam", engine="python").cost == 12
    assert tremaux.cheapest(Plane((9, 9), side=2), "beam", engine="native") is None


def test_idastar_ends_where_its_passes_would_not(monkeypatch):
    monkeypatch.setattr(idastar, "FIRST_PASS", 500)
    assert tremaux.cheapest(Plane((9, 9), side=4, price=0), "idastar", engine="python") is None


@pytest.mark.parametrize("method", METHODS)
def test_an_estimate_that_is_rounded_up_hides_nothing(method):
    class Diagonal(Plane):
        def candidates(self, at):
            return [(1, 1)]

        def heuristic(self, at):
            return math.hypot(self.goal[0] - at[0], self.goal[1] - at[1])

    for size in range(25, 31):
        line = Diagonal((size, size), price=math.sqrt(2))
        cost = list(itertools.accumulate([line.price] * size))[-1]
        assert tremaux.cheapest(line, method, cost, engine="python").cost == cost
        assert tremaux.cheapest(line, method, math.nextafter(cost, 0), engine="python") is None


def test_best_tells_its_gap_and_advises_cheapest():
    salesman, reports = Salesman(40), []
    tremaux.explain(salesman, "best")
    with pytest.raises(tremaux.Timeout) as caught:
        tremaux.best(salesman, engine="native", timeout=0.5, progress=reports.append)
    least = salesman.bound(salesman.start())
    assert least <= reports[-1].lower_bound <= caught.value.lower_bound < caught.value.partial.cost
    assert caught.value.partial.cost <= reports[-1].best

    class Priced(Maze):
        def cost(self, square):
            return 0

    for merge in (False, True):
        with pytest.raises((tremaux.CycleError, tremaux.DepthError), match="`cheapest`"):
            tremaux.best(Priced(3), merge, max_depth=99)


def test_the_command(run):
    maze = "run", "examples/maze.py", "['1191', '0101', '1111']", "--cheapest"
    assert run(*maze, "--method", "beam").lines[-1] == "cost 5"
    assert "native engine" in run(*maze, "--explain").out
    assert run(*maze, "--upper-bound", 4).status == 1
    assert "--method goes with --cheapest" in run(*maze[:3], "--method", "beam").err


@pytest.mark.parametrize("engine", ["auto", "vector"])
def test_an_estimate_that_is_rounded_up_hides_no_path(define, engine):
    source = """
    class Rounded(Problem):
        def start(self): return 0, 0
        def candidates(self, s): return (0, 1) if s[0] < 14 else ()
        def step(self, s, c): return s[0] + 1, s[1] * 2 + c
        def is_solution(self, s): return s == (14, 0) or s == (13, 2**13 - 1)
        def heuristic(self, s): return 12 * 0.1 / 0.1 if s == (1, 1) else 0.0
    """
    assert tremaux.cheapest(define(source)["Rounded"](), "idastar", engine=engine).cost == 13


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize("more", ["", "merge_key = lambda s, u: u; resources = lambda s, u: (0,)"])
def test_many_cycles_that_cost_nothing_but_for_rounding(define, engine, more):
    source = f"""
    import random
    class Hill(Problem):
        def __init__(self, seed): self.z = random.Random(seed).choices(range(100), k=64)
        def start(self): return 0
        def candidates(self, u): return [v for v in (u + 1, u - 1, u + 8, u - 8) if 0 <= v < 64]
        def step(self, u, v): return v
        def step_cost(self, u, v): return (self.z[v] - self.z[u]) / 10
        def heuristic(self, u): return (self.z[-1] - self.z[u]) / 10 - (u < 63)
        def is_solution(self, u): return u == 63
        {more}
    """
    for hill in map(define(source)["Hill"], range(10)):
        found = tremaux.cheapest(hill, engine=engine)
        assert found.cost == pytest.approx((hill.z[-1] - hill.z[0]) / 10)
        assert more or len(set(found.path)) == len(found.path)


class Refuelling(tremaux.Problem):
    """Each lap of a ring pays `price`, and saves fuel until none is owed."""

    def __init__(self, price):
        self.price = price

    def start(self):
        return 0, 3000

    def candidates(self, state):
        return ["lap"] + ["leave"] * (state[1] == 0)

    def step(self, state, move):
        return (-1, 0) if move == "leave" else (1 - state[0], max(state[1] - 1, 0))

    def step_cost(self, state, move):
        return self.price

    def heuristic(self, state):
        return -(10**9)

    def is_solution(self, state):
        return state[0] == -1

    def merge_key(self, state):
        return state[0]

    def resources(self, state):
        return state[1:]


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_cycle_may_save_resources_but_not_cost(engine):
    assert tremaux.cheapest(Refuelling(0), "astar", engine=engine).cost == 0
    with pytest.raises(tremaux.ProblemError, match="has a negative cost"):
        tremaux.cheapest(Refuelling(-1), "astar", engine=engine)


class Lapping(Refuelling):
    """A ring of steps, each with a price and a change in the fuel that is owed."""

    def __init__(self, *loops):
        self.loops = loops

    def candidates(self, state):
        return [state[0] % len(self.loops)] + [-1] * (state[1] == 0)

    def step(self, state, loop):
        owed = max(state[1] + self.loops[loop][1], 0)
        return (-1, 0) if loop < 0 else ((state[0] + 1) % len(self.loops), owed)

    def step_cost(self, state, loop):
        return 5 if loop < 0 else self.loops[loop][0]


def test_rounding_on_a_cycle_that_saves_resources_is_no_error():
    found = tremaux.cheapest(Lapping((0.3, 0), (-0.1, 0), (-0.2, -1)), "astar", engine="python")
    assert found.cost == pytest.approx(5)
