"""Random playouts: the games that Monte Carlo programs average over."""

import ctypes
import operator
import random
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tremaux.errors import InputError
from tremaux.go.board import Board
from tremaux.go.grid import Size
from tremaux.go.kernels.board import Tables
from tremaux.go.kernels.playouts import play_out
from tremaux.go.rules import BLACK, WHITE, IllegalMove
from tremaux.running import Settings, stream
from tremaux.running.job import Job, Slice

MOST_GAMES = 10**9
MOVES_PER_POINT = 3  # simple ko lets a game go round for ever
MOVES_PER_SECOND = 10**7  # roughly, to size a slice

_CODES = {None: 0, BLACK: 1, WHITE: 2}

Task = tuple[int, int]
Batch = tuple[int, Any, Any, Any, Any]
"""The number of its first game, and what `kernels.playouts` wrote."""


@dataclass(frozen=True)
class Playouts:
    margins: NDArray[np.float64]
    """[game]: by how much Black won, by area and after komi."""
    lengths: NDArray[np.int32]
    """[game]: the moves played, passes included."""
    ownership: NDArray[np.float64]
    """[row, column]: from 1 if Black always ended with the point, to -1 if White did."""
    moves: NDArray[np.int16] | None
    """[game, move]: `row * width + column`, `height * width` for a pass, and -1 after the end."""

    @property
    def black_wins(self) -> float:
        """The share of the games that Black won."""
        return float(np.mean(self.margins > 0))


def playouts(
    board: Board | Size,
    games: int,
    seed: int | None = None,
    *,
    moves: bool = False,
    workers: int | None = None,
    timeout: float | None = None,
) -> Playouts:
    """Play random games to their end from a position, or an empty board. O(games * points).

    Each move is uniform among those that are legal under simple ko without suicide, and fill no
    true eye of the player's own. A seed gives the same games on any number of workers. With
    `moves=True` they are kept.
    """
    if not 1 <= operator.index(games) <= MOST_GAMES:
        raise InputError(f"the number of games must be from 1 to {MOST_GAMES:,}, not {games:,}")
    settings = Settings(workers, timeout)
    board = board if isinstance(board, Board) else Board(board)
    job = _PlayoutJob(board, games, random.Random(seed).getrandbits(63), moves)
    margins, lengths = np.empty(games), np.empty(games, np.int32)
    kept = np.empty((games, job.longest), np.int16) if moves else None
    owned = np.zeros(len(job.stones), np.int64)
    indices = np.full(len(job.stones) + 1, -1, np.int16)
    indices[0], indices[job.points] = board.grid.area, range(board.grid.area)
    with closing(stream(job, settings)) as results:
        for start, leads, played, owners, points in (b for batches in results for b in batches):
            these = slice(start, start + len(leads))
            margins[these], lengths[these] = leads - board.komi, played
            owned += owners
            if kept is not None:
                kept[these] = indices[points]
    ownership = owned[job.points].reshape(board.height, board.width) / games
    return Playouts(margins, lengths, ownership, kept)


class _PlayoutJob(Job[Task, list[Batch]]):
    def __init__(self, board: Board, games: int, seed: int, keeps_moves: bool) -> None:
        self.games, self.seed, self.keeps_moves = games, seed, keeps_moves
        self.width, self.height, self.turn = board.width, board.height, _CODES[board.turn]
        self.longest = MOVES_PER_POINT * board.grid.area + 2
        rows, columns = np.divmod(np.arange(board.grid.area), board.width)
        self.points = (rows + 1) * (board.width + 1) + columns + 1
        """Where the kernel has each of the board's indices."""
        self.stones = np.zeros((board.height + 2) * (board.width + 1), np.int8)
        self.stones[self.points] = [_CODES[chain and chain[0]] for chain in board.chains]
        ko = _ko_index(board)
        self.ko = 0 if ko is None else int(self.points[ko])

    def tasks(self) -> list[Task]:
        return [(0, self.games)]

    def split(self, task: Task) -> list[Task]:
        start, stop = task
        middle = (start + stop) // 2
        return [(start, middle), (middle, stop)] if start < middle else [task]

    def empty(self) -> list[Batch]:
        return []

    def combine(self, earlier: list[Batch], later: list[Batch]) -> list[Batch]:
        return earlier + later

    def run(self, task: Task, budget: float) -> Slice[Task, list[Batch]]:
        start, stop = task
        count = min(stop - start, 1 + int(budget * MOVES_PER_SECOND / len(self.points)))
        boards, owned = (Tables(), Tables()), np.zeros(len(self.stones), np.int64)
        leads, lengths = np.empty(count, np.int32), np.empty(count, np.int32)
        points = np.full((count, self.longest), -1, np.int32) if self.keeps_moves else None
        play_out(
            *(*map(ctypes.addressof, boards), self.width, self.height, self.stones.ctypes.data),
            *(self.turn, self.ko, self.seed, start, start + count, self.longest),
            *(leads.ctypes.data, lengths.ctypes.data, owned.ctypes.data),
            0 if points is None else points.ctypes.data,
        )
        rest = [(start + count, stop)] if start + count < stop else []
        return Slice([(start, leads, lengths, owned, points)], rest, count)


def _ko_index(board: Board) -> int | None:
    """Where simple ko forbids the next move: a point that the last move emptied."""
    trial = board.copy()
    trial.strict = False
    for name in board.names(board.position[0] & ~board.history[-1][2][0] if board.history else 0):
        try:
            trial.play(board.turn, name)
            trial.undo()
        except IllegalMove as illegal:
            if illegal.reason == "ko":
                return board.grid.index(name)
    return None
