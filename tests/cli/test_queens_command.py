import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from queens_reference import boards, images, is_solution

SVG = "{http://www.w3.org/2000/svg}"


def parsed(lines):
    return [tuple(int(word) - 1 for word in line.split()) for line in lines]


def test_one_board_is_drawn(run):
    assert run("queens", 4).lines == [". . Q .", "Q . . .", ". . . Q", ". Q . ."]
    assert len(run("queens", 100).lines) == 100
    assert json.loads(run("queens", 4, "--json").out) == {"rows": [2, 4, 1, 3]}


@pytest.mark.parametrize("n", [101, 100_000])
def test_a_large_board_is_a_line(run, n):
    (rows,) = parsed(run("queens", n).lines)
    assert is_solution(rows, n)


def test_listing(run):
    assert parsed(run("queens", 8, "--all").lines) == boards(8)
    assert parsed(run("queens", 8, "--limit", 3).lines) == boards(8)[:3]
    unique = sorted({min(images(board)) for board in boards(8)})
    assert parsed(run("queens", 8, "--all", "--unique").lines) == unique
    assert set(parsed(run("queens", 8, "--sample", 9, "--unique").lines)) <= set(unique)


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ("3", 0),
        ("8", 92),
        ("13 --workers 2", 73712),
        ("13 --unique", 9233),
        ("8 --merge", 92),
        ("8 --unique --merge", 12),
        ("8 --unique --limit 50", 12),
        ("8 --limit 50", 50),
        ("9 --engine python", 352),
        ("8 --given a1", 4),
    ],
)
def test_counting(run, words, count):
    ran = run("queens", *words.split(), "--count")
    assert (ran.status, ran.out) == (0, f"{count}\n")


@pytest.mark.parametrize("given", [["1:4,3:8"], ["A4 c8"], ["a4", "3=8"], ["1:4; 1:4; c8,"]])
def test_given_queens_are_read_as_people_write_them(run, given):
    ran = run("queens", 8, "--all", *(f"--given={words}" for words in given))
    assert parsed(ran.lines) == [b for b in boards(8) if (b[0], b[2]) == (3, 7)] != []


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("3", 1, "no solution"),
        ("3 --all", 1, "no solution"),
        ("4 --given a1", 1, "no solution"),
        ("8 --given 4", 2, "not a square"),
        ("8 --given a9", 2, "column 1, row 9 is off"),
        ("8 --given a1,b2", 2, "attack each other"),
        ("2000 --given a1 --unique", 2, "none is unique"),
        ("2000 --count", 2, "not searched"),
        ("10000001", 2, "size of the board"),
        ("20 --count --timeout 0.05", 124, "found so far"),
    ],
)
def test_failures(run, words, status, message):
    ran = run("queens", *words.split())
    assert (ran.status, ran.out) == (status, "")
    assert message in ran.err


def test_a_trace_follows_the_textbook(run):
    def events(rows):
        for row in range(4):
            if all(abs(r - row) not in (0, len(rows) - c) for c, r in enumerate(rows)):
                yield "step", [*rows, row]
                yield from events([*rows, row])
                yield "retreat", [*rows, row]

    traced = [json.loads(line) for line in run("queens", 4, "--trace", "--all", "--json").lines]
    assert [(r["event"], r["path"]) for r in traced if r["path"]] == list(events([]))
    last = [line.strip() for line in run("queens", 4, "--trace").lines[-4:]]
    assert last == run("queens", 4).lines


def test_a_picture_has_a_crown_on_each_queens_square(run, tmp_path):
    path = tmp_path / "board.svg"
    assert run("queens", 8, "--picture", path).status == 0
    crowns = ElementTree.parse(path).iter(f"{SVG}polygon")
    squares = [f"translate({column} {row})" for column, row in enumerate(boards(8)[0])]
    assert [crown.get("transform") for crown in crowns] == squares
    assert run("queens", 200, "--picture", path).status == 0
    assert len(list(ElementTree.parse(path).iter(f"{SVG}circle"))) == 200


@pytest.mark.parametrize(("n", "unused"), [(8, "llvmlite"), (12, "numba")])
def test_a_count_loads_only_what_it_needs(n, unused):
    command = [sys.executable, "-X", "importtime", "-m", "tremaux", "queens", str(n), "--count"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "tremaux.questions" in imports
    assert unused not in imports and "numpy" not in imports


@pytest.mark.parametrize(
    ("words", "count"),
    [("8", 92), ("8 --unique", 12), ("8 --given a1", 4), ("13", 73712), ("1 --unique", 1)],
)
def test_an_estimate_is_of_the_count_that_would_run(run, words, count):
    estimate = json.loads(run("queens", *words.split(), "--estimate", "--json").out)
    assert estimate["solutions"]["value"] == pytest.approx(count)
    assert estimate["nodes"]["value"] < {"13": 200_000}.get(words, 700)  # the plain tree has more
