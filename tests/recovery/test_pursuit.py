import pickle
from functools import cache

import numpy as np
import pytest

import lockon
from lockon.box import iou
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.trackers import TRACKER_NAMES

FPS = 10
LEAVES, RETURNS = 1.5, 3.0


def film(*walkers, duration=4.5):
    return list(Scene(size=(320, 180), fps=FPS, duration=duration, still=True, walkers=walkers))


@cache
def vanishing():
    """The target vanishes, somebody else walks where they were heading, and the target comes back far away."""
    return film(
        Walker(x=-3.5, speed=0.8, present=(-1, LEAVES)),
        Walker(x=-3.9, speed=0.8, clothes=WARDROBE[1], present=(LEAVES + 0.5, 9)),
        Walker(x=5.5, speed=-0.8, present=(RETURNS, 9)),
    )


def run(shots, **options):
    return list(lockon.track([shot.frame for shot in shots], box=shots[0].boxes[0], **options))


@pytest.mark.parametrize("tracker", TRACKER_NAMES)
def test_the_target_is_found_far_away_and_the_stranger_is_not_taken(tracker):
    shots = vanishing()
    results = run(shots, tracker=tracker)
    assert {(result.state, result.box) for result in results[20:30]} == {("lost", None)}
    assert iou(results[-1].box, shots[-1].boxes[2]) > 0.4


def test_a_double_seen_beside_the_target_is_not_taken_later():
    shots = film(Walker(x=-3.5, speed=0.5, present=(-1, LEAVES)), Walker(x=3.5, speed=-0.5), duration=3.5)
    assert {result.state for result in run(shots)[20:]} == {"lost"}


def test_a_target_that_stops_is_kept():
    shots = film(Walker(x=-1), duration=1.5)
    shots += [shots[-1]] * 40
    *_, last = results = list(lockon.track([shot.frame.rgb for shot in shots], box=shots[0].boxes[0], fps=FPS))
    assert {result.state for result in results} == {"tracking"}
    assert iou(last.box, shots[-1].boxes[0]) > 0.4


def test_a_session_saved_and_pickled_while_lost_carries_on_alike(tmp_path):
    shots = vanishing()
    session = lockon.Session()
    session.select(shots[0].boxes[0])
    for shot in shots[:19]:
        session.update(shot.frame)
    session.target.save(tmp_path / "target")
    session = pickle.loads(pickle.dumps(session))
    assert [session.update(shot.frame) for shot in shots[19:]] == run(shots)[19:]


@pytest.mark.parametrize("shape", [(180, 320, 3), (8, 8), (5, 300), (1080, 1920, 3)])
def test_a_lost_session_stays_lost_on_blank_frames_of_any_size(shape):
    session = lockon.Session(fps=FPS)
    session.select(vanishing()[0].boxes[0])
    session.update(vanishing()[0].frame)
    results = [session.update(np.zeros(shape, np.uint8)) for _ in range(8)]
    assert {result.state for result in results[4:]} == {"lost"}
