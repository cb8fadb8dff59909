"""Pairs a second, beside REBOUND's direct summation with the same leapfrog."""

import math

from bench.harness import TREMAUX, Row, process, timed
from tremaux import planets

DT = 0.01


def run():
    planets.simulate(planets.random_system(2000), 1, engine="tuned")  # load the kernels
    planets.simulate(planets.random_system(5), 1, engine="tuned")
    try:
        import rebound
    except ImportError:
        yield Row("REBOUND is not installed: skipped", 0)
    else:
        yield beside(rebound, 2000, 100, target=5)
        yield beside(rebound, 200, 5000)
        yield beside(rebound, 5, 500_000, target=2)
    bodies = planets.random_system(10_000, seed=1)
    one, every = (
        timed(lambda w=w: planets.simulate(bodies, 10, workers=w), 2)[0] for w in (1, None)
    )
    yield Row("10,000 bodies: every core against one", one / every)
    for n in (10, 2000):
        yield Row(f"`tremaux planets {n}`", process(*TREMAUX, "planets", n, repeats=2)[0], "s")


def with_rebound(rebound, bodies, steps):
    peer = rebound.Simulation()
    peer.integrator, peer.gravity, peer.dt = "leapfrog", "basic", DT
    for mass, (x, y, z), (vx, vy, vz), _ in bodies:
        peer.add(m=mass, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    return timed(lambda: (peer.energy(), peer.steps(steps), peer.energy())[-1])


def beside(rebound, n, steps, target=None):
    """Each sums the energy before and after. Only our time includes taking the bodies in."""
    bodies, ours, theirs = planets.random_system(n, seed=1), math.inf, math.inf
    for _ in range(3):
        seconds, energy = with_rebound(rebound, bodies, steps)
        theirs = min(theirs, seconds)
        seconds, result = timed(lambda: planets.simulate(bodies, steps, DT, workers=1))
        ours = min(ours, seconds)
    assert math.isclose(result.energy_after, energy, rel_tol=1e-6)
    pairs = steps * n * (n - 1) / 2 / 1e6
    detail = f"{pairs / ours:,.0f} million pairs a second; REBOUND {pairs / theirs:,.0f}"
    return Row(
        f"{n:,} bodies, one thread, against REBOUND", theirs / ours, "x", target, False, detail
    )
