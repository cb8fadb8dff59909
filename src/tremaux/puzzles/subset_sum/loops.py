"""The inner loops, for either `Machine`. One that only fills its arguments returns 0.

The *table* answers one question for the search: to make a given sum from a given number of
weights, how high in the sorted weights must the largest of them be? It has a *level* for each
number of terms, or only level 0 if any number will do. A level is a hash table with linear
probing, `size` slots long, that knows every sum of the first `covered[level]` weights.

With a tolerance the keys are sums without their `shift` low bits, so two keys span a window.

The *sieve* is a bit for each hash of a key, set if one weight could fill such a window. It rules
out most candidates for the last pick but one in a few instructions.
"""

from tremaux.kernels import Integers
from tremaux.problem import bits

SORTED = 32
"""A solution of up to this many terms is written in order, by insertion."""
RADIX = 2**10
# This many looks at the sieve count as one step.
CHEAPER = 4
PRIME, GOLDEN, WORD = 2**61 - 1, 0x9E3779B97F4A7C15, 2**64 - 1


def _hashed(key: int, size: int) -> int:
    if key > WORD:  # or its high bits would play no part
        key %= PRIME
    return ((key * GOLDEN & WORD) >> 32) * (size % 2**31) >> 32  # the % spares an overflow check


def _slot(keys: Integers, level: int, size: int, key: int) -> int:
    """Where `key` is, or else belongs. It is held as `~key`, so that 0 is an empty slot."""
    first = level * size
    slot = first + _hashed(key, size)
    while keys[slot] != ~key and keys[slot]:
        slot = slot + 1 if slot + 1 < first + size else first
    return slot


def sieve_size(weights: int) -> int:
    return weights + 512


def sift(weights: Integers, count: int, width: int, sieve: Integers) -> int:
    """Put the first `count` weights in `sieve`."""
    shift = width.bit_length()
    for i in range(count):
        weight = weights[i]
        for end in (weight, weight + width):
            bit = _hashed(end >> shift, 32 * len(sieve))
            sieve[bit >> 5] |= 1 << (bit & 31)
    return 0


def _paired(weights: Integers, sieve: Integers, floor: int, j: int, most: int, width: int) -> int:
    """Go down from `j`, at most to `floor`, past the weights that no lower one can complete."""
    shift = width.bit_length()
    while j > floor and 2 * weights[j] >= most - width:
        bit = _hashed(most - weights[j] >> shift, 32 * len(sieve))
        if sieve[bit >> 5] >> (bit & 31) & 1:
            break
        j -= 1
    return j


def tabulate(
    weights: Integers,
    high: int,
    shift: int,
    is_counted: int,
    work: int,
    sums: Integers,
    ends: Integers,
    keys: Integers,
    tops: Integers,
    covered: Integers,
) -> int:
    """Fill each level with as many weights as half of `sums` holds, or as `work` steps allow.

    A level's sums are listed in the order of their largest weight; those made of the first j
    weights end at `ends[j]`. The two halves of `sums` and of `ends` serve the levels in turn.
    """
    size, room, stride = len(keys) // len(covered), len(sums) // 2, len(ends) // 2
    sums[0], usable = 0, len(weights)
    for j in range(stride):
        ends[j] = 1
    for level in range(1 if is_counted else 0, len(covered)):
        into = level % 2
        source = 1 - into if is_counted else into
        end = into * room + (0 if is_counted else 1)
        limit = (into + 1 if is_counted else 2) * room
        ends[into * stride], steps, j = end, 0, 0
        while j < usable:
            # A repeated weight gives new sums only when added to those that its twin just made.
            is_repeat = j > 0 and weights[j] == weights[j - 1]
            first = ends[source * stride + j - 1] if is_repeat else source * room
            last = ends[source * stride + j]
            steps += last - first
            if end + last - first > limit or steps > work:
                break
            for at in range(first, last):
                total = sums[at] + weights[j]
                if total > high:
                    continue
                key = total >> shift
                slot = _slot(keys, level, size, key)
                if not keys[slot]:
                    keys[slot], tops[slot] = ~key, j
                elif shift == 0:
                    continue  # equal sums merge
                sums[end] = total
                end += 1
            j += 1
            ends[into * stride + j] = end
        covered[level], usable = j, min(j + 1, len(weights))
    return 0


def walk(
    weights: Integers,
    totals: Integers,
    indices: Integers,
    width: int,
    terms: int,
    shift: int,
    keys: Integers,
    tops: Integers,
    covered: Integers,
    sieve: Integers,
    picks: Integers,
    floors: Integers,
    rests: Integers,
    depth: int,
    steps: int,
    found: Integers,
    lengths: Integers,
    offsets: Integers,
    outcome: Integers,
) -> int:
    """Search on for `steps`, or until `lengths` is full. `terms` is 0 for any number.

    At each depth the candidates still to try are `floors[d] <= j < picks[d]`, the highest first,
    and `rests[d]` is the most that may yet be added; `width` less is the least.
    The `indices` of the solutions are written end to end in `found`, at `offsets` in bytes. The new
    depth (-1 at the end), the steps left and the items used go to `outcome`. Returns how many.
    """
    size, count, used = len(keys) // len(covered), 0, 0
    while depth >= 0 and steps > 0 and count < len(lengths) and used + depth < len(found):
        steps -= 1
        j = picks[depth] - 1
        left = terms - depth - 1 if terms else 0
        if j < floors[depth] or j < left:
            depth -= 1
            continue
        if left == 1:
            j = _paired(weights, sieve, max(floors[depth], 1), j, rests[depth], width)
            steps -= (picks[depth] - 1 - j) // CHEAPER
        picks[depth] = j
        rest = rests[depth] - weights[j]
        if totals[j] - (totals[j - left] if terms else 0) < rest - width:
            depth -= 1  # lower candidates reach still less
            continue
        if rest < totals[left]:
            continue
        if left == 0 and rest <= width:
            _write(indices, picks, depth + 1, found, used)
            lengths[count], offsets[count] = depth + 1, 8 * used
            count, used = count + 1, used + depth + 1
        if (terms and left == 0) or rest < weights[0]:
            continue

        floor = covered[left] if left != 1 and left < len(covered) else 0
        key = max(rest - width, 0) >> shift
        while floor > 0 and key <= rest >> shift:
            slot = _slot(keys, left, size, key)
            if keys[slot]:
                floor = min(floor, tops[slot])
            key += 1
        if floor >= j:
            continue

        top = _fitting(weights, floor, j, rest - totals[max(left - 1, 0)])
        if top > floor:
            depth += 1
            picks[depth], floors[depth], rests[depth] = top, floor, rest
    outcome[0], outcome[1], outcome[2] = depth, steps, used
    return count


def _write(indices: Integers, picks: Integers, length: int, found: Integers, start: int) -> None:
    """The indices of the first `length` picks, in order if there are at most `SORTED`."""
    mask = every = 0
    for at in range(length):
        index = indices[picks[at]]
        mask, every = mask | 1 << index % 64, every | index
    if 0 <= every < 64:
        for index in bits(mask):
            found[start], start = index, start + 1
        return
    for at in range(length):
        index = indices[picks[at]]
        for place in range(start, start + (at if length <= SORTED else 0)):
            found[place], index = min(found[place], index), max(found[place], index)
        found[start + at] = index


def sort(values: Integers, rising: Integers, indices: Integers, starts: Integers) -> int:
    """Sort `values` into `rising`, the earliest of equals last. `starts` has `RADIX` items."""
    n, least, most = len(values), values[0], values[0]
    for value in values:
        least, most = min(least, value), max(most, value)
    # A radix sort. Each key packs a value above its index, and each pass moves the keys from one of
    # the two result arrays to the other.
    keys, spare, low = rising, indices, n.bit_length()
    for i, value in enumerate(values):
        keys[n - 1 - i] = value - least << low | i
    for shift in range(low, low + (most - least).bit_length(), RADIX.bit_length() - 1):
        for digit in range(RADIX):
            starts[digit] = 0
        for key in keys:
            starts[(key >> shift % 64) % RADIX] += 1
        end = 0
        for digit in range(RADIX):
            starts[digit], end = end, end + starts[digit]
        for key in keys:
            digit = (key >> shift % 64) % RADIX
            at = starts[digit]
            spare[at], starts[digit] = key, at + 1
        keys, spare = spare, keys
    for i, key in enumerate(keys):
        rising[i], indices[i] = least + (key >> low), key & (1 << low) - 1
    return 0


def glance(
    rising: Integers,
    totals: Integers,
    sieve: Integers,
    picks: Integers,
    low: int,
    high: int,
    is_even: int,
    steps: int,
) -> int:
    """Fill `picks` with the first solution of that many terms, as `walk` would find it.

    It needs no table, whose making is most of the work for an easy question. `totals` and `sieve`
    come as zeros. If no solution is found, `picks[0]` becomes -1. Returns the steps that are left.

    `is_even` passes over picks that are far above the mean of those to come. That loses solutions,
    but leaves the last two picks many more ways to fit.
    """
    total = 0
    for i, value in enumerate(rising):
        totals[i + 1] = total = total + value
    if len(picks) > 1:  # it is asked about the lowest pick, which is at most the mean
        sift(rising, _fitting(rising, 0, len(rising), high // len(picks)), high - low, sieve)
    depth, rest, picks[0] = 0, high, len(rising)
    while steps > 0:
        left = len(picks) - depth - 1
        most = rest - totals[left]
        if is_even and left > 1:
            most = min(most, (rest - rising[0]) // left)
        top = _fitting(rising, 0, picks[depth], most) - 1
        j = _paired(rising, sieve, 0, top, rest, high - low) if left == 1 else top
        steps -= 1 + (top - j) // CHEAPER
        if j >= left and totals[j + 1] - totals[j - left] >= rest - (high - low):
            picks[depth] = j
            if left == 0:
                return max(steps, 0)
            depth, rest = depth + 1, rest - rising[j]
            picks[depth] = j
        elif depth == 0:
            break
        else:
            depth -= 1
            rest += rising[picks[depth]]
    picks[0] = -1
    return max(steps, 0)


def _fitting(rising: Integers, start: int, end: int, most: int) -> int:
    """`bisect_right(rising, most, start, end)`, with no branch to mispredict."""
    if start >= end or rising[end - 1] <= most:
        return end
    size = end - start
    while size > 1:
        half = size >> 1
        start, size = start + half * (rising[start + half - 1] <= most), size - half
    return start
