"""Parts of a NumPy array that are not neighbours in memory."""

# mypy: allow-any-generics, no-warn-return-any
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Column:
    """`array[rows, at]` for a slice and an integer."""

    array: Any
    rows: range
    at: int

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, i: int) -> Any:
        if isinstance(i, bool):  # NumPy takes it for a mask
            raise NotImplementedError
        return self.array[self.rows[i]][self.at]

    def __iter__(self) -> Iterator:
        for row in self.rows:
            yield self.array[row][self.at]


@dataclass(frozen=True, eq=False)
class Window:
    """`array[rows, columns]` for two slices."""

    array: Any
    rows: range
    columns: range

    def lines(self) -> Iterator:
        for row in self.rows:
            yield (self.array[row][column] for column in self.columns)

    def __contains__(self, wanted: Any) -> bool:
        return any(self.array[r][c] == wanted for r in self.rows for c in self.columns)
