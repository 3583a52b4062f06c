import pickle

import av
import cv2
import numpy as np
import pytest

from lockon.box import Box
from lockon.frame import Frame
from lockon.media.orientation import Orientation
from lockon.media.planar_frame import PlanarFrame

BOXES = [Box(100.3, 51.7, 90, 70), Box(-40, -30, 300, 200), Box(1200, 700, 333, 555), Box(5000, 9, 40, 40)]


@pytest.mark.parametrize(("layout", "colorspace", "full"), [("yuv420p", 2, 0), ("yuv420p", 1, 1), ("yuvj420p", 5, 2)])
def test_parts_have_the_colours_of_the_whole(layout, colorspace, full):
    noise = np.random.default_rng(0).integers(0, 256, (1200, 1440), np.uint8)
    picture = av.VideoFrame.from_ndarray(noise, layout)
    picture.colorspace, picture.color_range = colorspace, full
    lazy, whole = PlanarFrame(picture, Orientation(), index=3, time=0.1), Frame(picture.to_ndarray(format="rgb24"))
    assert np.array_equal(lazy.overview, whole.overview)
    for box in BOXES:
        assert np.array_equal(lazy.patch(box, 48, 64), whole.patch(box, 48, 64))
    assert "rgb" not in vars(lazy)
    assert np.array_equal(pickle.loads(pickle.dumps(lazy)).rgb, whole.rgb)


@pytest.mark.parametrize("size", [(300, 200), (50, 40), (12, 10)])
@pytest.mark.parametrize("grey", [False, True])
def test_a_patch_of_a_large_picture_is_in_the_right_place(size, grey):
    y, x = np.mgrid[:900, :1400]
    waves = np.dstack([128 + 120 * np.sin(phase / 40) for phase in (x, y, x + y)]).astype(np.uint8)
    expected = cv2.resize(waves[301:501, 703:1003], size, interpolation=cv2.INTER_AREA).astype(int)
    found = Frame(waves[..., 0] if grey else waves).patch(Box(703, 301, 300, 200), *size)
    assert np.abs(found - (expected[..., :1] if grey else expected)).mean() < 1.5
