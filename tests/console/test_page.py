import csv
import re
import shutil
import socket
import time

import av
import pytest
from playwright.sync_api import expect, sync_playwright

from lockon.console.access import Access
from lockon.console.feeds import SimulatedFeed
from lockon.ptz.camera import STILL, CameraError
from lockon.ptz.drive import Drive
from lockon.ptz.virtual import VirtualCamera

PATIENCE = 60  # seconds; a first run compiles the kernels
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser(require_program):
    program = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, or on a request that leaves loopback."""
    with browser.new_context(viewport={"width": 1100, "height": 700}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or problems.append(sent.url))
        yield page
    assert not problems


@pytest.fixture
def camera():
    return VirtualCamera.over_scene(size=(320, 180), fps=10)


@pytest.fixture
def rig(camera):
    with Drive(camera, patience=0.1) as drive:
        yield SimulatedFeed("park", camera.fps, camera.frames()), drive


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return outcome


def on_screen(page, x, y):
    """Of a point in a 320x180 frame."""
    area = page.locator("#picture").bounding_box()
    scale = min(area["width"] / 320, area["height"] / 180)
    return area["x"] + area["width"] / 2 + (x - 160) * scale, area["y"] + area["height"] / 2 + (y - 90) * scale


def drag(page, x, y, w, h):
    page.mouse.move(*on_screen(page, x, y))
    page.mouse.down()
    page.mouse.move(*on_screen(page, x + w, y + h), steps=2)
    page.mouse.up()


def test_a_file_is_sought_corrected_recorded_and_played_on(page, console, short_clip):
    served = console(short_clip, access=Access("127.0.0.1", "secret"))
    page.goto(served.url + "?token=secret")
    expect(page.locator("#state")).to_have_text("Searching")
    assert page.url == served.url
    page.locator("#seek").fill("12")
    expect(page.locator("#clock")).to_contain_text("frame 12")
    drag(page, 20, 20, 40, 40)
    expect(page.locator("#state")).to_have_text("Tracking")
    page.click("#record")
    drag(page, 140, 60, 30, 70)
    page.select_option("#tracker", "meanshift")
    page.click("#play")
    expect(page.locator("#play")).to_have_text("Replay")
    assert served.station.status()["tracker"] == "meanshift"
    page.click("#record")

    def download(name):
        with page.expect_download() as started:
            page.get_by_role("link", name=name).click()
        return started.value.path()

    rows = list(csv.DictReader(download("Rows").read_text().splitlines()))
    assert [int(row["frame"]) for row in rows] == list(range(12, 20))
    assert [float(rows[0][key]) for key in "xywh"] == pytest.approx([140, 60, 30, 70], abs=1)
    assert rows[1]["state"] == "tracking"
    with av.open(str(download("Video"))) as video:
        assert sum(1 for _ in video.decode(video=0)) == 8
    page.keyboard.press("Escape")
    expect(page.locator("#state")).to_have_text("Searching")


def test_a_click_chooses_a_candidate(page, console, short_clip):
    served = console(short_clip)
    station = served.station
    station.listeners.add(lambda: station.shot.result.candidates and station.feed.play(False))
    station.feed.play(True)
    box = until(lambda: not station.feed.playing and station.shot.result.candidates)[0].box
    page.goto(served.url)
    expect(page.locator("#state")).to_have_text("Searching")
    page.mouse.click(*on_screen(page, *box.centre))
    expect(page.locator("#state")).to_have_text("Tracking")
    assert station.shot.result.box == pytest.approx(box.clipped(320, 180))


def test_keys_stick_and_gamepad_steer_and_a_closed_tab_stops(page, console, rig, camera, monkeypatch):
    monkeypatch.setattr("lockon.console.station.Controller.update", lambda *_: STILL)
    monkeypatch.setattr("lockon.ptz.drive.HOLD", 10 * PATIENCE)  # so that no stop here is a command that lapsed
    page.goto(console(rig).url)
    expect(page.locator("#camera")).to_be_visible()
    page.keyboard.down("ArrowRight")
    until(lambda: camera.velocity.pan > 0)
    expect(page.locator("#driver")).to_have_text("You steer")
    page.keyboard.up("ArrowRight")
    until(lambda: camera.velocity == STILL)
    page.hover("#stick", position={"x": 64, "y": 10})
    page.mouse.down()
    until(lambda: camera.velocity.tilt > 0.5)
    page.mouse.up()
    until(lambda: camera.velocity == STILL)
    page.evaluate("() => { navigator.getGamepads = () => [null, {mapping: 'standard', axes: [-1, 0.05, 0, -1]}] }")
    until(lambda: camera.velocity == (-1, 0, 1))
    page.close()
    until(lambda: camera.velocity == STILL)


def test_the_camera_carries_on_after_the_operator_lets_go(page, console, rig, camera):
    served = console(rig)
    page.goto(served.url)
    expect(page.locator("#camera")).to_be_visible()
    page.keyboard.down("ArrowRight")
    expect(page.locator("#state")).to_have_text("Tracking")
    page.keyboard.up("ArrowRight")
    expect(page.locator("#driver")).to_have_text("lockon steers")
    let_go_at = camera.mount.pose.x
    until(lambda: camera.mount.pose.x > let_go_at + 2)
    assert served.station.shot.result.box.centre[0] == pytest.approx(160, abs=320 / 6)


def test_a_camera_or_server_that_is_down_is_reported(page, console, rig, camera):
    def refuse(velocity):
        raise CameraError("the camera refuses")

    camera.move = refuse
    served = console(rig)
    page.goto(served.url)
    page.hover("#zoom-in")
    page.mouse.down()
    expect(page.locator("#faults")).to_have_text("the camera refuses")
    served.stop()
    expect(page.locator("#faults")).to_contain_text("server is not answering")


def test_a_stream_that_is_down_is_reported_without_its_password(page, console):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        page.goto(console(f"rtsp://admin:hunter2@127.0.0.1:{silent.getsockname()[1]}/live").url)
        expect(page.locator("#faults")).to_contain_text(re.compile("refused", re.IGNORECASE))
    expect(page.locator("#state")).to_have_text("No picture")
    assert "hunter2" not in page.content()


def test_a_name_stays_text_and_fits_a_tablet(page, console, short_clip, tmp_path):
    name = f"<b>{'long ' * 30}&amp;.mp4"
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto(console(shutil.copy(short_clip, tmp_path / name)).url)
    expect(page.locator("#source")).to_contain_text(name)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 768
