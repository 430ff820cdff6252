"""TF's links and `odom`, with SciPy's rotations as the oracle."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bugbot_astar import PlanningError
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.frames import FramedPose, Transform, TransformTree


@pytest.fixture
def frames():
    return TransformTree("map", "odom", "base_link")


def moving(parent, x, y=0.0, yaw=0.0, now=0.0, stamp=1.0):
    return Transform.at(parent, Pose(x, y, yaw), stamp, now)


def fixed(parent, x, y=0.0, yaw=0.0):
    return Transform.at(parent, Pose(x, y, yaw))


@pytest.mark.parametrize("seed", range(20))
def test_a_sensors_mount_is_found_across_any_tree(frames, seed):
    chance, in_root = np.random.default_rng(seed), {"root": np.eye(4)}
    for name in chance.permutation(["base_link", "camera", "a", "b", "c"]):
        parent = str(chance.choice(list(in_root)))
        shift, turn, matrix = chance.normal(size=3), chance.normal(size=4), np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(turn).as_matrix(), shift
        in_root[name] = in_root[parent] @ matrix
        frames.on_transform(name, Transform(parent, shift, turn))
    expected = np.linalg.inv(in_root["base_link"]) @ in_root["camera"]
    assert np.allclose(frames.mount("camera").matrix, expected)


def test_a_sensors_height_is_from_the_floor_and_not_from_the_bodys_origin(frames):
    frames.on_transform("camera", Transform("base_link", (0.2, 0, 0.3), (0, 0, 0, 1)))
    frames.on_transform("base_link", Transform("base_footprint", (0.1, 0, 0.12), (0, 0, 0, 1)))
    for _ in range(2):
        assert frames.mount("camera").translation == pytest.approx((0.2, 0, 0.42))


def test_tf_wins_over_raw_wheels_and_either_alone_is_enough(frames):
    assert frames.odometry() is None
    frames.on_odom("base_link", moving("odom", 1.3))
    assert frames.odometry().pose.x == 1.3
    frames.on_transform("base_link", moving("odom", 1.0))
    assert frames.odometry().pose.x == 1.0
    alone = TransformTree("map", "odom", "base_link")
    alone.on_transform("base_link", moving("odom", 1.0))
    assert alone.odometry()[:2] == ("odom", (1.0, 0.0, 0.0))


@pytest.mark.parametrize("from_tf", [True, False])
@pytest.mark.parametrize("below", [fixed, moving])
def test_the_body_may_hang_below_the_frame_that_the_odometry_moves(frames, from_tf, below):
    frames.on_transform("base_link", below("base_footprint", 0.1))
    give = frames.on_transform if from_tf else frames.on_odom
    give("base_footprint", moving("odom_combined", 1.0, 0.0, math.pi / 2))
    frames.on_transform("odom_combined", moving("map", 5.0))
    odometry = frames.odometry()
    assert (odometry.frame, odometry.pose) == (
        "odom_combined",
        pytest.approx((1.0, 0.1, math.pi / 2)),
    )
    assert frames.correction(odometry.frame, 0.0) == (5.0, 0.0, 0.0)


def test_a_body_that_tf_does_not_know_takes_the_odometrys_name(frames):
    frames.on_odom("red/base", moving("red/odom", 2.0))
    frames.on_transform("red/laser", fixed("red/base", 0.1))
    assert (frames.base_frame, frames.odometry().frame) == ("red/base", "red/odom")
    assert frames.mount("red/laser").pose.x == 0.1
    with pytest.raises(ValueError, match="from 'blue/laser' to 'red/base'"):
        frames.mount("blue/laser")


def test_motion_capture_is_odometry_in_the_maps_frame(frames):
    frames.on_transform("base_link", moving("map", 2.0))
    assert frames.odometry().frame == "map"
    assert frames.correction("map", 99.0) == (0.0, 0.0, 0.0)


def test_a_correction_goes_stale_unless_it_is_static_or_gets_a_new_stamp(frames):
    assert not frames.has_correction("odom")
    frames.on_transform("odom", moving("map", 1.0, now=0.0, stamp=7.0))
    frames.on_transform("odom", moving("map", 1.0, now=2.0, stamp=7.0))
    assert frames.correction("odom", 2.9)
    assert (frames.has_correction("odom"), frames.correction("odom", 3.1)) == (True, None)
    frames.on_transform("odom", moving("map", 1.0, now=3.2, stamp=2.0))  # even an earlier one
    assert frames.correction("odom", 3.3)
    frames.on_transform("odom", fixed("map", 1.0))
    assert frames.correction("odom", 99.0)
    frames.on_transform("odom", fixed("map", math.nan))
    assert frames.correction("odom", 99.0) is None


def test_goals_come_onto_the_map_through_the_correction(frames):
    frames.on_odom("base_link", moving("odom", 1.0))
    frames.on_transform("dock", fixed("map", 3.0, 3.0, math.pi))
    places = [
        FramedPose(1, 2),
        FramedPose(0.5, 0, 0.0, "base_link"),
        FramedPose(2, 0, None, "odom"),
    ]
    goals = frames.on_map([*places, FramedPose(1, 0, None, "dock")], Pose(10, 0, math.pi / 2))
    expected = [(1, 2), (10, 1.5, math.pi / 2), (10, 2), (2, 3)]
    assert goals == [pytest.approx(each) for each in expected]
    with pytest.raises(PlanningError, match="from 'odom' to 'map'"):
        frames.on_map(places[2:], None)


def test_a_loop_or_a_link_to_itself_does_no_harm(frames):
    frames.on_transform("base_link", moving("odom", 1.0))
    frames.on_transform("odom", moving("base_link", -1.0))
    assert frames.odometry().pose.x == 1.0
    with pytest.raises(ValueError, match="'odom' to 'odom'"):
        frames.on_transform("odom", fixed("odom", 0.0))
