"""A run, seen from above."""

import svg

from tremaux import drawing
from tremaux.planets.bodies import Vector
from tremaux.planets.simulation import Run

SIDE, MARGIN, MOST_DRAWN = 640, 40, 20_000
COLOURS = (drawing.ACCENT, "#1d4ed8", "#047857", "#7e22ce", "#a16207", "#0e7490", "#be185d")


def picture(run: Run) -> str:
    """SVG: where the bodies end in the x-y plane, and the paths of the first few."""
    bodies = run.bodies[:MOST_DRAWN]
    points = [body.position for body in bodies] + [at for track in run.tracks for at in track]
    (left, right), (bottom, top) = (_extent([at[axis] for at in points]) for axis in (0, 1))
    width = max(right - left, top - bottom) or 1.0

    def place(at: Vector) -> tuple[float, float]:
        x, y = at[0] - (left + right) / 2, (bottom + top) / 2 - at[1]
        across, down = (round(SIDE / 2 + v / width * (SIDE - 2 * MARGIN), 2) for v in (x, y))
        return across, down

    elements: list[svg.Element] = []
    for i, track in enumerate(run.tracks):
        path = [svg.Point(*place(at)) for at in track]
        elements.append(svg.Polyline(points=path, fill="none", stroke=COLOURS[i % len(COLOURS)]))
    heaviest = max(body.mass for body in bodies) or 1.0
    for i, body in reversed(list(enumerate(bodies))):
        (x, y), is_tracked = place(body.position), i < len(run.tracks)
        radius = round((3 if is_tracked else 1.2) + 5 * (body.mass / heaviest) ** (1 / 3), 2)
        colour = COLOURS[i % len(COLOURS)] if is_tracked else drawing.INK
        elements.append(svg.Circle(cx=x, cy=y, r=radius, fill=colour))
        if is_tracked and body.name:
            elements.append(drawing.label(x, y - radius - 5, body.name[:30], 12))
    caption = (
        f"{len(run.bodies):,} bodies after {run.steps:,} steps, {width:.3g} across; "
        f"energy drift {run.drift:.2g}"
    )
    return drawing.picture(SIDE, SIDE + 16, [*elements, drawing.label(SIDE / 2, SIDE, caption)])


def _extent(values: list[float]) -> tuple[float, float]:
    """Without the few bodies that were flung far away."""
    ordered = sorted(values)
    least, most = ordered[len(ordered) // 200], ordered[-1 - len(ordered) // 200]
    near = [v for v in ordered if 2 * least - most <= v <= 2 * most - least]
    return near[0], near[-1]
