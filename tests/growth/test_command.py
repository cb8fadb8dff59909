import json

import pytest


@pytest.fixture
def times(tmp_path):
    path = tmp_path / "times.csv"
    path.write_text("n,seconds\n" + "".join(f"{2**k},{4**k / 1e6}\n" for k in range(4, 12)))
    return path


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ([], 0),
        (["--expect", "O(n**2)"], 0),
        (["--expect", "n log n"], 1),
        (["--expect", "n^3"], 1),
        (["--at-most", "n^3"], 0),
        (["--at-most", "n"], 1),
    ],
)
def test_the_exit_status(run, times, flags, status):
    ran = run("growth", times, *flags)
    assert (ran.status, ran.lines[0][:12]) == (status, "Time: O(n^2)")


def test_at_most_says_when_it_cannot_tell(run, tmp_path):
    path = tmp_path / "sort.csv"
    path.write_text("n,seconds\n" + "".join(f"{2**k},{k * 2**k}\n" for k in range(10, 20)))
    ran = run("growth", path, "--at-most", "n")
    assert ran.status == 2 and ran.lines[-1].startswith("At most n: cannot tell")
    assert json.loads(run("growth", path, "--at-most", "n", "--json").out)["passed"] is False
    assert run("growth", path, "--at-most", "n log n").lines[-1] == "At most n log n: yes."


def test_a_base_counts(run, times, tmp_path):
    times.write_text("n,ms\n" + "".join(f"{n},{3**n}\n" for n in range(4, 14)))
    assert [run("growth", times, "--at-most", b).status for b in ("3^n", "c^n", "1^n")] == [0, 0, 2]
    assert run("growth", times, "--at-most", "2^n", "--report", tmp_path / "a.xlsx").status == 1


def test_json_and_files(run, times, tmp_path):
    picture, report = tmp_path / "a.png", tmp_path / "a.xlsx"
    ran = run("growth", times, "--json", "--predict", 1e4, "--picture", picture, "--report", report)
    record = json.loads(ran.out)
    assert record["best"] == "n^2"
    assert record["predictions"][0]["value"] == pytest.approx(100, rel=0.05)
    assert picture.read_bytes()[1:4] == b"PNG" and report.read_bytes()[:2] == b"PK"
    assert int.from_bytes(picture.read_bytes()[16:20]) == 1920


def test_several_series(run, tmp_path):
    path = tmp_path / "two.csv"
    path.write_text("n,scan,pairs\n" + "".join(f"{4**k},{4**k},{16**k}\n" for k in range(2, 8)))
    ran = run("growth", path, "--json", "--at-most", "n")
    assert [json.loads(line)["best"] for line in ran.lines] == ["n", "n^2"] and ran.status == 1
    assert run("growth", path, "--series", "scan", "--at-most", "n").status == 0
    assert "--series" in run("growth", path, "--picture", tmp_path / "a.svg").err


def test_a_function_and_its_input(run, tmp_path):
    path = tmp_path / "growth_subject.py"
    path.write_text(
        "def make_input(n): return [0] * n\n"
        "def text(n): return 'x' * n\n"
        "def copy(values): print('noise'); return values + [1]\n"
    )
    flags = "--sizes", "1000,1e4,100_000", "--budget", 0.2
    record = json.loads(run("growth", f"{path}:copy", *flags, "--memory", "--json").out)
    assert record["sizes"] == [1000, 10_000, 100_000]
    assert record["memory"]["best"] == "n"
    raised = run("growth", f"{path}:copy", "--input", "text", *flags)
    assert raised.status == 3 and "TypeError" in raised.err


@pytest.mark.parametrize("target", [["planets"], ["--command", "echo {n}"]])
def test_planets_and_programs(run, target):
    ran = run("growth", *target, "--sizes", "2,4,8", "--json")
    assert json.loads(ran.out)["sizes"] == [2, 4, 8]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give FILE.py:FUNCTION"),
        (["missing.csv"], "No such file"),
        (["missing.py"], "must be FILE.py:NAME"),
        (["planets", "--expect", "fast"], "not a class"),
        (["planets", "--sizes", "1,000"], "not a size"),
        (["planets", "--report", "a.csv"], "must end in .xlsx"),
        (["times.csv", "--memory"], "does not go with"),
    ],
)
def test_bad_input(run, words, cause):
    ran = run("growth", *words)
    assert ran.status == 2 and cause in ran.err


@pytest.mark.parametrize(
    ("header", "extra", "flags", "status"),
    [
        ("bubble", lambda k: 4**k, [], 2),
        ("bubble mean", lambda k: 4**k, [], 2),
        ("bubble", lambda k: 4**k, ["--time-column", "time"], 0),
        ("stddev (ms)", lambda k: k, [], 0),
        ("comparisons", lambda k: 4**k, [], 0),
        ("iterations", lambda k: 1000 if k < 8 else 10, [], 0),
        ("threads", lambda k: 1 if k < 10 else 8, ["--time-column", "time"], 2),
        ("sort", lambda k: "heap" if k < 10 else "bubble", [], 2),
    ],
)
def test_at_most_does_not_pass_over_a_column(run, times, header, extra, flags, status):
    rows = (f"{2**k},{2**k},{extra(k)}\n" for k in range(4, 12))
    times.write_text(f"n,time,{header}\n" + "".join(rows))
    ran = run("growth", times, "--at-most", "n^2", *flags)
    assert ran.status == status and (repr(header) in ran.lines[-1]) == bool(status)


@pytest.mark.parametrize(
    ("more", "cause"),
    [("n,ms\n1,1\n2,3\n4,8\n8,23\n", "drift apart"), ("16,-\n", "line 6 has a size but no time")],
)
def test_at_most_does_not_pass_over_rows(run, times, more, cause):
    times.write_text("n,ms\n1,1\n2,2\n4,4\n8,8\n" + more)
    ran = run("growth", times, "--at-most", "n^2")
    assert ran.status == 2 and cause in ran.lines[-1]
