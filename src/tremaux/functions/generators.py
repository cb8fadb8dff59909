"""A generator under `jit`. Each of its steps is a call, which compiled code may overtake.

Compiled code then runs a little ahead of its caller. That cannot show if it changes nothing, as the
compiler proves, and if nothing that it reads is changed between steps, which is checked at each.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from operator import is_
from time import perf_counter
from types import CellType
from typing import Any

from tremaux.errors import Timeout
from tremaux.functions.history import History
from tremaux.functions.variables import UNSET, Variable, unwrapped
from tremaux.functions.world import Snapshot, World

MOST_WATCHED = 300  # items in the data that a compiled generator reads
_MANY = 1000  # items yielded, after which a quicker test of that data repays its making
Step = Callable[..., Any]
"""`step(function, argument, snapshot=None)` makes a call as `jit` does."""


class Items:
    """What a step returns when compiled code has taken over. It is done if `is_whole`."""

    is_whole = False

    def batches(self, goes_on: Callable[[], bool]) -> Iterator[list[Any]]:
        raise NotImplementedError


def interpreted(
    step: Step, generator: Any, method: str = "send", given: Any = None
) -> Generator[Any, Any, Any]:
    """`yield from generator`, starting with one of its methods."""
    while True:
        try:
            item = step(getattr(generator, method), given)
        except StopIteration as end:
            return end.value
        try:
            method, given = "send", (yield item)
        except BaseException as error:
            method, given = "throw", error


def resumed(
    step: Step, generator: Any, live: World, history: History, timeout: float
) -> Generator[Any, Any, Any]:
    snapshot = history.snapshot(live) if perf_counter() >= history.prepares_at else None
    if snapshot is None or not (watch := Watch(snapshot)).is_possible:
        return (yield from interpreted(step, generator))
    method, given, unchanged = "send", None, watch.is_unchanged
    while method == "send" and given is None and unchanged():
        began = perf_counter()
        try:
            item = step(next, generator, snapshot)
        except StopIteration as stop:
            return stop.value
        if isinstance(item, Items):
            generator = _Replayed(snapshot, watch)
            end, repaid_at = (now := perf_counter()) + timeout, 2 * now - began
            for batch in item.batches(lambda: perf_counter() < end):  # noqa: B023
                if snapshot.yielded < _MANY <= snapshot.yielded + len(batch) and unchanged():
                    unchanged = watch.quick_test()
                for each in batch:
                    snapshot.yielded += 1
                    if (given := (yield each)) is not None or not unchanged():
                        return (yield from interpreted(step, generator, "send", given))
                end = perf_counter() + timeout
            if perf_counter() > repaid_at:
                history.forgive()
            if item.is_whole:
                return None
            if perf_counter() >= end:
                raise Timeout.after(timeout)
            continue
        snapshot.yielded += 1
        if snapshot.yielded == _MANY and unchanged():
            unchanged = watch.quick_test()
        try:
            given = yield item
        except BaseException as error:
            method, given = "throw", error
    return (yield from interpreted(step, generator, method, given))


class _Replayed:
    """The interpreter's generator, which is brought to where compiled code stopped if need be."""

    def __init__(self, snapshot: Snapshot, watch: "Watch") -> None:
        self.snapshot, self.watch, self.generator = snapshot, watch, None

    def _caught_up(self) -> Any:
        if self.generator is None:
            live = self.snapshot.live
            with self.watch.as_before():
                self.generator = live.function(*live.args, **live.keywords)
                deque(islice(self.generator, self.snapshot.yielded), maxlen=0)
        return self.generator

    def __next__(self) -> Any:
        return next(self._caught_up())

    def send(self, value: Any) -> Any:
        return self._caught_up().send(value)

    def throw(self, error: BaseException) -> Any:
        return self._caught_up().throw(error)


class Watch:
    """The lists, dicts, objects and variables of a snapshot, and what they held then."""

    def __init__(self, snapshot: Snapshot) -> None:
        parts = [getattr(x, "__dict__", x) for x in snapshot.copied if not isinstance(x, tuple)]
        are_plain = all(type(part) in (list, dict) for part in parts)
        self.is_possible = are_plain and sum(map(len, parts)) <= MOST_WATCHED
        self.is_possible &= not any(
            isinstance(x, dict) and type(x) is not dict for x in snapshot.copied
        )
        self.is_possible &= not any(hasattr(x, "__slots__") for x in snapshot.copied)
        self.snapshot = snapshot
        self.parts = [(part, _content(part)) for part in parts] if self.is_possible else []
        owners = [x for x in snapshot.copied if hasattr(x, "__dict__")] if self.is_possible else []
        own = [Variable(x, name) for x in owners for name in ("__class__", "__dict__")]
        self.variables = [(v, v.get()) for v in (*snapshot.variables, *own)]

    def is_unchanged(self) -> bool:
        for variable, value in self.variables:
            if (now := variable.get()) is not value and unwrapped(now) is not unwrapped(value):
                return False
        for part, before in self.parts:
            content = part if type(part) is list else _content(part)
            if len(content) != len(before) or not all(map(is_, content, before)):
                return False
        return not self.snapshot.watched or self.snapshot.is_intact

    def quick_test(self) -> Callable[[], bool]:
        """`is_unchanged` with its loops written out, which is several times as fast.

        It is to be made while nothing has changed. Its text holds no word of the user's.
        """
        names: dict[str, Any] = {"fully": self.is_unchanged, "content": _content}

        def named(value: Any) -> str:
            names[name := f"x{len(names)}"] = value
            return name

        tests = ["True"]
        for variable, _ in self.variables:
            holder, name = named(variable.holder), named(variable.name)
            if type(variable.holder) is not dict:
                is_cell = type(variable.holder) is CellType
                read = f"{named(variable.get)}()" if is_cell else f"getattr({holder}, {name})"
                tests += [f"{read} is {named(variable.get())}"]
            elif variable.get() is UNSET:
                tests += [f"{name} not in {holder}"]
            else:
                tests += [f"{name} in {holder} and {holder}[{name}] is {named(variable.get())}"]
        for part, before in self.parts:
            held = named(part) if type(part) is list else f"content({named(part)})"
            tests += [f"len(held := {held}) == {len(before)}"]
            tests += [f"held[{i}] is {named(item)}" for i, item in enumerate(before)]
        for owner, name, value in self.snapshot.watched.values():
            tests += [f"vars({named(owner)}).get({named(name)}, {named(UNSET)}) is {named(value)}"]
        return eval(f"lambda: {' and '.join(tests)} or fully()", names)  # type: ignore[no-any-return]

    @contextmanager
    def as_before(self) -> Iterator[None]:
        """Put the old contents back for a while."""
        parts = [(part, _content(part)) for part, _ in self.parts]
        variables = [(variable, variable.get()) for variable, _ in self.variables]
        watched = self.snapshot.watched.values()
        attributes = [(o, name, vars(o).get(name, UNSET)) for o, name, _ in watched]
        try:
            _restore(self.parts, self.variables, watched)
            yield
        finally:
            _restore(parts, variables, attributes)


def _content(part: Any) -> list[Any]:
    return [*part, *part.values()] if type(part) is dict else list(part)


def _restore(
    parts: list[tuple[Any, list[Any]]], variables: list[tuple[Any, Any]], attributes: Iterable[Any]
) -> None:
    for part, content in parts:
        if type(part) is list:
            part[:] = content
        elif len(now := _content(part)) != len(content) or not all(map(is_, now, content)):
            part.clear()
            part.update(zip(content, content[len(content) // 2 :], strict=False))
    for variable, value in variables:
        if unwrapped(variable.get()) is not unwrapped(value):
            variable.set(value)
    for owner, name, value in attributes:
        if vars(owner).get(name, UNSET) is not value:
            Variable(owner, name).set(value)
