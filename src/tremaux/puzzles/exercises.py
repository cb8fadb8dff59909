"""Three contest exercises: a simulation, a scan and a tally."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import accumulate, pairwise

from tremaux.errors import InputError

FACES = range(1, 7)
LONG_ROUTE = 500_000  # steps, from which loading NumPy pays


def dice_race(top: int, rounds: Iterable[str], limit: int) -> list[int]:
    """For each player, the round (from 1) in which their score first reached `limit`, or 0.

    One die shows `top`. A round has a coin for each player, `h` or `t`. Each player in turn tips
    the die onto a side face, the highest on heads and the lowest on tails, and scores it. Players
    who have reached the limit play on. O(coins).

    >>> dice_race(1, ["ht", "ht", "hh"], 10)
    [2, 0]
    """
    if top not in FACES:
        raise InputError(f"a die shows 1 to 6, not {top!r}")
    tosses = _checked_rounds(rounds)
    players = len(tosses[0]) if tosses else 0
    scores, reached = [0] * players, [0] * players
    sides = {up: [face for face in FACES if face not in (up, 7 - up)] for up in FACES}
    for number, coins in enumerate(tosses, 1):
        for player, coin in enumerate(coins):
            top = sides[top][-1] if coin == "h" else sides[top][0]
            scores[player] += top
            if scores[player] >= limit and not reached[player]:
                reached[player] = number
    return reached


def _checked_rounds(rounds: Iterable[str]) -> list[str]:
    if isinstance(rounds, str):
        raise InputError("rounds must be a list with a string for each round, not one string")
    tosses = ["".join(coins.lower().split()) for coins in rounds]
    for number, coins in enumerate(tosses, 1):
        if strange := coins.strip("ht"):
            raise InputError(f"round {number}: a coin is h or t, not {strange[0]!r}")
        if len(coins) != len(tosses[0]):
            raise InputError(
                f"round {number} has {len(coins)} coins, but round 1 has {len(tosses[0])}"
            )
    return tosses


def direct_ride(lines: Iterable[Iterable[Hashable]], start: Hashable, end: Hashable) -> int | None:
    """The fewest stops from `start` to `end` on one bus line, in either direction, or None.

    A line may pass a stop twice, so each visit is paired with the latest visit to the other stop.
    O(stops).

    >>> direct_ride([[1, 2, 3, 4, 5], [5, 6, 1, 7, 5]], 1, 5)
    2
    """
    rides = []
    for line in lines:
        latest = {}
        for place, stop in enumerate(line):
            if stop in (start, end):
                latest[stop] = place
                if start in latest and end in latest:
                    rides.append(abs(latest[start] - latest[end]))
    return min(rides, default=None)


def retraced_segments(route: Iterable[str], repeats: bool = False) -> int:
    """How many unit segments a route of N, E, S and W walks more than once, in either direction.

    With `repeats`, every walk of a segment after the first counts. O(steps).

    >>> retraced_segments("NSNE"), retraced_segments("NSNE", repeats=True)
    (1, 2)
    """
    headings = "".join("".join(route).upper().split())
    if strange := headings.lstrip("NESW"):
        step = len(headings) - len(strange) + 1
        raise InputError(f"step {step}: a heading is N, E, S or W, not {strange[0]!r}")
    # Number the points row by row, in rows longer than any route.
    row = 2 * len(headings) + 1
    steps = {"N": row, "E": 1, "S": -row, "W": -1}
    if len(headings) >= LONG_ROUTE:
        return _by_sorting(headings, steps, repeats)
    points = accumulate(map(steps.__getitem__, headings), initial=0)
    # The sum of its ends names a segment, and is the same both ways.
    walks = Counter(here + there for here, there in pairwise(points))
    return len(headings) - len(walks) if repeats else sum(times > 1 for times in walks.values())


def _by_sorting(headings: str, steps: dict[str, int], repeats: bool) -> int:
    """The same sums in an array. At this size, sorting them is far quicker than hashing them."""
    import numpy as np

    by_letter = np.array([steps.get(chr(code), 0) for code in range(128)], np.int64)
    moves = by_letter[np.frombuffer(headings.encode(), np.uint8)]
    sums = 2 * moves.cumsum() - moves
    sums.sort()
    is_repeat = np.concatenate([[False], sums[1:] == sums[:-1]])
    return int(np.count_nonzero(is_repeat if repeats else is_repeat[1:] & ~is_repeat[:-1]))
