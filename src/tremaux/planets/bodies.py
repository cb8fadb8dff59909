"""Bodies, and systems of them to start from."""

import itertools
import math
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tremaux.errors import InputError

MOST_BODIES = 10**6
Vector = tuple[float, float, float]


class Body(NamedTuple):
    mass: float
    position: Vector
    velocity: Vector = (0.0, 0.0, 0.0)
    name: str = ""


def checked(bodies: Iterable[Body]) -> list[Body]:
    """The bodies, with three floats in each vector. Two give a point in the plane z = 0."""
    listed = list(itertools.islice(bodies, MOST_BODIES + 1))
    _check_count(len(listed))
    return [body if _is_sound(body) else _checked(body, i) for i, body in enumerate(listed, 1)]


def _is_sound(body: Body) -> bool:
    """Whether a body needs no conversion. Converting one costs as much as 1,000 pairs do."""
    try:
        mass, (x, y, z), (u, v, w), _ = body
        total = mass + x + y + z + u + v + w
    except (TypeError, ValueError, OverflowError):
        return False
    return type(body) is Body and type(total) is float and math.isfinite(total) and mass >= 0


def _checked(body: Body, number: int) -> Body:
    try:
        mass, position, velocity, name = body if type(body) is Body else Body(*body)
        mass, position, velocity = float(mass), _vector(position), _vector(velocity)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"body {number} needs a mass, a position and a velocity") from None
    if not math.isfinite(mass + sum(position) + sum(velocity)):
        raise InputError(f"body {number} has a number that is not finite")
    if mass < 0:
        raise InputError(f"body {number} has a negative mass")
    return Body(mass, position, velocity, name)


def _vector(given: Sequence[float]) -> Vector:
    x, y, z = (*given, 0) if len(given) == 2 else given
    return float(x), float(y), float(z)


def _check_count(n: int) -> None:
    if not (hasattr(n, "__index__") and 1 <= n <= MOST_BODIES):
        raise InputError(f"there must be from 1 to {MOST_BODIES:,} bodies, not {n!r}")


def breakdown(bodies: Sequence[Body], step: int) -> InputError:
    """Why the forces between `bodies` are no numbers."""
    when = f"in step {step:,}" if step else "at the start"
    seen: dict[Vector, int] = {}
    for i, body in enumerate(bodies):
        if (first := seen.setdefault(body.position, i)) != i:
            one, other = (repr(bodies[k].name) if bodies[k].name else k + 1 for k in (first, i))
            return InputError(
                f"bodies {one} and {other} are both at {body.position} {when}, where their "
                "attraction is infinite. Move one, or give a softening length"
            )
    return InputError(
        f"the numbers overflowed {when}: bodies are too close, or the units too large or small"
    )


def random_system(n: int, seed: int | None = None) -> list[Body]:
    """A star of mass 1, and n - 1 light planets on nearly circular orbits around it, for G = 1."""
    _check_count(n)
    rng, planets = random.Random(seed), []
    for _ in range(n - 1):
        radius, angle = math.sqrt(rng.uniform(1, 25)), rng.uniform(0, math.tau)
        cos, sin, speed = math.cos(angle), math.sin(angle), rng.uniform(0.9, 1.1) / radius**0.5
        position = radius * cos, radius * sin, radius * rng.gauss(0, 0.02)
        velocity = -speed * sin, speed * cos, 0.0
        planets.append(Body(rng.uniform(0.5, 1.5) * 1e-4 / n, position, velocity))
    return _around_star(1.0, planets, "")


def solar_system() -> list[Body]:
    """The Sun and the four gas giants, from the Computer Language Benchmarks Game.

    Lengths are in astronomical units and times in years, with masses scaled so that G = 1.
    """
    sun, days = 4 * math.pi**2, 365.24
    planets = [
        Body(mass * sun, position, (vx * days, vy * days, vz * days), name)
        for mass, position, (vx, vy, vz), name in _GIANTS
    ]
    return _around_star(sun, planets, "Sun")


def _around_star(mass: float, planets: list[Body], name: str) -> list[Body]:
    """The star moves so that the whole has no momentum."""
    x, y, z = (-sum(p.mass * p.velocity[axis] for p in planets) / mass for axis in range(3))
    return [Body(mass, (0.0, 0.0, 0.0), (x, y, z), name), *planets]


_GIANTS = [
    Body(
        9.54791938424326609e-04,
        (4.84143144246472090e00, -1.16032004402742839e00, -1.03622044471123109e-01),
        (1.66007664274403694e-03, 7.69901118419740425e-03, -6.90460016972063023e-05),
        "Jupiter",
    ),
    Body(
        2.85885980666130812e-04,
        (8.34336671824457987e00, 4.12479856412430479e00, -4.03523417114321381e-01),
        (-2.76742510726862411e-03, 4.99852801234917238e-03, 2.30417297573763929e-05),
        "Saturn",
    ),
    Body(
        4.36624404335156298e-05,
        (1.28943695621391310e01, -1.51111514016986312e01, -2.23307578892655734e-01),
        (2.96460137564761618e-03, 2.37847173959480950e-03, -2.96589568540237556e-05),
        "Uranus",
    ),
    Body(
        5.15138902046611451e-05,
        (1.53796971148509165e01, -2.59193146099879641e01, 1.79258772950371181e-01),
        (2.68067772490389322e-03, 1.62824170038242295e-03, -9.51592254519715870e-05),
        "Neptune",
    ),
]
