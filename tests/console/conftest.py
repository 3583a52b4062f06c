from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from lockon.console.access import Access
from lockon.console.rig import open_rig
from lockon.console.server import listen, serving
from lockon.console.station import Station


@pytest.fixture
def console(tmp_path):
    """Starts a console on loopback, over a source as the command line names it or a `(feed, drive)` pair."""
    with ExitStack() as stack:

        def start(source, ptz=None, access=None):
            feed, drive = source if isinstance(source, tuple) else stack.enter_context(open_rig(str(source), ptz, 30))
            station = stack.enter_context(Station(feed, tmp_path / "recordings", drive=drive))
            listener = stack.enter_context(listen("127.0.0.1", 0))
            port = listener.getsockname()[1]
            running = stack.enter_context(ExitStack())
            running.enter_context(serving(station, access or Access("127.0.0.1"), listener))
            address = f"127.0.0.1:{port}"
            return SimpleNamespace(
                station=station,
                port=port,
                url=f"http://{address}/",
                socket=f"ws://{address}/socket",
                stop=running.close,
            )

        yield start
