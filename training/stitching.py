"""Fit which of two legs to believe between marks, and write the weights where the package reads them."""

import argparse
import json
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from lockon.box import MIN_SIDE, Box, iou
from lockon.editing.legs import BACKWARDS, BOX, CONFIDENCE, FORWARDS, Leg, sweep
from lockon.editing.stitching import WEIGHTS_FILE, cues
from lockon.executors import local_executor
from lockon.media.footage import Footage
from lockon.trackers import DEFAULT_TRACKER

SETS = ("sequences", "followed", "wild", "long")
FRAMES = 500  # of each clip
PLACES = (0, 0.3, 0.62, 1)  # of the marks in a clip; one more goes where the tracker is least sure, as a user's does


def lessons(clip: Path) -> list[tuple[dict, np.ndarray]]:
    """For each pair of marks, the cues and by how much the forward leg overlaps the truth better."""
    truth = np.genfromtxt(clip / "truth.csv", delimiter=",", skip_header=1)[:FRAMES, 1:]
    with Footage(clip / "video.mp4") as footage:

        def tracked(marks, step):
            legs = {int(mark): Leg(int(mark), Box(*truth[mark]), step, DEFAULT_TRACKER) for mark in marks}
            lengths = {leg: len(truth) - mark if step == FORWARDS else mark + 1 for mark, leg in legs.items()}
            sum(sweep(footage, lengths, lambda leg: None))
            return legs

        inside = [min(Box(*box).clipped(footage.width, footage.height)[2:]) for box in np.nan_to_num(truth)]
        visible = np.flatnonzero(np.array(inside) > MIN_SIDE)
        marks = {visible[int(place * (len(visible) - 1))] for place in PLACES}
        ahead = tracked(marks, FORWARDS)
        confidence = ahead[visible[0]].rows(range(visible[0], len(truth)))[visible - visible[0], CONFIDENCE]
        ahead |= tracked([visible[confidence.argmin()]], FORWARDS)
        back, found = tracked(ahead, BACKWARDS), []
    for first, last in combinations(sorted(ahead), 2):
        frames, part = range(first, last + 1), slice(first, last + 1)
        rows = ahead[first].rows(frames), back[last].rows(frames)
        lead = iou(rows[0][:, BOX], truth[part]) - iou(rows[1][:, BOX], truth[part])
        found.append((cues(*rows, footage.times[part]), np.nan_to_num(lead)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help=f"holds {', '.join(SETS)} and check.txt")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    options = parser.parse_args()
    held_back = {options.data / line for line in (options.data / "check.txt").read_text().split()}
    clips = sorted({truth.parent for name in SETS for truth in (options.data / name).glob("*/truth.csv")} - held_back)
    with local_executor(options.jobs) as executor:
        pairs = [pair for found in executor.map(lessons, clips) for pair in found]
    table = np.vstack([np.column_stack(list(each.values())) for each, _ in pairs])
    stakes = np.concatenate([lead / len(lead) for _, lead in pairs])
    model = LogisticRegression(fit_intercept=False, C=3).fit(table, stakes > 0, np.abs(stakes))
    weights = dict(zip(pairs[0][0], model.coef_[0].round(3).tolist(), strict=True))
    options.out.write_text(json.dumps(weights, indent=1) + "\n")
    print(weights)


if __name__ == "__main__":
    main()
