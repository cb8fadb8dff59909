"""Choose each state's shard, so that most children stay in the shard of their parent.

A hash of the whole key sends nearly every child to another core. But a step changes only a small
part of most states. A hash of a *window*, which is a few bits of the key's last eight bytes, sends
a child away only if the step has changed those. The window is chosen from a sample of the steps.
It decides only where states are kept, and never what is found.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from tremaux.compiler.library.raw import load, word

Step = tuple[int, int, int]
"""A depth, the ending of a key at that depth, and the ending of a child's."""
WHOLE_KEY = 0
"""In the place of a window's mask."""

LAYERS, PER_LAYER = 32, 96  # that the sample has
VARIETY = 48  # values that a window must take within a layer, for each further shard
TRIED = 6  # windows
SENDING = 0.5  # what it costs to send a state, in units of the work on it


def ending_of(key: int, length: int) -> Any:
    if length < 8:
        return word(load(key, 8)) << 64 - 8 * length
    return word(load(key + length - 8, 8))


def shard_of(digest: int, shards: int) -> Any:
    return (digest >> 8 & 2**24 - 1) * shards >> 24


def window_digest(bits: int) -> Any:
    mixed = word(bits * 0x9E3779B97F4A7C15)
    return word((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93) >> 32


def thinned(items: Sequence[Any]) -> list[Any]:
    return list(items[:: len(items) // PER_LAYER + 1])


class Sample:
    """Some steps of the last few layers."""

    def __init__(self) -> None:
        self._layers: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, steps: Iterable[Step]) -> None:
        for depth, parent, child in steps:
            self._layers[depth].append((parent, child))
        for depth in list(self._layers)[:-LAYERS]:
            del self._layers[depth]

    def best(self, shards: int) -> int:
        """The window that wastes least."""
        tried = [WHOLE_KEY, *self._windows(shards)]
        return min(tried, key=lambda window: self.waste(window, shards))

    def waste(self, window: int, shards: int) -> float:
        """The share of the time that goes to sending states, and to waiting for a full shard."""
        steps = sent = pairs = together = 0
        homes = _Homes(shards)
        for layer in map(thinned, self._layers.values() if window else ()):
            ours = [homes[parent & window] for parent, _ in layer]
            sent += sum(
                homes[child & window] != home for (_, child), home in zip(layer, ours, strict=True)
            )
            together += sum(size * (size - 1) for size in Counter(ours).values())
            steps, pairs = steps + len(layer), pairs + len(layer) * (len(layer) - 1)
        if not pairs:
            return SENDING * (1 - 1 / shards)
        variance = max(shards * together / pairs - 1, 0)  # of a shard's size, over the mean
        return SENDING * sent / steps + math.sqrt(variance * math.log2(shards))

    def _windows(self, shards: int) -> list[int]:
        """Of the narrowest that tell enough states apart, those that steps change least."""
        changes, differences = [], []
        for layer in map(thinned, self._layers.values()):
            changes += [parent ^ child for parent, child in layer]
            halves = zip(layer, layer[(len(layer) + 1) // 2 :], strict=False)
            differences += [one ^ other for (one, _), (other, _) in halves]
        most_alike, windows, low, high = len(differences) // (VARIETY * (shards - 1)), [], 0, 1
        while most_alike and high <= 64:
            window = word((1 << high) - (1 << low))
            if _unseen(differences, window) > most_alike:
                high += 1
            else:
                windows.append(window)
                low += 1
        steady = Counter({window: _unseen(changes, window) for window in windows})
        return [window for window, kept in steady.most_common(TRIED) if 3 * kept > len(changes)]


class _Homes(dict[int, int]):
    """The shard for each value of a window."""

    def __init__(self, shards: int) -> None:
        self.shards = shards

    def __missing__(self, bits: int) -> int:
        home = self[bits] = int(shard_of(window_digest(bits), self.shards))
        return home


def _unseen(differences: list[int], window: int) -> int:
    return [bits & window for bits in differences].count(0)
