"""The Python engine's walk. It runs any problem, and defines what the other engines must answer.

It is this recursion, on a stack of its own so that it can be very deep, and can pause:

    def below(state):
        if problem.reject(state):
            return
        if problem.is_solution(state):
            yield state
            if not problem.extend_solutions:
                return
        for choice in list(problem.candidates(state)):
            yield from below(problem.step(state, choice))
            problem.undo(state, choice)
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from operator import length_hint
from time import perf_counter
from typing import Any

from tremaux.engines import replay
from tremaux.engines.hooks import Hooks
from tremaux.engines.replay import Frame
from tremaux.engines.tasks import Subtrees, indices
from tremaux.errors import DepthError
from tremaux.problem import Choice, Path, State

Level = tuple[State, Sequence[Choice], Iterator[Choice]]
"""A state on the way down, its candidates, and those of them that are still to be tried."""


class Walker:
    """A depth-first walk over one task. Given a `root`, it changes that and not a fresh one.

    A fold may wrap `reject`, `is_solution` and `candidates`, and set `found`, before the walk
    starts. While one of those runs, `depth`, `path()` and `trail()` describe its state.
    """

    def __init__(self, hooks: Hooks, task: Subtrees, root: State = None) -> None:
        self.hooks, self.task = hooks, task
        self.reject: Callable[[State], Any] | None = hooks.reject
        self.is_solution: Callable[[State], Any] = hooks.is_solution
        self.candidates: Callable[[State], Any] = hooks.problem.candidates
        self.found: Callable[[State], Any] | None = None
        """Is given each solution, and returns True to pause there. With none, `result` counts."""
        self.result: Any = 0
        self.nodes = 0
        self.is_at_solution = self.is_finished = False
        self.stack: list[Level] = []
        self._taken: list[Choice] = []
        self._steps = self._walk(root)
        next(self._steps)

    def run_until(self, deadline: float) -> None:
        """Visit at least one node, and pause after the first that ends past `deadline`."""
        try:
            self._steps.send(deadline)
        except StopIteration:
            self.is_finished = True
        except BaseException:
            self.is_finished = True
            self.stack.clear()
            raise

    def _walk(self, root: State) -> Generator[None, float, None]:
        hooks, stack, taken = self.hooks, self.stack, self._taken
        deadline = yield
        step: Callable[[State, Choice], State] | None
        plain_step = step = None if hooks.is_path_form else hooks.problem.step
        if self.task.nexts:
            floor = self._replay()
        else:
            yield from self._visit_root(hooks.root() if root is None else root)
            if not stack:
                return
            floor, step = 1, plain_step and hooks.first_step
            yield
            deadline = 0.0  # pause again after that first step
        reject, is_solution, candidates = self.reject, self.is_solution, self.candidates
        found, undo, extends = self.found, hooks.undo, hooks.extend_solutions
        deepest, nodes = hooks.max_depth - self.task.depth, self.nodes
        below: Any
        state, _, untried = stack[-1]
        if len(stack) > deepest and length_hint(untried):
            raise DepthError.at(hooks.max_depth)
        while True:
            for choice in untried:
                nodes += 1
                child = step(state, choice) if step else state + (choice,)  # noqa: RUF005
                if child is None:
                    raise hooks.no_child()
                if reject and reject(child):
                    below = ()
                elif not is_solution(child):
                    below = candidates(child)
                else:
                    if not found:
                        self.result += 1
                    elif found(child):
                        self.nodes, self.is_at_solution, step = nodes, True, plain_step
                        deadline = yield
                        self.is_at_solution = False
                    below = candidates(child) if extends else ()
                if type(below) is not tuple:
                    below = tuple(below) if type(below) is list else hooks.listed(below)
                if below:
                    state, untried = child, iter(below)
                    stack.append((state, below, untried))
                    taken.append(choice)
                    if len(stack) > deepest:
                        raise DepthError.at(hooks.max_depth)
                elif undo:
                    undo(state, choice)
                if perf_counter() >= deadline:
                    self.nodes, step = nodes, plain_step
                    deadline = yield
                if below:
                    break
            else:
                if len(stack) <= floor:
                    self.nodes = nodes
                    return
                stack.pop()
                state, _, untried = stack[-1]
                choice = taken.pop()
                if undo:
                    undo(state, choice)

    def _visit_root(self, root: State) -> Generator[None, float, None]:
        """As any other node, but with a look at what the tests return."""
        hooks, self.nodes = self.hooks, 1
        if self.reject and hooks.verdict("reject", self.reject, root):
            return
        if hooks.verdict("is_solution", self.is_solution, root):
            if not self.found:
                self.result += 1
            elif self.found(root):
                self.is_at_solution = True
                yield
                self.is_at_solution = False
            if not hooks.extend_solutions:
                return
        if choices := hooks.listed(self.candidates(root)):
            self.stack.append((root, choices, iter(choices)))

    def _replay(self) -> int:
        """Rebuild the stack. Returns how many levels to keep: above those, no choice is left."""
        frames = list(replay.frames(self.hooks, self.task))
        for frame in frames:
            choices = frame.choices[: frame.end]
            self.stack.append((frame.state, choices, iter(choices[frame.next :])))
        self._taken += [frame.choice for frame in frames[:-1]]
        return next((k for k, f in enumerate(frames, 1) if f.next < f.end), len(frames))

    @property
    def depth(self) -> int:
        return self.task.depth + len(self.stack)

    def path(self) -> Path:
        if not self.stack:
            return ()
        _, choices, untried = self.stack[-1]
        return (*self._taken, choices[-1 - length_hint(untried)])

    def trail(self) -> tuple[int, ...]:
        """The path, as indices among the candidates."""
        return tuple([len(choices) - length_hint(left) - 1 for _, choices, left in self.stack])

    def frames(self) -> list[Frame]:
        return [Frame(s, c, len(c) - length_hint(untried), len(c)) for s, c, untried in self.stack]

    def position(self) -> Subtrees:
        """Between two nodes: the work that is left, which may be none."""
        nexts = indices([index + 1 for index in self.trail()])
        self.task = self.task.at(nexts, indices([len(choices) for _, choices, _ in self.stack]))
        return self.task

    def unwind(self) -> None:
        """Give up the walk, and undo the choices that it has made."""
        path = self.path() if self.is_at_solution else self._taken
        for (state, _, _), choice in reversed(list(zip(self.stack, path, strict=False))):
            if self.hooks.undo:
                self.hooks.undo(state, choice)
        self.stack.clear()
