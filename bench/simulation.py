"""A large cluster on a simulated clock, scheduled by the real agenda and the real slice lengths."""

import heapq
import itertools
import random

from tremaux.running.agenda import Agenda, Entry
from tremaux.running.cluster import SLICES_PER_CORE, longest_slice
from tremaux.running.job import Job, Slice
from tremaux.running.scheduler import slice_seconds


class Lopsided(Job):
    """A task is its seconds of work. A cut falls anywhere, most often near one end."""

    def __init__(self, seconds):
        self.seconds, self.chance = seconds, random.Random(0)

    def tasks(self):
        return [self.seconds]

    def run(self, task, budget):
        return Slice(min(task, budget), [task - budget] if task > budget else [])

    def split(self, task):
        share = self.chance.random() ** 2
        return [task * share, task * (1 - share)] if task > 1e-3 else [task]

    def empty(self):
        return 0.0

    def combine(self, earlier, later):
        return earlier + later


def busy_share(cores, hours, task_cost):
    """How busy the cores are when one coordinator spends `task_cost` seconds on each slice."""
    job, capacity = Lopsided(cores * hours * 3600), SLICES_PER_CORE * cores
    agenda = Agenda.of(job, [Entry(task) for task in job.tasks()])
    free_at, running, order, now = [0.0] * cores, [], itertools.count(), 0.0
    while agenda:
        idle = capacity - len(running)
        entries = agenda.take(idle, capacity)
        budget = slice_seconds(now, longest_slice(cores), len(entries) < idle)
        for entry in entries:
            now += task_cost
            outcome = job.run(entry.task, budget)
            end = max(now, free_at[0]) + outcome.result
            heapq.heapreplace(free_at, end)
            heapq.heappush(running, (end, next(order), entry, outcome))
        now = max(now, running[0][0])
        while running and running[0][0] <= now:
            agenda.record(*heapq.heappop(running)[2:])
        for _ in agenda.commit():
            pass
    return hours * 3600 / now
