"""What each compiled fold writes down about a node. This is Python that the compiler inlines.

A fold's output is one of the structures here. The kernel fills it, and Python then reads the same
fields. Numbers in it are machine words, as in `tremaux.kernels`. An array of length 0 stands for
the rest of the output.
"""

from collections.abc import Callable, Iterable
from ctypes import Structure, c_int64
from typing import Any, NamedTuple

from tremaux.compiler.library.raw import word
from tremaux.search.tree.folds import Collect

BATCH = Collect.LARGEST_BATCH
PATH_ROOM = 2**19  # words of paths after which a slice ends
TRAIL_ROOM = 2**16  # the same for a tally's trails
SLOT_BITS = 13
SLOTS = 2**SLOT_BITS


def _fields(*numbers: str, **arrays: int) -> list[tuple[str, Any]]:
    return [(name, c_int64) for name in numbers] + [(n, c_int64 * k) for n, k in arrays.items()]


class Here(NamedTuple):
    """The node that the walk is visiting."""

    depth: int
    path: Callable[[], Iterable[tuple[Any, int]]]
    """Each choice on the way to it, with its index among the candidates."""
    pause: Callable[[], None]
    """End the slice after this node."""
    add: Callable[[Any, int, int], None]
    """`add(words, at, weight)` adds to a total, which takes several words from `words[at]` on."""


class Depths(Structure):
    """A row for each depth: its nodes, and the total of its solutions."""

    _fields_ = _fields("first", "last", rows=0)


def note_nodes(out: Depths, here: Here, row_size: int, count: int) -> None:
    if not out.rows[here.depth * row_size]:
        out.first = here.depth if here.depth < out.first else out.first
        out.last = here.depth if here.depth > out.last else out.last
    out.rows[here.depth * row_size] += count


def note_weight(out: Depths, here: Here, row_size: int, weight: int) -> None:
    here.add(out.rows, here.depth * row_size + 1, weight)


class Costs(Structure):
    """A hash table. Each row has whether it is in use, a total, and the words of a cost."""

    _fields_ = _fields("count", "written", used=SLOTS, rows=0)


def note_cost(
    out: Costs, here: Here, row_size: int, cost: Any, weight: int, trails_at: int
) -> None:
    """`cost()` gives each word of the cost with its place in a row.

    If `trails_at` is not 0, the trail of the first solution with each cost is written from that
    place in `rows`, and ends with -1.
    """
    digest = word(0)
    for _, part in cost():
        digest = (digest ^ part) * 0x2545F4914F6CDD1D
    slot = digest >> 64 - SLOT_BITS & SLOTS - 1
    while out.rows[slot * row_size]:
        differences = word(0)
        for at, part in cost():
            differences |= out.rows[slot * row_size + at] ^ part
        if not differences:
            break
        slot = slot + 1 & SLOTS - 1
    else:
        out.rows[slot * row_size], out.used[out.count] = 1, slot
        out.count += 1
        for at, part in cost():
            out.rows[slot * row_size + at] = part
        if trails_at:
            for _, index in here.path():
                out.rows[trails_at + out.written] = index
                out.written += 1
            out.rows[trails_at + out.written] = -1
            out.written += 1
        if out.count > SLOTS // 2 or out.written > TRAIL_ROOM:
            here.pause()
    here.add(out.rows, slot * row_size + 1, weight)


class Paths(Structure):
    """Path `k` is `words[ends[k] : ends[k + 1]]`. `seen` and `wanted` are ranks, for a sample."""

    _fields_ = _fields("count", "limit", "seen", ends=BATCH + 1, wanted=BATCH, words=0)


def note_path(out: Paths, here: Here, words_of: Callable[[Any, int], Iterable[int]]) -> None:
    end = written(out)
    for choice, index in here.path():
        for part in words_of(choice, index):
            out.words[end] = part
            end += 1
    end_path(out, here, end)


def written(out: Paths) -> Any:
    return out.ends[out.count]


def end_path(out: Paths, here: Here, end: int) -> None:
    out.count += 1
    out.ends[out.count] = end
    if out.count >= out.limit or end > PATH_ROOM:
        here.pause()


def note_if_wanted(out: Paths, here: Here, words_of: Callable[[Any, int], Iterable[int]]) -> None:
    out.seen += 1
    if out.seen - 1 == out.wanted[out.count]:
        note_path(out, here, words_of)


def wants_none(out: Paths, count: int) -> Any:
    return out.seen + count <= out.wanted[out.count]


def note_unwanted(out: Paths, count: int) -> None:
    out.seen += count


class Rival(Structure):
    """The `cost` to beat, and the `trail` of the solution in this slice that has beaten it.

    `ceiling` is the search's upper bound. Where costs are integers, all that comes to one number:
    the `most` that can still win.
    """

    _fields_ = _fields(
        "exists", "loses_ties", "is_watched", "length", "most", ceiling=256, cost=256, trail=0
    )


def exceeds(out: Rival, cost: Any, ceiling: Callable[[], Any]) -> Any:
    return cost > ceiling()


def loses(out: Rival, cost: Any, rival: Callable[[], Any]) -> Any:
    """Whether a solution of that cost, found here, would not be the best."""
    if not out.exists:
        return False
    return (cost > rival()) | (not out.loses_ties) & (cost == rival())


def note_most(out: Rival, cost: int) -> None:
    out.most = word(cost) - 1


def watch_if_close(out: Rival, cost: float, rival: Callable[[], float]) -> None:
    """A solution that wins by a hair may lie below a rounded `bound` that recursion obeys. So it
    ends the slice, and is checked before it can cut off anything."""
    if out.exists and cost + 2e-9 * abs(cost) + 2e-12 >= rival():
        out.is_watched = 1


def note_rival(out: Rival, cost: Any) -> None:
    """What is found after this comes later in depth-first order, so it must be cheaper to win."""
    out.exists, out.loses_ties = 1, 0
    for at, part in cost():
        out.cost[at] = part


def note_trail(out: Rival, here: Here) -> None:
    out.length = 0
    for _, index in here.path():
        out.trail[out.length] = index
        out.length += 1
    if out.is_watched:
        here.pause()
