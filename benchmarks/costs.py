"""What a lost frame costs beside CSRT, and what ten targets cost beside one.

    .venv-bench/bin/python benchmarks/costs.py DATA

CSRT is timed on the opening frames of each clip of DATA/return, while it still has the target. The ten targets are
the largest people of the fullest frame of DATA/crowd/MOT16-09, and are followed for four seconds.
"""

from pathlib import Path

import numpy as np
from harness import parser_for, timed
from opencv_trackers import Peer
from script_clips import Clip, list_clips

import lockon
from lockon.media.source import open_source

CSRT_FRAMES, CROWD_FRAMES = 8, 60


def lost_and_csrt(clips: list[Clip]) -> tuple[float, float]:
    lost, theirs = [], []
    for clip in clips:
        session, csrt, before = lockon.Session(), Peer("CSRT", clip.truth()[0]), None
        session.select(clip.truth()[0])
        for frame in clip.frames():
            result, seconds = timed(session.update, frame)
            lost += [seconds] * (before == "lost")
            before = result.state
            if frame.index <= CSRT_FRAMES:
                theirs += [csrt.timed_update(frame)[1]] * (frame.index > 0)
    return 1e3 * np.mean(lost), 1e3 * np.mean(theirs)


def frame_cost(video: Path, start: int, boxes: np.ndarray) -> float:
    """Decoding aside."""
    session = lockon.Session()
    for id, box in enumerate(boxes):
        session.select(box, id=id)
    with open_source(video, start=start, end=start + CROWD_FRAMES) as frames:
        seconds = [timed(session.update, frame)[1] for frame in frames]
    return 1e3 * np.mean(seconds[1:])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    lockon.set_threads(1)
    clips = list_clips(data / "return")
    lost_and_csrt(clips[:1])  # only loads compiled code
    lost, csrt = lost_and_csrt(clips)
    print(f"lost {lost:.2f} ms, CSRT {csrt:.2f} ms: {csrt / lost:.1f} times as fast")
    crowd = data / "crowd" / "MOT16-09"
    people = np.loadtxt(crowd / "people.csv", delimiter=",", skiprows=1)
    start = int(np.bincount(people[:, 0].astype(int))[:-CROWD_FRAMES].argmax())
    boxes = np.array(sorted(people[people[:, 0] == start, 2:], key=lambda box: -box[2] * box[3])[:10])
    one = np.mean([frame_cost(crowd / "video.mp4", start, box[None]) for box in boxes])
    together = frame_cost(crowd / "video.mp4", start, boxes)
    print(f"one target {one:.2f} ms, {len(boxes)} together {together:.2f} ms: {together / one:.1f} times")


if __name__ == "__main__":
    main()
