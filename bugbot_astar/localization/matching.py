"""The pose at which a sweep's echoes best lie on the map's walls."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.localization.echoes import Echoes
from bugbot_astar.localization.estimate import Array, Estimate
from bugbot_astar.localization.walls_kernel import Walls
from bugbot_astar.maps.grid import GridMap

INDEPENDENT_ECHOES = 40
"""A map's errors are shared by neighbouring beams, so a scan is worth at most this many."""
MOST_ROUNDS = 8
SURPRISE = 16.0
"""A squared Mahalanobis distance that chance gives a pose once in a thousand times."""
IDENTITY = np.eye(5)


class Fit(NamedTuple):
    """Shares of a sweep's echoes. The rest ended early, as on anything that is not mapped."""

    on_walls: float
    through_walls: float
    """Those that passed a mapped wall and ended on none."""

    @property
    def score(self) -> float:
        """Clutter is commoner than glass, so an echo from behind a wall counts against a pose."""
        return self.on_walls - 2 * self.through_walls

    def has_collapsed_from(self, usual: Fit) -> bool:
        """Whether the pose must be wrong: a crowd hides walls, but lets nothing through them."""
        is_halved = self.on_walls < 0.6 * usual.on_walls
        return is_halved and self.through_walls > usual.through_walls + 0.15


@dataclass(frozen=True, eq=False)
class Match:
    """What one sweep says of an estimate's `unknowns` (see `Estimate.absorb`)."""

    unknowns: list[int]
    information: Array
    evidence: Array
    shift: Array
    """From the estimate's values to the likeliest."""
    pose: Pose
    on_walls: Array
    """Each echo's probability."""


class Matcher:
    """Matches sweeps against one map. It changes no estimate, and any thread may use it."""

    def __init__(self, grid: GridMap) -> None:
        self.grid = grid
        self.walls = Walls(np.require(grid.cells, requirements="W"), np.array(grid.placement))

    def match(
        self,
        estimate: Estimate,
        echoes: Echoes,
        has_rim: bool,
        start: tuple[Pose, Array] | None = None,
    ) -> Match:
        """Climb from the estimate, or from a coarse search's `start`: a pose and its covariance.

        Echoes are first paired with walls as far off as the pose is unsure, and then ever nearer.
        """
        unknowns = estimate.unknowns(echoes.sensor, echoes.model.scale)
        prior, spread = estimate.mean[unknowns], estimate.covariance[unknowns][:, unknowns]
        shift, blur, cell = np.zeros(5), spread.copy(), self.grid.resolution
        if start:
            shift[:3] = start[0] - prior[:3]
            shift[2] = wrap_angle(shift[2])
            blur[:3] = blur[:, :3] = 0
            blur[:3, :3] = start[1]
        # A metre of each unknown moves a typical echo by this many cells.
        reach = float(np.abs(echoes.rays).mean()) * 1.5
        leverage = np.array((1, 1, reach, cell, reach)) / cell
        if echoes.is_lidar:  # it may overrule odometry that has slipped
            spread = spread + np.diag((1, 1, 1, 0, 0) / leverage**2)
        weight = min(INDEPENDENT_ECHOES / len(echoes.rays), 1.0)
        noise, on_walls = np.array(echoes.model[:3]), np.empty(len(echoes.rays))
        for _ in range(MOST_ROUNDS):
            information, slope = np.zeros((5, 5)), np.zeros(5)
            self.walls.fit(
                echoes.rays, *echoes.mount, noise, prior + shift, blur, has_rim,
                information, slope, on_walls,
            )  # fmt: skip
            information *= weight
            evidence = weight * slope + information @ shift
            after = np.linalg.solve(IDENTITY + spread @ information, spread)
            step = after @ evidence - shift
            shift += step
            if not echoes.is_lidar:  # so few echoes cannot check each other
                break
            if ((step * step + blur.diagonal() / 4) @ (leverage * leverage)) < 0.15:
                break
            blur = blur / 5
        x, y, yaw = (prior + shift)[:3].tolist()
        return Match(unknowns, information, evidence, shift, Pose(x, y, yaw), on_walls)

    def fit(self, match: Match, echoes: Echoes) -> Fit:
        """How well the map explains the sweep."""
        strays = np.flatnonzero(match.on_walls < 0.5)
        sensor, rays = echoes.seen_from(match.pose)
        beyond = self.walls.cast_all(sensor.x, sensor.y, rays[strays])
        through = np.count_nonzero(beyond > 4 * self.grid.resolution + 5 * echoes.model.range)
        return Fit(1 - len(strays) / len(rays), through / len(rays))


def surprise(estimate: Estimate, match: Match) -> float:
    """The squared Mahalanobis distance between the estimate and what the sweep alone says."""
    spread = estimate.covariance[match.unknowns][:, match.unknowns]
    information = match.information + 1e-6 * IDENTITY
    both = information + information @ spread @ information
    return float(match.evidence @ np.linalg.solve(both, match.evidence))
