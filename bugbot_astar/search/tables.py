"""The per-map tables behind `heuristic: auto`, and when they are built."""

from __future__ import annotations

import threading
import time
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.search.graph_kernel import Graph
from bugbot_astar.search.jumps_kernel import find_jumps
from bugbot_astar.search.landmarks_kernel import Landmarks
from bugbot_astar.search.regions_kernel import Regions

LANDMARK_BYTES = 64 * 2**20
"""The landmarks' budget. A map too large for it gets the minimum, 8 bytes a free cell."""
SETTLE_TIME = 2.0
"""Seconds for which a map must stay the same before its tables are built."""
REST_FACTOR = 10
"""After building for a second the builder rests for this many, however often the map changes."""


class _OutdatedError(Exception):
    """The tables that were being built are no longer wanted."""


class Tables:
    """Holds the tables that are right for a graph now; each is None until it has been built.

    The builder reads the graph while its owner may write to it. That is harmless: the border keeps
    every index in range, and the owner holds `lock` until `invalidate` has discarded the work.
    """

    def __init__(self, background: bool) -> None:
        """Without `background` no thread is started, and only `build_now` builds."""
        self._background = background
        self.landmarks: Landmarks | None = None
        self.jumps: NDArray[np.int8] | None = None
        self.regions: Regions | None = None
        self.lock = threading.Condition()
        self._version = 0
        self._due: float | None = None
        self._rested_at = 0.0
        self._builder: threading.Thread | None = None

    def use(self, graph: Graph) -> None:
        """Serve this graph from now on."""
        with self.lock:
            self._graph = graph
            self.invalidate(cheaper=True)

    def invalidate(self, cheaper: bool) -> None:
        """Drop what a change makes wrong. Landmarks last until a cell gets `cheaper`."""
        with self.lock:
            self._version += 1
            self.regions = self.jumps = None
            if cheaper:
                self.landmarks = None

    def build_later(self) -> None:
        """Build in the background, once the graph has settled."""
        if self._background:
            self._schedule(max(time.monotonic() + SETTLE_TIME, self._rested_at))

    def build_now(self, timeout: float | None = None) -> bool:
        """Wait until all the tables are there. False if `timeout` seconds were not enough."""
        with self.lock:
            if self.regions is None and not self._background:
                self._build(self._version)
            elif self.regions is None:
                self._schedule(0.0)
                self.lock.wait_for(lambda: self.regions or self._builder is None, timeout)
            return self.regions is not None

    def cancel(self) -> None:
        """Abandon any building, now or planned."""
        with self.lock:
            self._version += 1
            self._due = None
            self.lock.notify_all()

    def _schedule(self, due: float) -> None:
        with self.lock:
            sooner = self._due is None or due < self._due
            self._due = due
            if self._builder is None or not self._builder.is_alive():
                self._builder = threading.Thread(target=self._work, name="tables", daemon=True)
                self._builder.start()
            elif sooner:
                self.lock.notify_all()

    def _work(self) -> None:
        try:
            while (version := self._wait_until_due()) is not None:
                began = time.monotonic()
                with suppress(_OutdatedError):
                    self._build(version)
                now = time.monotonic()
                self._rested_at = now + REST_FACTOR * (now - began)
        except BaseException:
            self._retire()
            raise

    def _wait_until_due(self) -> int | None:
        """The version of the graph to build for, or None when there is nothing left to do."""
        with self.lock:
            while self._due is not None and self.regions is None:
                # A due time of 0 means that someone is waiting.
                wait = self._due and max(self._due, self._rested_at) - time.monotonic()
                if wait <= 0:
                    return self._version
                self.lock.wait(wait)
            self._retire()
            return None

    def _retire(self) -> None:
        with self.lock:
            self._builder = self._due = None
            self.lock.notify_all()

    def _build(self, version: int) -> None:
        def check() -> None:
            if version != self._version:
                raise _OutdatedError

        graph = self._graph
        regions = Regions(graph)
        landmarks = Landmarks(graph, regions, LANDMARK_BYTES, check)
        jumps = None
        if graph.diagonals and not graph.cut_corners:
            jumps = find_jumps(graph, check)
        with self.lock:
            check()
            self.landmarks, self.jumps, self.regions = landmarks, jumps, regions
            self.lock.notify_all()
