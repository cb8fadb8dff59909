"""`jit`: a plain function, run as CPython would run it, but compiled where that is proved the same.

Read `wrapper` first. Compiled code never touches the caller's objects. It works on a copy of a
`world`, and what it changed is written back only once it has finished with no doubt. So it can
always be given up, and it can race the interpreter on a call that has already begun (`racing`).
"""

from tremaux.functions.explaining import explain
from tremaux.functions.wrapper import jit

__all__ = ["explain", "jit"]
