"""How far `export --format paths` drifts: a fixed point of a street, filmed by a still and by a panning camera.

The pan is a window that sways over the real video, so the truth is exact. It has no parallax.
"""

from functools import partial

import numpy as np

import lockon
from benchmarks import pets
from benchmarks.run import Run
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.media.source import open_source

SHARE = 0.6  # of the video's width and height that the camera sees
SECONDS = (5, 20, 75)
REACHES = {"A still camera": 0.0, "A panning one": 1.0}


def path_drift(run: Run) -> Tables:
    drifts = on_all_cores(partial(_worst_drifts, run), REACHES.values())
    heading = "Drift of `paths`, in widths of the picture", *(f"Within {limit} s" for limit in SECONDS)
    return {"path-drift": [heading, *((name, *drifts[reach]) for name, reach in REACHES.items())]}


def _worst_drifts(run: Run, reach: float) -> list[str]:
    with open_source(run.data / pets.VIDEO, end=run.size(None, quick=30)) as source:
        frames, fps = list(source), source.fps
    whole = np.array([frames[0].width, frames[0].height])
    size, pictures, rows = np.rint(whole * SHARE).astype(int).tolist(), [], []
    for frame in frames:
        corner = (whole - size) / 2 * (1 + reach * np.sin(frame.time * np.array([0.6, 0.23])))
        pictures.append(frame.patch(lockon.Box(*corner, *size), *size))
        point = lockon.Box.around(*(whole / 2 - corner), 20, 20)
        rows.append(lockon.Result(frame.index, frame.index / fps, lockon.State.TRACKING, point, 1.0))
    path, *_ = lockon.export(rows, pictures, run.folder(), format="paths", fps=fps)
    table = np.genfromtxt(path, delimiter=",", names=True)
    drift = np.hypot(table["x"] - table["x"][0], table["y"] - table["y"][0]) / size[0]
    return [f"{drift[table['time'] <= limit].max():.1%}" for limit in SECONDS]
