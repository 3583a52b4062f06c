import csv
import re
import shutil
import socket
import threading

import av
import pytest
from playwright.sync_api import expect
from pointing import PATIENCE, drag, on_screen, until

from lockon.console.access import Access
from lockon.console.feeds import Feed, SimulatedFeed
from lockon.ptz.camera import STILL, CameraError
from lockon.ptz.drive import Drive
from lockon.ptz.virtual import VirtualCamera


@pytest.fixture
def camera():
    return VirtualCamera.over_scene(size=(320, 180), fps=10)


@pytest.fixture
def rig(camera):
    with Drive(camera, patience=0.1) as drive:
        yield SimulatedFeed("park", camera.fps, camera.frames()), drive


class SteppedFeed(Feed):
    """A live source that gives a frame for each `steps.release()`."""

    def __init__(self, scene):
        super().__init__("steps", scene.fps)
        self.steps, self._scene, self._closed = threading.Semaphore(), scene, False

    def frames(self):
        for frame in self._scene.frames():
            self.steps.acquire()
            if self._closed:
                return
            yield frame

    def close(self):
        self._closed = True
        self.steps.release()


def test_a_box_is_dragged_recorded_and_released(page, console, short_scene):
    feed = SteppedFeed(short_scene)
    served = console((feed, None), access=Access("127.0.0.1", "secret"))
    page.goto(served.url + "?token=secret")
    expect(page.locator("#state")).to_have_text("Searching")
    assert page.url == served.url
    drag(page, 20, 20, 40, 40)
    expect(page.locator("#state")).to_have_text("Tracking")
    page.click("#record")
    expect(page.locator("#record")).to_have_text("Stop recording")
    page.keyboard.press("Space")
    drag(page, 140, 60, 30, 70)
    drag(page, 200, 20, 50, 50, meanwhile=lambda: page.keyboard.press("Escape"))
    page.select_option("#tracker", "meanshift")
    until(lambda: served.desk.reports()[0]["tracker"] == "meanshift")
    feed.steps.release(7)
    expect(page.locator("#clock")).to_contain_text("frame 7")
    page.click("#record")

    def download(name):
        with page.expect_download() as started:
            page.get_by_role("link", name=name).click()
        return started.value.path()

    rows = list(csv.DictReader(download("Rows").read_text().splitlines()))
    assert [int(row["frame"]) for row in rows] == list(range(8))
    assert [float(rows[0][key]) for key in "xywh"] == pytest.approx([140, 60, 30, 70], abs=1)
    assert rows[1]["state"] == "tracking"
    with av.open(str(download("Video"))) as video:
        assert sum(1 for _ in video.decode(video=0)) == 8
    page.keyboard.press("Escape")
    expect(page.locator("#state")).to_have_text("Searching")


def test_a_click_chooses_a_candidate(page, console, short_scene):
    feed = SteppedFeed(short_scene)
    served = console((feed, None))
    while not (shot := until(lambda: served.desk.shot)).result.candidates:
        feed.steps.release()
        until(lambda: served.desk.shot is not shot)
    box = shot.result.candidates[0].box
    page.goto(served.url)
    expect(page.locator("#state")).to_have_text("Searching")
    page.mouse.click(*on_screen(page, *box.centre))
    expect(page.locator("#state")).to_have_text("Tracking")
    assert served.desk.shot.result.box == pytest.approx(box.clipped(320, 180))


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
    assert served.desk.shot.result.box.centre[0] == pytest.approx(160, abs=320 / 6)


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
