"""Can a group be captured? Backtracking on the board: play a move, read on, undo it.

The attacker needs one move that captures and the defender one that escapes, so this is a search
of a game and not of a `Problem`'s tree.
"""

from collections.abc import Generator
from dataclasses import dataclass

from tremaux.errors import InputError
from tremaux.go.board import Board, Chain
from tremaux.go.grid import PASS, Point
from tremaux.go.groups import chain_at
from tremaux.go.rules import OPPONENT, IllegalMove, Move, colour_of
from tremaux.problem import bits
from tremaux.running import Settings
from tremaux.support.deadline import Deadline

MOST_LIBERTIES = 4

Outcome = tuple[bool, tuple[Move, ...]]
"""Whether the group is captured, and the line of play."""
Turn = Generator["Turn", Outcome, Outcome]
"""One player's turn. It yields the opponent's turn after each move, and is sent its outcome."""

_CAPTURED: Outcome = True, ()
_ESCAPED: Outcome = False, ()


@dataclass(frozen=True)
class Reading:
    """True if the group is captured."""

    captured: bool
    line: tuple[Move, ...]
    """The winner's moves, against the longest resistance that was read."""
    nodes: int
    """How many moves were tried."""

    def __bool__(self) -> bool:
        return self.captured


def ladder(
    board: Board, point: Point, first: str | None = None, timeout: float | None = None
) -> Reading:
    """Whether ataris alone capture the group at `point`. `board` is not changed.

    Unless `first` names a colour, a group in atari moves first, and otherwise its attacker does.
    O(length) moves for a plain ladder, and O(2^length) at worst.

    >>> board = Board.from_diagram('''
    ...     . . . . .
    ...     . . . . .
    ...     . X . . .
    ...     X O . . .
    ...     . . X . .''')
    >>> print(*ladder(board, "B2").line, sep=", ")
    B C2, W B1, B A1
    """
    return capture(board, point, 2, first, timeout)


def capture(
    board: Board,
    point: Point,
    liberties: int = 3,
    first: str | None = None,
    timeout: float | None = None,
) -> Reading:
    """Whether the group at `point` can be captured before it has more than `liberties`.

    Beyond the ataris of a ladder, the attacker may play `liberties - 2` quiet moves, such as a net
    or an approach. It tries only moves near the group; the defender also tries those in the way
    of the threat. O(b^d) for b such moves and depth d.
    """
    if liberties not in range(2, MOST_LIBERTIES + 1):
        raise InputError(f"liberties must be from 2 to {MOST_LIBERTIES}, not {liberties!r}")
    reader = _Reader(board, point, Settings(timeout=timeout).timeout)
    if first is None:
        defends = reader.liberties(chain_at(board, point)).bit_count() == 1
    else:
        defends = colour_of(first) == reader.defender
    for quiet in range(liberties - 1):  # the plainest capture is also the quickest to find
        captured, line = _read(reader.defend(quiet) if defends else reader.attack(quiet))
        if captured:
            break
    return Reading(captured, line, reader.nodes)


def _read(root: Turn) -> Outcome:
    """Run the turns on a stack of our own, since a line can be deeper than Python's."""
    stack = [root]
    outcome: Outcome | None = None
    while stack:
        try:
            stack.append(next(stack[-1]) if outcome is None else stack[-1].send(outcome))
            outcome = None
        except StopIteration as finished:
            stack.pop()
            outcome = finished.value
    assert outcome
    return outcome


class _Reader:
    def __init__(self, board: Board, point: Point, timeout: float | None) -> None:
        self.defender = chain_at(board, point)[0]
        self.attacker = OPPONENT[self.defender]
        self.target = board.grid.index(point)
        self.board = board.copy()
        self.board.strict = False
        # Under simple ko, a double ko beside the group would be read for ever.
        self.board.rules = board.rules._replace(ko="positional")
        self.nodes = 0
        self.zone = 0
        """The points that have mattered to the reading so far, as a mask."""
        self.deadline = Deadline(timeout)

    def attack(self, quiet: int) -> Turn:
        """The attacker's turn, with `quiet` moves left that need not be ataris."""
        chain = self.board.chains[self.target]
        if chain is None:
            return _CAPTURED
        liberties = self.liberties(chain)
        spare = quiet + 2 - liberties.bit_count()
        if spare < 0:
            return _ESCAPED
        moves = self._most_open_first(liberties)
        if spare > 0 and quiet:
            moves += bits(self._beside(liberties) & ~liberties)
        return (yield from self._try(self.attacker, moves, quiet))

    def defend(self, quiet: int) -> Turn:
        chain = self.board.chains[self.target]
        if chain is None:
            return _CAPTURED
        liberties = self.liberties(chain)
        count = liberties.bit_count()
        moves = self._counterattacks(chain, count) + self._most_open_first(liberties)
        if count > 1:
            moves += bits(self._beside(liberties))
        captured, line = yield from self._try(self.defender, list(dict.fromkeys(moves)), quiet)
        if not captured or (count == 1 and line):
            return captured, line
        # With time to spare, a distant move can help: one that lies in the way of the threat.
        outer, self.zone = self.zone, 0
        outcome = yield from self._try(self.defender, [PASS], quiet)
        distant = [i for i in bits(self.zone & self.board.position[0]) if i not in moves]
        self.zone |= outer
        if not outcome[0]:
            return outcome
        captured, other = yield from self._try(self.defender, distant if count > 1 else [], quiet)
        return captured, (line or outcome[1]) if captured else other

    def _try(self, colour: str, moves: list[int], quiet: int) -> Turn:
        """The first of `moves` that wins for `colour`, or else the one that loses most slowly."""
        attacks = colour == self.attacker
        longest: tuple[Move, ...] = ()
        for index in moves:
            move = Move(colour, self.board.grid.name(index))
            if index != PASS:
                self._widen_zone(index)
            if not self._play(move):
                continue
            left = quiet - self._is_quiet() if attacks else quiet
            if left < 0:
                captured, line = _ESCAPED
            else:
                captured, line = yield self.defend(left) if attacks else self.attack(left)
            self.board.undo()
            if captured == attacks:
                return captured, (move, *line)
            if len(line) >= len(longest):
                longest = (move, *line)
        return not attacks, longest

    def _play(self, move: Move) -> bool:
        self.deadline.check()
        self.nodes += 1
        try:
            self.board.play(*move)
        except IllegalMove:
            return False
        return True

    def _widen_zone(self, index: int) -> None:
        board = self.board
        self.zone |= 1 << index | board.grid.halos[index]
        for neighbor in board.grid.neighbors[index]:
            chain = board.chains[neighbor]
            if chain and self.liberties(chain).bit_count() <= MOST_LIBERTIES:
                self.zone |= chain[2]

    def _is_quiet(self) -> bool:
        chain = self.board.chains[self.target]
        return chain is not None and self.liberties(chain).bit_count() > 1

    def liberties(self, chain: Chain) -> int:
        return chain[2] & self.board.position[0]

    def _beside(self, points: int) -> int:
        """The empty points beside `points`."""
        halo = 0
        for index in bits(points):
            halo |= self.board.grid.halos[index]
        return halo & self.board.position[0]

    def _most_open_first(self, points: int) -> list[int]:
        return sorted(bits(points), key=lambda index: -self._beside(1 << index).bit_count())

    def _counterattacks(self, chain: Chain, most: int) -> list[int]:
        """The liberties of the attackers beside `chain` that have at most `most`, weakest first."""
        foes = (self.board.chains[index] for index in bits(chain[2] & ~chain[1]))
        weak = {mask for foe in foes if foe and (mask := self.liberties(foe)).bit_count() <= most}
        return [i for mask in sorted(weak, key=lambda m: (m.bit_count(), m)) for i in bits(mask)]
