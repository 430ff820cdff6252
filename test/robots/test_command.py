import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot_astar.geometry.pose import Pose, Velocity, wrap_angle
from bugbot_astar.robots.command import STOP, MotorCommand

numbers = st.floats(-1e6, 1e6)


@pytest.mark.parametrize(
    ("velocity", "command"),
    [
        ((0.1, 0, 0), (50, 0, 0)),
        ((0, 0.1, 0), (0, -50, 0)),
        ((0, 0, 1), (0, 0, -50)),
        ((0.1, 0.05, 0.5), (50, -25, -25)),
        ((0.2, 0.2, 0), (100, -100, 0)),
        ((0.4, -0.2, 1), (100, 50, -25)),
    ],
)
def test_a_base_s_velocity_becomes_shares_of_its_limits_and_keeps_its_direction(velocity, command):
    result = MotorCommand.from_velocity(Velocity(*velocity), 0.2, 2.0)
    assert result == pytest.approx(command, abs=0.005)


def test_a_command_becomes_a_ros_velocity():
    assert MotorCommand(50, -25, -25).to_velocity(0.2, 2.0) == pytest.approx((0.1, 0.05, 0.5))
    assert repr(tuple(STOP.to_velocity(0.2, 2.0))) == "(0.0, 0.0, 0.0)"


@given(numbers, numbers, numbers)
def test_saturation_keeps_the_direction_and_both_limits(forward, right, clockwise):
    asked = MotorCommand(forward, right, clockwise)
    assert sum(map(abs, asked.saturated())) <= 100
    assert np.cross(asked, asked.saturated()) == pytest.approx(0, abs=1e-6)
    velocity = asked.to_velocity(0.22, 1.8)
    assert math.hypot(velocity.x, velocity.y) <= 0.22
    assert abs(velocity.yaw) <= 1.8


def test_commands_are_plain_floats():
    assert {type(axis) for axis in MotorCommand(np.float32(1), 2, np.int8(3)).saturated()} == {
        float
    }


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_a_command_that_is_not_finite_is_refused(bad):
    with pytest.raises(ValueError, match="finite"):
        MotorCommand(0, bad, 0).saturated()


def test_angles_wrap_to_include_plus_pi():
    assert wrap_angle(-math.pi) == wrap_angle(math.pi) == math.pi
    assert wrap_angle(7) == pytest.approx(7 - math.tau)


def test_motion_is_in_the_body_frame():
    north = Pose(1, 1, math.pi / 2)
    assert north.moved(0.2, 0.1, 0) == pytest.approx((0.9, 1.2, math.pi / 2))
    assert north.motion_to(north.moved(0.2, 0.1, 2.0)) == pytest.approx((0.2, 0.1, 2.0))
