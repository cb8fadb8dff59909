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
