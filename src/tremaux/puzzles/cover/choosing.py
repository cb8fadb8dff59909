"""Which representation searches a table fastest."""

from collections import Counter
from itertools import chain

from tremaux.errors import InputError
from tremaux.puzzles.cover.dense import WORD, Dense
from tremaux.puzzles.cover.problem import CoverProblem
from tremaux.puzzles.cover.small import WIDTHS, Small, size
from tremaux.puzzles.cover.sparse import Sparse
from tremaux.puzzles.cover.table import Table

MOST_WORDS = 4_000_000
"""The size of `Dense`'s tables, beyond which they take too long to build."""
DENSE_ADVANTAGE = 60
"""`Dense` handles about this many words in the time that `Sparse` takes for one option."""


def representation(table: Table, merge: bool) -> type[CoverProblem]:
    # The widest `Small` is no faster than `Dense`, but its states take less memory.
    if not table.has_multiplicities and size(table) <= WIDTHS[-1 if merge else -2]:
        return Small
    words = len(table.rows) // WORD + 1
    if len(table.item_of) * words > MOST_WORDS:
        if merge:
            raise InputError(
                f"{len(table.rows):,} options over {len(table.items):,} items are too many to merge"
            )
        return Sparse
    is_dense = table.primary_count * words <= DENSE_ADVANTAGE * _neighbours(table)
    return Dense if merge or is_dense else Sparse


def _neighbours(table: Table) -> float:
    """How many options share an item with an average option, counted once for each item."""
    sizes = Counter(map(table.item_of.__getitem__, chain.from_iterable(table.rows)))
    return sum(size * size for size in sizes.values()) / (len(table.rows) or 1)
