"""What the robot saw from one place: one scan of a lidar, or many of a sensor with few beams."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import as_complex, as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.dead_reckoning import DeadReckoning, Motion
from bugbot_astar.mapping.graph.echoes import (
    END,
    FREE_LENGTH,
    SPACING,
    BeamEnds,
    Complexes,
    EchoFit,
)
from bugbot_astar.models.sensor import SensorModel

LONGEST_GATHERING = 1.25
"""A keyframe is gathered along no more of the way than this many metres in a building."""
FEWEST_BEAMS, MOST_BEAMS = 200, 400
"""A look all round needs so many beams, and a lidar's scan is thinned to so many."""
MOST_SCANS, SCANS_AT_REST = 250, 6
"""Only so many scans are gathered in all, and from one pose."""
BEARINGS = 180
"""The sectors in which a keyframe notes how far it saw."""


@dataclass(frozen=True, eq=False)
class Keyframe:
    """Everything in it is in metres in the body's frame at `stamp`, with `biases` taken out."""

    stamp: float
    surfaces: Array
    """Rows as `surfaces_kernel` has them."""
    beams: NDArray[np.float32]
    """Rows as `draw_beams` takes them."""
    view: float
    """The radians that it covers."""
    biases: Array
    warps: Complexes | None = None
    """If it was gathered: how a unit of each bias moves each beam's end."""

    @cached_property
    def centre(self) -> complex:
        """The middle of what it saw."""
        return complex(*self.surfaces[:, 1:3].sum(axis=0)) / max(len(self.surfaces), 1)

    @property
    def reach(self) -> float:
        """How far it saw, in metres."""
        return float(np.hypot(*self.beams[:, END].T).max(initial=0))

    def surfaces_with(self, biases: Array) -> Array:
        """The surfaces, if the odometry has these biases."""
        if self.warps is None:
            return self.surfaces
        rows, change = self.surfaces.copy(), biases - self.biases
        rows[:, 1] += rows[:, 5::2] @ change
        rows[:, 2] += rows[:, 6::2] @ change
        return rows

    def beams_with(self, biases: Array) -> Array:
        """A copy of the beams, if the odometry has these biases."""
        rows = self.beams.astype(np.float64)
        if self.warps is not None:
            rows[:, END] += as_points(self.warps @ (biases - self.biases))
        return rows

    def saw_through(self, points: Complexes, margin: float) -> NDArray[np.bool_]:
        """Which points it saw well past, with every beam that went their way."""
        passed: NDArray[np.bool_] = 1.03 * abs(points) + margin < self._clear[_sector(points)]
        return passed

    @cached_property
    def _clear(self) -> Array:
        """The least range in and beside each sector, or 0 where none is known."""
        ends = as_complex(self.beams[:, END])
        least = np.full(BEARINGS, np.inf)
        order = np.argsort(-abs(ends))
        least[_sector(ends[order])] = (abs(ends) * (self.beams[:, FREE_LENGTH] > 0))[order]
        least[np.isinf(least)] = 0
        clear: Array = np.min([np.roll(least, shift) for shift in (-1, 0, 1)], axis=0)
        return clear


def keyframe_of(
    scan: DeskewedScan, sensor: SensorModel, stamp: float, biases: Array, scale: float
) -> Keyframe:
    """The keyframe that one scan of a lidar makes."""
    stride = 1 + (len(scan.ranges) - 1) // MOST_BEAMS
    fit = EchoFit(BeamEnds.of(scan, sensor, stride, scale), sensor, stride * scan.angle_step, scale)
    return Keyframe(stamp, fit.surfaces()[0], fit.rays(), scan.view, biases)


class Gathering:
    """Joins the scans of a few beams by the odometry, until they show enough to be matched.

    `reckoning` starts at the first of them.
    """

    def __init__(self, reckoning: DeadReckoning, stamp: float, scale: float) -> None:
        self.reckoning = reckoning
        self._stamp, self._scale = stamp, scale
        self._scans: list[tuple[Motion, BeamEnds]] = []
        self._turn = self._leftmost = self._rightmost = self._view = 0.0
        self._spot, self._looks, self._beams = reckoning.odometry, 0, 0

    @property
    def view(self) -> float:
        """The radians that the scans cover."""
        return self._leftmost - self._rightmost + self._view

    @property
    def is_complete(self) -> bool:
        """Whether the robot has looked all round, gone far enough, or come to rest."""
        return (
            (self.view >= math.tau and self._beams >= FEWEST_BEAMS)
            or math.hypot(*self.reckoning.pose[:2]) > LONGEST_GATHERING * self._scale
            or self._looks >= SCANS_AT_REST
            or len(self._scans) >= MOST_SCANS
        )

    def add(self, scan: DeskewedScan, sensor: SensorModel) -> None:
        """Take one more scan."""
        self.reckoning.follow(scan.body)
        forward, left, turn = self._spot.motion_to(scan.body)
        if math.hypot(forward, left) > SPACING * self._scale / 4 or abs(turn) > 0.01:
            self._spot, self._looks, self._turn = scan.body, 0, self._turn + turn
        self._looks, self._beams = self._looks + 1, self._beams + len(scan.ranges)
        self._leftmost = max(self._leftmost, self._turn)
        self._rightmost = min(self._rightmost, self._turn)
        self._view = scan.view
        self._scans.append((self.reckoning.motion, BeamEnds.of(scan, sensor, 1, self._scale)))

    def keyframe(self, sensor: SensorModel) -> Keyframe:
        """All that has been gathered, which must be something."""
        motions, scans = zip(*self._scans, strict=True)
        mounts, seen, has_echo = map(np.concatenate, zip(*scans, strict=True))
        counts = [len(each.ends) for each in scans]
        x, y, yaw = np.array([each.pose for each in motions]).repeat(counts, axis=0).T
        slopes = np.array([each.slopes for each in motions]).repeat(counts, axis=0)
        places, turns = x + 1j * y, np.exp(1j * yaw)
        arms = seen * turns
        warps = slopes[:, 0] + 1j * (slopes[:, 1] + arms[:, None] * slopes[:, 2])
        beams = BeamEnds(places + mounts * turns, places + arms, has_echo)
        fit = EchoFit(beams, sensor, 0.0, self._scale)
        surfaces, kept = fit.surfaces()
        surfaces = np.hstack((surfaces, warps[kept].view(np.float64)))
        return Keyframe(self._stamp, surfaces, fit.rays(), self.view, motions[0].biases, warps)


def _sector(points: Complexes) -> NDArray[np.intp]:
    return np.floor(np.angle(points) * (BEARINGS / math.tau)).astype(np.intp) % BEARINGS
