import os
import shutil

import pytest

from lockon.media.scene import Scene
from lockon.media.video_writer import open_video
from lockon.threads import set_threads


@pytest.fixture(scope="session")
def require_program():
    """Gives the path of a program by name. Where it is missing the test is skipped, or in CI fails."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"{name} is not on the PATH; .ci/run shows how to install it")
        return path

    return find


@pytest.fixture
def restore_threads():
    yield
    set_threads(None)


@pytest.fixture(scope="session")
def short_scene():
    return Scene(size=(320, 180), fps=10, duration=2)


@pytest.fixture(scope="session")
def short_clip(short_scene, tmp_path_factory):
    """`short_scene` as a video file. Do not write to it."""
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    with open_video(path, short_scene.fps) as video:
        for frame in short_scene.frames():
            video.write(frame.rgb, frame.time)
    return path


def pytest_terminal_summary(terminalreporter):
    for reason in sorted({report.longrepr[-1] for report in terminalreporter.stats.get("skipped", [])}):
        terminalreporter.write_line(reason, yellow=True)
