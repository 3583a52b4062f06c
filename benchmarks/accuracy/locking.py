"""Locking on with no box: how often it is right, how soon, and how well its box fits."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

import lockon
from benchmarks.accuracy.scores import Scores, mean, show_per_clip
from benchmarks.clips import Clip, padded, within
from benchmarks.processes import cost
from benchmarks.run import ROOT, Run, made_once
from benchmarks.tables import Table, Tables
from benchmarks.workers import on_all_cores
from lockon.locking.finding import Rule
from lockon.locking.published import PublishedRule
from lockon.locking.search import Search, SearchSettings
from lockon.media.rows import open_rows
from lockon.weights import Weights

SETS = ("followed", "sequences", "follow")
COLUMNS = (("followed", "check"), ("followed", "all"), ("sequences", "check"), ("sequences", "all"), ("follow", "all"))
RULES = {"default": "As shipped", "no-backbone": "Without the backbone", "published": "The paper's rule"}
HELD_OUT = {"held-out": "Held out", "no-mil": "Held out, and fitted and run with no MIL"}


def locking(run: Run) -> Tables:
    scores = {rule: {name: lock_scores(run, rule, name) for name in SETS} for rule in RULES}
    shipped = scores["default"].values()
    empty = [[row["locked_on_nobody"] for row in each.values() if "locked_on_nobody" in row] for each in shipped]
    details = [
        ("As shipped", *(f"`{name}`" for name in SETS)),
        ("Fit", *(mean(run, each, "fit", style=".2f") for each in shipped)),
        ("Fit without the backbone", *(mean(run, each, "fit", style=".2f") for each in scores["no-backbone"].values())),
        ("Mean delay (s)", *(mean(run, each, "delay", style=".2f") for each in shipped)),
        ("On target at the end", *(mean(run, each, "on_target_at_end", style=".2f") for each in shipped)),
        ("Locks on empty clips", *(f"{sum(each):.0f} of {len(each)}" if each else "" for each in empty)),
    ]
    for name, each in scores["default"].items():
        show_per_clip(run, name, each)
    return {"locking": _counts(scores, RULES), "lock-details": details}


def held_out(run: Run) -> Tables:
    """Fits the weights again, without each clip's subject. The shipped ones are left as they are."""
    files = "--held-out", _held_out_file(run), "--out", run.folder() / "weights.json"
    lessons = (_few_lessons(run), "--rounds", 1) if run.quick else (run.data,)
    cost(sys.executable, ROOT / "training/cues.py", *lessons, *files, warm=False)
    scores = {rule: {name: lock_scores(run, rule, name) for name in SETS} for rule in HELD_OUT}
    return {"held-out": _counts(scores, HELD_OUT)}


def lock_scores(run: Run, rule: str, name: str) -> Scores:
    return on_all_cores(partial(_score, run, rule), run.clips(name, "lock"))


def right_and_wrong(scores: Scores) -> str:
    return " / ".join(f"{sum(row.get(key, 0) for row in scores.values()):.0f}" for key in ("right", "wrong"))


def _counts(scores: dict[str, dict[str, Scores]], titles: dict[str, str]) -> Table:
    heading, rows = ["Right / wrong"], {rule: [title] for rule, title in titles.items()}
    for name, group in COLUMNS:
        for rule, row in rows.items():
            part = within(group, scores[rule][name])
            row.append("See Headlines" if (rule, group) == ("default", "check") else right_and_wrong(part))
        count = sum(clip.has_truth for clip in part)
        heading.append(f"`{name}`, all {count}" if group == "all" else f"`{name}`, {count} check clips")
    return [heading, *rows.values()]


def _score(run: Run, rule: str, clip: Clip) -> dict[str, float]:
    def write(path: Path) -> None:
        session = lockon.Session(rule=partial(_make_rule, run, rule, clip))
        with open_rows(path) as rows:
            for frame in clip.frames():
                rows.write(result := session.update(frame))
                if result.box and rule != "default":  # of the others, only the lock itself is judged
                    break

    rows = made_once(run.scratch / f"locking/{rule}/{clip.place}.csv", write)
    seconds = np.loadtxt(rows, delimiter=",", skiprows=1, usecols=1, ndmin=1)
    boxes = clip.scorer.read_boxes(rows)
    return clip.scorer.lock_scores(padded(boxes, len(clip.truth())) if clip.has_truth else boxes, seconds, clip.folder)


def _make_rule(run: Run, name: str, clip: Clip) -> Rule:
    if name == "published":
        return PublishedRule()
    if name in RULES:
        return Search(settings=SearchSettings(network=name == "default"))
    fits = json.loads(_held_out_file(run).read_bytes())[name]
    return Search(settings=SearchSettings(mil=name != "no-mil", weights=Weights(**fits.get(clip.name, fits[""]))))


def _held_out_file(run: Run) -> Path:
    return run.scratch / "held-out.json"


def _few_lessons(run: Run) -> Path:
    """A DATA in which all but a few clips are held back."""
    data, few = run.folder(), [clip for name in SETS for clip in run.clips(name, "lock") if clip.half == "tune"]
    for name in "followed", "sequences", "pets", *(clip.place for clip in run.clips("follow")):
        (data / name).parent.mkdir(exist_ok=True)
        (data / name).symlink_to(run.data / name)
    places = {path.relative_to(run.data).as_posix() for path in run.data.glob("*/*")}
    (data / "check.txt").write_text("\n".join(places - {clip.place for clip in few}))
    return data
