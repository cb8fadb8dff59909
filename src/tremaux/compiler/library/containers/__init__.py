"""Python's containers as compiled code holds them. Like `prelude`, this is itself compiled."""

from tremaux.compiler.library.containers import direct, ordering
from tremaux.compiler.library.containers.dicts import (
    WITH_DEFAULTS,
    Counter,
    DefaultDict,
    Defaulting,
    Dict,
    DictRecord,
    Keys,
    Mapping,
    StoredDefaultDict,
    Switch,
    new_counter,
    new_dict,
)
from tremaux.compiler.library.containers.hashing import Keyed, index_of, indexed
from tremaux.compiler.library.containers.lists import ByteArray, Deque, new_bytearray, new_deque
from tremaux.compiler.library.containers.sets import (
    FrozenSet,
    Set,
    StoredFrozenSet,
    StoredSet,
    lone_set,
    new_frozenset,
    new_set,
    small_set,
    unknown_set,
)
from tremaux.compiler.library.containers.views import Column, Window

__all__ = [
    "WITH_DEFAULTS",
    "ByteArray",
    "Column",
    "Counter",
    "DefaultDict",
    "Defaulting",
    "Deque",
    "Dict",
    "DictRecord",
    "FrozenSet",
    "Keyed",
    "Keys",
    "Mapping",
    "Set",
    "StoredDefaultDict",
    "StoredFrozenSet",
    "StoredSet",
    "Switch",
    "Window",
    "direct",
    "index_of",
    "indexed",
    "lone_set",
    "new_bytearray",
    "new_counter",
    "new_deque",
    "new_dict",
    "new_frozenset",
    "new_set",
    "ordering",
    "small_set",
    "unknown_set",
]
