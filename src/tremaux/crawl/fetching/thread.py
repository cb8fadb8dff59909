"""The client on a thread of its own, so that requests go on whatever the caller is doing."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue

from tremaux.crawl.fetching.client import Client
from tremaux.crawl.records import Reply, Want
from tremaux.crawl.settings import Settings
from tremaux.crawl.start import Start


class Web:
    def __init__(self, start: Start, settings: Settings) -> None:
        self._stopping, self._max_size = asyncio.Event(), settings.max_size
        self._finished: SimpleQueue[asyncio.Task[Reply]] = SimpleQueue()
        ready: Future[tuple[asyncio.AbstractEventLoop, Client]] = Future()

        def serve() -> None:
            try:
                asyncio.run(self._serve(start, settings, ready))
            except Exception as error:
                ready.set_exception(error)

        self._thread = threading.Thread(target=serve, name="tremaux-crawl", daemon=True)
        self._thread.start()
        self._loop, self._client = ready.result()

    def ask(self, requests: list[tuple[str, Want, bool]]) -> None:
        """Each is a URL, what to read of it, and whether it is vouched for. See `replies`."""

        def begin() -> None:
            for url, want, vouched in requests:
                request = self._client.get(url, want, vouched, self._max_size)
                asyncio.create_task(request, name=url).add_done_callback(self._finished.put)

        self._loop.call_soon_threadsafe(begin)

    def replies(self, patience: float) -> list[tuple[str, Reply]]:
        """Those that have come since the last call, or else the first within `patience` seconds."""
        finished: list[asyncio.Task[Reply]] = []
        with suppress(Empty):
            while True:
                finished.append(self._finished.get(timeout=0 if finished else patience))
        return [(task.get_name(), task.result()) for task in finished]

    def download(self, url: str, vouched: bool, limit: int) -> Future[Reply]:
        request = self._client.get(url, Want.ANYTHING, vouched, limit)
        return asyncio.run_coroutine_threadsafe(request, self._loop)

    def sitemaps(self, url: str, vouched: bool) -> Future[list[str]]:
        return asyncio.run_coroutine_threadsafe(self._client.sitemaps(url, vouched), self._loop)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        if threading.current_thread() is not self._thread:  # the garbage collector may call
            self._thread.join()

    async def _serve(
        self,
        start: Start,
        settings: Settings,
        ready: Future[tuple[asyncio.AbstractEventLoop, Client]],
    ) -> None:
        client = Client(start, settings)
        ready.set_result((asyncio.get_running_loop(), client))
        await self._stopping.wait()
        requests = asyncio.all_tasks() - {asyncio.current_task()}
        for request in requests:
            request.cancel()
        await asyncio.gather(*requests, return_exceptions=True)
        await client.close()
