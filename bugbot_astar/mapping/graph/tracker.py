"""The front end: where each new keyframe lies among those round it, and whether it is kept."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import ORIGIN, Pose, clamp
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.dead_reckoning import Motion, continued, inverse, rotation
from bugbot_astar.mapping.graph.keyframe import Keyframe
from bugbot_astar.mapping.graph.local_map import LocalMap, Registration, without_sliding
from bugbot_astar.mapping.graph.pose_graph import (
    GROUND,
    EdgeKind,
    Nodes,
    PoseGraph,
    edge,
    odometry_edge,
    relative,
)

# These lengths are metres in a building, and shrink with the graph's `scale`.
SPACING = 0.45
"""A keyframe is kept after this much travel."""
NEAR = 10.0
"""Keyframes that are nearer than this through the graph are matched with no search for a loop."""
SQUARE = 0.15
"""The step of a correlative search."""
WINDOW = 0.3, 1.2
"""The least and the most by which a scan is searched for round the odometry's pose."""
LEAST_ERROR = 0.005
"""The odometry between two keyframes is never trusted to less than this."""
GOOD_DRIFT = 0.015
"""The drift along one metre of good tracking, which an edge's LENGTH is measured in."""

GOOD_VEER = 0.006
"""The same in radians."""
TURN_SPACING = 0.45
"""A keyframe is also kept after a turn of so many radians."""
RECENT, OLDER = 8, 4
"""A keyframe is matched to so many of the newest, and so many others."""
VISITS, VISITS_ALL_ROUND = 6, 4
"""A place that has so many keyframes which look the same way, or all round, gets no more."""
ALL_ROUND = 6.0
"""A view of more radians than this counts as a whole turn."""
RIVAL_LEAD = 4
"""The search's pose is taken only if a tenth more surfaces fit there, and so many besides."""
WELL_FITTED = 0.7
"""If this share of a keyframe fits where the odometry has it, no search is made."""
SURPRISE = 12.0
"""A match that is this squared Mahalanobis distance from the odometry shows a slip."""


class Neighbourhood(NamedTuple):
    """The nodes that were NEAR a `centre`, when the graph had this `size`."""

    centre: int
    nodes: Nodes
    size: int


class Tracker:
    """Knows where the robot was at the last keyframe, as seen from a node: the `reference`."""

    def __init__(self) -> None:
        self._nearby: Nodes = np.empty(0, np.intp)
        """The nodes that are NEAR."""
        self.place(GROUND, ORIGIN, np.zeros((3, 3)))

    def adopt(self, neighbourhood: Neighbourhood) -> None:
        """Match to these nodes from now on, unless the robot has already left them behind."""
        centre, nodes, size = neighbourhood
        if centre in self._nearby:
            newer = self._nearby[(self._nearby >= size) | (self._nearby == self.reference)]
            self._nearby = np.union1d(nodes, newer)

    def restart(self, reference: int, offset: Pose, covariance: Array) -> None:
        """The robot has been found at this `place`, and is no longer near what it was."""
        self._nearby = np.empty(0, np.intp)
        self.place(reference, offset, covariance)

    def place(self, reference: int, offset: Pose, covariance: Array) -> None:
        """Go on from `offset` in a node's frame. `covariance` is 3 x 3, in that frame."""
        self.reference, self.offset, self.covariance = reference, offset, covariance
        if reference not in self._nearby:
            self._nearby = np.append(self._nearby, reference)

    def pose(self, graph: PoseGraph) -> Pose:
        """The last keyframe's pose on the map."""
        return graph.pose(self.reference).compose(self.offset)

    def track(self, graph: PoseGraph, keyframe: Keyframe, since: Motion, least_fit: float) -> bool:
        """Place a keyframe, given the odometry `since` the last, and add it if it is wanted.

        Returns False, and changes nothing, if less than `least_fit` of it lies on what is known.
        """
        motion = continued(self.offset, self.covariance, since)
        least = np.diag(np.square((graph.scale, graph.scale, 0.3))) * LEAST_ERROR**2
        motion = motion._replace(covariance=motion.covariance + least)
        expected, back = graph.pose(self.reference).compose(motion.pose), rotation(-motion.pose.yaw)
        gaps = np.hypot(*(graph.poses[self._nearby, :2] - graph.poses[self.reference, :2]).T)
        self._nearby = self._nearby[(gaps < NEAR * graph.scale) | (self._nearby == GROUND)]
        recent, older = self._neighbours(graph, keyframe, expected)
        local_map = LocalMap(graph, recent + older, expected)
        found, prior = _register(local_map, keyframe, back @ motion.covariance @ back.T, graph)
        pose = expected.compose(found.pose)
        if found.fits.sum() < least_fit * len(found.fits):
            return False
        spread = inverse(found.information + prior)
        if not self._is_wanted(graph, keyframe, pose):
            self._stay(graph, recent + older, pose, spread)
            return True

        # One edge stands for all the recent keyframes, and one for the others.
        own, others = np.split(found.systems[:, 1:4, 1:4], [len(recent)])
        new, measured = len(graph), graph.pose(self.reference).inverse().compose(pose)
        length = _length(self.reference, motion.pose, spread, graph.scale)
        edges = [
            odometry_edge(self.reference, new, length, motion),
            edge(self.reference, new, EdgeKind.MATCH, 0.0, measured, without_sliding(own.sum(0))),
        ]
        strengths = others[:, 0, 0] + others[:, 1, 1]
        if strengths.sum() > found.systems[:, (1, 2), (1, 2)].sum() / 10:
            node, information = older[int(strengths.argmax())], without_sliding(others.sum(0))
            measured = graph.pose(node).inverse().compose(pose)
            length = _length(node, measured, inverse(information + prior / 10), graph.scale)
            edges.append(edge(node, new, EdgeKind.MATCH, length, measured, information))
        graph.add([keyframe], [pose], np.concatenate(edges))
        self.place(new, ORIGIN, np.zeros((3, 3)))
        return True

    def _neighbours(
        self, graph: PoseGraph, keyframe: Keyframe, pose: Pose
    ) -> tuple[list[int], list[int]]:
        """The nodes to match with: the reference with those just before it, and some others."""
        nearby, reference = self._nearby, self.reference
        is_recent = (nearby <= reference) & (nearby > reference - RECENT) & (nearby != GROUND)
        others = nearby[~is_recent & (nearby != GROUND)]
        others = others[np.argsort(graph.unlikeness(others, pose, keyframe.centre))]
        # Those of an earlier visit come first, since they are what keeps the map from drifting.
        others = others[np.argsort(abs(others - reference) < 3 * RECENT, kind="stable")[:OLDER]]
        ground = [GROUND] * (graph.given is not None and reference != GROUND and GROUND in nearby)
        return nearby[is_recent].tolist() or [reference], others.tolist() + ground

    def _is_wanted(self, graph: PoseGraph, keyframe: Keyframe, pose: Pose) -> bool:
        """Whether a keyframe adds something to the last one, and its place is not yet full."""
        nodes = self._nearby[self._nearby != GROUND]
        x, y, yaw = relative(np.array(pose), graph.poses[nodes]).T
        views = np.array([graph.keyframes[node].view for node in nodes.tolist()])
        is_here = (np.hypot(x, y) < 0.9 * SPACING * graph.scale) & (views > keyframe.view / 1.5)
        is_all_round = keyframe.view > ALL_ROUND
        is_alike = is_here & (is_all_round | (abs(yaw) < 0.9 * turn_spacing(keyframe.view)))
        is_full = int(is_alike.sum()) >= (VISITS_ALL_ROUND if is_all_round else VISITS)
        return not (is_full or is_alike[nodes == self.reference].any())

    def _stay(self, graph: PoseGraph, nodes: list[int], pose: Pose, spread: Array) -> None:
        """Go on from a keyframe that is not kept, by the nearest node."""
        node, here = self.reference, pose[:2]
        if math.dist(graph.poses[node, :2], here) > SPACING * graph.scale:
            node = min(
                set(nodes) - {GROUND}, key=lambda each: math.dist(graph.poses[each, :2], here)
            )
        offset = graph.pose(node).inverse().compose(pose)
        self.place(node, offset, rotation(offset.yaw) @ spread @ rotation(-offset.yaw))


def turn_spacing(view: float) -> float:
    """The radians of turn after which a sensor with this `view` needs a new keyframe."""
    return min(TURN_SPACING, view / 4)


def _register(
    local_map: LocalMap, keyframe: Keyframe, covariance: Array, graph: PoseGraph
) -> tuple[Registration, Array]:
    """Match near the local map's origin. Also returns the information that the odometry gave."""
    surfaces = keyframe.surfaces_with(graph.biases)
    prior = inverse(covariance * graph.roughness)
    found = local_map.register(surfaces, ORIGIN, prior)
    shift = np.array(found.pose)
    if keyframe.warps is not None or (
        found.fits.sum() > WELL_FITTED * len(surfaces) and shift @ prior @ shift < SURPRISE
    ):
        return found, prior
    # Wheels slip, so the search is far wider than the odometry's usual errors.
    xx, yy, yaw = covariance.diagonal().tolist()
    metres = clamp(8 * math.sqrt(max(xx, yy)), *(graph.scale * each for each in WINDOW))
    radians = clamp(10 * math.sqrt(yaw), 0.25, 0.8)
    scores, yaws, offsets = local_map.search(surfaces, metres, radians, SQUARE * graph.scale, 80)
    away = (offsets / metres) ** 2
    favoured = scores * (1 - 0.1 * (away + away[:, None]))
    row, column = np.unravel_index(favoured.argmax(), scores.shape)
    start = Pose(offsets[column], offsets[row], yaws[row, column])
    if not scores.any() or (
        math.dist(start[:2], found.pose[:2]) < SQUARE * graph.scale
        and abs(start.yaw - found.pose.yaw) < 0.02
        and shift @ prior @ shift < SURPRISE
    ):
        return found, prior
    loose = inverse(
        covariance * graph.roughness + np.diag(np.square((metres, metres, radians))) / 4
    )
    rival = local_map.register(surfaces, start, loose)
    if rival.fits.sum() > 1.1 * found.fits.sum() + RIVAL_LEAD:
        return rival, loose
    return found, prior


def _length(node: int, offset: Pose, covariance: Array, scale: float) -> float:
    """The LENGTH of an edge from `node`."""
    metres = math.hypot(offset.x, offset.y) * (node != GROUND) + 0.1 * scale
    drifted = (covariance[0, 0] + covariance[1, 1]) / (GOOD_DRIFT * scale) ** 2
    veered = covariance[2, 2] / GOOD_VEER**2
    return clamp(max(drifted, veered) * scale, metres, 5 * metres)
