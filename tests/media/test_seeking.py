from datetime import timedelta
from fractions import Fraction

import av
import numpy as np
import pytest

from lockon.errors import UsageError
from lockon.media import footage as footage_module
from lockon.media.footage import Footage
from lockon.media.source import open_source
from lockon.media.video_file import VideoFile
from lockon.media.video_reader import Purpose

COUNT = 150
B_FRAMES = "keyint=20:min-keyint=20:bframes=3:b-adapt=0:scenecut=0"


def film(path, codec="h264", options=None, *, uneven=False, first=0, sound=False):
    texture = np.random.default_rng(0).integers(0, 255, (12, 16 + COUNT, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    steps = np.random.default_rng(1).choice([40, 40, 80, 200], COUNT) if uneven else np.full(COUNT, 40)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, {"x264-params": B_FRAMES} if options is None else options)
        stream.codec_context.width, stream.codec_context.height = 64, 48
        stream.codec_context.time_base = tick = Fraction(1, 25)
        if sound:
            audio = container.add_stream("libopus", 48000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 48000 * 7), np.float32), "flt", "mono")
            silence.sample_rate, silence.pts = 48000, 0
            container.mux(audio.encode(silence) + audio.encode())
        for index, time in enumerate(np.cumsum(steps) - steps[0]):
            frame = av.VideoFrame.from_ndarray(texture[:, index : index + 64].copy(), "rgb24")
            frame.pts, frame.time_base = first + int(time) // 40, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def rewritten(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


def damaged(path):
    with av.open(str(film(path))) as container:
        place = list(container.demux())[33].pos
    return rewritten(path, lambda data: data[:place] + b"\xff" * 16 + data[place + 16 :])


KINDS = {
    "b-frames.mp4": film,
    "uneven.mp4": lambda path: film(path, uneven=True),
    "uneven.mkv": lambda path: film(path, uneven=True, sound=True),
    "edit-list.mp4": lambda path: film(path, first=-33),
    "late.mkv": lambda path: film(path, first=2500),
    "open-groups.mp4": lambda path: film(path, options={"x264-params": B_FRAMES + ":open-gop=1"}),
    "refresh.mkv": lambda path: film(path, options={"x264-params": "keyint=20:intra-refresh=1:bframes=0:ref=1"}),
    "hevc.mp4": lambda path: film(path, "libx265", {"x265-params": "keyint=20:log-level=none"}),
    "vp9.webm": lambda path: film(path, "libvpx-vp9", {"g": "20", "cpu-used": "8"}, sound=True),
    "transport.ts": film,
    "begins-between-keys.ts": lambda path: rewritten(film(path), lambda data: data[len(data) // 188 // 5 * 188 :]),
    "mpeg4.avi": lambda path: film(path, "mpeg4", {"g": "20"}),
    "plain.h264": lambda path: film(path, options={"g": "20", "bf": "0"}),
}
ONLY_BY_DECODING = {
    "b-frames.avi": film,
    "b-frames.h264": film,
    "restarted.ts": lambda path: rewritten(film(path), lambda data: data * 2),
    "damaged.mp4": damaged,
}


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


def test_an_edit_list_hides_frames_from_the_count(tmp_path):
    assert len(Footage(film(tmp_path / "a.mp4", first=-33))) == COUNT - 33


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
