"""A walk that makes many nodes at once, and still tells of its solutions in depth-first order.

Each level holds some consecutive nodes of one depth, as *rows*. A round lines up the next few
children of those rows, and SIMD lanes make them. The children that have candidates become the next
level, which is used up before this one goes on. So every level stays in order, and a node is known
by its *link*: its parent's row in the level above, and its rank among that parent's candidates.

Lanes run ahead of the recursion, so a solution waits in its level until all that comes before it
has been seen. When the walk pauses, it tells the first node that it has not dealt with. Any engine
can go on from there, and what was made in advance is only a saving.

Keeping order doubles the cost of a node, and in most of a tree there is nothing to put in order.
So once the walk knows how large the subtrees at a level are, it sends a *scout* through a few at a
time: the walk of `vector`, in no order. Only if that meets a solution that the fold wants, or
takes too long, are they walked again in order.

This is Python that the compiler inlines. Its numbers are machine words, as in `tremaux.kernels`.
"""

from collections.abc import Callable
from ctypes import Structure, c_int32, c_int64
from typing import Any, NamedTuple

from tremaux.compiler.library.raw import word

ROOM = 1024  # children in a round
RANK_BITS = 20
RANKS = 1 << RANK_BITS
RUN = 8  # links that are written at once, and rows that are lined up between two tests
LINKS = ROOM + RUN * RUN + 2 * RUN  # the last rows to be lined up may run past `ROOM`
NOWHERE = -1
LEAST_SCOUTED = 16  # subtrees at a time, so that their sizes even out
OVERRUN = 32  # times its usual work, after which a scout is called back


def _numbers(*names: str) -> list[tuple[str, Any]]:
    return [(name, c_int64) for name in names]


class Level(Structure):
    """`next` is the link of the first child that its `rows` have not yet had.

    `links` are those of its rows. `solutions` are those of the solutions that were `found` in the
    same round, of which the fold has been `told` some. `way` is the link of its node on the path to
    the last of those, and `choice` the choice that leads to that node.

    It was made of so many `children`, when the walk's clock stood at `began`. `size` is a guess
    at the work in each child's subtree, or 0.
    """

    _fields_ = (
        *_numbers("rows", "next", "found", "told", "way", "choice", "children", "began", "size"),
        ("links", c_int32 * LINKS),
        ("solutions", c_int32 * LINKS),
    )


class Walk(Structure):
    """The levels down to `deepest` are in use, and `waiting` solutions in them are still untold.

    A round makes at most `room` children, whose links it first puts in `line`. The `clock`
    counts nodes and turns of loops, and the slice ends at the time `until`. A scout is given work
    for a `trip`, but none is sent before the time `rested`. Below the level `sized`, each `size`
    is from another part of the tree.
    """

    _fields_ = (
        *_numbers("deepest", "waiting", "room", "limit", "nodes", "is_full"),
        *_numbers("clock", "until", "trip", "rested", "sized"),
        ("line", c_int32 * LINKS),
    )


class Report(NamedTuple):
    """What a scout brings back."""

    is_enough: bool
    """Whether it has seen all, and no solution that the fold wants."""
    solutions: int
    nodes: int
    work: int


class Machine(NamedTuple):
    """What the kernel does for the walk."""

    level: Callable[[int], Level]
    candidates: Callable[[Level, int], int]
    """How many a row has. The `RUN` rows past the last have none."""
    choice: Callable[[Level, int, int], int]
    """The candidate that a row has at a rank."""
    run_from: Callable[[int], Any]
    """A vector of `RUN` consecutive links."""
    make: Callable[[Level, int], int]
    """Make so many children of the line, as the next level. Returns how many turns loops took."""
    scout: Callable[[int, int, int, int, int], Report]
    """Use up a level's rows. It takes the depth, the rows, its fuel, `limit` and `waiting`."""
    tell: Callable[[int, int], None]
    """Show the fold a solution, given its level and its place among that level's."""
    ignores: Callable[[int], bool]
    """Whether the fold wants only to know how many the next so many solutions are."""
    pass_over: Callable[[int], None]
    """Tell it that."""
    leave: Callable[[int, int, int], None]
    """Note the candidates that are left at a level, from one rank up to another."""


def walk(out: Walk, machine: Machine) -> Any:
    """Returns how many levels the rest of the task has: none if it is done."""
    while True:
        level = machine.level(out.deepest)
        is_spent = level.next >> RANK_BITS >= level.rows
        is_ignored = not out.waiting or (not out.is_full and machine.ignores(out.waiting))
        if is_spent and (is_ignored or level.told == level.found):
            machine.pass_over(level.found - level.told)
            out.waiting -= level.found - level.told
            if not out.deepest:
                return word(0)
            if level.children:
                _note_size(level, (out.clock - level.began) // level.children)
            out.deepest -= 1
            continue
        depth, link = out.deepest + 1, level.next
        if is_spent:
            depth, link = out.deepest, level.solutions[level.told]
        must_stop = out.clock >= out.until or out.deepest + 1 >= out.limit
        if out.waiting > (level.found - level.told if is_spent else 0) and (
            must_stop or not is_ignored
        ):
            depth, link = _earliest(machine, depth, link)
        is_solution = depth <= out.deepest
        if out.is_full or (must_stop and not is_solution):
            _leave_from(machine, depth, link)
            return depth
        if is_solution:
            _tell(out, machine, depth, link)
        else:
            _make_children(out, machine, level)


def _note_size(level: Level, size: int) -> None:
    """Too small a guess wastes a scout's work, so it rises at once and falls slowly."""
    level.size = size if size > level.size else level.size - (level.size - size >> 2)


def _earliest(machine: Machine, depth: int, link: int) -> tuple[int, int]:
    """The first of a node and the solutions that wait above it."""
    above, ancestor = depth, link
    while above > 1:
        above -= 1
        level = machine.level(above)
        ancestor = level.links[ancestor >> RANK_BITS]
        if level.told < level.found and level.solutions[level.told] <= ancestor:
            ancestor = level.solutions[level.told]
            depth, link = above, ancestor
        if ancestor == level.way:  # all that comes before this node has been told
            break
    return depth, link


def _tell(out: Walk, machine: Machine, depth: int, link: int) -> None:
    """Neighbouring solutions share most of their way, so only the end of it is traced."""
    at = depth
    while at and machine.level(at).way != link:
        level, above = machine.level(at), machine.level(at - 1)
        level.way, level.choice = link, machine.choice(above, link >> RANK_BITS, link & RANKS - 1)
        at, link = at - 1, above.links[link >> RANK_BITS]
    level = machine.level(depth)
    machine.tell(depth, level.told)
    level.told += 1
    out.waiting -= 1


def _leave_from(machine: Machine, depth: int, link: int) -> None:
    taken = word(0)
    while depth:
        depth -= 1
        level, row = machine.level(depth), link >> RANK_BITS
        machine.leave(depth, (link & RANKS - 1) + taken, machine.candidates(level, row))
        link, taken = level.links[row], word(1)


def _make_children(out: Walk, machine: Machine, level: Level) -> None:
    below, start, room = machine.level(out.deepest + 1), level.next, out.room
    if out.sized <= out.deepest:
        below.size, out.sized = 0, out.deepest + 1
    is_scouted = 0 < below.size * LEAST_SCOUTED <= out.trip and out.clock >= out.rested
    if is_scouted and below.size * room > out.trip:
        room = out.trip // below.size
    below.children, below.began = _line_up(out, machine, level, room), out.clock
    below.next, below.told, below.way = 0, 0, NOWHERE
    out.clock += below.children + machine.make(level, below.children)
    if is_scouted:
        fuel, waiting = OVERRUN * out.trip, out.waiting + below.found
        report = machine.scout(out.deepest + 1, below.rows, fuel, out.limit, waiting)
        out.clock += report.work
        if not report.is_enough:
            level.next = start
            if report.work < fuel:  # a rest bounds the share of the work that is done twice
                out.rested = out.clock + out.trip + 2 * report.work
            else:
                out.sized, out.rested = out.deepest, out.clock + out.trip
            return
        machine.pass_over(report.solutions)
        below.rows, out.nodes = 0, out.nodes + report.nodes
    out.nodes += below.children
    out.waiting += below.found
    out.deepest += 1


def _line_up(out: Walk, machine: Machine, level: Level, room: int) -> Any:
    """Put the links of the next children in the line, and return how many they are.

    A branch on each row's number of candidates would often be mispredicted. So each row writes a
    whole run, and the next row overwrites what was too much.
    """
    rows, row = level.rows, level.next >> RANK_BITS
    count = _line_up_row(out, machine, level, level.next, word(0))
    row += 1
    while row < rows and count <= room:
        end, widths, run = count, word(0), machine.run_from(row << RANK_BITS)
        for ahead in (0, 1, 2, 3, 4, 5, 6, 7):
            out.line[end] = run + (ahead << RANK_BITS)
            width = machine.candidates(level, row + ahead)
            end, widths = end + (width & RUN - 1), widths | width  # so that it stays in the line
        if widths < RUN:
            count = end
        else:
            for ahead in range(RUN):
                count = _line_up_row(out, machine, level, row + ahead << RANK_BITS, count)
        row += RUN
    if count > room:
        level.next = out.line[room]
        return room
    level.next = rows << RANK_BITS
    return count


def _line_up_row(out: Walk, machine: Machine, level: Level, link: int, count: int) -> Any:
    """The same for one row from `link` on, however many candidates it has."""
    width = machine.candidates(level, link >> RANK_BITS)
    if width >= RANKS:
        raise OverflowError("a link cannot hold the rank")
    end = count + width - (link & RANKS - 1)
    while count < end and count <= out.room:
        out.line[count] = machine.run_from(link)
        count, link = count + RUN, link + RUN
    return end
