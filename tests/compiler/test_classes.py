"""A class compiles only if the translation models all that it does, and is guarded after that."""

import random
import warnings
from collections import Counter

import pytest
import reference

import tremaux

HEADER = """
import abc, collections, copy, enum, functools, itertools, typing
from dataclasses import dataclass, field
from typing import NamedTuple
"""
PROBLEM = """
class P(Problem):
    def __init__(self): {init}
    def candidates(self, path): return range(4)
    def is_solution(self, path): return len(path) == 3
    def cost(self, path):
        a, b, c = path
        {cost}
"""
PAIR = "class V(NamedTuple):\n    x: int\n    y: int\n"
ITEM = "@dataclass(frozen=True)\nclass V:\n    x: int\n    y: int = 0\n"


def source(classes, cost, init="pass"):
    cost = cost if "return" in cost else f"return {cost}"
    return HEADER + classes + PROBLEM.format(init=init, cost=cost)


def outcome(define, text, engine):
    """The tally, and whether machine code has worked it out with no doubt."""
    problem = define(text)["P"]()
    with warnings.catch_warnings(action="ignore"), reference.engines() as ran:
        with reference.doubts() as doubts:
            found = reference.outcome(tremaux.tally, problem, engine=engine, workers=1)
        return repr(found), bool(ran) and not doubts


def plain(define, text):
    problem = define(text)["P"]()
    tally = reference.outcome(
        Counter, (problem.cost(path) for path, _ in reference.solutions(problem))
    )
    return repr(tally if isinstance(tally, tuple) else dict(sorted(tally.items())))


MODELLED = [
    (ITEM + "@dataclass(frozen=True, init=False)\nclass W(V):\n    y: int = 5", "W(a).y"),
    (PAIR + "V.__new__.__defaults__ = (7,)", "V(a).y"),
    (PAIR + "V._replace = lambda self, x: V(x % 2, 0)", "V(a, b)._replace(x=c).x"),
    (ITEM.replace("V:", "V(typing.Generic[typing.TypeVar('T')]):"), "V(a).x"),
    ("class S(typing.Protocol): ...\n" + ITEM.replace("V:", "V(S):"), "V(a).x"),
    ("f, g = lambda x: x if x > 1 else 7, lambda x: x and 2", "f(a) + g(b)"),
    (PAIR + "    def __rmul__(self, k): return V(self.x * k, k)", "(3 * V(a, b))[0]"),
    (PAIR + "    def __mul__(self, k): return V(self.x * k, k)", "len(3 * V(a, b))"),
    (PAIR + "    def __radd__(self, o): return V(self.x + o[0], 1)", "((a, a) + V(b, c))[0]"),
    (PAIR + "    def __lt__(self, o): return self.y < o.y", "(V(a, b),) > (V(b, c),)"),
    (ITEM + "    def __floordiv__(self, k): return V(self.x // k)", "(V(a) // 2).x"),
    (ITEM + "    def __bool__(self): return self.x > 1", "5 if V(a) else b"),
    (
        "class F:\n    def __call__(self): pass\n    def __bool__(self): return False\nf = F()",
        "f and 1 or a",
    ),
    ("@functools.cache\ndef row(i): return [i, i + 1]", "row(a)[b % 2]"),
    ("@functools.lru_cache(4, typed=True)\ndef f(i, *, k): return i * k\nf(1, k=2)", "f(a, k=b)"),
    (
        "class H:\n    @property\n    def k(self): return 3\n"
        "class G(H):\n    def f(self, a): return super().k * a\ng = G()",
        "g.f(a)",
    ),
]

REFUSED = [
    (
        ITEM + "made = V.__init__\n"
        "V.__init__ = functools.wraps(made)(lambda self, x: made(self, min(x, 1)))",
        "V(a).x",
    ),
    (PAIR + "V.__new__ = lambda cls, x, y: tuple.__new__(cls, (y, x))", "V(a, 1).x"),
    (ITEM + "    def __bool__(self): return self.x & 1", "5 if V(a) else b"),
    (
        "class B:\n    def __init__(self, k): self.k = k\n    def __eq__(self, o): return True\n"
        "    def __hash__(self): return 0\nu, v = B(1), B(20)\n"
        "@functools.cache\ndef f(b, x): return b.k + x",
        "f(u, a) * 100 + f(v, a)",
    ),
    (ITEM + "    def __ne__(self, o): return self.x % 2 != o.x % 2", "V(a) != V(b)"),
    (PAIR + "    def __eq__(self, o): return self.x == o.x", "V(a, b) != V(a, c)"),
    (PAIR + "    def __getitem__(self, i): return 7", "x, y = V(a, b); return x"),
    (PAIR + "    def __iter__(self): yield from (7, 8)", "x, y = V(a, b); return x"),
    (PAIR + "    def __lt__(self, o): return True", "(a, b) > V(b, c)"),
    (ITEM + "    def __eq__(self, o): return True", "V(a) == (V(b) if c else None)"),
    (ITEM + "    def __lt__(self, o): return self.x - o.x", "V(a) < V(b)"),
    (ITEM + "    def __getattribute__(self, name): return 9", "V(a).x"),
    (ITEM + "    def copy(self): return V(9)", "copy.copy(V(a)).x"),
    (
        "@dataclass\nclass S:\n    x: int\n    def __setattr__(s, k, v): vars(s)[k] = v % 2",
        "S(a).x",
    ),
    (
        "@dataclass\nclass S:\n    x: int\n    @property\n    def x(s): return s._x\n"
        "    @x.setter\n    def x(s, v): s._x = min(v, 1)",
        "S(a).x",
    ),
    (
        "@dataclass\nclass S:\n    x: int\n    area = 0\n"
        "    def __post_init__(s): s.area = s.x ** 2\nT = [S(i) for i in range(4)]",
        "T[a].area",
    ),
    (PAIR + "class W(V):\n    k = 0\nT = [W(1, 2), W(3, 4)]\nT[1].k = 5", "T[a % 2].k"),
    ("E = enum.Enum('E', 'A B C D')\nE.k = 0\nE.A.k = 7\nT = list(E)", "T[a].k"),
    (
        "class M(type):\n    def __call__(cls, x): return type.__call__(cls, x + 1)\n"
        "@dataclass\nclass S(metaclass=M):\n    x: int",
        "S(a).x",
    ),
    (
        "class M(type):\n    def __instancecheck__(cls, x): return x == 2\n"
        "class Two(metaclass=M): pass",
        "isinstance(a, Two)",
    ),
    (
        "class H:\n    n = itertools.count()\n    def __getattr__(s, k): return next(s.n)\nh = H()",
        "h.k % 5",
    ),
    (
        "class D:\n    n = itertools.count()\n    def __get__(s, *_): return next(s.n)\n"
        "class H:\n    k = D()\nh = H()",
        "h.k % 5",
    ),
    ("@functools.cache\ndef row(i): return [i]", "row(a)[0] += 1; return row(a)[0]"),
    ("K = 1\n@functools.cache\ndef f(i): return i * K\nf(2)\nK = 5", "f(a)"),
    ("@functools.cache\ndef row(i): return [i]\nrow(1).append(5)", "len(row(a))"),
    ("@functools.cache\ndef f(i, k): return i", "f(a if b else a / 1, 0)"),
    ("@functools.cache\ndef some(i): return (j for j in range(i))", "sum(some(a))"),
    ("", "t = 0; return sum((t := t * 2 + x) for x in {a * 8 + 0.5, b + 1, c * 16}) % 3"),
    ("", "out = []; any(out.append(x) for x in {a * 8 + 0.5, b + 1}); return out[0]"),
]


@pytest.mark.parametrize(("classes", "cost"), MODELLED)
def test_what_is_modelled_compiles_and_agrees(define, classes, cost):
    text = source(classes, cost)
    assert outcome(define, text, "native") == (plain(define, text), True)


@pytest.mark.parametrize(("classes", "cost"), REFUSED)
def test_all_else_runs_in_python_even_if_an_engine_is_named(define, classes, cost):
    text = source(classes, cost)
    assert outcome(define, text, "native") == (plain(define, text), False)
    with pytest.warns(RuntimeWarning, match=r"runs in Python: <cell \d+>:\d+"):
        reference.outcome(tremaux.tally, define(text)["P"](), engine="native")


@pytest.mark.parametrize(
    ("classes", "cost", "change"),
    [
        ("class R: pass\nX = Y = R()", "X is Y", "Y = R()"),
        (
            ITEM + "    def __lt__(s, o): return s.x < o.x",
            "V(a) < V(b)",
            "V.__lt__ = lambda s, o: s.x > o.x + 1",
        ),
        (ITEM, "1 if V(a) else 0", "V.__bool__ = lambda s: s.x > 1"),
        (ITEM, "V(a) != V(b)", "V.__ne__ = lambda s, o: False"),
        (
            "class H:\n    k = 1\nh = H()",
            "h.k",
            "n = itertools.count(); H.k = property(lambda s: next(n) % 2)",
        ),
        ("class A(abc.ABC): pass\n" + ITEM, "isinstance(V(a), A)", "A.register(V)"),
        ("T = [1]\n@functools.cache\ndef f(i): return T[0] * i\nf(3)", "f(a)", "T[0] = 2"),
    ],
)
def test_what_is_built_in_is_guarded(define, classes, cost, change):
    names = define(source(classes, cost))
    before = tremaux.tally(problem := names["P"](), engine="native")
    names |= define(change, **names)
    problem.cost.__func__.__globals__.update(names)
    after = tremaux.tally(problem, engine="python")
    assert tremaux.tally(problem) == after != before


METHODS = {
    "__add__": "(s, o): return V(s.x + 2 * o.x, s.y)",
    "__radd__": "(s, o): return V(s.x + 5, 1)",
    "__iadd__": "(s, o): return V(s.x - o.x, 3)",
    "__mul__": "(s, k): return V(s.x * 3, s.y)",
    "__rmul__": "(s, k): return V(s.y, s.x)",
    "__lt__": "(s, o): return s.y < o.y",
    "__le__": "(s, o): return s.x != o.y",
    "__gt__": "(s, o): return s.x > o.y",
    "__eq__": "(s, o): return s.x == o.x",
    "__ne__": "(s, o): return s.y < o.y",
    "__hash__": "(s): return s.x",
    "__bool__": "(s): return s.x > s.y",
    "__len__": "(s): return s.y",
    "__iter__": "(s): yield from (s.y, 7)",
    "__reversed__": "(s): yield from (5, s.x)",
    "__contains__": "(s, k): return k > s.x",
    "__getitem__": "(s, i): return (s.y, 6)[i]",
    "__copy__": "(s): return V(8, 8)",
    "__deepcopy__": "(s, memo): return V(9, 9)",
    "__repr__": "(s): return 'v'",
}
USES = [
    *("(u + v).x", "(1 + u).x", "((1, 2) + u)[0]", "(u * 2)[0]", "(2 * u)[1]", "sum([u, v]).x"),
    *("u < v", "u <= v", "u > v", "u == v", "u != v", "(u, 1) >= (v, 1)", "u == (a, b)"),
    *("u in [v, u]", "c in u", "len({u, v})", "max(u, v).x", "sorted([u, v])[0].y", "bool(u)"),
    *("len(u)", "sum(u)", "u[0]", "list(reversed(u))[0]", "copy.copy(u).x", "copy.deepcopy(u).y"),
    *("(u or v).y", "[*u][0]", "T[a].x + (T[b] == v)", "add(u, v).x"),
]
KINDS = [PAIR, ITEM, "@dataclass\nclass V:\n    x: int\n    y: int\n"]


@pytest.mark.parametrize("seed", reference.SEEDS)
def test_generated_classes(define, seed):
    """Of a dozen classes, each with a few special methods, some must run as machine code."""
    chance, compiled = random.Random(f"classes {seed}"), 0
    for _ in range(12):
        use = chance.choice(USES)
        names = chance.sample(sorted(METHODS), chance.randint(1, 3))
        classes = chance.choice(KINDS) + "".join(f"    def {n}{METHODS[n]}\n" for n in names)
        classes += "T = [V(i, 3 - i) for i in range(4)]\ndef add(u, v):\n    u += v\n    return u"
        text = source(classes, f"u, v = V(a, b), V(b, c); return int({use})")
        found, has_run = outcome(define, text, "native")
        assert found == plain(define, text) or "cannot run" in found, text
        compiled += has_run
    assert compiled
