import csv
import weakref

import av
import numpy as np
import pytest

import lockon
from lockon.box import Box, iou
from lockon.cli import main
from lockon.editing.legs import LOST, UNTRACKED
from lockon.editing.stitching import stitched
from lockon.editing.subject import Hindsight
from lockon.errors import UsageError
from lockon.media import footage
from lockon.media.video_reader import VideoReader
from lockon.result import Candidate, Result, State


@pytest.fixture(scope="module")
def truth(short_scene):
    return [shot.target for shot in short_scene]


def both_ways(source, **options):
    return list(lockon.track(source, both_ways=True, **options))


def test_a_box_is_tracked_back_to_the_first_frame_and_on_as_it_would_be(short_clip, truth):
    results = both_ways(short_clip, box=truth[9], start=9)
    assert [(result.frame, result.id) for result in results] == [(frame, None) for frame in range(20)]
    assert iou([result.box for result in results], truth).min() > 0.5
    assert results[9:] == list(lockon.track(short_clip, box=truth[9], start=9))


def test_with_no_box_the_frames_before_the_lock_get_boxes_too(short_clip, truth):
    assert next(lockon.track(short_clip)).state == "searching"
    assert iou([result.box for result in both_ways(short_clip)], truth).min() > 0.4


def test_nobody_in_view_gives_rows_that_say_so():
    results = both_ways([np.full((90, 160, 3), 90, np.uint8)] * 12, fps=10)
    assert [(result.frame, result.state) for result in results] == [(frame, "searching") for frame in range(12)]


def test_marks_are_kept_and_an_absence_lasts_to_the_next(short_clip, truth):
    corner = Box(-5, 10, 40, 40)
    marks = [(3, 1, truth[3]), (4, 1, truth[4]), (8, 1, None), (14, 1, truth[14]), (19, 1, truth[19]), (17, 2, corner)]
    results = both_ways(short_clip, marks=marks, start=1)
    assert [(each.frame, each.id) for each in results] == [(frame, id) for frame in range(1, 20) for id in (1, 2)]
    boxes = {(result.frame, result.id): result.box for result in results}
    assert all(boxes[frame, id] == box for frame, id, box in marks)
    assert [frame for frame in range(1, 20) if boxes[frame, 1] is None] == list(range(8, 14))


def test_a_later_mark_mends_the_frames_before_it(short_clip, truth):
    marks = [(0, 1, truth[0].grown(0.5)), (19, 1, truth[19])]
    causal, both = (list(lockon.track(short_clip, marks=marks, both_ways=flag))[18].box for flag in (False, True))
    assert iou(both, truth[18]) > max(iou(causal, truth[18]) + 0.1, 0.7)


def test_two_targets_are_not_given_one_place(short_clip, truth):
    results = both_ways(short_clip, marks=[(0, 1, truth[0]), (19, 2, truth[19])])
    assert [sum(each.box is not None for each in results if each.frame == frame) for frame in range(20)] == [1] * 20


def test_the_leg_that_arrives_and_is_sure_is_believed():
    times, right = np.arange(30) / 10, np.tile([10.0, 10, 20, 20, 0.95], (30, 1))
    astray = right.copy()
    astray[5:] = 200, 200, 20, 20, 0.5
    assert stitched(astray, right, times)[:, :4] == pytest.approx(right[:, :4])
    assert stitched(right, astray[::-1], times)[:, :4] == pytest.approx(right[:, :4])
    astray[5:10], astray[10:] = LOST, UNTRACKED
    assert stitched(astray, right, times) == pytest.approx(right)


def test_hindsight_takes_a_steady_favourite_and_not_a_passing_one():
    hindsight, box = Hindsight(), Box(0, 0, 9, 9)
    for frame in range(10):
        candidates = (
            Candidate(1, box.shifted(frame, 0), 0.7 if frame == 4 else 0.6),
            Candidate(2, box, 0.9 * (frame == 0)),
        )
        hindsight.add(Result(frame, frame / 10, State.SEARCHING, candidates=candidates))
    assert hindsight.favourite(0.5) == (4, box.shifted(4, 0))
    assert hindsight.favourite(0.7) is None


def test_going_back_holds_only_a_block_of_frames(short_clip, truth, monkeypatch):
    alive, counts, upright = weakref.WeakSet(), [], VideoReader.upright

    def counting(reader, picture):
        alive.add(frame := upright(reader, picture))
        counts.append(len(alive))
        return frame

    monkeypatch.setattr(VideoReader, "upright", counting)
    monkeypatch.setattr(footage, "_HELD_FRAMES", 4)
    assert len(both_ways(short_clip, marks=[(19, 1, truth[19])])) == 20
    assert max(counts) < 9


def test_the_command_writes_rows_a_video_and_the_target(short_clip, truth, tmp_path, restore_threads):
    rows, video, target = (tmp_path / name for name in ("a.csv", "a.mp4", "a.target"))
    box = ",".join(map(str, truth[12]))
    with pytest.raises(SystemExit) as ending:
        options = ["--out", rows, "--video", video, "--save-target", target, "--box", box, "--start", 12, "--end", 17]
        main(["track", str(short_clip), "--both-ways", *map(str, options)])
    assert ending.value.code == 0
    assert [row["state"] for row in csv.DictReader(rows.read_text().splitlines())] == ["tracking"] * 17
    with av.open(str(video)) as film:
        assert len(list(film.decode(video=0))) == 17
    assert iou(both_ways(short_clip, target=target)[0].box, truth[0]) > 0.4


@pytest.mark.parametrize(
    ("marks", "words"),
    [([(20, 1, (9, 9, 9, 9))], "no mark is on a frame"), ([(5, 2, (900, 9, 9, 9))], "id 2 in frame 5")],
)
def test_bad_marks_are_refused_before_any_work(short_clip, marks, words):
    with pytest.raises(UsageError, match=words):
        lockon.track(short_clip, marks=marks, both_ways=True)
