"""Open an ONVIF camera by its address."""

import getpass
import os
import sys
from contextlib import suppress

from lockon.errors import UsageError, require_extra
from lockon.ptz.address import PASSWORD_VARIABLE, Address, parse_address
from lockon.ptz.camera import NetworkCamera


def open_camera(url: str, password: str) -> NetworkCamera:
    """The camera at `onvif://user@host[:port][/path][?profile=NAME]`, or `onvifs://`. It connects on first use."""
    address = _onvif_address(url)
    require_extra("ptz", "httpx")
    from lockon.ptz.onvif.camera import OnvifCamera

    return OnvifCamera(address, password)


def camera_password(url: str) -> str:
    """The password for `url`: from LOCKON_PTZ_PASSWORD, or else asked for on the terminal."""
    address = _onvif_address(url)
    if (password := os.environ.get(PASSWORD_VARIABLE)) is not None:
        return password
    if sys.stdin is not None and sys.stdin.isatty():
        with suppress(EOFError):
            return getpass.getpass(f"Password for {address.user}@{address.host}: ")
    raise UsageError(f"the camera needs a password: set {PASSWORD_VARIABLE}, or type it when asked on a terminal")


def _onvif_address(url: str) -> Address:
    if not (address := parse_address(url)).is_onvif:
        raise UsageError("that is a VISCA address: open it with lockon.ptz.opening.connect")
    return address
