"""A record of one search, from which it can be replayed step by step."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_PUSHES = 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class SearchRecord:
    """Each array but `taken` has a row for each push of a cell onto the open list, in order.

    Cells are (row, column), and costs are cost-weighted metres.
    """

    cells: NDArray[np.int32]
    parents: NDArray[np.int32]
    """The cell from which the pushed cell was reached. A start is its own parent."""
    g: NDArray[np.float64]
    h: NDArray[np.float64]
    f: NDArray[np.float64]
    """The key that orders the queue. For breadth-first search it is the number of steps."""
    pushed_by: NDArray[np.int32]
    """The index of the expansion that made the push, or -1 for a start."""
    jumps: NDArray[np.bool_]
    """Whether the cell was reached by a jump: along a diagonal, then straight on."""
    taken: NDArray[np.int32]
    """For each expansion in turn, repeats included, the push that left the queue."""
    reverse: bool = False
    """The search ran from the goal to the start, as `auto` may."""
    in_order: bool = True
    """Each expansion took the head of `open_list`; `auto` takes batches of nearly equal f."""
    complete: bool = True
    """False if the search went on after `MAX_PUSHES`."""
    oldest_first: bool = False
    """Of equal keys the oldest push goes first, as in breadth-first search; else the newest."""

    def __repr__(self) -> str:
        return f"SearchRecord({len(self.taken):,} expansions, {len(self.cells):,} pushes)"

    def queue_order(self) -> NDArray[np.intp]:
        """Every push, sorted as the queue ranks them."""
        age = np.arange(len(self.f))
        return np.lexsort((age if self.oldest_first else -age, self.f))

    def open_list(self, step: int) -> NDArray[np.intp]:
        """The pushes that wait just before expansion `step`, in the queue's order."""
        newest_first = np.flatnonzero(self.pushed_by < step)[::-1]
        _, current = np.unique(self.cells[newest_first], axis=0, return_index=True)
        waiting = np.zeros(len(self.f), bool)
        waiting[newest_first[current]] = True
        waiting[self.taken[:step]] = False
        order = self.queue_order()
        return order[waiting[order]]
