"""Locking on with no box: how often it is right, how soon, and what searching costs.

    python benchmarks/locking.py DATA/followed --rule default,no-backbone,published --csrt
    python benchmarks/locking.py DATA/follow --rule held-out,no-mil --weights FILE

FILE comes from `training/cues.py --held-out FILE`. For each clip it has weights that were fitted without that clip's
subject, with MIL and without. Time is the CPU time of `Session.update` on one thread while searching.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from harness import figures, names, parser_for, speed, timed
from opencv_trackers import Peer
from script_clips import HALVES, Clip, list_clips, load_scorer

import lockon
from lockon.evaluation.runs import WARM_UP
from lockon.locking.finding import Rule
from lockon.locking.published import PublishedRule
from lockon.locking.search import Search, SearchSettings
from lockon.media.rows import open_rows
from lockon.weights import Weights

RULES = ("default", "no-backbone", "held-out", "no-mil", "published")


def make_rule(name: str, clip: Clip, weights_file: Path | None) -> Rule:
    if name == "published":
        return PublishedRule()
    if name in ("default", "no-backbone"):
        return Search(settings=SearchSettings(network=name == "default"))
    fits = json.loads(weights_file.read_bytes())[name]
    return Search(settings=SearchSettings(mil=name != "no-mil", weights=Weights(**fits.get(clip.name, fits[""]))))


def run_clip(clip: Clip, rule: str, out: Path, options: argparse.Namespace) -> tuple[list, list]:
    """Write the clip's rows into `out`. Returns the seconds for each frame spent searching: ours, and CSRT's."""
    lockon.set_threads(1)
    session = lockon.Session(rule=partial(make_rule, rule, clip, options.weights))
    ours, theirs, csrt, searching = [], [], None, True
    with open_rows(out / f"{clip.name}.csv") as rows:
        for frame in clip.frames():
            result, spent = timed(session.update, frame)
            rows.write(result)
            if searching := searching and result.state == "searching":
                ours.append(spent)
                if options.csrt and clip.has_truth:
                    csrt = csrt or Peer("CSRT", clip.truth()[0])
                    theirs.append(csrt.timed_update(frame)[1])
    return ours[WARM_UP:], theirs[WARM_UP:]


def benchmark(rule: str, clips: list[Clip], out: Path, options: argparse.Namespace) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.jobs) as pool:
        times = list(pool.map(partial(run_clip, rule=rule, out=out, options=options), clips))
    scorer, table = load_scorer(options.set), {}
    for clip in clips:
        rows = out / f"{clip.name}.csv"
        seconds = [float(line.split(",")[1]) for line in rows.read_text().splitlines()[1:]]
        table[clip] = scorer.lock_scores(scorer.read_boxes(rows), seconds, clip.folder)
    print(rule)
    if options.per_clip:
        for clip, row in table.items():
            print(f"  {clip.name:22} {clip.half:5}  {figures(row)}")
    for group in ("all", *HALVES):
        if part := {clip: row for clip, row in table.items() if group in ("all", clip.half)}:
            right, wrong = (sum(row.get(key, 0) for row in part.values()) for key in ("right", "wrong"))
            count = sum(clip.has_truth for clip in part)
            print(f"  {group:5} {right:2.0f} right, {wrong:2.0f} wrong of {count:2}  {figures(scorer.means(part))}")
    print(f"  searching: {speed(times)}", flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("set", type=Path, metavar="DATA/SET")
    parser.add_argument("--rule", type=names, default=["default"], metavar="A,B", help=", ".join(RULES))
    parser.add_argument("--weights", type=Path, metavar="FILE", help="for held-out and no-mil")
    parser.add_argument("--half", choices=HALVES, help="only this half of the clips")
    parser.add_argument("--csrt", action="store_true", help="time CSRT on the same frames; it needs opencv-contrib")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="clips run at once")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the rows, as DIR/RULE/CLIP.csv")
    parser.add_argument("--per-clip", action="store_true", help="print each clip's figures")
    options = parser.parse_args()
    if not set(options.rule) <= set(RULES) or ({"held-out", "no-mil"} & set(options.rule) and not options.weights):
        parser.error(f"--rule takes names from {', '.join(RULES)}; held-out and no-mil need --weights")
    scored = [folder.name for folder in load_scorer(options.set).clips_for("lock", options.set)]
    clips = list_clips(options.set, scored, options.half)
    with tempfile.TemporaryDirectory() as scratch:
        for rule in options.rule:
            benchmark(rule, clips, (options.out or Path(scratch)) / rule, options)


if __name__ == "__main__":
    main()
