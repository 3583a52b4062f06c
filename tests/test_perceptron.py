import pytest

from lockon.perceptron import Perceptron

# 1 + 2 * max(near - rival, 0) - max(rival - 0.5, 0)
ODDS = Perceptron({"rival": (0, 2), "near": (0, 1)}, {"near": (1, 0), "rival": (-1, 1)}, (0, -0.5), (2, -1), 1.0).odds


def test_what_a_cue_is_worth_depends_on_the_others():
    assert ODDS({"near": 1, "rival": 0.25}) == pytest.approx(2.5)
    assert ODDS({"near": 1, "rival": 1}) == ODDS({"near": 0, "rival": 1}) == pytest.approx(0.5)


def test_a_missing_cue_is_zero_and_an_unknown_one_is_ignored():
    assert ODDS({"near": 0.5, "unknown": 9}) == pytest.approx(2)


def test_a_cue_counts_only_as_far_as_it_was_fitted():
    assert ODDS({"near": 50, "rival": -50}) == ODDS({"near": 1, "rival": 0})
