"""The routes, and the limits on a request."""

import asyncio
import importlib
import json
import mimetypes
import traceback
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from tremaux.errors import InputError, TremauxError
from tremaux.web.faults import FAULTS, described
from tremaux.web.guard import guarded
from tremaux.web.query import Answer, FieldError, Own, Query
from tremaux.web.threads import in_thread

VIEWS = ("search", "calls", "hanoi", "go", "fleet")
LARGEST_REQUEST = 2**21
SECONDS = 10.0
MOST_AT_ONCE = 64


class _TooLarge(InputError):
    def __str__(self) -> str:
        return f"a request may have at most {LARGEST_REQUEST // 2**20} MiB"


def application(own: Own = None, seconds: float = SECONDS) -> ASGIApp:
    """The page at `/`, and each view at `POST /api/VIEW`."""
    places = asyncio.Semaphore(MOST_AT_ONCE)

    def route(view: str) -> Route:
        async def endpoint(request: Request) -> Response:
            if places.locked():
                return _json({"error": "the server is busy; try again"}, 503)
            try:
                async with places, asyncio.timeout(seconds):
                    body = await _body(request)
                    return await in_thread(lambda: _respond(view, body, own))
            except _TooLarge as error:
                return _json({"error": str(error)}, 413)
            except (TimeoutError, ClientDisconnect):
                return _json({"error": f"that was stopped at the time limit of {seconds:g} s"}, 504)

        return Route(f"/api/{view}", endpoint, methods=["POST"])

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which no module is
    page = Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return guarded(Starlette(routes=[*map(route, VIEWS), page]))


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_REQUEST:
            raise _TooLarge
    return bytes(body)


def _respond(view: str, body: bytes, own: Own) -> Response:
    try:
        query = Query(body, own)
        # Loaded when first asked for, so that the page does not wait for the other subjects.
        answer = importlib.import_module(f"tremaux.web.views.{view}").answer(query)
        return _json(answer | {"hasCalls": query.recording is not None})
    except FieldError as error:
        return _json({"error": str(error), "field": error.field}, 400)
    except TremauxError as error:
        return _json({"error": str(error)}, 400)
    except FAULTS as error:
        traceback.print_exc()
        return _json({"error": described(error)}, 500)


def _json(answer: Answer, status: int = 200) -> Response:
    """In ASCII, since a user's text may hold half a surrogate pair, which UTF-8 cannot."""
    return Response(json.dumps(answer), status, media_type="application/json")
