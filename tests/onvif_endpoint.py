"""A `Camera` behind an ONVIF endpoint on loopback, with the quirks of real cameras as switches."""

import base64
import hashlib
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list
from xml.etree import ElementTree

from lockon.ptz.camera import STILL, Velocity

USER, PASSWORD = "operator", "s3cr:t/@<é&"
NAMESPACES = {
    "s": "http://www.w3.org/2003/05/soap-envelope",
    "tt": "http://www.onvif.org/ver10/schema",
    "ter": "http://www.onvif.org/ver10/error",
    "device": "http://www.onvif.org/ver10/device/wsdl",
    "media": "http://www.onvif.org/ver10/media/wsdl",
    "media2": "http://www.onvif.org/ver20/media/wsdl",
    "ptz": "http://www.onvif.org/ver20/ptz/wsdl",
}
PATHS = {"device": "/onvif/device_service", "media": "/cgi/media", "media2": "/cgi/media2", "ptz": "/cgi/ptz"}
SPACES = "http://www.onvif.org/ver10/tptz/{}Spaces/VelocityGenericSpace"
REALM, NONCE = "camera", "5f1c0a"


@dataclass
class Quirks:
    authentication: str = "token"  # or "digest", or "basic", which lets nobody in
    denial: str = "NotAuthorized"  # the fault for a wrong token
    open_reading: bool = False  # only PTZ commands need a login
    clock_error: timedelta = timedelta()
    ignores_timeout: bool = False
    rejects_timeout: bool = False
    stop: str = "obeyed"  # or "ignored", "refused"
    ignores_zero: bool = False
    status: str = "absent"  # or "stuck", "malformed"
    signs: tuple = (1, 1, 1)  # -1 mirrors an axis, 0 jams it
    advertised: str | None = None  # host:port
    has_get_services: bool = True
    profiles: tuple = (("main", True),)  # name, and whether it has PTZ
    before_move: Callable | None = None  # blocks, to make a move slow
    down: bool = False
    minds_header: bool = False  # answers MustUnderstand to a security header
    spaces: tuple = ("PanTilt", "Zoom")  # any other is refused
    advertised_spaces: tuple | None = None  # None refuses to say
    takes_any_zero: bool = False  # even for a space that it lacks
    lingers: bool = False  # speaks HTTP/1.1, and hangs up 20 ms after each reply
    get_services_status: int = 200
    media: str = "media"  # or "media2"
    presets: tuple = ()
    has_home: bool = True
    stream: str = "rtsp://camera.invalid:554/main"
    loss: float = 0.0  # share of requests, and of replies, that vanish
    silent_loss: bool = False  # the connection then hangs, and is not cut


@dataclass
class Request:
    operation: str
    body: ElementTree.Element
    token: bool
    authorization: str


class Fault(Exception):
    pass


class Endpoint:
    """`quirks` may be changed while it runs. `requests` lists all that arrived."""

    def __init__(self, camera, tls=None, **quirks):
        self.camera, self.quirks = camera, Quirks(**quirks)
        self.requests, self.failed_logins, self.luck = [], 0, random.Random(0)
        self.velocity = STILL
        self._expiry = None
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.port = self._server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"{'onvifs' if tls else 'onvif'}://{USER}@{self.host}"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()
        if self._expiry:
            self._expiry.cancel()

    def received(self, operation):
        return [request.body for request in self.requests if request.operation == operation]

    def answer(self, path, authorization, payload):
        """The status, body and authentication challenge for one request."""
        envelope = ElementTree.fromstring(payload)
        body = envelope.find("s:Body", NAMESPACES)[0]
        namespace, operation = body.tag[1:].split("}")
        token = envelope.find(".//{*}UsernameToken")
        self.requests.append(Request(operation, body, token is not None, authorization))
        service = next(name for name in PATHS if NAMESPACES[name] == namespace)
        if path != PATHS[service]:
            return 404, "", None
        if operation == "GetServices" and self.quirks.get_services_status != 200:
            return self.quirks.get_services_status, "<html>No</html>", None
        if token is not None and self.quirks.minds_header:
            return 500, _envelope(_tag("s:Fault", _tag("s:Code", _tag("s:Value", "s:MustUnderstand")))), None
        public = operation == "GetSystemDateAndTime" or (self.quirks.open_reading and service != "ptz")
        if not public and self.quirks.authentication == "basic":
            return 401, "", f'Basic realm="{REALM}"'
        if not public and self.quirks.authentication == "digest" and not _digest_holds(authorization, path):
            self.failed_logins += bool(authorization)
            return 401, "", f'Digest realm="{REALM}", nonce="{NONCE}", qop="auth"'
        try:
            if self.quirks.authentication == "token" and (
                not public if token is None else not self._token_holds(token)
            ):
                self.failed_logins += token is not None
                raise Fault(self.quirks.denial)
            if not hasattr(self, operation):
                raise Fault("ActionNotSupported")
            return 200, _envelope(_tag(f"{service}:{operation}Response", getattr(self, operation)(body) or "")), None
        except Fault as fault:
            code = _tag("s:Value", "s:Sender") + _tag("s:Subcode", _tag("s:Value", f"ter:{fault}"))
            reason = '<s:Text xml:lang="en">The request failed</s:Text>'
            return 400, _envelope(_tag("s:Fault", _tag("s:Code", code) + _tag("s:Reason", reason))), None

    def GetSystemDateAndTime(self, body):
        now = self._now()
        clock, date = (
            "".join(_tag(f"tt:{unit}", getattr(now, unit.lower())) for unit in units)
            for units in (("Hour", "Minute", "Second"), ("Year", "Month", "Day"))
        )
        utc = _tag("tt:UTCDateTime", _tag("tt:Time", clock) + _tag("tt:Date", date))
        kind = _tag("tt:DateTimeType", "Manual") + _tag("tt:DaylightSavings", "false")
        return _tag("device:SystemDateAndTime", kind + utc)

    def GetServices(self, body):
        if not self.quirks.has_get_services:
            raise Fault("ActionNotSupported")
        version = _tag("device:Version", _tag("tt:Major", 2) + _tag("tt:Minor", 0))
        return "".join(
            _tag(
                "device:Service",
                _tag("device:Namespace", NAMESPACES[name]) + _tag("device:XAddr", self._address(name)) + version,
            )
            for name in ("device", self.quirks.media, "ptz")
        )

    def GetCapabilities(self, body):
        services = (_tag(f"tt:{name}", _tag("tt:XAddr", self._address(name.lower()))) for name in ("Media", "PTZ"))
        return _tag("device:Capabilities", "".join(services))

    def GetProfiles(self, body):
        node = _tag("tt:Name", "head") + _tag("tt:UseCount", 1) + _tag("tt:NodeToken", "node")
        media, ptz = self.quirks.media, f'<tt:PTZConfiguration token="head">{node}</tt:PTZConfiguration>'
        if media == "media2":
            ptz = _tag("media2:Configurations", f'<media2:PTZ token="head">{node}</media2:PTZ>')
        return "".join(
            f'<{media}:Profiles token="token-{name}">{_tag("tt:Name", name)}{ptz if steers else ""}</{media}:Profiles>'
            for name, steers in self.quirks.profiles
        )

    def GetDeviceInformation(self, body):
        return _tag("device:Manufacturer", "Stand-in") + _tag("device:Model", "Dome 1")

    def GetStreamUri(self, body):
        self._check_profile(body)
        if self.quirks.media == "media2":
            return _tag("media2:Uri", self.quirks.stream)
        lasting = _tag("tt:InvalidAfterConnect", "false") + _tag("tt:InvalidAfterReboot", "false")
        return _tag("media:MediaUri", _tag("tt:Uri", self.quirks.stream) + lasting + _tag("tt:Timeout", "PT0S"))

    def GetConfigurationOptions(self, body):
        if self.quirks.advertised_spaces is None:
            raise Fault("ActionNotSupported")
        spaces = (
            _tag(f"tt:Continuous{space}VelocitySpace", _tag("tt:URI", SPACES.format(space)))
            for space in self.quirks.advertised_spaces
        )
        return _tag("ptz:PTZConfigurationOptions", _tag("tt:Spaces", "".join(spaces)))

    def GetPresets(self, body):
        self._check_profile(body)
        presets = enumerate(self.quirks.presets, 1)
        return "".join(f'<ptz:Preset token="{token}">{_tag("tt:Name", name)}</ptz:Preset>' for token, name in presets)

    def GotoPreset(self, body):
        self._check_profile(body)
        if not (name := dict(enumerate(self.quirks.presets, 1)).get(int(body.findtext("{*}PresetToken")))):
            raise Fault("NoToken")
        self.camera.go_home(name)

    def GotoHomePosition(self, body):
        self._check_profile(body)
        if not self.quirks.has_home:
            raise Fault("NoHomePosition")
        self.camera.go_home(None)

    def GetStatus(self, body):
        if self.quirks.status == "absent":
            raise Fault("ActionNotSupported")
        moving = _tag("tt:PanTilt", "MOVING") if self.quirks.status == "stuck" else "0"
        return _tag("ptz:PTZStatus", _tag("tt:MoveStatus", moving) + _tag("tt:UtcTime", self._now().isoformat()))

    def ContinuousMove(self, body):
        self._check_profile(body)
        timeout = body.findtext("ptz:Timeout", None, NAMESPACES)
        if timeout and self.quirks.rejects_timeout:
            raise Fault("InvalidArgVal")
        for vector in body.find("ptz:Velocity", NAMESPACES):
            harmless = self.quirks.takes_any_zero and not float(vector.get("x"))
            if vector.tag.split("}")[1] not in self.quirks.spaces and not harmless:
                raise Fault("SpaceNotSupported")
        velocity = self.velocity  # an omitted axis keeps moving
        if (pan_tilt := body.find("ptz:Velocity/tt:PanTilt", NAMESPACES)) is not None:
            velocity = velocity._replace(pan=float(pan_tilt.get("x")), tilt=float(pan_tilt.get("y")))
        if (zoom := body.find("ptz:Velocity/tt:Zoom", NAMESPACES)) is not None:
            velocity = velocity._replace(zoom=float(zoom.get("x")))
        if velocity != STILL and self.quirks.before_move:
            self.quirks.before_move()
        if velocity != STILL or not self.quirks.ignores_zero:
            self._run(velocity, float(timeout[2:-1]) if timeout and not self.quirks.ignores_timeout else None)

    def Stop(self, body):
        self._check_profile(body)
        if self.quirks.stop == "refused":
            raise Fault("ActionNotSupported")
        if self.quirks.stop == "obeyed":
            self._run(STILL)

    def _run(self, velocity, seconds=None):
        with self._lock:
            if self._expiry:
                self._expiry.cancel()
            self.velocity = velocity
            if velocity == STILL:
                self.camera.stop()
                return
            self.camera.move(Velocity(*(a * b for a, b in zip(velocity, self.quirks.signs, strict=True))))
            if seconds:
                self._expiry = threading.Timer(seconds, self._run, (STILL,))
                self._expiry.start()

    def _check_profile(self, body):
        tokens = [f"token-{name}" for name, steers in self.quirks.profiles if steers]
        if body.findtext("{*}ProfileToken") not in tokens:
            raise Fault("NoProfile")

    def _token_holds(self, token):
        user, proof, nonce, created = (
            token.findtext("{*}" + name) for name in ("Username", "Password", "Nonce", "Created")
        )
        expected = hashlib.sha1(base64.b64decode(nonce) + (created + PASSWORD).encode()).digest()
        recent = abs(datetime.fromisoformat(created) - self._now()) < timedelta(seconds=5)
        return user == USER and proof == base64.b64encode(expected).decode() and recent

    def _address(self, service):
        return f"http://{self.quirks.advertised or self.host}{PATHS[service]}"

    def _now(self):
        return datetime.now(UTC) + self.quirks.clock_error


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        endpoint = self.server.endpoint
        payload = self.rfile.read(int(self.headers["Content-Length"]))
        if endpoint.quirks.down or self._lost():
            return
        status, text, challenge = endpoint.answer(self.path, self.headers.get("Authorization", ""), payload)
        if self._lost():
            return
        if endpoint.quirks.lingers:
            self.protocol_version = "HTTP/1.1"
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/soap+xml; charset=utf-8")
            self.send_header("Content-Length", str(len(text.encode())))
            if challenge:
                self.send_header("WWW-Authenticate", challenge)
            self.end_headers()
            self.wfile.write(text.encode())
        time.sleep(0.02 * endpoint.quirks.lingers)

    def _lost(self):
        endpoint = self.server.endpoint
        if (lost := endpoint.luck.random() < endpoint.quirks.loss) and endpoint.quirks.silent_loss:
            with suppress(OSError):
                self.rfile.read()
        return lost

    def log_message(self, *arguments):
        pass


def _digest_holds(authorization, path):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    if not authorization.startswith("Digest "):
        return False
    fields = parse_keqv_list(parse_http_list(authorization.removeprefix("Digest ")))
    expected = md5(md5(USER, REALM, PASSWORD), NONCE, fields["nc"], fields["cnonce"], "auth", md5("POST", path))
    return fields["response"] == expected


def _tag(name, content):
    return f"<{name}>{content}</{name}>"


def _envelope(content):
    prefixes = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return f'<?xml version="1.0" encoding="UTF-8"?><s:Envelope {prefixes}><s:Body>{content}</s:Body></s:Envelope>'
