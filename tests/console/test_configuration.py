import re

import pytest

from lockon.box import Box
from lockon.console.configuration import Configuration
from lockon.errors import UsageError

TEXT = """# The chapel
source = "rtsp://viewer@camera.invalid:554/main"
target = "people/pastor.npz"

[framing]
shot_size = 0.6  # waist up
headroom = 0.1

[unattended]
return_after = 3
home = 2
zones = [[0, 0.2, 1, 0.5]]
"""


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "chapel.toml").write_text(TEXT)
    return path


@pytest.mark.parametrize("saved", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")], ids=["plain", "as Notepad saves it"])
def test_it_is_read_and_a_change_keeps_the_rest(path, saved):
    path.write_bytes(saved.encode())
    path.chmod(0o640)
    with Configuration(path) as configuration:
        routine = configuration.settings.unattended.routine()
        assert (routine.return_after, routine.home, routine.zones) == (3, "2", (Box(0, 0.2, 1, 0.5),))
        assert configuration.target == path.parent / "people/pastor.npz"
        configuration.change("framing", {"shot_size": 0.4, "headroom": None, "zoom": False})
        configuration.change("unattended", {"zones": []})
    control = Configuration(path).settings.framing.control()
    assert (control.target_height, control.headroom, control.zoom) == (0.4, None, False)
    assert Configuration(path).settings == configuration.settings
    assert "# The chapel" in path.read_text() and "0.4  # waist up" in path.read_text()
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[framing]\nshotsize = 0.5", "framing: there is no setting 'shotsize'; there are shot_size, headroom"),
        ("[framing]\nshot_size = 60", "framing.shot_size: it should be less than or equal to 0.95"),
        ("[framing]\nzoom = 'no'", "framing.zoom: it should be a valid boolean"),
        ("[unattended]\nreturn_after = nan", "unattended.return_after: it should be a finite number"),
        ("[unattended]\nzones = [[100, 50, 400, 300]]", "unattended.zones: a zone is [x, y, w, h], in shares"),
        ("[framing]\nshot_size = 0,5", "is not TOML: Expected newline or end of document after a statement (at line 2"),
        ("password = 'hunter2'", "set LOCKON_PTZ_PASSWORD"),
        ("source = 'rtsp://me:hunter2@camera.invalid/'", "source: a password does not belong"),
        ("source = 'http://camera.invalid/video?user=me&pwd=hunter2'", "source: a password does not belong"),
        ("ptz = 'onvif://me:hunter2/x@camera.invalid'", "ptz: a password does not belong"),
    ],
)
def test_a_mistake_is_named_and_no_password_is_shown(path, text, message):
    path.write_text(text)
    with pytest.raises(UsageError, match=f"^{re.escape(str(path))}.*{re.escape(message)}") as caught:
        Configuration(path)
    assert "hunter2" not in str(caught.value)


def test_a_bad_change_is_refused_and_one_that_cannot_be_saved_says_so(path):
    with Configuration(path) as configuration:
        with pytest.raises(UsageError, match="top_speed"):
            configuration.change("framing", {"top_speed": 0})
        path.write_text("half an edit = ")
        configuration.change("framing", {"top_speed": 0.5})
    assert configuration.settings.framing.top_speed == 0.5
    assert "only until lockon ends" in configuration.fault
    assert path.read_text() == "half an edit = "
