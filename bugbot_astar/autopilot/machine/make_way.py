"""The recovery for two robots that meet where they cannot pass: one stands aside, to its right.

Each sees the other on a bearing that is half a turn from the bearing on which it is seen. Each
waits for a time that grows with that bearing on the map, so one of them always moves well before
the other would, and they need no word between them. If that one has nowhere to go, the other's
turn comes.
"""

from __future__ import annotations

import cmath
import math
from functools import partial
from typing import NamedTuple

import numpy as np

from bugbot_astar.autopilot.machine.context import TaskContext
from bugbot_astar.autopilot.machine.recoveries import Manoeuvre, Recovery
from bugbot_astar.autopilot.missions.mission import Tick
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.autopilot.missions.replanning import GOAL_TAKEN
from bugbot_astar.autopilot.planner_client import Pending
from bugbot_astar.geometry.path import Polyline
from bugbot_astar.geometry.pose import Points, Pose, as_complex, as_points
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError

LONGEST_TURN_TO_YIELD = 10.0
"""The seconds that a robot waits at the most before it is the one to stand aside. Two that meet
differ by half of it, in which the first must decide, turn round and be seen to leave."""
MOST_TIMES = 3
"""A robot stands aside this often on the way to one goal."""
MEMORY = 20.0
"""Something that stands in the way counts as a robot for so many seconds after it last moved."""
NOTICE_TIME, LONGEST_STAY = 4.0, 30.0
"""In the lay-by it waits until nothing has moved for the first, or for the second, in seconds."""
NEAR = 8.0
"""Only a mover within this many of the robot's scales can be what blocks it."""
WALKING = 0.05
"""A tracked thing that is slower than this, in m/s, stands still."""


class _Sighting(NamedTuple):
    """A mover on the path ahead, as x + iy on the map."""

    time: float
    place: complex
    nearest: complex
    """Where it was when it last began to move away."""


class LayBy(NamedTuple):
    """A place beside the way, and the plan that leads there."""

    plan: Plan
    heading: float
    """The direction in which the robot was going when it passed that place, in radians."""


class MakeWay(Recovery):
    """Stands aside for something that came moving, and now closes the way."""

    def __init__(self, context: TaskContext, mission: Navigate) -> None:
        super().__init__(context, mission)
        self._other: _Sighting | None = None
        self._search: tuple[Pending[LayBy | None], Pose] | None = None
        self._last_motion = -math.inf

    def observe(self, tick: Tick) -> None:
        scale, here = self.systems.settings.scale, complex(*tick.pose[:2])
        for place, velocity in sorted(_movers(tick), key=lambda each: -abs(each[0] - here)):
            if abs(place - here) > NEAR * scale:
                continue
            self._last_motion = tick.time
            if path := self.mission.path:
                span = path.progress, path.progress + NEAR * scale
                station, aside = path.line.nearest(place.real, place.imag, *span)
                if station > path.progress and aside < 2 * scale:
                    is_receding = abs(cmath.phase(velocity / (place - here + 1e-9))) < math.pi / 4
                    nearest = self._other.nearest if self._other and is_receding else place
                    self._other = _Sighting(tick.time, place, nearest)

    def patience(self, tick: Tick) -> float:
        """The other robot's turn may come last, and it then needs time to get out of the way."""
        return self._longest_turn if self._may_be_a_robot(tick) else 0.0

    def attempt(self, tick: Tick) -> Manoeuvre | None:
        if not self._is_our_turn(tick):
            self._search = None
            return None
        scale = self.systems.settings.scale
        if self._search is None or math.dist(self._search[1][:2], tick.pose[:2]) > scale / 2:
            self._search = self._find_lay_by(tick), tick.pose
        if not (pending := self._search[0]).is_answered(tick.time):
            return None
        self._search = None
        if (lay_by := pending.future.result()) is None:
            return None
        task, plan = self.context.task, lay_by.plan
        self.context.attempt.ways_made += 1
        task.path = plan.points
        task.goal_yaw = lay_by.heading if self.systems.settings.footprint else None
        path = self.mission.path_along(plan.points, plan.headings, turns_first=True)
        must_stay = partial(self._must_stay, lay_by.heading)
        return Manoeuvre(path, "Making way for something that moves.", must_stay)

    @property
    def _longest_turn(self) -> float:
        return min(LONGEST_TURN_TO_YIELD, self.systems.settings.retry_timeout)

    def _may_be_a_robot(self, tick: Tick) -> bool:
        """Whether what is in the way came moving, and is not merely standing on the goal."""
        is_recent = self._other is not None and tick.time - self._other.time <= MEMORY
        return is_recent and self.mission.obstruction is not GOAL_TAKEN

    def _is_our_turn(self, tick: Tick) -> bool:
        other, mission, attempt = self._other, self.mission, self.context.attempt
        if not (other and self._may_be_a_robot(tick)) or attempt.ways_made >= MOST_TIMES:
            return False
        # The track of something that halts swings back a little, so only a real retreat counts.
        if abs(other.place - other.nearest) > self.systems.settings.scale / 2:
            return False
        if self.is_held_by_fixture and not (mission.obstruction or mission.patience):
            return False  # There is a way past.
        share = cmath.phase(other.place - complex(*tick.pose[:2])) % math.tau / math.tau
        return attempt.progress.stalled_time > share * self._longest_turn

    def _find_lay_by(self, tick: Tick) -> Pending[LayBy | None]:
        assert self._other
        here = complex(*tick.pose[:2])
        way_back = [here, *(complex(*place) for place in reversed(self.context.trail))]
        # Before the trail began, the way is taken to have been straight.
        onwards = way_back[-1] - (way_back[-3] if len(way_back) > 2 else self._other.place)
        way_back.append(way_back[-1] + cmath.rect(100.0, cmath.phase(onwards)))
        sensed = tick.robot.odom_from_path.inverse().transform(self.systems.perception.unmapped())
        job = partial(find_lay_by, tick.pose, Polyline(as_points(way_back)), sensed)
        return self.systems.planner.request(job, tick.time)

    def _must_stay(self, heading: float, tick: Tick, seconds: float) -> bool:
        """Stay until the other has gone by, or has not been seen to move for a while."""
        here, scale = complex(*tick.pose[:2]), self.systems.settings.scale
        for place, _ in _movers(tick):
            offset = (place - here) * cmath.rect(1, -heading)
            if offset.real < -scale and abs(offset) < NEAR * scale:
                self._other = None
                return False
        return min(seconds, tick.time - self._last_motion) < NOTICE_TIME and seconds < LONGEST_STAY


def find_lay_by(start: Pose, way_back: Polyline, sensed: Points, planner: Planner) -> LayBy | None:
    """The first place along `way_back` at which a robot like this one could pass it on its left."""
    settings, cell = planner.settings, planner.grid.resolution
    body, radius = settings.body, max(settings.padded_radius, cell)
    half_width = max((abs(y) for _, y in body.footprint), default=body.radius)
    room = half_width + settings.footprint_padding
    abreast = half_width + room + cell
    obstacles = as_complex(sensed)

    def fits(place: complex) -> bool:
        is_clear = planner.clearance(place.real, place.imag, 2 * room) >= room
        return is_clear and not (abs(obstacles - place) < room + cell).any()

    def free_run(origin: complex, direction: complex) -> float:
        steps = np.arange(1, 3 * abreast / cell) * cell / 2
        blocked = (each - cell / 2 for each in steps if not fits(origin + each * direction))
        return float(next(blocked, 1.5 * abreast))

    planner.set_sensed(sensed)
    wide_since = math.inf
    for station in np.arange(0.0, way_back.length - radius, radius / 2):
        place, behind = as_complex(way_back.at([station, station + radius]))
        if not planner.clearance(place.real, place.imag, cell):
            break
        heading = cmath.phase(place - behind)
        right = cmath.rect(1, heading - math.pi / 2)
        to_right = free_run(place, right)
        is_wide = to_right + free_run(place, -right) >= abreast
        wide_since = min(wide_since, station) if is_wide else math.inf
        if station - wide_since > 0.9 * radius:  # The other needs room to pull out, too.
            aside = place + to_right * right
            try:
                return LayBy(planner.plan(start, (aside.real, aside.imag, heading)), heading)
            except PlanningError:
                break
    return None


def _movers(tick: Tick) -> list[tuple[complex, complex]]:
    """The place and the velocity, as x + iy on the map, of each thing that is moving."""
    if not len(movers := tick.robot.surroundings.movers):
        return []
    to_map = tick.robot.odom_from_path.inverse()
    places = as_complex(to_map.transform(movers[:, :2]))
    velocities = as_complex(movers[:, 2:4]) * cmath.rect(1, to_map.yaw)
    pairs = zip(places.tolist(), velocities.tolist(), strict=True)
    return [(place, velocity) for place, velocity in pairs if abs(velocity) > WALKING]
