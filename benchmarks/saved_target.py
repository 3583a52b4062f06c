"""Is a target saved from one clip found in the others, and is anybody else taken for it?

    python benchmarks/saved_target.py DATA/follow

Each clip's target is tracked from its first box and saved. It is then sought in other clips:
  found   of the clips that follow the same person, those in which the first box is on them, within two seconds
  taken   of the clips that never show the person (by people.csv), those in which any box is reported
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from harness import parser_for
from script_clips import HALVES, Clip, list_clips

import lockon
from lockon.box import iou
from lockon.frame import Frame
from lockon.trackers import DEFAULT_TRACKER, TRACKER_NAMES

IN_TIME = 2.0  # seconds
ON_TARGET = 0.3  # IoU


def save_target(clip: Clip, tracker: str, path: Path) -> None:
    session = lockon.Session(tracker=tracker)
    session.select(clip.truth()[0])
    for frame in clip.frames():
        session.update(frame)
    session.target.save(path)


def first_sighting(frames: list[Frame], target: Path, tracker: str) -> lockon.Result | None:
    return next((result for result in lockon.track(frames, target=target, tracker=tracker) if result.box), None)


def people_in(clip: Clip) -> set[int]:
    path = clip.folder / "people.csv"
    return {int(line.split(",")[1]) for line in path.read_text().splitlines()[1:]} if path.exists() else set()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--tracker", choices=TRACKER_NAMES, default=DEFAULT_TRACKER)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth pair without the person")
    options = parser.parse_args()
    lockon.set_threads(1)
    clips = [clip for clip in list_clips(options.set) if clip.has_truth]
    outcomes = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for clip in clips:
            save_target(clip, options.tracker, Path(scratch, clip.name))
        absent_pairs = 0
        for clip in clips:
            frames, truth, people = list(clip.frames()), clip.truth(), people_in(clip)
            opening = [frame for frame in frames if frame.time - frames[0].time <= IN_TIME]
            for source in clips:
                person, saved = source.info["target"], Path(scratch, source.name)
                if person == clip.info["target"] and source != clip:
                    seen = first_sighting(opening, saved, options.tracker)
                    figure, outcome = "found", bool(seen and iou(seen.box, truth[seen.frame]) >= ON_TARGET)
                elif person not in people and (absent_pairs := absent_pairs + 1) % options.every == 0:
                    figure, outcome = "taken", first_sighting(frames, saved, options.tracker) is not None
                else:
                    continue
                for group in ("all", source.half, f"person {person}"):
                    outcomes[group, figure].append(outcome)
    for group in ("all", *HALVES, *sorted({group for group, _ in outcomes} - {"all", *HALVES})):
        shares = {figure: each for figure in ("found", "taken") if (each := outcomes[group, figure])}
        print(
            f"{group:10}", "  ".join(f"{figure} {np.mean(each):.3f} of {len(each)}" for figure, each in shares.items())
        )


if __name__ == "__main__":
    main()
