"""What can be asked of a problem.

In the costs, "nodes" are those of the tree, and "states" the distinct ones among them. The
examples ask about the subsets of 1 to 3. A choice of 1 takes an element, and a subset's `cost` is
its size.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from tremaux.errors import InputError, ProblemError, partial_as
from tremaux.problem import Problem, Solution, defines, require
from tremaux.running import Total, complete
from tremaux.running.job import Job
from tremaux.search import replay, sampling
from tremaux.search.hooks import Hooks
from tremaux.search.options import Options as Options
from tremaux.search.options import checked_upper_bound, settings_of
from tremaux.search.states.graph import Uncounted
from tremaux.search.tree import asking, estimating
from tremaux.search.tree.asking import walk_of as walk_of
from tremaux.search.tree.estimating import Estimate
from tremaux.search.tree.explanation import FOLDS, Explanation, explanation
from tremaux.search.tree.folds import Best, ByDepth, Collect, Count, Fold, Incumbent, Profile, Tally
from tremaux.search.tree.walk import Walk
from tremaux.support.deadline import Deadline

if TYPE_CHECKING:
    from tremaux.search.states.exploring import Exploration

Result = TypeVar("Result")

ESTIMATE_SECONDS = 2.0
LARGEST_SAMPLE = 100_000_000


def first(problem: Problem, merge: bool = False, **options: Unpack[Options]) -> Solution | None:
    """The first solution in depth-first order, or None. O(nodes before it).

    With `merge`, a state that has proved a dead end is not explored again: O(states before it).

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> first(SubsetSizes(3)).path
    (1, 1, 1)
    """
    with partial_as(lambda _: None):
        if merge:
            found: Solution | None = _explored(problem, "first", options).answer()
            return found
        walk, paths = _walked(problem, Collect(1), options, lambda walk: Total(walk, bool))
    return next(walk.solutions(paths), None)


def solutions(
    problem: Problem, limit: int | None = None, **options: Unpack[Options]
) -> Iterator[Solution]:
    """The solutions in depth-first order, lazily: all of them, or the first `limit`.

    O(nodes up to the last one taken). On a timeout, all that were found have been yielded.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> [subset.path for subset in solutions(SubsetSizes(3), limit=2)]
    [(1, 1, 1), (1, 1, 0)]
    """
    return _flattened(batches(problem, limit, **options))


def batches(
    problem: Problem, limit: int | None = None, **options: Unpack[Options]
) -> Generator[Iterator[Solution], None, None]:
    """`solutions`, in the groups in which they are found: a writer flushes after each."""
    if limit is not None:
        _check_amount("limit", limit)
    deadline, settings = Deadline(options.get("timeout")), settings_of(options)
    return asking.batches(
        walk_of(problem, Collect(limit), options, is_lazy=True), settings, deadline
    )


def count(
    problem: Problem, merge: bool = False, *, limit: int | None = None, **options: Unpack[Options]
) -> int:
    """The exact number of solutions, each counted by its `weight`; or `limit`, if that is less.

    O(nodes) time, and memory that grows only with the depth. With `merge`, equal states are
    explored once: O(states) time, and as a rule memory for two layers of them.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> count(SubsetSizes(3)), count(SubsetSizes(100), merge=True) == 2**100
    (8, True)
    """
    if limit is not None:
        _check_amount("limit", limit)

    def capped(walk: Walk[int]) -> Total[int]:
        total = Total(walk, lambda found: limit is not None and found >= limit)
        total.identity = {} if limit is None else {"limit": limit}
        return total

    if merge:
        total: int = _explored(problem, "count", options, limit).answer() or 0
    else:
        total = _walked(problem, Count(), options, capped, stops_early=limit is not None)[1]
    return total if limit is None else min(total, limit)


def tally(problem: Problem, merge: bool = False, **options: Unpack[Options]) -> dict[Any, int]:
    """How many solutions have each `cost`, in the order of the costs. As `count` in time.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> tally(SubsetSizes(3))
    {0: 1, 1: 3, 2: 3, 3: 1}
    """
    require(problem, "cost")
    with partial_as(_sorted):
        if not merge:
            return _sorted(_walked(problem, Tally(), options)[1])
        return _sorted(_explored(problem, "tally", options).answer())


def best(
    problem: Problem, merge: bool = False, *, upper_bound: Any = None, **options: Unpack[Options]
) -> Solution | None:
    """The first solution of least `cost` in depth-first order, or None.

    With `upper_bound`, only solutions that cost at most that count, so `bound` cuts from the start.
    O(nodes that `bound` does not cut off); with `merge`, O(such states). A `Timeout` carries the
    best solution so far.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> best(SubsetSizes(3)).path
    (0, 0, 0)
    """
    require(problem, "cost")
    fold = Best(checked_upper_bound(upper_bound))
    if merge:
        with partial_as(fold.allowed):
            return fold.allowed(_explored(problem, "best", options, ceiling=fold).answer())
    with Deadline(options.get("timeout")) as deadline:
        walk = walk_of(problem, fold, options)
        with partial_as(lambda found: _solution_of(walk.hooks, found)):
            return _solution_of(walk.hooks, asking.answer(walk, settings_of(options), deadline))


def profile(problem: Problem, **options: Unpack[Options]) -> Profile:
    """The nodes and the solutions at each depth. O(nodes).

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> profile(SubsetSizes(3))
    Profile(nodes=[1, 2, 4, 8], solutions=[0, 0, 0, 8])
    """
    with partial_as(ByDepth.profile):
        return ByDepth.profile(_walked(problem, ByDepth(), options)[1])


def sample(
    problem: Problem,
    k: int,
    seed: int | None = None,
    merge: bool = False,
    **options: Unpack[Options],
) -> list[Solution]:
    """`k` independent, exactly uniform solutions, so one may come twice.

    A seed gives the same list on any engine and workers, with or without `merge`. It counts
    first, so the cost is that of `count`, and then that of `k` paths.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> [len(subset.path) for subset in sample(SubsetSizes(3), 2, seed=1)]
    [3, 3]
    """
    _check_amount("the size of a sample", k, LARGEST_SAMPLE)
    require(problem)
    if defines(problem, "weight"):
        raise ProblemError(
            f"{type(problem).__name__} has a `weight`, so some solutions stand for others that a "
            "sample could never return. Sample the problem without its symmetry."
        )
    with partial_as(lambda _: None), Deadline(settings_of(options, "sample").timeout) as deadline:
        if merge:
            graph = _explored(problem, "sample", options).graph
            with suppress(Uncounted):
                return sampling.from_graph(graph, k, seed, settings_of(deadline.within(options)))
            assert graph
            unkeyed = graph.hooks.defined - {"merge_key"}
            graph = _explored(problem, "sample", deadline.within(options), defined=unkeyed).graph
            return sampling.from_graph(graph, k, seed, settings_of(deadline.within(options)))
        return sampling.from_tree(problem, k, seed, options, deadline)


def estimate(problem: Problem, seed: int | None = None, **options: Unpack[Options]) -> Estimate:
    """The nodes, solutions and seconds of `count`, each with a 95% interval, in about a second.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> estimate(SubsetSizes(3)).solutions.value
    8.0
    """
    settings = settings_of(options, "estimate")
    seconds = ESTIMATE_SECONDS if settings.timeout is None else settings.timeout / 2
    hooks = Hooks(problem, options.get("max_depth"), sorts_sets=True)
    engine = options.get("engine", "auto")
    return estimating.estimate(
        hooks, engine, settings.worker_count, seed, min(seconds, ESTIMATE_SECONDS)
    )


def shortest(problem: Problem, **options: Unpack[Options]) -> Solution | None:
    """The first solution with the fewest choices, or None. Cycles are allowed.

    O(states that are no farther from the root), in time and memory.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> len(shortest(SubsetSizes(3)).path)
    3
    """
    found: Solution | None = _explored(problem, "shortest", options).answer()
    return found


def cheapest(
    problem: Problem, method: str = "auto", upper_bound: Any = None, **options: Unpack[Options]
) -> Solution | None:
    """A solution with the least sum of `step_cost`, or None. Cycles are allowed.

    `method` is "astar", "idastar", "beam" or "auto". With `upper_bound`, only solutions that cost
    at most that count. A `Timeout` carries the best so far, and the `lower_bound` that has been
    proved. A* takes O(n log n) time and O(n) memory, for n states whose estimates are below the
    answer.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> class Priced(SubsetSizes):
    ...     def step_cost(self, state, choice):
    ...         return 1 if choice else state[0]  # to leave an element out costs more and more
    >>> cheapest(Priced(3)).cost
    2
    """
    from tremaux.search.cheapest import asking

    hooks = Hooks(problem, options.get("max_depth"))
    return asking.cheapest(hooks, method, checked_upper_bound(upper_bound), options)


def layers(problem: Problem, **options: Unpack[Options]) -> list[int]:
    """How many distinct states lie at each distance from the root. O(states).

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> class Ending(SubsetSizes):  # `layers` goes on below a solution
    ...     def reject(self, state):
    ...         return state[0] > self.n
    >>> layers(Ending(3))
    [1, 2, 3, 4]
    """
    return list(_explored(problem, "layers", options).answer() or [])


def explain(
    problem: Problem, question: str = "count", merge: bool = False, **options: Unpack[Options]
) -> Explanation:
    """Which engine runs `question`, and what keeps it from a faster one, or from every core.

    It compiles the hooks that the question uses. If that fails, it has called no hook but `start`.

    >>> from tremaux.puzzles.subsets import SubsetSizes
    >>> explain(SubsetSizes(3), "layers").engine
    'native'
    """
    from tremaux.search.cheapest.asking import why_not
    from tremaux.search.states.exploring import QUESTIONS as GRAPH_QUESTIONS
    from tremaux.search.states.exploring import Exploration

    max_depth = options.get("max_depth")
    if question not in (known := [*FOLDS | GRAPH_QUESTIONS, "cheapest"]):
        raise InputError(f"question must be one of {', '.join(known)}, not {question!r}")
    if question in FOLDS and not merge:
        return explanation(problem, question, max_depth)
    if question not in (*GRAPH_QUESTIONS, "cheapest"):
        raise InputError(f"{question} takes no merge")
    require(problem, *["cost"] * (question in ("tally", "best")))
    hooks, is_weighted = Hooks(problem, max_depth), question == "cheapest"
    job = None if is_weighted else Exploration(hooks, question, {}, None)
    if refusal := job.refusal() if job else why_not(hooks):
        return Explanation("python", f"Not compiled: {refusal}.")
    return Explanation("native", "")


def run_job(job: Job[Any, Result], **options: Unpack[Options]) -> Result:
    """The result of any job, run with the keywords of a question."""
    return complete(job, settings_of(options))


def _check_amount(name: str, amount: int, most: float = float("inf")) -> None:
    if not isinstance(amount, int) or amount < 0:
        raise InputError(f"{name} must be a whole number, 0 or more, not {amount!r}")
    if amount > most:
        raise InputError(f"{name} must be at most {most:,}")


def _walked(
    problem: Problem,
    fold: Fold[Result],
    options: Options,
    total_of: Callable[[Walk[Result]], Total[Result]] = Total,
    stops_early: bool = False,
) -> tuple[Walk[Result], Result]:
    with Deadline(options.get("timeout")) as deadline:
        walk = walk_of(problem, fold, options, stops_early)
        return walk, asking.answer(walk, settings_of(options), deadline, total_of)


def _explored(
    problem: Problem, question: str, options: Options, limit: int | None = None, **set_: Any
) -> "Exploration":
    """`set_` has attributes for its hooks."""
    from tremaux.search.states.exploring import explored  # which a short walk need not wait for

    hooks = Hooks(problem, options.get("max_depth"))
    vars(hooks).update(set_)
    return explored(hooks, question, options, limit)


def _solution_of(hooks: Hooks, found: Incumbent | None) -> Solution | None:
    if found is None:
        return None
    if found.solution is None:
        replay.check_bounds(hooks, found.trail, found.cost)
    return (found.solution or replay.solution_at(hooks, found.trail)).costing(found.cost)


def _sorted(counts: dict[Any, int] | None) -> dict[Any, int]:
    counts = {cost: count for cost, count in (counts or {}).items() if count}
    try:
        return {cost: counts[cost] for cost in sorted(counts)}
    except TypeError:  # costs of mixed kinds
        return {cost: counts[cost] for cost in sorted(counts, key=repr)}


def _flattened(groups: Generator[Iterator[Solution], None, None]) -> Iterator[Solution]:
    with closing(groups):
        for group in groups:
            yield from group
