import numpy as np
import pytest
from got10k.datasets import VOT

from lockon.errors import SourceError
from lockon.evaluation.datasets import find_sequences

BOX = "11,21,30,40\n"


def lay_out(folder, images, count, files):
    (folder / images).mkdir(parents=True)
    for index in range(count):
        (folder / images / f"{index + 1:08}.jpg").touch()
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def absences(sequence):
    return np.flatnonzero(np.isnan(sequence.truth[:, 0]) & sequence.labelled).tolist()


def test_otb_with_its_special_cases(tmp_path):
    lay_out(tmp_path / "David", "img", 770, {"groundtruth_rect.txt": BOX * 471})
    lay_out(tmp_path / "Football1", "img", 81, {"groundtruth_rect.txt": BOX * 74})
    lay_out(tmp_path / "Human4", "img", 2, {"groundtruth_rect.1.txt": "", "groundtruth_rect.2.txt": BOX * 2})
    lay_out(tmp_path / "Jogging", "img", 2, {"groundtruth_rect.1.txt": BOX * 2, "groundtruth_rect.2.txt": BOX * 2})
    found = find_sequences(tmp_path)
    assert [(each.name, each.start, len(each.truth)) for each in found] == [
        ("David", 299, 471),
        ("Football1", 0, 74),
        ("Human4.2", 0, 2),
        ("Jogging.1", 0, 2),
        ("Jogging.2", 0, 2),
    ]
    assert found[0].truth[0].tolist() == [10, 20, 30, 40]


@pytest.mark.parametrize("images", [".", "color"])
def test_vot_rectangles_are_set_upright_as_got10k_does(tmp_path, images):
    corners = [30, 20, 50, 40, 40, 50, 20, 30]
    table = ",".join(map(str, corners)) + "\n" + ",".join(["nan"] * 8)
    lay_out(tmp_path / "bag", images, 2, {"groundtruth.txt": table, "sequence": "format=default\nfps=25\n"})
    (bag,) = find_sequences(tmp_path / "bag")
    assert bag.truth[:1] == pytest.approx(VOT._corner2rect(None, np.array([corners], float)))
    assert (bag.name, bag.fps, absences(bag)) == ("bag", 25, [1])


def test_got10k(tmp_path):
    labels = {"absence.label": "0\n1\n0\n0\n", "cover.label": "8\n0\n0\n3\n", "meta_info.ini": "[METAINFO]\n"}
    lay_out(tmp_path / "val" / "GOT-10k_Val_000001", ".", 4, {"groundtruth.txt": BOX * 4, **labels})
    (found,) = find_sequences(tmp_path)
    assert (found.fps, absences(found), found.truth[0].tolist()) == (10, [1, 2], [11, 21, 30, 40])


def test_lasot(tmp_path):
    flags = {"full_occlusion.txt": "0,1,0,0,0", "out_of_view.txt": "0,0,1,0,0\n"}
    lay_out(tmp_path / "cat" / "cat-1", "img", 5, {"groundtruth.txt": BOX * 4 + "0,0,0,0", **flags})
    (found,) = find_sequences(tmp_path)
    assert (found.name, absences(found), found.truth[0].tolist()) == ("cat-1", [1, 2, 4], [10, 20, 30, 40])


def test_mot_gives_a_sequence_for_each_person(tmp_path):
    rows = [(1, 7, 1, 0.1), (2, 7, 1, 0.9), (4, 7, 1, 0.2), (1, 8, 0, 1), (2, 8, 0, 1)]
    table = "".join(f"{frame},{who},11,21,30,40,{counts},1,{seen}\n" for frame, who, counts, seen in rows)
    lay_out(tmp_path / "MOT17-02", "img1", 5, {"gt/gt.txt": table, "seqinfo.ini": "[Sequence]\nframeRate=14\n"})
    (found,) = find_sequences(tmp_path)
    assert (found.name, found.start, found.fps, absences(found)) == ("MOT17-02-7", 1, 14, [1])
    assert found.truth[-1].tolist() == [10, 20, 30, 40]


def test_mot_frames_that_nobody_labelled_and_ignored_boxes_are_no_absence(tmp_path):
    rows = [(1, 7, 1), (11, 7, 0), (21, 8, 1), (31, 7, 1)]
    table = "".join(f"{frame},{who},11,21,30,40,{counts},-1,-1,-1\n" for frame, who, counts in rows)
    lay_out(tmp_path / "street", "img1", 1, {"gt.txt": table})
    (found,) = find_sequences(tmp_path)
    assert (np.flatnonzero(found.labelled).tolist(), absences(found)) == ([0, 20, 30], [20])


def test_own_truth_is_read_by_its_header_and_says_nothing_of_unlisted_frames(tmp_path):
    table = "y2,x2,y1,x1,frame\n60,40,20,10,10\n\n,,,,20\n61,41,21,11,30\n"
    lay_out(tmp_path / "clip", ".", 0, {"truth.csv": table, "video.mp4": ""})
    (found,) = find_sequences(tmp_path)
    assert (found.start, absences(found)) == (10, [10])
    assert found.truth[[0, 20]].tolist() == [[10, 20, 30, 40], [11, 21, 30, 40]]


@pytest.mark.parametrize(
    ("region", "box"),
    [
        ("0", [np.nan] * 4),
        ("0,,,,,", [np.nan] * 4),
        ("nan,2,3,4", [np.nan] * 4),
        ("0,0,10,0,12,5,5,9,0,5", [0, 0, 12, 9]),
        ("0,5,20,0,40,5,20,10", [0, 0, 40, 10]),
        ("m10,20,6,5,8,2,4,2,14", [12, 21, 2, 2]),
        ("m10,20,6,5,4,4", [10, 20, 6, 2]),
        ("m10,20,3,2,0,6", [10, 20, 3, 2]),
        ("m10,20,6,5,30", [np.nan] * 4),
    ],
)
def test_vot_mixes_its_kinds_of_region(tmp_path, region, box):
    lay_out(tmp_path / "bag", ".", 3, {"groundtruth.txt": f"{BOX}{region}\n\n{BOX},,,\n"})
    np.testing.assert_array_equal(find_sequences(tmp_path)[0].truth, [[11, 21, 30, 40], box, [11, 21, 30, 40]])


def test_sequences_of_one_name_are_told_apart(tmp_path):
    for year in ("2016", "2018"):
        lay_out(tmp_path / year / "bag", ".", 1, {"groundtruth.txt": BOX})
    assert [each.name for each in find_sequences(tmp_path)] == ["2016/bag", "2018/bag"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no ground truth"),
        ({"groundtruth.txt": BOX}, "a test split"),
        ({"groundtruth_rect.txt": BOX * 2}, "covers 2 of 3 frames"),
        ({"groundtruth.txt": "0,0,0,0\n" * 3}, "has no box"),
        ({"truth.csv": "0," + BOX}, "needs one video"),
        ({"truth.csv": ("0," + BOX) * 2, "video.mp4": ""}, "repeated"),
        ({"truth.csv": "1700000000000," + BOX, "video.mp4": ""}, "line 1: bad frame '1700000000000'"),
        ({"gt.txt": "1700000000000,1," + BOX, "video.mp4": ""}, "line 1: bad frame"),
        ({"gt.txt": "0,1," + BOX, "video.mp4": ""}, "counts from 1"),
        ({"groundtruth.txt": BOX * 2 + "1,2,3"}, "line 3: expected x, y, w, h"),
        ({"groundtruth.txt": BOX * 2 + "m0,0,2,2,1,9"}, "line 3: expected a mask"),
    ],
)
def test_a_faulty_data_set_is_explained(tmp_path, files, cause):
    lay_out(tmp_path / "one", "img", 3, files)
    with pytest.raises(SourceError, match=cause):
        find_sequences(tmp_path)
