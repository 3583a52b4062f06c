"""Ten-fold accuracy of SoftmaxMIL on MUSK1 (Dietterich, Lathrop and Lozano-Pérez), over several splits.

python benchmarks/musk.py DATA/musk
"""

from pathlib import Path

import numpy as np
from harness import parser_for
from sklearn.model_selection import StratifiedKFold, cross_validate

import lockon
from lockon.models.mil import MILSettings


def read_bags(path: Path) -> tuple[list[np.ndarray], np.ndarray]:
    """Bags and labels from rows of `bag label, bag id, features`."""
    rows = np.loadtxt(path, delimiter=",")
    ids, firsts = np.unique(rows[:, 1], return_index=True)
    return [rows[rows[:, 1] == bag, 2:] for bag in ids], rows[firsts, 0].astype(int)


def benchmark(estimator: lockon.SoftmaxMIL, bags: list[np.ndarray], labels: np.ndarray, splits: int) -> None:
    accuracy, auc = [], []
    for seed in range(splits):
        folds = StratifiedKFold(10, shuffle=True, random_state=seed)
        scores = cross_validate(estimator, bags, labels, cv=folds, scoring=("accuracy", "roc_auc"))
        accuracy.append(scores["test_accuracy"].mean())
        auc.append(scores["test_roc_auc"].mean())
    spread = f"{min(accuracy):.3f} to {max(accuracy):.3f} over {splits} splits"
    print(f"{estimator}: accuracy {np.mean(accuracy):.3f} ({spread}), AUC {np.mean(auc):.3f}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path, metavar="DATA/musk")
    parser.add_argument("--splits", type=int, default=20, metavar="N", help="different ten-fold splits")
    options = parser.parse_args()
    lockon.set_threads(1)
    bags, labels = read_bags(options.folder / "musk1.csv")
    published = lockon.SoftmaxMIL(regularisation=MILSettings.regularisation)
    for estimator in (lockon.SoftmaxMIL(), published):
        benchmark(estimator, bags, labels, options.splits)


if __name__ == "__main__":
    main()
