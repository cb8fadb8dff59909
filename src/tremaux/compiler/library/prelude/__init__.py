"""Python's own library, written in the Python that compiles, and inlined like any other function.

Where CPython would raise, or would do something that is not written here, these only need to
`raise`: the interpreter then does it properly. `isinstance`, and `is None` on what is never None,
are decided while compiling.
"""

from tremaux.compiler.library.prelude import (
    arrays,
    functions,
    iterators,
    numbers,
    ordered,
    primitives,
    reals,
    scans,
    sequences,
    strings,
)

__all__ = [
    "arrays",
    "functions",
    "iterators",
    "numbers",
    "ordered",
    "primitives",
    "reals",
    "scans",
    "sequences",
    "strings",
]
