"""A test that fails when a function grows too fast, and not when the machine is busy."""

import enum
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from tremaux.growth.classes import TIMES_LOG, base_of, bound_named
from tremaux.growth.fitting import Fit, fit
from tremaux.growth.measuring.caches import LEVEL, STEEP, Caches
from tremaux.growth.measuring.functions import measure
from tremaux.growth.measuring.schedule import Clock, check_budget
from tremaux.growth.reporting import wording

SHARES = (0.03, 0.07, 0.25, 0.65)
"""The share of the budget that each successive measurement gets."""
BLATANT = 4
"""If the time grows this many times more than the bound allows, noise is not the cause."""


class Undecided(UserWarning):
    """`assert_grows` could show neither that the bound holds, nor that it fails."""


class _Sign(enum.Enum):
    """What one attempt says of the bound."""

    WITHIN = enum.auto()
    LEVELS_OFF = enum.auto()
    UNCLEAR = enum.auto()
    EXCESS = enum.auto()
    BLATANT = enum.auto()


def assert_grows(
    function: Callable[[Any], object],
    make_input: Callable[[int], object] | None = None,
    at_most: str = "n log n",
    sizes: Iterable[int] | None = None,
    budget: float = 10,
    *,
    clock: Clock = time.perf_counter,
) -> Fit:
    """Raise `AssertionError` if the time of `function(make_input(n))` grows faster than `at_most`.

    A clear pass takes 3% of the budget. Anything else is measured again at greater length, until
    two attempts agree. If the last leaves it open, the result is an `Undecided` warning.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    bound, listed = bound_named(at_most), None if sizes is None else list(sizes)
    check_budget(budget)
    caches, signs = Caches(function, make_input or int, clock), []
    for share in SHARES:
        timings = measure(function, make_input, listed, budget * share, clock=clock)
        found = fit(timings.sizes, timings.seconds)
        sign = _sign(found, bound, caches, 0 if listed else budget * share)
        if timings.is_short and sign not in (_Sign.EXCESS, _Sign.BLATANT):
            doubt = f"a budget of {budget:g} s reached only n = {timings.sizes[-1]:,}. Raise it."
            continue
        signs.append(sign)
        doubt, verdict = wording.doubt(found, bound), _verdict(signs, share == SHARES[-1])
        if verdict is False:
            report = wording.report(found, bound)
            raise AssertionError(f"{_name(function)} grows faster than {bound}\n{report}")
        if verdict and sign is _Sign.LEVELS_OFF and bound in TIMES_LOG:
            # An extra factor of log n rises so slowly that it also seems to level off.
            doubt = wording.log_doubt(bound)
            break
        if verdict:
            return found
    message = f"cannot tell whether {_name(function)} grows faster than {bound}: {doubt}"
    warnings.warn(message, Undecided, stacklevel=2)
    return found


def _sign(found: Fit, bound: str, caches: Caches, seconds: float) -> _Sign:
    """Judge one measurement. If a cache may be what slows it down, try larger sizes to find out.

    That takes at most `seconds`.
    """
    is_within = found.is_at_most(bound)
    if bound == "n" and caches.has_log_factor(found):
        is_within = False
    elif not base_of(bound) and caches.may_explain(found, bound):
        rise = caches.further_rise(found, bound, seconds)
        if rise and rise < LEVEL:
            return _Sign.LEVELS_OFF
        if not rise or rise < STEEP:
            return _Sign.UNCLEAR if is_within else _Sign.EXCESS
        is_within = False
    if is_within:
        return _Sign.UNCLEAR if found.doubts(bound) else _Sign.WITHIN
    return _Sign.BLATANT if found.excess(bound) > BLATANT else _Sign.EXCESS


def _verdict(signs: list[_Sign], is_last: bool) -> bool | None:
    """Whether the bound holds, or None if the measurements so far do not settle it.

    A clear first pass is enough, and so are any two passes. To fail early takes two blatant
    excesses and no pass, since a busy machine can spoil any one measurement.
    """
    passes = signs.count(_Sign.WITHIN) + signs.count(_Sign.LEVELS_OFF)
    strikes = signs.count(_Sign.BLATANT)
    if signs == [_Sign.WITHIN] or passes == 2:
        return True
    if strikes >= 2 and (is_last or not passes):
        return False
    if is_last and signs[-1] is not _Sign.UNCLEAR:
        if not passes:
            return False
        if not strikes and signs[-1] is not _Sign.EXCESS:
            return True
    return None


def _name(function: object) -> str:
    return getattr(function, "__name__", "the function")
