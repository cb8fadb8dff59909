"""The subsets of 1..n: the simplest backtracking there is. Each element is taken, then left out."""

import random
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress, count

from tremaux.errors import InputError
from tremaux.problem import Path, Problem
from tremaux.support.deadline import Deadline

TAKE, LEAVE = CHOICES = range(1, -1, -1)
LARGEST = 1_000_000
LARGEST_TALLIED = 20_000  # the tally has about n² / 5 digits


class Subsets(Problem):
    """The state is the next element to decide on, and those taken so far.

    >>> import tremaux
    >>> [elements(solution.path) for solution in tremaux.solutions(Subsets(2))]
    [[1, 2], [1], [2], []]
    """

    def __init__(self, n: int) -> None:
        if not 0 <= n <= LARGEST:
            raise InputError(f"the number of elements must be from 0 to {LARGEST:,}, not {n}")
        self.n = n

    def start(self) -> tuple[int, tuple[int, ...]]:
        return 1, ()

    def candidates(self, state: tuple[int, tuple[int, ...]]) -> Iterable[int]:
        return CHOICES

    def step(self, state: tuple[int, tuple[int, ...]], choice: int) -> tuple[int, tuple[int, ...]]:
        element, taken = state
        return element + 1, (*taken, element) if choice == TAKE else taken

    def is_solution(self, state: tuple[int, tuple[int, ...]]) -> bool:
        return state[0] > self.n

    def cost(self, state: tuple[int, tuple[int, ...]]) -> int:
        return len(state[1])

    def draw(self, state: tuple[int, tuple[int, ...]]) -> str:
        return spelled(map(str, state[1]))


class SubsetSizes(Problem):
    """The same tree with only the size in the state, so that it runs on lanes and states merge."""

    def __init__(self, n: int) -> None:
        self.n = Subsets(n).n

    def start(self) -> tuple[int, int]:
        return 0, 0

    def candidates(self, state: tuple[int, int]) -> Iterable[int]:
        return CHOICES

    def step(self, state: tuple[int, int], choice: int) -> tuple[int, int]:
        decided, size = state
        return decided + 1, size + (choice == TAKE)

    def is_solution(self, state: tuple[int, int]) -> bool:
        return state[0] == self.n

    def cost(self, state: tuple[int, int]) -> int:
        return state[1]

    bound = cost


class SubsetDepths(Problem):
    """The same tree with only the depth in the state: merged, it has n + 1 states.

    >>> import tremaux
    >>> tremaux.count(SubsetDepths(100), merge=True) == 2**100
    True
    """

    def __init__(self, n: int) -> None:
        self.n = Subsets(n).n

    def start(self) -> int:
        return 0

    def candidates(self, decided: int) -> Iterable[int]:
        return CHOICES

    def step(self, decided: int, choice: int) -> int:
        return decided + 1

    def is_solution(self, decided: int) -> bool:
        return decided == self.n


class SizeClasses(Problem):
    """One solution for each size, which stands for all the subsets that are so large."""

    def __init__(self, n: int) -> None:
        if Subsets(n).n > LARGEST_TALLIED:
            raise InputError(f"subsets are tallied for at most {LARGEST_TALLIED:,} elements")
        self.binomials = list(accumulate(range(n), lambda c, k: c * (n - k) // (k + 1), initial=1))

    def candidates(self, path: Path) -> Iterable[int]:
        return range(len(self.binomials))

    def is_solution(self, path: Path) -> bool:
        return len(path) == 1

    def cost(self, path: tuple[int]) -> int:
        return path[0]

    def weight(self, path: tuple[int]) -> int:
        return self.binomials[path[0]]


def tossed(n: int, k: int, seed: int | None = None, timeout: float | None = None) -> Iterator[Path]:
    """The paths of `k` uniform subsets, by a coin for each element. O(nk)."""
    chance, deadline = random.Random(seed), Deadline(timeout)
    for _ in range(k):
        deadline.check()
        yield tuple(chance.choices((TAKE, LEAVE), k=n))


def elements(path: Path) -> list[int]:
    """The subset that a path of `TAKE` and `LEAVE` stands for."""
    return list(compress(count(1), path))


def spelled(names: Iterable[str]) -> str:
    return "{" + ", ".join(names) + "}"
