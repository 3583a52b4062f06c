import pytest

from lockon.box import iou
from lockon.errors import UsageError
from lockon.media.scene import Scene, Walker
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


@pytest.mark.parametrize("is_grey", [False, True])
def test_follows_a_walker_past_others(is_grey):
    clip = list(Scene(duration=3.0, grey=is_grey))
    results = follow([shot.frame for shot in clip], clip[0].target)
    assert min(overlaps(results, [shot.target for shot in clip])) > 0.5


def test_keeps_the_target_when_exposure_halves(shots):
    frames = [shot.frame.rgb // (1 if index < 20 else 2) for index, shot in enumerate(shots)]
    assert min(overlaps(follow(frames, shots[0].target), [shot.target for shot in shots])) > 0.5


def test_finds_a_target_half_a_box_from_where_it_was_expected(shots):
    tracker, (frame, _, box) = MeanShiftTracker(), shots[0]
    tracker.init(frame, box)
    for match in tracker.score(frame, [box.shifted(box.w / 2, 0), box.shifted(0, -box.h / 4)]):
        assert iou(match.box, box) > 0.85


@pytest.mark.parametrize("bad", [{"grid": 0}, {"window": 1.0}, {"memory": 0.0}, {"chance": 0.95}, {"anchor": 2.0}])
def test_bad_settings_are_named(bad):
    with pytest.raises(UsageError, match=next(iter(bad))):
        MeanShiftSettings(**bad)
