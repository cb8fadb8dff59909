"""Many 9 by 9 sudokus at once, one on each SIMD lane.

A *band* is three rows, held in 27 bits; a puzzle is a word for each digit and band, with the cells
that may hold the digit. A round of deduction has no branches, so it runs on all lanes together.
Only a guess or a retreat is made lane by lane.

Rounds go on until they change nothing, which leaves just what `Sudoku.deduced` leaves. So with the
guesses of `Sudoku.candidates`, the first solution is that of the `Problem`.
"""

from array import array
from collections.abc import Iterable

from tremaux import kernels
from tremaux.kernels import Int32s, Integers, Kernel, Word, vector
from tremaux.problem import bits
from tremaux.puzzles.sudoku import grid

Bands = tuple[Word, Word, Word]

LANES = 16
AT_ONCE = kernels.lane_count(32)
GAVE_UP = 2**61
PATIENCE = 1 << 15
"""Rounds for one puzzle. It bounds a call's time; the hardest proper puzzles need far fewer."""

# The words of a lane, after the 27 of its digits. Each of the first three is one for each band.
PLACED = 27
"""Cells that are the only place in their row for some digit."""
SINGLE = 30
"""Cells with one digit left."""
PAIR = 33
"""Cells with two digits left."""
NEWS, LOST = 36, 37
"""Not zero if the last round changed something; and if it met a contradiction."""
WORDS = 38

FRAME = 4 * (PAIR + 1)
"""Bytes on a lane's stack for a guess not yet tried: the words before `PAIR`, and the guess."""
STACK = FRAME * 81 * 8
MEMORY = LANES * (4 * WORDS + STACK)

BAND = 0o777_777_777
ROW_STARTS, BOX_STARTS = 0o001_001_001, 0o111_111_111


def _rows_of(cells: Word) -> Word:
    """All of each row that has one of `cells`."""
    tops = ((cells & 0o377_377_377) + 0o377_377_377 | cells) & 0o400_400_400
    return (tops << 1) - (tops >> 8)


def _alone(cells: Word) -> Word:
    """Those of `cells` that are alone in their row. Each row must have one."""
    return cells & ~_rows_of(cells & cells - ROW_STARTS)


def _next_rows(cells: Word, by: int) -> Word:
    return cells >> 9 * by | cells << 27 - 9 * by


def _within_band(cells: Word) -> Word:
    """A digit is in each row of a band once, each time in a different box.

    Keep only the cells that are part of such an arrangement.
    """
    thirds = (cells | cells >> 1 | cells >> 2) & BOX_STARTS
    next_box = thirds >> 3 & 0o011_011_011 | thirds << 6 & 0o100_100_100
    last_box = thirds >> 6 & 0o001_001_001 | thirds << 3 & 0o110_110_110
    fit = _next_rows(next_box, 1) & _next_rows(last_box, 2)
    fit |= _next_rows(last_box, 1) & _next_rows(next_box, 2)
    return cells & (fit << 3) - fit


def _other_columns(cells: Word) -> tuple[Word, Word]:
    """In each box, the columns one before and two before those that hold any of `cells`."""
    taken = cells | cells >> 9 | cells >> 18
    return taken >> 1 & 0o333 | taken << 2 & 0o444, taken >> 2 & 0o111 | taken << 1 & 0o666


def _within_stacks(cells: Word, one: Word, other: Word) -> Word:
    """Keep the cells that leave the two other bands a column each."""
    (one_next, one_last), (other_next, other_last) = _other_columns(one), _other_columns(other)
    fit = one_next & other_last | one_last & other_next
    return cells & (fit | fit << 9 | fit << 18)


def _narrowed(cells: Word, placed: Word, single: Word) -> Word:
    """Remove from one digit's `cells` those that other digits need.

    Where a cell can hold only this digit, remove the rest of that cell's row too.
    """
    cells &= ~placed | _alone(cells)
    needed = cells & single
    return _within_band(cells & ~_rows_of(needed) | needed)


def _bands(words: Int32s, first: int, word: int) -> Bands:
    """Three words in a row, of the lanes from `first` on."""
    at = first + LANES * word
    return (
        vector(words, at, AT_ONCE),
        vector(words, at + LANES, AT_ONCE),
        vector(words, at + 2 * LANES, AT_ONCE),
    )


def _replace(words: Int32s, first: int, word: int, new: Word) -> Word:
    """Returns the bits that have changed."""
    old = vector(words, first + LANES * word, AT_ONCE)
    words[first + LANES * word] = new
    return old ^ new


def _one_round(words: Int32s, first: int) -> None:
    """Narrow each digit in turn, and then count the digits of each cell."""
    placed, single = _bands(words, first, PLACED), _bands(words, first, SINGLE)
    news, lost = 0, 0
    for digits in ((0, 3, 6), (9, 12, 15), (18, 21, 24)):  # a short tuple is unrolled
        for at in digits:
            a, b, c = _bands(words, first, at)
            a = _narrowed(a, placed[0], single[0])
            b = _narrowed(b, placed[1], single[1])
            c = _narrowed(c, placed[2], single[2])
            bands = _within_stacks(a, b, c), _within_stacks(b, c, a), _within_stacks(c, a, b)
            alone = _alone(bands[0]), _alone(bands[1]), _alone(bands[2])
            placed = placed[0] | alone[0], placed[1] | alone[1], placed[2] | alone[2]
            for band in (0, 1, 2):
                cells = bands[band]
                news |= _replace(words, first, at + band, cells)
                # The digit has no place left, or two cells of one row need it.
                lost |= cells - 1 >> 31 | cells & single[band] & ~alone[band]
    for band in (0, 1, 2):
        once, twice, thrice = vector(words, first + LANES * band, AT_ONCE), 0, 0
        for at in (3, 6, 9, 12, 15, 18, 21, 24):
            cells = vector(words, first + LANES * (at + band), AT_ONCE)
            once, twice, thrice = once | cells, twice | once & cells, thrice | twice & cells
        lost |= once ^ BAND
        news |= _replace(words, first, PLACED + band, placed[band])
        news |= _replace(words, first, SINGLE + band, twice ^ BAND)
        words[first + LANES * (PAIR + band)] = twice ^ thrice
    words[first + LANES * NEWS], words[first + LANES * LOST] = news, lost


def _get(lane: int, word: int) -> int:
    return kernels.load(lane + 4 * LANES * word, 4)


def _set(lane: int, word: int, cells: int) -> None:
    kernels.store(lane + 4 * LANES * word, 4, cells)


def _zeros(words: int, word: int) -> int:
    """A bit for each lane in which that word is zero."""
    row = words + 4 * LANES * word
    return kernels.matches(row, 2**32 - 1, 0) | kernels.matches(row + 32, 2**32 - 1, 0) << 8


def _digits_of(lane: int, cell: int) -> int:
    digits = 0
    for digit in range(9):
        digits |= (_get(lane, 3 * digit + cell // 27) >> cell % 27 & 1) << digit
    return digits


def _rare_guess(lane: int, units: Integers) -> tuple[int, int]:
    """As `Sudoku.candidates` where no cell has two digits: a cell, and the digits to try there."""
    for at in range(0, 81, 3):
        for digit in range(9):
            places, first = 0, 0
            for band in range(2, -1, -1):
                if cells := _get(lane, 3 * digit + band) & units[at + band]:
                    places, first = places + cells.bit_count(), 27 * band + kernels.lowest(cells)
            if places == 2:
                return first, 1 << digit
    fewest, best = 10, 0
    for cell in range(81):
        size = _digits_of(lane, cell).bit_count()
        if 1 < size < fewest:
            fewest, best = size, cell
    return best, _digits_of(lane, best)


def _pair(lane: int, peers: Integers, in_order: int) -> int:
    """A cell with two digits to guess in, or -1. It is the first such cell if `in_order`.

    Otherwise it is the one that sees most open cells, which makes the tree smaller.
    """
    best = -1
    for band in range(3):
        for place in bits(_get(lane, PAIR + band)):
            cell, seen = 27 * band + place, 0
            if in_order:
                return cell
            for other in (0, 1, 2):
                seen += (peers[3 * cell + other] & ~_get(lane, SINGLE + other)).bit_count()
            best = max(best, seen << 7 | cell)
    return best & 127 if best >= 0 else -1


def _keep(lane: int, cell: int, digits: int) -> None:
    """Take every other digit from `cell`."""
    band, place = cell // 27, cell % 27
    for digit in range(9):
        word = 3 * digit + band
        _set(lane, word, _get(lane, word) & ~((~digits >> digit & 1) << place))
    _set(lane, SINGLE + band, _get(lane, SINGLE + band) | (digits & digits - 1 == 0) << place)


def _push(lane: int, frame: int, cell: int, digits: int) -> None:
    for first in range(0, PAIR, 3):  # the compiler unrolls a loop over a tuple
        for word in (first, first + 1, first + 2):
            kernels.store(frame + 4 * word, 4, _get(lane, word))
    kernels.store(frame + 4 * PAIR, 4, cell << 9 | digits)


def _pop(lane: int, frame: int) -> None:
    for first in range(0, PAIR, 3):
        for word in (first, first + 1, first + 2):
            _set(lane, word, kernels.load(frame + 4 * word, 4))
    alternative = kernels.load(frame + 4 * PAIR, 4)
    _keep(lane, alternative >> 9, alternative & 511)


def _guess(lane: int, top: int, cell: int, digits: int) -> int:
    """Try the lowest of `digits`, stack the others, and return the new `top` of the stack."""
    # With one digit to try, the alternative is that the cell does not hold it.
    if digits & digits - 1 == 0:
        _push(lane, top, cell, digits ^ 511)
        top += FRAME
    while digits & digits - 1:
        highest = 1 << digits.bit_length() - 1
        _push(lane, top, cell, highest)
        top, digits = top + FRAME, digits ^ highest
    _keep(lane, cell, digits)
    return top


def _load(lane: int, cells: int) -> None:
    for band in range(3):
        blank = 0
        for place in range(27):
            blank |= (kernels.load(cells + 27 * band + place, 1) == 0) << place
        for digit in range(9):
            _set(lane, 3 * digit + band, blank)
        for place in bits(BAND ^ blank):
            word = 3 * (kernels.load(cells + 27 * band + place, 1) - 1) + band
            _set(lane, word, _get(lane, word) | 1 << place)
        _set(lane, PLACED + band, 0)
        _set(lane, SINGLE + band, BAND ^ blank)


def _unload(lane: int, cells: int) -> None:
    for word in range(27):
        for place in bits(_get(lane, word)):
            kernels.store(cells + 27 * (word % 3) + place, 1, word // 3 + 1)


def _choice(lane: int, units: Integers, peers: Integers, in_order: int) -> tuple[int, int]:
    cell = _pair(lane, peers, in_order)
    return (cell, _digits_of(lane, cell)) if cell >= 0 else _rare_guess(lane, units)


def _is_full(lane: int) -> bool:
    return _get(lane, SINGLE) & _get(lane, SINGLE + 1) & _get(lane, SINGLE + 2) == BAND


def _search(
    words: Int32s,
    memory: int,
    cells: int,
    counts: Integers,
    units: Integers,
    peers: Integers,
    lanes: Integers,
    limit: int,
    in_order: int,
    fuel: int,
) -> int:
    """Returns how many puzzles were begun. `words` points to the start of `memory`.

    `lanes` holds each lane's puzzle, the top of its stack, and the round to give up in.
    """
    begun = running = rounds = 0
    while running or not rounds:
        for first in range(0, LANES, AT_ONCE):
            _one_round(words, first)
        rounds += 1
        sound = _zeros(memory, LOST)
        for k in bits(_zeros(memory, NEWS) | sound ^ 2**LANES - 1):
            lane, bottom = memory + 4 * k, memory + 4 * WORDS * LANES + STACK * k
            if running >> k & 1:
                puzzle, top = lanes[3 * k], lanes[3 * k + 1]
                if sound >> k & 1:
                    if not _is_full(lane):
                        lanes[3 * k + 1] = _guess(lane, top, *_choice(lane, units, peers, in_order))
                        continue
                    if in_order:
                        _unload(lane, cells + 81 * puzzle)
                    counts[puzzle] += 1
                if top > bottom and counts[puzzle] < limit:
                    if rounds < lanes[3 * k + 2]:
                        lanes[3 * k + 1] = top - FRAME
                        _pop(lane, top - FRAME)
                        continue
                    counts[puzzle] = GAVE_UP
                running ^= 1 << k
            if begun < len(counts) and rounds <= fuel:
                _load(lane, cells + 81 * begun)
                lanes[3 * k], lanes[3 * k + 1], lanes[3 * k + 2] = begun, bottom, rounds + PATIENCE
                begun, running = begun + 1, running | 1 << k
    return begun


def _as_bands(groups: Iterable[Iterable[int]]) -> Integers:
    masks = [sum(1 << cell for cell in group) for group in groups]
    return array("q", [mask >> 27 * band & BAND for mask in masks for band in range(3)])


_UNITS = _as_bands(grid.units(9))
_PEERS = _as_bands({c for u in grid.units(9) if cell in u for c in u} for cell in range(81))
_compiled = Kernel(_search)


def search(puzzles: bytes, limit: int | None, fuel: int) -> list[tuple[int | None, bytes]]:
    """For each puzzle of 81 cells that is begun within `fuel` rounds: a count, and some cells.

    The count stops at `limit`, and is None if the lane gave up. With no `limit` it stops at 1, and
    the cells are the first solution.
    """
    memory, cells = array("B", bytes(MEMORY)), array("B", puzzles)
    counts, lanes = array("q", [0]) * (len(cells) // 81), array("q", [0]) * (3 * LANES)
    addresses = memory.buffer_info()[0], cells.buffer_info()[0]
    most = 1 if limit is None else min(limit, GAVE_UP)
    done = _compiled(
        addresses[0], *addresses, counts, _UNITS, _PEERS, lanes, most, limit is None, fuel
    )
    solved = cells.tobytes()
    return [
        (None if count == GAVE_UP else count, solved[81 * at : 81 * at + 81])
        for at, count in enumerate(counts[:done])
    ]
