"""`lockon camera`, and `lockon serve` on the configuration that it prints, against stand-ins that film the park."""

import signal
import subprocess
import sys
from contextlib import redirect_stdout

import httpx
import pytest
from onvif_endpoint import USER, Endpoint
from pointing import until
from recording_camera import RecordingCamera
from rtsp_camera import RtspCamera, free_port
from visca_endpoint import ViscaEndpoint

from lockon.cli import main
from lockon.console.configuration import Configuration
from lockon.ptz.camera import STILL
from lockon.ptz.mount import Mechanics
from lockon.ptz.virtual import VirtualCamera

SECRET = "Tr0ub4dor"


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setattr("onvif_endpoint.PASSWORD", SECRET)
    monkeypatch.setenv("LOCKON_PTZ_PASSWORD", SECRET)


@pytest.fixture
def inspect(capsys, tmp_path):
    def inspect(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(["camera", *arguments])
        printed, said = capsys.readouterr()
        assert SECRET not in printed + said
        (tmp_path / "hall.toml").write_text(printed)
        return ending.value.code, said, Configuration(tmp_path / "hall.toml").settings

    return inspect


def test_with_no_stream_it_lists_and_nudges_and_leaves_it_stopped(inspect):
    with ViscaEndpoint(RecordingCamera(), "visca", has_zoom=False) as endpoint:
        status, said, settings = inspect(endpoint.url)
    assert (status, settings.ptz, settings.framing.zoom) == (0, endpoint.url, False)
    assert "axes     pan, tilt\n" in said and "nudged up, then down" in said
    ways = {tuple((speed > 0) - (speed < 0) for speed in move) for move in endpoint.camera.moves}
    assert (ways, endpoint.camera.velocity) == ({(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)}, STILL)


def test_the_configuration_is_utf_8_where_redirected_output_is_not(monkeypatch, tmp_path):
    monkeypatch.setattr("lockon.ptz.nudging.Nudger.nudge", lambda *_: None)
    with (
        Endpoint(RecordingCamera(), presets=("舞台",), stream="") as endpoint,
        (tmp_path / "hall.toml").open("w", encoding="cp1252") as file,
        redirect_stdout(file),
        pytest.raises(SystemExit) as ending,
    ):
        main(["camera", endpoint.url])
    assert ending.value.code == 0
    assert '# home = "舞台"' in (tmp_path / "hall.toml").read_text(encoding="utf-8")


def test_a_failure_names_the_step_and_what_to_try(inspect, monkeypatch):
    with Endpoint(RecordingCamera()) as endpoint, ViscaEndpoint(RecordingCamera(), "visca+udp", asleep=True) as asleep:
        stream = f"rtsp://me:{SECRET}@127.0.0.1:{free_port()}/main"
        for arguments, step, advice in [
            ([f"onvif://me@127.0.0.1:{free_port()}"], "connecting", "Turn ONVIF on"),
            ([endpoint.url.replace(USER, "nobody")], "connecting", "ONVIF accounts"),
            ([f"visca+tcp://127.0.0.1:{free_port()}"], "connecting", "try the other forms"),
            ([asleep.url], "connecting", "standby"),
            ([endpoint.url, "--stream", stream], "opening the stream", "in a player"),
        ]:
            status, said, _ = inspect(*arguments)
            assert (status, f"lockon: {step} failed: " in said, advice in said) == (1, True, True)
    assert not endpoint.camera.moves


def test_one_address_is_enough_to_measure_a_camera_and_to_run_it_unattended(inspect, require_program, tmp_path):
    virtual = VirtualCamera.over_scene(Mechanics(delay=0.2, mirrored=("pan",)), size=(320, 180), fps=15)
    with (
        RtspCamera(require_program("mediamtx"), tmp_path, films=virtual.frames(), login=(USER, SECRET)) as rtsp,
        Endpoint(
            virtual, spaces=("PanTilt",), ignores_timeout=True, stream=f"rtsp://camera.invalid:{rtsp.port}/cam"
        ) as onvif,
    ):
        status, said, settings = inspect(onvif.url)
        assert (status, settings.source, virtual.velocity) == (0, onvif.url, STILL)
        assert "pan      mirrored" in said and "tilt     goes up" in said
        assert int(said.split("delay")[1].split()[0]) >= 250
        command = [sys.executable, "-m", "lockon", "serve", "--port=0", "--config", tmp_path / "hall.toml"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                link = next(line for line in process.stderr if "console is at" in line).split()[4]
                until(lambda: onvif.received("GotoHomePosition"))
                until(lambda: httpx.get(link + "api/state", trust_env=False).json()["state"] == "tracking")
                until(lambda: virtual.velocity != STILL)
                process.send_signal(
                    signal.SIGHUP if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN else signal.SIGTERM
                )
                assert (process.wait(60), virtual.velocity) == (0, STILL)
            finally:
                process.kill()
