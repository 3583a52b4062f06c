import pytest

import lockon
from lockon.box import iou
from lockon.errors import UsageError
from lockon.media.scene import Scene


def test_a_box_applies_to_the_start_frame(short_scene, short_clip):
    results = list(lockon.track(short_clip, box=short_scene.shot(5).target, start=5, end=15))
    assert [result.frame for result in results] == list(range(5, 15))
    assert results[0].time == pytest.approx(0.5)
    assert iou(results[-1].box, short_scene.shot(14).target) > 0.5


def test_arrays_are_numbered_and_timed_like_a_file(short_scene):
    settings = {"box": short_scene.shot(2).target, "start": 2, "end": 8}
    arrays = (frame.rgb for frame in short_scene.frames())
    assert list(lockon.track(arrays, fps=10, **settings)) == list(lockon.track(short_scene.frames(), **settings))


def test_one_picture_is_not_a_clip(short_scene):
    with pytest.raises(UsageError, match="single picture"):
        lockon.track(short_scene.shot(0).frame.rgb)


def test_localize_ends_with_the_walker_who_stays():
    scene = Scene(fps=10, duration=5)
    *_, last = lockon.localize(scene.frames())
    assert max(iou(target.box, scene.shot(last.frame).target) for target in last.candidates) > 0.4
