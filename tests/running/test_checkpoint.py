import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest
import reference
from problems import QUEENS, Assignment, Compositions, Derangements, Latin, Queens
from running.saved import sampled

import tremaux
from tremaux.running import scheduler
from tremaux.search.identity import identity
from tremaux.support import store

HERE = Path(__file__).parent
PROBLEMS = HERE.parents[1] / "bench" / "problems.py"

TREE = """
SIZE = 3
def is_deep(path):
    return len(path) == SIZE
class Tree(Problem):
    def __init__(self, n): self.choices = set("abc"[:n])
    def candidates(self, path): return sorted(self.choices)
    def is_solution(self, path): return is_deep(path)
"""


def stopped_after(steps):
    """Make a run time out after so many steps of the scheduler."""
    step, left = scheduler._Run.step, iter(range(steps))

    def step_or_stop(run):
        if next(left, None) is None:
            raise tremaux.Timeout("enough for now")
        return step(run)

    return mock.patch.object(scheduler._Run, "step", step_or_stop)


@pytest.mark.parametrize(
    ("question", "problem", "engines"),
    [
        (tremaux.count, Queens(8), ["python", "native", "vector"]),
        (tremaux.tally, Compositions(13), ["python", "native", "vector"]),
        (tremaux.profile, Compositions(12), ["native", "vector"]),
        (tremaux.count, Latin(5), ["python", "native"]),
        (tremaux.best, Assignment(8), ["python", "native"]),
        (tremaux.first, Queens(14), ["python", "native"]),
    ],
)
def test_any_engine_resumes_what_any_other_saved(tmp_path, question, problem, engines):
    file, chance, stops = tmp_path / "saved", random.Random(4), 0
    while True:
        options = {"engine": chance.choice(engines), "workers": chance.randint(1, 3)}
        with stopped_after(chance.randint(1, 4 + stops)), reference.tiny_slices(50):
            try:
                answer = question(problem, checkpoint=file, **options)
                break
            except tremaux.Timeout:
                stops += 1
    assert answer == question(problem) and stops > 0
    with stopped_after(0):
        assert question(problem, checkpoint=file) == answer


def test_choices_that_are_no_numbers_are_saved(tmp_path, define):
    problem = define(TREE)["Tree"](2)
    for _ in range(2):
        assert tremaux.first(problem, checkpoint=tmp_path / "saved").path == ("a", "a", "a")


def start(*args):
    """The command, saving a hundred times a second."""
    program = "from tremaux.running import checkpoint as c; c.SAVE_EVERY = 0.01\n"
    program += "from tremaux.cli import main; main()"
    command = [sys.executable, "-c", program, "run", *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def until_saved(process, file):
    before = file.read_bytes() if file.exists() else b""
    while process.poll() is None and (not file.exists() or file.read_bytes() == before):
        time.sleep(0.005)


def killed_repeatedly(file, *args):
    chance, kills = random.Random(7), 0
    while True:
        with start(*args, "--checkpoint", file, "--workers", chance.randint(1, 3)) as process:
            if kills < 12:
                until_saved(process, file)
                time.sleep(chance.uniform(0, 0.005 * kills))
                process.kill()
            out, err = process.communicate()
        if process.returncode != -signal.SIGKILL:
            assert process.returncode == 0, err
            return out, kills
        kills += 1


def test_a_count_survives_kill_9(tmp_path):
    args = f"{PROBLEMS}:Queens", 16, "--count", "--engine", "vector"
    out, kills = killed_repeatedly(tmp_path / "saved", *args)
    assert int(out) == 14772512 and kills >= 2


def test_each_solution_is_written_exactly_once(tmp_path):
    listing = tmp_path / "listing"
    args = f"{PROBLEMS}:Derangements", 9, "--all", "--output", listing, "--engine", "native"
    _, kills = killed_repeatedly(tmp_path / "saved", *args)
    expected = [repr(solution.path) for solution in tremaux.solutions(Derangements(9))]
    assert listing.read_text().splitlines() == expected and kills >= 2


def test_a_listing_that_was_changed_is_refused(tmp_path, run):
    listing = tmp_path / "listing"
    args = "queens", 6, "--all", "--output", listing, "--checkpoint", tmp_path / "saved"
    assert run(*args).status == run(*args).status == 0
    assert len(listing.read_text().splitlines()) == 4
    listing.write_text("mine\n" * 20)
    assert "does not begin with" in run(*args).err
    assert listing.read_text() == "mine\n" * 20


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
def test_a_signal_saves_and_a_second_process_is_refused(tmp_path, run, number, status):
    file = tmp_path / "saved"
    args = f"{PROBLEMS}:Queens", 22, "--count", "--checkpoint", file
    with start(*args) as process:
        until_saved(process, file)
        second = run("run", *args)
        process.send_signal(number)
        process.communicate()
    assert process.returncode == status
    assert second.status == 2 and "in use" in second.err
    shown = json.loads(run("status", file, "--json").out)
    assert (shown["problem"], shown["question"]) == ("Queens", "count")
    assert "time left" in run("status", file).out


@pytest.mark.parametrize(
    ("old", "new", "n", "reason"),
    [
        ("", "", 3, "other parameters"),
        ("SIZE = 3", "SIZE = 4", 2, "hooks were edited"),
        ("== SIZE", ">= SIZE", 2, "hooks were edited"),
        ("sorted(self.choices)", "sorted(self.choices)[::-1]", 2, "hooks were edited"),
        ("Tree", "Bush", 2, "another problem"),
        ("(path):\n", "(path: tuple) -> bool:  # a comment\n    'And a docstring.'\n\n", 2, None),
    ],
)
def test_identity(tmp_path, define, old, new, n, reason):
    file = tmp_path / "saved"
    assert tremaux.count(define(TREE)["Tree"](2), checkpoint=file) == 8
    before, names = file.read_bytes(), define(TREE.replace(old, new, 1))
    problem = names.get("Bush", names.get("Tree"))(n)
    if reason is None:
        assert tremaux.count(problem, checkpoint=file) == 8
    else:
        with pytest.raises(tremaux.InputError, match=reason):
            tremaux.count(problem, checkpoint=file)
    assert file.read_bytes() == before


EDITED = """
import dataclasses, enum, functools, pathlib, typing
{}
class P(Problem):
    {}
    def candidates(self, path): return range(3)
    def is_solution(self, path): return len(path) == {}
    def weight(self, path): return {}
"""
READ = "return int(pathlib.Path(FILE).read_text())"


@pytest.mark.parametrize(
    ("outside", "inside", "weight", "old", "new"),
    [
        ("", f"@functools.cached_property\n    def k(self): {READ}", "self.k", "", ""),
        (f"@functools.cache\ndef k(): {READ}", "", "k()", "", ""),
        (f"def k(): {READ}", "", "k()", "", ""),
        ("class V(typing.NamedTuple):\n    x: int = 1", "", "V().x", "int = 1", "int = 2"),
        (
            "V = dataclasses.make_dataclass('V', ['x', 'y'])",
            "",
            "V(2, 1).y",
            "'x', 'y'",
            "'y', 'x'",
        ),
        ("E = enum.Enum('E', 'A')", "", "sum(1 for _ in E)", "'A'", "'A B'"),
        ("", "def k(self): return 1", "getattr(self, chr(107))()", "return 1", "return 2"),
        ("def k(): return k.value\nk.value = 1", "", "k()", "value = 1", "value = 2"),
    ],
)
@pytest.mark.parametrize("depth", [8, "8 and sum(path) == 1"])
def test_an_edit_to_what_the_hooks_read_is_refused(
    tmp_path, define, outside, inside, weight, old, new, depth
):
    source, file, table = (
        EDITED.format(outside, inside, depth, weight),
        tmp_path / "saved",
        tmp_path / "k",
    )
    source = source.replace("range(3)", "range(3 * (len(path) < 8))")
    table.write_text("1")
    for steps in 30, 3:  # unchanged, it resumes
        with stopped_after(steps), reference.tiny_slices(), pytest.raises(tremaux.Timeout):
            tremaux.count(
                define(source, FILE=table)["P"](), checkpoint=file, engine="python", workers=1
            )
    table.write_text("2")
    with pytest.raises(tremaux.InputError, match="is the checkpoint of this problem"):
        tremaux.count(define(source.replace(old, new), FILE=table)["P"](), checkpoint=file)


@pytest.mark.parametrize(
    ("outside", "inside", "weight"),
    [
        ("", "def __k(self): return 1234", "self.__k()"),
        ("R = __import__('re').compile('1234')", "", "R.groups"),
        ("T = __import__('types').MappingProxyType({0: 1234})", "", "T[0]"),
        ("def at(n): return lambda: n\nT = [at(1234), at(4321)]", "", "T[0]()"),
        ("@functools.singledispatch\ndef k(x): return 1234", "", "k(0)"),
        ("class V(tuple):\n    def __new__(cls): return 1234", "", "V()"),
        ("class E(enum.Enum):\n    A = 1\n    def _k(self): return 1234", "", "E.A._k()"),
        ("class M(type):\n    k = 1234\nclass V(metaclass=M): pass", "", "V.k"),
        ("def k(): return 1234", "", "globals()[chr(107)]()"),
        ("class V:\n    k = 1234", "", "int('{0.k}'.format(V))"),
    ],
)
def test_the_code_is_known_however_it_is_reached(define, outside, inside, weight):
    source = EDITED.format(outside, inside, 8, weight)
    swapped = source.replace("1234", "x").replace("4321", "1234").replace("x)", "4321)")
    edited = swapped if "4321" in source else source.replace("1234", "4321")
    before, again, after = (
        identity(define(s)["P"](), ["weight"]) for s in (source, source, edited)
    )
    assert before == again != after


@pytest.mark.parametrize("folder", ["my-packages", "site-packages"])
def test_code_is_known_wherever_it_lies(tmp_path, run, folder):
    (home := tmp_path / folder).mkdir()
    (home / "other-1.0.dist-info").mkdir()
    args = "run", home / "far.py", "--count", "--checkpoint", tmp_path / "saved"
    for last, status in ("1", 0), ("2", 2):
        rare = f"{last} if path == (2, 0, 1, 1, 2, 0, 0, 1, 2) else 1"
        (home / "far.py").write_text("from tremaux import *" + EDITED.format("", "", 9, rare))
        assert run(*args).status == status


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda saved: saved[:-20], "damaged"),
        (lambda saved: saved.replace(b'"result":4', b'"result":5'), "damaged"),
        (lambda saved: b"my thesis\n", "not a checkpoint"),
        (lambda saved: b"", "not a checkpoint"),
        (lambda saved: saved.replace(b'"format": 2', b'"format": 99'), "later Tremaux"),
    ],
)
def test_a_file_that_does_not_fit_is_left_alone(tmp_path, spoil, reason):
    file = tmp_path / "saved"
    tremaux.count(Queens(6), checkpoint=file)
    with pytest.raises(tremaux.InputError, match="another question"):
        tremaux.profile(Queens(6), checkpoint=file)
    file.write_bytes(spoilt := spoil(file.read_bytes()))
    with pytest.raises(tremaux.InputError, match=reason):
        tremaux.count(Queens(6), checkpoint=file)
    assert file.read_bytes() == spoilt


def test_a_full_disk_leaves_the_last_good_checkpoint(tmp_path):
    file = tmp_path / "saved"
    with pytest.raises(tremaux.Timeout):
        tremaux.count(Queens(12), checkpoint=file, engine="python", timeout=0.05)
    good, full = file.read_bytes(), OSError(errno.ENOSPC, "No space left on device")
    with mock.patch.object(os, "fsync", side_effect=full), pytest.raises(OSError, match="space"):
        tremaux.count(Queens(12), checkpoint=file)
    assert file.read_bytes() == good
    assert tremaux.count(Queens(12), checkpoint=file) == QUEENS[12]


def test_candidates_in_another_order_are_noticed(tmp_path):
    (tmp_path / "sets.py").write_text(
        "import tremaux\n"
        "class Words(tremaux.Problem):\n"
        "    def candidates(self, path): return set('abcdefghij')\n"
        "    def is_solution(self, path): return len(path) == 30\n"
    )
    script = (
        f"import sys, tremaux.cli, {__name__} as tests\n"
        "with tests.stopped_after(4): sys.exit(tremaux.cli.run(sys.argv[1:]))\n"
    )
    command = [sys.executable, "-c", script, "run", "sets.py:Words", "--count"]
    runs = [
        subprocess.run(
            [*command, "--engine", "python", "--checkpoint", "saved"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
        )
        for seed in "112"
    ]
    assert [run.returncode for run in runs] == [124, 124, 2], [run.stderr for run in runs]
    assert "sorted(...)" in runs[2].stderr


@pytest.mark.parametrize("file", sorted(HERE.glob("saved/*.json")), ids=lambda file: file.stem)
def test_every_format_still_resumes_on_every_python(tmp_path, file):
    """These files are never made again: every release must finish them."""
    version, name = file.stem.split("-")[:2]
    question, problem = sampled.SEARCHES[name]
    file = shutil.copy(file, tmp_path)
    assert store.read(Path(file))[1] == int(version) and store.read(Path(file))[2]["agenda"]
    assert question(problem, checkpoint=file) == question(problem)


@pytest.mark.parametrize(("n", "engines"), [(16, ("auto", "native")), (15, ("vector", "auto"))])
def test_queens_resumes_whichever_method_began_it(tmp_path, run, n, engines):
    args = "queens", n, "--count", "--checkpoint", tmp_path / "saved", "--engine"
    with stopped_after(2):
        assert run(*args, engines[0]).status == 124
    assert run(*args, engines[1]).out == f"{QUEENS[n]}\n"
