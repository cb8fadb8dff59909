"""A large table on `self` gets its type from samples, and is copied a column at a time."""

import random

import pytest
import reference

import tremaux
from tremaux.compiler.library.containers import hashing

SOURCE = """
class P(Problem):
    def __init__(self):
        self.table = [{row} for i in range(1500)]
    def candidates(self, path): return range(1500) if not path else ()
    def is_solution(self, path): return len(path) == 1
    def weight(self, path):
        i = path[0]
        row = self.table[i]
        return {weight}
"""
SHAPES = [
    ("[(j - i, j / 4) for j in range(i % 4)]", "sum(a + int(b * 4) for a, b in row)"),
    ("(i, None if i == 777 else 'ab'[i % 2] * (i % 3))", "row[0] + len(row[1] or 'none')"),
    ("tuple(range(-(i % 7), 0))", "sum(row) + len(row)"),
    ("2.5 if i == 900 else -2**40 * (i == 5) + i", "int(row * 2)"),
    ("{j * i: [j] * j for j in range(i % 11)}", "sum(row.get(i * 8, [1])) + sum(row)"),
    ("{str(j): j for j in range(i % 9)}", "row.get('7', -1) + len(row)"),
    ("{'name': str(i), 'size': i}", "len(row['name']) + row['size']"),
    ("{(i, j) for j in range(i % 10)}", "((i, 7) in row) + len(row)"),
    ("frozenset(range(0, i % 9 * 8, 8))", "list(row)[-1] if row else 0"),
]


@pytest.mark.parametrize(("row", "weight"), SHAPES)
def test_it_compiles_and_agrees(define, row, weight):
    kind = define(SOURCE.format(row=row, weight=weight))["P"]
    with reference.doubts() as doubts, reference.engines() as engines:
        assert tremaux.count(kind(), engine="native", workers=1) == reference.count(kind())
    assert engines and not doubts


def test_digests_by_the_column_are_those_of_each_key():
    chance = random.Random(0)
    makers = [
        lambda: chance.randrange(-(2**62), 2**64),
        lambda: chance.randrange(2**70),
        lambda: "é" * chance.randrange(4),
        lambda: chance.choice([None, True, 2.0, "a"]),
    ]
    for _ in range(50):
        fields = chance.choices(makers, k=chance.randrange(3))
        keys = [(*(make() for make in fields), (makers[0](),)) for _ in range(5)]
        for some in keys, [key[0] for key in keys]:
            marks = hashing._all_absorbed([0] * 5, some)
            assert [mark >> 34 for mark in marks] == list(map(hashing.digest, some))
