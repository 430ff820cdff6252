"""Logs a search's pushes and expansions for `SearchRecord`, in `layout`'s indices and units."""

import cython
import numpy as np

import bugbot_astar.native.types as c


@cython.final
@cython.cclass
class SearchRecorder:
    """A log of at most `limit` pushes.

    For each of the first `pushes`, `links` has its cell, its parent and the expansion that made it,
    and `costs` has g, h and f. For each of the first `expansions`, `taken` has its push.
    """

    def __init__(self, cell_count: int, limit: int) -> None:
        self.newest_push: c.Ints = np.empty(cell_count, np.intc)
        self.latest_expansion: c.Ints = np.empty(cell_count, np.intc)
        self.links: c.IntPairs = np.empty((limit, 3), np.intc)
        self.costs: c.Points = np.empty((limit, 3))
        self.taken: c.Ints = np.empty(limit, np.intc)
        self.pushes = self.expansions = 0
        self.complete = True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def on_push(self, cell: c.Int, source: c.Int, g: c.Float, h: c.Float, f: c.Float) -> c.Int:
        """Log that `cell` was queued when `source` was expanded. A start is its own source."""
        push: c.Int = self.pushes
        self.complete = push < self.links.shape[0]
        if self.complete:
            self.links[push, 0], self.links[push, 1] = cell, source
            self.links[push, 2] = -1 if cell == source else self.latest_expansion[source]
            self.costs[push, 0], self.costs[push, 1], self.costs[push, 2] = g, h, f
            self.newest_push[cell] = push
            self.pushes += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def on_expand(self, cell: c.Int) -> c.Int:
        """Log that `cell` left the queue to be expanded."""
        if self.complete:
            self.taken[self.expansions] = self.newest_push[cell]
            self.latest_expansion[cell] = self.expansions
            self.expansions += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def on_reparent(self, cell: c.Int, parent: c.Int, g: c.Float) -> c.Int:
        """Log that Lazy Theta* gave `cell` a better parent as it left the queue."""
        if self.complete:
            push: c.Int = self.newest_push[cell]
            self.links[push, 1], self.costs[push, 0] = parent, g
        return 0
