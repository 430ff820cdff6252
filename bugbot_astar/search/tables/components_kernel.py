"""Connected components, by union-find over runs of cells. They reveal an unreachable goal."""

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
from bugbot_astar.search.grid import layout


class ConnectedComponents:
    """A graph's unblocked cells as runs along the rows, `starts[i]` up to `ends[i]`.

    Two runs have the same entry in `labels` if a route joins them. A label is the index of the
    region's first run.
    """

    def __init__(self, graph: graphs.GridGraph) -> None:
        unblocked = np.asarray(graph.levels) < layout.BLOCKED
        edges = np.flatnonzero(np.diff(unblocked)).astype(np.intc) + 1
        self.starts, self.ends = edges[0::2].copy(), edges[1::2].copy()
        self.labels = np.arange(len(self.starts), dtype=np.intc)
        _union_runs(self.starts, self.ends, self.labels, graph.stride, graph.cut_corners)

    def connected(self, start: int, goals: c.Indices) -> bool:
        """Whether a route leads from one unblocked cell to any of some others."""
        cells = np.array([start, *goals], np.intc)
        labels = self.labels[self.starts.searchsorted(cells, side="right") - 1]
        return bool(labels[0] in labels[1:])


def _union_runs(starts: c.Ints, ends: c.Ints, labels: c.Ints, stride: c.Int, slack: c.Int) -> None:
    """Union-find over runs that overlap in neighbouring rows, or come within `slack` of it."""
    run: c.Int
    first_below: c.Int = 0
    with cython.nogil:
        for run in range(starts.shape[0]):
            while ends[first_below] + slack <= starts[run] - stride:
                first_below += 1
            below: c.Int = first_below
            while starts[below] - slack < ends[run] - stride:
                one: c.Int = _find_root(labels, run)
                other: c.Int = _find_root(labels, below)
                labels[max(one, other)] = min(one, other)
                below += 1
        for run in range(starts.shape[0]):
            labels[run] = labels[labels[run]]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find_root(labels: c.Ints, run: c.Int) -> c.Int:
    while labels[run] != run:
        labels[run] = labels[labels[run]]
        run = labels[run]
    return run
