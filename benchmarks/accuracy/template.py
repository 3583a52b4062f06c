"""How often a template learned from one PETS 2009 walker puts its top detection on a person in later frames."""

from functools import partial
from itertools import product

import cv2
import numpy as np

import lockon
from benchmarks import pets
from benchmarks.run import Run
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.box import iou

WALKERS = (9, 15, 19, 11, 12)
LESSONS = {"20 frames": (20, 15), "One image and a box": (1, 10)}  # the frames to learn from, and to test on
LEARNING_FRAMES = 100  # from a walker's first appearance
FACTORS = (0.7, 1.0, 1.4, 0.85, 1.2)


def template(run: Run) -> Tables:
    walkers = run.size(WALKERS, quick=WALKERS[:1])
    found = on_all_cores(partial(trial, run), product(LESSONS, walkers))
    rows = [("Learned from", *(f"Walker {walker}" for walker in walkers), "All")]
    for lesson in LESSONS:
        own = [found[lesson, walker] for walker in walkers]
        rows.append((lesson, *(f"{each.sum()}/{len(each)}" for each in own), f"{np.mean(own):.0%}"))
    return {"template": rows}


def trial(run: Run, case: tuple[str, int]) -> np.ndarray:
    (examples, tests), walker = LESSONS[case[0]], case[1]
    people, frames = pets.read_people(run.data), pets.grey_frames(run.data)
    later = people[people[:, 1] == walker][0, 0] + LEARNING_FRAMES + 10
    tested = np.linspace(later, len(frames) - 1, run.size(tests, quick=1)).astype(int)
    rows = examples_of(people, walker, examples, frames[0].shape[1])
    learned = lockon.Template.learn([frames[int(index)] for index in rows[:, 0]], boxes=rows[:, 2:])
    return hits(learned, frames, people, tested)


def examples_of(people: np.ndarray, walker: int, count: int, width: int) -> np.ndarray:
    """Evenly spaced rows in which the walker is wholly in view and touches nobody. One alone is the middle one."""
    own = people[people[:, 1] == walker][:LEARNING_FRAMES]
    alone = [(iou(people[people[:, 0] == row[0], 2:], row[2:]) > 0).sum() == 1 for row in own]
    own = own[alone & (own[:, 2] > 0) & (own[:, 2] + own[:, 4] < width)]
    return own[((np.arange(count) + 0.5) * len(own) / count).astype(int)]


def hits(template: lockon.Template, frames: list[np.ndarray], people: np.ndarray, tested: np.ndarray) -> np.ndarray:
    found = []
    for place, index in enumerate(tested):
        factor = FACTORS[place % len(FACTORS)]
        method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
        (best,) = template.detect(cv2.resize(frames[index], None, fx=factor, fy=factor, interpolation=method))
        found.append(iou(people[people[:, 0] == index, 2:] * factor, best.box).max() >= 0.5)
    return np.array(found)
