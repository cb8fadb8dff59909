"""The GPU path, on a machine that may have no card."""

import importlib.util
import os
import random
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from problems import Derangements, GridPaths, Latin, Queens
from search import generated, gpu_cases

import tremaux
from tremaux.puzzles.queens.symmetric import EightfoldQueens
from tremaux.search.hooks import Hooks
from tremaux.search.tree.gpu import walk

ROOT = Path(__file__).parents[2]


def python(*args, **environment):
    command, environment = [sys.executable, *args], os.environ | environment
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_every_case_on_the_simulator():
    """Numba reads the variable when it is imported, so this takes a process of its own."""
    ran = python("-m", "pytest", "-q", gpu_cases.__file__, NUMBA_ENABLE_CUDASIM="1")
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_the_benchmark_checks_answers_on_the_simulator_and_times_nothing():
    ran = python("-m", "bench.gpu", NUMBA_ENABLE_CUDASIM="1")
    assert ran.returncode == 0, ran.stderr
    assert "agree" in ran.stdout
    assert "|" not in ran.stdout


def test_with_no_card_the_command_says_so_in_one_line():
    command = "-m", "tremaux", "queens", "8", "--count", "--device", "cuda"
    ran = python(*command, CUDA_VISIBLE_DEVICES="", NUMBA_ENABLE_CUDASIM="0")
    assert (ran.returncode, ran.stdout) == (2, "")
    assert re.fullmatch(r".*(the `gpu` extra|no CUDA GPU).*\n", ran.stderr)


@pytest.mark.parametrize("question", [tremaux.first, tremaux.profile, tremaux.solutions])
def test_only_count_is_answered(question):
    with pytest.raises(tremaux.InputError, match="only count"):
        question(Queens(6), device="cuda")


def test_another_engine_cannot_be_named():
    with pytest.raises(tremaux.InputError, match="engine cannot be 'native'"):
        tremaux.count(Queens(6), device="cuda", engine="native")


@pytest.mark.parametrize(
    ("problem", "reason"),
    [(Derangements(5), "state of the problem's own"), (Latin(4), "undo"), (Queens(70), "64 bits")],
)
def test_a_problem_that_lanes_cannot_take_is_refused(monkeypatch, problem, reason):
    monkeypatch.setattr(walk, "require_card", lambda: None)
    with pytest.raises(tremaux.InputError, match=f"a GPU cannot run this search: .*{reason}"):
        tremaux.count(problem, device="cuda")


def test_a_card_that_is_full_or_too_old_is_bad_input(monkeypatch):
    monkeypatch.setattr(walk, "require_card", lambda: None)
    monkeypatch.setattr(
        "tremaux.search.tree.gpu.engine.Card", Mock(side_effect=OSError("no memory"))
    )
    with pytest.raises(tremaux.InputError, match="the GPU cannot be used: no memory"):
        tremaux.count(Queens(6), device="cuda")


needs_compiler = pytest.mark.skipif(
    not importlib.util.find_spec("numba_cuda"), reason="needs the `gpu` extra"
)


@pytest.fixture
def ptx(monkeypatch):
    """The code of a problem's two kernels for an H100, which takes no card to make."""
    import numba
    from numba import cuda, int64

    from tremaux.search.tree.gpu.engine import program_for

    card = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(cuda.dispatcher, "get_current_device", lambda: card)

    def compiled(problem):
        program = program_for(Hooks(problem), 0)
        rows = numba.from_dtype(program.lane)[::1]
        inputs = numba.typeof(program.inputs), numba.typeof(program.tables)
        types = *inputs, rows, int64, rows, int64[::1], int64, int64
        return "".join(
            cuda.compile_ptx(kernel.py_func, numba.void(*signature), cc=(9, 0))[0]
            for kernel, signature in zip(program.kernels, [types, (*types, int64)], strict=True)
        )

    return compiled


@needs_compiler
@pytest.mark.parametrize("problem", [EightfoldQueens(20), GridPaths(7, 7), gpu_cases.Rounding()])
def test_kernels_keep_rows_in_registers_and_round_as_python_does(ptx, problem):
    code = ptx(problem)
    assert "st.shared" in code
    assert not re.search(r"(ld|st)\.local|fma\.|\.extern \.func", code)
    if isinstance(problem, gpu_cases.Rounding):
        assert set(re.findall(r"(?:add|sub)(\S*)\.f64", code)) == {".rn"}
    else:  # Numba makes a float of a signed integer and an unsigned one
        assert "f64" not in code


@needs_compiler
@pytest.mark.parametrize("seed", range(int(os.environ.get("TREMAUX_SEEDS", 2))))
def test_generated_problems_compile_for_a_card(ptx, define, seed):
    problem = define(generated.source(random.Random(f"gpu {seed}"), "tuple"))["Generated"]()
    if tremaux.explain(problem).engine == "vector":
        assert ptx(problem).count(".entry") == 2
