"""Dynamic programs for `cheapest`, each with the same model in didppy's language."""

import random

from examples.knapsack import Knapsack
from examples.windows import TimeWindows
from tremaux import Problem, bits


def correlated_knapsack(count, seed):
    chance = random.Random(seed)
    weights = [chance.randint(1, 1000) for _ in range(count)]
    return Knapsack([(weight + 100, weight) for weight in weights], sum(weights) // 2)


class Bins(Problem):
    """Fill one bin at a time. A new one is opened only when nothing fits, with the largest item."""

    def __init__(self, count, seed):
        chance = random.Random(seed)
        self.sizes, self.room = sorted(chance.randint(23, 45) for _ in range(count))[::-1], 100

    def start(self):
        """A mask of the items that are left, the room in the open bin, and their total size."""
        return (1 << len(self.sizes)) - 1, 0, sum(self.sizes)

    def candidates(self, state):
        left, room, _ = state
        fitting = [item for item in bits(left) if self.sizes[item] <= room]
        return fitting if fitting else [(left & -left).bit_length() - 1]

    def step(self, state, item):
        left, room, total = state
        size = self.sizes[item]
        return left ^ 1 << item, (room if size <= room else self.room) - size, total - size

    def is_solution(self, state):
        return not state[0]

    def step_cost(self, state, item):
        return int(self.sizes[item] > state[1])

    def heuristic(self, state):
        return max(-((state[1] - state[2]) // self.room), 0)

    def merge_key(self, state):
        return state[0]

    def resources(self, state):
        return (-state[1],)


class Tardiness(Problem):
    """Order jobs on one machine, for the least total weighted lateness."""

    def __init__(self, count, seed):
        chance = random.Random(seed)
        self.lengths = [chance.randint(1, 100) for _ in range(count)]
        self.weights = [chance.randint(1, 10) for _ in range(count)]
        total = sum(self.lengths)
        self.due = [chance.randint(total // 10, total // 2) for _ in range(count)]

    def start(self):
        return (1 << len(self.lengths)) - 1, 0

    def candidates(self, state):
        return bits(state[0])

    def step(self, state, job):
        return state[0] ^ 1 << job, state[1] + self.lengths[job]

    def is_solution(self, state):
        return not state[0]

    def step_cost(self, state, job):
        return self.weights[job] * max(state[1] + self.lengths[job] - self.due[job], 0)


def twin(problem):
    """The problem as didppy's model."""
    import didppy

    model = didppy.Model()
    _BUILDERS[type(problem)](problem, model, didppy)
    return model


def _add(model, dp, cost, effects, preconditions):
    total = cost + dp.IntExpr.state_cost()
    model.add_transition(
        dp.Transition("", cost=total, effects=effects, preconditions=preconditions)
    )


def _windows(problem, model, dp):
    towns = range(1, len(problem.miles))
    kind = model.add_object_type(number=len(problem.miles))
    left = model.add_set_var(object_type=kind, target=list(towns))
    here = model.add_element_var(object_type=kind, target=0)
    clock = model.add_int_resource_var(target=0, less_is_better=True)
    miles, nearest = model.add_int_table(problem.miles), model.add_int_table(problem.nearest)
    for town in towns:
        arrival = clock + miles[here, town]
        later = dp.max(arrival, problem.opens[town])
        effects = [(left, left.remove(town)), (here, town), (clock, later)]
        _add(model, dp, miles[here, town], effects, [left.contains(town)])
        model.add_state_constr(~left.contains(town) | (arrival <= problem.closes[town]))
    model.add_base_case([left.is_empty()], cost=miles[here, 0])
    model.add_dual_bound(nearest[left] + nearest[0])


def _knapsack(problem, model, dp):
    count = len(problem.items)
    index = model.add_element_var(object_type=model.add_object_type(number=count + 1), target=0)
    room = model.add_int_var(target=problem.capacity)
    values, weights = (model.add_int_table([*each, 1]) for each in zip(*problem.items, strict=True))
    rest = model.add_int_table([*problem.rest, 0])
    taken = [(index, index + 1), (room, room - weights[index])]
    _add(model, dp, 0 - values[index], taken, [weights[index] <= room])
    _add(model, dp, 0, [(index, index + 1)], [])
    model.add_base_case([index == count])
    model.add_dual_bound(0 - dp.min(rest[index], room * values[index] // weights[index]))


def _bins(problem, model, dp):
    items, full = range(len(problem.sizes)), problem.room
    left = model.add_set_var(object_type=model.add_object_type(len(items)), target=list(items))
    room = model.add_int_resource_var(target=0, less_is_better=False)
    sizes = model.add_int_table(problem.sizes)
    none_fits = [~left.contains(item) | (room < problem.sizes[item]) for item in items]
    for item, size in enumerate(problem.sizes):
        packed, is_left = (left, left.remove(item)), left.contains(item)
        _add(model, dp, 0, [packed, (room, room - size)], [is_left, room >= size])
        is_first = [~left.contains(larger) for larger in range(item)]
        _add(model, dp, 1, [packed, (room, full - size)], [is_left, *is_first, *none_fits])
    model.add_base_case([left.is_empty()])
    model.add_dual_bound(dp.max((sizes[left] - room + full - 1) // full, 0))


def _tardiness(problem, model, dp):
    jobs = range(len(problem.lengths))
    left = model.add_set_var(object_type=model.add_object_type(len(jobs)), target=list(jobs))
    clock = model.add_int_var(target=0)
    for job, length in enumerate(problem.lengths):
        cost = problem.weights[job] * dp.max(clock + length - problem.due[job], 0)
        effects = [(left, left.remove(job)), (clock, clock + length)]
        _add(model, dp, cost, effects, [left.contains(job)])
    model.add_base_case([left.is_empty()])
    model.add_dual_bound(0)


_BUILDERS = {TimeWindows: _windows, Knapsack: _knapsack, Bins: _bins, Tardiness: _tardiness}
