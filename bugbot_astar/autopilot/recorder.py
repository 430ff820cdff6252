"""Writes down a task as it goes, to make a Trip of it."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.trip import GroundTruth, Moment, Trip
from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose, Velocity

MOST_MOMENTS = 400
FIRST_INTERVAL = 0.1
"""Seconds between moments. It doubles whenever there are too many."""
NOWHERE = Pose(math.nan, math.nan, math.nan)


class Witness(Protocol):
    """One who knows the truth: a simulated robot."""

    true_pose: Pose
    contacts: int

    def surroundings(self) -> GroundTruth: ...


class _Step(NamedTuple):
    time: float
    pose: Pose
    believed: Pose
    twist: Velocity


class TripRecorder:
    """Follows the task that `pilot` has now."""

    def __init__(self, pilot: Autopilot, witness: Witness | None) -> None:
        self.task = pilot.task
        self._pilot, self._witness = pilot, witness
        self._steps: list[_Step] = []
        self._paths: list[Points] = []
        self._moments: list[Moment] = []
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
        if witness:
            fresh = witness.contacts - self._earlier_contacts - len(self._touches)
            self._touches += [len(self._steps)] * fresh
        self._steps.append(_Step(time, pose, believed, twist))
        if task and self._ended is None:
            if len(task.path) and not (self._paths and self._paths[-1] is task.path):
                self._paths.append(task.path)
            self._deviation = max(self._deviation, task.deviation)
            self._ended = None if status.active else time
        if time >= len(self._moments) * self._interval - 1e-9:
            self._moments.append(self._moment())
            if len(self._moments) >= MOST_MOMENTS:
                self._moments, self._interval = self._moments[::2], 2 * self._interval

    def trip(self) -> Trip:
        """The record so far."""
        pilot, task, steps = self._pilot, self.task, self._steps
        times = [step.time for step in steps]
        moments = [moment for moment in self._moments if moment.step < len(steps) - 1]
        return Trip(
            reason=pilot.status.reason,
            message=pilot.status.message,
            body=pilot.settings.body,
            grid=pilot.grid,
            zones=pilot.zones,
            goals=task.goals if task else (),
            paths=list(self._paths),
            poses=np.reshape([step.pose for step in steps], (-1, 3)),
            believed=np.reshape([step.believed for step in steps], (-1, 3)),
            times=times,
            twists=np.reshape([step.twist for step in steps], (-1, 3)),
            duration=max(times, default=0.0) if self._ended is None else self._ended,
            max_deviation=self._deviation,
            goal_offset=task.plan.goal_offset if task and task.plan else 0.0,
            replans=task.replans if task else 0,
            missed=list(task.missed) if task else (),
            touches=list(self._touches) if self._witness else None,
            moments=[*moments, self._moment()] if steps else (),
        )

    def _moment(self) -> Moment:
        beliefs = self._pilot.beliefs()
        return Moment(
            len(self._steps) - 1,
            self._pilot.status,
            self._paths[-1] if self._paths else NO_POINTS,
            beliefs.obstacles,
            beliefs.movers,
            beliefs.trajectory,
            self._witness.surroundings() if self._witness else None,
        )
