import csv
import threading

import av
import httpx
import pytest
from pointing import until

from lockon.console.access import Access
from lockon.errors import OutputError
from lockon.media.video_writer import VideoWriter


@pytest.fixture
def served(console, rig):
    served = console(rig, access=Access("127.0.0.1", "secret"))
    with httpx.Client(base_url=served.url + "api/", headers={"Authorization": "Bearer secret"}, trust_env=False) as api:
        served.api, served.state = api, lambda: api.get("state").json()
        until(lambda: served.state()["frame"])
        yield served


def frames_pass(served, count):
    start = served.state()["frame"]
    until(lambda: served.state()["frame"] >= start + count)


def test_a_button_box_can_drive_it(served, camera):
    home = camera.mount.pose
    assert served.api.post("next", timeout=60).json()["state"] == "tracking"
    until(lambda: abs(camera.mount.pose.x - home.x) > 0.2)
    assert served.api.post("follow/off").json()["following"] is False
    until(lambda: not any(camera.velocity))
    frames_pass(served, 5)  # or its motors would still be coasting when it arrives
    assert served.api.post("release").json()["box"] is None
    assert served.api.post("home").json()["going_home"]
    until(lambda: not served.state()["going_home"])
    assert camera.mount.pose == pytest.approx(home, abs=0.1)
    assert served.api.post("follow/on").json()["following"]
    assert [served.api.post(f"record/{way}").json()["recording"] for way in ("on", "on", "off")] == [True, True, False]
    assert sorted(path.suffix for path in served.desk.recorder.folder.iterdir()) == [".csv", ".mp4"]


def test_it_has_the_consoles_access_rules_and_no_link_can_act(served):
    for headers in ({"Authorization": "Bearer wrong"}, {"Origin": "http://other.invalid"}, {"Host": "other.invalid"}):
        assert served.api.post("follow/off", headers=headers).status_code == 403
    assert httpx.get(served.url + "api/state", trust_env=False).status_code == 403
    assert served.api.get("follow/off").status_code == 405
    assert "record/on" in served.api.post("dance").json()["detail"]
    assert httpx.get(served.url + "api/state?token=secret", trust_env=False).json()["following"]


def test_steering_does_not_wait_for_the_encoder_and_no_row_is_lost(served, monkeypatch):
    gate, write = threading.Event(), VideoWriter.write
    monkeypatch.setattr(VideoWriter, "write", lambda *given: gate.wait(60) and write(*given))
    monkeypatch.setattr("lockon.console.recording._MOST_PIXELS_WAITING", 3 * 320 * 180)
    served.api.post("record/on")
    frames_pass(served, 8)
    served.desk.feed.close()
    until(lambda: not served.state()["recording"])
    gate.set()
    video, rows = map(served.desk.file, until(lambda: served.desk.reports()[2]["recordings"])[0]["files"])
    numbers = [int(row["frame"]) for row in csv.DictReader(rows.read_text().splitlines())]
    assert len(numbers) > 8 and numbers == list(range(numbers[0], numbers[-1] + 1))
    with av.open(video) as container:
        assert sum(1 for _ in container.decode(video=0)) == 3


def test_a_recording_that_fails_says_so_and_its_part_is_kept_and_listed_after_a_restart(served, console, monkeypatch):
    written, write = [], VideoWriter.write

    def write_until_full(*given):
        if len(written) == 4:
            raise OutputError("cannot write it: No space left on device")
        written.append(write(*given))

    monkeypatch.setattr(VideoWriter, "write", write_until_full)
    served.api.post("record/on")
    assert "what was written is kept: cannot write it: No space" in until(lambda: served.state()["faults"])[0]
    frames_pass(served, 2)
    later = console("demo")
    (recording,) = later.desk.reports()[2]["recordings"]
    with av.open(later.desk.file(recording["files"][0])) as container:
        assert sum(1 for _ in container.decode(video=0)) == 4


def test_a_folder_that_cannot_be_written_is_named(served):
    served.desk.recorder.folder.touch()
    answer = served.api.post("record/on")
    assert (answer.status_code, "cannot write" in answer.json()["detail"]) == (409, True)
