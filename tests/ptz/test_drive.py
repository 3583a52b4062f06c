import math
import time
from types import SimpleNamespace

import pytest
from recording_camera import RecordingCamera, eventually

from lockon.errors import UsageError
from lockon.ptz import drive as drive_module
from lockon.ptz.camera import STILL, CameraError, CameraRefusal, Velocity
from lockon.ptz.drive import Drive

RIGHT, LEFT, UP = Velocity(0.5), Velocity(-0.5), Velocity(tilt=0.5)


@pytest.fixture
def clock(monkeypatch):
    """The drive's clock stands until a test sets it, so a busy machine changes no result."""
    clock = SimpleNamespace(now=0.0, sleep=lambda seconds: time.sleep(0.01))
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr(drive_module, "time", clock)
    return clock


@pytest.fixture
def camera():
    return RecordingCamera()


@pytest.fixture
def drive(camera, clock):
    with Drive(camera) as drive:
        eventually(lambda: camera.stops)
        time.sleep(0.02)
        yield drive
        camera.gate.set()


@pytest.fixture
def moving(drive, camera):
    drive.steer(RIGHT)
    eventually(lambda: camera.velocity == RIGHT)
    camera.entered.clear()
    return drive


@pytest.mark.parametrize("command", ["steer", "manual"])
def test_stops_within_half_a_second_of_the_last_command(drive, camera, clock, command):
    getattr(drive, command)(RIGHT)
    eventually(lambda: camera.velocity == RIGHT)
    clock.now = 0.3
    assert drive.applied == RIGHT
    clock.now = 0.4
    eventually(lambda: camera.velocity == STILL)
    assert drive.applied == STILL
    assert not drive.manual_active


def test_a_stop_overtakes_a_slow_move_and_follows_it_too(moving, camera, clock):
    camera.gate.clear()
    moving.steer(LEFT)
    eventually(camera.entered.is_set)
    clock.now = 0.4
    eventually(lambda: camera.velocity == STILL)
    camera.gate.set()
    eventually(lambda: camera.moves == [RIGHT, LEFT] and camera.velocity == STILL)


def test_only_the_newest_command_follows_a_slow_move(drive, camera):
    camera.gate.clear()
    drive.steer(RIGHT)
    eventually(camera.entered.is_set)
    drive.steer(LEFT)
    drive.steer(UP)
    camera.gate.set()
    eventually(lambda: camera.velocity == UP)
    assert camera.moves == [RIGHT, UP]


def test_manual_wins_until_it_hands_back(moving, camera):
    moving.manual(UP)
    moving.steer(LEFT)
    assert (moving.applied, moving.manual_active) == (UP, True)
    eventually(lambda: camera.velocity == UP)
    moving.manual(STILL)
    assert (moving.applied, moving.manual_active) == (LEFT, False)
    eventually(lambda: camera.velocity == LEFT)


def test_a_zoom_by_hand_leaves_the_pan_going(moving):
    moving.manual(Velocity(zoom=0.5))
    assert moving.applied == (0.5, 0, 0.5)


def test_going_home_is_tried_again_and_no_stop_ends_the_journey(moving, camera):
    camera.home_errors = [CameraError("unplugged")]
    moving.go_home("Lectern").result(10)
    stops = camera.stops
    time.sleep(0.1)
    assert (camera.homes, camera.velocity, camera.stops) == (["Lectern"], STILL, stops)
    moving.close()
    assert camera.stops > stops


def test_a_refusal_to_go_home_is_no_fault_and_a_move_cancels_the_wish(drive, camera):
    camera.home_errors = [CameraRefusal("no such preset"), *[CameraError("unplugged")] * 1000]
    assert str(drive.go_home().exception(10)) == "no such preset"
    assert drive.fault is None
    journey = drive.go_home()
    drive.manual(UP)
    eventually(journey.cancelled)


def test_halt_drops_both_commands(moving, camera):
    moving.manual(UP)
    moving.halt()
    assert moving.applied == STILL
    eventually(lambda: camera.velocity == STILL)


def test_a_similar_command_waits_for_the_refresh(moving, camera, clock):
    clock.now = 0.3
    moving.steer(Velocity(0.51))
    time.sleep(0.1)
    assert camera.moves == [RIGHT]
    clock.now = 0.5
    eventually(lambda: camera.moves == [RIGHT, Velocity(0.51)])


def test_a_failed_stop_is_retried(moving, camera):
    camera.stop_errors = [CameraError("unplugged")] * 1000
    moving.halt()
    eventually(lambda: moving.fault == "unplugged")
    camera.stop_errors = []
    eventually(lambda: camera.velocity == STILL and moving.fault is None)


def test_a_failed_move_stops_the_camera_and_foreign_messages_stay_out(moving, camera):
    camera.move_errors = [OSError("hunter2")] * 1000
    moving.steer(LEFT)
    eventually(lambda: camera.velocity == STILL)
    assert (moving.fault, moving.applied) == ("the camera failed with OSError", STILL)
    camera.move_errors = []
    eventually(lambda: camera.velocity == LEFT and moving.fault is None)


def test_an_exception_stops_and_closes_the_camera(moving, camera):
    camera.stop_errors = [CameraError("busy")]
    with pytest.raises(KeyError), moving:
        raise KeyError
    assert (camera.velocity, camera.closed) == (STILL, True)
    moving.manual(UP)
    assert moving.applied == STILL


def test_close_gives_up_on_a_hung_camera_and_says_so(camera, clock):
    camera.gate.clear()
    with Drive(camera, patience=0.1) as drive:
        drive.steer(RIGHT)
        eventually(camera.entered.is_set)
    assert "did not confirm" in drive.fault
    camera.gate.set()


def test_speeds_are_clipped_and_must_be_finite(drive):
    drive.steer(Velocity(3, -3, 0.5))
    assert drive.applied == (1, -1, 0.5)
    with pytest.raises(UsageError, match="finite"):
        drive.manual(Velocity(math.nan))
