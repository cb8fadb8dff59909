"""A call through `jit`, as its caller meets it."""

import contextlib
import functools
import inspect
import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback

import cloudpickle
import pytest

import tremaux
from tremaux.functions.history import History
from tremaux.functions.variables import WRAPPED

UNCOMPILED = "complex(0)"
SLOW = """
import tremaux
calls = 0
@tremaux.jit
def count(n, marks):
    global calls
    calls += 1
    marks[n % 2] += 1
    if n > 31:
        print("at", n)
    return 1 if n < 2 else count(n - 1, marks) + count(n - 2, marks)
"""


def test_a_long_first_call_is_overtaken_and_prints_each_line_once(define, capsys):
    names, marks = define(SLOW), [0, 0]
    began = time.process_time()
    assert names["count"](38, marks) == 63245986
    assert time.process_time() - began < 15  # the interpreter would need twice that
    assert names["calls"] == sum(marks) == 2 * 63245986 - 1

    def lines(n):
        return [f"at {n}", *lines(n - 1), *lines(n - 2)] if n > 31 else []

    assert capsys.readouterr().out.splitlines() == lines(38)
    assert names["count"].__wrapped__ is not names["count"]


def test_short_calls_start_no_compiler():
    def double(n):
        return 2 * n

    fast = tremaux.jit(double)
    assert [fast(n) for n in range(100)] == list(range(0, 200, 2))
    assert History.of(double).programs is None


def test_a_million_calls_deep_in_the_interpreter(define):
    source = f"""
    import tremaux
    @tremaux.jit
    def fill(cells, at):
        if at < len(cells):
            cells[at] = {UNCOMPILED}
            fill(cells, at + 1)
    """
    cells, limit = [None] * 10**6, sys.getrecursionlimit()
    define(source)["fill"](cells, 0)
    assert None not in cells
    assert sys.getrecursionlimit() == limit


def test_deep_recursion_through_a_cache_does_not_crash(tmp_path):
    (file := tmp_path / "deep.py").write_text(
        "import functools, tremaux\n"
        "@tremaux.jit\n@functools.cache\n"
        "def triangle(n):\n    return n and n + triangle(n - 1)\n"
        "print(triangle(300_000), triangle.cache_info().currsize)\n"
    )
    printed = subprocess.run([sys.executable, file], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == ["45000150000", "300001"]


@pytest.mark.parametrize("work", ["0", UNCOMPILED])
def test_endless_recursion(define, work):
    f = define(f"def f(n):\n    return {work} + f(n + 1) if n else 0")["f"]
    with pytest.raises(tremaux.DepthError, match="max_depth=5,000") as raised:
        tremaux.jit(f, max_depth=5000)(1)
    assert len(traceback.extract_tb(raised.tb)) < 20
    assert tremaux.jit(f, max_depth=5000)(-5000) == 0


@pytest.mark.parametrize("work", ["0", UNCOMPILED])
@pytest.mark.parametrize("is_timed", [True, False])
def test_it_can_be_stopped(define, work, is_timed):
    f = define(f"def f(n):\n    while n:\n        {work}\n        n = n % 5 + 1")["f"]
    tremaux.explain(f, 0)
    if not is_timed:
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(tremaux.Timeout if is_timed else KeyboardInterrupt):
        tremaux.jit(timeout=0.1 if is_timed else 20)(f)(1)


def test_an_exception_has_the_function_in_its_traceback(define):
    f = define("def f(n):\n    return 1 // n + f(n - 1)")["f"]
    assert tremaux.explain(f, -(10**5)).engine == "python"
    with pytest.raises(ZeroDivisionError) as raised:
        tremaux.jit(f)(3)
    assert [frame.name for frame in traceback.extract_tb(raised.tb)][-4:] == ["f"] * 4


def test_it_is_still_the_same_function(define):
    names = define("""
    import tremaux
    @tremaux.jit
    def f(n, *, by=1):
        "Counts."
        f.calls += 1
        return n > 0 and f(n - by, by=by)
    f.calls = 0
    """)
    f = names["f"]
    assert (f(4, by=2), f.calls, f.__name__, f.__doc__) == (False, 3, "f", "Counts.")
    assert str(inspect.signature(f)) == "(n, *, by=1)"
    assert names["f"] is f


def test_it_runs_on_the_thread_of_its_caller():
    assert tremaux.jit(lambda: threading.get_ident())() == threading.get_ident()
    assert tremaux.jit(functools.partial(max, 1))(2) == 2


def test_a_generator_is_lazy_and_deep():
    made = []

    @tremaux.jit
    def down(n):
        made.append(n)
        if n:
            yield from down(n - 1)
        made.append((yield n))

    numbers = down(3000)
    assert not made
    assert (next(numbers), numbers.send("a"), made[-1]) == (0, 1, "a")
    with pytest.raises(KeyError):
        numbers.throw(KeyError())


def test_explain_names_the_line_and_changes_nothing(define, capsys):
    names = define("def f(items):\n    items.append(1)\n    print(1)\n    return repr(items)")
    items = []
    assert ":4: a call to `repr`" in tremaux.explain(names["f"], items).reason
    assert (items, capsys.readouterr().out) == ([], "")


@pytest.mark.parametrize("keywords", [{"timeout": -1}, {"max_depth": 0}, {"workers": "2"}])
def test_bad_keywords(keywords):
    with pytest.raises(tremaux.InputError, match=next(iter(keywords))):
        tremaux.jit(**keywords)


GENERATOR = """
import tremaux
LIMIT = 3
@tremaux.jit
def words(letters, so_far=()):
    if len(so_far) == LIMIT:
        sent = yield [6 // letter for letter in so_far]
        if sent:
            yield [sent]
        return
    for letter in letters:
        yield from words(letters, (*so_far, letter))
"""


@pytest.mark.parametrize("meddling", ["none", "list", "global", "send", "error"])
def test_a_compiled_generator_sees_what_its_caller_does_between_steps(define, meddling):
    def taken(names, function):
        letters = [1, 2, 3, 0] if meddling == "error" else [1, 2, 3, 6]
        found, generator = [], function(letters)
        with contextlib.suppress(ZeroDivisionError):
            for item in generator:
                found.append(item)
                if len(found) == 21 and meddling == "list":
                    letters[3] = -1
                elif len(found) == 21 and meddling == "global":
                    names["LIMIT"] = 2 + names["LIMIT"] % 2 * 2
                elif len(found) == 21 and meddling == "send":
                    found.append(generator.send(9))
        return found

    plain, fast = define(GENERATOR.replace("@tremaux.jit", "")), define(GENERATOR)
    assert tremaux.explain(fast["words"], [1]).engine == "native"
    assert taken(fast, fast["words"]) == taken(plain, plain["words"])


OWNED = """
def perms(items):
    if len(items) <= 1:
        yield items
    else:
        for i in range(len(items)):
            for rest in perms(items[:i] + items[i + 1:]):
                yield [items[i], *rest]
def longer(path):
    if len(path) == 7:
        yield path
        return
    for k in range(3):
        yield from longer(path + [k])
def skipping(path, left=10):
    if not left:
        yield path
    else:
        yield from skipping(path + [left], left - 1)
        yield from skipping(path, left - 1)
        yield [len(path)]
def growing(path):
    yield path
    if len(path) < 7:
        yield from growing(path + [len(path)])
        yield from growing(path + [0])
def keeping(path):
    def go(path, kept):
        if len(path) == 6:
            kept.append(path)
            yield path
        else:
            yield from go(path + [len(kept[-1])], kept)
            yield from go(path + [1], kept)
    yield from go(path + [], [[0]])
def outer(path, n=2, box=None):
    box = box or [[9]]
    if n < 0:
        box[0] = path
    else:
        yield from inner(path + [1], n, box)
        yield box[0][:]
def inner(path, n, box):
    if n:
        yield from inner(path + [1], n - 1, box)
    else:
        yield from outer(path, -1, box)
        yield path
def twice(path):
    yield from ([len(path)],) * 2
def by_default(path):
    def go(n, path=[1]):
        if n:
            yield from go(n - 1, path + [n])
        else:
            yield path
    for n in 2, 0, 0:
        yield from go(n)
"""


@pytest.mark.parametrize(
    ("name", "given", "is_compiled"),
    [
        ("perms", [*range(7)], True),
        ("perms", [1], False),
        ("longer", [], True),
        ("longer", [0] * 7, False),
        *(
            (name, [], None)
            for name in ("skipping", "growing", "keeping", "by_default", "outer", "twice")
        ),
    ],
)
def test_a_yielded_list_is_the_callers_to_change(define, name, given, is_compiled):
    def taken(function):
        own, found = list(given), []
        for item in function(own):
            found.append((item[:], item))
            item.append(-1) if len(item) < 9 else None
        return own, found, len({id(item) for _, item in found})

    function = define(OWNED)[name]
    engine = tremaux.explain(function, list(given)).engine
    assert is_compiled is None or (engine == "native") == is_compiled
    assert taken(tremaux.jit(function)) == taken(define(OWNED)[name])


@pytest.mark.parametrize("change", ["letters[2] = -1", "LIMIT = 7", "letters.append(2)"])
def test_a_change_is_still_seen_after_many_items(define, change):
    def taken(names):
        names |= {"letters": [1, 2, 3, 6], "LIMIT": 6}
        items = names["words"](names["letters"])
        first = list(itertools.islice(items, 3000))
        exec(change, names)
        return first + list(itertools.islice(items, 2000))

    plain, fast = define(GENERATOR.replace("@tremaux.jit", "")), define(GENERATOR)
    assert tremaux.explain(fast["words"], [1]).engine == "native"
    assert taken(fast) == taken(plain)


def test_data_too_large_for_a_snapshot_is_compiled_for_the_next_call(define, monkeypatch):
    source = """
    def f(rows, turns):
        return sum(rows[i % 3][0] for i in range(turns))
    """
    f = tremaux.jit(define(source)["f"])
    history = vars(f)[WRAPPED].history
    monkeypatch.setattr(history, "snapshot", lambda live: None)
    while history.patience:
        assert f([[1], [2], [3]], 9_000_000) == 18_000_000
    assert f([[1], [2], [3]], 3 * 10**8) == 6 * 10**8


def test_a_slow_and_endless_generator_is_overtaken(define):
    source = """
    def rare(n):
        while True:
            n += 1
            if n % 100_000_000 == 0:
                yield n, str(n)
    """
    found = itertools.islice(tremaux.jit(define(source)["rare"])(0), 3)
    assert list(found) == [(n * 10**8, str(n * 10**8)) for n in (1, 2, 3)]


def test_it_can_be_sent_to_another_process(define):
    names = define("import tremaux\n@tremaux.jit\ndef f(n):\n    return n and n + f(n - 1)")
    assert pickle.loads(cloudpickle.dumps(names["f"]))(4) == 10


def test_a_bare_except_does_not_hide_a_timeout(define):
    f = define("def f():\n    try:\n        while True: pass\n    except: return 0")["f"]
    with pytest.raises(tremaux.Timeout):
        tremaux.jit(f, timeout=0.05)()


@pytest.mark.parametrize("say", [print, functools.partial(print, end="\n")])
def test_print_under_another_name_prints_once(define, capsys, say):
    source = """
    def f(n, say):
        say("begun")
        while n: n -= 1
    """
    f = define(source)["f"]
    with contextlib.suppress(tremaux.Timeout):
        tremaux.jit(f, timeout=20 if say is print else 1)(10**9, say)
    assert capsys.readouterr().out == "begun\n"


@pytest.mark.parametrize(
    "change",
    [
        *("Base.step = 5", "Sub.step = 5", "more.__defaults__ = (7,)", "abs = lambda n: 9"),
        "more.__code__ = (lambda total, extra=0: 3).__code__",
    ],
)
def test_a_generator_sees_a_change_of_code_between_steps(define, change):
    source = """
    class Base: step = 1
    class Sub(Base): pass
    def more(total, extra=0): return total + extra
    def totals(owner):
        total = 0
        for _ in range(6):
            total = more(total) + abs(owner.step)
            yield total
    """

    def listed(decorate):
        names = define(source)
        assert tremaux.explain(names["totals"], names["Sub"]()).engine == "native"
        items = decorate(names["totals"])(names["Sub"]())
        first = [next(items), next(items)]
        exec(change, names)
        return [*first, *items]

    assert listed(tremaux.jit) == listed(lambda function: function)


def test_a_tracer_works_after_an_interrupted_call():
    script = (
        "import sys, tremaux\n"
        "def spin():\n    while True: pass\n"
        "try: tremaux.jit(spin, timeout=0.01)()\n"
        "except tremaux.Timeout: sys.settrace(lambda *event: None)\n"
        "print((lambda: sys.gettrace() is not None)())"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30)
    assert ran.stdout.split() == [b"True"]
