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
---
def f(n): return n if n < 2 else f(n - 1) + f(n - 2)
---
def f(n, last=1):
    if n < 0:
        return 0
    elif n == 0:
        return 1
    else:
        total = 0
        for part in range(last, n + 1):
            total = total + f(last=part, n=n - part)
        return total
---
def f(opened, closed=0):
    if not opened and not closed:
        return True
    total = f(opened - 1, closed + 1) if opened else 0
    if closed:
        total += f(opened, closed - 1)
    return total
---
def f(left, i=0):
    if i == 9:
        return left == 0
    if i > left:
        return f(left, i + 1)
    taken = f(left - i, i + 1)
    skipped = f(left, i + 1)
    return taken + skipped
---
def f(n):
    total = 1
    for i in range(1, n):
        for j in (1, 2):
            if i * j > 9:
                break
            below = f(n - i - j)
            total += below
    return total + sum([f(k) + 1 for a in range(n // 3) for k in range(a)])
"""
OTHERS = """
def f(n):
    if n < 2:
        return n
    again = (t for i in range(1))
    t = f(n - 1) + f(n - 2)
    return t + sum(again)
---
def f(n):
    def sum(xs):
        return max(xs)
    def go(i):
        if i < 1:
            return 1
        return 1 + sum(go(j) for j in range(i))
    return go(n)
---
def f(n):
    if n < 2:
        return 1
    return 2 * f(n - 1) + f(n - 2)
---
def f(n):
    total = 1
    for i in range(n):
        total += f(i)
        if total > 9:
            break
    return total
---
def f(n):
    total = 1
    for i in range(n):
        total += f(i)
        if i == 3:
            return 0
    return total
---
def f(n):
    if n < 2:
        return 1
    below = f(n - 1)
    return below + below
---
def f(n):
    total = last = 1
    for i in range(n):
        last = f(i)
    return total + last
---
def f(n):
    if n < 2:
        return 0.5
    return f(n - 1) + f(n - 2)
"""


@pytest.mark.parametrize("source", SUMS.split("---"), ids=range(9))
def test_the_search_has_the_same_total(define, source):
    f = define(source)["f"]
    assert sums.is_sum(f)
    assert tremaux.count(sums.as_problem(f, (8,), {}), engine="python") == f(8)


@pytest.mark.parametrize("source", OTHERS.split("---"), ids=range(8))
def test_what_is_no_plain_sum_has_no_checkpoint(define, source, tmp_path):
    f = define(source)["f"]
    with pytest.raises(tremaux.InputError, match="plain sum"):
        tremaux.jit(f, checkpoint=tmp_path / "saved")(6)
    assert tremaux.jit(f, progress=print)(6) == f(6)


@pytest.mark.parametrize("source", SUMS.split("---")[6:], ids=range(3))
def test_any_sum_compiles_as_a_search(define, source):
    f = define(source)["f"]
    assert tremaux.count(sums.as_problem(f, (8,), {}), engine="native") == f(8)


def test_a_bool_that_is_passed_on_stays_one(define):
    f = define("def f(n): return n < 0 if n < 1 else f(n - 3) if n < 9 else f(n - 1) + f(n - 2)")[
        "f"
    ]
    assert [repr(tremaux.jit(f, progress=print)(n)) for n in (4, 12)] == ["True", str(f(12))]


def test_a_method_may_be_a_sum(define, tmp_path):
    names = define("""
    class Stairs:
        steps = [1, 2, 4]
        def f(self, n): return int(n == 0) if n < 1 else sum(self.f(n - k) for k in self.steps)
    class Longer(Stairs):
        def f(self, n): return 1
    """)
    f, stairs = names["Stairs"].f, names["Stairs"]()
    assert tremaux.jit(f, checkpoint=tmp_path / "saved")(stairs, 12) == stairs.f(12)
    assert not sums.is_sum(f, (names["Longer"](), 12))


def test_a_sum_resumes_from_its_checkpoint(define, tmp_path):
    f, file = define(SUMS.split("---")[2])["f"], tmp_path / "saved"
    tremaux.explain(f, 8)
    with pytest.raises(tremaux.Timeout):
        tremaux.jit(f, checkpoint=file, timeout=0.05)(16)
    assert file.exists()
    assert tremaux.jit(f, checkpoint=file)(16) == 14772512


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
