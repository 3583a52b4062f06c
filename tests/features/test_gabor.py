import numpy as np
import pytest
from scipy import ndimage

from lockon.features.gabor import Dictionary

NOISE = np.random.default_rng(0).integers(0, 256, (45, 61), np.uint8)


def test_kernels_match_the_reference_values():
    kernel = Dictionary().kernels[0]
    found = kernel[8, 8].real, kernel[9, 8].real, kernel[9, 8].imag, kernel[8, 11].real
    assert found == pytest.approx((0.22972, 0.02893, 0.21145, 0.19117), abs=1e-5)


def test_correlations_match_the_reference_values():
    table = Dictionary().correlations[0]
    assert table.max(axis=(1, 2))[:4] == pytest.approx((2, 0.869, 0.085, 0.013), abs=1e-3)
    assert (table >= 0.1).sum(axis=(1, 2))[:3].tolist() == [181, 163, 0]
    assert (table >= 0.001).sum(axis=(1, 2))[:7].tolist() == [423, 411, 375, 237, 94, 12, 0]


@pytest.mark.parametrize("dictionary", [Dictionary(), Dictionary(scale=1.0, orientations=6, saturation=4)])
def test_responses_equal_plain_filtering(dictionary):
    grey = NOISE.astype(float)
    energies = np.abs([ndimage.correlate(grey, kernel, mode="nearest") for kernel in dictionary.kernels]) ** 2
    local = ndimage.uniform_filter(energies.mean(axis=0), 31, mode="mirror")
    expected = dictionary.saturation * np.tanh(energies / local / dictionary.saturation)
    assert np.abs(dictionary.responses(NOISE) - expected).max() < 2e-3


def test_a_flat_picture_has_no_response():
    assert Dictionary().responses(np.full((20, 9), 200, np.uint8)).max() < 1e-4
