"""Serves the live page and its WebSocket from a thread of its own, with aiohttp."""

from __future__ import annotations

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from aiohttp import WSCloseCode, WSMsgType, web

from bugbot_astar.maps.arena_writer import arena_text
from bugbot_astar.maps.world import World
from bugbot_astar.views.page import document
from bugbot_astar.web.bulletin import NOTICE, Bulletin, Posting
from bugbot_astar.web.gate import Gate
from bugbot_astar.web.messages import MAX_MESSAGE_BYTES, Handlers, PageMessage

log = logging.getLogger("bugbot_astar")

PULSE_PERIOD = 0.4
"""Seconds. A page hears from us this often, and answers, so each knows that the other is there."""
HEARTBEAT = 30.0
"""Seconds. A link whose browser has vanished is dropped after about this long."""
CLOSING_TIME = 0.5
"""The seconds for which the server waits for a page that does not answer its goodbye."""
_FOLDER = Path(__file__).with_name("page")
_SCRIPTS = ("link", "tools", "search_controls", "live_robot_view", "live_page")
_POLICY = f"{document.POLICY}; connect-src 'self'"
_HEADERS = {
    "Content-Security-Policy": f"{_POLICY}; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class PageBackend(Protocol):
    """What stands behind a page. The page shows the controls for just these names."""

    bulletin: Bulletin
    handlers: Handlers
    """They run on the server's thread, so they must be quick."""
    downloads: dict[str, Callable[[], World]]
    """The world that each file's name stands for. No name is a path."""
    when_lost: str
    """What a page that has lost touch says of the robot."""


class PageServer:
    """Listens at once, or raises a ValueError that says why it cannot. Close it after use."""

    def __init__(self, title: str, backend: PageBackend, host: str, port: int) -> None:
        bulletin, handlers, downloads = backend.bulletin, backend.handlers, backend.downloads
        self._page, self._bulletin, self._handlers = _live_page(title), bulletin, handlers
        bulletin.post(
            "setup", lambda: {"offers": [*handlers, *downloads], "whenLost": backend.when_lost}
        )
        listener = _listen(host, port)
        self.gate = Gate(*listener.getsockname()[:2])
        self._links: set[_PageLink] = set()

        @web.middleware
        async def guard(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            if refusal := self.gate.refusal(request.headers, request.query.get("token", "")):
                return web.Response(status=403, text=refusal, headers=_HEADERS)
            return await handler(request)

        app = web.Application(middlewares=[guard], client_max_size=MAX_MESSAGE_BYTES)
        app.router.add_get("/", self._on_page)
        app.router.add_get("/socket", self._on_socket)
        for name, world in downloads.items():
            app.router.add_get(f"/{name}", partial(_on_download, name, world))
        self._loop = asyncio.new_event_loop()
        self._is_closed = asyncio.Event()
        serving = [self._serve(app, listener)]
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=serving, name="web", daemon=True
        )
        self._thread.start()
        bulletin.on_post = self._on_post

    def close(self) -> None:
        """Say goodbye to the pages, and stop listening."""
        self._bulletin.on_post = lambda: None
        self._loop.call_soon_threadsafe(self._is_closed.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self, app: web.Application, listener: socket.socket) -> None:
        runner = web.AppRunner(app, access_log=None)  # a log would hold the token
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await self._is_closed.wait()
        await asyncio.gather(*(link.close() for link in self._links))
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(runner.cleanup(), CLOSING_TIME)
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    def _on_post(self) -> None:
        for link in self._links.copy():
            self._loop.call_soon_threadsafe(link.has_news.set)

    async def _on_page(self, _: web.Request) -> web.Response:
        return web.Response(body=self._page, content_type="text/html", headers=_HEADERS)

    async def _on_socket(self, request: web.Request) -> web.WebSocketResponse:
        # On loopback, compressing would only cost time.
        channel = web.WebSocketResponse(
            heartbeat=HEARTBEAT, max_msg_size=MAX_MESSAGE_BYTES, compress=not self.gate.is_loopback
        )
        await channel.prepare(request)
        link = _PageLink(channel, self._bulletin, self._handlers)
        self._links.add(link)
        try:
            await link.run()
        finally:
            self._links.discard(link)
        return channel


class _PageLink:
    """One page's WebSocket. It gets more news only when it has answered all that it was sent."""

    def __init__(
        self, channel: web.WebSocketResponse, bulletin: Bulletin, handlers: Handlers
    ) -> None:
        self._channel, self._bulletin = channel, bulletin
        self._handlers = {**handlers, "seen": self._on_seen}
        self._sent = {NOTICE: bulletin.postings.get(NOTICE)}
        self._unanswered = 0
        self.has_news, self._is_ready = asyncio.Event(), asyncio.Event()
        self.has_news.set()

    async def run(self) -> None:
        sender = asyncio.create_task(self._send_news())
        self._bulletin.last_heard[self] = time.monotonic()
        try:
            async for frame in self._channel:
                if frame.type is not WSMsgType.TEXT:
                    break
                self._bulletin.last_heard[self] = time.monotonic()
                self._handle(frame.data)
        finally:
            del self._bulletin.last_heard[self]
            sender.cancel()

    async def close(self) -> None:
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._channel.close(code=WSCloseCode.GOING_AWAY), CLOSING_TIME)

    def _handle(self, text: str) -> None:
        try:
            message = PageMessage(text)
            self._handlers[message.word("type", self._handlers)](message)
        except ValueError as error:
            self._bulletin.tell(str(error))
        except Exception as error:  # The link must live on, since Stop comes by it.
            log.exception("The page's server failed, and goes on.")
            self._bulletin.tell(f"The server failed with {error!r}. Its log has the traceback.")

    def _on_seen(self, _: PageMessage) -> None:
        self._unanswered -= 1
        if self._unanswered <= 0:
            self._is_ready.set()

    async def _send_news(self) -> None:
        while True:
            pulse = asyncio.get_running_loop().call_later(PULSE_PERIOD, self.has_news.set)
            await self.has_news.wait()
            pulse.cancel()
            self.has_news.clear()
            postings = self._bulletin.postings.copy()
            fresh = [each for each in postings.values() if each is not self._sent.get(each.topic)]
            self._sent.update(postings)
            frames = await asyncio.to_thread(_packed, fresh)
            self._unanswered = len(frames)
            self._is_ready.clear()
            with suppress(ConnectionError):  # `run` hears of it too
                for frame in frames:
                    await self._channel.send_bytes(frame)
            await self._is_ready.wait()


def _packed(postings: list[Posting]) -> list[bytes]:
    """The frames for some postings, or else a pulse."""
    frames = []
    for posting in postings:
        try:
            frames.append(posting.packed())
        except Exception:  # The other topics must still get through.
            log.exception("The page's %s cannot be described.", posting.topic)
    return frames or [Posting("pulse", dict).packed()]


async def _on_download(name: str, world: Callable[[], World], _: web.Request) -> web.Response:
    try:
        text = await asyncio.to_thread(arena_text, world())
    except ValueError as error:
        return web.Response(status=409, text=str(error), headers=_HEADERS)
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(text=text, content_type="text/yaml", headers=_HEADERS | disposition)


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():  # To the system, that would mean every address.
        raise ValueError("The page's host is blank. Give 127.0.0.1, or 0.0.0.0 for the network.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0].rstrip(".")
        raise ValueError(f"The page cannot be served on {host!r}, port {port}: {cause}.") from error


def _live_page(title: str) -> bytes:
    part = partial(document.read_part, folder=_FOLDER)
    shared = document.read_scripts([*document.SEARCH_SCRIPTS, *document.ROBOT_SCRIPTS])
    views = document.read_part("search.html") + document.read_part("trip.html")
    return document.document(
        title,
        part("controls.html") + views + part("downloads.html"),
        f"{shared}\n{document.read_scripts(_SCRIPTS, _FOLDER)}",
        policy=_POLICY,
        more_style=part("live.css"),
        header=part("header.html"),
        tools=part("tools.html"),
    )
