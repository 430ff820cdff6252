"""What some beams show: the surfaces that are matched, and the rays that are drawn on the map.

Points are complex numbers, x + iy, in the body's frame.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import as_complex, as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.localization.beams import FAR
from bugbot_astar.localization.pose_filter import Array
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

LEAST_NOISE_SHARE = 0.004
"""The mapper takes no lidar's noise to grow by less than this share of the range, though the
sensor model credits a far-reaching one with less. It is empirical: with the model's own figure,
loops on a real building's log closed less well."""
SHORTEST_SILENCE = 4
"""Fewer silent beams side by side are dropouts, and clear nothing."""
WIDEST_WEDGE = 0.15
"""The ground between two beams is free if they are fewer radians apart."""

# A ray is a row of these columns, which `draw_beams` explains.
START, END, HALF_PIECE = slice(0, 2), slice(2, 4), slice(4, 6)
FREE_LENGTH, IS_HIT, WEDGE_LENGTH = 6, 7, 8
RAY_COLUMNS = 9


class BeamEnds(NamedTuple):
    """Where each of some beams starts and ends. A silent one ends as far off as it was clear."""

    starts: Complexes
    ends: Complexes
    has_echo: NDArray[np.bool_]

    @classmethod
    def of(cls, scan: DeskewedScan, sensor: SensorModel, stride: int, scale: float) -> BeamEnds:
        """Those of one beam in each `stride` of a scan."""
        body, ranges, step = scan.body, scan.ranges[::stride], stride * scan.angle_step
        to_body, at = np.exp(-1j * body.yaw), complex(body.x, body.y)
        start = (complex(*scan.sensor[:2]) - at) * to_body
        has_echo = (ranges > sensor.range_min) & (ranges < RANGE * scale)
        lengths, is_silent = np.zeros(len(ranges)), ranges >= RANGE * scale
        if np.count_nonzero(is_silent) >= SHORTEST_SILENCE and not sensor.is_cloud:
            lengths[is_silent] = _silent_lengths(ranges, sensor, step, scale)
        courses = scan.sensor.yaw - body.yaw + scan.first_angle + step * np.arange(len(ranges))
        ends = start + lengths * np.exp(1j * courses)
        ends[has_echo] = (as_complex(scan.points[::stride][has_echo]) - at) * to_body
        return cls(np.full(len(ends), start), ends, has_echo)


class EchoFit:
    """A line through each echo and its neighbours, where they lie on one.

    The beams are in order and `step` radians apart, unless that is 0.
    """

    def __init__(self, beams: BeamEnds, sensor: SensorModel, step: float, scale: float) -> None:
        self._beams, self._step, self._scale = beams, step, scale
        self._echoing = np.flatnonzero(beams.has_echo)
        """The beam of each echo."""
        starts, points = beams.starts[self._echoing], beams.ends[self._echoing]
        self._ranges = ranges = np.abs(starts - points)
        noise = sensor.noise._replace(share=max(sensor.noise.share, LEAST_NOISE_SHARE))
        self._sigmas, back = noise.sigma(ranges), (starts - points) / ranges

        radii = np.maximum(PATCH * scale + 2 * step * ranges, 4.5 * self._sigmas)
        lines = np.empty((len(points), 7))
        rows = np.column_stack((points.real, points.imag, radii, back.real, back.imag))
        fit_lines(rows, 12 if step else len(points), lines)
        fitted, normals = lines[:, 0] + 1j * lines[:, 1], lines[:, 2] + 1j * lines[:, 3]
        counts, across, along = lines[:, 4:].T
        is_flat = (counts >= 3) & (across < (0.1 if step else 0.3) * along)
        if step and len(points) > 2:
            slanted, their_normals = self._sparse_lines(points, counts)
            fitted[slanted], normals[slanted] = points[slanted], their_normals
            is_flat[slanted] = True
        cosines = (normals * back.conj()).real
        is_flat &= cosines > 0.1  # Veiling leaves a line that points at the sensor.

        is_solid = counts >= 2
        if step:  # An echo at neither neighbour's range hangs between an edge and its backdrop.
            is_alike = abs(np.diff(ranges)) < REPEATABILITY + STEEPEST_SURFACE * step * ranges[1:]
            is_solid &= np.append(is_alike, False) | np.append(False, is_alike)
        self._is_flat, self._is_solid = is_flat, is_solid | is_flat
        self._places = np.where(is_flat, fitted, points)
        self._normals = np.where(is_flat, normals, back)
        self._cosines = np.where(is_flat, cosines, 1.0)

    def surfaces(self) -> tuple[Array, NDArray[np.intp]]:
        """Rows as `surfaces_kernel` has them, and the beam of each."""
        places, normals, scale = self._places, self._normals, self._scale
        squares = np.round(places[self._is_solid] / (SPACING * scale))
        kept = np.flatnonzero(self._is_solid)[np.sort(np.unique(squares, return_index=True)[1])]
        variances = self._sigmas**2 / 2 + (np.where(self._is_flat, ROUGHNESS, LUMP) * scale) ** 2
        columns = variances, places.real, places.imag, normals.real, normals.imag
        return np.column_stack(columns)[kept], self._echoing[kept]

    def rays(self) -> NDArray[np.float32]:
        """A row for each beam, as `draw_beams` takes it."""
        (starts, ends, _), echoing = self._beams, self._echoing
        spacing, errors = SPACING * self._scale, 2 * self._sigmas
        pieces = self._step * self._ranges / self._cosines if self._step else spacing
        pieces = np.minimum(pieces, LONGEST_PIECE * self._scale)
        rays, spans = np.zeros((len(ends), RAY_COLUMNS)), ends - starts
        rays[:, START], rays[:, END] = as_points(starts), as_points(ends)
        rays[echoing, END] = as_points(self._places)
        rays[echoing, HALF_PIECE] = as_points(0.5j * self._normals * pieces * self._is_flat)
        rays[echoing, FREE_LENGTH] = self._ranges - errors - 0.7 * spacing / self._cosines
        rays[echoing, IS_HIT] = self._is_solid
        lengths = abs(spans)
        if self._step:  # A lone echo from beyond its neighbours is a ghost, or came by a mirror.
            lone = echoing[~self._is_solid]
            beside = np.maximum(lengths[lone - 1], lengths[(lone + 1) % len(ends)])
            shares = np.minimum(beside / lengths[lone], 1)
            rays[lone, END] = as_points(starts[lone] + shares * spans[lone])
            rays[lone, FREE_LENGTH] *= shares
            lengths[lone] *= shares
        lengths[echoing] -= errors + spacing
        turns = np.angle(spans[1:] * spans[:-1].conj())
        is_beside = (turns > 0) & (turns < WIDEST_WEDGE) & (starts[1:] == starts[:-1])
        rays[:-1, WEDGE_LENGTH] = np.minimum(lengths[:-1], lengths[1:]) * is_beside
        return rays.astype(np.float32)

    def _sparse_lines(self, points: Complexes, counts: Array) -> tuple[NDArray[np.intp], Complexes]:
        """The echoes, and their normals, that are too far apart to fit but still in a line.

        That is how a wall looks that is seen at a slant. `counts` are the echoes in each fit.
        """
        before, after = points[1:-1] - points[:-2], points[2:] - points[1:-1]
        chords = before + after + 1e-9
        is_straight = abs((before * after.conj()).imag) < 2 * self._sigmas[1:-1] * abs(chords)
        is_straight &= self._echoing[2:] - self._echoing[:-2] == 2
        is_straight &= abs(chords) < 20 * self._step * self._ranges[1:-1]
        found = np.flatnonzero(is_straight & (counts[1:-1] < 3))
        return 1 + found, 1j * chords[found] / abs(chords[found])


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
