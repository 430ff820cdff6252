"""Builds a map's landmarks and connected components, now or on a background thread."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator

from bugbot_astar.search.grid.graph_kernel import GridGraph
from bugbot_astar.search.tables.components_kernel import ConnectedComponents
from bugbot_astar.search.tables.landmarks_kernel import LandmarkTable

BACKGROUND_BUDGET = (16 * 2**20, 4)
"""The bytes for landmarks that nobody asked for, and how many a map too large for that gets."""
PREPARED_BUDGET = (64 * 2**20, 8)
SETTLE_TIME = 2.0
"""Seconds for which a map must stay the same before its tables are built."""
REST_FACTOR = 10
"""After building for a second the builder rests for this many, however often the map changes."""


class TableBuilder:
    """Holds the tables that are right for a graph now; each is None until it has been built.

    A build is a series of short steps, which the background thread or a caller of `build_now`
    takes. It has a graph of its own, without the sensed obstacles, since those come and go and
    landmarks must never overestimate. Whoever changes the map holds `lock` until `invalidate` has
    dropped any work that saw it half changed.
    """

    def __init__(self, background: bool) -> None:
        """Without `background` no thread is started, and only `build_now` builds."""
        self.landmarks: LandmarkTable | None = None
        self.components: ConnectedComponents | None = None
        self.lock = threading.Condition()
        self._background = background
        self._budget = BACKGROUND_BUDGET if background else PREPARED_BUDGET
        self._steps: Iterator[None] | None = None
        self._stepping = threading.RLock()
        self._version = 0
        self._due: float | None = None
        self._rested_at = 0.0
        self._builder: threading.Thread | None = None

    def use(self, mapped_graph: Callable[[], GridGraph]) -> None:
        """Start again for another map. `mapped_graph` makes a new graph of it as it then is."""
        with self.lock:
            self._mapped_graph = mapped_graph
            self.invalidate(cheaper=True)

    def invalidate(self, cheaper: bool) -> None:
        """Drop what a change makes wrong. Landmarks last until a cell gets `cheaper`."""
        with self.lock:
            self._drop_work()
            self.components = None
            if cheaper:
                self.landmarks = None

    def build_later(self, settle: bool = True) -> None:
        """Build in the background: once the graph has had time to `settle`, or else at once."""
        if not self._background:
            return
        with self.lock:
            self._due = time.monotonic() + SETTLE_TIME
            if not settle:
                self._due = self._rested_at = 0.0
                self.lock.notify_all()
            if self._builder is None or not self._builder.is_alive():
                self._builder = threading.Thread(target=self._work, name="tables", daemon=True)
                self._builder.start()

    def raise_budget(self) -> None:
        """Allow `PREPARED_BUDGET` from now on. Smaller tables serve until the next build ends."""
        with self.lock:
            if self._budget != PREPARED_BUDGET:
                self._budget = PREPARED_BUDGET
                self.invalidate(cheaper=False)

    def build_now(self, deadline: float = math.inf) -> bool:
        """Build until the tables are ready, and return True.

        Return False if `deadline`, a time of `time.monotonic`, comes first. The next call resumes.
        """
        self._stop_builder()  # so that the two do not compete for each step
        while self.components is None:
            if time.monotonic() > deadline:
                return False
            self._take_step()
        return True

    def cancel(self) -> None:
        """Abandon any building in the background, now or planned."""
        with self.lock:
            self._drop_work()
            self._stop_builder()

    def _stop_builder(self) -> None:
        with self.lock:
            self._due = None
            self.lock.notify_all()

    def _drop_work(self) -> None:
        self._version += 1
        self._steps = None

    def _work(self) -> None:
        while (version := self._wait_until_due()) is not None:
            began = time.monotonic()
            while self.components is None and version == self._version and self._due is not None:
                self._take_step()
            now = time.monotonic()
            self._rested_at = now + REST_FACTOR * (now - began)

    def _wait_until_due(self) -> int | None:
        """The version of the graph to build for, or None when there is nothing left to do."""
        with self.lock:
            while self._due is not None and self.components is None:
                if (wait := max(self._due, self._rested_at) - time.monotonic()) <= 0:
                    return self._version
                self.lock.wait(wait)
            self._builder = self._due = None
            return None

    def _take_step(self) -> None:
        with self._stepping:
            with self.lock:
                if self.components is not None:
                    return
                version = self._version
                # Out of reach while it runs, so that one which is interrupted is not resumed.
                steps, self._steps = self._steps or self._build(version), None
            next(steps, None)
            with self.lock:
                if version == self._version and self.components is None:
                    self._steps = steps

    def _build(self, version: int) -> Iterator[None]:
        graph = self._mapped_graph()
        yield
        components = ConnectedComponents(graph)
        yield
        landmarks = LandmarkTable(components, len(graph.levels), *self._budget)
        yield from landmarks.fill(graph, components)
        with self.lock:
            if version == self._version:
                self.landmarks, self.components = landmarks, components
                self.lock.notify_all()
