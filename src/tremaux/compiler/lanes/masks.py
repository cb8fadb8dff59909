"""Which lanes have reached a point of a scalar function."""

from dataclasses import dataclass, replace
from functools import reduce

from llvmlite import ir

from tremaux.compiler.lanes.vectors import Lanes, is_vector
from tremaux.compiler.types.values import I1, IR


@dataclass(frozen=True)
class Mask:
    """The lanes of `party` if `reached`, else none. Uniform branches decide `reached` alone."""

    reached: IR
    party: IR
    has_some: bool = False
    """Whether `party` is known to hold an active lane."""


class Masks:
    """Operations on masks. Lanes outside `active` hold rubbish, and may be in any party."""

    def __init__(self, lanes: Lanes, active: IR) -> None:
        self.lanes, self.code, self.active = lanes, lanes.code, lanes.wide(active)
        self.everyone = Mask(I1(1), lanes.spread(I1(1)), has_some=True)

    def narrowed(self, mask: Mask, test: IR) -> Mask:
        if is_vector(test):
            return Mask(mask.reached, self._both(mask.party, test))
        return replace(mask, reached=self._both(mask.reached, test))

    def joined(self, masks: list[Mask]) -> Mask:
        reached = self.code.either(*(mask.reached for mask in masks))
        if all(mask.party is masks[0].party for mask in masks):
            return Mask(reached, masks[0].party, all(mask.has_some for mask in masks))
        return Mask(reached, reduce(self.code.b.or_, map(self.flags, masks)))

    def flags(self, mask: Mask) -> IR:
        return self._both(mask.party, self.lanes.spread(mask.reached))

    def live(self, mask: Mask) -> IR:
        return self._both(self.flags(mask), self.active)

    def is_occupied(self, mask: Mask) -> IR:
        if mask.has_some:
            return mask.reached
        return self._both(mask.reached, self.lanes.any(self._both(mask.party, self.active)))

    def guarded(self, mask: Mask, value: IR, safe: IR) -> IR:
        """`value` for the lanes that are really here, and `safe` for those that would misuse it."""
        if is_vector(value):
            return self.lanes.select(self.live(mask), value, self.lanes.spread(safe))
        is_occupied = self.is_occupied(mask)
        return value if _is_true(is_occupied) else self.code.b.select(is_occupied, value, safe)

    def _both(self, a: IR, b: IR) -> IR:
        return b if _is_true(a) else a if _is_true(b) else self.code.b.and_(a, b)


def _is_true(flags: IR) -> bool:
    if isinstance(flags, ir.Constant) and is_vector(flags):
        return all(map(_is_true, flags.constant))
    return isinstance(flags, ir.Constant) and bool(flags.constant)
