"""A number that is known only roughly."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3g} ({self.low:.3g} to {self.high:.3g})"

    def scaled(self, factor: float, doubt: float) -> "Interval":
        ends = self.value, self.low / doubt, self.high * doubt
        return Interval(*(end * factor for end in ends))
