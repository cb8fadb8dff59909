"""Why a problem runs on the engine that it does."""

import time
from dataclasses import dataclass

from tremaux.engines.folds import Count
from tremaux.engines.hooks import Hooks
from tremaux.engines.walk import Walk

TRIAL_SECONDS = 0.25


@dataclass(frozen=True)
class Explanation:
    engine: str
    """The engine that a long count would run on: "vector", "native" or "python"."""
    reason: str
    """Why it is not a faster one, with the file and line to look at. Empty for "vector"."""

    def __str__(self) -> str:
        return f"This problem runs on the {self.engine} engine.\n{self.reason}".strip()


def explanation(hooks: Hooks) -> Explanation:
    """Compile the problem, and search for a moment to see whether its integers fit."""
    walk = Walk(hooks, Count())
    roster, tasks, searched = walk.roster, walk.tasks(), 0.0
    while True:
        engine = roster.fastest()
        if not tasks or searched > TRIAL_SECONDS or engine is roster.python:
            break
        began = time.perf_counter()
        outcome = walk.run(tasks.pop(), 0.02)
        tasks = [] if outcome.error else tasks + outcome.rest
        searched += time.perf_counter() - began
    walk.close()
    if engine.name == "vector":
        return Explanation("vector", "")
    if engine.name == "native":
        why = roster.refusals.get("vector", "they proved slower")
        return Explanation("native", f"Not on SIMD lanes: {why}.")
    return Explanation("python", f"Not compiled: {roster.refusals['native']}.")
