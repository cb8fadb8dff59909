"""N bodies under Newton's gravity: a plain version to read, and a tuned one that agrees with it.

Read `plain.py` first, and then `simulation.py`, which runs either version.
"""

from tremaux.planets.bodies import Body, random_system, solar_system
from tremaux.planets.files import as_csv, read_bodies
from tremaux.planets.pictures import picture
from tremaux.planets.simulation import Run, simulate
from tremaux.support import painters

painters.register(Run, "tremaux.planets.pictures:picture")

__all__ = [
    "Body",
    "Run",
    "as_csv",
    "picture",
    "random_system",
    "read_bodies",
    "simulate",
    "solar_system",
]
