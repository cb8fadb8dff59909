"""Pictures: shapes for boards and text, and saving them as SVG or PNG."""

import re
from collections.abc import Iterable
from html import escape
from importlib.util import find_spec
from pathlib import Path

import svg

from tremaux.errors import InputError
from tremaux.support.extras import need
from tremaux.support.inspection import is_svg

INK, PAPER, ACCENT = "#1f2933", "#ffffff", "#c2410c"
LIGHT, DARK = "#f3ead8", "#b9a27f"
SANS = "DejaVu Sans, Helvetica, Arial, sans-serif"
MONO = "DejaVu Sans Mono, Menlo, Consolas, monospace"
SUFFIXES = (".svg", ".png")


def picture(width: float, height: float, elements: Iterable[svg.Element]) -> str:
    """An SVG document with `elements` on paper."""
    paper = svg.Rect(width=width, height=height, fill=PAPER)
    box = svg.ViewBoxSpec(0, 0, width, height)
    return str(svg.SVG(width=width, height=height, viewBox=box, elements=[paper, *elements]))


def label(
    x: float, y: float, text: object, size: float = 14, anchor: str = "middle", fill: str = INK
) -> svg.Text:
    """Text whose baseline is at `y`. Whatever it holds stays text."""
    return svg.Text(
        x=x,
        y=y,
        text=_as_text(str(text)),
        font_size=size,
        font_family=SANS,
        text_anchor=anchor,  # type: ignore[arg-type]
        fill=fill,
    )


def as_picture(drawn: str) -> str:
    """What a `draw` hook returned, as SVG."""
    if is_svg(drawn):  # inside HTML it needs no namespace, so people leave that out
        namespace = '<svg xmlns="http://www.w3.org/2000/svg"'
        return re.sub(r"<svg(?=[\s>])(?![^>]*\bxmlns\s*=)", namespace, drawn.strip(), count=1)
    lines = drawn.expandtabs().splitlines() or [""]
    rows = [
        svg.Text(x=12, y=28 + 20 * i, text=_as_text(line), font_family=MONO, font_size=16, fill=INK)
        for i, line in enumerate(line.replace(" ", "\N{NO-BREAK SPACE}") for line in lines)
    ]
    return picture(24 + 9.7 * max(map(len, lines)), 24 + 20 * len(lines), rows)


def _as_text(text: str) -> str:
    """svg.py writes text as it is, and XML has no way to spell most control characters."""
    return escape("".join(c if c.isprintable() or c == "\N{NO-BREAK SPACE}" else " " for c in text))


def check_target(path: Path) -> None:
    """Raise `InputError` now if `save` could not write to `path` after a long search."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in .svg or .png")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    if path.suffix.lower() == ".png":
        need("resvg_py", "png")
        _fonts()


def save(document: str, path: Path) -> None:
    """Write an SVG document to `path`, as SVG or PNG by its suffix."""
    check_target(path)
    path.write_bytes(document.encode() if path.suffix.lower() == ".svg" else _png(document))


def _png(document: str) -> bytes:
    try:
        png = need("resvg_py", "png").svg_to_bytes(
            svg_string=document,
            skip_system_fonts=document.isascii(),  # slow to list, but DejaVu has no Chinese
            font_dirs=[str(_fonts())],
            font_family="DejaVu Sans",
            sans_serif_family="DejaVu Sans",
            serif_family="DejaVu Serif",
            monospace_family="DejaVu Sans Mono",
        )
    except ValueError as error:
        raise InputError(f"the picture is not valid SVG: {error}") from None
    return bytes(png)


def _fonts() -> Path:
    """Without a font, resvg drops text silently. Matplotlib has some, but is slow to import."""
    spec = find_spec("matplotlib")
    package = spec.origin if spec else need("matplotlib", "png").__file__
    return Path(str(package)).parent / "mpl-data" / "fonts" / "ttf"
