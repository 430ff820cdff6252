"""The occupancy grid: each keyframe's beams, drawn from where the graph now has it.

Log-odds with clamping (Thrun, Burgard and Fox, Probabilistic Robotics, chapter 9). Beams that pass
through a cell outvote those that once ended there, so that a walker leaves no wall.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import ORIGIN, Pose, as_points
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.echoes import END, FREE_LENGTH, RAY_COLUMNS
from bugbot_astar.mapping.graph.given_map import LIKELY
from bugbot_astar.mapping.graph.keyframe import Keyframe
from bugbot_astar.mapping.graph.pose_graph import PoseGraph
from bugbot_astar.mapping.occupancy_kernel import draw_beams
from bugbot_astar.maps.grid import FREE, OCCUPIED, UNKNOWN, GridMap, check_size

CHUNK = 32
"""The grid grows by so many cells at a time, and has an unknown margin of half that and more."""
GIVEN_SCORES = -30, 60
"""The scores of a given map's floor and walls. A few views can overturn either."""
FIRM = 24
"""The score of two echoes."""
STRAY_REACH = 7
"""A wall of no more is a stray if it borders no floor, and a firmer one is this few cells off."""
LEVER = 100
"""A turn of a keyframe is judged by how far it moves an echo this many cells away."""
VALUES = np.array([UNKNOWN] + [OCCUPIED] * 127 + [FREE] * 128, np.int8).tobytes()
"""The cell for each score, taken as an unsigned byte."""


class Glimpse(NamedTuple):
    """A keyframe that the graph did not need. It keeps the grid up to date."""

    keyframe: Keyframe
    node: int
    offset: Pose


class OccupancyPainter:
    """Keeps a grid in step with a graph, and draws only what is new while no pose moves.

    It is used by one thread at a time.
    """

    def __init__(self, resolution: float, body: Body, given: GridMap | None) -> None:
        self._given = given
        self._cell = given.resolution if given else resolution
        self._frame = Pose(*given.origin) if given else ORIGIN
        self._margin = CHUNK / 2 + 2 * body.outer_radius / self._cell
        """The cells round all that was seen, so that a path may go round the end of any wall."""
        radius = body.inner_radius
        bearings = np.linspace(0, math.tau, 8 + int(10 * radius / self._cell), endpoint=False)
        self._underfoot = np.zeros((len(bearings), RAY_COLUMNS))
        self._underfoot[:, END] = as_points(radius * np.exp(1j * bearings))
        self._underfoot[:, FREE_LENGTH] = radius - self._cell
        self._clear()

    def _clear(self) -> None:
        self._poses: Array = np.zeros((1, 3))
        self._biases: Array = np.zeros(1)
        self._glimpsed: set[Keyframe] = set()
        self._corner, self._stamp = np.zeros(2, int), 0
        self._scores = np.zeros((0, 0), np.int8)
        if self._given:
            cells = self._given.cells
            self._scores = np.array(GIVEN_SCORES, np.int8)[1 * (cells >= LIKELY)] * (cells >= 0)
        self._stamps = np.zeros_like(self._scores)

    def paint(self, graph: PoseGraph, glimpses: Iterable[Glimpse]) -> GridMap:
        """The grid of a graph, with some `glimpses` drawn among its keyframes."""
        self._draw(self._new_views(graph, glimpses))
        return self._grid()

    def paint_fair_copy(self, graph: PoseGraph, glimpses: Iterable[Glimpse]) -> GridMap:
        """The same, but slower and cleaner, as for a map that is saved."""
        self._clear()
        views = self._new_views(graph, glimpses)
        scores, given = self._scores, self._scores.copy()
        self._draw(views)
        walls = np.flatnonzero(scores > 0)
        walls = walls[given.flat[walls] <= 0]
        faint = walls[scores.flat[walls] <= FIRM]
        strays = faint[_squares(scores, faint, STRAY_REACH).max(axis=(1, 2)) > FIRM]
        # A silent beam may have gone through a wall that was yet to be drawn. Now it will stop.
        given.flat[walls] = np.maximum(scores.flat[walls], FIRM)
        scores[:] = given
        self._draw(views)
        # No beam passes through the stray echoes from behind a wall, to outvote them.
        scores.flat[strays[_squares(scores, strays, 1).min(axis=(1, 2)) >= 0]] = 0
        return self._grid()

    def _new_views(self, graph: PoseGraph, glimpses: Iterable[Glimpse]) -> list[Array]:
        """The beams that have yet to be drawn, oldest first, on a grid with room for them."""
        moves = abs(graph.poses[: len(self._poses)] - self._poses) / (self._cell, self._cell, 1)
        is_warped = graph.keyframes[-1].warps is not None
        warp = is_warped * abs(graph.biases - self._biases).max()
        if max((moves * (1, 1, LEVER)).max(), warp * LEVER) > 0.5:
            self._clear()
        if len(self._poses) == 1:
            self._biases = graph.biases
        views = [
            (graph.keyframes[node], graph.pose(node))
            for node in range(len(self._poses), len(graph))
        ]
        glimpsed = {each.keyframe: graph.pose(each.node).compose(each.offset) for each in glimpses}
        views += [view for view in glimpsed.items() if view[0] not in self._glimpsed]
        self._poses = np.vstack((self._poses, graph.poses[len(self._poses) :]))
        self._glimpsed = set(glimpsed)
        views.sort(key=lambda view: view[0].stamp)
        placed = [self._placed(keyframe, pose, graph.biases) for keyframe, pose in views]
        if placed:
            self._make_room(np.concatenate([_bounds(beams) for beams in placed]))
        for beams in placed:
            beams[:, :4] -= np.tile(self._corner, 2)
        return placed

    def _draw(self, views: list[Array]) -> None:
        for beams in views:
            self._stamp = self._stamp % 127 + 1
            draw_beams(beams, self._scores, self._stamps, self._stamp)

    def _grid(self) -> GridMap:
        cells = np.frombuffer(bytearray(self._scores).translate(VALUES), np.int8)
        origin = self._frame.compose(Pose(*(self._corner * self._cell).tolist()))
        return GridMap(cells.reshape(self._scores.shape), self._cell, origin, percent=True)

    def _placed(self, keyframe: Keyframe, pose: Pose, biases: Array) -> Array:
        """A keyframe's beams in cells, with short ones all round for the ground under the robot."""
        beams = np.concatenate((keyframe.beams_with(biases), self._underfoot))
        x, y, yaw = self._frame.inverse().compose(pose)
        turn = complex(math.cos(yaw), math.sin(yaw))
        shift = complex(x, y) * np.array((1, 1, 0))
        beams[:, :6] = (beams[:, :6].copy().view(complex) * turn + shift).view(float)
        beams /= self._cell
        return beams

    def _make_room(self, points: Array) -> None:
        low = (np.floor((points.min(axis=0) - self._margin) / CHUNK) * CHUNK).astype(int)
        high = (np.ceil((points.max(axis=0) + self._margin) / CHUNK) * CHUNK).astype(int)
        old, corner = self._scores, self._corner
        if old.size:
            low, high = low.clip(max=corner), high.clip(min=corner + old.shape[::-1])
        columns, rows = (high - low).tolist()
        if (rows, columns) != old.shape:
            check_size(rows, columns)
            self._scores, self._stamps = np.zeros((2, rows, columns), np.int8)
            left, bottom = (corner - low).tolist() if old.size else (0, 0)
            self._scores[bottom : bottom + old.shape[0], left : left + old.shape[1]] = old
            self._corner = low


def _bounds(beams: Array) -> Array:
    """The lowest and the highest x and y that some beams draw at."""
    columns = np.ascontiguousarray(beams[:, :6].T).reshape(3, 2, -1)
    piece = abs(columns[2]).max()
    return np.array((columns[:2].min(axis=(0, 2)) - piece, columns[:2].max(axis=(0, 2)) + piece))


def _squares(scores: NDArray[np.int8], cells: NDArray[np.intp], reach: int) -> NDArray[np.int8]:
    """The square of scores about each of some flat indices, which lie well inside the grid."""
    rows, columns = np.divmod(cells, scores.shape[1])
    squares = sliding_window_view(scores, (2 * reach + 1,) * 2)
    return np.asarray(squares[rows - reach, columns - reach])
