"""The mapper's slow work, which runs beside the control loop: loops, solving and drawing."""

from __future__ import annotations

import math
from collections import deque
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.mapping.graph.loops import LoopCloser, rests_on
from bugbot_astar.mapping.graph.pose_graph import PoseGraph
from bugbot_astar.mapping.graph.refinement import GATES, refine
from bugbot_astar.mapping.graph.tracker import ALL_ROUND, NEAR, Neighbourhood
from bugbot_astar.mapping.occupancy import Glimpse, OccupancyPainter
from bugbot_astar.maps.grid import GridMap

GROWTH, GROWTH_AFTER_A_LOOK = 1.3, 1.05
"""The biases are learned afresh each time that the graph has grown by this factor: sooner if a few
beams have just been turned all round, which shows them best."""
LONGEST_STAY = 16
"""So many glimpses from one place are enough to wear away the firmest wall."""


class _Answer(NamedTuple):
    graph: PoseGraph
    closer: LoopCloser
    neighbourhood: Neighbourhood
    grid: GridMap | None


class _Job(NamedTuple):
    future: Future[_Answer]
    asked: PoseGraph
    reference: int


class BackEnd:
    """Owns the `graph`, which the front end adds to. One job at a time works on a copy of it.

    A job's poses and its grid are taken together, so that the robot and the walls move as one.
    """

    def __init__(self, executor: Executor, graph: PoseGraph, painter: OccupancyPainter) -> None:
        self.graph, self.closer = graph, LoopCloser()
        self.grid: GridMap | None = None
        """The newest that has been drawn."""
        self._stays: dict[int, deque[Glimpse]] = {}
        """For each node, the last glimpses of the robot's last stay there."""
        self._staying = -1
        self.is_drawn = True
        """Whether the newest drawing, done or not, shows all that is known."""
        self._executor, self._painter = executor, painter
        self._job: _Job | None = None
        self._reference: int | None = None
        self._tuned = 2
        """The size of the graph when its biases were last learned."""

    @property
    def glimpses(self) -> list[Glimpse]:
        """All that are kept."""
        return [glimpse for stay in self._stays.values() for glimpse in stay]

    def keep(self, glimpse: Glimpse) -> None:
        """Take a keyframe that the graph did not need."""
        if glimpse.node != self._staying:
            self._staying, self._stays[glimpse.node] = glimpse.node, deque(maxlen=LONGEST_STAY)
        self._stays[glimpse.node].append(glimpse)

    def work(self, reference: int, draws: bool) -> None:
        """Start a job if one is needed and none is running. The robot is at this node."""
        graph, draws = self.graph, draws and not self.is_drawn
        has_left = self._reference is None or (
            math.dist(graph.poses[reference, :2], graph.poses[self._reference, :2])
            > NEAR / 2 * graph.scale
        )
        newest = graph.keyframes[-1]
        is_gathered = newest.warps is not None
        growth = GROWTH_AFTER_A_LOOK if is_gathered and newest.view > ALL_ROUND else GROWTH
        tunes = len(graph) > growth * self._tuned
        if self._job or not (draws or tunes or has_left or self.closer.is_due(graph)):
            return
        self._reference, self._tuned = reference, len(graph) if tunes else self._tuned
        self.is_drawn |= draws
        asked, copy, has_grid = graph.copy(), graph.copy(), self.grid is not None
        glimpses = self.glimpses if draws or has_grid else []
        closer, painter = self.closer.copy(), self._painter

        def job() -> _Answer:
            if tunes and is_gathered:
                refine(copy, GATES[:2])
            elif tunes:
                copy.learn_roughness()
                copy.solve(2)
            closed, closer_now, distances = closer.catch_up(copy)
            if distances is None or reference != len(closed) - 1:
                distances = closed.distances(reference, NEAR * closed.scale)
            must_draw = draws or (has_grid and closed.poses is not asked.poses)
            grid = painter.paint(closed, glimpses) if must_draw else None
            nearby = np.flatnonzero(distances < NEAR * closed.scale)
            return _Answer(closed, closer_now, Neighbourhood(reference, nearby, len(closed)), grid)

        self._job = _Job(self._executor.submit(job), asked, reference)

    def collect(self) -> Neighbourhood | None:
        """Take a finished job's answer, and return what was NEAR the robot when it began."""
        if not (self._job and self._job.future.done()):
            return None
        (future, asked, reference), self._job = self._job, None
        try:
            graph, closer, neighbourhood, grid = future.result()
        except Exception as error:
            raise RuntimeError(f"The mapper failed: {error!r}") from error
        live = self.graph
        if len(live) > len(asked):  # What was added meanwhile moves with the robot.
            move = graph.pose(reference).compose(asked.pose(reference).inverse())
            edges = live.edges_to(len(asked))
            if len(closer.taken_back) > len(self.closer.taken_back):
                edges = edges[~rests_on(edges, len(asked))]
            graph.add(
                live.keyframes[len(asked) :],
                [move.compose(Pose(*each)) for each in live.poses[len(asked) :].tolist()],
                edges,
            )
        self.graph, self.closer, self.grid = graph, closer, grid or self.grid
        return neighbourhood

    def forget_reference(self) -> None:
        """The robot has been found at another node, so the next job must say what is near it."""
        self._reference = None

    def replace(
        self, graph: PoseGraph, closer: LoopCloser, painter: OccupancyPainter, grid: GridMap
    ) -> None:
        """Take a refined graph and its grid. A job that is under way is stale, and is dropped."""
        self.graph, self.closer, self._painter, self.grid = graph, closer, painter, grid
        self._job, self.is_drawn = None, True
