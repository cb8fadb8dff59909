"""Print every figure beside its target, as Markdown: `python -m bench [SUITE...]`."""

import importlib
import pkgutil
import platform
import sys

from bench import suites
from tremaux.compiler.backend import machine
from tremaux.running.settings import usable_cores

known = sorted((m.name for m in pkgutil.iter_modules(suites.__path__)), key=lambda n: n != "engine")
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"no suite {unknown.pop()!r}; there are: {', '.join(known)}")
simd = next((f for f in ("avx512f", "avx2", "neon") if machine.has_feature(f)), "no wide SIMD")
print(f"{machine.cpu()[0]}, {simd}, {usable_cores()} cores, CPython {platform.python_version()}")
for name in sys.argv[1:] or known:
    print(f"\n### {name}\n\n| work | measured | target | detail |\n|---|---|---|---|", flush=True)
    for row in importlib.import_module(f"bench.suites.{name}").run():
        print(row, flush=True)
