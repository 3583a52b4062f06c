"""Locking on with no box: how often it is right, how soon, and what searching costs.

    python benchmarks/locking.py DATA/follow --rule default,published

Time is the CPU time of `Session.update` on one thread while searching. `--csrt` needs opencv-contrib.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from clips import HALVES, Clip, list_clips, load_scorer
from harness import figures, names, parser_for, speed, timed
from opencv_trackers import Peer

import lockon
from lockon.evaluation.runs import WARM_UP
from lockon.features.movers import MoverSettings
from lockon.locking.evidence import WEIGHTS
from lockon.locking.published import PublishedRule
from lockon.locking.search import Search, SearchSettings
from lockon.media.rows import open_rows


def without(*cues: str, **movers) -> Callable[[], Search]:
    """The default rule, blind to some cues or with other settings for finding movers."""
    weights = WEIGHTS._replace(**dict.fromkeys(cues, 0.0))
    return partial(Search, settings=SearchSettings(weights=weights, movers=MoverSettings(**movers)))


CAMERA_CUES = ("intent", "off_centre", "at_edge")
# From the paper's rule to the default, each adding to the one before.
RULES = {
    "published": PublishedRule,
    "records": without("recognition", *CAMERA_CUES, references=1, spacing=0.1, whole=False),
    "silhouettes": without("recognition", *CAMERA_CUES),
    "models": without(*CAMERA_CUES),
    "intent": without("off_centre", "at_edge"),
    "default": Search,
}


def run_clip(clip: Clip, rule: str, out: Path, with_csrt: bool) -> tuple[list, list]:
    """Write the clip's rows into `out`. Returns the seconds for each frame spent searching: ours, and CSRT's."""
    session = lockon.Session(rule=RULES[rule])
    ours, theirs, csrt = [], [], None
    with open_rows(out / f"{clip.name}.csv") as rows:
        for frame in clip.frames():
            result, spent = timed(session.update, frame)
            rows.write(result)
            if result.state == "searching":
                ours.append(spent)
                if with_csrt and clip.has_truth:
                    csrt = csrt or Peer("CSRT", clip.truth()[0])
                    theirs.append(csrt.timed_update(frame)[1])
    return ours[WARM_UP:], theirs[WARM_UP:]


def benchmark(rule: str, clips: list[Clip], out: Path, options: argparse.Namespace) -> None:
    out.mkdir(parents=True, exist_ok=True)
    times = [run_clip(clip, rule, out, options.csrt) for clip in clips]
    scorer = load_scorer(options.set)
    table = {clip: scorer.lock_scores(scorer.read_boxes(out / f"{clip.name}.csv"), clip.folder) for clip in clips}
    print(rule)
    if options.per_clip:
        for clip, row in table.items():
            print(f"  {clip.name:18} {clip.half:5}  {figures(row)}")
    for group in ("all", *HALVES, "centred", "loose"):
        part = {clip: row for clip, row in table.items() if group in ("all", clip.half, clip.info.get("framing"))}
        if part:
            print(f"  {group:7} {len(part):3} clips  {figures(scorer.means(part))}")
    print(f"  searching: {speed(times)}", flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--rule", type=names, default=["default"], metavar="A,B", help=", ".join(RULES))
    parser.add_argument("--half", choices=HALVES, help="only this half of the clips")
    parser.add_argument("--csrt", action="store_true", help="time CSRT on the same frames")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the rows, as DIR/RULE/CLIP.csv")
    parser.add_argument("--per-clip", action="store_true", help="print each clip's figures")
    options = parser.parse_args()
    lockon.set_threads(1)
    scored = [folder.name for folder in load_scorer(options.set).clips_for("lock", options.set)]
    clips = list_clips(options.set, scored, options.half)
    with tempfile.TemporaryDirectory() as scratch:
        for rule in options.rule:
            benchmark(rule, clips, (options.out or Path(scratch)) / rule, options)


if __name__ == "__main__":
    main()
