from datetime import timedelta

import av
import pytest
from films import COUNT, KINDS, ONLY_BY_DECODING, film, rewritten

from lockon.errors import UsageError
from lockon.media import footage as footage_module
from lockon.media.footage import Footage
from lockon.media.source import open_source
from lockon.media.video_file import VideoFile
from lockon.media.video_reader import Purpose


def described(frames):
    return [(frame.index, frame.time, frame.rgb.tobytes()) for frame in frames]


@pytest.fixture
def decoded(monkeypatch):
    """The packets that have been given to a decoder."""
    packets, pictures = [], VideoFile._pictures
    monkeypatch.setattr(VideoFile, "_pictures", lambda file, packet: packets.append(1) or pictures(file, packet))
    return packets


@pytest.mark.parametrize("name", KINDS | ONLY_BY_DECODING)
def test_any_frame_is_the_one_that_reading_through_gives(tmp_path, name, decoded, monkeypatch):
    path = (KINDS | ONLY_BY_DECODING)[name](tmp_path / name)
    whole = described(open_source(path))
    with Footage(path) as footage:
        assert footage.times.tolist() == [time for _, time, _ in whole]
        assert (footage.fault is not None) == (name == "damaged.mp4")
        sound = 40 if footage.fault else 0  # how damage is concealed depends on what was decoded before it
        for number in range(sound, len(whole), 3):
            decoded.clear()
            assert described([footage.frame(number)]) == [whole[number]]
            assert len(decoded) < 80
        assert described(footage.frames(range(57, 83), Purpose.SHOW)) == whole[57:83]
        monkeypatch.setattr(footage_module, "_HELD_FRAMES", 13)
        assert described(footage.frames(range(sound, len(whole))[::-1])) == whole[sound:][::-1]
    decoded.clear()
    assert described(open_source(path, start=97, end=101)) == whole[97:101]
    if name in KINDS:
        assert len(decoded) < 95
        assert open_source(path).frame_count == len(whole)
        assert described(open_source(path, start=timedelta(seconds=whole[-2][1]))) == whole[-2:]


def test_damage_that_only_the_decoder_sees_shifts_no_numbers(tmp_path, caplog):
    path = film(tmp_path / "a.mp4")
    with av.open(str(path)) as container:
        header = list(container.demux())[33].pos + 5  # past the unit's length and type
    rewritten(path, lambda data: data[:header] + bytes([0x80, 0, 1]) + data[header + 3 :])
    whole = described(open_source(path))
    assert "damaged" in caplog.text and len(whole) < COUNT
    caplog.clear()
    assert described(open_source(path, start=100)) == whole[-50:]
    assert list(open_source(path, start=25)) and "damaged" in caplog.text


def test_an_edit_list_hides_frames_from_the_count(tmp_path):
    assert len(Footage(film(tmp_path / "a.mp4", first=-33))) == COUNT - 33


def test_a_stretch_is_whole_in_a_stream_that_begins_long_before_a_key(tmp_path, monkeypatch):
    monkeypatch.setattr("lockon.media.packet_index._MOST_REORDERED", 4)
    path = KINDS["begins-between-keys.ts"](tmp_path / "a.ts")
    for end in range(55, 80):
        assert [frame.index for frame in open_source(path, start=50, end=end)] == list(range(50, end))


def test_a_short_stretch_does_not_read_the_whole_file(tmp_path, monkeypatch):
    read, packets = [], VideoFile.packets
    monkeypatch.setattr(VideoFile, "packets", lambda file: (read.append(each.pos) or each for each in packets(file)))
    assert [frame.index for frame in open_source(film(tmp_path / "a.mp4"), start=2, end=4)] == [2, 3]
    assert len(set(read)) < COUNT - 20


@pytest.mark.parametrize("name", ["uneven.mkv", "vp9.webm", "late.mkv"])
def test_only_a_truncated_file_has_a_fault(tmp_path, name):
    path = KINDS[name](tmp_path / name)
    assert Footage(path).fault is None
    assert "ends early" in Footage(rewritten(path, lambda data: data[: len(data) // 2])).fault


def test_a_cancelled_seek_stops_decoding(tmp_path, decoded):
    footage = Footage(film(tmp_path / "a.mp4", options={"g": "500", "sc_threshold": "0"}))
    decoded.clear()
    assert not list(footage.frames(range(140, 150), cancelled=lambda: len(decoded) > 5))
    assert len(decoded) < 10


@pytest.mark.parametrize("source", ["rtsp://127.0.0.1:9/live", iter([])])
def test_what_can_be_read_only_once_is_refused(source):
    with pytest.raises(UsageError, match="more than once"):
        Footage(source)
