"""Plans for polygons, against Shapely and a brute-force search."""

import math
from itertools import groupby, pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage
from shapely.geometry import Point
from shapely.ops import unary_union
from swept_body import clearances, covered, gears, obstacles, placed, regions

from bugbot_astar import GridMap, Planner, PlannerSettings, PlanningError, Reason

BOX = [[0.3, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.2]]
CART = [[0.55, 0.18], [-0.1, 0.18], [-0.1, -0.18], [0.55, -0.18]]
WEDGE = [[0.4, 0], [-0.2, 0.25], [-0.2, -0.25]]
ELBOW = [[0.4, -0.15], [0.4, 0.1], [0.05, 0.1], [0.05, 0.4], [-0.2, 0.4], [-0.2, -0.15]]
WIDE = [[0.15, 0.4], [-0.15, 0.4], [-0.15, -0.4], [0.15, -0.4]]
BODIES = [BOX, CART, WEDGE, ELBOW, WIDE]
DOOR = [(3, 0, 3.2, 1.7), (3, 2.3, 3.2, 4)]
"""0.6 m wide, where the box's outer circle needs 0.82."""
BAY = [(0, 0, 2, 1.7), (0, 2.3, 2, 4)]


def floor(walls, size=(6, 4)):
    """A map of 5 cm cells, with walls given as (x0, y0, x1, y1)."""
    cells = np.zeros((round(20 * size[1]), round(20 * size[0])), np.int8)
    for x0, y0, x1, y1 in np.multiply(walls, 20).reshape(-1, 4).round().astype(int):
        cells[y0:y1, x0:x1] = 100
    return GridMap(cells, 0.05)


def planner_for(grid, **settings):
    defaults = {"footprint": BOX, "footprint_padding": 0.05, "motion_model": "diff"}
    return Planner(grid, PlannerSettings(**defaults | settings), background=False)


def checked_plan(planner, start, goal, least=None, solid=None):
    """A plan that keeps the contract, and the padding or else `least`."""
    plan, settings = planner.plan(start, goal), planner.settings
    solid = obstacles(planner.grid) if solid is None else solid
    gaps = clearances(solid, settings.footprint, plan, step=0.03)
    assert gaps.min() > max((settings.footprint_padding if least is None else least) - 1e-7, 0)
    assert planner.is_safe(plan.points, plan.headings)
    assert tuple(plan.points[0]) == tuple(start[:2])
    assert math.dist(plan.points[-1], goal[:2]) == plan.goal_offset <= settings.goal_tolerance
    assert plan.length == pytest.approx(np.hypot(*np.diff(plan.points, axis=0).T).sum())
    if plan.headings is not None:
        assert len(start) == 2 or plan.headings[0] == pytest.approx(start[2])
        assert len(goal) == 2 or math.cos(plan.headings[-1] - goal[2]) == pytest.approx(1)
        assert settings.motion_model == "omni" or gears(plan)
    return plan


def refusal(planner, start, goal):
    with pytest.raises(PlanningError) as caught:
        planner.plan(start, goal)
    return caught.value


def clutter(rng, resolution, origin=(0, 0, 0)):
    """Bars at any angle, on 4 m by 4 m."""
    y, x = (np.mgrid[: round(4 / resolution), : round(4 / resolution)] + 0.5) * resolution
    solid = np.zeros(x.shape, bool)
    for _ in range(10):
        turned = (x + 1j * y - complex(*rng.uniform(0, 4, 2))) * np.exp(1j * rng.uniform(0, 4))
        solid |= (abs(turned.real) < rng.uniform(0.05, 0.8)) & (abs(turned.imag) < 0.08)
    return GridMap(solid, resolution, origin)


@pytest.mark.parametrize("seed", range(20))
def test_the_swept_body_keeps_its_padding(seed):
    rng = np.random.default_rng(seed)
    grid = clutter(rng, rng.choice([0.04, 0.1]), rng.normal(0, 2, 3))
    corners, padding = BODIES[seed % 5], rng.choice([0, 0.05])
    planner = planner_for(
        grid,
        footprint=corners,
        footprint_padding=padding,
        motion_model=("diff", "omni")[seed % 2],
        smooth_path=seed % 7 > 0,
    )
    solid, planned = obstacles(grid), 0
    places = grid.points_to_world(rng.uniform(0, len(grid.cells), (100, 2)))
    poses = np.column_stack((places, rng.uniform(-7, 7, 100))).tolist()
    starts = [pose for pose in poses if placed(corners, pose).distance(solid) > padding + 0.005]
    for start, goal in zip(starts[:8], poses[::-1], strict=False):
        try:
            checked_plan(
                planner, start[: rng.integers(2, 4)], goal[: rng.integers(2, 4)], None, solid
            )
            planned += 1
        except PlanningError:
            pass
    assert planned


@pytest.mark.parametrize("seed", range(6))
def test_a_path_is_found_wherever_brute_force_finds_one_with_a_cell_to_spare(seed):
    rng = np.random.default_rng(seed)
    grid, corners = clutter(rng, 0.1), BODIES[seed % 5]
    model = "omni" if corners in (ELBOW, WIDE) else "diff"
    planner = planner_for(grid, footprint=corners, motion_model=model, tolerance=0)
    labels = regions(grid, corners, 0.05 + grid.resolution)
    states = np.argwhere(labels)
    poses, labels = states[:, ::-1] * (0.05, 0.05, math.tau / len(labels)), labels[labels > 0]
    for first in rng.choice(len(poses), 30):
        assert not planner.plan(
            poses[first], rng.choice(poses[labels == labels[first]])
        ).goal_offset


@pytest.mark.parametrize("seed", range(15))
def test_it_retraces_a_drive_through_a_tunnel_dug_with_a_cell_to_spare(seed):
    rng = np.random.default_rng(seed)
    corners, poses = BODIES[seed % 5], [rng.uniform(-3, 3, 3)]
    for run in rng.uniform(0.3, 1, 3) * rng.choice([1, 1, -1], 3):
        poses.append(poses[-1] + (0, 0, rng.uniform(-1.6, 1.6)))
        poses.append(poses[-1] + (run * math.cos(poses[-1][2]), run * math.sin(poses[-1][2]), 0))
    poses = np.array(poses)
    poses[:, :2] += 0.8 - poses[:, :2].min(axis=0)
    bodies = [placed(corners, at) for pair in pairwise(poses) for at in np.linspace(*pair, 30)]
    y, x = np.mgrid[:185, :185] * 0.025
    dug = ndimage.maximum_filter(covered(unary_union(bodies).buffer(0.1), x, y), 3)[1::2, 1::2]
    checked_plan(planner_for(GridMap(~dug, 0.05), footprint=corners, tolerance=0), *poses[[0, -1]])


def test_where_the_outer_circle_fits_there_are_no_headings():
    planner = planner_for(floor([(3, 0, 3.2, 1.5)]))
    assert checked_plan(planner, (1, 1, 3), (5, 1, 3)).headings is None


def test_it_takes_the_middle_of_a_door_although_the_outer_circle_fits_a_long_way_round():
    plan = checked_plan(planner_for(floor(DOOR, (6, 9))), (1, 1, 2), (5, 1))
    assert plan.length < 5.5
    assert np.interp(3.1, *plan.points.T) == pytest.approx(2, abs=0.02)
    assert gears(plan).count(1) <= 5
    assert -1 not in gears(plan)


def test_a_wide_body_passes_a_door_sideways_only_if_its_drive_can():
    checked_plan(planner_for(floor(DOOR), footprint=WIDE, motion_model="omni"), (1, 1), (5, 1))
    slot = floor([(2, 0, 4, 1.75), (2, 2.25, 4, 4)])
    assert refusal(planner_for(slot, footprint=WIDE), (1, 1), (5, 1)).reason == Reason.NO_VALID_PATH


def test_it_backs_out_of_a_bay_and_into_one():
    planner = planner_for(floor(BAY))
    leaving = checked_plan(planner, (0.6, 2, math.pi), (5, 1))
    assert [gear for gear, _ in groupby(filter(None, gears(leaving)))] == [-1, 1]
    parking = checked_plan(planner, (5, 1, 0), (0.6, 2, 0))
    assert [gear for gear, _ in groupby(filter(None, gears(parking)))] == [1, -1]


@pytest.mark.parametrize("model", ["diff", "omni"])
@pytest.mark.parametrize("start", [(0.6, 2, math.pi), (0.6, 2.01, math.pi + 0.04), (0.4, 1.98, 0)])
def test_it_leaves_a_bay_that_is_narrower_than_the_padding_without_coming_nearer(start, model):
    grid = floor([(0, 0, 2, 1.75), (0, 2.25, 2, 4)])
    planner = planner_for(grid, footprint_padding=0.08, motion_model=model)
    checked_plan(planner, start, (5, 1), least=placed(BOX, start).distance(obstacles(grid)))


@pytest.mark.parametrize("gap", [0.005, 0.03, 0.05, 0.052])
def test_a_diff_base_peels_away_from_a_long_wall(gap):
    planner = planner_for(floor([(0, 0, 20, 1)], (20, 4)))
    least = 0.05 if gap > 0.051 else max(gap / 2, gap - 0.0125) - 0.0005
    assert checked_plan(planner, (10, 1.2 + gap, 0), (13, 3), least).length < 10


@pytest.mark.parametrize(("beside", "gear"), [((1.335, 2), -1), ((1.01, 2.235), 1), ((0.72, 2), 1)])
def test_it_drives_away_from_something_whose_cell_overlaps_it(beside, gear):
    planner = planner_for(floor([]))
    planner.set_sensed([beside])
    start = (1.025, 2.025, 0)
    plan = planner.plan(start, (5, 2))
    assert next(filter(None, gears(plan))) == gear
    gaps = clearances(Point(beside), BOX, plan, step=0.01)
    assert gaps.min() >= gaps[0] - 1e-9 > 0
    assert planner.is_safe(plan.points, plan.headings)


def test_unknown_cells_under_the_robot_do_not_hold_it():
    grid = floor([])
    grid.cells[37:43, 17:23] = -1
    planner = planner_for(grid)
    plan = planner.plan((1, 2, 1), (5, 2))
    assert planner.is_safe(plan.points, plan.headings)


def test_a_goal_where_it_does_not_fit_is_moved_or_refused():
    planner, goal = planner_for(floor(BAY)), (1.9, 2, math.pi / 2)
    assert 0.3 < checked_plan(planner, (5, 1, 0), goal).goal_offset < 0.45
    error = refusal(planner, (5, 1, 0), (0.6, 2, math.pi / 2))
    assert error.reason == Reason.GOAL_OCCUPIED
    assert "heading" in error.message


@pytest.mark.parametrize(
    ("start", "goal", "reason"),
    [
        ((1, 1, math.nan), (5, 1), Reason.NO_POSE),
        ((1, 1), (5, 1, 0, 0), Reason.INVALID_GOAL),
        ((1, 1), ("5", "1"), Reason.INVALID_GOAL),
        ((-1, 1, 0), (5, 1), Reason.START_OUTSIDE_MAP),
        ((1, 1), (1e300, 1, 0), Reason.GOAL_OUTSIDE_MAP),
        ((3.1, 1, 0), (5, 1), Reason.START_OCCUPIED),
        ((1, 1), (3.1, 1), Reason.GOAL_OCCUPIED),
    ],
)
def test_bad_ends_are_named(start, goal, reason):
    assert refusal(planner_for(floor(DOOR)), start, goal).reason == reason


@pytest.mark.parametrize("goal", [(1, 2), (1, 2, 0), (1, 2, 0.05), (1.02, 2, 0)])
@pytest.mark.parametrize("start", [(1, 2), (1, 2, 0)])
def test_a_goal_at_the_start(start, goal):
    assert checked_plan(planner_for(floor(BAY)), start, goal).length < 0.03


def test_a_bend_that_only_the_inner_circle_can_take_is_no_way():
    bend = [(2, 0, 4, 0.7), (2, 1.3, 2.7, 4), (3.3, 0, 4, 2.7), (2, 3.3, 4, 4)]
    assert refusal(planner_for(floor(bend)), (1, 1), (5, 3)).reason == Reason.NO_VALID_PATH
    round_about = checked_plan(planner_for(floor(bend, (6, 6))), (1, 1), (5, 3))
    assert round_about.points[:, 1].max() > 4.2
    assert (
        planner_for(floor(bend)).plan_to_nearest((1.5, 1), [(4.6, 3), (0.5, 3.5)]).goal_index == 1
    )


def test_the_search_obeys_the_heuristic_and_weight_and_proves_its_bound():
    choices = [("zero", 1), ("octile", 1), (math.hypot, 1), ("octile", 4), ("auto", 1)]
    planners = [planner_for(floor(BAY), heuristic=name, weight=weight) for name, weight in choices]
    blind, octile, own, hasty, _ = plans = [
        checked_plan(planner, (5, 1, 0), (0.6, 2, 0)) for planner in planners
    ]
    assert blind.expanded > own.expanded > octile.expanded > hasty.expanded
    assert 1 <= octile.bound < 1.2
    assert all(plan.cost <= plan.bound * other.cost + 1e-6 for plan in plans for other in plans)


def test_is_safe_agrees_with_shapely_on_any_motion():
    rng = np.random.default_rng(0)
    grid = clutter(rng, 0.05, (0, 0, 0))
    planner, solid, verdicts = planner_for(grid, footprint=ELBOW), obstacles(grid), []
    while len(verdicts) < 60:
        start = rng.uniform(0, (4, 4, 7))
        if placed(ELBOW, start).distance(solid) > 0.06:
            poses = np.array([start, start + rng.normal(0, (0.3, 0.3, 1))])
            motion = SimpleNamespace(points=poses[:, :2], headings=poses[:, 2])
            least = clearances(solid, ELBOW, motion, step=0.01).min()
            if not 0.049 < least < 0.056:
                verdicts.append(planner.is_safe(motion.points, motion.headings))
                assert verdicts[-1] == (least > 0.05)
    assert 10 < sum(verdicts) < 50


def test_a_plan_is_unsafe_once_something_stands_in_its_way():
    planner = planner_for(floor(DOOR))
    plan = planner.plan((1, 1, 0), (5, 1))
    assert not planner.is_safe(plan.points)
    planner.set_sensed([(3.1, 2.21)])
    assert not planner.is_safe(plan.points, plan.headings)
    assert refusal(planner, (1, 1, 0), (5, 1)).reason == Reason.NO_VALID_PATH
    with pytest.raises(ValueError, match="heading"):
        planner.is_safe(plan.points, plan.headings[1:])


def test_a_footprint_in_centimetres_is_refused_and_the_planner_lives_on():
    planner = planner_for(floor(DOOR))
    with pytest.raises(ValueError, match=r"footprint .* Is it in metres"):
        planner.configure(PlannerSettings(footprint=np.multiply(BOX, 100)))
    checked_plan(planner, (1, 1), (5, 1))
