"""The edges of keep-out zones, as obstacles to the controller.

A robot that is in a zone, or astride its edge, must be free to leave it but not to go deeper. So
that one zone is slid back, away from the nearest way out, until it just touches the body.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.maps.grid import OCCUPIED, GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.perception.walls import MappedObstacles, within
from bugbot_astar.settings import Footprint

SLIDING_STEPS = 6
KEPT_OUT = WallRule(OCCUPIED, allow_unknown=True)


class ZoneEdges:
    """The zones of one keep-out `mask` within `reach`, as points at most `spacing` metres apart."""

    def __init__(self, mask: GridMap, reach: float, spacing: float) -> None:
        self._zones = MappedObstacles(mask, KEPT_OUT, reach, spacing, is_bounded=False)
        self._least_depth = math.inf
        """The nearest that the robot's centre has been to the way out, since it was last out."""

    def near(
        self,
        pose: Pose,
        distance: float,
        robot: Footprint,
        walls: MappedObstacles | None,
        follows_plan: bool,
    ) -> Points:
        """The points within `distance` of a robot at `pose` on the map.

        One that `follows_plan` is not held back by a zone that its centre is in, since the planner
        finds the shortest way out, which may first have to go round something.
        """
        zones, body, centre = self._zones, robot.body, np.array(pose[:2])
        points = zones.near(pose.x, pose.y, distance)
        is_inside = bool(zones.window[zones.cell_at(pose.x, pose.y)])
        if is_inside:
            seed = centre
        else:
            self._least_depth = math.inf
            gaps = body.gaps(pose.inverse().transform(points))
            if not (gaps < 0).any():
                return points
            inwards = points[gaps.argmin()] - centre
            seed = centre + inwards * (1 + 0.01 * zones.grid.resolution / _length(inwards))
        entered = _connected(zones.window, zones.cell_at(*seed))
        own, others = zones.edges_of(entered), zones.edges_of(zones.window & ~entered)
        if len(own) and not (is_inside and follows_plan):
            others = np.concatenate((others, self._slid_back(own, pose, robot, walls, is_inside)))
        return within(others, pose.x, pose.y, distance)

    def _slid_back(
        self,
        edge: Points,
        pose: Pose,
        robot: Footprint,
        walls: MappedObstacles | None,
        is_inside: bool,
    ) -> Points:
        body, offsets = robot.body, edge - pose[:2]
        distances = np.hypot(*offsets.T)
        if is_inside and walls:  # There is no way out where the zone ends at a wall.
            is_shut = walls.explain(edge, np.full(len(edge), body.inner_radius))
            distances += is_shut * distances.max()
        nearest = offsets[distances.argmin()]
        depth, shift = _length(nearest), 0.0
        inwards = nearest / (-depth if is_inside else depth)
        if is_inside:
            self._least_depth = min(self._least_depth, depth)
            room_to_turn = robot.padded_radius if body.footprint else 0.0
            shift = max(self._least_depth + room_to_turn, depth)
        for _ in range(SLIDING_STEPS):
            close = within(edge + shift * inwards, pose.x, pose.y, body.outer_radius)
            shift -= body.gaps(pose.inverse().transform(close)).min(initial=0.0)
        slid: Points = edge + shift * inwards
        return slid


def _length(vector: NDArray[np.float64]) -> float:
    return max(float(np.linalg.norm(vector)), 1e-9)


def _connected(solid: NDArray[np.bool_], seed: tuple[int, int]) -> NDArray[np.bool_]:
    """The `solid` cells that are joined to the `seed`, by a flood fill along rows and columns."""
    reached = np.zeros_like(solid)
    reached[seed] = solid[seed]
    # The cells of one unbroken run have the same count of gaps before them.
    along_rows = np.cumsum(np.pad(~solid, ((0, 0), (1, 0)), constant_values=True), axis=None)
    along_columns = np.cumsum(np.pad(~solid.T, ((0, 0), (1, 0)), constant_values=True), axis=None)
    rows, columns = solid.shape
    runs = along_rows.reshape(rows, -1)[:, 1:], along_columns.reshape(columns, -1)[:, 1:].T
    count = 0
    while count < (count := int(reached.sum())):
        for run in runs:
            is_reached = np.zeros(run[-1, -1] + 1, np.bool_)
            is_reached[run[reached]] = True
            reached = solid & is_reached[run]
    return reached
