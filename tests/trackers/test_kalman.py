import numpy as np
import pytest

from lockon.box import Box
from lockon.trackers import kalman
from lockon.trackers.kalman import Kalman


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


def test_an_unseen_target_keeps_its_size_slows_down_and_is_sought_more_widely():
    own, zoom = Kalman.first(Box(-10, -10, 20, 20), 0.1)._replace(velocity=(50.0, 0.0)), np.diag([1.02, 1.02, 1])
    course = [own := own.ahead(zoom, 0.1, coasting=True) for _ in range(60)]
    assert own.box[2:] == (20, 20)
    assert 0 < own.velocity[0] < 2
    assert (np.diff([each.place_variance for each in course]) > 0).all()


def test_a_new_target_is_expected_to_keep_its_place_in_the_picture_until_it_is_seen_not_to():
    pan, own = np.array([[1, 0, -8], [0, 1, 0], [0, 0, 1]]), Kalman.first(Box(100, 0, 20, 20), 0.1)
    assert own.ahead(pan, 0.1, coasting=False).box.x == pytest.approx(100)
    for step in range(1, 6):
        own = own.ahead(pan, 0.1, coasting=False).placed(Box(100 - 8 * step, 0, 20, 20))
    assert own.ahead(pan, 0.1, coasting=False).box.x == pytest.approx(52, abs=1)


def test_a_placed_box_is_taken_as_it_is_and_teaches_the_velocity():
    own = Kalman.first(Box(0, 0, 20, 20), 0.1)
    for step in range(1, 12):
        own = own.ahead(np.eye(3), 0.1, coasting=False).placed(Box(3 * step, 0, 20, 20))
    assert own.box == (33, 0, 20, 20)
    assert own.velocity == pytest.approx((30, 0), abs=1)
