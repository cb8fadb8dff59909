"""Battleship fleets: whole processes on a warm cache, beside a profile DP in C."""

import json
import subprocess
import tempfile
from pathlib import Path

import tremaux
from bench.harness import TREMAUX, Row, baseline, process, timed
from tremaux.puzzles import fleet

FLEET = [*TREMAUX, "fleet"]
BULK = 1_000_000
GENERATED, HARDEST = 120, 30


def run():
    yield Row("`fleet`, one board", process(*FLEET, repeats=5)[0], "s", 0.5, at_most=True)
    yield from _counts()
    for flags in [], ["--json"]:
        seconds, _ = process(*FLEET, "--sample", BULK, *flags, stdout=subprocess.DEVNULL)
        work = f"`{' '.join(['fleet --sample', str(BULK), *flags])}`"
        yield Row(work, BULK / seconds, "boards/s", 100_000)
    yield from _solitaire()


def _counts():
    classic, touching = fleet.Fleet(), fleet.Fleet((5, 4, 3, 3, 2), touching=True)
    theirs, expected = _in_c(classic)
    beside = f"C profile DP, count only: {theirs:.3g} s"
    seconds, printed = process(*FLEET, "--count", repeats=3)
    assert int(printed) == expected
    yield Row("`fleet --count`", seconds, "s", 1.5, at_most=True, detail=beside)
    seconds, printed = process(*FLEET, "--odds", "--json", repeats=3)
    assert json.loads(printed)["boards"] == expected
    yield Row("`fleet --odds`", seconds, "s", 2, at_most=True, detail=beside)
    for work, rules in [
        ("10x10", classic),
        ("11x11", fleet.Fleet(height=11, width=11)),
        ("12x10, with no diagonal to mirror in", fleet.Fleet(height=12)),
        ("10x10, 5,4,3,3,2 touching", touching),
    ]:
        theirs, expected = _in_c(rules)
        ours, count = timed(lambda rules=rules: fleet.count(rules), repeats=3)
        assert count == expected
        detail = f"{ours:.3g} s; C {theirs:.3g} s"
        yield Row(f"`fleet.count` in the library, {work}", theirs / ours, detail=detail)


def _in_c(rules):
    words = rules.height, rules.width, int(rules.touching), *rules.ships
    seconds, printed = process(baseline("fleet"), *words, repeats=2)
    return seconds, int(printed)


def _solitaire():
    seconds, puzzles = timed(lambda: [fleet.generate(seed=seed) for seed in range(GENERATED)])
    yield Row("generate a unique 10x10 solitaire puzzle", 1000 * seconds / GENERATED, "ms")
    puzzles.sort(key=lambda puzzle: sum(tremaux.profile(fleet.Solitaire(puzzle)).nodes))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "puzzles.txt")
        file.write_text("\n\n".join(map(str, puzzles[-HARDEST:])))
        seconds, printed = process(*FLEET, "--solve", file, "--json", repeats=3)
    assert [json.loads(line)["unique"] for line in printed.splitlines()] == [True] * HARDEST
    yield Row(
        "`fleet --solve`, each hard puzzle of a batch, with proof of uniqueness",
        1000 * seconds / HARDEST,
        "ms",
        50,
        at_most=True,
        detail=f"the {HARDEST} largest trees of {GENERATED} puzzles with no spare hint",
    )
