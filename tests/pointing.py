"""Waiting and pointing, for tests in a browser."""

import select
import socket
import threading
import time
from contextlib import suppress

from playwright.sync_api import expect

PATIENCE = 60  # seconds; a first run compiles the kernels
SIZE = 320, 180  # of the frames in these tests
SCREENS = {
    "desktop": {"viewport": {"width": 1100, "height": 700}},
    "phone": {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True},
    "phone on its side": {"viewport": {"width": 750, "height": 342}, "has_touch": True, "is_mobile": True},
}
expect.set_options(timeout=PATIENCE * 1000)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return outcome


def on_canvas(area, x, y, size=SIZE):
    """Where a point of a frame is on the screen, if the canvas covers `area`."""
    scale = min(area["width"] / size[0], area["height"] / size[1])
    left, top = area["x"] + (area["width"] - size[0] * scale) / 2, area["y"] + (area["height"] - size[1] * scale) / 2
    return left + x * scale, top + y * scale


def on_screen(page, x, y, size=SIZE):
    return on_canvas(page.locator("#picture").bounding_box(), x, y, size)


def drag(page, x, y, w, h, meanwhile=lambda: None, pointer=None):
    pointer, path = pointer or page.mouse, [on_screen(page, x + w * part, y + h * part) for part in (0, 0.4, 0.7, 1)]
    pointer.move(*path[0])
    pointer.down()
    for point in path[1:]:
        pointer.move(*point)
    meanwhile()
    pointer.up()


class Finger:
    """Has the mouse's `move`, `down` and `up`. With a `step`, each touch is dated that many seconds after the last."""

    def __init__(self, page, step=None):
        self._browser, self._step, self._time = page.context.new_cdp_session(page), step, None

    def move(self, x, y):
        self._point = {"x": x, "y": y}
        if self._time:
            self._send("touchMove", [self._point])

    def down(self):
        self._time = time.time()
        self._send("touchStart", [self._point])

    def up(self):
        self._send("touchEnd", [])
        self._time = None

    def _send(self, kind, points):
        self._time = self._time + self._step if self._step else time.time()
        self._browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": self._time})


class Line:
    """A relay to a port on loopback. While `dead`, it passes nothing on and closes nothing."""

    def __init__(self, port):
        self.dead, self._port, self._ended = False, port, False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        self._thread = threading.Thread(target=self._relay, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended = True
        self._thread.join()

    def _relay(self):
        ends = {}
        while not self._ended:
            for ready in select.select([] if self.dead else [self._listener, *ends], [], [], 0.02)[0]:
                if ready is self._listener:
                    near, far = ready.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                    ends |= {near: far, far: near}
                elif ready in ends:
                    with suppress(ConnectionError):
                        if data := ready.recv(1 << 16):
                            ends[ready].sendall(data)
                            continue
                    ends.pop(ends.pop(ready)).close()
        for each in (self._listener, *ends):
            each.close()
