"""What the suites share: timing, C baselines, and the rows of the report."""

import functools
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tremaux.support import memory

BASELINES = Path(__file__).parent / "baselines"
BUILD = Path(__file__).parents[1] / "build"
TREMAUX = [sys.executable, "-m", "tremaux"]

# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


@dataclass
class Row:
    """One measured figure. A `target` is a floor, or with `at_most` a ceiling."""

    work: str
    figure: float
    unit: str = "x"
    target: float | None = None
    at_most: bool = False
    detail: str = ""

    def __str__(self):
        def shown(number):
            digits = f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
            return digits + (self.unit if self.unit in ("x", "%") else f" {self.unit}")

        goal = ""
        if self.target is not None:
            met = self.figure <= self.target if self.at_most else self.figure >= self.target
            goal = (
                f"{'≤' if self.at_most else '≥'} {shown(self.target)}{'' if met else ' (missed)'}"
            )
        return f"| {self.work} | {shown(self.figure)} | {goal} | {self.detail} |"


def timed(function, repeats=1):
    """The least wall time of `repeats` calls, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - began)
    return min(times), result


def measured_in(function):
    """The seconds, the result, and the most bytes that the call added to this process."""
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")  # forget the peak so far
    before = memory.in_use()
    seconds, result = timed(function)
    with open("/proc/self/status") as file:
        peak = next(int(line.split()[1]) * 1024 for line in file if line.startswith("VmHWM"))
    return seconds, result, peak - before


def process(*command, repeats=1, **options):
    """The least wall time of a whole process, and what it printed."""
    words = [str(word) for word in command]
    options = {"stdout": subprocess.PIPE, "text": True, "check": True, **options}
    return timed(lambda: subprocess.run(words, **options).stdout, repeats)


@functools.cache
def baseline(name):
    """The program that `baselines/NAME.c` compiles to."""
    BUILD.mkdir(exist_ok=True)
    program = BUILD / name
    source = BASELINES / f"{name}.c"
    subprocess.run(["cc", "-O3", "-march=native", source, "-o", program, "-lm"], check=True)
    return program


def ratio(work, theirs, ours, target=None, peer="C"):
    """How many times faster than `peer`, from the two times in seconds."""
    return Row(work, theirs / ours, "x", target, detail=f"{ours:.3g} s; {peer} {theirs:.3g} s")
