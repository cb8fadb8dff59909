"""The board, and the rules of play."""

import math
from collections.abc import Iterable
from typing import Any, SupportsFloat

from tremaux import graph
from tremaux.errors import InputError
from tremaux.go import diagram
from tremaux.go.grid import PASS, Point, Size, grid_of, mask_of
from tremaux.go.rules import (
    BLACK,
    KO_RULES,
    OPPONENT,
    WHITE,
    IllegalMove,
    Move,
    Rules,
    colour_of,
    rule_set_named,
    rules_of,
)
from tremaux.problem import bits
from tremaux.support.painters import paint

# These are plain tuples because `play` makes one of each, and a named one costs a fifth of a move.
Chain = tuple[str, int, int, tuple[int, ...]]
"""A group as the board keeps it: its colour, the mask of its stones, the mask of all their
neighbours (its *halo*), and its indices. Its liberties are the empty points of its halo, so a
chain never changes: it is only replaced, when a stone joins it."""
Position = tuple[int, int]
"""The masks of the empty points and of the black stones."""
Change = tuple[str | None, int, Position, str, tuple[Chain, ...], str | None]
"""What `undo` needs to take back a move or a setup.

That is the colour that moved (None for a setup) and where; the position and the turn before; the
chains that were replaced or removed; and, if the move added a position to `_faced`, the colour that
it was added for.
"""


class Board:
    """A game of Go: the stones, whose turn it is, and every earlier position.

    `rules` names a rule set, which decides what is legal and how the game is scored. `ko` and
    `suicide` override it: `ko` is "positional" or "situational" superko, or "simple", and `suicide`
    lets a group of two stones or more take itself. With `strict=False`, as records and GTP need,
    either colour may move at any time, even after two passes.

    >>> board = Board(3)
    >>> for colour, point in ("B", "A2"), ("W", "A1"), ("B", "B1"):
    ...     board.play(colour, point)
    >>> print(board)
       A B C
     3 . . .
     2 X . .
     1 . X .
    >>> board.captures
    {'B': 1, 'W': 0}
    """

    def __init__(
        self,
        size: Size = 19,
        komi: float = 7.5,
        *,
        rules: str | None = None,
        ko: str | None = None,
        suicide: bool | None = None,
        strict: bool = True,
    ) -> None:
        self.rule_set = rule_set_named(rules)
        usual = rules_of(self.rule_set)
        ko, suicide = usual.ko if ko is None else ko, usual.suicide if suicide is None else suicide
        if ko not in KO_RULES:
            raise InputError(f"ko must be one of {', '.join(KO_RULES)}, not {ko!r}")
        if not isinstance(komi, SupportsFloat) or not math.isfinite(komi):
            raise InputError(f"komi must be a number, not {komi!r}")
        self.grid = grid_of(size)
        self.size, self.width, self.height = self.grid.size, self.grid.width, self.grid.height
        self.komi, self.rules, self.strict = float(komi), Rules(ko, suicide), strict
        self.turn = BLACK
        self.chains: list[Chain | None] = [None] * self.grid.area
        """The chain at each index. Read only."""
        self.position: Position = (1 << self.grid.area) - 1, 0
        self.history: list[Change] = []
        self.handicap_stones = 0
        self.forced: tuple[IllegalMove, ...] = ()
        """The illegal moves that `force` has played."""
        self._passes = 0
        self._setups = 0
        self._faced: dict[str, set[Position]] = {BLACK: {self.position}, WHITE: set()}
        """The positions that each colour has had to move from: whole ones, not their hashes."""

    @classmethod
    def from_diagram(cls, text: str, turn: str = BLACK, **options: Any) -> "Board":
        """The position that `str(board)` shows. `options` are those of `Board`."""
        rows = diagram.read(text)
        board = cls((len(rows[0]), len(rows)), **options)
        symbols = list(zip("".join(rows), board.grid.names, strict=True))
        black, white = ([name for symbol, name in symbols if symbol == s] for s in "XO")
        board.setup(black, white, turn=turn)
        return board

    def play(self, colour: str, point: Point) -> None:
        """Play a stone or "pass". Raises `IllegalMove`, and then nothing has changed.

        O(stones joined or captured): no group is searched for.
        """
        try:
            opponent, index = OPPONENT[colour], self.grid.indices[point]
        except (KeyError, TypeError):
            colour, index = self._parse(colour, point)
            opponent = OPPONENT[colour]
        if self.strict and (colour != self.turn or (self._passes > 1 and self.is_over)):
            raise self._illegal("game over" if self.is_over else "out of turn", colour, index)
        if index == PASS:
            self._record(colour, self.position, opponent, ())
            self._passes += 1
            return
        chains = self.chains
        if chains[index]:
            raise self._illegal("occupied", colour, index)

        empty, black = before = self.position
        stones, halo = 1 << index, self.grid.halos[index]
        empty ^= stones
        if colour == BLACK:
            black |= stones
        members: tuple[int, ...] = (index,)
        removed: tuple[int, ...] = ()
        replaced: tuple[Chain, ...] = ()
        taken = 0
        for neighbor in self.grid.neighbors[index]:
            chain = chains[neighbor]
            if chain is None:
                continue
            its_colour, its_stones, its_halo, its_members = chain
            # A chain may touch the new stone on several sides, and must count only once.
            if its_colour == colour:
                if not its_stones & stones:
                    stones |= its_stones
                    halo |= its_halo
                    members += its_members
                    replaced += (chain,)
            elif not its_halo & empty and not its_stones & taken:  # it has no liberty left
                taken |= its_stones
                removed += its_members
                replaced += (chain,)
        if not taken and not halo & empty:
            if not self.rules.suicide or len(members) == 1:
                raise self._illegal("suicide", colour, index)
            taken, removed = stones, members
        after = (empty | taken, black & ~taken) if taken else (empty, black)

        faced = self._faced[opponent]
        first_faced_by = None if after in faced else opponent
        if not first_faced_by or after in self._faced[colour]:
            self._check_repetition(colour, index, after)

        joined = colour, stones, halo, members
        for member in members:
            chains[member] = joined
        for member in removed:
            chains[member] = None
        faced.add(after)
        self.history.append((colour, index, before, self.turn, replaced, first_faced_by))
        self.position, self.turn = after, opponent

    def force(self, colour: str, point: Point) -> None:
        """Play a move even if it is illegal, and then list it in `forced`. O(points).

        As SGF prescribes, the stone replaces any that is there, captures, and is then itself taken
        if its group has no liberty. A move off the board counts as a pass.
        """
        try:
            return self.play(colour, point)
        except IllegalMove as illegal:
            self.forced += (illegal.with_traceback(None),)
        colour, index = colour_of(colour), self.grid.find(point)
        if index is None or index == PASS:
            self._record(colour, self.position, OPPONENT[colour], ())
            self._passes += 1
            return None
        colours, replaced = self._colours(), self._distinct_chains()
        colours[index] = colour
        self._find_chains(colours)
        for loser, points in (OPPONENT[colour], self.grid.neighbors[index]), (colour, (index,)):
            empty = _position_of(colours)[0]
            for chain in filter(None, [self.chains[at] for at in points]):
                its_colour, _, halo, members = chain
                for member in members if its_colour == loser and not halo & empty else ():
                    colours[member] = self.chains[member] = None
        return self._record(colour, _position_of(colours), OPPONENT[colour], replaced, index)

    def undo(self) -> None:
        """Take back the last move or setup. O(stones that it joined or captured)."""
        if not self.history:
            raise InputError("there is no move to undo")
        colour, index, before, turn, replaced, first_faced_by = self.history.pop()
        if first_faced_by:
            self._faced[first_faced_by].discard(self.position)
        if colour is None:
            self.chains[:] = [None] * self.grid.area
            self._setups -= 1
            if not self.history:
                self.handicap_stones = 0
        elif index == PASS:
            self._passes -= 1
        else:
            self.chains[index] = None
        for chain in replaced:
            for member in chain[3]:
                self.chains[member] = chain
        self.position, self.turn = before, turn
        if self.forced and self.forced[-1].number > self.move_count:
            self.forced = self.forced[:-1]

    def setup(
        self,
        black: Iterable[Point] = (),
        white: Iterable[Point] = (),
        empty: Iterable[Point] = (),
        turn: str | None = None,
    ) -> None:
        """Put down or lift stones, whatever was there, and capture nothing. O(points)."""
        colours = self._colours()
        for colour, points in (None, empty), (BLACK, black), (WHITE, white):
            for point in [points] if isinstance(points, str) else points:
                colours[self.grid.index(point)] = colour
        turn = self.turn if turn is None else colour_of(turn)
        self._record(None, _position_of(colours), turn, self._distinct_chains())
        self._setups += 1
        self._find_chains(colours)

    def handicap(self, stones: int | Iterable[Point]) -> list[str]:
        """Give Black so many stones on the fixed points, or these stones. White is then to play."""
        if any(self.chains):
            raise InputError("handicap stones go on an empty board")
        points = stones if isinstance(stones, Iterable) else self.grid.handicap(stones)
        names = [self.grid.names[self.grid.index(point)] for point in points]
        if len(set(names)) < len(names) or not 2 <= len(names) < self.grid.area:
            raise InputError("a handicap is two or more different points, and not the whole board")
        self.setup(black=names, turn=WHITE)
        self.handicap_stones = len(names)
        return names

    def is_legal(self, colour: str, point: Point) -> bool:
        try:
            self.play(colour, point)
        except IllegalMove:
            return False
        self.undo()
        return True

    def legal_moves(self, colour: str | None = None) -> list[str]:
        """The points that `colour` may play, from the top left, then "pass". O(points) moves."""
        colour = self.turn if colour is None else colour
        return [p for p in (*self.names(self.position[0]), "pass") if self.is_legal(colour, p)]

    def is_eye(self, colour: str, point: Point) -> bool:
        """Whether `point` is empty and has only stones of `colour` beside it."""
        index, colour = self.grid.index(point), colour_of(colour)
        beside = [self.chains[neighbor] for neighbor in self.grid.neighbors[index]]
        return not self.chains[index] and all(chain and chain[0] == colour for chain in beside)

    @property
    def is_over(self) -> bool:
        """Whether the last two moves were passes."""
        return self._passes > 1 and all(c[0] and c[1] == PASS for c in self.history[-2:])

    @property
    def move_count(self) -> int:
        """How many moves have been played, passes included."""
        return len(self.history) - self._setups

    @property
    def moves(self) -> list[Move]:
        return [Move(colour, self.grid.name(at)) for colour, at, *_ in self.history if colour]

    @property
    def captures(self) -> dict[str, int]:
        """How many stones each colour has captured. A suicide counts for the opponent."""
        counts = {BLACK: 0, WHITE: 0}
        after = self.position
        for colour, index, before, *_ in reversed(self.history):
            if colour and index != PASS:
                captor = OPPONENT[colour] if after[0] >> index & 1 else colour
                filled = before[0] >> index & 1  # a forced move may replace a stone
                counts[captor] += after[0].bit_count() - before[0].bit_count() + filled
            after = before
        return counts

    def __getitem__(self, point: Point) -> str | None:
        """The colour at `point`, or None."""
        chain = self.chains[self.grid.index(point)]
        return chain[0] if chain else None

    def stones(self, colour: str) -> list[str]:
        """Where `colour` has stones, from the top left."""
        colour = colour_of(colour)
        return [self.grid.names[i] for i, c in enumerate(self.chains) if c and c[0] == colour]

    def names(self, mask: int) -> list[str]:
        """The points of a mask, from the top left."""
        return [self.grid.names[index] for index in bits(mask)]

    def rows(self) -> list[str]:
        """From the top, with `X` for Black, `O` for White and `.` for an empty point."""
        symbols = "".join([diagram.SYMBOLS[chain[0] if chain else None] for chain in self.chains])
        return [symbols[start : start + self.width] for start in range(0, len(symbols), self.width)]

    def copy(self) -> "Board":
        """A board with the same past and a future of its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _faced={c: set(seen) for c, seen in self._faced.items()})
        twin.chains, twin.history = list(self.chains), list(self.history)
        return twin

    __copy__ = copy

    def __str__(self) -> str:
        return diagram.write(self.rows())

    def __repr__(self) -> str:
        return f"<Board {self.grid}, {self.move_count} moves, {self.turn} to play>"

    def _repr_svg_(self) -> str:
        return paint(self)

    def _parse(self, colour: str, point: Point) -> tuple[str, int]:
        colour, index = colour_of(colour), self.grid.find(point)
        if index is None:
            raise IllegalMove("off the board", Move(colour, str(point)), self.move_count + 1)
        return colour, index

    def _colours(self) -> list[str | None]:
        return [chain and chain[0] for chain in self.chains]

    def _distinct_chains(self) -> tuple[Chain, ...]:
        return tuple(c for index, c in enumerate(self.chains) if c and c[3][0] == index)

    def _record(
        self,
        colour: str | None,
        after: Position,
        turn: str,
        replaced: tuple[Chain, ...],
        index: int = PASS,
    ) -> None:
        """Enter a pass, a setup or a forced move in the history."""
        first_faced_by = None if after in self._faced[turn] else turn
        self._faced[turn].add(after)
        self.history.append((colour, index, self.position, self.turn, replaced, first_faced_by))
        self.position, self.turn = after, turn

    def _check_repetition(self, colour: str, index: int, after: Position) -> None:
        """Raise unless the ko rule allows a return to `after`."""
        if self.history[-1][0] == OPPONENT[colour] and self.history[-1][2] == after:
            raise self._illegal("ko", colour, index)
        ko = self.rules.ko
        if ko == "positional" or (ko == "situational" and after in self._faced[OPPONENT[colour]]):
            raise self._illegal("superko", colour, index)

    def _illegal(self, reason: str, colour: str, index: int) -> IllegalMove:
        return IllegalMove(reason, Move(colour, self.grid.name(index)), self.move_count + 1)

    def _find_chains(self, colours: list[str | None]) -> None:
        def alike(index: int) -> list[int]:
            return [n for n in self.grid.neighbors[index] if colours[n] == colours[index]]

        self.chains[:] = [None] * self.grid.area
        for index, colour in enumerate(colours):
            if colour and not self.chains[index]:
                members = tuple(graph.dfs(index, alike))
                halo = mask_of({n for member in members for n in self.grid.neighbors[member]})
                chain = colour, mask_of(members), halo, members
                for member in members:
                    self.chains[member] = chain


def _position_of(colours: list[str | None]) -> Position:
    return (
        mask_of(index for index, colour in enumerate(colours) if colour is None),
        mask_of(index for index, colour in enumerate(colours) if colour == BLACK),
    )
