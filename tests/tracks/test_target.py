import pickle
from pathlib import Path

import numpy as np
import pytest

import lockon
from lockon.appearance.identity import describe
from lockon.box import iou
from lockon.cli import main
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.storage import save_arrays

FORMAT_1 = Path(__file__).with_name("walker-format-1.npz")
FORMAT_2 = Path(__file__).with_name("walker-format-2.npz")


def learned(grey=False):
    shots = list(Scene(size=(320, 180), fps=10, duration=1.5, walkers=[Walker()], grey=grey))
    session = lockon.Session()
    session.select(shots[0].target)
    for shot in shots:
        session.update(shot.frame)
    return session.target


def elsewhere(*walkers, grey=False):
    """Another park, at another size and zoom."""
    return list(Scene(size=(480, 270), span=4.8, fps=10, duration=1.5, seed=3, still=True, walkers=walkers, grey=grey))


@pytest.fixture(scope="module")
def target():
    return learned()


@pytest.mark.parametrize("kept", ["in memory", "in a file", "in format 1", "in format 2"])
def test_a_target_is_found_by_another_camera(kept, target, tmp_path):
    target.save(tmp_path / "walker")
    given = {"in memory": target, "in a file": tmp_path / "walker", "in format 1": FORMAT_1, "in format 2": FORMAT_2}[
        kept
    ]
    shots = elsewhere(Walker(x=-3, clothes=WARDROBE[1]), Walker(x=3, speed=-1))
    before = pickle.dumps(target)
    *_, last = lockon.track([shot.frame for shot in shots], target=given)
    assert iou(last.box, shots[-1].boxes[1]) > 0.4
    assert pickle.dumps(target) == before


def test_without_the_target_a_session_stays_lost_until_released(target):
    session = lockon.Session(target=target)
    shots = elsewhere(Walker(x=-3, clothes=WARDROBE[1]), Walker(x=3, speed=-1, clothes=WARDROBE[4]))
    assert {session.update(shot.frame).state for shot in shots[:-1]} == {"lost"}
    session.release()
    assert session.target is None and session.update(shots[-1].frame).state == "searching"


@pytest.mark.parametrize("grey", ["learned", "sought"])
def test_a_target_is_known_across_a_change_to_grey_or_from_it(grey, target):
    shots = elsewhere(Walker(x=-3, clothes=WARDROBE[2]), Walker(x=3, speed=-1), grey=grey == "sought")
    *_, last = lockon.track([shot.frame for shot in shots], target=learned(grey=True) if grey == "learned" else target)
    assert iou(last.box, shots[-1].boxes[1]) > 0.4


@pytest.mark.parametrize("source", ["format 1", "format 2"])
def test_a_stored_target_opens_whole_and_survives_being_saved_again(source, tmp_path):
    path, own = {"format 1": (FORMAT_1, "views"), "format 2": (FORMAT_2, "gallery")}[source]
    lockon.Target.load(path).save(tmp_path / "again")
    with np.load(path) as old, np.load(tmp_path / "again") as new:
        width, others = old[own].shape[1], old["rivals" if own == "views" else "distractors"]
        assert np.array_equal(new["gallery"][:, :width], old[own])
        assert np.array_equal(new["distractors"][:, :width], others)
        assert np.array_equal(new["shapes"], old["shapes"]) and new["mobility"] == old["mobility"]


def test_memory_is_bounded(short_scene):
    shot = short_scene.shot(0)
    rows, sizes = describe(shot.frame, None, np.array([shot.target])), []
    target = lockon.Target.first_seen(shot.frame, shot.target, rows[0])
    for _ in range(2):
        for _ in range(120):
            target.add(shot.frame, shot.target, rows[0], moving=True)
            target.add_distractors(rows)
        sizes.append(len(pickle.dumps(target)))
    assert sizes[1] == sizes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"views": np.ones((2, 5))}, "views has the wrong shape"),
        ({"shapes": np.zeros((1, 2))}, "a shape is out of range"),
        ({"mobility": 7.0}, "mobility is out of range"),
        ({"version": 3}, "upgrade lockon"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, tmp_path):
    with np.load(FORMAT_1) as good:
        arrays = {"views": good["views"][:1], "shapes": good["shapes"][:1], "mobility": 1.0}
    save_arrays(tmp_path / "bad", "target", 1, arrays | change)
    with pytest.raises(lockon.LockonError, match=message):
        lockon.Target.load(tmp_path / "bad")


def test_the_command_saves_a_target_and_looks_for_it(short_clip, tmp_path, monkeypatch, capfd, restore_threads):
    def run(options):
        with pytest.raises(SystemExit) as stopped:
            main(["track", str(short_clip), *options.split()])
        return stopped.value.code, *capfd.readouterr()

    monkeypatch.chdir(tmp_path)
    assert "no target to save" in run("--end 2 --save-target kept.csv")[2] and not list(tmp_path.iterdir())
    assert run("--box 149,76,21,56 --save-target kept.csv")[0] == 0
    assert ",tracking," in run("--start 5 --target kept.csv")[1].splitlines()[-1]
    for options, message in [("--box 1,1,9,9", "not both"), ("--out kept.csv", "would overwrite")]:
        status, _, said = run(f"--target kept.csv {options}")
        assert status == 2 and message in said
