"""A cover's search that remembers its choices, to show them step by step."""

from collections.abc import Callable, Iterable
from typing import Any

from tremaux.problem import Problem
from tremaux.puzzles.cover.problem import CoverProblem
from tremaux.support.phrases import printable

State = tuple[Any, tuple[int, ...]]


class Drawn(Problem):
    """`draw` lists the labels of the options chosen so far, the latest last."""

    def __init__(self, search: CoverProblem, label: Callable[[int], Any]) -> None:
        self.search, self.label = search, label

    def start(self) -> State:
        return self.search.start(), ()

    def candidates(self, state: State) -> Iterable[int]:
        return self.search.candidates(state[0])

    def step(self, state: State, choice: int) -> State:
        return self.search.step(state[0], choice), (*state[1], choice)

    def undo(self, state: State, choice: int) -> None:
        self.search.undo(state[0], choice)

    def is_solution(self, state: State) -> bool:
        return self.search.is_solution(state[0])

    def draw(self, state: State) -> str:
        options = [self.search.order[choice] for choice in state[1] if choice >= 0]
        return "\n".join(printable(str(self.label(option))) for option in options)
