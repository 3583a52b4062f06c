"""Fit the weight of every cue, with the network and without, and write them where the package reads them."""

import argparse
import json
import warnings
from concurrent.futures import Executor
from dataclasses import asdict
from itertools import repeat
from pathlib import Path

import numpy as np
from fitting import FIRST_GUESS, fit_weights, folds
from recording import Recording, record_video
from replay import outcome
from trials import trial_makers

from lockon.executors import local_executor
from lockon.locking.survey import SurveySettings
from lockon.weights import WEIGHTS_FILE, Weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="holds followed, sequences, follow, pets and check.txt")
    parser.add_argument("--rounds", type=int, default=3, help="each runs the survey with the weights of the last")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE)
    parser.add_argument("--held-out", type=Path, metavar="FILE", help="keep the folds' weights, for the benchmarks")
    options = parser.parse_args()
    fitted, by_clip = {}, {}
    with local_executor(options.jobs) as executor:
        for name, network in (("objects", True), ("motion", False)):
            weights = FIRST_GUESS
            for _ in range(options.rounds):
                recordings = record(
                    options.data, SurveySettings(network=network, weights=weights), options.seed, executor
                )
                weights = fit_weights(recordings)
            fitted[name] = asdict(weights)
            for rule, without in (("held-out", ""), ("no-mil", "persistence")):
                unbiased = held_out(recordings, without)
                report(f"{name}, {rule}", recordings, unbiased)
                if network:
                    pairs = zip(recordings, unbiased, strict=True)
                    by_clip[rule] = {each.trial.name: asdict(own) for each, own in pairs if each.trial.original}
                    by_clip[rule][""] = asdict(fit_weights(recordings, without))  # for clips that were never fitted on
    if options.held_out:
        options.held_out.write_text(json.dumps(by_clip))
    options.out.write_text(json.dumps(fitted, indent=1) + "\n")


def record(data: Path, settings: SurveySettings, seed: int, executor: Executor) -> list[Recording]:
    makers = trial_makers(data)
    seeds = [[seed, place] for place in range(len(makers))]
    return [each for batch in executor.map(record_video, makers, seeds, repeat(settings)) for each in batch]


def held_out(recordings: list[Recording], without: str = "") -> list[Weights]:
    """For each recording, weights that were fitted without its subject."""
    own = folds(recordings)
    rest = {fold: [each for each, its in zip(recordings, own, strict=True) if its != fold] for fold in set(own)}
    fits = {fold: fit_weights(others, without) for fold, others in rest.items()}
    return [fits[fold] for fold in own]


def report(title: str, recordings: list[Recording], weights: list[Weights]) -> None:
    print(title)
    outcomes = np.array([outcome(*pair) for pair in zip(recordings, weights, strict=True)])
    for kind in sorted({each.trial.kind for each in recordings}):
        line = f"  {kind:10}"
        for label, least in (("all trials", False), ("clips as they are", True)):
            rows = outcomes[[each.trial.kind == kind and each.trial.original >= least for each in recordings]]
            if len(rows):
                with warnings.catch_warnings(action="ignore"):  # where no lock is right, there is nothing to average
                    (right, wrong), (time, fit) = rows[:, :2].sum(axis=0), np.nanmean(rows[:, 2:], axis=0)
                line += f"{label}: {right:3.0f} right, {wrong:2.0f} wrong of {len(rows):3}, "
                line += f"at {time:.1f} s, fit {fit:.2f};  "
        print(line.rstrip("; "), flush=True)


if __name__ == "__main__":
    main()
