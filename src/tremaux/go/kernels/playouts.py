"""Play random games to their end."""

from typing import Any

from tremaux.go.kernels.board import (
    BLACK,
    EDGE,
    EMPTY,
    WHITE,
    Tables,
    play,
    rebuild,
    scramble,
    sides_of,
)
from tremaux.kernels import Int8s, Int32s, Int64s, Kernel, Word, vector, word


def _is_playable(board: Tables, point: Word, stride: Word, colour: Word, ko: Word) -> Any:
    """For a point with no empty neighbour: whether it is legal, and not the player's true eye."""
    around, foe = board.around[point], BLACK + WHITE - colour
    if not around >> 4 * foe & 15:
        corners = (
            (board.colour[point - stride - 1] == foe)
            + (board.colour[point - stride + 1] == foe)
            + (board.colour[point + stride - 1] == foe)
            + (board.colour[point + stride + 1] == foe)
        )
        if corners + (around >> 4 * EDGE != 0) < 2:
            return False
    above, left = board.head[point - stride], board.head[point - 1]
    right, below = board.head[point + 1], board.head[point + stride]
    # A chain counts a liberty once for each stone that touches it. So this point is its last
    # liberty if the count equals the number of its stones beside the point.
    a, b, c = above == left, above == right, above == below
    d, e, f = left == right, left == below, right == below
    last = (
        (board.liberties[above] == 1 + a + b + c)
        | (board.liberties[left] == 1 + a + d + e) << 1
        | (board.liberties[right] == 1 + b + d + f) << 2
        | (board.liberties[below] == 1 + c + e + f) << 3
    )
    lives = (
        sides_of(board, point, stride, colour) & ~last | sides_of(board, point, stride, foe) & last
    )
    return (lives != 0) & (point != ko)


def _choose(board: Tables, stride: Word, colour: Word, ko: Word, random: Word) -> Any:
    """A uniform choice of the playable points, or 0 for a pass; and the next random state."""
    count = board.vacant_count
    while count:
        random = random * 6364136223846793005 + 1442695040888963407
        place = (random >> 32 & 0xFFFFFFFF) * count >> 32
        point = board.vacant[place]
        if board.around[point] & 15 or _is_playable(board, point, stride, colour, ko):
            return point, random
        other = board.vacant[count - 1]
        board.vacant[place], board.place[other] = other, place
        board.vacant[count - 1], board.place[point] = point, count - 1
        count -= 1
    return 0, random


def _owner(board: Tables, point: Word) -> Any:
    """1 for Black and -1 for White. A playout ends with no two empty points side by side."""
    colour, around = board.colour[point], board.around[point]
    beside = (around >> 4 * BLACK & 15 != 0) - (around >> 4 * WHITE & 15 != 0)
    return (colour & 1) - (colour >> 1) + beside * (colour == EMPTY)


def _copy(board: Tables, root: Tables, points: Word) -> None:
    for target, source in (
        (board.colour, root.colour),
        (board.around, root.around),
        (board.head, root.head),
        (board.ring, root.ring),
        (board.size, root.size),
        (board.liberties, root.liberties),
        (board.vacant, root.vacant),
        (board.place, root.place),
    ):
        for point in range(0, points, 8):
            target[point] = vector(source, point, 8)
    board.vacant_count = root.vacant_count


@Kernel
def play_out(
    board: Tables,
    root: Tables,
    width: Word,
    height: Word,
    stones: Int8s,
    turn: Word,
    first_ko: Word,
    seed: Word,
    start: Word,
    stop: Word,
    longest: Word,
    leads: Int32s,
    lengths: Int32s,
    owned: Int64s,
    moves: Int32s,
) -> int:
    """Random games from the position in `stones`, numbered `start` to `stop`, with simple ko.

    Game `i` depends only on `seed` and `i`. `moves`, if it is not 0, gets the points of each.
    """
    stride = width + 1
    rebuild(root, width, height, stones)
    for game in range(start, stop):
        _copy(board, root, (height + 2) * stride + 1)
        random = scramble(scramble(seed) + game)
        colour, ko, passes, length = turn, first_ko, word(0), word(0)
        while passes < 2 and length < longest:
            point, random = _choose(board, stride, colour, ko, random)
            if moves:
                moves[(game - start) * longest + length] = point
            passes, ko = (0 if point else passes + 1), 0
            if point:
                is_enclosed = board.around[point] & (15 | 15 << 4 * colour) == 0
                taken = play(board, point, stride, colour)[0]
                ko = board.vacant[board.vacant_count - 1] * (is_enclosed & (taken == 1))
            colour, length = BLACK + WHITE - colour, length + 1
        lead = 0
        for point in range(stride + 1, (height + 1) * stride):
            owner = _owner(board, point)
            owned[point] += owner
            lead += owner
        leads[game - start], lengths[game - start] = lead, length
    return 1
