"""A second opinion for a sensor with a few beams: a fixed-lag smoother that looks for a box.

A filter that has taken a shallow box for the wall behind it cannot take that back, and rejects the
echoes that would put it right. So the latest views are fitted afresh and all at once, with a box
before each stretch of wall in turn. This is a generalized likelihood ratio test, as in a satellite
receiver's fault detection and exclusion.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import Pose, as_complex, as_points
from bugbot_astar.localization.beams import BeamSet
from bugbot_astar.localization.hypotheses.few_beams import SuspectedBox
from bugbot_astar.localization.matching import Matcher, Surfaces, Vectors
from bugbot_astar.localization.pose_filter import BIASES, Array, PoseFilter

VIEWS = 64
"""So many views are kept, which is enough for an approach and a look round."""
VIEW_SPACING = (0.05, 0.14)
"""The metres or radians of motion that make a new view."""
MISFIT, FEWEST_MISFITS, FIT_PERIOD = 2.5, 4, 4
"""While the views have so many echoes so many deviations off, every so many views are fitted."""
DEEPEST_BOX = 0.1
"""Metres. An echo that is further from its wall misleads no filter."""
BOX_REACHES = np.array((0.12, 0.2, 0.28, 0.36, 0.5))
"""The metres from a box's middle to its ends."""
PATCH = 0.06
"""Metres. The echoes from so much wall are averaged."""
SHARED_ERROR = 0.25
"""The share of an echo's variance that it has in common with the others of its patch."""
MAP_ERROR = {True: 0.5, False: 1.5}
"""The cells by which a wall may be misplaced, by whether the map was drawn. One that a sensor made
has rough walls and rounded corners."""
CONVINCING = 12.0
"""The log-odds by which a box must explain the views better than none."""
RIGHT_TO_LEFT = np.array([[-1j], [0], [1j]])


class _View(NamedTuple):
    """Those of a scan's echoes that are near a flat wall."""

    odometry: Pose
    mount: complex
    rays: Vectors
    walls: Vectors
    """A point of each one's wall, on the map."""
    normals: Vectors
    """The unit vector that leads into that wall."""
    sigmas: Array
    """The deviation of the echo along that vector, in metres."""
    misfits: int


class Smoother:
    """Keeps the latest views. They hold while the robot is not pushed, and `surfaces` echo."""

    def __init__(self, surfaces: Surfaces) -> None:
        self._surfaces = surfaces
        self._views: deque[_View] = deque(maxlen=VIEWS)
        self._unfitted = 0  # views

    def review(
        self, matcher: Matcher, beams: BeamSet, estimate: PoseFilter
    ) -> tuple[PoseFilter, SuspectedBox] | None:
        """Take a scan that has corrected `estimate`. If a box has misled that, a better one."""
        if self._views:
            forward, left, turn = self._views[-1].odometry.motion_to(estimate.odometry)
            if math.hypot(forward, left) < VIEW_SPACING[0] and abs(turn) < VIEW_SPACING[1]:
                return None
        self._views.append(_view_of(matcher, estimate, beams, self._surfaces))
        self._unfitted += 1
        misfits = sum(each.misfits for each in self._views)
        if self._unfitted < FIT_PERIOD or misfits < FEWEST_MISFITS:
            return None
        self._unfitted, fresh = 0, estimate.pushed()
        place = self._fit(fresh, matcher.unknowns(fresh, beams)[-1])
        if place is None or math.dist(fresh.pose[:2], estimate.pose[:2]) < fresh.window[0] / 4:
            return None
        return fresh, SuspectedBox(fresh.correction.inverse().transform(place)[0], beams.scan.time)

    def _fit(self, estimate: PoseFilter, scale: int) -> Array | None:
        """If the views show a box, correct `estimate` by them, and say where on the map it is."""
        places, normals, table = self._patches(estimate, scale)
        depths, units, slopes = table[:, 0], table[:, 1], table[:, 2:]
        # Each row says what a box of unit depth would add to the patches' depths.
        is_covered = abs(places - places[:, None]) < BOX_REACHES[:, None, None]
        is_alike = (normals / normals[:, None]).real > 0.7
        boxes = -(is_covered & is_alike).reshape(-1, len(places)).astype(float) * units
        links = slopes @ estimate.covariance
        weights = np.linalg.inv(np.eye(len(places)) + links @ slopes.T)
        weighed = boxes @ weights
        information = (weighed * boxes).sum(axis=1) + DEEPEST_BOX**-2
        thickness = np.maximum(weighed @ depths / information, 0)
        log_odds = information * thickness**2 / 2
        best = int(log_odds.argmax())
        unexplained = depths @ weights @ depths - 2 * log_odds[best]
        if log_odds[best] < CONVINCING or unexplained > len(places):  # as after a push
            return None
        # Where several boxes would explain them, the estimate is as unsure as those differ.
        shares = np.exp(log_odds - log_odds[best])
        shares /= shares.sum()
        effects = weighed @ links
        shifts = thickness[:, None] * effects - depths @ weights @ links
        estimate.shift(shift := shares @ shifts)
        estimate.covariance += (shares * (shifts - shift).T) @ (shifts - shift)
        estimate.covariance += (shares / information * effects.T) @ effects
        estimate.covariance -= links.T @ weights @ links
        return as_points(places[[best % len(places)]])

    def _patches(self, estimate: PoseFilter, scale: int) -> tuple[Vectors, Vectors, Array]:
        """The place and the normal of each patch of wall that has echoed, and a row for it.

        That holds its echoes' depth behind it, one metre, and the depth's slopes by the state, all
        in deviations. `scale` says where in the state the sensor's scale is.
        """
        past, chain, rows = estimate.copy(), np.eye(len(estimate.mean)), []
        past.covariance[:] = 0
        for view in reversed(self._views):
            chain[:3] = past.predict(view.odometry) @ chain[: BIASES.stop]
            x, y, yaw = past.pose
            facing = np.exp(1j * yaw) / view.normals
            offsets = (view.mount + view.rays) * facing
            depths = ((complex(x, y) - view.walls) / view.normals + offsets).real
            slopes = np.column_stack((as_points(view.normals), -offsets.imag)) @ chain[:3]
            slopes[:, scale] = (view.rays * facing).real
            sigmas = np.sqrt(view.sigmas**2 + past.covariance[0, 0])
            rows.append(np.column_stack((depths, np.ones_like(depths), slopes)) / sigmas[:, None])
        walls = np.concatenate([view.walls for view in reversed(self._views)])
        normals = np.concatenate([view.normals for view in reversed(self._views)])
        _, firsts, which = np.unique(np.round(walls / PATCH), True, True)
        members = which == np.arange(len(firsts))[:, None]
        counts = members.sum(axis=1)
        table = members @ np.vstack(rows) / np.sqrt(counts + SHARED_ERROR * counts**2)[:, None]
        return members @ walls / counts, normals[firsts], table


def _view_of(matcher: Matcher, estimate: PoseFilter, beams: BeamSet, surfaces: Surfaces) -> _View:
    """Find each echo's wall by casting its beam, and one to each side of it."""
    sensor, on_map = beams.seen_from(estimate.pose)
    ranges, cell = beams.ranges, matcher.grid.resolution
    aside: Array = np.minimum(4 * cell / ranges, 0.2)
    fan: Vectors = np.exp(RIGHT_TO_LEFT * aside)
    ways = fan * as_complex(on_map) / ranges
    lengths = matcher.cast(sensor, ways * (1.2 * ranges + 2 * DEEPEST_BOX), surfaces)
    right, middle, left = ways * np.where(is_met := np.isfinite(lengths), lengths, 0.0)
    normals = np.exp(1j * np.angle(-1j * (left - right)))
    is_flat = abs(((middle - left) / normals).real) < 0.7 * cell
    facing = (ways[1] / normals).real
    scale = estimate.mean[matcher.unknowns(estimate, beams)[-1]]
    misses = abs(ranges * (1 + scale) - lengths[1]) * facing
    kept = is_met.all(axis=0) & is_flat & (misses < DEEPEST_BOX) & (facing > 0.4)
    # A wall behind more than a fringe of unknown cells has a near side that was never mapped.
    kept &= matcher.is_free(sensor, ways[1] * np.maximum(abs(middle) - 2 * cell, cell))
    sigmas = np.hypot(beams.sensor.noise.sigma(ranges) * facing, MAP_ERROR[matcher.is_drawn] * cell)
    rays, walls = as_complex(beams.rays)[kept], complex(*sensor[:2]) + middle[kept]
    misfits = int(np.count_nonzero(kept & (misses > MISFIT * sigmas)))
    mount = complex(*beams.mount)
    return _View(estimate.odometry, mount, rays, walls, normals[kept], sigmas[kept], misfits)
