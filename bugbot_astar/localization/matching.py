"""The pose at which a sweep's echoes best lie on the map's walls."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import Points, Pose, wrap_angle
from bugbot_astar.localization.echoes import BeamSet
from bugbot_astar.localization.estimate import Array, PoseEstimate
from bugbot_astar.localization.walls_kernel import WallMatcher
from bugbot_astar.maps.grid import GridMap

INDEPENDENT_ECHOES = 100
"""A map's errors are shared by neighbouring beams, so a scan is worth at most this many."""
MOST_ROUNDS = 8
SETTLED = 0.03
"""Squared cells by which a round may still move a typical echo."""
SURPRISE = 16.0
"""A squared Mahalanobis distance that chance gives a pose once in a thousand times."""
SLIDE = 4.0
"""Cells by which a scan is slid along a corridor, to see whether anything then misfits."""
IDENTITY = np.eye(5)


class Fit(NamedTuple):
    """Shares of what a sweep saw. The rest ended early, as on anything that is not mapped."""

    on_walls: float
    through_walls: float
    """Those that passed a mapped wall and ended on none."""

    @property
    def score(self) -> float:
        """Clutter is commoner than glass, so an echo from behind a wall counts against a pose."""
        return self.on_walls - 2 * self.through_walls


class Start(NamedTuple):
    """A coarse search's answer."""

    pose: Pose
    covariance: Array


@dataclass(frozen=True, eq=False)
class Match:
    """What one sweep says of an estimate's `unknowns` (see `PoseEstimate.absorb`)."""

    unknowns: list[int]
    information: Array
    evidence: Array
    shift: Array
    """From the estimate's values to the likeliest."""
    pose: Pose
    on_walls: Array
    """Each echo's probability."""
    open_way: Array | None = None
    """A unit vector along which the sweep would fit anywhere."""

    def surprise(self, estimate: PoseEstimate) -> float:
        """The squared Mahalanobis distance from the estimate to what the sweep alone says."""
        spread = estimate.covariance[self.unknowns][:, self.unknowns]
        information = self.information + 1e-6 * IDENTITY
        both = information + information @ spread @ information
        return float(self.evidence @ np.linalg.solve(both, self.evidence))


class Matcher:
    """Matches sweeps against one map. It changes no estimate, and any thread may use it."""

    def __init__(self, grid: GridMap) -> None:
        self.grid = grid
        self.walls = WallMatcher(np.require(grid.cells, requirements="W"), np.array(grid.placement))

    def match(
        self,
        estimate: PoseEstimate,
        echoes: BeamSet,
        has_rim: bool,
        start: Start | None = None,
    ) -> Match:
        """Climb from the estimate, or from a coarse search's `start`.

        Echoes are first paired with walls as far off as the pose is unsure, and then ever nearer.
        """
        unknowns = estimate.unknowns(echoes.sensor, echoes.model.scale, echoes.model.depth)
        prior, spread = estimate.mean[unknowns], estimate.covariance[unknowns][:, unknowns]
        shift, blur, cell = np.zeros(5), spread.copy(), self.grid.resolution
        if start:
            shift[:3] = start.pose - prior[:3]
            shift[2] = wrap_angle(shift[2])
            blur[:3] = blur[:, :3] = 0
            blur[:3, :3] = start.covariance
        # The squared cells by which a unit of each unknown moves a typical echo.
        reach = echoes.reach
        leverage = np.square((1, 1, reach, cell, reach)) / cell**2
        if echoes.is_lidar:  # it may overrule odometry that has slipped
            spread = spread + np.diag((1, 1, 1, 0, 0) / leverage)
        for rounds_left in reversed(range(MOST_ROUNDS if echoes.is_lidar else 1)):
            # While the pose is rough, a few echoes show the way as well as all would.
            is_rough = rounds_left > 0 and blur.diagonal() @ leverage > 1
            rays = echoes.few_rays if is_rough else echoes.rays
            information, slope, on_walls = self._weigh(rays, echoes, prior + shift, blur, has_rim)
            weight = min(INDEPENDENT_ECHOES / len(rays), 1.0)
            information *= weight
            evidence = weight * slope + information @ shift
            step = np.linalg.solve(IDENTITY + spread @ information, spread @ evidence) - shift
            shift += step
            if not is_rough and (step * step + blur.diagonal() / 4) @ leverage < SETTLED:
                break
            blur = blur / 6
        x, y, yaw = (prior + shift)[:3].tolist()
        return Match(unknowns, information, evidence, shift, Pose(x, y, yaw), on_walls)

    def without_sliding(
        self, match: Match, estimate: PoseEstimate, echoes: BeamSet, has_rim: bool
    ) -> Match:
        """The match, less what it says of a direction in which the scan would fit anywhere.

        The steps of a slanting wall's cells seem to fix a place along it, but the wall is smooth.
        """
        (xx, xy), (_, yy) = match.information[:2, :2].tolist()
        if xx * yy - xy * xy > 0.18 * (xx + yy) ** 2:  # the weakest way has a third of the best
            return match
        weakest = math.atan2(2 * xy, xx - yy) / 2 + math.pi / 2
        way = np.array((math.cos(weakest), math.sin(weakest), 0, 0, 0))
        best, cell = estimate.mean[match.unknowns] + match.shift, self.grid.resolution
        blur = np.diag((1.0, 1, 0, 0, 0)) * (0.8 * cell) ** 2
        # Where a wall ends, the scan may be held one way and yet free the other.
        for slid in (best + SLIDE * cell * way, best - SLIDE * cell * way):
            on_walls = self._weigh(echoes.rays, echoes, slid, blur, has_rim)[2]
            if np.count_nonzero(match.on_walls - on_walls > 0.6) < 2:
                break
        else:
            return match
        across = IDENTITY - np.outer(way, way)
        information, shift = across @ match.information @ across, across @ match.shift
        slope = across @ (match.evidence - match.information @ match.shift)
        evidence = slope + information @ shift
        return replace(
            match, information=information, evidence=evidence, shift=shift, open_way=way[:2]
        )

    def fit(self, match: Match, echoes: BeamSet) -> Fit:
        """How well the map explains the sweep."""
        strays = np.flatnonzero(match.on_walls < 0.5)
        sensor, rays = echoes.seen_from(match.pose)
        beyond = self.walls.beyond(sensor.x, sensor.y, rays[strays])
        through = strays[beyond > 4 * self.grid.resolution + 5 * echoes.model.range]
        return Fit(float(echoes.shares @ match.on_walls), float(echoes.shares[through].sum()))

    def _weigh(
        self, rays: Points, echoes: BeamSet, guess: Array, blur: Array, has_rim: bool
    ) -> tuple[Array, Array, Array]:
        """The log-likelihood's curvature and slope at `guess`, and each echo's probability."""
        results = np.zeros((5, 5)), np.zeros(5), np.empty(len(rays))
        self.walls.fit(rays, *echoes.mount, np.array(echoes.model), guess, blur, has_rim, *results)
        return results
