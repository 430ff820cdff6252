"""Plans for cars, against Shapely for the swept body and plain geometry for the curvature."""

import json
import math

import numpy as np
import pytest
from driving_rig import room
from shapely.geometry import LineString
from swept_body import car_gears, clearances, obstacles

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason
from bugbot_astar.cli.main import main
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.car.departure import Departure
from bugbot_astar.search.hybrid.reeds_shepp_kernel import ReedsShepp

CAR = [[0.44, 0.15], [-0.11, 0.15], [-0.11, -0.15], [0.44, -0.15]]
FACTS = {"motion_model": "ackermann", "minimum_turning_radius": 0.75, "footprint_padding": 0.05}
CORRIDOR = GridMap(np.zeros((24, 120)), 0.05)


def planner_for(grid, **settings):
    return Planner(grid, PlannerSettings(**FACTS | {"footprint": CAR} | settings))


def checked_gears(planner, start, goal, least=None):
    """The gear of each stretch of a plan, which must keep the padding and the radius."""
    plan, settings = planner.plan(start, goal), planner.settings
    gaps = clearances(obstacles(planner.grid), settings.footprint, plan, step=0.04)
    assert gaps.min() > (settings.footprint_padding if least is None else least) - 1e-4
    assert planner.is_safe(plan.points, plan.headings)
    assert tuple(plan.points[0]) == tuple(start[:2])
    assert math.dist(plan.points[-1], goal[:2]) == plan.goal_offset <= settings.goal_tolerance
    for end, yaw in ((start, plan.headings[0]), (goal, plan.headings[-1])):
        assert len(end) == 2 or math.cos(yaw - end[2]) == pytest.approx(1)
    return car_gears(plan.points, plan.headings, settings.minimum_turning_radius)


def driven(curvatures, lengths):
    """The pose at the end of some arcs, as (x + iy, yaw)."""
    place, yaw = 0j, 0.0
    for curvature, length in zip(curvatures, lengths, strict=True):
        turn = curvature * length
        place += length * np.sinc(turn / math.tau) * np.exp(1j * (yaw + turn / 2))
        yaw += turn
    return place, yaw


@pytest.mark.parametrize("may_reverse", [True, False])
def test_a_curve_reaches_its_pose_and_no_other_arcs_that_do_are_shorter(may_reverse):
    rng, curves = np.random.default_rng(0), ReedsShepp(2.0, may_reverse)
    for _ in range(1500):
        count = rng.integers(1, 6)
        lengths = rng.uniform(-3 * may_reverse, 3, count)
        place, yaw = driven(rng.choice([-0.5, 0, 0.5], count), lengths)
        length = curves.shortest(place.real, place.imag, yaw)
        end, end_yaw = driven(curves.curvatures, curves.lengths)
        assert abs(end - place) + abs(math.remainder(end_yaw - yaw, math.tau)) < 1e-4
        assert length == pytest.approx(np.abs(curves.lengths).sum())
        assert length < abs(lengths).sum() + 1e-4
        assert may_reverse or min(curves.lengths) >= 0


@pytest.mark.parametrize("seed", range(8))
def test_plans_through_clutter_keep_the_padding_and_the_radius(seed):
    rng, cells = np.random.default_rng(seed), np.zeros((120, 120), np.int8)
    for row, column, height, width in rng.integers((0, 0, 1, 1), (120, 120, 16, 16), (10, 4)):
        cells[row : row + height, column : column + width] = 100
    grid = GridMap(cells, 0.05, (*rng.uniform(-5, 5, 2), rng.uniform(-3, 3)))
    reverse = 0 if seed % 4 == 3 else None
    radius = rng.uniform(0.3, 0.9)
    planner = planner_for(grid, minimum_turning_radius=radius, max_reverse_vel=reverse)
    places = grid.points_to_world(rng.uniform(20, 100, (60, 2))).tolist()
    roomy = [(*place, rng.uniform(-4, 4)) for place in places if planner.clearance(*place, 1) > 0.9]
    for start, goal in zip(roomy[:3], roomy[3:6], strict=True):
        gears = checked_gears(planner, start, goal[: rng.choice([2, 3, 3])])
        assert gears == [1] if reverse == 0 else len(gears) <= 3


def test_it_turns_round_in_a_corridor_that_is_narrower_than_its_circle():
    assert 3 <= len(checked_gears(planner_for(CORRIDOR), (3, 0.6, 0), (1, 0.6, math.pi))) <= 5


def test_it_parks_along_a_wall():
    street = room(6, 2, walls=[(1.8, 0, 0.7, 0.55), (3.8, 0, 0.7, 0.55)])
    assert -1 in checked_gears(planner_for(street), (1, 1.2, 0), (2.8, 0.3, 0))


def test_a_car_that_may_not_reverse_is_told_that_it_cannot_turn_round():
    with pytest.raises(PlanningError, match=r"0\.75 m and may not reverse") as caught:
        planner_for(CORRIDOR, max_reverse_vel=0).plan((3, 0.6, 0), (1, 0.6, math.pi))
    assert caught.value.reason is Reason.NO_VALID_PATH


def test_it_finds_the_one_long_turn_that_fits_between_a_post_and_a_wall():
    cells = np.zeros((200, 45), np.int8)
    cells[:164, 30] = 100
    planner = planner_for(GridMap(cells, 0.05), max_reverse_vel=0)
    for x in np.linspace(0.6, 0.85, 6):
        assert checked_gears(planner, (x, 8.725, -0.26), (1.9, 1, -math.pi / 2)) == [1]


def test_it_leaves_a_start_that_lacks_the_padding():
    assert checked_gears(planner_for(CORRIDOR), (1, 0.18, 0), (5, 0.6, 0), least=0.01)


def test_a_moving_car_is_not_made_to_change_gear_without_need():
    planner, start, goal = planner_for(room(8, 8)), (4, 4, 0), (2.5, 5.5, -math.pi / 2)
    assert checked_gears(planner, start, goal) == [-1]
    planner.set_departure(Departure(start, gear=1, is_blind_behind=True))
    assert checked_gears(planner, start, goal)[0] == 1


def test_a_round_car_has_headings_too():
    grid = room(walls=[(2, 0, 0.2, 2)])
    plan = planner_for(grid, footprint=None, robot_radius=0.2).plan((1, 1, 0), (4, 1, 0))
    assert car_gears(plan.points, plan.headings, 0.75)
    assert LineString(plan.points).distance(obstacles(grid)) > 0.25 - 1e-4


def test_it_drives_out_of_a_keep_out_zone_on_one_smooth_curve():
    planner, mask = planner_for(room(8, 6)), np.zeros((120, 160), np.int8)
    mask[40:70, 30:60] = 100
    planner.set_zones(Zones.of_filter(GridMap(mask, 0.05), 0))
    assert checked_gears(planner, (2.2, 2.7, 1), (6, 1, 0))


def test_the_heuristic_and_its_weight_decide_how_much_is_searched():
    grid, efforts = room(6, 4, walls=[(3, 0, 0.2, 2.5)]), []
    for heuristic, weight in (("zero", 1), ("euclidean", 1), ("euclidean", 3)):
        planner = planner_for(grid, heuristic=heuristic, weight=weight, max_planning_time=60)
        assert checked_gears(planner, (1, 1, 0), (5, 1, 0))
        efforts.append(planner.effort[0])
    assert efforts[0] > efforts[1] > efforts[2]


def test_a_car_must_say_how_tightly_it_turns():
    with pytest.raises(ValueError, match="needs minimum_turning_radius"):
        PlannerSettings(motion_model="ackermann")


def test_the_command_draws_a_page_of_the_search_and_gives_the_headings(tmp_path, capsys):
    car = "--motion-model ackermann --minimum-turning-radius 0.2 --weight 2 --json"
    ends = "--start 0.3 0.3 0 --goal 1.7 1.7 180"
    assert main(["plan", "arena", *f"{car} {ends}".split(), f"--picture={tmp_path}/a.html"]) == 0
    plan = json.loads(capsys.readouterr().out)
    assert car_gears(np.array(plan["points"]), np.array(plan["headings"]), 0.2)
    assert math.cos(plan["headings"][-1]) == pytest.approx(-1)
    assert "landmarks, w=2" in (tmp_path / "a.html").read_text(encoding="utf-8")
