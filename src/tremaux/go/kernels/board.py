"""A board as one block of 32-bit words, `m`, cut into tables that are indexed by point.

Points go row by row, with a border of `EDGE` around them. The stones of a chain form a ring, and
one of them is its *head*. A chain counts a liberty once for each stone that touches it: that is
zero exactly when it has none, and needs no set to keep.
"""

from typing import Any

from tremaux.go.kernels.compiling import Pointer, helper, trailing_zeros, types

EMPTY, BLACK, WHITE, EDGE = range(4)
SPAN = 736  # a table's words: 27 rows of 26 points, and a corner
COLOUR, AROUND, HEAD, RING, SIZE, LIBERTIES, PLACE, VACANT = range(0, 8 * SPAN, SPAN)
"""`AROUND` has a point's neighbours as 4 bits for each colour. `VACANT` lists the empty points,
and `PLACE` says where each is in that list."""
VACANT_COUNT, WORDS = 8 * SPAN, 8 * SPAN + 8
PLENTY = 2**30  # the liberties of point 0, the head of all that is not a stone


@helper
def scramble(number: int) -> Any:
    """SplitMix64's mixing function."""
    x = types.uint64(number)
    x = (x ^ x >> types.uint64(30)) * types.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> types.uint64(27)) * types.uint64(0x94D049BB133111EB)
    return types.int64(x ^ x >> types.uint64(31))


@helper
def hash_of(point: int, colour: int) -> Any:
    return scramble(4 * point + colour)


@helper
def clear(m: Pointer, width: int, height: int) -> None:
    stride = width + 1
    for point in range((height + 2) * stride + 1):
        m[COLOUR + point], m[HEAD + point], m[AROUND + point] = EDGE, 0, 0
    m[LIBERTIES], m[VACANT_COUNT] = PLENTY, 0
    for row in range(height):
        for column in range(width):
            point = (row + 1) * stride + column + 1
            _vacate(m, point)
            edges = (row == 0) + (row == height - 1) + (column == 0) + (column == width - 1)
            m[AROUND + point] = (edges << 4 * EDGE) + 4 - edges


@helper
def _vacate(m: Pointer, point: int) -> None:
    count = m[VACANT_COUNT]
    m[COLOUR + point], m[HEAD + point] = EMPTY, 0
    m[VACANT + count], m[PLACE + point], m[VACANT_COUNT] = point, count, count + 1


@helper
def _touch(m: Pointer, point: int, colour: int, change: int) -> None:
    """Tell a point that a stone has come beside it (1) or gone (-1)."""
    m[AROUND + point] += change * ((1 << 4 * colour) - 1)
    m[LIBERTIES + m[HEAD + point]] -= change


@helper
def _touch_around(m: Pointer, point: int, stride: int, colour: int, change: int) -> None:
    _touch(m, point - stride, colour, change)
    _touch(m, point - 1, colour, change)
    _touch(m, point + 1, colour, change)
    _touch(m, point + stride, colour, change)


@helper
def sides_of(m: Pointer, point: int, stride: int, colour: int) -> Any:
    """A bit for each neighbour of this colour. A loop over them mispredicts less than four ifs."""
    return (
        (m[COLOUR + point - stride] == colour)
        | (m[COLOUR + point - 1] == colour) << 1
        | (m[COLOUR + point + 1] == colour) << 2
        | (m[COLOUR + point + stride] == colour) << 3
    )


@helper
def _breathless(m: Pointer, point: int, stride: int) -> Any:
    """A bit for each neighbour whose chain has no liberty."""
    return (
        (m[LIBERTIES + m[HEAD + point - stride]] == 0)
        | (m[LIBERTIES + m[HEAD + point - 1]] == 0) << 1
        | (m[LIBERTIES + m[HEAD + point + 1]] == 0) << 2
        | (m[LIBERTIES + m[HEAD + point + stride]] == 0) << 3
    )


@helper
def _first(sides: int, point: int, stride: int) -> Any:
    """The neighbour for the lowest bit of `sides`."""
    offsets = 0 | (stride - 1) << 8 | (stride + 1) << 16 | 2 * stride << 24
    return point - stride + (offsets >> 8 * trailing_zeros(sides) & 255)


@helper
def put(m: Pointer, point: int, stride: int, colour: int) -> None:
    """Add a stone and join it to its neighbours, but capture nothing."""
    count, place = m[VACANT_COUNT] - 1, m[PLACE + point]
    last = m[VACANT + count]
    m[VACANT + place], m[PLACE + last], m[VACANT_COUNT] = last, place, count
    friends, liberties = sides_of(m, point, stride, colour), m[AROUND + point] & 15
    _touch_around(m, point, stride, colour, 1)
    m[COLOUR + point], m[RING + point], m[SIZE + point], m[LIBERTIES + point] = colour, point, 0, 0
    # The stone joins its first friend or else itself, so that the usual move takes no branch.
    m[HEAD + point] = point
    friend = _first(friends | 16, point, stride)
    head = m[HEAD + (friend if friends else point)]
    m[HEAD + point] = head
    m[RING + point], m[RING + head] = m[RING + head], point
    m[SIZE + head] += 1
    m[LIBERTIES + head] += liberties
    friends &= ~(
        (m[HEAD + point - stride] == head)
        | (m[HEAD + point - 1] == head) << 1
        | (m[HEAD + point + 1] == head) << 2
        | (m[HEAD + point + stride] == head) << 3
    )
    while friends:
        _join(m, m[HEAD + point], m[HEAD + _first(friends, point, stride)])
        friends &= friends - 1


@helper
def _join(m: Pointer, one: int, other: int) -> None:
    if one == other:
        return
    large = one if m[SIZE + one] > m[SIZE + other] else other
    stone = small = one + other - large
    for _ in range(m[SIZE + small]):
        m[HEAD + stone] = large
        stone = m[RING + stone]
    m[SIZE + large] += m[SIZE + small]
    m[LIBERTIES + large] += m[LIBERTIES + small]
    m[RING + large], m[RING + small] = m[RING + small], m[RING + large]


@helper
def remove(m: Pointer, stone: int, stride: int) -> Any:
    """Lift a chain. Returns its size, and how the position's hash changes."""
    size, colour, change = m[SIZE + m[HEAD + stone]], m[COLOUR + stone], 0
    for _ in range(size):
        _vacate(m, stone)
        _touch_around(m, stone, stride, colour, -1)
        change ^= hash_of(stone, colour)
        stone = m[RING + stone]
    return size, change


@helper
def play(m: Pointer, point: int, stride: int, colour: int) -> Any:
    """Returns how many stones were captured, and how the position's hash changes."""
    put(m, point, stride, colour)
    taken, change = 0, hash_of(point, colour)
    foes = _breathless(m, point, stride) & sides_of(m, point, stride, BLACK + WHITE - colour)
    while foes:
        foe = _first(foes, point, stride)
        if m[COLOUR + foe] != EMPTY:
            size, more = remove(m, foe, stride)
            taken, change = taken + size, change ^ more
        foes &= foes - 1
    return taken, change


@helper
def rebuild(m: Pointer, width: int, height: int, stones: Pointer) -> Any:
    """Set up the colours that `stones` has by point, and return the position's hash."""
    clear(m, width, height)
    position = 0
    for point in range((height + 1) * (width + 1)):
        if stones[point] == BLACK or stones[point] == WHITE:
            put(m, point, width + 1, stones[point])
            position ^= hash_of(point, stones[point])
    return position
