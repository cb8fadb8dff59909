"""The counters: how far the search has come, and how large the whole tree is."""

from tremaux.web.query import Answer
from tremaux.web.views.search.odometer import FARTHEST
from tremaux.web.views.search.outline import Outline
from tremaux.web.views.search.sizes import Doubt, Size, brief, total


def progress(outline: Outline) -> tuple[Answer, bool]:
    """What is known so far, and whether a later request would count more."""
    done, is_counting = _done(outline)
    told: Answer = {}
    if done:
        told |= {"seen": _text(done.nodes, done), "found": _text(done.solutions, done)}
    if whole := _whole(outline, done):
        told["nodes"] = _text(whole.nodes, whole)
        if whole.solutions or whole.doubt is Doubt.NONE:
            told["solutions"] = _text(whole.solutions, whole)
        told["share"] = done.nodes / whole.nodes if done else 0
    return told, is_counting


def _done(outline: Outline) -> tuple[Size | None, bool]:
    odometer, cursor = outline.exhibit.odometer, outline.cursor
    if count := odometer.notes.get(outline.at):
        return count, False
    guess = outline.behind()
    if guess and guess.doubt is Doubt.NONE:
        cursor.go(outline.at)
        odometer.note(cursor, guess)
        return guess, False
    if guess and guess.nodes > FARTHEST:
        return guess, False
    is_counting = not outline.is_patient or odometer.catch_up(cursor, outline.at, outline.seconds)
    return odometer.notes.get(outline.at, guess), is_counting


def _whole(outline: Outline, done: Size | None) -> Size | None:
    whole = outline.exhibit.odometer.whole
    if not whole and done and (ahead := outline.ahead()):
        whole = total([done, ahead])
    if not whole and (guess := outline.size(())):
        least = done or guess
        nodes, solutions = max(guess.nodes, least.nodes), max(guess.solutions, least.solutions)
        whole = Size(nodes, solutions, guess.doubt)
    if whole and outline.exhibit.faults.hide_nodes:
        return whole._replace(doubt=Doubt.CUT_SHORT)
    return whole


def _text(number: int, size: Size) -> str:
    return f"{number:,}" if size.doubt is Doubt.NONE else brief(number, size.doubt)
