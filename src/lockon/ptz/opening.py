"""From addresses to a camera that can be steered, and to its picture."""

import os
import re
from collections.abc import Generator
from urllib.parse import quote

from lockon.errors import SourceError
from lockon.media.feeds import Picture, stream_pictures
from lockon.media.live import LiveSource
from lockon.ptz import onvif
from lockon.ptz.address import parse_address
from lockon.ptz.camera import CameraError, NetworkCamera
from lockon.ptz.visca.camera import ViscaCamera

STREAM_PASSWORD_VARIABLE = "LOCKON_STREAM_PASSWORD"


def connect(url: str) -> NetworkCamera:
    """The ONVIF or VISCA camera at an address. It connects on first use."""
    address = parse_address(url)
    return onvif.open_camera(url, onvif.camera_password(url)) if address.is_onvif else ViscaCamera(address)


def own_stream(camera: NetworkCamera, name: str, *, fps: float, patient: bool) -> LiveSource:
    """The camera is asked for the address at each connection, so it may be off at the start."""

    def pictures() -> Generator[Picture]:
        try:
            url = camera.stream_address()
        except CameraError as error:
            raise SourceError(str(error)) from None
        yield from stream_pictures(url)

    return LiveSource(pictures, name, start=0, end=None, fps=fps, patient=patient)


def with_stream_password(source: str) -> str:
    """A stream's address that has a user and no password gets that from the environment."""
    password, user = os.environ.get(STREAM_PASSWORD_VARIABLE), re.match(r"\w+://[^:/@]+(?=@)", source)
    return f"{user[0]}:{quote(password, safe='')}{source[user.end() :]}" if user and password else source
