"""Newton's gravity in plain Python: the version to read. `tuned` must agree with it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tremaux.planets.bodies import Body, Vector, breakdown

METHODS = {"leapfrog": 0.5, "euler": 0.0}
"""The share of a step for which positions move (drift) before velocities change (kick).

This "euler" is the symplectic kind, whose energy does not run away.
"""


@dataclass(frozen=True)
class Rules:
    dt: float
    method: str = "leapfrog"
    gravity: float = 1.0
    softening: float = 0.0
    """Bodies attract as if they were this far apart in a fourth dimension as well."""


class Plain:
    """`check` is called often, and may raise to stop the run."""

    def __init__(self, bodies: list[Body], rules: Rules, check: Callable[[], None]) -> None:
        self.rules, self.steps = rules, 0
        self._given, self._check = bodies, check
        self._masses = [body.mass for body in bodies]
        self._positions = [list(body.position) for body in bodies]
        self._velocities = [list(body.velocity) for body in bodies]

    def advance(self, steps: int) -> None:
        """Drift, kick, drift: O(n) + O(n^2) + O(n) a step."""
        dt, early = self.rules.dt, METHODS[self.rules.method]
        for _ in range(steps):
            self.steps += 1
            _add(self._positions, self._velocities, early * dt)
            _add(self._velocities, self._accelerations(), dt)
            _add(self._positions, self._velocities, (1 - early) * dt)

    def _accelerations(self) -> list[list[float]]:
        """n(n - 1)/2 pairs, each O(1). A pair pulls both ways, so it is visited once."""
        masses, positions = self._masses, self._positions
        accelerations = [[0.0, 0.0, 0.0] for _ in masses]
        for i, j, distance in self._pairs():
            pull = self.rules.gravity / distance / distance / distance
            for axis in range(3):
                towards_j = pull * (positions[j][axis] - positions[i][axis])
                accelerations[i][axis] += masses[j] * towards_j
                accelerations[j][axis] -= masses[i] * towards_j
        return accelerations

    def potential(self) -> float:
        masses = self._masses
        return -self.rules.gravity * sum(masses[i] * masses[j] / r for i, j, r in self._pairs())

    def _pairs(self) -> Iterator[tuple[int, int, float]]:
        """Each two bodies, and their distance."""
        for i, here in enumerate(self._positions):
            self._check()
            for j in range(i):
                distance = math.hypot(math.dist(here, self._positions[j]), self.rules.softening)
                if distance == 0:
                    raise breakdown(self.bodies(), self.steps)
                yield i, j, distance

    def positions(self, first: int) -> list[Vector]:
        return [(x, y, z) for x, y, z in self._positions[:first]]

    def bodies(self) -> list[Body]:
        now = zip(self._given, self._positions, self._velocities, strict=True)
        return [Body(b.mass, (x, y, z), (u, v, w), b.name) for b, (x, y, z), (u, v, w) in now]


def _add(values: list[list[float]], rates: list[list[float]], time: float) -> None:
    for value, rate in zip(values, rates, strict=True):
        for axis in range(3):
            value[axis] += time * rate[axis]
