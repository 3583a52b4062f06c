"""Both pages in stock Firefox. Selenium drives it, since Playwright needs a build of its own."""

import csv
import socket

import cv2
import numpy as np
import pytest
from pointing import on_canvas, until
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from stepped_feed import SteppedFeed, holds, play

from lockon.box import iou
from lockon.console.access import Access
from lockon.media.scene import Scene
from lockon.ptz.camera import STILL

# geckodriver turns off updates, telemetry and the like. For whatever is left, no name resolves and the proxy refuses.
LOOPBACK_ONLY = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 1,
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
}


class Tab:
    def __init__(self, driver, downloads):
        self.driver, self._downloads = driver, downloads

    def __getitem__(self, id):
        return self.driver.find_element("id", id)

    def says(self, id, text):
        until(lambda: self[id].text.endswith(text))

    def act(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.act().send_keys(*keys).perform()

    def click(self, x, y):
        self._point(self.act(), x, y).click().perform()

    def drag(self, x, y, w, h):
        actions = self._point(self.act(), x, y).click_and_hold()
        self._point(self._point(actions, x + w / 2, y + h / 2), x + w, y + h).release().perform()

    def shows(self, rgb):
        """Whether the screen has this picture, overlays apart."""
        screen = cv2.imdecode(np.frombuffer(self.driver.get_screenshot_as_png(), np.uint8), cv2.IMREAD_COLOR_RGB)
        area, size = self["picture"].rect, rgb.shape[1::-1]
        left, top, right, bottom = map(round, (*on_canvas(area, 0, 0), *on_canvas(area, *size)))
        shown = cv2.resize(screen[top:bottom, left:right], size, interpolation=cv2.INTER_AREA)
        return cv2.absdiff(shown, rgb).mean() < 8

    def downloaded_rows(self):
        """An empty file stands under the name until the download is complete."""
        [path] = until(lambda: [each for each in self._downloads.glob("*.csv") if each.stat().st_size])
        rows = list(csv.DictReader(path.read_text().splitlines()))
        path.unlink()
        return rows

    def _point(self, actions, x, y):
        actions.w3c_actions.pointer_action.move_to_location(*map(round, on_canvas(self["picture"].rect, x, y)))
        actions.w3c_actions.key_action.pause()
        return actions


@pytest.fixture(scope="module")
def firefox(require_program, tmp_path_factory):
    downloads, options = tmp_path_factory.mktemp("downloads"), FirefoxOptions()
    options.binary_location, options.enable_bidi = require_program("firefox-esr"), True
    options.add_argument("--headless")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        options.preferences.update(LOOPBACK_ONLY | {"network.proxy.socks_port": refusing.getsockname()[1]})
        options.preferences.update({"browser.download.folderList": 2, "browser.download.dir": str(downloads)})
        options.preferences["browser.download.alwaysOpenPanel"] = False  # it would take the focus, and so end a move
        with Firefox(options, FirefoxService(require_program("geckodriver"))) as driver:
            yield Tab(driver, downloads)


@pytest.fixture
def tab(firefox, console):
    """Fails the test on a script error."""
    errors = []
    handler = firefox.driver.script.add_javascript_error_handler(errors.append)
    yield firefox
    firefox.driver.get("about:blank")
    firefox.driver.script.remove_javascript_error_handler(handler)
    assert not errors


def test_a_live_target_is_dragged_clicked_recorded_and_released(tab, console):
    feed = SteppedFeed(scene := Scene(size=(320, 180), fps=10, duration=1, still=True))
    served, first = console((feed, None), access=Access("127.0.0.1", "secret")), scene.shot(0)
    tab.driver.get(served.url + "?token=secret")
    tab.says("state", "Searching")
    assert tab.shows(first.frame.rgb)
    tab.drag(*first.boxes[2])
    until(lambda: holds(served, first.boxes[2]))
    tab.click(*first.boxes[1].centre)
    until(lambda: holds(served, first.boxes[1]))
    tab["record"].click()
    tab.says("record", "Stop recording")
    play(served, feed, 3)
    tab.says("clock", "frame 3")
    tab["record"].click()
    until(lambda: tab.driver.find_elements("link text", "Rows"))[0].click()
    assert [row["state"] for row in tab.downloaded_rows()] == ["tracking"] * 4
    tab.press(Keys.ESCAPE)
    tab.says("state", "Searching")


def test_keys_and_the_stick_steer(tab, console, rig, camera):
    served = console(rig)
    served.desk.follow(False)
    tab.driver.get(served.url)
    until(tab["stick"].is_displayed)
    tab.act().key_down(Keys.ARROW_RIGHT).perform()
    until(lambda: camera.velocity.pan > 0)
    tab.act().key_up(Keys.ARROW_RIGHT).perform()
    until(lambda: camera.velocity == STILL)
    tab.act().move_to_element_with_offset(tab["stick"], 0, -50).click_and_hold().perform()
    until(lambda: camera.velocity.tilt > 0.5)
    tab.act().release().perform()
    until(lambda: camera.velocity == STILL)


def test_the_editor_seeks_marks_and_downloads(tab, console, short_clip, short_scene):
    tab.driver.get(console(short_clip).url)
    tab.says("state", "Not marked")
    tab.says("clock", "frame 0")
    tab.drag(*short_scene.shot(0).target)
    tab.says("state", "Marked")
    tab.press(Keys.END, Keys.ARROW_LEFT)
    tab.says("clock", "frame 18")
    tab.says("state", "Tracking")
    assert tab.shows(short_scene.shot(18).frame.rgb) and not tab.shows(short_scene.shot(0).frame.rgb)
    tab.click(*short_scene.shot(18).target.centre)
    tab.says("state", "Marked")
    tab.act().move_to_element_with_offset(tab["timeline"], 30, 0).click().perform()
    tab.says("clock", "frame 10")
    tab["download"].click()
    rows = tab.downloaded_rows()
    assert len(rows) == 20
    assert all(iou([float(rows[n][key]) for key in "xywh"], short_scene.shot(n).target) > 0.5 for n in (0, 10, 18))
