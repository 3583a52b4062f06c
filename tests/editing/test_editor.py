import pytest

import lockon
from lockon.editing import editor as editor_module
from lockon.editing.legs import Leg
from lockon.editing.timeline import ABSENT, SURE, lanes
from lockon.errors import OutputError, UsageError
from lockon.media.marks import read_marks


@pytest.fixture
def truth(short_scene):
    return [shot.target for shot in short_scene]


@pytest.fixture
def editor(short_clip, tmp_path):
    with lockon.Editor(short_clip, tmp_path / "marks.csv") as editor:
        yield editor


@pytest.fixture
def tracked(monkeypatch):
    """The number of each frame that a leg takes."""
    frames, advance = [], Leg.advance
    monkeypatch.setattr(Leg, "advance", lambda leg, frame: frames.append(frame.index) or advance(leg, frame))
    return frames


def test_any_history_of_edits_gives_the_rows_of_its_marks(editor, truth, short_clip, monkeypatch):
    monkeypatch.setattr(editor_module, "_AHEAD", 0.4)
    for edit in (
        lambda: editor.mark(2, truth[2]),
        lambda: editor.mark(7, truth[7].grown(1.2)),
        lambda: editor.mark(12, None),
        lambda: editor.unmark(7),
        lambda: editor.mark(9, (20, 20, 30, 30), id=2),
        lambda: editor.use_tracker("meanshift"),
        editor.undo,
        lambda: editor.unmark(12),
    ):
        edit()
        fresh = lockon.track(short_clip, marks=editor.file.path, both_ways=True, tracker=editor.tracker)
        assert editor.results() == list(fresh)


def test_a_mark_tracks_only_between_its_neighbours_and_an_undo_nothing(editor, truth, tracked):
    for frame in 0, 8, 14:
        editor.mark(frame, truth[frame])
    before = editor.results()
    tracked.clear()
    editor.mark(11, truth[11])
    assert editor.results() != before
    assert set(tracked) == set(range(8, 15))
    tracked.clear()
    assert editor.undo() == (11, 1)
    assert editor.results() == before and not tracked


def test_it_tracks_a_little_ahead_until_asked_for_the_end(short_clip, tmp_path, truth, monkeypatch):
    monkeypatch.setattr(editor_module, "_AHEAD", 0.5)
    with lockon.Editor(short_clip, tmp_path / "marks.csv") as editor:
        editor.mark(0, truth[0])
        with editor._changed:
            assert editor._changed.wait_for(lambda: not editor.remaining()[0], 60)
        assert editor.at(5) and not editor.at(6)
        assert editor.results() == list(lockon.track(short_clip, marks=editor.file.path, both_ways=True))


def test_an_absence_is_no_doubt(editor, truth):
    editor.mark(0, truth[0])
    editor.mark(4, None)
    editor.results()
    (lane,) = lanes(editor.plan, editor.footage.times)
    assert lane["states"] == [SURE] * 4 + [ABSENT] * 16
    assert (lane["doubts"], lane["marks"]) == ([], [(0, True), (4, False)])


def test_what_others_wrote_to_the_file_is_not_lost(editor, tmp_path):
    editor.mark(0, (10, 10, 20, 20))
    theirs = "frame;id;x;y;w;h;note\n0;1;10;10;20;20;\n5;2;1.125;2;30;40;goalkeeper\n"
    editor.file.path.write_text(theirs)
    editor.mark(9, None)
    assert read_marks(editor.file.path) == {0: {1: (10, 10, 20, 20)}, 5: {2: (1.125, 2, 30, 40)}, 9: {1: None}}
    assert (tmp_path / "marks.original.csv").read_text() == theirs


def test_a_mark_that_is_bad_or_cannot_be_saved_changes_nothing(editor):
    for frame, box, words in (
        (20, (1, 1, 9, 9), "no frame 20"),
        (0, (999, 1, 9, 9), "outside"),
        (0, (1, 1, 2, 9), "small"),
    ):
        with pytest.raises(UsageError, match=words):
            editor.mark(frame, box)
    editor.file.path = editor.footage.reader.path / "marks.csv"
    with pytest.raises(OutputError):
        editor.mark(0, (1, 1, 9, 9))
    assert not editor.plan.marks and not editor.file.can_undo
