import csv
import re
import shutil
import socket

import av
import pytest
from playwright.sync_api import expect
from pointing import PATIENCE, SCREENS, Finger, Line, drag, on_screen, until
from stepped_feed import SteppedFeed, holds, play

from lockon.box import iou
from lockon.console.access import Access
from lockon.console.configuration import Configuration
from lockon.media.scene import Scene
from lockon.ptz.camera import STILL, CameraError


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
    until(lambda: served.desk.shot.result.box.x > 100)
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


@pytest.fixture
def street(page, console):
    """A still camera and three walkers, of whom the first is in the middle."""
    feed = SteppedFeed(scene := Scene(size=(320, 180), fps=10, duration=3, still=True))
    served = console((feed, None))
    page.goto(served.url)
    expect(page.locator("#clock")).to_contain_text("frame 0")
    return served, feed, scene


@pytest.mark.parametrize("page", ["desktop", "phone"], indirect=True)
def test_a_drag_applies_to_the_frame_that_it_began_on_and_catches_up(page, street):
    served, feed, scene = street
    finger = Finger(page, step=0.25) if page.viewport_size["width"] < 500 else None
    drag(page, *scene.shot(0).boxes[2], meanwhile=lambda: play(served, feed, 10), pointer=finger)
    assert iou(scene.shot(0).boxes[2], scene.shot(10).boxes[2]) == 0
    until(lambda: holds(served, scene.shot(10).boxes[2]))


def test_one_click_or_key_chooses_in_any_state(page, street):
    served, feed, scene = street
    play(served, feed, 5)
    expect(page.locator("#clock")).to_contain_text("frame 5")
    page.keyboard.press("1")
    expect(page.locator("#state")).to_have_text("Tracking")
    boxes = scene.shot(5).boxes
    for walker in (1, 2):
        page.mouse.click(*on_screen(page, *boxes[walker].centre))
        until(lambda walker=walker: holds(served, boxes[walker]))
    page.keyboard.press("n")
    until(lambda: holds(served, boxes[0]))
    page.mouse.click(*on_screen(page, 250, 170))
    expect(page.locator("#notice")).to_contain_text("nobody was found there")
    assert holds(served, boxes[0])


def test_the_heat_map_leaves_a_candidates_clothes_as_they_are(page, street):
    served, feed, _ = street
    play(served, feed, 5)
    expect(page.locator("#clock")).to_contain_text("frame 5")
    x, y = on_screen(page, *served.desk.shot.result.candidates[0].box.centre)
    chest = {"x": x - 4, "y": y - 20, "width": 8, "height": 8}
    heated = page.screenshot(clip=chest), page.locator("#picture").screenshot()
    page.uncheck("#heat")
    assert page.screenshot(clip=chest) == heated[0]
    assert page.locator("#picture").screenshot() != heated[1]


@pytest.mark.parametrize("page", list(SCREENS)[1:], indirect=True)
def test_a_phone_shows_picture_and_stick_together_and_a_swipe_scrolls(page, console, rig, monkeypatch):
    monkeypatch.setattr("lockon.console.station.Station.select", lambda *given: pytest.fail("it chose a box"))
    page.goto(console(rig).url)
    for part in ("#picture", "#stick", "#zoom-out"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("() => document.documentElement.scrollWidth") == page.viewport_size["width"]
    if page.viewport_size["width"] < 500:
        drag(page, 150, 160, 20, -140, pointer=Finger(page, step=0.02))
        until(lambda: page.evaluate("() => scrollY"))


def test_the_keyboard_alone_zooms_and_uses_the_menu(page, console, rig, camera):
    served = console(rig)
    served.desk.follow(False)
    page.goto(served.url)
    expect(page.locator("#camera")).to_be_visible()
    page.focus("#zoom-out")
    page.keyboard.down("Space")
    until(lambda: camera.velocity.zoom < 0)
    page.keyboard.up("Space")
    until(lambda: camera.velocity == STILL)
    page.focus("#tracker")
    for name in served.desk.reports()[0]["trackers"][1:3]:
        page.keyboard.down("ArrowDown")
        until(lambda name=name: served.desk.reports()[0]["tracker"] == name)
    assert camera.velocity == STILL


def test_settings_and_zones_go_from_the_page_to_the_file(page, console, rig, tmp_path):
    (path := tmp_path / "hall.toml").write_text("[framing]\nheadroom = 0.2\n")
    page.goto(console(rig, configuration=Configuration(path), demo=True).url)
    expect(page.locator("#lesson")).to_be_visible()
    page.get_by_text("Framing").click()
    expect(page.locator("#headroom-shown")).to_have_text("20%")
    page.fill("#shot_size", "0.5")
    page.fill("#headroom", "-0.01")
    page.uncheck("#zoom")
    page.get_by_text("Unattended").click()
    page.click("#add-zone")
    drag(page, 32, 45, 160, 90)
    until(lambda: Configuration(path).settings.unattended.zones)
    settings = Configuration(path).settings
    assert (settings.framing.shot_size, settings.framing.headroom, settings.framing.zoom) == (0.5, None, False)
    assert settings.unattended.zones == [pytest.approx([0.1, 0.25, 0.5, 0.5], abs=0.02)]


def test_a_dead_line_a_hung_tracker_and_a_new_token_each_get_a_banner(page, console, rig):
    served = console(rig, access=Access("127.0.0.1", "old"))
    with Line(served.port) as line:
        page.goto(line.url + "?token=old")
        expect(page.locator("#state")).not_to_have_text(re.compile("Waiting|No picture"))
        line.dead = True
        expect(page.locator("#faults")).to_contain_text("server is not answering")
        expect(page.locator("#state")).to_have_text("No picture")
        with served.desk._turn:
            line.dead = False
            expect(page.locator("#faults")).to_have_text("tracking has stalled")
        expect(page.locator("#faults")).to_be_hidden()
    page.goto(served.url + "?token=old")
    served.stop()
    console("demo", access=Access("127.0.0.1", "new"), port=served.port)
    expect(page.locator("#faults")).to_contain_text("new token")


def test_keys_stick_and_gamepad_steer_and_a_closed_tab_stops(page, console, rig, camera, monkeypatch):
    monkeypatch.setattr("lockon.ptz.controller.Controller.update", lambda *_, **__: STILL)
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
        expect(page.locator("#faults")).to_contain_text(re.compile("the stream is down: .*refused.*; trying again"))
    expect(page.locator("#state")).to_have_text("No picture")
    assert "hunter2" not in page.content()


def test_a_name_stays_text_and_fits_a_tablet(page, console, short_clip, tmp_path):
    name = f"<b>{'long ' * 30}&amp;.mp4"
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto(console(shutil.copy(short_clip, tmp_path / name)).url)
    expect(page.locator("#source")).to_contain_text(name)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 768
