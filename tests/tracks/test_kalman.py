import numpy as np
import pytest

from lockon.box import Box
from lockon.tracks import kalman
from lockon.tracks.kalman import Kalman


def test_it_matches_the_matrix_equations():
    random, noise, own = np.random.default_rng(0), 0.1, Kalman.first(Box.around(0, 0, 20, 20), 0.1)
    state, spread = np.zeros(2), np.diag([own.place_variance, own.speed_variance])
    for dt, seen in zip(random.uniform(0.1, 0.5, 9), random.normal(0, 9, 9), strict=True):
        step = np.array([[1, dt], [0, 1]])
        stir = (20 * kalman._ACCELERATION) ** 2 * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        state, spread = step @ state, step @ spread @ step.T + stir
        gain = spread[:, 0] / (spread[0, 0] + (20 * noise) ** 2)
        state, spread = state + gain * (seen - state[0]), spread - np.outer(gain, spread[0])
        own = own.predicted(np.eye(3), dt).corrected(Box.around(seen, 0, 20, 20), noise)
        assert (own.box.centre[0], own.velocity[0]) == pytest.approx(state)
        assert (own.place_variance, own.covariance, own.speed_variance) == pytest.approx(spread[np.triu_indices(2)])


def test_velocity_is_through_the_scene_and_not_the_picture():
    box, pan = Box(50, 50, 20, 40), np.array([[1, 0, -6], [0, 1, 0], [0, 0, 1.0]])
    own = Kalman.first(box, 0.1)
    for _ in range(15):
        own = own.predicted(pan, 0.2).corrected(box, 0.1)
    assert own.velocity == pytest.approx((30, 0), abs=0.1)
