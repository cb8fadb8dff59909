"""Subsets that stay within one group, or have at most so many terms; and whether one is unique."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Generator, Hashable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import NamedTuple, Unpack

from tremaux.errors import InputError, NoSolutions, partial_as
from tremaux.puzzles.subset_sum.instance import Number, Subset
from tremaux.puzzles.subset_sum.solving import (
    GLANCE,
    LONG_LOOK,
    MOST_LISTED,
    Subsets,
    check_amount,
    deadline_of,
)
from tremaux.search.options import Options
from tremaux.support.deadline import Deadline

RIVAL_STEPS = 2 * LONG_LOOK


class Part(NamedTuple):
    """A question about one group, whose solutions are in no other part."""

    subsets: Subsets
    indices: Sequence[int]
    """Where each of the group's values is among all the values."""

    def placed(self, subset: Subset) -> Subset:
        return tuple(map(self.indices.__getitem__, subset))


class Rival(NamedTuple):
    """What a quick search for a second solution has shown."""

    is_unique: bool | None
    """None if the search was too short to tell."""
    subset: Subset | None = None


class Matches:
    """As `Subsets`, but a subset has at most `max_terms` values, and they share one of `groups`.

    `groups` has a key for each value. A question costs what `Subsets` takes for each group, and
    with `max_terms` for each number of terms. It takes no `checkpoint`.

    >>> matches = Matches([10, 20, 30, 15, 15], 30, groups="aabbc")
    >>> list(matches.solutions()), matches.first()
    ([(0, 1), (2,)], (2,))
    >>> find_rival(matches, (2,))
    Rival(is_unique=False, subset=(0, 1))
    """

    def __init__(
        self,
        values: Sequence[Number],
        target: Number,
        *,
        groups: Sequence[Hashable] | None = None,
        terms: int | None = None,
        max_terms: int | None = None,
        tolerance: Number = 0,
    ) -> None:
        check_amount("max_terms", max_terms)
        if terms is not None and max_terms is not None:
            raise InputError("give the exact number of terms or the most, not both")
        self.parts = [
            Part(Subsets(chosen, target, terms=terms, tolerance=tolerance), indices)
            for chosen, indices in _grouped(values, groups)
        ]
        first = self.parts[0]
        # Every group would count the empty subset, so it gets a part of its own.
        has_empty = not terms and first.subsets.amounts.low <= 0 <= first.subsets.amounts.high
        if max_terms is not None or (has_empty and len(self.parts) > 1):
            sized = [
                (size, Part(subsets.of_size(size), indices))
                for subsets, indices in self.parts
                for size in subsets.amounts.sizes(max_terms if terms is None else 0)
            ]
            self.parts = [part for _, part in sorted(sized, key=lambda pair: pair[0])]
            self.parts += [Part(first.subsets.of_size(0), ())] * has_empty

    def first(self, **options: Unpack[Options]) -> Subset | None:
        """A solution, or None: the shortest of those that are quick to find in each group."""
        with deadline_of(options, "a search in parts") as deadline:
            parts = self.parts
            if len(parts) > 1 and parts[0].subsets.terms is None:
                leads = [part.placed(part.subsets.lead(deadline) or ()) for part in parts]
                if any(leads):
                    return min(filter(None, leads), key=len)
            for part in parts:
                if (found := part.subsets.first(**deadline.within(options))) is not None:
                    return part.placed(found)
        return None

    def fewest(self, **options: Unpack[Options]) -> Subset | None:
        """A solution with the fewest terms, or None. A `Timeout` carries the shortest so far."""
        with deadline_of(options, "a search for the fewest terms") as deadline:
            known = self.first(**options)
            if not known or self.parts[0].subsets.terms is not None:  # they are in order of size
                return known
            with partial_as(lambda _: known):
                for size in range(1, len(known)):
                    for part in self.parts:
                        if found := part.subsets.of_size(size).first(**deadline.within(options)):
                            return part.placed(found)
            return known

    def solutions(self, limit: int | None = None, **options: Unpack[Options]) -> Iterator[Subset]:
        """The solutions, lazily: group by group, or with `max_terms` the shortest first."""
        return chain.from_iterable(self.batches(limit, **options))

    def batches(
        self, limit: int | None = None, **options: Unpack[Options]
    ) -> Generator[list[Subset], None, None]:
        """`solutions`, several at a time."""
        with deadline_of(options, "a search in parts") as deadline:
            for part in self.parts:
                with closing(part.subsets.batches(limit, **deadline.within(options))) as batches:
                    for batch in batches:
                        yield list(map(part.placed, batch))
                        limit = limit and limit - len(batch)

    def count(self, limit: int | None = None, **options: Unpack[Options]) -> int:
        """The exact number of solutions, or `limit` if that is less."""
        total = 0
        with deadline_of(options, "a search in parts") as deadline, partial_as(lambda _: total):
            for part in self.parts:
                if total != limit:
                    total += part.subsets.count(limit and limit - total, **deadline.within(options))
        return total

    def tally(self, **options: Unpack[Options]) -> dict[int, int]:
        """How many solutions have each number of terms."""
        counts: Counter[int] = Counter()
        with deadline_of(options, "tally") as deadline:
            for part in self.parts:
                counts.update(part.subsets.tally(**deadline.within(options)))
        return dict(sorted(counts.items()))

    def sample(self, k: int, seed: int | None = None, **options: Unpack[Options]) -> list[Subset]:
        """`k` independent, exactly uniform solutions. `NoSolutions` is raised if there is none."""
        check_amount("the size of a sample", k, MOST_LISTED)
        chance = random.Random(seed)
        drawn: list[Subset] = []
        with deadline_of(options, "sample") as deadline, partial_as(lambda _: None):
            counts = [part.subsets.count(**deadline.within(options)) for part in self.parts]
            left = sum(counts)
            if k and not left:
                raise NoSolutions("no solution")
            ranks = [chance.randrange(left) for _ in range(k)]
            for part, count in zip(self.parts, counts, strict=True):
                if share := sum(left - count <= rank < left for rank in ranks):
                    its_seed = chance.getrandbits(64)
                    own = part.subsets.sample(share, its_seed, **deadline.within(options))
                    drawn += map(part.placed, own)
                left -= count
        chance.shuffle(drawn)
        return drawn


def find_rival(question: Subsets | Matches, known: Subset, timeout: float | None = None) -> Rival:
    """Look for a solution other than `known` and the empty one, for a few million steps at most.

    Each part gets a glance before any gets a long look, so a hard one cannot hide an easy rival.
    """
    deadline, left = Deadline(timeout), RIVAL_STEPS
    if isinstance(question, Matches):
        parts = question.parts
    else:
        parts = [Part(question, range(len(question.amounts.values)))]
    for steps in (GLANCE, LONG_LOOK):
        unsettled = []
        for part in parts:
            own = _among(part.indices, known)
            if left <= 0:
                return Rival(None)
            found, is_sure, used = part.subsets.other_than(own, steps, deadline)
            if found:
                return Rival(False, part.placed(found))
            left -= used
            unsettled += [part] * (not is_sure)
        parts = unsettled
    return Rival(None if parts else True)


def _among(indices: Sequence[int], subset: Subset) -> Subset:
    """`subset` as places in the rising `indices`, or empty if it is of another group."""
    places = tuple(bisect_left(indices, index) for index in subset)
    is_inside = all(list(indices[at : at + 1]) == [i] for at, i in zip(places, subset, strict=True))
    return places if is_inside else ()


def _grouped(
    values: Sequence[Number], groups: Sequence[Hashable] | None
) -> list[tuple[Sequence[Number], Sequence[int]]]:
    """The values of each group, and their indices. There is always at least one."""
    if groups is not None and len(groups) != len(values):
        raise InputError(f"there are {len(groups):,} groups for {len(values):,} values")
    if groups is None or not len(values):
        return [(values, range(len(values)))]
    members: dict[Hashable, list[int]] = {}
    for index, group in enumerate(groups):
        members.setdefault(group, []).append(index)
    return [([values[i] for i in indices], indices) for indices in members.values()]
