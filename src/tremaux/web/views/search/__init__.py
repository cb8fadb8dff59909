"""The search view. Its position is the problem, the node `at`, and the nodes that are `open`."""

import reprlib
import time

from tremaux.drawing import as_picture
from tremaux.support.inspection import is_svg
from tremaux.web.faults import described
from tremaux.web.query import Answer, Query
from tremaux.web.views.search import exhibits
from tremaux.web.views.search.cursor import Cursor, trail_of, written
from tremaux.web.views.search.outline import Outline

WALK_SECONDS = 0.2
"""A longer walk is shown so far, and goes on in the next request."""
HASTY_SECONDS, PATIENT_SECONDS = 0.006, 0.15
MOST_OPEN = 200
LONGEST_TEXT = 20_000


def answer(query: Query) -> Answer:
    exhibit, position = exhibits.chosen(query)
    action = query.choice("do", ["", "solution", "sizes"])
    opened = query.words("open", MOST_OPEN, "-")
    cursor = Cursor(exhibit.hooks)
    cursor.go(trail_of(query.text("at")))
    is_seeking = action == "solution" and not _seek(cursor)
    _walk(cursor, query.integer("by", 0, -(10**9), 10**9))
    state, is_last = _state(exhibit, cursor), not cursor.can_advance()
    is_patient = action == "sizes"
    seconds = PATIENT_SECONDS if is_patient else HASTY_SECONDS
    outline = Outline(exhibit, cursor, set(map(trail_of, opened)), seconds, is_patient)
    tree, progress = outline.tree(), outline.progress()
    return {
        "position": {**position, "at": written(outline.at), "open": "-".join(opened)},
        "own": None if query.own is None else type(query.own).__name__,
        **state,
        "kind": outline.fact(outline.at).kind,
        "candidates": f"{outline.fact(outline.at).width:,}",
        "depth": len(outline.at),
        "path": [outline.fact(trail).label for trail in outline.path[1:]],
        "isLast": is_last,
        "tree": tree,
        "progress": progress,
        "next": "solution" if is_seeking else None if outline.is_complete else "sizes",
    }


def _walk(cursor: Cursor, steps: int) -> None:
    deadline = time.monotonic() + WALK_SECONDS
    move = cursor.advance if steps > 0 else cursor.back
    for _ in range(abs(steps)):
        if not move() or cursor.fault or time.monotonic() > deadline:
            return


def _seek(cursor: Cursor) -> bool:
    """Whether it has reached the next solution, a hook that raises, or the end."""
    deadline = time.monotonic() + WALK_SECONDS
    while cursor.advance() and cursor.kind not in ("solution", "raised"):
        if time.monotonic() > deadline:
            return False
    return True


def _state(exhibit: exhibits.Exhibit, cursor: Cursor) -> Answer:
    """A `picture`, which the page shows as an image so that no script runs in it, or a `text`."""
    if cursor.fault:
        return {"fault": _shortened(described(cursor.fault))}
    shown = {}
    try:
        if cursor.kind == "solution" and "cost" in cursor.hooks.defined:
            cost = cursor.hooks.problem.cost(cursor.state)
            shown["cost"] = f"{cost:g}" if isinstance(cost, float) else reprlib.repr(cost)
        drawn = exhibit.draw(cursor)
    except Exception as error:  # a `draw` is often written for whole solutions only
        drawn, shown["fault"] = repr(cursor.state), _shortened(described(error))
    return shown | (
        {"picture": as_picture(drawn)} if is_svg(drawn) else {"text": _shortened(drawn)}
    )


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
