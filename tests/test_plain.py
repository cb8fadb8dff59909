import json
import math
import random
from decimal import Decimal
from fractions import Fraction

from tremaux.support.plain import from_json, to_json

ATOMS = [None, True, 0, -(7**6000), 2.5, math.inf, "é", b"\0", Decimal("0.10"), Fraction(1, 3)]


def value(chance, depth, hashable=False):
    if not depth:
        return chance.choice(ATOMS)
    kind = chance.choice([tuple, frozenset] if hashable else [tuple, list, set, dict])
    items = [value(chance, depth - 1, hashable or kind in (set, dict)) for _ in range(2)]
    return dict.fromkeys(items, chance.choice(ATOMS)) if kind is dict else kind(items)


def test_plain_data_comes_back_as_it_was():
    chance = random.Random(0)
    for _ in range(200):
        original = value(chance, chance.randrange(4))
        back = from_json(json.loads(json.dumps(to_json(original), allow_nan=False)))
        assert back == original and type(back) is type(original)
