"""Driving by a depth camera, which sees only some heights, and may be badly mounted."""

import math
from dataclasses import replace

import numpy as np
import pytest
from driving_rig import TRUE_POSE, assert_arrived, base, room, trip_to

from bugbot_astar import Autopilot, Pose, Scan
from bugbot_astar.simulation.camera import DepthCamera
from bugbot_astar.simulation.scene import Scene

LOW_BOX = (3, 1.35, 0.3, 0.3), 0, 0.12
TABLE_TOP = (3, 0.5, 0.8, 2), 0.7, 0.75
SHELF_AT_EYE_LEVEL = (3, 1.2, 0.3, 0.6), 0.28, 0.33


class Stage:
    """A pilot with no map, which is carried along the middle of a room and shown clouds."""

    def __init__(self, camera, *shelves, **settings):
        self.camera, self.scene, self.now = camera, Scene(room(12, 3)), 0.0
        self.pilot = Autopilot(None, robot="cmd_vel", robot_radius=0.15, **settings)
        self.rng = np.random.default_rng(0)
        for shelf in shelves:
            self.scene.add_shelf(*shelf)

    def look_from(self, *places, period=0.1):
        """How many obstacles it then believes in, away from the walls."""
        for x in places:
            self.now += period
            self.pilot.on_odometry(self.now, (x, 1.5, 0))
            cloud = self.camera.cloud(self.scene, Pose(x, 1.5), self.rng)
            self.pilot.on_points(self.now, cloud, mount=self.camera.mount)
            self.pilot.step(self.now)
        return (abs(self.pilot.beliefs().obstacles[:, 1] - 1.5) < 1.2).sum()


@pytest.mark.parametrize(
    ("camera", "shelf"),
    [
        pytest.param(DepthCamera(height=0.5), LOW_BOX, id="under the view"),
        pytest.param(DepthCamera(height=0.2), TABLE_TOP, id="over the view"),
        pytest.param(DepthCamera(height=0.15, depth_min=0.5), LOW_BOX, id="low and too near"),
        pytest.param(DepthCamera(depth_min=0.5), SHELF_AT_EYE_LEVEL, id="level and too near"),
    ],
)
def test_what_the_camera_can_no_longer_see_is_kept_until_it_is_seen_to_be_gone(camera, shelf):
    stage = Stage(camera, shelf, obstacle_lifetime=3)
    stage.scene.add_box(5, 0, 0.1, 3)

    def on_shelf():
        return (abs(stage.pilot.beliefs().obstacles - (3, 1.5)) < 0.1).all(axis=1).sum()

    stage.look_from(*np.linspace(1.2, 2.6, 15))
    stage.look_from(*[2.6] * 6, period=0.9)
    assert on_shelf() >= 5
    stage.scene.shelves.clear()
    stage.look_from(*np.linspace(2.6, 1.2, 15), *[1.2] * 8, period=0.05)
    assert not on_shelf()


@pytest.mark.parametrize("degrees", [-5, -3, 3, 5])
def test_a_tilt_against_the_floor_is_learned_and_told(degrees):
    camera = DepthCamera(pitch=math.radians(12), pitch_error=math.radians(degrees))
    stage = Stage(camera)
    assert not stage.look_from(1, 1.1, 1.2)
    (note,) = stage.pilot.sensor_notes
    assert float(note.split("tilted ")[1].split("°")[0]) == pytest.approx(abs(degrees), abs=0.2)
    assert ("rise ahead" if degrees > 0 else "rise behind") in note
    stage.scene.add_shelf(*LOW_BOX)
    assert stage.look_from(1.3, 1.4) > 5


def test_a_camera_that_is_mounted_as_it_says_gets_no_note():
    stage = Stage(DepthCamera(), LOW_BOX)
    stage.look_from(1, 1.1)
    assert stage.pilot.sensor_notes == []


def test_heights_are_from_the_floor_though_the_bodys_origin_is_above_it():
    stage = Stage(DepthCamera(origin_height=0.12), ((3, 1.35, 0.3, 0.3), 0, 0.15))
    assert stage.look_from(1.5, 1.6) > 5
    assert "0.12 m below" in stage.pilot.sensor_notes[0]


def test_a_platform_that_fills_the_view_is_not_taken_for_the_floor():
    stage = Stage(DepthCamera(pitch=0.4), ((2, 0, 6, 3), 0, 0.1))
    assert stage.look_from(1.7, 1.7) > 20


def test_it_drives_round_a_low_box_and_stops_short_of_a_table():
    simulation = base(room(7, 3), retry_timeout=2, max_obstacle_height=1.0, **TRUE_POSE)
    simulation.camera = DepthCamera(height=0.4, pitch=0.1, pitch_error=0.05, period=0.2)
    simulation.scene.add_shelf(*LOW_BOX)
    assert_arrived(trip_to(simulation, (4, 1.5)), within=10)
    simulation.scene.add_shelf((5.2, 0, 0.6, 3), 0.7, 0.75)
    simulation.pilot.drive_straight(2)
    trip = simulation.run(20)
    assert (trip.reason, trip.contacts) == ("BLOCKED", 0)


def test_a_sonar_beam_does_not_keep_a_cloud_from_localizing():
    simulation = base(room(4, 3, [(2.5, 0, 0.5, 0.8)]), (1, 1.5, 0), drift=False)
    simulation.robot.sensor = replace(simulation.robot.sensor, beams=1, view=0.1, speckle=0.0)
    simulation.camera = DepthCamera(pixels=(120, 16))
    simulation.pilot.set_pose((1.1, 1.38, 0.05))
    simulation.wait(1.5)
    assert simulation.pilot.pose == pytest.approx((1, 1.5, 0), abs=0.03)


@pytest.mark.parametrize(
    ("options", "sees"),
    [
        ("", True),
        ("other marking=false", True),
        ("points marking=false", False),
        ("/points max_obstacle_height=0.6", False),
        ({"points": {"min_obstacle_height": 0.8}}, False),
        ("points obstacle_min_range=3", False),
    ],
    ids=str,
)
def test_each_sensor_has_its_own_heights_least_range_and_role(options, sees):
    stage = Stage(DepthCamera(), TABLE_TOP, sensor_options=options)
    assert bool(stage.look_from(1.5, 1.5)) == sees


@pytest.mark.parametrize(
    ("options", "is_cleared"),
    [("", False), ("low clearing=false", True), ("low clearing=false; high clearing=false", False)],
)
def test_what_a_sensor_that_does_not_clear_has_marked_is_cleared_by_another(options, is_cleared):
    pilot = Autopilot(None, robot="cmd_vel", robot_radius=0.2, sensor_options=options)
    for tick, (name, distance) in enumerate([("low", 1.0)] + [("high", 3.0)] * 4):
        pilot.on_odometry(tick / 10, (0, 0, 0))
        pilot.on_scan(tick / 10, Scan(-0.1, 0.01, 0.1, 8, [distance] * 20), sensor=name)
    assert (pilot.beliefs().obstacles[:, 0].min() > 2) == is_cleared


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("marking=false", "a sensor's name"),
        ("scan height=1", "no option 'height'"),
        ("scan marking=1", "true or false"),
        ("scan obstacle_min_range=-1", "number of metres"),
        ("scan min_obstacle_height=nan", "number of metres"),
        ("points min_obstacle_height=3", "for 'points'"),
        (7, "must be text"),
    ],
)
def test_bad_sensor_options_are_refused(options, phrase):
    with pytest.raises(ValueError, match=phrase):
        Autopilot(None, sensor_options=options)
