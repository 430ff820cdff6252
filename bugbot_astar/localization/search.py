"""The coarse search for a lidar's scan: near a rough pose, or anywhere on the map.

It is correlative scan matching (Olson, 2009) at one resolution. The matcher refines what it finds.
"""

from __future__ import annotations

import math
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, Pose
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.matching import FREE, Matcher, Start, Surfaces
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.localization.search_kernel import correlate, score_field

SQUARE = 0.15
"""Metres: the search's step in a building. It is finer on small maps, and coarser on huge."""
FEWEST_SQUARES, MOST_SQUARES = 2_500, 400_000
POINTS = 48
SECTORS = 8
"""Headings are searched in this many parts, so that one place may fit in several ways."""
CANDIDATES = 60
POSE_TIME, CANDIDATE_TIME = 2e-8, 1e-3
"""The seconds that a usual computer takes to score a pose, and to refine a candidate."""


class Searcher:
    """A coarse picture of one map. It is slow to make, and then any thread may use it."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        grid = matcher.grid
        finest, coarsest = (math.sqrt(grid.cells.size / n) for n in (MOST_SQUARES, FEWEST_SQUARES))
        pooling = max(round(min(SQUARE / grid.resolution, coarsest)), math.ceil(finest))
        self.square = pooling * grid.resolution
        self._field = score_field(matcher.kinds, pooling, True)
        self._walls_field = score_field(matcher.kinds, pooling, False)
        # The frame of the field, whose first square lies just off the map.
        self._frame = Pose(*grid.origin).compose(Pose(-self.square, -self.square))
        is_free = matcher.kinds[pooling // 2 :: pooling, pooling // 2 :: pooling] == FREE
        rows, columns = np.flatnonzero(is_free.any(axis=1)), np.flatnonzero(is_free.any(axis=0))
        # The box round the squares that are free, and its first square's middle in the field.
        self._is_free, self._corner = is_free[:0], (0.0, 0.0)
        if len(rows):
            self._is_free = is_free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
            self._corner = columns[0] + 1.5, rows[0] + 1.5

    def seconds(self, beams: BeamSet) -> float:
        """About how long it takes to search for these beams `anywhere`, and to try the answers."""
        poses: float = self._is_free.size * math.tau / self._sample(beams)[1]
        return CANDIDATES * CANDIDATE_TIME + poses * POSE_TIME

    def near(
        self, pose: Pose, metres: float, radians: float, beams: BeamSet, surfaces: Surfaces
    ) -> Start:
        """The best pose within `metres` and `radians` of `pose`."""
        points, step = self._sample(beams)
        local = self._frame.inverse().compose(pose)
        half, turns = math.ceil(metres / self.square), math.ceil(min(radians, math.pi) / step)
        yaws = local.yaw + step * np.arange(-turns, turns + 1)
        x, y = local.x / self.square - half, local.y / self.square - half
        field = self._field if surfaces.furniture else self._walls_field
        scores, best_yaws = _correlate(field, points, yaws, x, y, (2 * half + 1, 2 * half + 1))
        away = np.arange(-half, half + 1) ** 2 / half**2  # along a corridor, stay put
        best = int((scores * (1 - 0.05 * (away + away[:, None]))).argmax())
        row, column = divmod(best, len(away)) if scores.any() else (half, half)
        yaw = yaws[best_yaws[row, column]] if scores.any() else local.yaw
        return self._start(x + column, y + row, yaw, step)

    def anywhere(self, beams: BeamSet) -> list[Start]:
        """The highest peaks of the coarse score, on free ground."""
        points, step = self._sample(beams)
        yaws = np.linspace(0, math.tau, SECTORS * math.ceil(math.tau / SECTORS / step), False)
        is_free, (x, y) = self._is_free, self._corner
        if not is_free.size:
            return []
        peaks = []
        for sector in np.split(yaws, SECTORS):
            scores, best_yaws = _correlate(self._field, points, sector, x, y, is_free.shape)
            scores *= is_free
            found = np.flatnonzero((scores == _widened(scores)) & (scores > 0))
            for index in found[np.argsort(scores.flat[found], kind="stable")[-CANDIDATES:]]:
                row, column = divmod(int(index), scores.shape[1])
                peaks.append((scores[row, column], column, row, sector[best_yaws[row, column]]))
        best = sorted(peaks, reverse=True)[:CANDIDATES]
        return [self._start(x + column, y + row, yaw, step) for _, column, row, yaw in best]

    def _sample(self, beams: BeamSet) -> tuple[Points, float]:
        """Echoes spread along what was seen, in squares, and the turn that moves them by one."""
        points = (beams.rays + beams.mount) / self.square
        along = np.minimum(np.hypot(*np.diff(points, axis=0, prepend=points[:1]).T), 2).cumsum()
        points = points[np.searchsorted(along, along[-1] * (np.arange(POINTS) + 0.5) / POINTS)]
        reach = np.sort(np.hypot(*points.T))[POINTS * 3 // 4]
        return points, min(max(1.5 / max(reach, 1.0), 0.015), 0.1)

    def _start(self, x: float, y: float, yaw: float, step: float) -> Start:
        pose = self._frame.compose(Pose(x * self.square, y * self.square, yaw))
        return Start(pose, np.diag(np.square((self.square, self.square, step)) / 4))


def _correlate(
    field: Array, points: Points, yaws: Array, x: float, y: float, shape: tuple[int, ...]
) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    scores, best_yaws = np.zeros((2, shape[0] * shape[1]), np.uint16)
    correlate(field.reshape(-1), field.shape[1], points, yaws, x, y, shape[1], scores, best_yaws)
    return scores.reshape(shape), best_yaws.reshape(shape)


def _widened(scores: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """The highest of each 3 x 3 block."""
    padded = np.pad(scores, 1)
    rows = reduce(np.maximum, (padded[:-2], padded[1:-1], padded[2:]))
    return reduce(np.maximum, (rows[:, :-2], rows[:, 1:-1], rows[:, 2:]))
