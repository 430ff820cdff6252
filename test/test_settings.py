"""Settings and grids refuse bad values, and say what fits."""

import math

import numpy as np
import pytest

from bugbot_astar import GridMap, PlannerSettings


@pytest.mark.parametrize(
    ("name", "value", "phrase"),
    [
        ("heuristic", "octil", "one of auto, octile"),
        ("weight", 0, "above 0"),
        ("weight", math.inf, "finite"),
        ("weight", math.nan, "finite"),
        pytest.param("weight", 10**400, "finite", id="vast"),
        ("weight", "2", "number"),
        ("weight", True, "number"),
        ("weight", None, "number"),
        ("robot_radius", -1, "at least 0"),
        ("lethal_cost_threshold", 50.5, "whole number"),
        ("smooth_path", "no", "true or false"),
    ],
)
def test_a_bad_setting_is_refused(name, value, phrase):
    with pytest.raises(ValueError, match=f"{name} must be .*{phrase}"):
        PlannerSettings(**{name: value})


def test_numbers_become_the_settings_own_type():
    chosen = PlannerSettings(weight=2, lethal_cost_threshold=65.0, allow_unknown=np.True_)
    assert [repr(chosen.weight), repr(chosen.lethal_cost_threshold)] == ["2.0", "65"]
    assert chosen.allow_unknown is True


@pytest.mark.parametrize(
    ("cells", "resolution", "phrase"),
    [
        ([0, 0], 1, "rows of columns"),
        ([[]], 1, "no cells"),
        ([[255]], 1, "whole numbers"),
        ([[math.nan]], 1, "whole numbers"),
        ([[0]], 0, "resolution"),
        ([[0]], math.nan, "resolution"),
        (np.broadcast_to(np.int8(0), (10_001, 10_000)), 1, "limit"),
    ],
)
def test_a_bad_grid_is_refused(cells, resolution, phrase):
    with pytest.raises(ValueError, match=phrase):
        GridMap(cells, resolution)


def test_a_rotated_grid_converts_both_ways():
    grid = GridMap(np.zeros((4, 6)), np.float32(0.05), (1, 2, math.pi / 2))
    assert grid.resolution == 0.05
    assert grid.cell_to_world(1, 4) == pytest.approx((0.925, 2.225))
    assert grid.world_to_cell(0.925, 2.225) == (1, 4)
    assert grid.world_to_cell(0.85, 2.15) == (3, 3)
    assert grid.world_to_cell(1.01, 2.1) is None
