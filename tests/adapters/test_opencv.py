import cv2
import numpy as np
import pytest

import lockon


def test_an_opencv_loop_gets_what_a_session_finds(clip):
    tracker = lockon.OpenCVTracker(fps=10)
    image = cv2.imread(clip.paths[0])
    tracker.init(image, clip.box)
    for path, result in zip(clip.paths[1:], clip.results[1:], strict=True):
        image[:] = cv2.imread(path)
        ok, box = tracker.update(image)
        assert ok is (result.state == "tracking")
        assert tracker.confidence == tracker.getTrackingScore() == result.confidence
        assert type(box) is tuple and {type(value) for value in box} == {int}
        np.testing.assert_allclose(box, result.box or 0, atol=1)
        cv2.rectangle(image, box, (0, 255, 0), 2)


@pytest.mark.parametrize("conversion", [cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA])
def test_grey_and_bgra_images_work(clip, conversion):
    first, second = (cv2.cvtColor(cv2.imread(path), conversion) for path in clip.paths[:2])
    tracker = lockon.OpenCVTracker(fps=10)
    tracker.init(first, clip.box)
    np.testing.assert_allclose(tracker.update(second)[1], clip.truth[1], atol=6)


def test_wrong_calls_name_their_cause(clip):
    tracker, image = lockon.OpenCVTracker(), cv2.imread(clip.paths[0])
    for call, cause in [
        (lambda: lockon.OpenCVTracker(tracker="csrt"), "csrt"),
        (lambda: tracker.init(None, clip.box), "not NoneType"),
        (lambda: tracker.init(image, None), "needs a box"),
        (lambda: tracker.init(image, (0, 0, 0, 0)), "too small"),
        (lambda: tracker.update(image), "call init"),
    ]:
        with pytest.raises(lockon.LockonError, match=cause):
            call()
