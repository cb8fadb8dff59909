"""The searches of the sample checkpoints. Editing these hooks would make the samples foreign."""

import dataclasses
import enum
from typing import NamedTuple

import tremaux


class Sums(tremaux.Problem):
    def __init__(self, n):
        self.n = n

    def start(self):
        return self.n, (0, False)

    def candidates(self, state):
        return range(1, min(state[0], 3) + 1)

    def step(self, state, part):
        left, (score, is_odd) = state
        return left - part, (score + (part if is_odd else -part), not is_odd)

    def is_solution(self, state):
        return state[0] == 0

    def cost(self, state):
        return abs(state[1][0] - 5)


class Turn(enum.Enum):
    LEFT, RIGHT = -1, 1


class At(NamedTuple):
    steps: int
    heading: int = 0


@dataclasses.dataclass(frozen=True)
class Limit:
    most: int = 3


@dataclasses.dataclass
class Records(tremaux.Problem):
    """What Python adds to these classes differs from one release to the next."""

    n: int
    limit: Limit = dataclasses.field(default_factory=Limit)

    def start(self):
        return At(0)

    def candidates(self, at):
        return [turn for turn in Turn if abs(at.heading + turn.value) <= self.limit.most]

    def step(self, at, turn):
        return at._replace(steps=at.steps + 1, heading=at.heading + turn.value)

    def is_solution(self, at):
        return f"{at.steps:{2}}" == f"{self.n:2}"


SEARCHES = {
    question.__name__: (question, Sums(16))
    for question in (tremaux.count, tremaux.tally, tremaux.profile, tremaux.best)
}
SEARCHES["records"] = tremaux.count, Records(14)
