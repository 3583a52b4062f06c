import numpy as np
import pytest

from lockon.models.active_basis.svm import fit_kernel, fit_linear


def test_probabilities_match_the_true_posterior_at_even_odds():
    labels = np.arange(3000) < 600
    features = np.random.default_rng(0).normal(3, 1, (3000, 2)) + np.outer(labels, (2, 0))
    svm = fit_linear(features, labels, cost=1, folds=3)
    found = svm.probability(svm.margins(np.array([[3, 3], [4, 3], [5, 3]])))
    assert found == pytest.approx([0.119, 0.5, 0.881], abs=0.04)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial"])
def test_kernels_separate_a_disc_from_its_surround(kernel):
    features = np.random.default_rng(0).normal(3, 1, (400, 2))
    labels = np.hypot(*(features - 3).T) < 1
    assert ((fit_kernel(features, labels, kernel=kernel, cost=10).margins(features) > 0) == labels).mean() > 0.93
