"""The loops of the tuned version. An array has a row for each axis, so that lanes load at once."""

import math

import numpy as np
from numpy.typing import NDArray

from tremaux.kernels.numeric import jit

Floats = NDArray[np.float64]

# The compiler may reorder sums, so that they run on SIMD lanes. It must keep infinity and NaN,
# which are how a collision shows. Loops count in unsigned integers, since Numba would otherwise
# test every index for being negative.
_on_lanes = jit(fastmath={"reassoc", "contract"}, error_model="numpy", forceinline=True)


@_on_lanes
def pull(at: Floats, mass: Floats, soft: float, first: int, last: int, into: Floats) -> bool:
    """Add the pulls, both ways, between each body in range(first, last) and those before it.

    False if one is no number.
    """
    total = 0.0
    for i in range(np.uint64(first), np.uint64(last)):
        x, y, z, m = at[0, i], at[1, i], at[2, i], mass[i]
        sum_x = sum_y = sum_z = 0.0
        for j in range(i):
            dx, dy, dz = at[0, j] - x, at[1, j] - y, at[2, j] - z
            squared = dx * dx + dy * dy + dz * dz + soft
            weight = 1 / (squared * math.sqrt(squared))
            on_i, on_j = weight * mass[j], weight * m
            sum_x += on_i * dx
            sum_y += on_i * dy
            sum_z += on_i * dz
            into[0, j] -= on_j * dx
            into[1, j] -= on_j * dy
            into[2, j] -= on_j * dz
        into[0, i] += sum_x
        into[1, i] += sum_y
        into[2, i] += sum_z
        total += sum_x
    return math.isfinite(total)


@_on_lanes
def binding(at: Floats, mass: Floats, soft: float, first: int, last: int) -> float:
    """The sum of mass x mass / distance over the pairs that `pull` visits."""
    x, y, z, total = at[0], at[1], at[2], 0.0
    for i in range(first, last):
        xi, yi, zi, row = x[i], y[i], z[i], 0.0
        for j in range(np.uint64(i)):
            dx, dy, dz = x[j] - xi, y[j] - yi, z[j] - zi
            row += mass[j] / math.sqrt(dx * dx + dy * dy + dz * dz + soft)
        total += mass[i] * row
    return total


@_on_lanes
def advance(
    at: Floats,
    velocity: Floats,
    mass: Floats,
    soft: float,
    times: tuple[float, float, float],
    steps: int,
) -> int:
    """Drift, kick and drift for `times`. It stops before a kick that is no number, and returns
    the steps that it has completed."""
    pulls = np.zeros_like(at)
    flat_at, flat_velocity, flat_pulls = at.reshape(-1), velocity.reshape(-1), pulls.reshape(-1)
    size = np.uint64(at.size)
    for step in range(steps):
        for k in range(size):
            flat_at[k] += times[0] * flat_velocity[k]
        if not pull(at, mass, soft, 0, len(mass), pulls):
            return step
        for k in range(size):
            flat_velocity[k] += times[1] * flat_pulls[k]
            flat_at[k] += times[2] * flat_velocity[k]
            flat_pulls[k] = 0
    return steps
