"""Whether the map's edge is a wall. A mat may have a rim, or the sensor may see the room beyond."""

from __future__ import annotations

import numpy as np

from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.localization.echoes import BeamSet
from bugbot_astar.localization.estimate import Array, PoseEstimate
from bugbot_astar.maps.grid import GridMap

FIRST_GUESS = 0.35
NEAREST_ROOM = 0.07
"""Metres. An echo speaks for a rim only if it could not be from a wall this far beyond."""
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

    def watch(self, grid: GridMap, estimate: PoseEstimate, echoes: BeamSet) -> None:
        """Take the evidence of a sweep. `estimate` is as of that sweep."""
        rays, ends, outside = _from_middle(grid, estimate.pose, echoes)
        margins = _margins(estimate, echoes, rays, grid.resolution)
        beams = np.flatnonzero((outside > -margins / 2).any(axis=1))
        for beam in beams[:: len(beams) // 24 + 1].tolist():
            # A beam left by the side that it is furthest beyond, as a share of its travel.
            axis = int((outside[beam] / np.maximum(np.abs(rays[beam]), 1e-9)).argmax())
            side = 2 * axis + int(ends[beam, axis] > 0)
            margin, so_far = margins[beam, axis], self._beyond[side]
            if outside[beam, axis] > margin:
                heard = 1.0
            elif margin < NEAREST_ROOM + grid.resolution:
                heard = 0.0
            else:  # too vague to prove a rim, or to bring one back
                heard = min(so_far, FIRST_GUESS) if so_far < 0.5 else so_far
            self._beyond[side] = KEPT * so_far + (1 - KEPT) * heard
        self.is_proven = self.is_there and (self.is_proven or sorted(self._beyond)[2] < 0.1)


def beyond_edge(grid: GridMap, pose: Pose, echoes: BeamSet) -> Array:
    """Metres by which each echo lies off the map, for a body at `pose`; negative if on it."""
    metres: Array = _from_middle(grid, pose, echoes)[2].max(axis=1)
    return metres


def _from_middle(grid: GridMap, pose: Pose, echoes: BeamSet) -> tuple[Points, Points, Points]:
    """Along the map's axes: the rays, their ends from its middle, and those from its edges."""
    sensor, rays = echoes.seen_from(Pose(*grid.origin).inverse().compose(pose))
    rows, columns = grid.cells.shape
    half = columns * grid.resolution / 2, rows * grid.resolution / 2
    ends = rays + np.subtract(sensor[:2], half)
    return rays, ends, np.abs(ends) - half


def _margins(estimate: PoseEstimate, echoes: BeamSet, rays: Points, cell: float) -> Points:
    """Three deviations of each echo's place, along each axis."""
    model, (xx, yy, yaw) = echoes.model, estimate.covariance.diagonal()[:3].tolist()
    share = model.share**2 + model.scale**2
    variances = (rays * rays) @ ((share, yaw), (yaw, share)) + (max(xx, yy) + model.range**2)
    margins: Points = 3 * np.sqrt(variances) + cell
    return margins
