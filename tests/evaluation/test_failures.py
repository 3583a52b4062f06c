import cv2
import numpy as np
import pytest

from lockon.box import Box
from lockon.evaluation.failures import FailureWatch
from lockon.frame import Frame
from lockon.result import Result, State

TRUE = Box(10, 10, 20, 20)


def longest(truth, boxes, labelled=True):
    watch = FailureWatch(np.array(truth), np.broadcast_to(labelled, len(truth)), start=100)
    for index, box in enumerate(boxes, 100):
        watch.add(Frame(np.full((60, 80), index, np.uint8)), Result(index, 0, State.TRACKING, box))
    return watch.longest


@pytest.mark.parametrize(
    ("truth", "reported", "frame", "cause"),
    [
        (TRUE, None, 110, "lost while in view"),
        (TRUE, TRUE.shifted(30, 0), 110, "off target"),
        ([np.nan] * 4, TRUE, 113, "claimed while absent"),
    ],
)
def test_a_lasting_failure_is_pictured_where_it_starts(truth, reported, frame, cause):
    failure = longest([TRUE] * 10 + [truth] * 20, [TRUE] * 3 + [None] * 4 + [TRUE] * 3 + [reported] * 20)
    assert (failure.frame, failure.cause) == (frame, cause)
    assert cv2.imdecode(np.frombuffer(failure.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)[-1, -1] == frame


def test_the_longest_failure_is_shown_among_slips():
    slip = [None] * 6 + [TRUE] * 2
    assert longest([TRUE] * 38, slip + [None] * 20 + [TRUE] * 2 + slip).frame == 108
    assert longest([TRUE] * 6, slip[2:]) is None


def test_unlabelled_frames_neither_make_nor_break_a_failure():
    labelled = np.arange(31) % 10 == 0
    truth = np.where(labelled[:, None], TRUE, np.nan)
    assert longest(truth, [TRUE] * 31, labelled) is None
    assert longest(truth, [TRUE] * 15 + [None] * 16, labelled).frame == 120
