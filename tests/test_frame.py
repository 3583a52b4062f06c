import numpy as np
import pytest

from lockon.box import Box
from lockon.errors import UsageError
from lockon.frame import Frame

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)


def test_a_patch_at_full_size_is_a_crop_with_replicated_borders():
    expected = np.pad(PIXELS, ((0, 0), (5, 0), (0, 0)), "edge")[10:30, :25]
    assert np.array_equal(Frame(PIXELS).patch(Box(-5, 10, 25, 20), 25, 20), expected)


def test_a_small_patch_averages_the_pixels_under_it():
    expected = PIXELS.reshape(20, 2, 30, 2, 3).mean(axis=(1, 3))
    assert np.abs(Frame(PIXELS).patch(Box(0, 0, 60, 40), 30, 20) - expected).max() <= 1


@pytest.mark.parametrize("wrong", [PIXELS.astype(float), PIXELS[..., :2], PIXELS[:0], None])
def test_anything_but_a_picture_is_refused(wrong):
    with pytest.raises(UsageError, match="a frame is a uint8 array"):
        Frame(wrong)
