from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import lockon
from lockon.box import Box
from lockon.cli import main
from lockon.editing import rendering
from lockon.editing.cropping import Cropper
from lockon.editing.shots import with_cuts
from lockon.errors import UsageError
from lockon.frame import Frame
from lockon.media.orientation import Orientation
from lockon.media.planar_frame import planes_of
from lockon.media.source import open_source
from lockon.result import Result, State

FPS = 10


def backdrop(seed=0):
    return cv2.resize(np.random.default_rng(seed).integers(0, 255, (9, 16, 3), np.uint8), (320, 180))


def rows_of(boxes):
    return [
        Result(frame, frame / FPS, State.TRACKING if box else State.LOST, box and Box(*box), float(bool(box)))
        for frame, box in enumerate(boxes)
    ]


@pytest.fixture
def crops_for(tmp_path):
    def crops(boxes, pictures=None, **options):
        pictures = pictures or [backdrop()] * len(boxes)
        made = lockon.reframe(pictures, tmp_path / "a.mp4", rows=rows_of(boxes), fps=FPS, preset="ultrafast", **options)
        return made.crops

    return crops


def walker(x):
    return x - 10, 60, 20, 60


def test_it_is_still_while_the_subject_stays_near_the_middle(crops_for):
    crops = crops_for([walker(200 + 6 * np.sin(frame / 3)) for frame in range(100)])
    assert np.ptp(crops, axis=0) == pytest.approx(0, abs=1e-6)
    assert crops[0] == pytest.approx([149, 0, 102, 180], abs=4)


def test_it_eases_into_a_move_before_the_subject_makes_it_and_stays_in_the_frame(crops_for):
    places = np.interp(np.arange(140), [50, 70], [60, 315])
    lefts = crops_for([walker(x) for x in places])[:, 0]
    assert np.ptp(lefts[:25]) < 0.01 and lefts[50] > lefts[0] + 1
    assert (places > lefts).all() and (places < lefts + 102).all()
    assert np.abs(np.diff(lefts, 2)).max() < np.abs(np.diff(places, 2)).max() / 4
    assert lefts.max() <= 320 - 102


def test_it_holds_through_a_loss_and_is_there_for_the_return(crops_for):
    lefts = crops_for([walker(60)] * 30 + [None] * 80 + [walker(250)] * 30)[:, 0]
    assert np.ptp(lefts[:70]) < 0.01
    assert lefts[110] < 250 < lefts[110] + 102


def test_it_jumps_at_a_cut(crops_for):
    lefts = crops_for([walker(60)] * 23 + [walker(250)] * 17, [backdrop(0)] * 23 + [backdrop(1)] * 17)[:, 0]
    assert lefts == pytest.approx([9] * 23 + [199] * 17, abs=1.1)


def test_a_flash_a_change_of_light_and_a_pan_are_no_cuts():
    wide = np.hstack([backdrop(0), backdrop(1)])
    pictures = [wide[:, 12 * frame : 12 * frame + 320] // (1 + (frame > 15)) for frame in range(25)]
    pictures[7] = np.full_like(pictures[7], 255)
    assert not any(cut for _, cut in with_cuts(map(Frame, pictures)))


def test_a_tall_subject_keeps_its_head_and_some_room_above(crops_for):
    ((_, top, width, height),) = np.unique(crops_for([(140, 40, 40, 140)] * 20, aspect="16:9", zoom=2), axis=0)
    assert (width, height) == (160, 90)
    assert 0.05 * height < 40 - top < 0.2 * height


@pytest.mark.parametrize("given", ["nothing", "box", "marks"])
def test_it_finds_and_follows_a_subject(short_clip, short_scene, tmp_path, given):
    truth = np.array([shot.target for shot in short_scene])
    subject = {
        "nothing": {},
        "box": {"box": truth[0]},
        "marks": {"marks": [(9, 1, (0, 0, 9, 9)), (9, 2, truth[9])], "id": 2},
    }
    crops = lockon.reframe(short_clip, tmp_path / "a.mp4", aspect="1:2", zoom=1.5, **subject[given]).crops
    offsets = truth[:, :2] + truth[:, 2:] / 2 - crops[:, :2] - crops[:, 2:] / 2
    assert np.abs(offsets / crops[:, 2:]).max() < 0.3
    source, cropped = list(open_source(short_clip)), list(open_source(tmp_path / "a.mp4"))
    for whole, part, crop in zip(source, cropped, crops, strict=True):
        assert cv2.absdiff(whole.patch(Box(*crop), part.width, part.height), part.rgb).mean() < 5


def test_the_result_is_the_same_when_pictures_must_be_decoded_again(short_clip, tmp_path, monkeypatch):
    lockon.reframe(short_clip, tmp_path / "held.mp4")
    monkeypatch.setattr(rendering, "_HELD_PIXELS", 0)
    lockon.reframe(short_clip, tmp_path / "again.mp4")
    assert (tmp_path / "held.mp4").read_bytes() == (tmp_path / "again.mp4").read_bytes()


@pytest.mark.parametrize("x", [0, 0.5, 7.25, 31.6, 32])
def test_a_crop_between_pixels_is_where_it_should_be(x):
    picture = av.VideoFrame(64, 16, "yuv420p")
    planes_of(picture)[0][:] = 4 * np.arange(64)
    assert planes_of(Cropper((32, 16), Orientation()).cut(picture, x, 0))[0][0] == pytest.approx(
        4 * (x + np.arange(32)), abs=1
    )


TIMES = np.cumsum([0] + [40, 40, 80] * 20) / 1000
CLAP = 31  # the frame that is white, and at whose time the sound clicks


def clapper(path, audio="aac", *, video_start=0.0, audio_start=0.0, rotation=0, pix_fmt="yuv420p", tags=(1, 1, 1, 1)):
    with av.open(str(path), "w") as container:
        video = container.add_stream("h264", 25, {"preset": "veryfast"})
        codec = video.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = 160, 90, pix_fmt, Fraction(1, 1000)
        codec.colorspace, codec.color_range, codec.color_primaries, codec.color_trc = tags
        if rotation:
            video.set_display_rotation(rotation)
        sound = container.add_stream(audio, 48000, layout="mono")
        samples = np.zeros((1, 48000 * 5), np.float32)
        samples[0, round((TIMES[CLAP] + video_start - audio_start) * 48000) :][:480] = np.sin(np.arange(480) / 4) / 2
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        frame.sample_rate, frame.pts, frame.time_base = 48000, round(audio_start * 48000), Fraction(1, 48000)
        container.mux(sound.encode(frame) + sound.encode())
        for index, time in enumerate(TIMES):
            picture = np.full((90, 160, 3), 255 if index == CLAP else 40, np.uint8)
            picture[:20] = 200, 30, 30
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = round((time + video_start) * 1000), Fraction(1, 1000)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def sound_delay(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0, video=0))
    flash = max((each for each in frames if isinstance(each, av.VideoFrame)), key=lambda each: each.to_ndarray().mean())
    for each in frames:
        if isinstance(each, av.AudioFrame) and len(loud := np.flatnonzero(np.abs(each.to_ndarray()[0]) > 0.2)):
            return each.time + loud[0] / each.sample_rate - flash.time
    raise AssertionError("there is no click")


def one_box(frame=20):
    return [Result(frame, TIMES[frame], State.TRACKING, Box(30, 30, 20, 20), 1.0)]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
@pytest.mark.parametrize(
    ("name", "settings", "start"),
    [
        ("plain.mp4", {}, 0),
        ("plain.mp4", {}, 17),
        ("late-sound.mp4", {"audio_start": 0.5}, 0),
        ("late-picture.mkv", {"video_start": 0.7, "audio": "libopus"}, 0),
        ("pcm.mov", {"audio": "pcm_f32le"}, 5),
        ("stream.ts", {"video_start": 100, "audio_start": 99.8}, 0),
    ],
)
def test_sound_stays_with_the_picture_and_timing_is_kept(tmp_path, name, settings, start, suffix):
    out = tmp_path / f"out{suffix}"
    lockon.reframe(clapper(tmp_path / name, **settings), out, rows=one_box(), start=start, preset="ultrafast")
    assert abs(sound_delay(out)) < 0.025
    assert [frame.time for frame in open_source(out)] == pytest.approx(TIMES[start:] - TIMES[start], abs=0.0011)


@pytest.mark.parametrize(
    ("pix_fmt", "tags", "kept"),
    [
        ("yuv420p10le", (9, 1, 9, 18), "yuv420p10le"),
        ("yuv420p", (5, 2, 5, 6), "yuvj420p"),
        ("yuv444p", (1, 1, 1, 1), "yuv420p"),
    ],
)
def test_rotation_depth_and_colour_tags_are_kept(tmp_path, pix_fmt, tags, kept):
    source, out = clapper(tmp_path / "a.mp4", rotation=90, pix_fmt=pix_fmt, tags=tags), tmp_path / "out.mp4"
    lockon.reframe(source, out, rows=one_box(), aspect="1:1")
    with av.open(str(out)) as container:
        first = next(container.decode(video=0))
    assert (first.colorspace, first.color_range, first.color_primaries, first.color_trc) == tags
    assert first.format.name == kept
    whole, part = (next(iter(open_source(path))).rgb for path in (source, out))
    assert cv2.absdiff(whole[:90], part).mean() < 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"aspect": "9:0"}, "an aspect"),
        ({"aspect": "1:100"}, "at least 16"),
        ({"zoom": 0.5}, "zoom"),
        ({"preset": "quick"}, "unknown preset"),
        ({"box": (1, 1, 9, 9), "rows": []}, "not both"),
        ({"rows": rows_of([walker(60)] * 20), "id": 2}, "no target 2"),
        ({"rows": rows_of([walker(60)] * 21)}, "not of"),
    ],
)
def test_a_wrong_call_writes_nothing(short_clip, tmp_path, options, words):
    with pytest.raises(UsageError, match=words):
        lockon.reframe(short_clip, tmp_path / "a.mp4", **options)
    assert not list(tmp_path.iterdir())


def test_the_command_will_not_overwrite_its_source(short_clip, capsys, restore_threads):
    with pytest.raises(SystemExit) as ending:
        main(["reframe", str(short_clip), "--out", str(short_clip)])
    assert ending.value.code == 2 and "would overwrite" in capsys.readouterr().err
