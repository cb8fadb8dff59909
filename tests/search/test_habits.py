"""Hooks with the habits of ordinary recursive code get plain recursion's answer."""

import copy
import functools
import pickle
import random
from collections import Counter
from unittest import mock

import pytest
import reference
from problems import Derangements, Queens

import tremaux
from tremaux.search.tree import cautious, chooser

pytestmark = pytest.mark.filterwarnings("ignore:the search runs in Python")

HEADER = """
import collections, functools, itertools, random
W = [5, 9, 2, 6, 5, 3, 9, 4, 1]
class Subsets(Problem):
    def start(self): return 0
    def candidates(self, i): return (0, 1) if i < len(W) else ()
    def step(self, i, c): return i + 1
    def is_solution(self, i): return i == len(W)
class Words(Problem):
    def candidates(self, path): return range(3)
    def is_solution(self, path): return len(path) == 6
    def cost(self, path): return -sum(path[::2]) % 7
"""

TOTAL = """
{setup}
class P(Subsets):
    def __init__(self): {init}
    def step(self, i, c{default}):
        {declare}
        {total} += c * W[i]
        return i + 1
    def undo(self, i, c{default}):
        {declare}
        {total} -= c * W[i]
    def is_solution(self, i{default}): return i == len(W) and {total} % 4 == 1
    def cost(self, i{default}): return {total} % 11
"""


def total_in(total, setup="", init="pass", declare="", default=""):
    return TOTAL.format(total=total, setup=setup, init=init, declare=declare, default=default)


CLOSURE = """
def make():
    total = 0
    class P(Subsets):
        def step(self, i, c):
            nonlocal total
            total += c * W[i]
            return i + 1
        def undo(self, i, c):
            nonlocal total
            total -= c * W[i]
        def cost(self, i): return total % 11
    return P
P = make()
"""

# Each of these changes something outside its states. Beside it is the name that a claim is told.
OUTSIDE = {
    "self": (total_in("self.total", init="self.total = 0"), "self.total"),
    "a list on self": (total_in("self.total[0]", init="self.total = [0]"), "self.total"),
    "a class": (total_in("P.total") + "P.total = 0", "P.total"),
    "a global": (total_in("total", "total = 0", declare="global total"), "total"),
    "a global dict": (total_in("T['sum']", "T = {'sum': 0}"), "T"),
    "a default": (total_in("t[0]", "shared = [0]", default=", t=shared"), "default argument"),
    "a helper": (
        total_in("self.sum.n", "class Sum: pass", "self.sum = Sum(); self.sum.n = 0"),
        "self.sum.n",
    ),
    "an array": (
        total_in("self.t[0]", "import numpy", "self.t = numpy.zeros(2, int)"),
        "self.t",
    ),
    "a closure": (CLOSURE, "total"),
    "a visited set": (
        """
class P(Words):
    def __init__(self): self.seen = set()
    def reject(self, path):
        key = tuple(sorted(path))
        if key in self.seen: return True
        self.seen.add(key)
""",
        "self.seen",
    ),
    "a library's dict": (
        total_in("self.t['n']", init="self.t = collections.UserDict(n=0)"),
        "self.t.data",
    ),
    "a cached property": (
        total_in("self.t[0]") + "P.t = functools.cached_property(lambda _: [0])\n"
        "P.t.__set_name__(P, 't')",
        "self.t",
    ),
    "a generator of NumPy's": (
        """
import numpy
class P(Words):
    def __init__(self): self.chance = numpy.random.default_rng(1)
    def reject(self, path): return len(path) > 2 and self.chance.random() < 0.1
""",
        "self.chance",
    ),
    "a handler that draws a number": (
        """
class P(Words):
    def __init__(self): random.seed(1); self.table = [0] * 9
    def reject(self, path):
        try: return self.table[sum(path)] == 1
        except IndexError: return random.random() < 0.5
""",
        "random",
    ),
    "what only follows a handler": (
        """
class P(Words):
    def __init__(self): self.table, self.log = [0] * 9, []
    def reject(self, path):
        try: self.table[sum(path)]; is_known = True
        except IndexError: is_known = False
        if not is_known: self.log.append(0); return len(self.log) % 2 == 0
        return False
""",
        "self.log",
    ),
    "a handler": (
        """
class P(Words):
    def __init__(self): self.first = {(9, 9): (9,)}
    def reject(self, path):
        if len(path) < 4: return False
        try: return self.first[len(path), sum(path)][-1] == path[0]
        except KeyError: self.first[len(path), sum(path)] = path
""",
        "self.first",
    ),
    "a defaultdict that is counted": (
        """
class P(Words):
    def __init__(self): self.met = collections.defaultdict(int, {-1: 0})
    def reject(self, path):
        self.met[sum(path) * len(path)]
        return len(path) > 2 and len(self.met) % 3 == path[-1] - 1
""",
        None,
    ),
    "a list that may be on self": (
        """
class P(Words):
    def __init__(self): self.log = [0]
    def reject(self, path):
        log = self.log if path[:4] == (1, 0, 2, 1) else [0]
        log[0] += 1
        return len(path) > 3 and self.log[0] % 3 == path[-1] + 1
""",
        "self.log",
    ),
    "a root that is read through self": (
        """
class P(Problem):
    def __init__(self): self.used = [False] * 5
    def start(self): return self.used
    def candidates(self, used): return [v for v in range(5) if not used[v]]
    def step(self, used, v):
        used[v] = not used[v]
        return used
    undo = step
    def is_solution(self, used): return sum(self.used) == 4
    def cost(self, used): return self.used.index(False)
""",
        "self.used",
    ),
    "a root that is a view of an array on self": (
        """
import numpy
class P(Problem):
    def __init__(self): self.grid = numpy.zeros((2, 2), int)
    def start(self): return self.grid.ravel()
    def candidates(self, cells): return [i for i in range(4) if cells[i] < 2]
    def step(self, cells, i):
        cells[i] += 1
        return cells
    def undo(self, cells, i): cells[i] -= 1
    def is_solution(self, cells): return self.grid.sum() == 5
    def cost(self, cells): return int(self.grid[0, 1])
""",
        "self.grid",
    ),
    "an object on self as the root": (
        """
class Board: pass
class P(Problem):
    def __init__(self):
        self.board = Board()
        self.board.cells = []
    def start(self): return self.board
    def candidates(self, board): return range(3)
    def step(self, board, c):
        board.cells.append(c)
        return board
    def undo(self, board, c): board.cells.pop()
    def is_solution(self, board): return len(self.board.cells) == 5
    def cost(self, board): return sum(board.cells) % 4
""",
        "self.board.cells",
    ),
    "a start that resets self": (
        total_in("self.total") + "    def start(self):\n        self.total = 1\n        return 0",
        "self.total",
    ),
    "a seeded shuffle": (
        """
class P(Words):
    def __init__(self): self.chance = random.Random(1)
    def candidates(self, path):
        return self.chance.sample(range(3), 3 - (len(path) > 3)) if len(path) > 2 else range(3)
""",
        "self.chance",
    ),
}

IN_PLACE = """
class P(Problem):
    def start(self): return {root}
    def candidates(self, s): return {candidates}
    def step(self, s, c):
        {step}
        return s[0] + 1, *s[1:]
    {undo}
    def is_solution(self, s): return s[0] == 6
    def cost(self, s): return {cost}
"""


def in_place(root, step, undo, cost, candidates="range(3)"):
    undo = undo and f"def undo(self, s, c):\n        {undo}"
    return IN_PLACE.format(root=root, step=step, undo=undo, cost=cost, candidates=candidates)


# These leave a trace in their states, and so compile to one unbroken walk.
TRACES = {
    "a total": in_place("0, [0]", "s[1][0] += c + s[0]", "pass", "s[1][0] % 7"),
    "a rare trace": in_place(
        "0, [0, 0]",
        "s[1][0] += c",
        "s[1][1] += s[0] == 5 and s[1][0] == 11; s[1][0] -= c",
        "(s[1][1] + s[1][0]) % 5",
    ),
    "two traces that cancel in a sum": in_place(
        "0, [0, 0]", "s[1][0] += c; s[1][1] -= c", "pass", "s[1][0] % 5"
    ),
    "an opposite at another place": in_place(
        "0, [0] * 3", "s[1][c] += 1", "s[1][c - (s[0] == 4)] -= 1", "s[1][0] % 5"
    ),
    "an opposite that is skipped": in_place(
        "0, [0] * 3", "s[1][c] ^= 1 << s[0]", "if c: s[1][c] ^= 1 << s[0]", "s[1][0] % 5"
    ),
    "a flag that was set before": in_place(
        "0, [False] * 3", "s[1][c] = True", "s[1][c] = False", "sum(s[1])"
    ),
    "no undo": in_place("0, [0] * 7", "s[1][s[0]] = c", "", "sum(s[1]) % 4"),
    "an order": in_place("0, list(range(6))", "s[1].remove(c)", "s[1].append(c)", "0", "s[1][: 3]"),
    "a float": in_place("0, [0.0]", "s[1][0] += c / 10", "s[1][0] -= c / 10", "s[1][0]"),
    "a cost that sorts": in_place(
        "0, []", "s[1].append(c)", "s[1].pop()", "s[1].sort() or s[1][2]"
    ),
}

# These take back all that they change, or change only what their own step made.
CLEAN = {
    "forward checking": """
class P(Problem):
    def start(self): return [255] * 7, 0, -1
    def candidates(self, s): return bits(s[0][s[1]] & 127)
    def step(self, s, row): return s[0].copy(), s[1] + 1, row
    def reject(self, s):
        free, column, row = s
        for c in range(column, 7 if row >= 0 else 0):
            d, q = c - column + 1, 1 << row
            free[c] &= ~(q | q << d | q >> d)
    def is_solution(self, s): return s[1] == 7
    def cost(self, s): return s[2]
""",
    "a candidates that takes from its state": """
class P(Problem):
    def start(self): return [2, 3, 1, 2, 3], 0
    def candidates(self, s): return range(s[0].pop())
    def step(self, s, c): return list(s[0]), s[1] * 2 + c
    def is_solution(self, s): return not s[0]
    def cost(self, s): return s[1] % 5
""",
    "a set in another order": in_place(
        "0, set(range(7))", "s[1].remove(c)", "s[1].add(c)", "sum(s[1])", "sorted(s[1])[-3:]"
    ),
    "letters": in_place(
        "0, list('......')", "s[1][s[0]] = 'abc'[c]", "s[1][s[0]] = '.'", "s[1].count('a')"
    ),
    "pairs that come and go": in_place(
        "0, [(0, None)]", "s[1].append((c, c or None))", "s[1].pop()", "s[1][-2][0]"
    ),
    "sums": in_place("0, [0] * 3", "s[1][c] += s[0]", "s[1][c] -= s[0]", "s[1][1] % 5"),
    "a root from self": in_place("0, W", "s[1][c] += 2", "s[1][c] -= 2", "s[1][1] % 5").replace(
        "return 0, W", "return 0, ROOT"
    )
    + "ROOT = [1, 2, 3]",
    "a table that is made when first needed": """
class P(Words):
    table = None
    def cost(self, path):
        if self.table is None: self.table = [3, 1, 4]
        return self.table[path[2]]
""",
    "a defaultdict that is only read": """
class P(Words):
    def __init__(self): self.bonus = collections.defaultdict(int, {3: 1})
    def cost(self, path): return self.bonus[sum(path)]
""",
}

ALL = {**{name: source for name, (source, _) in OUTSIDE.items()}, **TRACES, **CLEAN}


@pytest.fixture
def make(define):
    """A new instance of a new class, since the hooks may spoil their globals."""
    return lambda name: define(HEADER + ALL[name])["P"]()


def expected(problem):
    return [(path, state, problem.cost(live)) for path, live, state in reference.walk(problem)]


def shown(state):
    return repr(vars(state) if hasattr(state, "__dict__") else state)


@pytest.fixture
def handed_over(monkeypatch):
    """The compile is awaited once the recursion has gone some way, so that the rest is cut up."""
    recur = cautious.CautiousWalk._recur

    def slowly(walk, budget):
        if walk.recursion.walker.nodes > 25 and walk.plan is cautious.Plan.HOPEFUL:
            walk.chooser.fastest()
        return recur(walk, 0.0)

    monkeypatch.setattr(cautious.CautiousWalk, "_recur", slowly)
    monkeypatch.setattr(chooser.Chooser, "_race", lambda _: {})
    with reference.tiny_slices(40):
        yield


@pytest.mark.parametrize("name", ALL)
def test_by_default_each_question_has_the_answer_of_plain_recursion(make, handed_over, name):
    found = expected(make(name))
    assert tremaux.tally(make(name)) == Counter(cost for *_, cost in found)
    best = tremaux.best(make(name))
    path, state, cost = min(found, key=lambda solution: solution[2])
    assert (best.path, best.cost) == (path, cost)
    assert name == "a cost that sorts" or shown(best.state) == shown(state)
    listed = [(path, shown(state)) for path, state in reference.solutions(make(name))]
    assert [(s.path, shown(s.state)) for s in list(tremaux.solutions(make(name)))] == listed


@pytest.mark.parametrize("name", ["self", "a visited set", "a seeded shuffle", "a total", "sums"])
def test_the_other_questions(make, handed_over, name):
    paths = [path for path, _ in reference.solutions(make(name))]
    assert tremaux.count(make(name)) == len(paths)
    assert tremaux.count(make(name), limit=len(paths) + 1) == len(paths)
    assert sum(tremaux.profile(make(name)).solutions) == len(paths)
    assert tremaux.first(make(name)).path == paths[0]
    assert [s.path for s in tremaux.solutions(make(name), 17)] == paths[:17]
    ranks = random.Random(5)
    drawn = [solution.path for solution in tremaux.sample(make(name), 9, seed=5)]
    assert drawn == [paths[ranks.randrange(len(paths))] for _ in range(9)]


@pytest.mark.parametrize("name", CLEAN)
def test_the_recursion_hands_over_the_rest_and_nothing_is_done_twice(make, handed_over, name):
    tremaux.tally(problem := make(name), engine="python")  # which makes what is made once
    with reference.engines() as ran, mock.patch.object(cautious.CautiousWalk, "recover") as again:
        tremaux.tally(problem)
    assert ran and not again.called


@pytest.mark.parametrize("engine", ["native", "vector"])
@pytest.mark.parametrize("name", TRACES)
def test_a_trace_in_the_state_gets_one_unbroken_compiled_walk(make, name, engine):
    if engine == "vector" and name in ("a float", "an order", "a cost that sorts"):
        engine = "native"
    with reference.engines() as ran, reference.doubts() as doubts:
        found = tremaux.tally(make(name), engine=engine)
    assert found == Counter(cost for *_, cost in expected(make(name)))
    assert ran[-1] == "unbroken" or doubts == ["vector"]  # then Python may have been quicker


@pytest.mark.parametrize("name", CLEAN)
def test_what_leaves_no_trace_is_cut_up_and_may_be_saved(make, tmp_path, name):
    problem, tally = make(name), Counter(cost for *_, cost in expected(make(name)))
    tremaux.tally(problem, engine="python")
    with reference.engines() as ran, reference.tiny_slices(30):
        assert tremaux.tally(problem, engine="native") == tally and ran
        for engine in "python", "native":
            options = {"workers": 3, "checkpoint": tmp_path / engine}
            assert tremaux.tally(problem, engine=engine, **options) == tally
    assert "native" in ran and "unbroken" not in ran


@pytest.mark.parametrize("claim", ["workers", "checkpoint"])
@pytest.mark.parametrize("name", [name for name, (_, changed) in OUTSIDE.items() if changed])
def test_a_false_claim_names_what_changed(make, tmp_path, name, claim):
    options = {"workers": 2} if claim == "workers" else {"checkpoint": tmp_path / "saved"}
    with reference.tiny_slices(), pytest.raises(tremaux.ProblemError, match=OUTSIDE[name][1]):
        tremaux.tally(make(name), engine="python", **options)


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize("name", TRACES)
def test_a_false_claim_about_the_state_is_refused(make, name, engine):
    with reference.tiny_slices(), pytest.raises(tremaux.ProblemError, match="cannot be cut"):
        tremaux.tally(make(name), engine=engine, workers=2)


def test_a_shuffle_far_down_is_noticed(define):
    problem = define("""
        import random
        SHUFFLED = random.SystemRandom().sample
        class Shuffled(Problem):
            def candidates(self, path): return SHUFFLED((0, 1), 2) if path[9:] else (0, 1)
            def is_solution(self, path): return len(path) == 16
            def weight(self, path): return sum(path)
    """)["Shuffled"]()
    assert tremaux.count(problem) == 16 * 2**15
    with pytest.raises(tremaux.ProblemError, match="other choices"):
        tremaux.count(problem, workers=2)


class Logged(tremaux.Problem):
    extend_solutions = True

    def __init__(self):
        self.calls = []

    def log(self, *call):
        self.calls.append(copy.deepcopy(call))

    def start(self):
        return self.log("start") or [[]]

    def reject(self, state):
        return self.log("reject", state) or state[0] == [1, 1]

    def is_solution(self, state):
        return self.log("is_solution", state) or len(state[0]) % 2

    def candidates(self, state):
        return self.log("candidates", state) or {8, 1, 0} - set(state[0][2:] and (8, 1, 0))

    def step(self, state, choice):
        state[0].append(choice)
        return self.log("step", choice) or state

    def undo(self, state, choice):
        state[0].pop()
        self.log("undo", choice)


def test_hooks_that_do_not_compile_are_called_just_as_the_recursion_calls_them(handed_over):
    theirs, ours, explained = Logged(), Logged(), Logged()
    assert tremaux.count(ours, progress=lambda _: None) == reference.count(theirs)
    assert ours.calls == theirs.calls
    tremaux.explain(explained)
    assert explained.calls == [("start",)]


def test_the_caller_sees_self_at_each_solution_and_may_steer(make):
    problem = make("self")
    totals = [problem.total for _ in tremaux.solutions(problem)]
    assert totals == [problem.total for _ in reference.walk(problem)] and len(set(totals)) > 3

    class Steered(Derangements):
        def is_solution(self, path):
            return len(path) == self.n and path[-1] >= self.least

    def steered(solutions):
        problem = Steered(6)
        problem.least = 0
        for solution in solutions(problem):
            problem.least = getattr(solution, "path", solution)[-1]
            yield problem.least

    plain = list(steered(lambda p: (path for path, _ in reference.solutions(p))))
    assert list(steered(tremaux.solutions)) == plain
    with pytest.raises(tremaux.ProblemError, match="least` was changed"):
        list(steered(functools.partial(tremaux.solutions, engine="native")))


def test_a_state_keeps_the_objects_on_self_and_can_be_pickled():
    class Town:
        pass

    class Tour(tremaux.Problem):
        towns = (Town(), Town(), Town())

        def start(self):
            return [self.towns[0]]

        def candidates(self, tour):
            return [town for town in self.towns if town not in tour]

        def step(self, tour, town):
            return [*tour, town]

        def is_solution(self, tour):
            return len(tour) == 3

    assert tremaux.first(Tour()).state == list(Tour.towns)
    solution = tremaux.first(Queens(6), engine="native")
    assert pickle.loads(pickle.dumps(solution)).state == solution.state


@pytest.mark.parametrize(
    ("name", "engine", "advice"),
    [
        ("self", "python", "keep what changes in the state"),
        ("a list on self", "python", "keep what changes in the state"),
        ("a global", "python", "keep what changes in the state"),
        ("a root that is read through self", "python", "return a copy from `start`"),
        ("a total", "native", "Reverse every change"),
        ("no undo", "native", "write `undo`"),
    ],
)
def test_explain_says_why_a_search_runs_unbroken(make, name, engine, advice):
    explanation = tremaux.explain(problem := make(name))
    assert explanation.engine == engine
    assert "unbroken" in explanation.reason and advice in explanation.reason
    assert tremaux.count(problem) == reference.count(make(name))


def test_an_estimate_leaves_self_as_it_was(make):
    problem = make("self")
    assert tremaux.estimate(problem).nodes.low <= 2**10 - 1 <= tremaux.estimate(problem).nodes.high
    assert tremaux.count(problem) == reference.count(make("self"))
    with pytest.raises(tremaux.ProblemError, match=r"self\.seen"):
        tremaux.estimate(problem := make("a visited set"))
    assert not problem.seen


def test_merged_questions_call_each_hook_once_for_an_edge():
    class Flooded(tremaux.Problem):
        def __init__(self):
            self.seen = set()

        def start(self):
            return 1

        def candidates(self, n):
            return [step for step in (n, 1) if n + step <= 20]

        def step(self, n, step):
            return n + step

        def reject(self, n):
            return n in self.seen or self.seen.add(n)

        def is_solution(self, n):
            return n == 20

        cost = staticmethod(abs)

    assert tremaux.shortest(Flooded()).path == (1, 2, 1, 5, 10)
    assert tremaux.tally(Flooded(), merge=True) == {20: reference.count(Flooded())}


def test_the_callers_own_variables_are_left_alone(define):
    names = define("""
        class P(Problem):
            table = [0] * 9
            def candidates(self, path): return range(3)
            def is_solution(self, path): return len(path) == 6
            def reject(self, path):
                try: return path.count(2) > 6 + self.table[sum(path)]
                except IndexError: return False
    """)
    for options in {"engine": "native"}, {"workers": 2}:
        names["count"], problem = 0, names["P"]()
        with reference.tiny_slices(40):
            for _ in tremaux.solutions(problem, **options):
                problem.taken = names["count"] = names["count"] + 1
        assert names["count"] == 3**6


def test_steering_compiled_code_by_a_global_is_an_error(define):
    names = define(HEADER + "class P(Words):\n    def reject(self, p): return sum(p) > W[1]")
    with pytest.raises(tremaux.ProblemError, match="`W` was changed"):
        for _ in tremaux.solutions(names["P"](), engine="native"):
            names["W"][1] = 2


def test_a_solution_keeps_the_cost_that_it_had_when_it_was_met(make):
    costs = [solution.cost for solution in list(tremaux.solutions(make("self")))]
    assert costs == [cost for *_, cost in expected(make("self"))]


@pytest.mark.parametrize(
    "root",
    [
        "collections.UserList([[]])",
        "collections.ChainMap({0: []})",
        "numpy.array([[], 0], object)",
        "[[], frozenset({Point(1)}), numpy.matrix([[1]]), math.nan]",
        "([], functools.reduce(lambda chain, _: (chain,), range(3000), []))",
    ],
)
def test_any_state_can_be_copied(define, root):
    problem = define(f"""
        import collections, functools, math, numpy
        class Point:
            def __init__(self, x): self.x = x
            def __hash__(self): return self.x
        class P(Problem):
            def start(self): return {root}
            def candidates(self, state): return range(2)
            def step(self, state, c): state[0].append(c); return state
            def undo(self, state, c): state[0].pop()
            def is_solution(self, state): return len(state[0]) == 2
    """)["P"]()
    for options in {}, {"workers": 2}:
        states = [s.state[0] for s in list(tremaux.solutions(problem, **options))]
        assert states == [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_a_counter_may_keep_its_zeros(define):
    problem = define("""
        import collections
        class P(Problem):
            def start(self): return collections.Counter()
            def candidates(self, used): return range(3)
            def step(self, used, c): used[c] += 1; return used
            def undo(self, used, c): used[c] -= 1
            def is_solution(self, used): return used.total() == 5
    """)["P"]()
    with reference.tiny_slices(20):
        assert tremaux.count(problem, workers=2, engine="python") == 3**5


def test_a_limit_meets_errors_in_order(define):
    problem = define("""
        class P(Problem):
            def start(self): return 0, 0
            def candidates(self, s): return range(3)
            def step(self, s, c): return s[0] + 1, s[1] * 3 + c
            def is_solution(self, s): return s[0] == 8 and 5000 // (5000 - s[1]) != 0
    """)["P"]()
    tremaux.explain(problem)
    assert tremaux.count(problem, limit=4990) == 4990
    with pytest.raises(ZeroDivisionError):
        tremaux.count(problem, limit=5010)
