import json
import math
import subprocess
import sys
import time

import pytest
from queens_reference import ALL, UNIQUE

SOURCE = """
from tremaux import Problem

class Bits(Problem):
    def __init__(self, n, base=2):
        self.n, self.base = n, base

    def start(self):
        return 0, 0

    def candidates(self, state):
        return range(self.base if state[0] < self.n else 0)

    def step(self, state, digit):
        return state[0] + 1, state[1] + digit

    def is_solution(self, state):
        return state[0] == self.n

    def cost(self, state):
        return state[1]
"""


@pytest.fixture
def bits(tmp_path):
    (file := tmp_path / "swept_bits.py").write_text(SOURCE)
    return file


def b_file(values, sizes):
    return [f"{n} {values[n]}" for n in sizes]


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        ("n=0..3", ["0 1", "1 2", "2 4", "3 8"]),
        ("n=1..5:2 base=3 --count", ["1 3", "3 27", "5 243"]),
        ("base=2..3 4", ["2 16", "3 81"]),
        ("n=70..70 --merge", [f"70 {2**70}"]),
        ("n=2..3 --count --limit 5", ["2 4", "3 5"]),
        ("n=1..2 --tally", [f"{n} {k} {math.comb(n, k)}" for n in (1, 2) for k in range(n + 1)]),
        ("n=1..1 --tally --merge", ["1 0 1", "1 1 1"]),
        ("n=2..2 --layers", ["2 0 1", "2 1 2", "2 2 3"]),
        ("n=1..1 --profile", ["1 0 1 0", "1 1 2 2"]),
        ("n=3..3 --json", ['{"size": 3, "count": 8}']),
    ],
)
def test_every_counting_question_is_swept(run, bits, words, lines):
    ran = run("run", bits, "--sweep", *words.split())
    assert (ran.status, ran.lines) == (0, lines)


def test_queens_make_a_b_file(run, tmp_path):
    ran = run("queens", "--sweep", "0..9", "--output", tmp_path / "b.txt")
    assert (tmp_path / "b.txt").read_text().splitlines() == b_file(ALL, range(10))
    assert [line.split(" should take about ")[0] for line in ran.err.splitlines()] == [
        f"n={n}" for n in range(1, 10)
    ]
    assert run("queens", "--sweep", "n=1..8", "--unique").lines == b_file(UNIQUE, range(1, 9))


def test_a_timeout_keeps_what_was_found(run, bits, tmp_path):
    saved = tmp_path / "saved.json"
    words = "run", bits, "--engine", "python", "--checkpoint", saved, "--sweep"
    assert run(*words, "n=2..2").status == 0
    nodes = []
    for _ in range(2):
        ran = run(*words, "n=2..50:48", "--timeout", 0.7)
        assert (ran.status, ran.lines) == (124, ["2 4"])
        nodes.append(json.loads(run("status", f"{saved}.size50", "--json").out)["nodes"])
    assert nodes[0] < nodes[1] and "is spent" in ran.err
    assert json.loads(run("status", saved, "--json").out)["sizes_done"] == "2"


def test_a_range_may_grow_and_nothing_is_counted_twice(run, tmp_path):
    words = "queens", "--checkpoint", tmp_path / "saved.json", "--sweep"
    run(*words, "4..7")
    ran = run(*words, "3..8")
    assert ran.lines == b_file(ALL, range(3, 9))
    assert [line.split()[0] for line in ran.err.splitlines()] == ["n=8"]
    assert not list(tmp_path.glob("*.size*"))


@pytest.mark.parametrize("question", ["--merge", "--tally --merge", "--layers", "--profile"])
def test_every_counting_question_resumes(run, bits, tmp_path, question):
    words, saving = ("run", bits, *question.split()), ("--checkpoint", tmp_path / "saved.json")
    assert run(*words, *saving, "--sweep", "1..2").status == 0
    assert run(*words, *saving, "--sweep", "1..4").out == run(*words, "--sweep", "1..4").out != ""


def test_a_killed_sweep_resumes(run, tmp_path):
    words = ["queens", "--sweep", "16..18", "--checkpoint", str(tmp_path / "saved.json")]
    with subprocess.Popen([sys.executable, "-m", "tremaux", *words], stdout=subprocess.PIPE) as it:
        assert it.stdout.readline().split() == [b"16", b"14772512"]
        time.sleep(0.05)
        it.kill()
    assert run(*words).lines == b_file(ALL, range(16, 19))


@pytest.mark.parametrize(
    ("words", "edit", "message"),
    [
        ("n=1..4 base=3", "", "another problem"),
        ("n=1..4 --tally", "", "another question"),
        ("base=1..4", "", "another name"),
        ("n=1..4", " - 1", "saved.json is the checkpoint of this problem before its hooks"),
    ],
)
def test_another_sweep_is_refused(run, bits, tmp_path, words, edit, message):
    saved = tmp_path / "saved.json"
    assert run("run", bits, "--sweep", "n=1..3", "--checkpoint", saved).status == 0
    before = saved.read_bytes()
    bits.write_text(SOURCE.replace("== self.n", f"== self.n{edit}"))
    ran = run("run", bits, "--checkpoint", saved, "--sweep", *words.split())
    assert (ran.status, ran.out, saved.read_bytes()) == (2, "", before)
    assert message in ran.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --sweep n=3", "is no range"),
        ("run --sweep 2n=1..3", "is no range"),
        ("run --sweep n=3..1", "must rise"),
        ("run --sweep n=1..3:0", "must rise"),
        ("run 4 --sweep size=1..3", "unexpected keyword argument 'size'"),
        ("run n=2 --sweep n=1..3", "the sweep gives n its values"),
        ("run --sweep n=1..3 --all", "--all does not go with --sweep"),
        ("run --sweep n=1..3 --explain", "--explain does not go with --sweep"),
        ("run --sweep n=1..3 --trace", "--trace does not go with --sweep"),
        ("queens", "give either the size N"),
        ("queens 8 --sweep 1..3", "give either the size N"),
        ("queens --sweep k=1..3", "give either the size N"),
        ("queens --sweep -1..3", "size of the board"),
    ],
)
def test_bad_input(run, bits, words, message):
    command, *rest = words.split()
    ran = run(command, *([bits] if command == "run" else []), *rest)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
