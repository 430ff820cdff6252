"""One whole trip with no ROS: the nodes' own decisions, wired together in a single loop."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bugbot_astar.control.settings import DriveSettings
from bugbot_astar.geometry.pose import Pose, wrap_angle
from bugbot_astar.navigation.messages import NO_POINTS, Order, Place, Points, Status
from bugbot_astar.navigation.navigator import TICK_PERIOD, Navigator
from bugbot_astar.navigation.pilot import Pilot
from bugbot_astar.navigation.senses import Senses
from bugbot_astar.navigation.settings import NavigationSettings
from bugbot_astar.navigation.surroundings import Surroundings
from bugbot_astar.planning.planner import Planner
from bugbot_astar.robots.protocol import Robot
from bugbot_astar.robots.simulated import SimulatedRobot
from bugbot_astar.robots.watchdog import Watchdog


@dataclass(frozen=True, eq=False)
class Trip:
    """How a trip went. Positions are the true ones in simulation, and otherwise odometry's."""

    reason: str
    """ARRIVED, or why not."""
    message: str
    paths: list[Points]
    """Each path that was planned, in order."""
    trail: Points
    """Where the robot was at each control step."""
    duration: float
    """Seconds."""
    max_deviation: float
    """Metres from its path at worst, by the robot's own odometry."""
    final_error: float
    """Metres from the end of the last path; from the goal if there was none."""
    final_yaw_error: float
    """Radians from the goal's heading; 0 if it had none."""
    goal_offset: float
    """Metres by which the goal was moved away from an obstacle."""
    contacts: int
    """How often the simulated robot touched something."""

    @property
    def arrived(self) -> bool:
        return self.reason == "ARRIVED"


def run_trip(
    planner: Planner,
    drive_settings: DriveSettings,
    robot: Robot,
    goal_xy: Sequence[float],
    goal_yaw: float | None = None,
    *,
    settings: NavigationSettings | None = None,
    command_timeout: float = 0.3,
    real_time: bool = False,
    on_step: Callable[[float, Status], None] | None = None,
) -> Trip:
    """Drive `robot` to a goal in metres and radians, and leave it stopped whatever happens.

    A simulated robot runs as fast as it can unless `real_time` is set; any other runs in real
    time. `on_step` gets the seconds so far and the bridge's status at each control step.
    """
    settings = settings or NavigationSettings()
    simulated = robot if isinstance(robot, SimulatedRobot) else None
    orders: list[Order] = []
    senses = Senses(), Senses()
    world = Surroundings(planner.settings, planner)
    navigator = Navigator(world, senses[0], settings, orders.append, itertools.count(1).__next__)
    pilot = Pilot(drive_settings, settings, senses[1])
    watchdog = Watchdog(robot, command_timeout)
    poses: list[Pose] = []
    delivered, deviation, next_tick = 0, 0.0, 0.0
    try:
        for now in _ticks(drive_settings.controller_frequency, real_time or not simulated):
            watchdog.check(now)
            if reading := watchdog.read(now):
                poses.append(simulated.true_pose if simulated else reading.pose)
                for each in senses:
                    each.on_odometry(Place(*reading.pose), now, now)
                    if reading.scan:
                        each.on_scan(reading.scan, now, now)
            if not navigator.status.goal_id:
                navigator.set_goal(Place(goal_xy[0], goal_xy[1], goal_yaw), 0, now)
            navigator.on_drive_status(pilot.status, now)
            if watchdog.failure:
                navigator.end("CANCELLED", watchdog.failure)
            if now >= next_tick:
                next_tick = now + 0.9 * TICK_PERIOD
                navigator.tick(now)
            if navigator.goal is None:
                break
            pilot.on_plan_status(navigator.status, now)
            for order in orders[delivered:]:
                pilot.on_order(order, now)
            delivered = len(orders)
            watchdog.drive(pilot.step(now), now)
            deviation = max(deviation, pilot.follower.deviation)
            if on_step:
                on_step(now, pilot.status)
    finally:
        watchdog.halt("The trip is over.")
        planner.set_sensed(NO_POINTS)

    paths = [order.points for order in orders if len(order.points)]
    x, y, yaw = poses[-1] if poses else (math.nan,) * 3
    status = navigator.status
    return Trip(
        reason=status.reason,
        message=status.message,
        paths=paths,
        trail=np.array(poses).reshape(-1, 3)[:, :2],
        duration=now,
        max_deviation=deviation,
        final_error=math.dist((x, y), paths[-1][-1] if paths else goal_xy),
        final_yaw_error=0.0 if goal_yaw is None else abs(wrap_angle(goal_yaw - yaw)),
        goal_offset=float(status.figures.get("goal_offset", 0.0)),
        contacts=simulated.contacts if simulated else 0,
    )


def _ticks(frequency: float, real_time: bool) -> Iterator[float]:
    """The time of each control step, in seconds from the first."""
    if not real_time:
        yield from (step / frequency for step in itertools.count())
    began = time.monotonic()
    while True:
        yield time.monotonic() - began
        time.sleep((began - time.monotonic()) % (1 / frequency))
