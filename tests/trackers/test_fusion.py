import numpy as np
import pytest

import lockon
from lockon.box import iou
from lockon.features.hog import hog
from lockon.media.scene import Scene, Walker
from lockon.trackers.fusion.correlation import FINE, CorrelationFilter


def test_the_filter_finds_a_shift_and_weighs_only_the_target():
    features = np.random.default_rng(0).normal(size=(24, 24, 3)).astype(np.float32)
    correlation = CorrelationFilter(24, 3, 8, 6)
    correlation.learn(correlation.sample(features), 1.0)
    moved = correlation.sample(np.roll(features, (2, -3), (0, 1)))
    for sample, shift in ((moved, (2, -3)), (correlation.centred(moved, 2, -3), (0, 0))):
        response = correlation.response(sample)
        assert np.subtract(np.unravel_index(response.argmax(), response.shape), 24).tolist() == [
            FINE * s for s in shift
        ]
    surroundings = features.copy()
    surroundings[8:16, 9:15] = 0
    assert correlation.response(correlation.sample(surroundings))[24, 24] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("direction", range(12))
def test_a_ramp_votes_for_its_own_direction(direction):
    y, x = np.mgrid[-8:8, -8:8]
    angle = direction * np.pi / 6
    ramp = np.round(128 + 8 * (x * np.cos(angle) + y * np.sin(angle))).astype(np.uint8)
    cell = hog(np.dstack([ramp] * 3))[2, 2]
    assert (cell[:12].argmax(), cell[12:].argmax()) == (direction, direction % 6)


def test_it_stays_on_course_when_a_twin_crosses_in_front():
    shots = list(Scene(fps=10, duration=3.5, walkers=[Walker(), Walker(x=4, speed=-1.0, y=1.15)]))
    tracker = lockon.create_tracker("fusion")
    tracker.init(shots[0].frame, shots[0].target)
    *_, last = (tracker.update(shot.frame) for shot in shots[1:])
    assert iou(last.box, shots[-1].target) > 0.6
