"""Describe a search in plain Python; Tremaux runs it faster than hand-written C."""

from tremaux import graph
from tremaux.errors import (
    CycleError,
    DepthError,
    InputError,
    MemoryLimit,
    NoSolutions,
    ProblemError,
    Timeout,
    TremauxError,
)
from tremaux.functions import explain, jit
from tremaux.problem import Problem, Solution, bits
from tremaux.questions import (
    best,
    cheapest,
    count,
    estimate,
    first,
    layers,
    profile,
    sample,
    shortest,
    solutions,
    tally,
)
from tremaux.running import Progress
from tremaux.search.tree.estimating import Estimate
from tremaux.search.tree.explanation import Explanation
from tremaux.search.tree.folds import Profile
from tremaux.support.interval import Interval

__all__ = [
    "CycleError",
    "DepthError",
    "Estimate",
    "Explanation",
    "InputError",
    "Interval",
    "MemoryLimit",
    "NoSolutions",
    "Problem",
    "ProblemError",
    "Profile",
    "Progress",
    "Solution",
    "Timeout",
    "TremauxError",
    "best",
    "bits",
    "cheapest",
    "count",
    "estimate",
    "explain",
    "first",
    "graph",
    "jit",
    "layers",
    "profile",
    "sample",
    "shortest",
    "solutions",
    "tally",
]
