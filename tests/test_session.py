import numpy as np
import pytest

import lockon
from lockon.box import iou
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE


@pytest.fixture(scope="module")
def pair():
    return list(Scene(fps=10, duration=2.5, walkers=[Walker(), Walker(x=2.2, clothes=WARDROBE[1])]))


def test_a_caller_chooses_a_candidate_and_releases_it(pair):
    session = lockon.Session()
    *_, result = (session.update(shot.frame) for shot in pair[:20])
    assert result.state == "searching" and result.box is None
    session.select(max(result.candidates, key=lambda candidate: candidate.box.x).id)
    assert iou(session.update(pair[20].frame).box, pair[20].boxes[1]) > 0.3
    session.release()
    assert session.update(pair[21].frame).state == "searching"


def test_an_unknown_candidate_is_named():
    with pytest.raises(lockon.LockonError, match="no candidate 7"):
        lockon.Session().select(7)


def test_time_advances_by_the_frame_rate_when_it_is_left_out(pair):
    session = lockon.Session(fps=4)
    results = [session.update(shot.frame.rgb) for shot in pair[:3]]
    assert [(result.frame, result.time) for result in results] == [(0, 0), (1, 0.25), (2, 0.5)]


def test_a_bad_first_box_is_refused_at_once_or_on_every_update(pair):
    session = lockon.Session()
    with pytest.raises(lockon.LockonError, match="too small"):
        session.select((5, 5, 1, 1))
    session.select((5000, 5, 20, 20))
    for shot in pair[:2]:
        with pytest.raises(lockon.LockonError, match="outside"):
            session.update(shot.frame)


def on_the_first(pair):
    session = lockon.Session()
    session.select(pair[0].boxes[0])
    for shot in pair[:10]:
        session.update(shot.frame)
    return session, session.target


def test_a_correction_and_another_tracker_keep_what_was_learned(pair):
    session, learned = on_the_first(pair)
    session.select(pair[9].boxes[0].grown(1.2))
    session.use_tracker("meanshift")
    assert iou(session.update(pair[10].frame).box, pair[10].boxes[0]) > 0.5
    assert session.target is learned


def test_a_box_on_somebody_else_starts_afresh(pair):
    session, learned = on_the_first(pair)
    session.select(pair[9].boxes[1])
    assert session.target is not learned


def test_a_result_carries_the_cameras_motion(pair):
    session, _ = on_the_first(pair)
    result = session.update(pair[10].frame)
    assert np.array_equal(result.motion, session.motion)
    assert result.motion[0, 2] < -1
