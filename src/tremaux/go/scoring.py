"""Score a game, by area or by territory.

A player's *territory* is the empty points that reach only their stones. Area scoring adds their
stones to it, and territory scoring adds their prisoners.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tremaux import graph
from tremaux.go.board import Board
from tremaux.go.grid import Grid, Point
from tremaux.go.groups import chain_at
from tremaux.go.rules import BLACK, BY_TERRITORY, FREE_HANDICAP_STONES, OPPONENT, WHITE

SMALL_EYE = 2
"""An empty region of so many points cannot be divided into two eyes, whoever plays first."""


@dataclass(frozen=True)
class Score:
    black: int
    """Black's territory, and either stones or prisoners."""
    white: int
    """White's, without the komi and the compensation."""
    komi: float
    territory: dict[str, str]
    """The colour that owns each empty point or dead stone. Neutral points are left out."""
    dead: tuple[str, ...]
    method: str = "area"
    """Or "territory"."""
    compensation: int = 0
    """The points that White gets for Black's handicap stones."""

    @property
    def margin(self) -> float:
        """By how much Black leads."""
        return round(self.black - self.white - self.komi - self.compensation, 9)

    @property
    def winner(self) -> str | None:
        return None if not self.margin else BLACK if self.margin > 0 else WHITE

    def __str__(self) -> str:
        """As SGF and GTP write a result: `B+3.5`, `W+7` or `0`."""
        return f"{self.winner}+{abs(self.margin):.12g}" if self.winner else "0"


def score(board: Board, dead: Iterable[Point] = ()) -> Score:
    """The score under the board's rule set, or by area if it has none. O(points + moves).

    Every stone counts as alive, unless `dead` names one of its group.

    >>> board = Board.from_diagram(". X O . O \\n . X O . .", komi=0.5)
    >>> print(score(board), score(board, dead=["C1", "E2"]))
    W+2.5 B+9.5
    """
    grid = board.grid
    named = [dead] if isinstance(dead, str) else dead
    lifted = {index for point in named for index in chain_at(board, point)[3]}
    colours = [c[0] if c and i not in lifted else None for i, c in enumerate(board.chains)]
    owners = _owners(grid, colours)
    method = "territory" if board.rule_set in BY_TERRITORY else "area"
    if method == "territory":
        for index in list(_eyes_in_seki(grid, colours, owners)):
            del owners[index]
        points = board.captures
        for index in lifted:
            points[OPPONENT[chain_at(board, grid.names[index])[0]]] += 1
    else:
        points = {colour: colours.count(colour) for colour in (BLACK, WHITE)}
    for owner in owners.values():
        points[owner] += 1
    free = FREE_HANDICAP_STONES.get(board.rule_set or "", board.handicap_stones)
    return Score(
        black=points[BLACK],
        white=points[WHITE],
        komi=board.komi,
        territory={grid.names[index]: owner for index, owner in owners.items()},
        dead=tuple(grid.names[index] for index in sorted(lifted)),
        method=method,
        compensation=max(board.handicap_stones - free, 0),
    )


def _regions(grid: Grid, points: Iterable[int]) -> Iterator[list[int]]:
    """The connected parts of some points."""
    inside = dict.fromkeys(points)
    parts = graph.components(inside, lambda at: [n for n in grid.neighbors[at] if n in inside])
    return map(list, parts)


def _owners(grid: Grid, colours: list[str | None]) -> dict[int, str]:
    """The colour that surrounds each empty point, if only one does."""
    owners: dict[int, str] = {}
    for region in _regions(grid, (i for i, colour in enumerate(colours) if colour is None)):
        reached = {colour for i in region for n in grid.neighbors[i] if (colour := colours[n])}
        if len(reached) == 1:
            owners |= dict.fromkeys(region, reached.pop())
    return owners


def _eyes_in_seki(grid: Grid, colours: list[str | None], owners: dict[int, str]) -> Iterator[int]:
    """The eyes that Japanese and Korean rules do not count.

    Stones that are shut in with one small eye and a neutral point cannot make a second eye. If
    they are alive all the same, it is in seki. A larger eye might yet be divided, so it is taken
    for a seki's only if the opponent's stones at that neutral point lack two eyes as well.
    """
    black, white = (list(_without_two_eyes(grid, colours, owners, c)) for c in (BLACK, WHITE))
    for own, opposing in (black, white), (white, black):
        contested = {point for _, _, neutral in opposing for point in neutral}
        for owned, eye_size, neutral in own:
            if neutral and (0 < eye_size <= SMALL_EYE or (eye_size and neutral & contested)):
                yield from owned


def _without_two_eyes(
    grid: Grid, colours: list[str | None], owners: dict[int, str], colour: str
) -> Iterator[tuple[list[int], int, set[int]]]:
    """Each area in which the opponent has shut in stones of `colour` with at most one eye.

    It is given as the points that they surround, the size of their eye, and the neutral points.
    """
    opponent = OPPONENT[colour]
    rest = (i for i, stone in enumerate(colours) if opponent not in (stone, owners.get(i)))
    for enclosure in _regions(grid, rest):
        owned = [i for i in enclosure if i in owners]
        eye = {i for i in owned if not _is_false_eye(grid, colours, i, opponent)}
        if not eye or any(_is_vital_point(grid, index, eye) for index in eye):
            yield owned, len(eye), {i for i in enclosure if colours[i] is None and i not in owners}


def _is_vital_point(grid: Grid, index: int, eye: set[int]) -> bool:
    """Whether an opposing stone here leaves `eye` no way to become two.

    All its other points must be beside this one, but for one that completes a square. That gives
    the known dead shapes, from one point to the "rabbity six".
    """
    beside = eye.intersection(grid.neighbors[index])
    farther = len(eye) - len(beside) - 1
    if farther != 1:
        return farther == 0
    [corner] = eye - beside - {index}
    return len(beside.intersection(grid.neighbors[corner])) == 2


def _is_false_eye(grid: Grid, colours: list[str | None], index: int, opponent: str) -> bool:
    """Whether it is a lone point, with the opponent on two of its diagonals, or one at the edge."""
    row, column = divmod(index, grid.width)
    diagonals = [grid.indices.get((row + r, column + c)) for r in (-1, 1) for c in (-1, 1)]
    cuts = sum(at is not None and colours[at] == opponent for at in diagonals)
    return all(colours[n] for n in grid.neighbors[index]) and cuts + (None in diagonals) >= 2
