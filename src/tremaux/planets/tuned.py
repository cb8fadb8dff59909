"""The same physics as `plain`, in float64 on SIMD lanes and threads."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from typing import TypeVar

import numpy as np

from tremaux.planets import kernels
from tremaux.planets.bodies import Body, Vector, breakdown
from tremaux.planets.kernels import Floats
from tremaux.planets.plain import METHODS, Rules

Result = TypeVar("Result")

FEWEST_PAIRS, MOST_PAIRS, USUAL_SHARES = 200_000, 50_000_000, 64
"""The pairs are cut into shares, one for a thread at a time.

A share must be large enough to repay waking the thread, and so small that Ctrl-C need not wait
long.
"""


class Tuned:
    """The shares depend on n alone, so any number of workers gives the same bits.

    `check` is called between shares, and may raise to stop the run.
    """

    def __init__(
        self,
        bodies: list[Body],
        rules: Rules,
        pool: Executor,
        workers: int,
        check: Callable[[], None],
    ) -> None:
        self.rules, self.steps = rules, 0
        self._pool, self._workers, self._check = pool, workers, check
        masses, positions, velocities, self._names = zip(*bodies, strict=True)
        self._mass = np.array(masses, float)
        self._at, self._velocity = _by_axis(positions), _by_axis(velocities)
        self._soft = rules.softening * rules.softening
        early = METHODS[rules.method]
        self._times = early * rules.dt, rules.gravity * rules.dt, (1 - early) * rules.dt
        self._shares = _shares(len(bodies))

    def advance(self, steps: int) -> None:
        if len(self._shares) > 1:
            done = 0
            while done < steps and self._step():
                done += 1
        else:
            arrays = self._at, self._velocity, self._mass
            done = kernels.advance(*arrays, self._soft, self._times, steps)
        self.steps += done
        if done < steps:
            raise breakdown(self.bodies(), self.steps + 1)

    @np.errstate(over="ignore", invalid="ignore")
    def _step(self) -> bool:
        """One step of `kernels.advance`, with the pairs shared out."""
        self._at += self._times[0] * self._velocity
        pulls = np.zeros_like(self._at)
        for share in self._each_share(self._pulls):
            pulls[:, : share.shape[1]] += share
        if not math.isfinite(pulls.sum()):
            return False
        self._velocity += self._times[1] * pulls
        self._at += self._times[2] * self._velocity
        return True

    def _pulls(self, rows: tuple[int, int]) -> Floats:
        pulls = np.zeros((3, rows[1]))
        kernels.pull(self._at, self._mass, self._soft, *rows, pulls)
        return pulls

    def potential(self) -> float:
        def binding(rows: tuple[int, int]) -> float:
            return kernels.binding(self._at, self._mass, self._soft, *rows)

        return -self.rules.gravity * sum(self._each_share(binding))

    def _each_share(self, work: Callable[[tuple[int, int]], Result]) -> Iterator[Result]:
        apply = self._pool.map if min(self._workers, len(self._shares)) > 1 else map
        for result in apply(work, self._shares):
            self._check()
            yield result

    def positions(self, first: int) -> list[Vector]:
        return [(x, y, z) for x, y, z in self._at[:, :first].T.tolist()]

    def bodies(self) -> list[Body]:
        at, velocity = (zip(*rows.tolist(), strict=True) for rows in (self._at, self._velocity))
        return list(map(Body, self._mass.tolist(), at, velocity, self._names))


def _by_axis(vectors: Iterable[Vector]) -> Floats:
    return np.fromiter(itertools.chain.from_iterable(vectors), float).reshape(-1, 3).T.copy()


def _shares(n: int) -> list[tuple[int, int]]:
    """Ranges of bodies with equally many pairs: body i has i of them."""
    pairs = n * (n - 1) // 2
    count = max(min(pairs // FEWEST_PAIRS, USUAL_SHARES), pairs // MOST_PAIRS, 1)
    count = 1 << (count.bit_length() - 1)  # so that the usual numbers of cores divide it
    return list(itertools.pairwise(round(n * math.sqrt(k / count)) for k in range(count + 1)))
