"""What a reader has found in a file so far, and the words that all readers know."""

import re
from dataclasses import dataclass, field

from tremaux.growth.reporting.units import SECONDS
from tremaux.growth.timings import Timings

SIZES = ("n", "size", "sizes", "input size", "length", "elements", "items", "count", "bodies")
_SPELLINGS = {
    "ns": "nsec nanosecond nano",
    "µs": "us usec \N{GREEK SMALL LETTER MU}s \N{GREEK SMALL LETTER MU}sec microsecond micro",
    "ms": "msec millisecond milli",
    "s": "sec second",
    "min": "minute",
    "h": "hr hour",
}
UNITS = {unit.casefold(): seconds for unit, seconds in SECONDS.items()} | {
    word + plural: SECONDS[unit]
    for unit, words in _SPELLINGS.items()
    for word in words.split()
    for plural in ("", "s")
}
"""The seconds in each unit of time, by its `casefold`."""
RATE = re.compile(r"(/|(?<![a-z])per[\W_]*)\s*[mµun]?s(ec(ond)?)?(?![a-z])|throughput", re.I)
"""A header such as ops/s. Its numbers fall as times rise."""


@dataclass
class Found:
    source: str
    """What messages call the file."""
    series: dict[str, list[tuple[float, float]]] = field(default_factory=dict)
    """Sizes and seconds, by the name of their series."""
    notes: list[str] = field(default_factory=list)
    incomplete: set[str] = field(default_factory=set)
    """The series in which a run failed."""
    doubt: str | None = None
    """See `Timings.doubt`."""

    def add(self, name: str, size: float, seconds: float) -> None:
        self.series.setdefault(name, []).append((size, seconds))

    def note(self, text: str) -> None:
        self.notes.append(f"{self.source}: {text}.")

    def timings(self) -> dict[str, Timings]:
        return {
            name: Timings(
                sizes=tuple(size for size, _ in pairs),
                seconds=tuple(seconds for _, seconds in pairs),
                notes=tuple(self.notes),
                is_short=name in self.incomplete,
                doubt=self.doubt,
            )
            for name, pairs in self.series.items()
        }


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", header).casefold())


def unit_in(cell: str) -> float | None:
    """The seconds in the unit that is all that `cell` says.

    >>> unit_in("ms"), unit_in("[Seconds]"), unit_in("ns/op"), unit_in("ops/s")
    (0.001, 1.0, 1e-09, None)
    """
    return UNITS.get(re.sub(r"^in |/(op|iter|call|loop|run)$", "", cell.casefold().strip("()[]. ")))


def without_size(text: str, size: object) -> str:
    """`text`, with `{n}` where it last has the size."""
    before, found, after = text.rpartition(str(size)) if str(size) else ("", "", text)
    is_whole = found and not before[-1:].isdigit() and not after[:1].isdigit()
    return f"{before}{{n}}{after}" if is_whole else text
