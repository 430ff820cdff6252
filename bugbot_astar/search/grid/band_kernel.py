"""Any-angle search in a band round a grid route, for `connectivity: any` with `heuristic: auto`.

It is dynamic programming in an ever narrower corridor (Heidari and others, 1971). A sweep puts
stations along the path, each with a cell on the path and one to either side. As in Theta*, a cell's
parent is the best of the last station's cells and their parents. The path itself is one of the
choices, so no sweep makes it dearer. Lengths and costs are in cells.
"""

import math

import cython
import numpy as np

import bugbot_astar.native.types as c
import bugbot_astar.search.grid.graph_kernel as graphs
import bugbot_astar.search.grid.sight_kernel as sights
from bugbot_astar.search.grid import layout

INFINITY = cython.declare(c.Float, math.inf)
BLOCKED = cython.declare(c.Byte, layout.BLOCKED)
TIE = cython.declare(c.Float, 1e-7)
"""A way must be this much cheaper to replace another, so that ties add no corners."""
SWEEPS = ((0, math.inf), (27, 54), (9, 18), (3, 6))
"""How far to each side a sweep looks, and how far apart its stations are."""
LAST_SWEEPS = {True: (1, 3), False: (1, 1)}
"""With no soft cost a leg grazes an obstacle, so its corner must be at the very best cell."""
# The columns of `path` and `nodes`.
ROW = cython.declare(c.Int, 0)
COLUMN = cython.declare(c.Int, 1)
COST = cython.declare(c.Int, 2)
PARENT = cython.declare(c.Int, 3)


@cython.final
@cython.cclass
class BandSearch:
    """Improves `path`, whose first `corners` rows are a cell and the cost of reaching it.

    Of a sweep's `count` nodes, those from `station` on are the present station's, and those from
    `last_station` up to there the one before.
    """

    sight: sights.LineOfSight
    path: c.Points
    corners: c.Int
    nodes: c.Points
    count: c.Int
    station: c.Int
    last_station: c.Int

    def __init__(self, sight: sights.LineOfSight) -> None:
        self.sight = sight
        self.path = self.nodes = np.empty((0, 4))

    def straightened(self, cells: c.IntPairs) -> c.Route:
        """Return the corners of a path between the ends of a grid route, and the path's cost."""
        self.corners = 0
        _make_room(self, cells.shape[0])
        step: c.Int
        for step in range(cells.shape[0]):
            is_inner: c.Bool = 0 < step < cells.shape[0] - 1
            if not (is_inner and graphs.is_midway(cython.address(cells[step - 1, 0]))):
                _add_corner(self, cells[step, ROW], cells[step, COLUMN])
        width: c.Float
        spacing: c.Float
        for width, spacing in (*SWEEPS, LAST_SWEEPS[self.sight.has_soft_cost]):
            stations: c.Float = self.corners
            for step in range(1, self.corners):
                stations += _leg_length(self, step) / spacing
            _make_room(self, cython.cast(c.Int, 3 * stations))
            with cython.nogil:
                _sweep(self, width, spacing)
        path = np.asarray(self.path)[: self.corners]
        return path[:, :2].astype(np.intc), self.path[self.corners - 1, COST]


@cython.cfunc
@cython.exceptval(-1)
def _make_room(band: BandSearch, rows: c.Int) -> c.Int:
    if rows > band.nodes.shape[0]:
        band.path, band.nodes = np.resize(band.path, (2 * rows, 4)), np.empty((2 * rows, 4))
    return 0


@cython.cfunc
@cython.exceptval(-1)
def _add_corner(band: BandSearch, row: c.Float, column: c.Float) -> c.Int:
    last: c.Int = band.corners - 1
    cost: c.Float = 0.0
    if band.corners:
        cost = band.path[last, COST] + band.sight.cost(
            band.path[last, COLUMN] + 0.5,
            band.path[last, ROW] + 0.5,
            column + 0.5,
            row + 0.5,
            INFINITY,
        )
    band.path[last + 1, ROW], band.path[last + 1, COLUMN] = row, column
    band.path[last + 1, COST] = cost
    band.corners += 1
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _leg_length(band: BandSearch, corner: c.Int) -> c.Float:
    """Return the length of the leg that ends at a corner."""
    up: c.Float = band.path[corner, ROW] - band.path[corner - 1, ROW]
    across: c.Float = band.path[corner, COLUMN] - band.path[corner - 1, COLUMN]
    return c.sqrt(up * up + across * across)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _sweep(band: BandSearch, width: c.Float, spacing: c.Float) -> c.Int:
    """Replace the path by the cheapest one through stations along it."""
    field: c.Int
    for field in range(3):
        band.nodes[0, field] = band.path[0, field]
    band.nodes[0, PARENT] = band.last_station = 0
    band.station = band.count = 1
    corner: c.Int
    step: c.Int
    for corner in range(1, band.corners):
        leg_start: c.Int = band.last_station
        up: c.Float = band.path[corner, ROW] - band.path[corner - 1, ROW]
        across: c.Float = band.path[corner, COLUMN] - band.path[corner - 1, COLUMN]
        length: c.Float = max(_leg_length(band, corner), 1.0)
        steps: c.Int = max(cython.cast(c.Int, length / spacing + 0.5), 1)
        for step in range(steps - 1, -1, -1):
            row: c.Float = band.path[corner, ROW] - up * step / steps
            column: c.Float = band.path[corner, COLUMN] - across * step / steps
            as_before: c.Float = band.path[corner, COST] - band.path[corner - 1, COST]
            as_before = INFINITY if step else band.nodes[leg_start, COST] + as_before
            _add_node(band, row, column, leg_start, as_before)
            if width and (step or corner < band.corners - 1):
                aside: c.Float = width / length
                _add_node(band, row + aside * across, column - aside * up, 0, INFINITY)
                _add_node(band, row - aside * across, column + aside * up, 0, INFINITY)
            if band.count > band.station:
                band.last_station, band.station = band.station, band.count

    band.corners = 1
    node: c.Int = band.last_station
    while node:
        band.corners, node = band.corners + 1, cython.cast(c.Int, band.nodes[node, PARENT])
    node = band.last_station
    for corner in range(band.corners - 1, 0, -1):
        for field in range(3):
            band.path[corner, field] = band.nodes[node, field]
        node = cython.cast(c.Int, band.nodes[node, PARENT])
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def _add_node(
    band: BandSearch, row: c.Float, column: c.Float, parent: c.Int, cost: c.Float
) -> c.Int:
    """Add the cell at a point to the station, reached from `parent` at `cost` or a better way."""
    row, column = c.floor(row + 0.5), c.floor(column + 0.5)
    if not (0 <= row < band.sight.graph.rows and 0 <= column < band.sight.graph.columns):
        return 0
    cell: c.Int = cython.cast(c.Int, (row + 1) * band.sight.graph.stride + column + 1)
    if band.sight.graph.levels[cell] >= BLOCKED:
        return 0
    limit: c.Float = min(cost + TIE, 1e300)
    choices: c.Int = band.station - band.last_station
    tried: c.Int = -1
    choice: c.Int
    for choice in range(2 * choices):  # parents first, so that they win ties
        node: c.Int = band.last_station + choice % choices
        if choice < choices:
            node = cython.cast(c.Int, band.nodes[node, PARENT])
        x: c.Float = band.nodes[node, COLUMN]
        y: c.Float = band.nodes[node, ROW]
        budget: c.Float = limit - band.nodes[node, COST]
        if node == tried or c.sqrt((x - column) ** 2 + (y - row) ** 2) > budget:
            continue
        tried = node
        leg: c.Float = band.sight.cost(x + 0.5, y + 0.5, column + 0.5, row + 0.5, budget)
        if leg < INFINITY:
            parent, cost = node, band.nodes[node, COST] + leg
            limit = cost - TIE
    if cost < INFINITY:
        band.nodes[band.count, ROW], band.nodes[band.count, COLUMN] = row, column
        band.nodes[band.count, COST], band.nodes[band.count, PARENT] = cost, parent
        band.count += 1
    return 0
