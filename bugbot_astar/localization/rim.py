"""Whether the map's edge is a wall. A mat may have a rim, or the sensor may see the room beyond."""

from __future__ import annotations

import math

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.echoes import Echoes
from bugbot_astar.localization.estimate import Estimate, doubt_of
from bugbot_astar.maps.grid import GridMap

FIRST_GUESS = 0.35
KEPT = 0.9
"""Of what was thought of a side, after each echo at it or beyond it."""


class Rim:
    """There is taken to be one until echoes come from beyond any side."""

    def __init__(self) -> None:
        self._beyond = [FIRST_GUESS] * 4  # each side's recent share of such echoes
        self.is_proven = False
        """Three sides have echoed. No error of the pose explains two that are opposite."""

    @property
    def is_there(self) -> bool:
        """Whether echoes at the map's edge may place the robot."""
        return max(self._beyond) < 0.5

    def watch(self, grid: GridMap, estimate: Estimate, echoes: Echoes) -> None:
        """Take the evidence of a sweep. `estimate` is as of that sweep."""
        body = Pose(*grid.origin).inverse().compose(estimate.pose)
        sensor, rays = echoes.seen_from(body)
        rows, columns = grid.cells.shape
        half = columns * grid.resolution / 2, rows * grid.resolution / 2
        ends = rays + np.subtract(sensor[:2], half)
        outside = np.abs(ends) - half
        model, slack = echoes.model, doubt_of(estimate.covariance) / 2 + grid.resolution / 2
        reach = np.abs(rays).max(axis=1)
        share = math.hypot(model.share, model.scale, math.sqrt(estimate.covariance[2, 2]))
        margins = 3 * np.hypot(slack, model.range + share * reach)
        beams = np.flatnonzero(outside.max(axis=1) > -margins / 2)
        for beam in beams[:: len(beams) // 8 + 1].tolist():
            # A long beam left by the side that it is furthest beyond, as a share of its travel.
            beyond = outside[beam] / np.maximum(np.abs(rays[beam]), 1e-9)
            axis = int(beyond.argmax())
            side = 2 * axis + int(ends[beam, axis] > 0)
            is_beyond = float(outside[beam].max() > margins[beam])
            self._beyond[side] = KEPT * self._beyond[side] + (1 - KEPT) * is_beyond
        self.is_proven = self.is_there and (self.is_proven or sorted(self._beyond)[2] < 0.1)
