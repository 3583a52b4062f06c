import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

from lockon import SoftmaxMIL
from lockon.errors import UsageError

LABELS = np.array([1, 0] * 15)


@pytest.fixture
def bags():
    rng = np.random.default_rng(0)
    bags = [rng.normal(size=(rng.integers(4, 9), 4)) for _ in LABELS]
    for bag in bags[::2]:
        bag[:2, 0] += 7
    return bags


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_cross_validates(bags, scoring):
    assert cross_val_score(SoftmaxMIL(), bags, LABELS, cv=3, scoring=scoring).mean() > 0.9


def test_grid_search_rejects_a_crushing_penalty(bags):
    search = GridSearchCV(SoftmaxMIL(), {"regularisation": [1e6, 0.1]}, cv=3, scoring="neg_log_loss")
    assert search.fit(bags, LABELS).best_params_ == {"regularisation": 0.1}


@pytest.mark.parametrize("names", [(-1, 1), (False, True), ("absent", "present")])
def test_takes_any_two_labels_and_plain_lists(bags, names):
    labels, lists = [names[label] for label in LABELS], [bag.tolist() for bag in bags]
    assert SoftmaxMIL().fit(lists, labels).predict(lists).tolist() == labels


def test_gives_bag_and_instance_probabilities(bags):
    estimator = SoftmaxMIL(alpha=0).fit(bags, LABELS)
    means = np.array([bag.mean() for bag in estimator.predict_instance_proba(bags)])
    np.testing.assert_allclose(estimator.predict_proba(bags), np.column_stack([1 - means, means]), atol=1e-12)


def test_pickles_and_clones(bags):
    estimator = SoftmaxMIL(seed=4, alpha=5).fit(bags, LABELS)
    for copy in (pickle.loads(pickle.dumps(estimator)), clone(estimator).fit(bags, LABELS)):
        assert (copy.predict_proba(bags) == estimator.predict_proba(bags)).all()


def test_a_warm_start_carries_on_even_with_one_label(bags):
    estimator = SoftmaxMIL(max_iterations=1, warm_start=True)
    first, second = (estimator.fit(bags, LABELS).model_.log_likelihood(bags, LABELS).sum() for _ in range(2))
    assert second > first
    assert estimator.fit(bags[:1], [1]).classes_.tolist() == [0, 1]


def test_misuse_is_named(bags):
    with pytest.raises(NotFittedError):
        SoftmaxMIL().predict(bags)
    for labels in (np.ones(30), np.arange(30) % 3, np.where(LABELS, 1, np.nan)):
        with pytest.raises(UsageError, match="exactly two values"):
            SoftmaxMIL().fit(bags, labels)
    with pytest.raises(UsageError, match="30 bags"):
        SoftmaxMIL().fit(bags, LABELS[:5])
    with pytest.raises(UsageError, match="arrays of numbers"):
        SoftmaxMIL().fit([[["a"]], [["b"]]], [0, 1])
    with pytest.raises(UsageError, match="alpha must be"):
        SoftmaxMIL(alpha=-1).fit(bags, LABELS)
    with pytest.raises(UsageError, match="has 4 features"):
        SoftmaxMIL().fit(bags, LABELS).predict([np.ones((2, 3))])
