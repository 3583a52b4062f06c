import pickle
from functools import partial

import cv2
import numpy as np
import pytest

import lockon
from lockon.appearance.identity import describe
from lockon.box import Box, iou
from lockon.errors import UsageError
from lockon.locking.search import Search, SearchSettings
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE

PAIR = [Walker(), Walker(x=2.2, clothes=WARDROBE[1])]
with_and_without_the_network = pytest.mark.parametrize("network", [True, False], ids=["objects", "motion"])


def session_with(**settings):
    return lockon.Session(rule=partial(Search, settings=SearchSettings(**settings)))


def first_lock(scene, retouch=lambda pixels, shot: pixels, **settings):
    session = session_with(**settings)
    for shot in scene:
        result = session.update(retouch(shot.frame.rgb, shot), shot.frame.time)
        if result.state == "tracking":
            return result, shot
    return None, None


def with_clock(pixels, shot):
    return cv2.putText(pixels.copy(), f"CAM 1  12:00:{shot.frame.time:04.1f}", (20, 40), 0, 0.9, (255, 255, 255), 2)


@with_and_without_the_network
@pytest.mark.parametrize("options", [{"fps": 10}, {"fps": 30, "seed": 1}, {"fps": 10, "seed": 2, "grey": True}])
def test_it_locks_on_to_the_one_who_stays(options, network):
    result, shot = first_lock(Scene(duration=7, **options), with_clock, network=network)
    assert iou(result.box, shot.target) > 0.45


@with_and_without_the_network
@pytest.mark.parametrize("still", [False, True])
def test_a_clock_over_an_empty_scene_is_no_target(still, network):
    assert first_lock(Scene(fps=10, duration=5, walkers=[], still=still), with_clock, network=network) == (None, None)


@with_and_without_the_network
def test_it_keeps_searching_while_two_walk_together(network):
    assert first_lock(Scene(fps=10, duration=5, walkers=PAIR), network=network) == (None, None)


def test_a_thing_of_no_known_kind_is_locked_on_by_its_motion():
    def with_crate(pixels, shot):
        x = 300 + round(40 * np.sin(shot.frame.time))
        return cv2.rectangle(pixels.copy(), (x, 170, 44, 30), (250, 30, 200), cv2.FILLED)

    locks = [first_lock(Scene(fps=10, duration=4, walkers=[], seed=seed), with_crate) for seed in range(12)]
    fits = [iou(result.box, (300 + 40 * np.sin(shot.frame.time), 170, 44, 30)) for result, shot in locks]
    assert min(fits) > 0.3 and np.mean(fits) > 0.5  # one scene's fit can move by 0.1 with the rounding


def test_a_shadow_is_not_part_of_the_box():
    def with_shadow(pixels, shot):
        x, y, w, h = map(round, shot.target)
        shade = cv2.ellipse(np.ones(pixels.shape), (x + w // 2 + 50, y + h), (60, 9), 0, 0, 360, (0.45,) * 3, -1)
        return (pixels * shade).astype(np.uint8)

    result, shot = first_lock(Scene(fps=10, duration=4, walkers=[Walker()]), with_shadow)
    assert iou(result.box, shot.target) > 0.55


@pytest.mark.parametrize("bars", [((0, 0), (80, 80)), ((60, 60), (0, 0))], ids=["sides", "top and bottom"])
def test_black_bars_make_no_difference(bars):
    scene = Scene(fps=10, duration=5, walkers=[Walker()])
    plain, _ = first_lock(scene)
    barred, _ = first_lock(scene, lambda pixels, _: np.pad(pixels, (*bars, (0, 0))))
    assert barred.time == pytest.approx(plain.time)
    assert iou(barred.box.shifted(-bars[1][0], -bars[0][0]), plain.box) > 0.8


def test_a_black_background_is_not_taken_for_bars():
    frames = [cv2.circle(np.zeros((180, 320), np.uint8), (100 + 3 * n, 90), 20, 255, cv2.FILLED) for n in range(40)]
    lock = next(result for result in lockon.track(frames, fps=10) if result.box)
    assert iou(lock.box, (80 + 3 * lock.frame, 70, 40, 40)) > 0.5


def test_repeated_frames_make_no_difference():
    frames = [frame.rgb for frame in Scene(fps=10, duration=5).frames()]
    plain, tripled = (
        next(result for result in lockon.track([f for f in frames for _ in range(times)], fps=10 * times) if result.box)
        for times in (1, 3)
    )
    assert tripled.time == pytest.approx(plain.time, abs=0.01)
    assert iou(tripled.box, plain.box) > 0.9


def test_the_wait_runs_from_the_subjects_arrival():
    usual, _ = first_lock(Scene(fps=10, duration=4, walkers=[Walker()]))
    later, _ = first_lock(Scene(fps=10, duration=8, walkers=[Walker(present=(4, 9))]))
    assert later.time - 4 == pytest.approx(usual.time, abs=0.3)


@with_and_without_the_network
def test_somebody_who_crosses_a_corner_of_a_still_view_is_not_meant(network):
    scene = Scene(fps=10, duration=4, walkers=[Walker(x=-6.5, speed=0.45, y=2.6)], still=True, span=7)
    assert sum(shot.target is not None for shot in scene) > 30
    assert first_lock(scene, network=network) == (None, None)


def test_somebody_who_stays_in_one_place_is_a_subject():
    result, shot = first_lock(Scene(fps=10, duration=4, walkers=[Walker(speed=0)], still=True))
    assert iou(result.box, shot.target) > 0.5


@with_and_without_the_network
def test_a_callers_detections_replace_our_proposals(network):
    session = session_with(network=network)
    for shot in Scene(fps=10, duration=5, walkers=[Walker()]):
        torso = Box(*shot.target[:3], shot.target.h / 2)
        result = session.update(shot.frame, detections=[(*torso, 0.9)] if shot.frame.index % 3 == 0 else None)
        if result.box:
            break
    assert iou(result.box, torso) > 0.75


@pytest.mark.parametrize(
    "detections", [[(1, 2, 3)], (1, 2, 3, 4), [(1, 2, -3, 4)], [(1, 2, 3, 4, 90)], [(1, 2, 3, "x")]]
)
def test_bad_detections_are_named(detections):
    with pytest.raises(UsageError, match="detections are rows"):
        lockon.Session().update(np.zeros((60, 80), np.uint8), detections=detections)


@pytest.mark.parametrize("size", [(1, 1), (5, 300), (300, 5), (40, 40)])
def test_any_frame_can_be_searched_and_its_size_may_change(size):
    session, random = lockon.Session(fps=5), np.random.default_rng(0)
    for shape in [size] * 3 + [(90, 160)] * 2:
        assert session.update(random.integers(0, 255, shape, np.uint8)).state == "searching"


def test_the_lock_hands_on_the_other_tracks_and_the_target_is_told_from_them():
    shots, session = list(Scene(fps=10, duration=3, walkers=PAIR)), lockon.Session()
    *_, result = (session.update(shot.frame) for shot in shots[:21])
    session.select(max(result.candidates, key=lambda each: iou(each.box, shots[20].boxes[1])).id)
    assert max(iou(track.box, shots[20].boxes[0]) for track in session.following.others.all) > 0.5
    boxes = np.array([*shots[29].boxes.values()])
    other, chosen = session.target.cues(describe(shots[29].frame, None, boxes))["identity"]
    assert chosen > 0 > other


def test_a_session_pickles_while_searching_and_gives_the_same_rows_on_any_threads(restore_threads):
    frames, session = list(Scene(fps=10, duration=3, walkers=[Walker()]).frames()), lockon.Session()
    for frame in frames[:7]:
        session.update(frame)
    copy = pickle.loads(pickle.dumps(session))
    results = [session.update(frame) for frame in frames[7:]]
    lockon.set_threads(1)
    assert [copy.update(frame) for frame in frames[7:]] == results
    assert pickle.loads(pickle.dumps(session)).target.has_features
