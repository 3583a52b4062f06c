import json
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lockon
from lockon.cli import main
from lockon.evaluation.datasets import find_sequences
from lockon.evaluation.locks import lock_one
from lockon.media.scene import Scene, Walker
from lockon.media.video_writer import open_video

NAME = "R&D 'é' &lt; {{ 7 }}"


@pytest.fixture
def run(capfd, short_scene, short_clip, tmp_path, monkeypatch):
    """Runs `lockon eval` beside a data set whose one clip wrongly marks the target as absent from frame 10."""
    monkeypatch.chdir(tmp_path)
    clip = Path("data", NAME)
    clip.mkdir(parents=True)
    shutil.copy(short_clip, clip / "video.mp4")
    boxes = [",".join(map(str, short_scene.shot(index).target)) for index in range(10)] + [",,,"] * 10
    (clip / "truth.csv").write_text("frame,x,y,w,h\n" + "".join(f"{n},{box}\n" for n, box in enumerate(boxes)))

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(["eval", *line.split()])
        return stopped.value.code, *capfd.readouterr()

    return run


@pytest.fixture
def in_process(monkeypatch):
    with ThreadPoolExecutor(1) as executor:
        monkeypatch.setattr("lockon.executors.local_executor", lambda jobs: nullcontext(executor))
        yield


def test_a_rerun_replaces_the_earlier_results_and_nothing_else(run, in_process):
    def files():
        return {path.relative_to("out").as_posix() for path in Path("out").rglob("*")}

    shutil.copytree(Path("data", NAME), "data/other")
    assert run("data --tracker meanshift,covariance --out out --lock-within 0")[0] == 0
    shutil.copy("out/meanshift/other.csv", "out/meanshift/mine.csv")
    Path("out/report.html").chmod(0o600)
    shutil.rmtree(Path("data", NAME))
    assert run("data --tracker meanshift --out out --lock-within 0")[0] == 0
    assert files() == {"meanshift", "meanshift/mine.csv", "meanshift/other.csv", "report.html", "scores.json"}
    assert Path("out/report.html").stat().st_mode & 0o777 == 0o600
    Path("data/other/video.mp4").write_text("ruined")
    assert run("data --tracker meanshift --out out --lock-within 0")[0] == 1
    assert files() == {"meanshift", "meanshift/mine.csv"}


def test_truth_on_some_frames_scores_like_truth_on_all(run, in_process, short_scene):
    def scores(frames):
        rows = (f"{index},{','.join(map(str, short_scene.shot(index).target))}\n" for index in frames)
        Path("data", NAME, "truth.csv").write_text("".join(rows))
        run("data --tracker meanshift --out out --lock-within 0")
        return json.loads(Path("out/scores.json").read_text())["trackers"]["meanshift"]["mean"] | {"fps": 0}

    assert scores([0, 9, 18]) == pytest.approx(scores(range(19)), abs=0.15)


def test_a_run_writes_rows_scores_and_a_self_contained_report(run, short_scene, short_clip):
    status, out, _ = run("data --tracker meanshift,covariance --out out --jobs 2")
    assert status == 0
    scores = json.loads(Path("out/scores.json").read_text())["trackers"]
    assert list(scores) == ["meanshift", "covariance"]
    mean, page = scores["meanshift"]["mean"], Path("out/report.html").read_text(encoding="utf-8")
    assert mean["auc"] > 0.5
    assert mean["claimed_while_absent"] == 1
    assert f"{mean['auc']:.3f}" in out
    assert f"<td>{mean['auc']:.3f}</td>" in page
    assert "Frame 13: claimed while absent" in page
    assert "R&amp;D &#39;é&#39; &amp;lt; {{ 7 }}" in page
    assert NAME not in page
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/svg+xml", "data:image/jpeg"}
    *_, last = lockon.track(short_clip, box=short_scene.shot(0).target, tracker="meanshift")
    assert f"tracking,{last.box.x:.1f}," in Path("out/meanshift", f"{NAME}.csv").read_text().splitlines()[-1]


def test_a_sequence_that_cannot_run_is_named_and_the_rest_are_kept(run):
    shutil.copytree(Path("data", NAME), "data/short")
    with Path("data/short/truth.csv").open("a") as table:
        table.write("20,,,,\n")
    status, _, err = run("data --tracker meanshift --out out --jobs 1")
    assert (status, err.splitlines()[-1]) == (1, "lockon: 1 of 2 sequences could not be scored")
    scores = json.loads(Path("out/scores.json").read_text())
    assert list(scores["trackers"]["meanshift"]["sequences"]) == [NAME]
    assert "only 20 readable frames for 21" in scores["unscored"]["short"]


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("data --out out --tracker meanshift,best", 2, "unknown tracker 'best'"),
        ("data --out out --jobs 0", 2, "at least 1"),
        ("data --out data/out", 2, "inside the input folder"),
        ("missing --out out", 1, "not a folder"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(run, line, status, cause):
    found, _, err = run(line)
    assert (found, err.count("\n")) == (status, 1)
    assert cause in err
    assert not list(Path().rglob("out"))


def test_a_missing_extra_names_its_install_command(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, _, err = run("data --out out")
    assert status == 1
    assert "pip install '.[plots]'" in err


def test_locking_is_scored_on_the_listed_sequences(run):
    scene = Scene(size=(320, 180), fps=10, duration=3, walkers=[Walker()])
    for name, shift in (("true", 0), ("false", 100), ("unlisted", 0)):
        with open_video(Path("set", name, "video.mp4"), scene.fps) as video:
            for frame in scene.frames():
                video.write(frame.rgb, frame.time)
        rows = (f"{shot.frame.index},{','.join(map(str, shot.target.shifted(shift, 0)))}\n" for shot in scene)
        Path("set", name, "truth.csv").write_text("".join(rows))
    Path("set/followed.txt").write_text("\ufefftrue\r\nfalse\r\n", encoding="utf-8")
    status, out, _ = run("set --tracker meanshift --out out --jobs 1")
    locking = json.loads(Path("out/scores.json").read_text())["locking"]
    assert {name: lock["outcome"] for name, lock in locking["sequences"].items()} == {"true": "right", "false": "wrong"}
    assert (status, locking["total"]["right"], locking["total"]["wrong"]) == (0, 1, 1)
    assert f"{locking['total']['fit']:.2f}" in out
    assert 'alt="The lock in false"' in Path("out/report.html").read_text(encoding="utf-8")
    (sequence,) = find_sequences(Path("set/true"))
    assert lock_one(sequence, deadline=0.5).outcome == "late"
    ends = np.isin(np.arange(len(sequence.truth)), [0, len(sequence.truth) - 1])
    sparse = lock_one(replace(sequence, truth=np.where(ends[:, None], sequence.truth, np.nan), labelled=ends), 3)
    assert (sparse.outcome, sparse.delay) == ("right", locking["sequences"]["true"]["delay"])
