"""The URLs in CSS."""

import re

import turbohtml

from tremaux.textfile import charset_of

_TOKEN = re.compile(
    r"""/\*.*?(?:\*/|\Z)              # a comment
    | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'?
    | url\((?!\s*["'])[^)]*+\)?       # a URL without quotes
    | [-\w]++\(? | \)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


def sheet_assets(body: bytes) -> list[str]:
    """What a style sheet imports and shows."""
    css = body.decode(charset_of(body, "utf-8", "cp1252"), "replace")
    return _urls(re.sub(r"@namespace[^;]*", "", css)) + image_set_assets(css)


def image_set_assets(css: str) -> list[str]:
    """The images that `image-set()` names by a plain string, which the HTML parser misses.

    >>> image_set_assets('a {background: image-set("a.avif" type("image/avif"), "b.png" 2x)}')
    ['a.avif', 'b.png']
    """
    if "image-set(" not in css.lower():
        return []
    strings: list[str] = []
    open_functions: list[str] = []
    for token in _TOKEN.findall(css):
        if token.startswith(('"', "'")):
            if open_functions and open_functions[-1].endswith("image-set("):
                strings.append(token)
        elif token.endswith("("):
            open_functions.append(token.lower())
        elif token == ")" and open_functions:
            open_functions.pop()
    return _urls(" ".join(f"url({string})" for string in strings))


def _urls(css: str) -> list[str]:
    sheet = turbohtml.Element("style", children=[turbohtml.Text(css)])
    return [link.url for link in sheet.links()]
