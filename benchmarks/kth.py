"""Contact sheets of the six KTH videos, to be looked at: the experiment of the active-basis paper.

python benchmarks/kth.py DATA/kth --out kth.png            # from a box, with the active-basis tracker
python benchmarks/kth.py DATA/kth --out kth.png --lock     # with no box, and the default tracker
"""

from pathlib import Path

import numpy as np
from harness import parser_for

import lockon
from lockon.media.drawing import Annotator
from lockon.media.images import write_png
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


def contact_row(video: Path, lock: bool) -> np.ndarray:
    start, box, span = STARTS[video.stem]
    session, annotator, pictures = lockon.Session() if lock else lockon.Session(tracker="active-basis"), Annotator(), []
    if not lock:
        session.select(box)
    with open_source(video, start=0 if lock else start, end=start + span + (LOCK_FRAMES if lock else 0)) as source:
        for frame in source:
            pictures.append(annotator.draw(frame, session.update(frame)))
    return np.hstack([pictures[index] for index in np.linspace(1, len(pictures) - 1, COLUMNS).astype(int)])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/kth")
    parser.add_argument("--out", type=Path, metavar="FILE.png", required=True)
    parser.add_argument("--lock", action="store_true")
    options = parser.parse_args()
    sheet = np.vstack([contact_row(video, options.lock) for video in sorted(options.set.glob("*.avi"))])
    write_png(options.out, sheet)


if __name__ == "__main__":
    main()
