"""Open an ONVIF camera by its address."""

import getpass
import os
import sys
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from lockon.errors import UsageError
from lockon.extras import require_extra
from lockon.ptz.camera import Camera

PASSWORD_VARIABLE = "LOCKON_PTZ_PASSWORD"
DEVICE_PATH = "/onvif/device_service"


class _Address(NamedTuple):
    user: str
    host: str  # with the port, if one was given
    path: str
    profile: str | None


def open_camera(url: str, password: str) -> Camera:
    """The camera at `onvif://user@host[:port][/path][?profile=NAME]`. It connects on first use."""
    address = _parse(url)
    require_extra("ptz", "onveef")
    from lockon.ptz.onvif_camera import OnvifCamera

    return OnvifCamera(**address._asdict(), password=password)


def camera_password(url: str) -> str:
    """The password for `url`: from LOCKON_PTZ_PASSWORD, or else asked for on the terminal."""
    address = _parse(url)
    if (password := os.environ.get(PASSWORD_VARIABLE)) is not None:
        return password
    if sys.stdin is not None and sys.stdin.isatty():
        with suppress(EOFError):
            return getpass.getpass(f"Password for {address.user}@{address.host}: ")
    raise UsageError(f"the camera needs a password: set {PASSWORD_VARIABLE}, or type it when asked on a terminal")


def _parse(url: str) -> _Address:
    """No message or exception chain quotes `url`, since a malformed one may hold a password."""
    has_password = False
    with suppress(ValueError):
        parts = urlsplit(url)
        query = parse_qs(parts.query, keep_blank_values=True)
        has_password = parts.password is not None
        well_formed = parts.hostname and parts.port != 0 and query.keys() <= {"profile"} and not parts.fragment
        if parts.scheme == "onvif" and parts.username and well_formed and not has_password:
            path = parts.path if parts.path.strip("/") else DEVICE_PATH
            profile = query["profile"][-1] if query else None
            return _Address(unquote(parts.username), parts.netloc.rpartition("@")[2], path, profile)
    if has_password:
        raise UsageError(f"leave the password out of the camera's address: set {PASSWORD_VARIABLE} or type it in")
    raise UsageError("a camera's address has the form onvif://user@host[:port][/path][?profile=NAME]")
