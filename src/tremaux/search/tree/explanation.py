"""Why a problem runs on the engine that it does."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from tremaux.errors import Breach
from tremaux.problem import Problem
from tremaux.search.hooks import Hooks
from tremaux.search.surroundings import Watch, surroundings
from tremaux.search.tree.chooser import refusal_of
from tremaux.search.tree.folds import Best, ByDepth, Collect, Count, Fold, Tally
from tremaux.search.tree.walk import Walk

TRIAL_SECONDS = 0.25
FOLDS: dict[str, Callable[[], Fold[Any]]] = {
    "first": partial(Collect, 1),
    "solutions": Collect,
    "count": Count,
    "tally": Tally,
    "best": Best,
    "profile": ByDepth,
    "sample": Count,
    "estimate": Count,
}
"""The fold that does most of the work of each question that walks the tree."""


@dataclass(frozen=True)
class Explanation:
    engine: str
    """The engine that a long search would run on: "vector", "native" or "python"."""
    reason: str
    """Why it is not a faster one, or not on every core, with the file and line to look at."""

    def __str__(self) -> str:
        return f"This problem runs on the {self.engine} engine.\n{self.reason}".strip()


def explanation(problem: Problem, question: str, max_depth: int | None) -> Explanation:
    """Compile the problem, and search for a moment to see whether its integers fit."""
    fold, is_sample = FOLDS[question](), question == "sample"
    hooks = Hooks(problem, max_depth, sorts_sets=not (fold.needs_paths or is_sample))
    hooks.roots.pin()
    walk = Walk(hooks, fold, in_order=is_sample)
    watch = Watch(surroundings(problem, settles=True))
    walk.chooser.python.watch = None if hooks.is_trusted else watch
    try:
        name = _engine_after_trial(walk)
    except Breach as breach:
        hooks.sorts_sets = False
        may_compile = breach.is_in_state and not is_sample
        compiles = may_compile and not refusal_of("unbroken", hooks, fold.unbroken())
        cause = f"{hooks.where_traces_begin}: {breach.cause}"
        return Explanation(
            "native" if compiles else "python",
            f"{cause}. Until then it runs unbroken, on one core.",
        )
    finally:
        walk.close()
        watch.restore()
    refusals = walk.chooser.refusals
    if name == "vector":
        return Explanation(name, "")
    if name == "native":
        return Explanation(
            name, f"Not on SIMD lanes: {refusals.get('vector', 'they proved slower')}."
        )
    unbroken = (
        "\nWhat the hooks may change is not known, so they run unbroken, on one core. If they "
        "change nothing but their states, pass `workers` to use more."
    )
    return Explanation(
        name, f"Not compiled: {refusals['native']}.{unbroken * (not hooks.is_trusted)}"
    )


def _engine_after_trial(walk: Walk[Any]) -> str:
    tasks, searched = walk.tasks(), 0.0
    while True:
        engine = walk.chooser.fastest()
        if not tasks or searched > TRIAL_SECONDS or engine is walk.chooser.python:
            return engine.name
        began = time.perf_counter()
        outcome = walk.run(tasks.pop(), 0.02)
        if isinstance(outcome.error, Breach):
            raise outcome.error
        is_over = outcome.error or (outcome.result and walk.fold.may_end_early)
        tasks = [] if is_over else tasks + outcome.rest
        searched += time.perf_counter() - began
