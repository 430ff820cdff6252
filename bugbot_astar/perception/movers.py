"""Detection and tracking of moving objects (DATMO), such as people and other robots.

Echoes are clustered by the gaps between them. A cluster moves if it stands where an earlier scan
saw free space, or the reverse. Tracks take their nearest cluster, and an alpha-beta filter with a
constant-velocity model predicts them.
"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import Points, as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.models.sensor import SensorModel
from bugbot_astar.perception.beams_kernel import Beams

# Metres: what belongs to one thing, and the sizes of things that walk.
CLUSTER_GAP = 0.25
NARROWEST = 0.08
WIDEST = 1.0
FEWEST_ECHOES = 3

# Metres a second.
SLOWEST = 0.2
FASTEST = 2.5
COMPARISON_TIME = 0.25
"""Seconds between two scans that are compared."""
CHANGED_SHARE = 0.4
"""Of a thing's echoes, so many must be where the other sweep saw nothing."""

POSITION_NOISE = 0.04
"""Metres."""
ACCELERATION_NOISE = 3.0
"""A walker's acceleration, in m/s²."""
COASTING_TIME = 0.4
UNSEEN_TIME = 0.7
STANDING_TIME = 2.5
"""Seconds after which a mover that has stood still is an obstacle like any other."""


Displacements = dict[int, tuple[complex, complex]]
"""For each cluster that has moved, where it was, and its velocity."""


class Clusters(NamedTuple):
    """The things of a walker's size in one sweep."""

    time: float
    beams: Beams
    points: Points
    owners: NDArray[np.intp]
    """The cluster of each point."""
    centres: NDArray[np.complex128]
    radii: NDArray[np.float64]

    def changed(self, other: Clusters) -> NDArray[np.bool_]:
        """Which clusters stand where the `other` sweep saw nothing."""
        count = len(self.centres)
        passed = np.bincount(
            self.owners, np.asarray(other.beams.passed_through(self.points)), count
        )
        return passed >= CHANGED_SHARE * np.bincount(self.owners, minlength=count)


@dataclass
class Mover:
    """One track: a disc as last seen. Places are x + iy in the odometry's frame, in metres."""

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

    def observe(
        self, sweep: DeskewedScan, sensor: SensorModel, beams: Beams, points: Points
    ) -> list[complex]:
        """Take a sweep's unmapped echoes. Gives the places that new movers have just left."""
        if not sensor.resolves_shapes:
            return []
        clusters = _cluster(sweep, beams, points)
        history = self._history.setdefault(sensor.name, deque())
        if history and clusters.time <= history[-1].time:  # as when the odometry has stopped
            history.clear()
        history.append(clusters)
        while len(history) > 1 and clusters.time - history[1].time >= COMPARISON_TIME:
            history.popleft()
        displacements = _displacements(history[0], clusters)
        left = []
        for cluster in self._associate(clusters, displacements).intersection(displacements):
            place = complex(clusters.centres[cluster])
            if all(abs(place - mover.at(clusters.time)) > mover.radius for mover in self.movers):
                origin, velocity = displacements[cluster]
                radius = float(clusters.radii[cluster])
                self.movers.append(Mover(place, velocity, radius, clusters.time, clusters.time))
                left.append(origin)
        self.movers = [mover for mover in self.movers if _is_alive(mover, sweep)]
        return left

    def predict(self, time: float) -> NDArray[np.float64]:
        """(n, 5): each mover's x, y, velocity along x and y, and radius, at `time`."""
        rows = []
        for mover in self.movers:
            place = mover.at(time)
            is_walking = abs(mover.velocity) > SLOWEST and time - mover.moved_at < UNSEEN_TIME
            velocity = mover.velocity * is_walking
            rows.append((place.real, place.imag, velocity.real, velocity.imag, mover.radius))
        return np.array(rows).reshape(-1, 5)

    def _associate(self, clusters: Clusters, displacements: Displacements) -> set[int]:
        """Give each mover its nearest cluster. Says which clusters are left."""
        centres = clusters.centres.tolist()
        unclaimed = set(range(len(centres)))
        pairs = sorted(
            (abs(centre - mover.at(clusters.time)), number, cluster)
            for number, mover in enumerate(self.movers)
            for cluster, centre in enumerate(centres)
        )
        for distance, number, cluster in pairs:
            mover = self.movers[number]
            unseen = min(clusters.time - mover.seen_at, COMPARISON_TIME)
            if (
                cluster in unclaimed
                and unseen > 0
                and distance < mover.radius + FASTEST * unseen / 2
            ):
                unclaimed.remove(cluster)
                mover.update(centres[cluster], float(clusters.radii[cluster]), clusters.time)
                if cluster in displacements:
                    mover.moved_at = clusters.time
        return unclaimed


def _displacements(earlier: Clusters, later: Clusters) -> Displacements:
    """A cluster has moved if it is where nothing was, or if nothing is where it was."""
    seconds = later.time - earlier.time
    if not (len(earlier.centres) and len(later.centres) and 0.5 < seconds / COMPARISON_TIME < 4):
        return {}
    has_come, has_gone = later.changed(earlier), earlier.changed(later)
    if not (has_come.any() or has_gone.any()):
        return {}
    offsets = later.centres[:, None] - earlier.centres
    origins, successors = abs(offsets).argmin(axis=1), abs(offsets).argmin(axis=0)
    clusters = np.arange(len(origins))
    velocities = offsets[clusters, origins] / seconds
    has_moved = (successors[origins] == clusters) & (has_come | has_gone[origins])
    has_moved &= (abs(velocities) > SLOWEST) & (abs(velocities) < FASTEST)
    return {
        int(cluster): (complex(earlier.centres[origins[cluster]]), complex(velocities[cluster]))
        for cluster in clusters[has_moved]
    }


def _is_alive(mover: Mover, sweep: DeskewedScan) -> bool:
    if sweep.time - mover.seen_at < UNSEEN_TIME:
        return mover.seen_at - mover.moved_at < STANDING_TIME
    # One that has come too near to be seen may still be there.
    distance = abs(mover.position - complex(*sweep.sensor[:2])) - mover.radius
    return distance < sweep.range_min + NARROWEST and sweep.time - mover.seen_at < STANDING_TIME


def _cluster(sweep: DeskewedScan, beams: Beams, points: Points) -> Clusters:
    line = points @ (1, 1j)
    is_first = abs(line - np.roll(line, 1)) > CLUSTER_GAP
    if not is_first.any():
        is_first[:1] = True
    elif not is_first[0]:  # one thing lies across the end of a full circle of beams
        shift = -int(np.argmax(is_first))
        line, is_first = np.roll(line, shift), np.roll(is_first, shift)
    firsts = np.flatnonzero(is_first)
    counts = np.diff(firsts, append=len(line))
    widths = abs(line[firsts + counts - 1] - line[firsts])
    means = np.add.reduceat(line, firsts) / counts if len(line) else line
    offsets = means - complex(*sweep.sensor[:2])
    radii = (widths + abs(offsets) * sweep.angle_step) / 2
    # The sensor sees the near side of a round thing, whose middle is a quarter of pi radii behind.
    centres = means + np.exp(1j * np.angle(offsets)) * radii * math.pi / 4
    fits = (counts >= FEWEST_ECHOES) & (widths > NARROWEST) & (widths < WIDEST)
    return Clusters(
        sweep.time,
        beams,
        as_points(line[fits.repeat(counts)]),
        np.arange(fits.sum()).repeat(counts[fits]),
        centres[fits],
        radii[fits],
    )
