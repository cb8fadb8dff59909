"""Counts on a GPU. test_gpu.py runs these on the simulator; given to pytest, they use a card."""

import math
import os
import pickle
import random
from itertools import islice
from unittest import mock

import pytest
import reference
from problems import QUEENS, Chain, Compositions, GridPaths, Langford, Partitions, Queens
from search import generated

import tremaux
from bench.problems import Golomb
from tremaux import Problem, bits, questions
from tremaux.errors import DepthError
from tremaux.puzzles.queens.symmetric import EightfoldQueens
from tremaux.search.tasks import Subtrees, indices
from tremaux.search.tree.folds import Count
from tremaux.search.tree.walk import Walk

pytestmark = pytest.mark.filterwarnings("ignore:the GPU met")


def walk_of(problem, **options):
    return questions.walk_of(problem, Count(), {"device": "cuda", **options})


def counted(problem, **options):
    """The count, and how wide the card's integers were at the end: None if it gave up."""
    walk = walk_of(problem, **options)
    return questions.run_job(walk), walk.program and walk.program.bits


def slices(walk, tasks):
    """Run a walk in the shortest slices, and yield each result with all that is left."""
    while tasks:
        outcome = walk.run(tasks[0], 0.0)
        tasks = outcome.rest + tasks[1:]
        yield outcome.result, tasks


class Weighted(Queens):
    def __init__(self, n, scale):
        super().__init__(n)
        self.scale = scale

    def weight(self, state):
        return self.scale + state[1]


class Rounding(Problem):
    """Floats, tables of tables, a falling range, and signed integers."""

    extend_solutions = True

    def __init__(self):
        self.table = [[(3 * i + j * j) % 7 - 3 for j in range(3 + i)] for i in range(5)]
        self.tenth = 0.1

    def start(self):
        return 0, -2

    def candidates(self, state):
        return range(4 if state[0] < 5 else -1, -1, -2)

    def step(self, state, choice):
        depth, x = state
        scaled = round(x * 1.5) + math.floor(-math.sqrt(abs(x)) / 2) + math.ceil(x / 3)
        return depth + 1, scaled + self.table[depth][choice // 2]

    def is_solution(self, state):
        return self.tenth * 10.0 - 1.0 == 0 and state[1] % 3 > 0  # false if the two are fused


class Failing(Queens):
    def step(self, state, row):
        if state[0].bit_count() == 4 and row == 5:
            raise ValueError("five")
        return super().step(state, row)


class Bushy(Problem):
    """Every level keeps a candidate for later, so stacks grow as deep as the tree."""

    def __init__(self, depth):
        self.depth = depth

    def start(self):
        return 0, 0

    def candidates(self, state):
        return bits(0 if state[1] > 1 else 3)

    def step(self, state, choice):
        return state[0] + 1, state[1] + choice

    def is_solution(self, state):
        return state[0] == self.depth


@pytest.mark.parametrize(
    "problem",
    [Queens(7), Langford(7), GridPaths(4, 4), Partitions(16), Compositions(10), Rounding()],
    ids=lambda problem: type(problem).__name__,
)
def test_the_card_counts_what_recursion_counts(problem):
    count, width = counted(problem)
    assert count == reference.count(problem) > 0
    assert width


def test_small_boards():
    assert [tremaux.count(Queens(n), device="cuda") for n in range(6)] == QUEENS[:6]


def test_the_command_counts_queens_on_the_card(run):
    assert run("queens", 8, "--count", "--device", "cuda").out == "92\n"
    assert counted(EightfoldQueens(9)) == (352, 32)


def test_each_node_is_reported_once():
    reports = []
    tremaux.count(Queens(7), device="cuda", progress=reports.append)
    assert reports[-1].nodes == sum(tremaux.profile(Queens(7), engine="python").nodes)


@pytest.mark.parametrize(("scale", "width"), [(-(2**32), 64), (2**32 - 64, 32), (2**40, None)])
def test_totals_are_exact(scale, width):
    problem = Weighted(6, scale)
    assert counted(problem) == (reference.count(problem), width)


def test_integers_that_outgrow_32_bits_stay_on_the_card():
    assert counted(Golomb(3, 34)) == (reference.count(Golomb(3, 34)), 64)


def test_an_error_in_a_hook_is_raised_as_python_raises_it():
    with pytest.raises(ValueError, match="five"):
        tremaux.count(Failing(7), device="cuda")


def test_max_depth_is_exact():
    assert counted(Queens(7), max_depth=7) == (40, 32)
    with pytest.raises(DepthError):
        tremaux.count(Queens(7), device="cuda", max_depth=6)


def test_the_cpu_finishes_a_tree_that_is_too_deep():
    with mock.patch("tremaux.search.tree.gpu.card.DEEPEST", 20):
        assert counted(Chain(20)) == (1, 32)
        with pytest.warns(RuntimeWarning, match="too deep a tree, so the CPU counts the rest"):
            assert counted(Chain(21)) == (1, None)


@pytest.mark.parametrize("most_levels", [4, 40])
def test_full_stacks_lose_nothing(most_levels):
    from tremaux.search.tree.gpu import card

    block_bytes = most_levels * card.THREADS * 16
    with mock.patch.multiple(card, FIRST_STACK_BYTES=0, BLOCK_BYTES=block_bytes):
        assert counted(Bushy(24)) == (reference.count(Bushy(24)), 32)


@pytest.mark.parametrize("few", [0, 256])
def test_batches_that_run_out_of_time_are_counted_once(few):
    limits = {"FEW": few, "LEAST_PATIENCE": 1e-9, "MOST_PATIENCE": 1e-9}
    with mock.patch.multiple("tremaux.search.tree.gpu.engine", **limits):
        assert counted(Queens(7)) == (40, 32)


def test_a_batch_of_many_depths_that_is_given_up_is_cut_finer():
    walk = walk_of(Compositions(8))
    deep = Subtrees(indices([1] * 6), indices([3] * 6))
    expected = Walk(walk.hooks, Count(), "python").run(deep, 9.0).result
    with mock.patch.multiple("tremaux.search.tree.gpu.engine", FEW=0, MOST_PATIENCE=1e-9):
        outcomes = list(islice(slices(walk, [deep]), 400))
    assert outcomes[-1][1] == []
    assert sum(result for result, _ in outcomes) == expected


def test_a_batch_that_overflows_its_queue_is_counted_once():
    with (
        mock.patch.multiple("tremaux.search.tree.gpu.engine", FEW=30, OPENED=1, CHILDREN=8),
        mock.patch.multiple("tremaux.search.tree.gpu.card", ROWS_PER_THREAD=0, LEAST_ROWS=32),
    ):
        assert counted(Queens(8)) == (92, 32)


def test_rows_that_are_left_go_on_top_of_those_not_yet_taken():
    from tremaux.search.tree.gpu import card

    n = 8 if card.IS_SIMULATED else 12  # enough rows for all threads, each longer than a round
    with (
        mock.patch.object(card, "LAUNCH_SECONDS", 0),
        mock.patch.object(card, "_resident_blocks", return_value=1),
        mock.patch.object(card.Card, "_move", autospec=True, side_effect=card.Card._move) as move,
    ):
        assert counted(Queens(n)) == (QUEENS[n], 32)
    assert any(call.args[1] for call in move.mock_calls)


def test_slices_of_a_vast_search_leave_few_rows():
    walk = walk_of(Queens(26))
    with mock.patch.multiple("tremaux.search.tree.gpu.engine", MOST_PATIENCE=0.02, FEW=0):
        for _, tasks in islice(slices(walk, walk.tasks()), 30):
            assert len(str([walk.task_to_json(task) for task in tasks])) < 200_000


@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda"), ("cuda", "cuda")])
def test_work_moves_between_card_and_cpu(devices):
    first, second = (walk_of(Queens(8), device=device, engine="vector") for device in devices)
    assert first.identity == second.identity
    limits = {"FEW": 0, "MOST_PATIENCE": 1e-9}
    with mock.patch.multiple("tremaux.search.tree.gpu.engine", **limits), reference.tiny_slices():
        begun = list(islice(slices(first, first.tasks()), 9))
    count, tasks = sum(result for result, _ in begun), begun[-1][1]
    assert tasks
    saved = [second.task_from_json(first.task_to_json(task)) for task in tasks]
    for form in (pickle.loads(pickle.dumps(tasks)), saved):
        assert count + sum(result for result, _ in slices(second, form)) == 92


def test_a_checkpoint_resumes_on_a_cpu(tmp_path):
    options = {"checkpoint": tmp_path / "queens.json", "workers": 1}
    with (
        mock.patch.multiple("tremaux.search.tree.gpu.engine", MOST_PATIENCE=1e-9, FEW=0),
        pytest.raises(tremaux.Timeout),
    ):
        tremaux.count(Queens(13), device="cuda", timeout=0.5, **options)
    assert tremaux.count(Queens(13), **options) == QUEENS[13]


def test_a_cluster_counts_on_its_workers_cards():
    from distributed import Client, LocalCluster

    from tremaux.search.tree.gpu.engine import GpuEngine

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with (
        LocalCluster(processes=False, n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
        mock.patch.object(GpuEngine, "run", autospec=True, side_effect=GpuEngine.run) as runs,
    ):
        assert tremaux.count(Queens(8), device="cuda", client=client) == 92
    assert runs.called


@pytest.mark.parametrize("seed", range(int(os.environ.get("TREMAUX_SEEDS", 4))))
def test_generated_problem(define, seed):
    source = generated.source(random.Random(f"gpu {seed}"), "tuple", loops=False)
    problem = define(source)["Generated"]()
    outcome = reference.outcome(tremaux.count, problem, device="cuda")
    if isinstance(outcome, tuple) and "a GPU cannot" in outcome[1]:
        assert tremaux.explain(problem).engine != "vector"
    else:
        assert outcome == reference.outcome(reference.count, problem)
