"""Every time here is read from a clock that only the code under test moves."""

import functools
import gc
import math
import random
import sys
import tracemalloc
import warnings

import pytest

from tremaux import InputError, growth
from tremaux.growth.measuring.caches import STEEP, Caches


class Machine:
    """A clock, on a machine that has hiccups and slow spells if it is busy."""

    def __init__(self, is_busy=False, seed=0):
        self.now, self.is_busy, self.rng = 0.0, is_busy, random.Random(seed)

    def __call__(self):
        return self.now

    def spend(self, seconds):
        if self.is_busy:
            seconds *= self.rng.lognormvariate(0, 0.05) * (1.7 if self.now % 0.6 > 0.4 else 1)
            seconds += 0.003 * (self.rng.random() < 0.01)
        self.now += seconds

    def taking(self, cost):
        return lambda n: self.spend(cost(n))


def class_of(timings):
    return growth.fit(timings.sizes, timings.seconds).best


COSTS = {
    "1": lambda n: 3e-5,
    "log n": lambda n: 1e-5 * math.log2(n),
    "n": lambda n: 1e-5 + 1e-7 * n,
    "n log n": lambda n: 1e-6 + 1e-7 * n * math.log2(n),
    "n^2": lambda n: 1e-3 + 1e-8 * n * n,
    "c^n": lambda n: 1e-7 * 1.618**n,
    "n!": lambda n: 1e-8 * math.factorial(n),
}


@pytest.mark.parametrize("name", COSTS)
def test_the_class_within_the_budget_on_a_busy_machine(name):
    machine = Machine(is_busy=True)
    assert class_of(growth.measure(machine.taking(COSTS[name]), budget=3, clock=machine)) == name
    assert machine.now < 3.1


def test_an_exponential_behind_a_large_overhead():
    machine = Machine()
    timings = growth.measure(machine.taking(lambda n: 0.02 + 1e-9 * 2.0**n), clock=machine)
    assert class_of(timings) == "c^n" and machine.now <= 10


def test_every_call_gets_fresh_input_made_outside_the_clock():
    machine = Machine()

    def make_input(n):
        machine.spend(1e-3)
        return {"n": n}

    def use_up(given):
        machine.spend(1e-6 * given.pop("n") ** 2)

    timings = growth.measure(use_up, make_input, [30, 10, 20], clock=machine)
    assert timings.sizes == (10, 20, 30)
    assert timings.seconds == pytest.approx([1e-4, 4e-4, 9e-4])


def test_a_memoised_function_starts_afresh():
    machine = Machine()

    @functools.cache
    def count(n):
        machine.spend(1e-4)
        return n and count(n - 1) + 1

    timings = growth.measure(count, sizes=[9, 19, 39], clock=machine)
    assert timings.seconds == pytest.approx([1e-3, 2e-3, 4e-3])


def test_a_generator_is_consumed_but_not_one_that_is_the_input():
    machine = Machine()

    def lazy(items):
        for _ in items:
            yield machine.spend(1e-4)

    timings = growth.measure(lazy, lambda n: iter(range(n)), [1, 2, 4], clock=machine)
    assert timings.seconds == pytest.approx([1e-4, 2e-4, 4e-4])


def test_a_slow_first_call_and_interleaved_sizes():
    machine, order = Machine(), []

    def compiled(n):
        machine.spend(1e-3 * n if order else 30)
        order.append(n)

    timings = growth.measure(compiled, sizes=[2, 4, 8], clock=machine)
    assert timings.seconds == pytest.approx([2e-3, 4e-3, 8e-3])
    assert timings.rounds > 5
    assert all(sorted(order[i : i + 3]) == [2, 4, 8] for i in range(1, len(order), 3))


def test_a_quick_call_is_not_blamed_for_the_caches_that_its_input_empties():
    machine, pollution = Machine(), []

    def make_input(n):
        machine.spend(5e-8 * n)
        pollution.append(n)
        return n

    def look_up(_):
        machine.spend(1e-7 * (1 + min(max(pollution[-3:]) / 500, 10)))

    assert class_of(growth.measure(look_up, make_input, budget=0.2, clock=machine)) == "1"


def test_sizes_that_cannot_be_run_are_left_out_with_a_note():
    machine = Machine()

    def recursive(n):
        machine.spend(1e-5 * n)
        if n > 990:
            raise RecursionError

    timings = growth.measure(recursive, clock=machine)
    assert class_of(timings) == "n" and "RecursionError" in timings.notes[0]
    timings = growth.measure(machine.taking(float), sizes=[1, 2, 4, 800], budget=9, clock=machine)
    assert timings.sizes == (1, 2, 4) and "budget" in timings.notes[0]


def test_peak_memory():
    timings = growth.measure(bytearray, bytes, [10**4, 10**5, 10**6], memory=True, clock=Machine())
    assert timings.peak_bytes == pytest.approx([10**4, 10**5, 10**6], rel=0.2)
    assert not tracemalloc.is_tracing()


def test_an_exception_passes_through_and_leaves_the_collector_on():
    with pytest.raises(ZeroDivisionError):
        growth.measure(lambda n: n / 0)
    assert gc.isenabled()


@pytest.mark.parametrize(
    "options",
    [
        {"budget": 0},
        {"budget": math.nan},
        {"sizes": [1, 2]},
        {"sizes": [1, 2, 2.5]},
        {"make_input": 3},
        {"make_input": lambda rows, columns: 0},
    ],
)
def test_bad_arguments(options):
    with pytest.raises(InputError):
        growth.measure(abs, **options)


@pytest.mark.parametrize("seed", range(3))
def test_assert_grows(seed):
    machine = Machine(is_busy=True, seed=seed)
    assert growth.assert_grows(machine.taking(COSTS["n log n"]), clock=machine).best == "n log n"
    assert machine.now < 1
    with pytest.raises(AssertionError, match=r"faster than n log n\nTime: O\(n\^2\)"):
        growth.assert_grows(machine.taking(COSTS["n^2"]), budget=2, clock=machine)


def test_assert_grows_measures_again_before_it_fails():
    machine = Machine()
    quadratic_at_first = machine.taking(lambda n: 1e-6 * n * (n if machine.now < 0.3 else 1))
    assert growth.assert_grows(quadratic_at_first, at_most="n", clock=machine).best == "n"
    assert machine.now > 0.5


def on_data(machine, cost):
    """A function of that cost and its inputs, which are large enough to leave a cache."""
    return lambda data: machine.spend(cost(len(data) // 4)), lambda n: bytes(4 * n)


def test_assert_grows_tells_faster_growth_from_a_cache():
    machine = Machine()
    with pytest.raises(AssertionError, match="faster than n\n"):
        gentle = machine.taking(lambda n: 1e-7 * n * (4 + math.log2(n)))
        growth.assert_grows(gentle, at_most="n", budget=2, clock=machine)
    stepped = on_data(machine, lambda n: 1e-6 + 2e-8 * n * min(max(n / 10_000, 1), 8))
    with warnings.catch_warnings(action="error"):
        growth.assert_grows(*stepped, clock=machine)
    squared = on_data(machine, lambda n: 1e-6 + 2e-8 * n * max(n / 10_000, 1))
    with pytest.raises(AssertionError, match="faster than n\n"):
        growth.assert_grows(*squared, "n", budget=3, clock=machine)


def test_one_flat_doubling_is_no_plateau():
    machine, sizes = Machine(), [2000 * 2**k for k in range(4)]
    spoilt = {4000 * 2**k for k in range(7)[::2]}

    def cost(n):
        paces = 2.2 if n in spoilt else 1
        spoilt.discard(n)
        return 1e-10 * n * n * paces

    caches = Caches(*on_data(machine, cost), machine)
    found = growth.fit(sizes, [1e-10 * n * n for n in sizes])
    assert caches.further_rise(found, "n log n", 2) > STEEP
    assert len(spoilt) < 4


def test_a_stall_while_making_an_input_does_not_end_the_sizes():
    machine, stalls = Machine(), [0.01, 0]

    def make_input(n):
        machine.spend(stalls.pop(0) if n > 100 and stalls else 0)
        return n

    def slower_each_time(n):
        machine.spend(1e-9 * n * n * (1 + machine.now))

    assert growth.measure(slower_each_time, make_input, budget=0.2, clock=machine).sizes[-1] > 1000


@pytest.mark.parametrize(
    ("cost", "options", "why"),
    [
        (COSTS["n^2"], {"budget": 0.03}, "reached only n = "),
        (lambda n: 1e-3 * n, {"sizes": [1, 10, 100, 1000, 10**4], "budget": 1}, "only n = 1,000"),
        (
            lambda n: 1e-5 + 2e-9 * n * math.log2(n),
            {"at_most": "n", "budget": 0.5},
            "factor of log n",
        ),
    ],
)
def test_assert_grows_says_when_it_cannot_tell(cost, options, why):
    machine = Machine()
    with pytest.warns(growth.Undecided, match=why):
        growth.assert_grows(machine.taking(cost), **options, clock=machine)


@pytest.mark.skipif(sys.platform == "win32", reason="these are POSIX commands")
class TestCommands:
    def test_set_up_comes_before_each_run(self, tmp_path):
        log = tmp_path / "log"
        command, setup = (f"echo {word}{{n}} >> '{log}'" for word in ("run", "make"))
        assert growth.measure_command(command, [1, 2, 3], 60, setup=setup).sizes == (1, 2, 3)
        words = log.read_text().split()
        assert [word.replace("make", "run") for word in words[::2]] == words[1::2]
        assert set(words[::2]) == {"make1", "make2", "make3"}

    def test_a_failure_is_no_timing(self):
        with pytest.raises(InputError, match=r"status 3: 'no 4'"):
            growth.measure_command("echo no {n} >&2; exit 3", budget=60)
        with pytest.raises(InputError, match=r"must have \{n\}"):
            growth.measure_command("true")

    def test_a_run_that_outlasts_the_budget_is_stopped(self):
        with pytest.raises(InputError, match="outlasted the budget"):
            growth.measure_command("sleep 100{n}", budget=0.05)

    def test_peak_memory_is_the_programs_own(self):
        runs = growth.measuring.programs._Runs(
            f"'{sys.executable}' -S -c 'b\"x\" * {{n}}'", None, 60
        )
        assert runs.peak_bytes(1) < 25e6 < 60e6 < runs.peak_bytes(60_000_000) < 85e6
