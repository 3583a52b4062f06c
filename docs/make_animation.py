"""Cuts the README's animation from the video that `lockon demo` writes. Needs Pillow, which the dev extra brings.

python docs/make_animation.py out/lockon-demo.mp4 docs/demo.webp
"""

import argparse
from pathlib import Path

from PIL import Image

from lockon.media.source import open_source

SECONDS = 9.0  # the search, the lock, and one passer-by who crosses the target
EVERY = 3  # frames; with the size and quality below, this keeps the file under 900 kB
SIZE = (480, 270)
QUALITY = 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("animation", type=Path)
    arguments = parser.parse_args()
    frames = [frame for frame in open_source(arguments.video) if frame.index % EVERY == 0 and frame.time < SECONDS]
    first, *rest = (Image.fromarray(frame.rgb).resize(SIZE) for frame in frames)
    milliseconds = round(1000 * (frames[1].time - frames[0].time))
    first.save(arguments.animation, save_all=True, append_images=rest, duration=milliseconds, loop=0, quality=QUALITY)


if __name__ == "__main__":
    main()
