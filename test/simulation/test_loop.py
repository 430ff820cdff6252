"""The loop that joins an Autopilot to a back end, and the Trip that it records."""

import math
import time

import numpy as np
import pytest

from bugbot_astar import Autopilot, GridMap
from bugbot_astar.autopilot import recorder
from bugbot_astar.autopilot.loop import ControlLoop
from bugbot_astar.geometry.pose import Pose, Velocity
from bugbot_astar.robots.protocol import Reading
from bugbot_astar.simulation import Simulation

FLOOR = GridMap(np.zeros((40, 80)), 0.05)
BASE = {"simulated_robot": "lidar_base", "robot_radius": 0.2, "max_linear_vel": 0.8}


def crossing(**settings):
    simulation = Simulation(FLOOR, (0.5, 1, 0), **BASE | settings)
    simulation.pilot.go_to((3.5, 1, 1))
    return simulation


def test_a_trip_is_judged_by_the_true_pose_at_rest():
    simulation = crossing()
    trip, (x, y, yaw) = simulation.run(), simulation.robot.true_pose
    assert (trip.arrived, trip.contacts, len(trip.paths)) == (True, 0, 1)
    assert trip.final_error == pytest.approx(math.dist((x, y), (3.5, 1)))
    assert trip.final_yaw_error == pytest.approx(abs(yaw - 1))
    assert trip.travelled == pytest.approx(3, abs=0.15)
    assert 0 < trip.pose_errors.max() < 0.1
    assert np.allclose(simulation.robot.true_velocity, 0, atol=1e-3)
    assert (
        repr(trip) == f"Trip(ARRIVED, {trip.travelled:.2f} m in {trip.duration:.1f} s, contacts=0)"
    )


def test_pausing_a_simulation_changes_nothing():
    whole, simulation = crossing().run(), crossing()
    assert len(simulation.run(1.0).times) == 20
    assert 2 < simulation.run(until=lambda: simulation.robot.true_pose.x > 2).trail[-1, 0] < 2.1
    assert np.array_equal(simulation.run().poses, whole.poses)


def test_each_task_has_a_trip_of_its_own():
    simulation = crossing()
    there = simulation.run()
    simulation.pilot.go_to((9, 9))
    refused = simulation.run()
    assert (refused.reason, refused.paths, there.arrived) == ("GOAL_OUTSIDE_MAP", [], True)
    assert refused.travelled < 0.001


def test_what_it_hits_while_it_brakes_counts():
    simulation = crossing()
    simulation.run(2.0)
    simulation.scene.posts.append((simulation.robot.true_pose.x + 0.3, 1, 0.05))
    simulation.pilot.cancel()
    trip = simulation.run()
    assert (trip.reason, trip.contacts) == ("CANCELLED", 1)
    assert trip.duration < trip.times[trip.touches[0]] + 0.06


def test_a_long_trip_keeps_a_bounded_number_of_evenly_spaced_moments(monkeypatch):
    monkeypatch.setattr(recorder, "MOST_MOMENTS", 10)
    trip = crossing().run()
    steps = [moment.step for moment in trip.moments]
    assert 5 <= len(steps) <= 10
    assert (steps[0], len(set(np.diff(steps[:-1]))), steps[-1]) == (0, 1, len(trip.times) - 1)


def test_an_unknown_setting_is_refused_by_name():
    with pytest.raises(ValueError, match="peeple"):
        Simulation("arena", peeple=3)


class Trolley:
    """A back end of one's own, as the manual describes it. It moves in real time."""

    def __init__(self, fails_at=math.inf):
        self.x, self.speed, self.time, self.fails_at = 0.0, 0.0, time.monotonic(), fails_at

    def drive(self, command):
        self.speed = command.forward / 100

    def stop(self):
        self.speed = 0.0

    def read(self, now):
        self.x += self.speed * -(self.time - (later := time.monotonic()))
        self.time = later
        if self.x > self.fails_at:
            raise OSError("unplugged")
        return Reading(Pose(self.x, 0, 0), Velocity(self.speed))

    def close(self):
        self.stop()


def trolley_loop(trolley):
    pilot = Autopilot(FLOOR, robot="cmd_vel", motion_model="diff", max_linear_vel=1, use_scan=False)
    pilot.set_pose((0.5, 1, 0))
    pilot.go_to((1, 1))
    return ControlLoop(pilot, trolley)


def test_a_back_end_of_ones_own_is_driven_and_is_stopped_between_calls():
    loop = trolley_loop(trolley := Trolley())
    loop.run(until=lambda: trolley.speed)
    assert (trolley.speed, loop.pilot.status.active) == (0, True)
    trip = loop.run(30)
    assert (trip.reason, trip.touches, trolley.speed) == ("ARRIVED", None, 0)
    assert trolley.x == pytest.approx(0.5, abs=0.1)


def test_a_back_end_that_raises_ends_the_task_and_is_stopped():
    trip = trolley_loop(trolley := Trolley(fails_at=0.02)).run(30)
    assert (trip.reason, "unplugged" in trip.message, trolley.speed) == ("FAULT", True, 0)


def test_an_interruption_ends_the_task_and_stops_the_robot():
    def interrupt():
        if trolley.speed:
            raise KeyboardInterrupt

    loop = trolley_loop(trolley := Trolley())
    with pytest.raises(KeyboardInterrupt):
        loop.run(30, until=interrupt)
    assert (trolley.speed, loop.pilot.status.reason) == (0, "CANCELLED")
