"""What an attacker knows, and which placements that leaves."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from tremaux.errors import InputError
from tremaux.puzzles.fleet.rules import Board, Cell, DoesNotFit, Fleet, Ship, name

Answer = Literal["miss", "hit", "sunk"]


@dataclass(frozen=True)
class Shots:
    """The shots so far. Every sinking is announced: any other ship has a cell not yet hit."""

    misses: Collection[Cell] = ()
    hits: Collection[Cell] = ()
    """With or without the cells of the ships that are sunk."""
    sunk: Collection[Ship] = ()

    @property
    def wrecks(self) -> set[Cell]:
        return {cell for ship in self.sunk for cell in ship.cells}

    @property
    def fired(self) -> set[Cell]:
        return {*self.misses, *self.hits, *self.wrecks}

    def check(self, fleet: Fleet) -> None:
        """Raise `InputError` for shots that no game by these rules could give."""
        for cell in sorted(self.fired):
            fleet.check_cell(cell)
        if both := {*self.hits, *self.wrecks}.intersection(self.misses):
            raise InputError(f"{name(min(both))} cannot be both a hit and a miss")
        afloat, taken = Counter(fleet.ships), 0
        for ship in sorted(set(self.sunk)):
            if not afloat[ship.length]:
                raise InputError(f"{ship} is sunk, but the fleet has no ship of {ship.length} left")
            if fleet.body(ship) & taken:
                raise InputError(f"{ship} is too close to another sunk ship")
            afloat[ship.length] -= 1
            taken |= fleet.berth(ship)


NO_SHOTS = Shots()


def fire(board: Board, shots: Shots, cell: Cell) -> tuple[Answer, Shots]:
    """The answer to a shot at `cell`, and the shots with that one. A repeat changes nothing."""
    board.fleet.check_cell(cell)
    ship = board.ship_at(cell)
    if ship is None:
        return "miss", replace(shots, misses=frozenset({*shots.misses, cell}))
    hits = frozenset({*shots.hits, cell})
    if ship in shots.sunk or hits.issuperset(ship.cells):
        return "sunk", Shots(shots.misses, hits, frozenset({*shots.sunk, ship}))
    return "hit", replace(shots, hits=hits)


class Afloat:
    """The ships that are not sunk: how many there are, where each may lie, what they must cover."""

    def __init__(self, fleet: Fleet, shots: Shots, may_halve: bool = False) -> None:
        shots.check(fleet)
        self.fleet, self.shots, self.sunk = fleet, shots, sorted(set(shots.sunk))
        self.lengths = Counter(fleet.ships) - Counter(ship.length for ship in self.sunk)
        """How many ships there are of each length, the longest first."""
        self.hits = set(shots.hits) - shots.wrecks
        self.longest = max(self.lengths, default=1)
        is_symmetric = fleet.height == fleet.width and not shots.fired
        self.is_half = may_halve and is_symmetric and self.longest > self.lengths[self.longest] == 1
        """Whether the one longest ship must lie across, which makes profiles a row shorter. The
        boards that are left out are the mirror images of the others in the diagonal."""

    @cached_property
    def placements(self) -> list[Ship]:
        fleet = self.fleet
        if fleet.misfit():
            return []
        ships = [ship for ship in fleet.placements() if ship.length in self.lengths]
        if self.is_half:
            return [ship for ship in ships if ship.length < self.longest or not ship.vertical]
        hits, closed = fleet.mask(self.hits), fleet.mask(self.shots.misses)
        for wreck in self.sunk:
            closed |= fleet.berth(wreck)

        def agrees(ship: Ship) -> bool:
            body = fleet.body(ship)
            return not (body & closed or body & hits == body or (fleet.berth(ship) ^ body) & hits)

        return list(filter(agrees, ships)) if hits or closed else ships

    def no_board(self) -> DoesNotFit:
        """The error to raise once it is known that there is no board."""
        size = f"{self.fleet.height}x{self.fleet.width}"
        if self.shots.fired:
            cause = "no board agrees with these shots (a ship with every cell hit must be sunk)"
        else:
            cause = f"the fleet does not fit on {size}: every arrangement was ruled out"
        return DoesNotFit(self.fleet.misfit() or cause)
