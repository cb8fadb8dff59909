"""The Python engine's walk. It runs any problem, and defines what the other engines must answer.

`below` is the whole search: plain recursion over the hooks. All else is there so that it can pause,
and go deeper than Python's own stack. To pause it raises `_Pause`, and on the way out each call
notes its level. The walk later goes on from the deepest of those levels.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from operator import length_hint
from time import perf_counter
from typing import Any

from tremaux.errors import DepthError
from tremaux.problem import Choice, Path, State
from tremaux.search import replay
from tremaux.search.hooks import Hooks
from tremaux.search.replay import Frame
from tremaux.search.tasks import Subtrees, indices

Level = tuple[State, Sequence[Choice], Iterator[Choice]]
"""A state on the way down, its candidates, and those of them that are still to be tried."""


MOST_FUEL = 128  # nodes between two looks at the clock: one for each thousand that were quick
SLOW = 0.02  # seconds between two looks, after which it starts again from one
MOST_CALLS = 32  # how deep `below` may nest, give or take the fuel, before it pauses


class _Pause(Exception):
    """Carries the state being visited, and its candidates: None if they are not yet asked for."""


class Walker:
    """A depth-first walk over one task. Given a `root`, it changes that and not a fresh one.

    A fold sets `found` and `expand` before the walk starts. Each is given a state and its depth.
    """

    def __init__(self, hooks: Hooks, task: Subtrees, root: State = None) -> None:
        self.hooks, self.task = hooks, task
        self.reject, self.is_solution = hooks.reject, hooks.is_solution
        self.found: Callable[[State, int], Any] | None = None
        """Sees each solution, and returns True to have it kept. With none, `result` counts them."""
        self.keep: Callable[[State], Any] = lambda _: True
        """Sees such a solution when `path()` and `trail()` lead to it. It returns True to pause."""
        self.expand: Callable[[State, int], Any] | None = None
        """Is called in the place of `candidates`."""
        self.is_stepwise = False
        """If so, `depth` and `path()` describe the state that any hook is given. That is slower."""
        self.result: Any = 0
        self.nodes = 0
        self.is_at_solution = self.is_finished = False
        self.stack: list[Level] = []
        self._taken: list[Choice] = []
        self._steps = self._walk(root)
        next(self._steps)

    def run_until(self, deadline: float) -> None:
        """Visit at least one node, and pause between two nodes soon after `deadline`."""
        try:
            self._steps.send(deadline)
        except StopIteration:
            self.is_finished = True
        except BaseException:
            self.is_finished = True
            self.stack.clear()
            raise

    def _walk(self, root: State) -> Generator[None, float, None]:
        deadline = yield
        hooks, stack, taken = self.hooks, self.stack, self._taken
        step, reject, is_solution = self._tests_for_root(root)
        candidates, undo, found, expand = (
            hooks.problem.candidates,
            hooks.undo,
            self.found,
            self.expand,
        )
        extends, noted = hooks.extend_solutions, list[tuple[Level, Choice]]()
        fuel = granted = 1
        looked, quick, deepest = perf_counter(), 0, 0

        def below(state: State, choices: Any, untried: Iterator[Choice], depth: int) -> None:
            nonlocal fuel
            try:
                for choice in untried:
                    child = step(state, choice) if step else state + (choice,)  # noqa: RUF005
                    if child is None:
                        raise hooks.no_child()
                    if reject and reject(child):
                        more: Any = ()
                    elif is_solution(child) and not is_extended(child, depth):
                        more = ()
                    elif (
                        type(more := expand(child, depth) if expand else candidates(child)) is list
                    ):
                        more = [*more]
                    elif type(more) is not tuple:
                        more = hooks.listed(more)
                    fuel -= 1
                    if not fuel and must_pause(depth):
                        raise _Pause(child, more)
                    if more:
                        below(child, more, iter(more), depth + 1)
                    if undo:
                        undo(state, choice)
            except _Pause:
                noted.append(((state, choices, untried), choice))
                raise

        def is_extended(solution: State, depth: int) -> bool:
            if not found:
                self.result += 1
            elif found(solution, depth):
                raise _Pause(solution, None)
            return extends

        def must_pause(depth: int) -> bool:
            nonlocal fuel, granted, looked, quick
            before, looked = looked, perf_counter()
            self.nodes += granted
            quick = quick + granted if looked - before < SLOW else 0
            room = min(quick >> 10, MOST_FUEL, hooks.max_depth - depth)
            fuel = granted = 1 if room < 1 or self.is_stepwise else room
            return looked >= deadline or depth >= deepest or self.is_stepwise

        floor = self._replay() if self.task.nexts else 0
        is_first_step = not floor
        while True:
            if stack:
                step = None if hooks.is_path_form else hooks.problem.step
                reject, is_solution = self.reject, self.is_solution
                if is_first_step:
                    step, is_first_step = step and hooks.first_step, False
                else:
                    deepest = min(self.depth + MOST_CALLS, hooks.max_depth)
                if self.depth > hooks.max_depth and length_hint(stack[-1][2]):
                    raise DepthError.at(hooks.max_depth)
            try:
                state, choices, untried = stack[-1] if stack else (None, (), iter([None]))
                below(state, choices, untried, self.depth)
            except _Pause as pause:
                state, choices = pause.args
            else:  # this level is done
                if len(stack) <= max(floor, 1):
                    self.nodes += granted - fuel
                    return
                stack.pop()
                if undo:
                    undo(stack[-1][0], taken[-1])
                taken.pop()
                continue
            if stack:
                stack[-1:] = [level for level, _ in reversed(noted)]
                taken += [choice for _, choice in reversed(noted)]
            noted.clear()
            if choices is None:
                self.nodes, fuel, granted = self.nodes + granted - fuel + 1, 1, 1
                if self.keep(state):
                    self.is_at_solution = True
                    deadline = yield
                    looked, self.is_at_solution = perf_counter(), False
                choices = ()
                if extends:
                    choices = hooks.listed(
                        expand(state, self.depth) if expand else candidates(state)
                    )
            if choices:
                stack.append((state, choices, iter(choices)))
            elif not stack:
                return
            else:
                if undo:
                    undo(stack[-1][0], taken[-1])
                taken.pop()
            if perf_counter() >= deadline:
                deadline = yield
                looked, fuel, granted = perf_counter(), 1, 1

    def _tests_for_root(self, root: State) -> tuple[Any, Any, Any]:
        """`step`, `reject` and `is_solution`. What the two tests return is looked at just once."""
        hooks = self.hooks
        return (
            lambda *_: hooks.root() if root is None else root,
            self.reject and partial(hooks.verdict, "reject", self.reject),
            partial(hooks.verdict, "is_solution", self.is_solution),
        )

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
        if len(self._taken) == len(self.stack):
            return tuple(self._taken)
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
        for (state, _, _), choice in reversed(list(zip(self.stack, self._taken, strict=False))):
            if self.hooks.undo:
                self.hooks.undo(state, choice)
        self.stack.clear()
