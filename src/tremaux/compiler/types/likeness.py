"""When code that was emitted for some sequences is right for others too."""

from collections.abc import Iterable
from typing import Any

from tremaux.compiler.types.inference import MaybeType, SeqType, Slot, TupleType, Type, cells_in


class Layouts:
    """All that is known of some types at one moment.

    Their `key` tells which of their cells are the same, but not which cells those are.
    """

    def __init__(self, types: Iterable[Type]) -> None:
        self.cells: list[Slot] = []
        self._types = tuple(map(self._described, types))
        self._held: list[tuple[Type | None, Any, frozenset[Any]]] = []
        for cell in self.cells:  # which grows meanwhile
            self._held.append((cell.type, self._described(cell.type), frozenset(cell.facts)))
        self.key = self._types, tuple(held[1:] for held in self._held)

    def may_become(self, later: "Layouts") -> bool:
        """Whether the cells have only gained facts, and items that hold no sequence."""
        return (self._types, self.cells) == (later._types, later.cells) and all(
            old[1] == new[1] or not cells_in(new[0])
            for old, new in zip(self._held, later._held, strict=True)
        )

    def become(self, later: "Layouts") -> None:
        """Learn what other cells did, which had the `key` of these."""
        for cell, (type_, _, facts) in zip(self.cells, later._held, strict=True):
            if type_ and not cells_in(type_) and type_ != cell.type:
                cell.accept(type_)
            for fact in facts - cell.facts:
                cell.mark(fact)

    def _described(self, type_: Type | None) -> Any:
        match type_:
            case SeqType(kind, cell):
                if cell.root not in self.cells:
                    self.cells.append(cell.root)
                return kind, self.cells.index(cell.root)
            case TupleType(items, cls):
                return cls, tuple(map(self._described, items))
            case MaybeType(inner):
                return (self._described(inner),)
        return type_
