"""A camera's address. No message or exception chain quotes one, since a malformed one may hold a password."""

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from lockon.errors import UsageError

PASSWORD_VARIABLE = "LOCKON_PTZ_PASSWORD"
# The unframed ports of VISCA are no standard, but most makers use these.
_PORTS = {"onvif": 80, "onvifs": 443, "visca": 52381, "visca+udp": 1259, "visca+tcp": 5678}
_OPTIONS = {"onvif": {"profile"}, "onvifs": {"profile", "fingerprint"}}


class Address(NamedTuple):
    scheme: str
    user: str
    host: str
    port: int
    path: str
    options: dict[str, str]

    @property
    def is_onvif(self) -> bool:
        return self.scheme in _OPTIONS

    def place(self, port: int | None = None) -> str:
        """The host and port, as a URL has them."""
        return f"{f'[{self.host}]' if ':' in self.host else self.host}:{port or self.port}"


def names_a_camera(text: str) -> bool:
    scheme, marks, _ = text.partition("://")
    return bool(marks) and scheme.strip().lower() in _PORTS


def parse_address(url: str) -> Address:
    has_password = False
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        has_password = parts.password is not None
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
        well_formed = parts.port != 0 and options.keys() <= _OPTIONS.get(parts.scheme, set()) and not parts.fragment
        if parts.scheme in _PORTS and parts.hostname and well_formed and not has_password:
            path = parts.path if parts.path.strip("/") else ""
            port = parts.port or _PORTS[parts.scheme]
            address = Address(parts.scheme, unquote(parts.username or ""), parts.hostname, port, path, options)
            if address.user if address.is_onvif else not (address.user or path):
                return address
    if has_password:
        raise UsageError(f"leave the password out of the camera's address: set {PASSWORD_VARIABLE} or type it in")
    raise UsageError(
        "a camera's address is onvif://user@host[:port][/path][?profile=NAME], the same with onvifs, "
        "or visca://host[:port], the same with visca+udp or visca+tcp"
    )
