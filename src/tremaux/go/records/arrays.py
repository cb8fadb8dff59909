"""Replay records into NumPy arrays."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tremaux.errors import InputError
from tremaux.go.grid import Grid
from tremaux.go.records.checking import records_in, sgf_files
from tremaux.go.records.mainline import NO_POINT
from tremaux.go.records.record import Record
from tremaux.go.records.replaying import WORTH_COMPILING, Referee
from tremaux.go.rules import BLACK, WHITE, IllegalMove
from tremaux.problem import bits

Source = Record | str | os.PathLike[str]


@dataclass(frozen=True)
class Replayed:
    """Many games, move after move. Black is 1, White -1 and an empty point 0. Row 0 is the top."""

    boards: NDArray[np.int8]
    """[move, row, column]: the position before each move."""
    colours: NDArray[np.int8]
    """[move]: who played it."""
    moves: NDArray[np.int16]
    """[move]: `row * width + column`, or `height * width` for a pass."""
    starts: NDArray[np.int64]
    """Game `g` has the moves from `starts[g]` up to `starts[g + 1]`."""
    finals: NDArray[np.int8]
    """[game, row, column]: the position at the end."""
    captures: NDArray[np.int32]
    """[game, 2]: the stones captured by Black and by White."""
    illegal: dict[int, IllegalMove]
    """The move before which each truncated game stops."""


def replay(
    sources: Source | Iterable[Source], *, truncate: bool = False, boards: bool = True
) -> Replayed:
    """Replay records, files or folders, all of one size. O(moves * points) time and memory.

    An illegal move is an `InputError`, unless `truncate` lets its game end just before it. With
    `boards=False` that array is left empty, and the cost is O(moves).
    """
    records = _records([sources] if isinstance(sources, Record | str | os.PathLike) else sources)
    grid, referee = records[0].grid, Referee(WORTH_COMPILING)
    if odd := next((n for n, record in enumerate(records) if record.grid is not grid), None):
        raise InputError(f"{_named(records, odd)} is {records[odd].grid}, not {grid} as the first")
    shape = grid.height, grid.width
    finals = np.empty((len(records), *shape), np.int8)
    # Each game also writes its final position, where the next game then begins.
    room = sum(len(record.steps) for record in records) // 3 if boards else 0
    positions = np.empty((room + 1, *shape), np.int8)
    address, used = positions.ctypes.data, 0
    lengths, captures, illegal = [0], [], {}
    for number, record in enumerate(records):
        is_sure, taken = referee.replay(record, False, address + used * grid.area, boards)
        if not is_sure:
            if move := referee.judge(record).illegal:
                if not truncate:
                    raise InputError(f"{_named(records, number)}: {move}. To go on, truncate")
                illegal[number] = move
                record = records[number] = _before(record, move.number)
            if record.forced:  # the kernel knows only legal moves
                taken = _replay_on_board(record, positions[used:], boards)
            else:
                taken = referee.replay(record, True, address + used * grid.area, boards)[1]
        lengths.append(record.move_count)
        used += lengths[-1] if boards else 0
        finals[number] = positions[used]
        captures.append((taken[BLACK], taken[WHITE]))
    starts, counts = np.cumsum(lengths, dtype=np.int64), np.array(captures, np.int32)
    return Replayed(positions[:used], *_moves(records, grid), starts, finals, counts, illegal)


def _replay_on_board(record: Record, positions: NDArray[np.int8], every: bool) -> dict[str, int]:
    """Write the position before each move, if `every`, then the last. Returns the captures."""
    board = record.board()
    earlier = [before for colour, _, before, *_ in board.history if colour and every]
    for number, (empty, black) in enumerate([*earlier, board.position]):
        points = positions[number].reshape(-1)
        points[:] = -1
        points[list(bits(empty))], points[list(bits(black))] = 0, 1
    return board.captures


def _records(sources: Iterable[Source]) -> list[Record]:
    records = []
    for source in sources:
        if isinstance(source, Record):
            records.append(source)
        else:
            records += records_in(sgf_files(source))
    if not records:
        raise InputError("there are no records to replay")
    return records


def _named(records: list[Record], number: int) -> str:
    file = records[number].file
    return f"record {number}" + (f" (from {file!r})" if file else "")


def _before(record: Record, move: int) -> Record:
    end = [step.start() for step in re.finditer("[BW]", record.steps)][move - 1]
    return replace(record, steps=record.steps[:end])


def _moves(records: list[Record], grid: Grid) -> tuple[NDArray[np.int8], NDArray[np.int16]]:
    text = "".join([record.steps for record in records]).encode()
    kinds, columns, rows = np.frombuffer(text, np.uint8).reshape(-1, 3).T
    colours = (kinds == ord(BLACK)).astype(np.int8) - (kinds == ord(WHITE))
    points = (rows.astype(np.int16) - ord("a")) * grid.width + columns - ord("a")
    points[rows == ord(NO_POINT[1])] = grid.area
    return colours[colours != 0], points[colours != 0]
