import pickle

import cv2
import numpy as np
import pytest

from lockon.box import Box, iou
from lockon.errors import UsageError
from lockon.media.scene import Scene, Walker
from lockon.trackers.base import HOLD, TRUST
from lockon.trackers.meanshift import MeanShiftSettings, MeanShiftTracker


@pytest.fixture(scope="module")
def shots():
    return list(Scene(duration=2.0, walkers=[Walker()]))


def follow(frames, box):
    first, *rest = frames
    tracker = MeanShiftTracker()
    return [tracker.init(first, box), *map(tracker.update, rest)]


def overlaps(results, boxes):
    return [float(iou(result.box, box)) if result.box else 0.0 for result, box in zip(results, boxes, strict=True)]


def grey(frame):
    return cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)


@pytest.mark.parametrize("is_grey", [False, True])
def test_follows_a_walker_past_others(is_grey):
    clip = list(Scene(duration=3.0, grey=is_grey))
    results = follow([shot.frame for shot in clip], clip[0].target)
    assert min(overlaps(results, [shot.target for shot in clip])) > 0.5


@pytest.mark.parametrize("grey_frames", [range(20, 60), range(20)])
def test_keeps_the_target_when_colour_goes_or_comes(shots, grey_frames):
    frames = [grey(shot.frame) if index in grey_frames else shot.frame.rgb for index, shot in enumerate(shots)]
    results = follow(frames, shots[0].target)
    assert min(overlaps(results, [shot.target for shot in shots])) > 0.5
    assert min(result.confidence for result in results) >= TRUST


def test_keeps_the_target_when_exposure_halves(shots):
    frames = [shot.frame.rgb // (1 if index < 20 else 2) for index, shot in enumerate(shots)]
    assert min(overlaps(follow(frames, shots[0].target), [shot.target for shot in shots])) > 0.5


@pytest.mark.parametrize("is_grey", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_removed_target_is_lost_and_stays_lost(seed, is_grey):
    scene = Scene(duration=3.0, seed=seed, grey=is_grey, walkers=[Walker(present=(0.0, 1.0))])
    states = [result.state for result in follow(scene.frames(), scene.shot(0).target)]
    assert set(states[:30]) == {"tracking"}
    assert set(states[40:]) == {"lost"}


@pytest.mark.parametrize("level", [0, 128, 255])
def test_flat_frames_give_low_confidence(shots, level):
    flat = np.full_like(shots[0].frame.rgb, level)
    for first in (shots[0].frame, flat):
        results = follow([first] + [flat] * 10, shots[0].target)
        assert all(0 <= result.confidence < HOLD for result in results[1:])
        assert results[-1].state == "lost"


@pytest.mark.parametrize("spans", [(9.0, 3.0), (3.0, 9.0)])
def test_follows_a_threefold_change_of_size(spans):
    scene = Scene(walkers=[Walker()])
    times = np.arange(90) / 30
    views = [scene.view(time)._replace(span=span) for time, span in zip(times, np.geomspace(*spans, 90), strict=True)]
    tracker = MeanShiftTracker()
    tracker.init(scene.world.render(0.0, views[0]), scene.world.boxes(0.0, views[0])[0])
    for time, view in zip(times[1:], views[1:], strict=True):
        result = tracker.update(scene.world.render(time, view), motion=np.eye(3))  # the zoom is not given away
    truth = scene.world.boxes(times[-1], views[-1])[0]
    assert result.box.side == pytest.approx(truth.side, rel=0.2)
    assert iou(result.box, truth) > 0.6


@pytest.mark.parametrize("box", [Box(70, 200, 500, 10), Box(0, 0, 640, 360), Box(316, 200, 4, 4)])
def test_extreme_boxes_stay_put_on_a_still_picture(shots, box):
    assert min(overlaps(follow([shots[0].frame] * 20, box), [box] * 20)) > 0.6


def test_finds_a_target_half_a_box_from_where_it_was_expected(shots):
    tracker, (frame, _, box) = MeanShiftTracker(), shots[0]
    tracker.init(frame, box)
    for match in tracker.score(frame, [box.shifted(box.w / 2, 0), box.shifted(0, -box.h / 4)]):
        assert iou(match.box, box) > 0.85


def test_scoring_and_pickling_change_nothing(shots):
    tracker = MeanShiftTracker()
    tracker.init(shots[0].frame, shots[0].target)
    tracker.update(shots[1].frame)
    copy = pickle.loads(pickle.dumps(tracker))
    tracker.score(shots[30].frame, [shots[30].target])
    assert [copy.update(shot.frame) for shot in shots[2:8]] == [tracker.update(shot.frame) for shot in shots[2:8]]


@pytest.mark.parametrize("bad", [{"grid": 0}, {"window": 1.0}, {"memory": 0.0}, {"chance": 0.95}, {"anchor": 2.0}])
def test_bad_settings_are_named(bad):
    with pytest.raises(UsageError, match=next(iter(bad))):
        MeanShiftSettings(**bad)
