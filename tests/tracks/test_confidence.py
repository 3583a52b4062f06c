import math

import numpy as np
import pytest

import lockon
from lockon.box import Box, iou
from lockon.frame import Frame
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.trackers.base import Match
from lockon.tracks.claims import Claim
from lockon.tracks.confidence import Memory, appearance_cues
from lockon.tracks.course import Course
from lockon.tracks.following import assigned
from lockon.tracks.selected import SelectedTrack
from lockon.tracks.settings import TrackingSettings
from lockon.weights import confidence_weights

FRAME, BOX = Frame(np.zeros((360, 640), np.uint8)), Box(100, 100, 30, 80)


@pytest.mark.parametrize("fps", [10, 60])
def test_a_memory_fades_by_the_second(fps):
    memory = Memory(0.5)
    for value in [1.0] * 3 * fps + [0.0] * fps:
        memory = memory.after({"cue": value}, 1 / fps)
    assert memory.means["cue"] == pytest.approx(math.exp(-2))


def test_only_a_fall_from_the_usual_counts():
    usual, now = Memory(3).after({"up": 0.5, "down": 0.9}, 1), {"up": 0.8, "down": 0.6}
    cues = appearance_cues(now, Memory(1).after(now, 0.1), usual)
    assert (cues["up_fall"], cues["down_fall"]) == pytest.approx((0, 0.3))


@pytest.mark.parametrize("network", [True, False])
def test_distance_counts_against_a_box_and_less_as_the_loss_grows_old(network):
    alike = {name: np.mean(ends) for name, ends in confidence_weights(network=network).found.ranges.items()}

    def penalty(seconds):
        course, weights = Course(), confidence_weights(network=network)
        course.restart(BOX)
        course.move_to(BOX)
        course.wait(np.eye(3), seconds)
        course.predict()
        near, far = (course.cues(box, FRAME, BOX[2:]) for box in (BOX, BOX.shifted(300, 0)))
        return weights.found.odds(alike | near) - weights.found.odds(alike | far)

    assert penalty(0.1) > penalty(5) + 0.5 > 0.5


def test_confidence_is_high_on_the_target_and_low_on_what_takes_its_place():
    walkers = [Walker(speed=0.3, present=(-1, 1.45)), Walker(speed=0.3, clothes=WARDROBE[1], present=(1.45, 9))]
    shots = list(Scene(size=(320, 180), fps=10, duration=2.2, still=True, walkers=walkers))
    session = lockon.Session(tracking=TrackingSettings(lost=0))
    session.select(shots[0].boxes[0])
    confidences = [session.update(shot.frame).confidence for shot in shots]
    assert min(confidences[:15]) > 0.9
    assert max(confidences[17:]) < 0.5


def test_a_target_is_held_while_the_light_fades_and_changes_colour():
    shots = list(Scene(size=(320, 180), fps=10, duration=3, walkers=[Walker()]))
    gains = np.geomspace((1, 1, 1), (0.6, 0.35, 0.25), len(shots))
    frames = [np.uint8(shot.frame.rgb * gain) for shot, gain in zip(shots, gains, strict=True)]
    results = list(lockon.track(frames, box=shots[0].boxes[0], fps=10))
    assert min(result.confidence for result in results) > 0.5
    assert iou(results[-1].box, shots[-1].boxes[0]) > 0.6


@pytest.mark.parametrize("lost", [0.3, 1.0])
def test_confidence_decides_the_state(short_scene, lost):
    session = lockon.Session(tracking=TrackingSettings(lost=lost, found=1.0))
    session.select(short_scene.shot(0).target)
    *_, last = (session.update(frame) for frame in list(short_scene.frames())[:4])
    assert last.state == ("tracking" if lost < 1 else "lost")


def test_what_the_camera_goes_with_shows_intent_and_what_it_leaves_behind_does_not():
    course = Course()
    course.restart(BOX)
    for _ in range(20):
        course.wait(np.array([[1, 0, -6], [0, 1, 0], [0, 0, 1]]), 0.1)
        course.predict()
        course.move_to(BOX)
        course.end_step()
    walker, bystander = (course.kalman._replace(velocity=(speed, 0.0)) for speed in (60.0, 0.0))
    assert course.intent(walker) > 0.5 > -0.5 > course.intent(bystander)


def test_a_likely_claim_elsewhere_outranks_a_likelier_tracked_box_which_stays_as_a_second_choice():
    track = SelectedTrack.first_seen(FRAME, BOX, lockon.create_tracker("meanshift"), TrackingSettings())
    held, found, unlikely = (
        Claim(kind, Match(BOX.shifted(shift, 0), 1.0), None, None, {}, odds)
        for kind, shift, odds in (("held", 0, 3.0), ("found", 100, 1.0), ("found", 200, -1.0))
    )
    assert track.eligible(FRAME, [held, unlikely]) == [held]
    claims = {track: track.eligible(FRAME, [held, found, unlikely])}
    assert assigned(claims, [])[track].kind == "found"
    assert assigned(claims, [found.match.box])[track].kind == "held"
