"""What checkpoints, processes and clusters cost."""

import itertools
import logging
import tempfile
import time
from pathlib import Path
from unittest import mock

from distributed import Client, LocalCluster

import tremaux
from bench import problems, simulation
from bench.harness import Row, ratio, timed
from tremaux.questions import run_job
from tremaux.running.job import Job, Slice
from tremaux.support.store import Store


class Uncompiled(problems.Queens):
    def is_solution(self, state):
        return repr(state[0]) == repr(self.full)


class Empty(Job):
    """Tasks that take no time, which leaves the cost of handling them."""

    def tasks(self):
        return list(range(1500))

    def run(self, task, budget):
        return Slice(1, [])

    def empty(self):
        return 0

    def combine(self, earlier, later):
        return earlier + later


def run():
    problem = problems.Queens(18)
    tremaux.explain(problem)
    threads, count = timed(lambda: tremaux.count(problem, workers=2))
    saves, save = [], Store.save

    def noted(*args):
        save(*args)
        saves.append(time.monotonic())

    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Store, "save", noted):
        saved, same = timed(lambda: tremaux.count(problem, workers=2, checkpoint=Path(folder, "c")))
    assert same == count
    detail = f"{saved:.1f} s; without {threads:.1f} s"
    yield Row(
        "18 queens with a checkpoint: slower by", 100 * (saved / threads - 1), "%", 2, True, detail
    )
    gap = max(b - a for a, b in itertools.pairwise(saves))
    yield Row("the longest time between saves", gap, "s", 5, at_most=True)

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        tremaux.count(problems.Queens(15), client=client)
        remote, same = timed(lambda: tremaux.count(problem, client=client))
        began = time.process_time()
        tasks = run_job(Empty(), client=client)
        cost = (time.process_time() - began) / tasks
    assert same == count
    detail = f"{remote:.1f} s; threads {threads:.1f} s"
    yield Row(
        "two Dask workers against two threads", 100 * threads / remote, "%", 90, detail=detail
    )
    yield Row(
        "a task costs the client and scheduler", 1000 * cost, "ms", detail="CPU time, together"
    )
    busy = simulation.busy_share(10_000, hours=4, task_cost=cost)
    yield Row(
        "10,000 cores kept busy for 4 hours", 100 * busy, "%", 90, detail="simulated, at that cost"
    )

    one, two = (timed(lambda w=w: tremaux.count(Uncompiled(13), workers=w))[0] for w in (1, 2))
    yield ratio("two workers: a problem that does not compile", one, two, 1.7, "one")
