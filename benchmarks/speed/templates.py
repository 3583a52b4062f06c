"""`lockon template` on a real picture at several sizes, and beside another checkout's."""

import csv
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks import pets
from benchmarks.processes import LOCKON, best_of, box_option, cost
from benchmarks.run import Run
from benchmarks.tables import Table, Tables, at_least, judged, show
from benchmarks.videos import SIZES

TIMED = ((320, 240), (768, 576), SIZES["4K"])
COMPARED = {(384, 288): 16, (768, 576): 16, SIZES["1080p"]: 4, SIZES["4K"]: 2}  # and the frames at each size
BASELINE_GOAL = 3
LEARN, DETECT = (*LOCKON, "template", "learn"), (*LOCKON, "template", "detect")


def template_speed(run: Run) -> Tables:
    frames, (index, _, *box), folder = pets.grey_frames(run.data), pets.read_people(run.data)[0], run.folder()
    first, template, rounds = frames[int(index)], folder / "walker.npz", run.size(2, quick=1)
    rows = [("Seconds for the command", "`template learn`", "`template detect`", "The same, height known")]
    for size in run.size(TIMED, quick=TIMED[:1]):
        image, own = _saved(first, size, folder / "image.png"), box * np.tile(np.divide(size, first.shape[::-1]), 2)
        costs = best_of(
            rounds,
            partial(cost, *LEARN, image, *box_option(own), "--out", template),
            partial(cost, *DETECT, template, image),
            partial(cost, *DETECT, template, image, "--min-height", own[3] / 2, "--max-height", 2 * own[3]),
        )
        rows.append(("{}x{}".format(*size), *(f"{each.seconds:.2f}" for each in costs)))
    if run.baseline:
        if not (run.baseline / "lockon").is_dir():
            raise FileNotFoundError(f"{run.baseline} holds no lockon package")
        cost(*LEARN, image, *box_option(own), "--out", template, PYTHONPATH=run.baseline)  # a file that both can read
        show("baseline-speed", _beside_baseline(run, template, image, rounds))
        show("baseline-detections", _agreement(run, template, frames))
    return {"template-speed": rows}


def _beside_baseline(run: Run, template: Path, image: Path, rounds: int) -> Table:
    detect = partial(cost, *DETECT, template, image)
    ours, theirs = (each.seconds for each in best_of(rounds, detect, partial(detect, PYTHONPATH=run.baseline)))
    return [
        ("`template detect`, the largest size (s)", "Baseline (s)", f"Times as fast (goal {BASELINE_GOAL})"),
        (f"{ours:.2f}", f"{theirs:.2f}", at_least(BASELINE_GOAL, theirs / ours, ".2f")),
    ]


def _agreement(run: Run, template: Path, frames: list[np.ndarray]) -> Table:
    rows = [("Images with the same boxes and scores", "Top 1", "Top 5")]
    for size, count in run.size(COMPARED, quick={(384, 288): 2}).items():
        folder, cells = run.folder(), []
        for index in np.linspace(20, len(frames) - 1, count).astype(int):
            _saved(frames[index], size, folder / f"{index}.png")
        for top in 1, 5:
            detect = partial(cost, *DETECT, template, folder, "--top", top, warm=False)
            ours, theirs = _by_image(detect().output), _by_image(detect(PYTHONPATH=run.baseline).output)
            same = [image for image in theirs if ours[image] == theirs[image]]
            cells.append(judged(f"{len(same)} of {count}", len(same) == count))
            for image in sorted(theirs.keys() - same) if run.per_clip else ():
                print(size, Path(image).name, "ours:", ours[image], "the baseline's:", theirs[image])
        rows.append(("{}x{}".format(*size), *cells))
    return rows


def _by_image(output: str) -> dict[str, list[list[str]]]:
    found = defaultdict(list)
    for row in csv.DictReader(output.splitlines()):
        found[row["image"]].append([row[column] for column in (*"xywh", "score")])
    return found


def _saved(picture: np.ndarray, size: tuple[int, int], path: Path) -> Path:
    cv2.imwrite(str(path), cv2.resize(picture, size))
    return path
