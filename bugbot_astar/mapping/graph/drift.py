"""How far the robot may have drifted from the part of the map where its goal lies.

That is the covariance of one pose with another held still, which is a marginal of the pose graph
(Kaess and Dellaert, Covariance Recovery from a Square Root Information Matrix, 2009).
"""

from __future__ import annotations

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.pose_graph import (
    GROUND,
    INFORMATION,
    KIND,
    SECOND,
    EdgeKind,
    PoseGraph,
)

START = GROUND + 1
ENOUGH_NODES = 300
"""A marginal is taken over the shortest way between two nodes, widened to so many nodes."""
PRIOR_EDGES = 2
"""The odometry's model counts for as much as so many edges that bear it out."""


def anchor_of(graph: PoseGraph, place: Pose, newest: int) -> int:
    """The node that fixes what a place meant, when the graph ended at the `newest` node.

    That is the given map if it shows the place, or the nearest keyframe if that could see so far.
    Any other place can only have been measured from the start.
    """
    if graph.given and graph.given.shows(place.x, place.y):
        return GROUND
    gaps = abs(graph.places[START : newest + 1] - complex(place.x, place.y))
    if len(gaps) and gaps.min() < graph.keyframes[nearest := START + int(gaps.argmin())].reach:
        return nearest
    return GROUND if graph.given else START


def drift_between(graph: PoseGraph, anchor: int, node: int) -> Array:
    """The 3 x 3 covariance of a node's pose if the `anchor` is held still, on the map's axes."""
    if anchor == node:
        return np.zeros((3, 3))
    ways = graph.distances(anchor) + graph.distances(node)
    longest = max(1.001 * ways[node], np.sort(ways)[:ENOUGH_NODES][-1])
    nodes = np.flatnonzero(ways <= longest)
    part = graph.within(nodes)
    part.roughness = min(_roughness(part), graph.roughness)
    return part.marginal(node, nodes[(nodes != anchor) & (nodes != node)])


def _roughness(graph: PoseGraph) -> float:
    """The factor on the odometry's variance that the matches bear out, in the way that it is worst.

    The model allows for the poorest wheels, and would make every bare stretch seem hopeless. This
    is Helmert's estimate, in which an edge counts by how much the others could have checked it.
    """
    edges = graph.edges
    nodes, weights = edges[:, SECOND].astype(int), edges[:, INFORMATION][:, ::4]
    totals = np.zeros((len(graph), 3))
    np.add.at(totals, nodes, weights)
    own = edges[:, KIND] == EdgeKind.ODOMETRY
    checked = (1 - weights[own] / totals[nodes[own]]).sum(axis=0)
    misfits = (graph.errors(edges[own]) ** 2 * weights[own]).sum(axis=0)
    return float(((misfits + PRIOR_EDGES) / (checked + PRIOR_EDGES)).max())
