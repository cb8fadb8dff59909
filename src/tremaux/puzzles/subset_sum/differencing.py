"""A shortcut to one solution among hundreds of large weights, where solutions abound.

Take one weight from each of some pairs of neighbours. Which one changes the sum only by their
difference, which has far fewer bits. So first come near the target with the other weights, and
then close the gap exactly with a small problem on the differences.
"""

from collections.abc import Callable

from tremaux.puzzles.subset_sum.instance import Amounts, Instance, Subset

MOST_PAIRS = 56
SPARE_BITS = 4  # so that the small problem can expect 2**SPARE_BITS solutions


def by_differences(
    instance: Instance, attempt: Callable[[Instance], Subset | None]
) -> Subset | None:
    """A solution, or None, which proves nothing. `attempt` searches for a limited time."""
    n = len(instance.weights)
    # A target near either extreme needs pairs from that end.
    part = max(n // 3, min(n, 2 * MOST_PAIRS))
    for zone in dict.fromkeys([range(n), range(part), range(n - part, n)]):
        pairs = _close_pairs(instance, zone)
        if pairs and (picks := _with_pairs(instance, pairs, attempt)):
            return instance.subset(picks)
    return None


def _close_pairs(instance: Instance, zone: range) -> list[int]:
    """Pairs of neighbouring weights, enough that their differences should reach the window.

    Each is given by the index of its lower weight. The list is empty if there are too few.
    """
    weights, width = instance.weights, instance.high - instance.low + 1
    lowers: set[int] = set()
    spread = 0
    for lower in sorted(zone[:-1], key=lambda i: weights[i + 1] - weights[i]):
        if weights[lower] < weights[lower + 1] and not lowers & {lower - 1, lower + 1}:
            lowers.add(lower)
            spread += weights[lower + 1] - weights[lower]
            if len(lowers) >= (spread // width).bit_length() + SPARE_BITS:
                return sorted(lowers)
            if len(lowers) == MOST_PAIRS:
                break
    return []


def _with_pairs(
    instance: Instance, lowers: list[int], attempt: Callable[[Instance], Subset | None]
) -> list[int] | None:
    weights, terms = instance.weights, instance.terms
    if terms is not None and terms <= len(lowers):
        return None
    gaps = [weights[lower + 1] - weights[lower] for lower in lowers]
    others = sorted(set(range(len(weights))) - {*lowers, *(lower + 1 for lower in lowers)})
    base = sum(weights[lower] for lower in lowers)
    middle = (instance.low + instance.high - sum(gaps)) // 2 - base
    rough = Amounts([weights[i] for i in others], middle, sum(gaps) // 16)
    if (near := attempt(rough.instance(terms and terms - len(lowers)))) is None:
        return None
    picks = [others[i] for i in near]
    base += sum(weights[pick] for pick in picks)
    fine = Amounts(gaps, 0, 0)
    fine.low, fine.high = instance.low - base, instance.high - base
    if (raised := attempt(fine.instance(None))) is None:
        return None
    return picks + [lower + (i in raised) for i, lower in enumerate(lowers)]
