"""A tag's pose becomes the docked pose that Nav2's simple docks would make of it."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest

from bugbot_astar import Pose
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.interop.dock_detection import decode_detection
from bugbot_astar.interop.frames import Transform, TransformTree
from bugbot_astar.interop.nav2_parameters import Nav2File
from bugbot_astar.interop.settings import build

OPTICAL = (-0.5, 0.5, -0.5, 0.5)
"""A camera's frame that looks ahead, with z forwards and x to the right."""


def about(axis, angle):
    return np.append(np.eye(3)[axis] * math.sin(angle / 2), math.cos(angle / 2))


def product(*quaternions):
    v, w = np.zeros(3), 1.0
    for *u, s in quaternions:
        v, w = w * np.array(u) + s * v + np.cross(v, u), w * s - v @ u
    return (*v, w)


def detection(frame, place, turn):
    position = Message(**dict(zip("xyz", place, strict=True)))
    orientation = Message(**dict(zip("xyzw", turn, strict=True)))
    header = Message(frame_id=frame, stamp=Message(sec=7, nanosec=0))
    return Message(header=header, pose=Message(position=position, orientation=orientation))


def dock_type(**parameters):
    plugin = {f"external_detection_{name}": value for name, value in parameters.items()}
    section = {"dock_plugins": ["a"], "a": {"use_external_detection_pose": True, **plugin}}
    return build(AutopilotSettings, Nav2File([("/docking_server", section)]).settings).dock_type(
        "a"
    )


@pytest.fixture
def frames():
    frames = TransformTree("map", "odom", "base_link")
    frames.on_transform("camera", Transform("base_link", (0.1, 0, 0.3), OPTICAL))
    return frames


@pytest.mark.parametrize("distro", ["jazzy", "rolling"])
def test_the_offsets_turn_and_move_a_detection_as_each_distro_does(frames, monkeypatch, distro):
    monkeypatch.setenv("ROS_DISTRO", distro)
    rng = np.random.default_rng(0)
    for _ in range(20):
        roll, pitch, yaw, x, y = rng.uniform(-1.5, 1.5, 5).tolist()
        kind = dock_type(
            rotation_roll=roll,
            rotation_pitch=pitch,
            rotation_yaw=yaw,
            translation_x=x,
            translation_y=y,
        )
        seen = product(*(about(axis, rng.uniform(-3, 3)) for axis in range(3)))
        turns = about(2, yaw), about(1, pitch), about(0, roll)  # tf2's setRPY
        turns = (turns[1], turns[2], turns[0]) if distro == "jazzy" else turns  # and its setEuler
        i, j, k, w = product(OPTICAL, seen, *turns)
        heading = math.atan2(2 * (i * j + w * k), w * w + i * i - j * j - k * k)
        pose, stamp = decode_detection(detection("camera", (0.2, 0, 1), seen), kind, frames, None)
        expected = Pose(1.1, -0.2, heading).compose(Pose(x, y, 0))
        assert (*pose, stamp) == pytest.approx((*expected, 7), abs=2e-3)


def test_a_detection_on_the_map_is_placed_by_the_robots_pose_and_a_strange_frame_is_named(frames):
    kind = AutopilotSettings.for_robot(dock_types="a backwards=true").usual_dock_type
    pose, stamp = decode_detection(
        detection("map", (1, 1, 0), about(2, 0)), kind, frames, Pose(0, 1, math.pi)
    )
    assert (pose, stamp) == (pytest.approx((-1, 0, 0)), None)
    with pytest.raises(ValueError, match="no transform from 'tag'"):
        decode_detection(detection("tag", (1, 1, 0), about(2, 0)), kind, frames, None)
