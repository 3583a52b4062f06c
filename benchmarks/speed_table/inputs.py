"""Generated clips, and their files."""

from collections.abc import Iterable
from pathlib import Path

from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.media.video_writer import open_video

FPS = 30
PAIR = (Walker(), Walker(x=2.0, clothes=WARDROBE[1]))  # both stay, so there is never a single one to lock on to


def crowd(count: int) -> list[Walker]:
    """Walkers spread over the view, in both directions."""
    return [
        Walker(0.22 * n * (-1) ** n, 1.3 - n % 3, 0.6 + n % 5 / 4, clothes=WARDROBE[n % len(WARDROBE)])
        for n in range(count)
    ]


def film(scene: Scene, path: Path) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with open_video(path, scene.fps) as video:
            for frame in scene.frames():
                video.write(frame.rgb, frame.time)
    return path


def joined(values: Iterable[float]) -> str:
    return ",".join(f"{value:.1f}" for value in values)
