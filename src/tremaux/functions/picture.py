"""A tree of calls, drawn with the first at the top."""

import svg

from tremaux import drawing
from tremaux.functions.tracing import CallTree, Node

_LETTER, _GAP, _ROW, _BOX = 7.5, 12, 70, 40
_LONGEST = 40


def draw(tree: CallTree) -> str:
    lines: list[svg.Element] = []
    boxes: list[svg.Element] = []
    depths = [0]

    def place(node: Node, left: float, depth: int) -> tuple[float, float]:
        """Returns the middle of its box, and where the room that it takes ends."""
        texts, top = _texts(node), _GAP + _ROW * depth
        width = _LETTER * max(map(len, texts)) + _GAP
        below, end = [], left + max(width + _GAP - sum(map(_span, _children(node))), 0) / 2
        for child in _children(node):
            middle, end = place(child, end, depth + 1)
            below.append(middle)
        centre = (below[0] + below[-1]) / 2 if below else left
        x = min(max(centre, left + width / 2), left + _span(node) - _GAP - width / 2)
        lines.extend(
            svg.Line(x1=x, y1=top + _BOX, x2=to, y2=top + _ROW, stroke=drawing.DARK) for to in below
        )
        box = svg.Rect(x=x - width / 2, y=top, width=width, height=_BOX, rx=5, fill=drawing.LIGHT)
        call = drawing.label(x, top + 17, texts[0], 12)
        boxes.extend([box, call, drawing.label(x, top + 33, texts[1], 12, fill=drawing.ACCENT)])
        depths.append(depth)
        return x, left + _span(node)

    end: float = _GAP
    for root in _children(tree.top):
        end = place(root, end, 0)[1]
    return drawing.picture(end, 2 * _GAP + _BOX + _ROW * max(depths), [*lines, *boxes])


def _children(node: Node) -> list[Node]:
    return node.children + [Node(f"{node.left_out:,} more")] * bool(node.left_out)


def _texts(node: Node) -> list[str]:
    yielded = [event.value for event in node.endings if event.kind == "yield"]
    ending = ", ".join(yielded or [event.value for event in node.endings])
    return [t if len(t) <= _LONGEST else t[: _LONGEST - 1] + "…" for t in (node.call, ending)]


def _span(node: Node) -> float:
    own = _LETTER * max(map(len, _texts(node))) + 2 * _GAP
    return max(own, sum(map(_span, _children(node))))
