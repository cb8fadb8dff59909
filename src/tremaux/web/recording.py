"""One call of a user's function, made once and kept, so that a page can play it either way."""

import inspect
import io
import sys
import threading
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tremaux.errors import InputError
from tremaux.functions import tracing
from tremaux.problem import Problem
from tremaux.web import caches, threads
from tremaux.web.faults import described

MOST_STEPS = 100_000
DEEPEST = 2000
SECONDS = 5.0
MOST_PRINTED = 2**20
_RECURSION_LIMIT = 10 * DEEPEST  # Python counts a call several times if it passes through a cache
_STACK_BYTES = 2**26


@dataclass(eq=False)
class Call:
    text: str
    parent: "Call | None"
    index: int
    """Among the children of its parent."""
    steps: list[int] = field(default_factory=list)
    """Where its own steps are in the recording. A generator has many."""
    children: list["Call"] = field(default_factory=list)
    size: int = 1
    """With all the calls below it."""


class Stack(NamedTuple):
    """Linked, so that the steps share it. A generator may go on above any call."""

    call: Call
    below: "Stack | None"
    depth: int


class Step(NamedTuple):
    kind: str
    """That of a `tracing.Event`, or "cached", or "close" for a generator that is given up."""
    value: str
    stack: Stack
    """The call that takes this step is on top, even if the step ends it."""
    calls: int
    hits: int
    printed: int
    """These three count all up to here."""


class Recording:
    """What `function` did in its first `MOST_STEPS` steps, and how it ended."""

    def __init__(self, function: Any, arguments: inspect.BoundArguments) -> None:
        self.steps: list[Step] = []
        self.printed = _Printed()
        self.limit = ""
        """Why the steps end before the call does, if they do."""
        self.ending, self.has_failed = "", False
        self.result: Any = None
        self._calls: dict[int, Call] = {}
        self._stack: Stack | None = None
        self._hits, self._is_listening = 0, True
        self._thread = threading.Thread(target=self._run, args=(function, arguments), daemon=True)
        self._record()
        for call in reversed(self._calls.values()):
            if call.parent:
                call.parent.size += call.size

    def _record(self) -> None:
        stdout = io.TextIOWrapper(self.printed, "utf-8", "backslashreplace", write_through=True)
        usual_limit, usual_stack = sys.getrecursionlimit(), threading.stack_size(_STACK_BYTES)
        sys.setrecursionlimit(max(usual_limit, _RECURSION_LIMIT))
        caches.listeners.append(self._on_hit)
        try:
            with caches.watched(), redirect_stdout(stdout):
                self._thread.start()
                self._thread.join(SECONDS)
                if self._thread.is_alive():
                    self._give_up(f"Stopped: it had not finished after {SECONDS:g} s.")
                    threads.stop(self._thread)
        finally:
            caches.listeners.remove(self._on_hit)
            threading.stack_size(usual_stack)
            if not self._thread.is_alive():  # Python may abort if a thread is far past the limit
                sys.setrecursionlimit(usual_limit)

    def _give_up(self, ending: str) -> None:
        self._is_listening, self.has_failed = False, True
        self.ending = self.ending or ending

    def _run(self, function: Any, arguments: inspect.BoundArguments) -> None:
        with suppress(threads.Stop):
            try:
                ending = self._called(function, arguments)
            except threads.Stop:
                raise
            except BaseException as error:
                ending, self.has_failed = described(error), True
            self.ending = self.ending or ending

    def _called(self, function: Any, arguments: inspect.BoundArguments) -> str:
        with tracing.traced(self._on_event):
            self.result = result = function(*arguments.args, **arguments.kwargs)
            if inspect.isgenerator(result):
                count = 0
                for count, _ in enumerate(result, 1):
                    if self.limit:  # it may have no end
                        return f"It had yielded {count:,} by then, and was not asked for more."
                return f"It yields {count:,} value{'s' * (count != 1)}."
        return f"The result is {tracing.short(result)}"

    def _takes_a_step(self) -> bool:
        if self._is_listening and len(self.steps) == MOST_STEPS:
            self._is_listening = False
            self.limit = f"Only the first {MOST_STEPS:,} steps are recorded."
            sys.settrace(None)  # it runs on at full speed, for its result
        return self._is_listening

    def _on_event(self, event: tracing.Event) -> None:
        if not self._takes_a_step():
            return
        if event.depth == DEEPEST:
            self.limit = f"The page follows a recursion {DEEPEST:,} calls deep, and no further."
            self._give_up("Stopped. Does every call come nearer to a base case?")
            raise threads.Stop
        if event.kind in ("call", "resume"):
            self._enter(event.call)
        is_closed = (event.kind, event.value) == ("raise", "GeneratorExit")
        self._add("close" if is_closed else event.kind, event.value)

    def _on_hit(self, function: Any, args: Any, keywords: dict[str, Any], result: Any) -> None:
        if threading.current_thread() is not self._thread or not self._takes_a_step():
            return
        self._is_listening = False  # a `__repr__` of the user's is no part of the recursion
        given = inspect.signature(function).bind(*args, **keywords)
        given.apply_defaults()
        has_self = "self" in given.arguments
        text = tracing.spelt(function.__name__, [*given.args[has_self:], *given.kwargs.values()])
        value = tracing.short(result)
        self._is_listening = not self.ending
        self._hits += 1
        self._enter(text)
        self._add("cached", value)

    def _enter(self, text: str) -> None:
        """All the events of one call share one string, which tells equal generators apart."""
        below = self._stack
        if id(text) not in self._calls:
            # A generator that the first call has returned starts with nothing below it.
            parent = below.call if below else self.root if self.steps else None
            self._calls[id(text)] = call = Call(text, parent, len(parent.children) if parent else 0)
            if parent:
                parent.children.append(call)
        self._stack = Stack(self._calls[id(text)], below, below.depth + 1 if below else 1)

    def _add(self, kind: str, value: str) -> None:
        stack = self._stack
        assert stack
        stack.call.steps.append(len(self.steps))
        counts = len(self._calls), self._hits, len(self.printed.data)
        self.steps.append(Step(kind, value, stack, *counts))
        if kind not in ("call", "resume"):
            self._stack = stack.below

    @property
    def root(self) -> Call:
        return self.steps[0].stack.call


class _Printed(io.BytesIO):
    """It keeps the first bytes, and is still readable once it is closed."""

    def __init__(self) -> None:
        self.data = bytearray()

    def write(self, data: Any) -> int:
        self.data += data[: MOST_PRINTED - len(self.data)]
        return len(data)


def record(function: Any, arguments: inspect.BoundArguments) -> Recording | Problem:
    """The result in place of a recording, if that is a problem after all.

    Load `function` inside `caches.watched()`, or the calls that its cache answers will not show.
    """
    if not inspect.iscoroutinefunction(function):
        recording = Recording(function, arguments)
        if isinstance(recording.result, Problem):
            return recording.result
        if recording.steps and function.__name__ != "<lambda>":
            return recording
    raise InputError("the page shows only the calls of a plain `def` in a file of your own")
