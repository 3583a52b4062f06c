from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import lockon
from lockon.box import iou
from lockon.media.scene import Scene, Walker


@pytest.fixture(scope="package")
def clip(tmp_path_factory):
    """A walker who is lost while the lens is covered and is then found, with what a session makes of it."""
    shots = list(Scene(size=(320, 180), fps=10, duration=4, walkers=[Walker()]))
    frames = [np.full_like(shot.frame.rgb, 90) if 15 <= n < 24 else shot.frame.rgb for n, shot in enumerate(shots)]
    truth = [shot.target for shot in shots]
    box = tuple(map(round, truth[0]))
    results = list(lockon.track(frames, box=box, fps=10))
    assert results[23].state == "lost" and iou(results[-1].box, truth[-1]) > 0.5

    folder = tmp_path_factory.mktemp("walk")
    paths = [str(folder / f"{n + 1:08}.png") for n in range(len(frames))]
    held = []
    for path, frame, result in zip(paths, frames, results, strict=True):
        cv2.imwrite(path, frame[..., ::-1])
        held.append(result.box or held[-1])
    return SimpleNamespace(folder=folder, paths=paths, truth=truth, box=box, results=results, held=np.array(held))
