"""Several targets in one pass, from Python and from the command line."""

import json
from functools import cache

import numpy as np
import pytest

import lockon
from lockon.box import Box, iou
from lockon.cli import main
from lockon.media.marks import read_marks
from lockon.media.scene import Scene, Walker
from lockon.media.scene.walker import WARDROBE


@cache
def crossing():
    walkers = [Walker(x=-1.5, speed=1.0), Walker(x=1.5, speed=-1.0, y=1.15, clothes=WARDROBE[1])]
    return list(Scene(size=(320, 180), fps=10, duration=3, still=True, walkers=walkers))


def track(**options):
    return list(lockon.track([shot.frame for shot in crossing()], **options))


def test_two_who_cross_keep_their_ids():
    results = track(boxes=list(crossing()[0].boxes.values()))
    assert [(result.frame, result.id) for result in results] == [(n, id) for n in range(30) for id in (1, 2)]
    assert min(iou(result.box, crossing()[-1].boxes[result.id - 1]) for result in results[-2:]) > 0.5


def test_targets_that_are_lost_together_are_all_found_again():
    shots = crossing()
    frames = [np.zeros_like(shot.frame.rgb) if 3 <= n < 6 else shot.frame.rgb for n, shot in enumerate(shots[:10])]
    results = list(lockon.track(frames, boxes=list(shots[0].boxes.values()), fps=10))
    assert {result.state for result in results if result.frame == 5} == {"lost"}
    assert min(iou(result.box, shots[9].boxes[result.id - 1]) for result in results[-2:]) > 0.5


def test_two_boxes_on_one_person_do_not_both_keep_them():
    box = crossing()[0].boxes[0]
    results = track(boxes=[box, box.shifted(1, 1)], end=8)
    assert sorted(result.state for result in results[-2:]) == ["lost", "tracking"]


def test_marks_start_correct_and_withdraw_targets():
    shots = crossing()
    loose = shots[6].boxes[0].grown(1.1)
    marks = [
        (2, 7, shots[2].boxes[0]),
        (4, 3, shots[4].boxes[1]),
        (6, 7, loose),
        (8, 3, None),
        (24, 3, shots[24].boxes[1]),
    ]
    rows = {(result.id, result.frame): result for result in track(marks=marks)}
    assert set(rows) == {(7, n) for n in range(2, 30)} | {(3, n) for n in range(4, 30)}
    assert (rows[7, 6].box, rows[7, 6].confidence) == (loose, 1)
    assert [n for n in range(4, 30) if rows[3, n].box is None] == list(range(8, 24))


def test_a_correction_from_the_wrong_person_makes_them_a_distractor():
    shots, session = crossing(), lockon.Session()
    session.update(shots[0].frame, marks={1: shots[0].boxes[0]})
    learned = session.target
    session.following.selected[1].correct(shots[0].frame, shots[0].boxes[1])  # as if it had strayed
    for shot in shots[1:6]:
        session.update(shot.frame)
    session.update(shots[6].frame, marks={1: shots[6].boxes[0]})
    right, wrong = (session.following.selected[1].recognises(shots[8].frame, box) for box in shots[8].boxes.values())
    assert session.target is learned
    assert right > 0.5 > wrong


def test_one_target_can_be_released():
    session = lockon.Session()
    session.update(crossing()[0].frame, marks=crossing()[0].boxes)
    session.release(0)
    session.update(crossing()[1].frame)
    assert [result.id for result in session.results] == [1]


def test_each_target_is_drawn_in_a_colour_of_its_own_on_a_copy():
    frame, boxes = np.zeros((180, 320), np.uint8), {1: Box(40, 60, 30, 80), 2: Box(200, 60, 30, 80)}
    picture = lockon.draw(
        frame, [lockon.Result(0, 0, lockon.State.TRACKING, box, 1, id=id) for id, box in boxes.items()]
    )
    assert len({tuple(picture[100, x]) for x in (40, 200, 120)}) == 3
    assert not frame.any()


def test_a_box_has_corner_and_integer_forms():
    box = Box(10.4, 20.6, 5.4, 5.4)
    assert Box.from_corners(*box.corners) == pytest.approx(box)
    assert (box.int_corners, box.ints) == ((10, 21, 16, 26), (10, 21, 6, 5))


@pytest.mark.parametrize(
    "content",
    [
        b"0,1,10,20,30,40\n5,1,,,,",
        b'\xef\xbb\xbf"frame";"id";"x";"y";"w";"h"\r\n5;1;;;;\r\n\r\n0;1;10.0;20;30;40\r\n;;;;;\r\n',
        b"ID\tFrame\tleft\ttop\theight\twidth\tnote\n1\t0\t10\t20\t40\t30\tstart\n1\t5\t\t\t\t\tgone\n",
        b"frame, id, x, y, w, h\n0, 1, 10, 20, 30, 40\n0, 1, 10, 20, 30, 40\n5, 1, , , , \n",
    ],
)
def test_marks_are_read_as_people_save_them(content, tmp_path):
    (tmp_path / "marks.csv").write_bytes(content)
    assert read_marks(tmp_path / "marks.csv") == {0: {1: (10, 20, 30, 40)}, 5: {1: None}}


@pytest.fixture
def command(short_clip, tmp_path, monkeypatch, capfd, restore_threads):
    def run(options, marks=""):
        (tmp_path / "marks.csv").write_text(marks)
        with pytest.raises(SystemExit) as stopped:
            main(["track", str(short_clip), *options.split()])
        return stopped.value.code, *capfd.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_every_format_has_the_ids(command, tmp_path):
    boxes = "--box 149,76,21,56 --box 20,20,40,40 --end 2"
    header, *rows = command(f"{boxes} --video both.mp4")[1].splitlines()
    assert header == "frame,time,state,x,y,w,h,confidence,id"
    assert [row.split(",")[-1] for row in rows] == list("1212")
    command(f"{boxes} --out rows.jsonl")
    assert [json.loads(line)["id"] for line in (tmp_path / "rows.jsonl").read_text().splitlines()] == [1, 2, 1, 2]
    command(f"{boxes} --out rows.txt")
    assert [line.split(",")[1] for line in (tmp_path / "rows.txt").read_text().splitlines()] == list("1212")


def test_the_summary_lists_what_is_worth_a_second_look(command):
    status, rows, said = command("--marks marks.csv", "frame,id,x,y,w,h\n0,4,149,76,21,56\n12,4,,,,\n99,4,,,,\n")
    assert (status, len(rows.splitlines())) == (0, 21)
    assert "Worth a second look:\n  id 4, frames 12 to 19 (from 1.2 s): lost in 8" in said
    assert "left out, the first on frame 99" in said


@pytest.mark.parametrize(
    ("options", "marks", "status", "cause"),
    [
        ("", "frame,id,x,y,size,h\n0,1,10,10,50,50", 1, "no column w"),
        ("", "0,1,10,10,50,", 1, "line 1: expected all four"),
        ("", "0.5,1,10,10,50,50", 1, "line 1: bad frame"),
        ("", "0,1,10,10,50,50\n0,1,20,10,50,50", 1, "two different marks"),
        ("", "frame,id,x,y,w,h\n", 1, "no marks"),
        ("", "1,2,900,10,50,50", 2, "id 2 in frame 1"),
        ("--start 18", "1,2,10,10,50,50", 2, "no mark is on a frame that was read"),
        ("--box 1,1,9,9", "0,1,10,10,50,50", 2, "not both"),
        ("--out marks.csv", "0,1,10,10,50,50", 2, "would overwrite"),
        ("--save-target t", "0,1,10,10,50,50\n0,2,90,10,50,50", 2, "keeps one target"),
    ],
)
def test_bad_marks_get_one_message(command, options, marks, status, cause):
    code, _, said = command(f"--marks marks.csv {options}", marks)
    assert code == status
    assert [cause in line for line in said.splitlines() if "warning" not in line] == [True]
