import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from lockon.box import iou
from lockon.cli import main
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE
from lockon.media.source import open_source
from lockon.media.video_writer import open_video

BOX = "149,76,21,56"


@pytest.fixture
def run(capfd, short_clip, tmp_path, monkeypatch, restore_threads):
    """Runs a command line in a folder that holds `clip.mp4`, and returns its status, output and messages."""
    shutil.copy(short_clip, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line))
        out, err = capfd.readouterr()
        return stopped.value.code, out.splitlines(), [line for line in err.splitlines() if "compiling" not in line]

    return run


def test_rows_go_to_stdout_and_one_summary_to_stderr(run):
    status, rows, (summary,) = run(f"track clip.mp4 --box {BOX} --end 4")
    assert (status, len(rows), rows[1]) == (0, 5, "0,0.000,tracking,149.0,76.0,21.0,56.0,1.00")
    assert summary.startswith("4 frames")


def test_files_are_the_same_for_any_thread_count(run, tmp_path):
    for threads in (1, 2):
        assert run(f"track clip.mp4 --box {BOX} --threads {threads} --out {threads}.csv --video v.mp4")[:2] == (0, [])
    assert (tmp_path / "1.csv").read_text() == (tmp_path / "2.csv").read_text()
    assert len(list(open_source("v.mp4"))) == 20


def test_a_box_may_have_spaces_and_a_range_may_be_times(run, tmp_path):
    rows = run("track clip.mp4 --box '149.5 76 21, 56' --start 0:00.5 --end 0.7s")[1]
    assert (len(rows), rows[1]) == (3, "5,0.500,tracking,149.5,76.0,21.0,56.0,1.00")
    assert run("localize clip.mp4 --out found --start 0:01 --end 13")[2][0].startswith("3 frames")


@pytest.mark.parametrize(
    "line",
    [
        "track absent.mp4 --save-target",
        "track absent.mp4 --out",
        "localize absent.mp4 --out",
        "template learn absent.png --out",
    ],
)
def test_an_unwritable_output_is_reported_before_the_input_is_read(run, line):
    status, _, (message,) = run(f"{line} clip.mp4/a.csv")
    assert status == 1
    assert "cannot write clip.mp4/a.csv" in message


def test_no_lock_is_a_success_that_says_so(run):
    status, _, (summary, *_) = run("track clip.mp4 --end 2")
    assert status == 0
    assert "nothing was locked" in summary


@pytest.mark.parametrize(
    ("arguments", "expected", "cause"),
    [
        ("absent.mp4", 1, "absent.mp4: No such file"),
        ("junk.mp4", 1, "cannot decode junk.mp4"),
        ("clip.mp4 --box 1,2,3", 2, "four numbers"),
        ("clip.mp4 --box 900,0,20,20", 2, "outside the 320x180 frame"),
        ("clip.mp4 --box nan,0,20,20", 2, "finite"),
        ("clip.mp4 --tracker psychic", 2, "unknown tracker 'psychic'"),
        ("clip.mp4 --threads 0", 2, "at least 1"),
        ("clip.mp4 --start 99", 2, "ends before frame 99"),
        ("clip.mp4 --start 1:05", 2, "ends before 65 s"),
        ("clip.mp4 --start 1.5", 2, "such as 1:05"),
        ("clip.mp4 --end 1:75", 2, "--end"),
        ("clip.mp4 --start 0:01 --end 5", 2, "no frame from 1 s to frame 5"),
        ("clip.mp4 --start soon", 2, "--start"),
        ("clip.mp4 --out t.xls", 2, "t.xls"),
        ("clip.mp4 --video v.gif", 2, ".gif"),
        ("clip.mp4 --video junk.mp4/v.mp4", 1, "cannot write"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(run, tmp_path, arguments, expected, cause):
    for name in ("junk.mp4", "t.csv", "v.mp4"):
        (tmp_path / name).write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, rows, (message,) = run(f"track --out t.csv --video v.mp4 {arguments}")
    assert (status, rows) == (expected, [])
    assert cause in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "line",
    [
        "track clip.mp4 --video ./clip.mp4",
        "track clip.mp4 --video soft.mp4",
        "track clip.mp4 --out hard.csv",
        "track figures --out figures/t.csv",
        "track clip.mp4 --out twin.csv --video v.mp4",
        "localize figures --out figures",
        "localize figures --out .",
        "localize clip.mp4 --background figures/1.png --out .",
    ],
)
def test_outputs_spare_inputs_and_each_other(run, tmp_path, short_clip, short_scene, line):
    (tmp_path / "soft.mp4").symlink_to("clip.mp4")
    (tmp_path / "hard.csv").hardlink_to("clip.mp4")
    (tmp_path / "twin.csv").symlink_to("v.mp4")
    (tmp_path / "figures").mkdir()
    cv2.imwrite("figures/1.png", short_scene.shot(0).frame.rgb)
    status, _, (message,) = run(line)
    assert status == 2
    assert "the output" in message
    assert (tmp_path / "clip.mp4").read_bytes() == short_clip.read_bytes()


def test_localize_writes_the_table_and_figures(run, tmp_path):
    assert run("localize clip.mp4 --out found --patch 22x56")[0] == 0
    header, *rows = (tmp_path / "found/targets.csv").read_text().splitlines()
    assert header == "frame,time,id,x,y,w,h,probability"
    frame, _, target, *_ = rows[-1].split(",")
    for kind in ("heat", "region", "chip"):
        assert cv2.imread(f"found/figures/target{target}-frame{int(frame):06d}-{kind}.png").any()


def test_demo_locks_and_says_where_the_video_is(run, tmp_path):
    status, _, (summary, *_, place) = run("demo")
    assert status == 0
    assert "locked at frame" in summary
    assert place.endswith(str(tmp_path / "out/lockon-demo.mp4"))
    assert len(list(open_source("out/lockon-demo.mp4"))) == 360


@pytest.mark.parametrize("arguments", ["--help", "track --help", "--version"])
def test_help_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "lockon", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "lockon" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "cv2", "av", "numba", "rich"}


def test_a_misplaced_address_is_quoted_without_its_password(capsys):
    with pytest.raises(SystemExit):
        main(["track", "clip.mp4", "rtsp://me:hunter2@127.0.0.1/live"])
    message = capsys.readouterr().err
    assert "127.0.0.1" in message and "hunter2" not in message


def test_with_no_lock_the_summary_says_why_and_gives_options_that_work(run):
    scene = Scene(size=(320, 180), fps=10, duration=2, walkers=[Walker(), Walker(x=2.2, clothes=WARDROBE[1])])
    with open_video(Path("pair.mp4"), scene.fps) as video:
        for frame in scene.frames():
            video.write(frame.rgb, frame.time)
    status, _, (summary, _, *options) = run("track pair.mp4")
    assert status == 0
    assert "nothing was locked, because several subjects" in summary
    ends = [[float(cell) for cell in run(f"track pair.mp4 {option}")[1][-1].split(",")[3:7]] for option in options[:2]]
    for walker in scene.shot(19).boxes.values():
        assert iou(walker, ends).max() > 0.4
