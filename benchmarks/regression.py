"""A quick comparison with stored scores on real footage, so that a change cannot spoil accuracy unnoticed.

    python -m benchmarks.regression DATA            exits with 1 if a mean has fallen
    python -m benchmarks.regression DATA --store    after a change that is meant to move them

The clips are those in stored_scores.json. None is a check clip, so their failures may be studied.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import lockon
from lockon.evaluation.datasets import find_sequences
from lockon.evaluation.locks import lock_one
from lockon.evaluation.runs import run_one
from lockon.trackers import DEFAULT_TRACKER

STORED = Path(__file__).with_name("stored_scores.json")
TOLERANCE = {"lock": 0.07, "track": 0.03}  # of a mean: one lock may tip the other way on another processor


def score(kind: str, clip: Path, scratch: Path) -> float:
    """A right lock's overlap, 0 for none and -1 for a wrong one; or the AUC from the first true box."""
    (sequence,) = find_sequences(clip)
    if kind == "track":
        return run_one(sequence, DEFAULT_TRACKER, scratch / "rows.csv").scores.auc
    lock = lock_one(sequence, deadline=3.0)
    return {"right": lock.fit, "wrong": -1.0}.get(lock.outcome, 0.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--store", action="store_true", help="replace the stored scores")
    options = parser.parse_args()
    lockon.set_threads(1)
    stored, measured, fallen = json.loads(STORED.read_bytes()), {}, []
    with tempfile.TemporaryDirectory() as scratch:
        for kind, clips in stored.items():
            measured[kind] = {name: round(score(kind, options.data / name, Path(scratch)), 3) for name in clips}
            for name, value in measured[kind].items():
                print(f"{kind:5} {name:32} {value:6.3f}, stored {clips[name]:6.3f}")
            if fmean(measured[kind].values()) < fmean(clips.values()) - TOLERANCE[kind]:
                fallen.append(kind)
    if options.store:
        STORED.write_text(json.dumps(measured, indent=1) + "\n")
    elif fallen:
        sys.exit(f"the mean score has fallen for: {', '.join(fallen)}")


if __name__ == "__main__":
    main()
