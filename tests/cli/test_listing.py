"""`--all` spells many paths of integers in a kernel, and must write what Python would."""

import random
from array import array
from itertools import accumulate, chain

import pytest
import reference
from problems import Queens

from tremaux import Solution
from tremaux.cli import spelling
from tremaux.cli.commands.queens import BoardView
from tremaux.cli.output import View
from tremaux.search.tree.folds import Collect
from tremaux.search.tree.paths import PackedPaths


@pytest.mark.parametrize("view", [View(), BoardView()])
def test_any_integers_are_spelt_as_python_does(view):
    chance = random.Random(1)
    numbers = [0, 9, 10, 99]
    if type(view) is View:
        numbers += [100, 999, 1000, -1, -10, 10**18, 2**63 - 1, -(2**63)]
    paths = [tuple(chance.choices(numbers, k=chance.randrange(4))) for _ in range(1500)]
    packed = PackedPaths(
        array("q", chain(*paths)), array("q", accumulate(map(len, paths), initial=0))
    )
    assert list(packed) == paths and packed[-1] == paths[-1]
    expected = "".join(view.line(Solution(Queens(0), path)) + "\n" for path in paths[3:-5])
    assert view.spelling.lines(packed[3:-5]) == expected.encode()


@pytest.mark.parametrize("flags", [(), ("--checkpoint", "saved")])
def test_a_long_listing_makes_few_objects(run, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(spelling, "WORTH_A_KERNEL", 1)
    monkeypatch.setattr(Collect, "LARGEST_BATCH", 50)
    line, made = BoardView.line, []
    monkeypatch.setattr(BoardView, "line", lambda *args: made.append(1) or line(*args))
    command = "queens", 9, "--limit", 340, "--engine", "vector", "--output", "all.txt"
    assert run(*command, *flags).status == 0
    rows = [[str(row + 1) for row in path] for path, _ in reference.solutions(Queens(9))]
    assert (tmp_path / "all.txt").read_text().splitlines() == list(map(" ".join, rows[:340]))
    assert len(made) <= 50


def test_upper_bound(run):
    command = "subsets", 3, "--best", "--upper-bound"
    assert [run(*command, cost).status for cost in ("0", "0.5", "-1", "x")] == [0, 0, 1, 2]
    assert "goes with --best" in run("subsets", 3, "--upper-bound", 1).err
