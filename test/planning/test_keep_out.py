"""The planner among keep-out zones."""

import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from shapely.geometry import LineString, box
from swept_body import clearances, gears, obstacles

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason
from bugbot_astar.maps.zones import Zones

BOX = [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]
DISC = PlannerSettings(robot_radius=0.2)
POLYGON = PlannerSettings(footprint=BOX, motion_model="diff")
ZONE = Zones.of_filter(GridMap([[100]], 4, (3, 1, 0)))
"""From (3, 1) to (7, 5), on a floor of 10 m by 8 m."""


def floor(*walls):
    cells = np.zeros((160, 200), np.int8)
    for x0, y0, x1, y1 in walls:
        cells[round(20 * y0) : round(20 * y1), round(20 * x0) : round(20 * x1)] = 100
    return GridMap(cells, 0.05)


def zoned(grid, settings=DISC):
    planner = Planner(grid, settings, background=False)
    assert planner.set_zones(ZONE)
    return planner


def refusal(planner, start, goal):
    with pytest.raises(PlanningError) as caught:
        planner.plan(start, goal)
    return caught.value


@pytest.mark.parametrize("settings", [DISC, POLYGON])
def test_a_zone_is_avoided_for_as_long_as_it_is_set(settings):
    grid = floor()
    planner = zoned(grid, settings)
    for _ in range(2):
        plan = planner.plan((1, 3), (9, 3))
        assert LineString(plan.points).distance(box(3, 1, 7, 5)) >= 0.22
        assert not planner.is_safe([(1, 3), (9, 3)])
        assert not planner.is_safe([(2.9, 3), (9, 3)])
        planner.update(floor((0, 7, 1, 8)))
    assert not grid.cells.any()
    assert planner.set_zones(Zones())
    assert planner.plan((1, 3), (9, 3)).length == pytest.approx(8)


def test_a_goal_in_a_zone_and_a_way_that_zones_shut_are_refused_by_name():
    planner = zoned(floor((5, 0, 5.2, 8)))
    error = refusal(planner, (1, 3), (4, 3))
    assert (error.reason, "in a keep-out zone" in error.message) == (Reason.GOAL_OCCUPIED, True)
    assert "on an obstacle" in refusal(planner, (1, 3), (5.1, 3)).message
    assert "Keep-out" in refusal(planner, (1, 3), (9, 3)).message
    assert refusal(planner, (5.1, 3), (9, 3)).reason == Reason.START_OCCUPIED


@pytest.mark.parametrize("settings", [DISC, POLYGON])
def test_a_robot_in_a_zone_leaves_by_the_shortest_way_that_crosses_no_obstacle(settings):
    def leaves_at(planner):
        plan = planner.plan((3.6, 3.8, 1), (9, 3, 2))
        assert planner.is_safe(plan.points, plan.headings)
        assert plan.points[[0, -1]].tolist() == [[3.6, 3.8], [9, 3]]
        inside = LineString(plan.points).intersection(box(3, 1, 7, 5))
        assert inside.geom_type == "LineString"
        return inside.coords[-1]

    planner = zoned(floor(), settings)
    assert leaves_at(planner) == pytest.approx((3, 3.8), abs=0.05)
    through = planner.plan((3.6, 3.8), (9, 3))
    planner.set_sensed([(2.9, y) for y in np.arange(1, 6, 0.04)])
    assert not planner.is_safe(through.points, through.headings)
    assert leaves_at(planner) == pytest.approx((3.6, 5), abs=0.05)
    assert leaves_at(zoned(floor((2.8, 0, 3, 5.2), (2.8, 5, 8, 5.2)), settings))[1] == 1


def test_a_polygon_backs_out_of_a_bay_in_a_zone():
    grid = floor((4, 2.5, 6, 2.7), (4, 3.3, 6, 3.5), (5.8, 2.5, 6, 3.5))
    planner = zoned(grid, POLYGON)
    plan = planner.plan((5.3, 3, 0), (9, 7, 1))
    assert next(filter(None, gears(plan))) == -1
    assert [plan.headings[0], math.cos(plan.headings[-1] - 1)] == pytest.approx([0, 1])
    assert clearances(obstacles(grid), BOX, plan, step=0.03).min() >= 0.02
    assert planner.is_safe(plan.points, plan.headings)


def test_a_robot_that_is_walled_up_in_a_zone_is_told_so():
    grid = floor((4, 2, 6, 2.1), (4, 4, 6, 4.1), (4, 2, 4.1, 4), (5.9, 2, 6, 4))
    assert "shut it in" in refusal(zoned(grid), (5, 3), (9, 3)).message


def test_the_setting_names_a_mask_which_joins_those_that_are_set(tmp_path):
    Image.fromarray(np.zeros((1, 1), np.uint8)).save(tmp_path / "mask.pgm")
    (file := tmp_path / "mask.yaml").write_text(
        "image: mask.pgm\nresolution: 1\norigin: [8, 6, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.25\n"
    )
    planner = zoned(floor(), replace(DISC, keepout_mask=str(file)))
    assert planner.zones.keeps_out([(8.5, 6.5), (4, 4), (1, 1)]).tolist() == [True, True, False]
    with pytest.raises(ValueError, match="keepout_mask: There is no map file"):
        planner.configure(replace(DISC, keepout_mask="missing.yaml"))
    assert "keep-out" in refusal(planner, (1, 1), (8.5, 6.5)).message
    planner.configure(DISC)
    assert planner.plan((1, 1), (8.5, 6.5)).goal_offset == 0
