"""Replay a main line. Only what is surely legal is accepted; `Board` judges the rest."""

from tremaux.go.kernels.board import (
    BLACK,
    COLOUR,
    EMPTY,
    HEAD,
    LIBERTIES,
    WHITE,
    WORDS,
    clear,
    play,
    rebuild,
    remove,
)
from tremaux.go.kernels.compiling import Pointer, bytes_at, helper, longs_at, words_at

PLAY_BLACK, ADD_BLACK, ADD_WHITE, ERASE, NO_POINT, FIRST_LETTER = b"BXO.-a"
"""How steps are spelt. In a kernel, `ord` or `in` would tie it to Numba's run-time library."""


@helper
def _snapshot(m: Pointer, width: int, height: int, board: Pointer) -> None:
    """Black is 1 and White -1."""
    for row in range(height):
        start = COLOUR + (row + 1) * (width + 1) + 1
        for column in range(width):
            colour = m[start + column]
            board[row * width + column] = (colour & 1) - (colour >> 1)


@helper
def _snapshot_after(board: Pointer, area: int, index: int, colour: int) -> None:
    """The quick way after a move that captured nothing: the board before it, and one stone."""
    for point in range(area):
        board[area + point] = board[point]
    board[area + index] = 1 if colour == BLACK else -1


@helper
def _is_new(seen: Pointer, mask: int, position: int) -> bool:
    """Add a hash to a table that always has room."""
    slot, mark = position >> 8 & mask, position | 1
    while seen[slot] and seen[slot] != mark:
        slot = slot + 1 & mask
    is_new: bool = seen[slot] == 0
    seen[slot] = mark
    return is_new


def entry(args: Pointer) -> int:
    """Play the steps of a main line. Returns 1, or 0 at the first doubt.

    A repeated hash, or a suicide, is a doubt unless the steps are `trusted`. If `boards` is not 0,
    it gets the position at the end, after one before each move if `every` is set. The last two
    arguments count the captures of Black and White.
    """
    m, stones = words_at(args[0]), bytes_at(args[0] + 4 * WORDS)
    width, height, steps, length = args[1], args[2], bytes_at(args[3]), args[4]
    seen, mask, trusted, boards, every = longs_at(args[5]), args[6], args[7], args[8], args[9]
    for slot in range(mask + 1):
        seen[slot] = 0
    clear(m, width, height)
    _is_new(seen, mask, 0)
    stride, position, setting_up, is_drawn = width + 1, 0, False, False
    for at in range(0, length + 3, 3):
        kind = steps[at] if at < length else 0
        is_setup = (kind == ADD_BLACK) | (kind == ADD_WHITE) | (kind == ERASE)
        if setting_up and not is_setup:
            position = rebuild(m, width, height, stones)
            _is_new(seen, mask, position)
        elif is_setup and not setting_up:
            for point in range((height + 1) * stride):
                stones[point] = m[COLOUR + point]
        setting_up = is_setup
        if boards and not is_setup and (every or not kind):
            if not is_drawn:
                _snapshot(m, width, height, bytes_at(boards))
            boards += width * height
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
        if m[COLOUR + point] != EMPTY:
            return 0
        taken, change = play(m, point, stride, colour)
        args[9 + colour] += taken
        position ^= change
        if m[LIBERTIES + m[HEAD + point]] == 0:
            if not trusted:
                return 0
            args[9 + BLACK + WHITE - colour] += remove(m, point, stride)[0]
        elif every and not taken:
            area, is_drawn = width * height, True
            _snapshot_after(bytes_at(boards - area), area, row * width + column, colour)
        if not trusted and not _is_new(seen, mask, position):
            return 0
    return 1
