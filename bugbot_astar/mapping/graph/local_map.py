"""The surfaces of a few keyframes, and the pose at which others lie best on them.

A correlative search, which is the localizer's, finds the pose roughly. Point-to-line ICP ends it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.beams import FAR
from bugbot_astar.localization.matching import WALL
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.localization.search_kernel import correlate, score_field
from bugbot_astar.mapping.graph.dead_reckoning import rotation
from bugbot_astar.mapping.graph.pose_graph import PoseGraph, relative
from bugbot_astar.mapping.graph.surfaces_kernel import SurfaceIndex

# These lengths are metres in a building, and shrink with the graph's `scale`.
PAIRING_REACH = 0.3
"""Surfaces that are further apart are not paired."""
GATES = (0.15, 0.08, 0.04, 0.025, 0.02, 0.02)
"""The `gate` of each round of ICP."""
SETTLED = 0.04
"""After a smaller step the pairs stand, and ICP skips to its last two rounds."""
SEARCH_RANGE = 15.0
"""The correlative search leaves out surfaces that are further off."""
OUTLINE_SPACING = 0.2

INDEPENDENCE = 0.25
"""Neighbouring surfaces share their errors, so each counts as this much of one."""
SLIDING = 0.006
"""The noise of a wall's normals seems to pin a scan along it, by up to this share of the rest."""


class Registration(NamedTuple):
    """How some surfaces lie on a LocalMap."""

    pose: Pose
    """That of their frame, in the map's."""
    systems: Array
    """For each node, a matrix as `SurfaceIndex.weigh` makes it."""
    fits: Array
    """How well each surface fits, from 0 to 1."""

    @property
    def information(self) -> Array:
        """3 x 3, of a move in the surfaces' own frame."""
        return without_sliding(self.systems[:, 1:4, 1:4].sum(axis=0))


class LocalMap:
    """The surfaces of some `nodes`, in a frame that lies at `frame` on the map.

    With `warps`, a registration also says how it depends on the odometry's biases.
    """

    def __init__(
        self, graph: PoseGraph, nodes: Sequence[int], frame: Pose, warps: bool = False
    ) -> None:
        self.nodes, self._scale = nodes, graph.scale
        parts = [graph.surfaces(node, frame) for node in nodes]
        self._columns = max(part.shape[1] for part in parts) if warps else 5
        self.rows = np.concatenate([self._fitted(part) for part in parts])
        """Each surface, as `surfaces_kernel` has it."""
        owners = np.arange(len(nodes), dtype=np.intc).repeat([len(part) for part in parts])
        self.poses = relative(np.array(frame), graph.poses[nodes])
        """That of each node."""
        self._index = SurfaceIndex(self.rows, owners, self.poses, PAIRING_REACH * self._scale)

    @cached_property
    def outline(self) -> Array:
        """The `rows`, thinned so that a wall counts once, however often it was seen."""
        squares = np.round(self.rows[:, 1:3] / (OUTLINE_SPACING * self._scale)).astype(np.int64)
        return self.rows[np.unique(squares @ (1 << 20, 1), return_index=True)[1]]

    def register(
        self, surfaces: Array, start: Pose, prior: Array, gates: Sequence[float] = GATES
    ) -> Registration:
        """Climb from `start`. `prior` is the information that holds the pose at the origin."""
        surfaces, pose = self._fitted(surfaces), np.array(start)
        pairs = np.empty((len(surfaces), len(self.nodes)), np.intc)
        slopes, fits = np.empty(4 + (self._columns - 5) // 2), np.empty(len(surfaces))
        step = math.inf
        for done, gate in enumerate(gates):
            if step > SETTLED * self._scale:
                self._index.pair(surfaces, pose, pairs)
            elif done < len(gates) - 2:
                continue
            flat = np.zeros((len(self.nodes), len(slopes) ** 2))
            self._index.weigh(surfaces, pose, pairs, gate * self._scale, slopes, flat, fits)
            systems = INDEPENDENCE * flat.reshape(-1, len(slopes), len(slopes))
            if done < len(gates) - 1:
                total, turn = systems.sum(axis=0), rotation(pose[2])
                information = without_sliding(total[1:4, 1:4], total[1:4, 0])
                curvature = turn @ information @ turn.T + prior
                move = np.linalg.solve(curvature, turn @ total[1:4, 0] + prior @ pose)
                pose, step = pose - move, float(abs(move) @ (1, 1, FAR * self._scale))
        return Registration(Pose(*pose.tolist()), systems, fits)

    def search(
        self, surfaces: Array, metres: float, radians: float, square: float, count: int
    ) -> tuple[Array, Array, Array]:
        """Try so many of `surfaces` at each pose within `metres` and `radians` of the origin.

        Returns, for each place on a grid of `square` metres: its best score from 0 to 1, the yaw
        that gave it, and the places' coordinates along either axis.
        """
        points = surfaces[:, 1:3]
        points = points[np.hypot(*points.T) < SEARCH_RANGE * self._scale] / square
        half = math.ceil(metres / square)
        offsets = square * np.arange(-half, half + 1.0)
        scores, best = np.zeros((2, len(offsets) ** 2), np.uint16)
        shape = len(offsets), len(offsets)
        if not len(points):
            return np.zeros(shape), np.zeros(shape), offsets
        points = points[np.linspace(0, len(points) - 1, min(count, len(points))).astype(int)]
        ranges = np.sort(np.hypot(*points.T))
        walls = self.rows[:, 1:3] / square
        walls = walls[abs(walls).max(axis=1) < ranges[-1] + half + 2]
        corner = np.floor(walls.min(axis=0, initial=0)) - 4
        columns, rows = (walls - corner).astype(int).T
        kinds = np.zeros((rows.max(initial=0) + 5, columns.max(initial=0) + 5), np.int8)
        kinds[rows, columns] = WALL
        field = np.ascontiguousarray(score_field(kinds, 1, False)[3:-3, 3:-3])  # It has no rim.
        step = min(1.3 / max(ranges[len(ranges) * 3 // 4], 1), 0.05)
        turns = np.arange(1, 2 * math.ceil(radians / step) + 2)
        yaws = step * (turns // 2) * (-1.0) ** turns  # Of yaws that are as good, the least wins.
        x, y = (-corner - 2 - half).tolist()
        correlate(field.reshape(-1), field.shape[1], points, yaws, x, y, shape[1], scores, best)
        return scores.reshape(shape) / (255 * len(points)), yaws[best].reshape(shape), offsets

    def _fitted(self, rows: Array) -> Array:
        missing = self._columns - rows.shape[1]
        if missing > 0:
            return np.pad(rows, ((0, 0), (0, missing)))
        return np.ascontiguousarray(rows[:, : self._columns]) if missing else rows


def without_sliding(information: Array, slope: Array | None = None) -> Array:
    """A 3 x 3 `information`, less what it says of a direction that only noise seems to pin.

    That is also taken out of `slope`, in place.
    """
    (xx, xy, _), (_, yy, _), _ = information.tolist()
    if xx * yy - xy * xy >= SLIDING * (xx + yy) ** 2:
        return information
    weakest = math.atan2(2 * xy, xx - yy) / 2 + math.pi / 2
    way = np.array((math.cos(weakest), math.sin(weakest), 0.0))
    across = np.eye(3) - np.outer(way, way)
    if slope is not None:
        slope[:] = across @ slope
    kept: Array = across @ information @ across
    return kept
