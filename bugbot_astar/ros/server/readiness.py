"""Says what keeps the robot from planning or driving, in the terms of ROS's topics and nodes."""

from __future__ import annotations

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.task import Task
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.pose_input import PoseInput
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.inputs.driver_monitor import DriverMonitor
from bugbot_astar.ros.inputs.map_input import MapInput
from bugbot_astar.ros.inputs.sensor_input import SensorInput
from bugbot_astar.ros.runtime.clock import Clock
from bugbot_astar.status import Reason, Status

NO_SENSOR = "With no range sensor, set use_scan to false."
NO_ROBOT = "With no robot, give a start on 'initialpose'."
CLOCK_PAUSED = Status(
    Reason.NO_POSE, "The simulation clock is paused: use_sim_time is set, and /clock stands still."
)
STALLED = Status(
    Reason.HALTED, "The autopilot stalled for over command_timeout, so the driver has stopped."
)


class Readiness:
    """One missing input often silences others, so each answer names the first cause."""

    def __init__(
        self,
        clock: Clock,
        pilot: Autopilot,
        poses: PoseInput,
        sensors: SensorInput,
        maps: MapInput | None,
        driver: DriverMonitor,
    ) -> None:
        self.refusal = ""
        """Why no goal is taken, while the lifecycle is not active."""
        self.has_stalled = False
        """Whether this tick is so late that the driver has given up the last command."""
        self._clock, self._pilot, self._poses = clock, pilot, poses
        self._sensors, self._maps, self._driver = sensors, maps, driver

    @property
    def is_unlocalized(self) -> bool:
        """Whether the pose is only the odometry's: no map has come, and nothing has placed it."""
        is_placed = self._poses.is_placed or self._poses.has_external_correction
        return bool(self._maps and self._maps.problem and not is_placed)

    @property
    def pose(self) -> Pose | None:
        """The robot's place on the map, if that is known."""
        return self._pilot.pose if self._poses.has_pose and not self.is_unlocalized else None

    def require_pose(self) -> Pose:
        """The `pose`, or a PlanningError that says why it is not known."""
        if (pose := self.pose) is None:
            raise PlanningError(*self._why_no_pose(self._clock.now())[:2])
        return pose

    def problem(self, now: float, drives: bool) -> Status | None:
        """What is missing for planning or, if it `drives`, for driving; None if nothing is."""
        if self.refusal:
            return Status(Reason.PAUSED, self.refusal)
        if self._clock.is_paused:
            return CLOCK_PAUSED
        if self._maps and self._maps.problem and not drives:
            return Status(Reason.NO_MAP, self._maps.problem)
        if drives and self._poses.problem(now):
            return self._why_no_pose(now, advice="")
        if drives and (problem := self._sensors.problem):
            return Status(Reason.NO_SCAN, f"{problem} {NO_SENSOR}")
        return None if self._poses.has_pose else self._why_no_pose(now)

    def status_of(self, task: Task) -> Status:
        """A task's status. The Autopilot knows only that scans are missing; ROS may know why."""
        status, cause = task.status, self._sensors.problem
        if status.reason == Reason.NO_SCAN and cause not in status.message:
            return status._replace(message=f"{status.message} {cause}")
        return status

    def missing_input(self, now: float) -> Status | None:
        """What only ROS knows to be missing. Each would also cause those after it."""
        if self._clock.is_paused:
            return CLOCK_PAUSED
        if self.has_stalled:  # the command must rise again from zero, as the base's speed will
            return STALLED
        if problem := self._driver.problem(now):
            return problem
        outage = self._poses.outage(now)
        return Status(Reason.NO_POSE, outage) if outage else None

    def _why_no_pose(self, now: float, advice: str = f" {NO_ROBOT}") -> Status:
        if self._clock.is_paused:
            return CLOCK_PAUSED
        if driver_problem := self._driver.problem(now):
            return Status(Reason.NO_POSE, driver_problem.message)
        if problem := self._poses.problem(now):
            return Status(Reason.NO_POSE, problem if self._poses.odometry else problem + advice)
        if self._sensors.problem:  # with scans, the robot might have found itself
            return Status(Reason.NO_SCAN, f"{self._sensors.problem} {NO_SENSOR}")
        return Status(Reason.NO_POSE, self._pilot.localization.problem)
