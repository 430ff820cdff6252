"""The filter's algebra, against the textbook's gain form."""

import numpy as np
import pytest

from bugbot_astar.localization import kalman_kernel

UNKNOWNS = np.array((0, 1, 2, 7, 5), np.intc)


def random_covariance(rng, size):
    roots = rng.normal(size=(size, size)) * 10 ** rng.uniform(-2, 0, size)
    return roots @ roots.T


@pytest.mark.parametrize("seed", range(5))
def test_a_motion_and_a_measurement_give_what_the_textbook_does(seed):
    rng = np.random.default_rng(seed)
    mean, covariance, motion = np.zeros(8), random_covariance(rng, 8), np.eye(8)
    motion[:3, :6], noise = rng.normal(size=(3, 6)), rng.uniform(size=6)
    moved = motion @ covariance @ motion.T + np.diag([*noise, 0, 0])
    kalman_kernel.propagate(covariance, motion[:3, :6].copy(), noise)
    assert covariance == pytest.approx(moved)

    picks, reading, error = np.eye(8)[UNKNOWNS], rng.normal(size=5), random_covariance(rng, 5)
    weights, information = np.linalg.inv(picks @ moved @ picks.T + error), np.linalg.inv(error)
    measurement = UNKNOWNS, information, information @ reading
    surprise = kalman_kernel.mahalanobis_squared(covariance, *measurement)
    assert surprise == pytest.approx(reading @ weights @ reading, rel=1e-3)
    kalman_kernel.update(mean, covariance, *measurement, 1.0)
    gain = moved @ picks.T @ weights
    assert mean == pytest.approx(gain @ reading, abs=1e-6)
    assert covariance == pytest.approx(moved - gain @ picks @ moved, abs=1e-6)
