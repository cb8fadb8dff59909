"""The web page of `tremaux serve`. The manual is docs/web.md.

Read `app.py` first, and then `views/hanoi.py`, the shortest view.

The server remembers no page. A page keeps its *position* in its address and sends it, with what to
`do`, to one of the `views`; the answer is the next position and all that is needed to draw it.
"""

from tremaux.support.extras import need

need("starlette", "web")
need("uvicorn", "web")

from tremaux.web.server import address, listen, serve  # noqa: E402

__all__ = ["address", "listen", "serve"]
