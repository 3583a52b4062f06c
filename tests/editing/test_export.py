import csv
import json
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

import lockon
from lockon.box import Box
from lockon.errors import SourceError, UsageError
from lockon.media.footage import Footage
from lockon.media.row_reader import read_rows
from lockon.media.rows import open_rows
from lockon.result import Result, State

DATUMARO = Path(__file__).parents[2] / ".venv-datumaro/bin/python"
READ_BACK = """
import json, sys, datumaro
data = datumaro.Dataset.import_from(*sys.argv[1:])
names = [label.name for label in data.categories()[datumaro.AnnotationType.label]]
print(json.dumps([
    (int(item.id.rpartition("_")[2]), box.attributes.get("track_id"), names[box.label], [*map(float, box.get_bbox())])
    for item in data for box in item.annotations if not box.attributes.get("outside")
]))
"""
LABEL = """né: <b>"dog" & 'cat' #1 \\ $x^$ 犬"""
BOXES = {(frame, 1): Box(10 + 2.5 * frame, 20, 30, 40.5) for frame in [*range(5), *range(9, 20)]}
BOXES |= {(frame, 7): Box(300, -10, 40, 50) for frame in range(2, 7)}


def results():
    for frame, id in ((frame, id) for frame in range(20) for id in (1, 7)):
        box = BOXES.get((frame, id))
        yield Result(frame, frame / 10, State.TRACKING if box else State.LOST, box, 0.9 if box else 0.1, id=id)


def saved(path):
    with open_rows(path) as rows:
        rows.write(*results())
    return path


def read_back(path, format):
    if not DATUMARO.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Datumaro is not in .venv-datumaro; make test installs it"
        )
    return json.loads(
        subprocess.run([DATUMARO, "-c", READ_BACK, path, format], stdout=subprocess.PIPE, check=True).stdout
    )


@pytest.mark.parametrize(("format", "name", "reader"), [("cvat", "a.xml", "cvat"), ("yolo", "set", "yolo")])
def test_an_independent_library_reads_the_same_boxes_and_label(short_clip, tmp_path, format, name, reader):
    lockon.export(saved(tmp_path / "rows.csv"), short_clip, tmp_path / name, format=format, label=LABEL)
    found = sorted(read_back(tmp_path / name, reader), key=lambda each: (each[0], each[3]))
    assert [(frame, label) for frame, _, label, _ in found] == [(frame, LABEL) for frame, _ in sorted(BOXES)]
    wanted = [BOXES[key].clipped(320, 180) for key in sorted(BOXES)]
    assert np.array([box for *_, box in found]) == pytest.approx(np.array(wanted), abs=0.01)
    if format == "cvat":
        assert [id for _, id, *_ in found] == [id for _, id in sorted(BOXES)]


def test_yolo_images_are_the_frames_and_a_new_export_replaces_only_its_own(short_clip, tmp_path):
    lockon.export(results(), short_clip, tmp_path, format="yolo")
    (tmp_path / "images/train/other.jpg").write_text("theirs")
    lockon.export(results(), short_clip, tmp_path, format="yolo", every=10)
    images = sorted((tmp_path / "images/train").iterdir())
    assert [path.name for path in images] == ["clip-mp4_000000.jpg", "clip-mp4_000012.jpg", "other.jpg"]
    assert cv2.absdiff(cv2.imread(str(images[1]))[..., ::-1], Footage(short_clip).frame(12).rgb).mean() < 3
    with pytest.raises(UsageError, match="another data"):
        lockon.export(results(), short_clip, tmp_path, format="yolo", label="cat")


def test_paths_are_in_the_scene_whatever_the_camera_does(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (2, 40, 90, 3), np.uint8)
    scenes = [cv2.resize(each, (720, 320)) for each in noise]
    pans = [(round(4 * frame + 9 * np.sin(frame / 3)), 40 + frame) for frame in range(40)]
    pictures = [scenes[frame >= 30][y : y + 180, x : x + 320] for frame, (x, y) in enumerate(pans)]
    rows = [
        Result(frame, frame / 10, State.TRACKING, Box.around(100 + 5 * frame - x, 150 - y, 20, 50), 1.0)
        for frame, (x, y) in enumerate(pans)
    ]
    table, figure = lockon.export(rows, pictures, tmp_path / "paths", format="paths", label=LABEL, fps=10)
    lines = list(csv.DictReader(table.read_text().splitlines()))
    column = {name: [float(line[name]) for line in lines] for name in lines[0]}
    assert column["shot"] == [1] * 30 + [2] * 10
    assert column["x"][:30] == pytest.approx(100 + 5 * np.arange(30), abs=2)
    assert column["y"][:30] == pytest.approx([110] * 30, abs=2)
    assert column["speed"] == pytest.approx([50] * 40, abs=2)
    assert column["speed_in_heights"] == pytest.approx([1] * 40, abs=0.05)
    assert column["distance"][29:31] == pytest.approx([145, 0], abs=3)
    assert cv2.imread(str(figure)).std() > 20


def test_paths_say_where_the_camera_could_not_be_measured(tmp_path, caplog):
    table, _ = lockon.export(
        results(), [np.zeros((180, 320), np.uint8)] * 20, tmp_path / "p.csv", format="paths", fps=10
    )
    assert "could not be measured in 19 frames" in caplog.text
    assert table.read_text().endswith(",0\n")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.txt", "spreadsheet.csv"])
def test_rows_are_read_from_every_format(short_clip, tmp_path, name):
    path = saved(tmp_path / name)
    if name == "spreadsheet.csv":
        lines = ['"' + '";"'.join(line.split(",")[::-1]) + '"' for line in path.read_text().splitlines()]
        path.write_text("\r\n".join([lines[0], *lines[:0:-1], "", ""]), "utf-8-sig")
    rows = read_rows(path, Footage(short_clip))
    assert dict(zip(zip(rows.frames, rows.ids, strict=True), map(tuple, rows.boxes), strict=True)) == BOXES


@pytest.mark.parametrize(
    ("count", "size", "fps", "words"),
    [(19, (180, 320), 10, "it has 19 frames"), (20, (180, 320), 12, "at 1.583 s"), (20, (90, 160), 10, "outside its")],
)
def test_rows_of_another_video_are_refused(tmp_path, count, size, fps, words):
    with pytest.raises(UsageError, match=words):
        lockon.export(results(), [np.zeros(size, np.uint8)] * count, tmp_path / "a.xml", format="cvat", fps=fps)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("", "no rows"),
        ("0,,,,", "no box"),
        ("0,1,1,9,9\n0,2,2,9,9", "two rows"),
        ("0,1,1,-9,9", "no x, y"),
        ("0,1,1,,9", "all four numbers"),
        ("0.5,1,1,9,9", "bad frame"),
    ],
)
def test_bad_rows_are_named(short_clip, tmp_path, lines, words):
    (tmp_path / "a.csv").write_text(f"frame,x,y,w,h\n{lines}\n")
    with pytest.raises(SourceError, match=words):
        read_rows(tmp_path / "a.csv", Footage(short_clip))


@pytest.mark.parametrize(
    ("out", "options", "words"),
    [
        ("paths.csv", {"format": "cvat"}, "would overwrite"),
        (".", {"format": "paths"}, "would overwrite"),
        ("a", {"format": "coco"}, "unknown format"),
        ("a", {"format": "yolo", "label": "a\nb: c"}, "one line"),
    ],
)
def test_a_wrong_call_is_refused(short_clip, tmp_path, out, options, words):
    with pytest.raises(UsageError, match=words):
        lockon.export(saved(tmp_path / "paths.csv"), short_clip, tmp_path / out, **options)
