"""Detection and tracking of moving objects (DATMO), such as people and other robots.

Echoes are clustered by the gaps between them. A cluster moves if it stands where an earlier scan
saw free space, or the reverse. Tracks take their nearest cluster, and an alpha-beta filter with a
constant-velocity model predicts them. Places are x + iy in the odometry's frame, in metres.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose, as_complex, as_points, wrap_angle
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.models.sensor import SensorModel
from bugbot_astar.perception.beams_kernel import Beams

CLUSTER_GAP = 0.25
"""Neighbouring echoes that are within this many metres belong to one thing."""
NARROWEST, WIDEST = 0.08, 1.0
"""The widths of things that walk, in metres."""
FEWEST_ECHOES = 3

SLOWEST, FASTEST = 0.05, 2.5
"""The speeds of things that walk, in m/s."""
COMPARISON_TIMES = 0.25, 1.6
"""The seconds between two scans that are compared. The longer shows slower things."""
CHANGED_SHARE = 0.4
"""This share of a thing's echoes must be where the other scan saw nothing."""
LEAST_STEP = 0.05
"""A cluster's centre may seem to move by this many metres, as other parts of a thing echo."""
TRAVEL_ERROR, TURN_ERROR = 0.06, 0.15
"""A thing that stands still may seem to move by these shares of the robot's own motion."""

POSITION_NOISE = 0.04
"""The standard deviation of a cluster's centre, in metres."""
ACCELERATION_NOISE = 3.0
"""The standard deviation of a walker's acceleration, in m/s²."""
COASTING_TIME = 0.4
"""A mover that is not seen is taken to go on for this many seconds."""
UNSEEN_TIME = 0.7
"""A mover that should be in view is dropped when it has not been seen for this many seconds."""
STANDING_TIME = 2.5
"""A mover that has stood still for this many seconds is an obstacle like any other."""

Velocities = dict[int, complex]
"""The velocity of each cluster that has moved."""


class Clusters(NamedTuple):
    """The things of a walker's size in one scan."""

    time: float
    sensor: Pose
    correction: Pose | None
    """The pose of the odometry's frame on the map, if that is known."""
    beams: Beams
    points: Points
    owners: NDArray[np.intp]
    """The cluster of each point."""
    centres: NDArray[np.complex128]
    radii: NDArray[np.float64]

    def changed(self, other: Clusters) -> NDArray[np.bool_]:
        """Which clusters stand where the `other` scan saw nothing."""
        count = len(self.centres)
        passed = np.bincount(
            self.owners, np.asarray(other.beams.passed_through(self.points)), count
        )
        return passed >= CHANGED_SHARE * np.bincount(self.owners, minlength=count)

    def stands_free(self, cluster: int, angle_step: float) -> bool:
        """Whether beams go past a cluster on either side, as they do past a walker.

        A ramp or the floor between two walls also seems to move, whenever the robot pitches.
        """
        centre = complex(self.centres[cluster])
        ray = centre - complex(*self.sensor[:2])
        aside = 1j * ray * (self.radii[cluster] / abs(ray) + 2 * angle_step)
        return any(self.beams.passed_through(as_points([centre - aside, centre + aside])))


@dataclass
class Mover:
    """One track: a disc as it was last seen."""

    position: complex
    velocity: complex
    radius: float
    seen_at: float
    moved_at: float

    def at(self, time: float) -> complex:
        """The place at which it is expected at `time`."""
        return self.position + self.velocity * min(time - self.seen_at, COASTING_TIME)

    def update(self, position: complex, radius: float, time: float) -> None:
        """Take a sighting, with the gains of a Kalman filter that has settled."""
        seconds = time - self.seen_at
        if seconds <= 0:
            return
        index = ACCELERATION_NOISE * seconds**2 / POSITION_NOISE
        kept = (4 + index - math.sqrt(8 * index + index**2)) / 4
        innovation = position - self.at(time)
        self.position = position - kept**2 * innovation
        self.velocity += 2 * (1 - kept) ** 2 * innovation / seconds
        self.radius = max(radius, self.radius + (radius - self.radius) * min(4 * seconds, 1))
        self.seen_at = time


class MoverTracker:
    """Follows `movers` through the scans of any number of sensors."""

    def __init__(self) -> None:
        self.movers: list[Mover] = []
        self._history: dict[str, deque[Clusters]] = {}
        self._tentative: dict[str, list[complex]] = {}
        """For each sensor, the untracked places that seemed to move in its last scan."""

    def observe(
        self,
        scan: DeskewedScan,
        sensor: SensorModel,
        beams: Beams,
        points: Points,
        correction: Pose | None,
    ) -> None:
        """Take a scan's unmapped echoes."""
        clusters = _cluster(scan, correction, beams, points)
        history = self._history.setdefault(sensor.name, deque())
        if history and clusters.time <= history[-1].time:  # as when the odometry has stopped
            history.clear()
        history.append(clusters)
        while len(history) > 1 and clusters.time - history[1].time >= COMPARISON_TIMES[-1]:
            history.popleft()
        velocities: Velocities = {}
        for seconds in reversed(COMPARISON_TIMES):  # The shorter has the last word.
            earlier = (each for each in reversed(history) if scan.time - each.time >= seconds)
            velocities |= _velocities(next(earlier, history[0]), clusters)
        tentative = self._tentative.get(sensor.name, [])
        self._tentative[sensor.name] = []
        for cluster in self._associate(clusters, velocities).intersection(velocities):
            if not clusters.stands_free(cluster, scan.angle_step):
                continue
            velocity = velocities[cluster]
            place, radius = complex(clusters.centres[cluster]), float(clusters.radii[cluster])
            if not any(abs(place - each) < CLUSTER_GAP + radius for each in tentative):
                self._tentative[sensor.name].append(place)  # Lost beams can fake one step.
            elif all(abs(place - mover.at(scan.time)) > mover.radius for mover in self.movers):
                self.movers.append(Mover(place, velocity, radius, scan.time, scan.time))

    def drop_lost(self, scan: DeskewedScan, sensor: SensorModel, beams: Beams) -> list[Mover]:
        """End the tracks that have long stood still or gone unseen, and return those."""
        lost = [each for each in self.movers if not _is_alive(each, scan, sensor, beams)]
        self.movers = [each for each in self.movers if each not in lost]
        return lost

    def predict(self, time: float) -> NDArray[np.float64]:
        """(n, 5): each mover's x, y, velocity along x and y, and radius, at `time`."""
        rows = []
        for mover in self.movers:
            place = mover.at(time)
            is_walking = abs(mover.velocity) > SLOWEST and time - mover.moved_at < UNSEEN_TIME
            velocity = mover.velocity * is_walking
            rows.append((place.real, place.imag, velocity.real, velocity.imag, mover.radius))
        return np.array(rows).reshape(-1, 5)

    def _associate(self, clusters: Clusters, velocities: Velocities) -> set[int]:
        """Give each mover its nearest cluster, and return the clusters that are left."""
        centres = clusters.centres.tolist()
        unclaimed = set(range(len(centres)))
        pairs = sorted(
            (abs(centre - mover.at(clusters.time)), number, cluster)
            for number, mover in enumerate(self.movers)
            for cluster, centre in enumerate(centres)
        )
        for distance, number, cluster in pairs:
            mover = self.movers[number]
            unseen = min(clusters.time - mover.seen_at, COMPARISON_TIMES[0])
            is_near = distance < mover.radius + FASTEST * unseen / 2
            if cluster in unclaimed and unseen > 0 and is_near:
                unclaimed.remove(cluster)
                mover.update(centres[cluster], float(clusters.radii[cluster]), clusters.time)
                if cluster in velocities:
                    mover.moved_at = clusters.time
        return unclaimed


def _velocities(earlier: Clusters, later: Clusters) -> Velocities:
    """A cluster has moved if it is where nothing was, or if nothing is where it was."""
    seconds = later.time - earlier.time
    is_timely = COMPARISON_TIMES[0] / 2 < seconds < 2 * COMPARISON_TIMES[-1]
    if not (is_timely and len(earlier.centres) and len(later.centres)):
        return {}
    offsets = later.centres[:, None] - earlier.centres
    distances = abs(offsets)
    steps = distances.min(axis=1)
    if not any(LEAST_STEP < step < FASTEST * seconds for step in steps.tolist()):
        return {}
    has_moved = steps > max(LEAST_STEP, SLOWEST * seconds) + _drift(earlier, later)
    has_moved &= steps < FASTEST * seconds
    if not has_moved.any():
        return {}
    origins, successors = distances.argmin(axis=1), distances.argmin(axis=0)
    clusters = np.arange(len(origins))
    has_moved &= successors[origins] == clusters
    has_moved &= later.changed(earlier) | earlier.changed(later)[origins]
    return {
        cluster: complex(offsets[cluster, origin]) / seconds
        for cluster, origin in zip(clusters[has_moved].tolist(), origins[has_moved], strict=True)
    }


def _drift(earlier: Clusters, later: Clusters) -> NDArray[np.float64]:
    """The metres by which each later cluster may seem to have moved, for the odometry's errors."""
    ranges = abs(later.centres - complex(*later.sensor[:2]))
    turn = abs(wrap_angle(later.sensor.yaw - earlier.sensor.yaw))
    drift = (
        TRAVEL_ERROR * math.dist(later.sensor[:2], earlier.sensor[:2]) + TURN_ERROR * turn * ranges
    )
    if earlier.correction and later.correction:  # The map's walls seemed to move by this much.
        points = as_points(later.centres)
        shifts = later.correction.transform(points) - earlier.correction.transform(points)
        drift += abs(as_complex(shifts))
    return drift


def _is_alive(mover: Mover, scan: DeskewedScan, sensor: SensorModel, beams: Beams) -> bool:
    if scan.time - mover.seen_at < UNSEEN_TIME:
        return mover.seen_at - mover.moved_at < STANDING_TIME
    # One that has come too near to be seen, or is beside a narrow view, may still be there.
    distance = abs(mover.position - complex(*scan.sensor[:2])) - mover.radius
    is_unseen = distance < sensor.range_min + NARROWEST or not (
        sensor.is_wide or beams.in_view(as_points([mover.at(scan.time)]))[0]
    )
    return is_unseen and scan.time - mover.seen_at < STANDING_TIME


def _cluster(scan: DeskewedScan, correction: Pose | None, beams: Beams, points: Points) -> Clusters:
    if len(points) < FEWEST_ECHOES:
        nothing = NO_POINTS, np.empty(0, np.intp), np.empty(0, np.complex128), np.empty(0)
        return Clusters(scan.time, scan.sensor, correction, beams, *nothing)
    line = as_complex(points)
    breaks = (abs(line[1:] - line[:-1]) > CLUSTER_GAP).nonzero()[0] + 1
    if len(breaks) and abs(line[0] - line[-1]) <= CLUSTER_GAP:
        # One thing lies across the end of a full circle of beams.
        line = np.concatenate((line[breaks[0] :], line[: breaks[0]]))
        breaks = breaks[1:] - breaks[0]
    bounds = np.concatenate(((0,), breaks, (len(line),)))
    firsts, counts = bounds[:-1], bounds[1:] - bounds[:-1]
    widths = abs(line[bounds[1:] - 1] - line[firsts])
    means = np.add.reduceat(line, firsts) / counts
    offsets = means - complex(*scan.sensor[:2])
    ranges = abs(offsets) + 1e-9
    radii = (widths + ranges * scan.angle_step) / 2
    # The sensor sees the near side of a round thing, whose middle is a quarter of pi radii behind.
    centres = means + offsets * (radii / ranges * (math.pi / 4))
    fits = (counts >= FEWEST_ECHOES) & (widths > NARROWEST) & (widths < WIDEST)
    return Clusters(
        scan.time,
        scan.sensor,
        correction,
        beams,
        as_points(line[fits.repeat(counts)]),
        np.arange(fits.sum()).repeat(counts[fits]),
        centres[fits],
        radii[fits],
    )
