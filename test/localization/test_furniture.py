"""The record of whether the map's furniture is in its place."""

import numpy as np
import pytest

from bugbot_astar.geometry.pose import ORIGIN, Pose
from bugbot_astar.localization.drift import WHEELS
from bugbot_astar.localization.hypotheses.furniture import MOVE, FurnitureRecord, discord_of
from bugbot_astar.localization.pose_filter import PoseFilter


def test_each_of_many_things_in_view_is_found_only_once():
    echoes = np.repeat([(3.0 * x, 3.0 * y) for x in range(6) for y in range(5)], 10, axis=0)
    record, hits = FurnitureRecord(), np.ones(len(echoes), bool)
    assert [record.update(echoes, hits, False, 0.0) for _ in range(3)] == [30, 0, 0]


@pytest.mark.parametrize(("offset", "deviation"), [(0, 0.05), (0.2, 0.05), (0.2, 0.15), (1, 0.6)])
def test_discord_is_the_log_of_how_much_oftener_moved_furniture_gives_an_offset(offset, deviation):
    witness, wary = PoseFilter(WHEELS, ORIGIN, ORIGIN), PoseFilter(WHEELS, ORIGIN, ORIGIN)
    witness.place(Pose(offset, 0), 0.03, 0.01)
    wary.place(ORIGIN, deviation, 0.01)
    draws = np.random.default_rng(0).normal(size=(4, 400_000, 2))
    in_place = 0.03 * draws[0] + deviation * draws[1] + 0.05 * draws[2]
    often, seldom = (
        np.count_nonzero(abs(np.hypot(*each.T) - offset) < 0.015)
        for each in (in_place + MOVE * draws[3], in_place)
    )
    assert discord_of(witness, wary, 0.05) == pytest.approx(np.log(often / seldom), abs=0.15)
