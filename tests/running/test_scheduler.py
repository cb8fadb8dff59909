import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from problems import QUEENS, Uncompiled

import tremaux
from tremaux.running import Settings, complete, scheduler, stream
from tremaux.running.job import Job, Slice


class Numbers(Job):
    """Lists `range(n)`, a random few at a time."""

    ordered = True

    def __init__(self, n, fails_at=None):
        self.n, self.fails_at, self.runs = n, fails_at, 0

    def tasks(self):
        return [range(self.n)]

    def run(self, task, budget):
        self.runs += 1
        cut = random.Random(task.start).randint(1, 9)
        time.sleep(cut / 20_000)
        if self.fails_at in task[:cut]:
            return Slice(list(range(task.start, self.fails_at)), [], error=KeyError(self.fails_at))
        return Slice(list(task[:cut]), [task[cut:]] if task[cut:] else [])

    def split(self, task):
        return [task[: len(task) // 3], task[len(task) // 3 :]] if len(task) > 2 else [task]

    def empty(self):
        return []

    def combine(self, earlier, later):
        return earlier + later


@pytest.mark.parametrize("count", [1, 2, 7])
@pytest.mark.parametrize("ordered", [True, False])
def test_all_the_work_is_done_once(count, ordered):
    job = Numbers(1500)
    job.ordered = ordered
    result = complete(job, Settings(count))
    assert (result if ordered else sorted(result)) == list(range(1500))


def test_an_error_waits_for_the_results_before_it():
    seen = []
    with pytest.raises(KeyError):
        for numbers in stream(Numbers(1500, fails_at=900), Settings(4)):
            seen += numbers
    assert seen == list(range(900))


def test_work_does_not_run_far_ahead_of_its_reader():
    job = Numbers(10**9)
    results = stream(job, Settings(3))
    for _ in range(200):
        next(results)
    results.close()
    assert job.runs < 300


class Stubborn(Numbers):
    """Its slices on threads go on until they are hurried."""

    def __init__(self, n):
        super().__init__(n)
        self.hurried, self.waits = threading.Event(), []

    def run(self, task, budget):
        if threading.current_thread() is not threading.main_thread():
            self.hurried.clear()
            self.waits.append(self.hurried.wait(10))
        return super().run(task, budget)

    def split(self, task):
        return [task]

    def hurry(self):
        self.hurried.set()


def test_a_slice_is_hurried_while_another_thread_is_idle():
    job = Stubborn(100)
    assert complete(job, Settings(2)) == list(range(100))
    assert job.waits and all(job.waits)


class Where(Uncompiled):
    """Hurries once a solution has been found in another process."""

    def __init__(self, n):
        super().__init__(n)
        self.home = os.getpid()

    def cost(self, state):
        time.sleep(0.01 * (os.getpid() == self.home))
        return os.getpid()


def test_an_uncompiled_problem_moves_to_processes_only_if_asked():
    by_process = tremaux.tally(Where(10), workers=2, engine="python")
    assert sum(by_process.values()) == QUEENS[10]
    assert by_process.keys() - {os.getpid()}
    assert tremaux.tally(Where(8)) == {os.getpid(): 92}


@pytest.mark.parametrize("needs", ["a file", "a thread", "the order of a set"])
def test_what_a_new_process_would_lack_stays_at_home(tmp_path, needs):
    (tmp_path / "table").write_bytes(bytes(range(200)))
    with (tmp_path / "table").open("rb", 0) as table, ThreadPoolExecutor(1) as pool:

        class Needy(tremaux.Problem):
            def candidates(self, path):
                return set("abcdef") if needs == "the order of a set" else "abcdef"

            def is_solution(self, path):
                time.sleep(0.0005)
                return len(path) == 4

        def from_file(path):
            table.seek(path.count("a"))
            return table.read(1)[0]

        problem = Needy()
        problem.weight = {
            "a file": from_file,
            "a thread": lambda path: pool.submit(path.count, "a").result(),
            "the order of a set": lambda path: path.count("a"),
        }[needs]
        assert tremaux.count(problem, workers=2, engine="python", timeout=60) == 4 * 6**3


def test_what_cannot_be_pickled_stays_at_home():
    class Functions(tremaux.Problem):
        def candidates(self, path):
            return [lambda: 0, lambda: 1]

        def is_solution(self, path):
            return len(path) == 11

    with mock.patch.object(scheduler, "BEFORE_PROCESSES", 0):
        found = [
            [f() for f in s.path]
            for s in tremaux.solutions(Functions(), engine="python", workers=2)
        ]
    assert found == [list(map(int, f"{i:011b}")) for i in range(2**11)]


@pytest.mark.parametrize("engine", ["python", "vector"])
def test_ctrl_c(engine):
    program = (
        "import tremaux; from tremaux.puzzles.queens import Queens\n"
        f"tremaux.count(Queens(25), engine={engine!r}, progress=lambda p: print(flush=True))"
    )
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(3):
            process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[1].splitlines()[-1] == b"KeyboardInterrupt"
