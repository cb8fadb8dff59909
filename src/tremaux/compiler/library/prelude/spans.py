"""Which memory can be given back.

Memory is only ever bumped. When a call or a turn of a loop ends, all that it made can go, unless
its result or something older points to it. So whenever an object is given the address of a younger
one, the span from that object to the top is *kept*: it may go only as a whole. The spans do not
overlap, and lie in a stack, on an empty one. `last` points to the newest: its start, then its end.
"""

from ctypes import c_int64
from typing import Any

from tremaux.compiler.library.prelude.primitives import routine
from tremaux.compiler.library.raw import at, word

IS_UNCHECKED = True
SPAN_BYTES = 16


@routine
def keep(last: Any, owner: Any, held: Any, bottom: Any, top: Any) -> Any:
    """The object at `owner` now points to the younger one at `held`. Returns the new `last`."""
    span = at(last, c_int64)
    if not bottom <= held <= top or (span[0] <= owner and held < span[1]):
        return last
    while owner < at(last, c_int64)[1]:
        owner, last = min(owner, at(last, c_int64)[0]), last - SPAN_BYTES
    span = at(last + SPAN_BYTES, c_int64)
    span[0], span[1] = owner, top
    return last + SPAN_BYTES


@routine
def last_before(last: Any, mark: Any) -> Any:
    """The newest span that begins before `mark`. All after both its end and `mark` can go."""
    last = word(last)
    while at(last, c_int64)[0] >= mark:
        last -= SPAN_BYTES
    return last
