"""From frames to a real Autopilot's pose."""

import pytest

from bugbot_astar import Autopilot, load_map
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.frames import Transform, TransformTree
from bugbot_astar.interop.pose_input import PoseInput


class DrivenInput(PoseInput):
    def __init__(self, **settings):
        self.pilot = Autopilot(load_map("arena"), use_scan=False, **settings)
        super().__init__(self.pilot, TransformTree("map", "odom", "base_link"))

    def tick(self, now, wheels=None, filtered=None, correction=None):
        for give, child, parent, x in (
            (self.frames.on_odom, "base_link", "odom", wheels),
            (self.frames.on_transform, "base_link", "odom", filtered),
            (self.frames.on_transform, "odom", "map", correction),
        ):
            if x is not None:
                give(child, Transform.at(parent, Pose(x, 0.3 * (parent == "map")), now + 1, now))
        self.update(now)
        return self.pilot.step(now)


def test_a_filter_that_starts_late_does_not_move_the_robot():
    poses = DrivenInput()
    poses.place(Pose(0.3, 0.3))
    poses.tick(0.0, wheels=5.0)
    poses.tick(0.1, wheels=5.0, filtered=7.0)
    poses.tick(0.2, wheels=5.3, filtered=7.1)
    assert poses.pilot.pose == pytest.approx((0.4, 0.3, 0.0))


def test_a_busy_localizer_stops_the_robot_but_does_not_end_its_goal():
    poses = DrivenInput()
    poses.tick(0.0, filtered=0.0, correction=0.3)
    for step in range(1, 29):
        poses.tick(step / 10, filtered=0.0)
    task = poses.pilot.go_to((0.3, 1.0))
    commands = [poses.tick(step / 20, filtered=0.0) for step in range(58, 80)]
    assert (any(commands[-1].twist), task.status.active) == (False, True)
    assert "no longer renewed" in poses.problem(4.0)
    commands = [poses.tick(step / 20, filtered=0.0, correction=0.3) for step in range(80, 90)]
    assert any(commands[-1].twist)


def test_a_silent_rival_is_named_and_localization_on_ignores_it():
    auto, on = DrivenInput(), DrivenInput(localization="on")
    for poses in (auto, on):
        poses.other_localizer = "amcl" if poses is auto else ""
        poses.place(Pose(0.3, 0.3))
        poses.tick(0.0, filtered=0.0)
    assert "amcl has given no transform from 'odom' to 'map'" in auto.problem(0.0)
    for poses in (auto, on):
        poses.tick(0.1, filtered=0.0, correction=1.0)
    assert (auto.pilot.pose.x, on.pilot.pose.x) == pytest.approx((1.0, 0.3))


def test_the_drivers_origin_waits_for_its_next_odometry():
    poses = DrivenInput()
    poses.tick(0.0, wheels=1.5)
    poses.place_odometry(Pose(0.1, 0.3))
    poses.tick(0.1)
    assert not poses.has_pose
    poses.tick(0.2, wheels=0.2)
    assert poses.pilot.pose == pytest.approx((0.3, 0.3, 0.0))


def test_an_outside_correction_from_before_a_leap_is_not_applied_after_it():
    poses = DrivenInput()
    poses.tick(0.0, filtered=0.0, correction=0.3)
    poses.tick(0.05, filtered=0.0)
    poses.tick(0.1, filtered=50.0)
    assert poses.pilot.pose.x == pytest.approx(0.3)
    poses.tick(0.15, filtered=50.0, correction=-49.6)
    assert poses.pilot.pose.x == pytest.approx(0.4)
