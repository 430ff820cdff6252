"""Closing loops, and taking back those that prove false.

A large correction must be one that the graph can bear, and be found again from further on. Even so
it stays open to doubt, as in Latif, Cadena and Neira's Robust Loop Closing over Time (2013). When
beams keep passing through older walls, or a later loop does not square with it, the map is made
again without it. The version is kept in which the visits to each place agree better.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.localization.pose_filter import Array
from bugbot_astar.mapping.graph.loop_search import (
    CLASH,
    Closure,
    find_closure,
    support,
    window_of,
    witnesses,
)
from bugbot_astar.mapping.graph.pose_graph import GROUND, KIND, EdgeKind, PoseGraph
from bugbot_astar.mapping.graph.tracker import NEAR, RECENT

Mask = NDArray[np.bool_]

# These lengths are metres in a building, and shrink with the graph's `scale`.
SLIGHT = 0.06
"""The graph is not solved for a closure that would move the robot by less."""
SHORT_WAY = 3 * NEAR
"""Over a shorter way through the graph, no drift could explain a clash."""

PERIOD = 3
"""The keyframes from one search to the next."""
MEMORY = 40
"""The keyframes for which a match waits for one that agrees with it, and a failed check counts."""
MOST_STRAIN = 100.0
"""A closure that adds more to the graph's chi-squared is between places that only look alike."""
STRIKES = 3
"""A closure is tried when so many more checks have failed than passed."""
PROBATION = 30
"""A closure is beyond suspicion once the ground that it tied has passed so many checks."""
RETRIALS = 2
"""All trials together go through at most this many times the graph's keyframes."""


class CaughtUp(NamedTuple):
    """The graph and the closer to go on with. They are new ones if a loop was taken back."""

    graph: PoseGraph
    closer: LoopCloser
    distances: Array | None
    """Those from the newest node, if they were worked out and still hold."""


class _Charge(NamedTuple):
    """A `suspect` closure, and the `node` at which the last check failed."""

    suspect: Closure
    node: int
    is_plain: bool
    """Whether that was a check of this very closure. If not, drift may be to blame instead."""


class LoopCloser:
    """Goes through a graph's keyframes in order. A `copy` may go to any thread."""

    def __init__(self) -> None:
        self.closed: tuple[Closure, ...] = ()
        """The closures in force that had to be confirmed, in the order in which to suspect them."""
        self.taken_back: tuple[Closure, ...] = ()
        self._proven: frozenset[int] = frozenset()
        """The nodes of those that have passed their PROBATION."""
        self._last: Closure | None = None
        self._waiting: tuple[Closure, ...] = ()
        self._refused: tuple[Closure, ...] = ()
        self._next, self._searched = PERIOD, 0
        self._strikes: tuple[int, ...] = ()
        """The nodes at which checks have lately failed."""
        self._charge: _Charge | None = None
        self._passes = self._retried = 0
        self._is_trial = False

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
        return self._waiting[-1].error(graph)

    def finish(self, graph: PoseGraph) -> CaughtUp:
        """Catch up, and search from the newest keyframe too, since no more may come."""
        graph, closer, _ = self.catch_up(graph)
        if closer._searched < len(graph) - 1:
            closer._next = len(graph) - 1
        return closer.catch_up(graph)

    def catch_up(self, graph: PoseGraph) -> CaughtUp:
        """Search from each keyframe that is due. That changes both the graph and this closer."""
        closer, distances = self, None
        while closer.is_due(graph):
            distances = closer._search(graph)
            if better := closer._try_charge(graph):
                graph, closer, distances = better
        return CaughtUp(graph, closer, distances)

    def _search(self, graph: PoseGraph) -> Array | None:
        """Search and check from the next keyframe. Returns the `distances` for a `CaughtUp`."""
        node = self._searched = self._next
        distances, closure = graph.distances(node), None
        self._next += PERIOD
        if window := window_of(graph, node, distances):
            self._next += window.respite * (not self._waiting)
            closure = find_closure(graph, window)
        if closure:
            self._consider(graph, closure, distances)
        if not (self._check_last(graph, node, distances) or closure):
            self._check_overlap(graph, node, distances)
        return None if closure or node != len(graph) - 1 else distances

    # Closing

    def _consider(self, graph: PoseGraph, closure: Closure, distances: Array) -> None:
        """Close the loop if enough searches agree on it, and the rest of the graph allows it."""
        first = closure.node - MEMORY
        known = [each for each in self.taken_back if abs(each.node - closure.node) < MEMORY]
        if any(closure.agrees(each, graph) for each in known):
            return
        waiting = [each for each in self._waiting if each.node > first]
        agreeing = [each for each in waiting if closure.agrees(each, graph)]
        is_in_loop = distances < distances[closure.older] + NEAR * graph.scale
        self._refused = tuple(each for each in self._refused if each.node > first)
        is_refused = any(closure.agrees(each, graph) for each in self._refused)
        if closure.searches > 1 and not (is_refused or agreeing):
            is_refused = _strain(graph, closure, is_in_loop) > MOST_STRAIN
            self._refused += (closure,) * is_refused
        if is_refused:  # Either this is false, or one that was closed before it.
            self._strike(graph, closure.node, closure.older)
        elif len(agreeing) + 1 < closure.searches:
            self._waiting = (*waiting, closure)
        else:
            nodes = {each.node for each in agreeing}
            self._waiting = tuple(each for each in waiting if each.node not in nodes)
            self.close(graph, [*agreeing, closure], is_in_loop)

    def close(self, graph: PoseGraph, matches: list[Closure], is_in_loop: Mask) -> None:
        """Bend the graph to some matches of one loop, oldest first."""
        edges = np.concatenate([each.edge for each in matches])
        graph.connect(edges)
        if matches[-1].searches > 1:
            graph.solve(8, len(edges))
            self.closed = (matches[0], *self.closed)
            self._last, self._strikes, self._passes = matches[0], (), 0
        elif (abs(graph.errors(edges)) * (1, 1, 5 * graph.scale)).max() > SLIGHT * graph.scale:
            is_in_loop[matches[-1].node :] = True
            graph.solve(2, len(edges), np.flatnonzero(is_in_loop))

    # Taking back

    def _check_last(self, graph: PoseGraph, node: int, distances: Array) -> bool:
        """Check the last closure by the ground that it has tied a node to, if there is any."""
        if not self._last or self._last.node > node - PERIOD:
            return False
        older = witnesses(graph, node, self._last.node)
        if distances[older].min(initial=np.inf) > SHORT_WAY * graph.scale:
            return False
        if support(graph, node, older) < 0:
            self._strike(graph, node, GROUND, self._last)
        else:
            self._strikes, self._passes = self._strikes[1:], self._passes + 1
            if self._passes >= PROBATION:
                self._proven, self._last = self._proven | {self._last.node}, None
        return True

    def _check_overlap(self, graph: PoseGraph, node: int, distances: Array) -> None:
        """Check older ground that a node lies on, though no match has tied it to that."""
        if not self.closed or self._is_trial:
            return
        older = witnesses(graph, node, node)
        older = older[distances[older] > NEAR * graph.scale]
        if len(older) > 1 and support(graph, node, older) < 0:
            self._strike(graph, node, int(older.min()))

    def _strike(
        self, graph: PoseGraph, node: int, older: int, culprit: Closure | None = None
    ) -> None:
        """Two nodes disagree. If that keeps happening, charge a closure made between them."""
        self._strikes = (*(each for each in self._strikes if each > node - MEMORY), node)
        between = (each for each in self.closed if each.node > older)
        suspect = culprit or next((each for each in between if each.node not in self._proven), None)
        is_affordable = not self._is_trial and self._retried < RETRIALS * len(graph)
        if not (suspect and len(self._strikes) >= STRIKES and is_affordable):
            return
        self._strikes, self._retried = (), self._retried + len(graph) - suspect.node
        self.closed = (*(each for each in self.closed if each is not suspect), suspect)
        self._charge = _Charge(suspect, node, is_plain=culprit is not None)

    def _try_charge(self, graph: PoseGraph) -> CaughtUp | None:
        """The map without the closure that has been charged, if there is one and that is better.

        Unless the charge is plain, that map must also show where the robot truly is.
        """
        if self._charge is None:
            return None
        (suspect, node, is_plain), self._charge = self._charge, None
        trial, nodes = self._without(graph, suspect), range(node, suspect.node, -PERIOD)
        if not (is_plain or _total_support(trial.graph, [node]) > 0):
            return None
        is_better = _total_support(trial.graph, nodes) + CLASH > _total_support(graph, nodes)
        return trial if is_better else None

    def _without(self, graph: PoseGraph, closure: Closure) -> CaughtUp:
        """Both as they would be, had a closure not been made. All that rests on it is redone."""
        trial, closer = graph.copy(), self.copy()
        trial.edges = graph.edges[~rests_on(graph.edges, closure.node)]
        trial.solve()
        closer.closed = tuple(each for each in self.closed if each.node < closure.node)
        closer.taken_back += (closure,)
        closer._waiting = closer._refused = ()
        closer._last, closer._next, closer._is_trial = None, closure.node + PERIOD, True
        closer.catch_up(trial)
        closer._is_trial = False
        return CaughtUp(trial, closer, None)


def _total_support(graph: PoseGraph, nodes: Iterable[int]) -> float:
    return sum(support(graph, node, witnesses(graph, node, node)) for node in nodes)


def _strain(graph: PoseGraph, closure: Closure, is_in_loop: Mask) -> float:
    """How much a closure would add to the `misfit` of the part of the graph that holds its loop."""
    trial = graph.within(part := np.flatnonzero(is_in_loop))
    before = trial.misfit()
    trial.connect(closure.edge)
    trial.solve(6, 1, part if is_in_loop[GROUND] else part[part != closure.older])
    return trial.misfit() - before


def rests_on(edges: Array, node: int) -> Mask:
    """Which edges tie `node`, or a later one, to an earlier visit."""
    older, newer = np.sort(edges[:, :KIND], axis=1).T
    is_tie: Mask = (newer - older > RECENT) | (edges[:, KIND] == EdgeKind.CLOSURE)
    is_tie &= (newer >= node) & (edges[:, KIND] != EdgeKind.ODOMETRY)
    return is_tie
