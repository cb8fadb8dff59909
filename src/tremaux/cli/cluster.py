"""`--cluster ADDRESS`: a Dask client that lasts as long as the command."""

import logging
import threading
from concurrent.futures import Future
from typing import Any

import click

from tremaux.cli.status import note
from tremaux.running.cluster import connect


def client_of(address: str) -> Any:
    connected: Future[Any] = Future()

    def attempt() -> None:
        try:
            connected.set_result(connect(address))
        except Exception as error:
            connected.set_exception(error)

    # A client that Ctrl-C catches while it connects takes 20 s to die.
    threading.Thread(target=attempt, daemon=True).start()
    client, ctx = connected.result(), click.get_current_context()
    # A lost scheduler is our error to report. Dask would add pages of tracebacks.
    logger = logging.getLogger("distributed.client")
    logger.disabled = True
    ctx.call_on_close(lambda: setattr(logger, "disabled", False))
    ctx.call_on_close(client.close)
    if not client.nthreads():
        note(f"{address} has no workers yet: waiting for one")
    return client
