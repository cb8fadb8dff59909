"""What the page shows of the current node: its state, its cost, and what went wrong there."""

import reprlib
from contextlib import suppress

from tremaux.drawing import as_picture
from tremaux.support.inspection import is_svg
from tremaux.web.faults import FAULTS, described
from tremaux.web.query import Answer
from tremaux.web.views.search.cursor import Cursor
from tremaux.web.views.search.exhibits import Exhibit

LONGEST_TEXT = 20_000


def shown(exhibit: Exhibit, cursor: Cursor) -> Answer:
    """A `picture`, which the page shows as an image so that no script runs in it, or a `text`."""
    told: Answer = {}
    faults, here = [cursor.fault] if cursor.fault else [], cursor.trail()
    if cursor.state is None and here:
        faults.append("The state shown is the one before this step.")
        cursor.up()
    if cursor.kind == "solution" and "cost" in cursor.hooks.defined:
        try:
            cost = cursor.hooks.measure("cost", cursor.state)
            told["cost"] = f"{cost:g}" if isinstance(cost, float) else reprlib.repr(cost)
        except FAULTS as error:
            faults.append(described(error))
    try:
        drawn = "" if cursor.state is None else exhibit.draw(cursor)
    except FAULTS as error:  # a `draw` is often written for whole solutions only
        faults.append(described(error))
        drawn = object.__repr__(cursor.state)
        with suppress(*FAULTS):
            drawn = repr(cursor.state)
    cursor.go(here)
    if faults:
        told["fault"] = "\n".join(map(_shortened, faults))
    return told | ({"picture": as_picture(drawn)} if is_svg(drawn) else {"text": _shortened(drawn)})


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
