"""Looking for a loop: where the last stretch lies among older keyframes, and whether they clash.

The stretch is searched for in a window that grows with the distance through the graph. A match
must have no rival, and neither side may have seen through much of the other's walls.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from bugbot_astar.geometry.pose import ORIGIN, Pose, as_complex, clamp, wrap_angle
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.echoes import Complexes
from bugbot_astar.mapping.graph.local_map import GATES, LocalMap, Registration
from bugbot_astar.mapping.graph.pose_graph import (
    FIRST,
    GROUND,
    MEASURED,
    SECOND,
    EdgeKind,
    Nodes,
    PoseGraph,
    edge,
)
from bugbot_astar.mapping.graph.tracker import NEAR, RECENT, SPACING, SQUARE

# These lengths are metres in a building, and shrink with the graph's `scale`.
STRETCH = 5.0, 14.0
"""The least and the most of the last way that is searched for."""
OVERLAP = 3.0
"""Keyframes that may be this near are taken to have seen the same things."""
WIDEST_WINDOW = 25.0
SMALL_WINDOW = 1.5
"""Within this, there is no room for a second corridor."""
WIDE_WINDOW = 6.0
"""From this on, a match needs two more searches that agree with it, not one."""
RIVAL_GAP = 0.7
AGREEMENT = 0.3
"""Closures agree if they put the robot within this, and a little more for the way between them."""

SAME_VISIT = 3 * RECENT
LEAST_FIT, AMPLE = 0.3, 130
"""This share of a stretch must fit, or of so many of its surfaces: the rest may be new ground."""
LEAST_PINNING, PINNING_AT_EDGE = 6.0, 50.0
"""So many surfaces must fit across the loosest direction: anywhere, and at the window's edge."""
RIVALRY = 0.85
"""A match is refused if another place fits this share as well."""
MOST_CONFLICT = 0.5
"""The most surfaces that may have been seen through, for each one that fits."""
WITNESSES = 8
"""So many keyframes on either side are asked whether two visits clash."""
CLASH = -2.0
"""The `support` of two visits that saw through each other's walls. Look-alikes fit too, so a clash
says more than a fit."""


class Closure(NamedTuple):
    """A match of the stretch that ends at one node to an older one."""

    edge: Array
    searches: int
    """How many searches must agree on it."""

    @property
    def node(self) -> int:
        """The newer node."""
        return int(self.edge[0, SECOND])

    @property
    def older(self) -> int:
        """The other."""
        return int(self.edge[0, FIRST])

    def error(self, graph: PoseGraph) -> float:
        """The metres by which the newer node would have to move."""
        return math.hypot(*graph.errors(self.edge)[0, :2])

    def correction(self, graph: PoseGraph) -> Pose:
        """How the newer part of the map would have to move."""
        older = graph.pose(self.older)
        return older.compose(Pose(*self.edge[0, MEASURED])).compose(graph.pose(self.node).inverse())

    def agrees(self, other: Closure, graph: PoseGraph) -> bool:
        """Whether the two would put the robot in the same place."""
        here = graph.pose(self.node)
        mine, theirs = (each.correction(graph).compose(here) for each in (self, other))
        between = math.dist(here[:2], graph.pose(other.node)[:2])
        is_near = math.dist(mine[:2], theirs[:2]) < AGREEMENT * graph.scale + 0.04 * between
        return is_near and abs(wrap_angle(mine.yaw - theirs.yaw)) < 0.08


class Window(NamedTuple):
    """Where a node may truly be, as seen from older ground. Lengths are those in a building."""

    node: int
    metres: float
    way: float
    """How far that ground is through the graph."""
    older: Nodes
    """Its keyframes."""
    respite: int
    """So many more keyframes may pass before the next search, since a wide one is slow. The less
    that ground seems to be underfoot, the more."""


def window_of(graph: PoseGraph, node: int, distances: Array) -> Window | None:
    """That for the older ground which a node is likeliest to be on, given its `distances`."""
    ways = distances[: max(node - RECENT, 1)] / graph.scale
    windows = np.minimum(0.4 + 0.02 * ways + 0.00015 * ways**2, WIDEST_WINDOW)
    gaps = _gaps(graph, node, len(ways))
    gaps[GROUND] = 0.0 if graph.given else np.inf
    chances = np.where(ways > NEAR, gaps / (windows + OVERLAP), np.inf)
    if chances.min() > 1:
        return None
    way, metres, gap = (each[chances.argmin()] for each in (ways, windows, gaps))
    is_older = (ways > max(way / 2, NEAR)) & (ways < 2 * way) & (gaps < metres + 2 * OVERLAP)
    older = np.flatnonzero(is_older)
    older = older[np.argsort(gaps[older])[: int(16 + 6 * metres)]]
    spacing = max(ways[-1] / RECENT, SPACING)
    respite = metres / 6 + clamp(gap - OVERLAP, 0, STRETCH[1] / 2) / spacing
    return Window(node, metres, way, older, int(respite))


def find_closure(graph: PoseGraph, window: Window) -> Closure | None:
    """The match of the stretch that ends at a window's node, if it has one."""
    (node, metres, way, older, _), scale = window, graph.scale
    here, newer = graph.pose(node), np.arange(max(node - SAME_VISIT, 1), node + 1)
    length = min(clamp(3 * metres, *STRETCH), way / 3) * scale
    is_recent = np.hypot(*(graph.poses[newer, :2] - here[:2]).T) < length
    stretch = LocalMap(graph, newer[is_recent & ~np.isin(newer, older)].tolist(), here)
    local_map, radians = LocalMap(graph, older.tolist(), here), min(0.06 + 0.002 * way, 0.6)
    found = _best_match(local_map, stretch.outline, metres, radians, scale)
    if found is None:
        return None
    is_slight = math.hypot(*found.pose[:2]) < AGREEMENT * scale and metres < WIDE_WINDOW
    if not is_slight and _conflict(graph, stretch, local_map, found) > MOST_CONFLICT:
        return None
    target = int(older[(found.systems[:, 1, 1] + found.systems[:, 2, 2]).argmax()])
    measured = graph.pose(target).inverse().compose(here.compose(found.pose))
    # The stretch was matched as if it were rigid, which it is not.
    give = np.diag(np.square((0.02 * scale, 0.02 * scale, 0.004)))
    information = found.information @ np.linalg.inv(np.eye(3) + give @ found.information)
    searches = 1 if is_slight else 2 if metres < WIDE_WINDOW else 3
    return Closure(edge(target, node, EdgeKind.CLOSURE, scale, measured, information), searches)


def witnesses(graph: PoseGraph, node: int, since: int) -> Nodes:
    """The keyframes that lie nearest to a node, from before the visit that node `since` is in."""
    gaps = _gaps(graph, node, max(since - SAME_VISIT, 0))
    near = np.flatnonzero(gaps < OVERLAP)
    return near[np.argsort(gaps[near])[: WITNESSES * (len(near) > 1)]]


def support(graph: PoseGraph, node: int, older: Nodes) -> float:
    """The share of the stretch up to a node that lies on some `older` ones, or else CLASH."""
    if not len(older):
        return 0.0
    here, newer = graph.pose(node), list(range(max(node - WITNESSES, 0) + 1, node + 1))
    stretch, local_map = LocalMap(graph, newer, here), LocalMap(graph, older.tolist(), here)
    found = local_map.register(stretch.outline, ORIGIN, np.eye(3), GATES[:1])
    if _conflict(graph, stretch, local_map, found) > MOST_CONFLICT:
        return CLASH
    return float(found.fits.sum()) / max(len(found.fits), 1)


def _gaps(graph: PoseGraph, node: int, count: int) -> Array:
    """How far each of the first `count` nodes is from one, as in a building."""
    gaps: Array = np.hypot(*(graph.poses[:count, :2] - graph.poses[node, :2]).T) / graph.scale
    return gaps


def _best_match(
    local_map: LocalMap, surfaces: Array, window: float, radians: float, scale: float
) -> Registration | None:
    """The one place in the window where `surfaces` fit, if there is just one."""
    square = clamp(window / 40, SQUARE, 3 * SQUARE)
    scores, yaws, offsets = local_map.search(surfaces, window * scale, radians, square * scale, 150)
    away = (offsets / offsets[-1]) ** 2
    scores = scores * (1 - 0.03 * (away + away[:, None]))
    least = LEAST_FIT * min(AMPLE / max(len(surfaces), 1), 1)
    if scores.max() <= least:
        return None
    is_peak = scores == maximum_filter(scores, 2 * math.ceil(RIVAL_GAP / square) + 1)
    rows, columns = np.nonzero(is_peak & (scores > 0.8 * scores.max()))
    prior = np.diag(1 / np.square((window * scale, window * scale, radians)))
    found = []
    for peak in np.argsort(-scores[rows, columns])[:4]:
        row, column = rows[peak], columns[peak]
        start = Pose(offsets[column], offsets[row], yaws[row, column])
        found.append(local_map.register(surfaces, start, prior, (*GATES[:3], 0.04, 0.04)))
    best, *others = sorted(found, key=lambda each: -each.fits.sum())
    normals = surfaces[:, 3:5]
    weakest = np.linalg.eigvalsh(normals.T * best.fits @ normals)[0]
    rivals = [
        each for each in others if math.dist(each.pose[:2], best.pose[:2]) > RIVAL_GAP * scale / 2
    ]
    has_rival = any(each.fits.sum() > RIVALRY * best.fits.sum() for each in rivals)
    surprise = (math.hypot(*best.pose[:2]) / (window * scale)) ** 2
    is_pinned = weakest > max(LEAST_PINNING, PINNING_AT_EDGE * surprise)
    is_pinned |= window < SMALL_WINDOW and math.hypot(*best.pose[:2]) < AGREEMENT * scale
    return best if best.fits.mean() > least and is_pinned and not has_rival else None


def _conflict(graph: PoseGraph, stretch: LocalMap, older: LocalMap, found: Registration) -> float:
    """How many surfaces of either the other's keyframes saw through, for each one that fits."""
    place, turn = complex(*found.pose[:2]), np.exp(1j * found.pose.yaw)
    mine = as_complex(stretch.outline[:, 1:3]) * turn + place
    theirs = (as_complex(older.outline[:, 1:3]) - place) / turn
    passed = _seen_through(graph, older, mine, place) @ (1 - found.fits)
    passed += _seen_through(graph, stretch, theirs, 0j).sum()
    return float(passed / (found.fits.sum() + LEAST_PINNING))


def _seen_through(
    graph: PoseGraph, local_map: LocalMap, points: Complexes, near: complex
) -> NDArray[np.bool_]:
    """Which points at least two of a local map's keyframes saw past, of those `near` a place."""
    places, votes = as_complex(local_map.poses[:, :2]), np.zeros(len(points), int)
    for index in np.argsort(abs(places - near))[: 3 * WITNESSES].tolist():
        seen = (points - places[index]) * np.exp(-1j * local_map.poses[index, 2])
        votes += graph.keyframes[local_map.nodes[index]].saw_through(seen, SQUARE * graph.scale)
    return votes >= 2
