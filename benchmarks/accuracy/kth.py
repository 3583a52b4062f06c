"""Contact sheets of the six KTH videos: the experiment of the active-basis paper, and the same with no box."""

from pathlib import Path

import numpy as np

import lockon
from benchmarks.run import Run
from benchmarks.sheets import save_sheet
from benchmarks.tables import Tables
from lockon.media.drawing import Annotator
from lockon.media.source import open_source

# Each video's first frame, first box and the number of frames shown; model-labelled.
STARTS = {
    "person03_running_d1_uncomp": (14, (94, 28, 30, 64), 30),
    "person05_boxing_d2_uncomp": (0, (68, 15, 24, 82), 350),
    "person08_handwaving_d1_uncomp": (0, (71, 21, 26, 86), 350),
    "person09_jogging_d2_uncomp": (30, (26, 15, 22, 60), 130),
    "person09_walking_d1_uncomp": (22, (90, 10, 44, 86), 60),
    "person11_walking_d3_uncomp": (22, (108, 13, 46, 90), 66),
}
COLUMNS = 8
LOCK_FRAMES = 90  # more frames to lock in: the runner's first pass is too brief


def contact_row(video: Path, lock: bool) -> list[np.ndarray]:
    start, box, span = STARTS[video.stem]
    session, annotator, pictures = lockon.Session() if lock else lockon.Session(tracker="active-basis"), Annotator(), []
    if not lock:
        session.select(box)
    with open_source(video, start=0 if lock else start, end=start + span + (LOCK_FRAMES if lock else 0)) as source:
        for frame in source:
            pictures.append(annotator.draw(frame, session.update(frame)))
    return [pictures[index] for index in np.linspace(1, len(pictures) - 1, COLUMNS).astype(int)]


def kth(run: Run) -> Tables:
    if not run.sheets:
        raise ValueError("kth only draws, so it needs --sheets")
    videos = sorted((run.data / "kth").glob("*.avi"))[: run.size(None, quick=1)]
    for name, lock in ("kth-active-basis", False), ("kth-no-box", True):
        save_sheet(run.sheets / f"{name}.png", [contact_row(video, lock) for video in videos])
    return {}
