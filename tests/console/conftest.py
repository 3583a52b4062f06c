from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright
from pointing import SCREENS

from lockon.console.access import Access
from lockon.console.feeds import SimulatedFeed
from lockon.console.rig import open_desk
from lockon.console.server import listen, serving
from lockon.console.station import Station
from lockon.progress import silent
from lockon.ptz.drive import Drive
from lockon.ptz.virtual import VirtualCamera


@pytest.fixture
def console(tmp_path):
    """Starts a console on loopback, over a source as the command line names it or a `(feed, drive)` pair."""
    with ExitStack() as stack:

        def start(source, ptz=None, access=None, port=0, fps=30, **station):
            folder = tmp_path / "recordings"
            if isinstance(source, tuple):
                desk = stack.enter_context(Station(source[0], folder, drive=source[1], **station))
            else:
                edited = ptz is None and source != "demo" and "://" not in str(source)
                options = {"marks": tmp_path / "marks.csv" if edited else None, "progress": silent}
                desk = stack.enter_context(
                    open_desk(str(source), ptz, fps=fps, tracker="fusion", folder=folder, **options)
                )
            running = stack.enter_context(ExitStack())
            listener = running.enter_context(listen("127.0.0.1", port))
            port = listener.getsockname()[1]
            running.enter_context(serving(desk, access or Access("127.0.0.1"), listener))
            address = f"127.0.0.1:{port}"
            return SimpleNamespace(
                desk=desk,
                port=port,
                url=f"http://{address}/",
                socket=f"ws://{address}/socket",
                stop=running.close,
            )

        yield start


@pytest.fixture
def camera():
    return VirtualCamera.over_scene(size=(320, 180), fps=10)


@pytest.fixture
def rig(camera):
    with Drive(camera, patience=0.1) as drive:
        yield SimulatedFeed("park", camera.fps, camera.frames()), drive


@pytest.fixture(scope="module")
def browser(require_program):
    program = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, request):
    """Fails the test on a script error, or on a request that leaves loopback."""
    with browser.new_context(**SCREENS[getattr(request, "param", "desktop")]) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or problems.append(sent.url))
        yield page
    assert not problems
