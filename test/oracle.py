"""The planning rules restated in the plainest way, sharing no code with the planner."""

import math
from itertools import pairwise

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph
from scipy.spatial import cKDTree

EPSILON = 1e-6


def distances_to_squares(solid, farthest):
    """The cells from each centre to the nearest solid square, by trying each up to `farthest` away.

    Beyond that it is only known to be at least `farthest`.
    """
    squared = np.where(solid, np.int32(0), np.int32((2 * farthest) ** 2))  # in half cells
    for axes in ((0, 1), (1, 0)):
        known = squared.transpose(axes)
        squared = squared.copy()
        best = squared.transpose(axes)
        for shift in range(1, farthest + 1):
            np.minimum(best[shift:], known[:-shift] + (2 * shift - 1) ** 2, out=best[shift:])
            np.minimum(best[:-shift], known[shift:] + (2 * shift - 1) ** 2, out=best[:-shift])
    return np.sqrt(squared) / 2


class Oracle:
    """Costs and clearances for a grid and its settings. Public lengths are in metres."""

    def __init__(self, grid, settings):
        self.grid, self.settings = grid, settings
        self.radius = settings.robot_radius + settings.footprint_padding
        cells, size = grid.cells, grid.resolution
        self.obstacle = cells >= settings.lethal_cost_threshold
        if not settings.allow_unknown:
            self.obstacle |= cells < 0
        walled = np.pad(self.obstacle, 1, constant_values=True)

        reach, scaling = settings.inflation_radius, settings.cost_scaling_factor
        if self.radius:
            reach = 3 * self.radius if reach is None else reach
            scaling = 1 / self.radius if scaling is None else scaling
        farthest = int(min(max(self.radius, reach or 0) / size, min(walled.shape))) + 2
        distance = distances_to_squares(walled, farthest)[1:-1, 1:-1] * size
        self.blocked = self.obstacle | (distance < self.radius - EPSILON * size)

        self.soft = np.zeros(cells.shape)
        if reach is not None and scaling is not None:
            excess = distance - self.radius
            excess[excess <= EPSILON * size] = 0
            within = np.maximum(distance, self.radius) <= reach + EPSILON * size
            self.soft = np.where(within & (reach > 0), np.floor(252 * np.exp(-scaling * excess)), 0)
        self.weight = 1 + settings.cost_travel_multiplier * self.soft / 252
        if grid.terrain is not None:
            self.weight *= grid.terrain

        surface = walled & ~ndimage.binary_erosion(walled, border_value=1)
        self._squares = np.argwhere(surface)[:, ::-1] - 0.5
        self._tree = cKDTree(self._squares)
        self._graph = self._build_graph()

    def _build_graph(self):
        rows, columns = self.blocked.shape
        free = np.pad(~self.blocked, 1)
        steps = [(0, 1), (1, 0)] + [(1, 1), (1, -1)] * (self.settings.connectivity != "four")
        sources, targets, costs = [], [], []
        for up, across in steps:

            def shifted(dy, dx):
                return free[1 + dy : 1 + dy + rows, 1 + dx : 1 + dx + columns]

            legal = shifted(0, 0) & shifted(up, across)
            if not self.settings.cut_corners:
                legal &= shifted(up, 0) & shifted(0, across)
            row, column = np.nonzero(legal)
            mean = (self.weight[row, column] + self.weight[row + up, column + across]) / 2
            sources.append(row * columns + column)
            targets.append((row + up) * columns + column + across)
            costs.append(math.hypot(up, across) * self.grid.resolution * mean)
        edges = np.concatenate(sources), np.concatenate(targets)
        return sparse.csr_matrix((np.concatenate(costs), edges), shape=(rows * columns,) * 2)

    def costs_from(self, cell):
        """The optimal cost from a (row, column) to every cell."""
        source = cell[0] * self.blocked.shape[1] + cell[1]
        return csgraph.dijkstra(self._graph, False, source).reshape(self.blocked.shape)

    def route_cost(self, cells):
        """The cost of a route of cells, all of whose steps must be legal."""
        flat = cells[:, 0] * self.blocked.shape[1] + cells[:, 1]
        low, high = np.minimum(flat[:-1], flat[1:]), np.maximum(flat[:-1], flat[1:])
        steps = np.ravel(self._graph[low, high]) if len(low) else []
        assert all(step > 0 for step in steps), "the route has an illegal step"
        return sum(steps)

    def centre(self, cell):
        x, y, yaw = self.grid.origin
        point = complex(cell[1] + 0.5, cell[0] + 0.5) * self.grid.resolution * np.exp(1j * yaw)
        return x + point.real, y + point.imag

    def in_cells(self, points):
        x, y, yaw = self.grid.origin
        points = np.asarray(points, float).reshape(-1, 2)
        turned = (points[:, 0] - x + 1j * (points[:, 1] - y)) * np.exp(-1j * yaw)
        return np.column_stack([turned.real, turned.imag]) / self.grid.resolution

    def clearance(self, one, other=None):
        """The least distance from a leg, or a point, to an obstacle; exact up to r + 2 cells."""
        a, b = self.in_cells([one, one if other is None else other])
        limit = self.radius / self.grid.resolution + 2
        nearby = self._tree.query_ball_point((a + b) / 2, math.dist(a, b) / 2 + limit + 1)
        squares = self._squares[nearby]
        # A leg comes nearest to a square at one of its own ends, or abreast of one of the corners.
        corners = squares[:, None] + [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)]
        abreast = (corners - a) @ (b - a) / (math.dist(a, b) ** 2 or 1)
        parts = np.hstack([abreast.clip(0, 1), np.tile([0, 1], (len(squares), 1))])
        offsets = np.abs(a + parts[..., None] * (b - a) - squares[:, None])
        return np.hypot(*np.maximum(offsets - 0.5, 0).T).min(initial=limit) * self.grid.resolution

    def is_clear(self, one, other):
        """Rule 5 for one leg."""
        size = self.grid.resolution
        return self.clearance(one, other) >= max(self.radius - 2 * EPSILON * size, 1e-7 * size)

    def path_cost(self, points):
        """The cost-weighted length, by cutting each leg at every grid line."""
        total = 0.0
        corners = self.in_cells(points)
        for a, b in pairwise(corners):
            cuts = [0.0, 1.0]
            for axis in (0, 1):
                low, high = sorted((a[axis], b[axis]))
                if high - low > 1e-9:
                    lines = np.arange(math.ceil(low), math.floor(high) + 1)
                    cuts.extend((lines - a[axis]) / (b[axis] - a[axis]))
            cuts = np.sort(cuts)
            column, row = (a + (cuts[1:] + cuts[:-1])[:, None] / 2 * (b - a)).astype(int).T
            total += math.dist(a, b) * (np.diff(cuts) * self.weight[row, column]).sum()
        return total * self.grid.resolution
