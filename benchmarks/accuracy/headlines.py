"""The main figures, from the check clips alone. They share their runs with the detailed tables."""

from dataclasses import replace

from benchmarks.accuracy.locking import lock_scores, right_and_wrong
from benchmarks.accuracy.tracking import COMPARED, POOLED, clips_of, figure
from benchmarks.run import Run
from benchmarks.speed.updates import OPENING, take_turns
from benchmarks.tables import Tables

TRACKERS = (*COMPARED, "CSRT")
FIGURES = (
    (POOLED, "auc", "AUC from a box, pooled"),
    (POOLED, "off_target", "Reported boxes that are off the target, pooled"),
    ("long", "f", "F on `long`"),
    ("crowd", "f", "F on `crowd`"),
    ("crowd", "on_someone_else", "Boxes on someone else, on `crowd`"),
)


def headlines(run: Run) -> Tables:
    run, rows = replace(run, half="check"), [("On the check clips", "Clips", "lockon", *TRACKERS[1:])]
    for name, key, title in FIGURES:
        rows.append((title, len(clips_of(run, name)), *(figure(run, each, name, key, "check") for each in TRACKERS)))
    for name in "followed", "sequences":
        scores = lock_scores(run, "default", name)
        title = f"Locks with no box on `{name}`: right / wrong"
        rows.append((title, len(scores), right_and_wrong(scores), *[""] * len(TRACKERS[1:])))
    clips = clips_of(run, POOLED)
    means = {name: each.mean() for name, each in zip(TRACKERS, take_turns(run, TRACKERS, clips, OPENING), strict=True)}
    speeds = (f"{means['NanoTrack'] / each:.2f}" for each in means.values())
    rows.append(("Speed on one thread, pooled, NanoTrack = 1", len(clips), *speeds))
    return {"headlines": rows}
