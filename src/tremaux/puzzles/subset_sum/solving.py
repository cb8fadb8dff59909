"""What can be asked about the subsets of some values."""

import copy
import math
import random
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property, partial
from itertools import chain, compress
from typing import Unpack

from tremaux import questions
from tremaux.errors import InputError, NoSolutions, partial_as
from tremaux.puzzles.subset_sum.counting import merged_count
from tremaux.puzzles.subset_sum.differencing import by_differences
from tremaux.puzzles.subset_sum.instance import Amounts, Instance, Number, Subset
from tremaux.puzzles.subset_sum.jobs import Counting, File, Solutions, saved_lead
from tremaux.puzzles.subset_sum.meeting import Meeting
from tremaux.puzzles.subset_sum.plain import SubsetSum
from tremaux.running import Total, complete, stream
from tremaux.search.options import Options, settings_of
from tremaux.support.deadline import Deadline

FEW_TERMS, FEW_SUMS = 4, 2**18
MANY_WEIGHTS = 64
GLANCE, LONG_LOOK = 2**15, 2**22  # steps
MOST_LISTED = 5_000_000


class Subsets:
    """The subsets of `values` whose sum is within `tolerance` of `target`, of any size or `terms`.

    A subset is a rising tuple of indices, so equal values are told apart. The empty one counts.
    Every method takes `workers`, `timeout` and `progress`; `first` and `count` take `checkpoint`
    and `client` too, and `solutions` takes `client`.
    """

    def __init__(
        self,
        values: Iterable[Number],
        target: Number,
        *,
        terms: int | None = None,
        tolerance: Number = 0,
    ) -> None:
        check_amount("terms", terms)
        self.amounts, self.terms = Amounts(values, target, tolerance), terms

    def first(self, **options: Unpack[Options]) -> Subset | None:
        """The first of `solutions`, or None: short if that is quick to find, empty if it must be.

        O(2^(n/2)) for n up to about 46, and O(n * target) for a target of a few million units.
        """
        with deadline_of(options) as deadline:
            checkpoint = options.get("checkpoint")
            lead = self.lead(deadline, checkpoint)
            if lead and checkpoint is None:
                return lead
            return _first(Solutions(self._instance, lead, 1), deadline.within(options))

    def fewest(self, **options: Unpack[Options]) -> Subset | None:
        """A solution with the fewest terms, or None. It is empty only if no other exists.

        For k terms, about O(n^(k/2)). A `Timeout` carries the shortest solution so far.
        """
        with deadline_of(options, "a search for the fewest terms") as deadline:
            known = self.first(**options)
            if not known or self.terms is not None:
                return known
            with partial_as(lambda _: known):
                for size in self.amounts.sizes(len(known) - 1):
                    job = Solutions(self.amounts.instance(size), None, 1)
                    if found := _first(job, deadline.within(options)):
                        return found
            return known

    def solutions(self, limit: int | None = None, **options: Unpack[Options]) -> Iterator[Subset]:
        """The solutions, lazily: all, or the first `limit`. The order is the same on any workers.

        The cost of `first` when there is no solution, and O(n) for each one found.
        """
        return chain.from_iterable(self.batches(limit, **options))

    def batches(
        self, limit: int | None = None, **options: Unpack[Options]
    ) -> Generator[list[Subset], None, None]:
        """`solutions`, in the groups in which they are found."""
        check_amount("limit", limit)
        return self._batches(limit, options, deadline_of(options))

    def job(
        self, limit: int | None = None, timeout: float | None = None, checkpoint: File | None = None
    ) -> Solutions:
        """The job that lists the solutions. `timeout` is for the shortcuts that it tries first."""
        return Solutions(self._instance, self.lead(Deadline(timeout), checkpoint), limit)

    def count(self, limit: int | None = None, **options: Unpack[Options]) -> int:
        """The exact number of solutions, or `limit` if that is less.

        Equal sums are merged where that is quicker than `solutions`: O(n² * target) at most.
        """
        check_amount("limit", limit)
        with deadline_of(options) as deadline:
            return _count(self._instance, limit, options, deadline)

    def tally(self, **options: Unpack[Options]) -> dict[int, int]:
        """How many solutions have each number of terms. One `count` for each number."""
        sizes = [0, *self.amounts.sizes()] if self.terms is None else [self.terms]
        with deadline_of(options, "tally") as deadline, partial_as(lambda _: None):
            counts = {k: _count(self.amounts.instance(k), None, options, deadline) for k in sizes}
        return {size: count for size, count in counts.items() if count}

    def sample(self, k: int, seed: int | None = None, **options: Unpack[Options]) -> list[Subset]:
        """`k` independent, exactly uniform solutions. `NoSolutions` is raised if there is none.

        The cost of `solutions`, or where those are millions, O(n² log n * target).
        """
        check_amount("the size of a sample", k, MOST_LISTED)
        with deadline_of(options, "sample") as deadline, partial_as(lambda _: None):
            count = self.count(**options)
            if k and not count:
                raise NoSolutions("no solution")
            chance = random.Random(seed)
            ranks = [chance.randrange(count) for _ in range(k)]
            if k and count > MOST_LISTED:
                return self._unlisted(ranks, seed, deadline, options)
            wanted = set(ranks)
            listed = self.solutions(max(ranks, default=-1) + 1, **deadline.within(options))
            subsets = {rank: subset for rank, subset in enumerate(listed) if rank in wanted}
        return [subsets[rank] for rank in ranks]

    def problem(self) -> SubsetSum:
        """The same question as a plain `Problem`, which has bounds but no table."""
        return SubsetSum(self._instance)

    @cached_property
    def _instance(self) -> Instance:
        return self.amounts.instance(self.terms)

    def of_size(self, terms: int) -> "Subsets":
        """The same question about so many terms, without sorting the values again."""
        other = copy.copy(self)
        other.terms = terms
        vars(other).pop("_instance", None)
        return other

    def other_than(
        self, known: Subset, steps: int, deadline: Deadline
    ) -> tuple[Subset | None, bool, int]:
        """Look for about so many steps for a solution that is neither `known` nor empty.

        Returns it or None, whether None is a proof, and the steps taken.
        """
        if known and self.terms in (None, len(known)) and (twin := self._twin(known)):
            return twin, True, 0
        instance = self._instance
        if instance.needs_no_pick and (unpicked := instance.subset(())) not in (known, ()):
            return unpicked, True, 0
        slowness = 1 if instance.totals[-1] < 2**62 else 32  # large numbers may be interpreted
        job = Meeting(instance, 3, steps // slowness + 4 * len(instance.weights))
        found = next((s for s in _found(deadline, job) if s and s != known), None)
        return found, job.steps < job.most, job.steps * slowness

    def _twin(self, known: Subset) -> Subset | None:
        """`known`, with one of its values swapped for an equal one. O(n)."""
        values, members = self.amounts.values, set(known)
        wanted = {values[i]: i for i in known}
        equal = compress(range(len(values)), map(wanted.__contains__, values))
        other = next((i for i in equal if i not in members), None)
        return None if other is None else tuple(sorted(members ^ {other, wanted[values[other]]}))

    def lead(self, deadline: Deadline, checkpoint: File | None = None) -> Subset | None:
        """A solution that a shortcut finds. Its work is counted in steps, so it is repeatable."""
        if checkpoint is not None and (saved := saved_lead(checkpoint)) is not None:
            return saved or None
        if short := self._glance(self.terms)[0] if self.terms else self._short(deadline):
            return short
        whole, attempt = self._instance, partial(_attempt, deadline)
        if len(whole.weights) <= MANY_WEIGHTS:
            return None
        return attempt(whole, GLANCE + 4 * len(whole.weights)) or by_differences(whole, attempt)

    def _batches(
        self, limit: int | None, options: Options, deadline: Deadline
    ) -> Generator[list[Subset], None, None]:
        if limit == 0:
            return
        with deadline:
            job = self.job(limit, deadline.left)
            with closing(stream(job, settings_of(deadline.within(options)))) as batches:
                for batch in filter(None, batches):
                    if limit is not None and len(batch) >= limit:
                        break
                    yield batch
                    limit = limit and limit - len(batch)
                else:
                    return
        yield batch[:limit]  # the workers have stopped by now

    def _unlisted(
        self, ranks: list[int], seed: int | None, deadline: Deadline, options: Options
    ) -> list[Subset]:
        """A sample from a table of every sum, or if that is too large, of those that occur."""
        from tremaux.puzzles.subset_sum import ways

        with suppress(ways.TooManyCells):
            return ways.by_rank(self._instance, ranks, deadline.check)
        drawn = questions.sample(self.problem(), len(ranks), seed, True, **deadline.within(options))
        return [self._instance.subset(solution.path) for solution in drawn]

    def _short(self, deadline: Deadline) -> Subset | None:
        """Try for a solution with few terms.

        The main search starts with every negative value in the subset, so its first answer can be
        long.
        """
        n, is_mixed = len(self.amounts.values), self.amounts.has_negatives
        most = FEW_TERMS * (4 if is_mixed else 1) if self.terms is None else 0
        for size in self.amounts.sizes(most):
            is_quick = math.comb(n, (size + 1) // 2) <= max(FEW_SUMS, n)
            if is_quick or is_mixed:
                found, is_sure = self._glance(size)
                if not (found or is_sure):
                    steps = LONG_LOOK if is_quick and size <= FEW_TERMS else GLANCE
                    found = _attempt(deadline, self.amounts.instance(size), steps)
                if found:
                    return found
        return None

    def _glance(self, terms: int) -> tuple[Subset | None, bool]:
        n = len(self.amounts.values)
        steps = min(GLANCE, n**2) // 2 + 4 * n
        return self.amounts.glance(terms, steps, is_even=FEW_TERMS < terms < math.isqrt(n))


def check_amount(name: str, amount: int | None, most: float = math.inf) -> None:
    if amount is not None and not (isinstance(amount, int) and 0 <= amount <= most):
        bound = "or more" if most == math.inf else f"to {most:,}"
        raise InputError(f"{name} must be a whole number, 0 {bound}, not {amount!r}")


def deadline_of(options: Options, on_one_machine: str | None = None) -> Deadline:
    """Refuse the keywords that cannot be honoured, and start the clock."""
    for name in options.keys() & {"engine", "device", "max_depth", "max_memory"}:
        if options.get(name) not in (None, "auto", "cpu"):
            raise InputError(f"{name} is for the textbook search: ask about `problem()` instead")
    return Deadline(settings_of(options, on_one_machine).timeout)


def _attempt(deadline: Deadline, instance: Instance, steps: int = LONG_LOOK) -> Subset | None:
    """A solution, if one turns up within so many steps on this thread."""
    if instance.needs_no_pick:
        return instance.subset(())
    return next(_found(deadline, Meeting(instance, 1, steps)), None)


def _found(deadline: Deadline, job: Meeting) -> Iterator[Subset]:
    tasks = job.tasks()
    while tasks:
        deadline.check()
        outcome = job.run(tasks[0], 0)
        for picked in outcome.result:
            yield tuple(sorted(job.instance.negatives.symmetric_difference(picked)))
        tasks = outcome.rest


def _count(instance: Instance, limit: int | None, options: Options, deadline: Deadline) -> int:
    most = math.inf if limit is None else limit
    is_listed = instance.is_hopeless or most <= MOST_LISTED
    job = Counting(instance, limit, None if is_listed else merged_count(instance, deadline.check))
    total = Total(job, lambda found: found >= most)
    total.identity = {"limit": limit}
    return int(min(complete(job, settings_of(deadline.within(options)), total), most))


def _first(job: Solutions, options: Options) -> Subset | None:
    with partial_as(lambda _: None):
        found = complete(job, settings_of(options), Total(job, is_enough=bool))
    return found[0] if found else None
