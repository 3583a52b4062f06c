"""ONVIF's requests: SOAP 1.2 over HTTP, with one kind of login, to the address that we reached. None is repeated."""

import base64
import hashlib
import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.sax.saxutils import escape

import httpx

from lockon.ptz.address import Address

ANSWER_WITHIN = 2.0  # seconds for one request
_DEVICE_PATH = "/onvif/device_service"
_SERVICES = {
    "device": "http://www.onvif.org/ver10/device/wsdl",
    "media": "http://www.onvif.org/ver10/media/wsdl",
    "media2": "http://www.onvif.org/ver20/media/wsdl",
    "ptz": "http://www.onvif.org/ver20/ptz/wsdl",
}
_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"
# The fault codes of ONVIF and of WS-Security that refuse a login. Their wording differs from maker to maker.
_DENIED = re.compile("NotAuthorized|FailedAuthentication|FailedCheck|InvalidSecurity|MessageExpired|MustUnderstand")
_DENIALS = (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
_BAD_REQUESTS = (httpx.codes.BAD_REQUEST, httpx.codes.INTERNAL_SERVER_ERROR)


class Denied(Exception):
    """The login was not accepted."""


class Refused(Exception):
    """The request was not carried out."""


class Unknown(Refused):
    """The answer was not ONVIF."""


def tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


class Client:
    """Logs in by HTTP Digest if `digest`, and otherwise by UsernameToken. The password itself is never sent."""

    def __init__(self, http: httpx.Client, address: Address, password: str, *, digest: bool) -> None:
        self._http, self._user, self._password = http, address.user, password
        self._origin = f"{'https' if address.scheme == 'onvifs' else 'http'}://{address.place()}"
        self.digest = httpx.DigestAuth(address.user, password) if digest else None
        self.paths = {"device": address.path or _DEVICE_PATH}
        self.clock_error = timedelta()

    def log_in(self) -> None:
        """Read the camera's clock, then the paths of its services."""
        if not self.digest:
            self._read_clock()
        advertised: dict[str, str | None] = {}
        with suppress(Refused):  # older cameras have only GetCapabilities
            listed = self.call("device", "GetServices", tag("IncludeCapability", "false")).findall("{*}Service")
            addresses = {each.findtext("{*}Namespace", "").strip(): each.findtext("{*}XAddr") for each in listed}
            advertised = {name: addresses.get(namespace) for name, namespace in _SERVICES.items()}
        if not advertised.get("ptz"):
            answer = self.call("device", "GetCapabilities", tag("Category", "All"))
            advertised = {name.lower(): answer.findtext(f"*/{{*}}{name}/{{*}}XAddr") for name in ("Media", "PTZ")}
        self.paths = {name: urlsplit(url.strip()).path for name, url in advertised.items() if url} | self.paths

    def call(
        self, service: str, operation: str, content: str = "", *, public: bool = False, haste: float = 1
    ) -> Element:
        """The answer's own element. In `content` the prefix of ONVIF's schema is `tt`."""
        namespace = _SERVICES[service]
        envelope = (
            '<?xml version="1.0" encoding="UTF-8"?>'
            '<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:tt="http://www.onvif.org/ver10/schema">'
            f"{'' if public or self.digest else self._token()}"
            f'<s:Body><{operation} xmlns="{namespace}">{content}</{operation}></s:Body></s:Envelope>'
        )
        response = self._http.post(
            self._origin + self.paths[service],
            content=envelope.encode(),
            headers={"Content-Type": f'application/soap+xml; charset=utf-8; action="{namespace}/{operation}"'},
            auth=self.digest or httpx.USE_CLIENT_DEFAULT,
            timeout=ANSWER_WITHIN / haste,
        )
        return _answer(response)

    def _read_clock(self) -> None:
        """Without credentials, which would be dated by the wrong clock."""
        with suppress(Denied, Refused, ValueError):
            answer = self.call("device", "GetSystemDateAndTime", public=True)
            units = ("Year", "Month", "Day", "Hour", "Minute", "Second")
            year, month, day, hour, minute, second = (
                int(answer.findtext(f".//{{*}}UTCDateTime/*/{{*}}{unit}", "")) for unit in units
            )
            self.clock_error = datetime(year, month, day, hour, minute, second, tzinfo=UTC) - datetime.now(UTC)

    def _token(self) -> str:
        nonce, created = secrets.token_bytes(16), f"{datetime.now(UTC) + self.clock_error:%Y-%m-%dT%H:%M:%SZ}"
        proof = hashlib.sha1(nonce + (created + self._password).encode()).digest()
        return (
            f'<s:Header><Security s:mustUnderstand="1" xmlns="{_WSS}wssecurity-secext-1.0.xsd"><UsernameToken>'
            f"{tag('Username', self._user)}"
            f'<Password Type="{_WSS}username-token-profile-1.0#PasswordDigest">{_base64(proof)}</Password>'
            f'<Nonce EncodingType="{_WSS}soap-message-security-1.0#Base64Binary">{_base64(nonce)}</Nonce>'
            f'<Created xmlns="{_WSS}wssecurity-utility-1.0.xsd">{created}</Created>'
            "</UsernameToken></Security></s:Header>"
        )


def _answer(response: httpx.Response) -> Element:
    answer = None
    with suppress(ParseError):
        answer = fromstring(response.content.strip()).find("{*}Body/*")
    fault = answer is not None and answer.tag.endswith("Fault")
    if response.status_code in _DENIALS or (fault and _DENIED.search(response.text)):
        raise Denied
    if fault or response.status_code in _BAD_REQUESTS:
        raise Refused
    if not response.is_success or (answer is None and response.content and b"Envelope" not in response.content):
        raise Unknown
    return Element("empty") if answer is None else answer


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
