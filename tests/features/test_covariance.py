import numpy as np
import pytest
from scipy.linalg import logm

import lockon
from lockon import threads
from lockon.errors import UsageError
from lockon.features.covariance import describe_patches, log_covariance
from lockon.media.scene import Scene

PICTURE = Scene(size=(240, 180)).shot(0).frame.rgb
PICTURES = {
    "colour": PICTURE,
    "grey": PICTURE[..., 1],
    "flat": np.full_like(PICTURE, 255),
    "black and white": np.uint8(255) * (PICTURE[..., 1] > np.median(PICTURE)),
    "noise": np.random.default_rng(0).integers(0, 256, PICTURE.shape, np.uint8),
}


def reference(picture, boxes, ridge=0.01):
    rgb = picture if picture.ndim == 3 else np.dstack([picture] * 3)
    luma = np.pad(rgb @ [0.299, 0.587, 0.114], 1, "edge")
    ys, xs = np.indices(rgb.shape[:2])
    features = np.dstack([xs, ys, rgb, np.gradient(luma, axis=1)[1:-1, 1:-1], np.gradient(luma, axis=0)[1:-1, 1:-1]])
    rows, columns = np.tril_indices(7)
    patches = (features[y : y + h, x : x + w].reshape(-1, 7) for x, y, w, h in boxes)
    logs = np.array([logm(np.cov(patch, rowvar=False, bias=True) + ridge * np.eye(7)) for patch in patches])
    return logs[:, rows, columns] * np.where(rows == columns, 1, np.sqrt(2))


def random_boxes(count):
    random = np.random.default_rng(1)
    sizes = random.integers(1, 60, (count, 2))
    return np.hstack([random.integers(0, np.array([240, 180]) - sizes + 1), sizes])


@pytest.mark.filterwarnings("ignore:logm result may be inaccurate")
@pytest.mark.parametrize("name", PICTURES)
def test_matches_the_definition(name):
    boxes = [*random_boxes(66), (0, 0, 240, 180), (0, 0, 1, 1), (238, 178, 2, 2), (0, 90, 240, 1)]
    np.testing.assert_allclose(
        lockon.log_covariance(PICTURES[name], boxes), reference(PICTURES[name], boxes), atol=2e-3
    )


def test_a_tiny_patch_far_into_a_4k_frame_keeps_its_accuracy():
    large = np.tile(PICTURE, (12, 16, 1))
    found = log_covariance(large, [(0, 0, 3840, 2160), (3830, 2150, 2, 2)])[1:]
    np.testing.assert_allclose(found, reference(PICTURE, [(230, 170, 2, 2)]), atol=2e-3)


def test_ridge_is_the_variance_of_a_flat_patch():
    assert log_covariance(PICTURES["flat"], [(3, 3, 9, 9)], ridge=2)[0, -1] == pytest.approx(np.log(2), abs=1e-5)


def test_patches_add_their_mean_colour():
    boxes = random_boxes(10)
    described = describe_patches(PICTURE, boxes)
    np.testing.assert_array_equal(described[:, :28], log_covariance(PICTURE, boxes))
    means = [PICTURE[y : y + h, x : x + w].mean(axis=(0, 1)) for x, y, w, h in boxes]
    np.testing.assert_allclose(described[:, 28:], means, atol=1e-3)


def test_a_row_depends_on_neither_threads_nor_the_other_boxes(monkeypatch):
    boxes = random_boxes(40_000)
    monkeypatch.setattr(threads, "_limit", 1)
    alone = describe_patches(PICTURE, boxes)
    monkeypatch.setattr(threads, "_limit", 3)
    np.testing.assert_array_equal(describe_patches(PICTURE, boxes), alone)
    np.testing.assert_array_equal(describe_patches(PICTURE, boxes[::401]), alone[::401])


def test_no_boxes_give_no_rows():
    assert log_covariance(PICTURE, []).shape == (0, 28)


def test_the_callers_frame_stays_writable():
    picture = PICTURE.copy()
    log_covariance(picture, [(0, 0, 5, 5)])
    assert picture.flags.writeable


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ([(-1, 0, 5, 5)], "outside the 240x180 frame"),
        ([(236, 0, 5, 5)], "outside"),
        ([(0, 176, 5, 5)], "outside"),
        ([(1e30, 0, 5, 5)], "outside"),
        ([(0, 0, 0, 5)], "no area"),
        ([(0.5, 0, 5, 5)], "whole numbers"),
        ([(np.nan, 0, 5, 5)], "whole numbers"),
        ([0, 0, 5, 5], r"\(n, 4\)"),
        ([(0, 0, 5, 5), (1, 2)], r"\(n, 4\)"),
    ],
)
def test_bad_boxes_are_named(boxes, cause):
    with pytest.raises(UsageError, match=cause):
        log_covariance(PICTURE, boxes)


def test_ridge_must_be_positive():
    with pytest.raises(UsageError, match="ridge"):
        log_covariance(PICTURE, [(0, 0, 5, 5)], ridge=0)
