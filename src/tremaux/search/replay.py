"""Rebuild states by making their choices again, and check that this gives what the walk had.

Every task, checkpoint and compiled result rests on a replay. It calls the hooks that the recursion
called on the way down, and none of those that it called in the subtrees that it has left. So it is
faithful just if those subtrees left no trace.
"""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tremaux.problem import Choice, Path, Solution, State
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.support.inspection import are_alike, copied


@dataclass(slots=True)
class Frame:
    """A state on the way down, with `choices[next:end]` still to be tried."""

    state: State
    choices: Sequence[Choice]
    next: int
    end: int

    @property
    def choice(self) -> Choice:
        """The one that was made last."""
        return self.choices[self.next - 1]


def origin(hooks: Hooks, task: Subtrees) -> State:
    """The state at the top of a task, as `candidates` is about to see it."""
    if task.origin is None:
        return _judged(hooks, hooks.root())
    return copied(task.origin) if hooks.undo else task.origin


def _judged(hooks: Hooks, state: State) -> State:
    """A test may also work on its state, as forward checking does."""
    if not hooks.only_step_writes:
        if hooks.reject:
            hooks.reject(state)
        hooks.is_solution(state)
    return state


def _child(hooks: Hooks, state: State, choice: Choice) -> State:
    return _judged(hooks, hooks.step(state, choice))


def frames(hooks: Hooks, task: Subtrees) -> Iterator[Frame]:
    """Each level of `task`. A state that is changed in place holds until the next level."""
    frame = None
    for first, end in zip(task.nexts, task.ends, strict=True):
        state = _child(hooks, frame.state, frame.choice) if frame else origin(hooks, task)
        frame = Frame(state, hooks.candidates(state), first, end)
        if end > len(frame.choices):
            raise hooks.unrepeatable()
        yield frame


def undone_frames(hooks: Hooks, task: Subtrees) -> Iterator[Frame]:
    """As `frames`, and then back up. Raises `Breach` unless each `undo` restores its level."""
    if hooks.is_trusted or not hooks.undo:
        yield from frames(hooks, task)
        return
    levels: list[tuple[Frame, State]] = []
    for frame in frames(hooks, task):
        may_be_cut = len(levels) < hooks.roots.deepest_cut
        levels.append((frame, copied(frame.state, twins={}) if may_be_cut else None))
        yield frame
    for frame, before in reversed(levels[:-1]):
        hooks.undo(frame.state, frame.choice)
        if before is not None and not are_alike(frame.state, before, loosely=hooks.is_claimed):
            raise hooks.left_a_trace(_contrast(frame.state, before))


def check(hooks: Hooks, task: Subtrees, walked: Sequence[Frame]) -> None:
    """Raise `Breach` unless replaying `task` gives the frames that a walk has."""
    replayed: list[Frame] = []
    for ours, frame in zip(walked, undone_frames(hooks, task), strict=True):
        replayed.append(frame)
        if ours is walked[-1]:
            states = [f.state for f in walked], [f.state for f in replayed]
            if not are_alike(*states, loosely=hooks.is_claimed):
                raise hooks.left_a_trace(_contrast(ours.state, frame.state))
        walked_choices = tuple(ours.choices) if type(ours.choices) is list else ours.choices
        if not are_alike(walked_choices, frame.choices[: ours.end]):
            raise hooks.unrepeatable()


def _contrast(found: State, expected: State) -> str:
    return f": it is {reprlib.repr(found)} where a replay has {reprlib.repr(expected)}"


def _along(hooks: Hooks, trail: Sequence[int]) -> Iterator[tuple[State, Choice]]:
    """Each state on the way of some candidate indices, with the choice that is made there."""
    state = origin(hooks, Subtrees())
    for index in trail:
        choices = hooks.candidates(state)
        if index >= len(choices):
            raise hooks.unrepeatable()
        yield state, choices[index]
        state = _child(hooks, state, choices[index])
    yield state, None


def state_at(hooks: Hooks, trail: Sequence[int]) -> State:
    for state, _ in _along(hooks, trail):  # noqa: B007 (the last is wanted)
        pass
    return state


def cost_at(hooks: Hooks, trail: Sequence[int]) -> Any:
    return hooks.measure("cost", state_at(hooks, trail))


def bounds_to(hooks: Hooks, trail: Sequence[int]) -> tuple[dict[int, Any], Path]:
    """The `bound` at each depth on the way to a solution, and its path; or nothing without one."""
    way = zip(trail, _along(hooks, trail), strict=False) if "bound" in hooks.defined else ()
    steps = [(hooks.measure("bound", state), choice) for _, (state, choice) in way]
    return dict(enumerate(bound for bound, _ in steps)), tuple(choice for _, choice in steps)


def check_bounds(hooks: Hooks, trail: Sequence[int], cost: Any) -> None:
    """Check the cost of the solution at `trail` against each `bound` on the way to it."""
    hooks.check_bounds(*bounds_to(hooks, trail), cost)


def state_after(hooks: Hooks, path: Path) -> State:
    if hooks.only_step_writes and hooks.is_path_form:
        return hooks.root() + path
    state = origin(hooks, Subtrees())
    for choice in path:
        if not hooks.only_step_writes:
            hooks.candidates(state)
        state = _child(hooks, state, choice)
    return state


def solution_at(hooks: Hooks, trail: Sequence[int]) -> Solution:
    *way, (state, _) = _along(hooks, trail)
    return Solution.at(hooks.problem, tuple(choice for _, choice in way), state)


def paths(hooks: Hooks, trails: Iterable[Sequence[int]]) -> list[Path]:
    """The choices that each trail of candidate indices stands for.

    Neighbouring trails share their work, so this costs no more than walking to them.
    """
    found: list[Path] = []
    path: list[Choice] = []
    states = [origin(hooks, Subtrees())]
    options: list[Sequence[Choice]] = []
    previous: Sequence[int] = ()
    for trail in trails:
        shared = 0
        while shared < min(len(trail), len(previous)) and trail[shared] == previous[shared]:
            shared += 1
        while len(states) > shared + 1:
            states.pop()
            if hooks.undo:
                hooks.undo(states[-1], path[len(states) - 1])
        del path[shared:], options[shared + 1 :]
        for depth in range(shared, len(trail)):
            if depth == len(states):
                states.append(_child(hooks, states[-1], path[-1]))
            if depth == len(options):
                options.append(hooks.candidates(states[-1]))
            path.append(options[depth][trail[depth]])
        found.append(tuple(path))
        previous = trail
    return found


def trail_of(hooks: Hooks, path: Path) -> list[int]:
    """The inverse of `paths`."""
    state, trail = origin(hooks, Subtrees()), []
    for choice in path:
        choices = hooks.candidates(state)
        same = [i for i, other in enumerate(choices) if other is choice]
        same = same or [i for i, other in enumerate(choices) if are_alike(other, choice, True)]
        trail.append(same[0] if same else choices.index(choice))
        state = _child(hooks, state, choice)
    return trail
