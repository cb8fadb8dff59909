"""Giving memory back. Like the compiler's prelude, this is itself compiled.

Memory is only ever bumped. When a call or a turn of a loop ends, all that it made can go, unless
its result or something older points to it. So whenever an object is given the address of a younger
one, the span from that object to the top is *kept*: it may go only as a whole. The spans do not
overlap, and lie in a stack. The first covers the inputs, and so never goes.
"""

import ctypes
from typing import Any

from tremaux.compiler.library.prelude.primitives import routine
from tremaux.compiler.library.raw import word

IS_UNCHECKED = True


class Control(ctypes.Structure):
    """What lies just before the inputs."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            "top",
            "end",
            "inputs_end",
            "spans",  # the start and the end of each
            "last_span",
            "max_depth",  # another thread makes it negative to stop the code
            "stack_bytes",
            "stack_end",
            "outputs",  # how many there have been
            *("skipped", "pause", "batch", "batch_count", "batch_size", "batch_top", "batch_end"),
        )
    )


@routine
def keep(control: Any, spans: Any, owner: Any, held: Any) -> None:
    """The object at `owner` now points to the younger one at `held`."""
    at = control.last_span
    if not control.inputs_end <= held <= control.top or (
        spans[at] <= owner and held < spans[at + 1]
    ):
        return
    while at >= 0 and owner < spans[at + 1]:
        owner, at = min(owner, spans[at]), at - 2
    spans[at + 2], spans[at + 3], control.last_span = owner, control.top, at + 2


@routine
def release(control: Any, spans: Any, mark: Any) -> None:
    """No variable points to anything that was made since the top was at `mark`."""
    at = word(control.last_span)
    while spans[at] >= mark:
        at -= 2
    control.last_span, control.top = at, max(mark, spans[at + 1])


@routine
def first_free(control: Any, spans: Any, mark: Any) -> Any:
    """Where `release` would leave the top."""
    at = word(control.last_span)
    while spans[at] >= mark:
        at -= 2
    return max(mark, spans[at + 1])
