"""A socket on loopback, and the server behind it."""

import errno
import importlib
import socket
import sys
import threading

import uvicorn

from tremaux.errors import InputError
from tremaux.web.app import application
from tremaux.web.query import Own

LOOPBACK = "127.0.0.1"
TURN_SECONDS = 0.0005
"""Python's thread switch interval: how long a heavy request may keep a light one waiting."""


def listen(port: int) -> socket.socket:
    """A socket that already accepts connections. Port 0 is any free one."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "may not be used"
        raise InputError(
            f"port {port} {cause}. Choose another with --port, or any free one with --port 0"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listener


def address(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"


def serve(listener: socket.socket, own: Own = None) -> None:
    """Serve the page until Ctrl-C. It opens on the user's `own` problem or call, if any."""
    sys.setswitchinterval(TURN_SECONDS)
    # The first view loads while the browser fetches the page.
    first_view = ["tremaux.web.views.search"]
    threading.Thread(target=importlib.import_module, args=first_view, daemon=True).start()
    config = uvicorn.Config(
        application(own),
        ws="none",
        lifespan="off",
        log_level="critical",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=0,
    )
    uvicorn.Server(config).run([listener])
