import json
import signal
import socket as sockets
import subprocess
import sys
from fractions import Fraction

import cv2
import numpy as np
import pytest
from onvif_endpoint import PASSWORD, Endpoint
from recording_camera import RecordingCamera, eventually
from websockets.sync.client import connect

from lockon.cli import main
from lockon.console.shot import Shot
from lockon.media.video_writer import open_video
from lockon.ptz.camera import STILL


def send(socket, do, **details):
    socket.send(json.dumps({"do": do, **details}))


def next_shot(socket):
    while isinstance(packet := socket.recv(60), str):
        pass
    end = 4 + int.from_bytes(packet[:4])
    shot = json.loads(packet[4:end])
    jpeg = np.frombuffer(packet, np.uint8, offset=end + shot["grid"][0] * shot["grid"][1])
    return {**shot, "picture": cv2.imdecode(jpeg, cv2.IMREAD_COLOR)}


def next_with(socket, key):
    while isinstance(message := socket.recv(60), bytes) or not json.loads(message).get(key):
        pass
    return json.loads(message)[key]


@pytest.fixture
def numbered(tmp_path):
    """Frames whose brightness is ten times their number."""
    (folder := tmp_path / "frames").mkdir()
    for index in range(20):
        cv2.imwrite(str(folder / f"{index}.png"), np.full((90, 160, 3), 10 * index, np.uint8))
    return folder


def test_a_stalled_viewer_holds_nobody_up_and_then_gets_the_newest(console, numbered):
    served = console(numbered)
    with connect(served.socket, proxy=None) as stalled, connect(served.socket, proxy=None) as lively:
        assert next_shot(stalled)["frame"] == 0
        send(lively, "play", on=True)
        while (shot := next_shot(lively))["frame"] < 19:
            assert shot["picture"].mean() == pytest.approx(10 * shot["frame"], abs=2)
            send(lively, "next")
        send(stalled, "next")
        assert next_shot(stalled)["frame"] == 19


def test_only_pictures_that_are_asked_for_are_encoded_and_only_once(console, numbered, monkeypatch):
    encoded, encode = [], Shot._encoded
    monkeypatch.setattr(Shot, "_encoded", lambda shot: encoded.append(shot.result.frame) or encode(shot))
    served = console(numbered)
    with connect(served.socket, proxy=None) as first, connect(served.socket, proxy=None) as second:
        assert next_shot(first)["frame"] == next_shot(second)["frame"] == 0
        send(first, "play", on=True)
        eventually(lambda: served.desk.shot.frame.index == 19)
    assert encoded == [0]


def test_a_bad_command_gets_a_notice_and_the_socket_lives_on(console, short_clip):
    with connect(console(short_clip, "virtual").socket, proxy=None) as socket:
        next_shot(socket)
        for command, words in [
            ("{", "not a command"),
            ('{"do": "steer", "velocity": [NaN, 0, 0]}', "finite"),
            ('{"do": "select", "choice": 77}', "candidate 77"),
            ('{"do": "seek", "frame": 7}', "not a command"),
            ('{"do": "select", "choice": [900, 900, 10, 10]}', "outside"),
            ('{"do": "tracker", "name": "magic"}', "unknown tracker"),
        ]:
            socket.send(command)
            assert words in next_with(socket, "notice")


def test_sigterm_completes_the_recording(tmp_path):
    command = [sys.executable, "-m", "lockon", "serve", "demo", "--port=0", "--threads=1", "--recordings", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = next(line for line in process.stderr if "compiling" not in line).split()[4]
            assert link.startswith("http://127.0.0.1:")
            with connect(link.replace("http", "ws") + "socket", proxy=None, max_queue=None) as socket:
                next_shot(socket)
                send(socket, "record", on=True)
                next_with(socket, "recording")
                process.send_signal(signal.SIGTERM)
                assert process.wait(60) == 0
            assert all("compiling" in line for line in process.stderr)
        finally:
            process.kill()
    assert sorted(path.suffix for path in tmp_path.iterdir() if "partial" not in path.name) == [".csv", ".mp4"]


def test_an_onvif_camera_is_steered_without_video_and_stops_with_the_socket(console, monkeypatch):
    monkeypatch.setenv("LOCKON_PTZ_PASSWORD", PASSWORD)
    monkeypatch.setattr("lockon.ptz.drive.HOLD", 600)  # so that the stop is not a command that lapsed
    camera = RecordingCamera()
    with Endpoint(camera, ignores_timeout=True) as endpoint, sockets.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        served = console(f"rtsp://127.0.0.1:{silent.getsockname()[1]}/live", endpoint.url)
        with connect(served.socket, proxy=None) as socket:
            send(socket, "steer", velocity=[0.5, 0, 0])
            eventually(lambda: camera.velocity.pan == 0.5)
        eventually(lambda: camera.velocity == STILL)
        served.desk.drive.close()


def test_a_virtual_camera_over_a_file_turns_to_a_point_and_reports_the_end(console, short_clip):
    with connect(console(short_clip, "virtual").socket, proxy=None) as socket:
        next_shot(socket)
        send(socket, "centre", point=[300, 90])
        while not any(next_with(socket, "camera")["applied"]):
            pass
        assert next_with(socket, "fault") == "the video has ended"


def test_a_virtual_camera_keeps_a_folders_rate_and_a_videos_shape(console, numbered, tmp_path):
    with connect(console(numbered, "virtual", fps=50).socket, proxy=None) as socket:
        while (shot := next_shot(socket))["frame"] == 0:
            send(socket, "next")
    assert shot["time"] == pytest.approx(shot["frame"] / 50)
    with open_video(tmp_path / "squeezed.mp4", 10) as video:
        video.write(np.zeros((90, 120, 3), np.uint8), 0.0, Fraction(4, 3))
    with connect(console(tmp_path / "squeezed.mp4", "virtual").socket, proxy=None) as socket:
        assert next_shot(socket)["aspect"] == pytest.approx(16 / 9)


def test_wrong_calls_are_explained(console, short_clip, capsys, restore_threads):
    for arguments, status, words in [
        (["demo", "--port", str(console(short_clip).port)], 1, "cannot listen"),
        (["demo", "--port", "0", "--tracker", "magic"], 2, "unknown tracker"),
        ([str(short_clip), "--port", "0", "--ptz", "onvif://admin@127.0.0.1"], 2, "--ptz virtual"),
        (["--port", "0"], 2, "give a SOURCE"),
        (["visca://127.0.0.1", "--port", "0"], 2, "VISCA carries no picture"),
        (["demo", "--port", "0", "--config", "absent.toml"], 2, "cannot read absent.toml"),
        ([str(short_clip), "--port", "0", "--target", "him.npz"], 2, "for a live source"),
        (["demo", "--port", "0", "--marks", "marks.csv"], 2, "--marks is for a file"),
        ([str(short_clip), "--port", "0", "--marks", str(short_clip)], 2, "would overwrite"),
    ]:
        with pytest.raises(SystemExit) as ending:
            main(["serve", *arguments])
        assert ending.value.code == status and words in capsys.readouterr().err
