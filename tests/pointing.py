"""Waiting and pointing, for tests in a browser."""

import time

from playwright.sync_api import expect

PATIENCE = 60  # seconds; a first run compiles the kernels
expect.set_options(timeout=PATIENCE * 1000)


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


def drag(page, x, y, w, h, meanwhile=lambda: None):
    page.mouse.move(*on_screen(page, x, y))
    page.mouse.down()
    page.mouse.move(*on_screen(page, x + w, y + h), steps=2)
    meanwhile()
    page.mouse.up()
