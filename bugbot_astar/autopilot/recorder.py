"""Records a task as it goes, to make a Trip of it. A long record is thinned, so it never grows."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.live_map import DRAWING_PERIOD
from bugbot_astar.autopilot.trip import GroundTruth, Moment, Trip
from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose, Velocity
from bugbot_astar.maps.grid import GridMap

MOST_STEPS = 12_000
"""Ten minutes at 20 Hz. Beyond that every second step is dropped, as often as need be."""
MOST_PATHS = MOST_MOMENTS = 400
MOST_MAPS = 64
FIRST_INTERVAL = 0.1
"""Seconds between moments. It doubles whenever there are too many."""
NOWHERE = Pose(math.nan, math.nan, math.nan)


class Witness(Protocol):
    """A simulated robot, which knows the truth."""

    true_pose: Pose
    contacts: int

    def surroundings(self) -> GroundTruth: ...


class TripRecorder:
    """Records the task that `pilot` has now."""

    def __init__(self, pilot: Autopilot, witness: Witness | None) -> None:
        self.task = pilot.task
        self._pilot, self._witness = pilot, witness
        self._rows = np.empty((MOST_STEPS + 1, 10))
        """The time, the true pose, the believed pose and the twist at each step that is kept."""
        self._count = self._steps = 0
        self._stride = 1
        self._paths: list[Points] = []
        self._moments: list[Moment] = []
        self._maps: list[tuple[float, GridMap]] = []
        self._map_interval = DRAWING_PERIOD
        self._touches: list[int] = []
        self._earlier_contacts = witness.contacts if witness else 0
        self._began: float | None = None
        self._ended: float | None = None
        self._deviation, self._interval = 0.0, FIRST_INTERVAL

    def add(self, now: float, twist: Velocity) -> None:
        """Note a control step."""
        task, witness, status = self.task, self._witness, self._pilot.status
        self._began = now if self._began is None else self._began
        time, believed = now - self._began, self._pilot.pose or NOWHERE
        pose = witness.true_pose if witness else believed
        # The newest step always has a row, which the next one takes over unless it is to be kept.
        if self._count and (self._steps - 1) % self._stride:
            self._count -= 1
        if self._count > MOST_STEPS:
            self._thin()
        if witness:
            fresh = witness.contacts - self._earlier_contacts - len(self._touches)
            self._touches += [self._count] * fresh
        self._rows[self._count] = time, *pose, *believed, *twist
        self._count, self._steps = self._count + 1, self._steps + 1
        if task and self._ended is None:
            if len(task.path) and not (self._paths and self._paths[-1] is task.path):
                if len(self._paths) >= MOST_PATHS:
                    del self._paths[1::2]
                self._paths.append(task.path)
            self._deviation = max(self._deviation, task.deviation)
            self._ended = None if status.active else time
        if time >= len(self._moments) * self._interval - 1e-9:
            self._moments.append(self._moment())
            if len(self._moments) >= MOST_MOMENTS:
                self._moments, self._interval = self._moments[::2], 2 * self._interval
        self._keep_map(time)

    def trip(self) -> Trip:
        """The record so far."""
        pilot, task, rows = self._pilot, self.task, self._rows[: self._count].copy()
        times = rows[:, 0].tolist()
        moments = [moment for moment in self._moments if moment.step < len(rows) - 1]
        goals = task.goals if task else []
        if task and task.exploration is not None:  # The others were only places to look from.
            goals = goals[-1:]
        return Trip(
            reason=pilot.status.reason,
            message=pilot.status.message,
            body=pilot.settings.body,
            grid=pilot.grid,
            zones=pilot.zones,
            goals=goals,
            paths=list(self._paths),
            poses=rows[:, 1:4],
            believed=rows[:, 4:7],
            times=times,
            twists=rows[:, 7:],
            duration=max(times, default=0.0) if self._ended is None else self._ended,
            max_deviation=self._deviation,
            goal_offset=task.plan.goal_offset if task and task.plan else 0.0,
            replans=task.replans if task else 0,
            missed=list(task.missed) if task else (),
            touches=list(self._touches) if self._witness else None,
            moments=[*moments, self._moment()] if times else (),
            maps=list(self._maps),
        )

    def _keep_map(self, time: float) -> None:
        grid = self._pilot.mapper and self._pilot.mapper.drawn
        if grid and (not self._maps or time >= self._maps[-1][0] + self._map_interval):
            self._maps.append((time, grid))
            if len(self._maps) >= MOST_MAPS:
                self._maps, self._map_interval = self._maps[::2], 2 * self._map_interval

    def _thin(self) -> None:
        kept = self._rows[: self._count : 2].copy()
        self._rows[: len(kept)], self._count, self._stride = kept, len(kept), 2 * self._stride
        self._touches = [step // 2 for step in self._touches]
        self._moments = [moment._replace(step=moment.step // 2) for moment in self._moments]

    def _moment(self) -> Moment:
        beliefs = self._pilot.beliefs()
        return Moment(
            self._count - 1,
            self._pilot.status,
            self._paths[-1] if self._paths else NO_POINTS,
            beliefs.obstacles,
            beliefs.movers,
            beliefs.trajectory,
            self._witness.surroundings() if self._witness else None,
        )
