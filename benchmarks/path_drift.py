"""How far `export --format paths` drifts: a fixed point of a street, filmed by a still and by a panning camera.

    python benchmarks/path_drift.py DATA/pets/vtest.avi

The pan is a window that sways over the real video, so the truth is exact. It has no parallax.
"""

import tempfile
from pathlib import Path

import numpy as np
from harness import parser_for

import lockon
from lockon.media.source import open_source

SHARE = 0.6  # of the video's width and height that the camera sees
SECONDS = (5, 20, 75)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("video", type=Path)
    with open_source(parser.parse_args().video) as source:
        frames, fps = list(source), source.fps
    whole = np.array([frames[0].width, frames[0].height])
    size = np.rint(whole * SHARE).astype(int).tolist()
    for name, reach in ("still", 0.0), ("panning", 1.0):
        pictures, rows = [], []
        for frame in frames:
            corner = (whole - size) / 2 * (1 + reach * np.sin(frame.time * np.array([0.6, 0.23])))
            pictures.append(frame.patch(lockon.Box(*corner, *size), *size))
            point = lockon.Box.around(*(whole / 2 - corner), 20, 20)
            rows.append(lockon.Result(frame.index, frame.index / fps, lockon.State.TRACKING, point, 1.0))
        with tempfile.TemporaryDirectory() as folder:
            table = np.genfromtxt(
                lockon.export(rows, pictures, folder, format="paths", fps=fps)[0], delimiter=",", names=True
            )
        drift = np.hypot(table["x"] - table["x"][0], table["y"] - table["y"][0]) / size[0]
        worst = ", ".join(f"{drift[table['time'] <= limit].max():.1%} within {limit} s" for limit in SECONDS)
        print(f"{name:8} drift in widths: {worst}; false speed {table['speed'].mean() / size[0]:.2%} a second")


if __name__ == "__main__":
    main()
