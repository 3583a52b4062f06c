import shutil
import struct
import threading
import zlib
from datetime import timedelta
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import lockon
from lockon.box import Box, iou
from lockon.errors import SourceError, UsageError
from lockon.frame import Frame
from lockon.media.footage import Footage
from lockon.media.images import read_image
from lockon.media.source import open_source
from lockon.threads import set_threads


def marked(width=64, height=48):
    """Dark, with a bright top-left corner."""
    picture = np.full((height, width, 3), 40, np.uint8)
    picture[:16, :16] = 220
    return picture


def encode(
    path,
    pictures,
    *,
    codec="h264",
    pix_fmt="yuv420p",
    times=None,
    rotation=0,
    mirrored=False,
    audio=False,
    options=None,
    title="",
):
    with av.open(str(path), "w") as container:
        container.metadata["title"] = title
        sound = container.add_stream("aac", 8000, layout="mono") if audio else None
        stream = container.add_stream(codec, 10, options)
        coder = stream.codec_context
        coder.height, coder.width, coder.pix_fmt = *pictures[0].shape[:2], pix_fmt
        if times:
            coder.time_base = Fraction(1, 1000)
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(sound.encode(silence) + sound.encode())
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            if times:
                frame.pts, frame.time_base = round(times[index] * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def noise(count):
    return list(np.random.default_rng(0).integers(0, 255, (count, 48, 64, 3), np.uint8))


@pytest.mark.parametrize("size", [(64, 48), (1280, 800)])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_every_turn_and_mirror_image_is_shown_as_in_a_player(tmp_path, size, mirrored, turns):
    picture = cv2.resize(noise(1)[0], size)
    (plain,), (frame,) = (
        open_source(encode(tmp_path / f"{name}.mp4", [picture], codec="mpeg4", **display))
        for name, display in (("plain", {}), ("turned", {"rotation": 90 * turns, "mirrored": mirrored}))
    )
    expected = Frame(np.rot90(plain.rgb, turns)[:, :: -1 if mirrored else 1])
    assert np.array_equal(frame.overview, expected.overview)
    assert np.array_equal(frame.patch(Box(-9, 31, 333, 777), 24, 40), expected.patch(Box(-9, 31, 333, 777), 24, 40))
    assert np.array_equal(frame.rgb, expected.rgb)


@pytest.mark.parametrize("name", ["a.avi", "a.asf"])
def test_b_frames_are_timed_in_the_order_shown_where_the_file_does_not_say(tmp_path, name):
    path = encode(tmp_path / name, noise(30), options={"x264-params": "bframes=7:b-adapt=0:scenecut=0"})
    assert [frame.time for frame in open_source(path)] == pytest.approx(np.arange(30) / 10)
    assert Footage(path).times == pytest.approx(np.arange(30) / 10)


@pytest.mark.parametrize(("place", "seconds"), [(5, 9000), (27, 9000), (5, 1), (5, -9000)])
def test_one_wrong_timestamp_spoils_no_time(tmp_path, place, seconds):
    path = tmp_path / "a.mkv"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mjpeg", 10, width=64, height=48, pix_fmt="yuvj420p")
        for index, picture in enumerate(noise(30)):
            (packet,) = stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24"))
            packet.dts, packet.pts = index, index + 90_000 + 10 * seconds * (index == place)
            container.mux(packet)
    assert [frame.time for frame in open_source(path)] == pytest.approx(np.arange(30) / 10)
    assert Footage(path).times == pytest.approx(np.arange(30) / 10)


@pytest.mark.parametrize(("space", "name"), [("ycgco", "YCgCo"), ("bt2020c", "constant luminance"), ("ictcp", "ICtCp")])
def test_colours_that_cannot_be_converted_are_named(tmp_path, space, name):
    with pytest.raises(SourceError, match=f"a.mkv: .*{name}"):
        list(open_source(encode(tmp_path / "a.mkv", noise(2), options={"colorspace": space})))


def test_thermal_video_keeps_its_contrast_as_it_warms(tmp_path):
    ramp = np.tile(np.arange(64, dtype=np.uint16), (48, 1))
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 10, {"g": "1"}, width=64, height=48, pix_fmt="gray16le")
        for index in range(32):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(29000 + 8 * ramp + 8 * index, "gray16le")))
    rows = np.array([frame.rgb[0, :, 0] for frame in open_source(tmp_path / "a.mkv")], int)
    assert (np.diff(rows, axis=1) > 0).all()
    assert np.array_equal(rows[-1, :33], rows[0, 31:])


def test_a_title_that_is_not_utf_8_does_not_matter(tmp_path):
    path = encode(tmp_path / "a.mkv", noise(3), title="cafe!")
    assert b"cafe!" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafe!", "café!".encode("latin-1")))
    assert len(list(open_source(path))) == 3


def test_variable_rate_keeps_true_times_and_start_equals_reading_through(tmp_path):
    times = [0, 0.1, 0.13, 0.5, 0.6, 0.62, 1.4, 1.5]
    path = encode(tmp_path / "a.mkv", noise(8), times=times, options={"x264-params": "bframes=3:b-adapt=0:scenecut=0"})
    whole, part = list(open_source(path)), list(open_source(path, start=3, end=6))
    assert [frame.time for frame in whole] == pytest.approx(times)
    assert [(frame.index, frame.time) for frame in part] == [(frame.index, frame.time) for frame in whole[3:6]]
    assert np.array_equal(part[0].rgb, whole[3].rgb)
    timed = open_source(path, start=timedelta(seconds=0.14), end=timedelta(seconds=1.4))
    assert [frame.index for frame in timed] == [3, 4, 5]


def test_a_time_copied_from_a_row_names_its_frame():
    results = lockon.track([marked()] * 9, start=timedelta(seconds=0.067), end=timedelta(seconds=0.133), fps=30)
    assert [result.frame for result in results] == [2, 3]


def with_cover(path, count):
    """The cover is the first stream, and larger than the video."""
    with av.open(str(path), "w") as container:
        cover = container.add_stream("mjpeg", 1, width=128, height=96, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        if count:
            stream = container.add_stream("h264", 10, width=64, height=48)
            frames = [av.VideoFrame.from_ndarray(marked(), "rgb24") for _ in range(count)]
        else:
            stream = container.add_stream("aac", 8000, layout="mono")
            frames = [av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")]
            frames[0].sample_rate = 8000
        container.mux(cover.encode(av.VideoFrame.from_ndarray(marked(128, 96), "rgb24")) + cover.encode())
        for frame in [*frames, None]:
            container.mux(stream.encode(frame))
    return path


def test_cover_art_is_not_the_video(tmp_path):
    path = with_cover(tmp_path / "a.mp4", 5)
    # FFmpeg writes the cover after the tracks; other programs put it first, which makes it stream 0.
    data = path.read_bytes()
    tracks, cover = data.rindex(b"trak") - 4, data.rindex(b"udta") - 4
    path.write_bytes(data[:tracks] + data[cover:] + data[tracks:cover])
    with av.open(str(path)) as container:
        assert container.streams[0].name == "mjpeg"
    assert [frame.width for frame in open_source(path)] == [64] * 5
    with pytest.raises(SourceError, match="no video"):
        open_source(with_cover(tmp_path / "song.mp4", 0))


def test_a_lossless_copy_tracks_the_same_and_a_lossy_one_as_well(short_scene, tmp_path):
    shots = [short_scene.shot(index) for index in range(20)]
    pictures, truth = [shot.frame.rgb for shot in shots], [shot.target for shot in shots]

    def boxes(source):
        return [result.box for result in lockon.track(source, box=truth[0], fps=10)]

    original = boxes(pictures)
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(tmp_path / f"{index}.png"), picture[..., ::-1])
    assert boxes(tmp_path) == original
    assert boxes(encode(tmp_path / "a.mkv", pictures, codec="ffv1", pix_fmt="bgr0")) == original
    lossy = boxes(encode(tmp_path / "a.mp4", pictures, options={"crf": "28"}))
    assert iou(lossy, truth).mean() == pytest.approx(iou(original, truth).mean(), abs=0.05)


def test_a_burnt_in_clock_on_a_pan_over_a_blank_wall_is_never_a_target():
    def frames():
        for index in range(80):
            wall = np.tile(150 + 10 * np.sin((np.arange(320) + 4 * index) / 90), (180, 1)).astype(np.uint8)
            cv2.putText(wall, f"12:00:{index / 10:04.1f}", (8, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 2)
            yield cv2.circle(wall, (290, 150), 14, 20, cv2.FILLED)

    assert {result.state for result in lockon.track(frames(), fps=10)} == {"searching"}


def test_oversized_frames_are_refused_from_the_header(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H9000 F10:1 C420\nFRAME\n")
    with pytest.raises(SourceError, match="16000x9000, and the limit is 134 megapixels"):
        open_source(tmp_path / "a.y4m")
    data = bytearray(cv2.imencode(".png", marked())[1])
    data[16:24] = struct.pack(">II", 40_000, 40_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(SourceError, match="limit of 1 gigapixel"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ten-bit.mp4", {"pix_fmt": "yuv420p10le"}),
        ("grey.mkv", {"codec": "ffv1", "pix_fmt": "gray"}),
        ("full-range.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("interlaced.ts", {"options": {"flags": "+ildct+ilme"}}),
        ("audio-first.mkv", {"audio": True}),
        ("raw.h264", {}),
    ],
)
def test_formats_give_every_frame_with_true_levels(tmp_path, caplog, name, settings):
    frames = list(open_source(encode(tmp_path / name, [marked()] * 10, **settings)))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 10)
    assert np.abs(frames[-1].rgb.astype(int) - marked()).mean() < 3
    assert not caplog.records


@pytest.mark.parametrize(("codec", "pix_fmt"), [("h264", "yuv420p10le"), ("mjpeg", "yuvj422p"), ("ffv1", "yuv444p")])
def test_a_large_frame_in_another_layout_is_read_in_parts_with_true_colours(tmp_path, codec, pix_fmt):
    picture = np.repeat([[[230, 40, 20], [20, 20, 20]]], [640, 640], 1).repeat(800, 0).astype(np.uint8)
    (frame,) = open_source(encode(tmp_path / "a.mkv", [picture], codec=codec, pix_fmt=pix_fmt))
    assert frame.patch(frame.bounds, 8, 4)[0, [0, -1]] == pytest.approx(picture[0, [0, -1]].astype(int), abs=4)
    assert "rgb" not in vars(frame)


def test_a_size_change_keeps_the_first_size(tmp_path):
    parts = [encode(tmp_path / f"{width}.h264", [marked(width)] * 3).read_bytes() for width in (64, 96)]
    (tmp_path / "both.h264").write_bytes(b"".join(parts))
    assert [frame.width for frame in open_source(tmp_path / "both.h264")] == [64] * 6


@pytest.mark.parametrize("name", ["a b.mp4", "é 東京.mp4", "100%d #1.mp4", "cam:1.mp4"])
def test_awkward_relative_paths(short_clip, tmp_path, monkeypatch, name):
    shutil.copy(short_clip, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(list(open_source(name))) == 20


def test_damage_costs_only_the_damaged_frames(tmp_path, caplog, restore_threads):
    path = encode(tmp_path / "a.mp4", noise(40), options={"g": "5"})
    with av.open(str(path)) as container:
        place = list(container.demux())[12].pos
    data = bytearray(path.read_bytes())
    data[place : place + 64] = b"\xff" * 64
    path.write_bytes(data)
    runs = []
    for threads in (1, 2):
        set_threads(threads)
        runs.append(list(open_source(path)))
    assert 36 <= len(runs[0]) < 40
    assert runs[0][-1].time == pytest.approx(3.9)
    assert all(np.array_equal(one.rgb, other.rgb) for one, other in zip(*runs, strict=True))
    assert "damaged near frame" in caplog.text


@pytest.mark.parametrize(("name", "audio"), [("a.mkv", False), ("a.mkv", True), ("a.avi", False)])
def test_a_truncated_file_gives_its_frames_and_a_warning(tmp_path, caplog, name, audio):
    path = encode(tmp_path / name, noise(40), audio=audio)
    assert len(list(open_source(path))) == 40 and not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 10 < len(list(open_source(path))) < 30
    assert "ends early" in caplog.text


@pytest.mark.parametrize("threads", [1, 2])
def test_the_decoding_thread_needs_a_second_core_and_ends_on_close(short_clip, restore_threads, threads):
    set_threads(threads)
    before = threading.active_count()
    with open_source(short_clip) as source:
        frames = iter(source)
        next(frames)
        assert threading.active_count() == before + threads - 1
    assert threading.active_count() == before


def test_folders_are_in_natural_order_without_strays(tmp_path, caplog):
    for name, level in [("10.png", 30), ("2.PNG", 20), ("1.png", 10)]:
        cv2.imwrite(str(tmp_path / name), np.full((8, 8), level, np.uint8))
    for stray in ("Thumbs.db", "._1.png", "3.png"):
        (tmp_path / stray).write_bytes(b"junk")
    frames = list(open_source(tmp_path, fps=10))
    assert [(frame.index, frame.time, frame.rgb.max()) for frame in frames] == [(0, 0, 10), (1, 0.1, 20), (3, 0.3, 30)]
    assert len(caplog.records) == 1
    assert "3.png" in caplog.text


def test_twelve_bit_images_are_neither_black_nor_flickering(tmp_path):
    for name, level in [("1.tif", 4000), ("2.png", 800)]:
        cv2.imwrite(str(tmp_path / name), np.full((8, 8), level, np.uint16))
    assert [frame.rgb.max() for frame in open_source(tmp_path)] == [250, 50]


def test_exif_rotation(tmp_path):
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    jpeg = cv2.imencode(".jpg", marked())[1].tobytes()
    (tmp_path / "a.jpg").write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    picture = read_image(tmp_path / "a.jpg")
    assert picture.shape == (64, 48, 3)
    assert picture[4, -4].min() > 200


@pytest.mark.parametrize(("name", "data"), [("a.mp4", b""), ("a.mp4", b"junk" * 99), ("a.txt", b"some words\n" * 999)])
def test_undecodable_files_are_named(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SourceError, match=name):
        list(open_source(tmp_path / name))


@pytest.mark.parametrize("limits", [{"start": -1}, {"start": 5, "end": 5}, {"start": 20}])
def test_bad_ranges(short_clip, limits):
    with pytest.raises(UsageError):
        list(open_source(short_clip, **limits))
