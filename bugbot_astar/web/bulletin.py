"""The newest news on each topic, for every open page, and who is there to read it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from bugbot_astar.views.page.packing import Description, pack

NOTICE = "notice"
"""The topic of one-off sentences, which a page that opens later is not shown."""


class Posting:
    """One piece of news. It is described and packed only when a page is about to get it."""

    def __init__(self, topic: str, describe: Callable[[], Description]) -> None:
        self.topic, self._describe = topic, describe
        self._packed: bytes | None = None

    def packed(self) -> bytes:
        """The bytes that a page gets."""
        self._packed = self._packed or pack({"topic": self.topic, "news": self._describe()})
        return self._packed


class Bulletin:
    """Any thread may post, and never waits: a posting replaces the last one on its topic.

    So a slow page misses some news, and nothing piles up for it.
    """

    def __init__(self) -> None:
        self.postings: dict[str, Posting] = {}
        self.last_heard: dict[object, float] = {}
        """When each open page last spoke, on the monotonic clock. The server keeps it."""
        self.on_post: Callable[[], object] = lambda: None

    @property
    def is_watched(self) -> bool:
        """Whether any page is open."""
        return bool(self.last_heard)

    @property
    def silence(self) -> float:
        """The seconds since any open page spoke; infinite if none is open."""
        return time.monotonic() - max(self.last_heard.copy().values(), default=-math.inf)

    def post(self, topic: str, describe: Callable[[], Description]) -> None:
        """Post what `describe` will return. Another thread calls it, so it reads only constants."""
        self.postings[topic] = Posting(topic, describe)
        self.on_post()

    def tell(self, sentence: str) -> None:
        """Show a sentence on the pages that are open."""
        self.post(NOTICE, lambda: {"text": sentence})
