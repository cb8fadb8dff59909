"""Replay a main line. Only what is surely legal is accepted; `Board` judges the rest."""

from tremaux.go.kernels.board import BLACK, EMPTY, WHITE, Tables, clear, play, rebuild, remove
from tremaux.kernels import Int8s, Int64s, Kernel, Word, vector, word

PLAY_BLACK, ADD_BLACK, ADD_WHITE, ERASE, NO_POINT, FIRST_LETTER = b"BXO.-a"
"""How steps are spelt. Each is one of these letters, and then two for its column and its row."""


def _snapshot(board: Tables, width: Word, height: Word, boards: Int8s, at: Word) -> None:
    """Black is 1 and White -1."""
    for row in range(height):
        start = (row + 1) * (width + 1) + 1
        for column in range(width):
            colour = board.colour[start + column]
            boards[at + row * width + column] = (colour & 1) - (colour >> 1)


def _snapshot_after(boards: Int8s, at: Word, area: Word, index: Word, colour: Word) -> None:
    """The quick way after a move that captured nothing: the board before it, and one stone."""
    for point in range(0, area - 15, 16):
        boards[at + area + point] = vector(boards, at + point, 16)
    for point in range(area & -16, area):
        boards[at + area + point] = boards[at + point]
    boards[at + area + index] = 1 if colour == BLACK else -1


def _is_new(seen: Int64s, mask: Word, position: Word) -> bool:
    """Add a hash to a table that always has room."""
    slot, mark = position >> 8 & mask, position | 1
    while seen[slot] and seen[slot] != mark:
        slot = slot + 1 & mask
    is_new: bool = seen[slot] == 0
    seen[slot] = mark
    return is_new


@Kernel
def replay(
    board: Tables,
    stones: Int8s,
    seen: Int64s,
    captures: Int64s,
    steps: Int8s,
    length: Word,
    width: Word,
    height: Word,
    mask: Word,
    trusted: Word,
    boards: Int8s,
    every: Word,
) -> int:
    """Play the steps of a main line. Returns 1, or 0 at the first doubt.

    A repeated hash, or a suicide, is a doubt unless the steps are `trusted`. If `boards` is not 0,
    it gets the position at the end, after one before each move if `every` is set. `captures` gets
    those of each colour. `stones` and `seen`, which has `mask + 1` slots, are room to work in.
    """
    captures[BLACK], captures[WHITE], written = 0, 0, word(0)
    for slot in range(mask + 1):
        seen[slot] = 0
    clear(board, width, height)
    _is_new(seen, mask, 0)
    stride, position, setting_up, is_drawn = width + 1, 0, False, False
    for at in range(0, length + 3, 3):
        kind = steps[at] if at < length else 0
        is_setup = (kind == ADD_BLACK) | (kind == ADD_WHITE) | (kind == ERASE)
        if setting_up and not is_setup:
            position = rebuild(board, width, height, stones)
            _is_new(seen, mask, position)
        elif is_setup and not setting_up:
            for point in range((height + 1) * stride):
                stones[point] = board.colour[point]
        setting_up = is_setup
        if boards and not is_setup and (every or not kind):
            if not is_drawn:
                _snapshot(board, width, height, boards, written)
            written += width * height
        is_drawn = False
        if not kind or steps[at + 1] == NO_POINT:
            continue
        column, row = steps[at + 1] - FIRST_LETTER, steps[at + 2] - FIRST_LETTER
        if not (0 <= column < width and 0 <= row < height):
            return 0
        point = (row + 1) * stride + column + 1
        colour = BLACK if (kind == PLAY_BLACK) | (kind == ADD_BLACK) else WHITE
        if is_setup:
            stones[point] = EMPTY if kind == ERASE else colour
            continue
        if board.colour[point] != EMPTY:
            return 0
        taken, change = play(board, point, stride, colour)
        captures[colour] += taken
        position ^= change
        if board.liberties[board.head[point]] == 0:
            if not trusted:
                return 0
            captures[BLACK + WHITE - colour] += remove(board, point, stride)[0]
        elif every and not taken:
            area, is_drawn = width * height, True
            _snapshot_after(boards, written - area, area, row * width + column, colour)
        if not trusted and not _is_new(seen, mask, position):
            return 0
    return 1
