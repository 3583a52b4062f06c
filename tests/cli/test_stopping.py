"""Runs that end early keep what they have, and spare earlier results."""

import os
import resource
import signal
import subprocess
import sys
import time
from itertools import count

import pytest

from lockon.cli import main
from lockon.cli.report import Tally
from lockon.media import source
from lockon.media.feeds import Picture
from lockon.media.source import open_source
from lockon.tracks.target import Target

BOX = ["--box", "149,76,21,56", "--threads", "1"]


@pytest.fixture
def signal_after(monkeypatch, tmp_path, restore_threads):
    """Runs a command line that gets a signal during its fifth frame, and returns its status."""
    monkeypatch.chdir(tmp_path)

    def run(number, arguments):
        add = Tally.add

        def add_and_signal(tally, result):
            add(tally, result)
            if tally.frames == 5:
                signal.raise_signal(number)

        monkeypatch.setattr(Tally, "add", add_and_signal)
        with pytest.raises(SystemExit) as stopped:
            main(arguments)
        return stopped.value.code

    hangup = signal.signal(signal.SIGHUP, lambda *_: None)
    yield run
    signal.signal(signal.SIGHUP, hangup)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_partial_outputs_beside_the_earlier_ones(signal_after, number, short_clip, tmp_path, capsys):
    earlier = [tmp_path / name for name in ("a.csv", "a.mp4", "a.npz")]
    for path in earlier:
        path.write_text("earlier")
    outputs = ["--out", "a.csv", "--video", "a.mp4", "--save-target", "a.npz"]
    assert signal_after(number, ["track", str(short_clip), *BOX, *outputs]) == 130
    assert "the run is partial: it stopped after frame 4" in capsys.readouterr().err
    assert [path.read_text() for path in earlier] == ["earlier"] * 3
    rows, video, target = sorted(tmp_path.glob("a.partial-*"), key=lambda path: path.suffix)
    assert len(rows.read_text().splitlines()[1:]) == len(list(open_source(video))) == 5
    Target.load(target)


def test_a_run_under_nohup_outlives_its_terminal(signal_after, short_clip):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    assert signal_after(signal.SIGHUP, ["track", str(short_clip), *BOX, "--out", "a.csv"]) == 0


def test_ctrl_c_is_the_normal_end_of_localize_on_a_camera(signal_after, short_scene, monkeypatch, tmp_path):
    def pictures(_):
        rgb = short_scene.shot(0).frame.rgb
        for _ in count():
            time.sleep(0.005)
            yield Picture(rgb.copy)

    monkeypatch.setattr(source, "camera_pictures", pictures)
    assert signal_after(signal.SIGINT, ["localize", "0", "--out", "."]) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["figures", "targets.csv"]


def track(clip, *arguments, **process):
    command = [sys.executable, "-B", "-m", "lockon", "track", clip, *BOX, *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **process)


@pytest.mark.parametrize("option", ["--out", "--video"])
def test_a_full_disk_leaves_whole_rows_or_a_playable_video(short_clip, tmp_path, option, restore_threads):
    path = tmp_path / ("a.csv" if option == "--out" else "a.mp4")
    arguments = ["track", str(short_clip), *BOX, option, str(path)]
    with pytest.raises(SystemExit):
        main(arguments)
    earlier = path.read_bytes()
    room = len(earlier) * 9 // 10
    done = track(
        short_clip,
        option,
        path,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1
    assert "the run is partial" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("lockon: cannot write")
    assert path.read_bytes() == earlier
    (partial,) = tmp_path.glob("a.partial-*")
    if option == "--out":
        assert partial.read_bytes() == earlier[: earlier.rindex(b"\n", 0, room) + 1]
    else:
        assert len(list(open_source(partial))) >= 10


def test_a_closed_pipe_ends_quietly(short_clip):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        done = track(short_clip, stdout=pipe)
    assert done.returncode == 1
    assert all("compiling" in line for line in done.stderr.splitlines())


@pytest.mark.parametrize("number", [0, signal.SIGTERM], ids=["finished", "interrupted"])
def test_private_outputs_stay_private(signal_after, number, short_clip, tmp_path):
    for name in ("a.csv", "a.mp4", "a.npz"):
        (tmp_path / name).touch(0o600)
    outputs = ["--out", "a.csv", "--video", "a.mp4", "--save-target", "a.npz"]
    signal_after(number, ["track", str(short_clip), *BOX, *outputs])
    written = [path for path in tmp_path.iterdir() if path.stat().st_size]
    assert [path.stat().st_mode & 0o777 for path in written] == [0o600] * 3
