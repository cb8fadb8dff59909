"""A position, or a whole solution that plays itself, as SVG."""

from collections import defaultdict
from collections.abc import Iterable

import svg

from tremaux import drawing
from tremaux.errors import InputError
from tremaux.puzzles.hanoi.plan import MAX_ANIMATED, Plan
from tremaux.puzzles.hanoi.rules import MAX_DRAWN, Towers

PITCH, MARGIN = 200, 16
SECONDS_A_MOVE = 0.8

Point = tuple[float, float]


class _Stage:
    def __init__(self, towers: Towers) -> None:
        self.towers, self.discs = towers, len(towers.position)
        if self.discs > MAX_DRAWN:
            raise InputError(f"a picture holds at most {MAX_DRAWN} discs, not {self.discs:,}")
        self.thickness = max(6, min(22, 260 // (self.discs + 1)))
        self.floor = MARGIN + (self.discs + 2.5) * self.thickness

    def spot(self, peg: int, level: int) -> Point:
        """The middle of a disc's upper edge. The lowest level is 1."""
        return MARGIN + (peg - 0.5) * PITCH, self.floor - level * self.thickness

    def document(self, motions: dict[int, list[svg.Element]]) -> str:
        width = PITCH * len(self.towers.stacks)
        parts: list[svg.Element] = [
            svg.Rect(x=MARGIN, y=self.floor, width=width, height=8, rx=3, fill=drawing.INK)
        ]
        for peg in self.towers.stacks:
            x, y = self.spot(peg, self.discs + 1)
            parts.append(svg.Rect(x=x - 3, y=y, width=6, height=self.floor - y, fill=drawing.DARK))
            parts.append(drawing.label(x, self.floor + 28, peg))
        for peg, stack in self.towers.stacks.items():
            for level, disc in enumerate(stack, 1):
                place: list[svg.Transform] = [svg.Translate(*self.spot(peg, level))]
                parts.append(svg.G(transform=place, elements=[self._disc(disc), *motions[disc]]))
        return drawing.picture(width + 2 * MARGIN, self.floor + 40, parts)

    def _disc(self, disc: int) -> svg.Rect:
        width = round(24 + (PITCH - 36) * disc / self.discs, 1)
        return svg.Rect(
            x=-width / 2,
            width=width,
            height=self.thickness,
            rx=self.thickness / 2.5,
            fill=f"hsl({20 + 220 * (disc - 1) // self.discs}, 65%, 52%)",
            stroke=drawing.PAPER,
        )


def picture(position: str | Iterable[int], pegs: int = 3) -> str:
    return still(Towers(position, pegs))


def still(towers: Towers) -> str:
    return _Stage(towers).document(defaultdict(list))


def animation(plan: Plan) -> str:
    """It plays in a browser, over and over. A viewer that cannot animate shows the start."""
    if plan.length > MAX_ANIMATED:
        raise InputError(
            f"an animation holds at most {MAX_ANIMATED:,} moves. For one position, add --after K"
        )
    stage, towers = _Stage(Towers(plan.start, plan.pegs)), Towers(plan.start, plan.pegs)
    tracks: dict[int, list[tuple[float, Point]]] = defaultdict(list)
    for beat, (disc, source, target) in enumerate(plan, 1):
        towers.move(source, target)
        route = (
            stage.spot(source, len(towers.stacks[source]) + 1),
            stage.spot(source, stage.discs + 2),
            stage.spot(target, stage.discs + 2),
            stage.spot(target, len(towers.stacks[target])),
        )
        tracks[disc] += [(beat + 0.3 * i, point) for i, point in enumerate(route)]
    motions = {disc: [_motion(track, plan.length + 3)] for disc, track in tracks.items()}
    return stage.document(defaultdict(list, motions))


def _motion(track: list[tuple[float, Point]], beats: int) -> svg.Element:
    track = [(0, track[0][1]), *track, (beats, track[-1][1])]
    return svg.AnimateTransform(
        attributeName="transform",
        type="translate",
        values=";".join(f"{x:g} {y:g}" for _, (x, y) in track),
        keyTimes=[round(beat / beats, 6) for beat, _ in track],
        extra={"dur": f"{beats * SECONDS_A_MOVE:g}s"},  # every browser reads plain seconds
        repeatCount="indefinite",
    )
