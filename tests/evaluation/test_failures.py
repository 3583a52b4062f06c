import cv2
import numpy as np
import pytest

from lockon.box import Box
from lockon.evaluation.failures import FailureWatch
from lockon.frame import Frame
from lockon.result import Result, State

TRUE = Box(10, 10, 20, 20)


@pytest.mark.parametrize(
    ("truth", "reported", "frame", "cause"),
    [
        (TRUE, None, 110, "lost while in view"),
        (TRUE, TRUE.shifted(30, 0), 110, "off target"),
        ([np.nan] * 4, TRUE, 113, "claimed while absent"),
    ],
)
def test_the_first_lasting_failure_is_pictured_where_it_starts(truth, reported, frame, cause):
    watch = FailureWatch(np.array([TRUE] * 10 + [truth] * 20), start=100)
    for index, box in enumerate([TRUE] * 3 + [None] * 4 + [TRUE] * 3 + [reported] * 20, 100):
        watch.add(Frame(np.full((60, 80), index, np.uint8)), Result(index, 0, State.TRACKING, box))
    assert (watch.first.frame, watch.first.cause) == (frame, cause)
    assert cv2.imdecode(np.frombuffer(watch.first.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)[-1, -1] == frame
