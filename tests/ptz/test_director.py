import pytest
from hall import HOME, LECTERN, STAGE, Hall, person

from lockon.box import Box
from lockon.media.scene.walker import WARDROBE
from lockon.ptz.camera import Velocity
from lockon.ptz.controller import ControlSettings
from lockon.ptz.director import LIFELESS, TIME_TO_CHOOSE, Director, Routine
from lockon.ptz.mount import Pose
from lockon.result import State

RED, BLUE, YELLOW = WARDROBE[:3]
ALONE = Routine(return_after=2, zones=(STAGE,))
FRAMING = ControlSettings(target_height=0.45)


def staged(*cast, routine=None, start=HOME, **options):
    hall = Hall(cast, size=(640, 360), fps=10, start=start)
    return hall, Director(FRAMING, routine, send_home=hall.send_home, **options)


def chosen(hall, director, who):
    hall.step(director)
    director.select(hall.box_of(who))
    hall.run(director, 1)
    assert hall.holds(who)


@pytest.mark.parametrize("preset", [None, "missing"], ids=["by preset", "by reckoning"])
def test_one_speaker_leaves_and_the_camera_goes_home_and_takes_the_next(preset):
    first = person([(0, 1), (2, 3), (5, 3), (9, 7.5)], clothes=RED)
    second = person([(14, -7), (17, -3.5), (30, -3.5)], clothes=BLUE)
    hall, director = staged(first, second, routine=Routine(return_after=2, zones=(STAGE,), home=preset))
    hall.run(director, 7)
    assert hall.holds(first)
    assert hall.camera.mount.pose.span < 6
    hall.run(director, 7)
    assert hall.result.state == State.SEARCHING
    assert hall.camera.mount.pose == pytest.approx(HOME, abs=0.9 if preset else 0.01)
    assert ("no preset 'missing'" in (director.homing.fault or "")) == bool(preset)
    hall.run(director, 4)
    assert hall.holds(second)


def test_it_starts_at_home_and_locks_only_in_a_zone():
    passer = person([(0, -3), (6, 3)], y=3.4, clothes=RED)
    speaker = person([(6, -6.5), (8, -4.5), (30, -4.5)], clothes=BLUE)
    hall, director = staged(passer, speaker, routine=ALONE, start=Pose(2, 2, 5))
    hall.run(director, 6)
    assert (hall.result.state, hall.camera.mount.pose) == (State.SEARCHING, pytest.approx(HOME))
    hall.run(director, 3)
    assert hall.holds(speaker)


@pytest.mark.parametrize("place", [-4.5, LECTERN.centre[0]], ids=["at the side", "behind the lectern"])
def test_a_speaker_who_is_already_standing_is_taken_although_others_pass(place):
    speaker, passer = person([(0, place), (30, place)], clothes=YELLOW), person([(0, 4), (8, -4)], y=3.4, clothes=BLUE)
    hall, director = staged(speaker, passer, routine=ALONE)
    hall.run(director, 4)
    assert hall.holds(speaker)


def test_a_saved_target_is_the_only_one_taken():
    wanted = person([(0, -2), (30, 6)], clothes=YELLOW)
    hall, director = staged(wanted)
    chosen(hall, director, wanted)
    stranger, wanted = person([(0, -3), (20, 3)], clothes=BLUE), person([(6, 6), (12, 2), (30, 2)], clothes=YELLOW)
    double = person([(0, 4), (6, -2)], y=3.4, clothes=YELLOW)  # outside the zone
    hall, director = staged(stranger, wanted, double, routine=ALONE, target=director._session.target)
    hall.run(director, 6)
    assert hall.result.state == State.LOST
    hall.run(director, 5)
    assert hall.holds(wanted)


def test_a_thing_that_never_stirs_is_neither_taken_nor_kept():
    statue = person([(0, -1), (99, -1)])
    vars(statue).update(position=lambda time: -1.0, strokes=lambda time, pose=statue.strokes: pose(0))
    hall, director = staged(statue, routine=ALONE)
    hall.run(director, 5)
    assert hall.result.state == State.SEARCHING
    assert hall.result.candidates
    chosen(hall, director, statue)
    hall.run(director, LIFELESS + 7)
    assert hall.result.state == State.SEARCHING


def test_a_release_leaves_time_to_choose():
    walker = person([(0, -3), (12, 3)])
    hall, director = staged(walker)
    chosen(hall, director, walker)
    director.release()
    hall.run(director, TIME_TO_CHOOSE - 0.5)
    assert (hall.result.state, hall.result.reason) == (State.SEARCHING, "there is time to choose")
    hall.run(director, 2)
    assert hall.holds(walker)


@pytest.mark.parametrize("how", ["click", "follow"])
def test_while_lost_others_are_offered_and_taken_only_when_chosen(how):
    gone, other = person([(0, 0), (1.5, 0)], clothes=RED), person([(2, -4), (12, 6)], clothes=BLUE)
    hall, director = staged(gone, other)
    chosen(hall, director, gone)
    hall.run(director, 4.5)
    assert hall.result.state == State.LOST
    if how == "click":
        director.select(hall.result.candidates[0].id)
    hall.run(director, 2, by_hand=Velocity(0.15 * (how == "follow")))
    assert hall.holds(other)


def test_a_target_that_is_steered_out_of_view_is_turned_back_to():
    speaker = person([(0, -1), (30, -1)])
    hall, director = staged(speaker, start=Pose(-1, 0.3, 4))
    chosen(hall, director, speaker)
    hall.run(director, 2, by_hand=Velocity(0.45))
    assert not hall.in_view(speaker)
    hall.run(director, 3.5)
    assert hall.holds(speaker)


def test_the_demo_waits_for_a_follow():
    walker = person([(0, -3), (10, 6)])
    hall, director = staged(walker, needs_follow=True)
    hall.run(director, 3)
    assert hall.result.state == State.SEARCHING
    hall.run(director, 2, by_hand=Velocity(0.15))
    assert hall.holds(walker)


def test_with_following_off_it_tracks_and_leaves_the_camera_alone():
    walker = person([(0, 0), (3, 4)])
    hall, director = staged(walker, routine=Routine(return_after=1, zones=(Box(0, 0, 1, 1),)), start=Pose(1, 0, 6))
    director.following = False
    chosen(hall, director, walker)
    hall.run(director, 4)
    assert hall.camera.mount.pose == (1, 0, 6)
