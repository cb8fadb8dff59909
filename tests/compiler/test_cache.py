"""Compiled code is used again whenever it can be, and never when it is stale."""

import __future__

import gc
import linecache
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from problems import QUEENS, GridPaths, Queens

import tremaux
from tremaux.compiler.backend import machine
from tremaux.compiler.library import containers
from tremaux.support import keeping

SOURCE = """
from typing import NamedTuple
import tremaux
import helper

WIDTH = 3
TABLE = [1, 2, 3]

class At(NamedTuple):
    depth: int
    total: int

class Tree(tremaux.Problem):
    def start(self): return At(0, 0)
    def candidates(self, at): return range(WIDTH)
    def step(self, at, c): return At(at[0] + 1, at[1] + TABLE[c])
    def is_solution(self, at): return helper.is_deep(at[0])
    def weight(self, at): return at.total

if __name__ == "__main__":
    print(*(tremaux.count(Tree(), engine=e) for e in ("python", "native", "vector")))
"""


def python(*args, **environment):
    command = [sys.executable, "-B", *map(str, args)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout


def test_no_edit_leaves_stale_code_and_with_none_nothing_is_translated(tmp_path):
    main, helper, cache = tmp_path / "main.py", tmp_path / "helper.py", tmp_path / "cache"
    main.write_text(SOURCE)
    helper.write_text("def is_deep(depth): return depth == 3")
    seen = set()
    for file, old, new in [
        (main, "", ""),
        (main, "WIDTH = 3", "WIDTH = 2"),
        (helper, "== 3", "== 4"),
        (main, "[1, 2, 3]", "[1, 5, 3]"),
        (main, "depth: int\n    total: int", "total: int\n    depth: int"),
    ]:
        file.write_text(file.read_text().replace(old, new))
        (count,) = set(python(main, TREMAUX_CACHE=str(cache)).split())
        seen.add(count)
    assert len(seen) == 5
    source = helper.read_text()
    helper.write_text(source + "\nfrom tremaux.compiler.unit import Unit; del Unit.settle")
    assert set(python(main, TREMAUX_CACHE=str(cache)).split()) == {count}
    helper.write_text(source)
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert set(python(main, TREMAUX_CACHE=str(cache)).split()) == {count}
    assert set(python(main, TREMAUX_CACHE=str(main / "unwritable")).split()) == {count}


def test_changes_within_a_process_are_seen(define):
    names = define("""
        WIDTH = 2
        def depth(): return 3
        class Tree(Problem):
            def candidates(self, path): return range(WIDTH)
            def is_solution(self, path): return len(path) == depth()
    """)
    assert tremaux.count(names["Tree"](), engine="native") == 8
    names["WIDTH"] = 3
    assert tremaux.count(names["Tree"](), engine="native") == 27
    names["depth"] = define("def depth(): return 2")["depth"]
    assert tremaux.count(names["Tree"](), engine="native") == 9


def test_a_new_size_needs_no_new_compile():
    tremaux.count(Queens(4), engine="vector")
    before = set(Path(os.environ["TREMAUX_CACHE"]).iterdir())
    assert tremaux.count(Queens(11), engine="vector") == QUEENS[11]
    assert set(Path(os.environ["TREMAUX_CACHE"]).iterdir()) == before


def test_source_that_was_edited_after_loading_is_not_compiled(tmp_path):
    file = tmp_path / "edited.py"
    source = """class P(tremaux.Problem):
        def candidates(self, path): return range(2)
        def is_solution(self, path): return len(path) == 3
    """
    names = {"tremaux": tremaux}
    exec(compile(source, str(file), "exec"), names)
    file.write_text(source.replace("range(2)", "range(3)"))
    assert "has changed since" in tremaux.explain(names["P"]()).reason
    assert tremaux.count(names["P"]()) == 8


README = """
import tremaux
class Derangements(tremaux.Problem):
    def candidates(self, path: tuple) -> list:
        def is_free(v: int) -> bool:
            return v not in path[:9]
        return [v for v in range(9) if v != len(path) and is_free(v)]
    def is_solution(self, path):
        return len(path) == 9

"""


def test_a_notebook_may_have_imported_from_the_future():
    linecache.cache["<future>"] = len(README), None, README.splitlines(keepends=True), "<future>"
    exec(compile(README, "<future>", "exec", __future__.annotations.compiler_flag), names := {})
    assert tremaux.explain(names["Derangements"]()).engine != "python"


@pytest.mark.skipif(sys.version_info < (3, 13), reason="earlier prompts forget what was typed")
def test_a_class_that_was_typed_at_the_prompt_compiles():
    typed = README + "print(tremaux.explain(Derangements()).engine)\n"
    prompt = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)
    assert prompt.stdout.split() in (["vector"], ["native"])


@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v3"])
def test_lesser_processors_give_the_same_answers(cpu):
    if not machine.has_feature("avx2"):
        pytest.skip("needs an x86 processor with AVX2")
    program = (
        "import tremaux; from bench.problems import *\n"
        "print(*(tremaux.count(p, engine='vector') for p in (Queens(9), GridPaths(4, 9))))"
    )
    expected = tremaux.count(GridPaths(4, 9), engine="native")
    root = str(Path(__file__).parents[2])
    found = python("-c", f"import sys; sys.path.append({root!r}); {program}", TREMAUX_CPU=cpu)
    assert found.split() == ["352", str(expected)]


class Lookups(tremaux.Problem):
    def __init__(self, table):
        self.table = table

    def candidates(self, path):
        return range(3)

    def is_solution(self, path):
        return len(path) == 2

    def cost(self, path):
        return self.table.get((path[0], path[1]), -1)


def test_nothing_is_kept_of_a_table_that_changed_while_it_was_read():
    table = set(range(keeping.LARGE))
    keeping.derived(table, "size", lambda: table.add(-1) or len(table))
    table.remove(-1)
    assert keeping.derived(table, "size", lambda: len(table)) == keeping.LARGE


def test_a_large_table_is_hashed_again_only_if_it_has_changed(monkeypatch):
    table = {divmod(i, 50): i for i in range(keeping.LARGE)}
    index_of, hashed = containers.index_of, []
    monkeypatch.setattr(containers, "index_of", lambda keys: hashed.append(1) or index_of(keys))

    def check(times):
        found, expected = (tremaux.tally(Lookups(table), engine=e) for e in ("native", "python"))
        assert (repr(found), len(hashed)) == (repr(expected), times)

    check(1)
    check(1)
    table[1, 1] = 77
    check(2)
    table[9, 99] = table.pop((2, 2))
    check(3)


def test_machine_code_lives_as_long_as_its_call():
    from tremaux.compiler.backend.machine import MachineCode

    code = MachineCode("define i64 @kernel(i64 %x) { %y = add i64 %x, 1\n ret i64 %y }")
    call, engine = code.call, weakref.ref(code._engine)
    del code
    gc.collect()
    assert engine() is not None and call(41) == 42


def test_a_search_may_run_while_its_module_is_being_imported(tmp_path):
    (tmp_path / "helper.py").write_text("def is_deep(depth): return depth == 2")
    (tmp_path / "tree.py").write_text(SOURCE.replace('__name__ == "__main__"', "True"))
    script = "import faulthandler; faulthandler.dump_traceback_later(60, exit=True); import tree"
    assert python("-c", script, PYTHONPATH=str(tmp_path)) == "36 36 36\n"
