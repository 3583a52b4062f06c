from itertools import islice

import cv2
import numpy as np
import pytest

from lockon.errors import SourceError, UsageError
from lockon.features.camera_motion import CameraMotion
from lockon.ptz.calibration import view_travel
from lockon.ptz.camera import STILL, Velocity
from lockon.ptz.mount import Mechanics, Pose
from lockon.ptz.virtual import VirtualCamera, _walkers_near

SIZE = 320, 180


def rates(command, count=12, **mechanics):
    """The view's speed on each axis in each frame, as measured from the pictures."""
    camera, motion = VirtualCamera.over_scene(Mechanics(**mechanics), size=SIZE, fps=10), CameraMotion()
    camera.move(command)
    return np.array([view_travel(motion.update(frame), SIZE) * 10 for frame in islice(camera.frames(), count)])


@pytest.fixture
def folder(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (60, 80), np.uint8)
    for index in range(90):
        cv2.imwrite(str(tmp_path / f"{index}.png"), pixels)
    return tmp_path


@pytest.mark.parametrize("axis", Velocity._fields)
def test_each_axis_moves_the_picture_its_own_way_unless_mirrored(axis):
    command = Velocity(**{axis: 0.2})
    plain, mirrored = rates(command)[-1], rates(command, mirrored=(axis,))[-1]
    assert np.sign(plain.round(1)).tolist() == np.sign(command).tolist()
    assert mirrored @ command < 0


def test_the_picture_answers_late_and_gradually():
    pan = rates(Velocity(0.2), 20, delay=0.5, inertia=0.2)[:, 0]
    assert np.abs(pan[:6]).max() < 0.01
    assert 0.02 < pan[6] < pan[-1] / 2


def test_a_stuck_camera_takes_commands_and_stays():
    assert np.abs(rates(Velocity(1, 1, 1), stuck=True)).max() < 0.02


def test_the_view_stays_in_the_video_and_zooms_to_ten_times(folder):
    camera = VirtualCamera.over_video(folder, Mechanics(turn_speed=3))
    camera.move(Velocity(1, 1, 1))
    assert [frame.index for frame in camera.frames()] == list(range(90))
    assert camera.mount.pose == pytest.approx((76, 3, 6))


def test_the_view_shows_its_part_of_the_video(folder):
    camera = VirtualCamera.over_video(folder, size=(40, 30), view=Pose(30, 20, 30), start=5)
    frame = next(camera.frames())
    assert frame.index == 5
    assert np.array_equal(frame.rgb, cv2.imread(str(folder / "5.png"))[5:35, 10:50])


def test_closing_stops_the_camera_and_ends_its_frames():
    camera = VirtualCamera.over_scene(size=SIZE)
    camera.move(Velocity(1))
    next(camera.frames())
    camera.close()
    assert camera.velocity == STILL
    assert next(camera.frames(), None) is None


def test_walkers_keep_coming_wherever_the_camera_points():
    for x, time in ((0, 3600), (-900, 50), (5000, 86400)):
        assert min(abs(walker.position(time) - x) for walker in _walkers_near(x, time)) < 11


def test_bad_input_is_named(tmp_path):
    with pytest.raises(UsageError, match="not roll"):
        Mechanics(mirrored=("roll",))
    with pytest.raises(SourceError, match="absent"):
        VirtualCamera.over_video(tmp_path / "absent.mp4")
