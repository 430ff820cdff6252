"""Placing each scan where it was taken, and checking it against the one before: laser odometry.

No map is needed. The comparison teaches the sensor's timing, and shows when the wheels have
slipped or the robot has been carried.
"""

from __future__ import annotations

import math
import operator
from collections import deque
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import ORIGIN, Pose, Velocity, has_stirred, rotate, wrap_angle
from bugbot_astar.geometry.scan import DeskewedScan, Scan
from bugbot_astar.localization.beams import pick_echoes
from bugbot_astar.localization.odometry.alignment_kernel import Outline, align
from bugbot_astar.localization.odometry.history import Odometry
from bugbot_astar.localization.odometry.history_kernel import compare_timings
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
        self._motions = deque([[0.0] * 4], 3)  # between the last few pairs of scans
        self._turns = TURN_MEMORY[0], TURN_MEMORY[0]  # radians of late, by scans and by odometry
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
        middle, (dx, dy, turn) = self._odometry.during(stamp + offset, duration)
        turn *= self._turn_scale
        body = Pose(middle.x - dx / 2, middle.y - dy / 2, wrap_angle(middle.yaw - turn / 2))
        (forward, left), seconds = rotate(dx, dy, -body.yaw), duration or 1
        velocity = Velocity(forward / seconds, left / seconds, turn / seconds)
        if math.isfinite(scan.time_increment):
            scan = scan._replace(time_increment=duration / max(len(scan.ranges), 1))
        time = stamp + offset - abs(duration) / 2 - lead
        placed = DeskewedScan.place(scan, time, body, velocity, mount)

        self.continuity, sensor = Continuity(), SensorModel.of(placed)
        self.can_learn = sensor.resolves_shapes and sensor.fixes_pose
        if self.can_learn:
            sweep = _Sweep(stamp, middle, turn, _outline(placed, middle, scan.angle_increment > 0))
            if self._last and 0 < stamp - self._last.stamp < LONGEST_SWEEP:
                self._compare(self._last, sweep)
            else:  # the stamps may now be from another clock
                self._lessons.clear()
            self._last = sweep
        return placed

    @property
    def skid(self) -> float:
        """The share of each turn that the wheels count, and the robot does not make."""
        return max(1 - self._turn_scale, 0.0)

    @property
    def _turn_scale(self) -> float:
        """The true turn over the odometry's. A skid would otherwise pass for a delay."""
        return self._turns[0] / self._turns[1]

    def _compare(self, first: _Sweep, second: _Sweep) -> None:
        expected = first.middle.inverse().compose(second.middle)
        motion, information, lengths = np.array((*expected, 0.0)), np.empty((4, 4)), np.empty(3)
        scatter = align(first.outline, second.outline, motion, information, lengths)
        agreeing, nearer, further = lengths.tolist()
        if agreeing <= nearer + further:
            # Something that hides the view, or stops hiding it, changes the ranges only one way.
            is_broken = min(nearer, further) > agreeing / 3 and sum(map(abs, expected)) < 0.5
            self.continuity = Continuity(is_broken=is_broken)
            return
        x, y, yaw, _ = found = motion.tolist()
        change = max(map(abs, map(operator.sub, found, self._motions[0])))
        self._motions.append(found)
        self._learn_scales(yaw, expected)
        metres, radians, (least, share) = math.hypot(x, y), abs(yaw), ODOMETRY_NOISE
        sizes = metres, metres, radians + metres / 2, radians
        sigmas = [least + share * each for each in sizes]
        missed = x - expected.x, y - expected.y, yaw - expected.yaw
        deviations = math.hypot(*map(operator.truediv, missed, sigmas))
        may_have_slipped = deviations**2 > 2 * SLIP_SURPRISE
        # A steady motion looks the same at any time.
        is_telling = may_have_slipped or change > 3 * least
        self._pairs += is_telling
        is_eager = self._pairs < EAGER_PAIRS or self.estimator.is_unsure
        is_lesson = is_telling and (is_eager or not self._pairs % LAZY_PERIOD)
        if not (may_have_slipped or is_lesson):
            return
        covariance, noise = _covariance(information, scatter), np.diag(np.square(sigmas))
        if may_have_slipped:
            self._check_slip(np.array(missed), covariance[:3, :3], noise[:3, :3], expected.yaw)
        if is_lesson:
            motion[3] += second.turn - first.turn
            # Wheels that skid count too much. While the robot speeds up, that looks like a delay.
            noise += np.diag(np.square(sizes)) * self.skid**2
            weights = np.asarray(np.linalg.inv(covariance + noise), float)
            self._lessons.append(_Lesson(first.stamp, second.stamp, motion, weights))

    def _learn_scales(self, turn: float, expected: Pose) -> None:
        """Take the radians that two scans showed, where the odometry `expected` this motion."""
        if max(abs(turn), abs(expected.yaw)) > 2 * ODOMETRY_NOISE[0]:
            (seen, counted), kept = self._turns, math.exp(-abs(expected.yaw) / TURN_MEMORY[1])
            self._turns = kept * seen + abs(turn), kept * counted + abs(expected.yaw)
        self._speed = max(0.8 * self._speed, math.hypot(expected.x, expected.y))

    def _check_slip(self, missed: Array, covariance: Array, noise: Array, turn: float) -> None:
        surprise = missed @ np.linalg.solve(covariance + 2 * noise, missed)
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
        if self._lessons[0].second + middles[-1] > self._odometry.stamp:
            return
        first, second, motion, weights = self._lessons.popleft()
        timings = first + middles, second - first, durations
        surprises, track = np.empty((len(durations), len(middles))), self._odometry.track
        compare_timings(track, *timings, self._turn_scale, motion, weights, surprises)
        # Student's t, since a slip or a passer-by makes a gross error now and then.
        self.estimator.update(np.log(1 / np.square(1 + surprises / 4) + 0.01))


def _outline(scan: DeskewedScan, body: Pose, is_anticlockwise: bool) -> Outline:
    stride = 1 + len(scan.ranges) // MOST_POINTS
    points, beams, _ = pick_echoes(scan, scan.range_min, stride, body)
    shares = (beams / len(scan.ranges) - 0.5) * (1 if is_anticlockwise else -1)
    return Outline(points, shares, scan.mount.x, scan.mount.y, stride * scan.angle_step)


def _covariance(information: Array, scatter: float) -> Array:
    """That of an alignment. It is vast along a corridor, whose rough walls seem to pin a little."""
    covariance = np.asarray(np.linalg.inv(information + 1e-6 * np.eye(4)), float)
    lengths, ways = np.linalg.eigh(information[:2, :2])
    weak = ways[:, lengths < SHORTEST_OUTLINE + 0.02 * lengths[1]]
    covariance *= OUTLINE_NOISE**2 + SHARED_ERRORS * scatter
    covariance[:2, :2] += weak @ weak.T
    return covariance
