"""Many paths of integers in two blocks of memory, as a kernel leaves them."""

import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import sub
from typing import Any

from tremaux.problem import Path


@dataclass(frozen=True)
class PackedPaths(Sequence[Path]):
    """Path `k` is `choices[ends[k] : ends[k + 1]]`. It becomes a tuple only if it is read."""

    choices: "array[int]"
    ends: "array[int]"

    def __len__(self) -> int:
        return len(self.ends) - 1

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return tuple(self.choices[self.ends[chosen] : self.ends[chosen + 1]])
        if chosen.step != 1 or not chosen:
            return [self[k] for k in chosen]
        return PackedPaths(self.choices, self.ends[chosen.start : chosen.stop + 1])

    def __iter__(self) -> Iterator[Path]:
        return chain.from_iterable(map(PackedPaths._unpacked, [self]))

    def _unpacked(self) -> Iterable[Path]:
        ends = self.ends.tolist()
        sizes, choices = (
            list(map(sub, ends[1:], ends)),
            memoryview(self.choices)[ends[0] : ends[-1]],
        )
        if len(set(sizes)) == 1 and sizes[0]:  # the usual case, in one pass
            return struct.iter_unpack(f"{sizes[0]}q", choices)
        return cut(choices.tolist(), sizes)


def cut(choices: Iterable[Any], sizes: list[int]) -> list[Path]:
    """The paths of those lengths that `choices` holds one after another."""
    left = iter(choices)
    if len(set(sizes)) == 1 and sizes[0]:
        return list(zip(*[left] * sizes[0], strict=True))
    return [tuple(islice(left, size)) for size in sizes]
