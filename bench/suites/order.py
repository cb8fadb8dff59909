"""The questions that need depth-first order or paths, against `count` on the same tree."""

import random
import tempfile
from pathlib import Path

import tremaux
from bench import problems
from bench.harness import TREMAUX, Row, baseline, process, ratio, timed
from bench.suites.engine import MASKS


def priced(problem):
    """The same tree, with a cost that is a hash of the state."""

    class Priced(type(problem)):
        def cost(self, state):
            return (state[0] ^ state[-1]) & 1023

    return _recast(problem, Priced)


def unsolved(problem):
    """Much the same tree, in which `first` must visit every node."""
    cls = type(problem)

    class Unsolved(cls):
        wanted = -1

        def is_solution(self, state):
            return cls.is_solution(self, state) and state[0] == self.wanted

        def candidates(self, state):
            return tremaux.bits(0) if cls.is_solution(self, state) else cls.candidates(self, state)

    return _recast(problem, Unsolved)


def _recast(problem, cls):
    other = cls.__new__(cls)
    vars(other).update(vars(problem))
    return other


class Corners(problems.Queens):
    """Few solutions: the last columns must attack along just these diagonals."""

    def is_solution(self, state):
        return state[0] == self.full and (state[1] ^ state[2]) == 0b101010101010101


class Boggle(tremaux.Problem):
    """The ways to spell a word on a board. All boards share one large table."""

    def __init__(self, letters, prefixes):
        self.letters, self.prefixes = letters, prefixes
        self.neighbours = problems.GridPaths(4, 4).neighbours

    def start(self):
        return -1, 0, 0

    def candidates(self, state):
        at, seen, word = state
        near = self.neighbours[at] & ~seen if seen else 0xFFFF
        return [to for to in tremaux.bits(near) if word * 8 + self.letters[to] in self.prefixes]

    def step(self, state, to):
        return to, state[1] | 1 << to, state[2] * 8 + self.letters[to]

    def is_solution(self, state):
        return state[1].bit_count() == 7


def listed(problem, **options):
    return list(tremaux.solutions(problem, **options))


def sampled(k):
    return lambda problem, **options: tremaux.sample(problem, k, 1, **options)


def seconds_for(question, problem, engine="auto", repeats=8):
    """The first few calls compile, and hold the race."""
    return timed(lambda: question(problem, workers=1, engine=engine), repeats)[0]


def against_count(work, question, trees):
    """The worst of `trees`, and then the farthest that `auto` is from the better engine."""
    shares, regrets = [], []
    for name, problem in trees:
        count = seconds_for(tremaux.count, problem)
        lanes, ours = seconds_for(question, problem, "vector", 3), seconds_for(question, problem)
        best = min(lanes, seconds_for(question, problem, "native", 1))
        shares.append((ours / count, f"{name}, {ours:.3g} s; `count` {count:.3g} s"))
        regrets.append((ours / best, f"{name}, {ours:.3g} s; the best {best:.3g} s"))
    for text, target, figures in (
        (f"{work}: time over that of `count`", 1.5, shares),
        ("its time on `auto` over that on the best engine", 1.2, regrets),
    ):
        worst, detail = max(figures)
        yield Row(text, worst, "x", target, True, f"worst of {len(figures)}: {detail}")


def boards(engine, prefixes, count):
    chance = random.Random(1)
    letters = [[chance.randint(1, 7) for _ in range(16)] for _ in range(count)]
    return [tremaux.count(Boggle(each, prefixes), workers=1, engine=engine) for each in letters]


def cases():
    masks = [(name, problem) for name, problem, _ in MASKS]
    solved = [case for case in masks if "Langford" not in case[0]]
    sparse = [("15 queens", Corners(15)), *(case for case in masks if "Golomb" in case[0])]
    return [
        ("`first`, with no solution", tremaux.first, [(n, unsolved(p)) for n, p in masks]),
        ("`solutions`, where they are few", listed, sparse),
        ("`best`", tremaux.best, [(n, priced(p)) for n, p in masks]),
        ("`sample` of 10", sampled(10), solved),
        ("`sample` of 1,000", sampled(1000), solved),
    ]


def others():
    native, auto = (
        timed(lambda e=e: tremaux.first(problems.Queens(12), workers=1, engine=e), 50)[0]
        for e in ("native", "auto")
    )
    yield ratio("`first` found early: 12 queens", native, auto, None, "the native engine")

    prefixes = set(random.Random(0).sample(range(8**7), 10**6)) | set(range(8**4))
    boards("native", prefixes, 1)
    (python, expected), (native, _), (auto, counts) = (
        timed(lambda e=e: boards(e, prefixes, 30), repeats)
        for e, repeats in (("python", 4), ("native", 1), ("auto", 4))
    )
    assert counts == expected
    work = "`auto` on 30 short searches with a set of a million: time over that of the best engine"
    detail = f"{auto:.3g} s; python {python:.3g} s, native {native:.3g} s"
    yield Row(work, auto / min(python, native), "x", 1.2, True, detail)

    theirs, count = process(baseline("backtrack"), "queens", 15, repeats=2)
    with tempfile.TemporaryDirectory() as folder:
        file, command = Path(folder, "all.txt"), ("run", f"{problems.__file__}:Queens", 15, "--all")
        ours = process(*TREMAUX, *command, "--output", file, "--workers", 1, repeats=4)[0]
        assert file.read_bytes().count(b"\n") == int(count)
    work = f"`--all --output`, whole process: the {int(count):,} boards of 15 queens"
    yield ratio(work, theirs, ours, 0.8, "C, only counting,")


def run():
    for case in cases():
        yield from against_count(*case)
    yield from others()
