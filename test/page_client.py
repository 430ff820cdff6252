"""Speaks to the live page's server as its page does, with no browser."""

import asyncio
import http.client
import json
import struct
from urllib.parse import urlsplit

import aiohttp

PATIENCE = 40


def fetch(address, path="/", query=None, **headers):
    """The status, headers and body of one request to the server at `address`."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=PATIENCE)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET", f"{path}?{parts.query if query is None else query}", None, headers)
    response = connection.getresponse()
    body = b"" if response.status == 101 else response.read()
    connection.close()
    return response.status, response.headers, body


class PageClient:
    """It answers the server only inside `until`, and is silent at all other times."""

    def __init__(self, address):
        self.news = {}
        self.run = (loop := asyncio.new_event_loop()).run_until_complete
        self.loop, self.socket = loop, self.run(self._connect(address.replace("/?", "/socket?")))

    async def _connect(self, address):
        self.session = aiohttp.ClientSession()
        return await self.session.ws_connect(address, max_msg_size=0)

    def close(self):
        if not self.loop.is_closed():
            self.run(self.session.close())
            self.loop.close()

    def send(self, type, **fields):
        self.run(self.socket.send_json({"type": type, **fields}))

    def receive(self):
        return self.run(self.socket.receive(PATIENCE))

    def until(self, topic, test=lambda news: True):
        """Wait for fresh news on a topic that passes a test. Its arrays are left out."""
        deadline = self.loop.time() + PATIENCE
        while self.loop.time() < deadline:
            data = self.receive().data
            frame = json.loads(data[8 : 8 + struct.unpack_from("<Q", data)[0]])
            self.news[frame["topic"]] = frame["news"]
            self.send("seen")
            if frame["topic"] == topic and test(frame["news"]):
                return frame["news"]
        raise AssertionError(f"the last news of {topic} was {self.news.get(topic)}")

    def until_status(self, reason):
        return self.until("robot", lambda robot: robot["reason"] == reason)
