"""Each call and return of the user's functions, as the interpreter makes them."""

import dis
import inspect
import reprlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, Literal

from tremaux.functions import racing
from tremaux.support.origins import is_users

_SHORT = reprlib.Repr()
_SHORT.maxlist = _SHORT.maxtuple = _SHORT.maxset = _SHORT.maxdict = 10
short = _SHORT.repr


@dataclass(frozen=True)
class Event:
    kind: Literal["call", "return", "raise", "yield", "resume"]
    depth: int
    call: str
    """Such as `fib(3)`, with the arguments as they were at the start."""
    value: str = ""

    def __str__(self) -> str:
        ending = {"call": "", "resume": " goes on"}.get(self.kind, f" {self.kind}s {self.value}")
        return "  " * self.depth + self.call + ending


@contextmanager
def traced(tell: Callable[[Event], object]) -> Iterator[None]:
    """Inside, `tell` is told what this thread does. Nothing is compiled meanwhile."""
    depth = 0

    def begin(frame: FrameType, kind: str, value: Any) -> Any:
        nonlocal depth
        code = frame.f_code
        is_made_up = code.co_name.startswith("<") or code.co_filename == "<string>"
        if is_made_up or not is_users(code.co_filename):
            return None
        resumed: Any = frame.f_trace
        call, error = resumed.call if resumed else _spelt(frame), None
        tell(Event("resume" if resumed else "call", depth, call))
        depth += 1

        def follow(frame: FrameType, kind: str, value: Any) -> Any:
            nonlocal depth, error
            if kind == "exception":
                error = value[0]
            elif kind == "return":
                depth -= 1
                tell(_ending(frame, value, error, depth, call))
            return follow

        frame.f_trace_lines, follow.call = False, call  # type: ignore[attr-defined]
        return follow

    before = sys.gettrace()
    racing.interpreting.add(threading.get_ident())
    sys.settrace(begin)
    try:
        yield
    finally:
        sys.settrace(before)
        racing.interpreting.discard(threading.get_ident())


def _spelt(frame: FrameType) -> str:
    names, rest, _, values = inspect.getargvalues(frame)
    given = [values[name] for name in names if name != "self"] + list(values[rest] if rest else ())
    return spelt(frame.f_code.co_name, given)


def spelt(name: str, arguments: list[Any]) -> str:
    return f"{name}({', '.join(map(short, arguments))})"


def _ending(frame: FrameType, value: Any, error: Any, depth: int, call: str) -> Event:
    """Python reports all three endings as a return. The last instruction tells them apart."""
    last = dis.opname[frame.f_code.co_code[frame.f_lasti]]
    if last.startswith("RETURN"):
        return Event("return", depth, call, short(value))
    if error is None or value is not None or error is StopIteration:
        return Event("yield", depth, call, short(value))
    return Event("raise", depth, call, error.__name__)


@dataclass
class Node:
    call: str
    endings: list[Event] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    left_out: int = 0
    """How many calls below it found no room in the tree."""


class CallTree:
    """Give `add` to `traced`. It keeps the first `most` calls, and counts the others."""

    def __init__(self, most: int = 200) -> None:
        self.top, self._room = Node(""), most
        self._open = [self.top]

    def add(self, event: Event) -> None:
        del self._open[event.depth + 2 :]
        if event.kind not in ("call", "resume"):
            if len(self._open) == event.depth + 2:
                self._open.pop().endings.append(event)
        elif len(self._open) <= event.depth or (event.kind == "call" and not self._room):
            self._open[-1].left_out += event.kind == "call"
        elif event.kind == "call":
            self._room -= 1
            self._open[-1].children.append(node := Node(event.call))
            self._open.append(node)
        else:
            known = (x for x in reversed(self._open[-1].children) if x.call == event.call)
            self._open += filter(None, [next(known, None)])
