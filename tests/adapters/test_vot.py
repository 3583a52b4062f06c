import os
import sys
from pathlib import Path

import numpy as np
import pytest

from lockon.adapters.vot import VotTracker
from lockon.box import iou
from lockon.errors import UsageError

TOOLKIT = Path(__file__).parents[2] / ".venv-vot"


@pytest.fixture
def run_experiment(clip, tmp_path, monkeypatch):
    if not (TOOLKIT / "vot").is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("vot-toolkit is not in .venv-vot; make test installs it")
    monkeypatch.setattr(sys, "path", [*sys.path, str(TOOLKIT)])
    from vot.dataset import load_sequence
    from vot.experiment import multirun
    from vot.tracker import Registry
    from vot.workspace.storage import LocalStorage

    def run():
        (clip.folder / "sequence").write_text("channels.color=%08d.png\nfps=10\n")
        np.savetxt(clip.folder / "groundtruth.txt", [clip.box, *clip.truth[1:]], fmt="%.2f", delimiter=",")
        (tmp_path / "trackers.ini").write_text(
            "[lockon]\nprotocol = python\ncommand = lockon.adapters.vot:VotTracker\n"
            "convert = rectangle\ntimeout = 300\narg_fps = 10\n"
        )
        tracker, sequence = Registry([str(tmp_path)])["lockon"], load_sequence(str(clip.folder))
        experiment = multirun.UnsupervisedExperiment("baseline", LocalStorage(str(tmp_path)))
        experiment.execute(tracker, sequence)
        [trajectory] = experiment.gather(tracker, sequence)
        return trajectory

    return run


def boxes(regions):
    return [(region.x, region.y, region.width, region.height) for region in regions]


def test_an_unsupervised_experiment_stores_what_a_session_finds(run_experiment, clip):
    trajectory = run_experiment()
    np.testing.assert_allclose(boxes(trajectory.regions()[1:]), clip.held[1:], atol=0.01)
    assert trajectory.properties(23)["confidence"] == 0
    assert trajectory.properties(39)["confidence"] == pytest.approx(clip.results[39].confidence, abs=0.01)


def test_an_object_can_join_later_and_init_forgets_them_all(clip):
    tracker = VotTracker(fps="10")
    tracker.init(clip.paths[0], [((10, 10, 40, 40), {})])
    tracker.update(clip.paths[1], [(tuple(clip.truth[1]), {})])
    (corner, _), (walker, _) = tracker.update(clip.paths[2], [])
    assert iou(corner, clip.truth[2]) == 0 and iou(walker, clip.truth[2]) > 0.7
    assert len(tracker.init(clip.paths[0], (clip.box, {}))) == 1


def test_a_wrong_set_up_names_its_remedy(clip):
    with pytest.raises(UsageError, match="convert = rectangle"):
        VotTracker().init(clip.paths[0], [([(0, 0), (9, 0), (9, 9)], {})])
    with pytest.raises(UsageError, match="color, depth"):
        VotTracker().init({"color": None, "depth": None}, [(clip.box, {})])
