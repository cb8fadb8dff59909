"""One sudoku of any size, as a `Problem`: guess a digit, then deduce all that follows."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from tremaux.problem import Problem, Solution, bits
from tremaux.puzzles.sudoku.grid import Grid, units
from tremaux.support.painters import paint

Masks = tuple[int, ...]
"""For each cell, the digits that it may hold: bit 0 for 1. Empty after a contradiction."""
Guess = tuple[int, int, int]
"""A row, a column and a digit, each from 1."""
Cells = tuple[int, ...]


class Sudoku(Problem):
    def __init__(self, puzzle: Grid) -> None:
        self.puzzle, self.side, self.full = puzzle, puzzle.side, (1 << puzzle.side) - 1
        self.units, self.crossings = units(puzzle.side), _crossings(puzzle.side)
        masks = [1 << digit - 1 if digit else self.full for digit in puzzle.cells]
        self.root = self.deduced(masks, [True] * len(self.units))

    @functools.cached_property
    def links(self) -> "_Links":
        return _links(self.side)

    def start(self) -> Masks:
        return self.root

    def candidates(self, masks: Masks) -> Iterable[Guess]:
        """The digits of the cell that has fewest.

        If that is three, a digit with only two places in some row, column or box is a better guess.
        """
        fewest, cell = self.side + 1, 0
        for other, mask in enumerate(masks):
            if 1 < mask.bit_count() < fewest:
                fewest, cell = mask.bit_count(), other
        if fewest > 2:
            for unit in self.units:
                _, twice, thrice = _occurrences(masks, unit)
                for bit in bits(twice & ~thrice):
                    return [self.guess(place, bit) for place in unit if masks[place] >> bit & 1]
        return [self.guess(cell, bit) for bit in bits(masks[cell])]

    def step(self, masks: Masks, guess: Guess) -> Masks:
        row, column, digit = guess
        changed, stale = list(masks), [False] * len(self.units)
        self.narrow(changed, stale, (row - 1) * self.side + column - 1, 1 << digit - 1)
        return self.deduced(changed, stale)

    def reject(self, masks: Masks) -> bool:
        return not masks

    def is_solution(self, masks: Masks) -> bool:
        return all(mask & mask - 1 == 0 for mask in masks)

    def draw(self, masks: Masks) -> str:
        return self.grid(masks).diagram() if masks else "a contradiction"

    def draw_solution(self, solution: Solution) -> str:
        return paint(self.grid(solution.state), self.puzzle)

    def grid(self, masks: Masks) -> Grid:
        """The digits that a state has settled; at a contradiction, those given."""
        settled = [mask.bit_length() if mask.bit_count() == 1 else 0 for mask in masks]
        return self.puzzle.filled(settled) if masks else self.puzzle

    def guess(self, cell: int, bit: int) -> Guess:
        return cell // self.side + 1, cell % self.side + 1, bit + 1

    def narrow(self, masks: list[int], stale: list[bool], cell: int, digits: int) -> None:
        """Keep only `digits` in `cell`. A unit is `stale` until the rules have seen its changes."""
        if masks[cell] & ~digits:
            masks[cell] &= digits
            for kind in (0, 1, 2):
                stale[self.links.units_of[3 * cell + kind]] = True

    def deduced(self, masks: list[int], stale: list[bool]) -> Masks:
        """Apply the rules until they find nothing more, the cheaper one first."""
        while True in stale:
            for number, unit in enumerate(self.units):
                if stale[number]:
                    stale[number] = False
                    if not self.settle(masks, stale, unit):
                        return ()
            if True not in stale:
                self.confine(masks, stale)
        return tuple(masks)

    def settle(self, masks: list[int], stale: list[bool], unit: Cells) -> bool:
        """A settled digit leaves the rest of its unit, and a digit with one place settles there.

        Returns False at a contradiction.
        """
        once = twice = settled = clashes = 0
        for cell in unit:
            mask = masks[cell]
            single = mask * (mask & mask - 1 == 0)
            clashes |= settled & single | (mask == 0)
            settled, twice, once = settled | single, twice | once & mask, once | mask
        if clashes or once != self.full:
            return False
        homeless = once & ~twice & ~settled
        if homeless or settled & twice:
            for cell in unit:
                mask = masks[cell]
                if (mask & homeless).bit_count() > 1:
                    return False
                if mask & mask - 1:
                    self.narrow(masks, stale, cell, mask & homeless or ~settled)
        return True

    def confine(self, masks: list[int], stale: list[bool]) -> None:
        """Look at where a line crosses a box.

        If one of them can hold a digit only there, remove that digit from the rest of the other.
        """
        held = [_occurrences(masks, shared)[0] for shared, _, _ in self.crossings]
        lines, boxes = self.links.lines, self.links.boxes
        once, twice = [0] * 4 * self.side, [0] * 4 * self.side
        for number, digits in enumerate(held):
            for whole in (lines[number], boxes[number]):
                once[whole], twice[whole] = (
                    once[whole] | digits,
                    twice[whole] | once[whole] & digits,
                )
        for number, digits in enumerate(held):
            if confined := digits & (twice[lines[number]] ^ twice[boxes[number]]):
                _, rest_of_line, rest_of_box = self.crossings[number]
                for cell in rest_of_line + rest_of_box:
                    self.narrow(masks, stale, cell, ~confined)


def _occurrences(masks: Masks | list[int], cells: Cells) -> tuple[int, int, int]:
    """The digits that at least one, two and three of `cells` may hold."""
    once = twice = thrice = 0
    for cell in cells:
        mask = masks[cell]
        once, twice, thrice = once | mask, twice | once & mask, thrice | twice & mask
    return once, twice, thrice


@functools.cache
def _crossings(side: int) -> list[tuple[Cells, ...]]:
    """Where a line meets a box: the cells that they share, and the rest of each."""
    groups = [set(unit) for unit in units(side)]
    return [
        tuple(tuple(sorted(cells)) for cells in (line & box, line - box, box - line))
        for line in groups[: 2 * side]
        for box in groups[2 * side :]
        if line & box
    ]


class _Links(NamedTuple):
    """Units by number, in flat lists, which compiled code takes far sooner than nested ones."""

    units_of: list[int]
    """The row, column and box of each cell in turn."""
    lines: list[int]
    boxes: list[int]
    """The line and the box of each crossing. A box has a second number, `side` higher, for its
    crossings with columns.
    """


@functools.cache
def _links(side: int) -> _Links:
    memberships = sorted((cell, k) for k, unit in enumerate(units(side)) for cell in unit)
    links = _Links([unit for _, unit in memberships], [], [])
    for (first, second, *_), _, _ in _crossings(side):
        row, column, box = links.units_of[3 * first : 3 * first + 3]
        is_row = second // side == row
        links.lines.append(row if is_row else column)
        links.boxes.append(box if is_row else box + side)
    return links
