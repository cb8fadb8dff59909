"""A problem that breaks the contract is told what to write."""

import traceback
from collections import defaultdict

import pytest
import reference
from problems import Queens

import tremaux

GOOD = {
    "candidates": "def candidates(self, state): return range(2)",
    "is_solution": "def is_solution(self, state): return len(state) == 3",
}


@pytest.mark.filterwarnings("ignore:the search runs in Python")
@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize(
    ("hooks", "advice"),
    [
        ({"candidates": ""}, "def candidates(self, state)"),
        ({"is_solution": ""}, "def is_solution(self, state)"),
        ({"candidates": "def candidates(self): return [1]"}, "must be a method"),
        ({"candidates": "def candidates(self, s): return [1] if not s else None"}, "returned None"),
        ({"is_solution": "def is_solution(self, s): return (x for x in s)"}, "True or False"),
        ({"step": "def step(self, s, c): return None if s else (c,)"}, "Return the child state"),
        ({"start": "def start(self): return [0]"}, "def step(self, state, choice)"),
        (
            {
                "start": "def start(self): return []",
                "step": "def step(self, s, c): s.append(c); return s",
            },
            "def undo(self, state, choice)",
        ),
    ],
)
def test_advice(define, engine, hooks, advice):
    body = "\n    ".join({**GOOD, **hooks}.values())
    problem = define(f"class Wrong(Problem):\n    {body}")["Wrong"]()
    with pytest.raises(tremaux.ProblemError) as caught:
        tremaux.count(problem, engine=engine)
    assert advice in str(caught.value)


def test_a_mask_is_no_list_of_candidates():
    class Masked(Queens):
        def candidates(self, state):
            return self.full

    with pytest.raises(tremaux.ProblemError, match=r"bits\(mask\)"):
        tremaux.count(Masked(4))


def test_a_class_is_no_problem():
    with pytest.raises(tremaux.ProblemError, match="instance"):
        tremaux.count(Queens)


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_root_that_is_shared_is_never_changed(engine):
    class Shared(tremaux.Problem):
        def __init__(self):
            self.taken = []

        def start(self):
            return self.taken

        def candidates(self, taken):
            return [v for v in range(5) if v not in taken]

        def step(self, taken, v):
            taken.append(v)
            return taken

        def undo(self, taken, v):
            taken.pop()

        def is_solution(self, taken):
            return len(taken) == 5

    problem = Shared()
    assert tremaux.first(problem, engine=engine).state == [0, 1, 2, 3, 4]
    assert tremaux.count(problem, engine=engine) == 120
    assert problem.taken == []


@pytest.mark.parametrize("engine", ["auto", "native", "vector"])
def test_the_users_exception_arrives_with_its_line(engine):
    class Unlucky(Queens):
        def is_solution(self, state):
            if state[0] == self.full and state[2] & 1 and state[1] & 2:
                raise LookupError(state)
            return state[0] == self.full

    with pytest.raises(LookupError) as caught:
        tremaux.count(Unlucky(12), engine=engine)
    with pytest.raises(LookupError) as first:
        tremaux.count(Unlucky(12), engine="python", workers=1)
    assert caught.value.args == first.value.args
    assert traceback.extract_tb(caught.tb)[-1].line == "raise LookupError(state)"


def test_data_under_the_name_of_a_hook():
    problem = Queens(6)
    problem.cost = [1, 2]
    assert tremaux.count(problem) == 4
    with pytest.raises(tremaux.ProblemError, match="no `cost` hook"):
        tremaux.best(problem)
    problem.weight = [1, 2]
    with pytest.raises(tremaux.ProblemError, match="Rename it"):
        tremaux.count(problem)


class Orders(tremaux.Problem):
    def __init__(self, n=7):
        self.n = n

    def candidates(self, path):
        return [v for v in range(self.n) if v not in path]

    def is_solution(self, path):
        return len(path) == self.n

    def cost(self, path):
        return 0


def test_compiled_code_sees_the_key_that_a_defaultdict_gains():
    class Sparse(Orders):
        def __init__(self):
            self.n, self.bonus = 8, defaultdict(int, {0: 1})

        def weight(self, path):
            return self.bonus[path[:3] == (0, 2, 1)] + len(self.bonus)

    assert tremaux.count(Sparse(), engine="native", workers=1) == reference.count(Sparse())


def test_a_hook_without_its_return_is_refused():
    class Silent(Orders):
        def is_solution(self, path):
            bool(len(path) == self.n)

    class Free(Orders):
        def cost(self, path):
            sum(path)

    for question, problem in (tremaux.first, Silent()), (tremaux.tally, Free(2)):
        with pytest.raises(tremaux.ProblemError, match="has no `return`"):
            question(problem)


@pytest.mark.parametrize("choice", ["word", "(word, len(path), True)", "word + 'x' * len(path)"])
def test_choices_that_hold_strings_come_back_as_they_were(define, choice):
    problem = define(f"""
class Words(Problem):
    words = ["", "a", "né", "𝄞", "b" * 20_000]
    def candidates(self, path):
        return [{choice} for word in self.words[: 4 + len(path) // 2]]
    def is_solution(self, path):
        return len(path) == self.depth
""")["Words"]()
    for problem.depth in 2, 3:
        found = [solution.path for solution in tremaux.solutions(problem, engine="native")]
        assert repr(found) == repr([path for path, _ in reference.solutions(problem)])
