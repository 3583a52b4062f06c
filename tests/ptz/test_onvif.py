import asyncio
import logging
import threading
import traceback
from contextlib import ExitStack, closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from onvif import ONVIFCamera
from onvif_endpoint import PASSWORD, USER, Endpoint
from recording_camera import RecordingCamera, eventually

from lockon.errors import LockonError, UsageError
from lockon.ptz import onvif_camera
from lockon.ptz.camera import STILL, CameraError, Velocity
from lockon.ptz.drive import Drive
from lockon.ptz.onvif import camera_password, open_camera
from lockon.ptz.virtual import VirtualCamera

MOVE = Velocity(0.5, -0.25, 0.125)
MONTHS = timedelta(days=200)
PROFILES = (("fixed", False), ("main", True), ("sub stream", True))


@pytest.fixture
def connect(monkeypatch):
    monkeypatch.setattr(onvif_camera, "STALE_AFTER", 10)  # a busy machine must not drop moves

    def connect(suffix="", password=PASSWORD, **quirks):
        endpoint = stack.enter_context(Endpoint(RecordingCamera(), **quirks))
        return stack.enter_context(closing(open_camera(endpoint.url + suffix, password))), endpoint

    with ExitStack() as stack:
        yield connect


@pytest.mark.parametrize(
    "quirks",
    [
        {},
        {"status": "stuck"},
        {"status": "malformed"},
        {"ignores_timeout": True},
        {"rejects_timeout": True},
        {"stop": "ignored"},
        {"stop": "refused"},
        {"stop": "ignored", "rejects_timeout": True},
        {"ignores_zero": True},
        {"clock_error": MONTHS},
        {"clock_error": -MONTHS},
        {"authentication": "digest"},
        {"authentication": "digest", "open_reading": True, "clock_error": MONTHS},
        {"has_get_services": False},
        {"profiles": PROFILES},
    ],
    ids=str,
)
def test_moves_and_stops_whatever_the_quirk(connect, quirks):
    camera, endpoint = connect(**quirks)
    for velocity in (MOVE, Velocity(pan=-1)):  # the second needs explicit zeros
        camera.move(velocity)
        assert endpoint.camera.velocity == velocity
    camera.stop()
    assert endpoint.camera.velocity == STILL
    assert not any(request.token and request.authorization for request in endpoint.requests)
    assert (endpoint.requests[0].operation, endpoint.requests[0].token) == ("GetSystemDateAndTime", False)
    assert not endpoint.received("GetStatus") + endpoint.received("GetPresets")


def test_the_camera_stops_by_itself_when_we_are_cut_off(connect):
    camera, endpoint = connect()
    camera.move(MOVE)
    eventually(lambda: endpoint.camera.velocity == STILL)
    assert endpoint.camera.moves == [MOVE]


def test_a_refused_timeout_is_not_sent_with_every_move(connect):
    camera, endpoint = connect(rejects_timeout=True)
    camera.move(MOVE)
    camera.move(MOVE)
    assert [move.findtext("{*}Timeout") for move in endpoint.received("ContinuousMove")] == ["PT1S", None, None]


def test_each_reboot_may_reset_the_clock(connect):
    camera, endpoint = connect()
    for error in (MONTHS, -100 * MONTHS, timedelta()):
        endpoint.quirks.clock_error = error
        camera.move(MOVE)
    assert endpoint.camera.moves == [MOVE] * 3


def test_a_move_that_went_stale_while_connecting_is_dropped(connect, monkeypatch):
    camera, endpoint = connect()
    monkeypatch.setattr(onvif_camera, "STALE_AFTER", 1e-6)
    with pytest.raises(CameraError, match="slow"):
        camera.move(MOVE)
    assert not endpoint.received("ContinuousMove")


def test_neither_an_advertised_address_nor_a_proxy_is_used(connect, monkeypatch):
    with Endpoint(RecordingCamera()) as other:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://{other.host}")
        monkeypatch.setenv("no_proxy", "")
        camera, endpoint = connect(advertised=other.host)
        camera.move(MOVE)
    assert (endpoint.camera.moves, other.requests) == ([MOVE], [])


@pytest.mark.parametrize("name", ["sub%20stream", "token-sub%20stream"])
def test_a_profile_can_be_chosen(connect, name):
    camera, endpoint = connect(f"/onvif/device_service?profile={name}", profiles=PROFILES)
    camera.move(MOVE)
    assert endpoint.received("ContinuousMove")[0].findtext("{*}ProfileToken") == "token-sub stream"


@pytest.mark.parametrize(
    ("suffix", "profiles", "message"),
    [
        ("?profile=fixed", PROFILES, "no PTZ profile 'fixed'; it has 'main', 'sub stream'"),
        ("", PROFILES[:1], "offers no ONVIF pan"),
        ("/wrong", PROFILES, "does not speak ONVIF"),
    ],
)
def test_a_camera_that_cannot_be_steered_says_why(connect, suffix, profiles, message):
    camera, _ = connect(suffix, profiles=profiles)
    with pytest.raises(CameraError, match=message):
        camera.stop()


@pytest.mark.parametrize(
    "quirks",
    [
        *({"authentication": kind} for kind in ("token", "digest", "basic")),
        {"denial": "FailedAuthentication"},
        {"denial": "FailedAuthentication", "open_reading": True},
        {"denial": "AMakersOwnCode"},
    ],
    ids=str,
)
def test_a_wrong_password_is_one_line_is_not_hammered_and_does_not_leak(connect, caplog, quirks):
    caplog.set_level(logging.DEBUG)
    secret = "hunter2"
    camera, endpoint = connect(password=secret, **quirks)
    counts = set()
    for _ in range(3):
        with pytest.raises(CameraError, match=r"^the camera at \S+ refused the password of 'operator'.*$") as caught:
            camera.stop()
        counts.add(len(endpoint.requests))
    assert len(counts) == 1
    assert caught.value.__context__ is None
    assert secret not in f"{caught.value!r} {camera!r} {vars(camera)} {caplog.text}"
    assert not any(request.authorization.startswith("Basic") for request in endpoint.requests)


def test_a_wrong_password_stays_below_a_lockout_for_half_an_hour(connect, monkeypatch):
    camera, endpoint = connect(password="hunter2")
    clock = SimpleNamespace()
    monkeypatch.setattr(onvif_camera, "time", clock)
    for second in range(1800):
        clock.monotonic = second.__float__
        with pytest.raises(CameraError):
            camera.stop()
    assert sum(request.token for request in endpoint.requests) == 2


def test_a_camera_that_is_down_is_a_fault_until_it_returns(connect):
    camera, endpoint = connect(down=True, ignores_timeout=True)
    with Drive(camera) as drive:
        eventually(lambda: "cannot be reached" in (drive.fault or ""))
        endpoint.quirks.down = False
        eventually(lambda: drive.fault is None)
        eventually(lambda: endpoint.camera.velocity == MOVE, repeating=lambda: drive.steer(MOVE))
        endpoint.quirks.down = True
        eventually(lambda: drive.fault)
        endpoint.quirks.down = False
        eventually(lambda: endpoint.camera.velocity == STILL and drive.fault is None)


def test_a_stop_does_not_queue_behind_a_slow_move(connect, monkeypatch):
    monkeypatch.setattr(onvif_camera, "ANSWER_WITHIN", 30)
    camera, endpoint = connect(ignores_timeout=True)
    arrived, released = threading.Event(), threading.Event()
    endpoint.quirks.before_move = lambda: (arrived.set(), released.wait(30))
    with Drive(camera) as drive:
        eventually(lambda: endpoint.camera.stops == 3)  # the login's Stop, then the opening Stop and zero velocity
        eventually(arrived.is_set, repeating=lambda: drive.steer(MOVE))
        eventually(lambda: endpoint.camera.stops == 5)
        assert not endpoint.camera.moves
        released.set()
    assert (endpoint.camera.moves, endpoint.camera.velocity) == ([MOVE], STILL)


@pytest.mark.parametrize(
    "url",
    [
        "onvif://me:hunter2@127.0.0.1",
        "onvif://me:hunter2/x@127.0.0.1",
        "onvif://me:[hunter2@127.0.0.1",
        "onvif://me@127.0.0.1:hunter2",
        "onvif://me@127.0.0.1?password=hunter2",
        "onvif://127.0.0.1",
        "onvif://me@",
        "http://me@127.0.0.1",
    ],
)
def test_a_bad_address_is_refused_and_not_quoted(url):
    with pytest.raises(UsageError, match="address") as caught:
        open_camera(url, "")
    assert caught.value.__context__ is None
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_the_password_comes_from_the_environment_or_a_terminal(monkeypatch):
    url = "onvif://me@127.0.0.1"
    monkeypatch.setattr("getpass.getpass", lambda prompt: f"typed at {prompt}")
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setenv("LOCKON_PTZ_PASSWORD", "set")
    assert camera_password(url) == "set"
    monkeypatch.delenv("LOCKON_PTZ_PASSWORD")
    assert camera_password(url) == "typed at Password for me@127.0.0.1: "
    monkeypatch.setattr("sys.stdin.isatty", lambda: False)
    with pytest.raises(UsageError, match="LOCKON_PTZ_PASSWORD"):
        camera_password(url)


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setattr("lockon.extras.find_spec", lambda module: None)
    with pytest.raises(LockonError, match=r"\[ptz\]"):
        open_camera("onvif://me@127.0.0.1", "")


def test_an_independent_client_drives_the_endpoint(monkeypatch):
    """onvif-zeep-async builds and reads its messages from the ONVIF schemas."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    async def drive(endpoint):
        client = ONVIFCamera("127.0.0.1", endpoint.port, USER, PASSWORD, no_cache=True, adjust_time=True)
        try:
            await client.update_xaddrs()
            profiles = await (await client.create_media_service()).GetProfiles()
            profile = {"ProfileToken": next(profile.token for profile in profiles if profile.PTZConfiguration)}
            ptz = await client.create_ptz_service()
            velocity = {"PanTilt": {"x": MOVE.pan, "y": MOVE.tilt}, "Zoom": {"x": MOVE.zoom}}
            await ptz.ContinuousMove({**profile, "Velocity": velocity, "Timeout": timedelta(seconds=30)})
            await ptz.Stop(profile)
            return await ptz.GetStatus(profile)
        finally:
            await client.close()

    with Endpoint(RecordingCamera(), profiles=PROFILES, clock_error=MONTHS, status="stuck", signs=(-1, 1, 0)) as end:
        assert asyncio.run(drive(end)).MoveStatus.PanTilt == "MOVING"
    assert (end.camera.moves, end.camera.velocity) == ([(-0.5, -0.25, 0)], STILL)


@pytest.mark.parametrize("sign", [1, -1, 0], ids=["true", "mirrored", "jammed"])
def test_the_virtual_camera_pans_behind_the_endpoint(connect, sign):
    camera, endpoint = connect(signs=(sign, 1, 1), ignores_timeout=True)
    endpoint.camera = virtual = VirtualCamera.over_scene(size=(64, 36), fps=5)
    camera.move(Velocity(pan=1))
    for _ in range(6):
        next(virtual.frames())
    travel = float(virtual.mount.pose.x)
    assert (travel > 0) - (travel < 0) == sign
