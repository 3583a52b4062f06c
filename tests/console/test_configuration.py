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


@pytest.mark.parametrize(
    "saved",
    [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r"), 'ptz = ""\n' + TEXT],
    ids=["plain", "as Notepad saves it", "old Mac line ends", "with a blank"],
)
def test_it_is_read_and_a_change_keeps_the_rest(path, saved):
    path.write_bytes(saved.encode())
    path.chmod(0o640)
    with Configuration(path) as configuration:
        routine = configuration.settings.unattended.routine()
        assert (routine.return_after, routine.home, routine.zones) == (3, "2", (Box(0, 0.2, 1, 0.5),))
        assert configuration.settings.ptz is None
        assert configuration.target == path.parent / "people/pastor.npz"
        configuration.change("framing", {"shot_size": 0.4, "headroom": None, "zoom": False})
        configuration.change("unattended", {"zones": []})
    control = Configuration(path).settings.framing.control()
    assert (control.target_height, control.headroom, control.zoom) == (0.4, None, False)
    assert Configuration(path).settings == configuration.settings
    assert "# The chapel" in path.read_text() and "0.4  # waist up" in path.read_text()
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_change_keeps_every_comment_and_the_line_ends(path):
    text = "[framing]\nheadroom = 0.1  # a low door\n\n[unattended]\nzones = [\n  [0, 0, 1, 0.5],  # the stage\n]\n"
    path.write_text(text, newline="\r\n")
    with Configuration(path) as configuration:
        configuration.change("framing", {"headroom": None, "top_speed": 0.5})
        configuration.change("unattended", {"zones": [[0.0, 0.0, 1.0, 0.5], [0.5, 0.5, 0.2, 0.2]]})
    assert Configuration(path).settings == configuration.settings
    assert "# a low door" in path.read_text() and "[0, 0, 1, 0.5],  # the stage" in path.read_text()
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "source = 0  # no line end",
        "framing = { headroom = 0.1, zoom = true }\n",
        "framing.headroom = 0.1  # a low door\nsource = 0\nframing.zoom = true\nunattended.home = 1\n",
        "[unattended]\nzones = [[0, 0, 1, 1]]  # all\n[framing]\n  headroom = 0.1  # a low door",
    ],
)
def test_a_change_is_saved_however_the_tables_are_written(path, text):
    path.write_text(text)
    with Configuration(path) as configuration:
        configuration.change("framing", {"headroom": None, "zoom": False, "top_speed": 0.5})
        configuration.change("unattended", {"home": "Bühne", "zones": [[0.0, 0.0, 0.5, 0.5]]})
    assert Configuration(path).settings == configuration.settings
    assert all(comment in path.read_text() for comment in re.findall("#.*", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[framing]\nShotSize = 0.5", "2: there is no setting 'ShotSize'; write shot_size"),
        ("# Hall\n[Framing]\nzoom = true", "2: there is no setting 'Framing'; write framing"),
        ("colour = 1", "1: there is no setting 'colour'; there are source, ptz"),
        ("ptz = 'a'\n[framing]\nptz = 'b'", "3: ptz belongs above the first [section]"),
        ("[framing]\nhome = 1", "2: home belongs under [unattended]"),
        ("[framing]\nzoom = true\nzoom = false", "3: that is already given above"),
        ("[framing]\nshot_size = 60", "2: shot_size takes a number from 0.05 to 0.95"),
        ("[framing]\nshot_size = 0,5", "2: shot_size takes a number from 0.05 to 0.95, with a decimal point"),
        ("[framing]\nheadroom = '0.1'", "2: headroom takes a number from 0 to 0.5, with a decimal point and no quotes"),
        ("[framing]\nzoom = 'no'", "2: zoom takes true or false"),
        ("[framing]\nzoom = False", "2: zoom takes true or false, in small letters"),
        ("framing = 1", "1: framing takes settings below one [framing]"),
        ("[unattended]\nreturn_after = nan", "2: return_after takes seconds above 0"),
        ("[unattended]\nzones = [\n[100, 50, 400, 300],\n]", "2: zones takes up to 32 of [x, y, w, h] in shares"),
        ("[unattended]\nzones = [[0, 0, 1, 1]\nhome = 1\n", "2: zones takes"),
        ("[unattended]\nhome = “Stage”", "2: it has a left double quotation mark"),
        ("source =\u00a00", "1: it has a no-break space"),
        ("```toml\nsource = 0\n```", "1: it is not a setting_name = value"),
        (r'target = "C:\Users\pastor.npz"', "1: a backslash between double quotes"),
        (r'target = "people\tom.npz"', "1: a backslash between double quotes"),
        (r'source = "films\new.mp4"', "1: a backslash between double quotes"),
        ("password = 'hunter2'", "1: a password does not belong in this file: set LOCKON_PTZ_PASSWORD"),
        ("source = rtsp://me:hunter2@camera.invalid/", "1: source takes an address"),
        ("source = 'rtsp://me:hunter2@camera.invalid/'", "1: a password does not belong"),
        ("source = 'http://camera.invalid/video?user=me&pwd=hunter2'", "1: a password does not belong"),
        ("ptz = 'onvif://me:hunter2/x@camera.invalid'", "1: a password does not belong"),
    ],
)
def test_a_mistake_gets_its_line_and_its_remedy_and_no_password_is_shown(path, text, message):
    path.write_text(text)
    with pytest.raises(UsageError, match=f"^{re.escape(f'{path}, line {message}')}") as caught:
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
