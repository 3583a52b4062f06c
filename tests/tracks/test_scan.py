import numpy as np
import pytest

from lockon.appearance.signature import signatures, stripe_colours
from lockon.box import Box, iou
from lockon.frame import Frame
from lockon.tracks.scan import scan

RED, BLUE = (200, 40, 40), (40, 60, 180)


def flags(*placed, ground=(120, 140, 110)):
    pixels = np.full((180, 240, 3), ground, np.uint8)
    for (x, y, w, h), top, bottom in placed:
        pixels[y : y + h // 2, x : x + w], pixels[y + h // 2 : y + h, x : x + w] = top, bottom
    return Frame(pixels)


def test_a_signature_follows_the_stripes_and_not_the_ground():
    box, loose = Box(100, 60, 16, 48), [Box(94, 60, 28, 48)]
    (own,) = signatures(flags((box, RED, BLUE)), loose)
    assert own @ own == pytest.approx(1, abs=1e-5)
    assert own @ signatures(flags((box, RED, BLUE), ground=(220, 220, 220)), loose)[0] > 0.9
    assert own @ signatures(flags((box, BLUE, RED)), loose)[0] < 0.3


def test_the_scan_finds_the_place_and_size_with_the_stripes_in_order():
    seen, wanted = Box(100, 60, 16, 48), Box(30, 90, 24, 72)
    colours = stripe_colours(signatures(flags((seen, RED, BLUE)), [seen]))
    frame = flags((wanted, RED, BLUE), (Box(150, 20, 16, 48), BLUE, RED))
    best, *_ = scan(frame, frame.bounds, colours, np.outer([0.7, 1, 1.5, 2.2], (16, 48)), 3)
    assert iou(best, wanted) > 0.7
