"""The record of whether the map's furniture is in its place."""

import numpy as np

from bugbot_astar.localization.hypotheses.furniture import FurnitureRecord


def test_each_of_many_things_in_view_is_found_only_once():
    echoes = np.repeat([(3.0 * x, 3.0 * y) for x in range(6) for y in range(5)], 10, axis=0)
    record, hits = FurnitureRecord(), np.ones(len(echoes), bool)
    assert [record.update(echoes, hits, is_rough=False) for _ in range(3)] == [30, 0, 0]
