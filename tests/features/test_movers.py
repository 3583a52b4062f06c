from lockon.box import iou
from lockon.features.camera_motion import CameraMotion
from lockon.features.movers import Movers
from lockon.frame import Frame
from lockon.media.scene import Scene, Walker


def last_movement(frames, movers=None):
    camera, movers = CameraMotion(), movers or Movers()
    return [movers.update(frame, camera.update(frame), 0.1) for frame in frames][-1]


def overlap_of_largest(movement, box):
    return iou(movement.outline(int(movement.blobs[2].argmax())).scaled(1 / movement.scale), box)


def test_a_walker_is_outlined_under_a_pan():
    shots = list(Scene(fps=10, duration=2, walkers=[Walker()]))
    assert overlap_of_largest(last_movement(shot.frame for shot in shots), shots[-1].target) > 0.5


def test_neither_a_pan_nor_exposure_drift_is_movement():
    frames = Scene(fps=10, duration=2, walkers=[]).frames()
    dimming = (Frame((frame.rgb * (1 - 0.02 * frame.index)).astype("uint8")) for frame in frames)
    assert last_movement(dimming).mask.mean() < 0.001


def test_a_background_picture_reveals_somebody_who_stands_still():
    empty = Scene(still=True, walkers=[]).shot(0).frame
    shot = Scene(still=True, walkers=[Walker(speed=0)]).shot(0)
    assert not last_movement([shot.frame] * 3).mask.any()
    assert overlap_of_largest(last_movement([shot.frame] * 3, Movers(background=empty)), shot.target) > 0.3
