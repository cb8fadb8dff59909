"""The shared flags, through `tremaux run`."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

SOURCE = """
import tremaux

class Coins(tremaux.Problem):
    def __init__(self, amount, coins=(1, 3, 4)):
        self.amount, self.coins = amount, coins
    def start(self):
        return self.amount, 0
    def candidates(self, state):
        return [coin for coin in self.coins if state[0] // coin > 0]
    def step(self, state, coin):
        return state[0] - coin, state[1] + 1
    def is_solution(self, state):
        return state[0] == 0
    def cost(self, state):
        return state[1]

class Drawn(Coins):
    def draw(self, state):
        return f"<{state[1]}> & coins"

class Faulty(Coins):
    def candidates(self, state):
        while self.coins == "hangs":
            pass
        raise {"exits": SystemExit(0), "pipe": BrokenPipeError("\\x1b]0;title")}[self.coins]

four = Coins(4)
"""


@pytest.fixture
def coins(tmp_path, run):
    (tmp_path / "coins.py").write_text(SOURCE)
    return lambda *args, cls="Coins": run("run", f"{tmp_path}/coins.py:{cls}", *args)


@pytest.mark.parametrize(
    ("args", "lines"),
    [
        ((4,), ["(1, 1, 1, 1)"]),
        ((4, "--all"), ["(1, 1, 1, 1)", "(1, 3)", "(3, 1)", "(4,)"]),
        ((4, "--limit", 2), ["(1, 1, 1, 1)", "(1, 3)"]),
        ((4, "--count"), ["4"]),
        ((-4, "--count"), ["0"]),
        ((4, "coins=[1,2]", "--count", "--merge"), ["5"]),
        ((4, "--count", "--limit", 3), ["3"]),
        ((4, "--tally"), ["1\t1", "2\t2", "4\t1"]),
        ((6, "--best"), ["(3, 3)", "cost 2"]),
        ((6, "--shortest"), ["(3, 3)"]),
        ((1, "--sample", 2), ["(1,)", "(1,)"]),
        ((1, "--profile"), ["depth\tnodes\tsolutions", "0\t1\t0", "1\t1\t1"]),
        ((3, "--layers"), ["distance\tstates", "0\t1", "1\t2", "2\t1", "3\t1"]),
        (
            (1, "--all", "--trace"),
            ["start", "(1, 0)", "  step 1: solution", "  (0, 1)", "  retreat 1"],
        ),
    ],
)
def test_questions(coins, args, lines):
    ran = coins(*args)
    assert (ran.status, ran.lines, ran.err) == (0, lines, "")
    assert all(isinstance(json.loads(line), dict) for line in coins(*args, "--json").lines)


def test_estimate_and_explain(coins):
    assert json.loads(coins(4, "--estimate", "--json").out)["solutions"]["value"] == 4
    assert json.loads(coins(4, "--explain", "--json").out)["engine"] == "vector"
    assert "coins.py:" in coins(4.5, "--explain").out


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ((2, "[3]"), 1, "no solution"),
        ((2, "[3]", "--sample", 1), 1, "no solutions"),
        ((), 2, "amount"),
        (("[1,",), 2, "not a Python literal"),
        (("2**3",), 2, "not a Python literal"),
        (("range(3)",), 2, "not a Python literal"),
        (("false",), 2, "write False"),
        ((4, "--cont"), 2, "--count"),
        ((4, "--layers", "--count"), 2, "one question"),
        ((4, "--count", "--checkpoint", "-"), 2, "must be a file"),
        ((4, "--output", "same.svg", "--picture", "same.svg"), 2, "named twice"),
        ((99, "--tally", "--timeout", 0.05), 124, "found so far"),
        ((4, "--count", "--best"), 2, "one question"),
        ((4, "--engine", "vector", "--shortest"), 2, "auto, python or native"),
        ((4, "--picture", "board.gif"), 2, ".svg or .png"),
        ((4, "--all", "--checkpoint", "saved"), 2, "--output"),
        ((4, "[0]"), 3, 'coins.py", line 10'),
        ((99, "--count", "--timeout", 0.05), 124, "found so far"),
    ],
)
def test_exit_status(coins, args, status, message):
    ran = coins(*args)
    assert (ran.status, ran.out) == (status, "")
    assert message in ran.err


def test_a_missing_class_lists_those_that_are_there(coins):
    assert "Coins, Drawn" in coins(cls="Coin").err


def test_a_problem_needs_no_class(coins, run, tmp_path):
    assert coins("--count", cls="four").out == "4\n"
    assert "one of Coins, Drawn" in run("run", tmp_path / "coins.py").err
    (tmp_path / "one.py").write_text(
        "import tremaux\nprint('noise')\nclass Letters(tremaux.Problem):\n"
        " def __init__(self, word): self.word = word\n"
        " def candidates(self, path): return self.word\n"
        " def is_solution(self, path): return bool(path)\n"
    )
    ran = run("run", tmp_path / "one.py", "TO+GO=OUT", "--count")
    assert (ran.out, ran.err) == ("9\n", "noise\n")


@pytest.mark.parametrize("fault", ["exits", "pipe"])
def test_no_exception_of_a_hook_passes_for_success(coins, fault):
    ran = coins(4, fault, "--count", cls="Faulty")
    assert ran.status == 3 and "in candidates" in ran.err and "\x1b" not in ran.err


def test_a_timeout_ends_a_hook_that_never_returns(coins, tmp_path):
    program = "from tremaux import cli; cli.alarm.GRACE = 0.1; cli.main()"
    words = ["run", f"{tmp_path}/coins.py:Faulty", "4", "hangs", "--timeout", "0.2"]
    ran = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, timeout=60)
    assert ran.returncode == 124 and b"timeout" in ran.stderr


def test_bad_input_leaves_an_output_file_alone(coins, tmp_path):
    file = tmp_path / "out"
    assert coins(4, "--count", "--output", file).out == ""
    assert coins("[", "--output", file).status == 2
    assert file.read_text() == "4\n"


@pytest.mark.parametrize("question", ["--best", "--tally", "--profile"])
def test_pictures(coins, tmp_path, question):
    for name in ("a.svg", "a.png"):
        assert coins(6, question, "--picture", tmp_path / name, cls="Drawn").status == 0
    text = "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert ("<2>" if question == "--best" else "solutions") in text
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "tremaux", "subsets", "60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("args", [["--help"], ["queens", "6", "--count"]])
def test_small_jobs_load_no_compiler(args):
    program = f"import sys, tremaux.cli; tremaux.cli.run({args}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numba", "numpy", "llvmlite", "rich"} & set(modules)
