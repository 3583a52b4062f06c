import numpy as np
import pytest
from pyriemann.geometry.distance import distance_riemann
from pyriemann.geometry.mean import mean_riemann
from scipy.linalg import logm, sqrtm

from lockon.features import spd


def random_matrices(*shape, seed=0):
    factors = np.random.default_rng(seed).normal(size=(*shape, 7, 10)) * np.geomspace(1, 50, 7)[:, None]
    return factors @ factors.mT


A, B = random_matrices(2, 70)


def distance(first, second):
    references, others = np.broadcast_arrays(spd.whiteners(first), spd.pack(second))
    rows = np.arange(others[..., 0].size).reshape(others.shape[:-1])
    return spd.distances_from(*(each.reshape(rows.size, -1).copy() for each in (references, others)), rows)


def test_distance_agrees_with_pyriemann_and_logm():
    np.testing.assert_allclose(distance(A, B), distance_riemann(A, B), atol=1e-4)
    whiten = np.linalg.inv(sqrtm(A[0]))
    assert distance(A[0], B[0]) == pytest.approx(np.linalg.norm(logm(whiten @ B[0] @ whiten)), abs=1e-4)


def test_distance_is_symmetric_and_invariant():
    mix = np.random.default_rng(1).normal(size=(7, 7))
    for pair in (B, A), (mix @ A @ mix.T, mix @ B @ mix.T), (np.linalg.inv(A), np.linalg.inv(B)):
        np.testing.assert_allclose(distance(*pair), distance(A, B), atol=2e-3)


def test_distance_to_a_multiple():
    np.testing.assert_allclose(distance(A[0], np.array([A[0], 3 * A[0]])), [0, 7**0.5 * np.log(3)], atol=1e-4)


def test_each_column_of_rows_is_measured_from_its_own_reference():
    chosen = np.random.default_rng(2).integers(0, len(B), (30, 5))
    found = spd.distances_from(spd.whiteners(A[:5]), spd.pack(B), chosen)
    np.testing.assert_allclose(found, distance(A[:5], B[chosen]), atol=1e-5)


def test_weighted_mean_agrees_with_pyriemann():
    weights = np.arange(1.0, 13)
    assert distance_riemann(spd.intrinsic_mean(A[:12], weights), mean_riemann(A[:12], sample_weight=weights)) < 1e-3


def test_mean_of_two_is_the_middle_of_their_geodesic():
    root = sqrtm(A[0])
    middle = root @ sqrtm(np.linalg.inv(root) @ B[0] @ np.linalg.inv(root)) @ root
    assert distance_riemann(spd.intrinsic_mean(np.array([A[0], B[0]])), middle) < 1e-3


def test_means_of_a_stack_have_their_own_weights():
    means = spd.intrinsic_mean(np.array([A[:2], B[:2]]), [[1, 0], [0, 5]])
    assert distance_riemann(means, np.array([A[0], B[1]])).max() < 1e-3
