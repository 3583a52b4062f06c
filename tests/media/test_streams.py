"""Real connections on loopback: RTSP from mediamtx, and HTTP."""

import base64
import csv
import logging
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from rtsp_camera import PASSWORD, RtspCamera, free_port

from lockon.errors import LockonError, SourceError
from lockon.media.source import open_source
from lockon.ptz.opening import with_stream_password

LOGIN = base64.b64encode(f"viewer:{PASSWORD}".encode()).decode()


@pytest.fixture(scope="module", autouse=True)
def ffmpeg_logs_everything():
    """It outlasts `camera`, since PyAV aborts if logging is turned off while another thread logs."""
    av.logging.set_level(av.logging.TRACE)
    yield
    av.logging.set_level(None)


@pytest.fixture(autouse=True)
def no_password_in_any_log(caplog, capfd):
    caplog.set_level(1)
    yield
    said = "".join([*capfd.readouterr(), *map(logging.LogRecord.getMessage, caplog.get_records("call"))])
    assert PASSWORD not in said
    assert LOGIN not in said


@pytest.fixture(scope="module")
def camera(require_program, tmp_path_factory):
    with RtspCamera(require_program("mediamtx"), tmp_path_factory.mktemp("rtsp")) as running:
        yield running


@pytest.fixture
def web(tmp_path):
    """A server with a login and no ranges. Its MP4 has the index last, and is longer than FFmpeg's buffer."""
    noise = np.random.default_rng(0).integers(0, 255, (20, 180, 320, 3), np.uint8)
    with av.open(tmp_path / "noise.mp4", "w") as output:
        stream = output.add_stream("h264", 10, {"preset": "ultrafast"}, width=320, height=180)
        for rgb in [*noise, None]:
            output.mux(stream.encode(None if rgb is None else av.VideoFrame.from_ndarray(rgb, "rgb24")))
    files = {"/noise.mp4": (tmp_path / "noise.mp4").read_bytes(), "/page": b"<html>Please log in</html>"}
    jpeg = cv2.imencode(".jpg", np.full((90, 160, 3), (0, 0, 255), np.uint8))[1].tobytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                if self.headers["Authorization"] != f"Basic {LOGIN}":
                    self.answer(401, "WWW-Authenticate", 'Basic realm="cam"')
                elif self.path in files:
                    self.answer(200, "Content-Length", len(files[self.path]))
                    self.wfile.write(files[self.path])
                else:
                    self.answer(200, "Content-Type", "multipart/x-mixed-replace;boundary=cut")
                    head = f"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    while self.wfile.write(head.encode() + jpeg + b"\r\n"):
                        time.sleep(0.02)

        def answer(self, status, *header):
            self.send_response_only(status)
            self.send_header(*header)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://viewer:{PASSWORD}@127.0.0.1:{server.server_port}"
        server.shutdown()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def refusal(url):
    with pytest.raises(LockonError) as caught:
        list(open_source(url))
    error = caught.value
    while error:
        assert PASSWORD not in f"{error} {error!r}"
        error = error.__context__
    return str(caught.value)


@pytest.mark.parametrize("outage", [("kill", "start"), ("stall", "resume")])
def test_frames_resume_after_an_outage(camera, outage, caplog):
    with open_source(camera.url) as source:
        assert (source.live, source.name) == (True, f"rtsp://127.0.0.1:{camera.port}/...")
        frames = iter(source)
        before = next(frames)
        getattr(camera, outage[0])()
        wait_until(lambda: source.fault and "reconnecting" in caplog.text)
        getattr(camera, outage[1])()
        wait_until(lambda: source.fault is None)
        after = next(frames)
    assert after.index > before.index
    assert after.time - before.time == pytest.approx((camera.number(after) - camera.number(before)) / camera.fps, abs=2)


def test_a_patient_source_waits_for_its_server(camera):
    camera.kill()
    with open_source(camera.url, patient=True) as source:
        wait_until(lambda: "the connection is refused" in source.fault)
        camera.start()
        assert next(iter(source)).width == 320


def test_the_password_may_come_from_the_environment(camera, monkeypatch):
    monkeypatch.setenv("LOCKON_STREAM_PASSWORD", PASSWORD)
    assert (
        with_stream_password(camera.url.replace(f":{PASSWORD}", "")) == with_stream_password(camera.url) == camera.url
    )


def test_a_wrong_path_is_said_in_plain_words(camera):
    assert refusal(camera.url + "2").endswith("it refuses the request; check the path")


def test_a_camera_that_offers_only_udp_is_read(require_program, tmp_path):
    with (
        RtspCamera(require_program("mediamtx"), tmp_path, transport="udp") as camera,
        open_source(camera.url) as source,
    ):
        assert next(iter(source)).width == 320


def test_a_wrong_password_is_named_but_not_shown(camera):
    assert "password is wrong" in refusal(camera.url.replace("viewer", "nobody"))


def test_a_patient_source_does_not_repeat_a_wrong_password(camera, monkeypatch):
    attempts, connect = [], av.open
    monkeypatch.setattr(av, "open", lambda *given, **options: attempts.append(1) or connect(*given, **options))
    with open_source(camera.url.replace("viewer", "nobody"), patient=True) as source:
        wait_until(lambda: "password is wrong" in source.fault)
        time.sleep(1)  # any other failure would be retried three times in this
    assert len(attempts) == 1


@pytest.mark.parametrize("scheme", ["rtsp://", "RTSP://", "http://", "rstp://", "rtsp:/", ""])
def test_what_cannot_be_opened_is_one_safe_error(scheme):
    assert "127.0.0.1" in refusal(f"{scheme}viewer:{PASSWORD}@127.0.0.1:{free_port()}/cam?pwd={PASSWORD}")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_track_and_keeps_its_outputs(camera, ending, tmp_path):
    outputs = ["--out", "rows.csv", "--video", "seen.mp4", "--save-target", "target.npz", "--threads", "1"]
    command = [sys.executable, "-m", "lockon", "track", camera.url, "--box", "140,60,30,60", *outputs]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        try:
            wait_until(lambda: any(path.read_text().count("\n") > 3 for path in tmp_path.glob("rows*")))
        finally:
            process.send_signal(ending)
    assert process.returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rows.csv", "seen.mp4", "target.npz"]
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert len(list(open_source(tmp_path / "seen.mp4"))) == len(rows)


def test_a_file_over_http_gives_every_frame_and_ends(web, tmp_path):
    source = open_source(f"{web}/noise.mp4")
    assert (source.live, source.frame_count, PASSWORD in source.name) == (False, 20, False)
    for remote, local in zip(source, open_source(tmp_path / "noise.mp4"), strict=True):
        assert remote.time == local.time
        assert np.array_equal(remote.rgb, local.rgb)


def test_motion_jpeg_is_live(web):
    with open_source(f"{web}/video") as source:
        first, second = islice(source, 2)
    assert source.live
    assert second.time > first.time
    assert first.rgb[0, 0] == pytest.approx([255, 0, 0], abs=3)


def test_a_web_page_is_refused(web):
    assert refusal(f"{web}/page").startswith("cannot open http://127.0.0.1")


def test_a_wrong_http_password_is_named(web):
    with pytest.raises(SourceError, match="password is wrong"):
        open_source(web.replace("viewer", "nobody"))
