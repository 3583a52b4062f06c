import json
import shutil
from fractions import Fraction

import av
import numpy as np
import pytest

from lockon.box import Box
from lockon.frame import Frame
from lockon.media.drawing import Annotator, thresholded_region
from lockon.media.figures import MAX_MOMENTS, open_figures
from lockon.media.orientation import Orientation
from lockon.media.planar_frame import PlanarFrame
from lockon.media.rows import open_rows
from lockon.media.source import open_source
from lockon.media.video_writer import open_video
from lockon.result import Candidate, Result, State

SURFACE = np.array([[0.0, 0.0, 1.0, 1.0]])
CANDIDATE = Candidate(3, Box(8, 8, 10, 20), 0.75, SURFACE)
RESULTS = [
    Result(0, 0.0, State.SEARCHING, candidates=(CANDIDATE,), surface=SURFACE),
    Result(31, 3.1, State.TRACKING, Box(212.44, 96, 41.5, 118.2), 0.931),
    Result(58, 5.8, State.LOST, None, 0.08),
]


def written(path):
    with open_rows(path) as rows:
        for result in RESULTS:
            rows.write(result)
    return path.read_text().splitlines()


def test_csv(tmp_path):
    assert written(tmp_path / "a.csv") == [
        "frame,time,state,x,y,w,h,confidence",
        "0,0.000,searching,,,,,0.00",
        "31,3.100,tracking,212.4,96.0,41.5,118.2,0.93",
        "58,5.800,lost,,,,,0.08",
    ]


def test_motchallenge_counts_from_one_and_omits_lost_frames(tmp_path):
    assert written(tmp_path / "a.txt") == ["32,1,213.4,97.0,41.5,118.2,0.93,-1,-1,-1"]


def test_json_lines(tmp_path):
    searching, tracking, lost = map(json.loads, written(tmp_path / "a.jsonl"))
    assert searching["candidates"] == [{"id": 3, "x": 8, "y": 8, "w": 10, "h": 20, "probability": 0.75}]
    assert (tracking["state"], tracking["x"], lost["x"]) == ("tracking", 212.4, None)


def test_a_failure_keeps_both_the_earlier_result_and_the_new_rows(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), open_rows(path) as rows:
        rows.write(RESULTS[0])
        raise KeyboardInterrupt
    (partial,) = tmp_path.glob("a.partial-*.csv")
    assert path.read_text() == "earlier"
    assert "searching" in partial.read_text()


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_video_keeps_timing_colour_and_pixel_shape_at_odd_sizes(tmp_path, suffix):
    path, times = tmp_path / f"a:b%d{suffix}", [5.0, 5.1, 5.13, 5.9, 6.0]
    with open_video(path, 10) as video:
        for time in times:
            video.write(np.full((361, 641, 3), (200, 60, 30), np.uint8), time, Fraction(4, 3))
    source = open_source(path)
    frames = list(source)
    assert [frame.time + 5 for frame in frames] == pytest.approx(times)
    assert (frames[0].width, frames[0].height, source.pixel_aspect) == (642, 362, Fraction(4, 3))
    assert frames[0].rgb[100, 100].tolist() == pytest.approx([200, 60, 30], abs=4)
    with av.open(str(path)) as container:
        coder = container.streams.video[0].codec_context
        assert (coder.name, coder.pix_fmt) == ("h264", "yuv420p")


def test_an_unfinished_video_plays(tmp_path):
    with open_video(tmp_path / "a.mp4", 10) as video:
        for index in range(100):
            video.write(np.full((48, 64, 3), index, np.uint8), index / 10)
        shutil.copy(next(tmp_path.glob("a.partial-*")), tmp_path / "killed.mp4")
    assert len(list(open_source(tmp_path / "killed.mp4"))) >= 50


def test_drawing_shows_heat_and_box_and_spares_the_frame():
    frame, annotator = Frame(np.full((360, 640, 3), 90, np.uint8)), Annotator()
    searching, tracking, lost = (annotator.draw(frame, result) for result in RESULTS)
    assert (searching[300, 50] == 90).all()
    assert searching[300, 600, 0] > 150
    assert tracking[150, 212, 1] > 200
    assert (lost[50:] == 90).all()
    assert (frame.rgb == 90).all()
    region = thresholded_region(frame, SURFACE)
    assert region[9, 315, 0] < region[9, 325, 0] == 90 < region[9, 320, 0]


@pytest.mark.parametrize(("colorspace", "color_range"), [(1, 1), (6, 2)])
def test_a_stored_picture_is_drawn_on_as_an_rgb_one_is(tmp_path, colorspace, color_range):
    stored = av.VideoFrame.from_ndarray(np.full((1200, 1280), 110, np.uint8), "yuv420p")
    stored.colorspace, stored.color_range = colorspace, color_range
    frame = PlanarFrame(stored, Orientation(transposed=True), index=0, time=0)
    with open_video(tmp_path / "a.mp4", 10) as video:
        for result in RESULTS:
            video.write(Annotator().draw_for_video(frame, result), result.time)
        assert "rgb" not in vars(frame) and (stored.to_ndarray() == 110).all()
        video.write(Annotator().draw(frame, RESULTS[-1]), 9)
    for shown, result in zip(open_source(tmp_path / "a.mp4"), [*RESULTS, RESULTS[-1]], strict=True):
        expected = Annotator().draw(frame, result).astype(int)
        drawn = (expected != frame.rgb).any(axis=2)
        assert np.median(np.abs(shown.rgb - expected).max(axis=2)[drawn]) < 12
        assert np.abs(shown.rgb - expected)[~drawn].mean() < 5


def test_figures_stay_bounded_and_replace_only_figures(tmp_path):
    for name in ("notes.png", "target9-frame000001-chip.png"):
        (tmp_path / name).touch()
    with open_figures(tmp_path) as figures:
        for index in range(1000):
            figures.write(
                Frame(np.zeros((32, 32), np.uint8)), Result(index, index, State.SEARCHING, candidates=(CANDIDATE,))
            )
    chips = sorted(path.name for path in tmp_path.glob("*chip.png"))
    assert MAX_MOMENTS / 2 <= len(chips) <= MAX_MOMENTS + 1
    assert (chips[0], chips[-1]) == ("target3-frame000000-chip.png", "target3-frame000999-chip.png")
    assert len(list(tmp_path.iterdir())) == 3 * len(chips) + 1


def test_figures_that_replace_private_ones_are_private(tmp_path):
    (tmp_path / "target9-frame000007-chip.png").touch(0o600)
    with open_figures(tmp_path) as figures:
        figures.write(Frame(np.zeros((40, 40), np.uint8)), RESULTS[0])
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 3
