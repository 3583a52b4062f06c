import numpy as np

from lockon.features.gabor import Dictionary
from lockon.models.active_basis.matching import Perturbation, features_at, moves, pool, score_map, trace
from lockon.models.active_basis.shared_sketch import SketchSettings, shared_sketch

DICTIONARY, FREE = Dictionary(), Perturbation()
RESPONSES = np.random.default_rng(0).uniform(0, 6, (3, 16, 20, 23)).astype(np.float32)


def plain_pool(responses):
    padded = np.pad(responses, ((0, 0), (2, 2), (2, 2)))
    shifted = [[np.roll(padded[k], (-r, -c), (0, 1)) for k, r, c in options] for options in moves(FREE, 16)]
    return np.max(shifted, axis=1)[:, 2:-2, 2:-2]


def line_at(row):
    responses = np.zeros((16, 40, 40), np.float32)
    responses[0, row, 8:32] = 5
    return responses


def test_pooling_is_the_maximum_over_all_moves():
    assert np.array_equal(pool(RESPONSES[0], FREE), plain_pool(RESPONSES[0]))


def test_scores_features_and_the_trace_agree():
    elements, weights = np.array([[0, 1, 2], [5, 7, 0], [15, 9, 9]]), np.array([1, -2, 0.5])
    pooled = pool(RESPONSES[0], FREE)
    _, traced = trace(RESPONSES[0], elements, (3, 0), FREE)
    assert np.array_equal(features_at(pooled, elements, [(3, 0)])[0], traced)
    assert np.isclose(score_map(pooled, elements, weights, (10, 10))[3, 0], traced @ weights)


def test_each_element_is_the_best_that_inhibition_has_left():
    basis = shared_sketch(RESPONSES, DICTIONARY, SketchSettings(elements=12))
    left = np.pad(RESPONSES, ((0, 0), (0, 0), (16, 16), (16, 16)))
    for step, element in enumerate(basis.elements):
        means = np.mean([plain_pool(picture[:, 16:-16, 16:-16]) for picture in left], axis=0)
        assert np.allclose([means[tuple(element)], basis.means[step]], means.max(), rtol=2e-4)
        for picture, (k, row, column) in zip(left, basis.deformed[:, step], strict=True):
            picture[:, row : row + 33, column : column + 33][DICTIONARY.correlations[k] >= 0.1] = 0


def test_one_element_serves_an_edge_that_moves_only_if_it_may_deform():
    pictures = np.array([line_at(18), line_at(22)])
    free = shared_sketch(pictures, DICTIONARY, SketchSettings(elements=1))
    rigid = shared_sketch(pictures, DICTIONARY, SketchSettings(elements=1, perturbation=Perturbation(0, 0)))
    assert free.deformed[:, 0, 1].tolist() == [18, 22]
    assert (free.means[0], rigid.means[0]) == (5, 2.5)


def test_a_blank_picture_gives_no_elements():
    assert len(shared_sketch(np.zeros((1, 16, 9, 9), np.float32), DICTIONARY, SketchSettings()).elements) == 0
