import pickle
from functools import cache

import cv2
import numpy as np
import pytest

import lockon
from lockon.box import Box, iou
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.trackers import TRACKER_NAMES
from lockon.trackers.fusion import FusionSettings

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


def test_a_first_box_that_mostly_shows_a_board_goes_with_whoever_walks_out_from_behind_it():
    shots = film(Walker(x=-1, speed=1.0), duration=2.5)
    x, y, w, h = shots[0].boxes[0].grown(1.3, 0.6).ints
    pictures = [shot.frame.rgb.copy() for shot in shots]
    board = cv2.resize(np.random.default_rng(0).integers(0, 256, (4, 3, 3), np.uint8), (w, h), interpolation=0)
    for picture in pictures:
        picture[y : y + h, x : x + w] = board
    *_, last = lockon.track(pictures, box=shots[0].boxes[0], fps=FPS)
    assert iou(last.box, shots[-1].boxes[0]) > 0.5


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


def overlaps(results, shots, walker=0):
    return [iou(result.box or (0, 0, 0, 0), shot.boxes[walker]) for result, shot in zip(results, shots, strict=True)]


@cache
def followed(seed=0):
    return list(Scene(size=(320, 180), fps=FPS, duration=3, seed=seed, walkers=[Walker()]))


def track(pictures, box, fps=FPS):
    return list(lockon.track(pictures, box=box, fps=fps))


@pytest.mark.parametrize("dusk", [True, False], ids=["to grey", "from grey"])
def test_the_target_is_found_after_a_flash_and_a_change_of_colour(dusk):
    shots = followed()
    pictures = [
        cv2.cvtColor(shot.frame.rgb, cv2.COLOR_RGB2GRAY) if (number >= 12) == dusk else shot.frame.rgb
        for number, shot in enumerate(shots)
    ]
    pictures[12:16] = [np.full((180, 320), 255, np.uint8)] * 4
    results = track(pictures, shots[0].target)
    assert results[15].state == "lost"
    assert min(overlaps(results, shots)[22:]) > 0.5


def test_a_cut_to_another_scene_is_a_loss():
    other = Scene(size=(320, 180), fps=FPS, duration=2, seed=5, walkers=[Walker(x=2, clothes=WARDROBE[2])])
    results = track([shot.frame.rgb for shot in (*followed()[:15], *other)], followed()[0].target)
    assert {result.state for result in results[17:]} == {"lost"}


def test_frames_that_are_each_shown_three_times_give_the_same_boxes():
    pictures, box = [shot.frame.rgb for shot in followed()], followed()[0].target
    plain, tripled = track(pictures, box), track([each for each in pictures for _ in range(3)], box, 3 * FPS)
    assert min(iou(plain[number // 3].box, result.box) for number, result in enumerate(tripled)) > 0.95


def test_a_small_fast_ball_is_followed():
    ground, boxes = Scene(walkers=[]).shot(0).frame.rgb, [Box(40 + 16 * step, 240, 9, 9) for step in range(30)]
    pictures = [cv2.circle(ground.copy(), (box.ints[0] + 4, 244), 4, (255, 60, 20), -1) for box in boxes]
    results = track(pictures, boxes[0], 30)
    assert min(iou(result.box or (0, 0, 0, 0), box) for result, box in list(zip(results, boxes, strict=True))[5:]) > 0.3


def test_the_target_is_found_after_a_long_drive_forward(monkeypatch):
    shots, session, empty = followed(), lockon.Session(fps=FPS), Scene(size=(320, 180), walkers=[]).shot(0).frame.rgb
    session.select(shots[0].target)
    for shot in shots[:10]:
        session.update(shot.frame.rgb)
    forward = np.array([[1.1, 0, -16], [0, 1.1, -9], [0, 0, 1]])
    with monkeypatch.context() as patched:
        patched.setattr("lockon.features.camera_motion.CameraMotion.update", lambda *_: forward)
        assert [session.update(empty, 1 + step / 2).state for step in range(40)][-1] == "lost"
    results = [session.update(shot.frame.rgb) for shot in shots[10:20]]
    assert overlaps(results, shots[10:20])[-1] > 0.5


def test_a_box_on_a_head_stays_on_the_head():
    shots = list(Scene(size=(480, 270), span=5, fps=FPS, duration=2.5, walkers=[Walker()]))
    heads = [Box(x + 0.2 * w, y, 0.6 * w, 0.2 * h) for x, y, w, h in (shot.target for shot in shots)]
    assert iou(track([shot.frame for shot in shots], heads[0])[-1].box, heads[-1]) > 0.5


def test_with_no_network_a_target_is_still_lost_and_found():
    tracker = lockon.create_tracker("fusion", settings=FusionSettings(network=False))
    results = run(vanishing(), tracker=tracker)
    assert {result.state for result in results[20:30]} == {"lost"}
    assert iou(results[-1].box, vanishing()[-1].boxes[2]) > 0.4
