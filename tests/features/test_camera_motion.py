import cv2
import numpy as np
import pytest

from lockon.features.camera_motion import CameraMotion
from lockon.frame import Frame
from lockon.media.scene import Scene


def motion_between(first, second):
    camera = CameraMotion()
    camera.update(Frame(first))
    return camera.update(Frame(second))


@pytest.mark.parametrize(("shift", "zoom", "roll"), [((14, -6), 1, 0), ((0, 0), 1.03, 0), ((-5, 3), 0.98, 1.5)])
def test_pan_zoom_and_roll_are_measured_to_a_pixel(shift, zoom, roll):
    picture = Scene().shot(0).frame.rgb
    true = cv2.getRotationMatrix2D((320, 180), roll, zoom) + np.column_stack([np.zeros((2, 2)), shift])
    moved = cv2.warpAffine(picture, true, (640, 360), borderMode=cv2.BORDER_REFLECT)
    corners = np.array([[50, 50, 1], [600, 50, 1], [320, 320, 1]]).T
    assert np.abs(motion_between(picture, moved)[:2] @ corners - true @ corners).max() < 1


@pytest.mark.parametrize("shapes", [((90, 160), (90, 160)), ((5, 5), (5, 5)), ((90, 160), (60, 60))])
def test_a_blank_wall_gives_no_motion(shapes):
    assert np.array_equal(motion_between(*(np.full(shape, 128, np.uint8) for shape in shapes)), np.eye(3))
