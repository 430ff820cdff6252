"""What the robot saw from one place: one scan of a lidar, or many of a sensor with few beams."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.localization.beams import FAR
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.dead_reckoning import DeadReckoning, Motion
from bugbot_astar.mapping.graph.surfaces_kernel import fit_lines
from bugbot_astar.models.sensor import RELIABLE_SHARE, REPEATABILITY, SensorModel
from bugbot_astar.perception.scan_filters import STEEPEST_SURFACE

Complexes = NDArray[np.complex128]

# These lengths are metres in a building, and shrink with the `world_scale`.
RANGE = 25.0
"""An echo from further off counts as silence, since the least error of the heading blurs it."""
PATCH = 0.13
"""The least radius within which echoes are taken to be from one surface."""
SPACING = 0.07
"""Surfaces are thinned to about this far apart."""
ROUGHNESS, LUMP = 0.004, 0.025
"""How far a flat surface, and any other, may seem to move when it is seen from elsewhere."""
LONGEST_PIECE = 0.3
"""An echo stands for at most this length of wall."""
LONGEST_GATHERING = 1.25
"""A keyframe is gathered along no more of the way than this."""

FEWEST_BEAMS, MOST_BEAMS = 200, 400
MOST_SCANS = 250
SCANS_AT_REST = 6
"""Only so many scans are gathered from one pose."""
LEAST_SPREAD = 0.004
"""However fine the lidar, a real wall's echoes stray from a line by this share of their range."""
SHORTEST_SILENCE = 4
"""Fewer silent beams side by side are dropouts, and clear nothing."""
WIDEST_WEDGE = 0.15
"""The ground between two beams is free if they are fewer radians apart."""
BEARINGS = 180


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
        return float(np.hypot(*self.beams[:, 2:4].T).max(initial=0))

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
            rows[:, 2:4] += as_points(self.warps @ (biases - self.biases))
        return rows

    def saw_through(self, points: Complexes, margin: float) -> NDArray[np.bool_]:
        """Which points it saw well past, with every beam that went their way."""
        passed: NDArray[np.bool_] = 1.03 * abs(points) + margin < self._clear[_sector(points)]
        return passed

    @cached_property
    def _clear(self) -> Array:
        """The least range in and beside each sector, or 0 where none is known."""
        ends: Complexes = self.beams[:, 2:4] @ np.array((1, 1j))
        least = np.full(BEARINGS, np.inf)
        order = np.argsort(-abs(ends))
        least[_sector(ends[order])] = (abs(ends) * (self.beams[:, 6] > 0))[order]
        least[np.isinf(least)] = 0
        clear: Array = np.minimum(np.minimum(np.roll(least, 1), np.roll(least, -1)), least)
        return clear


def keyframe_of(
    scan: DeskewedScan, sensor: SensorModel, stamp: float, biases: Array, scale: float
) -> Keyframe:
    """The keyframe that one scan of a lidar makes."""
    stride = 1 + (len(scan.ranges) - 1) // MOST_BEAMS
    step = stride * scan.angle_step
    start, ends, has_echo = _beams_of(scan, sensor, stride, scale)
    starts = np.full(len(ends), start)
    surfaces, beams, _ = _fit(starts, ends, has_echo, sensor, step, scale)
    return Keyframe(stamp, surfaces, beams, scan.view, biases)


class Gathering:
    """Joins the scans of a few beams by the odometry, until they show enough to be matched.

    `reckoning` starts at the first of them.
    """

    def __init__(self, reckoning: DeadReckoning, stamp: float, scale: float) -> None:
        self.reckoning = reckoning
        self._stamp, self._scale = stamp, scale
        self._scans: list[tuple[Motion, complex, Complexes, NDArray[np.bool_]]] = []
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
        self._scans.append((self.reckoning.motion, *_beams_of(scan, sensor, 1, self._scale)))

    def keyframe(self, sensor: SensorModel) -> Keyframe:
        """All that has been gathered, which must be something."""
        motions, mounts, seen, echoed = zip(*self._scans, strict=True)
        counts = [len(each) for each in seen]
        x, y, yaw = np.array([each.pose for each in motions]).repeat(counts, axis=0).T
        slopes = np.array([each.slopes for each in motions]).repeat(counts, axis=0)
        arms = np.concatenate(seen) * np.exp(1j * yaw)
        starts = x + 1j * y + np.repeat(mounts, counts) * np.exp(1j * yaw)
        warps = slopes[:, 0] + 1j * (slopes[:, 1] + arms[:, None] * slopes[:, 2])
        ends, has_echo = x + 1j * y + arms, np.concatenate(echoed)
        surfaces, beams, kept = _fit(starts, ends, has_echo, sensor, 0.0, self._scale)
        surfaces = np.hstack((surfaces, warps[kept].view(np.float64)))
        return Keyframe(self._stamp, surfaces, beams, self.view, motions[0].biases, warps)


def _beams_of(
    scan: DeskewedScan, sensor: SensorModel, stride: int, scale: float
) -> tuple[complex, Complexes, NDArray[np.bool_]]:
    """In the body's frame: where the beams start, where each ends, and whether it echoed."""
    body, ranges = scan.body, scan.ranges[::stride]
    to_body, at = np.exp(-1j * body.yaw), complex(body.x, body.y)
    start = (complex(*scan.sensor[:2]) - at) * to_body
    has_echo = (ranges > sensor.range_min) & (ranges < RANGE * scale)
    lengths, is_silent = np.zeros(len(ranges)), ranges >= RANGE * scale
    if np.count_nonzero(is_silent) >= SHORTEST_SILENCE and not sensor.is_cloud:
        lengths[is_silent] = _silent_lengths(ranges, sensor, stride * scan.angle_step, scale)
    courses = scan.sensor.yaw - body.yaw + scan.first_angle
    ends = start + lengths * np.exp(
        1j * (courses + stride * scan.angle_step * np.arange(len(ranges)))
    )
    ends[has_echo] = (scan.points[::stride][has_echo] @ (1, 1j) - at) * to_body
    return start, ends, has_echo


def _silent_lengths(ranges: Array, sensor: SensorModel, step: float, scale: float) -> Array:
    """How far each silent beam is taken to have been clear.

    Glass and black walls are silent too, so silence counts little further than the echoes on
    either side of it, unless it is wide.
    """
    echoes, is_silent = np.flatnonzero(ranges < RANGE * scale), ranges >= RANGE * scale
    gaps = np.searchsorted(echoes, np.flatnonzero(is_silent))
    if sensor.view > 0.99 * math.tau:  # The last gap goes on into the first.
        gaps %= max(len(echoes), 1)
        borders = np.concatenate((ranges[echoes[-1:]], ranges[echoes], (0.0, 0.0)))
    else:
        borders = np.concatenate((ranges[echoes[:1]], ranges[echoes], ranges[echoes[-1:]], (0, 0)))
    counts = np.bincount(gaps)[gaps]
    lengths = np.minimum(borders[gaps], borders[gaps + 1]) + FAR * scale * counts * step
    reach = min(RELIABLE_SHARE * sensor.range_max, RANGE * scale, borders.max() + FAR * scale)
    clear: Array = np.minimum(lengths, reach) * (counts >= SHORTEST_SILENCE)
    return clear


def _fit(
    starts: Complexes,
    ends: Complexes,
    has_echo: NDArray[np.bool_],
    sensor: SensorModel,
    step: float,
    scale: float,
) -> tuple[Array, NDArray[np.float32], NDArray[np.intp]]:
    """The surfaces, the beams, and the beam of each surface.

    The beams are in order and `step` radians apart, unless that is 0.
    """
    which = np.flatnonzero(has_echo)
    points = ends[which]
    ranges: Array = np.abs(starts[which] - points)
    noise = sensor.noise._replace(share=max(sensor.noise.share, LEAST_SPREAD))
    back, sigmas = (starts[which] - points) / ranges, noise.sigma(ranges)
    radii = np.maximum(PATCH * scale + 2 * step * ranges, 4.5 * sigmas)
    lines = np.empty((len(which), 7))
    rows = np.column_stack((points.real, points.imag, radii, back.real, back.imag))
    fit_lines(rows, 12 if step else len(which), lines)
    fitted, normals = lines[:, 0] + 1j * lines[:, 1], lines[:, 2] + 1j * lines[:, 3]
    counts, across, along = lines[:, 4:].T
    is_flat = (counts >= 3) & (across < (0.1 if step else 0.3) * along)
    if step and len(which) > 2:
        # The echoes from a wall that is seen at a slant are far apart, but still in a line.
        before, after = points[1:-1] - points[:-2], points[2:] - points[1:-1]
        chord = before + after + 1e-9
        is_straight = abs((before * after.conj()).imag) < 2 * sigmas[1:-1] * abs(chord)
        is_straight &= (which[2:] - which[:-2] == 2) & (abs(chord) < 20 * step * ranges[1:-1])
        slanted = 1 + np.flatnonzero(is_straight & (counts[1:-1] < 3))
        normals[slanted] = 1j * chord[slanted - 1] / abs(chord[slanted - 1])
        fitted[slanted], is_flat[slanted] = points[slanted], True
    cosines = (normals * back.conj()).real
    is_flat &= cosines > 0.1  # Veiling leaves a line that points at the sensor.
    is_solid = counts >= 2
    if step:  # An echo that is at neither neighbour's range hangs between an edge and its backdrop.
        is_alike = abs(np.diff(ranges)) < REPEATABILITY + STEEPEST_SURFACE * step * ranges[1:]
        is_solid &= np.append(is_alike, False) | np.append(False, is_alike)
    is_solid |= is_flat
    fitted, normals = np.where(is_flat, fitted, points), np.where(is_flat, normals, back)
    cosines = np.where(is_flat, cosines, 1.0)

    beams = np.zeros((len(ends), 9))
    beams[:, :2], beams[:, 2:4] = as_points(starts), as_points(ends)
    pieces = np.minimum(step * ranges / cosines if step else SPACING * scale, LONGEST_PIECE * scale)
    beams[which, 2:4], beams[which, 4:6] = (
        as_points(fitted),
        as_points(0.5j * normals * pieces * is_flat),
    )
    beams[which, 6] = ranges - 2 * sigmas - 0.7 * SPACING * scale / cosines
    beams[which, 7] = is_solid
    lengths = abs(ends - starts)
    if step:  # A lone echo from beyond its neighbours is a ghost, or came by way of a mirror.
        lone = which[~is_solid]
        beside = np.maximum(lengths[lone - 1], lengths[(lone + 1) % len(ends)])
        shares = np.minimum(beside / lengths[lone], 1)
        beams[lone, 2:4] = as_points(starts[lone] + shares * (ends - starts)[lone])
        beams[lone, 6] *= shares
        lengths[lone] *= shares
    lengths[which] -= 2 * sigmas + SPACING * scale
    turns = np.angle((ends - starts)[1:] * (ends - starts)[:-1].conj())
    is_beside = (turns > 0) & (turns < WIDEST_WEDGE) & (starts[1:] == starts[:-1])
    beams[:-1, 8] = np.minimum(lengths[:-1], lengths[1:]) * is_beside

    squares = np.round(fitted[is_solid] / (SPACING * scale))
    kept = np.flatnonzero(is_solid)[np.sort(np.unique(squares, return_index=True)[1])]
    variances = sigmas**2 / 2 + (np.where(is_flat, ROUGHNESS, LUMP) * scale) ** 2
    columns = variances, fitted.real, fitted.imag, normals.real, normals.imag
    return np.column_stack(columns)[kept], beams.astype(np.float32), which[kept]


def _sector(points: Complexes) -> NDArray[np.intp]:
    return np.floor(np.angle(points) * (BEARINGS / math.tau)).astype(np.intp) % BEARINGS
