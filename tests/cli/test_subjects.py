"""The shared flags mean the same in every subject."""

import itertools
import json
import logging
import random
import shutil
from pathlib import Path

import pytest
from distributed import LocalCluster

import tremaux
from tremaux.errors import Timeout
from tremaux.puzzles import queens
from tremaux.running import scheduler
from tremaux.search.tree.compiled import kernel
from tremaux.support.store import Store

SAMPLES = Path(__file__).parent / "format1"
SEARCHES = {
    "queens": "queens 13 --count",
    "unique": "queens 13 --count --unique",
    "unique-all": "queens 8 --unique --all",
    "given": "queens 10 --given a3 --count",
    "subsets": "subsets 13",
    "sum-first": "subset-sum large.txt --target 4000000000 --tolerance 30",
    "sum-count": "subset-sum large.txt --target 4000000000 --tolerance 30 --count",
    "sum-all": "subset-sum signed.txt --target 0 --all --json",
    "sum-limit": "subset-sum signed.txt --target 0 --count --limit 4000",
    "fleet": "fleet --size 5 --ships 3,2,1 --all",
    "sudoku": "sudoku open.txt --count",
    "cover": "cover pairs.dlx --all",
    "go": "go count 3x3",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    rng = random.Random(1)
    texts = {
        "large.txt": "\n".join(str(int(rng.random() * 2**29)) for _ in range(28)),
        "signed.txt": "\n".join(str(int(rng.random() * 100) - 50) for _ in range(21)),
        "open.txt": "." * 16,
        "pairs.dlx": "\n".join(
            map(" ".join, ["abcdefghij", *itertools.combinations("abcdefghij", 2)])
        ),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


def stop_early(monkeypatch, steps=3):
    """Make a run time out after a few of its shortest slices."""
    step, left = scheduler._Run.step, iter(range(steps))

    def counted(run):
        if next(left, None) is None:
            raise Timeout.after(0)
        return step(run)

    monkeypatch.setattr(scheduler._Run, "step", counted)
    monkeypatch.setattr(scheduler, "slice_seconds", lambda *_: 0.0)
    monkeypatch.setattr(kernel, "FIRST_FUEL", 10)  # an earlier test may have compiled the search


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_resumes_from_its_checkpoint(name, run, monkeypatch):
    words = SEARCHES[name].split()
    saving = *words, "--output", "answer", "--checkpoint", "saved"
    with monkeypatch.context() as patched:
        stop_early(patched)
        assert run(*saving, "--workers", 1).status == 124
    status = json.loads(run("status", "saved", "--json").out)
    assert status["state"] == "unfinished" and status["problem"] and status["question"]
    for _ in range(2):
        assert run(*saving).status == 0
        assert Path("answer").read_text() == run(*words).out
    assert json.loads(run("status", "saved", "--json").out)["state"] == "finished"


@pytest.mark.parametrize("name", ["queens", "sum-first", "sum-count"])
def test_a_checkpoint_of_format_1_still_resumes(name, run):
    words, file = SEARCHES[name].split(), shutil.copy(SAMPLES / f"{name}.json", "saved")
    assert Store(file, "search", 1).load()["agenda"]
    assert run(*words, "--checkpoint", file).out == run(*words).out


@pytest.mark.parametrize(
    ("name", "other"),
    [("queens", "queens 14 --count"), ("sum-count", "subset-sum large.txt --target 7 --count")],
)
def test_the_checkpoint_of_another_search_is_refused(name, other, run):
    ran = run(*other.split(), "--checkpoint", shutil.copy(SAMPLES / f"{name}.json", "saved"))
    assert ran.status == 2 and "is the checkpoint of" in ran.err


def test_every_search_runs_on_a_cluster(run):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    with LocalCluster(n_workers=1, silence_logs=logging.CRITICAL, **options) as cluster:
        for words in map(str.split, SEARCHES.values()):
            remote = run(*words, "--cluster", cluster.scheduler_address)
            assert (remote.status, remote.out) == (0, run(*words).out), words


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("queens 100 --checkpoint saved", "built and not searched"),
        ("queens 100 --given a1 --max-depth 5", "built and not searched"),
        ("subset-sum signed.txt --target 0 --best --checkpoint saved", "in one go"),
        ("subset-sum signed.txt --target 0 --all --checkpoint saved", "needs --output"),
        ("fleet --odds --checkpoint saved", "one pass"),
        ("fleet --generate 1 --merge", "many short searches"),
        ("hanoi 3 --length --method iterative", "only lists the moves"),
        ("planets solar --seed 1", "random bodies"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused(line, reason, run):
    ran = run(*line.split())
    assert (ran.status, ran.out) == (2, "") and reason in ran.err
    assert not Path("saved").exists()


@pytest.mark.parametrize(
    "line",
    [
        "subset-sum open.txt --target 1",
        "sudoku open.txt",
        "cover open.txt",
        "fleet --solve open.txt",
        "hanoi 2 --check open.txt",
        "exercise retraced-segments --file open.txt",
        "growth open.txt",
        "planets open.txt",
        "go show open.txt",
        "crawl open.txt",
    ],
)
def test_no_command_writes_over_its_input(line, run):
    Path("link").hardlink_to("open.txt")
    ran = run(*line.split(), "--output", "link")
    assert ran.status == 2 and "would be overwritten" in ran.err
    assert Path("open.txt").read_text() == "." * 16


def test_status_reads_stdin_and_a_private_checkpoint_stays_so(run, monkeypatch):
    saved = Path(shutil.copy(SAMPLES / "sum-count.json", "saved"))
    saved.chmod(0o600)
    assert run(*SEARCHES["sum-count"].split(), "--checkpoint", saved).status == 0
    assert saved.stat().st_mode & 0o777 == 0o600
    with saved.open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert run("status", "-", "--output", "report").status == 0
    assert Path("report").read_text() == run("status", saved).out


def test_a_notebook_shows_a_solution_as_its_picture(run, tmp_path):
    assert run("queens", 6, "--limit", 1, "--picture", tmp_path / "board.svg").status == 0
    assert tremaux.first(queens.problem(6))._repr_svg_() == (tmp_path / "board.svg").read_text()
