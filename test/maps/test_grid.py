"""A GridMap from the arrays that people have."""

import numpy as np
import pytest

from bugbot_astar import GridMap


def test_true_is_a_wall():
    walls = np.array([[True, False], [True, False]]).T
    cells = GridMap(walls, 0.05).cells
    assert (cells.tolist(), cells.flags.c_contiguous) == ([[100, 100], [0, 0]], True)


@pytest.mark.parametrize("cells", [[[0, 1]], [[0.0, 1.0]], [[1, 1]], [[-1, 0, 1]]], ids=str)
def test_a_wall_of_1_is_refused_unless_it_is_a_percentage(cells):
    with pytest.raises(ValueError, match=r"cells == 1.*percent=True"):
        GridMap(cells, 0.05)
    assert GridMap(cells, 0.05, percent=True).cells.tolist() == cells


def test_a_1_among_higher_values_is_a_percentage():
    assert GridMap([[0, 1, 100]], np.float32(0.05), np.zeros(3)).cells.tolist() == [[0, 1, 100]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("0.05",), "resolution must be a positive number of metres, not '0.05'"),
        ((None,), "resolution"),
        ((True,), "resolution"),
        ((0.05, 0), "origin"),
        ((0.05, "abc"), "origin"),
        ((0.05, (0, 0, np.nan)), "origin"),
        ((0.05, (0, 0, 0), [[1]]), "shape"),
        ((0.05, (0, 0, 0), [[1, 0.5]]), "from 1"),
        ((0.05, (0, 0, 0), [[1, np.nan]]), "from 1"),
        ((0.05, (0, 0, 0), [["1", "2"]]), "from 1"),
    ],
    ids=str,
)
def test_a_mistake_is_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        GridMap([[0, 100]], *arguments)
