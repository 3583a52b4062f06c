import pickle

import cv2
import numpy as np
import pytest

from lockon.box import Box, iou
from lockon.errors import UsageError
from lockon.media.scene import Scene, Walker
from lockon.trackers.base import HOLD, TRUST
from lockon.trackers.covariance import CovarianceTracker

SHOTS = list(Scene(size=(480, 270), duration=2.0, walkers=[Walker()]))


def started(shots=SHOTS):
    tracker = CovarianceTracker()
    tracker.init(shots[0].frame, shots[0].target)
    return tracker


def overlap(result, truth):
    return 0.0 if result.box is None else float(iou(result.box, truth))


def test_follows_a_walker():
    tracker = started()
    assert min(overlap(tracker.update(shot.frame), shot.target) for shot in SHOTS[1:]) > 0.5


@pytest.mark.parametrize("seed", range(4))
def test_a_removed_target_is_lost_and_stays_lost(seed):
    scene = Scene(size=(480, 270), duration=2.5, walkers=[Walker()], seed=seed)
    empty = Scene(size=(480, 270), walkers=[], seed=seed).world
    tracker = started([scene.shot(0)])
    assert all(tracker.update(scene.shot(index).frame).state == "tracking" for index in range(1, 20))
    states = [tracker.update(empty.render(index / 30, scene.view(index / 30))).state for index in range(20, 75)]
    assert set(states[9:]) == {"lost"}


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_frame_gives_low_confidence(level):
    assert 0 <= started().update(np.full((270, 480, 3), level, np.uint8)).confidence < HOLD


def test_a_start_on_a_flat_frame_claims_nothing():
    flat, tracker = np.zeros((90, 120), np.uint8), CovarianceTracker()
    tracker.init(flat, (30, 30, 20, 20))
    assert 0 <= tracker.update(flat).confidence < HOLD


def test_colour_may_go_and_come_back():
    tracker = started()
    for index, shot in enumerate(SHOTS[1:]):
        pixels = cv2.cvtColor(shot.frame.rgb, cv2.COLOR_RGB2GRAY) if 15 <= index < 40 else shot.frame.rgb
        result = tracker.update(pixels)
        assert overlap(result, shot.target) > 0.5
        assert result.confidence > HOLD


@pytest.mark.parametrize(("first", "last"), [(1, 3), (3, 1)])
def test_follows_a_threefold_change_of_size(first, last):
    thing = np.random.default_rng(0).integers(0, 256, (6, 6, 3), np.uint8)
    backdrop = Scene(size=(480, 270), walkers=[]).shot(0).frame.rgb
    tracker = CovarianceTracker()
    for index, side in enumerate(np.geomspace(40 * first, 40 * last, 60).round().astype(int)):
        x, y, pixels = 240 - side // 2, 135 - side // 2, backdrop.copy()
        pixels[y : y + side, x : x + side] = cv2.resize(thing, (side, side), interpolation=cv2.INTER_CUBIC)
        result = tracker.update(pixels) if index else tracker.init(pixels, (x, y, side, side))
    assert overlap(result, (x, y, side, side)) > 0.75


@pytest.mark.parametrize("box", [Box(60, 200, 500, 10), Box(300, 20, 10, 300), Box(0, 0, 640, 360)])
def test_extreme_boxes_are_held(box):
    pixels, tracker = Scene().shot(0).frame.rgb, CovarianceTracker()
    tracker.init(pixels, box)
    assert min(overlap(tracker.update(pixels), box) for _ in range(15)) > 0.8


def test_a_pickled_tracker_carries_on_alike():
    tracker = started()
    for shot in SHOTS[1:10]:
        tracker.update(shot.frame)
    copy = pickle.loads(pickle.dumps(tracker))
    assert all(copy.update(shot.frame).box == tracker.update(shot.frame).box for shot in SHOTS[10:20])


def test_every_starting_view_is_in_the_model():
    first, last = SHOTS[0], SHOTS[0]._replace(frame=SHOTS[0].frame.rgb[..., ::-1] // 2)
    single, several = started([last]), CovarianceTracker()
    several.init_from_views([(shot.frame, shot.target) for shot in (first, first, first, last)])
    without, within = (tracker.score(first.frame, [first.target])[0].confidence for tracker in (single, several))
    assert within > max(without, TRUST)


def test_a_start_needs_a_view():
    with pytest.raises(UsageError, match="at least one view"):
        CovarianceTracker().init_from_views([])
