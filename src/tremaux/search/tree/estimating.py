"""How long a search will take: the size of its tree, times the cost of a node in a short trial."""

import time
from dataclasses import dataclass

from tremaux.errors import Breach
from tremaux.search.hooks import Hooks
from tremaux.search.surroundings import Watch, surroundings
from tremaux.search.tree.folds import Count
from tremaux.search.tree.sizing import NODES, advance, tree_size
from tremaux.search.tree.walk import Walk
from tremaux.support.interval import Interval

TIMING_SECONDS = 0.2
RATE_DOUBT = 1.4  # how far the speed of a short trial may be from that of the whole search


@dataclass(frozen=True)
class Estimate:
    nodes: Interval
    solutions: Interval
    seconds: Interval
    """For `count`, on the engine and workers that would run it."""

    def __str__(self) -> str:
        return f"nodes {self.nodes}\nsolutions {self.solutions}\nseconds {self.seconds}"


def estimate(hooks: Hooks, engine: str, workers: int, seed: int | None, seconds: float) -> Estimate:
    """It walks parts of the tree many times, and so puts `self` back as it was after each."""
    watch = Watch(() if hooks.is_trusted else surroundings(hooks.problem, settles=True))
    if not hooks.is_trusted:
        Walk(hooks, Count()).settle_roots()
    try:
        return _estimate(hooks, engine, workers, seed, seconds, watch)
    except Breach:  # the count will run unbroken, on code that checks nothing
        hooks.is_trusted = True
        return _estimate(hooks, "native", 1, seed, seconds, watch)
    finally:
        watch.restore()


def _estimate(
    hooks: Hooks, engine: str, workers: int, seed: int | None, seconds: float, watch: Watch
) -> Estimate:
    size = tree_size(Walk, hooks, engine, seed, seconds, watch=watch)
    walk = Walk(hooks, Count(), engine)
    if size.steps.value > NODES["python"]:
        walk.chooser.fastest()
    is_cut = hooks.is_trusted or walk.releases_gil
    tasks, began, nodes = walk.tasks(), time.thread_time(), 0
    trial = min(TIMING_SECONDS, seconds)
    while tasks and time.thread_time() - began < trial:
        # Nodes cost more in some parts of a tree than in others, so move about in it.
        tasks += walk.split(tasks.pop(0)) if is_cut else []
        nodes += advance(walk, tasks, trial / 20)
    per_node = (time.thread_time() - began) / nodes
    is_compiled = walk.releases_gil
    walk.close()
    if is_compiled or (is_cut and size.steps.value * per_node > 1):
        per_node /= workers
    seconds_ = size.steps.scaled(per_node, RATE_DOUBT)
    return Estimate(size.nodes, size.solutions, seconds_)
