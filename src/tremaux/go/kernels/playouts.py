"""Play random games to their end."""

from typing import Any

from tremaux.go.kernels.board import (
    AROUND,
    BLACK,
    COLOUR,
    EDGE,
    EMPTY,
    HEAD,
    LIBERTIES,
    PLACE,
    SPAN,
    VACANT,
    VACANT_COUNT,
    WHITE,
    WORDS,
    play,
    rebuild,
    scramble,
    sides_of,
)
from tremaux.go.kernels.compiling import Pointer, bytes_at, helper, longs_at, words_at


@helper
def _is_playable(m: Pointer, point: int, stride: int, colour: int, ko: int) -> Any:
    """For a point with no empty neighbour: whether it is legal, and not the player's true eye."""
    around, foe = m[AROUND + point], BLACK + WHITE - colour
    if not around >> 4 * foe & 15:
        corners = (
            (m[COLOUR + point - stride - 1] == foe)
            + (m[COLOUR + point - stride + 1] == foe)
            + (m[COLOUR + point + stride - 1] == foe)
            + (m[COLOUR + point + stride + 1] == foe)
        )
        if corners + (around >> 4 * EDGE != 0) < 2:
            return False
    above, left = m[HEAD + point - stride], m[HEAD + point - 1]
    right, below = m[HEAD + point + 1], m[HEAD + point + stride]
    # A chain's last liberty is this point if all that it counts are here.
    a, b, c = above == left, above == right, above == below
    d, e, f = left == right, left == below, right == below
    last = (
        (m[LIBERTIES + above] == 1 + a + b + c)
        | (m[LIBERTIES + left] == 1 + a + d + e) << 1
        | (m[LIBERTIES + right] == 1 + b + d + f) << 2
        | (m[LIBERTIES + below] == 1 + c + e + f) << 3
    )
    lives = sides_of(m, point, stride, colour) & ~last | sides_of(m, point, stride, foe) & last
    return (lives != 0) & (point != ko)


@helper
def _choose(m: Pointer, stride: int, colour: int, ko: int, random: int) -> Any:
    """A uniform choice of the playable points, or 0 for a pass; and the next random state."""
    for count in range(m[VACANT_COUNT], 0, -1):
        random = random * 6364136223846793005 + 1442695040888963407
        place = (random >> 32 & 0xFFFFFFFF) * count >> 32
        point = m[VACANT + place]
        if m[AROUND + point] & 15 or _is_playable(m, point, stride, colour, ko):
            return point, random
        other = m[VACANT + count - 1]
        m[VACANT + place], m[PLACE + other] = other, place
        m[VACANT + count - 1], m[PLACE + point] = point, count - 1
    return 0, random


@helper
def _owner(m: Pointer, point: int) -> Any:
    """1 for Black and -1 for White. A playout ends with no two empty points side by side."""
    colour, around = m[COLOUR + point], m[AROUND + point]
    beside = (around >> 4 * BLACK & 15 != 0) - (around >> 4 * WHITE & 15 != 0)
    return (colour & 1) - (colour >> 1) + beside * (colour == EMPTY)


def entry(args: Pointer) -> int:
    """Random games from the position in `stones`, numbered `start` to `stop`, with simple ko.

    Game `i` depends only on `seed` and `i`. `moves`, if it is not 0, gets the points of each.
    """
    m, root = words_at(args[0]), words_at(args[0] + 4 * WORDS)
    width, height, stones, turn, first_ko = args[1], args[2], bytes_at(args[3]), args[4], args[5]
    seed, start, stop, longest = args[6], args[7], args[8], args[9]
    leads, lengths, owned = words_at(args[10]), words_at(args[11]), longs_at(args[12])
    moves, stride = words_at(args[13]), width + 1
    rebuild(root, width, height, stones)
    for game in range(start, stop):
        for table in range(0, VACANT_COUNT, SPAN):
            for word in range(table, table + (height + 2) * stride + 1):
                m[word] = root[word]
        m[VACANT_COUNT] = root[VACANT_COUNT]
        random = scramble(scramble(seed) + game)
        colour, ko, passes, length = turn, first_ko, 0, 0
        while passes < 2 and length < longest:
            point, random = _choose(m, stride, colour, ko, random)
            if args[13]:
                moves[(game - start) * longest + length] = point
            passes, ko = (0 if point else passes + 1), 0
            if point:
                is_enclosed = m[AROUND + point] & (15 | 15 << 4 * colour) == 0
                taken = play(m, point, stride, colour)[0]
                ko = m[VACANT + m[VACANT_COUNT] - 1] * (is_enclosed & (taken == 1))
            colour, length = BLACK + WHITE - colour, length + 1
        lead = 0
        for point in range(stride + 1, (height + 1) * stride):
            owner = _owner(m, point)
            owned[point] += owner
            lead += owner
        leads[game - start], lengths[game - start] = lead, length
    return 1
