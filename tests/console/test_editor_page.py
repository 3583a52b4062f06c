import csv
import io
import json
import shlex
import shutil
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager

import av
import pytest
from films import COUNT, KINDS, ONLY_BY_DECODING, film, rewritten
from playwright.sync_api import expect
from pointing import drag, on_screen, until
from websockets.sync.client import connect

from lockon.box import iou
from lockon.cli import main
from lockon.media.marks import read_marks
from lockon.media.video_file import VideoFile


def opened(page, url):
    page.goto(url)
    expect(page.locator("#clock")).to_contain_text("frame")
    expect(page.locator("#last")).to_contain_text("of")


def go_to(page, frame):
    page.fill("#frame", str(frame))
    page.keyboard.press("Enter")
    shows(page, frame)


def shows(page, frame):
    until(lambda: page.locator("#clock").text_content().endswith(f"frame {frame}"))


def shown_box(page):
    return [float(value) for value in page.input_value("#box").split(",")]


def download(page, kind):
    page.select_option("#kind", kind)
    with page.expect_download(timeout=60_000) as started:
        page.click("#download")
    return started.value.path()


def test_a_wrong_box_is_corrected_and_the_command_line_gives_the_same_rows(
    page, console, short_clip, short_scene, capsys, restore_threads
):
    opened(page, console(short_clip).url)
    expect(page.locator("#state")).to_have_text("Not marked")
    drag(page, *short_scene.shot(0).target)
    expect(page.locator("#state")).to_have_text("Marked")
    page.click("#play")
    shows(page, 19)
    go_to(page, 12)
    expect(page.locator("#state")).to_have_text("Tracking")
    assert iou(shown_box(page), short_scene.shot(12).target) > 0.5
    drag(page, 20, 20, 40, 40)
    expect(page.locator("#state")).to_have_text("Marked")
    page.keyboard.press("Control+z")
    expect(page.locator("#state")).to_have_text("Tracking")
    drag(page, 140, 60, 30, 70)
    page.keyboard.press("ArrowLeft")
    shows(page, 11)
    page.keyboard.press("n")
    drag(page, 250, 100, 40, 40)
    go_to(page, 15)
    page.keyboard.press("a")
    expect(page.locator("#state")).to_have_text("Absent")
    text = download(page, "rows").read_text()
    rows = {(int(row["frame"]), int(row["id"])): row for row in csv.DictReader(io.StringIO(text))}
    assert list(rows) == [(frame, id) for frame in range(20) for id in (1, 2)]
    assert [float(rows[12, 1][key]) for key in "xywh"] == pytest.approx([140, 60, 30, 70], abs=1)
    assert {rows[frame, 2]["state"] for frame in range(15, 20)} == {"lost"}
    with pytest.raises(SystemExit):
        main(shlex.split(page.input_value("#command"))[1:])
    assert capsys.readouterr().out == text


def test_a_click_marks_the_object_and_its_box_can_be_copied(page, console, short_clip, short_scene):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    opened(page, console(short_clip).url)
    go_to(page, 15)
    page.mouse.click(*on_screen(page, *short_scene.shot(15).target.centre))
    expect(page.locator("#state")).to_have_text("Marked")
    assert iou(shown_box(page), short_scene.shot(15).target) > 0.5
    page.click("#copy")
    expect(page.locator("#notice")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.input_value("#box")


def test_keys_find_marks_and_doubts_and_leave_buttons_alone(page, console, short_clip, tmp_path):
    (tmp_path / "marks.csv").write_text("frame,id,x,y,w,h\n0,4,140.0,60.0,30.0,70.0\n0,7,140.0,61.0,30.0,70.0\n")
    opened(page, console(short_clip).url)
    expect(page.locator("#work")).to_have_text("All tracked")
    for key in "47":  # they are in one place, so one of them is lost at once
        page.keyboard.press(key)
        page.keyboard.press("d")
    until(lambda: page.input_value("#frame") != "0")
    page.keyboard.press("Shift+M")
    shows(page, 0)
    drag(page, 20, 20, 40, 40, meanwhile=lambda: page.keyboard.press("Escape"))
    page.click("#forward")
    page.keyboard.press("Space")
    shows(page, 19)
    assert read_marks(tmp_path / "marks.csv") == {0: {4: (140, 60, 30, 70), 7: (140, 61, 30, 70)}}
    area = page.locator("#timeline").bounding_box()
    page.mouse.click(area["x"] + 34 + (area["width"] - 34) * 0.52, area["y"] + 5)
    shows(page, 10)


def test_the_subject_is_found_and_every_kind_can_be_downloaded(page, console, short_clip, tmp_path):
    (tmp_path / "marks.csv").write_text("frame,id,x,y,w,h\n")
    opened(page, console(short_clip).url)
    page.click("#download")
    expect(page.locator("#jobs")).to_contain_text("there are no marks")
    page.click("#find")
    expect(page.locator("#state")).to_have_text("Marked")
    assert download(page, "marks").read_text() == (tmp_path / "marks.csv").read_text()
    page.select_option("#kind", "cvat")
    page.fill("#label", "<b>a d")
    assert "&lt;b&gt;a d" in download(page, "cvat").read_text()
    assert "data.yaml" in zipfile.ZipFile(download(page, "yolo")).namelist()
    assert sorted(zipfile.ZipFile(download(page, "paths")).namelist()) == ["paths.csv", "paths.png"]
    for kind, width in ("reframed", 102), ("annotated", 320):
        with av.open(str(download(page, kind))) as video:
            assert [frame.width for frame in video.decode(video=0)] == [width] * 20


@pytest.mark.parametrize(
    ("name", "count"),
    [("uneven.mkv", COUNT), ("vp9.webm", COUNT), ("b-frames.h264", COUNT), ("edit-list.mp4", COUNT - 33)],
)
def test_the_timeline_has_the_true_length(page, console, tmp_path, name, count):
    opened(page, console((KINDS | ONLY_BY_DECODING)[name](tmp_path / name)).url)
    page.keyboard.press("End")
    shows(page, count - 1)
    expect(page.locator("#faults")).to_be_hidden()


def test_a_truncated_file_has_a_banner(page, console, tmp_path):
    opened(page, console(rewritten(film(tmp_path / "a.mkv", sound=True), lambda data: data[: len(data) // 2])).url)
    expect(page.locator("#faults")).to_contain_text("ends early")


def test_a_newer_seek_cancels_one_that_is_under_way(console, tmp_path, monkeypatch):
    desk = console(film(tmp_path / "a.mp4", options={"g": "500", "sc_threshold": "0"})).desk
    until(lambda: desk.shot)
    decoded, held_up, pictures = [], threading.Event(), VideoFile._pictures

    def slowly(file, packet):
        decoded.append(packet)
        held_up.wait()
        return pictures(file, packet)

    monkeypatch.setattr(VideoFile, "_pictures", slowly)
    desk.player.seek(149)
    until(lambda: decoded)
    desk.player.seek(3)
    held_up.set()
    until(lambda: desk.shot.frame.index == 3)
    assert len(decoded) < 30


@contextmanager
def running(video):
    command = [sys.executable, "-m", "lockon", "serve", video, "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=video.parent) as process:
        try:
            yield next(line for line in process.stderr if "console is at" in line).split()[4]
        finally:
            process.kill()


def test_marks_are_beside_the_video_after_a_kill(page, short_clip, tmp_path):
    video = shutil.copy(short_clip, tmp_path / "walk.mp4")
    with running(video) as link, connect(link.replace("http", "ws") + "socket", proxy=None) as socket:
        socket.send(json.dumps({"do": "mark", "frame": 0, "id": 3, "box": [140, 60, 30, 70]}))
        while isinstance(message := socket.recv(60), bytes) or not json.loads(message).get("lanes"):
            pass
    assert (tmp_path / "walk.mp4.marks.csv").read_text() == "frame,id,x,y,w,h\n0,3,140.0,60.0,30.0,70.0\n"
    with running(video) as link:
        opened(page, link)
        expect(page.locator("#box")).to_have_value("140.0,60.0,30.0,70.0")
