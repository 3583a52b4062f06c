import math
from typing import NamedTuple

import numpy as np
import pytest
from hall import MOTORS, reversals

from lockon import Session
from lockon.box import Box
from lockon.errors import UsageError
from lockon.ptz.camera import STILL, Velocity
from lockon.ptz.controller import Controller, ControlSettings
from lockon.ptz.mount import Mechanics, Mount, Pose, Reach
from lockon.ptz.virtual import VirtualCamera
from lockon.result import Result, State

SIZE = WIDTH, HEIGHT = 640, 360


class Step(NamedTuple):
    x: float  # picture heights off centre
    y: float
    height: float
    command: Velocity


class Rig:
    """A mount, with a noisy stand-in for the tracker and for measured motion. The widest view is 1 unit tall."""

    def __init__(self, *, zoom=1, fps=15, right=50, settings=None, **mechanics):
        self.mount = Mount(Mechanics(**mechanics), Reach(-50, -50, right, 50, 1, WIDTH / HEIGHT), Pose(0, 0, 1 / zoom))
        self.controller = Controller(settings)
        self.target = np.array([0.4, -0.3, 0.3]) / zoom  # x, y, height
        self.fps, self.index, self.command, self.rng = fps, 0, STILL, np.random.default_rng(0)

    def run(self, seconds, *, state=State.TRACKING, speed=(0, 0, 0), operator=None):
        steps = [self._step(state, np.array(speed), operator) for _ in range(round(seconds * self.fps))]
        return Step(*(np.array(column) for column in zip(*steps, strict=True)))

    def _step(self, state, speed, operator):
        before = self._to_picture()
        self.mount.advance(self.command, 1 / self.fps)
        self.index += 1
        self.target += speed / self.fps
        now = self._to_picture()
        motion = now @ np.linalg.inv(before)
        motion[:2, 2] += self.rng.normal(0, 0.08, 2)
        (x, y, _), height = now @ (*self.target[:2], 1), self.target[2] * now[0, 0]
        box = Box.around(*self.rng.normal((x, y, height / 3, height), 0.7)) if state == State.TRACKING else None
        wanted = self.controller.update(
            Result(self.index, self.index / self.fps, state, box), motion, SIZE, self.command, by_hand=operator or STILL
        )
        self.command = wanted.overridden_by(operator or STILL)
        return Step((x - WIDTH / 2) / HEIGHT, (y - HEIGHT / 2) / HEIGHT, height / HEIGHT, wanted)

    def _to_picture(self):
        x, y, span = self.mount.pose
        scale = HEIGHT / span
        return np.array([[scale, 0, WIDTH / 2 - x * scale], [0, scale, HEIGHT / 2 - y * scale], [0, 0, 1]])


@pytest.mark.parametrize("zoom", [1, 10])
@pytest.mark.parametrize("delay", [0.1, 0.3, 0.8])
@pytest.mark.parametrize("inertia", [0.05, 0.2])
def test_an_unknown_camera_settles_with_little_overshoot(delay, zoom, inertia):
    rig = Rig(delay=delay, zoom=zoom, inertia=inertia)
    approach, rest = rig.run(9), rig.run(3)
    assert -approach.x.min() < 0.2 * 0.4
    assert approach.y.max() < 0.2 * 0.3
    assert max(np.abs(rest.x).max(), np.abs(rest.y).max()) < ControlSettings.dead_zone
    assert max(np.ptp(rest.x), np.ptp(rest.y)) < 0.02
    assert rig.controller.calibration.delay == pytest.approx(delay + inertia, abs=0.08)
    assert rig.controller.calibration.gain[:2] == pytest.approx([zoom, zoom], rel=0.25)
    assert rig.controller.fault is None


@pytest.mark.parametrize("axis", Velocity._fields)
def test_a_mirrored_axis_is_corrected(axis):
    rig = Rig(zoom=2, mirrored=(axis,), settings=ControlSettings(target_height=0.45))
    end = rig.run(12)
    assert (end.x[-1], end.y[-1], end.height[-1]) == pytest.approx((0, 0, 0.45), abs=0.05)
    assert [name for name, gain in zip(Velocity._fields, rig.controller.calibration.gain, strict=True) if gain < 0] == [
        axis
    ]
    assert rig.run(1, state=State.LOST).height[-1] < 0.9 * end.height[-1]


def test_a_camera_that_does_not_move_is_reported_and_left_alone():
    rig = Rig(stuck=True)
    rig.run(7)
    assert "does not move" in rig.controller.fault
    assert not rig.run(3).command.any()


@pytest.mark.parametrize("delay", [0.1, 0.8])
def test_it_learns_from_the_operator_and_leads_a_walker(delay):
    rig = Rig(delay=delay)
    rig.target[1] = 0
    assert not rig.run(2, state=State.SEARCHING, speed=(0.3, 0, 0), operator=Velocity(0.5)).command.any()
    assert rig.controller.calibration.gain[0] == pytest.approx(1, rel=0.15)
    assert np.abs(rig.run(7, speed=(0.3, 0, 0)).x[-30:]).max() < 0.06


def test_the_gain_follows_a_zoom_made_with_no_pan():
    rig = Rig(delay=0.8)
    rig.run(6)
    rig.run(4, state=State.SEARCHING, operator=Velocity(zoom=1))
    assert rig.controller.calibration.gain[0] == pytest.approx(10, rel=0.2)


def test_an_end_stop_is_reported_and_does_not_spoil_the_gain():
    rig = Rig(right=1.1, delay=0.3)
    rig.run(10)
    assert "to pan:" in rig.controller.fault
    rig.target[0] = -0.2
    assert rig.run(5).x.max() < 0.08
    assert rig.controller.fault is None


def test_a_target_in_the_dead_zone_moves_nothing():
    rig = Rig()
    rig.target[:2] = 0.015
    rig.run(5)
    assert np.ptp(rig.run(5).x) < 0.005


def test_it_holds_the_size_of_a_target_that_recedes():
    rig = Rig(zoom=2)
    rig.target[:2] = 0
    assert rig.run(15, speed=(0, 0, -0.005)).height == pytest.approx(0.3, rel=0.25)
    assert rig.mount.pose.span < 0.33


def test_on_loss_it_looks_ahead_and_widens_and_then_rests():
    rig = Rig(zoom=4)
    rig.run(6, speed=(0.05, 0, 0))
    before, lost = rig.mount.pose, rig.run(5, state=State.LOST).command
    assert rig.mount.pose.x - rig.target[0] == pytest.approx(0.05, abs=0.025)
    assert rig.mount.pose.span > 1.3 * before.span
    assert not lost[3 * rig.fps :].any()


@pytest.mark.parametrize("steers_while_lost", [False, True])
def test_it_turns_back_to_a_target_that_was_steered_out_of_view_unless_the_operator_looks_on(steers_while_lost):
    rig, away = Rig(zoom=2), Velocity(0.5)
    rig.run(5)
    rig.run(1.2, operator=away)
    if steers_while_lost:
        rig.run(0.2, state=State.LOST)
    assert rig.run(1, state=State.LOST, operator=away).x[-1] < -1
    assert (abs(rig.run(5, state=State.LOST).x[-1]) < 0.2) != steers_while_lost


def test_the_operators_zoom_sets_the_shot_size_and_the_follow_goes_on():
    rig, walk = Rig(zoom=1.5, delay=0.3), (0.1, 0, 0)
    rig.run(6, speed=walk)
    assert np.abs(rig.run(1.5, speed=walk, operator=Velocity(zoom=0.5)).x).max() < 0.15
    assert rig.run(8, speed=walk).height[-1] == pytest.approx(0.3 * math.exp(0.6), rel=0.1)
    assert rig.controller.settings.target_height == pytest.approx(0.3 * math.exp(0.6), rel=0.1)


def test_headroom_top_speed_and_no_zoom_are_kept():
    rig = Rig(zoom=2, settings=ControlSettings(target_height=0.6, headroom=0.3, top_speed=0.1, zoom=False))
    end = rig.run(12)
    assert 0.5 + end.y[-1] - end.height[-1] / 2 == pytest.approx(0.3, abs=0.05)
    assert np.abs(end.command).max(axis=0).tolist() == [0.1, 0.1, 0]
    assert not rig.run(3, state=State.LOST).command[:, 2].any()


@pytest.mark.parametrize("zoom", [1, 4])
@pytest.mark.parametrize("kind", MOTORS)
def test_each_kind_of_motor_keeps_a_walker_in_view_and_is_calm_when_they_stand(kind, zoom):
    rig = Rig(zoom=zoom, delay=0.3, **MOTORS[kind])
    rig.target[:2] = np.array([-0.3, 0.1]) / zoom
    for way in (1, -1):
        walk = rig.run(6, speed=(0.11 * way, 0, 0))
        assert max(np.abs(walk.x).max(), np.abs(walk.y).max()) < 0.5
        assert rig.controller.fault is None
    assert reversals(rig.run(20).command) <= 2


def test_a_dead_band_that_the_operator_has_hidden_is_found():
    """Their command lies between two levels, so that the dead one below it seems to have been tried."""
    rig = Rig(delay=0.3, dead_band=0.19)
    rig.run(1, state=State.SEARCHING, operator=Velocity(0.2))
    rig.target[1] = 0
    assert abs(rig.run(8).x[-1]) < 0.08
    assert rig.controller.fault is None


def test_a_clicked_point_comes_to_the_middle():
    rig = Rig(delay=0.3)
    rig.controller.centre_on(WIDTH / 2 + 0.4 * HEIGHT, HEIGHT / 2 - 0.3 * HEIGHT)
    end = rig.run(6, state=State.SEARCHING)
    assert math.hypot(end.x[-1], end.y[-1]) < 0.07
    assert not end.command[-10:].any()


def test_a_wrong_height_is_refused():
    with pytest.raises(UsageError, match="share of the picture"):
        ControlSettings(target_height=40)


def test_a_session_and_the_controller_follow_the_first_walker():
    camera = VirtualCamera.over_scene(Mechanics(delay=0.3, mirrored=("pan",)), size=(480, 270), fps=15)
    session, controller = Session(), Controller()
    session.select((152, 108, 32, 85))
    for frame in camera.frames():
        result = session.update(frame)
        camera.move(controller.update(result, session.motion, (frame.width, frame.height), camera.velocity))
        if frame.time >= 12:
            break
    assert result.state == State.TRACKING
    assert camera.mount.pose.x == pytest.approx(-1.5 + 0.8 * 12, abs=0.5)
    assert camera.mount.pose.span == pytest.approx(5.6, rel=0.3)
