"""The calls view: a recorded call after step `k`, with the nodes of its tree that are `open`."""

import bisect
import math

from tremaux.errors import InputError
from tremaux.web.query import Answer, Query
from tremaux.web.recording import Call, Recording, Step
from tremaux.web.views.search import MOST_OPEN
from tremaux.web.views.search.cursor import Trail, trail_of, written
from tremaux.web.views.search.outline import LEVELS, PAGE, RECENT

LONGEST_CALL, LONGEST_VALUE = 30, 16
"""In a node. The stack shows more."""
LAST_PRINTED = 10_000


def answer(query: Query) -> Answer:
    recording = query.recording
    if recording is None:
        raise InputError("no function is being served. Name one: tremaux serve FILE.py:FUNCTION")
    steps, opened = recording.steps, query.words("open", MOST_OPEN, "-")
    k = _place(recording, query)
    step, is_last = steps[k], k == len(steps) - 1
    outline = _Outline(recording, k, {_found(recording, trail) for trail in opened})
    output = recording.printed.data
    printed = output[: None if is_last else step.printed][-LAST_PRINTED:]
    return {
        "position": {"k": str(k), "open": "-".join(opened)},
        "root": recording.root.text,
        "kind": step.kind,
        "value": step.value,
        "stack": _stack(step),
        "depth": step.stack.depth,
        "printed": printed.decode(errors="replace") if output else None,
        "calls": [step.calls, steps[-1].calls],
        "hits": [step.hits, steps[-1].hits],
        "steps": len(steps),
        "limit": recording.limit,
        "ending": recording.ending if is_last else None,
        "hasFailed": recording.has_failed,
        "at": written(_trail(step.stack.call)),
        "tree": outline.tree(),
    }


def _place(recording: Recording, query: Query) -> int:
    """A link may be older than the user's last edit, so a step too far means the last."""
    steps = recording.steps
    last = len(steps) - 1
    k = min(query.integer("k", 0, 0, 2**64), last)
    action = query.choice("do", ["", "visit", "out"])
    if action == "visit":
        if not (call := _found(recording, query.text("node"))):
            raise InputError("the tree has no such node")
        return call.steps[0]
    if action == "out":
        stack = steps[k].stack
        running = stack if _is_entry(steps[k]) else stack.below or stack
        return next((later for later in running.call.steps if later > k), last)
    return min(max(k + query.integer("by", 0, -(10**9), 10**9), 0), last)


def _is_entry(step: Step) -> bool:
    return step.kind in ("call", "resume")


def _found(recording: Recording, trail: str) -> Call | None:
    call = recording.root
    for index in trail_of(trail):
        if index >= len(call.children):
            return None
        call = call.children[index]
    return call


def _path(call: Call) -> list[Call]:
    path = [call]
    while parent := path[-1].parent:
        path.append(parent)
    return path[::-1]


def _trail(call: Call) -> Trail:
    return tuple(ancestor.index for ancestor in _path(call)[1:])


def _stack(step: Step) -> list[str]:
    """The innermost call first."""
    frames = [step.stack]
    while (below := frames[-1].below) and len(frames) < LEVELS:
        frames.append(below)
    return [frame.call.text for frame in frames]


class _Outline:
    """The part of the tree that is worth drawing, in the form that a search's `Outline` gives."""

    def __init__(self, recording: Recording, k: int, opened: set[Call | None]) -> None:
        self.steps, self.k, self.is_small = recording.steps, k, recording.root.size <= RECENT
        self.path = _path(self.steps[k].stack.call)[-LEVELS - 1 :]
        self.next_on_path = dict(zip(self.path, self.path[1:], strict=False))
        self.unfolded = {*self.path, *opened, *self._recent()}

    def tree(self) -> Answer:
        top = _trail(self.path[0])
        depth = len(top) + 1 if top else 0  # the first call is at depth 1, as on the stack
        return {"top": written(top), "above": depth, "root": self._node(self.path[0], 0)}

    def _recent(self) -> list[Call]:
        """The calls of the last whole subtrees that have been left."""
        kept: list[Call] = []
        for parent in reversed(self.path):
            page = self._page(parent)
            for child in reversed(parent.children[page.start : page.stop]):
                if child.steps[0] < self.k and child not in self.path:
                    if len(kept) + child.size > RECENT:
                        return kept
                    subtree = [child]
                    for call in subtree:
                        subtree += call.children
                    kept += subtree
        return kept

    def _page(self, call: Call) -> range:
        child = self.next_on_path.get(call)
        first = child.index // PAGE * PAGE if child else 0
        return range(first, min(first + PAGE, len(call.children)))

    def _node(self, call: Call, level: int) -> Answer:
        taken = bisect.bisect_right(call.steps, self.k)
        step, width = self.steps[call.steps[max(taken - 1, 0)]], len(call.children)
        label = _cut(call.text, LONGEST_CALL)
        is_generator = len(call.steps) > 2
        if step.kind == "close" or (is_generator and (step.kind, step.value) == ("return", "None")):
            label += " done"
        elif taken and step.value:
            label += f" {'!' if step.kind == 'raise' else '→'} {_cut(step.value, LONGEST_VALUE)}"
        node: Answer = {
            "label": label,
            "kind": step.kind,
            "when": "path" if call in self.path else "behind" if taken else "ahead",
            "width": width,
        }
        if width and (self.is_small or call in self.unfolded) and level < 3 * LEVELS:
            page = self._page(call)
            node["first"] = str(page.start)
            node["before"] = page.start and f"{page.start:,}"
            node["after"] = page.stop < width and f"{width - page.stop:,}"
            node["children"] = [self._node(call.children[index], level + 1) for index in page]
        else:
            node["size"], node["bulk"] = f"{call.size:,}", math.log10(call.size)
        return node


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
