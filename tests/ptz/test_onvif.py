import asyncio
import logging
import re
import ssl
import threading
import traceback
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from xml.etree.ElementTree import tostring

import onvif
import pytest
import trustme
import zeep
from lxml import etree
from onvif import ONVIFCamera
from onvif.transport import AsyncSafeTransport as LocalSchemas
from onvif_endpoint import NAMESPACES, PASSWORD, USER, Endpoint
from recording_camera import RecordingCamera, eventually

from lockon.errors import LockonError, UsageError
from lockon.ptz.camera import STILL, CameraError, CameraRefusal, Velocity
from lockon.ptz.drive import Drive
from lockon.ptz.onvif import camera as onvif_camera
from lockon.ptz.onvif import camera_password, open_camera, profile, soap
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
        {"authentication": "digest", "minds_header": True},
        {"lingers": True},
        {"lingers": True, "authentication": "digest"},
        *({"get_services_status": status} for status in (404, 405, 415, 501)),
        {"media": "media2", "profiles": PROFILES},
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


@pytest.mark.parametrize("honest", [True, False, None], ids=["honest", "boastful", "silent"])
@pytest.mark.parametrize(("space", "axes"), [("PanTilt", ("pan", "tilt")), ("Zoom", ("zoom",))])
def test_only_the_axes_that_exist_are_sent(connect, space, axes, honest):
    advertised = {True: (space,), False: ("PanTilt", "Zoom"), None: None}[honest]
    camera, endpoint = connect(spaces=(space,), advertised_spaces=advertised)
    camera.move(MOVE)
    assert endpoint.camera.velocity == Velocity(**{axis: getattr(MOVE, axis) for axis in axes})
    camera.stop()
    assert (endpoint.camera.velocity, camera.abilities().axes) == (STILL, axes)


def test_a_zoom_that_takes_only_zero_does_not_block_the_pan(connect):
    camera, endpoint = connect(spaces=("PanTilt",), takes_any_zero=True, ignores_zero=True)
    camera.move(MOVE)
    assert endpoint.camera.velocity == MOVE._replace(zoom=0)
    assert endpoint.received("ContinuousMove")[-1].findtext("{*}Timeout") == profile.MOVE_TIMEOUT


def test_presets_go_by_name_or_token_and_a_wrong_one_lists_them(connect):
    camera, endpoint = connect(presets=("Lectern", "Stage"))
    for preset in ("Stage", "1", None):
        camera.go_home(preset)
    assert endpoint.camera.homes == ["Stage", "Lectern", None]
    with pytest.raises(CameraRefusal, match="no preset 'Altar'; it has 'Lectern', 'Stage'"):
        camera.go_home("Altar")
    endpoint.quirks.has_home = False
    with pytest.raises(CameraRefusal, match="no home position"):
        camera.go_home(None)


@pytest.mark.parametrize("media", ["media", "media2"])
def test_the_stream_is_on_the_host_that_we_reached(connect, media):
    camera, _ = connect(media=media, stream="rtsp://old:login@camera.invalid:8554/live?a=1&amp;b=2")
    login = "operator:s3cr%3At%2F%40%3C%C3%A9%26"
    assert camera.stream_address() == f"rtsp://{login}@127.0.0.1:8554/live?a=1&b=2"


def test_https_needs_a_trusted_or_a_named_certificate(monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with Endpoint(RecordingCamera(), tls) as endpoint:

        def stop(suffix=""):
            with closing(open_camera(endpoint.url + suffix, PASSWORD)) as camera:
                camera.stop()

        for suffix in ("", "?fingerprint=" + "0" * 64, "?fingerprint="):
            with pytest.raises(CameraError, match="not trusted") as caught:
                stop(suffix)
        assert not endpoint.requests
        stop(re.search(r"\?fingerprint=\w+", str(caught.value))[0])
        with authority.cert_pem.tempfile() as path:
            monkeypatch.setenv("SSL_CERT_FILE", path)
            stop()
    assert len(endpoint.received("Stop")) == 2


def test_our_requests_fit_the_onvif_schemas(connect):
    camera, endpoint = connect(presets=("Lectern",), has_get_services=False)
    camera.move(MOVE), camera.stop(), camera.go_home("Lectern"), camera.go_home(None)
    camera.abilities(), camera.stream_address()
    folder = Path(onvif.__file__).with_name("wsdl")
    schemas = {
        NAMESPACES[service]: zeep.Client(str(folder / f"{name}.wsdl"), transport=LocalSchemas())
        for service, name in (("device", "devicemgmt"), ("media", "media"), ("ptz", "ptz"))
    }
    for request in endpoint.requests:
        schema = schemas[request.body.tag[1:].split("}")[0]]
        read = schema.get_element(request.body.tag).parse(etree.fromstring(tostring(request.body)), schema.wsdl.types)
        if request.operation == "ContinuousMove" and read.Velocity.Zoom.x:
            assert (read.Velocity.PanTilt.x, read.Velocity.PanTilt.y, read.Velocity.Zoom.x) == MOVE
    assert len({request.operation for request in endpoint.requests}) == 12


def test_the_camera_stops_by_itself_when_we_are_cut_off(connect):
    camera, endpoint = connect()
    camera.move(MOVE)
    eventually(lambda: endpoint.camera.velocity == STILL)
    assert endpoint.camera.moves == [MOVE]


def test_a_refused_timeout_is_not_sent_with_every_move(connect):
    camera, endpoint = connect(rejects_timeout=True)
    camera.move(MOVE)
    camera.move(MOVE)
    assert [move.findtext("{*}Timeout") for move in endpoint.received("ContinuousMove")][1:] == ["PT1S", None, None]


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
    assert not endpoint.camera.moves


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
    assert endpoint.failed_logins <= 2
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
    monkeypatch.setattr(soap, "ANSWER_WITHIN", 30)
    camera, endpoint = connect(ignores_timeout=True)
    arrived, released = threading.Event(), threading.Event()
    endpoint.quirks.before_move = lambda: (arrived.set(), released.wait(30))
    with Drive(camera) as drive:
        eventually(
            lambda: endpoint.camera.stops == 3
        )  # the login's zero velocity, then the opening Stop and zero velocity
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
        "onvif://me@127.0.0.1?fingerprint=00",
        "visca://me:hunter2@127.0.0.1",
        "visca://127.0.0.1/hunter2",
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
    monkeypatch.setattr("lockon.errors.find_spec", lambda module: None)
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
            await ptz.GotoPreset({**profile, "PresetToken": (await ptz.GetPresets(profile))[0].token})
            setup = {"StreamSetup": {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}}
            stream = await (await client.create_media_service()).GetStreamUri(profile | setup)
            assert stream.Uri == endpoint.quirks.stream
            return await ptz.GetStatus(profile)
        finally:
            await client.close()

    with Endpoint(RecordingCamera(), profiles=PROFILES, clock_error=MONTHS, status="stuck", signs=(-1, 1, 0)) as end:
        end.quirks.presets = ("Lectern",)
        assert asyncio.run(drive(end)).MoveStatus.PanTilt == "MOVING"
    assert (end.camera.moves, end.camera.velocity, end.camera.homes) == ([(-0.5, -0.25, 0)], STILL, ["Lectern"])


@pytest.mark.parametrize("sign", [1, -1, 0], ids=["true", "mirrored", "jammed"])
def test_the_virtual_camera_pans_behind_the_endpoint(connect, sign):
    camera, endpoint = connect(signs=(sign, 1, 1), ignores_timeout=True)
    endpoint.camera = virtual = VirtualCamera.over_scene(size=(64, 36), fps=5)
    camera.move(Velocity(pan=1))
    for _ in range(6):
        next(virtual.frames())
    travel = float(virtual.mount.pose.x)
    assert (travel > 0) - (travel < 0) == sign
