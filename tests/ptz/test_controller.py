import math
from typing import NamedTuple

import numpy as np
import pytest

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
            Result(self.index, self.index / self.fps, state, box), motion, SIZE, self.command
        )
        self.command = wanted if operator is None else operator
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
    assert max(np.abs(rest.x).max(), np.abs(rest.y).max()) < 0.05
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


def test_on_loss_it_stops_turning_at_once_and_zooms_out_for_a_while():
    rig = Rig(zoom=4)
    assert rig.run(4, speed=(0.05, 0, 0)).command[-1, 0] > 0
    lost = rig.run(4, state=State.LOST).command
    assert not lost[:, :2].any()
    assert lost[0, 2] < 0
    assert not lost[2 * rig.fps :].any()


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
