"""Point clouds, from a depth camera that is ray-traced here."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bugbot_astar.geometry.footprint import Body
from bugbot_astar.geometry.pose import ORIGIN, Velocity
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.perception.cloud import MAX_POINTS, flatten_cloud

FLOOR = (-9, -9, -1), (9, 9, 0)
LOW_BOX = (1.5, -0.2, 0), (1.7, 0.2, 0.15)
BAND = 0.05, 1.0, 5.0


def photograph(boxes, yaw=0.0, size=(640, 480)):
    """The cloud in an optical frame, 0.4 m up and pitched down, and that frame's mount."""
    mount = (0.1, 0.05, 0.4, -math.pi / 2 - 0.2, 0, yaw - math.pi / 2)
    across, down = np.meshgrid(np.linspace(-0.8, 0.8, size[0]), np.linspace(-0.5, 0.5, size[1]))
    rays = np.column_stack((across.ravel(), down.ravel(), np.ones(across.size)))
    directions, depth = Rotation.from_euler("xyz", mount[3:]).apply(rays), np.full(len(rays), 99.0)
    for box in boxes:
        one, other = (np.array(box)[:, None] - mount[:3]) / directions
        enter, leave = np.minimum(one, other).max(axis=1), np.maximum(one, other).min(axis=1)
        depth = np.where((enter > 0) & (enter < leave), np.minimum(depth, enter), depth)
    return (rays * np.where(depth < 8, depth, np.nan)[:, None]).astype(np.float32), mount


def echoes(flat):
    sweep = DeskewedScan.place(flat.scan, 0.0, ORIGIN, Velocity(), flat.mount)
    return sweep.points[sweep.has_echo]


def test_a_low_box_and_a_chair_leg_are_seen_but_not_the_floor_a_shelf_or_flying_pixels():
    leg, shelf = ((2.5, 1.0, 0), (2.52, 1.02, 0.4)), ((3, -3, 1.1), (4, 3, 1.2))
    points, mount = photograph([FLOOR, LOW_BOX, leg, shelf])
    rng = np.random.default_rng(0)
    points[rng.choice(len(points), 1000)] *= rng.uniform(0.2, 1, (1000, 1))
    flat = flatten_cloud(points, mount, *BAND)
    found = echoes(flat)
    on_leg = np.hypot(*(found - (2.51, 1.01)).T) < 0.03
    assert on_leg.any()
    assert found[~on_leg, 0] == pytest.approx(1.5, abs=0.04)
    assert [found[~on_leg, 1].min(), found[~on_leg, 1].max()] == pytest.approx(
        [-0.2, 0.2], abs=0.02
    )
    assert 7 < np.median(flat.looked) < 10
    assert 0 < flat.blind_range - 0.35 / math.tan(0.2 + math.atan(0.5)) < 0.05


@pytest.mark.parametrize("yaw", [0, 2, math.pi])
def test_the_scan_covers_just_the_view_and_is_silent_where_there_are_no_points(yaw):
    points, mount = photograph([FLOOR], yaw, (320, 60))
    level = Rotation.from_euler("xyz", mount[3:]).apply(points)
    bearings = np.angle((level[:, 0] + 1j * level[:, 1]) * np.exp(-1j * yaw))
    points[abs(bearings - 0.3) < 0.05] = 0
    matrix = np.eye(4)
    matrix[:3] = np.column_stack((Rotation.from_euler("xyz", mount[3:]).as_matrix(), mount[:3]))
    scan = flatten_cloud(points, matrix, *BAND).scan
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    angles = np.angle(np.exp(1j * (angles - yaw)))
    assert angles[[0, -1]] == pytest.approx([np.nanmin(bearings), np.nanmax(bearings)], abs=0.01)
    assert np.isnan(scan.ranges[abs(angles - 0.3) < 0.04]).all()
    assert np.isposinf(scan.ranges[abs(angles) < 0.24]).all()


def test_the_robots_own_deck_hides_nothing():
    points, mount = photograph([FLOOR, LOW_BOX, ((0, -0.2, 0), (0.4, 0.2, 0.25))], size=(160, 120))
    assert echoes(flatten_cloud(points, mount, *BAND))[:, 0].min() < 0.4
    body = Body.polygon([[0.41, 0.21], [-0.2, 0.21], [-0.2, -0.21], [0.41, -0.21]])
    assert echoes(flatten_cloud(points, mount, *BAND, body))[:, 0] == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize("count", [72, 360, 500, 2000])
def test_a_planar_cloud_gives_a_scan_with_no_holes(count):
    ring = 2 * np.exp(1j * (0.001 + math.tau * np.arange(count) / count))
    flat = flatten_cloud(np.column_stack((ring.real, ring.imag)), (1, 0, 0.5), *BAND)
    assert flat.scan.ranges == pytest.approx(2)
    assert len(flat.scan.ranges) * flat.scan.angle_increment == pytest.approx(math.tau, rel=0.01)
    assert np.hypot(*(echoes(flat) - (1, 0)).T) == pytest.approx(2)


def test_a_message_is_read_where_it_lies():
    points, mount = photograph([FLOOR, LOW_BOX], size=(64, 48))
    expected = echoes(flatten_cloud(points.astype(float).reshape(48, 64, 3), mount, *BAND))
    for step in (16, 22):
        data = np.zeros((len(points), step), np.uint8)
        data[:, :12] = points.view(np.uint8)
        view = np.ndarray((len(points), 3), "<f4", data.tobytes(), 0, (step, 4))
        assert len(expected)
        assert (echoes(flatten_cloud(view, mount, *BAND)) == expected).all()


@pytest.mark.parametrize(
    "points", [[], [[math.nan] * 3], [[math.inf, 0, 1e300]], [[1, 0, math.inf]]]
)
def test_a_cloud_of_nothing_has_looked_nowhere(points):
    flat = flatten_cloud(points, (0, 0, 0), *BAND)
    assert not len(echoes(flat))
    assert not flat.looked.any()
    assert flat.scan.range_max < 0.01


@pytest.mark.parametrize(
    ("points", "mount", "phrase"),
    [
        ([1, 2, 3], (0, 0, 0), "rows of x, y"),
        (np.zeros((5, 4)), (0, 0, 0), "rows of x, y"),
        (np.broadcast_to(0.0, (MAX_POINTS + 1, 3)), (0, 0, 0), "the limit is"),
        ([[1, 2, 3]], (0, 0), "mount"),
        ([[1, 2, 3]], (0, 0, math.nan), "mount"),
    ],
)
def test_a_bad_cloud_is_refused(points, mount, phrase):
    with pytest.raises(ValueError, match=phrase):
        flatten_cloud(points, mount, *BAND)
