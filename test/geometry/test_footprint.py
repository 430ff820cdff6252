"""Bodies, against Shapely, and the setting that gives one."""

import math
from dataclasses import replace

import numpy as np
import pytest
from shapely.geometry import Point, Polygon

from bugbot_astar import PlannerSettings
from bugbot_astar.geometry.footprint import Body

BOX = [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]


def test_polygons_are_refused_or_measured_as_shapely_does():
    rng, accepted = np.random.default_rng(0), 0
    for _ in range(300):
        corners = rng.integers(-4, 5, (rng.integers(3, 7), 2)) / 8
        shape = Polygon(corners)
        if not shape.is_valid:
            with pytest.raises(ValueError, match="footprint"):
                Body.polygon(corners)
            continue
        body, accepted = Body.polygon(corners), accepted + 1
        points = np.vstack((rng.integers(-5, 6, (10, 2)) / 8, (0, 0)))
        signs = [-1 if shape.contains(Point(point)) else 1 for point in points]
        expected = np.multiply(signs, [shape.exterior.distance(Point(point)) for point in points])
        assert body.gaps(points) == pytest.approx(expected, abs=1e-9)
        assert body.inner_radius == pytest.approx(max(0, -expected[-1]), abs=1e-9)
        assert Polygon(body.corners).exterior.is_ccw
    assert 50 < accepted < 250


def test_a_disc():
    body = PlannerSettings(robot_radius=0.2).body
    assert (body.radius, body.inner_radius, body.outer_radius) == (0.2, 0.2, 0.2)
    assert body.corners.shape == (0, 2)
    assert body.gaps([(0.3, 0.4), (0, 0.1)]) == pytest.approx([0.3, -0.1])


@pytest.mark.parametrize("body", [Body.disc(0.3), Body.polygon(BOX)])
def test_an_outline_is_on_the_edge_and_close_enough(body):
    outline = body.outline(spacing=0.03)
    assert body.gaps(outline) == pytest.approx(0, abs=1e-12)
    assert np.hypot(*(outline - np.roll(outline, 1, axis=0)).T).max() <= 0.03 + 1e-12
    turned = body.outline((1, 2, math.pi / 2), 0.03)
    assert turned == pytest.approx(outline[:, ::-1] * (-1, 1) + (1, 2))


@pytest.mark.parametrize(
    "given",
    [np.array(BOX), BOX[::-1], " [ [.3,0.2],[-0.3, 2e-1], [-0.3,-0.2], [+0.3,-0.2] ]\n", str(BOX)],
)
def test_a_footprint_is_the_same_however_it_is_given(given):
    chosen, plain = PlannerSettings(footprint=given), PlannerSettings(footprint=BOX)
    assert chosen == plain == replace(chosen)
    assert hash(chosen) == hash(plain)
    assert chosen.padded_radius == pytest.approx(math.hypot(0.3, 0.2) + 0.02)


def test_a_ring_may_be_closed_and_blank_text_is_no_footprint():
    assert len(Body.polygon([*BOX, BOX[0]]).corners) == 4
    assert PlannerSettings(footprint="") == PlannerSettings()


@pytest.mark.parametrize(
    ("given", "phrase"),
    [
        ([], "empty"),
        ("[]", "empty"),
        (BOX[:2], "3 to 256"),
        ([BOX[0], BOX[2], BOX[1], BOX[3]], "crosses itself"),
        ([[0, 0], [1, 1], [2, 2]], "no area"),
        ([*BOX[:3], [math.nan, 0]], "finite"),
        ("[[0, 0], [1, 0], [nan, 1]]", "finite"),
        ("[[0, 0], [1, 0], [1]]", "x and y"),
        ("[" * 500, "x and y"),
        (0.3, "x and y"),
        (np.multiply(BOX, 1000), "metres"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_footprint_is_refused_by_name(given, phrase):
    with pytest.raises(ValueError, match=f"footprint .*{phrase}"):
        PlannerSettings(footprint=given)
