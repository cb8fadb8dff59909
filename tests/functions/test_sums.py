"""A sum of recursive calls, as a search."""

import pytest
import reference

import tremaux
from tremaux.functions import sums

SUMS = """
def f(n):
    if n < 2:
        return n
    return f(n - 1) + f(n - 2)
---
def f(n, last=1):
    "Partitions."
    if n == 0:
        return True
    return sum(f(n - part, part) for part in range(last, n + 1) if part != 3)
---
def f(n):
    full = (1 << n) - 1
    def go(rows, rising, falling):
        if rows == full:
            return 1
        total, free = 0, full & ~(rows | rising | falling)
        while free:
            bit = free & -free
            total += go(rows | bit, (rising | bit) << 1, (falling | bit) >> 1)
            free ^= bit
        return total
    return go(0, 0, 0)
---
def f(n, path=None):
    path = path or ()
    if len(path) == 3:
        return path[0] - 2
    total = 0
    for i, x in enumerate(range(n)):
        gap = x * i
        if gap > 30:
            break
        if gap in path:
            continue
        total += f(n, (*path, gap))
    return total
"""
OTHERS = """
def f(n):
    total, scale = 0, 1
    for i in range(n):
        scale = scale * 2
        total += f(i // scale)
    return total
---
def f(n):
    if n < 2:
        return 1
    return 2 * f(n - 1) + f(n - 2)
---
def f(n):
    if n < 2:
        return 1
    total = 1
    for i in range(n):
        total += f(i)
    return total
---
def f(n):
    if n < 2:
        return 1
    total, left = 0, [1, 2, 3]
    for i in range(2):
        less = left.pop()
        total += f(n - less)
    return total
---
def f(n):
    if n < 2:
        return 0.5
    return f(n - 1) + f(n - 2)
"""


@pytest.mark.parametrize("source", SUMS.split("---"), ids=range(4))
def test_the_search_has_the_same_total(define, source):
    f = define(source)["f"]
    assert sums.is_sum(f)
    assert tremaux.count(sums.as_problem(f, (8,), {}), engine="python") == f(8)


@pytest.mark.parametrize("source", OTHERS.split("---"), ids=range(5))
def test_what_is_no_plain_sum_has_no_checkpoint(define, source, tmp_path):
    f = define(source)["f"]
    with pytest.raises(tremaux.InputError, match="plain sum"):
        tremaux.jit(f, checkpoint=tmp_path / "saved")(6)
    assert tremaux.jit(f, progress=print)(6) == f(6)


def test_a_sum_resumes_from_its_checkpoint(define, tmp_path):
    f, file = define(SUMS.split("---")[2])["f"], tmp_path / "saved"
    tremaux.explain(f, 8)
    with pytest.raises(tremaux.Timeout):
        tremaux.jit(f, checkpoint=file, timeout=0.05)(15)
    assert file.exists()
    assert tremaux.jit(f, checkpoint=file)(15) == 2279184


def test_a_long_call_goes_on_lanes(define):
    f = define(SUMS.split("---")[2])["f"]
    assert "as a search" in tremaux.explain(f, 8).reason
    with reference.engines() as ran:
        assert tremaux.jit(f)(14) == 365596
    assert ran


def test_defaults_that_were_assigned_to_count(define):
    f = define("def f(n, k=2):\n    if n < 1: return k\n    return f(n - 1) + f(n - 2, k + 1)")["f"]
    assert sums.is_sum(f)
    f.__defaults__ = (5,)
    assert tremaux.jit(f, progress=print)(10) == f(10)
