"""Random functions leave the same behind, compiled or not. `TREMAUX_SEEDS` asks for more."""

import random

import pytest
from functions import random_functions
from functions.calling import compiled, interpreted, observed, raced
from reference import SEEDS

from tremaux.functions.compiled.programs import Failure


@pytest.mark.parametrize("kind", ["with_effects", "with_sets", "with_keys"])
@pytest.mark.parametrize("seed", SEEDS[::10])
def test_generated_function(define, kind, seed):
    source = getattr(random_functions, kind)(random.Random(f"{kind} {seed}"))
    expected = observed(define(source), interpreted)
    try:
        assert observed(define(source), compiled) == expected, source
        assert observed(define(source), raced) == expected, source
    except Failure as failure:
        has_raised = "Error" in str(expected[0])
        assert has_raised or "bits" in str(failure), source
