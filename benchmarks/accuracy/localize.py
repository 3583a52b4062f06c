"""Whether the ids of `localize` stay with their subjects. An id belongs to the person whom most of its rows are on."""

from collections import Counter, defaultdict

import lockon
from benchmarks.clips import Clip
from benchmarks.run import Run
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.box import iou

ON = 0.3  # overlap
KINDS = OWN, OTHER, NOBODY = "On their id's own person", "On somebody else", "On nobody"


def localize(run: Run) -> Tables:
    rows = sum(on_all_cores(_count_rows, run.clips("follow")).values(), Counter())
    shares = (f"{rows[kind] / rows.total():.2f}" for kind in KINDS)
    return {"localize": [("Rows of `localize`", *KINDS), ("`follow`", *shares)]}


def _count_rows(clip: Clip) -> Counter:
    people, owners, rows = clip.people(), defaultdict(Counter), Counter()
    for result in lockon.localize(clip.video):
        present = people[people[:, 0] == result.frame]
        for target in result.candidates:
            fits = iou(target.box, present[:, 2:])
            owners[target.id][present[fits.argmax(), 1] if fits.max(initial=0) >= ON else None] += 1
    for counts in owners.values():
        rows[NOBODY] += counts.pop(None, 0)
        own = max(counts.values(), default=0)
        rows.update({OWN: own, OTHER: counts.total() - own})
    return rows
