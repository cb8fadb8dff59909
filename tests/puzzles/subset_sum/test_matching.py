import random
from collections import Counter
from itertools import combinations

import pytest

from tremaux.puzzles.subset_sum import Matches, Subsets, find_rival, matching


@pytest.mark.parametrize("seed", range(80))
def test_against_every_combination(seed):
    chance = random.Random(seed)
    values = [chance.randint(-4 * (seed % 2), 9) for _ in range(chance.randint(1, 8))]
    groups = [chance.randint(0, seed % 3) for _ in values]
    target, tolerance = chance.choice([0, 3, 7, 12]), chance.choice([0, 0, 1])
    sizes = chance.choice([{}, {"max_terms": 0}, {"max_terms": 3}, {"terms": 2}, {"terms": 0}])
    allowed = [sizes["terms"]] if "terms" in sizes else range(sizes.get("max_terms", 8) + 1)
    right = [
        subset
        for size in allowed
        for subset in combinations(range(len(values)), size)
        if len({groups[i] for i in subset}) < 2
        and abs(sum(values[i] for i in subset) - target) <= tolerance
    ]
    matches = Matches(values, target, groups=groups, tolerance=tolerance, **sizes)
    assert sorted(matches.solutions()) == sorted(right)
    assert matches.count() == len(right)
    assert matches.count(2) == len(list(matches.solutions(2))) == len(right[:2])
    assert matches.tally() == Counter(map(len, right))
    first, filled = matches.first(), [subset for subset in right if subset]
    assert first in (filled or right or [None])
    if filled:
        assert len(matches.fewest()) == len(filled[0])
        assert set(matches.sample(5, seed)) <= set(right)
        is_unique, other = find_rival(matches, first)
        assert is_unique is (len(filled) == 1)
        assert is_unique or other in set(filled) - {first}


def test_a_sample_is_uniform_over_groups_of_unequal_size():
    drawn = Counter(Matches([1] * 4, 1, groups="aaab").sample(2000, seed=1))
    assert len(drawn) == 4 and min(drawn.values()) > 430


def test_a_search_that_is_cut_short_claims_nothing(monkeypatch):
    chance = random.Random(1)
    values = [chance.getrandbits(50) for _ in range(44)]
    monkeypatch.setattr(matching, "RIVAL_STEPS", 1)
    assert find_rival(Subsets(values, sum(values[:22])), tuple(range(22))).is_unique is None
