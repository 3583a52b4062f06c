"""Test videos. The long ones are kept from run to run."""

from collections.abc import Callable
from pathlib import Path

import av
import cv2

from benchmarks.processes import FFMPEG, cost
from benchmarks.run import KEPT, made_once
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.media.video_writer import open_video

SIZES = {"160x120": (160, 120), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
FPS = 30
PAIR = (Walker(), Walker(x=2.0, clothes=WARDROBE[1]))  # both stay, so there is never a single one to lock on to
DOG = "unlabelled/dog.mp4"
DOG_BOX = (700, 500, 300, 300)  # at 1080p


def film(scene: Scene, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_video(path, scene.fps) as video:
        for frame in scene.frames():
            video.write(frame.rgb, frame.time)
    return path


def walkers_leaving(seconds: int) -> Path:
    """At 1080p, as a camera would encode it: two walk together, one leaves, and at last the other does."""
    cast = [Walker(present=(0, 0.75 * seconds)), Walker(x=1.8, clothes=WARDROBE[1], present=(0, 0.25 * seconds))]

    def make(path: Path) -> None:
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", FPS, {"preset": "superfast", "crf": "23"})
            stream.codec_context.width, stream.codec_context.height = SIZES["1080p"]
            for frame in Scene(size=SIZES["1080p"], fps=FPS, duration=seconds, walkers=cast).frames():
                planes = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2YUV_I420)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
            container.mux(stream.encode())

    return _kept(f"walkers-{seconds}s", make)


def enlarged(clip: Path, size: str, seconds: int) -> Path:
    """Real footage, looped, scaled to one of `SIZES` and given the grain of a sensor of that size."""
    grainy = "scale={}:{},noise=alls=3:allf=t".format(*SIZES[size])
    command = *FFMPEG, "-stream_loop", -1, "-i", clip, "-t", seconds, "-vf", grainy, "-preset", "veryfast", "-crf", 21
    return _kept(f"{clip.parent.name}-{clip.stem}-{size}-{seconds}s", lambda path: cost(*command, path))


def repeated(video: Path, times: int, path: Path) -> Path:
    cost(*FFMPEG, "-stream_loop", times - 1, "-i", video, "-c", "copy", path)
    return path


def _kept(name: str, make: Callable[[Path], object]) -> Path:
    return made_once(KEPT / f"videos/{name}.mp4", make)
