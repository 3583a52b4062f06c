import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, softmax

from lockon.errors import UsageError
from lockon.models import mil
from lockon.models.mil import MILModel, MILSettings, fit_mil

LABELS = np.array([1, 0] * 8)


def make_bags(seed=0, feature=0):
    """The first three instances of each positive bag stand out in one feature."""
    rng = np.random.default_rng(seed)
    bags = [rng.normal(size=(rng.integers(8, 15), 5)) for _ in LABELS]
    for bag in bags[::2]:
        bag[:3, feature] += 7
    return bags


def reference_loss(point, bags, alpha, regularisation, inertia=0.0, origin=0.0):
    instances = [expit(bag @ point[:-1] + point[-1]) for bag in bags]
    p = np.array([t @ softmax(alpha * t) for t in instances])
    penalty = regularisation * (point[:-1] ** 2).sum() + inertia * ((point - origin) ** 2).sum()
    return penalty / 2 - np.log(np.where(LABELS, p, 1 - p)).sum()


@pytest.mark.parametrize("terms", [(3.0, 0.01, 0.0), (0.0, 1.0, 0.0), (20.0, 0.5, 2.0)])
def test_objective_and_gradient_match_the_formula(terms):
    bags = make_bags()
    point, origin = np.random.default_rng(1).normal(0, 0.5, (2, 6))
    instances, edges = mil._stacked(bags)
    design = mil._design_matrix(instances, np.zeros(5), np.ones(5))
    gradient, scratch = np.empty(6), np.empty((2, len(instances)))
    loss = mil._objective(point, gradient, origin, design, edges, LABELS == 1, terms, *scratch)
    assert loss == pytest.approx(reference_loss(point, bags, *terms, origin))
    np.testing.assert_allclose(gradient, approx_fprime(point, reference_loss, 1e-7, bags, *terms, origin), atol=1e-4)


@pytest.mark.parametrize("regularisation", [0.01, 1.0])
def test_finds_the_same_optimum_as_scipy(regularisation):
    bags = make_bags()
    model = fit_mil(bags, LABELS, MILSettings(regularisation=regularisation, restarts=0))
    standard = [(bag - model.mean) / model.scale for bag in bags]
    best = minimize(reference_loss, np.zeros(6), (standard, 3.0, regularisation), method="BFGS")
    np.testing.assert_allclose([*model.weights, model.bias], best.x, atol=2e-3)
    assert -model.log_likelihood(bags, LABELS).sum() == pytest.approx(reference_loss(best.x, standard, 3, 0), abs=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_picks_out_the_instances_in_new_bags_whatever_the_units(dtype):
    def in_units(bags):
        return [np.column_stack([bag * 1e3 + 5e4, np.full(len(bag), 0.1)]).astype(dtype) for bag in bags]

    model, unseen = fit_mil(in_units(make_bags()), LABELS), in_units(make_bags(1))
    assert ((model.bag_probabilities(unseen) > 0.5) == LABELS).all()
    assert np.flatnonzero(model.instance_probabilities(unseen[0]) > 0.5).tolist() == [0, 1, 2]


def test_restarts_escape_a_dead_start_and_follow_their_seed():
    # Mirror-image instances cancel, so the gradient of the weights is exactly 0 at the first start.
    bags, labels = [np.array([[-1.0], [1.0]]), np.zeros((2, 1))], [1, 0]
    stuck, freed, again = (fit_mil(bags, labels, MILSettings(restarts=count)) for count in (0, 3, 3))
    assert freed.log_likelihood(bags, labels).sum() > stuck.log_likelihood(bags, labels).sum() + 0.5
    assert (freed.weights == again.weights).all()


def test_a_warm_start_keeps_its_scaler_and_inertia_holds_it_back():
    start, changed = fit_mil(make_bags(), LABELS), make_bags(1, feature=1)
    free, held = (fit_mil(changed, LABELS, MILSettings(inertia=inertia), start=start) for inertia in (0, 100))
    assert (free.mean == start.mean).all()
    assert (free.scale == start.scale).all()
    assert (start.weights.argmax(), free.weights.argmax(), held.weights.argmax()) == (0, 1, 0)


def test_saturated_models_stay_finite():
    model = MILModel(np.full(5, -1e4), 0.0, np.zeros(5), np.ones(5), alpha=1e4)
    assert np.isfinite(model.log_likelihood(make_bags(), LABELS)).all()
    assert np.isfinite(fit_mil(make_bags(), LABELS, start=model).weights).all()


@pytest.mark.parametrize(
    ("bags", "labels", "message"),
    [
        ([], [], "no bags"),
        ([np.ones((2, 3)), np.ones((0, 3))], [1, 0], "bag 1 must be a non-empty"),
        ([np.ones((2, 3)), np.ones((2, 4))], [1, 0], "bag 1 has 4 features"),
        ([np.ones((2, 3)), np.full((2, 3), np.nan)], [1, 0], "bag 1 holds NaN"),
        ([np.ones((2, 3))] * 2, [1], "each of the 2 bags"),
        ([np.ones((2, 3))] * 2, [1, -1], "a 0 or a 1"),
    ],
)
def test_bad_input_is_named(bags, labels, message):
    with pytest.raises(UsageError, match=message):
        fit_mil(bags, labels)


def test_loads_neither_scikit_learn_nor_scipy_optimize():
    check = "import sys, lockon.models.mil; assert not {'sklearn', 'scipy.optimize'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
