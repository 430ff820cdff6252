"""With `web`, serves the live page for the running robot. It stands in for RViz."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Protocol

from geometry_msgs.msg import PoseWithCovarianceStamped

from bugbot_astar.interop.frames import FramedPose
from bugbot_astar.interop.settings import WebSettings
from bugbot_astar.ros.runtime.log import logging_failure
from bugbot_astar.ros.runtime.messages import to_header, to_pose
from bugbot_astar.ros.runtime.topics import NEWEST, advertise
from bugbot_astar.ros.server.map_saver import MapSaver
from bugbot_astar.ros.server.navigation_server import NavigationServer
from bugbot_astar.status import Reason, Status
from bugbot_astar.web.bulletin import Bulletin
from bugbot_astar.web.messages import STOPPED, Handlers, PageMessage
from bugbot_astar.web.robot_display import RobotDisplay
from bugbot_astar.web.server import PageServer

READY = Status(Reason.IDLE, "Pick 'Send goal', and tap the map.")
POSE_VARIANCES = {0: 0.25, 7: 0.25, 35: 0.0685}
"""RViz's, for x, y and yaw, by their places in the covariance. Another localizer may use them."""


class GoalTaker(Protocol):
    """The page calls these directly: by way of topics, a Stop could overtake the goal before it."""

    def go_to(self, goal: FramedPose) -> None: ...

    def explore(self) -> None: ...

    def stop(self, message: str) -> None: ...


class LivePage:
    """A `PageBackend`. A tick only takes its orders from a queue, and leaves it a snapshot."""

    when_lost = "While its nodes run, the robot goes on with its task."

    def __init__(self, server: NavigationServer, planner: GoalTaker, drives: bool) -> None:
        self._server, self._drives, self.bulletin = server, drives, Bulletin()
        self._display = RobotDisplay(self.bulletin)
        self._orders = SimpleQueue[Callable[[], object]]()
        self._pose = advertise(server.node, PoseWithCovarianceStamped, "initialpose", NEWEST)
        self.handlers: Handlers = {
            "stop": lambda _: self._order(planner.stop, STOPPED),
            "go_to": lambda message: self._order(planner.go_to, _place(message)),
            "set_pose": lambda message: self._order(self._set_pose, _place(message)),
        }
        if saver := server.map_saver:
            self.handlers["save_map"] = lambda _: self._order(self._save, saver)
        if saver and drives:
            self.handlers["explore"] = lambda _: self._order(planner.explore)
        self.downloads = {"robot_map.yaml": self._display.robot_map}
        settings, name = server.parameters.get(WebSettings), server.node.get_namespace().strip("/")
        self._page = PageServer(name or "The robot", self, settings.web_host, settings.web_port)
        server.outputs += [self._obey, self._show]
        # The log would publish the token on /rosout, and so into every recording.
        print(f"The live page is at {self._page.gate.address}", flush=True)

    def close(self) -> None:
        self._page.close()

    def _order(self, action: Callable[..., object], *arguments: object) -> None:
        self._orders.put(partial(action, *arguments))
        self._server.process.wake()

    def _obey(self, now: float) -> None:
        for _ in range(self._orders.qsize()):
            self._orders.get()()

    def _set_pose(self, place: FramedPose) -> None:
        """Publish it as RViz does, since another localizer or the simulator may need it too."""
        server, known = self._server, self._server.pilot.pose
        yaw = place.yaw if place.yaw is not None else known.yaw if known else 0.0
        message = PoseWithCovarianceStamped()
        message.header = to_header(server.clock.ros_time(), server.frames.map_frame)
        message.pose.pose = to_pose(place.x, place.y, yaw)
        for index, variance in POSE_VARIANCES.items():
            message.pose.covariance[index] = variance
        self._pose.publish(message)

    def _save(self, saver: MapSaver) -> None:
        """Write to `save_map`, or else under a new name. A page never names the file."""

        def report(saving: Future[Path]) -> None:
            error = saving.exception()
            outcome = f"not saved. {error}" if error else f"saved as {saving.result().absolute()}"
            self.bulletin.tell(f"The map was {outcome}")

        self.bulletin.tell("Refining the map, to save it.")
        saver.save(saver.file or time.strftime("map_%Y%m%d_%H%M%S.yaml")).add_done_callback(report)

    def _show(self, now: float) -> None:
        ready, goal = self._server.readiness, self._server.goal_handle
        with logging_failure("The live page"):
            status = ready.status_of(goal.task) if goal else ready.problem(now, self._drives)
            self._display.update(self._server.pilot, status or READY, ready.pose)


def _place(message: PageMessage) -> FramedPose:
    return FramedPose(*message.point(), message.heading())
