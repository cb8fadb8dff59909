"""The search view. Its position is the problem, the node `at`, and the nodes that are `open`.

Read `cursor` first: it moves about the tree, and every other file here looks through it.
"""

import sys

from tremaux.web.query import Answer, Query
from tremaux.web.views.search import exhibits
from tremaux.web.views.search.cursor import Cursor, trail_of, written
from tremaux.web.views.search.outline import Outline
from tremaux.web.views.search.progress import progress
from tremaux.web.views.search.state import shown

WALK_SECONDS = 0.2
"""A longer walk is shown so far, and goes on in the next request."""
HASTY_SECONDS, PATIENT_SECONDS = 0.006, 0.15
MOST_OPEN = 200


def answer(query: Query) -> Answer:
    exhibit, position, notice = exhibits.chosen(query)
    action = query.choice("do", ["", "solution", "sizes"])
    opened = query.words("open", MOST_OPEN, "-")
    cursor = Cursor(exhibit.hooks, exhibit.faults)
    cursor.go(trail_of(query.text("at")))
    seeks = action == "solution"
    steps = sys.maxsize if seeks else query.integer("by", 0, -(10**9), 10**9)
    stops = seeks or exhibit.has_one_answer
    in_time = exhibit.odometer.walk(cursor, steps, WALK_SECONDS, to_solution=stops)
    if cursor.new_fault:
        cursor.go(cursor.new_fault)
    is_seeking = seeks and not in_time
    state, is_last = shown(exhibit, cursor), not cursor.can_advance()
    is_patient = action == "sizes"
    seconds = PATIENT_SECONDS if is_patient else HASTY_SECONDS
    outline = Outline(exhibit, cursor, set(map(trail_of, opened)), seconds, is_patient)
    tree = outline.tree()
    counters, is_counting = progress(outline)
    kind = outline.kind(outline.at)
    is_complete = outline.is_complete and not is_counting
    return {
        "position": {**position, "at": written(outline.at), "open": "-".join(opened)},
        "own": None if query.own is None else type(query.own).__name__,
        "notice": notice,
        "fault": exhibit.faults.of_undo.get(outline.at),
        **state,
        "kind": kind,
        "halts": kind == "raised" or (kind == "solution" and exhibit.has_one_answer),
        "candidates": f"{outline.fact(outline.at).width:,}",
        "depth": len(outline.at),
        "path": [outline.fact(trail).label for trail in outline.path[1:]],
        "isLast": is_last,
        "tree": tree,
        "progress": counters,
        "next": "solution" if is_seeking else None if is_complete else "sizes",
    }
