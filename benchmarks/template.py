"""How often a template learned from one PETS 2009 walker puts its top detection on a person in later, resized frames.

python benchmarks/template.py DATA/pets [--walkers 9,15] [--examples 20,1] [--kernels linear,rbf] [--speed]
"""

import time
from pathlib import Path

import cv2
import numpy as np
from harness import parser_for

import lockon
from lockon.box import iou
from lockon.media.source import open_source

LEARNING_FRAMES = 100  # from a walker's first appearance
FACTORS = (0.7, 1.0, 1.4, 0.85, 1.2)


def read_people(folder: Path) -> np.ndarray:
    """Rows of frame, id, x, y, w, h, with frames and pixels counted from 0."""
    return np.loadtxt(folder / "gt.txt", delimiter=",")[:, :6] - (1, 0, 1, 1, 0, 0)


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


def report_speed(frame: np.ndarray, box: np.ndarray) -> None:
    lockon.Template.learn(frame, box=box).detect(frame[:200, :200])  # compiles and imports
    for size in ((320, 240), (768, 576), (3840, 2160)):
        image, factors = cv2.resize(frame, size), np.tile(np.divide(size, frame.shape[::-1]), 2)
        began = time.process_time()
        template = lockon.Template.learn(image, box=box * factors)
        learned = time.process_time()
        template.detect(image)
        print(f"{size[0]}x{size[1]}: learn {learned - began:.2f} s, detect {time.process_time() - learned:.2f} s")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--walkers", default="9,15,19,11,12")
    parser.add_argument("--examples", default="20,1", help="numbers of frames to learn from")
    parser.add_argument("--kernels", default="linear")
    parser.add_argument("--frames", type=int, default=15, help="later frames to test on")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    lockon.set_threads(1)
    people = read_people(options.folder)
    with open_source(options.folder / "vtest.avi") as clip:
        frames = [cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY) for frame in clip]
    if options.speed:
        report_speed(frames[int(people[0, 0])], people[0, 2:])
        return
    for walker in map(int, options.walkers.split(",")):
        later = people[people[:, 1] == walker][0, 0] + LEARNING_FRAMES + 10
        tested = np.linspace(later, len(frames) - 1, options.frames).astype(int)
        for count in map(int, options.examples.split(",")):
            rows = examples_of(people, walker, count, frames[0].shape[1])
            images = [frames[int(index)] for index in rows[:, 0]]
            for kernel in options.kernels.split(","):
                found = hits(lockon.Template.learn(images, boxes=rows[:, 2:], kernel=kernel), frames, people, tested)
                print(f"walker {walker}, {count} examples, {kernel}: {found.sum()} of {len(found)}", flush=True)


if __name__ == "__main__":
    main()
