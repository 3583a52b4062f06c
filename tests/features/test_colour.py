import numpy as np
import pytest

from lockon.features import colour

WHOLE = np.s_[:, :]


@pytest.fixture
def picture():
    return np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)


def test_each_cue_keeps_to_its_own_bins(picture):
    bins = colour.pixel_bins(picture, WHOLE)
    for index, cue in enumerate((colour.BRIGHTNESS, colour.COLOUR, colour.EDGE)):
        assert (bins[..., index].min(), bins[..., index].max()) == (cue.start, cue.stop - 1)


def test_a_flat_grey_picture_has_no_colour_and_no_edges():
    bins = colour.pixel_bins(np.full((8, 8, 3), 90, np.uint8), WHOLE)
    assert (bins[..., 1:] == (colour.GREY_BIN, colour.FLAT_BIN)).all()


def test_brightness_bins_ignore_exposure(picture):
    dim = np.repeat(picture[..., :1] // 4, 3, axis=2)
    assert (colour.pixel_bins(dim, WHOLE)[..., 0] == colour.pixel_bins(2 * dim + 30, WHOLE)[..., 0]).all()


def test_eight_edge_directions_fall_in_eight_bins():
    y, x = np.mgrid[-1:2, -1:2]
    ramps = [128 + 30 * (x * np.cos(angle) + y * np.sin(angle)) for angle in np.arange(8) * np.pi / 4]
    assert len({colour.pixel_bins(np.dstack([ramp] * 3).astype(np.uint8), WHOLE)[1, 1, 2] for ramp in ramps}) == 8


@pytest.mark.parametrize("centre", [(20.3, 14.6), (3.2, 27.1)])
def test_part_histograms_match_numpy(picture, centre):
    bins = colour.pixel_bins(picture, WHOLE)
    parts = colour.part_histograms(bins, *centre, 20.0, 12.0, 2, 0.9)
    rows, columns = np.indices(bins.shape[:2]) + 0.5
    for part, (across, down) in zip(parts, [(-5, -3), (5, -3), (-5, 3), (5, 3)], strict=True):
        dx, dy = columns - centre[0] - across, rows - centre[1] - down
        weight = np.maximum(1 - (dx / 9) ** 2 - (dy / 5.4) ** 2, 0)
        inside = weight > 0
        for found, values in zip(part.T, (weight / weight.sum(), inside, dx * inside, dy * inside), strict=True):
            expected = np.bincount(bins.ravel(), np.repeat(values.ravel(), 3), colour.BIN_COUNT)
            np.testing.assert_allclose(found, expected, atol=1e-3)


def test_the_surround_leaves_the_box_out():
    picture = np.full((40, 40, 3), 100, np.uint8)
    picture[10:30, 14:26] = (255, 0, 0)
    bins = colour.pixel_bins(picture, WHOLE)
    assert colour.surround_histogram(bins, 20.0, 20.0, 12.0, 20.0)[colour.GREY_BIN] == pytest.approx(1)
    assert colour.surround_histogram(bins, 20.0, 20.0, 4.0, 4.0)[colour.GREY_BIN] < 0.9
