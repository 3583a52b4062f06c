import math

import cv2
import numpy as np
import pytest

import lockon
from lockon.box import iou
from lockon.frame import Frame
from lockon.media.scene import Scene, Walker
from lockon.trackers.active_basis import ActiveBasisSettings


def test_it_follows_a_walker_and_draws_them():
    shots = list(Scene(fps=10, duration=2, walkers=[Walker()]))
    results = list(lockon.track((shot.frame for shot in shots), box=shots[0].target, tracker="active-basis"))
    assert iou(results[19].box, shots[19].target) > 0.6
    x, y, w, h = shots[19].target.grown(1.5)
    across, down = results[19].sketch.strokes[:, :2].T
    assert np.mean((x < across) & (across < x + w) & (y < down) & (down < y + h)) > 0.9


def turning_sign(degrees):
    sign = np.full((160, 160), 90, np.uint8)
    for row in range(56, 108, 8):
        cv2.line(sign, (56, row), (104, row), 230, 2)
    return cv2.warpAffine(sign, cv2.getRotationMatrix2D((80, 80), degrees, 1), (160, 160), borderValue=90)


def state_after_sixty_degrees(settings):
    tracker = lockon.create_tracker("active-basis", fps=10, settings=settings)
    tracker.init(turning_sign(0), (54, 54, 52, 52))
    return [tracker.update(turning_sign(degrees), motion=np.eye(3)) for degrees in range(1, 61)][-1].state


def test_only_relearning_keeps_up_with_a_target_that_turns():
    assert state_after_sixty_degrees(ActiveBasisSettings()) == "tracking"
    assert state_after_sixty_degrees(ActiveBasisSettings(relearn_every=math.inf)) == "lost"


def test_it_follows_scale_on_frames_that_are_all_even():
    scene, tracker = Scene(size=(320, 180), walkers=[Walker()]), lockon.create_tracker("active-basis")
    views = [scene.view(0.0)._replace(span=span) for span in np.geomspace(8, 5.5, 30)]
    frames = [Frame(scene.world.render(0.0, view), index=2 * number) for number, view in enumerate(views)]
    tracker.init(frames[0], scene.world.boxes(0.0, views[0])[0])
    *_, last = (tracker.update(frame, motion=np.eye(3)) for frame in frames[1:])
    assert last.box.side == pytest.approx(scene.world.boxes(0.0, views[-1])[0].side, rel=0.15)
