import csv
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from urllib.parse import unquote

import cv2
import psutil
import pytest
from distributed import LocalCluster

from lockon.cli import main
from lockon.media.scene import Scene
from lockon.media.video_writer import open_video


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    path, scene = tmp_path_factory.mktemp("walk") / "walk.mp4", Scene(size=(320, 180), fps=10, duration=5)
    with open_video(path, scene.fps) as video:
        for frame in scene.frames():
            video.write(frame.rgb, frame.time)
    return path


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def in_process(monkeypatch, restore_threads):
    """Saves starting a worker process where the test is not about one."""
    with ThreadPoolExecutor(1) as executor:
        monkeypatch.setattr("lockon.executors.local_executor", lambda jobs: nullcontext(executor))
        yield


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(arguments))
    return ended.value.code


def copies(clip, *names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, name)


def summary(out="out"):
    with Path(out, "summary.csv").open(newline="", encoding="utf-8") as table:
        return {row["video"]: row for row in csv.DictReader(table)}


def statuses():
    return sorted(row["status"] for row in summary().values())


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def is_writing_rows(process):
    return any("rows.partial" in file.path for file in process.open_files())


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "lockon", "batch", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_an_archive_with_equal_names_and_bad_files(walk, in_process):
    copies(walk, "in/a/clip.mp4", "in/b/clip.MP4", "in/out/old.mp4", "in/._clip.mp4")
    Path("in/bad.mp4").write_text("not a video")
    Path("in/notes.txt").write_text("not a video")
    assert run("batch", "in", "in/a/clip.mp4", "gone.mp4", "--out", "in/out") == 1
    rows = summary("in/out")
    assert {name: row["status"] for name, row in rows.items()} == {
        "in/a/clip.mp4": "locked",
        "in/b/clip.MP4": "locked",
        "in/bad.mp4": "failed",
        "gone.mp4": "failed",
    }
    assert "cannot decode" in rows["in/bad.mp4"]["note"]
    first, second = (Path("in/out", rows[name]["rows"]) for name in ("in/a/clip.mp4", "in/b/clip.MP4"))
    assert run("track", str(walk), "--out", "alone.csv") == 0
    assert first != second
    assert first.read_text() == second.read_text() == Path("alone.csv").read_text()
    assert int(rows["in/a/clip.mp4"]["tracking"]) == first.read_text().count("tracking")


def test_names_stay_text(walk, in_process):
    name = '=1+1 <b>"é" & #,\n.mp4'
    copies(walk, name)
    assert run("batch", name, "<i>gone.mp4", "--out", "<u>") == 1
    assert list(summary("<u>")) == [f"./{name}", "<i>gone.mp4"]
    page = Path("<u>/index.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<u>"))
    picture = Path("<u>", unquote(page.split('src="')[1].split('"')[0]))
    assert cv2.imread(str(picture)).shape[1] > 200


def test_a_rerun_redoes_only_what_changed(short_clip, in_process, capsys):
    def is_redone(*options):
        assert run("batch", "a.mp4", "--out", "out", *options) == 0
        return "1/1 a.mp4" in capsys.readouterr().err

    copies(short_clip, "a.mp4")
    assert is_redone()
    before = summary()
    assert not is_redone()
    assert summary() == before
    rows = Path("out", before["a.mp4"]["rows"])
    for change in (Path("a.mp4").touch, rows.unlink, lambda: rows.with_name("record.json").write_text("[")):
        change()
        assert is_redone()
    assert is_redone("--tracker", "meanshift")
    kept = rows.read_text()
    Path("a.mp4").write_text("ruined")
    assert run("batch", "a.mp4", "--out", "out") == 1
    assert rows.read_text() == kept


def test_a_folder_of_images_is_one_video_and_its_warnings_are_noted(short_scene, in_process):
    Path("frames").mkdir()
    for index in range(2):
        cv2.imwrite(f"frames/{index}.png", next(iter(short_scene.frames())).rgb)
    Path("frames/2.png").write_text("not a picture")
    assert run("batch", "frames", "--out", "out") == 0
    row = summary()["frames"]
    assert (row["status"], row["frames"]) == ("no lock", "2")
    assert "frame 2 is skipped" in row["note"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("in --out in", 2, "is the input folder"),
        ("in/index.html --out in", 2, "would overwrite"),
        ("in/videos --out in", 2, "input"),
        ("in --out out --jobs 0", 2, "at least 1"),
        ("in --out out --jobs 2 --scheduler=", 2, "not both"),
        ("in --out out --scheduler=", 2, "empty"),
        ("in --out out --tracker nonesuch", 2, "nonesuch"),
        ("in --out in/index.html/out", 1, "cannot write"),
    ],
)
def test_wrong_calls_write_nothing(short_clip, capsys, arguments, status, message):
    copies(short_clip, "in/videos/a.mp4", "in/index.html")
    before = sorted(Path().rglob("*"))
    assert run("batch", *arguments.split()) == status
    assert message in capsys.readouterr().err
    assert sorted(Path().rglob("*")) == before


def test_a_dead_worker_fails_one_video_and_ctrl_c_keeps_finished_work(walk, in_process, capsys):
    copies(walk, *(f"in/{number}.mp4" for number in range(6)))
    with started("in", "--out", "out", "--jobs", "1") as process:
        wait_for(lambda: list(filter(is_writing_rows, psutil.Process(process.pid).children())))[0].kill()
        assert "worker process died" in process.stderr.readline()
        assert "locked" in process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert "partial" in said
    assert "Traceback" not in said
    assert statuses().count("failed") == 1
    assert set(statuses()) == {"failed", "locked", "unfinished"}
    assert run("batch", "in", "--out", "out") == 0
    assert "finished earlier" in capsys.readouterr().err
    assert statuses() == ["locked"] * 6
    assert not list(Path("out").rglob("*partial*"))


@pytest.fixture
def stalling(short_scene):
    """A folder of images whose second is a pipe that nobody writes to."""

    def make(folder):
        Path(folder).mkdir()
        cv2.imwrite(f"{folder}/0.png", next(iter(short_scene.frames())).rgb)
        os.mkfifo(f"{folder}/1.png")
        return folder

    return make


def test_an_input_that_gives_no_data_fails_alone(short_clip, stalling):
    assert run("batch", stalling("stuck"), str(short_clip), "--out", "out", "--jobs", "1", "--patience", "1") == 1
    assert summary()["stuck"]["note"].endswith("it gave no data for 1 s")
    assert summary()[str(short_clip)]["frames"] == "20"


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes, each of which is replaced when it dies."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster:
        processes = (psutil.Process(), *workers(cluster))
        assert all(link.laddr.ip == "127.0.0.1" for one in processes for link in one.net_connections())
        yield cluster


def workers(cluster):
    return [psutil.Process(nanny.pid) for nanny in cluster.workers.values() if nanny.pid]


def kill_the_worker_on(name, cluster):
    with suppress(psutil.Error):  # one has just died
        for worker in workers(cluster):
            if any(f"videos/{name}" in file.path and "rows.partial" in file.path for file in worker.open_files()):
                worker.kill()
                return worker
    return None


def test_a_cluster_finishes_when_one_of_its_workers_is_killed(walk, cluster):
    copies(walk, *(f"in/{number}.mp4" for number in range(3)))
    with started("in", "--out", "out", "--scheduler", cluster.scheduler_address) as process:
        killed = wait_for(lambda: kill_the_worker_on("", cluster))
        said = process.communicate(timeout=120)[1]
    assert process.returncode == 0, said
    assert not killed.is_running()
    assert statuses() == ["locked"] * 3
    assert len({Path("out", row["rows"]).read_text() for row in summary().values()}) == 1
    assert not list(Path("out").rglob("*partial*"))


def test_on_a_cluster_a_deadly_video_and_a_stalled_one_fail_alone(short_clip, stalling, cluster, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    copies(short_clip, "in/a.mp4", "in/b.mp4")
    sources = ("in", stalling("deadly"), stalling("stuck"))
    with started(*sources, "--out", "out", "--patience", "2", "--scheduler", cluster.scheduler_address) as process:
        wait_for(lambda: kill_the_worker_on("deadly", cluster) is None and process.poll() is not None)
    rows = summary()
    assert "worker process died" in rows["deadly"]["note"]
    assert "no data for 2 s" in rows["stuck"]["note"]
    assert [rows[name]["frames"] for name in ("in/a.mp4", "in/b.mp4")] == ["20", "20"]
