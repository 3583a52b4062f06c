from types import SimpleNamespace

import numpy as np
import pytest
from got10k.experiments import ExperimentOTB
from got10k.utils.metrics import center_error, rect_iou

from lockon.evaluation.metrics import mean_scores, score


def steady(frames):
    return np.tile([10.0, 10, 20, 20], (frames, 1))


@pytest.mark.parametrize("whole_pixels", [False, True])  # whole pixels land exactly on thresholds
def test_curves_agree_with_got10k(whole_pixels):
    random = np.random.default_rng(0)
    truth = random.uniform(30, 90, (2000, 4))
    boxes = truth + random.uniform(-25, 25, truth.shape) * random.random((2000, 1))
    if whole_pixels:
        truth, boxes = truth.round(), boxes.round()
    bins = SimpleNamespace(nbins_iou=21, nbins_ce=51)  # the experiment's constructor would download OTB
    success, precision = ExperimentOTB._calc_curves(bins, rect_iou(boxes, truth), center_error(boxes, truth))
    scores = score(boxes, truth)
    assert scores.success_curve == pytest.approx(success)
    assert scores.precision_curve == pytest.approx(precision)
    assert (scores.auc, scores.precision) == pytest.approx((success.mean(), precision[20]))


def test_a_perfect_run_shorter_than_the_grace():
    scores = score(steady(2), steady(2))
    assert (scores.auc, scores.precision, scores.f, scores.on_target_at_end) == pytest.approx((20 / 21, 1, 1, 1))


def test_a_loss_repeats_the_last_box_for_the_curves_but_costs_recall():
    boxes = steady(20)
    boxes[10:] = np.nan
    scores = score(boxes, steady(20))
    assert (scores.auc, scores.f, scores.on_target_at_end) == pytest.approx((20 / 21, 2 / 3, 0))


def test_claims_in_an_absence_cost_precision_and_are_counted_after_a_grace():
    boxes, truth = steady(23), steady(23)
    truth[10:] = boxes[15:] = np.nan
    scores = score(boxes, truth)
    assert (scores.f, scores.claimed_while_absent) == pytest.approx((0.8, 0.2))
    mean = mean_scores([scores, score(steady(500), steady(500))])
    assert (mean.f, mean.claimed_while_absent) == pytest.approx((0.9, 0.2))


def test_unlabelled_frames_are_not_scored():
    labelled = np.arange(41) % 10 == 0
    boxes, truth = steady(41), np.where(labelled[:, None], steady(41), np.nan)
    scores = score(boxes, truth, labelled)
    assert (scores.f, scores.on_target_at_end, np.isnan(scores.claimed_while_absent)) == (1, 1, True)
    boxes[25:] = np.nan
    assert score(boxes, truth, labelled).on_target_at_end == 0
