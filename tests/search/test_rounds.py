"""Questions about distinct states on several shards, on disk, in checkpoints and on a cluster."""

import errno
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext
from functools import cache
from pathlib import Path

import pytest

import tremaux
from examples.frontier import CornerPaths
from tremaux.search.states import workspace
from tremaux.search.states.rounds import bags, cluster, compiled, homes, pacing, rounds
from tremaux.search.states.rounds.site import Site
from tremaux.support import store

CORNER_PATHS = {7: 575780564, 9: 3266598486981642, 10: 41044208702632496804}  # OEIS A007764
HERE = Path(__file__).parent


class Web(tremaux.Problem):
    """A seeded graph. An edge goes down by up to `reach` levels, and with `cycles` also up."""

    def __init__(self, seed, width, levels, reach=1, cycles=False):
        chance = random.Random(seed)
        self.width, self.levels, self.goal = width, levels, chance.choice([7, 97, 9973])
        self.moves = [
            (chance.randrange(1, width), chance.randint(-reach if cycles else 1, reach))
            for _ in range(23)
        ]

    def start(self):
        return 0, 1

    def candidates(self, state):
        level, place = state
        return [(place + 5 * k) % 23 for k in range(2 + (level + place) % 4)]

    def step(self, state, move):
        jump, drop = self.moves[move]
        return state[0] + drop, (3 * state[1] + jump) % self.width

    def reject(self, state):
        return not 0 <= state[0] <= self.levels or state[1] % 11 == 5

    def is_solution(self, state):
        return state[0] > self.levels - 2 and state[1] % self.goal == 3

    def weight(self, state):
        return state[1] % 6

    def cost(self, state):
        return f"class {state[1] % 3}"


class Marked(Web):
    """Each state also has the last move, which only shuffles the order of its candidates."""

    def start(self):
        return 0, 1, 0

    def candidates(self, state):
        moves = super().candidates(state[:2])
        return moves[::-1] if state[2] % 2 else moves

    def step(self, state, move):
        return *super().step(state[:2], move), move

    def merge_key(self, state):
        return state[:2]


def children(problem, state):
    steps = ((choice, problem.step(state, choice)) for choice in problem.candidates(state))
    return [(choice, child) for choice, child in steps if not problem.reject(child)]


def expected_tally(problem):
    @cache
    def below(state):
        if problem.is_solution(state):
            return Counter({problem.cost(state): problem.weight(state)})
        return sum((below(child) for _, child in children(problem, state)), Counter())

    return +below(problem.start())


def expected_layers_and_path(problem):
    layer, sizes, found = {problem.start(): ()}, [], None
    seen = {problem.start()[:2]}
    while layer:
        sizes.append(len(layer))
        parents, layer = layer, {}
        for state, path in parents.items():
            for choice, child in children(problem, state):
                if child[:2] not in seen:
                    seen.add(child[:2])
                    layer[child] = (*path, choice)
                    found = found or (problem.is_solution(child) and layer[child])
    return sizes, found or None


def answers(kind, seed, ask, width=3000, levels=45):
    """Put each question through `ask`, and check its answer."""
    dag = kind(seed, width, levels, reach=1 + seed % 2)
    tally = expected_tally(Web(seed, width, levels, reach=1 + seed % 2))
    assert ask(tremaux.count, dag, merge=True) == tally.total()
    assert ask(tremaux.tally, dag, merge=True) == tally
    graph = kind(seed, width, levels, reach=2, cycles=True)
    sizes, path = expected_layers_and_path(graph)
    assert ask(tremaux.layers, graph) == sizes
    assert getattr(ask(tremaux.shortest, graph), "path", None) == path


@pytest.fixture
def layouts(monkeypatch):
    """Those that the sites were given."""
    met, rearrange = [], Site.rearrange
    monkeypatch.setattr(Site, "rearrange", lambda s, *a: met.append(a[0]) or rearrange(s, *a))
    return met


@pytest.mark.xdist_group("rounds")
@pytest.mark.parametrize("kind", [Web, Marked])
@pytest.mark.parametrize(
    ("options", "is_resident"),
    [
        ({"workers": 1}, True),
        ({"workers": 3}, True),
        ({"max_memory": 90_000, "workers": 64}, False),
    ],
)
def test_every_layout_gives_the_same_answers(monkeypatch, layouts, kind, options, is_resident):
    monkeypatch.setattr(pacing, "WORTH_SPREADING", 0)
    for seed in range(2):
        answers(
            kind,
            seed,
            lambda question, *a, **k: question(*a, **k, engine="native", **options),
            1200,
            40,
        )
    spread = {layout.is_resident for layout in layouts if layout.shards > 1}
    assert is_resident in spread or options == {"workers": 1}


def in_many_runs(file, engines, **options):
    def ask(question, problem, **keywords):
        file.unlink(missing_ok=True)
        for attempt in range(10_000):
            try:
                engine = engines[attempt % len(engines)]
                timeout = 0.004 * 1.2**attempt
                found = question(
                    problem, **keywords, **options, engine=engine, checkpoint=file, timeout=timeout
                )
            except tremaux.Timeout:
                continue
            assert question(problem, **keywords, checkpoint=file, timeout=0) == found
            return found

    return ask


@pytest.mark.xdist_group("rounds")
@pytest.mark.parametrize("kind", [Web, Marked])
def test_a_checkpoint_goes_on_with_any_engine(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(rounds, "STATES_A_BYTE", 0)
    answers(kind, 2, in_many_runs(tmp_path / "saved", ["native", "python"]), 150, 30)
    assert {file.name for file in tmp_path.iterdir()} <= {"saved", "saved.lock"}


@pytest.mark.xdist_group("rounds")
def test_threads_share_a_layer_and_may_be_stopped_in_it(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "WORTH_SPREADING", 0)
    monkeypatch.setattr(compiled, "SMALLEST_PORTION", 0)
    monkeypatch.setattr(workspace, "MOST_FUEL", 60)
    assists, assist = [], compiled.CompiledHand.assist
    monkeypatch.setattr(
        compiled.CompiledHand, "assist", lambda *a: assists.append(it := assist(*a)) or it
    )
    answers(Marked, 4, in_many_runs(tmp_path / "saved", ["native"], workers=3), 3000, 20)
    assert any(assists)


@pytest.mark.xdist_group("rounds")
@pytest.mark.parametrize("kind", [Web, Marked])
def test_any_window_gives_the_same_answers(monkeypatch, layouts, kind):
    chance = random.Random(0)
    windows = [1, -(2**63), 0xFF << 48, 0xFFFF << 40, -1]  # the first sends all to one shard
    monkeypatch.setattr(pacing, "WORTH_SPREADING", 0)
    monkeypatch.setattr(pacing.Pacer, "should_review", lambda _: chance.random() < 0.3)
    for name in ("should_search", "repays"):
        monkeypatch.setattr(pacing.Pacer, name, lambda *_: True)
    monkeypatch.setattr(homes.Sample, "best", lambda *_: chance.choice(windows))
    answers(kind, 1, lambda ask, *a, **k: ask(*a, **k, engine="native", workers=3), 1200, 40)
    assert {layout.window for layout in layouts} == {homes.WHOLE_KEY, *windows}


def sample_of(state_at, step):
    chance, sample = random.Random(0), homes.Sample()
    for depth in range(20):
        states = [state_at(depth, chance) for _ in range(200)]
        sample.add((depth, state, step(state, chance)) for state in states)
    return sample


def test_a_window_leaves_out_what_steps_change():
    sample = sample_of(lambda _, r: r.getrandbits(60), lambda s, r: s ^ r.getrandbits(30) << 30)
    window = sample.best(4)
    assert 0 < window < 2**30
    assert sample.waste(window, 4) < sample.waste(homes.WHOLE_KEY, 4) / 2


def test_no_window_is_the_same_in_a_whole_layer():
    sample = sample_of(lambda d, r: d << 40 | r.getrandbits(20), lambda s, r: s ^ r.getrandbits(20))
    assert sample.waste(0xFF << 40, 4) > 1
    assert sample.waste(sample.best(4), 4) == pytest.approx(sample.waste(0, 4), abs=0.02)


def test_threads_are_given_up_where_they_prove_slower():
    pacer, is_alone, seconds = pacing.Pacer(compares=True), True, []
    for _ in range(1000):
        seconds.append(0.01 if is_alone else 0.03)
        if pacer.should_move(is_alone, seconds[-1], 1, 10**4, 10**6):
            pacer.note_move()
            is_alone = not is_alone
    assert 10 < sum(seconds) < 11


@pytest.mark.parametrize(("goal", "flaw"), [(9, 10), (8, 13), (10, 9), (13, 8)])
def test_an_error_counts_only_before_the_first_solution(tmp_path, goal, flaw):
    class Halves(tremaux.Problem):
        def start(self):
            return 1

        def candidates(self, number):
            return 0, 1

        def step(self, number, bit):
            return 2 * number + bit + 0 // (2 * number + bit - flaw)

        def is_solution(self, number):
            return number == goal

    for options in ({}, {"checkpoint": tmp_path / "saved"}):
        with pytest.raises(ZeroDivisionError) if flaw < goal else nullcontext():
            assert tremaux.shortest(Halves(), engine="python", **options).state == goal


def test_hooks_that_do_not_compile_go_on_from_disk(tmp_path, layouts):
    options = {"engine": "python", "max_memory": 30_000, "checkpoint": tmp_path / "saved"}
    assert tremaux.count(CornerPaths(7), merge=True, **options) == CORNER_PATHS[7]
    assert not layouts[-1].is_resident or len(layouts) > 2


@pytest.mark.xdist_group("rounds")
def test_a_cycle_is_an_error_however_the_count_runs(tmp_path):
    graph = Web(1, 50, 9, reach=1, cycles=True)
    for options in ({}, {"checkpoint": tmp_path / "saved"}):
        for engine in ("native", "python"):
            with pytest.raises(tremaux.CycleError, match="leads back to itself"):
                tremaux.count(graph, merge=True, engine=engine, **options)


@pytest.mark.xdist_group("rounds")
@pytest.mark.parametrize("engine", ["python", "native"])
def test_keys_that_leave_out_a_field(engine):
    for seed in range(6):
        problem = Marked(seed, 30, 7, reach=1 + seed % 2)
        assert tremaux.first(problem, True, engine=engine) == tremaux.first(
            problem, engine="python"
        )
        assert tremaux.best(Priced(seed, 30, 7), True, engine=engine) == tremaux.best(
            Priced(seed, 30, 7), engine="python"
        )
        if tremaux.count(plain := Unweighted(seed, 30, 7), engine="python"):
            drawn = tremaux.sample(plain, 9, seed, merge=True, engine=engine)
            assert drawn == tremaux.sample(plain, 9, seed, engine="python")


class Priced(Marked):
    def cost(self, state):
        return state[1] % 4


class Unweighted(Marked):
    weight = tremaux.Problem.weight


@pytest.mark.parametrize("engine", ["python", "native"])
def test_first_skips_dead_ends_and_cycles(engine):
    graph = Web(2, 40, 60, reach=1, cycles=True)
    assert (found := tremaux.first(graph, merge=True, engine=engine)) and graph.is_solution(
        found.state
    )
    graph.goal = 3  # no remainder is 3
    assert tremaux.first(graph, merge=True, engine=engine) is None


def test_a_full_disk_is_named_and_loses_nothing(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    options = {"max_memory": 100_000, "scratch": scratch, "checkpoint": tmp_path / "saved"}

    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(bags.Bags, "_spill", refuse)
        with pytest.raises(tremaux.MemoryLimit, match=f"{scratch}: No space left"):
            tremaux.count(CornerPaths(10), merge=True, **options)
    reports = []
    assert (
        tremaux.count(CornerPaths(10), True, progress=reports.append, **options) == CORNER_PATHS[10]
    )
    assert reports[-1].depth == 101 and reports[-1].states > 100_000
    assert not list(scratch.iterdir())
    with pytest.raises(tremaux.InputError, match="scratch must be a folder"):
        tremaux.layers(CornerPaths(3), scratch=tmp_path / "absent")


def test_a_count_is_exact_after_a_kill(tmp_path):
    file = tmp_path / "saved"
    program = f"""
import tremaux, time, examples.frontier, tremaux.running.checkpoint as c
c.SAVE_EVERY = 0
tremaux.count(examples.frontier.CornerPaths(10), True, checkpoint={str(file)!r}, max_memory=10**5,
    progress=lambda p: (p.depth or 0) > 30 and (print(flush=True), time.sleep(60)))
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=HERE.parents[1], stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGKILL)
    _, version, content = store.read(file)
    assert version == 3 and content["agenda"] and content["total"]["depth"] > 0
    with pytest.raises(tremaux.InputError, match="other parameters"):
        tremaux.count(CornerPaths(9), True, checkpoint=file)
    (cut := tmp_path / "cut").write_bytes(file.read_bytes()[:-20])
    with pytest.raises(tremaux.InputError, match="damaged"):
        tremaux.count(CornerPaths(10), True, checkpoint=cut)
    assert tremaux.count(CornerPaths(10), True, checkpoint=file) == CORNER_PATHS[10]


@pytest.mark.xdist_group("rounds")
def test_a_cluster_that_loses_a_worker(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(
            n_workers=3, host="127.0.0.1", protocol="tcp", **options
        ) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        answers(Marked, 1, lambda question, *a, **k: question(*a, **k, client=client), 200, 6)
        monkeypatch.setattr(cluster, "KEEP_EVERY", 0)
        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
        depths = []

        def lose_one(progress):
            depths.append(progress.depth or 0)
            if depths[-1] > 15 and len(workers.workers) == 3:
                workers.sync(workers.workers.pop(1).close)

        options = {"client": client, "progress": lose_one, "checkpoint": tmp_path / "saved"}
        assert tremaux.count(CornerPaths(7), merge=True, **options) == CORNER_PATHS[7]
        after_the_loss = depths[next(k for k, depth in enumerate(depths) if depth > 15) :]
        assert len(workers.workers) == 2 and min(after_the_loss) > 1


class Line(tremaux.Problem):
    """Steps left and right, with a key that mirrors them only near the root."""

    def start(self):
        return 0, 0

    def candidates(self, state):
        return -1, 1

    def step(self, state, choice):
        return state[0] + 1, state[1] + choice

    def is_solution(self, state):
        return state[0] == 3

    def merge_key(self, state):
        return (state[0], abs(state[1])) if state[0] <= 1 else state


class Endless(Line):
    merge_key = None

    def is_solution(self, state):
        return state[1] == 3

    def cost(self, state):
        return state[0]

    def bound(self, state):
        return state[0] + abs(3 - state[1])


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_sample_whose_way_has_keys_that_the_count_never_met(engine):
    assert tremaux.sample(Line(), 9, 0, True, engine=engine) == tremaux.sample(Line(), 9, 0)


@pytest.mark.parametrize("engine", ["python", "native"])
def test_an_upper_bound_cuts_an_endless_graph(engine):
    assert tremaux.best(Endless(), True, upper_bound=5, engine=engine).path == (1, 1, 1)
    assert tremaux.best(Endless(), True, upper_bound=2.5, engine=engine) is None
