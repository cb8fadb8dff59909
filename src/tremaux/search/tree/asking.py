"""Put a question to a walk: choose the kind of walk, and run it again if it meets a `Breach`."""

import copy
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from tremaux.errors import Breach, InputError, Timeout, TremauxError
from tremaux.problem import Problem, Solution
from tremaux.running import Settings, Total, complete, stream
from tremaux.running.job import Result
from tremaux.search.hooks import Hooks
from tremaux.search.options import Options, is_a_claim, settings_of
from tremaux.search.tree.cautious import CautiousWalk
from tremaux.search.tree.folds import Collect, Fold
from tremaux.search.tree.walk import Walk
from tremaux.support.deadline import Deadline

FIRST_ERROR_SECONDS = 3.0


def walk_of(
    problem: Problem,
    fold: Fold[Result],
    options: Options,
    stops_early: bool = False,
    is_lazy: bool = False,
) -> Walk[Result]:
    """A walk that `stops_early` goes in order, so that it meets the errors that recursion would."""
    settings, engine = settings_of(options), options.get("engine", "auto")
    hooks = Hooks(problem, options.get("max_depth"), sorts_sets=not fold.needs_paths)
    in_order = stops_early and not hooks.is_trusted
    if options.get("device") == "cuda":
        from tremaux.search.tree.gpu.walk import gpu_walk

        return gpu_walk(hooks, fold, engine, runs_here=settings.client is None)
    if hooks.is_trusted or is_a_claim(options):
        return Walk(hooks, fold, engine, in_order, settings.timeout).claimed()
    return CautiousWalk(hooks, fold, engine, in_order, settings.timeout, is_lazy)


def answer(
    walk: Walk[Result],
    settings: Settings,
    deadline: Deadline,
    total_of: Callable[[Walk[Result]], Total[Any]] = Total,
) -> Any:
    """The result of `walk`, which `total_of` sums up."""
    try:
        while True:
            try:
                return _completed(walk, replace(settings, timeout=deadline.left), total_of(walk))
            except Breach as breach:
                walk.recover(breach)
    finally:
        walk.finish()


def _completed(walk: Walk[Any], settings: Settings, total: Total[Any]) -> Any:
    try:
        return complete(total.job, settings, total)
    except Exception as error:
        if isinstance(error, TremauxError) or walk.fold.ordered or not walk.left_python:
            raise
        met = error
    # Lanes and workers take nodes out of order. CPython would have raised the first error in
    # depth-first order, so look for that one, for a while.
    hooks, engine = copy.copy(walk.hooks), "auto" if "native" in walk.chooser.refusals else "native"
    hooks.sorts_sets = False
    with suppress(Timeout, InputError):
        in_order = Walk(hooks, walk.fold.afresh(), engine, in_order=True)
        in_order.chooser.python.watch = walk.chooser.python.watch
        complete(in_order, Settings(settings.workers, FIRST_ERROR_SECONDS))
    raise met


def batches(
    walk: Walk[Any], settings: Settings, deadline: Deadline
) -> Generator[Iterator[Solution], None, None]:
    """The solutions of a walk that collects them. Each group is to be read before the next."""
    assert isinstance(walk.fold, Collect)
    limit, delivered = walk.fold.limit, 0

    def counted(solutions: Iterator[Solution]) -> Iterator[Solution]:
        nonlocal delivered
        for solution in solutions:
            delivered += 1
            yield solution

    try:
        while delivered != limit:
            try:
                with (
                    deadline,
                    closing(stream(walk, replace(settings, timeout=deadline.left))) as results,
                ):
                    for found in results:
                        if not isinstance(found, Sequence):
                            yield counted(found)
                        elif limit is None or delivered + len(found) < limit:
                            delivered += len(found)
                            yield walk.solutions(found)
                        else:
                            break
                        if delivered == limit:
                            return
                    else:
                        walk.solutions([])  # which checks that the caller has not steered
                        return
            except Breach as breach:
                walk.recover(breach, delivered)
            else:
                yield walk.solutions(found[: (limit or 0) - delivered])  # the workers have stopped
                return
    finally:
        walk.finish()
