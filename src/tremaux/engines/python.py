"""The Python engine. It runs any problem, and defines what the other engines must answer."""

import enum
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tremaux.engines.hooks import Hooks
from tremaux.engines.tasks import Subtrees, indices
from tremaux.errors import DepthError
from tremaux.problem import Choice, Path, State


class Verdict(enum.Enum):
    REJECTED = enum.auto()
    PARTIAL = enum.auto()
    SOLUTION = enum.auto()


@dataclass(slots=True)
class Frame:
    """A state on the way down, with `choices[next:end]` still to be tried."""

    state: State
    choices: Sequence[Choice]
    next: int
    end: int


class Walker:
    """A depth-first walk over one task, on an explicit stack.

    Iterating yields a verdict for each node. At that moment the node is the top frame, and
    `rest()` is exactly the work that is left. `prune` may veto the children of a state.
    """

    def __init__(
        self, hooks: Hooks, task: Subtrees, prune: Callable[[State], bool] | None = None
    ) -> None:
        self.hooks, self.task, self.prune = hooks, task, prune
        self.frames: list[Frame] = []

    def __iter__(self) -> Iterator[Verdict]:
        frames, step, undo = self.frames, self.hooks.step, self.hooks.undo
        deepest = self.hooks.max_depth - self.task.depth
        if not self.task.nexts:
            yield self.visit(self.hooks.origin(self.task))
        else:
            self.replay()
        while frames:
            frame = frames[-1]
            if frame.next < frame.end:
                if len(frames) > deepest:
                    raise DepthError.at(self.hooks.max_depth)
                frame.next += 1
                yield self.visit(step(frame.state, frame.choices[frame.next - 1]))
            else:
                frames.pop()
                if undo and frames:
                    parent = frames[-1]
                    undo(parent.state, parent.choices[parent.next - 1])

    def visit(self, state: State) -> Verdict:
        """Judge `state`, and push its frame."""
        hooks = self.hooks
        if hooks.reject and hooks.reject(state):
            verdict, goes_on = Verdict.REJECTED, False
        elif hooks.is_solution(state):
            verdict, goes_on = Verdict.SOLUTION, hooks.extend_solutions
        else:
            verdict, goes_on = Verdict.PARTIAL, True
        if goes_on and self.prune and self.prune(state):
            goes_on = False
        choices = hooks.candidates(state) if goes_on else ()
        self.frames.append(Frame(state, choices, 0, len(choices)))
        return verdict

    def replay(self) -> list[Frame]:
        """Rebuild the frames that the task describes."""
        return list(self.replaying())

    def replaying(self) -> Iterator[Frame]:
        state = self.hooks.origin(self.task)
        for first, end in zip(self.task.nexts, self.task.ends, strict=True):
            if self.frames:
                parent = self.frames[-1]
                state = self.hooks.step(state, parent.choices[parent.next - 1])
            self.frames.append(Frame(state, self.hooks.candidates(state), first, end))
            if end > len(self.frames[-1].choices):
                raise self.hooks.unrepeatable()
            yield self.frames[-1]

    @property
    def state(self) -> State:
        return self.frames[-1].state

    @property
    def depth(self) -> int:
        return self.task.depth + len(self.frames) - 1

    def path(self) -> Path:
        return tuple([frame.choices[frame.next - 1] for frame in self.frames[:-1]])

    def trail(self, is_pushed: bool = True) -> tuple[int, ...]:
        """The path, as indices among the candidates. `prune` sees a node before it is pushed."""
        return tuple([frame.next - 1 for frame in self.frames[: len(self.frames) - is_pushed]])

    def rest(self) -> list[Subtrees]:
        # A leaf's frame is left out, or replaying would ask for candidates that were never wanted.
        frames = self.frames if self.frames[-1].end else self.frames[:-1]
        rest = self.task.advanced(
            indices([f.next for f in frames]), indices([f.end for f in frames])
        )
        self.task = rest[0] if rest else self.task
        return rest
