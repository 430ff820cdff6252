"""The pose graph: keyframes, their poses, and what was measured between them.

It follows Grisetti, Kümmerle, Stachniss and Burgard (A Tutorial on Graph-Based SLAM, 2010), and
is solved by sparse Gauss-Newton. The odometry's biases are unknowns beside the poses.
"""

from __future__ import annotations

import copy
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from bugbot_astar.geometry.pose import ORIGIN, Pose, as_complex, clamp
from bugbot_astar.localization.drift import OdometryModel
from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.dead_reckoning import Motion, inverse, rotation
from bugbot_astar.mapping.graph.echoes import RAY_COLUMNS
from bugbot_astar.mapping.graph.given_map import GivenMap
from bugbot_astar.mapping.graph.keyframe import Keyframe

Nodes = NDArray[np.intp]

GROUND = 0
"""The node that is the map's own frame. It never moves, and its walls are the given map's."""
BIAS_COUNT = 7

# An edge is a row of these columns. Its error is in its second node's frame.
FIRST, SECOND, KIND = 0, 1, 2
LENGTH = 3
"""The metres of good tracking that would drift as much, or 0 if it does not count as a way."""
MEASURED = slice(4, 7)
INFORMATION = slice(7, 16)
OFFSETS = slice(16, 40)
"""3 x 8: what is added to the measurement by a unit of each bias, and in any case."""
COLUMNS = 40
MOST_BLOCKS = 64
"""New edges are joined to the rest in batches of so many blocks, since that copies them all."""

OUTLIER = 30.0
"""The squared Mahalanobis error at which an edge counts half (Cauchy's loss)."""
MEDIAN_SQUARE = 0.455
"""That of a standard normal number."""
FEWEST_EDGES, ROUGHEST = 10, 25.0
"""The `roughness` is learned from at least so many edges, and is at most this."""
SETTLED = 0.01
"""A solve ends when no pose moves by this many metres in a building."""


class EdgeKind(IntEnum):
    """Where an edge came from."""

    ODOMETRY = 0
    MATCH = 1
    CLOSURE = 2
    REFINED = 3
    FADED = 4
    """A match that REFINED ones have replaced. It still holds what they leave loose."""


class PoseGraph:
    """Its arrays are replaced and never edited, so a `copy` is cheap and may go to any thread.

    `scale` is the size of the robot's world, where a building is 1.
    """

    def __init__(self, drift: OdometryModel, scale: float, given: GivenMap | None = None) -> None:
        self.scale, self.given = scale, given
        self.biases: Array = np.zeros(BIAS_COUNT)
        no_rays = np.empty((0, RAY_COLUMNS), np.float32)
        self.keyframes = [Keyframe(np.nan, np.empty((0, 5)), no_rays, 0.0, self.biases)]
        self.poses: Array = np.zeros((1, 3))
        self.centres: NDArray[np.complex128] = np.zeros(1, complex)
        """Each keyframe's `centre`."""
        self.bias_evidence: Array = np.zeros((BIAS_COUNT, BIAS_COUNT + 1))
        """What the keyframes' shapes say of the biases: an information matrix, and its vector."""
        self.bias_covariance = np.diag(np.square(drift.biases) + 1e-12)
        self.roughness = 1.0
        """The learned factor on the variance of the odometry's random errors."""
        self._bias_prior = inverse(self.bias_covariance)
        self._edges: list[Array] = [np.empty((0, COLUMNS))]  # in blocks, which are joined late
        self._ways: Array = np.empty((3, 0))

    def __len__(self) -> int:
        return len(self.keyframes)

    @property
    def places(self) -> NDArray[np.complex128]:
        """Each node's position, as x + iy."""
        return as_complex(self.poses[:, :2])

    @property
    def edges(self) -> Array:
        """A row for each."""
        if len(self._edges) > 1:
            self._edges = [np.concatenate(self._edges)]
        return self._edges[0]

    @edges.setter
    def edges(self, edges: Array) -> None:
        self._edges, self._ways = [edges], _ways_of(edges)

    def pose(self, node: int) -> Pose:
        """One node's pose on the map."""
        return Pose(*self.poses[node].tolist())

    def copy(self) -> PoseGraph:
        """One that goes its own way from here."""
        twin = copy.copy(self)
        twin.keyframes, twin._edges = list(self.keyframes), list(self._edges)
        return twin

    def add(self, keyframes: list[Keyframe], poses: list[Pose], edges: Array) -> None:
        """Add some nodes, and the `edges` that lead to them."""
        self.keyframes += keyframes
        self.poses = np.vstack((self.poses, poses))
        self.centres = np.append(self.centres, [each.centre for each in keyframes])
        self.connect(edges)

    def edges_to(self, first: int) -> Array:
        """The edges that lead to the nodes from `first` on."""
        return np.concatenate([block[block[:, SECOND] >= first] for block in self._edges])

    def connect(self, edges: Array) -> None:
        """Add some edges."""
        self._edges.append(edges)
        self._ways = np.concatenate((self._ways, _ways_of(edges)), axis=1)
        if len(self._edges) > MOST_BLOCKS:
            self._edges = [self.edges]

    def surfaces(self, node: int, near: Pose = ORIGIN) -> Array:
        """A node's surfaces in its own frame. Those of the GROUND are cut out `near` a place."""
        if node == GROUND and self.given:
            return self.given.surfaces(near.x, near.y)
        return self.keyframes[node].surfaces_with(self.biases)

    def unlikeness(self, nodes: Nodes, pose: Pose, centre: complex) -> Array:
        """The metres by which some keyframes differ from one at `pose`, in place and `centre`."""
        x, y, yaws = self.poses[nodes].T
        offsets = x + 1j * y - complex(pose.x, pose.y)
        looks = self.centres[nodes] * np.exp(1j * yaws) - centre * np.exp(1j * pose.yaw)
        metres: Array = abs(offsets) + abs(offsets + looks)
        return metres

    def distances(self, node: int, limit: float = np.inf) -> Array:
        """The LENGTH of the shortest way from `node` to each other; infinity beyond `limit`."""
        order = np.argsort(self._ways[1], kind="stable")
        first, second, lengths = self._ways.take(order, axis=1)
        starts = np.bincount(second.astype(int) + 1, minlength=len(self) + 1).cumsum()
        layout = lengths, first.astype(np.intc), starts.astype(np.intc)
        matrix = sparse.csr_matrix(layout, (len(self),) * 2)
        distances: Array = dijkstra(matrix, directed=False, indices=node, limit=limit)
        return distances

    def errors(self, edges: Array) -> Array:
        """The x, y and yaw by which each of some edges disagrees with the poses."""
        found = relative(
            self.poses[edges[:, FIRST].astype(int)], self.poses[edges[:, SECOND].astype(int)]
        )
        offsets = edges[:, OFFSETS].reshape(-1, 3, BIAS_COUNT + 1) @ np.append(self.biases, 1)
        errors: Array = relative(edges[:, MEASURED], found) - offsets
        return errors

    def misfit(self) -> float:
        """The loss that `solve` brings down: the edges' chi-squared, with outliers discounted."""
        errors, information = self.errors(self.edges), self._information(self.edges)
        return float(OUTLIER * np.log1p(_squared(errors, information) / OUTLIER).sum())

    def solve(self, rounds: int = 8, trusted: int = 0, part: Nodes | None = None) -> None:
        """Move the poses and the biases, or only a `part` of the poses, to where edges agree best.

        The last `trusted` edges are at first not taken for outliers, however wrong they seem.
        """
        free = np.arange(1, len(self)) if part is None else part[part != GROUND]
        edges, ends = self._numbered(free)
        information, weights = self._information(edges), np.zeros(len(edges))
        for done in range(rounds):
            errors = self.errors(edges)
            before, weights = weights, 1 / (1 + _squared(errors, information) / OUTLIER)
            if trusted and done < rounds // 2:  # A long step strains every edge for a round or two.
                weights = np.maximum(weights, before)
                weights[-trusted:] = 1
            weighted = information * weights[:, None, None]
            system = _NormalEquations(self.poses, edges, ends, weighted, errors)
            moves = self._step(system, learns=part is None)
            self.poses = self.poses.copy()
            self.poses[free] += moves
            if abs(moves).max() < SETTLED * self.scale:
                break

    def within(self, part: Nodes) -> PoseGraph:
        """A copy that has only the edges between some nodes."""
        twin, is_in = self.copy(), np.zeros(len(self), np.bool_)
        is_in[part] = True
        twin.edges = self.edges[is_in[self.edges[:, :KIND].astype(int)].all(axis=1)]
        return twin

    def marginal(self, node: int, others: Nodes) -> Array:
        """The 3 x 3 covariance of a node's pose, if some `others` may move too, and no more."""
        edges, ends = self._numbered(np.append(node, others))
        information, errors = self._information(edges), self.errors(edges)
        system = _NormalEquations(self.poses, edges, ends, information, errors)
        solved, reduced = system.without_poses()
        slopes, biases = solved[:3, :-1], inverse(reduced[:, :-1] + self._known_of_biases)
        covariance: Array = system.factors.solve(np.eye(len(solved), 3))[:3]
        covariance += slopes @ biases @ slopes.T
        return covariance

    def learn_roughness(self) -> None:
        """Judge the odometry by how far the poses are from it, in the way that it does worst."""
        edges = self.edges[self.edges[:, KIND] == EdgeKind.ODOMETRY]
        if len(edges) >= FEWEST_EDGES:
            squared = self.errors(edges) ** 2 * edges[:, INFORMATION][:, ::4]
            self.roughness = clamp(np.median(squared, axis=0).max() / MEDIAN_SQUARE, 1, ROUGHEST)

    @property
    def _known_of_biases(self) -> Array:
        """Their information from all but the edges."""
        return self._bias_prior + self.bias_evidence[:, :-1]

    def _information(self, edges: Array) -> Array:
        trust = np.where(edges[:, KIND] == EdgeKind.ODOMETRY, 1 / self.roughness, 1.0)
        return edges[:, INFORMATION].reshape(-1, 3, 3) * trust[:, None, None]

    def _numbered(self, free: Nodes) -> tuple[Array, NDArray[np.intc]]:
        """The edges of some `free` nodes, and their ends: those from 1 on, and any other as 0."""
        unknowns = np.zeros(len(self), np.intc)
        unknowns[free] = np.arange(1, len(free) + 1)
        ends = unknowns[self.edges[:, :KIND].astype(int)]
        return self.edges[ends.any(axis=1)], ends[ends.any(axis=1)]

    def _step(self, system: _NormalEquations, learns: bool) -> Array:
        """One Gauss-Newton step's moves. If it `learns`, it changes the biases too."""
        if not learns:
            return np.reshape(-system.factors.solve(system.links[:, -1]), (-1, 3))
        (solved, reduced), known = system.without_poses(), self._known_of_biases
        slope = reduced[:, -1] + known @ self.biases - self.bias_evidence[:, -1]
        self.bias_covariance = inverse(reduced[:, :-1] + known)
        learned = -self.bias_covariance @ slope
        self.biases = self.biases + learned
        return np.reshape(-solved @ np.append(learned, 1), (-1, 3))


class _NormalEquations:
    """Some edges, linearized at `poses`, for the unknowns that their `ends` are numbered as."""

    def __init__(
        self, poses: Array, edges: Array, ends: NDArray[np.intc], information: Array, errors: Array
    ) -> None:
        first, second = poses[edges[:, :KIND].astype(int).T]
        yaws = first[:, 2] + edges[:, MEASURED][:, 2]
        cos, sin, (dx, dy) = np.cos(yaws), np.sin(yaws), (second - first)[:, :2].T
        slopes = np.zeros((len(edges), 2, 3, 3))
        slopes[:, 1, 0, 0] = slopes[:, 1, 1, 1] = cos
        slopes[:, 1, 0, 1], slopes[:, 1, 1, 0], slopes[:, 1, 2, 2] = sin, -sin, 1
        slopes[:, 0] = -slopes[:, 1]
        slopes[:, 0, 0, 2], slopes[:, 0, 1, 2] = cos * dy - sin * dx, -cos * dx - sin * dy

        def matrix(blocks: Array) -> sparse.bsr_matrix:
            layout = blocks.reshape(-1, 3, 3), ends.ravel(), np.arange(0, ends.size + 1, 2)
            return sparse.bsr_matrix(layout, (3 * len(edges), 3 * (ends.max() + 1)))

        transposed = matrix(slopes).T
        hessian = (transposed @ matrix(information[:, None] @ slopes)).tocsc()[3:, 3:]
        hessian.setdiag(hessian.diagonal() + 1e-6)  # A part may hang by walls that it can slide on.
        self.factors = splu(hessian, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        """Those of the poses' own matrix."""
        sides = -edges[:, OFFSETS].reshape(-1, 3, BIAS_COUNT + 1)
        sides[..., -1] = errors
        weighted = (information @ sides).reshape(-1, BIAS_COUNT + 1)
        self.links: Array = (transposed @ weighted)[3:]
        """The poses' rows of a column for each bias, and of one for the errors."""
        self._corner: Array = sides.reshape(weighted.shape).T @ weighted

    def without_poses(self) -> tuple[Array, Array]:
        """How the poses give way to each of the `links`, and the biases' Schur complement."""
        solved = self.factors.solve(self.links)
        return solved, (self._corner - self.links.T @ solved)[:-1]


def _ways_of(edges: Array) -> Array:
    """The FIRST, SECOND and LENGTH of the edges that count as ways, as three rows."""
    return edges[edges[:, LENGTH] > 0][:, (FIRST, SECOND, LENGTH)].T


def _squared(errors: Array, information: Array) -> Array:
    """The squared Mahalanobis length of each error."""
    squares: Array = (errors[:, None] @ information @ errors[..., None]).ravel()
    return squares


def relative(first: Array, second: Array) -> Array:
    """Each pose of `second`, as seen from that of `first`. Either may be a single pose."""
    result = second - first
    cos, sin, x, y = np.cos(first[..., 2]), np.sin(first[..., 2]), result[..., 0], result[..., 1]
    result[..., 0], result[..., 1] = cos * x + sin * y, cos * y - sin * x
    result[..., 2] = (result[..., 2] + np.pi) % (2 * np.pi) - np.pi
    return result


def edge(
    first: int, second: int, kind: EdgeKind, length: float, measured: Pose, information: Array
) -> Array:
    """An edge, as an array of one row. `information` is in the second node's frame."""
    row = np.zeros((1, COLUMNS))
    row[0, : MEASURED.stop] = first, second, kind, length, *measured
    row[0, INFORMATION] = information.ravel()
    return row


def odometry_edge(first: int, second: int, length: float, motion: Motion) -> Array:
    """The edge for a `motion` in the first node's frame."""
    back = rotation(-motion.pose.yaw)
    information = inverse(back @ motion.covariance @ back.T)
    row = edge(first, second, EdgeKind.ODOMETRY, length, motion.pose, information)
    slopes = back @ motion.slopes
    row[0, OFFSETS] = np.column_stack((slopes, -slopes @ motion.biases)).ravel()
    return row
