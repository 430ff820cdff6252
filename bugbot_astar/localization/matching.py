"""Scan matching: the pose at which a scan's echoes best lie on the map's walls.

Gauss-Newton steps climb a likelihood field (Thrun, Burgard and Fox, Probabilistic Robotics, chapter
6.4) that is as blurred as the pose is unsure. Ray casting then says what became of each beam.
"""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import Points, Pose, as_complex, as_points, wrap_angle
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.fit_kernel import ScanFit
from bugbot_astar.localization.kalman_kernel import mahalanobis_squared
from bugbot_astar.localization.pose_filter import Array, PoseFilter, Unknowns
from bugbot_astar.localization.walls_kernel import WallMatcher, sort_cells
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.models.beam_likelihood import Outcome

MOST_ROUNDS = 8
SLIDE = 4.0
"""Cells by which a scan is slid along a corridor, to see whether anything then misfits."""
PINNING = 0.012
"""The share of its echoes that must then misfit. One or two may lie on a wall's end by chance."""
FIRM_PINNING = 0.04
"""The share of the fit that must be lost, if the pose was less sure than that to begin with."""
IDENTITY = np.eye(5)
LEAST_INFORMATION = 1e-6 * IDENTITY
ON_POSITION = np.diag((1.0, 1, 0, 0, 0))

FREE, UNKNOWN, FURNITURE, WALL, RIM, UNSORTED = range(6)
"""The kinds of cell, as in the kernel. The rim is the map's edge."""
LARGEST_FURNITURE = 3.0
"""Metres. Whatever is smaller and stands free may have been moved since the map was made."""
NEIGHBOURS = np.mgrid[-2.5:3, -2.5:3].reshape(2, -1).T
"""The offsets of the cells by a point. They reach over the unknown specks inside a pallet."""
DEPTH_SPREAD = {True: 0.3, False: 0.05}
"""How unsure it is how deep in a wall a sensor echoes, by whether the sensor fixes a pose. A few
beams cannot tell, and are used on drawn maps."""
ROUGHNESS = {True: 0.4, False: 0.05}
"""An echo that pins a direction less firmly than this, of 1, says nothing of it. Hundreds of hints
from a rough wall would otherwise add up to a false place along a corridor."""
MISFIT = np.diag(np.square((0.02, 0.02, 0.006, 0.0, 0.006)))
"""How far a right map may be bent within one view, as a covariance of a match's unknowns."""

Vectors = NDArray[np.complex128]


class Surfaces(NamedTuple):
    """What is taken to echo where the map has it, besides its walls."""

    rim: bool = False
    """The map's edge. A mat may have a rim, or the sensor may see the room beyond."""
    furniture: bool = True
    """What is small and stands free, and also the unknown cells that may hide such things."""


class Traces(NamedTuple):
    """What became of each beam that echoed, and then of each silent one."""

    outcomes: Array
    """A row of the probabilities of each Outcome, times the beam's share of the outline."""
    passed: NDArray[np.uint8]
    """The most solid kind of cell that it entered."""
    points: Points
    """Where on the map it did so, or else where it ended."""
    warp: float
    """The variance, in m², with which whole stretches of wall are off their mapped places."""

    @property
    def at_furniture(self) -> tuple[Points, NDArray[np.bool_]]:
        """Where beams met the map's furniture, and whether each ended there."""
        outcomes = self.outcomes
        is_hit = outcomes[:, Outcome.ON_FURNITURE] > outcomes.sum(axis=1) / 2
        went_on = outcomes[:, Outcome.THROUGH_FURNITURE] + outcomes[:, Outcome.SILENT] > 0
        has_met = is_hit | (went_on & (self.passed == FURNITURE))
        return self.points[has_met], is_hit[has_met]


class Start(NamedTuple):
    """A coarse search's answer."""

    pose: Pose
    covariance: Array


class Match(NamedTuple):
    """What one scan says of an estimate's `unknowns` (see `PoseFilter.update`)."""

    unknowns: Unknowns
    information: Array
    information_vector: Array
    shift: Array
    """From the estimate's values to the likeliest."""
    hits: Array
    """Each echo's probability of being from something on the map."""
    hit_count: float
    """The sum of those."""
    on_furniture: float
    """How many echoes are from its furniture."""
    degenerate_direction: Array | None = None
    """A unit vector along which the scan would fit anywhere."""

    def mahalanobis_squared(self, estimate: PoseFilter) -> float:
        """The squared Mahalanobis distance from the estimate to what the scan alone says."""
        information = self.information + LEAST_INFORMATION
        return mahalanobis_squared(
            estimate.covariance, self.unknowns, information, self.information_vector
        )

    def without_orbit(self, radius: float) -> Match:
        """The match, less what it says of the way round an outline that is within this `radius`.

        A pillar has a range and a bearing. The few cells that it is drawn with seem to show its
        heading too, and scan after scan would add up to a false one.
        """
        (xx, xy, xt), (_, yy, yt), (_, _, tt) = self.information[:3, :3].tolist()
        firmness = xx + yy
        xx, yy = xx + 1e-3 * firmness + 1e-9, yy + 1e-3 * firmness + 1e-9
        determinant = xx * yy - xy * xy
        x, y = (xy * yt - yy * xt) / determinant, (xy * xt - xx * yt) / determinant
        if tt + x * xt + y * yt >= firmness * radius**2:
            return self
        orbit = np.array((x, y, 1.0, 0.0, 0.0))
        pull = self.information @ orbit
        share = pull / (pull @ orbit + 1e-9)
        return self._replace(
            information=self.information - np.outer(share, pull),
            information_vector=self.information_vector - share * (orbit @ self.information_vector),
        )


class Matcher:
    """Matches scans against one map. It changes no estimate, and any thread may use it."""

    def __init__(self, grid: GridMap, rule: WallRule) -> None:
        self.grid = grid
        self.kinds = _kinds(grid, rule)
        """The kind of each cell."""
        self.has_furniture = bool((self.kinds == FURNITURE).any())
        self.is_drawn = not (self.kinds == UNKNOWN).any()
        edge = np.concatenate((*self.kinds[[0, -1]], *self.kinds.T[[0, -1]]))
        self._is_mat = bool((edge == FREE).mean() > 0.5)  # and not a building's cropped map
        self.walls = WallMatcher(self.kinds, np.array(grid.placement))

    def is_furniture(self, points: Points) -> NDArray[np.bool_]:
        """Which of some points on the map are by its furniture, and by nothing more solid."""
        around = self.grid.points_to_grid(points)[:, None] + NEIGHBOURS
        columns, rows = np.clip(around, 0, np.subtract(self.kinds.shape[::-1], 1)).astype(int).T
        return np.asarray(self.kinds[rows, columns].max(axis=0) == FURNITURE)

    def unknowns(self, estimate: PoseFilter, beams: BeamSet) -> Unknowns:
        """Where in the filter's state the things are that these beams tell of."""
        sensor = beams.sensor
        return estimate.unknowns(sensor.name, sensor.noise.scale, DEPTH_SPREAD[sensor.fixes_pose])

    def match(
        self,
        estimate: PoseFilter,
        beams: BeamSet,
        surfaces: Surfaces,
        start: Start | None = None,
    ) -> Match:
        """Climb from the estimate, or from a coarse search's `start`.

        Echoes are first paired with walls as far off as the pose is unsure, and then ever nearer.
        """
        unknowns = self.unknowns(estimate, beams)
        prior, spread = estimate.mean.take(unknowns), estimate.covariance_of(unknowns)
        shift, blur, cell = np.zeros(5), spread.copy(), self.grid.resolution
        if start:
            shift[:3] = start.pose - prior[:3]
            shift[2] = wrap_angle(shift[2])
            blur[:3] = blur[:, :3] = 0
            blur[:3, :3] = start.covariance
        # The squared cells by which a unit of each unknown moves a typical echo.
        per_metre, per_radian = cell**-2, (beams.reach / cell) ** 2
        leverage = np.array((per_metre, per_metre, per_radian, 1.0, per_radian))
        if is_lidar := beams.sensor.fixes_pose:  # It may overrule odometry that has slipped.
            for axis, cells in enumerate((per_metre, per_metre, per_radian)):
                spread[axis, axis] += 1 / cells
        fit = self._fit(beams, surfaces)
        fit.climb(prior, spread, shift, blur, leverage, MOST_ROUNDS if is_lidar else 1)
        counts = fit.hit_count, fit.furniture_count
        return Match(unknowns, fit.information, fit.information_vector, shift, fit.hits, *counts)

    def without_sliding(
        self, match: Match, estimate: PoseFilter, beams: BeamSet, surfaces: Surfaces
    ) -> Match:
        """The match, less what it says of a direction in which the scan would fit anywhere.

        The steps of a slanting wall's cells seem to fix a place along it, but the wall is smooth.
        """
        (xx, xy), (_, yy) = match.information[:2, :2].tolist()
        weakest, cell = math.atan2(2 * xy, xx - yy) / 2 + math.pi / 2, self.grid.resolution
        cos, sin, slide = math.cos(weakest), math.sin(weakest), SLIDE * cell
        entry = estimate.covariance.item
        variance = cos * cos * entry(0, 0) + 2 * cos * sin * entry(0, 1) + sin * sin * entry(1, 1)
        is_rough = variance > slide**2
        if xx * yy - xy * xy > 0.18 * (xx + yy) ** 2 and not is_rough:
            return match  # The weakest way has a third of the best.
        way, best = np.array((cos, sin, 0, 0, 0)), estimate.mean.take(match.unknowns) + match.shift
        fit, blur = self._fit(beams, surfaces), ON_POSITION * (0.8 * cell) ** 2

        def hits_at(metres: float) -> Array:
            fit.weigh(best + metres * way, blur)
            return fit.hits

        # Where a wall ends, the scan may be held one way and yet free the other.
        if is_rough:
            most = (1 - FIRM_PINNING) * hits_at(0).sum()
            is_held = all(hits_at(each).sum() < most for each in (slide, -slide))
            if is_held and (rival := self._look_alike(match, estimate, beams, surfaces, way)):
                if match.hit_count < (1 - FIRM_PINNING) * rival.hit_count:
                    return self.without_sliding(rival, estimate, beams, surfaces)
                is_held = False
        else:
            fewest = max(2, PINNING * len(match.hits))
            # A shut door that the map has open loses echoes at one jamb, but gains at the other.
            losses = (match.hits - hits_at(each) for each in (slide, -slide))
            is_held = all((each > 0.6).sum() - (each < -0.6).sum() >= fewest for each in losses)
        if is_held:
            return match
        across = IDENTITY - np.outer(way, way)
        information, shift = across @ match.information @ across, across @ match.shift
        slope = across @ (match.information_vector - match.information @ match.shift)
        information_vector = slope + information @ shift
        return match._replace(
            information=information,
            information_vector=information_vector,
            shift=shift,
            degenerate_direction=way[:2],
        )

    def _look_alike(
        self, match: Match, estimate: PoseFilter, beams: BeamSet, surfaces: Surfaces, way: Array
    ) -> Match | None:
        """The best other match along the `way` and within the estimate's window, if it fits about
        as well. Over a long stretch, a wall's bumps and doors are bound to repeat."""
        slide, reach = SLIDE * self.grid.resolution, estimate.window[0]
        level = estimate.mean.take(match.unknowns) + match.shift - way * (way @ match.shift)
        spread = np.diag(np.square((slide, slide, slide / beams.reach)) / 4)
        places = (Pose(*(level + each * way)[:3]) for each in np.arange(-reach, reach, slide))
        fits = (self.match(estimate, beams, surfaces, Start(each, spread)) for each in places)
        others = (each for each in fits if abs(way @ (each.shift - match.shift)) > slide)
        best = max(others, key=lambda each: each.hit_count, default=None)
        return best if best and best.hit_count > (1 - FIRM_PINNING) * match.hit_count else None

    def trace(self, estimate: PoseFilter, beams: BeamSet, surfaces: Surfaces) -> Traces:
        """Follow each beam across the map, from where the filter has the robot."""
        unknowns, fit = self.unknowns(estimate, beams), self._fit(beams, Surfaces(surfaces.rim))
        blur = MISFIT if beams.sensor.fixes_pose else estimate.covariance_of(unknowns)
        fit.weigh(estimate.mean.take(unknowns), blur)
        sensor, echoes = estimate.pose.compose(Pose(*beams.mount)), len(beams.rays)
        rays = as_complex(beams.all_rays) * cmath.rect(1.0, sensor.yaw)
        passed, by = self._passes(sensor, rays, surfaces.rim)
        outcomes = np.zeros((len(rays), len(Outcome)))
        fit.sort_echoes(beams.ranges, beams.shares, passed, by, outcomes)
        outcomes[echoes:, Outcome.SILENT] = passed[echoes:] >= FURNITURE
        points = as_points(rays * (1 - by / abs(rays)) + complex(sensor.x, sensor.y))
        return Traces(outcomes, passed, points, fit.warp())

    def near_furniture(
        self, estimate: PoseFilter, beams: BeamSet, metres: float
    ) -> NDArray[np.bool_]:
        """Which echoes are likelier from furniture that has moved so far than from a wall."""
        unknowns, fit = self.unknowns(estimate, beams), self._fit(beams, Surfaces())
        blur = ON_POSITION * min(metres, 6 * self.grid.resolution) ** 2
        fit.weigh(estimate.mean.take(unknowns), blur)
        return 2 * fit.furniture_hits > fit.hits

    def cast(self, sensor: Pose, rays: Vectors, surfaces: Surfaces) -> Array:
        """The metres along each of some vectors from `sensor` to a wall; NaN if it meets none."""
        passed, by = self._passes(sensor, rays, surfaces.rim)
        return np.asarray(abs(rays) - np.where(passed >= FURNITURE, by, np.nan).reshape(rays.shape))

    def is_free(self, sensor: Pose, rays: Vectors) -> NDArray[np.bool_]:
        """Which of some vectors from `sensor` cross only ground that the map calls free."""
        return np.asarray(self._passes(sensor, rays, has_rim=False)[0] == FREE)

    def sees_edge(self, estimate: PoseFilter, beams: BeamSet) -> bool:
        """Whether any of the echoes may be from a rim round the map."""
        if not self._is_mat:
            return False
        sensor, rays = beams.seen_from(estimate.pose)
        slack = estimate.window[0] + self.grid.resolution
        slacks = slack + 3 * beams.sensor.noise.sigma(beams.ranges)
        longer = as_complex(rays) * (1 + slacks / beams.ranges)
        passed, by = self._passes(sensor, longer, has_rim=True)
        return bool(((passed == RIM) & (by < 2 * slacks)).any())

    def _passes(
        self, sensor: Pose, rays: ArrayLike, has_rim: bool
    ) -> tuple[NDArray[np.uint8], Array]:
        """The most solid kind of cell that each vector x + iy passes, and by how many metres."""
        vectors = as_points(rays)
        passed, by = np.empty(len(vectors), np.uint8), np.empty(len(vectors))
        self.walls.trace(sensor.x, sensor.y, vectors, has_rim, passed, by)
        return passed, by

    def _fit(self, beams: BeamSet, surfaces: Surfaces) -> ScanFit:
        noise = *beams.sensor.noise[:3], ROUGHNESS[beams.sensor.fixes_pose]
        return ScanFit(self.walls, beams.rays, beams.mount, noise, surfaces)


def _kinds(grid: GridMap, rule: WallRule) -> NDArray[np.int8]:
    is_occupied = rule.walls(grid.cells)
    kinds: NDArray[np.int8] = (grid.cells < 0).view(np.int8)
    kinds[is_occupied] = UNSORTED
    longest = min(LARGEST_FURNITURE / grid.resolution, max(kinds.shape) / 4)
    sort_cells(kinds, np.empty((np.count_nonzero(is_occupied), 2), np.intc), int(longest))
    return kinds
