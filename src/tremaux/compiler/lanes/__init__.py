"""Run a scalar function on SIMD lanes.

`scalar` is the emitter that writes it. `shape` finds its loops, `uniformity` the values that are
the same on every lane, and `widening` emits the copy, with the instructions of `vectors` and the
loads and stores of `memory`.
"""

from tremaux.compiler.backend.machine import lane_count
from tremaux.compiler.lanes.shape import blocks_in_order
from tremaux.compiler.lanes.vectors import Lanes

__all__ = ["Lanes", "blocks_in_order", "lane_count"]
