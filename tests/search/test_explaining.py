"""The user learns what holds a search back: by asking, or once it has been slow."""

import sys

import pytest
from problems import Assignment, Queens

import tremaux
from tremaux import Problem
from tremaux.search import choosing


class Spelt(Assignment):
    def cost(self, state):
        return len(dir(state))


class Ring(Problem):
    def start(self):
        return 0

    def candidates(self, at):
        return range(2)

    def step(self, at, choice):
        return (at + choice) % 7


def test_explain_compiles_only_the_hooks_of_the_question():
    assert tremaux.explain(Spelt(5), question="first").engine == "vector"
    for merge in (False, True):
        explanation = tremaux.explain(Spelt(5), "best", merge)
        assert explanation.engine == "python" and "dir" in explanation.reason
    assert tremaux.explain(Ring(), question="layers").engine == "native"
    for problem, question, hook in (Ring(), "shortest", "is_solution"), (Queens(4), "best", "cost"):
        with pytest.raises(tremaux.ProblemError, match=f"no `{hook}` hook"):
            tremaux.explain(problem, question)
    with pytest.raises(tremaux.InputError, match="must be one of first, "):
        tremaux.explain(Queens(4), "most")


@pytest.mark.parametrize(
    ("choices", "reason"),
    [
        ("[c for c in range(80) if c == 1 or c == 70 * (n > 5)]", "a choice is 64 or more"),
        ("[c ^ (n > 5) for c in range(2)]", "do not ascend"),
        ("range(2 + sum(c & n for c in range(70_000 * (n > 5))) % 1)", "65,536 turns"),
    ],
)
def test_explain_gives_the_one_reason_for_leaving_lanes(define, choices, reason):
    source = f"""
        class Odd(Problem):
            def start(self): return 0
            def candidates(self, n): return {choices}
            def step(self, n, choice): return n + 1
            def is_solution(self, n): return n == 7
    """
    assert reason in tremaux.explain(define(source)["Odd"]()).reason


class Restless(Queens):
    calls = 0

    def is_solution(self, state):
        self.calls += 1
        return state[0] == self.full


class Unmergeable(Ring):
    def step(self, at, choice):
        return at + len(dir(choice))


@pytest.mark.parametrize(
    ("question", "problem", "words"),
    [
        (tremaux.count, Restless(30), "`.calls` is assigned to"),
        (tremaux.layers, Unmergeable(), "dir"),
    ],
)
def test_a_slow_search_says_why_once_and_only_on_a_terminal(
    monkeypatch, capsys, question, problem, words
):
    class Enough(Exception):
        pass

    def said(seconds):
        """What the search prints before that time, or before its first note."""
        notes = []

        def watch(progress):
            notes.append(capsys.readouterr().err)
            if notes[-1] or progress.seconds > seconds:
                raise Enough

        with pytest.raises(Enough):
            question(problem, progress=watch)
        return "".join(notes)

    monkeypatch.setattr(choosing, "NOTICEABLE", 0.01)
    assert not said(0.3)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    note = said(60)
    assert note.count("\n") == 1 and f"{__file__}:" in note and words in note
    assert not said(0.3)
