"""Placing each scan where it was taken, and checking it against the one before: laser odometry.

No map is needed. The comparison teaches the sensor's timing, and shows when the wheels have
slipped or the robot has been carried.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import ORIGIN, Pose, Velocity, has_stirred, rotate, wrap_angle
from bugbot_astar.geometry.scan import DeskewedScan, Scan
from bugbot_astar.localization.alignment_kernel import Outline, align
from bugbot_astar.localization.odometry import Odometry
from bugbot_astar.models.beam_likelihood import FARTHEST_ECHO
from bugbot_astar.models.sensor import SensorModel
from bugbot_astar.models.sweep_timing import LONGEST_SWEEP, Array, TimingEstimator

MOST_POINTS = 250
OUTLINE_NOISE = 0.004
"""Metres by which an alignment is wrong if one metre of flawless outline pins it."""
SHARED_ERRORS = 7
"""About this many neighbouring echoes share an error, once they have been smoothed."""
SHORTEST_OUTLINE = 0.6
"""Metres. A direction that is pinned by less than this may be pinned by a passer-by."""
ODOMETRY_NOISE = (0.002, 0.05)
"""The odometry's error between two scans: metres or radians, plus a share of the motion."""
SLIP_SURPRISE = 16.0
"""The squared Mahalanobis distance between the two odometries that shows a slip."""
TURN_MEMORY = (0.5, 10.0)
"""The radians of turn that the odometry's own scale is worth, and after which an error fades."""
EAGER_PAIRS, LAZY_PERIOD = 100, 8
"""The timing is learned from each of so many pairs of scans, and then from one in so many."""


class Continuity(NamedTuple):
    """What a scan and the one before it say of the odometry between them."""

    slip: Pose = ORIGIN
    """The motion that the odometry missed, in the body's frame."""
    is_broken: bool = False
    """Whether the two show different places."""


class _Sweep(NamedTuple):
    stamp: float
    middle: Pose
    turn: float
    """The radians that were taken out of it."""
    outline: Outline


class _Lesson(NamedTuple):
    """The motion that two scans show between their stamps, and the inverse of its covariance."""

    first: float
    second: float
    motion: Array
    weights: Array


class Deskewer:
    """Places the scans of one sensor in the odometry's frame."""

    def __init__(self, odometry: Odometry) -> None:
        self.estimator = TimingEstimator()
        self.continuity = Continuity()
        """What the newest scan said of the odometry."""
        self.can_learn = False
        """Whether the sensor shows shapes, without which two scans cannot be compared."""
        self._odometry = odometry
        self._last: _Sweep | None = None
        self._last_stamp = math.nan
        self._pose: Pose | None = None  # the odometry's, at the last scan
        self._lessons: deque[_Lesson] = deque(maxlen=20)
        self._pairs = 0  # that told of the timing
        self._motions = deque([np.zeros(4)], 3)  # between the last few pairs of scans
        self._turns = np.full(2, TURN_MEMORY[0])  # radians of late: by the scans, by the odometry
        self._speed = 0.0  # the most metres of late between two scans, by the odometry

    def place(self, now: float, scan: Scan, stamp: float, mount: Pose) -> DeskewedScan:
        """`scan`, which came at `now`, with the robot's motion taken out. There must be a pose."""
        lead = self._odometry.lead
        is_stamped = math.isfinite(stamp) and stamp != self._last_stamp
        self._last_stamp, stamp = stamp, stamp if is_stamped else now + lead
        before, self._pose = self._pose, self._odometry.pose
        is_at_rest = bool(before and self._pose and not has_stirred(before, self._pose))
        self.estimator.on_scan(scan, stamp, now + lead, is_at_rest)
        self._learn_timing()
        offset, duration = self.estimator.timing
        mean, change = self._odometry.during(np.array(stamp + offset), np.array(duration))
        (x, y, yaw), (dx, dy, turn) = mean.tolist(), change.tolist()
        turn *= self._turn_scale
        body = Pose(x - dx / 2, y - dy / 2, wrap_angle(yaw - turn / 2))
        velocity = Velocity(
            *(part / (duration or 1) for part in (*rotate(dx, dy, -body.yaw), turn))
        )
        if math.isfinite(scan.time_increment):
            scan = scan._replace(time_increment=duration / max(len(scan.ranges), 1))
        time = stamp + offset - abs(duration) / 2 - lead
        placed = DeskewedScan.place(scan, time, body, velocity, mount)

        self.continuity, sensor = Continuity(), SensorModel.of(placed)
        self.can_learn = sensor.resolves_shapes and sensor.fixes_pose
        if self.can_learn:
            middle = Pose(x, y, yaw)
            sweep = _Sweep(stamp, middle, turn, _outline(placed, middle, scan.angle_increment > 0))
            if self._last and 0 < stamp - self._last.stamp < LONGEST_SWEEP:
                self._compare(self._last, sweep)
            else:  # the stamps may now be from another clock
                self._lessons.clear()
            self._last = sweep
        return placed

    @property
    def _turn_scale(self) -> float:
        """The true turn over the odometry's. A skid would otherwise pass for a delay."""
        return float(self._turns[0] / self._turns[1])

    def _compare(self, first: _Sweep, second: _Sweep) -> None:
        expected = np.array((*first.middle.inverse().compose(second.middle), 0.0))
        found, information, lengths = expected.copy(), np.zeros((4, 4)), np.zeros(3)
        scatter = align(first.outline, second.outline, found, information, lengths)
        agreeing, nearer, further = lengths.tolist()
        travel = float(np.abs(expected).sum())
        if agreeing <= nearer + further:
            # Something that hides the view, or stops hiding it, changes the ranges only one way.
            is_broken = min(nearer, further) > agreeing / 3 and travel < 0.5
            self.continuity = Continuity(is_broken=is_broken)
            return
        missed, change = found - expected, np.abs(found - self._motions[0]).max()
        self._motions.append(found)
        if (turns := np.abs((found[2], expected[2]))).max() > 2 * ODOMETRY_NOISE[0]:
            self._turns = self._turns * math.exp(-turns[1] / TURN_MEMORY[1]) + turns
        self._speed = max(0.8 * self._speed, math.hypot(*expected[:2]))
        metres, radians = math.hypot(*found[:2]), abs(found[2])
        motions = np.array((metres, metres, radians + metres / 2, radians))
        noise = (ODOMETRY_NOISE[0] + ODOMETRY_NOISE[1] * motions) ** 2
        may_have_slipped = (missed[:3] ** 2 / noise[:3]).sum() > 2 * SLIP_SURPRISE
        # A steady motion looks the same at any time.
        is_telling = may_have_slipped or change > 3 * ODOMETRY_NOISE[0]
        self._pairs += is_telling
        is_eager = self._pairs < EAGER_PAIRS or self.estimator.is_unsure
        is_lesson = is_telling and (is_eager or not self._pairs % LAZY_PERIOD)
        if not (may_have_slipped or is_lesson):
            return
        covariance = _covariance(information, scatter)
        if may_have_slipped:
            self._check_slip(missed[:3], covariance[:3, :3], noise[:3], expected[2])
        if is_lesson:
            measured = found + np.array((0, 0, 0, second.turn - first.turn))
            weights = np.linalg.inv(covariance + np.diag(noise))
            self._lessons.append(_Lesson(first.stamp, second.stamp, measured, weights))

    def _check_slip(self, missed: Array, covariance: Array, noise: Array, turn: float) -> None:
        surprise = missed @ np.linalg.solve(covariance + np.diag(2 * noise), missed)
        # What the scans do not pin is left to the odometry.
        x, y, yaw = np.linalg.solve(np.eye(3) + covariance / 0.01, missed).tolist()
        # Wheels spin or lock. A floor that comes into view seems to move much faster.
        if surprise > SLIP_SURPRISE and math.hypot(x, y) < 1.2 * self._speed + 0.05:
            self.continuity = Continuity(Pose(*rotate(x, y, -turn), yaw))

    def _learn_timing(self) -> None:
        """Weigh each timing by how well the odometry then predicts what two scans showed."""
        if not self._lessons:
            return
        middles, durations = self.estimator.candidates
        # Until the odometry has passed them all, the later timings would predict alike.
        if self._lessons[0].second + middles[-1] > self._odometry.time + self._odometry.lead:
            return
        first, second, found, weights = self._lessons.popleft()
        stamps = np.array((first, second))[:, None, None]
        (x, y, yaw), (_, _, turn) = self._odometry.during(stamps + middles, durations)
        shift = (x[1] - x[0] + 1j * (y[1] - y[0])) * np.exp(-1j * yaw[0])
        turns = self._turn_scale * (yaw[1] - yaw[0]), self._turn_scale * (turn[1] - turn[0])
        errors = np.stack((shift.real, shift.imag, *turns), -1) - found
        surprises = (errors @ weights * errors).sum(axis=-1)
        # Student's t, since a slip or a passer-by makes a gross error now and then.
        self.estimator.update(np.log((1 + surprises / 4) ** -2 + 0.01))


def _outline(scan: DeskewedScan, body: Pose, is_anticlockwise: bool) -> Outline:
    stride = 1 + len(scan.ranges) // MOST_POINTS
    ranges = scan.ranges[::stride]
    beams = stride * np.flatnonzero((ranges > scan.range_min) & (ranges < FARTHEST_ECHO))
    shares = (beams / len(scan.ranges) - 0.5) * (1 if is_anticlockwise else -1)
    points = body.inverse().transform(scan.points[beams])
    return Outline(points, shares, scan.mount.x, scan.mount.y, stride * scan.angle_step)


def _covariance(information: Array, scatter: float) -> Array:
    """That of an alignment. It is vast along a corridor, whose rough walls seem to pin a little."""
    covariance = np.asarray(np.linalg.inv(information + 1e-6 * np.eye(4)), float)
    lengths, ways = np.linalg.eigh(information[:2, :2])
    weak = ways[:, lengths < SHORTEST_OUTLINE + 0.02 * lengths[1]]
    covariance *= OUTLINE_NOISE**2 + SHARED_ERRORS * scatter
    covariance[:2, :2] += weak @ weak.T
    return covariance
