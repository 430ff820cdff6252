"""Closing loops, and taking back those that prove false.

The last stretch is searched for among older keyframes, in a window that grows with the distance
through the graph. A match must have no rival, and a large correction must be one that the graph
can bear, and be found again from further on. Afterwards, beams that keep passing through the older
walls undo the closure.
"""

from __future__ import annotations

import copy
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from bugbot_astar.geometry.pose import ORIGIN, Pose, clamp, wrap_angle
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.keyframe import Complexes
from bugbot_astar.mapping.graph.local_map import GATES, LocalMap, Registration
from bugbot_astar.mapping.graph.pose_graph import (
    FIRST,
    GROUND,
    KIND,
    MEASURED,
    SECOND,
    EdgeKind,
    PoseGraph,
    edge,
)
from bugbot_astar.mapping.graph.tracker import NEAR, RECENT, SQUARE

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
SLIGHT = 0.06
"""The graph is not solved for a closure that would move the robot by less."""

PERIOD = 3
"""The keyframes from one search to the next."""
SAME_VISIT = 3 * RECENT
MEMORY = 40
"""The keyframes for which a match waits for another that agrees with it."""
LEAST_FIT, AMPLE = 0.3, 130
"""This share of a stretch must fit, or of so many of its surfaces: the rest may be new ground."""
LEAST_PINNING, PINNING_AT_EDGE = 6.0, 50.0
"""So many surfaces must fit across the loosest direction: anywhere, and at the window's edge."""
RIVALRY = 0.85
"""A match is refused if another place fits this share as well."""
MOST_CONFLICT = 0.5
"""The most surfaces that may have been seen through, for each one that fits."""
MOST_STRAIN = 100.0
"""A closure that adds more to the graph's chi-squared is between places that only look alike."""
WITNESSES = 8
STRIKES, PROBATION = 3, 30
"""A closure is taken back when so many more checks have failed than passed, unless so many have
passed before."""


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


class LoopCloser:
    """Goes through a graph's keyframes in order. A `copy` may go to any thread."""

    def __init__(self) -> None:
        self.closed: tuple[Closure, ...] = ()
        """The closures in force that had to be confirmed, oldest first."""
        self.taken_back: tuple[Closure, ...] = ()
        self._waiting: tuple[Closure, ...] = ()
        self._refused: tuple[Closure, ...] = ()
        self._next, self._searched = PERIOD, 0
        self._strikes = self._passes = 0

    def copy(self) -> LoopCloser:
        """One that goes its own way from here."""
        return copy.copy(self)

    def is_due(self, graph: PoseGraph) -> bool:
        """Whether enough keyframes have been added for another search."""
        return self._next < len(graph)

    def suspected_error(self, graph: PoseGraph) -> float:
        """The metres by which the last search, unconfirmed as yet, would move the robot."""
        if not self._waiting or self._waiting[-1].node != self._searched:
            return 0.0
        return math.hypot(*graph.errors(self._waiting[-1].edge)[0, :2])

    def finish(self, graph: PoseGraph) -> None:
        """Catch up, and search from the newest keyframe too, since no more may come."""
        self.catch_up(graph)
        if self._searched < len(graph) - 1:
            self._next = len(graph) - 1
            self.catch_up(graph)

    def catch_up(self, graph: PoseGraph) -> Array | None:
        """Search from each keyframe that is due, and change the graph by what is found.

        Returns the `distances` from the newest node, if they were worked out and still hold.
        """
        distances = None
        while self.is_due(graph):
            node = self._searched = self._next
            distances = graph.distances(node)
            self._next += PERIOD
            if self._is_contradicted(graph, node, distances):
                self._take_back(graph, self.closed[-1])
                distances = None
            elif closure := self._search(graph, node, distances):
                self._consider(graph, closure, distances)
                distances = None
            elif node != len(graph) - 1:
                distances = None
        return distances

    def _is_contradicted(self, graph: PoseGraph, node: int, distances: Array) -> bool:
        """Check the last closure, by how the newest keyframes lie on those from before it."""
        if not self.closed or self._passes >= PROBATION:
            return False
        before = max(self.closed[-1].node - SAME_VISIT, 0)
        gaps = abs(graph.places[:before] - graph.places[node]) / graph.scale
        older = np.flatnonzero((distances[:before] < 3 * NEAR * graph.scale) & (gaps < OVERLAP))
        older = older[np.argsort(gaps[older])[:WITNESSES]]
        if len(older) < 2:
            return False
        here, newer = graph.pose(node), list(range(max(node - WITNESSES, 0) + 1, node + 1))
        stretch, local_map = LocalMap(graph, newer, here), LocalMap(graph, older.tolist(), here)
        found = local_map.register(stretch.outline, ORIGIN, np.eye(3), GATES[:1])
        if _conflict(graph, stretch, local_map, found) > MOST_CONFLICT:
            self._strikes += 1
        else:
            self._strikes, self._passes = max(self._strikes - 1, 0), self._passes + 1
        return self._strikes >= STRIKES

    def _take_back(self, graph: PoseGraph, closure: Closure) -> None:
        """Cut every tie to an earlier visit that was made since `closure`, and search again."""
        edges = graph.edges
        graph.edges = edges[~rests_on(edges, closure.node)]
        graph.solve()
        self.closed = tuple(each for each in self.closed if each.node < closure.node)
        self.taken_back += (closure,)
        # The closure before it has had its own checks, and is not blamed for the same conflict.
        self._waiting, self._passes, self._next = (), PROBATION, closure.node + PERIOD

    def _search(self, graph: PoseGraph, node: int, distances: Array) -> Closure | None:
        scale, here = graph.scale, graph.pose(node)
        ways = distances[: max(node - RECENT, 1)] / scale
        windows = np.minimum(0.4 + 0.02 * ways + 0.00015 * ways**2, WIDEST_WINDOW)
        gaps = abs(graph.places[: len(ways)] - complex(here.x, here.y)) / scale
        gaps[GROUND] = 0.0 if graph.given else np.inf
        chances = np.where(ways > NEAR, gaps / (windows + OVERLAP), np.inf)
        if chances.min() > 1:
            return None
        way, window = ways[chances.argmin()], windows[chances.argmin()]
        self._next += int(window / 6) * (not self._waiting)
        is_older = (ways > max(way / 2, NEAR)) & (ways < 2 * way) & (gaps < window + 2 * OVERLAP)
        older = np.flatnonzero(is_older)
        older = older[np.argsort(gaps[older])[: int(16 + 6 * window)]]
        length = min(clamp(3 * window, *STRETCH), way / 3) * scale
        newer = np.arange(max(node - SAME_VISIT, 1), node + 1)
        is_recent = abs(graph.places[newer] - complex(here.x, here.y)) < length
        stretch = LocalMap(graph, newer[is_recent & ~np.isin(newer, older)].tolist(), here)
        local_map, radians = LocalMap(graph, older.tolist(), here), min(0.06 + 0.002 * way, 0.6)
        found = _best_match(local_map, stretch.outline, window, radians, scale)
        if found is None:
            return None
        is_slight = math.hypot(*found.pose[:2]) < AGREEMENT * scale and window < WIDE_WINDOW
        if not is_slight and _conflict(graph, stretch, local_map, found) > MOST_CONFLICT:
            return None
        target = int(older[(found.systems[:, 1, 1] + found.systems[:, 2, 2]).argmax()])
        measured = graph.pose(target).inverse().compose(here.compose(found.pose))
        # The stretch was matched as if it were rigid, which it is not.
        give = np.diag(np.square((0.02 * scale, 0.02 * scale, 0.004)))
        information = found.information @ np.linalg.inv(np.eye(3) + give @ found.information)
        searches = 1 if is_slight else 2 if window < WIDE_WINDOW else 3
        return Closure(edge(target, node, EdgeKind.CLOSURE, scale, measured, information), searches)

    def _consider(self, graph: PoseGraph, closure: Closure, distances: Array) -> None:
        """Close the loop if enough searches agree on it, and the rest of the graph allows it."""
        first = closure.node - MEMORY
        self._refused = tuple(each for each in self._refused if each.node > first)
        known = [each for each in self.taken_back if abs(each.node - closure.node) < MEMORY]
        if any(closure.agrees(each, graph) for each in (*known, *self._refused)):
            return
        waiting = [each for each in self._waiting if each.node > first]
        agreeing = [each for each in waiting if closure.agrees(each, graph)]
        is_in_loop = distances < distances[closure.older] + NEAR * graph.scale
        if (
            closure.searches > 1
            and not agreeing
            and _strain(graph, closure, is_in_loop) > MOST_STRAIN
        ):
            self._refused += (closure,)
            return
        if len(agreeing) + 1 < closure.searches:
            self._waiting = (*waiting, closure)
            return
        nodes = {each.node for each in agreeing}
        self._waiting = tuple(each for each in waiting if each.node not in nodes)
        edges = np.concatenate([each.edge for each in (*agreeing, closure)])
        graph.connect(edges)
        if closure.searches > 1:
            graph.solve(8, len(edges))
            self.closed, self._strikes, self._passes = (*self.closed, agreeing[0]), 0, 0
        elif (abs(graph.errors(edges)) * (1, 1, 5 * graph.scale)).max() > SLIGHT * graph.scale:
            is_in_loop[closure.node :] = True
            graph.solve(2, len(edges), np.flatnonzero(is_in_loop))


def _strain(graph: PoseGraph, closure: Closure, is_in_loop: NDArray[np.bool_]) -> float:
    """How much a closure would add to the `misfit` of the part of the graph that holds its loop."""
    trial, part = graph.copy(), np.flatnonzero(is_in_loop)
    trial.edges = graph.edges[is_in_loop[graph.edges[:, :KIND].astype(int)].all(axis=1)]
    before = trial.misfit()
    trial.connect(closure.edge)
    trial.solve(6, 1, part if is_in_loop[GROUND] else part[part != closure.older])
    return trial.misfit() - before


def rests_on(edges: Array, node: int) -> NDArray[np.bool_]:
    """Which edges tie `node`, or a later one, to an earlier visit."""
    older, newer = np.sort(edges[:, :KIND], axis=1).T
    is_tie: NDArray[np.bool_] = (newer - older > RECENT) | (edges[:, KIND] == EdgeKind.CLOSURE)
    is_tie &= (newer >= node) & (edges[:, KIND] != EdgeKind.ODOMETRY)
    return is_tie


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
    mine = stretch.outline[:, 1:3] @ (1, 1j) * turn + place
    theirs = (older.outline[:, 1:3] @ (1, 1j) - place) / turn
    passed = _seen_through(graph, older, mine, place) @ (1 - found.fits)
    passed += _seen_through(graph, stretch, theirs, 0j).sum()
    return float(passed / (found.fits.sum() + LEAST_PINNING))


def _seen_through(
    graph: PoseGraph, local_map: LocalMap, points: Complexes, near: complex
) -> NDArray[np.bool_]:
    """Which points at least two of a local map's keyframes saw past, of those `near` a place."""
    places, votes = local_map.poses[:, :2] @ (1, 1j), np.zeros(len(points), int)
    for index in np.argsort(abs(places - near))[: 3 * WITNESSES].tolist():
        seen = (points - places[index]) * np.exp(-1j * local_map.poses[index, 2])
        votes += graph.keyframes[local_map.nodes[index]].saw_through(seen, SQUARE * graph.scale)
    return votes >= 2
