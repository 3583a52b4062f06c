import socket
from contextlib import ExitStack, closing, suppress

import pytest
from recording_camera import RecordingCamera, eventually
from visca_endpoint import DONE, SCHEMES, ViscaEndpoint

from lockon.ptz.address import parse_address
from lockon.ptz.camera import STILL, CameraError, CameraRefusal, Velocity
from lockon.ptz.drive import Drive
from lockon.ptz.opening import connect as connect_to
from lockon.ptz.visca import link
from lockon.ptz.visca.camera import turn_command, zoom_command

MOVE = Velocity(0.5, -0.25, 1)
each_form = pytest.mark.parametrize("scheme", SCHEMES)


@pytest.fixture
def connect():
    def connect(scheme, **switches):
        endpoint = stack.enter_context(ViscaEndpoint(RecordingCamera(), scheme, **switches))
        return stack.enter_context(closing(connect_to(endpoint.url))), endpoint

    with ExitStack() as stack:
        yield connect


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(link, "ANSWER_WITHIN", 0.005)


@pytest.mark.parametrize(
    ("command", "velocity", "packet"),
    [
        (turn_command, (0, 1, 0), "81 01 06 01 01 14 03 01 FF"),  # Up
        (turn_command, (0, -0.001, 0), "81 01 06 01 01 01 03 02 FF"),  # Down
        (turn_command, (-1, 0, 0), "81 01 06 01 18 01 01 03 FF"),  # Left
        (turn_command, (0.5, 0, 0), "81 01 06 01 0C 01 02 03 FF"),  # Right
        (turn_command, (-1, 1, 0), "81 01 06 01 18 14 01 01 FF"),  # UpLeft
        (turn_command, (1, -1, 0), "81 01 06 01 18 14 02 02 FF"),  # DownRight
        (turn_command, (0, 0, 1), "81 01 06 01 01 01 03 03 FF"),  # Stop
        (zoom_command, (0, 0, 1), "81 01 04 07 27 FF"),  # Tele (Variable)
        (zoom_command, (0, 0, -0.001), "81 01 04 07 30 FF"),  # Wide (Variable)
        (zoom_command, (1, 1, 0), "81 01 04 07 00 FF"),  # Stop
    ],
)
def test_commands_are_those_of_the_makers_tables(command, velocity, packet):
    assert command(Velocity(*velocity)) == bytes.fromhex(packet)


def test_each_form_has_its_usual_port():
    assert [parse_address(f"{scheme}://camera.invalid").port for scheme in SCHEMES] == [52381, 1259, 5678]


def test_sonys_framing_resets_the_count_and_numbers_each_message(connect, monkeypatch):
    monkeypatch.setattr(link, "ANSWER_WITHIN", 10)  # so that a busy machine repeats nothing
    camera, endpoint = connect("visca")
    camera.go_home("3")
    camera.go_home(None)
    assert [message.hex(" ") for message in endpoint.heard] == [
        "02 00 00 01 00 00 00 00 01",
        "01 00 00 07 00 00 00 01 81 01 04 3f 02 03 ff",
        "01 00 00 05 00 00 00 02 81 01 06 04 ff",
        "01 00 00 09 00 00 00 03 81 01 04 47 00 00 00 00 ff",
    ]


@each_form
@pytest.mark.parametrize("switches", [{}, {"acknowledges": False}, {"busy_for": 2}], ids=str)
def test_it_moves_and_stops(connect, scheme, switches):
    camera, endpoint = connect(scheme, **switches)
    camera.move(MOVE)
    eventually(lambda: endpoint.camera.velocity == MOVE)
    camera.stop()
    assert endpoint.camera.velocity == STILL


@each_form
def test_a_stop_that_returns_has_arrived_although_a_fifth_of_the_packets_are_lost(connect, scheme, hasty):
    camera, endpoint = connect(scheme, loss=0.2)
    stopped = 0
    for _ in range(40):
        with suppress(CameraError):
            camera.move(MOVE)
            camera.stop()
            assert endpoint.camera.velocity == STILL
            stopped += 1
    assert stopped > 10


def test_a_late_answer_to_a_move_is_not_taken_for_a_stops():
    class Wire:
        """It loses the first stop, and only then delivers the answer to the first move."""

        def __init__(self):
            self.sent, self.script, self.due = [], [None, DONE[0], DONE[0], DONE[0], DONE[0]], None

        def send(self, data):
            self.sent.append(data)
            self.due = self.script.pop(0)

        def receive(self, seconds):
            due, self.due = self.due, None
            return due

    wire, stop = Wire(), turn_command(STILL)
    line = link.Link(wire)
    line.ask(turn_command(MOVE), 3)
    line.ask(stop, 3, certain=True)
    assert wire.sent.count(stop) == 2


def test_another_controllers_numbers_do_not_lock_us_out(connect):
    camera, endpoint = connect("visca")
    camera.stop()
    endpoint.number = 5000
    camera.move(MOVE)
    assert endpoint.camera.velocity == MOVE


def test_a_cut_connection_is_made_again(connect):
    camera, endpoint = connect("visca+tcp")
    camera.move(MOVE)
    endpoint.peers[0].shutdown(socket.SHUT_RDWR)
    camera.stop()
    assert endpoint.camera.velocity == STILL


def test_a_camera_may_answer_to_its_own_port(connect):
    try:
        camera, endpoint = connect("visca", host="127.0.0.2", answers_to_own_port=True)
    except OSError:
        pytest.skip("this system has only one loopback address")
    camera.move(MOVE)
    assert endpoint.camera.velocity == MOVE


def test_a_camera_with_no_zoom_still_turns(connect):
    camera, endpoint = connect("visca", has_zoom=False)
    assert camera.abilities() == (("pan", "tilt"), None, {"model": "maker 0001, model 0513"})
    camera.move(MOVE)
    assert endpoint.camera.velocity == MOVE._replace(zoom=0)


def test_standby_and_a_wrong_preset_are_named(connect):
    camera, _ = connect("visca+udp", asleep=True)
    with pytest.raises(CameraRefusal, match="cannot obey"):
        camera.stop()
    with pytest.raises(CameraRefusal, match="a number from 0 to 254, not 'Lectern'"):
        camera.go_home("Lectern")


@each_form
def test_a_stop_is_repeated_through_an_outage(connect, scheme, hasty):
    camera, endpoint = connect(scheme)
    with Drive(camera) as drive:
        eventually(lambda: endpoint.camera.velocity == MOVE, repeating=lambda: drive.steer(MOVE))
        endpoint.loss = 1
        eventually(lambda: "does not answer" in (drive.fault or ""))
        endpoint.loss = 0
        eventually(lambda: endpoint.camera.velocity == STILL and drive.fault is None)
