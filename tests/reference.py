"""Plain recursion over a problem's hooks, sharing nothing with the engines."""

import copy
import os
from contextlib import contextmanager
from unittest import mock

from tremaux.search.tree.compiled import kernel
from tremaux.search.tree.walk import Walk

SEEDS = range(int(os.environ.get("TREMAUX_SEEDS", "4")))


def solutions(problem):
    """The path and a copy of the state of each solution, in depth-first order."""
    return ((path, state) for path, _, state in walk(problem))


def walk(problem):
    """The same, with the state itself between the two."""

    def below(state, path):
        if problem.reject(state):
            return
        if problem.is_solution(state):
            yield path, state, copy.deepcopy(state)
            if not problem.extend_solutions:
                return
        for choice in list(problem.candidates(state)):
            yield from below(problem.step(state, choice), (*path, choice))
            problem.undo(state, choice)

    return below(problem.start(), ())


def nodes(problem):
    """The candidate indices, the verdict and a copy of the state of each node."""

    def below(state, trail):
        is_rejected = problem.reject(state)
        is_solution = not is_rejected and problem.is_solution(state)
        verdict = "REJECTED" if is_rejected else "SOLUTION" if is_solution else "PARTIAL"
        yield trail, verdict, copy.deepcopy(state)
        if verdict == "PARTIAL" or (is_solution and problem.extend_solutions):
            for index, choice in enumerate(list(problem.candidates(state))):
                yield from below(problem.step(state, choice), (*trail, index))
                problem.undo(state, choice)

    return below(problem.start(), ())


def count(problem):
    return sum(problem.weight(state) for _, state, _ in walk(problem))


def outcome(function, *args, **keywords):
    """What a call returns, or else the class and message of what it raises."""
    try:
        return function(*args, **keywords)
    except Exception as error:
        return type(error), str(error)


@contextmanager
def tiny_slices(fuel=3):
    """Make every engine stop and resume every few nodes."""
    run = Walk.run
    with (
        mock.patch.multiple(kernel, FIRST_FUEL=fuel, MOST_FUEL=fuel),
        mock.patch.object(Walk, "run", lambda self, task, _: run(self, task, 0.0)),
    ):
        yield


@contextmanager
def doubts():
    """Collects the engines that hand a node back to Python."""
    seen, run = [], kernel.CompiledEngine.run

    def watched(self, task, budget):
        try:
            return run(self, task, budget)
        except kernel.Doubted:
            seen.append(self.name)
            raise

    with mock.patch.object(kernel.CompiledEngine, "run", watched):
        yield seen


@contextmanager
def engines():
    """Collects the engine of each call of machine code."""
    seen, call = [], kernel.CompiledEngine._call

    def watched(self, *args):
        status = call(self, *args)
        seen.append(self.name)
        return status

    with mock.patch.object(kernel.CompiledEngine, "_call", watched):
        yield seen
