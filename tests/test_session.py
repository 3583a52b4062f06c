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
