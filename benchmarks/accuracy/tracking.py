"""Our trackers beside OpenCV's, from the first true box or from a crowd's marks."""

from functools import partial
from itertools import product
from pathlib import Path

import cv2

from benchmarks.accuracy.scores import GROUP_HEADINGS, Scores, mean, show_per_clip
from benchmarks.clips import GROUPS, Clip
from benchmarks.followers import NEURAL, PEERS, follower, marks_of
from benchmarks.run import KEPT, Run, made_once
from benchmarks.tables import Tables, show
from benchmarks.workers import on_all_cores
from lockon.media.rows import open_rows
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES

POOLED = "pooled"
"""Stands for the scorer's real-camera sets together."""
COMPARED = (DEFAULT_TRACKER, *NEURAL)
# A set, its figure, the figure's title, and whether the check clips' figure is given here.
ROWS = (
    (POOLED, "auc", "AUC", False),
    (POOLED, "off_target", "Reported boxes that are off the target", False),
    (POOLED, "confidence_auroc", "Chance that such a box has the lower confidence", True),
    ("sequences", "auc", "AUC", True),
    ("followed", "auc", "AUC", True),
    ("wild", "auc", "AUC", True),
    ("long", "f", "F", False),
    ("longterm", "f", "F", False),
    ("follow", "auc", "AUC", False),
    ("return", "f", "F", False),
    ("return", "claimed_while_absent", "Claimed while absent", False),
    ("crowd", "f", "F", False),
    ("crowd", "on_someone_else", "Boxes on someone else", False),
)


def tracking(run: Run) -> Tables:
    rows = [("Set", "Figure", f"`{DEFAULT_TRACKER}`", *NEURAL)]
    for name, key, title, with_check in ROWS:
        cells = [
            " / ".join(figure(run, tracker, name, key, group) for group in ("all", "check")[: 1 + with_check])
            for tracker in (COMPARED[:1] if key == "confidence_auroc" else COMPARED)  # the peers report no confidence
        ]
        rows.append(("Pooled" if name == POOLED else f"`{name}`", title, *cells, *[""] * (len(COMPARED) - len(cells))))
    others = [
        (f"`{tracker}`", *(figure(run, tracker, "sequences", "auc", group) for group in GROUPS))
        for tracker in TRACKER_NAMES
        if tracker != DEFAULT_TRACKER
    ]
    for name in dict.fromkeys(name for name, *_ in ROWS if name != POOLED):
        show_per_clip(run, name, scores(run, DEFAULT_TRACKER, clips_of(run, name)))
    return {"tracking": rows, "other-trackers": [("AUC on `sequences`", *GROUP_HEADINGS), *others]}


def compare(run: Run) -> Tables:
    """Every figure of the scorer's, for any trackers on any sets."""
    for name, tracker in product(run.sets or run.scorer.REAL_CAMERAS, run.trackers or [DEFAULT_TRACKER]):
        table = scores(run, tracker, clips_of(run, name))
        show_per_clip(run, f"{tracker}-{name}-clips", table)
        rows = [(key, *(mean(run, table, key, group) for group in GROUPS)) for key in run.scorer.means(table)]
        show(f"{tracker}-{name}", [(f"`{tracker}` on `{name}`", *GROUP_HEADINGS), *rows])
    return {}


def figure(run: Run, tracker: str, name: str, key: str, group: str) -> str:
    """One of the scorer's figures, over a group of a set's clips."""
    clips = [clip for clip in clips_of(run, name) if group in ("all", clip.half)]
    table = scores(run, tracker, clips)
    if name != POOLED or not clips:
        return mean(run, table, key)
    only = {tuple(clip.place.split("/")) for clip in clips}
    return f"{run.scorer.pooled(run.data, _folder(run, tracker), only)[key]:.3f}"


def clips_of(run: Run, name: str) -> list[Clip]:
    if name == POOLED:
        return [clip for each in run.scorer.REAL_CAMERAS for clip in clips_of(run, each)]
    return run.clips(name, "crowd" if name == "crowd" else "track")[run.size(0, quick=-1) :]


def scores(run: Run, tracker: str, clips: list[Clip]) -> Scores:
    """Only clips that have no rows yet are tracked."""
    on_all_cores(partial(_track, run, tracker), [clip for clip in clips if not _rows(run, tracker, clip).exists()])
    return {clip: _score(clip, _rows(run, tracker, clip)) for clip in clips}


def _track(run: Run, name: str, clip: Clip) -> None:
    def write(path: Path) -> None:
        tracker, marks = follower(run, name, clip), marks_of(clip)
        with open_rows(path) as rows:
            for frame in clip.frames():
                if frame.index >= min(marks):
                    rows.write(*tracker.update(frame, marks.get(frame.index, {}))[0])

    made_once(_rows(run, name, clip), write)


def _score(clip: Clip, rows: Path) -> dict[str, float]:
    if clip.has_truth:
        return clip.scorer.track_scores(clip.scorer.read_boxes(rows), clip.truth())
    return clip.scorer.crowd_scores(rows, clip.folder)


def _folder(run: Run, tracker: str) -> Path:
    return (KEPT / f"opencv-{cv2.__version__}" if tracker in PEERS else run.scratch / "tracking") / tracker


def _rows(run: Run, tracker: str, clip: Clip) -> Path:
    return _folder(run, tracker) / f"{clip.place}.csv"
