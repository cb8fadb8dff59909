"""Run a system for some steps, and account for its energy."""

import math
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Protocol

from tremaux.errors import InputError
from tremaux.planets.bodies import Body, Vector, breakdown, checked
from tremaux.planets.plain import METHODS, Plain, Rules
from tremaux.running.settings import Settings
from tremaux.support.deadline import Deadline
from tremaux.support.painters import paint

ENGINES = ("auto", "plain", "tuned")
PLAIN_PAIRS = 400_000
"""So many pairs take the plain version about as long as it takes to load Numba."""
TRACKED_BODIES, TRACKED_POINTS = 12, 400


class _Engine(Protocol):
    steps: int

    def advance(self, steps: int) -> None: ...
    def potential(self) -> float: ...
    def positions(self, first: int) -> list[Vector]: ...
    def bodies(self) -> list[Body]: ...


@dataclass(frozen=True)
class Run:
    bodies: list[Body] = field(repr=False)
    """As they are at the end."""
    steps: int
    energy_before: float
    energy_after: float
    engine: str
    tracks: list[list[Vector]] = field(repr=False)
    """The paths of the first few bodies."""

    @property
    def drift(self) -> float:
        """The change of energy, as a part of the energy before unless that is 0."""
        return (self.energy_after - self.energy_before) / (abs(self.energy_before) or 1)

    def _repr_svg_(self) -> str:
        return paint(self)


def simulate(
    bodies: Iterable[Body],
    steps: int = 100,
    dt: float = 0.01,
    *,
    method: str = "leapfrog",
    gravity: float = 1.0,
    softening: float = 0.0,
    engine: str = "auto",
    workers: int | None = None,
    timeout: float | None = None,
) -> Run:
    """Move n bodies under Newton's gravity, in O(steps n^2) time and O(n) memory.

    Two bodies at one point, without softening, are an `InputError`.

    >>> from tremaux.planets import solar_system
    >>> run = simulate(solar_system(), steps=1000, method="euler")
    >>> round(run.energy_before, 9), round(run.energy_after, 9)
    (-0.169075164, -0.169087605)
    """
    listed, rules = checked(bodies), _rules(dt, method, gravity, softening)
    if not (hasattr(steps, "__index__") and steps >= 0):
        raise InputError(f"steps must be a whole number, 0 or more, not {steps!r}")
    count, check = Settings(workers).worker_count, Deadline(timeout).check
    work = len(listed) * (len(listed) + 3) // 2  # a body's drifts cost about two pairs
    engine = _chosen(engine, work * (steps + 2))
    pool = ThreadPoolExecutor(count)
    try:
        if engine == "plain":
            system: _Engine = Plain(listed, rules, check)
        else:
            from tremaux.planets.tuned import Tuned

            system = Tuned(listed, rules, pool, count, check)
        before = _energy(system, listed)
        tracks = _tracks(system, steps, max(1, 10**7 // work), check)
        final = system.bodies()
        return Run(final, steps, before, _energy(system, final), engine, tracks)
    finally:
        pool.shutdown(cancel_futures=True)


def _rules(dt: float, method: str, gravity: float, softening: float) -> Rules:
    if method not in METHODS:
        raise InputError(f"method must be {' or '.join(METHODS)}, not {method!r}")
    for name, value in (("dt", dt), ("gravity", gravity), ("softening", softening)):
        if not (hasattr(value, "__float__") and math.isfinite(value)):
            raise InputError(f"{name} must be a finite number, not {value!r}")
        if value < 0 and name != "dt":
            raise InputError(f"{name} must not be negative")
    return Rules(float(dt), method, float(gravity), float(softening))


def _chosen(engine: str, pairs: int) -> str:
    if engine not in ENGINES:
        raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    if engine != "auto":
        return engine
    is_loaded = "tremaux.planets.kernels" in sys.modules
    return "tuned" if is_loaded or pairs > PLAIN_PAIRS else "plain"


def _tracks(
    system: _Engine, steps: int, longest: int, check: Callable[[], None]
) -> list[list[Vector]]:
    """Advance by `steps`, at most `longest` at a time."""
    frames = [system.positions(TRACKED_BODIES)]
    stride = max(1, -(-steps // TRACKED_POINTS))
    while system.steps < steps:
        frame_end = min(steps, system.steps + stride)
        while system.steps < frame_end:
            check()
            system.advance(min(longest, frame_end - system.steps))
        frames.append(system.positions(TRACKED_BODIES))
    return [list(track) for track in zip(*frames, strict=True)]


def _energy(system: _Engine, bodies: list[Body]) -> float:
    kinetic = sum(mass * (u * u + v * v + w * w) for mass, _, (u, v, w), _ in bodies) / 2
    energy = kinetic + system.potential()
    if not (
        math.isfinite(energy) and math.isfinite(sum(x + y + z for _, (x, y, z), _, _ in bodies))
    ):
        raise breakdown(bodies, system.steps)
    return energy
