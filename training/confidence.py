"""Fit the weights of the confidence, with the network and without, and write them where the package reads them.

Each round tracks with the weights of the last, so that it meets the mistakes that those make.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from mishaps import REAL, Maker, Mishap, mishap_makers
from perceptrons import fit_perceptron
from regression import Choice, fit
from trials import TARGET, Shot

import lockon
from lockon.appearance.identity import NETWORK
from lockon.arrays import Array
from lockon.box import iou
from lockon.executors import local_executor
from lockon.perceptron import Perceptron
from lockon.trackers.fusion import FusionSettings
from lockon.tracks.settings import TrackingSettings
from lockon.weights import CONFIDENCE_FILE, ConfidenceWeights, confidence_weights, weighted_sum

_OFF, _ON, _WELL_ON = 0.1, 0.3, 0.5  # overlaps
_PLAIN_TRACKERS = ("fusion", "fusion", "meanshift", "covariance", "active-basis")
_STUBBORN = 0.01  # `lost` in half of the trials below, or what follows a wrong doubt or a right one would never be seen
_HELD_ON = ("changed", "harsh", "stretch", "passer-by", "generated")
_NATURAL = (*REAL, "follow", "passer-by", "stretch", "harsh")  # trials that teach how far to trust the box head
_NO_OPINION = Perceptron({"bias": (1, 1)}, {"bias": ()}, (), (), 0.0)
_FOLDS = 7
_RIGHT_ODDS = 3.0  # that a tracker's own confidence starts from; at even odds it gives up too soon when used alone
_LASTING = 2.5  # a good correction also helps the frames after it, and the next one undoes a poor one
_MISLED, _MISLED_SHARE = 0.5, 0.1  # seconds of being sure of a wrong box, and what later frames then count for
_RIDGE, _HEAVY_RIDGE, _LEAST_SPREAD = 3e-4, 0.03, 0.15
_FOR_EMERGED = ("behind", "scenery")  # trials that say nothing of the other weights
_MATCH = ("bias", "strength", "peak", "lead", "quality", "like_first", "like_recent")
# The clips are too few to be trusted with the sign of a cue, where that is plain.
_AGAINST = {"misshapen", "misfit", "outside", "mahalanobis", "nearest", "distance", "resize", "still"}
_AGAINST |= {"other", "crowded", "holding", "unsighted", "gone", "unframed"}
_AGAINST |= {"age", "travel", "whole", "tracked", "stirring"}
_EITHER_WAY = {"bias", "grey", "proposed", "watched", "new", "unheld"}
_UNUSED = {"plain_lately", "plain_fall", "grey_lately", "grey_fall"}
# How much each kind of trial counts in all.
_SHARES = {"sequences": 1.0, "followed": 0.6, "wild": 0.4, "long": 0.3, "longterm": 0.15, "follow": 0.4}
_SHARES |= {"return": 0.4, "stretch": 1.0, "harsh": 2.0, "halting": 0.5, "changed": 2.0, "generated": 1.5}
_SHARES |= {"behind": 1.0, "scenery": 0.15, "saved": 1.0, "passer-by": 1.5, "crowd": 0.4, "one of a crowd": 0.3}


class Record(NamedTuple):
    kind: str
    name: str
    group: str
    tables: dict[str, tuple[dict[str, Array], Array, Array]]
    """For each kind of claim: its cues, its overlaps with the truth, and how much each counts."""
    rows: Array
    """For each frame of each target: the box, the confidence and the true box."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="holds the sets of clips and check.txt")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, default=CONFIDENCE_FILE)
    parser.add_argument("--held-out", type=Path, metavar="FILE", help="keep the folds' weights, for the benchmarks")
    options = parser.parse_args()
    makers, fitted = mishap_makers(options.data), {}
    with local_executor(options.jobs) as executor:
        for name, network in (("network", True), ("plain", False)):
            weights, records = confidence_weights(network=network), []
            for number in range(options.rounds):
                seeds = [[options.seed, number, place] for place in range(len(makers))]
                for batch in executor.map(record_video, makers, seeds, repeat(weights), repeat(network)):
                    records += batch
                weights = fit_weights(records)
                print(f"{name}: round {number + 1} is done", flush=True)
            fitted[name] = asdict(weights)
            if network and options.held_out:
                options.held_out.write_text(json.dumps({clip: asdict(own) for clip, own in held_out(records).items()}))
    options.out.write_text(_as_text(fitted))


def _as_text(fitted: dict) -> str:
    """JSON with each list of numbers on one line."""
    return re.sub(r"\[[^]]*]", lambda found: "".join(found[0].split()), json.dumps(fitted, indent=1)) + "\n"


def record_video(maker: Maker, seed: list[int], weights: ConfidenceWeights, network: bool) -> list[Record]:
    lockon.set_threads(1)
    random, records = np.random.default_rng(seed), []
    for trial in maker(random):
        name = "fusion" if network else random.choice(_PLAIN_TRACKERS)
        own = {"settings": FusionSettings(network=network, weights=weights)} if name == "fusion" else {}
        settings = TrackingSettings(weights=weights)
        if trial.kind in _HELD_ON and random.random() < 0.5:
            settings = replace(settings, lost=_STUBBORN)
        records.append(record(trial, name, own, settings))
    return records


def record(trial: Mishap, tracker: str, own: dict, settings: TrackingSettings) -> Record:
    seen = defaultdict(list)
    session = lockon.Session(tracker=lockon.create_tracker(tracker, **own), tracking=settings)
    rows = _run(session, trial.shots, trial.starts, seen, natural=trial.kind in _NATURAL)
    for shots in trial.sought_in:
        for by_colour in (False, True)[: 1 + session.following.selected[0].target.has_features]:
            # Never found, so that every frame is a first sight.
            seeker = lockon.Session(
                tracker=lockon.create_tracker(tracker, **own),
                target=session.target,
                tracking=replace(settings, recognised=1.0),
            )
            if by_colour:  # as from a file of format 1
                seeker.target._gallery[:, NETWORK] = seeker.target._distractors[:, NETWORK] = 0
            _run(seeker, shots[: len(shots) // (1 + by_colour)], {}, seen, "_by_colour" * by_colour)
    tables = {}
    for kind, pairs in seen.items():
        names = {name for cues, *_ in pairs for name in cues}
        columns = {name: np.float32([cues.get(name, 0) for cues, *_ in pairs]) for name in names}
        tables[kind] = columns, *np.array([rest for _, *rest in pairs]).T
    return Record(trial.kind, trial.name, trial.group, tables, np.array(rows))


def _run(
    session: lockon.Session,
    shots: list[Shot],
    starts: dict[int, int],
    seen: dict,
    suffix: str = "",
    natural: bool = False,
) -> list:
    """Once a tracker has learned the wrong thing, its cues say nothing, so such frames count for less."""
    rows, nowhere, misled = [], np.full(4, np.nan), defaultdict(float)
    for number, (frame, boxes) in enumerate(shots):
        before = {id: track.box for id, track in session.following.selected.items()}
        session.update(frame, marks={max(id, 0): boxes[id] for id, start in starts.items() if start == number})
        for result, (id, track) in zip(session.results, sorted(session.following.selected.items()), strict=True):
            truth, weight = boxes.get(id if id > 0 else TARGET, nowhere), _MISLED_SHARE if misled[id] > _MISLED else 1
            rows.append([id, *(result.box or nowhere), result.confidence, *truth])
            for claim in session.following.claims.get(track, ()):
                overlap = np.nan_to_num(iou(claim.match.box, truth))
                if claim.kind == "emerged":  # only of use where the tracked box is wrong
                    needed = not (before.get(id) and iou(before[id], truth) > _ON)
                    seen["emerged"].append((claim.cues, overlap * (needed and overlap > 1.5 * _ON), 1))
                elif np.isfinite(claim.odds):
                    seen[claim.kind + suffix].append((claim.cues, overlap, weight))
            if natural and before.get(id) and (step := getattr(track.tracker, "correction", None)):
                old, new = np.nan_to_num(iou(step[:2], truth))
                stake = max(_LASTING * (new - old), old - new) * (old > _ON)
                seen["correction"].append((step.cues, float(new > old), stake))
            for box, cues in session.following.listed.get(track, ()):
                seen["shortlist"].append((cues, np.nan_to_num(iou(box, truth)), weight))
            if track.sure and iou(track.box, np.nan_to_num(truth)) < _OFF:
                misled[id] += shots[1].frame.time - shots[0].frame.time
    return rows


def fit_weights(records: list[Record]) -> ConfidenceWeights:
    counts = Counter(each.kind for each in records)

    def choices(kind: str) -> list[Choice]:
        """A trial counts by the root of its rows, so that neither the long ones nor the uneventful ones rule."""
        own = [each for each in records if kind in each.tables and (kind == "emerged" or each.kind not in _FOR_EMERGED)]
        tables = [(*each.tables[kind], _SHARES[each.kind] / counts[each.kind]) for each in own]
        return [
            Choice(
                cues,
                np.interp(overlaps, (_OFF, _ON), (0, 1)),
                weights * _plain(overlaps) * share / len(overlaps) ** 0.5,
            )
            for cues, overlaps, weights, share in tables
        ]

    held, found = choices("held"), choices("found")
    right, wrong = (sum(each.share @ abs(each.wanted - other) for each in held) for other in (0, 1))
    boost = _RIGHT_ODDS * wrong / right
    both = found + [
        Choice({**cues, "held": np.ones_like(wanted)}, wanted, share * (1 - wanted + wanted * boost))
        for cues, wanted, share in held
    ]
    return ConfidenceWeights(
        match=_in_two_steps([each for each in both if "strength" in each.cues]),
        correction=_perceptron(choices("correction")),
        held=_perceptron(held, "watched"),
        # A right claim is mostly taken at once, so having been watched would count against one that was not.
        found=_perceptron(found, "still", "watched"),
        **{kind: _fitted(choices(kind)) for kind in ("recognised", "recognised_by_colour", "emerged", "shortlist")},
    )


def _plain(overlaps: Array) -> Array:
    """A box that is partly on the target looks like neither, and would blur the difference."""
    return np.where((overlaps > _OFF) & (overlaps < _WELL_ON), 0.05, 1)


def _in_two_steps(choices: list[Choice]) -> dict[str, float]:
    """A tracker's cues are much alike, so a light ridge would pick a few by chance.

    A heavy one blends them into one score, and the second step weighs that against whether the target was held.
    """
    blend = _fitted(choices, lambda name: name in _MATCH, _HEAVY_RIDGE)
    scored = [each._replace(cues={**each.cues, "blend": weighted_sum(each.cues, blend)}) for each in choices]
    weights = _fitted(scored, lambda name: name in ("bias", "blend", "held"))
    scale = weights.pop("blend")
    return {name: round(weights.get(name, 0) + scale * blend.get(name, 0), 3) for name in sorted({*weights, *blend})}


def _perceptron(choices: list[Choice], *left_out: str) -> Perceptron:
    names = _names(choices, lambda name: name not in ("bias", *left_out))
    return fit_perceptron(choices, names) if choices else _NO_OPINION


def _fitted(choices: list[Choice], keep: Callable[[str], bool] = bool, ridge: float = _RIDGE) -> dict[str, float]:
    names = _names(choices, keep)
    against = {name for name in names if name in _AGAINST or name.endswith("_fall")}
    signs = {name: 0 if name in _EITHER_WAY else -1 if name in against else 1 for name in names}
    return fit(choices, signs, ridge=ridge, exclusive=False, least_spread=_LEAST_SPREAD) if choices else {}


def _names(choices: list[Choice], keep: Callable[[str], bool]) -> list[str]:
    return sorted(filter(keep, {name for each in choices for name in each.cues} - _UNUSED))


def held_out(records: list[Record]) -> dict[str, ConfidenceWeights]:
    """For each clip, weights that were fitted without its subject."""
    groups = sorted({each.group for each in records})
    fold = {group: place % _FOLDS for place, group in enumerate(groups)}
    fits = [fit_weights([each for each in records if fold[each.group] != left_out]) for left_out in range(_FOLDS)]
    return {each.name: fits[fold[each.group]] for each in records}


if __name__ == "__main__":
    main()
