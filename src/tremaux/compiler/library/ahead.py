"""Reading an iterator to its end at once, where CPython takes an item at a time.

`zip` and its like need that, since only one generator can drive a loop. It makes no difference
if the iterator changes nothing, and the loop over the result changes nothing that it read.
"""

from tremaux.compiler.backend.emitter import DeadEnd, used
from tremaux.compiler.lowering.flow import Code
from tremaux.compiler.lowering.iteration import Body, each
from tremaux.compiler.refusal import Unsupported
from tremaux.compiler.types.values import Callee, Lazy, Value


def read_ahead(code: Code, read: Callee, use: Callee) -> Value:
    def run(body: Body) -> None:
        start = len(code.uses)
        try:
            items = read.call([], {})
        except DeadEnd:
            raise Unsupported("an endless iterator is read to its end here; use a range") from None
        seen, middle = used(code.uses[start:], "read"), len(code.uses)
        if used(code.uses[start:], "changed"):
            raise Unsupported("an iterator here changes something; make it a list first")
        try:
            each(code, use.call([items], {}), body)
        finally:
            if seen & used(code.uses[middle:], "changed"):
                raise Unsupported("this loop changes what its iterator reads; loop over indices")

    return Lazy(run, code.innermost_loop)
