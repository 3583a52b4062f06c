"""Whether the ids of `localize` stay with their subjects, on clips that have everybody's boxes in people.csv.

    python benchmarks/localize.py DATA/follow

An id belongs to the person whom most of its rows are on.
"""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from harness import parser_for
from script_clips import list_clips

import lockon
from lockon.box import iou

ON = 0.3  # overlap


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one clip in this many")
    options = parser.parse_args()
    lockon.set_threads(1)
    rows = Counter()
    for clip in [clip for clip in list_clips(options.set) if clip.has_truth][:: options.every]:
        people, owners = np.loadtxt(clip.folder / "people.csv", delimiter=",", skiprows=1), defaultdict(Counter)
        for result in lockon.localize(clip.video):
            present = people[people[:, 0] == result.frame]
            for target in result.candidates:
                fits = iou(target.box, present[:, 2:])
                owners[target.id][present[fits.argmax(), 1] if fits.max(initial=0) >= ON else None] += 1
        for counts in owners.values():
            rows["on nobody"] += counts.pop(None, 0)
            own = max(counts.values(), default=0)
            rows.update({"on their own person": own, "on somebody else": counts.total() - own})
    print(f"{rows.total()} rows:", ", ".join(f"{count / rows.total():.3f} {name}" for name, count in rows.items()))


if __name__ == "__main__":
    main()
