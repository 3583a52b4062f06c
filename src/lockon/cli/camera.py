"""`lockon camera`"""

import json
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from lockon.cli.report import say
from lockon.clock import DEFAULT_FPS
from lockon.errors import LockonError, SourceError

if TYPE_CHECKING:
    from lockon.frame import Frame
    from lockon.ptz.camera import Abilities, NetworkCamera

_STREAM_ADVICE = "Open the stream in a player such as VLC, and give the address that works as --stream"
_LONGEST = 90.0  # seconds after which a stream that has stalled is given up
_WAYS = {"pan": ("right", "left"), "tilt": ("up", "down"), "zoom": ("in", "out")}
_STARTER = """\
# Start it with: lockon serve --config FILE
# Passwords go in LOCKON_PTZ_PASSWORD and LOCKON_STREAM_PASSWORD, not here.
{addresses}

[framing]
shot_size = 0.6    # share of the picture's height that the speaker fills
headroom = 0.12    # share of it to leave above their head
dead_zone = 0.08   # how far they may stray before the camera moves
top_speed = 1.0    # share of the motors' full speed
zoom = {zoom}

[unattended]
return_after = 2   # seconds from a loss until it goes home and takes the next speaker
# home = {home}    # a preset that shows the whole stage; without one, the camera's own home position
zones = []         # draw them on the page
"""


def camera(
    url: Annotated[
        str,
        typer.Argument(metavar="URL", help="onvif://USER@HOST, onvifs://, visca://HOST, visca+udp:// or visca+tcp://."),
    ],
    stream: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Its picture. An ONVIF camera is asked for this by default.")
    ] = None,
) -> None:
    """Say what a PTZ camera can do, nudge each axis, and print a configuration to start from."""
    from lockon.ptz.drive import Drive
    from lockon.ptz.nudging import Nudger
    from lockon.ptz.opening import connect

    with ExitStack() as stack:
        device = stack.enter_context(closing(connect(url)))
        with _step("connecting"):
            abilities = device.abilities()
        presets = "by number" if abilities.presets is None else ", ".join(abilities.presets) or "none"
        for name, value in {**abilities.facts, "axes": ", ".join(abilities.axes), "presets": presets}.items():
            say(f"{name:9}{value}")
        video = _open_video(stack, device, url, stream)
        with Drive(device) as drive, drive.closing_on_signals():
            nudger = Nudger(drive, video)
            gains = {}
            for axis in abilities.axes:
                with _step(f"nudging {axis}"):
                    gains[axis] = nudger.nudge(axis)
                say(f"{axis:9}{_described(axis, gains[axis])}")
        if any(gains.values()):
            say(f"{'delay':9}{nudger.calibration.delay * 1000:.0f} ms from a command to the picture")
        if drive.fault:
            raise LockonError(f"stopping failed: {drive.fault}. If it is still moving, use its remote or cut its power")
        say("The camera is stopped.")
    if video and set(gains.values()) == {0}:
        advice = "Check that the stream is this camera's, aim it at something with detail, and end any patrol"
        raise LockonError(f"measuring failed: the picture did not move. {advice}")
    # As bytes, since TOML is UTF-8, and redirected output on Windows is not.
    typer.echo(_starter(url, stream, abilities, has_video=video is not None).encode(), nl=False)


@contextmanager
def _step(name: str) -> Iterator[None]:
    from lockon.ptz.camera import CameraError

    try:
        yield
    except (CameraError, SourceError) as error:
        advice = error.advice if isinstance(error, CameraError) else _STREAM_ADVICE
        raise LockonError(f"{name} failed: {error}{'. ' * bool(advice)}{advice}") from None


def _open_video(stack: ExitStack, device: NetworkCamera, url: str, stream: str | None) -> Iterator[Frame] | None:
    """Only a stream that was asked for has to work."""
    from lockon.media.addresses import safe_name
    from lockon.media.source import open_live
    from lockon.ptz.opening import own_stream, with_stream_password

    if stream:
        with _step("opening the stream"):
            video = open_live(with_stream_password(stream), fps=DEFAULT_FPS, patient=False)
    else:
        try:
            video = own_stream(device, f"the stream of {safe_name(url)}", fps=DEFAULT_FPS, patient=False)
        except SourceError as error:
            say(f"{'stream':9}{error}. Give --stream to have direction and delay measured")
            return None
    limit = threading.Timer(_LONGEST, stack.enter_context(video).close)
    limit.start()
    stack.callback(limit.cancel)
    first = next(frames := iter(video))
    say(f"{'stream':9}{first.width}x{first.height} at {video.fps:.3g} frames a second")
    return frames


def _described(axis: str, gain: float | None) -> str:
    first, second = _WAYS[axis]
    if gain is None:
        return f"nudged {first}, then {second}"
    if not gain:
        return "the picture did not move: it may be at the end of its range"
    return (
        f"goes {first} when told to" if gain > 0 else f"mirrored: goes {second} when told {first}; lockon allows for it"
    )


def _starter(url: str, stream: str | None, abilities: Abilities, *, has_video: bool) -> str:
    from lockon.media.addresses import shareable

    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)  # which is also a TOML string

    source = shareable(stream) if stream else url if has_video else None
    addresses = (
        f"source = {quoted(source)}"
        if source
        else "# source = ...   # the stream, which may be given as SOURCE instead"
    )
    addresses += "" if source == url else f"\nptz = {quoted(url)}"
    home = "0" if abilities.presets is None else quoted(next(iter(abilities.presets), "NAME"))
    return _STARTER.format(addresses=addresses, zoom=str("zoom" in abilities.axes).lower(), home=home)
