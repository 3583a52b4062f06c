"""Ten-fold accuracy of SoftmaxMIL on MUSK1 (Dietterich, Lathrop and Lozano-Pérez), over several splits."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score

import lockon
from benchmarks.run import Run
from benchmarks.tables import Tables
from benchmarks.workers import on_all_cores
from lockon.models.mil import MILSettings

SPLITS = 20


def musk(run: Run) -> Tables:
    estimators = {
        "The default": lockon.SoftmaxMIL(),
        "The paper's": lockon.SoftmaxMIL(regularisation=MILSettings.regularisation),
    }
    rows = [("`SoftmaxMIL` on MUSK1", "λ", "Accuracy (published: 77.2%)")]
    for name, estimator in estimators.items():
        splits = on_all_cores(partial(_accuracy, estimator, run.data), range(run.size(SPLITS, quick=1)))
        rows.append((name, f"{estimator.regularisation:g}", f"{np.mean(list(splits.values())):.1%}"))
    return {"musk": rows}


def _accuracy(estimator: lockon.SoftmaxMIL, data: Path, seed: int) -> float:
    folds = StratifiedKFold(10, shuffle=True, random_state=seed)
    return cross_val_score(estimator, *_read_bags(data / "musk/musk1.csv"), cv=folds, scoring="accuracy").mean()


def _read_bags(path: Path) -> tuple[list[np.ndarray], np.ndarray]:
    """Bags and labels from rows of `bag label, bag id, features`."""
    rows = np.loadtxt(path, delimiter=",")
    ids, firsts = np.unique(rows[:, 1], return_index=True)
    return [rows[rows[:, 1] == bag, 2:] for bag in ids], rows[firsts, 0].astype(int)
