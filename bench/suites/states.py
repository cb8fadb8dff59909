"""Merged counts that outgrow a core or its memory. Each run is a process of its own."""

import functools
import json
import logging
import sys

import tremaux
from bench.harness import Row, measured_in, process, ratio, timed
from examples.frontier import CornerPaths
from examples.sliding import Sliding

SCRAMBLED = 11, 5, 3, 0, 9, 1, 2, 7, 6, 4, 10, 8


class Pinned(Sliding):
    """The first tile stays where it is, which leaves 20 million states of a 3 by 4 puzzle."""

    def reject(self, tiles):
        return tiles[0] != self.tiles[0]


def by_graphillion(n, _):
    from graphillion import GraphSet

    points = range(1, n * n + 1)
    edges = [(p, q) for p in points for q in (p + 1 if p % n else 0, p + n) if q in points]

    def count():
        GraphSet.set_universe(edges, traversal="as-is")  # row by row, its best order
        return GraphSet.paths(1, n * n).len()

    return count


def by_tremaux(n, options):
    tremaux.explain(CornerPaths(n), merge=True)
    return lambda: tremaux.count(CornerPaths(n), merge=True, **options)


def measure(side, n, options):
    """The answer, the seconds, the bytes added to the process, and the last `Progress`."""
    reports = []
    options = {**json.loads(options), "progress": reports.append}
    count = (by_tremaux if side == "ours" else by_graphillion)(int(n), options)
    seconds, answer, added = measured_in(count)
    held = max((report.memory or 0 for report in reports), default=0)
    print(json.dumps([answer, seconds, added, held, reports and reports[-1].states]))


def measured(side, n, **options):
    command = "env", "OMP_NUM_THREADS=1", sys.executable, "-m", __name__
    return json.loads(process(*command, side, n, json.dumps(options))[1])


def on_two_dask_workers(n):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        tremaux.count(CornerPaths(12), merge=True, client=client)  # so that each has compiled it
        return timed(lambda: tremaux.count(CornerPaths(n), merge=True, client=client))


def run():
    theirs, ours = measured("theirs", 13), measured("ours", 13, workers=1)
    assert theirs[0] == ours[0]
    yield ratio("corner-to-corner paths, 13 by 13", theirs[1], ours[1], 2, "Graphillion")
    detail = f"{ours[2] / 2**20:.0f} MB; Graphillion {theirs[2] / 2**20:.0f} MB"
    yield Row("its memory", 100 * ours[2] / theirs[2], "%", 20, at_most=True, detail=detail)

    small, one = measured("ours", 12, workers=1), measured("ours", 14, workers=1)
    growth = one[1] / small[1] * 10 * small[4] / one[4]
    detail = f"{one[4]:,} states in {one[1]:.3g} s; {small[4]:,} in {small[1]:.3g} s"
    yield Row("the time for ten times the states", growth, "x", 13, at_most=True, detail=detail)

    two = measured("ours", 14, workers=2)
    seconds, answer = on_two_dask_workers(14)
    limit = one[3] // 10
    tight = measured("ours", 14, workers=1, max_memory=limit)
    assert one[0] == two[0] == answer == tight[0]
    yield ratio("14 by 14: two workers", one[1], two[1], 1.6, "one")
    for question, puzzle in ((tremaux.layers, Pinned), (tremaux.shortest, Sliding)):
        ask = functools.partial(question, puzzle(SCRAMBLED, 4))
        tremaux.explain(puzzle(SCRAMBLED, 4), question.__name__)
        alone, both = (timed(functools.partial(ask, workers=workers)) for workers in (1, 2))
        assert alone[1] == both[1]
        yield ratio(f"`{question.__name__}`, 3 by 4: two workers", alone[0], both[0], 1.6, "one")
    detail = f"{seconds:.3g} s; threads {two[1]:.3g} s"
    yield Row(
        "two Dask workers against two threads", 100 * two[1] / seconds, "%", 70, detail=detail
    )
    yield ratio("with a tenth of the memory", one[1], tight[1], 1 / 3, "in memory")
    detail = f"{tight[2] / 2**20:.1f} MB of {limit / 2**20:.1f}"
    yield Row("its memory, of that limit", 100 * tight[2] / limit, "%", 100, True, detail)


if __name__ == "__main__":
    measure(*sys.argv[1:])
