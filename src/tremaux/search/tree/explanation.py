"""Why a problem runs on the engine that it does."""

import time
from dataclasses import dataclass

from tremaux.compiler.refusal import Unsupported
from tremaux.errors import Breach
from tremaux.search.hooks import Hooks
from tremaux.search.surroundings import Watch, surroundings
from tremaux.search.tree.chooser import engine_named
from tremaux.search.tree.folds import Count
from tremaux.search.tree.walk import Walk

TRIAL_SECONDS = 0.25


@dataclass(frozen=True)
class Explanation:
    engine: str
    """The engine that a long count would run on: "vector", "native" or "python"."""
    reason: str
    """Why it is not a faster one, or not on every core, with the file and line to look at."""

    def __str__(self) -> str:
        return f"This problem runs on the {self.engine} engine.\n{self.reason}".strip()


def explanation(hooks: Hooks) -> Explanation:
    """Compile the problem, and search for a moment to see whether its integers fit."""
    hooks.roots.pin()
    walk, watch = Walk(hooks, Count()), Watch(surroundings(hooks.problem, settles=True))
    walk.chooser.python.watch = None if hooks.is_trusted else watch
    try:
        name = _engine_after_trial(walk)
    except Breach as breach:
        name = "native" if breach.is_in_state and _compiles_unbroken(hooks) else "python"
        where = hooks.where("undo" if hooks.undo else "step")
        return Explanation(
            name, f"{where}: {breach.cause}. Until then it runs unbroken, on one core."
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


def _engine_after_trial(walk: Walk[int]) -> str:
    tasks, searched = walk.tasks(), 0.0
    while True:
        engine = walk.chooser.fastest()
        if not tasks or searched > TRIAL_SECONDS or engine is walk.chooser.python:
            return engine.name
        began = time.perf_counter()
        outcome = walk.run(tasks.pop(), 0.02)
        if isinstance(outcome.error, Breach):
            raise outcome.error
        tasks = [] if outcome.error else tasks + outcome.rest
        searched += time.perf_counter() - began


def _compiles_unbroken(hooks: Hooks) -> bool:
    hooks.sorts_sets = False
    try:
        return engine_named("unbroken", hooks, Count(), 0) is not None
    except Unsupported:
        return False
